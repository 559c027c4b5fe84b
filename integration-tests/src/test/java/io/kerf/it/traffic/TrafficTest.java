package io.kerf.it.traffic;

import static io.kerf.it.support.Conditions.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.kerf.api.KerfPlugin;
import io.kerf.api.Registry;
import io.kerf.api.config.Settings;
import io.kerf.api.run.ExecutionListener;
import io.kerf.api.run.Hints;
import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.proxy.RunningProxy;
import io.kerf.it.support.Backend;
import io.kerf.plugin.readwrite.ReadWritePlugin;
import io.kerf.plugin.sharding.ShardingPlugin;
import io.kerf.plugin.single.SinglePlugin;
import io.kerf.plugin.traffic.TrafficPlugin;
import io.kerf.proxy.KerfProxy;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** An embedded Kerf and two proxies over the same sources. */
@Timeout(60)
class TrafficTest {
    private static final String GO = "/* kerf: USE_TRAFFIC=true */ ";
    private static final String RULES = """
            rules:
            - !BROADCAST {tables: [c]}
            - !SHARDING
              tables:
                t:
                  actualDataNodes: ds_${0..1}.t
                  databaseStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: by_id}}
                h:
                  actualDataNodes: ds_${0..1}.h
                  databaseStrategy: {hint: {shardingAlgorithmName: by_hint}}
              shardingAlgorithms:
                by_id: {type: INLINE, props: {algorithm-expression: 'ds_${id % 2}'}}
                by_hint: {type: HINT_INLINE, props: {algorithm-expression: 'ds_${value % 2}'}}
            """;
    private static final Map<Backend, Stage> STAGES = new EnumMap<>(Backend.class);

    /** Hears where the embedded Kerf sends each statement. */
    private record Log(List<String> sources) implements KerfPlugin, ExecutionListener {
        @Override
        public String name() {
            return "log";
        }

        @Override
        public void install(Settings settings, Registry registry) {
            registry.addListener(this);
        }

        @Override
        public void started(String source, String sql) {
            sources.add(source);
        }
    }

    private static final class Stage {
        final Log log = new Log(new CopyOnWriteArrayList<>());
        final String base;
        final RunningProxy one;
        final RunningProxy two;
        final KerfDataSource kerf;

        Stage(Backend backend) throws SQLException, IOException {
            base = RunningProxy.sources(backend, 2, 4) + RULES + RunningProxy.USERS;
            one = RunningProxy.start(base);
            // Its own file has the rule too, and everything matches.
            two = RunningProxy.start(base + rule(one.url(), one.url(), "PROXY", "LOCAL"));
            kerf = open(rule(one.url(), two.url(), "FIRST_SQL", "LOCAL"));
            try (Connection c = kerf.getConnection()) {
                run(c, "CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(40))");
                run(c, "CREATE TABLE h (id INT)");
                run(c, "CREATE TABLE s (id SERIAL PRIMARY KEY, v INT)");
            }
        }

        KerfDataSource open(String rule) throws SQLException {
            return Kerf.builder()
                    .yaml(base + rule)
                    .plugins(new ShardingPlugin(), new SinglePlugin(), new TrafficPlugin(), log)
                    .build();
        }

        /** The places used since the last call. */
        List<String> places() {
            List<String> used = log.sources().stream()
                    .map(source -> source.startsWith("ds_") ? "local" : source)
                    .distinct()
                    .toList();
            log.sources().clear();
            return used;
        }

        void assertOnOneProxy() {
            assertThat(places()).singleElement().asString().startsWith("p");
        }
    }

    private static String rule(String one, String two, String transactions, String whenNone) {
        return """
                traffic:
                  proxies:
                    p1: {url: '%s', username: app, password: secret, labels: [OLAP, first], maxPoolSize: 3}
                    p2: {url: '%s', username: app, password: secret, labels: OLAP, maxPoolSize: 3}
                  trafficStrategies:
                    listed: {labels: [first], algorithmName: listed}
                    grouped: {labels: [OLAP], algorithmName: grouped, loadBalancerName: dice}
                    hinted: {labels: [OLAP], algorithmName: hinted, whenNoneIsUp: %s}
                    whole: {labels: [OLAP], algorithmName: whole}
                  trafficAlgorithms:
                    listed: {type: SQL_MATCH, props: {sql: 'SELECT COUNT(*) FROM t WHERE id > ?; SELECT MAX(id) FROM `t`;'}}
                    grouped: {type: SQL_REGEX, props: {regex: '(?i)select .* group by .*'}}
                    hinted: {type: SQL_HINT}
                    whole: {type: %s}
                  loadBalancers:
                    dice: {type: RANDOM}
                """.formatted(one, two, whenNone, transactions);
    }

