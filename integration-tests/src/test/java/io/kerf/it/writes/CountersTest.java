package io.kerf.it.writes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** AUTO_INCREMENT, SERIAL, IDENTITY and sequences on sharded tables. */
class CountersTest {
    private static Twin numbered(Backend backend, String type) throws SQLException {
        return Desk.with(backend, "CREATE TABLE n (id " + Desk.counter(backend, type) + " PRIMARY KEY, v INT)");
    }

    @ParameterizedTest
    @EnumSource
    void rowsGetOneDatabasesNumbers(Backend backend) throws SQLException {
        Twin twin = numbered(backend, "INT");
        twin.preview("INSERT INTO n (v) VALUES (0)");
        twin.assertSame("INSERT INTO n (v) VALUES (1)");
        twin.assertSame("INSERT INTO n (v) VALUES (?), (?), (?)", 2, 3, 4);
        twin.assertSame("INSERT INTO n VALUES (DEFAULT, 5), (DEFAULT, 6)");
        twin.assertSame(backend == Backend.MARIADB ? "INSERT INTO n VALUES ()" : "INSERT INTO n DEFAULT VALUES");
        twin.assertSame("INSERT INTO n (v) SELECT v + 10 FROM n WHERE v > 0 ORDER BY v DESC");
        Desk.assertSame(twin, "n");
    }

    @ParameterizedTest
    @EnumSource
    void keysComeBackInTheOrderOfTheRows(Backend backend) throws SQLException {
        Twin twin = Desk.with(
                backend, "CREATE TABLE b (id " + Desk.counter(backend, "BIGINT") + " PRIMARY KEY, k INT NOT NULL)");
        try (Statement statement = twin.client().createStatement();
                PreparedStatement batch = twin.client()
                        .prepareStatement("INSERT INTO b (k) VALUES (?)", Statement.RETURN_GENERATED_KEYS)) {
            statement.executeUpdate(
                    "INSERT INTO b (k) VALUES (3), (0), (2), (3), (1)", Statement.RETURN_GENERATED_KEYS);
            assertThat(Desk.keys(statement)).containsExactly(1L, 2L, 3L, 4L, 5L);
            statement.executeUpdate(
                    "INSERT INTO b (k) SELECT k + 10 FROM b WHERE id < 4 ORDER BY id", Statement.RETURN_GENERATED_KEYS);
            assertThat(Desk.keys(statement)).containsExactly(6L, 7L, 8L);
            for (int k : List.of(23, 20, 21, 27)) {
                batch.setInt(1, k);
                batch.addBatch();
            }
            assertThat(batch.executeBatch()).containsExactly(1, 1, 1, 1);
            assertThat(Desk.keys(batch)).containsExactly(9L, 10L, 11L, 12L);
        }
        assertThat(Desk.rows(twin.client(), "SELECT k FROM b ORDER BY id").stream()
                        .map(row -> ((Number) row.get(0)).intValue()))
                .containsExactly(3, 0, 2, 3, 1, 13, 10, 12, 23, 20, 21, 27);
    }

    @Test
    void lastInsertIdIsMySqls() throws SQLException {
        Twin twin = numbered(Backend.MARIADB, "INT");
        twin.execute("CREATE TABLE r (id INT AUTO_INCREMENT PRIMARY KEY, v INT)", "CREATE TABLE b (k INT PRIMARY KEY)");
        for (String sql : List.of(
                "INSERT INTO n (v) VALUES (1), (2), (3)",
                "INSERT INTO n VALUES (NULL, 4)",
                "INSERT INTO b VALUES (LAST_INSERT_ID())",
                "INSERT INTO n VALUES (50, 5)",
                "INSERT INTO n VALUES (0, 6)",
                "INSERT INTO r (v) VALUES (1), (2)",
                "INSERT INTO n (v) VALUES (7) ON DUPLICATE KEY UPDATE v = 8",
                "INSERT IGNORE INTO n VALUES (50, 9)",
                "INSERT IGNORE INTO n (v) VALUES (1), (2)",
                "INSERT INTO n (v) VALUES (1), (2) ON DUPLICATE KEY UPDATE v = 8",
                "UPDATE r SET v = LAST_INSERT_ID(v + 10) WHERE id = 2",
                "INSERT INTO n (v) SELECT v FROM n WHERE id < 50 ORDER BY id")) {
            twin.assertSame(sql);
            twin.assertSame("SELECT LAST_INSERT_ID()");
        }
        Desk.assertSame(twin, "n");
        Desk.assertSame(twin, "b");
    }

    @Test
    void zeroIsAValueWhereTheModeSaysSo() throws SQLException {
        Twin twin = Desk.with(
                Backend.MARIADB, "CREATE TABLE b (id INT AUTO_INCREMENT PRIMARY KEY, k INT) AUTO_INCREMENT = 700");
        twin.execute(
                "SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO'",
                "INSERT INTO b VALUES (0, 1)",
                "SET sql_mode = DEFAULT",
                "INSERT INTO b VALUES (0, 2)");
        Desk.assertSame(twin, "b");
    }

