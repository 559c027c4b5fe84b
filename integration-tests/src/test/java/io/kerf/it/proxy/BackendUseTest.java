package io.kerf.it.proxy;

import static io.kerf.it.support.Queries.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.it.support.Backend;
import io.kerf.it.support.Conditions;
import io.kerf.it.support.Queries;
import io.kerf.it.support.Twin;
import io.kerf.it.transaction.Relay;
import java.net.URI;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What a client of the proxy costs the sources, and what it gets from them besides rows. */
class BackendUseTest {
    private static final int SELECTS = 200;
    private static final String RULES = """
            rules:
            - !SHARDING
              autoTables:
                t: {actualDataSources: ds_0, shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: two}}}
              shardingAlgorithms:
                two: {type: MOD, props: {sharding-count: 2}}
            """;

    private static String config(Backend backend, String url, String rules) {
        return "databaseName: shop\ndataSources: {ds_0: {url: '%s', username: %s, password: %s, minimumIdle: 0}}\n"
                        .formatted(url, backend.user(), backend.password())
                + rules
                + RunningProxy.USERS;
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void aPointSelectCostsOneRoundTrip(Backend backend) throws Exception {
        String url = backend.createDatabase("ds");
        try (Relay relay = new Relay(URI.create(url.substring("jdbc:".length())).getPort());
                RunningProxy proxy = RunningProxy.start(config(backend, relay.divert(url), RULES));
                Connection app = proxy.connect("app")) {
            Twin.execute(app, "CREATE TABLE t (id INT PRIMARY KEY, v TEXT)");
            Twin.execute(app, "INSERT INTO t VALUES (0, 'a'), (1, 'b')");
            try (PreparedStatement select = app.prepareStatement("SELECT v FROM t WHERE id = ?")) {
                int before = 0;
                for (int i = -10; i < SELECTS; i++) {
                    before = i == 0 ? relay.requests() : before;
                    select.setInt(1, i & 1);
                    select.executeQuery().close();
                }
                // The rest is Kerf's housekeeping.
                assertThat(relay.requests() - before).isBetween(SELECTS, SELECTS + SELECTS / 4);
            }
        }
    }

    /** PyMySQL turns auto-commit off, and pools test a connection with such a query. */
    @Test
    void mysqlHoldsNothingAfterAQueryOfNoTable() throws Exception {
        try (RunningProxy proxy =
                        RunningProxy.start(RunningProxy.sources(Backend.MARIADB, 2, 1) + RULES + RunningProxy.USERS);
                Connection idle = proxy.connect("app");
                Connection other = proxy.connect("app");
                Statement patient = other.createStatement()) {
            idle.setAutoCommit(false);
            Twin.execute(idle, "SELECT 1");
            assertThat(Queries.number(idle, "SELECT @@in_transaction")).isZero();
            patient.setQueryTimeout(10);
            patient.execute("CREATE TABLE t (id INT PRIMARY KEY)");
            Twin.execute(idle, "INSERT INTO t VALUES (1)");
            idle.rollback();
            assertThat(Queries.number(other, "SELECT COUNT(*) FROM t")).isZero();
        }
    }

    @Test
    void mysqlPreparesAQueryWhoseTablesShareNoSource() throws Exception {
        String rules = "rules:\n- !SINGLE\n  tables: [ds_0.near, ds_1.far]\n";
        try (RunningProxy proxy =
                        RunningProxy.start(RunningProxy.sources(Backend.MARIADB, 2, 2) + rules + RunningProxy.USERS);
                Connection app = DriverManager.getConnection(
                        proxy.url() + "?useServerPrepStmts=true", "app", RunningProxy.PASSWORD)) {
            Twin.execute(app, "CREATE TABLE near (id INT PRIMARY KEY, label VARCHAR(9))");
            Twin.execute(app, "CREATE TABLE far (id INT PRIMARY KEY, weight BIGINT UNSIGNED)");
            try (PreparedStatement join =
                    app.prepareStatement("SELECT label, weight FROM near JOIN far USING (id) WHERE id > ?")) {
                assertThat(join.getMetaData().getColumnTypeName(2)).isEqualTo("BIGINT UNSIGNED");
            }
        }
    }

    @Test
    void aQuietClientThatHasDrawnFromASequenceGivesWay() throws Exception {
        Backend backend = Backend.POSTGRESQL;
        String backendId = "SELECT pg_backend_pid() FROM pg_stat_activity LIMIT 1";
        String url = backend.createDatabase("ds");
        try (RunningProxy proxy = RunningProxy.start(config(backend, url, ""));
                Connection source = backend.connect(url);
                Connection quiet = proxy.connect("root")) {
            Twin.execute(quiet, "CREATE TABLE n (id SERIAL)");
            Twin.execute(quiet, "INSERT INTO n DEFAULT VALUES");
            String kept = value(quiet, backendId);
            String rested = "SELECT clock_timestamp() - state_change > '3 s' FROM pg_stat_activity WHERE pid = " + kept;
            Conditions.await("three quiet seconds", () -> value(source, rested).equals("t"));
            // Each newcomer holds its connection, so that the next finds no free one. They do not fill the pool.
            assertThat(reaches(proxy, backendId, kept, 6)).isTrue();
        }
    }

    private static boolean reaches(RunningProxy proxy, String sql, String wanted, int clients) throws SQLException {
        try (Connection other = proxy.connect("root")) {
            other.setAutoCommit(false);
            return value(other, sql).equals(wanted) || (clients > 1 && reaches(proxy, sql, wanted, clients - 1));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void aQueryThatWritesRunsOnceAndWholeOrNotAtAll(Backend backend) throws Exception {
        boolean mysql = backend == Backend.MARIADB;
        String url = backend.createDatabase("ds");
        try (RunningProxy proxy = RunningProxy.start(config(backend, url, ""));
                Connection root = proxy.connect("root");
                Connection source = backend.connect(url)) {
            Twin.execute(root, "CREATE TABLE log (n INT CHECK (n < 5000))");
            String body = "BEGIN %s INSERT INTO log VALUES (i); RETURN i; END";
            Twin.execute(
                    root,
                    "CREATE FUNCTION logged(i INT) RETURNS INT "
                            + (mysql
                                    ? "MODIFIES SQL DATA " + body.formatted("")
                                    : "LANGUAGE plpgsql AS $$"
                                            + body.formatted("IF i = 5000 THEN RAISE NOTICE 'too far'; END IF;")
                                            + "$$"));
            String query =
                    mysql ? "SELECT logged(seq) FROM seq_1_to_%d" : "SELECT logged(n) FROM generate_series(1, %d) n";
            assertThat(firstRowOnly(root, query.formatted(3000))).isEqualTo("1");
            assertThatThrownBy(() -> firstRowOnly(root, query.formatted(6000))).isInstanceOf(SQLException.class);
            assertThat(value(source, "SELECT COUNT(*) FROM log")).isEqualTo("3000");
            if (!mysql) {
                for (String failing : new String[] {query.formatted(6000), "SELECT logged(5000)"}) {
                    assertThat(proxy.run("psql", "app", failing, "-X").output()).containsOnlyOnce("NOTICE:  too far");
                }
            }
        }
    }

    /** Leaves the other rows unread. */
    private static String firstRowOnly(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            rows.next();
            return rows.getString(1);
        }
    }
}
