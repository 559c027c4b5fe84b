package io.kerf.it.writes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Queries;
import io.kerf.it.support.Twin;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Writes in steps that need tables or clients of their own. */
class StepsTest {

    @ParameterizedTest
    @EnumSource
    void aTableNeedsNoKey(Backend backend) throws SQLException {
        Twin twin = Desk.with(
                backend,
                "CREATE TABLE a (id INT PRIMARY KEY, k INT)",
                "CREATE TABLE b (k INT, v INT, w VARCHAR(9))",
                "CREATE TABLE r (v INT, w VARCHAR(9))",
                "CREATE TABLE s (v INT, w VARCHAR(9))",
                "INSERT INTO a VALUES (1, 2), (2, 3), (3, 0)",
                "INSERT INTO b VALUES (1, 1, 'x'), (1, 1, 'x'), (1, 1, 'x'), (1, 2, NULL), (2, NULL, NULL), (3, 3, 'y'), (3, 9, 'y')",
                "INSERT INTO r SELECT v, w FROM b",
                "INSERT INTO s SELECT v, w FROM b");
        for (String table : List.of("b", "r", "s")) {
            twin.assertSame("UPDATE " + table + " SET v = v + 1 WHERE v IN (SELECT id FROM a)");
            twin.assertSame("UPDATE " + table + " SET w = (SELECT CONCAT('n', COUNT(*)) FROM a WHERE id < v)");
            twin.assertSame("DELETE FROM " + table + " WHERE v = (SELECT MAX(id) FROM a)");
            twin.assertSame("SELECT * FROM " + table);
        }
        twin.assertSame("UPDATE b SET k = k + 1");
        if (backend == Backend.MARIADB) {
            twin.assertSame("UPDATE b SET v = v + 2 WHERE v > 0 ORDER BY v LIMIT 2");
            twin.assertSame("DELETE FROM b ORDER BY v DESC, k LIMIT 3");
        }
        Desk.assertSame(twin, "b");
        Desk.assertCopiesAlike(twin);
    }