    @ParameterizedTest
    @EnumSource
    void countingGoesOnAfterRowsAndValuesThatAreThere(Backend backend) throws SQLException {
        Twin twin = numbered(backend, "INT");
        Twin.execute(twin.source(1), "INSERT INTO n_3 VALUES (43, 0)");
        try (KerfDataSource second = Kerf.builder().yaml(twin.yaml()).build();
                Connection other = second.getConnection()) {
            Map<String, Long> next = new LinkedHashMap<>();
            next.put("SELECT 1", 44L);
            next.put("INSERT INTO n VALUES (45, 0)", 46L);
            next.put("INSERT INTO n VALUES (ABS(-100), 0)", 101L);
            next.put("INSERT INTO n SELECT id + 200, v FROM n", 302L);
            next.put("UPDATE n SET id = 500 WHERE id = 43", 501L);
            next.put("UPDATE n SET id = id + 100 WHERE id = 500", 601L);
            next.put("DELETE FROM n WHERE id > 400", 602L);
            for (Map.Entry<String, Long> step : next.entrySet()) {
                Twin.execute(other, step.getKey());
                Twin.execute(twin.client(), "INSERT INTO n (v) VALUES (1)");
                assertThat(Desk.number(twin.client(), "SELECT MAX(id) FROM n"))
                        .as(step.getKey())
                        .isEqualTo(step.getValue());
            }
        }
        Desk.assertPlaced(twin, "n");
    }

    @ParameterizedTest
    @EnumSource
    void twoKerfsNeverGiveOneValueTwice(Backend backend) throws Exception {
        Twin twin = Desk.with(
                backend, "CREATE TABLE b (id " + Desk.counter(backend, "SMALLINT") + " PRIMARY KEY, k INT NOT NULL)");
        try (KerfDataSource second = Kerf.builder().yaml(twin.yaml()).build()) {
            Desk.inParallel(6, thread -> {
                try (Connection connection = thread % 2 == 0 ? twin.connect() : second.getConnection()) {
                    for (int i = 0; i < 30; i++) {
                        Twin.execute(connection, "INSERT INTO b (k) VALUES (" + i + "), (" + (i + 4) + ")");
                    }
                }
            });
        }
        assertThat(Desk.rows(twin.client(), "SELECT id FROM b")).hasSize(360).doesNotHaveDuplicates();
        assertThat(Desk.number(twin.client(), "SELECT MAX(id) FROM b")).isLessThan(500);
    }

    @ParameterizedTest
    @EnumSource
    void aLoadOfRisingKeysLeavesRoomInASmallColumn(Backend backend) throws SQLException {
        Twin twin = numbered(backend, "SMALLINT");
        try (PreparedStatement insert = twin.client().prepareStatement("INSERT INTO n VALUES (?, 0)")) {
            for (int id = 1; id <= 300; id++) {
                insert.setInt(1, id);
                insert.addBatch();
            }
            insert.executeBatch();
        }
        Twin.execute(twin.client(), "INSERT INTO n (v) VALUES (1)");
        assertThat(Desk.number(twin.client(), "SELECT id FROM n WHERE v = 1")).isBetween(301L, 340L);
        Twin.execute(twin.client(), "INSERT INTO n VALUES (32767, 2)");
        assertThatThrownBy(() -> Twin.execute(twin.client(), "INSERT INTO n (v) VALUES (3)"))
                .hasMessageContaining("no value left");
    }

    @ParameterizedTest
    @EnumSource
    void emptyingTheTableRestartsTheCountForEveryKerf(Backend backend) throws SQLException {
        Twin twin = numbered(backend, "INT");
        twin.execute("INSERT INTO n (v) VALUES (1), (2), (3)");
        String truncate = "TRUNCATE TABLE n" + (backend == Backend.MARIADB ? "" : " RESTART IDENTITY");
        try (KerfDataSource second = Kerf.builder().yaml(twin.yaml()).build();
                Connection other = second.getConnection()) {
            Twin.execute(other, truncate);
            Twin.execute(twin.oracle(), truncate);
        }
        twin.execute("INSERT INTO n (v) VALUES (4), (5)");
        Desk.assertSame(twin, "n");
    }

    @ParameterizedTest
    @EnumSource(names = {"H2", "POSTGRESQL"})
    void anIdentityKeepsItsOptions(Backend backend) throws SQLException {
        Twin twin = Desk.with(
                backend,
                "CREATE TABLE b (id INT GENERATED ALWAYS AS IDENTITY (START WITH 100 INCREMENT BY 5) PRIMARY KEY, k INT)");
        twin.execute(
                "INSERT INTO b (k) VALUES (1), (2)", "INSERT INTO b VALUES (DEFAULT, 3)", "UPDATE b SET k = k + 1");
        assertThat(Answer.of(twin.client(), "INSERT INTO b VALUES (7, 1)")).isInstanceOf(Answer.Failure.class);
        Desk.assertSame(twin, "b");
    }

