package io.kerf.it.writes;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import io.kerf.plugin.sharding.ShardingPlugin;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Writes whose rows are chosen first, and rows that move. */
class ChosenRowsTest {
    private static Twin jobs(Backend backend, int count) throws SQLException {
        return Desk.with(
                backend,
                "CREATE TABLE a (id INT PRIMARY KEY, k INT NOT NULL, v INT NOT NULL CHECK (v >= 0))",
                "CREATE TABLE n (id INT PRIMARY KEY, v INT)",
                "INSERT INTO n VALUES (1, 1), (2, 1)",
                IntStream.range(0, count)
                        .mapToObj(i -> "(%d, %d, 0)".formatted(i, i * 7 % 11))
                        .collect(Collectors.joining(", ", "INSERT INTO a VALUES ", "")));
    }

    @ParameterizedTest
    @EnumSource
    void workersNeverClaimOneRowTwice(Backend backend) throws Exception {
        Twin twin = jobs(backend, 48);
        long[] claimed = new long[4];
        Desk.inParallel(claimed.length, thread -> {
            String claim = "UPDATE a SET v = " + (thread + 1) + " WHERE v = 0"
                    + (backend == Backend.MARIADB
                            ? " ORDER BY id LIMIT 3"
                            : " AND id IN (SELECT id FROM a WHERE v = 0 ORDER BY id LIMIT 3)");
            try (Connection connection = twin.connect()) {
                for (long count = Desk.persist(connection, claim); count > 0; count = Desk.persist(connection, claim)) {
                    claimed[thread] += count;
                }
            }
        });
        assertThat(Arrays.stream(claimed).sum()).isEqualTo(48);
        for (int thread = 0; thread < claimed.length; thread++) {
            assertThat(Desk.number(twin.client(), "SELECT COUNT(*) FROM a WHERE v = " + (thread + 1)))
                    .isEqualTo(claimed[thread]);
        }
    }

    @ParameterizedTest
    @EnumSource
    void noUpdateIsLost(Backend backend) throws Exception {
        Twin twin = jobs(backend, 6);
        Desk.inParallel(4, thread -> {
            try (Connection connection = twin.connect()) {
                for (int i = 0; i < 10; i++) {
                    Desk.persist(
                            connection,
                            thread == 0 ? "UPDATE a SET v = v + 1" : "UPDATE a SET v = v + (SELECT MAX(v) FROM n)");
                }
            }
        });
        assertThat(Desk.number(twin.client(), "SELECT COUNT(*) FROM a WHERE v = 40"))
                .isEqualTo(6);
    }

    @ParameterizedTest
    @EnumSource
    void rowsThatMoveAtOnceAreNeitherLostNorDoubled(Backend backend) throws Exception {
        Twin twin = jobs(backend, 4);
        AtomicLong moves = new AtomicLong();
        Desk.inParallel(3, thread -> {
            try (Connection connection = twin.connect()) {
                for (int i = 0; i < 10; i++) {
                    moves.addAndGet(Desk.persist(connection, "UPDATE a SET k = k + 1, v = v + 1 WHERE id = " + i % 4));
                }
            }
        });
        assertThat(Desk.rows(twin.client(), "SELECT id FROM a")).hasSize(4).doesNotHaveDuplicates();
        assertThat(Desk.number(twin.client(), "SELECT SUM(v) FROM a"))
                .isPositive()
                .isEqualTo(moves.get());
        Desk.assertPlaced(twin, "a");
    }

    @Test
    void mySqlWritesSeeWhatWasCommittedAfterTheSnapshot() throws SQLException {
        Twin twin = jobs(Backend.MARIADB, 8);
        twin.execute("BEGIN", "SELECT COUNT(*) FROM a");
        try (Connection other = twin.connect();
                Connection oracle = twin.connectToOracle()) {
            for (Connection connection : List.of(other, oracle)) {
                Twin.execute(connection, "INSERT INTO a VALUES (20, 1, 0)");
                Twin.execute(connection, "INSERT INTO n VALUES (20, 5)");
            }
        }
        twin.assertSame("UPDATE a SET v = (SELECT MAX(v) FROM n) WHERE id IN (SELECT id FROM n)");
        twin.assertSame("INSERT INTO n SELECT id + 100, v FROM a");
        twin.execute("COMMIT");
        Desk.assertSame(twin, "a");
        Desk.assertSame(twin, "n");
    }

    @ParameterizedTest
    @EnumSource
    void aFailureUndoesTheWholeStatement(Backend backend) throws SQLException {
        Twin twin = jobs(backend, 500);
        twin.execute("BEGIN", "UPDATE a SET v = 1 WHERE id < 499", "SAVEPOINT before_it");
        assertThat(Answer.of(twin.client(), "UPDATE a SET v = v - 1, k = k + 1"))
                .isInstanceOf(Answer.Failure.class);
        if (backend == Backend.POSTGRESQL) {
            twin.execute("ROLLBACK TO SAVEPOINT before_it");
        }
        twin.assertSame("UPDATE a SET k = k + ?, v = v + ? WHERE id >= (SELECT MIN(id) + ? FROM n)", 3, 2, 5);
        twin.execute("COMMIT");
        Desk.assertSame(twin, "a");
    }

