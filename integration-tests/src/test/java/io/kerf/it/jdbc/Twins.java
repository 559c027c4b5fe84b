package io.kerf.it.jdbc;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/**
 * The same logical database twice: behind Kerf on two sources, and unsharded. Its tables item, part and ticket have
 * four shards by id, which Kerf generates for ticket; colour is broadcast. Each pool has one connection, so that a leak shows at once.
 */
final class Twins implements AutoCloseable {
    static final String NAME = "logical_shop";

    final Drivers driver;
    final List<String> shardUrls;
    final KerfDataSource dataSource;
    final Connection kerf;
    final Connection direct;

    Twins(Drivers driver) throws SQLException {
        this.driver = driver;
        shardUrls = List.of(driver.createDatabase(), driver.createDatabase());
        dataSource = Kerf.builder().yaml(yaml(driver, shardUrls)).build();
        kerf = dataSource.getConnection();
        direct = driver.backend.connect(driver.createDatabase());
    }

    static String yaml(Drivers driver, List<String> urls) {
        StringBuilder yaml = new StringBuilder("databaseName: " + NAME + "\ndataSources:\n");
        for (int i = 0; i < urls.size(); i++) {
            yaml.append(
                    "  ds_%d: {jdbcUrl: '%s', username: %s, password: %s, maximumPoolSize: 1, connectionTimeout: 3000}\n"
                            .formatted(i, urls.get(i), driver.backend.user(), driver.backend.password()));
        }
        return yaml + """
                rules:
                - !SHARDING
                  autoTables:
                    item:
                      actualDataSources: ds_0,ds_1
                      shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: four}}
                    part:
                      actualDataSources: ds_0,ds_1
                      shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: four}}
                    ticket:
                      actualDataSources: ds_0,ds_1
                      shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: four}}
                      keyGenerateStrategy: {column: id, keyGeneratorName: flakes}
                  keyGenerators:
                    flakes: {type: SNOWFLAKE}
                  bindingTables: ['item,part']
                  shardingAlgorithms:
                    four: {type: MOD, props: {sharding-count: 4}}
                - !BROADCAST
                  tables: [colour]
                """;
    }

    /** Twins with item(id, name), whose ids run from 1. */
    static Twins withItems(Drivers driver, int count) throws SQLException {
        Twins twins = new Twins(driver);
        twins.execute("CREATE TABLE item (id INT PRIMARY KEY, name VARCHAR(40))");
        for (int id = 1; id <= count; id++) {
            twins.execute("INSERT INTO item (id, name) VALUES (" + id + ", 'item " + id + "')");
        }
        return twins;
    }

    void execute(String... statements) throws SQLException {
        Queries.run(direct, statements);
        Queries.run(kerf, statements);
    }

    void onShard(int index, String... statements) throws SQLException {
        try (Connection shard = driver.backend.connect(shardUrls.get(index))) {
            Queries.run(shard, statements);
        }
    }

    interface Script {
        void play(Connection connection, Transcript seen) throws Exception;
    }

    /** Plays a script on both, and requires that it sees the same. Gives what it saw. */
    List<String> compare(Script script) throws Exception {
        Transcript expected = new Transcript();
        script.play(direct, expected);
        Transcript found = new Transcript();
        script.play(kerf, found);
        org.assertj.core.api.Assertions.assertThat(found.lines).isNotEmpty().containsExactlyElementsOf(expected.lines);
        return found.lines;
    }

    @Override
    public void close() throws SQLException {
        try (dataSource;
                kerf;
                direct) {}
    }
}
