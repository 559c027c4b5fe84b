package io.kerf.it.transaction;

import static io.kerf.it.support.Queries.run;
import static io.kerf.it.support.Queries.value;
import static io.kerf.it.transaction.TwoClients.assertSame;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.Statement;
import java.sql.Types;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Isolation levels, access modes and implicit commits hold for as long, and on as many rows, as on one database. */
class TransactionModesTest {
    private static void play(Backend backend, String script) throws Exception {
        assertSame(
                backend,
                2,
                script.replace(" | ", "\n")
                        .replace("@write", "UPDATE account SET balance = balance + 1 WHERE id < 3")
                        .replace("@read", "SELECT balance FROM account WHERE id < 3 ORDER BY id"));
    }

    @Test
    void postgresReadOnlyEndsWithItsSavepointAndLetsEarlierWritesCommit() throws Exception {
        play(Backend.POSTGRESQL, """
                BEGIN | @write | SET TRANSACTION READ ONLY | COMMIT AND CHAIN | @write | COMMIT | @read
                BEGIN | SAVEPOINT a | SET LOCAL transaction_read_only = on | @read | RELEASE a | @write | COMMIT | @read
                BEGIN | UPDATE account SET balance = 1 WHERE id = 0 | SAVEPOINT a | SET TRANSACTION READ ONLY | SAVEPOINT b
                @write | ROLLBACK TO b | each current_setting('transaction_read_only') | ROLLBACK TO a | @write | COMMIT | @read
                """);
    }

    @Test
    void postgresSetTakesNoSnapshot() throws Exception {
        play(Backend.POSTGRESQL, """
                BEGIN | SET LOCAL work_mem = '5MB' | SET TRANSACTION ISOLATION LEVEL REPEATABLE READ
                each current_setting('work_mem') || current_setting('transaction_isolation') | COMMIT
                BEGIN ISOLATION LEVEL REPEATABLE READ | SET LOCAL app.tenant = 'x' | b: @write | LOCK TABLE account | @read
                each current_setting('app.tenant') | COMMIT | each current_setting('app.tenant')
                BEGIN ISOLATION LEVEL REPEATABLE READ | @read | SET LOCAL work_mem = '5MB' | b: @write | @read | COMMIT
                """);
    }

    @Test
    void postgresDefaultsAreUndoneAndDeferrableReachesEverySource() throws Exception {
        play(Backend.POSTGRESQL, """
                BEGIN | SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY | ROLLBACK | @write
                BEGIN | SET LOCAL default_transaction_read_only = on | COMMIT | @write
                BEGIN | SET default_transaction_read_only = on | SAVEPOINT a | SET default_transaction_isolation = 'serializable'
                ROLLBACK TO a | @write | COMMIT | each current_setting('transaction_isolation')
                BEGIN | RESET ALL | ROLLBACK | @write | RESET ALL | @write | @read
                BEGIN READ ONLY, DEFERRABLE | each current_setting('transaction_deferrable')
                COMMIT AND CHAIN | each current_setting('transaction_deferrable') | COMMIT
                SET SESSION CHARACTERISTICS AS TRANSACTION DEFERRABLE | each current_setting('transaction_deferrable')
                b: each current_setting('transaction_deferrable')
                """);
    }

    @Test
    void postgresShowsTheDefaultsAndKeepsModesFromSubtransactions() throws Exception {
        play(Backend.POSTGRESQL, """
                BEGIN READ ONLY | SET default_transaction_isolation = 'serializable' | SHOW default_transaction_isolation
                SHOW default_transaction_read_only | SHOW transaction_isolation | SAVEPOINT a
                SET LOCAL default_transaction_read_only = on | each current_setting('default_transaction_read_only')
                ROLLBACK TO a | each current_setting('default_transaction_read_only') | ROLLBACK
                each current_setting('default_transaction_isolation')
                BEGIN READ ONLY | SAVEPOINT a | SET TRANSACTION ISOLATION LEVEL READ COMMITTED
                SET TRANSACTION ISOLATION LEVEL SERIALIZABLE | ROLLBACK TO a | SET TRANSACTION READ WRITE | ROLLBACK TO a
                SET TRANSACTION DEFERRABLE | @read | ROLLBACK | BEGIN | @write | COMMIT RELEASE | COMMIT | @read
                BEGIN | SET LOCAL transaction_deferrable = on | each current_setting('transaction_deferrable') | COMMIT
                """);
    }

    @Test
    void postgresMakesOneTransactionOfWhatStandsOutsideBeginAndCommitInACall() throws Exception {
        play(Backend.POSTGRESQL, """
                BEGIN; @write; COMMIT; @write; INSERT INTO account VALUES (2, 0) | @read
                @write; BEGIN; @write | b: @read | ROLLBACK | @read
                @write; ROLLBACK; @write; @write | b: @read
                COMMIT; VACUUM account; @write; @write | b: @read
                """);
    }

    @Test
    void aTransactionIsNotIdleWhileItWorksOnAnotherSource() throws Exception {
        Clients.runAll(2, side -> {
            if (side == 0) {
                outlast(
                        Backend.POSTGRESQL,
                        "pg_sleep",
                        "?options=-c%20idle_in_transaction_session_timeout=2000",
                        "SELECT 1");
            } else {
                outlast(Backend.MARIADB, "SLEEP", "", "SET idle_transaction_timeout = 2");
            }
        });
    }

