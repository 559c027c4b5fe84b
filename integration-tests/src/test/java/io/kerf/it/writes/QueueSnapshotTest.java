package io.kerf.it.writes;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** On MySQL, SKIP LOCKED takes the latest rows, and neither uses nor begins its transaction's snapshot. */
class QueueSnapshotTest {
    private static final String TAKE = "SELECT id, v FROM n WHERE v < 9 ORDER BY v, id LIMIT %d FOR UPDATE SKIP LOCKED";
    private static final String SUM = "SELECT COUNT(*), SUM(v) FROM n";

    @Test
    void takesWhatIsNewerThanItsSnapshot() throws SQLException {
        play(
                "a: " + SUM,
                "c: INSERT INTO n VALUES (101, 1), (102, 2), (103, 3)",
                "c: UPDATE n SET v = 0 WHERE id = 50",
                "c: DELETE FROM n WHERE id = 1",
                "a: " + TAKE.formatted(2),
                "b: " + TAKE.formatted(1),
                "c: " + TAKE.formatted(2),
                "a: " + SUM,
                "a: SELECT * FROM (" + TAKE.formatted(3) + ") d ORDER BY id",
                "a: SELECT id FROM n WHERE run_at <= NOW() AND v < 9 ORDER BY v, id LIMIT 1, 2 FOR UPDATE SKIP LOCKED",
                "a: " + SUM);
    }