    @Test
    void aSerialCountsInTheTransactionThatCreatesIt() throws SQLException {
        Twin twin = Desk.with(Backend.POSTGRESQL);
        twin.execute("BEGIN", "CREATE TABLE n (id SERIAL PRIMARY KEY, v INT)", "INSERT INTO n (v) VALUES (1), (2)");
        twin.assertSameInOrder("INSERT INTO n (v) VALUES (3), (4), (5) RETURNING id, v");
        twin.execute("COMMIT", "INSERT INTO n (v) VALUES (6)");
        Desk.assertSame(twin, "n");
    }

    @ParameterizedTest
    @EnumSource
    void oneSequenceServesAllShards(Backend backend) throws SQLException {
        String next = backend == Backend.POSTGRESQL ? "nextval('q')" : "NEXT VALUE FOR q";
        Twin twin = Desk.with(
                backend,
                "DROP SEQUENCE IF EXISTS q",
                "CREATE SEQUENCE q",
                "CREATE TABLE a (id INT PRIMARY KEY, k INT, v INT)");
        twin.execute(
                "INSERT INTO a VALUES (%s, 1, 0), (%<s, 2, 0)".formatted(next),
                "INSERT INTO a VALUES (50, " + next + ", 0)",
                "INSERT INTO a (id, k) SELECT " + next + ", k FROM a WHERE k = 1",
                "UPDATE a SET v = " + next + " WHERE id = 1");
        Desk.assertSame(twin, "a");
        Twin.execute(twin.client(), "UPDATE a SET v = " + next);
        assertThat(Desk.rows(twin.client(), "SELECT v FROM a")).hasSize(4).doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @EnumSource
    void aDefaultDrawsFromTheSequenceOfTheDefaultSource(Backend backend) throws SQLException {
        String next = backend == Backend.POSTGRESQL ? "nextval('d')" : "NEXT VALUE FOR d";
        Twin twin = Desk.with(backend, "CREATE SEQUENCE d");
        twin.execute(
                "CREATE TABLE b (id INT DEFAULT (" + next + ") PRIMARY KEY, k INT)",
                "INSERT INTO b (k) VALUES (1), (2), (3)",
                "SELECT " + next,
                "INSERT INTO b VALUES (DEFAULT, 1)");
        Desk.assertSame(twin, "b");
        assertThat(Answer.of(twin.source(1), "SELECT " + next)).isInstanceOf(Answer.Failure.class);
        twin.execute("ALTER SEQUENCE d RESTART WITH 50", "INSERT INTO b (k) VALUES (1)");
        Desk.assertSame(twin, "b");
        twin.execute("DROP TABLE b", "DROP SEQUENCE d");
        Twin.execute(twin.source(1), "CREATE SEQUENCE d");
    }

    @ParameterizedTest
    @EnumSource
    void aShardingKeyMayBeLeftToItsDefault(Backend backend) throws SQLException {
        Twin twin = Desk.with(
                backend,
                "CREATE TABLE a (id INT PRIMARY KEY, k INT DEFAULT 7)",
                "CREATE TABLE b (k INT DEFAULT (FLOOR(" + (backend == Backend.POSTGRESQL ? "random()" : "RAND()")
                        + " * 1000)), v INT)");
        twin.execute(
                "INSERT INTO a (id) VALUES (1), (2)",
                "INSERT INTO a VALUES (3, DEFAULT), (4, 4)",
                "INSERT INTO a (id) SELECT id + 10 FROM a");
        Desk.assertSame(twin, "a");
        twin.assertSame("INSERT INTO b (v) SELECT id FROM a");
        assertThat(Desk.number(twin.client(), "SELECT COUNT(DISTINCT k) FROM b"))
                .isGreaterThan(2);
        Desk.assertPlaced(twin, "b");
    }

    /** Later releases, and Kerfs of two releases at once, must find this. */
    @ParameterizedTest
    @EnumSource
    void theStoredCounterKeepsItsLayout(Backend backend) throws SQLException {
        Twin twin = numbered(backend, "INT");
        twin.execute("INSERT INTO n (v) VALUES (1), (2)");
        String schema =
                switch (backend) {
                    case H2 -> "PUBLIC";
                    case MARIADB -> "";
                    case POSTGRESQL -> "public";
                };
        Answer.Table stored =
                (Answer.Table) Answer.of(twin.source(0), "SELECT * FROM kerf_counters WHERE table_name = 'n'");
        assertThat(stored.labels())
                .map(label -> label.toLowerCase(Locale.ROOT))
                .containsExactly("schema_name", "table_name", "column_name", "last_used", "last_counted");
        assertThat(stored.rows())
                .containsExactly(List.of(schema, "n", "id", BigDecimal.valueOf(2), BigDecimal.valueOf(2)));
        Twin.execute(twin.source(0), "UPDATE kerf_counters SET last_used = 90 WHERE table_name = 'n'");
        Twin.execute(twin.client(), "INSERT INTO n (v) VALUES (3)");
        assertThat(Desk.number(twin.client(), "SELECT MAX(id) FROM n")).isEqualTo(91);
    }
}
