package io.kerf.it.federation;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Seeded aggregates over joins with repeated and NULL keys, whose inputs the shards fold. */
class FoldedJoinsTest {
    private final Random random = new Random(Long.getLong("kerf.seed", 1));

    @ParameterizedTest
    @EnumSource
    void giveTheTypesAndDigitsOfOneDatabase(Backend backend) throws SQLException {
        Pair.Log log = new Pair.Log();
        try (Twin twin = Pair.start(backend, 40, "", log)) {
            twin.execute(
                    "UPDATE one SET kind = NULL WHERE MOD(id, 7) = 0",
                    "UPDATE one SET price = NULL, ref = 2147483647 WHERE MOD(id, 6) = 0",
                    "UPDATE two SET ref = MOD(id, 3), price = 3 - price, note = NULL WHERE id > 9",
                    "UPDATE two SET price = NULL WHERE kind = 2");
            for (int i = 0; i < Integer.getInteger("kerf.queries", 25); i++) {
                String sql = query();
                assertThat(shown(twin.client(), sql)).as(sql).isEqualTo(shown(twin.oracle(), sql));
            }
            assertThat(log.sent).anyMatch(sent -> sent.sql().contains("kerf_weight"));
            log.sent.clear();
            twin.assertSame("SELECT SUM(a.price * b.ref) AS total FROM one a JOIN two b ON b.kind = a.kind");
            assertThat(log.sent.stream().anyMatch(sent -> sent.sql().contains("GROUP BY")))
                    .isEqualTo(backend != Backend.H2);
        }
    }

    private String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private String query() {
        String aggregates = IntStream.rangeClosed(0, random.nextInt(3))
                .mapToObj(i -> pick(
                                        "COUNT(*)",
                                        "COUNT(%s.price)",
                                        "SUM(%s.ref)",
                                        "SUM(%s.price * 2)",
                                        "SUM(1)",
                                        "SUM(a.price * %s.kind * b.kind)",
                                        "SUM(2 * (a.kind + 1) * b.kind)",
                                        "SUM(a.price * (1 - b.price))",
                                        "AVG(%s.price)",
                                        "AVG(%s.kind)",
                                        "MAX(%s.note)",
                                        "COUNT(DISTINCT %s.kind)")
                                .formatted(pick("a", "b"))
                        + " AS v" + i)
                .collect(Collectors.joining(", "));
        String from = " FROM one a " + pick("JOIN", "JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN") + " two b ON "
                + pick("b.kind = a.kind", "b.id = a.kind", "b.ref = a.id", "b.ref < a.kind", "1 = 1")
                + pick(
                        "",
                        "",
                        " JOIN one c ON c.kind = b.ref",
                        " LEFT JOIN two c ON c.ref = a.kind",
                        " JOIN kinds k ON k.kind = a.kind")
                + pick("", "", " WHERE a.id < 0", " WHERE a.kind = 1 OR b.kind = 2");
        String key = pick("", "a.kind", "b.ref", "a.kind, b.kind", "b.kind + 1");
        return "SELECT " + aggregates + from
                + (key.isEmpty() ? "" : " GROUP BY " + key + pick("", " HAVING COUNT(*) > 20"));
    }

    private static List<String> shown(Connection connection, String sql) throws SQLException {
        List<String> shown = new ArrayList<>();
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            while (rows.next()) {
                List<String> row = new ArrayList<>();
                for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
                    row.add(rows.getMetaData().getColumnTypeName(i) + " " + rows.getString(i));
                }
                shown.add(row.toString());
            }
        }
        return shown.stream().sorted().toList();
    }
}
