package io.kerf.it.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.config.Rule;
import io.kerf.api.run.Hints;
import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import io.kerf.plugin.discovery.Discovery;
import io.kerf.plugin.readwrite.ReadWriteSplitting;
import io.kerf.plugin.shadow.Shadow;
import io.kerf.plugin.sharding.Algorithm;
import io.kerf.plugin.sharding.Broadcast;
import io.kerf.plugin.sharding.Keys;
import io.kerf.plugin.sharding.Sharding;
import io.kerf.plugin.sharding.Strategy;
import io.kerf.plugin.single.SingleTables;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.Test;

class TypedRulesTest {
    private static Kerf.Builder builder(String... sources) throws SQLException {
        Kerf.Builder builder = Kerf.builder();
        for (String name : sources) {
            JdbcDataSource source = new JdbcDataSource();
            source.setURL(Backend.H2.createDatabase("typed"));
            source.setUser(Backend.H2.user());
            source.setPassword(Backend.H2.password());
            builder.dataSource(name, source);
        }
        return builder;
    }

    /** The rows of the last statement, each as one text. */
    private static List<String> run(KerfDataSource kerf, String... statements) throws SQLException {
        List<String> rows = new ArrayList<>();
        try (Connection connection = kerf.getConnection();
                Statement statement = connection.createStatement()) {
            for (String sql : statements) {
                rows.clear();
                ResultSet result = statement.execute(sql) ? statement.getResultSet() : null;
                while (result != null && result.next()) {
                    StringJoiner row = new StringJoiner(" ");
                    for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                        row.add(result.getString(i));
                    }
                    rows.add(row.toString());
                }
            }
        }
        return rows;
    }

    private static String route(KerfDataSource kerf, String sql) throws SQLException {
        List<String> routes = run(kerf, "PREVIEW " + sql);
        assertThat(routes).hasSize(1);
        return routes.get(0);
    }

    @Test
    void ownCodeBoundTablesAndYamlWorkTogetherAndSurviveAReload() throws SQLException {
        AtomicLong ids = new AtomicLong(100);
        Strategy byUser = Strategy.standard(
                "user_id", Algorithm.of((targets, key) -> targets.get((Long) key.value() < 10 ? 0 : 1)));
        Sharding sharding = Sharding.rule()
                .defaultDatabases(byUser)
                .table("orders", table -> table.generatedKey("id", Keys.of(name -> ids.incrementAndGet()))
                        .applicationUniqueKey("id"))
                .table(
                        "items",
                        table -> table.databases(byUser).tables(Strategy.none()).requireShardKey(false))
                .bind("orders", "items");
        Kerf.Builder builder = builder("ds_0", "ds_1")
                .yaml("""
                        rules:
                        - !SHARDING
                          autoTables: {logs: {shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: two}}}}
                          shardingAlgorithms: {two: {type: MOD, props: {sharding-count: 2}}}
                        - !BROADCAST {tables: [colours]}
                        """)
                .rules(
                        sharding,
                        Broadcast.tables("sizes"),
                        SingleTables.rule().defaultSource("ds_1").on("ds_0", "notes"))
                .setting("databaseName", "shop")
                .property("sql-show", false);
        sharding.table("late", table -> table.nodes("nowhere.late"));
        try (KerfDataSource kerf = builder.build()) {
            run(
                    kerf,
                    "CREATE TABLE orders (id BIGINT PRIMARY KEY, user_id INT)",
                    "CREATE TABLE items (user_id INT)",
                    "CREATE TABLE logs (id INT)",
                    "INSERT INTO orders (user_id) VALUES (3), (30)",
                    "INSERT INTO items VALUES (30)");
            kerf.reload();
            assertThat(kerf.databaseName()).isEqualTo("shop");
            assertThat(run(kerf, "SELECT id FROM orders ORDER BY user_id")).containsExactly("101", "102");
            assertThat(route(kerf, "SELECT * FROM orders o JOIN items i ON o.user_id = i.user_id WHERE o.user_id = 30"))
                    .startsWith("ds_1");
            assertThat(route(kerf, "SELECT * FROM logs WHERE id = 3")).contains("logs_1");
            assertThat(route(kerf, "CREATE TABLE notes (id INT)")).startsWith("ds_0");
            assertThat(route(kerf, "CREATE TABLE others (id INT)")).startsWith("ds_1");
            assertThat(run(kerf, "SHOW RULES")).anyMatch(rule -> rule.contains("[colours, sizes]"));
            assertThatThrownBy(() -> run(kerf, "DELETE FROM items")).hasMessageContaining("no hint can turn it off");
        }
    }

    @Test
    void eachAlgorithmPlacesAsItsTypeDoes() throws SQLException {
        LocalDateTime start = LocalDateTime.of(2024, 1, 1, 0, 0);
        Sharding rule = Sharding.rule()
                .defaultGeneratedKey("id", Keys.snowflake(3))
                .autoTable("a", table -> table.sources("ds_1").by("k", Algorithm.mod(4)))
                .autoTable("b", table -> table.by("s", Algorithm.hashMod(3))
                        .exactTextKey("s")
                        .generatedKey("s", Keys.uuid()))
                .autoTable("c", table -> table.by("k", Algorithm.volumeRange(0, 10, 5)))
                .autoTable("d", table -> table.by("k", Algorithm.boundaryRange(1, 2, 50)))
                .autoTable(
                        "e",
                        table -> table.by("t", Algorithm.autoInterval(start, start.plusDays(60), Duration.ofDays(30))))
                .table("f", table -> table.nodes("ds_0.f_202401", "ds_1.f_202402")
                        .tables(Strategy.standard(
                                "t", Algorithm.interval(start, start.plusMonths(1), 1, ChronoUnit.MONTHS, "yyyyMM"))))
                .table("g", table -> table.nodes("ds_${0..1}.g_${0..1}")
                        .databases(Strategy.standard("k", Algorithm.inline("ds_${k % 2}")))
                        .tables(Strategy.complex(
                                List.of("k", "s"), Algorithm.complexInline("g_${(k + s.length()) % 2}"))))
                .table("h", table -> table.databases(Strategy.hint(Algorithm.hintInline("ds_${value}"))))
                .defaultTables(Strategy.standard("k", Algorithm.mod(3)))
                .table("i", table -> table.nodes("ds_0.i_${0..2}"));
        try (KerfDataSource kerf = builder("ds_0", "ds_1").rules(rule).build()) {
            for (String node : List.of("a_3", "b_1", "c_2", "d_2", "e_2", "f_202402", "g_0", "i_1")) {
                run(kerf, "CREATE TABLE %.1s (id BIGINT, k INT, s VARCHAR(32), t TIMESTAMP)".formatted(node));
                assertThat(route(
                                kerf,
                                "INSERT INTO %.1s (k, s, t) VALUES (7, 'a', '2024-02-10 00:00:00')".formatted(node)))
                        .contains(node);
            }
            run(kerf, "CREATE TABLE h (id BIGINT, k INT)");
            try (Hints hints = Hints.open().databaseValue("h", 1)) {
                assertThat(route(kerf, "SELECT * FROM h")).startsWith("ds_1");
            }
        }
    }

    @Test
    void groupsAndShadows() throws SQLException {
        Rule group = ReadWriteSplitting.group("db", "main", "copy")
                .weights(Map.of("copy", 2))
                .readYourWrites(false)
                .transactionalReads(ReadWriteSplitting.TransactionalReads.FIXED);
        try (KerfDataSource kerf = builder("main", "copy").rules(group).build()) {
            assertThat(route(kerf, "CREATE TABLE t (k INT)")).startsWith("main");
            run(kerf, "CREATE TABLE t (k INT)");
            assertThat(route(kerf, "SELECT * FROM t")).startsWith("copy");
        }
        Rule shadow = Shadow.rule()
                .pair("p", "main", "test")
                .hintEverywhere()
                .table(
                        "t",
                        List.of("p"),
                        Shadow.value("k", 0),
                        Shadow.regex("s", "test.*").only(Shadow.Operation.INSERT),
                        Shadow.hint());
        try (KerfDataSource kerf = builder("main", "test").rules(shadow).build()) {
            run(kerf, "CREATE TABLE t (k INT, s VARCHAR(9))");
            assertThat(route(kerf, "DELETE FROM t WHERE k = 0")).startsWith("test");
            assertThat(route(kerf, "INSERT INTO t (k, s) VALUES (1, 'tester')")).startsWith("test");
            assertThat(route(kerf, "INSERT INTO t (k, s) VALUES (1, 'real')")).startsWith("main");
        }
        try (KerfDataSource kerf = builder("a", "b")
                .rules(
                        Discovery.postgresReplication("cluster", "a", "b")
                                .heartbeat(Duration.ofMinutes(1))
                                .maxLag(Duration.ofSeconds(2), 1),
                        ReadWriteSplitting.discovered("db", "cluster").random())
                .build()) {
            assertThat(run(kerf, "SHOW RULES")).anyMatch(line -> line.contains("delay-milliseconds-threshold: 2000"));
        }
        for (Discovery rule : List.of(
                Discovery.mysqlReplication("cluster", "a", "b"),
                Discovery.mysqlGroupReplication("cluster", new UUID(0, 7), "a", "b"))) {
            try (KerfDataSource kerf = builder("a", "b").rules(rule).build()) {
                assertThat(run(kerf, "SHOW RULES")).anyMatch(line -> line.contains("type: MySQL."));
            }
        }
    }

    @Test
    void aMistakeNamesItsPlaceWithoutALine() {
        assertThatThrownBy(() -> builder("ds_0")
                        .rules(Sharding.rule().autoTable("t", table -> table.by("k", Algorithm.mod(0))))
                        .build())
                .hasMessageStartingWith(
                        "Kerf.builder(): !SHARDING.shardingAlgorithms.tables of t.props.sharding-count: expected a whole number");
        assertThatThrownBy(() -> builder("ds_0")
                        .rules(Sharding.rule().table("t", table -> table.nodes("ds_O.t")))
                        .build())
                .hasMessageStartingWith(
                        "Kerf.builder(): !SHARDING.tables.t.actualDataNodes: unknown data source 'ds_O'");
        assertThatThrownBy(() -> builder("ds_0").property("sql-shw", true).build())
                .hasMessageStartingWith("Kerf.builder(): props: unknown key 'sql-shw'");
        assertThatThrownBy(() ->
                        builder("ds_0").rules(Broadcast.tables("t")).plugins().build())
                .hasMessageStartingWith("Kerf.builder(): !BROADCAST: needs the plugin plugin-sharding");
        assertThatThrownBy(() -> builder("ds_0")
                        .yaml("\nprops: {sql-show: true}")
                        .property("sql-show", false)
                        .build())
                .hasMessage("Kerf.builder(): props.sql-show: is given twice, also on line 2 of the YAML; keep one");
        assertThatThrownBy(() -> builder("ds_0")
                        .yaml("rules:\n- !BROADCAST {tabels: [a]}")
                        .rules(Broadcast.tables("t"))
                        .build())
                .hasMessageStartingWith("the configuration:2:");
        assertThatThrownBy(() -> Sharding.rule().table("t", table -> {}).table("t", table -> {}))
                .hasMessage("t is given twice");
    }
}
