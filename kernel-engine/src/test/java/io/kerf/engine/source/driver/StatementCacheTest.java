package io.kerf.engine.source.driver;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StatementCacheTest {
    @Test
    void aStatementInUseOutlastsThoseThatComeOnce() throws SQLException {
        try (Connection connection = DriverManager.getConnection("jdbc:h2:mem:")) {
            StatementCache cache = new StatementCache(connection, 0);
            StatementCache.Entry busy = cache.prepared("SELECT 'busy'", null);
            for (int i = 0; i < 400; i++) {
                busy.giveBack();
                cache.prepared("SELECT " + i, null).giveBack();
                assertThat(cache.prepared("SELECT 'busy'", null)).isSameAs(busy);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"0, 0, 128", "200, 0, 328", "200, 300, 164", "200, 4000, 128"})
    void moreTablesGiveRoomForShortStatementsOnly(int morePlaces, int padding, int kept) throws SQLException {
        try (Connection connection = DriverManager.getConnection("jdbc:h2:mem:")) {
            StatementCache cache = new StatementCache(connection, morePlaces);
            List<Statement> statements = new ArrayList<>();
            for (int i = 0; i < 400; i++) {
                StatementCache.Entry entry = cache.prepared("SELECT " + i + " ".repeat(padding), null);
                statements.add(entry.statement());
                entry.giveBack();
            }
            for (int i = 0; i < statements.size(); i++) {
                assertThat(statements.get(i).isClosed()).isEqualTo(i < statements.size() - kept);
            }
        }
    }
}
