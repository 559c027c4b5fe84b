package io.kerf.it.limits;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.KerfPlugin;
import io.kerf.api.Registry;
import io.kerf.api.config.Settings;
import io.kerf.engine.Kerf;
import io.kerf.engine.SqlScript;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Shop;
import io.kerf.it.support.Twin;
import io.kerf.plugin.sharding.ShardingPlugin;
import java.io.Reader;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;

/**
 * The child JVM of {@link StatementLimitsTest}, with a heap of 128 MB and stacks of 512 KB. H2 shares them, so what it could not
 * take itself goes through PREVIEW, which does all but send it.
 */
final class Cramped {
    private static final String WHERE = "SELECT order_id FROM t_order WHERE ";
    private static final String INSERT = "INSERT INTO t_order (order_id, user_id) VALUES ";

    private static final String MANY_NODES = """
            rules:
            - !SHARDING
              autoTables: {t: {shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: a}}}}
              shardingAlgorithms: {a: {type: MOD, props: {sharding-count: 1024}}}
            """;

    private final Connection connection;

    private Cramped(Connection connection) {
        this.connection = connection;
    }

    public static void main(String[] args) throws SQLException {
        try (Twin twin = Shop.fresh(Backend.H2)) {
            Cramped cramped = new Cramped(twin.client());
            twin.client().setAutoCommit(false);
            cramped.nesting();
            cramped.width();
            cramped.tenTimesTheUsual();
            cramped.size();
            cramped.retention();
            cramped.files();
        }
        manyNodes();
    }

    private record PlanCounter(AtomicInteger plans) implements KerfPlugin {
        @Override
        public String name() {
            return "plan-counter";
        }

        @Override
        public void install(Settings settings, Registry registry) {
            registry.addChecker(statement -> plans.incrementAndGet());
        }
    }

    private static void manyNodes() throws SQLException {
        AtomicInteger plans = new AtomicInteger();
        try (Twin twin = Twin.start(Backend.H2, 1, MANY_NODES, new ShardingPlugin(), new PlanCounter(plans))) {
            twin.execute("CREATE TABLE t (id INT, v INT)");
            String insert = "INSERT INTO t VALUES (1, 1), (1000, 2), (1025, 3)";
            assertThat(twin.preview(insert)).hasSize(2);
            twin.assertSame(insert);
            twin.assertSame("UPDATE t SET id = 1000, v = 4 WHERE id = 1000");
            twin.assertSame("SELECT * FROM t");
            for (int wanted : new int[] {200, 0}) {
                plans.set(0);
                for (int i = 0; i < 200; i++) {
                    twin.assertSame("SELECT v AS a" + i + " FROM t WHERE id = ?", 1000);
                }
                assertThat(plans).hasValue(wanted);
            }
            new Cramped(twin.client()).assertLevelsOff(60, i -> "PREVIEW SELECT id AS a" + i + " FROM t");
        }
    }

    /** A plus would copy a text of 32 MB three times, and fill the heap before Kerf had seen it. */
    private boolean plans(String sql) throws SQLException {
        return Attempt.fits(connection, "PREVIEW ".concat(sql));
    }

    private void nesting() throws SQLException {
        for (Shapes.Shape shape : Shapes.NESTS) {
            assertThat(plans(shape.of(Shapes.BELOW_NESTING))).as(shape.name()).isTrue();
            // Some have a limit of their own, and these are just below those.
            for (int size : List.of(254, 590, 1190)) {
                if (!plans(shape.of(size))) {
                    break;
                }
            }
            assertThat(plans(shape.of(1500))).as(shape.name()).isFalse();
        }
    }

    private void width() throws SQLException {
        Map<String, Integer> limits = Map.of(
                "SELECT qty FROM t_order ORDER BY %s", 1000,
                "SELECT 1 FROM t_order GROUP BY %s", 1000,
                "SELECT DISTINCT ON (%s) qty FROM t_order", 1000,
                "SELECT COUNT(DISTINCT %s) FROM t_order", 1000,
                "SELECT %s FROM t_order", 4096);
        for (Map.Entry<String, Integer> limit : limits.entrySet()) {
            String sql = limit.getKey().formatted(Shapes.items("qty + #", ", ", limit.getValue() + 1));
            assertThat(plans(sql)).as(limit.getKey()).isFalse();
        }
        assertThat(plans("SELECT " + Shapes.items("qty", ", ", 4096) + " FROM t_order"))
                .isTrue();
        assertThat(plans("SELECT 1 FROM t_order JOIN t_review ON stars = qty GROUP BY "
                        + Shapes.items("qty + #", ", ", 1000)))
                .isTrue();
        String wide = "WITH c AS (SELECT " + Shapes.items("qty AS c#", ", ", 4000) + " FROM t_order) ";
        for (String sql : List.of(
                "SELECT *, * FROM (".repeat(30) + "SELECT qty FROM t_order" + ") x".repeat(30),
                wide + Shapes.items("SELECT * FROM c", " UNION ALL ", 1000),
                Shapes.items("SELECT qty FROM t_order", " UNION ", 1001),
                "CREATE ALIAS f AS $$" + "(".repeat(1_000_000) + "$$")) {
            assertThat(plans(sql)).as("%.60s", sql).isFalse();
        }
    }