    @ParameterizedTest
    @EnumSource
    void workersOfAQueueLockOnlyWhatTheyTake(Backend backend) throws SQLException {
        Twin twin = Desk.with(
                backend,
                "CREATE TABLE n (id INT PRIMARY KEY, v INT)",
                IntStream.rangeClosed(1, 39)
                        .mapToObj("(%d, 0)"::formatted)
                        .collect(Collectors.joining(", ", "INSERT INTO n VALUES ", "")));
        String take = "SELECT id FROM n WHERE v = 0 ORDER BY id LIMIT %d FOR UPDATE SKIP LOCKED";
        try (Connection one = twin.connect();
                Connection other = twin.connect()) {
            one.setAutoCommit(false);
            other.setAutoCommit(false);
            assertThat(Desk.rows(one, take.formatted(2))).hasToString("[[1], [2]]");
            assertThat(Desk.rows(other, take.formatted(35))).hasSize(35).first().hasToString("[3]");
            assertThat(Desk.rows(twin.client(), take.formatted(1))).hasToString("[[38]]");
            Twin.execute(one, "UPDATE n SET v = 1 WHERE id = 1");
            one.commit();
            assertThat(Desk.rows(one, take.formatted(9))).hasToString("[[2], [38], [39]]");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void aWorkerReadsWhatWasCommittedBeforeItsLock(Backend backend) throws SQLException {
        Twin twin = Desk.with(
                backend,
                "CREATE TABLE n (id INT PRIMARY KEY, v INT)",
                IntStream.rangeClosed(1, 60)
                        .mapToObj("(%d, 0)"::formatted)
                        .collect(Collectors.joining(", ", "INSERT INTO n VALUES ", "")));
        String take = "SELECT id FROM n WHERE v < 9 ORDER BY id LIMIT %d FOR UPDATE SKIP LOCKED";
        try (Connection one = twin.connect();
                Connection other = twin.connect()) {
            one.setAutoCommit(false);
            other.setAutoCommit(false);
            assertThat(Desk.rows(one, take.formatted(35))).hasSize(35);
            // This one needs more candidates than it reads at first.
            assertThat(Desk.rows(other, take.formatted(4))).hasToString("[[36], [37], [38], [39]]");
            assertThat(isFree(twin, 1) || isFree(twin, 36) || isFree(twin, 39)).isFalse();
            Twin.execute(twin.client(), "UPDATE n SET v = 1 WHERE id IN (51, 52)");
            for (Connection worker : List.of(one, other)) {
                assertThat(Desk.number(worker, "SELECT SUM(v) FROM n")).isEqualTo(2);
            }
            Queries.run(one, "UPDATE n SET v = 1 WHERE id IN (1, 2)");
            assertThat(Desk.rows(one, take.formatted(1))).hasToString("[[1]]");
            one.commit();
            assertThat(Desk.number(twin.client(), "SELECT SUM(v) FROM n")).isEqualTo(4);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aPageAndAJoinAcrossShardsLockTheRealRows(Backend backend) throws SQLException {
        Twin twin = Desk.with(
                backend,
                "CREATE TABLE n (id INT PRIMARY KEY, v INT)",
                IntStream.rangeClosed(1, 39)
                        .mapToObj(id -> "(%d, %d)".formatted(id, id + 1))
                        .collect(Collectors.joining(", ", "INSERT INTO n VALUES ", "")));
        try (Connection one = twin.connect()) {
            one.setAutoCommit(false);
            assertThat(Desk.rows(one, "SELECT id FROM n ORDER BY id LIMIT 2 FOR UPDATE"))
                    .hasToString("[[1], [2]]");
            assertThat(isFree(twin, 1) || isFree(twin, 2)).isFalse();
            // InnoDB locks what each shard scans.
            assertThat(isFree(twin, backend == Backend.MARIADB ? 39 : 3)).isTrue();
            one.commit();
            assertThat(Desk.number(one, "SELECT COUNT(*) FROM n")).isEqualTo(39);
            Twin.execute(twin.client(), "UPDATE n SET v = 21 WHERE id = 10");
            assertThat(Desk.rows(one, "SELECT b.id FROM n a JOIN n b ON b.id = a.v WHERE a.id = 10 FOR UPDATE"))
                    .hasToString("[[21]]");
            assertThat(isFree(twin, 10) || isFree(twin, 21)).isFalse();
            assertThat(isFree(twin, 11)).isTrue();
            one.rollback();
            twin.execute("CREATE TABLE s (id INT PRIMARY KEY)", "INSERT INTO s VALUES (5), (6)");
            assertThat(Desk.rows(one, "SELECT n.id FROM n JOIN s ON s.id = n.v WHERE n.id < 5 FOR UPDATE"))
                    .hasToString("[[4]]");
            assertThat(Desk.rows(twin.client(), "SELECT id FROM s WHERE id = 5 FOR UPDATE SKIP LOCKED"))
                    .isEmpty();
            one.rollback();
        }
    }

    @Test
    void aViewACteAndAnOffsetLockWhatOneDatabaseDoes() throws SQLException {
        Twin twin = Desk.with(
                Backend.POSTGRESQL,
                "CREATE TABLE n (id INT PRIMARY KEY, v INT)",
                "INSERT INTO n SELECT g, 9 - g FROM generate_series(1, 9) g",
                "CREATE VIEW late AS SELECT v AS w, id FROM n WHERE id > 2");
        for (String sql : List.of(
                "SELECT * FROM late ORDER BY w LIMIT 2 OFFSET 1 FOR UPDATE",
                "WITH c AS (SELECT v AS x FROM n WHERE id < 4) SELECT id FROM n JOIN c ON x = id ORDER BY id LIMIT 2 FOR UPDATE",
                "SELECT id FROM n WHERE id > 5 ORDER BY v OFFSET 2 FOR UPDATE",
                "SELECT id FROM n ORDER BY v LIMIT least(2.5, 100) OFFSET 3 - 1 FOR UPDATE SKIP LOCKED",
                "SELECT id FROM n WHERE id < 4 ORDER BY v LIMIT nullif(1, 1) OFFSET NULL FOR UPDATE",
                "SELECT a.id FROM late a JOIN n b ON b.id = a.w ORDER BY 1 LIMIT 1 FOR UPDATE OF a FOR SHARE OF b")) {
            try (Connection wanted = twin.connectToOracle();
                    Connection found = twin.connect()) {
                wanted.setAutoCommit(false);
                found.setAutoCommit(false);
                assertThat(Desk.rows(found, sql)).as(sql).isEqualTo(Desk.rows(wanted, sql));
                twin.assertSame("SELECT id FROM n FOR SHARE SKIP LOCKED");
                twin.assertSame("SELECT id FROM n FOR UPDATE SKIP LOCKED");
                wanted.rollback();
                found.rollback();
            }
        }
        twin.execute("DROP VIEW late");
    }

    private static boolean isFree(Twin twin, int id) throws SQLException {
        return !Desk.rows(twin.client(), "SELECT id FROM n WHERE id = " + id + " FOR UPDATE SKIP LOCKED")
                .isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void workersThatWaitTakeEachRowOnce(Backend backend) throws Exception {
        Twin twin = Desk.with(
                backend,
                "CREATE TABLE n (id INT PRIMARY KEY, v INT)",
                IntStream.rangeClosed(1, 12)
                        .mapToObj("(%d, 0)"::formatted)
                        .collect(Collectors.joining(", ", "INSERT INTO n VALUES ", "")));
        Callable<Void> worker = () -> {
            try (Connection client = twin.connect()) {
                client.setAutoCommit(false);
                for (int i = 0; i < 4; i++) {
                    long id = Desk.number(client, "SELECT id FROM n WHERE v = 0 ORDER BY id LIMIT 1 FOR UPDATE");
                    Twin.execute(client, "UPDATE n SET v = v + 1 WHERE id = " + id);
                    client.commit();
                }
            }
            return null;
        };
        ExecutorService threads = Executors.newFixedThreadPool(3);
        try {
            for (Future<Void> done : threads.invokeAll(List.of(worker, worker, worker))) {
                done.get();
            }
        } finally {
            threads.shutdown();
        }
        assertThat(Desk.number(twin.client(), "SELECT COUNT(*) FROM n WHERE v = 1"))
                .isEqualTo(12);
    }

    @ParameterizedTest
    @EnumSource
    void aScriptKeepsWhatItReadsFromAllShards(Backend backend) throws SQLException {
        Twin twin =
                Desk.with(backend, "CREATE TABLE n (id INT PRIMARY KEY, v INT)", "INSERT INTO n VALUES (1, 5), (2, 6)");
        String create = "CREATE " + (backend == Backend.H2 ? "LOCAL " : "") + "TEMPORARY TABLE kept AS ";
        twin.assertSame(create + "SELECT id, SUM(v) AS total FROM n GROUP BY id");
        twin.assertSame("SELECT * FROM kept JOIN n ON n.id = kept.id");
        twin.execute("DROP TABLE kept");
        assertThat(Answer.of(twin.client(), create + "SELECT (SELECT v FROM n) AS v FROM n"))
                .isInstanceOf(Answer.Failure.class);
        assertThat(Answer.of(twin.client(), "SELECT * FROM kept")).isInstanceOf(Answer.Failure.class);
        if (backend == Backend.POSTGRESQL) {
            twin.execute("SELECT * INTO TEMP kept FROM n");
            twin.assertSame("SELECT * FROM kept");
            twin.execute("DROP TABLE kept");
        } else if (backend == Backend.MARIADB) {
            for (int least = 0; least < 3; least++) {
                twin.assertSame("SET @total = (SELECT SUM(v) FROM n WHERE id > " + least + "), @two := 2");
                twin.assertSame("SELECT @total, @two");
            }
            twin.assertRefused("SET @total = (SELECT SUM(v) FROM n), @two = @Total");
            twin.assertSame("SET @total = (SELECT SUM(v) FROM n WHERE id < @two), @one = 1");
            twin.assertSame("SELECT @total");
            twin.assertSame(
                    "CREATE TEMPORARY TABLE kept (tag INT DEFAULT 7, v BIGINT, PRIMARY KEY (id)) SELECT id, v FROM n");
            twin.assertSame("SELECT * FROM kept");
            twin.execute("DROP TABLE kept");
        }
        if (backend != Backend.H2) {
            for (int run = 0; run < 2; run++) {
                twin.execute("CREATE TEMPORARY TABLE IF NOT EXISTS kept AS SELECT * FROM n");
                twin.assertSame("SELECT * FROM kept");
            }
            twin.execute("DROP TABLE kept", "CREATE TABLE s (id INT)", "INSERT INTO s VALUES (1)");
            twin.assertRefused("CREATE TEMPORARY TABLE s AS SELECT v FROM n JOIN s ON s.id = n.id");
        }
    }

    @ParameterizedTest
    @EnumSource
    void theQueryOfANewTableKeepsItsQualifiers(Backend backend) throws SQLException {
        Twin twin = Desk.with(
                backend,
                "CREATE TABLE n (id INT PRIMARY KEY, v INT)",
                "CREATE TABLE r (id INT PRIMARY KEY, v INT)",
                "INSERT INTO n VALUES (1, 2), (2, 6)",
                "INSERT INTO r VALUES (1, 2), (2, 6)");
        for (String query : List.of(
                "SELECT n.id, r.v FROM n JOIN r ON r.v = n.id",
                "SELECT id FROM r WHERE EXISTS (SELECT 1 FROM r other WHERE other.v = r.id)")) {
            twin.execute("CREATE TABLE s AS " + query);
            twin.assertSame("SELECT * FROM s");
            twin.execute("DROP TABLE s");
        }
    }

    @Test
    void oneAlterMakesAColumnTheCounterAndTheKey() throws SQLException {
        Twin twin = Desk.with(Backend.MARIADB, "CREATE TABLE b (id INT, k INT)", "INSERT INTO b VALUES (5, 1), (5, 2)");
        String alter = "ALTER TABLE b MODIFY id INT NOT NULL AUTO_INCREMENT, ADD PRIMARY KEY (id)";
        assertThatThrownBy(() -> Twin.execute(twin.client(), alter)).hasMessageContaining("Duplicate");
        twin.execute("DELETE FROM b WHERE k = 2", alter, "INSERT INTO b (k) VALUES (2)");
        assertThatThrownBy(() -> Twin.execute(twin.client(), "INSERT INTO b VALUES (5, 3)"))
                .hasMessageContaining("Duplicate");
        Desk.assertSame(twin, "b");
    }

    @Test
    void theGeneratedKeysAreThoseOfTheInsertedRows() throws SQLException {
        Twin twin = Desk.with(
                Backend.MARIADB,
                "CREATE TABLE b (id BIGINT AUTO_INCREMENT, k INT PRIMARY KEY, v INT, KEY (id))",
                "INSERT INTO b (k) VALUES (1), (2)");
        try (Statement statement = twin.client().createStatement()) {
            for (String sql : List.of(
                    "INSERT IGNORE INTO b (k) VALUES (1), (3), (4)",
                    "INSERT IGNORE INTO b (k) VALUES (1), (2)",
                    "INSERT INTO b (k) VALUES (5), (1), (6) ON DUPLICATE KEY UPDATE v = 1",
                    "INSERT INTO b (k) VALUES (2), (7) ON DUPLICATE KEY UPDATE v = v")) {
                String added = "SELECT id FROM b WHERE k > " + Desk.number(twin.client(), "SELECT MAX(k) FROM b")
                        + " ORDER BY k";
                statement.executeUpdate(sql, Statement.RETURN_GENERATED_KEYS);
                assertThat(Desk.keys(statement))
                        .as(sql)
                        .map(String::valueOf)
                        .isEqualTo(Queries.texts(twin.client(), added));
            }
        }
    }

    @Test
    void constraintsAreDeferredByTheirLogicalNames() throws SQLException {
        String key = "n_v_8f2a1b3c_fk_an_application_with_a_rather_long_name_its_r_id";
        Twin twin = Desk.with(
                Backend.POSTGRESQL,
                "CREATE TABLE r (id INT PRIMARY KEY)",
                "CREATE TABLE s (v INT CONSTRAINT of_s REFERENCES r DEFERRABLE)",
                "CREATE TABLE n (id INT PRIMARY KEY, v INT CONSTRAINT " + key + " REFERENCES r DEFERRABLE)");
        twin.execute(
                "BEGIN",
                "SET CONSTRAINTS public.of_s, " + key + " DEFERRED",
                "INSERT INTO n VALUES (1, 7), (2, 7)",
                "INSERT INTO s VALUES (7)",
                "INSERT INTO r VALUES (7)",
                "SET CONSTRAINTS " + key + " IMMEDIATE");
        assertThatThrownBy(() -> Twin.execute(twin.client(), "INSERT INTO n VALUES (3, 8)"))
                .hasMessageContaining("foreign key");
        twin.execute("ROLLBACK", "DROP TABLE s");
        assertThatThrownBy(() -> Twin.execute(twin.client(), "SET CONSTRAINTS of_s DEFERRED"))
                .hasMessageContaining("does not exist");
    }

    @ParameterizedTest
    @EnumSource
    void aTemporaryTableTakesTheRowsOfAllShards(Backend backend) throws SQLException {
        Twin twin =
                Desk.with(backend, "CREATE TABLE n (id INT PRIMARY KEY, v INT)", "INSERT INTO n VALUES (1, 5), (2, 6)");
        try (Connection client = twin.connect()) {
            Twin.execute(
                    client,
                    "CREATE " + (backend == Backend.H2 ? "LOCAL " : "") + "TEMPORARY TABLE tmp (id INT, v INT)");
            assertThat(Desk.persist(client, "INSERT INTO tmp SELECT * FROM n")).isEqualTo(2);
            assertThat(Desk.persist(client, "INSERT INTO tmp (v) SELECT SUM(v) FROM n"))
                    .isEqualTo(1);
            assertThat(Desk.persist(client, "INSERT INTO tmp VALUES (9, (SELECT COUNT(*) FROM n))"))
                    .isEqualTo(1);
            assertThat(Desk.number(client, "SELECT SUM(v) FROM tmp")).isEqualTo(24);
            assertThat(Desk.persist(client, "INSERT INTO n SELECT id, v FROM tmp WHERE id = 9"))
                    .isEqualTo(1);
        }
    }

    @Test
    void aMillionRowsAreTheLimit() throws SQLException {
        Twin twin = Desk.with(Backend.H2, "CREATE TABLE n (id INT PRIMARY KEY)");
        assertThatThrownBy(() -> Twin.execute(twin.client(), "INSERT INTO n SELECT X FROM SYSTEM_RANGE(1, 1000001)"))
                .isInstanceOfSatisfying(
                        KerfException.class, e -> assertThat(e.code()).isEqualTo(ErrorCode.TOO_LARGE));
        assertThat(Desk.number(twin.client(), "SELECT COUNT(*) FROM n")).isZero();
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void aCounterMayBeAddedLater(Backend backend) throws SQLException {
        Twin twin = Desk.with(backend, "CREATE TABLE b (k INT)", "INSERT INTO b VALUES (0), (0), (1), (2), (2), (3)");
        twin.execute(
                "ALTER TABLE b ADD id " + (backend == Backend.MARIADB ? "INT AUTO_INCREMENT" : "SERIAL")
                        + " PRIMARY KEY",
                "INSERT INTO b (k) VALUES (1), (2), (3)");
        twin.assertSame("SELECT COUNT(DISTINCT id) FROM b");
    }

    @Test
    void mySqlsAlterTableSetsTheCounter() throws SQLException {
        Twin twin = Desk.with(
                Backend.MARIADB, "CREATE TABLE n (id INT PRIMARY KEY, v INT)", "INSERT INTO n VALUES (0, 0), (6, 0)");
        String count = "ALTER TABLE n MODIFY id INT NOT NULL AUTO_INCREMENT, AUTO_INCREMENT = 20";
        twin.assertRefused(count);
        for (String sql : List.of(
                "DELETE FROM n WHERE id = 0",
                count,
                "ALTER TABLE n AUTO_INCREMENT = 90",
                "DELETE FROM n WHERE id > 50")) {
            twin.execute(sql);
            if (!sql.startsWith("DELETE")) {
                twin.execute("INSERT INTO n (v) VALUES (1), (2)");
            }
        }
        twin.execute("ALTER TABLE n AUTO_INCREMENT = 1", "INSERT INTO n (v) VALUES (3)");
        Desk.assertSame(twin, "n");
    }

    @Test
    void lastInsertIdIsKnownAfterABatch() throws SQLException {
        Twin twin = Desk.with(Backend.MARIADB);
        for (String table : List.of("n", "r", "s")) {
            twin.execute("CREATE TABLE " + table + " (id INT AUTO_INCREMENT PRIMARY KEY, v INT)");
            try (PreparedStatement insert =
                    twin.client().prepareStatement("INSERT INTO " + table + " (v) VALUES (?)")) {
                for (int v = 0; v < 3 + table.charAt(0) - 'n'; v++) {
                    insert.setInt(1, v);
                    insert.addBatch();
                }
                assertThat(insert.executeBatch()).hasSize((int) Desk.number(twin.client(), "SELECT LAST_INSERT_ID()"));
            }
        }
    }
}
