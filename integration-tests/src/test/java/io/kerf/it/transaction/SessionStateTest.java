package io.kerf.it.transaction;

import static io.kerf.it.transaction.Bank.column;
import static io.kerf.it.transaction.Bank.run;
import static io.kerf.it.transaction.Bank.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What a client leaves in its session holds for it on every shard, and for nobody else. Two clients take turns on pools of
 * one, and each line must give what it gives on two connections to one database. A line that starts with "b:" is the
 * second client's, and one that starts with "each" asks for an expression on every shard.
 */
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

    private static final String INSERT_IDS = """
            CREATE TABLE note (id INT AUTO_INCREMENT PRIMARY KEY, body VARCHAR(9) UNIQUE)
            SELECT LAST_INSERT_ID()
            INSERT INTO note (body) VALUES ('a'), ('b')
            b: SELECT LAST_INSERT_ID()
            b: INSERT INTO note VALUES (NULL, 'c')
            SELECT LAST_INSERT_ID()
            each LAST_INSERT_ID()
            INSERT INTO note VALUES (50, 'd')
            SELECT @@last_insert_id
            INSERT INTO note VALUES (60, 'e'), (0, 'f')
            b: INSERT INTO note SET body = 'g'
            SET @parent = LAST_INSERT_ID()
            each @parent
            INSERT IGNORE INTO note (body) VALUES ('a')
            INSERT INTO note (body) VALUES ('b') ON DUPLICATE KEY UPDATE body = 'bb'
            INSERT INTO note (body) VALUES ('bb') ON DUPLICATE KEY UPDATE body = 'bb'
            SELECT LAST_INSERT_ID()
            INSERT INTO note (body) VALUES ('c') ON DUPLICATE KEY UPDATE id = LAST_INSERT_ID(id)
            SELECT LAST_INSERT_ID()
            INSERT INTO note (id, body) SELECT NULL, 'h'
            b: SELECT LAST_INSERT_ID(77)
            UPDATE account SET balance = LAST_INSERT_ID() WHERE id = 2
            each balance
            b: SELECT LAST_INSERT_ID()
            SET last_insert_id = 5
            SELECT LAST_INSERT_ID()
            """;

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void lastInsertId(boolean sharded) throws Exception {
        Backend backend = Backend.MARIADB;
        String yaml = sharded ? Bank.open(backend).yaml(1, "") : alone(backend, 1);
        assertSame(backend, yaml, INSERT_IDS);
    }

    @Test
    void aKeyThatKerfMakesIsTheLastInsertId() throws Exception {
        String yaml = Bank.open(Backend.MARIADB)
                .yaml(1, "")
                .replace(
                        "      databaseStrategy:",
                        "      keyGenerateStrategy: {column: serial, keyGeneratorName: snow}\n      databaseStrategy:")
                .replace("  shardingAlgorithms:", "  keyGenerators: {snow: {type: SNOWFLAKE}}\n  shardingAlgorithms:");
        try (KerfDataSource kerf = Kerf.builder().yaml(yaml).build();
                Connection connection = kerf.getConnection();
                Statement batch = connection.createStatement()) {
            run(
                    connection,
                    "ALTER TABLE account ADD COLUMN serial BIGINT",
                    "INSERT INTO account (id, balance) VALUES (101, 0), (102, 0)");
            assertThat(value(connection, "SELECT LAST_INSERT_ID()"))
                    .isEqualTo(value(connection, "SELECT serial FROM account WHERE id = 101"));
            batch.addBatch("INSERT INTO account (id, balance) VALUES (103, 0)");
            batch.executeBatch();
            assertThat(value(connection, "SELECT LAST_INSERT_ID()"))
                    .isEqualTo(value(connection, "SELECT serial FROM account WHERE id = 103"));
        }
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
                assertThatThrownBy(() -> value(holder, lock + " FROM account WHERE id = 1"))
                        .hasMessageContaining("advisory");
            }
            Bank.await("the lock has gone", () -> value(other, lock).equals(yes));
        }
    }

    @Test
    void aProcedureSetsVariablesButCannotCommitOneSourceAlone() throws Exception {
        try (KerfDataSource kerf = Bank.open(Backend.MARIADB).kerf(2);
                Connection connection = kerf.getConnection();
                Connection other = kerf.getConnection()) {
            run(
                    connection,
                    "CREATE PROCEDURE p(OUT n INT) BEGIN SET n = 4, @inner = 5; SELECT 1; SELECT 2; COMMIT; END");
            try (Statement call = connection.createStatement()) {
                List<Integer> results = new ArrayList<>();
                for (boolean more = call.execute("CALL p(@out)"); more; more = call.getMoreResults()) {
                    ResultSet rows = call.getResultSet();
                    assertThat(rows.next()).isTrue();
                    results.add(rows.getInt(1));
                }
                assertThat(results).containsExactly(1, 2);
            }
            assertThat(column(connection, "SELECT @out + @inner FROM account", 1))
                    .containsOnly("9");
            assertThat(column(other, "SELECT @inner FROM account", 1)).containsOnlyNulls();

            run(connection, "BEGIN", "UPDATE rate SET n = 1");
            assertThatThrownBy(() -> run(connection, "CALL p(@out)")).hasMessageContaining("would commit ds_0 alone");
        }
    }

    @ParameterizedTest
    @EnumSource
    void questionsAboutAConnectionsPastAreRefused(Backend backend) throws Exception {
        List<String> questions =
                switch (backend) {
                    case MARIADB ->
                        List.of(
                                "SELECT FOUND_ROWS()",
                                "SELECT LASTVAL(s)",
                                "SELECT PREVIOUS VALUE FOR s",
                                "SHOW WARNINGS",
                                "SELECT @@warning_count");
                    case POSTGRESQL -> List.of("SELECT lastval()", "SELECT pg_catalog.currval('s')");
                    case H2 -> List.of("SELECT CURRVAL('s')", "SELECT CURRENT VALUE FOR s", "CALL CURRENT VALUE FOR s");
                };
        try (KerfDataSource kerf = Bank.open(backend).kerf(1);
                Connection connection = kerf.getConnection()) {
            for (String sql : questions) {
                assertThatThrownBy(() -> run(connection, sql), sql).hasMessageContaining("which clients share");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void mariaDbCountsRolesAndUnseenTransactions(boolean sharded) throws Exception {
        assertSame(Backend.MARIADB, sharded ? Bank.open(Backend.MARIADB).yaml(2, "") : alone(Backend.MARIADB, 2), """
                UPDATE account SET balance = 1 WHERE id < 5
                b: UPDATE account SET balance = 2 WHERE id = 9
                SELECT ROW_COUNT()
                SELECT ROW_COUNT()
                INSERT IGNORE INTO account VALUES (1, 0), (100, 0), (101, 0)
                SET @n = ROW_COUNT(), @long = 'a'
                each @n
                DELETE FROM account WHERE id >= 100
                UPDATE account SET balance = ROW_COUNT() WHERE id = 2
                each balance
                SELECT SQL_CALC_FOUND_ROWS id FROM account WHERE id = 4 LIMIT 0
                SET @n = FOUND_ROWS()
                each @n
                SET @a = 1, autocommit = 1
                SET @a = 123456, autocommit = 1
                each @a
                SET SESSION tx_isolation = 'READ-UNCOMMITTED'
                SET SESSION tx_isolation = 'SERIALIZABLE'
                each @@tx_isolation
                CREATE ROLE IF NOT EXISTS auditor
                SET ROLE auditor
                each CURRENT_ROLE()
                b: each CURRENT_ROLE()
                SET ROLE NONE
                each CURRENT_ROLE()
                CREATE TABLE note (n INT)
                CREATE PROCEDURE begins() BEGIN START TRANSACTION; INSERT INTO note VALUES (1); END
                CALL begins()
                ROLLBACK
                CALL begins()
                COMMIT
                b: SELECT n FROM note
                """);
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

    @Test
    void oneMariaDbIsAsIfDirect() throws Exception {
        String other = Backend.MARIADB.createDatabase("other").replaceFirst(".*/", "");
        String yaml = alone(Backend.MARIADB, 2);
        assertSame(Backend.MARIADB, yaml, """
                CREATE SEQUENCE s
                SELECT NEXTVAL(s)
                b: SELECT NEXT VALUE FOR s
                SELECT LASTVAL(s)
                b: SELECT PREVIOUS VALUE FOR s
                SELECT id FROM account WHERE id < 7 ORDER BY id
                b: SELECT 1
                SELECT FOUND_ROWS() + FOUND_ROWS()
                INSERT IGNORE INTO account VALUES (1, 0)
                b: SELECT balance FROM account WHERE id = 1
                SHOW WARNINGS
                SELECT @@warning_count
                b: SHOW WARNINGS
                reconnect
                SELECT 1
                SHOW WARNINGS
                SET sql_select_limit = 2, @a = 1
                SELECT id + @a FROM account ORDER BY id
                b: SELECT id FROM account WHERE id < 4 ORDER BY id
                USE nowhere
                USE %1$s
                CREATE OR REPLACE TABLE account (id INT AUTO_INCREMENT PRIMARY KEY)
                INSERT INTO account VALUES (NULL)
                SELECT CONCAT(DATABASE(), LAST_INSERT_ID(), COUNT(*)) FROM account
                b: SELECT COUNT(*) FROM account
                XA START 'mine'
                INSERT INTO account VALUES (7)
                XA END 'mine'
                XA ROLLBACK 'mine'
                SELECT COUNT(*) FROM account
                reconnect
                SELECT COUNT(*) FROM account
                """.formatted(other));
        String own = yaml.replaceFirst(".*/(\\w+)'.*", "$1");
        try (KerfDataSource kerf = Kerf.builder()
                        .yaml("databaseName: " + own + "\n" + yaml)
                        .build();
                Connection connection = kerf.getConnection()) {
            connection.setCatalog(other);
            assertThat(connection.getCatalog()).isEqualTo(other);
            assertThat(value(connection, "SELECT COUNT(*) FROM account")).isEqualTo("1");
            assertThat(value(connection, "SELECT COUNT(*) FROM " + own + ".account"))
                    .isEqualTo("60");
            run(connection, "USE " + own);
            assertThat(value(connection, "SELECT COUNT(*) FROM account")).isEqualTo("60");
        }
    }

    @Test
    void onePostgresIsAsIfDirect() throws Exception {
        assertSame(Backend.POSTGRESQL, alone(Backend.POSTGRESQL, 2), """
                CREATE TABLE note (id SERIAL, n INT)
                INSERT INTO note (n) VALUES (1)
                b: SELECT lastval()
                b: INSERT INTO note (n) VALUES (2)
                SELECT lastval()
                b: SELECT currval('note_id_seq')
                reconnect
                SELECT lastval()
                SELECT set_config('app.' || 'tenant', 'mine', false)
                SELECT current_setting('app.tenant')
                b: SELECT current_setting('app.tenant', true)
                BEGIN; INSERT INTO note (n) VALUES (3)
                ROLLBACK
                BEGIN
                INSERT INTO note (n) VALUES (4)
                PREPARE TRANSACTION 'mine'
                COMMIT PREPARED 'mine'
                b: SELECT n FROM note ORDER BY n
                reconnect
                SELECT current_setting('app.tenant', true)
                """);
    }

    @Test
    void oneH2IsAsIfDirect() throws Exception {
        assertSame(Backend.H2, alone(Backend.H2, 2), """
                CREATE SEQUENCE s
                SELECT NEXT VALUE FOR s
                b: SELECT NEXTVAL('s')
                SELECT CURRENT VALUE FOR s
                b: SELECT CURRVAL('s')
                CREATE SCHEMA other
                USE other
                SELECT CURRENT_SCHEMA
                b: SELECT CURRENT_SCHEMA
                SET SCHEMA_SEARCH_PATH other, public
                SELECT COUNT(*) FROM account
                """);
    }

    @ParameterizedTest
    @EnumSource
    void aClientWhoseConnectionWentToAnotherIsNotToldThatOnesPast(Backend backend) throws Exception {
        boolean mysql = backend == Backend.MARIADB;
        String next = mysql ? "SELECT NEXTVAL(s)" : "SELECT NEXTVAL('s')";
        String last = mysql ? "SELECT LASTVAL(s)" : "SELECT CURRVAL('s')";
        try (KerfDataSource kerf = Kerf.builder().yaml(alone(backend, 1)).build();
                Connection first = kerf.getConnection();
                Connection second = kerf.getConnection()) {
            run(first, "CREATE SEQUENCE s", next);
            run(second, next);
            assertThat(value(second, last)).isEqualTo("2");
            assertThatThrownBy(() -> value(first, last)).hasMessageContaining("maximumPoolSize");
            assertThatThrownBy(() -> value(first, last)).isInstanceOf(SQLException.class);
            run(first, next);
            assertThat(value(first, last)).isEqualTo("3");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void whatFunctionsAndTriggersLeaveIsNotSeenByTheNextClient(Backend backend) throws Exception {
        assertSame(backend, 1, backend == Backend.MARIADB ? """
                CREATE TABLE note (n INT)
                CREATE TRIGGER noted AFTER INSERT ON note FOR EACH ROW SET @last = NEW.n
                INSERT INTO note VALUES (1)
                b: SELECT @last
                CREATE FUNCTION leaves() RETURNS INT BEGIN CREATE TEMPORARY TABLE Scratch (n INT); SELECT 1, 2 INTO @a, @b; \
                SET time_zone = '+05:00'; RETURN GET_LOCK(DATABASE(), 0); END
                b: SET @b = 7
                INSERT INTO note VALUES (leaves())
                b: each CONCAT_WS('/', @last, @a, @b, @@time_zone)
                b: SELECT n FROM Scratch
                b: SELECT RELEASE_LOCK(DATABASE()) IS TRUE
                """ : """
                CREATE TABLE note (n INT)
                CREATE FUNCTION noted() RETURNS trigger LANGUAGE plpgsql AS \
                $$ BEGIN PERFORM set_config('app.last', NEW.n::text, false); RETURN NEW; END $$
                CREATE TRIGGER noted AFTER INSERT ON note FOR EACH ROW EXECUTE FUNCTION noted()
                INSERT INTO note VALUES (1)
                b: SELECT coalesce(current_setting('app.last', true), '')
                CREATE FUNCTION leaves() RETURNS int LANGUAGE plpgsql AS $$ BEGIN CREATE TEMP TABLE scratch (n INT); \
                SET work_mem = '9MB'; SET TIME ZONE 'Asia/Tokyo'; PERFORM pg_advisory_lock(7); RETURN 2; END $$
                b: SET work_mem = '7MB'
                INSERT INTO note VALUES (leaves())
                b: each concat(current_setting('app.last', true), current_setting('work_mem'), current_setting('timezone'))
                b: SELECT n FROM scratch
                b: SELECT pg_advisory_unlock(7)
                """);
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void commentsQuotesAndListsHideNothingThatCodeLeaves(Backend backend) throws Exception {
        assertSame(backend, 1, backend == Backend.MARIADB ? """
                CREATE FUNCTION sets() RETURNS INT BEGIN /* more */ SET max_sort_length = 99; \
                SET @old = 1, @@div_precision_increment = 9, SESSION max_error_count = 7; SET @@local.default_week_format = 3; RETURN 1; END
                CREATE FUNCTION makes() RETURNS INT BEGIN CREATE TEMPORARY TABLE `my rows` (n INT); RETURN 1; END
                SELECT sets()
                b: SELECT CONCAT_WS('/', @@max_sort_length, @@div_precision_increment, @@max_error_count, @@default_week_format)
                SELECT makes()
                b: SELECT n FROM `my rows`
                """ : """
                CREATE FUNCTION sets() RETURNS int LANGUAGE plpgsql AS $$ BEGIN /* more */ SET work_mem = '9MB'; \
                SET "app.user" = 'ann'; RETURN 1; END $$
                SELECT sets()
                b: SELECT concat(current_setting('app.user', true), current_setting('work_mem'))
                """);
    }

    /** One source and no rules. */
    private static String alone(Backend backend, int poolSize) throws SQLException {
        return "dataSources: {ds: {url: '%s', username: %s, password: %s, maxPoolSize: %d}}"
                .formatted(oneDatabase(backend).urls().get(0), backend.user(), backend.password(), poolSize);
    }

    private static Bank oneDatabase(Backend backend) throws SQLException {
        return Bank.fill(backend, List.of(backend.createDatabase("plain")));
    }

    private static void assertSame(Backend backend, int poolSize, String script) throws SQLException {
        assertSame(backend, Bank.open(backend).yaml(poolSize, ""), script);
    }

    private static void assertSame(Backend backend, String yaml, String script) throws SQLException {
        Bank oracle = oneDatabase(backend);
        try (KerfDataSource kerf = Kerf.builder().yaml(yaml).build()) {
            Iterator<String> wanted = play(() -> oracle.direct(0), script).iterator();
            for (String line : play(kerf::getConnection, script)) {
                assertThat(line).isEqualTo(wanted.next()).doesNotMatch("CREATE .* -> error .*");
            }
        }
    }

    private interface Connector {
        Connection connect() throws SQLException;
    }

    private static List<String> play(Connector connector, String script) throws SQLException {
        List<String> transcript = new ArrayList<>();
        Connection first = connector.connect();
        try (Connection second = connector.connect()) {
            for (String line : script.lines().toList()) {
                Connection client = line.startsWith("b: ") ? second : first;
                String sql = line.replaceFirst("^b: ", "");
                if (sql.equals("reconnect")) {
                    first.close();
                    first = connector.connect();
                } else if (sql.startsWith("each ")) {
                    for (int id = 0; id < 3; id++) {
                        transcript.add(line + " -> "
                                + answer(client, "SELECT " + sql.substring(5) + " FROM account WHERE id = " + id));
                    }
                } else {
                    transcript.add(line + " -> " + answer(client, sql));
                }
            }
        } finally {
            first.close();
        }
        return transcript;
    }

    private static String answer(Connection connection, String sql) {
        try (Statement statement = connection.createStatement()) {
            List<String> values = new ArrayList<>();
            if (statement.execute(sql)) {
                ResultSet rows = statement.getResultSet();
                while (rows.next()) {
                    values.add(rows.getString(1));
                }
            }
            return values.toString();
        } catch (SQLException e) {
            return "error " + e.getSQLState();
        }
    }
}