    private void tenTimesTheUsual() throws SQLException {
        for (String value : List.of("#", "?")) {
            Attempt.run(connection, "DELETE FROM t_order");
            Attempt.run(connection, INSERT + Shapes.items("(" + value + ", #)", ", ", 10_000));
            connection.rollback();
            Attempt.run(connection, WHERE + "user_id IN (" + Shapes.items(value, ", ", 50_000) + ")");
            Attempt.run(connection, WHERE + Shapes.items("(user_id = " + value + " OR order_id = #)", " AND ", 40));
            assertThat(plans(WHERE + Shapes.items("user_id = " + value, " OR ", 10_000)))
                    .isTrue();
        }
    }

    /** Ever smaller, until it is no longer refused. */
    private void size() throws SQLException {
        assertThat(plans(" ".repeat(32 << 20))).isFalse();
        List<IntFunction<String>> statements = List.of(
                n -> String.join("", WHERE, "user_id = 1 AND order_id = 1 AND note = '", "x".repeat(60 * n), "'"),
                n -> WHERE + "user_id IN (1" + ",2".repeat(n) + ")",
                n -> INSERT + "(1,1)" + ",(2,3)".repeat(n),
                n -> "SELECT 1 FROM t_order JOIN t_review ON stars = qty WHERE qty IN (1" + ",2".repeat(n) + ")",
                n -> WHERE + "qty = 1" + " OR user_id = 1".repeat(n));
        for (IntFunction<String> statement : statements) {
            int size = 500_000;
            while (!plans(statement.apply(size))) {
                size = size * 3 / 4;
            }
            assertThat(size).as(statement.apply(1)).isBetween(10_000, 499_999);
        }
    }

    /** Configurations and scripts that would fill this heap. */
    private void files() {
        String tables = "rules:\n- !SHARDING\n  tables:\n";
        for (String yaml : List.of(
                "x-list: [" + "1,".repeat(990_000) + "1]",
                tables + Shapes.items("    t#: {actualDataNodes: 'ds.t#_${0..99999}'}", "\n", 10),
                tables + "    t: {actualDataNodes: 'ds.t_${(0..99999).collect{0..99999}}'}",
                tables + "    t: {actualDataNodes: \"ds.${'%1$sa'..'%1$s\u9999'}\"}".formatted("x".repeat(10_000)))) {
            Kerf.Builder builder = Kerf.builder().yaml("dataSources: {ds: {url: 'jdbc:h2:mem:'}}\n" + yaml);
            assertThatThrownBy(builder::build).hasMessageMatching("(?s).*(this Java heap|steps|longer than).*");
        }
        Reader endless = new Reader() {
            @Override
            public int read(char[] into, int offset, int length) {
                Arrays.fill(into, offset, offset + length, '\u9999');
                return length;
            }

            @Override
            public void close() {}
        };
        assertThatThrownBy(() -> new SqlScript(endless, connection).next()).hasMessageContaining("-Xmx");
    }

    private void retention() throws SQLException {
        assertLevelsOff(5000, i -> WHERE + "user_id = 1 AND order_id = " + i);
        assertLevelsOff(
                3000, i -> "PREVIEW SELECT qty AS a%d FROM t_order /* %<d */ WHERE user_id = ? ORDER BY 1, qty + %<d"
                        .formatted(i));
        assertLevelsOff(200, i -> "PREVIEW " + INSERT + Shapes.items("(?, ?)", ", ", i));
        // A short text with a large plan.
        Attempt.run(connection, "CREATE TABLE t_memo (memo_id INT, " + Shapes.items("c# INT", ", ", 400) + ")");
        for (String value : List.of("1", "?")) {
            assertLevelsOff(40, i -> "PREVIEW SELECT * FROM t_memo a JOIN t_memo b ON a.c1 = b.c2 WHERE a.c%d = %s"
                    .formatted(i, value));
        }
    }

    /** The first statements fill the caches, and as many again must add next to nothing. */
    private void assertLevelsOff(int count, IntFunction<String> sql) throws SQLException {
        long half = 0;
        for (int i = 1; i <= 2 * count; i++) {
            Attempt.run(connection, sql.apply(i));
            half = i == count ? retained() : half;
        }
        assertThat(retained() - half).as(sql.apply(1)).isLessThan(1 << 20);
    }

    private static long retained() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }
}
