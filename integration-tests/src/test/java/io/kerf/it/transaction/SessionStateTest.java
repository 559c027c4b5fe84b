package io.kerf.it.transaction;

import static io.kerf.it.support.Queries.run;
import static io.kerf.it.support.Queries.value;
import static io.kerf.it.transaction.TwoClients.alone;
import static io.kerf.it.transaction.TwoClients.assertSame;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import java.sql.Connection;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A client's settings, temporary tables and locks hold for it on every shard, and for nobody else. */
class SessionStateTest {

    @Test
    void mariaDbVariables() throws Exception {
        assertSame(Backend.MARIADB, 1, """
                SET time_zone = '+05:30', @n = 7, @d = 1.50, @f = 1e0 / 3, @s = 'a''b\\\\ é' COLLATE utf8mb4_bin, @b = X'00FF'
                each CONCAT_WS('|', FROM_UNIXTIME(86400), @n / 2, @d, @f, @s, COLLATION(@s), HEX(@b), CHARSET(@b))
                b: each CONCAT_WS('|', FROM_UNIXTIME(86400), @n, @s)
                SET @n = @n + 1
                SET @u = UUID(), @v = @n
                SELECT COUNT(*) FROM account WHERE @n = 8 AND id < 30
                SELECT balance INTO @got FROM account WHERE id = 2
                SELECT @two := id + 1 FROM account WHERE id = 1
                each CONCAT(@got, '/', @two)
                b: each CONCAT_WS('/', @got, @two)
                SET sql_mode = 'ANSI_QUOTES,PIPES_AS_CONCAT,NO_BACKSLASH_ESCAPES'
                SELECT "id" || '\\' FROM "account" WHERE "id" = 2
                b: SELECT "id" FROM account WHERE id = 2
                SET sql_mode = DEFAULT, time_zone = DEFAULT
                each CONCAT("x", FROM_UNIXTIME(86400))
                SET NAMES utf8mb4 COLLATE utf8mb4_bin
                each 'a' = 'A'
                b: each 'a' = 'A'
                SET no_such_variable = 1
                SET time_zone = 'nowhere'
                SET max_allowed_packet = 2048
                b: each id
                SET timestamp = 86400
                each UNIX_TIMESTAMP()
                b: each UNIX_TIMESTAMP() > 1000000
                SET @old = @@autocommit, autocommit = 0
                UPDATE account SET balance = 1 WHERE id < 3
                SET @kept = 5
                ROLLBACK
                each @kept + balance
                UPDATE account SET balance = 2 WHERE id < 3
                SET autocommit = @old
                b: each balance
                SET SESSION tx_isolation = 'READ-COMMITTED'
                each @@tx_isolation
                b: each @@tx_isolation
                """);
    }

    @Test
    void postgresSettings() throws Exception {
        assertSame(Backend.POSTGRESQL, 1, """
                SET TIME ZONE 'Asia/Tokyo'
                SET app.tenant = 'a''b'
                each to_timestamp(0)::text || current_setting('app.tenant')
                b: each to_timestamp(0)::text || coalesce(current_setting('app.tenant', true), '')
                BEGIN
                SET LOCAL app.tenant = 'local'
                each current_setting('app.tenant')
                SAVEPOINT s
                SET app.tenant = 'undone'
                SET work_mem = '9MB'
                each current_setting('app.tenant') || current_setting('work_mem')
                ROLLBACK TO s
                each current_setting('app.tenant') || current_setting('work_mem')
                SET work_mem = '7MB'
                UPDATE account SET balance = 1 WHERE id < 3
                COMMIT
                each current_setting('app.tenant') || current_setting('work_mem')
                b: each current_setting('work_mem')
                BEGIN
                SET work_mem = '5MB'
                each current_setting('work_mem')
                SET work_mem = 'much'
                SELECT 1
                COMMIT
                each current_setting('work_mem')
                SELECT set_config('app.tenant', 'called', false)
                each current_setting('app.tenant')
                BEGIN
                SELECT set_config('app.tenant', 'called locally', true)
                each current_setting('app.tenant')
                COMMIT
                SET LOCAL work_mem = '3MB'
                each current_setting('app.tenant') || current_setting('work_mem')
                SET max_connections = 5
                SET no_such_setting = 5
                b: each id
                SET ROLE pg_read_all_data
                each current_user
                b: each current_user
                UPDATE account SET balance = 3 WHERE id = 1
                RESET ROLE
                SET standard_conforming_strings = off
                SELECT 'it\\'s' FROM account WHERE id = 2
                b: SELECT 'c:\\' FROM account WHERE id = 2
                RESET standard_conforming_strings
                SET search_path = pg_catalog, public
                each current_setting('search_path')
                b: each current_setting('search_path')
                RESET ALL
                each current_setting('work_mem') || current_setting('search_path')
                SET default_transaction_read_only = on
                UPDATE account SET balance = 3 WHERE id = 1
                b: UPDATE account SET balance = 4 WHERE id = 1
                """);
    }

