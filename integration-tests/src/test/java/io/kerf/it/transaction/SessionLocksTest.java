package io.kerf.it.transaction;

import static io.kerf.it.support.Queries.run;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Cycles through locks that are not on rows. No server ends one within the tests' limit. */
@Timeout(45)
class SessionLocksTest {

    private static Future<Optional<SQLException>> finish(Connection client, String... statements) {
        return Clients.attempt(() -> {
            try {
                run(client, statements);
            } finally {
                run(client, "ROLLBACK");
            }
        });
    }

    private static String raise(int account) {
        return "UPDATE account SET balance = balance + 1 WHERE id = " + account;
    }

    private static void assertOneVictim(List<Future<Optional<SQLException>>> clients) throws Exception {
        List<String> states = new ArrayList<>();
        for (var client : clients) {
            Clients.result(client).ifPresent(error -> states.add(error.getSQLState()));
        }
        assertThat(states).singleElement().isIn("40001", "40P01");
    }

    private static void awaitWait(Bank bank, int source) throws Exception {
        try (Connection direct = bank.direct(source)) {
            String sql = bank.backend() == Backend.MARIADB
                    ? "SELECT 1 FROM information_schema.processlist WHERE db = DATABASE() AND state LIKE '% lock'"
                    : "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
            Bank.await("a wait", () -> !Queries.column(direct, sql, 1).isEmpty());
        }
    }

    /** The victim is the one whose rollback lets the other go on. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
                    MARIADB    | SELECT GET_LOCK('cycle', 600)       | 1
                    MARIADB    | SELECT GET_LOCK('alone', 600)       | 0
                    MARIADB    | SELECT GET_LOCK(DATABASE(), 600)    | 1
                    POSTGRESQL | SELECT pg_advisory_lock(1)          | 1
                    """)
    void aNamedLockAndARow(Backend backend, String lock, int account) throws Exception {
        Bank bank = Bank.open(backend);
        try (KerfDataSource kerf = bank.kerf(3);
                Connection holder = kerf.getConnection();
                Connection writer = kerf.getConnection()) {
            run(holder, lock, "BEGIN");
            run(writer, "BEGIN", raise(account));
            var waiting = finish(writer, lock);
            awaitWait(bank, 0);
            assertThat(Clients.result(finish(holder, raise(account)))).isEmpty();
            assertOneVictim(List.of(waiting));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void aWriterQueuesBehindDdlThatWaitsForItsOwnWaiter(Backend backend) throws Exception {
        Bank bank = Bank.open(backend);
        try (KerfDataSource kerf = bank.kerf(3);
                Connection first = kerf.getConnection();
                Connection second = kerf.getConnection();
                Connection migration = kerf.getConnection()) {
            run(migration, "CREATE TABLE note (n INT)");
            run(first, "BEGIN", "SELECT n FROM note");
            run(second, "BEGIN", raise(1));
            var alter = finish(migration, "ALTER TABLE note ADD m INT");
            awaitWait(bank, 0);
            assertOneVictim(List.of(alter, finish(first, raise(1)), finish(second, "SELECT n FROM note")));
        }
    }

    @Test
    void lockTablesAndAWriterInTheOtherOrder() throws Exception {
        Bank bank = Bank.open(Backend.MARIADB);
        try (KerfDataSource kerf = bank.kerf(3);
                Connection writer = kerf.getConnection();
                Connection locker = kerf.getConnection()) {
            run(writer, "BEGIN", raise(1));
            var lock = finish(locker, "LOCK TABLES account READ", "UNLOCK TABLES");
            awaitWait(bank, 1);
            assertOneVictim(List.of(lock, finish(writer, raise(0))));
        }
    }

    /** The waiters would form a cycle if the lock's holder, or the table's, were taken for someone else. */
    @Test
    void longWaitsForABystanderAreNoCycle() throws Exception {
        Bank bank = Bank.open(Backend.MARIADB);
        try (KerfDataSource kerf = bank.kerf(5);
                Connection bystander = bank.direct(0);
                Connection holder = kerf.getConnection();
                Connection named = kerf.getConnection();
                Connection reader = kerf.getConnection();
                Connection migration = kerf.getConnection()) {
            run(migration, "CREATE TABLE note (n INT)");
            run(bystander, "SELECT GET_LOCK('theirs', 0)", "BEGIN", "SELECT n FROM note");
            run(holder, "SELECT GET_LOCK('mine', 0)", "BEGIN", raise(0));
            run(named, "BEGIN", raise(1));
            run(reader, "BEGIN", raise(4));
            var alter = finish(migration, "ALTER TABLE note ADD m INT");
            awaitWait(bank, 0);
            var all = List.of(
                    alter,
                    finish(named, "SELECT GET_LOCK('theirs', 600)"),
                    finish(reader, "SELECT n FROM note"),
                    finish(holder, "UPDATE account SET balance = 0 WHERE id IN (4)", raise(1)));
            run(bystander, "DO SLEEP(2.2)", "COMMIT", "DO RELEASE_ALL_LOCKS()");
            for (var client : all) {
                assertThat(Clients.result(client)).isEmpty();
            }
        }
    }
}
