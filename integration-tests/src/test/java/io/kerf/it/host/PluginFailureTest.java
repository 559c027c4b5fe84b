package io.kerf.it.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.error.ErrorCode;
import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.proxy.RunningProxy;
import io.kerf.it.support.Backend;
import io.kerf.plugin.sharding.spi.ShardingAlgorithm;
import io.kerf.proxy.KerfProxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A plugin that throws fails that statement alone, under its own name. */
class PluginFailureTest {
    private static final List<Supplier<Throwable>> FAILURES = List.of(
            IllegalStateException::new, NoClassDefFoundError::new, AssertionError::new, StackOverflowError::new);
    private static final List<String> IN_QUERIES = List.of(
            "forwarder",
            "checker",
            "router",
            "rewriter",
            "operand",
            "selector",
            "redirect ds_1",
            "started ds_1",
            "merger",
            "merge plan",
            "metadata",
            "next",
            "current",
            "cell");
    private static final List<String> IN_WRITES = List.of("locator 1", "redirect ds_1", "started ds_1");

    private static List<String> run(Connection c, String sql) throws SQLException {
        List<String> values = new ArrayList<>();
        try (Statement statement = c.createStatement()) {
            ResultSet rows = statement.execute(sql) ? statement.getResultSet() : null;
            while (rows != null && rows.next()) {
                values.add(rows.getString(rows.getMetaData().getColumnLabel(1)));
            }
        }
        return values;
    }

    private static void assertBlamed(Connection c, String sql, String where) {
        assertThatThrownBy(() -> run(c, sql), where).isInstanceOfSatisfying(SQLException.class, e -> {
            assertThat(e.getMessage()).as(where).startsWith("The plugin 'clumsy' failed");
            assertThat(e.getErrorCode()).isEqualTo(ErrorCode.PLUGIN_FAILED.number());
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void everyKindOfExtension(Backend backend) throws Exception {
        ThrowingPlugin plugin = new ThrowingPlugin();
        try (KerfDataSource kerf = Kerf.builder()
                        .yaml(RunningProxy.sources(backend, 2, 2))
                        .plugins(plugin)
                        .build();
                Connection c = kerf.getConnection()) {
            run(c, "CREATE TABLE docs (id INT)");
            run(c, "INSERT INTO docs VALUES (0), (1)");
            int shape = 0;
            for (Supplier<Throwable> failure : FAILURES) {
                plugin.failure = failure;
                for (String place : IN_QUERIES) {
                    plugin.place = place;
                    assertBlamed(c, "SELECT id AS c" + shape++ + " FROM docs WHERE id >= 0", place);
                }
                for (String place : IN_WRITES) {
                    plugin.place = place;
                    assertBlamed(c, "INSERT INTO docs VALUES (2), (3)", place);
                }
                plugin.place = "";
                assertThat(run(c, "SELECT id FROM docs")).containsExactly("0", "1");
                assertThat(plugin.monitor.pools()).allMatch(pool -> pool.inUse() == 0);
            }

            for (String method :
                    List.of("forward", "place", "selector", "select", "redirect", "source", "plan", "run", "locator")) {
                plugin.place = "null from " + method;
                String sql = method.equals("locator")
                        ? "INSERT INTO docs (id) VALUES (2)"
                        : "SELECT id AS c" + shape++ + " FROM docs WHERE id >= 0";
                assertThatThrownBy(() -> run(c, sql), method)
                        .hasMessageStartingWith("The plugin 'clumsy' failed on this statement: " + method + "() in ")
                        .hasMessageEndingWith("has returned null");
            }

            plugin.place = "finished";
            assertThat(run(c, "SELECT 1 AS n")).containsExactly("1");
            plugin.place = "";

            c.setAutoCommit(false);
            run(c, "INSERT INTO docs VALUES (4), (5)");
            for (String place : IN_WRITES) {
                plugin.place = place;
                run(c, "SAVEPOINT earlier");
                assertBlamed(c, "INSERT INTO docs VALUES (2), (3)", place);
                if (backend == Backend.POSTGRESQL) {
                    run(c, "ROLLBACK TO SAVEPOINT earlier");
                }
            }
            c.setAutoCommit(true);

            plugin.place = "locator 1";
            try (PreparedStatement insert = c.prepareStatement("INSERT INTO docs VALUES (?)")) {
                for (int id : List.of(6, 7)) {
                    insert.setInt(1, id);
                    insert.addBatch();
                }
                assertThatThrownBy(insert::executeBatch)
                        .isInstanceOf(BatchUpdateException.class)
                        .hasMessageStartingWith("The plugin 'clumsy' failed");
            }
            plugin.place = "";
            // As with any error in a batch, only MySQL keeps the entries before it.
            assertThat(run(c, "SELECT id FROM docs"))
                    .containsExactlyInAnyOrderElementsOf(
                            backend == Backend.MARIADB
                                    ? List.of("0", "1", "4", "5", "6")
                                    : List.of("0", "1", "4", "5"));
            assertThat(plugin.monitor.pools()).allMatch(pool -> pool.inUse() == 0);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void aJarThatExtendsAnotherIsNamedThroughTheProxy(Backend backend, @TempDir Path folder) throws Exception {
        Path plugins = Files.createDirectory(folder.resolve("plugins"));
        new PluginJar()
                .entry("Plugin-Id", "odd")
                .entry("Plugin-Version", "1.0.0")
                .entry("Plugin-Dependencies", "sharding")
                .against(PluginJar.origin(ShardingAlgorithm.class))
                .source("odd.Odd", """
                        import io.kerf.plugin.sharding.spi.*;
                        public class Odd implements ShardingAlgorithm, KeyGenerator {
                            public String type() { return "ODD"; }
                            public Object next(String table) { throw new IllegalStateException("no keys"); }
                            public String shard(java.util.List<String> targets, ShardingKey key) {
                                if (key.toString().contains("=13")) throw new IllegalStateException("unlucky");
                                if (key.toString().contains("=14")) return shard(targets, key);
                                return targets.get(0);
                            }
                        }""")
                .provides("io.kerf.plugin.sharding.spi.ShardingAlgorithm", "odd.Odd")
                .provides("io.kerf.plugin.sharding.spi.KeyGenerator", "odd.Odd")
                .write(plugins.resolve("odd.jar"));
        Path file = Files.writeString(
                folder.resolve("shop.yaml"), RunningProxy.sources(backend, 2, 2) + RunningProxy.USERS + """
                        rules:
                        - !SHARDING
                          tables:
                            t:
                              actualDataNodes: ds_${0..1}.t
                              databaseStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: odd}}
                              keyGenerateStrategy: {column: id, keyGeneratorName: odd}
                          shardingAlgorithms: {odd: {type: ODD}}
                          keyGenerators: {odd: {type: ODD}}
                        """);
        try (KerfProxy proxy = KerfProxy.start(file, plugins, null, 0);
                Connection c = DriverManager.getConnection(
                        RunningProxy.url(backend.dialect(), proxy.address().getPort()), "app", RunningProxy.PASSWORD)) {
            run(c, "CREATE TABLE t (id BIGINT PRIMARY KEY, v INT)");
            for (String rest : List.of("VALUES (1, 1), (13, 1)", "VALUES (1, 1), (14, 1)", "(v) VALUES (1)")) {
                assertThatThrownBy(() -> run(c, "INSERT INTO t " + rest))
                        .hasMessageContaining("The plugin 'odd' failed");
            }
            assertThat(run(c, "SELECT COUNT(*) AS n FROM t")).containsExactly("0");
        }
    }
}
