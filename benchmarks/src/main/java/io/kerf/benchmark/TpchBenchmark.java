package io.kerf.benchmark;

import io.trino.tpch.TpchColumn;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/**
 * Times the 22 TPC-H queries through Kerf and on one database with the same indexes, in alternating turns, and compares
 * their answers. The rows and the queries are those of the library io.trino.tpch.
 */
final class TpchBenchmark {
    private static final double SCALE = 0.02;
    private static final int WARM_UP_ROUNDS = 3;
    private static final List<String> DATABASES = List.of("tpch_one", "tpch_0", "tpch_1");
    /** The first column of each is its sharding key. */
    private static final Map<String, String> PRIMARY_KEYS = Map.of(
            "customer",
            "c_custkey",
            "orders",
            "o_orderkey",
            "lineitem",
            "l_orderkey, l_linenumber",
            "part",
            "p_partkey",
            "partsupp",
            "ps_partkey, ps_suppkey",
            "supplier",
            "s_suppkey",
            "nation",
            "n_nationkey",
            "region",
            "r_regionkey");

    private static final List<String> INDEXES = List.of(
            "customer (c_nationkey)",
            "orders (o_custkey)",
            "orders (o_orderdate)",
            "lineitem (l_partkey, l_suppkey)",
            "lineitem (l_suppkey)",
            "lineitem (l_shipdate)",
            "partsupp (ps_suppkey)",
            "supplier (s_nationkey)",
            "nation (n_regionkey)");

    private final String server;
    private final boolean postgres;

    private TpchBenchmark(String server) {
        this.server = server;
        this.postgres = server.startsWith("jdbc:postgresql");
    }

    static void measure(Server server) throws SQLException, IOException {
        TpchBenchmark benchmark = new TpchBenchmark(server.home(0));
        for (String database : DATABASES) {
            server.create(database);
        }
        Path configuration = Files.writeString(Options.file("tpch.yaml"), benchmark.configuration());
        try (Connection one = Server.connect(benchmark.url(0));
                Connection kerf = DriverManager.getConnection("jdbc:kerf:absolutepath:" + configuration)) {
            benchmark.load(List.of(one, kerf), SCALE);
            System.out.println("TPC-H on " + server.label);
            if (!benchmark.measure(one, kerf, Options.rounds(9))) {
                throw new SQLException("An answer differs from that of one database");
            }
        }
    }

    private String url(int database) {
        return server.substring(0, server.lastIndexOf('/') + 1) + DATABASES.get(database);
    }

    private String configuration() {
        StringBuilder tables = new StringBuilder();
        StringBuilder algorithms = new StringBuilder();
        for (String table : List.of("customer", "orders", "lineitem", "part", "partsupp", "supplier")) {
            String key = Objects.requireNonNull(PRIMARY_KEYS.get(table)).replaceFirst(",.*", "");
            tables.append(
                    "    %1$s:\n      actualDataNodes: ds_${0..1}.%1$s\n      databaseStrategy: {standard: {shardingColumn: %2$s, shardingAlgorithmName: by_%1$s}}\n"
                            .formatted(table, key));
            algorithms.append(
                    "    by_%s: {type: INLINE, props: {algorithm-expression: 'ds_${%s %% 2}', allow-range-query-with-inline-sharding: true}}\n"
                            .formatted(table, key));
        }
        return """
                dataSources:
                  ds_0: {url: '%1$s', username: %3$s, password: '%4$s'}
                  ds_1: {url: '%2$s', username: %3$s, password: '%4$s'}
                rules:
                - !BROADCAST
                  tables: [nation, region]
                - !SHARDING
                  bindingTables: ['orders,lineitem']
                  tables:
                %5$s  shardingAlgorithms:
                %6$s""".formatted(url(1), url(2), Options.USER, Options.password(), tables, algorithms);
    }

    private void load(List<Connection> both, double scale) throws SQLException {
        for (Connection connection : both) {
            for (TpchTable<?> table : TpchTable.getTables()) {
                load(connection, table, scale);
            }
            for (int i = 0; i < INDEXES.size(); i++) {
                Server.execute(connection, "CREATE INDEX index_" + i + " ON " + INDEXES.get(i));
            }
        }
        for (int database = 0; database < DATABASES.size(); database++) {
            try (Connection connection = Server.connect(url(database))) {
                Server.execute(
                        connection,
                        postgres ? "VACUUM ANALYZE" : "ANALYZE TABLE " + String.join(", ", PRIMARY_KEYS.keySet()));
            }
        }
    }

