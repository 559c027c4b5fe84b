package io.kerf.it.writes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** On MariaDB, a value that Kerf reads for a write is stored as if it had never left the server. */
class AssignedValuesTest {
    private static Twin twin;

    @BeforeAll
    static void start() throws SQLException {
        twin = Twin.start(Backend.MARIADB, 2, """
                rules:
                - !SHARDING
                  autoTables:
                    one: {actualDataSources: 'ds_0,ds_1', shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: two}}}
                    two: {actualDataSources: 'ds_0,ds_1', shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: three}}}
                  shardingAlgorithms:
                    two: {type: MOD, props: {sharding-count: 2}}
                    three: {type: MOD, props: {sharding-count: 3}}
                """);
        twin.execute(
                "CREATE TABLE one (id INT PRIMARY KEY, n INT, e ENUM('7', '5'), s SET('a', 'b'), d DATE, t TIME(1), u UUID)",
                "CREATE TABLE two (id INT PRIMARY KEY, x DECIMAL(30,10), cents DECIMAL(9,2), t TIME, b VARBINARY(40))",
                "INSERT INTO one VALUES (1, 8899, '5', 'b', '2024-01-02', '10:00:00.5', '123e4567-e89b-12d3-a456-426614174000'),"
                        + " (2, 1, '7', 'a,b', '2024-03-04', '-01:00', NULL), (3, 1, NULL, '', NULL, NULL, NULL)",
                "ALTER TABLE one ADD code VARCHAR(9), ADD at TIMESTAMP NULL DEFAULT '2024-01-01 00:00:00'",
                "UPDATE one SET code = ELT(id, '1.5x', '', '-2e1')");
    }

    @AfterAll
    static void stop() throws SQLException {
        twin.close();
    }

    @Test
    void aTextTakesNoProductWithMoreDecimalsThanAQueryShows() throws SQLException {
        String product = "CAST(n AS DECIMAL(30,20)) * 0.12345678901234567891";
        String insert = "INSERT INTO two (id, b) SELECT id + 100, %s FROM %s";
        for (String sql : List.of(
                insert.formatted(product, "one"),
                insert.formatted("m", "(SELECT id, " + product + " AS m FROM one) d"),
                "UPDATE two JOIN one ON one.id = two.id + 1 SET b = " + product)) {
            assertThat(twin.assertRefused(sql)).contains("so many decimals");
        }
        twin.execute(insert.formatted("ROUND(" + product + ", 30)", "one"));
        twin.assertSame("SELECT b FROM two WHERE id > 100");
        twin.execute("DELETE FROM two WHERE id > 100");
    }

    @BeforeEach
    void beStrict() throws SQLException {
        twin.execute("SET sql_mode = 'STRICT_TRANS_TABLES,ERROR_FOR_DIVISION_BY_ZERO'");
    }

    private static void assertStoresSame(String... writes) throws SQLException {
        twin.execute("DELETE FROM two");
        for (String write : writes) {
            twin.execute(write);
            twin.assertSame("SELECT id, x, cents, CONCAT(t), HEX(b) FROM two /* " + write + " */");
        }
    }

    @Test
    void aColumnTakesAValueByItsType() throws SQLException {
        for (String value : List.of(
                "n / 7",
                "IF(n > 1, -n / 7, 0)",
                "NULLIF(n / 7, '0')",
                "LAST_VALUE(1, n / 7)",
                "e",
                "s",
                "d",
                "t",
                "0x41")) {
            assertStoresSame(
                    "INSERT INTO two (id, x) SELECT id, " + value.replace("t", "one.t") + " FROM one",
                    "UPDATE two JOIN one ON one.id = two.id + 1 SET x = " + value.replace("t", "one.t"),
                    "INSERT IGNORE INTO two (id, x) VALUES (9, (SELECT " + value + " FROM one WHERE id = 1))");
        }
        assertStoresSame("INSERT INTO two (id, t, b) SELECT id, d, u FROM one");
        assertStoresSame("INSERT INTO two (id) SELECT d FROM one WHERE d IS NOT NULL");
        assertStoresSame("INSERT INTO two (id, x) SELECT DISTINCT id, e FROM one");
    }

    @Test
    void aQuotientIsRoundedOnce() throws SQLException {
        for (String query : List.of(
                "SELECT id, n / 20000 FROM one",
                "(SELECT id, n / 20000 FROM one)",
                "SELECT * FROM (SELECT id, n / 20000 AS q FROM one) x",
                "SELECT n, SUM(n) / 20000 FROM one GROUP BY n",
                "SELECT id, SUM(n) OVER (PARTITION BY n) / 20000 FROM one")) {
            assertStoresSame("INSERT INTO two (id, cents) " + query);
        }
        assertStoresSame(
                "INSERT INTO two (id, x) SELECT 1, AVG(n + id * id) FROM one",
                "INSERT INTO two (id) VALUES (1) ON DUPLICATE KEY UPDATE x = (SELECT AVG(id * id) FROM one)",
                "UPDATE two SET x = id / 7, id = id + 1");
        assertThat(twin.assertRefused("INSERT INTO two (id, b) SELECT id, n / 7 FROM one"))
                .contains("ROUND");
    }