    private static Stage stage(Backend backend) throws SQLException, IOException {
        if (!STAGES.containsKey(backend)) {
            STAGES.put(backend, new Stage(backend));
        }
        Stage stage = STAGES.get(backend);
        try (Connection c = stage.kerf.getConnection()) {
            run(c, "DELETE FROM t");
            run(c, "INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, 'b')");
        }
        stage.places();
        return stage;
    }

    @AfterAll
    static void stop() throws Exception {
        for (Stage stage : STAGES.values()) {
            stage.kerf.close();
            stage.two.close();
            stage.one.close();
        }
    }

    /** The first column of each row. */
    private static List<String> run(Connection c, String sql) throws SQLException {
        try (Statement statement = c.createStatement()) {
            return statement.execute(sql) ? column(statement.getResultSet()) : List.of();
        }
    }

    private static List<String> column(ResultSet rows) throws SQLException {
        List<String> values = new ArrayList<>();
        while (rows.next()) {
            values.add(rows.getString(1));
        }
        return values;
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void choosesByHintTextAndPattern(Backend backend) throws Exception {
        Stage stage = stage(backend);
        try (Connection c = stage.kerf.getConnection();
                PreparedStatement listed = c.prepareStatement("select count(*)\n from t where id>?")) {
            assertThat(run(c, "SELECT COUNT(*) FROM t")).containsExactly("3");
            assertThat(stage.places()).containsExactly("local");
            assertThat(run(c, GO + "SELECT COUNT(*) FROM t")).containsExactly("3");
            assertThat(run(c, GO + "SELECT CONCAT(v, '?''') FROM t WHERE id = 3"))
                    .containsExactly("b?'");
            assertThat(stage.places()).containsExactlyInAnyOrder("p1", "p2");
            listed.setInt(1, 1);
            assertThat(listed.getMetaData().getColumnCount()).isEqualTo(1);
            assertThat(column(listed.executeQuery())).containsExactly("2");
            assertThat(run(c, "SELECT MAX(id) FROM t;")).containsExactly("3");
            assertThat(stage.places()).containsExactly("p1");
            assertThat(run(c, "SELECT COUNT(*) FROM t GROUP BY v ORDER BY 1")).containsExactly("1", "2");
            stage.assertOnOneProxy();
            run(c, "/* kerf: USE_TRAFFIC=false */ SELECT MAX(id) FROM t");
            assertThat(stage.places()).containsExactly("local");
            assertThat(run(c, "PREVIEW SELECT MAX(id) FROM t")).containsExactly("p1");
            assertThat(stage.places()).isEmpty();
            try (Statement streaming = c.createStatement()) {
                streaming.setFetchSize(backend == Backend.MARIADB ? Integer.MIN_VALUE : 1);
                assertThat(column(streaming.executeQuery(GO + "SELECT id FROM t ORDER BY id")))
                        .containsExactly("1", "2", "3");
            }
            assertThatThrownBy(() -> run(c, GO + "INSERT INTO t VALUES (1, 'again')"))
                    .isInstanceOfSatisfying(
                            SQLException.class, e -> assertThat(e.getSQLState()).startsWith("23"));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void aTransactionStaysWhereItBegan(Backend backend) throws Exception {
        Stage stage = stage(backend);
        try (Connection c = stage.kerf.getConnection();
                Connection other = stage.one.connect("app")) {
            run(c, "BEGIN");
            run(c, "INSERT INTO t VALUES (4, 'c')");
            assertThat(run(c, "SELECT MAX(id) FROM t")).containsExactly("4");
            run(c, "ROLLBACK");
            assertThat(stage.places()).containsExactly("local");

            c.setAutoCommit(false);
            c.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
            Savepoint start = c.setSavepoint();
            run(c, GO + "INSERT INTO t VALUES (9, 'x')");
            c.rollback(start);
            run(c, "INSERT INTO t VALUES (4, 'c'), (5, 'c')");
            Savepoint middle = c.setSavepoint();
            run(c, "DELETE FROM t");
            c.rollback(middle);
            assertThat(run(c, "SELECT COUNT(*) FROM t")).containsExactly("5");
            assertThat(run(c, backend == Backend.MARIADB ? "SELECT @@tx_isolation" : "SHOW transaction_isolation"))
                    .singleElement()
                    .asString()
                    .isEqualToIgnoringCase("serializable");
            assertThatThrownBy(() -> run(c, "CREATE TEMPORARY TABLE scratch (id INT)"))
                    .hasMessageContaining("stays in one place");
            c.rollback(middle);
            assertThat(run(other, "SELECT COUNT(*) FROM t")).containsExactly("3");
            try (Statement batch = c.createStatement()) {
                batch.addBatch("UPDATE t SET v = 'd' WHERE id = 4");
                batch.addBatch("UPDATE t SET v = 'e'");
                assertThat(batch.executeBatch()).containsExactly(1, 5);
            }
            run(c, "COMMIT");
            stage.assertOnOneProxy();
            assertThat(run(other, "SELECT COUNT(*) FROM t")).containsExactly("5");

            c.setReadOnly(true);
            assertThatThrownBy(() -> run(c, GO + "DELETE FROM t"))
                    .isInstanceOfSatisfying(
                            SQLException.class, e -> assertThat(e.getSQLState()).isEqualTo("25006"));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void anAlgorithmPlacesWholeTransactions(Backend backend) throws Exception {
        Stage stage = stage(backend);
        try (KerfDataSource all = stage.open(rule(stage.one.url(), stage.two.url(), "PROXY", "LOCAL"));
                KerfDataSource none = stage.open(rule(stage.one.url(), stage.two.url(), "JDBC", "LOCAL"));
                Connection there = all.getConnection();
                Connection here = none.getConnection()) {
            run(there, "SELECT * FROM t");
            assertThat(stage.places()).containsExactly("local");
            for (String proxy : List.of("p1", "p2")) {
                run(there, "START TRANSACTION");
                run(there, "UPDATE t SET v = 'z'");
                run(there, backend == Backend.MARIADB ? "SET @n = 7" : "SET LOCAL app.n = '7'");
                assertThat(run(there, backend == Backend.MARIADB ? "SELECT @n" : "SELECT current_setting('app.n')"))
                        .containsExactly("7");
                run(there, "ROLLBACK");
                assertThat(stage.places()).containsExactly(proxy);
            }
            here.setAutoCommit(false);
            assertThat(run(here, GO + "SELECT MIN(id) FROM t")).containsExactly("1");
            assertThat(stage.places()).containsExactly("local");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void batchesKeysAndDdl(Backend backend) throws Exception {
        Stage stage = stage(backend);
        try (Connection c = stage.kerf.getConnection();
                PreparedStatement insert = c.prepareStatement(GO + "INSERT INTO t VALUES (?, 'n')");
                PreparedStatement keyed =
                        c.prepareStatement(GO + "INSERT INTO s (v) VALUES (?)", new String[] {"id"})) {
            for (int id = 10; id < 14; id++) {
                insert.setInt(1, id);
                insert.addBatch();
            }
            assertThat(insert.executeBatch()).hasSize(4);
            stage.assertOnOneProxy();
            assertThat(run(c, "SELECT COUNT(*) FROM t")).containsExactly("7");
            for (int v = 1; v < 4; v++) {
                keyed.setInt(1, v);
                keyed.executeUpdate();
                List<String> key = column(keyed.getGeneratedKeys());
                assertThat(run(c, "SELECT id FROM s WHERE v = " + v)).isEqualTo(key);
                if (backend == Backend.MARIADB) {
                    run(c, GO + "INSERT INTO t VALUES (2" + v + ", 'no key')");
                    assertThat(run(c, "SELECT LAST_INSERT_ID()")).isEqualTo(key);
                }
            }
            run(c, "/* kerf: h.SHARDING_DATABASE_VALUE=0 */ INSERT INTO h VALUES (0)");
            stage.places();
            run(c, GO + "ALTER TABLE h ADD COLUMN more INT DEFAULT 5");
            stage.assertOnOneProxy();
            assertThat(run(c, "SELECT SUM(more) FROM h")).containsExactly("5");
            stage.places();
            try (Hints hints = Hints.open().useTraffic(true).databaseValue("h", BigInteger.ONE)) {
                assertThat(run(c, "SELECT COUNT(*) FROM h")).containsExactly("0");
                stage.assertOnOneProxy();
                hints.clearShardingValues().databaseValue("h", 0);
                assertThat(run(c, "SELECT COUNT(*) FROM h")).containsExactly("1");
                assertThat(stage.places()).containsExactly("local");
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void theSessionFollowsOrKeepsTheStatement(Backend backend) throws Exception {
        Stage stage = stage(backend);
        boolean mysql = backend == Backend.MARIADB;
        String zone = GO + (mysql ? "SELECT @@time_zone" : "SELECT current_setting('TimeZone')");
        try (Connection c = stage.kerf.getConnection();
                Connection other = stage.kerf.getConnection()) {
            String set = mysql ? "+05:00" : "Asia/Tokyo";
            run(c, (mysql ? "SET time_zone = '" : "SET TIME ZONE '") + set + "'");
            for (int proxy = 0; proxy < 2; proxy++) {
                assertThat(run(c, zone)).containsExactly(set);
            }
            assertThat(run(other, zone)).doesNotContain(set);
            assertThat(stage.places()).contains("p1", "p2");

            run(other, "LOCK DATABASE");
            assertThatThrownBy(() -> run(c, GO + "DELETE FROM t")).hasMessageContaining("locked");
            assertThat(run(c, GO + "SELECT COUNT(*) FROM t")).containsExactly("3");
            run(other, "UNLOCK DATABASE");

            run(other, "RELOAD");
            stage.places();
            assertThat(run(c, zone)).containsExactly(set);
            stage.assertOnOneProxy();

            run(c, GO + "CREATE TEMPORARY TABLE scratch (id INT)");
            assertThat(run(c, GO + "SELECT COUNT(*) FROM scratch")).containsExactly("0");
            assertThat(stage.places()).containsExactly("local");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void aCancelOrTimeoutReachesTheShards(Backend backend) throws Exception {
        Stage stage = stage(backend);
        boolean mysql = backend == Backend.MARIADB;
        String sleep = GO + "UPDATE t SET v = 'late' WHERE " + (mysql ? "SLEEP(50) = 0" : "pg_sleep(50) IS NOT NULL");
        String sleepers = "/* kerf: DATA_SOURCE_NAME=ds_0 */ SELECT COUNT(*) FROM "
                + (mysql
                        ? "information_schema.processlist WHERE state = 'User sleep' AND info LIKE '%late%'"
                        : "pg_stat_activity WHERE wait_event = 'PgSleep' AND query LIKE '%late%'");
        try (Connection c = stage.kerf.getConnection();
                Connection viewer = stage.kerf.getConnection();
                Statement slow = c.createStatement()) {
            for (boolean autoCommit : List.of(true, false)) {
                c.setAutoCommit(autoCommit);
                run(c, GO + "UPDATE t SET v = 'early'");
                CompletableFuture<Throwable> failure =
                        CompletableFuture.supplyAsync(() -> catchThrowable(() -> slow.execute(sleep)));
                await("a shard to sleep", () -> !run(viewer, sleepers).contains("0"));
                slow.cancel();
                assertThat(failure.get()).isInstanceOfSatisfying(SQLException.class, e -> assertThat(e.getSQLState())
                        .isIn("70100", "57014"));
                assertThat(run(viewer, sleepers)).containsExactly("0");
                if (!autoCommit) {
                    c.rollback();
                }
            }
            c.setAutoCommit(true);
            slow.setQueryTimeout(1);
            assertThatThrownBy(() -> slow.execute(sleep)).isInstanceOf(SQLTimeoutException.class);
            assertThat(run(viewer, sleepers)).containsExactly("0");
            stage.places();
            for (int proxy = 0; proxy < 2; proxy++) {
                assertThat(run(c, GO + "SELECT DISTINCT v FROM t")).containsExactly("early");
            }
            assertThat(stage.places()).containsExactlyInAnyOrder("p1", "p2");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void aProxyThatIsDownLeavesAndReturns(Backend backend, @TempDir Path folder) throws Exception {
        Stage stage = stage(backend);
        Path file = Files.writeString(
                folder.resolve("shop.yaml"), stage.base + "props: {proxy-shutdown-timeout-milliseconds: 1}\n");
        KerfProxy proxy = KerfProxy.start(file, null, null, 0);
        int port = proxy.address().getPort();
        String url = RunningProxy.url(backend.dialect(), port);
        try (KerfDataSource kerf = stage.open(rule(url, url, "FIRST_SQL", "FAIL"));
                Connection c = kerf.getConnection();
                Connection writer = kerf.getConnection()) {
            run(c, GO + "SELECT 1");
            writer.setAutoCommit(false);
            run(writer, GO + "DELETE FROM t");
            proxy.close();
            assertThat(run(c, "SELECT MAX(id) FROM t")).containsExactly("3");
            assertThat(stage.places()).contains("local");
            assertThatThrownBy(() -> run(c, GO + "SELECT 1")).hasMessageContaining("no proxy of the traffic strategy");
            assertThatThrownBy(() -> run(writer, "INSERT INTO t VALUES (8, 'x')"))
                    .isInstanceOf(SQLException.class);
            assertThatThrownBy(() -> run(writer, "INSERT INTO t VALUES (8, 'x')"))
                    .isInstanceOf(SQLException.class);
            assertThatThrownBy(writer::commit).hasMessageContaining("rolled back");
            assertThat(kerf.check()).anySatisfy(problem -> assertThat(problem).contains("p1"));

            proxy = KerfProxy.start(file, null, null, port);
            while (!run(c, "PREVIEW SELECT MAX(id) FROM t").contains("p1")) {
                LockSupport.parkNanos(20_000_000);
            }
            assertThat(run(c, "SELECT MAX(id) FROM t")).containsExactly("3");
        } finally {
            proxy.close();
        }
    }

    @Test
    void aForwardedTransactionSeesItsOwnTablesAndLeavesNoStaleCounter() throws Exception {
        Stage stage = stage(Backend.POSTGRESQL);
        try (Connection c = stage.kerf.getConnection()) {
            run(c, "BEGIN");
            run(c, GO + "ALTER TABLE t ADD COLUMN n INT DEFAULT 4");
            try (PreparedStatement query = c.prepareStatement("SELECT n FROM t WHERE id = ?")) {
                assertThat(query.getMetaData().getColumnLabel(1)).isEqualTo("n");
                query.setInt(1, 1);
                assertThat(column(query.executeQuery())).containsExactly("4");
            }
            run(c, "ROLLBACK");
            stage.assertOnOneProxy();
            assertThatThrownBy(() -> run(c, "SELECT n FROM t")).hasMessageContaining("does not exist");

            run(c, "CREATE TABLE c (id BIGSERIAL PRIMARY KEY, v INT)");
            run(c, "INSERT INTO c (v) VALUES (1)");
            assertThat(run(c, "SELECT currval('c_id_seq')")).hasSize(1);
            run(c, GO + "INSERT INTO c (v) VALUES (2)");
            assertThatThrownBy(() -> run(c, "SELECT currval('c_id_seq')")).hasMessageContaining("currval");
        }
    }

    /** The replica is a database that never catches up. */
    @Test
    void aClientReadsItsOwnWritesAcrossTheHop() throws Exception {
        String base = RunningProxy.sources(Backend.POSTGRESQL, 2, 4) + RunningProxy.USERS + """
                rules:
                - !READWRITE_SPLITTING
                  dataSourceGroups:
                    g: {writeDataSourceName: ds_0, readDataSourceNames: [ds_1]}
                """;
        try (RunningProxy proxy = RunningProxy.start(base);
                Connection admin = proxy.connect("root")) {
            for (String source : List.of("ds_0", "ds_1")) {
                run(admin, "/* kerf: DATA_SOURCE_NAME=" + source + " */ CREATE TABLE r (id INT PRIMARY KEY)");
            }
            for (boolean writesThere : List.of(true, false)) {
                try (KerfDataSource kerf = Kerf.builder()
                                .yaml(base + rule(proxy.url(), proxy.url(), "FIRST_SQL", "FAIL"))
                                .plugins(new ReadWritePlugin(), new SinglePlugin(), new TrafficPlugin())
                                .build();
                        Connection c = kerf.getConnection()) {
                    assertThat(run(c, GO + "SELECT id FROM r")).isEmpty();
                    run(c, writesThere ? GO + "INSERT INTO r VALUES (1)" : "INSERT INTO r VALUES (2)");
                    for (String place : List.of("", GO, GO)) {
                        assertThat(run(c, place + "SELECT id FROM r")).hasSize(writesThere ? 1 : 2);
                    }
                }
            }
        }
    }

    @Test
    void mistakesInTheRuleAreNamed() {
        String good = rule("jdbc:h2:mem:one", "jdbc:h2:mem:two", "PROXY", "LOCAL");
        Map.of(
                        good.replace("labels: [first]", "labels: [frist]"), "first",
                        good.replace("SQL_HINT", "SQL_HINTS"), "SQL_HINT",
                        good.replace("(?i)select", "(select"), "regular expression",
                        good.replace(", labels: OLAP", ""), "at least one label",
                        good.replace("p2:", "ds:"), "is taken",
                        good.replace("{type: SQL_HINT}", "{type: JDBC}"), "keep one of the two",
                        good.replaceAll("(?m)^ +(proxies|p\\d):.*\\n", ""), "traffic.proxies")
                .forEach((rule, words) -> assertThatThrownBy(() -> Kerf.builder()
                                .yaml("dataSources: {ds: {url: 'jdbc:h2:mem:'}}\n" + rule)
                                .plugins(new TrafficPlugin())
                                .build())
                        .hasMessageContaining(words)
                        .hasMessageNotContaining("secret"));
    }
}
