package io.kerf.it.federation;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A query does not fail for what only a shard's part of a group, or Kerf's copy of a value, would fail on. */
class PartsOfGroupsTest {
    @ParameterizedTest
    @EnumSource
    void anExpressionSeesOnlyWholeGroupsThatHavingKeeps(Backend backend) throws SQLException {
        try (Twin twin = Pair.start(backend, 4, "", new Pair.Log())) {
            twin.execute("UPDATE one SET ref = 2147483647 WHERE id = 3");
            twin.assertSame("SELECT 100 / MAX(kind) AS n FROM one");
            twin.assertSame("SELECT MOD(100, MAX(kind)) AS n, LN(MAX(kind)) AS l FROM one");
            twin.assertSame("SELECT MIN(ref) + 1 AS n FROM one");
            twin.assertSame("SELECT MIN(ref) * 2 AS n, CAST(MIN(ref) AS DECIMAL(3)) AS c FROM one");
            twin.assertSame("SELECT COUNT(*) AS n FROM one HAVING 100 / MAX(kind) > 1");
            // H2 itself evaluates the select list first.
            if (backend != Backend.H2) {
                twin.assertSame("SELECT 100 / kind AS n FROM one GROUP BY kind HAVING SUM(kind) > 0");
                twin.assertSame("SELECT kind FROM one GROUP BY kind HAVING kind > 0 ORDER BY 100 / kind");
            }
            if (backend == Backend.POSTGRESQL) {
                twin.assertSame("SELECT |/ (MAX(price) - 2) AS n FROM one");
                twin.assertSame("SELECT MAX(kind) ^ -1 AS n FROM one");
            }
            if (backend == Backend.MARIADB) {
                twin.assertSame("SELECT MAX(CAST(kind AS UNSIGNED)) - 1 FROM one");
            }
            for (String safe : List.of("COALESCE(MAX(id), 0) + 1", "MAX(price) * 2", "MIN(kind) / 2")) {
                assertThat(twin.preview("SELECT " + safe + " FROM one").toString())
                        .contains("combine aggregates");
            }
        }
    }

    @Test
    void mariaDbRoundsADoubleWithFixedDecimalsAsItGroups() throws SQLException {
        try (Twin twin = Pair.start(Backend.MARIADB, 9, "", new Pair.Log())) {
            twin.execute(
                    "ALTER TABLE one ADD d DATE, ADD x DOUBLE(10,2)",
                    "UPDATE one SET d = '2020-01-15' + INTERVAL id * 47 DAY, x = id * 0.37");
            for (String value : List.of("DATE_FORMAT(d, '%Y.%m') + 0", "CAST(price AS CHAR) + 0", "x * 0.01")) {
                for (String sql : List.of(
                        "SELECT SUM(%s), AVG(%<s) FROM one",
                        "SELECT COUNT(DISTINCT %s), SUM(DISTINCT %<s) FROM one",
                        "SELECT id > 2 AS late, SUM(%s) FROM one GROUP BY late",
                        "SELECT %s AS m, COUNT(*) FROM one GROUP BY m",
                        "SELECT DISTINCT %s FROM one")) {
                    twin.assertSame(sql.formatted(value));
                }
            }
            for (String exact : List.of("x * ref", "DATE_FORMAT(d, '%Y%m') + 0")) {
                assertThat(twin.preview("SELECT kind, SUM(" + exact + ") FROM one GROUP BY kind")
                                .toString())
                        .doesNotContain("gather");
            }
        }
    }

    @Test
    void aTotalOfMariaDbHasNullOnlyWhereOneDatabaseHas() throws SQLException {
        try (Twin twin = Pair.start(Backend.MARIADB, 9, "", new Pair.Log())) {
            for (String key : List.of("kind", "id", "kind % 2", "UPPER(note)")) {
                twin.assertSame(
                        "SELECT COALESCE(%s, 'Total'), SUM(price) FROM one GROUP BY %<s WITH ROLLUP".formatted(key));
                twin.assertSame("SELECT %s, IFNULL(%<s, 'all'), COUNT(*) FROM one GROUP BY ref > 4, %<s WITH ROLLUP"
                        .formatted(key));
            }
            String totals = "SELECT %s AS k, COUNT(*) FROM one GROUP BY k WITH ROLLUP HAVING %s";
            for (String test : List.of("k IS NULL", "ISNULL(k)", "NOT (k IS NOT NULL)")) {
                twin.assertSame(totals.formatted("kind", test));
                twin.assertSame(totals.formatted("COALESCE(kind, 0)", test));
                assertThat(twin.assertRefused(totals.formatted("id", test))).contains("<=> NULL");
                assertThat(twin.assertRefused(totals.formatted("id + 1", test))).contains("<=> NULL");
            }
            twin.assertSame(totals.formatted("id", "k <=> NULL"));
        }
    }