    /** Three clients: with many short statements on one source, with one that a single shard keeps waiting, and idle. */
    private static void outlast(Backend backend, String sleep, String options, String setUp) throws Exception {
        Bank bank = Bank.open(backend);
        try (KerfDataSource kerf = bank.through(url -> url + options).kerf(3)) {
            Clients.runAll(3, way -> {
                try (Connection client = kerf.getConnection()) {
                    int id = 3 * way;
                    run(client, setUp, "BEGIN");
                    Bank.add(client, id, 1);
                    Bank.add(client, id + 1, 1);
                    if (way == 0) {
                        for (int i = 0; i < 50; i++) {
                            Thread.sleep(50);
                            Bank.add(client, id + 1, 0);
                        }
                    } else if (way == 1) {
                        run(client, "SELECT " + sleep + "(2.5 * (id % 3)) FROM account WHERE id IN (3, 4)");
                    } else {
                        Thread.sleep(3_000);
                    }
                    assertThat(Clients.state(() -> run(client, "COMMIT")).isEmpty())
                            .isEqualTo(way < 2);
                }
            });
        }
        assertThat(List.of(bank.balance(0), bank.balance(3), bank.balance(6))).containsExactly(1001, 1001, 1000);
    }

    @Test
    void mariaDbKeepsTheNextTransactionsModesApartFromTheSessions() throws Exception {
        play(Backend.MARIADB, """
                SET TRANSACTION READ ONLY | UPDATE account SET balance = 1 WHERE id = 0 | @write | @write | @read | @write
                SET TRANSACTION READ ONLY | SELECT id FROM account FOR UPDATE | BEGIN | @write | each @@tx_read_only | COMMIT
                SET TRANSACTION READ ONLY | CREATE TABLE note (id INT) | @write | @read
                SET TRANSACTION ISOLATION LEVEL SERIALIZABLE | SELECT @@tx_isolation | BEGIN | each @@session.tx_isolation
                SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED | each @@tx_isolation | SELECT @@global.tx_isolation
                @write | COMMIT AND CHAIN RELEASE | ROLLBACK | @read
                """);
    }

    @Test
    void releaseEndsTheConnectionAndItsLocks() throws Exception {
        Bank bank = Bank.open(Backend.MARIADB);
        try (KerfDataSource kerf = bank.kerf(2);
                Connection client = kerf.getConnection();
                Connection direct = bank.direct(0);
                Statement statement = client.createStatement()) {
            run(client, "DO GET_LOCK('released', 0)", "BEGIN", "UPDATE account SET balance = 1 WHERE id < 2");
            assertThat(statement
                            .executeQuery("SELECT IS_USED_LOCK('released')")
                            .getMetaData()
                            .getColumnType(1))
                    .isEqualTo(Types.INTEGER);
            run(client, "COMMIT RELEASE");
            assertThat(Clients.state(() -> run(client, "SELECT 1"))).startsWith("08");
            assertThat(value(direct, "SELECT GET_LOCK('released', 60)")).isEqualTo("1");
            assertThat(bank.balance(0) + bank.balance(1)).isEqualTo(2);
        }
    }

    @Test
    void noEntryOfABatchCountsAsDoneInAFailedPostgresTransaction() throws Exception {
        try (KerfDataSource kerf = Bank.open(Backend.POSTGRESQL).kerf(1);
                Connection client = kerf.getConnection();
                Statement batch = client.createStatement()) {
            client.setAutoCommit(false);
            batch.addBatch("UPDATE account SET balance = 1 WHERE id = 0");
            batch.addBatch("UPDATE account SET balance = NULL");
            batch.addBatch("UPDATE account SET balance = 1 WHERE id = 1");
            assertThatThrownBy(batch::executeBatch)
                    .isInstanceOfSatisfying(
                            BatchUpdateException.class,
                            e -> assertThat(e.getUpdateCounts()).hasSize(3).containsOnly(Statement.EXECUTE_FAILED));
        }
    }

    @Test
    void afterASetItIsTooLateForJdbcToChangeTheMode() throws Exception {
        try (KerfDataSource kerf = Bank.open(Backend.POSTGRESQL).kerf(1);
                Connection client = kerf.getConnection()) {
            run(client, "BEGIN ISOLATION LEVEL SERIALIZABLE", "SET LOCAL work_mem = '5MB'");
            assertThat(Clients.state(() -> client.setReadOnly(true))).isEqualTo("25001");
        }
    }

    @Test
    void mariaDb() throws Exception {
        play(Backend.MARIADB, """
                b: BEGIN | b: @write
                SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED | SELECT 1 | @read | @read
                SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED
                SELECT COUNT(*) FROM account WHERE balance >= (SELECT MAX(balance) FROM account)
                BEGIN | @read | b: ROLLBACK
                BEGIN | @write | ALTER TABLE account ADD COLUMN note VARCHAR | ROLLBACK | @read
                BEGIN | @write | CREATE TABLE note (id INT COMMENT 'it''s') | ROLLBACK | @read
                DO GET_LOCK('modes', 0) | SELECT IS_USED_LOCK('modes') = CONNECTION_ID()
                b: SELECT IS_USED_LOCK('modes') = CONNECTION_ID()
                """);
    }

    @Test
    void h2() throws Exception {
        play(Backend.H2, """
                SET AUTOCOMMIT OFF
                @write | CREATE LOCAL TEMPORARY TABLE ids (id INT) TRANSACTIONAL | INSERT INTO ids VALUES (1) | ROLLBACK
                @read | SELECT id FROM ids
                @write | ALTER TABLE ( | ALTER TABLE account ADD note NO_SUCH_TYPE | ROLLBACK | @read
                @write | SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL SERIALIZABLE | ROLLBACK | @read
                """);
    }
}