    @Test
    void takesItsOwnWritesButNotThoseOfOthersAndBeginsNoSnapshot() throws SQLException {
        play(
                "a: INSERT INTO n VALUES (101, 1), (102, 2)",
                "a: UPDATE n SET v = 9 WHERE id = 1",
                "a: DELETE FROM n WHERE id = 2",
                "b: INSERT INTO n VALUES (103, 0)",
                "b: UPDATE n SET v = 9 WHERE id = 3",
                "a: " + TAKE.formatted(40),
                "b: " + TAKE.formatted(3),
                "c: UPDATE n SET v = 8 WHERE id = 59",
                "c: UPDATE n SET v = 8 WHERE id = 60",
                "a: " + SUM,
                "b: " + SUM);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT COUNT(*), MAX(id) FROM (SELECT id FROM n WHERE v < 9 ORDER BY v, id LIMIT 3 FOR UPDATE SKIP LOCKED) d",
                "SELECT COUNT(*), MAX(made) FROM (SELECT made FROM n ORDER BY id LIMIT 3 FOR UPDATE SKIP LOCKED) d",
                "SELECT COUNT(*) FROM (SELECT id FROM n WHERE id > 900 ORDER BY id LIMIT 3 FOR UPDATE SKIP LOCKED) d",
                "SELECT x.id, y.id FROM n x JOIN n y ON y.id = x.id + 1 WHERE x.id IN (2, 4) ORDER BY x.id LIMIT 2 FOR UPDATE SKIP LOCKED",
                "SELECT x.id, y.id FROM n x JOIN n y ON y.id = x.id + 1 WHERE x.id = 2 AND y.id = 3 FOR UPDATE SKIP LOCKED",
                "(SELECT v FROM n WHERE id IN (1, 2) FOR UPDATE) UNION (SELECT v FROM n WHERE id = 31 FOR UPDATE)",
                "SELECT ROUND(AVG(v)) FROM n WHERE id IN (1, 2) AND v + 0 <= (SELECT MAX(v) FROM n WHERE id IN (30, 31) FOR UPDATE) FOR UPDATE",
                "SELECT ROUND(AVG(v)) FROM n WHERE id IN (1, 2) LOCK IN SHARE MODE",
                "SELECT ROUND(AVG(v)) FROM n WHERE id IN (1, 2) FOR UPDATE NOWAIT"
            })
    void aFederatedOneLocksOnlyItsRowsAndLeavesTheSnapshotAlone(String take) throws SQLException {
        play(
                "a: " + take,
                "b: SELECT id FROM n WHERE id IN (1, 2, 3, 30, 31, 32, 33) ORDER BY id FOR UPDATE SKIP LOCKED",
                "c: UPDATE n SET v = 7 WHERE id IN (56, 57, 58, 59)",
                "a: " + SUM);
    }

    @Test
    void aFederatedOneSkipsAndTakesTheLatestRows() throws SQLException {
        play(
                "a: " + SUM,
                "c: INSERT INTO n VALUES (101, 1), (102, 2), (103, 3)",
                "b: " + TAKE.formatted(2),
                "a: SELECT SUM(id), SUM(v) FROM (" + TAKE.formatted(4) + ") d",
                "a: SELECT x.id, y.id FROM n x JOIN n y ON y.id = x.id + 1 ORDER BY x.id LIMIT 2 FOR UPDATE SKIP LOCKED",
                "a: SELECT ROUND(AVG(id)) FROM n FOR UPDATE SKIP LOCKED",
                "a: SELECT id INTO @job FROM n ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED",
                "a: SELECT @job");
    }

    @Test
    void aSubqueryStillReadsTheSnapshot() throws SQLException {
        play(
                "c: INSERT INTO r VALUES (1), (3)",
                "a: SELECT (SELECT COUNT(*) FROM r) FROM n WHERE id < 3",
                "c: INSERT INTO n VALUES (101, 1), (102, 2), (103, 3)",
                "c: UPDATE r SET v = 2 WHERE v = 1",
                "a: SELECT id FROM n WHERE v < 9 AND (SELECT COUNT(*) FROM r WHERE r.v = n.v) = 0"
                        + " ORDER BY v, id LIMIT 2 FOR UPDATE SKIP LOCKED",
                "a: SELECT ROUND(AVG(id)) FROM n WHERE v = (SELECT MIN(v) FROM r) FOR UPDATE");
    }

    @Test
    void skipsUnderSerializableToo() throws SQLException {
        play(
                "a: SET SESSION TRANSACTION ISOLATION LEVEL SERIALIZABLE",
                "b: " + TAKE.formatted(2),
                "a: " + TAKE.formatted(2),
                "c: " + TAKE.formatted(2));
    }

    @Test
    void needsNoRoomInThePool() throws SQLException {
        Twin twin = queue();
        try (KerfDataSource kerf = Kerf.builder()
                        .yaml(twin.yaml().replace("maximumPoolSize: 8", "maximumPoolSize: 1"))
                        .build();
                Connection worker = kerf.getConnection()) {
            worker.setAutoCommit(false);
            Desk.rows(worker, SUM);
            Twin.execute(twin.client(), "INSERT INTO n VALUES (101, 1)");
            Twin.execute(worker, "INSERT INTO n VALUES (102, 2)");
            assertThat(Desk.rows(worker, TAKE.formatted(2))).hasToString("[[101, 1], [102, 2]]");
            assertThat(Answer.of(
                            worker,
                            "SELECT id FROM n ORDER BY (SELECT COUNT(*) FROM r WHERE r.v = n.v)"
                                    + " LIMIT 1 FOR UPDATE SKIP LOCKED"))
                    .matches(answer -> answer instanceof Answer.Failure failure && failure.isRefusal());
        }
    }

    @Test
    void moreWorkersThanConnectionsTakeEachJobOnce() throws Exception {
        Twin twin = queue();
        try (KerfDataSource kerf = Kerf.builder()
                .yaml(twin.yaml().replace("maximumPoolSize: 8", "maximumPoolSize: 2"))
                .build()) {
            Desk.inParallel(6, thread -> {
                try (Connection worker = kerf.getConnection()) {
                    worker.setAutoCommit(false);
                    for (int i = 0; i < 10; i++) {
                        Desk.rows(worker, SUM);
                        long id = Desk.number(worker, TAKE.formatted(1));
                        Twin.execute(worker, "UPDATE n SET v = v + 5 WHERE id = " + id);
                        worker.commit();
                    }
                }
            });
        }
        assertThat(Desk.number(twin.client(), "SELECT COUNT(*) FROM n WHERE v = 10"))
                .isEqualTo(60);
    }

    /** The second connection queues behind the ALTER, which waits for the first. */
    @Test
    void aWaitingAlterDoesNotHangIt() throws Exception {
        Twin twin = queue();
        try (Connection worker = twin.connect()) {
            worker.setAutoCommit(false);
            Desk.rows(worker, SUM);
            Desk.inParallel(2, thread -> {
                if (thread == 0) {
                    Desk.persist(twin.client(), "ALTER TABLE n ADD COLUMN w INT");
                    return;
                }
                String waits = "SELECT COUNT(*) FROM information_schema.processlist"
                        + " WHERE state LIKE '%metadata lock' AND info LIKE 'ALTER TABLE%ADD COLUMN w INT'";
                while (Desk.number(twin.source(0), waits) == 0) {
                    Thread.sleep(10);
                }
                Answer answer = Answer.of(worker, TAKE.formatted(1));
                worker.rollback();
                assertThat(
                                answer instanceof Answer.Failure failure
                                        ? failure.error().getSQLState()
                                        : answer.toString())
                        .containsAnyOf("40001", "[1, 5]");
            });
        }
    }

    private static Twin queue() throws SQLException {
        return Desk.with(
                Backend.MARIADB,
                "CREATE TABLE n (id INT PRIMARY KEY, v INT, run_at DATE INVISIBLE DEFAULT '2001-01-01',"
                        + " made TIMESTAMP INVISIBLE DEFAULT '2001-01-01 00:00:00', KEY (v, id, run_at))",
                "CREATE TABLE r (v INT PRIMARY KEY)",
                IntStream.rangeClosed(1, 60)
                        .mapToObj("(%d, 5)"::formatted)
                        .collect(Collectors.joining(", ", "INSERT INTO n VALUES ", "")));
    }

    /** The clients a and b are in transactions, and c auto-commits. */
    private static void play(String... script) throws SQLException {
        Twin twin = queue();
        List<Answer> wanted = answers(twin.connectToOracle(), twin.connectToOracle(), twin.oracle(), script);
        List<Answer> found = answers(twin.connect(), twin.connect(), twin.client(), script);
        for (int i = 0; i < script.length; i++) {
            assertThat(wanted.get(i)).as(script[i]).isNotInstanceOf(Answer.Failure.class);
            Twin.assertAgrees(script[i], found.get(i), wanted.get(i), true);
        }
    }

    private static List<Answer> answers(Connection a, Connection b, Connection c, String... script)
            throws SQLException {
        try (a;
                b) {
            a.setAutoCommit(false);
            b.setAutoCommit(false);
            List<Answer> answers = new ArrayList<>();
            for (String line : script) {
                answers.add(Answer.of(List.of(a, b, c).get(line.charAt(0) - 'a'), line.substring(3)));
            }
            return answers;
        }
    }
}
