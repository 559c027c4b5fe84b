package io.kerf.engine.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.engine.config.SourceConfig;
import io.kerf.engine.lex.Folding;
import io.kerf.engine.source.driver.Sql;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SourcesTest {
    private static Sources open(String... urls) throws SQLException {
        return Sources.open(
                IntStream.range(0, urls.length)
                        .mapToObj(i -> SourceConfig.of("ds_" + i, urls[i], "sa", "hunter2"))
                        .toList(),
                Map.of());
    }

    @Test
    void aMissingDriverIsNamedWithoutThePassword() {
        assertThatThrownBy(() -> open("jdbc:nosuch://127.0.0.1/db?password=hunter2"))
                .hasMessageContainingAll("ds_0", "no JDBC driver accepts jdbc:nosuch:", "KERF_CLASSPATH")
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void dialectsCannotBeMixed() {
        assertThatThrownBy(() -> open("jdbc:h2:mem:", "jdbc:postgresql://127.0.0.1/db"))
                .hasMessageContaining("ds_0 is H2 and ds_1 is POSTGRESQL");
    }

    @Test
    void theSyntaxComesFromTheFirstSourceThatAnswers() throws SQLException {
        try (Sources sources = open(
                "jdbc:h2:mem:absent;IFEXISTS=TRUE", "jdbc:h2:mem:lower;DATABASE_TO_LOWER=TRUE", "jdbc:h2:mem:upper")) {
            assertThat(sources.syntax().folding()).isEqualTo(Folding.LOWER);
            assertThatThrownBy(() -> sources.withConnection(sources.get("ds_0"), Connection::isClosed))
                    .hasMessageStartingWith("Data source ds_0 is unavailable");
            assertThatThrownBy(() -> sources.withConnection(sources.get("ds_2"), Connection::isClosed))
                    .hasMessageContaining("read SQL differently");
        }
    }

    @Test
    void closingLeavesNoConnection() throws Exception {
        String url = "jdbc:h2:mem:closing";
        try (Connection watcher = DriverManager.getConnection(url, "sa", "hunter2")) {
            Sources sources = open(url);
            Source source = sources.all().get(0);
            sources.syntax();
            Borrower idle = sources.borrower();
            Lease parked = idle.take(source);
            sources.borrower().take(source);
            idle.drop(parked);
            sources.close();

            assertThat(Sql.text(watcher, "SELECT COUNT(*) FROM INFORMATION_SCHEMA.SESSIONS"))
                    .isEqualTo("1");
            assertThatThrownBy(() -> idle.take(source)).hasMessage("Kerf is closed");
        }
    }
}