    @ParameterizedTest
    @EnumSource
    void everyTypeArrivesAsItLeft(Backend backend) throws SQLException {
        String[][] columns =
                switch (backend) {
                    case MARIADB ->
                        new String[][] {
                            {"FLOAT", "1.2345678"},
                            {"DOUBLE", "0.1e0 + 0.2e0"},
                            {"BIT(9)", "b'100000001'"},
                            {"TINYINT(1)", "5"},
                            {"YEAR", "2024"},
                            {"TIME(3)", "'-100:01:02.003'"},
                            {"TIMESTAMP(6) NULL", "'2024-03-31 02:30:00.000001'"},
                            {"DATE", "'0000-00-00'"},
                            {"SET('x', 'y')", "'x,y'"},
                            {"BLOB", "x'00ff27'"},
                            {"TEXT", "'a''b\\\\c?\\n🎁'"},
                            {"BIGINT UNSIGNED", "18446744073709551615"},
                            {"DECIMAL(30, 20)", "1e-15"},
                            {"POINT", "POINT(1, 2)"}
                        };
                    case POSTGRESQL ->
                        new String[][] {
                            {"real", "1.2345678"},
                            {"float8", "'NaN'"},
                            {"bit(3)", "B'101'"},
                            {"bool", "true"},
                            {"interval", "'1 mon -2 days 00:00:00.5'"},
                            {"timestamptz", "'2024-10-27 02:30:00.000001+02'"},
                            {"date", "'infinity'"},
                            {"int[]", "'[2:3]={1,NULL}'"},
                            {"bytea", "'\\x00ff27'"},
                            {"text", "'a''b\\c?{fn x}🎁'"},
                            {"char(4)", "'a'"},
                            {"numeric", "'1.500'"},
                            {"json", "'{\"b\": 1,  \"a\": 2}'"},
                            {"int4range", "'[1,5)'"},
                            {"money", "'1.50'"},
                            {"uuid", "md5('x')::uuid"}
                        };
                    case H2 ->
                        new String[][] {
                            {"REAL", "1.2345678"},
                            {"DOUBLE PRECISION", "1e-300"},
                            {"BOOLEAN", "TRUE"},
                            {"TIMESTAMP(9) WITH TIME ZONE", "'2024-01-01 00:00:00.123456789+05:30'"},
                            {"TIME(9)", "'01:02:03.123456789'"},
                            {"INTERVAL DAY", "INTERVAL '3' DAY"},
                            {"INT ARRAY", "ARRAY[1, NULL]"},
                            {"VARBINARY(9)", "X'00ff27'"},
                            {"VARCHAR(20)", "'a''b\\c?🎁'"},
                            {"NUMERIC(30, 20)", "1e-15"},
                            {"JSON", "JSON '{\"a\":1}'"},
                            {"ENUM('x', 'y')", "'y'"}
                        };
                };
        String list = IntStream.range(0, columns.length)
                .mapToObj(i -> "c" + i + " " + columns[i][0])
                .collect(Collectors.joining(", "));
        Twin twin = Desk.with(
                backend,
                "CREATE TABLE a (id INT PRIMARY KEY, k INT, " + list + ")",
                "CREATE TABLE b (id INT, k INT, " + list + ")",
                Stream.of(columns)
                        .map(column -> column[1])
                        .collect(Collectors.joining(", ", "INSERT INTO a VALUES (1, 1, ", ")")),
                "INSERT INTO a (id, k) VALUES (2, 2)");
        for (int round = 0; round < 7; round++) {
            twin.assertSame("UPDATE a SET k = k + ?", 1);
            twin.assertSame("INSERT INTO b SELECT * FROM a WHERE k > ?", 0);
        }
        String exact = IntStream.range(0, columns.length)
                .mapToObj(i -> (backend == Backend.MARIADB
                                        ? i < 2 ? "c%d + 0e0" : "HEX(c%d)"
                                        : i == 7 && backend == Backend.H2 ? "c%d" : "CAST(c%d AS VARCHAR)")
                                .formatted(i)
                        + " AS c" + i)
                .collect(Collectors.joining(", "));
        twin.assertSame("SELECT id, k, " + exact + " FROM a");
        twin.assertSame("SELECT id, k, " + exact + " FROM b");
        Desk.assertPlaced(twin, "a");
        Desk.assertPlaced(twin, "b");
    }

