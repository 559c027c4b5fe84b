package io.kerf.it.writes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Conditions;
import io.kerf.it.support.Twin;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Values that statements give to a counted or generated key, which does not tell the shard. */
class UniqueKeysTest {

    private static Twin tables(Backend backend) throws SQLException {
        return Desk.with(
                backend,
                "CREATE TABLE b (id " + Desk.counter(backend, "BIGINT") + " PRIMARY KEY, k INT)",
                "CREATE TABLE g (id BIGINT PRIMARY KEY, k INT)",
                "INSERT INTO b (k) VALUES (1), (2), (3)",
                "INSERT INTO g VALUES (1, 1), (2, 2), (3, 3)");
    }

    private static boolean isDuplicate(Answer answer) {
        return answer instanceof Answer.Failure failure
                && String.valueOf(failure.error().getSQLState()).startsWith("23");
    }

    @ParameterizedTest
    @EnumSource
    void noStatementRepeatsOne(Backend backend) throws SQLException {
        Twin twin = tables(backend);
        for (String table : List.of("b", "g")) {
            for (String sql : List.of(
                    "INSERT INTO @ VALUES (1, 2)",
                    "INSERT INTO @ VALUES (9, 1), (ABS(-3), 2)",
                    "INSERT INTO @ VALUES (9, 1), (9, 2)",
                    "INSERT INTO @ SELECT id, k + 1 FROM @ WHERE id = 2",
                    "UPDATE @ SET id = 1 WHERE k = 2",
                    "UPDATE @ SET id = 1, k = 2 WHERE id = 2",
                    "UPDATE @ SET id = id + 1 WHERE k = 1",
                    "UPDATE @ SET id = 9")) {
                assertThat(Answer.of(twin.client(), sql.replace("@", table)))
                        .as(sql)
                        .matches(UniqueKeysTest::isDuplicate);
            }
            twin.assertSame("UPDATE " + table + " SET id = id + 10, k = k + 1");
            twin.assertSame("UPDATE " + table + " SET id = ?, k = ? WHERE id = ?", 11, 7, 11);
            twin.execute(
                    "BEGIN",
                    "DELETE FROM " + table + " WHERE id = 12",
                    "INSERT INTO " + table + " VALUES (12, 0)",
                    "COMMIT");
            Desk.assertSame(twin, table);
        }
        assertThat(Desk.rows(twin.source(1), "SELECT * FROM kerf_claims")).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void aBatchIsCheckedAtOnce(Backend backend) throws SQLException {
        Twin twin = tables(backend);
        for (Connection connection : List.of(twin.client(), twin.oracle())) {
            try (PreparedStatement load = connection.prepareStatement("INSERT INTO b VALUES (?, ?)")) {
                add(load, IntStream.rangeClosed(4, 1000));
                assertThat(load.executeBatch()).hasSize(997);
            }
        }
        try (PreparedStatement load = twin.client().prepareStatement("INSERT INTO b VALUES (?, ?)")) {
            load.setInt(1, 7);
            load.setInt(2, 0);
            load.addBatch();
            add(load, IntStream.of(1001));
            assertThatThrownBy(load::executeBatch)
                    .isInstanceOfSatisfying(BatchUpdateException.class, e -> assertThat(e.getUpdateCounts())
                            .containsExactly(-3, backend == Backend.POSTGRESQL ? -3 : 1));
        }
        Twin.execute(twin.client(), "DELETE FROM b WHERE id = 1001");
        Desk.assertSame(twin, "b");
        Twin.execute(twin.client(), "INSERT INTO b (k) VALUES (1)");
        assertThat(Desk.number(twin.client(), "SELECT MAX(id) FROM b")).isEqualTo(1002);
    }

    @Test
    void mariaDbCannotConvertAValueIntoATakenOne() throws SQLException {
        Twin twin = tables(Backend.MARIADB);
        twin.execute(
                "ALTER TABLE b MODIFY id SMALLINT NOT NULL", "INSERT INTO b VALUES (0, 1), (32767, 1), (-32768, 1)");
        for (String value : List.of("NULL", "99999", "-99999", "0.5e0", "32767.5")) {
            Answer.of(twin.client(), "INSERT IGNORE INTO b VALUES (" + value + ", 2)");
            twin.assertSame("SELECT * FROM b");
        }
    }

    @Test
    void updateIgnoreSkipsTakenOnes() throws SQLException {
        Twin twin = tables(Backend.MARIADB);
        for (String table : List.of("b", "g")) {
            for (String change : List.of(
                    "id = 1 WHERE k = 2",
                    "id = id + 1",
                    "id = 9, k = k + 1",
                    "id = id, k = 0",
                    "id = id + 2 ORDER BY id DESC")) {
                twin.assertSame("UPDATE IGNORE " + table + " SET " + change);
                Desk.assertSame(twin, table);
            }
        }
    }

    private static void add(PreparedStatement load, IntStream ids) throws SQLException {
        for (int id : ids.toArray()) {
            load.setLong(1, id);
            load.setInt(2, id);
            load.addBatch();
        }
    }

    @ParameterizedTest
    @EnumSource
    void ofClientsThatGiveOneAtOnceExactlyOneWins(Backend backend) throws Exception {
        Twin twin = tables(backend);
        CyclicBarrier together = new CyclicBarrier(4);
        AtomicInteger losses = new AtomicInteger();
        try (KerfDataSource second = Kerf.builder().yaml(twin.yaml()).build()) {
            Desk.inParallel(4, thread -> {
                try (Connection connection = thread < 2 ? twin.connect() : second.getConnection()) {
                    for (int id = 10; id < 22; id++) {
                        String table = id % 2 == 0 ? "b" : "g";
                        connection.setAutoCommit(id % 3 == 0);
                        // It takes a snapshot, where the isolation has one.
                        Desk.number(connection, "SELECT COUNT(*) FROM " + table);
                        together.await(20, TimeUnit.SECONDS);
                        Answer answer =
                                Answer.of(connection, "INSERT INTO %s VALUES (%d, %d)".formatted(table, id, thread));
                        assertThat(answer).matches(found -> found instanceof Answer.Count || isDuplicate(found));
                        losses.addAndGet(isDuplicate(answer) ? 1 : 0);
                        connection.setAutoCommit(true);
                    }
                }
            });
        }
        assertThat(losses).hasValue(36);
    }

    @ParameterizedTest
    @EnumSource
    void anOldSnapshotHidesNoRowAndOtherValuesDoNotWait(Backend backend) throws SQLException {
        Twin twin = Desk.with(backend, "CREATE TABLE g (id BIGINT PRIMARY KEY, k INT)");
        for (int source = 0; source < 2; source++) {
            Twin.execute(twin.source(source), "DROP TABLE IF EXISTS kerf_claims");
        }
        try (Connection one = twin.connect();
                Connection other = twin.connect()) {
            one.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            one.setAutoCommit(false);
            other.setAutoCommit(false);
            Desk.number(one, "SELECT COUNT(*) FROM g");
            Twin.execute(one, "INSERT INTO g VALUES (5, 1)");
            Twin.execute(other, "INSERT INTO g VALUES (6, 1), (4, 2), (7, 3)");
            other.commit();
            assertThat(Answer.of(one, "INSERT INTO g VALUES (6, 2)")).matches(UniqueKeysTest::isDuplicate);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void upsertsOfOneNewKeyMeetEachOther(Backend backend) throws Exception {
        Twin twin = Desk.with(backend, "CREATE TABLE a (id INT PRIMARY KEY, k INT, v INT)");
        String upsert = "INSERT INTO a VALUES (%d, %d, 1) ON "
                + (backend == Backend.MARIADB ? "DUPLICATE KEY UPDATE" : "CONFLICT (id) DO UPDATE SET")
                + " v = a.v + 1";
        Desk.inParallel(4, thread -> {
            try (Connection connection = twin.connect()) {
                for (int id = 0; id < 8; id++) {
                    connection.setAutoCommit(id % 2 == 0);
                    Desk.number(connection, "SELECT COUNT(*) FROM a");
                    Twin.execute(connection, upsert.formatted(id, thread));
                    connection.setAutoCommit(true);
                }
            }
        });
        assertThat(Desk.rows(twin.client(), "SELECT v, COUNT(*) FROM a GROUP BY v"))
                .hasToString("[[4, 8]]");
    }

    @ParameterizedTest
    @EnumSource
    void aRowThatAnotherProcessHasNotCommittedKeepsItsValue(Backend backend) throws Exception {
        Twin twin = tables(backend);
        try (KerfDataSource second = Kerf.builder().yaml(twin.yaml()).build();
                Connection maker = second.getConnection()) {
            maker.setAutoCommit(false);
            for (String table : List.of("b", "g")) {
                for (boolean commits : table.equals("g") ? List.of(true, false) : List.of(true)) {
                    int k = commits ? 5 : 9;
                    Twin.execute(maker, "INSERT INTO %s (k) VALUES (%d)".formatted(table, k));
                    long id = Desk.number(maker, "SELECT id FROM %s WHERE k = %d".formatted(table, k));
                    CompletableFuture<Answer> giver = CompletableFuture.supplyAsync(
                            () -> Answer.of(twin.client(), "INSERT INTO %s VALUES (%d, 2)".formatted(table, id)));
                    // Longer than a counted value is waited for in any case.
                    assertThatThrownBy(() -> giver.get(table.equals("b") ? 1300 : 200, TimeUnit.MILLISECONDS))
                            .isInstanceOf(TimeoutException.class);
                    Twin.execute(maker, commits ? "COMMIT" : "ROLLBACK");
                    assertThat(giver.get())
                            .matches(found -> commits ? isDuplicate(found) : found instanceof Answer.Count);
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aNewKeyIsComparedAcrossShards(Backend backend) throws SQLException {
        Twin twin = Desk.with(
                backend,
                "CREATE TABLE g (id BIGINT NOT NULL, k INT, v INT)",
                "INSERT INTO g VALUES (1, 1, NULL), (1, 2, NULL), (2, 3, NULL)");
        for (String sql : List.of("ALTER TABLE g ADD PRIMARY KEY (id)", "CREATE UNIQUE INDEX once ON g (id)")) {
            assertThat(Answer.of(twin.client(), sql)).as(sql).matches(UniqueKeysTest::isDuplicate);
        }
        twin.execute(
                "CREATE UNIQUE INDEX pair ON g (id, v)",
                "DELETE FROM g WHERE k = 2",
                "ALTER TABLE g ADD PRIMARY KEY (id)");
    }

    @ParameterizedTest
    @EnumSource
    void aKeyThatLosesItsCounterIsStillChecked(Backend backend) throws SQLException {
        List<String> changes =
                switch (backend) {
                    case MARIADB -> List.of("ALTER TABLE b MODIFY id BIGINT NOT NULL");
                    case H2 -> List.of("ALTER TABLE b ALTER COLUMN id DROP IDENTITY");
                    case POSTGRESQL -> List.of("ALTER TABLE b ALTER id DROP DEFAULT", "DROP SEQUENCE b_id_seq CASCADE");
                };
        String id = backend == Backend.POSTGRESQL ? "SERIAL" : Desk.counter(backend, "BIGINT");
        for (String change : changes) {
            Twin twin = Desk.with(
                    backend,
                    "CREATE TABLE b (id " + id + " PRIMARY KEY, k INT)",
                    "INSERT INTO b (k) VALUES (1), (2)",
                    change,
                    "ALTER TABLE b ALTER COLUMN id SET DEFAULT 1");
            for (String sql : List.of(
                    "INSERT INTO b VALUES (1, 2)", "INSERT INTO b (k) VALUES (3)", "UPDATE b SET id = 1 WHERE k = 2")) {
                assertThat(Answer.of(twin.client(), sql)).as(sql).matches(UniqueKeysTest::isDuplicate);
            }
            twin.assertSame("INSERT INTO b VALUES (3, 3)");
            twin = Desk.with(backend, "CREATE TABLE b (id " + id + ", k INT, v INT, PRIMARY KEY (id, v))");
            assertThat(twin.assertRefused(change)).contains("stop counting");
        }
    }

    @Test
    void noOtherChangeLetsAKeyRepeat() throws SQLException {
        Twin twin = tables(Backend.POSTGRESQL);
        twin.assertRefused("ALTER TABLE b ALTER id TYPE int USING id % 2");
        twin.assertRefused("ALTER TABLE b ALTER id TYPE text");
        twin.assertRefused("ALTER TABLE b ADD EXCLUDE (id WITH =)");
        twin.execute(
                "ALTER TABLE b ALTER id TYPE int USING id::int, ALTER k TYPE bigint USING \"k\"::bigint",
                "CREATE UNIQUE INDEX some_rows ON b (id) WHERE k < 9",
                "ALTER TABLE b DROP CONSTRAINT b_pkey");
        twin.assertRefused("INSERT INTO b VALUES (1, 2)");
        Desk.assertSame(twin, "b");
    }

    /** A counted row cannot arrive until another process has given its value. */
    @ParameterizedTest
    @CsvSource({"MARIADB,false,true", "MARIADB,true,false", "POSTGRESQL,false,false", "POSTGRESQL,true,true"})
    void aCountedRowThatComesLateIsCheckedByItsWriter(Backend backend, boolean batch, boolean giverCommits)
            throws Exception {
        Twin twin = tables(backend);
        Connection shard = twin.source(1);
        try (KerfDataSource second = Kerf.builder()
                        .yaml(twin.yaml().replace("\nprops:\n", "\nprops:\n  shard-locks: true\n"))
                        .build();
                Connection maker = second.getConnection();
                PreparedStatement insert = maker.prepareStatement("INSERT INTO b (k) VALUES (5)")) {
            // A trigger holds the row up, and keeps nobody from reading its shard.
            Twin.execute(
                    shard,
                    backend == Backend.MARIADB
                            ? "CREATE TRIGGER held BEFORE INSERT ON b_1 FOR EACH ROW DO GET_LOCK(DATABASE(), 60), RELEASE_LOCK(DATABASE())"
                            : "CREATE OR REPLACE FUNCTION held() RETURNS trigger LANGUAGE plpgsql AS"
                                    + " 'BEGIN IF NEW.k = 5 THEN PERFORM pg_advisory_xact_lock(1); END IF; RETURN NEW; END';"
                                    + " CREATE TRIGGER held BEFORE INSERT ON b_1 FOR EACH ROW EXECUTE FUNCTION held()");
            Twin.execute(
                    shard, backend == Backend.MARIADB ? "DO GET_LOCK(DATABASE(), 0)" : "SELECT pg_advisory_lock(1)");
            FutureTask<Object> counting = new FutureTask<>(() -> {
                insert.addBatch();
                return batch ? insert.executeBatch() : insert.executeUpdate();
            });
            new Thread(counting).start();
            Conditions.await(
                    "the count",
                    () -> Desk.number(twin.source(0), "SELECT last_used FROM kerf_counters WHERE table_name = 'b'")
                            == 4);
            twin.client().setAutoCommit(giverCommits);
            Twin.execute(twin.client(), "INSERT INTO b VALUES (4, 2)");
            Twin.execute(
                    shard, backend == Backend.MARIADB ? "DO RELEASE_LOCK(DATABASE())" : "SELECT pg_advisory_unlock(1)");
            if (!giverCommits) {
                assertThatThrownBy(() -> counting.get(200, TimeUnit.MILLISECONDS))
                        .isInstanceOf(TimeoutException.class);
                twin.client().setAutoCommit(true);
            }
            if (batch && backend == Backend.MARIADB) {
                // There a failed batch is repeated entry by entry, with new values.
                counting.get();
            } else {
                assertThatThrownBy(counting::get).cause().hasMessageContaining("uplicate");
            }
            assertThat(Desk.rows(twin.client(), "SELECT k FROM b WHERE id = 4")).hasToString("[[2]]");
        }
    }

    /** Two releases that run at once must claim a value alike. */
    @ParameterizedTest
    @EnumSource
    void theFormatOfClaimsStays(Backend backend) throws SQLException {
        Twin twin = tables(backend);
        // Of "g[id, 42]"; H2 spells the column ID.
        long claim = backend == Backend.H2 ? 2359723601253775052L : -855147246649931162L;
        Twin.execute(twin.source(1), "INSERT INTO kerf_claims (claim) VALUES (1), (" + claim + ")");
        Twin.execute(twin.client(), "INSERT INTO g VALUES (42, 0)");
        assertThat(Desk.rows(twin.source(1), "SELECT * FROM kerf_claims")).hasToString("[[1]]");
        Twin.execute(twin.source(1), "DELETE FROM kerf_claims");
    }

    @Test
    void aValueThatWasCountedForAnOpenTransactionIsNotFree() throws SQLException {
        Twin twin = tables(Backend.H2);
        try (Connection other = twin.connect()) {
            other.setAutoCommit(false);
            Twin.execute(other, "INSERT INTO b (k) VALUES (1)");
            assertThatThrownBy(() -> Twin.execute(twin.client(), "INSERT INTO b VALUES (4, 2)"))
                    .hasMessageContaining("Another transaction");
            other.rollback();
            Twin.execute(twin.client(), "INSERT INTO b VALUES (4, 2)");
        }
    }
}
