package io.kerf.it.transaction;

import static io.kerf.it.support.Queries.run;
import static io.kerf.it.transaction.TwoClients.assertSame;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import java.sql.Connection;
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