    @Test
    void anAverageOfNegativeZerosIsPositive() throws SQLException {
        try (Twin twin = Pair.start(Backend.POSTGRESQL, 9, "", new Pair.Log())) {
            twin.execute(
                    "ALTER TABLE one ADD f float8, ADD r real, ADD span interval",
                    "UPDATE one SET f = '-0', r = '-0', span = id * interval '1 day 1 second'");
            twin.assertSame("SELECT avg(f), sum(f), avg(r), sum(r) FROM one");
            twin.assertSame(
                    "SELECT avg(f), sum(f), avg(r), avg(span), avg(price), rank() OVER (ORDER BY kind) FROM one GROUP BY kind");
        }
    }

    @Test
    void hundredsOfAggregatesAreEachComputedInParts() throws SQLException {
        try (Twin twin = Pair.start(Backend.POSTGRESQL, 9, "", new Pair.Log())) {
            twin.assertSame(IntStream.range(0, 300)
                    .mapToObj("SUM(a.price + %d), MAX(b.price + %<d) AS m%<d"::formatted)
                    .collect(Collectors.joining(
                            ", ", "SELECT a.kind, ", " FROM one a JOIN two b ON b.id = a.ref GROUP BY a.kind")));
        }
    }

    @Test
    void manyDistinctAggregatesShareOnlyTheArgumentsThatAreTheSame() throws SQLException {
        try (Twin twin = Pair.start(Backend.H2, 20, "", new Pair.Log())) {
            String sql = IntStream.range(2, 100)
                    .mapToObj("COUNT(DISTINCT ref / %d) AS c%<d, SUM(DISTINCT ref / %<d) AS s%<d"::formatted)
                    .collect(Collectors.joining(", ", "SELECT ", " FROM one"));
            twin.assertSame(sql);
            assertThat(twin.preview(sql).toString())
                    .contains("count distinct values once", "kerf_column_98")
                    .doesNotContain("kerf_column_99");
        }
    }

    @Test
    void aZeroDateInConnectorJFailsOnlyTheGettersThatFailOnOneDatabase() throws SQLException {
        Backend backend = Backend.MARIADB;
        try (Twin twin = Pair.start(backend, 0, "", new Pair.Log());
                KerfDataSource kerf = Kerf.builder()
                        .yaml(twin.yaml().replace("jdbc:mariadb", "jdbc:mysql"))
                        .build();
                Connection client = kerf.getConnection();
                Connection oracle = backend.connect(twin.oracleUrl().replace("jdbc:mariadb", "jdbc:mysql"))) {
            twin.execute(
                    "CREATE TABLE three (id INT PRIMARY KEY, d DATE, t DATETIME)",
                    "INSERT INTO three VALUES (1, 0, 0), (2, 0, '2020-01-02'), (3, '2020-01-02', 0), (4, NULL, NULL)");
            for (String sql : List.of(
                    "SELECT d, COUNT(*), MIN(t) FROM three GROUP BY d ORDER BY d",
                    "SELECT d, MAX(t) FROM three GROUP BY d HAVING MAX(t) IS NOT NULL ORDER BY COUNT(*)",
                    "SELECT MIN(d), MIN(t) FROM three",
                    "SELECT DISTINCT t FROM three ORDER BY t",
                    "SELECT a.d, b.t FROM three a JOIN three b ON b.id = a.id + 1 ORDER BY a.id")) {
                for (int type : new int[] {ResultSet.TYPE_FORWARD_ONLY, ResultSet.TYPE_SCROLL_INSENSITIVE}) {
                    assertThat(values(client, sql, type)).as(sql).isEqualTo(values(oracle, sql, type));
                }
            }
        }
    }

    private static List<String> values(Connection connection, String sql, int type) throws SQLException {
        List<String> values = new ArrayList<>();
        try (Statement statement = connection.createStatement(type, ResultSet.CONCUR_READ_ONLY);
                ResultSet rows = statement.executeQuery(sql)) {
            while (rows.next()) {
                for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
                    values.add(rows.getString(i));
                    try {
                        values.add(String.valueOf(rows.getObject(i)));
                    } catch (SQLException e) {
                        values.add(e.getSQLState() + " " + e.getMessage());
                    }
                }
            }
        }
        return values;
    }
}
