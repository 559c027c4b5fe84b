package io.kerf.it.federation;

import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Five small tables of one shape, each sharded, broadcast or single as a seed decides. */
final class RandomLayout {
    static final List<String> TABLES = List.of("ta", "tb", "tc", "td", "te");
    static final List<String> WORDS = List.of("ant", "Ant", "ANT", "bee", "Bee", "cat", "Dog", "é", "", "o''x");

    private final Random random;
    private final int sources;
    private final StringBuilder tables = new StringBuilder();
    private final StringBuilder algorithms = new StringBuilder();
    private final List<String> broadcast = new ArrayList<>();
    private final List<String> single = new ArrayList<>();
    private final List<String> sharded = new ArrayList<>();

    private RandomLayout(long seed) {
        random = new Random(seed * 7919 + 1);
        sources = 2 + random.nextInt(2);
    }

    /** All, or the one that {@code -Dkerf.backend} names. */
    static List<Backend> backends() {
        String name = System.getProperty("kerf.backend");
        return name == null ? List.of(Backend.values()) : List.of(Backend.valueOf(name));
    }

    /** The caller closes it. */
    static Twin start(Backend backend, long seed) throws SQLException {
        RandomLayout layout = new RandomLayout(seed);
        Twin twin = Twin.start(backend, layout.sources, layout.rules(seed));
        for (String table : TABLES) {
            twin.execute("CREATE TABLE " + table
                    + " (id INT NOT NULL, k INT NOT NULL, n INT, m DECIMAL(6,2), s VARCHAR(8), w VARCHAR(8) NOT NULL, "
                    + table + "_own INT, PRIMARY KEY (id))");
            int rows = layout.random.nextInt(12) == 0 ? 0 : 4 + layout.random.nextInt(14);
            if (rows > 0) {
                twin.execute("INSERT INTO " + table + " VALUES "
                        + IntStream.rangeClosed(1, rows).mapToObj(layout::row).collect(Collectors.joining(", ")));
            }
        }
        return twin;
    }

    private String row(int id) {
        return "(%d, %d, %s, %s, %s, %s, %s)"
                .formatted(
                        id,
                        1 + random.nextInt(7),
                        orNull(random.nextInt(10)),
                        orNull(random.nextInt(6) + "." + 25 * random.nextInt(4)),
                        orNull(word()),
                        word(),
                        orNull(random.nextInt(5)));
    }

    private String word() {
        return "'" + WORDS.get(random.nextInt(WORDS.size())) + "'";
    }

    private Object orNull(Object value) {
        return random.nextInt(5) == 0 ? "NULL" : value;
    }

    private String rules(long seed) {
        // Most tables share a way of sharding, so that many joins are co-located.
        int usual = random.nextInt(4);
        for (String table : TABLES) {
            int kind = table.equals("ta") || random.nextInt(5) < 2 ? usual : random.nextInt(8);
            switch (kind) {
                case 0 -> shard(table, "k", null, 1);
                case 1 -> shard(table, "k", "k", 2);
                case 2 -> shard(table, "k", "id", 2);
                case 3 -> shard(table, "id", "id", 3);
                case 4 -> hash(table);
                case 5, 6 -> single.add("ds_" + random.nextInt(sources) + "." + table);
                default -> broadcast.add(table);
            }
        }
        return "rules:\n- !SHARDING\n  tables:\n" + tables + "  shardingAlgorithms:\n" + algorithms
                + (broadcast.isEmpty() ? "" : "- !BROADCAST\n  tables: " + broadcast + "\n")
                + (single.isEmpty() ? "" : "- !SINGLE\n  tables: " + single + "\n")
                + "props:\n  application-unique-keys: "
                + sharded.stream().map(table -> table + "(id)").collect(Collectors.joining(", ")) + "\n"
                + (seed % 3 == 0 ? "sqlFederation: {maxInlineBytes: 0}\n" : "");
    }

    private void shard(String table, String sourceKey, String tableKey, int count) {
        sharded.add(table);
        tables.append("    %s:\n      actualDataNodes: ds_${0..%d}.%s\n"
                .formatted(table, sources - 1, count == 1 ? table : table + "_${0.." + (count - 1) + "}"));
        strategy("database", table, sourceKey, "ds_${" + sourceKey + " % " + sources + "}");
        if (tableKey != null) {
            strategy("table", table, tableKey, table + "_${" + tableKey + " % " + count + "}");
        }
    }

    private void hash(String table) {
        sharded.add(table);
        tables.append("    %s:\n      actualDataNodes: ds_${0..%d}.%s\n".formatted(table, sources - 1, table));
        strategy("database", table, "w", "ds_${Math.abs(w.hashCode()) % " + sources + "}");
    }

    private void strategy(String level, String table, String column, String expression) {
        tables.append("      %sStrategy: {standard: {shardingColumn: %s, shardingAlgorithmName: %s_%s}}\n"
                .formatted(level, column, table, level));
        algorithms.append(
                "    %s_%s: {type: INLINE, props: {algorithm-expression: '%s', allow-range-query-with-inline-sharding: true}}\n"
                        .formatted(table, level, expression));
    }
}
