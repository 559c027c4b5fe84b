package io.kerf.it.federation;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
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
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The rarer things that a server allows in a SELECT give its labels, types and texts, gathered, shard by shard or on one shard. */
class SyntaxTest {

    @ParameterizedTest
    @EnumSource
    void eachFormGivesOneDatabasesAnswer(Backend backend) throws SQLException {
        SoftAssertions softly = new SoftAssertions();
        try (Twin twin = Pair.start(backend, 6, "", new Pair.Log())) {
            String day = backend == Backend.H2 ? "d" : "day";
            for (String table : List.of("one", "two")) {
                twin.execute(
                        "ALTER TABLE " + table + " ADD " + day + " DATE",
                        "ALTER TABLE " + table + " ALTER COLUMN kind SET DEFAULT 3",
                        "UPDATE " + table + " SET " + day + " = CAST(CONCAT('2024-01-0', ref) AS DATE)");
            }
            String file = "federation/syntax-" + backend.name().toLowerCase(Locale.ROOT) + ".sql";
            for (String gathered : Resources.statements(Resources.text(file))) {
                for (String sql : new LinkedHashSet<>(
                        List.of(gathered, gathered.replace("b.id = a.ref", "b.id = a.id"), onOneShard(gathered)))) {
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

    private static String onOneShard(String sql) {
        return sql.replaceFirst("b\\.id = a\\.ref$", "b.id = a.id AND a.id = 2");
    }

    @Test
    void theRareFormsOfH2TakeParameters() throws SQLException {
        try (Twin twin = Pair.start(Backend.H2, 6, "", new Pair.Log())) {
            for (String from : List.of("one a", "one a JOIN two b ON b.id = a.ref")) {
                twin.assertSame(
                        "SELECT a.* EXCEPT (note), CASE a.kind WHEN > ? THEN ? FORMAT JSON END j, DATE '2024-01-01' + ? DAY d"
                                + " FROM " + from
                                + " JOIN TABLE(n INT = ?) t ON t.n = a.id WHERE a.ref IN (VALUES ?, 3, 4)",
                        1,
                        "[7]",
                        2,
                        new Integer[] {1, 2, 5},
                        2);
                twin.assertSame(
                        "SELECT a.id, a.ref + ?2 n FROM " + from + " WHERE a.id IN (?3, ?1) OR a.id > ?2", 1, 4, 2);
            }
            twin.assertSame(
                    "SELECT id, ref FROM FINAL TABLE (INSERT INTO one (id, ref) VALUES (?2, $1), (?1, ?2))", 40, 41);
        }
    }

    @Test
    void aUnitIsANameWhereH2IsSetToTakeItForOne() throws SQLException {
        String url = Backend.H2.createDatabase("names") + ";NON_KEYWORDS=YEAR,DAY";
        String yaml = "dataSources:\n  ds_0: {jdbcUrl: '%s', username: %s, password: %s}\n"
                .formatted(url, Backend.H2.user(), Backend.H2.password());
        try (KerfDataSource kerf = Kerf.builder()
                        .yaml(yaml + Pair.RULES.replace("ds_0,ds_1", "ds_0"))
                        .plugins(Pair.plugins(new Pair.Log()))
                        .build();
                Connection client = kerf.getConnection()) {
            Twin.execute(client, "CREATE TABLE one (id INT PRIMARY KEY, year INT)");
            Twin.execute(client, "INSERT INTO one VALUES (1, 10), (2, 20), (3, 30)");
            assertThat(show(client, "SELECT year FROM one day WHERE 5 < year ORDER BY -day.year LIMIT 1"))
                    .containsExactly("YEAR INTEGER 30");
            Twin.execute(client, "ALTER TABLE one RENAME COLUMN year TO day");
            assertThat(show(client, "SELECT day DAY AS n FROM one ORDER BY day DESC LIMIT 1"))
                    .containsExactly("N INTERVAL DAY INTERVAL '30' DAY");
        }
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
