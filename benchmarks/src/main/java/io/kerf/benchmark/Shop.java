package io.kerf.benchmark;

import com.zaxxer.hikari.HikariDataSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** Two sources of as many tables as are asked for. Purchases are read, and receipts are written. */
final class Shop implements AutoCloseable {
    static final String PURCHASE = "purchase";
    static final String RECEIPT = "receipt";
    private static final int POOL = 16;
    private static final String COLUMNS =
            " (id BIGINT PRIMARY KEY, customer BIGINT, placed INT, kind INT, price INT, remark VARCHAR(40))";

    /** Gives the URL of an empty database. */
    interface Databases {
        String create(String name) throws SQLException;
    }

    private final String name;
    private final int tables;
    private final int rows;
    private final List<HikariDataSource> pools = new ArrayList<>();
    private final List<String> sharded = new ArrayList<>();

    /** The number of rows must be a multiple of {@link Workloads#BATCH}. */
    Shop(Databases databases, String name, int tablesPerSource, int rows) throws Exception {
        this.name = name;
        this.tables = tablesPerSource;
        this.rows = rows;
        for (int source = 0; source < 2; source++) {
            HikariDataSource pool = new HikariDataSource();
            pool.setJdbcUrl(databases.create(name + "_" + source));
            pool.setUsername(Options.USER);
            pool.setPassword(Options.password());
            pool.setMaximumPoolSize(POOL);
            pool.setMinimumIdle(1);
            pools.add(pool);
        }
        add(PURCHASE);
        try (Held held = new Held(byHand())) {
            Workloads.batches(held, PURCHASE).run(0, rows / Workloads.BATCH);
        }
    }

    /** Makes an empty sharded table. */
    void add(String table) throws SQLException {
        sharded.add(table);
        executeOnEach("CREATE TABLE " + table + COLUMNS, table);
    }

    /** Makes tables that have no rule, half of them on each source. */
    void addSingleTables(int count) throws SQLException {
        try (Held held = new Held(byHand())) {
            for (int i = 0; i < count; i++) {
                Server.execute(held.to(i % 2 * tables), "CREATE TABLE other_" + i + COLUMNS);
            }
        }
    }

    void executeOnEach(String sql, String table) throws SQLException {
        try (Held held = new Held(byHand())) {
            held.executeOnEach(sql, table);
        }
    }

    static long customer(long id) {
        return id % 10_007;
    }

    /** The n-th of a sequence that visits each id once in a scattered order, and then repeats. */
    long pick(long n) {
        return n * 104_729 % rows;
    }

    int rows() {
        return rows;
    }

    String url(int source) {
        return pools.get(source).getJdbcUrl();
    }

    Subject byHand() {
        return new Subject("by hand", List.of(pools.get(0)::getConnection, pools.get(1)::getConnection), tables);
    }

    Subject kerf() throws IOException, SQLException {
        return Subject.middleware("Kerf", "jdbc:kerf:absolutepath:" + configuration(url -> url));
    }

    /** By hand, Kerf and ShardingSphere. */
    List<Subject> subjects() throws IOException, SQLException {
        return List.of(
                byHand(),
                kerf(),
                Subject.middleware("ShardingSphere", "jdbc:shardingsphere:absolutepath:" + configuration(url -> url)));
    }

    /** Writes the file that both middlewares read, with the sources' URLs as another process needs them. */
    Path configuration(UnaryOperator<String> urls) throws IOException {
        StringBuilder yaml = new StringBuilder("databaseName: " + name + "\ndataSources:\n");
        for (int source = 0; source < 2; source++) {
            yaml.append("""
                      ds_%d:
                        dataSourceClassName: com.zaxxer.hikari.HikariDataSource
                        jdbcUrl: '%s'
                        username: %s
                        password: '%s'
                        maximumPoolSize: %d
                        minimumIdle: 1
                    """.formatted(source, urls.apply(url(source)), Options.USER, Options.password(), POOL));
        }
        StringBuilder rules = new StringBuilder();
        StringBuilder algorithms = new StringBuilder();
        for (String table : sharded) {
            rules.append("""
                        %1$s:
                          actualDataNodes: ds_${0..1}.%1$s_${0..%2$d}
                          databaseStrategy: {standard: {shardingColumn: customer, shardingAlgorithmName: by_customer}}
                          tableStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: %1$s_by_id}}
                    """.formatted(table, tables - 1));
            algorithms.append("    %1$s_by_id: {type: INLINE, props: {algorithm-expression: '%1$s_${id %% %2$d}'}}\n"
                    .formatted(table, tables));
        }
        yaml.append("""
                rules:
                - !SHARDING
                  tables:
                %s  shardingAlgorithms:
                    by_customer: {type: INLINE, props: {algorithm-expression: 'ds_${customer %% 2}'}}
                %s- !SINGLE
                  tables: ['*.*']
                props:
                  max-connections-size-per-query: 4
                  application-unique-keys: %s
                """.formatted(rules, algorithms, String.join("(id), ", sharded) + "(id)"));
        return Files.writeString(Options.file(name + ".yaml"), yaml);
    }

    @Override
    public void close() {
        pools.forEach(HikariDataSource::close);
    }
}