    @Test
    void aQuotientKeepsTheDigitsThatEveryPlanGivesIt() throws SQLException {
        for (String query : List.of(
                "SELECT DISTINCT 1, SUM(n) / 7 FROM one",
                "SELECT n, SUM(id) / 7 FROM one GROUP BY n ORDER BY n",
                "SELECT n, SUM(id / 100) FROM one GROUP BY n",
                "SELECT DISTINCT id, n / 80 FROM one",
                "SELECT id, n / 7 FROM one ORDER BY RAND()",
                "SELECT SQL_BUFFER_RESULT id, n / 7 FROM one",
                "SELECT id, `n / 7` FROM (SELECT id, n / 7 FROM one) x",
                "WITH x (a, q) AS (SELECT id, n / 7 FROM one) SELECT a, q FROM x")) {
            assertStoresSame("INSERT INTO two (id, x) " + query);
        }
        for (String query : List.of(
                "SELECT DISTINCT id, n / 7 FROM one",
                "SELECT id, n / 7 FROM one GROUP BY id",
                "SELECT n, SUM(id / 7) FROM one GROUP BY n",
                "SELECT * FROM (SELECT id, AVG(n / 7) AS q FROM one GROUP BY id) x",
                "SELECT n, AVG(id) FROM one GROUP BY n ORDER BY 2",
                "SELECT a.id, a.n / 7 FROM one a JOIN one b ON b.id = a.id + 1 ORDER BY a.n + b.n")) {
            for (String column : List.of("x", "cents")) {
                assertThat(twin.assertRefused("INSERT INTO two (id, " + column + ") " + query))
                        .contains("plan", "ROUND");
            }
        }
    }

    @Test
    void anUpsertSeesTheColumnsOfItsQuery() throws SQLException {
        twin.execute("ALTER TABLE one ADD word VARCHAR(9) COLLATE utf8mb4_bin DEFAULT 'B', ADD j JSON DEFAULT '[]'");
        String upsert = "INSERT INTO two (id) SELECT id FROM one ON DUPLICATE KEY UPDATE ";
        assertStoresSame(
                upsert + "x = 0",
                upsert + "x = e, cents = (word = 'b')",
                upsert + "x = d, b = CONCAT(word, n)",
                "INSERT INTO two (id) VALUES (1) ON DUPLICATE KEY UPDATE x = id + (SELECT n / 7 FROM one WHERE id = 2)");
        for (String lossy : List.of("x = e + 0", "b = JSON_ARRAY(j)")) {
            assertThat(twin.assertRefused(upsert + lossy)).contains("VALUES()");
        }
    }

    @Test
    void aWriteHasTheWarningsOfItsQuery() throws SQLException {
        for (String query : List.of(
                "SELECT id, CAST(CONCAT(n, ' ') AS SIGNED) FROM one",
                "SELECT id, code + 0 FROM one",
                "SELECT id, CAST(code AS DECIMAL(9, 2)) FROM one")) {
            assertWarnsAlike("INSERT INTO two (id, x) " + query);
        }
        for (String query : List.of(
                "SELECT id, n / 0 FROM one",
                "SELECT id, 0e0 / (n - 1) FROM one",
                "SELECT id, n FROM one WHERE code < 9")) {
            assertWarnsAlike("INSERT IGNORE INTO two (id, x) " + query);
        }
        twin.assertSame("SELECT @@sql_notes");
    }

    private static void assertWarnsAlike(String write) throws SQLException {
        twin.execute("DELETE FROM two");
        List<List<String>> said = new ArrayList<>();
        for (Connection connection : List.of(twin.oracle(), twin.client())) {
            try (Statement statement = connection.createStatement()) {
                statement.executeUpdate(write);
                said.add(Stream.iterate(statement.getWarnings(), Objects::nonNull, SQLWarning::getNextWarning)
                        .map(SQLWarning::getMessage)
                        .sorted()
                        .toList());
            }
        }
        assertThat(said.get(1)).as(write).isEqualTo(said.get(0));
        twin.assertSame("SELECT id, x FROM two");
    }

    @Test
    void strictModeFailsOnTheWarningsOfTheQuery() throws SQLException {
        assertStoresSame("INSERT IGNORE INTO two (id, x) SELECT id, n / 0 FROM one");
        twin.execute("SET group_concat_max_len = 4");
        for (String sql : List.of(
                "INSERT INTO two (id, x) SELECT id + 10, n / 0 FROM one",
                "INSERT INTO two (id, x) VALUES (10, (SELECT n / 0 FROM one WHERE id = 2))",
                "UPDATE two JOIN one ON one.id = two.id + 1 SET x = n / 0",
                "INSERT INTO two (id, t) SELECT id + 10, STR_TO_DATE(s, '%H') FROM one",
                "INSERT INTO two (id, b) SELECT id + 10, FROM_BASE64(s) FROM one",
                // A TIMESTAMP is gathered in a temporary table.
                "INSERT INTO two (id, b) SELECT 10, GROUP_CONCAT(a.n, b.at) FROM one a JOIN one b ON b.id = a.id + 1")) {
            SQLException wanted = ((Answer.Failure) Answer.of(twin.oracle(), sql)).error();
            assertThatThrownBy(() -> Twin.execute(twin.client(), sql))
                    .as(sql)
                    .isInstanceOfSatisfying(SQLException.class, e -> assertThat(e.getErrorCode() + e.getSQLState())
                            .isEqualTo(wanted.getErrorCode() + wanted.getSQLState()));
        }
        twin.assertRefused("INSERT INTO two (id, t) SELECT id + 10, STR_TO_DATE(s, '%H') FROM one LIMIT 2");
        twin.execute("SET sql_mode = 'ERROR_FOR_DIVISION_BY_ZERO'");
        assertStoresSame("INSERT INTO two (id, x) SELECT id, n / 0 FROM one");
    }
}
