package io.kerf.it.federation;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.support.Backend;
import io.kerf.it.support.Resources;
import io.kerf.it.support.Twin;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The rarer things that a server allows in a SELECT give its labels, types and texts, gathered or shard by shard. */
class SyntaxTest {

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void eachFormGivesOneDatabasesAnswer(Backend backend) throws SQLException {
        SoftAssertions softly = new SoftAssertions();
        try (Twin twin = Pair.start(backend, 6, "", new Pair.Log())) {
            for (String table : List.of("one", "two")) {
                twin.execute(
                        "ALTER TABLE " + table + " ADD day DATE",
                        "ALTER TABLE " + table + " ALTER COLUMN kind SET DEFAULT 3",
                        "UPDATE " + table + " SET day = CAST(CONCAT('2024-01-0', ref) AS DATE)");
            }
            String file = "federation/syntax-" + backend.name().toLowerCase(Locale.ROOT) + ".sql";
            for (String gathered : Resources.statements(Resources.text(file))) {
                for (String sql :
                        new LinkedHashSet<>(List.of(gathered, gathered.replace("b.id = a.ref", "b.id = a.id")))) {
                    List<String> wanted = show(twin.oracle(), sql);
                    softly.assertThatCode(
                                    () -> assertThat(show(twin.client(), sql)).isEqualTo(wanted))
                            .as(sql)
                            .doesNotThrowAnyException();
                }
            }
        }
        softly.assertAll();
    }

    private static List<String> show(Connection connection, String sql) throws SQLException {
        List<String> lines = new ArrayList<>();
        try (Statement statement = connection.createStatement()) {
            if (!statement.execute(sql)) {
                return lines;
            }
            ResultSet rows = statement.getResultSet();
            ResultSetMetaData about = rows.getMetaData();
            while (rows.next()) {
                StringJoiner line = new StringJoiner(", ");
                for (int i = 1; i <= about.getColumnCount(); i++) {
                    line.add(about.getColumnLabel(i) + " " + about.getColumnTypeName(i) + " " + rows.getString(i));
                }
                lines.add(line.toString());
            }
        }
        Collections.sort(lines);
        return lines;
    }
}
