package io.kerf.benchmark;

import com.sun.management.ThreadMXBean;
import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** What large statements cost at the usual size and ten times it, and what many distinct ones leave in the heap. */
final class Limits {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final String WHERE = "SELECT v FROM t WHERE %s";
    private static final String INSERT = "INSERT INTO t (id, v) VALUES %s";

    /** In an item, {@code #} stands for a number or a parameter. */
    private record Chain(String name, int usual, String frame, String item, String between) {}

    private static final List<Chain> CHAINS = List.of(
            new Chain("INSERT, rows", 1000, INSERT, "(#, #)", ", "),
            new Chain("IN list", 5000, WHERE.formatted("id IN (%s)"), "#", ", "),
            new Chain("ORs", 1000, WHERE, "t.id = #", " OR "),
            new Chain("ANDed OR-pairs", 40, WHERE, "(id = # OR id = 0)", " AND "),
            new Chain("Columns", 100, "SELECT %s FROM t ORDER BY id", "v + #", ", "));

    private interface Work {
        void run() throws SQLException;
    }

    private record Cost(long nanos, long bytes) {
        static Cost of(Work work) throws SQLException {
            long nanos = THREADS.getCurrentThreadCpuTime();
            long bytes = THREADS.getCurrentThreadAllocatedBytes();
            work.run();
            return new Cost(
                    THREADS.getCurrentThreadCpuTime() - nanos, THREADS.getCurrentThreadAllocatedBytes() - bytes);
        }

        static String median(List<Cost> costs) {
            Cost cost = costs.stream()
                    .sorted(Comparator.comparingLong(Cost::nanos))
                    .toList()
                    .get(costs.size() / 2);
            return "%.2f ms, %.2f MB".formatted(cost.nanos / 1e6, cost.bytes / 1e6);
        }
    }

    private final Connection connection;
    private final int rounds = Options.rounds(9);
    private int texts;

    private Limits(Connection connection) {
        this.connection = connection;
    }

    static void measure() throws SQLException {
        String yaml = """
                dataSources:
                  ds_0: {jdbcUrl: '%s'}
                  ds_1: {jdbcUrl: '%s'}
                rules:
                - !SHARDING
                  autoTables:
                    t:
                      actualDataSources: ds_0,ds_1
                      shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: mod_8}}
                  shardingAlgorithms:
                    mod_8: {type: MOD, props: {sharding-count: 8}}
                """.formatted(Server.H2.create("limits_0"), Server.H2.create("limits_1"));
        try (KerfDataSource kerf = Kerf.builder().yaml(yaml).build();
                Connection connection = kerf.getConnection()) {
            Server.execute(connection, "CREATE TABLE t (id INT PRIMARY KEY, v INT)");
            connection.setAutoCommit(false);
            Limits limits = new Limits(connection);
            limits.growth();
            limits.retention();
        }
    }

    static String items(String item, String between, int count) {
        return IntStream.rangeClosed(1, count)
                .mapToObj(i -> item.replace("#", Integer.toString(i)))
                .collect(Collectors.joining(between));
    }

    /** The serial collector leaves dead objects in up to 5% of its old space, but for each fourth collection. */
    static double retainedMegabytes() {
        long least = Long.MAX_VALUE;
        for (int i = 0; i < 4; i++) {
            System.gc();
            least = Math.min(
                    least,
                    ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
        }
        return least / 1e6;
    }

    private void growth() throws SQLException {
        System.out.println(
                "\n| Statement | Size | Literal, first run | Literal, again | Prepared, first run | Prepared, again |");
        System.out.println("|---|---|---|---|---|---|");
        for (Chain chain : CHAINS) {
            // Once to warm up.
            preview(chain, 10 * chain.usual(), false);
            for (int size : List.of(chain.usual(), 10 * chain.usual())) {
                System.out.printf(
                        "| %s | %,d | %s | %s |%n",
                        chain.name(), size, preview(chain, size, false), preview(chain, size, true));
            }
        }
        System.out.println("\n| With H2's own work | Size | Literal | Prepared |\n|---|---|---|---|");
        batch(10_000, false);
        for (int size : List.of(1000, 10_000)) {
            System.out.printf("| Batch of INSERTs | %,d | %s | %s |%n", size, batch(size, false), batch(size, true));
        }
    }

    /** PREVIEW does all but send the statement, which leaves the database's cost out. */
    private String preview(Chain chain, int size, boolean prepared) throws SQLException {
        String sql = chain.frame()
                .formatted(items(prepared ? chain.item().replace('#', '?') : chain.item(), chain.between(), size));
        List<Cost> first = new ArrayList<>();
        List<Cost> again = new ArrayList<>();
        for (int round = 0; round < rounds; round++) {
            String fresh = "PREVIEW " + sql + " -- " + texts++;
            first.add(Cost.of(() -> execute(fresh, prepared)));
            again.add(Cost.of(() -> execute(fresh, prepared)));
        }
        return Cost.median(first) + " | " + Cost.median(again);
    }

    private void execute(String sql, boolean prepared) throws SQLException {
        if (!prepared) {
            Server.execute(connection, sql);
            return;
        }
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int at = sql.indexOf('?'), i = 1; at >= 0; at = sql.indexOf('?', at + 1), i++) {
                statement.setInt(i, i);
            }
            statement.execute();
        }
    }

    private String batch(int size, boolean prepared) throws SQLException {
        List<Cost> costs = new ArrayList<>();
        for (int round = 0; round < rounds; round++) {
            try (Statement plain = connection.createStatement();
                    PreparedStatement insert = connection.prepareStatement(INSERT.formatted("(?, 0)"))) {
                for (int row = 0; row < size; row++) {
                    if (prepared) {
                        insert.setInt(1, row);
                        insert.addBatch();
                    } else {
                        plain.addBatch(INSERT.formatted("(" + row + ", 0)"));
                    }
                }
                costs.add(Cost.of(prepared ? insert::executeBatch : plain::executeBatch));
            }
            connection.rollback();
        }
        return Cost.median(costs);
    }

    private void retention() throws SQLException {
        System.out.println("\n| Distinct statements | Count | Heap after GC at each fifth, MB |\n|---|---|---|");
        retain("Literals", 1_000_000, false, i -> WHERE.formatted("id = " + i));
        retain("Aliases and comments", 100_000, false, i -> "SELECT v AS a%d FROM t /* %<d */ WHERE id = 1"
                .formatted(i));
        retain("Prepared texts", 100_000, true, i -> WHERE.formatted("id = ? AND v <> " + i));
        retain("ORDER BY ordinals", 25_000, false, i -> "SELECT id, v FROM t ORDER BY %d, v + %d"
                .formatted(1 + i % 2, i));
        retain(
                "Literal INSERTs of each length",
                3000,
                false,
                i -> "PREVIEW " + INSERT.formatted(items("(#, 0)", ", ", i)));
        retain(
                "Prepared INSERTs of each length",
                3000,
                true,
                i -> "PREVIEW " + INSERT.formatted(items("(?, ?)", ", ", i)));
    }

    private void retain(String name, int count, boolean prepared, IntFunction<String> sql) throws SQLException {
        StringJoiner heap = new StringJoiner(", ");
        for (int i = 1; i <= count; i++) {
            execute(sql.apply(i), prepared);
            if (i % (count / 5) == 0) {
                heap.add("%.1f".formatted(retainedMegabytes()));
            }
        }
        System.out.printf("| %s | %,d | %s |%n", name, count, heap);
    }
}