    private static <E extends TpchEntity> void load(Connection connection, TpchTable<E> table, double scale)
            throws SQLException {
        String name = table.getTableName();
        Server.execute(
                connection,
                table.getColumns().stream()
                        .map(column -> column.getColumnName() + " " + type(column) + " NOT NULL, ")
                        .collect(Collectors.joining(
                                "", "CREATE TABLE " + name + " (", "PRIMARY KEY (" + PRIMARY_KEYS.get(name) + "))")));
        List<String> rows = new ArrayList<>();
        for (Iterator<E> all = table.createGenerator(scale, 1, 1).iterator(); all.hasNext(); ) {
            E row = all.next();
            rows.add(table.getColumns().stream()
                    .map(column -> literal(column, row))
                    .collect(Collectors.joining(", ", "(", ")")));
            if (rows.size() == 1000 || !all.hasNext()) {
                Server.execute(connection, "INSERT INTO " + name + " VALUES " + String.join(", ", rows));
                rows.clear();
            }
        }
    }

    private static String type(TpchColumn<?> column) {
        return switch (column.getType().getBase()) {
            case INTEGER, IDENTIFIER -> "INT";
            case DATE -> "DATE";
            case DOUBLE -> "DECIMAL(15,2)";
            case VARCHAR -> "VARCHAR(" + column.getType().getPrecision().orElseThrow() + ")";
        };
    }

    private static <E extends TpchEntity> String literal(TpchColumn<E> column, E row) {
        return switch (column.getType().getBase()) {
            case INTEGER -> Integer.toString(column.getInteger(row));
            case IDENTIFIER -> Long.toString(column.getIdentifier(row));
            case DATE -> "'" + LocalDate.ofEpochDay(column.getDate(row)) + "'";
            case DOUBLE ->
                BigDecimal.valueOf(column.getDouble(row))
                        .setScale(2, RoundingMode.HALF_UP)
                        .toString();
            case VARCHAR -> "'" + column.getString(row).replace("'", "''") + "'";
        };
    }

    /** In a spelling that both servers take. The view of query 15 becomes a CTE. */
    private static String query(int number) throws IOException {
        try (InputStream in =
                Objects.requireNonNull(TpchTable.class.getResourceAsStream("queries/q" + number + ".sql"))) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8)
                    .replaceAll("--.*", "")
                    .replaceAll("\\s+", " ")
                    .replaceFirst("CREATE OR REPLACE VIEW revenue AS (.*?);", "WITH revenue AS ($1)")
                    .replace("count(o_orderkey) FROM", "count(o_orderkey) AS c_count FROM")
                    .replace("c_orders (c_custkey, c_count)", "c_orders")
                    .replaceAll("decimal '([0-9.]+)'", "$1")
                    .replace(";", "");
        }
    }

    private boolean measure(Connection one, Connection kerf, int rounds) throws SQLException, IOException {
        double[][][] millis = new double[22][2][rounds];
        boolean[] wrong = new boolean[22];
        int[] rows = new int[22];
        for (int round = -WARM_UP_ROUNDS; round < rounds; round++) {
            for (int query = 0; query < 22; query++) {
                String sql = query(query + 1);
                List<List<String>> answers = new ArrayList<>();
                for (int turn = 0; turn < 2; turn++) {
                    int subject = (round + turn) & 1;
                    long start = System.nanoTime();
                    answers.add(answer(subject == 0 ? one : kerf, sql));
                    millis[query][subject][Math.max(round, 0)] = (System.nanoTime() - start) / 1e6;
                }
                wrong[query] |= !answers.get(0).equals(answers.get(1));
                rows[query] = answers.get(0).size() - 1;
            }
        }
        System.out.println("query   rows   one ms  Kerf ms   ratio");
        double logs = 0;
        int right = 0;
        for (int query = 0; query < 22; query++) {
            double alone = median(millis[query][0]);
            double sharded = median(millis[query][1]);
            logs += Math.log(sharded / alone);
            right += wrong[query] ? 0 : 1;
            System.out.printf(
                    Locale.ROOT,
                    "%5d %6d %8.1f %8.1f %7.2f%s%n",
                    query + 1,
                    rows[query],
                    alone,
                    sharded,
                    sharded / alone,
                    wrong[query] ? "  WRONG" : "");
        }
        System.out.printf(
                Locale.ROOT,
                "%d of 22 right; geometric mean %.2f times one database (medians of %d rounds)%n",
                right,
                Math.exp(logs / 22),
                rounds);
        return right == 22;
    }

    /** The labels, and then the rows in their order, digit for digit. */
    private static List<String> answer(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet results = statement.executeQuery(sql)) {
            int width = results.getMetaData().getColumnCount();
            StringJoiner labels = new StringJoiner("|");
            for (int i = 1; i <= width; i++) {
                labels.add(results.getMetaData().getColumnLabel(i));
            }
            List<String> lines = new ArrayList<>(List.of(labels.toString()));
            while (results.next()) {
                StringJoiner line = new StringJoiner("|");
                for (int i = 1; i <= width; i++) {
                    line.add(results.getString(i));
                }
                lines.add(line.toString());
            }
            return lines;
        }
    }

    private static double median(double[] values) {
        return Arrays.stream(values).sorted().toArray()[values.length / 2];
    }
}
