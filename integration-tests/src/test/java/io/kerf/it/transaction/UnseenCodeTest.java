package io.kerf.it.transaction;

import static io.kerf.it.support.Queries.run;
import static io.kerf.it.support.Queries.value;
import static io.kerf.it.transaction.TwoClients.alone;
import static io.kerf.it.transaction.TwoClients.assertSame;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Queries;
import io.kerf.it.support.Twin;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Whatever code has run on a connection, the next client finds it as the pool made it. */
public class UnseenCodeTest {
    private static final String ADVISORY_LOCKS = "SELECT objid FROM pg_locks JOIN pg_database d ON d.oid = database"
            + " WHERE locktype = 'advisory' AND datname = current_database()";

    /** Called by H2. */
    public static int leave(Connection connection) throws SQLException {
        run(
                connection,
                "SET @mark = 'left'",
                "SET TIME ZONE '+09:00'",
                "SET LOCK_TIMEOUT 77",
                "CREATE LOCAL TEMPORARY TABLE IF NOT EXISTS scratch (n INT) TRANSACTIONAL");
        return 1;
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void javaCodeInH2(boolean remote) throws Exception {
        try (H2Server server = new H2Server(remote)) {
            assertSame(Backend.H2, server.serve(alone(Backend.H2, 1)), """
                    CREATE ALIAS leaves FOR 'io.kerf.it.transaction.UnseenCodeTest.leave'
                    CREATE VIEW leaving AS SELECT leaves() AS n
                    CREATE SEQUENCE s
                    b: SET @own = 1
                    SELECT n FROM leaving
                    b: SELECT CONCAT_WS('/', @mark, @own, LOCK_TIMEOUT(), TIMESTAMP '2024-01-01 00:00:00' AT LOCAL)
                    b: SELECT n FROM scratch
                    SELECT CONCAT_WS('/', @mark, @own, LOCK_TIMEOUT(), TIMESTAMP '2024-01-01 00:00:00' AT LOCAL)
                    SELECT n FROM scratch
                    SELECT NEXT VALUE FOR s
                    reconnect
                    UPDATE account SET balance = 1 WHERE id = 1
                    SELECT CURRENT VALUE FOR s
                    """);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "mariadb:%s",
                "mariadb:%s?useServerPrepStmts=true&disablePipeline=true",
                "mysql:%s",
                "mysql:%s?useServerPrepStmts=true&cachePrepStmts=true"
            })
    void codeInAnotherMySqlDatabaseAndNewViews(String url) throws Exception {
        Backend backend = Backend.MARIADB;
        Bank bank = Bank.fill(backend, List.of(backend.createDatabase("own")));
        String other = backend.createDatabase("other").replaceFirst(".*/", "");
        String state =
                "SELECT CONCAT_WS('/', @a, @b, @init, @@time_zone, @@sql_mode, @@div_precision_increment, @@group_concat_max_len,"
                        + " @@collation_connection, @@collation_database, @@autocommit, @@tx_isolation, IS_USED_LOCK(DATABASE()), LASTVAL(s), 'é')";
        try (HikariDataSource pool = pool(
                        backend,
                        "jdbc:" + url.formatted(bank.urls().get(0).substring("jdbc:mariadb:".length())),
                        "SET @init = 'é', group_concat_max_len = 77");
                KerfDataSource kerf = Kerf.builder().dataSource("ds", pool).build();
                Connection direct = bank.direct(0)) {
            run(direct, "CREATE SEQUENCE s", "CREATE FUNCTION " + other + """
                    .leaves() RETURNS INT BEGIN SELECT 1 INTO @a; SET time_zone = '+05:00', div_precision_increment = 9, @init = 0;
                    CREATE TEMPORARY TABLE scratch (n INT); RETURN GET_LOCK('%s', 0) + (@b := 2); END""".formatted(bank.database(0)));
            String fresh = once(kerf, state);
            assertThat(fresh).contains("é/", "/77/");
            String session = once(kerf, "SELECT @@pseudo_thread_id");
            for (String sql : List.of(
                    "UPDATE account SET balance = " + other + ".leaves() + NEXTVAL(s) WHERE id = 1",
                    "SELECT n FROM account, view_%d WHERE id = 1",
                    "SELECT (SELECT n FROM view_%d) FROM account WHERE id = 1")) {
                try (Connection client = kerf.getConnection()) {
                    run(direct, "CREATE VIEW view_" + sql.length() + " AS SELECT " + other + ".leaves() AS n");
                    Bank.add(client, 0, 0);
                }
                try (Connection client = kerf.getConnection()) {
                    run(client, sql.formatted(sql.length()));
                }
                assertThat(once(kerf, state)).as(sql).isEqualTo(fresh);
                assertThat(Clients.state(() -> once(kerf, "SELECT n FROM " + other + ".scratch")))
                        .isEqualTo("42S02");
            }
            assertThat(once(kerf, "SELECT @@pseudo_thread_id")).isEqualTo(session);
        }
    }

    @Test
    void postgresExtensionsViewsAndPolicies() throws Exception {
        Backend backend = Backend.POSTGRESQL;
        Bank bank = Bank.fill(backend, List.of(backend.createDatabase("own")));
        String state =
                "SELECT concat_ws('/', show_limit(), current_setting('work_mem'), current_setting('app.init'), current_user,"
                        + " current_setting('application_name'), to_regclass('scratch'), pg_advisory_unlock(7), dblink_get_connections())";
        try (HikariDataSource pool = pool(backend, bank.urls().get(0), "SET app.init = 'pool'; SET work_mem = '5MB'");
                KerfDataSource kerf = Kerf.builder().dataSource("ds", pool).build();
                Connection direct = bank.direct(0)) {
            run(
                    direct,
                    "CREATE EXTENSION pg_trgm",
                    "CREATE EXTENSION dblink",
                    """
                    CREATE FUNCTION deeper() RETURNS int LANGUAGE plpgsql STABLE AS $$ BEGIN EXECUTE replace($q$SELECT pg_adv#isory_lock(7),
                    set_con#fig('app.' || 'init', 'left', false), set_con#fig('work_mem', '9MB', false)$q$, '#', ''); RETURN 1; END $$""",
                    "CREATE FUNCTION leaves() RETURNS int LANGUAGE sql STABLE AS 'SELECT deeper()'",
                    "ALTER EXTENSION pg_trgm ADD FUNCTION leaves");
            String fresh = once(kerf, state);
            assertThat(fresh).contains("5MB/pool");
            String session = once(kerf, "SELECT inet_client_port()");
            for (String sql : List.of(
                    "SELECT set_limit(0.9) FROM account WHERE id = 1",
                    "SELECT leaves() FROM account WHERE id = 1",
                    "SELECT n FROM (SELECT id FROM account WHERE id = 1) AS a, view_%d",
                    "TABLE public.view_%d")) {
                once(kerf, "SELECT balance FROM account WHERE id = 1");
                once(kerf, "SELECT balance FROM account WHERE id = 1");
                run(direct, "CREATE VIEW view_" + sql.length() + " AS SELECT leaves() AS n");
                once(kerf, sql.formatted(sql.length()));
                assertThat(once(kerf, state)).as(sql).isEqualTo(fresh);
            }
            assertThat(once(kerf, "SELECT inet_client_port()")).isEqualTo(session);
            try (Connection client = kerf.getConnection()) {
                run(
                        client,
                        "CREATE FUNCTION prepares() RETURNS int LANGUAGE plpgsql AS $$ BEGIN EXECUTE 'PREPARE p AS SELECT 1'; RETURN 1; END $$");
            }
            for (int client = 0; client < 2; client++) {
                assertThat(once(kerf, "SELECT prepares() FROM account WHERE id = 1"))
                        .isEqualTo("1");
            }
        }
    }

    @Test
    void postgresCodeThatRunsWithoutACall() throws Exception {
        Backend backend = Backend.POSTGRESQL;
        Bank bank = Bank.open(backend);
        String body = " LANGUAGE plpgsql STABLE AS $$ BEGIN PERFORM pg_advisory_lock(7); RETURN %s; END $$";
        bank.runEverywhere(
                "CREATE FUNCTION worth(account) RETURNS int" + body.formatted("1"),
                "CREATE FUNCTION near(int, int) RETURNS bool" + body.formatted("true"),
                "CREATE OPERATOR <-> (FUNCTION = near, LEFTARG = int, RIGHTARG = int)",
                "CREATE DOMAIN checked AS int CHECK (near(VALUE, 1))");
        try (KerfDataSource kerf = bank.kerf(1)) {
            for (String value : List.of("a.worth", "a.balance <-> 1", "a.balance::checked")) {
                once(kerf, "SELECT " + value + " FROM account a WHERE id = 0");
                assertThat(once(kerf, "SELECT balance FROM account WHERE id = 0"))
                        .isEqualTo("1000");
                assertThat(bank.everywhere(ADVISORY_LOCKS)).as(value).isEmpty();
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void writersThatStayDoNotTradeConnections(Backend backend) throws Exception {
        String session = "SELECT " + (backend == Backend.MARIADB ? "@@pseudo_thread_id" : "inet_client_port()")
                + " FROM account WHERE id = 0";
        try (KerfDataSource kerf = Bank.open(backend).kerf(2);
                Connection one = kerf.getConnection();
                Connection other = kerf.getConnection()) {
            // The housekeeper may take an idle connection away in between, but not in every round.
            Bank.await("each has its own", () -> {
                for (Connection client : List.of(one, other, one, other)) {
                    Bank.add(client, 0, 0);
                }
                return !value(one, session).equals(value(other, session));
            });
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void clientsThatFollowEachOtherAfterAPause(Backend backend) throws Exception {
        boolean mysql = backend == Backend.MARIADB;
        Bank bank = Bank.open(backend);
        bank.runEverywhere(
                mysql
                        ? "CREATE FUNCTION leaves() RETURNS INT RETURN GET_LOCK(DATABASE(), 0)"
                        : "CREATE FUNCTION leaves() RETURNS int LANGUAGE plpgsql AS $$ BEGIN CREATE TEMP TABLE scratch (n int);"
                                + " LISTEN news; SET ROLE pg_read_all_data; RETURN 1; END $$");
        String state = mysql
                ? "SELECT IS_FREE_LOCK(DATABASE())"
                : "SELECT concat(current_user, to_regclass('scratch'), (SELECT count(*) FROM pg_listening_channels()))";
        try (KerfDataSource kerf = bank.kerf(1)) {
            String fresh = once(kerf, state);
            for (int client = 0; client < 20; client++) {
                once(kerf, "INSERT INTO account VALUES (" + (99 + 3 * client) + ", leaves()) RETURNING id");
                // Other work, during which the reset is done.
                bank.balance(0);
                assertThat(once(kerf, state)).isEqualTo(fresh);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "jdbc:mariadb:",
                "jdbc:mariadb:useServerPrepStmts=true",
                "jdbc:mariadb:useBulkStmts=true",
                "jdbc:mysql:useServerPrepStmts=true&cachePrepStmts=true&rewriteBatchedStatements=true"
            })
    void batchesOutliveTheResetsBetweenClients(String driver) throws Exception {
        int colon = driver.lastIndexOf(':') + 1;
        Backend backend = Backend.MARIADB;
        String url = backend.createDatabase("ds").replace("jdbc:mariadb:", driver.substring(0, colon));
        String yaml = """
                dataSources:
                  ds_0: {url: '%s?%s', username: %s, password: %s, maximumPoolSize: 1}
                rules:
                - !SHARDING
                  autoTables: {t: {shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: two}}}}
                  shardingAlgorithms: {two: {type: MOD, props: {sharding-count: 2}}}
                """.formatted(url, driver.substring(colon), backend.user(), backend.password());
        try (KerfDataSource kerf = Kerf.builder().yaml(yaml).build()) {
            for (int client = 0; client < 4; client++) {
                try (Connection connection = kerf.getConnection();
                        PreparedStatement insert = connection.prepareStatement("INSERT INTO t VALUES (?)")) {
                    if (client == 0) {
                        Twin.execute(connection, "CREATE TABLE t (id INT PRIMARY KEY)");
                    }
                    for (int row = 0; row < 6; row++) {
                        insert.setInt(1, client * 6 + row);
                        insert.addBatch();
                    }
                    insert.executeBatch();
                    assertThat(Queries.number(connection, "SELECT COUNT(*) FROM t"))
                            .isEqualTo(client * 6 + 6);
                }
            }
        }
    }

    @Test
    void aStrayPlaceholderIsNoLostConnection() throws Exception {
        TwoClients.assertSame(Backend.POSTGRESQL, 1, """
                CREATE TEMP TABLE kept (n int)
                BEGIN
                SAVEPOINT s
                SELECT $1::int FROM kept
                ROLLBACK TO s
                SELECT count(*) FROM kept
                """);
    }

    @Test
    void aCustomSettingThatOnlyOthersHaveUsedDoesNotExist() throws Exception {
        assertSame(Backend.POSTGRESQL, 1, """
                SET app.tenant = 'a'
                each current_setting('app.tenant')
                b: each current_setting('app.tenant', true)
                each current_setting('app.tenant', true)
                b: SHOW app.tenant
                RESET app.tenant
                BEGIN
                SET LOCAL app.role = 'r'
                each id
                COMMIT
                b: BEGIN
                b: each current_setting('app.role', true)
                b: COMMIT
                """);
    }

    private static HikariDataSource pool(Backend backend, String url, String init) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(url);
        pool.setUsername(backend.user());
        pool.setPassword(backend.password());
        pool.setMaximumPoolSize(1);
        pool.setConnectionInitSql(init);
        return pool;
    }

    /** As a new client. */
    private static String once(KerfDataSource kerf, String sql) throws SQLException {
        try (Connection client = kerf.getConnection()) {
            return value(client, sql);
        }
    }
}
