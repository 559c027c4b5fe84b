package io.kerf.it.transaction;

import static io.kerf.it.support.Queries.run;
import static io.kerf.it.support.Queries.value;
import static io.kerf.it.transaction.TwoClients.assertSame;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import java.sql.Connection;
import org.junit.jupiter.api.Test;

/** What a procedure, a block or a called function sets holds for its caller on every shard, and for nobody else. */
class CalledCodeTest {

    @Test
    void mariaDb() throws Exception {
        String state =
                "each CONCAT_WS('/', FROM_UNIXTIME(0), @@foreign_key_checks, @@div_precision_increment, @@tx_isolation, @v, @w)";
        assertSame(Backend.MARIADB, 1, """
                CREATE PROCEDURE zone(z TEXT) BEGIN SET time_zone = z, @v = z; CALL checks(); END
                CREATE PROCEDURE checks() SET SESSION foreign_key_checks = 0
                CREATE PROCEDURE fails() BEGIN SET div_precision_increment = 7, @w = 7; SIGNAL SQLSTATE '45000'; END
                CREATE PROCEDURE computes() EXECUTE IMMEDIATE CONCAT('SET div_precision', '_increment = 8')
                CREATE PROCEDURE isolates() SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED
                CREATE PROCEDURE begins() START TRANSACTION
                CREATE FUNCTION sets(n INT) RETURNS INT BEGIN SET @w = n, div_precision_increment = n; RETURN n; END
                CREATE FUNCTION makes() RETURNS INT BEGIN CREATE TEMPORARY TABLE made (n INT); RETURN GET_LOCK('called', 0); END
                CALL zone('+05:00')
                b: UPDATE account SET balance = 1 WHERE id < 3
                b: %1$s
                %1$s
                CALL fails()
                b: %1$s
                %1$s
                SELECT sets(2)
                b: %1$s
                %1$s
                CREATE FUNCTION modest(n INT) RETURNS INT DETERMINISTIC NO SQL BEGIN SET @w = n; RETURN n; END
                SELECT modest(id) FROM account WHERE id = 4
                %1$s
                DO sets(3)
                %1$s
                SET @v = sets(5)
                %1$s
                SELECT makes()
                b: SELECT n FROM made
                SELECT n FROM made
                SELECT RELEASE_LOCK('called')
                DROP TABLE made
                CALL begins()
                UPDATE account SET balance = 2 WHERE id < 3
                ROLLBACK
                CALL begins()
                UPDATE account SET balance = 3 WHERE id = 1
                COMMIT
                b: each balance
                CREATE FUNCTION latest() RETURNS INT RETURN LAST_INSERT_ID()
                SET last_insert_id = 41
                b: SELECT latest()
                SELECT latest()
                {call zone('+02:00')}
                %1$s
                PREPARE s FROM 'SET time_zone = "+03:00", @v = 3'
                EXECUTE s
                %1$s
                CALL computes()
                CALL isolates()
                %1$s
                b: %1$s
                reconnect
                %1$s
                """.formatted(state));
    }

    @Test
    void postgres() throws Exception {
        String state =
                "each concat_ws('/', to_timestamp(0), current_setting('work_mem'), nullif(current_setting('app.t', true), ''), current_user)";
        assertSame(Backend.POSTGRESQL, 1, """
                CREATE PROCEDURE zone() LANGUAGE plpgsql AS $$ BEGIN SET TIME ZONE 'Asia/Tokyo'; END $$
                CREATE FUNCTION tenant(t text, here boolean) RETURNS text LANGUAGE sql AS $$ SELECT set_config('app.t', t, here) $$
                CALL zone()
                DO $$ BEGIN SET work_mem = '9MB'; PERFORM tenant('a', false); END $$
                b: UPDATE account SET balance = 1 WHERE id < 3
                b: %1$s
                %1$s
                SELECT tenant('b', false)
                b: %1$s
                %1$s
                BEGIN
                SELECT tenant('local', true)
                DO 'BEGIN SET work_mem = ''7MB''; END'
                UPDATE account SET balance = 2 WHERE id < 3
                %1$s
                COMMIT
                b: %1$s
                %1$s
                BEGIN
                DO $$ BEGIN SET LOCAL work_mem = '6MB'; SET app.t = 'undone'; END $$
                %1$s
                ROLLBACK
                %1$s
                BEGIN
                SELECT tenant('kept', false)
                SAVEPOINT s
                SELECT tenant('undone', false)
                ROLLBACK TO s
                COMMIT
                %1$s
                SELECT tenant(balance::text, false) FROM account WHERE id = 1
                b: %1$s
                %1$s
                ALTER FUNCTION tenant STABLE
                SELECT tenant('stable', false)
                %1$s
                SELECT tenant('of a row', false) FROM account WHERE id = 1
                %1$s
                DO $$ BEGIN SET work_mem = '5MB'; RAISE 'no'; END $$
                DO $$ BEGIN SET ROLE pg_read_all_data; END $$
                %1$s
                b: %1$s
                DO $$ BEGIN RESET ROLE; RESET ALL; END $$
                %1$s
                DO $$ BEGIN EXECUTE format('SET %%s = %%L', 'app.' || 'x', 'computed'); END $$
                each current_setting('app.x')
                b: each current_setting('app.x', true)
                DISCARD ALL
                %1$s
                """.formatted(state));
    }

    @Test
    void aPolicyOnEveryShardSeesASettingWhoseNameCodeHasComputed() throws Exception {
        Bank bank = Bank.open(Backend.POSTGRESQL);
        for (int source = 0; source < 3; source++) {
            try (Connection direct = bank.direct(source)) {
                run(
                        direct,
                        "ALTER TABLE account ENABLE ROW LEVEL SECURITY",
                        "CREATE POLICY few ON account USING (id < nullif(current_setting('app.below', true), '')::int)",
                        "CREATE FUNCTION put(k text, v text) RETURNS text LANGUAGE sql AS $$ SELECT set_config('app.' || k, v, true) $$");
            }
        }
        try (KerfDataSource kerf = bank.kerf(2)) {
            // More than could keep a connection.
            Clients.runAll(40, client -> {
                try (Connection connection = kerf.getConnection()) {
                    run(connection, "SET ROLE pg_read_all_data", "BEGIN", "SELECT put('below', '" + client + "')");
                    assertThat(value(connection, "SELECT COUNT(*) FROM account"))
                            .isEqualTo("" + client);
                    run(connection, "COMMIT");
                    assertThat(value(connection, "SELECT COUNT(*) FROM account"))
                            .isEqualTo("0");
                }
            });
        }
    }

    @Test
    void h2() throws Exception {
        assertSame(Backend.H2, 1, """
                CREATE ALIAS leaves FOR 'io.kerf.it.transaction.UnseenCodeTest.leave'
                CALL leaves()
                b: each CONCAT(@mark, LOCK_TIMEOUT())
                each CONCAT(@mark, LOCK_TIMEOUT())
                SELECT n FROM scratch
                b: SELECT leaves()
                reconnect
                each CONCAT(@mark, LOCK_TIMEOUT())
                b: each CONCAT(@mark, LOCK_TIMEOUT())
                """);
    }
}