    @ParameterizedTest
    @CsvSource({
        "MARIADB, SET sql_mode = 'EMPTY_STRING_IS_NULL', SELECT COUNT('') FROM account WHERE id = 1",
        "POSTGRESQL, SET array_nulls = off, SELECT COUNT(*) FROM account WHERE id = 1 AND ('{NULL}'::text[])[1] IS NULL"
    })
    void settingsThatWouldChangeCarriedValuesAreRefused(Backend backend, String set, String unchanged)
            throws Exception {
        try (KerfDataSource kerf =
                        Kerf.builder().yaml(Bank.open(backend).yaml(1, "")).build();
                Connection client = kerf.getConnection()) {
            assertThatThrownBy(() -> run(client, set)).hasMessageContaining("between shards");
            assertThat(value(client, unchanged)).isEqualTo("1");
        }
    }

    @Test
    void h2Variables() throws Exception {
        assertSame(Backend.H2, 1, """
                SET @day = 1
                SET @leap = DATE '2024-02-29'
                SET TIME ZONE '+09:00'
                each CONCAT(@leap + 1, CAST(TIMESTAMP '2024-01-01 00:00:00' AS TIMESTAMP WITH TIME ZONE))
                b: each CONCAT(@leap, CAST(TIMESTAMP '2024-01-01 00:00:00' AS TIMESTAMP WITH TIME ZONE))
                SELECT @n := id FROM account WHERE id = 2
                each @n
                b: each @n
                SET LOCK_TIMEOUT 1234
                each LOCK_TIMEOUT()
                b: each LOCK_TIMEOUT()
                """);
    }

    @ParameterizedTest
    @EnumSource
    void temporaryTablesStayWithTheirClientAndGoWithIt(Backend backend) throws Exception {
        String create = "CREATE " + (backend == Backend.H2 ? "LOCAL " : "") + "TEMPORARY TABLE scratch (n INT)";
        assertSame(backend, 2, create + """

                INSERT INTO scratch VALUES (1)
                b: SELECT n FROM scratch
                BEGIN
                UPDATE account SET balance = 1 WHERE id = 1
                INSERT INTO scratch VALUES (2)
                UPDATE account SET balance = 1 WHERE id = 2
                COMMIT
                SELECT n FROM scratch
                b: each balance
                reconnect
                SELECT n FROM scratch
                b: SELECT n FROM scratch
                """);
    }

    @Test
    void aTemporaryTableDoesNotCommitInMariaDb() throws Exception {
        assertSame(Backend.MARIADB, 2, """
                BEGIN
                UPDATE account SET balance = 1 WHERE id < 3
                CREATE TEMPORARY TABLE scratch (n INT)
                DROP TEMPORARY TABLE scratch
                ROLLBACK
                each balance
                BEGIN
                UPDATE account SET balance = 2 WHERE id < 3
                FLUSH STATUS
                ROLLBACK
                each balance
                """);
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void advisoryLocksStayWithTheirClientAndGoWithIt(Backend backend) throws Exception {
        boolean mysql = backend == Backend.MARIADB;
        String lock = mysql ? "SELECT GET_LOCK('job', 0)" : "SELECT pg_try_advisory_lock(1)";
        String unlock = mysql ? "SELECT RELEASE_LOCK('job')" : "SELECT pg_advisory_unlock(1)";
        String yes = mysql ? "1" : "t";
        try (KerfDataSource kerf = Bank.open(backend).kerf(2);
                Connection other = kerf.getConnection()) {
            try (Connection holder = kerf.getConnection()) {
                assertThat(value(holder, lock)).isEqualTo(yes);
                assertThat(value(other, unlock)).isNotEqualTo(yes);
                assertThat(value(other, lock)).isNotEqualTo(yes);
                assertThat(value(holder, unlock)).isEqualTo(yes);
                assertThat(value(holder, lock)).isEqualTo(yes);
                assertThat(value(holder, lock + " FROM account WHERE id = 1")).isEqualTo(yes);
                assertThat(value(other, lock + " FROM account WHERE id = 1")).isNotEqualTo(yes);
            }
            Bank.await("the lock has gone", () -> value(other, lock).equals(yes));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void discardAll(boolean sharded) throws Exception {
        Backend backend = Backend.POSTGRESQL;
        assertSame(backend, sharded ? Bank.open(backend).yaml(2, "") : alone(backend, 2), """
                SET work_mem = '7MB'
                CREATE TEMPORARY TABLE scratch (n INT)
                SELECT pg_advisory_lock(1)
                SET ROLE pg_read_all_data
                BEGIN
                DISCARD ALL
                ROLLBACK
                DISCARD ALL
                each current_user || current_setting('work_mem')
                SELECT n FROM scratch
                b: SELECT pg_try_advisory_lock(1)
                """);
    }
}