    @ParameterizedTest
    @EnumSource
    void aMovedRowHasWhatAnUpdateComputes(Backend backend) throws SQLException {
        Twin twin = Desk.with(
                backend,
                "CREATE TABLE a (id INT PRIMARY KEY, k INT, twice INT GENERATED ALWAYS AS (k * 2)"
                        + (backend == Backend.H2 ? "" : " STORED") + ", changed TIMESTAMP DEFAULT '2020-01-01 00:00:00'"
                        + (backend == Backend.POSTGRESQL ? "" : " ON UPDATE CURRENT_TIMESTAMP") + ")",
                "INSERT INTO a (id, k) VALUES (1, 1), (2, 2)");
        twin.assertSame("UPDATE a SET k = ? WHERE id = ?", 6, 1);
        twin.assertSame("SELECT id, k, twice, changed > '2021-01-01 00:00:00' AS later FROM a");
        Desk.assertPlaced(twin, "a");
    }

    @ParameterizedTest
    @EnumSource
    void aKeyMayHaveSeveralColumnsOfAnyType(Backend backend) throws SQLException {
        Twin twin = Desk.with(
                backend,
                "CREATE TABLE b (name VARCHAR(9), k INT, seen TIMESTAMP(3) DEFAULT '2024-01-01 00:00:00.5' NOT NULL, v INT, PRIMARY KEY (name, k, seen))",
                "CREATE INDEX by_k ON b (k)",
                "INSERT INTO b (name, k) VALUES ('x', 1), ('x', 5), ('it''s?', 1), ('y', 2)");
        twin.assertSame("UPDATE b SET v = (SELECT COUNT(*) + ? FROM b o WHERE o.name = b.name)", 1);
        twin.assertSame("UPDATE b SET k = k + v * 10 + 1, name = CONCAT(name, ?)", "z");
        twin.assertSame("DELETE FROM b WHERE v = (SELECT MIN(v) FROM b o)");
        Desk.assertSame(twin, "b");
    }

    @ParameterizedTest
    @EnumSource
    void aRowWithCascadingKeysDoesNotMove(Backend backend) throws SQLException {
        Twin twin = Desk.with(
                backend,
                "CREATE TABLE a (k INT PRIMARY KEY, v INT)",
                "CREATE TABLE b (k INT, v INT, FOREIGN KEY (k) REFERENCES a (k) ON DELETE CASCADE)",
                "INSERT INTO a VALUES (1, 0), (2, 0)",
                "INSERT INTO b VALUES (1, 0)");
        assertThat(twin.assertRefused("UPDATE a SET k = 4 WHERE k = 1")).contains("foreign key");
        twin.assertSame("UPDATE b SET k = 2");
        twin.assertSame("UPDATE a SET k = k + 0, v = 1");
        Desk.assertSame(twin, "a");
        Desk.assertSame(twin, "b");
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void aRowWithTriggersDoesNotMove(Backend backend) throws SQLException {
        Twin twin = jobs(backend, 2);
        Twin.execute(
                twin.source(0),
                "CREATE TRIGGER audit BEFORE UPDATE ON a_0 FOR EACH ROW "
                        + (backend == Backend.MARIADB
                                ? "SET NEW.v = NEW.v"
                                : "EXECUTE FUNCTION suppress_redundant_updates_trigger()"));
        assertThat(twin.assertRefused("UPDATE a SET k = 1 WHERE id = 0")).contains("trigger audit");
        twin.assertSame("UPDATE a SET k = 4 WHERE id = 0");
        Desk.assertSame(twin, "a");
    }

    @ParameterizedTest
    @EnumSource(names = {"H2", "MARIADB"})
    void aLimitWithoutAnOrderNeedsNoKey(Backend backend) throws SQLException {
        Twin twin =
                Desk.with(backend, "CREATE TABLE b (k INT)", "INSERT INTO b VALUES (0), (1), (1), (2), (3), (3), (4)");
        for (int round = 0; round < 3; round++) {
            twin.assertSame("DELETE FROM b LIMIT ?", 3);
            twin.assertSame("SELECT COUNT(*) FROM b");
        }
    }

    @Test
    void withoutFederationOnlyWhatNeedsItIsRefused() throws SQLException {
        Twin twin = jobs(Backend.MARIADB, 8);
        try (KerfDataSource plain = Kerf.builder()
                        .yaml(twin.yaml())
                        .plugins(new ShardingPlugin())
                        .build();
                Connection connection = plain.getConnection()) {
            assertThat(Answer.of(connection, "UPDATE a SET k = k + 1 ORDER BY id LIMIT 3"))
                    .isEqualTo(new Answer.Count(3));
            assertThat(Answer.of(connection, "INSERT INTO n SELECT id + 10, v FROM a"))
                    .isEqualTo(new Answer.Count(8));
            assertThat(Answer.of(connection, "DELETE FROM a WHERE id IN (SELECT v FROM n)")
                            .toString())
                    .contains("DELETE on a", "plugin-federation");
        }
    }
}
