package io.kerf.it.merge;

import io.kerf.it.support.Backend;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.function.UnaryOperator;

/** Two sources with two shards each, of rows whose ids run from 0 without a gap. */
record LargeTable(Backend backend, List<String> urls) {
    static final int ROWS = 40_000;
    static final int WIDTH = 2_000;

    static LargeTable fill(Backend backend, List<String> urls) throws SQLException {
        for (int shard = 0; shard < 4; shard++) {
            try (Connection connection = backend.connect(urls.get(shard % 2));
                    Statement statement = connection.createStatement()) {
                String numbers =
                        switch (backend) {
                            case MARIADB -> "(SELECT seq AS x FROM seq_%d_to_%d_step_4) AS n";
                            case POSTGRESQL -> "generate_series(%d, %d, 4) AS x";
                            case H2 -> "SYSTEM_RANGE(%d, %d, 4)";
                        };
                statement.execute("CREATE TABLE big_" + shard
                        + " (id INT PRIMARY KEY, n INT, flag BOOLEAN, seen TIMESTAMP, s VARCHAR(20))");
                statement.execute("INSERT INTO big_" + shard
                        + " SELECT x, FLOOR(x / 2), MOD(x, 3) = 0, TIMESTAMP '2020-01-02 03:04:05', 'é' FROM "
                        + numbers.formatted(shard, ROWS - 1));
            }
        }
        return new LargeTable(backend, urls);
    }

    LargeTable through(UnaryOperator<String> url) {
        return new LargeTable(backend, urls.stream().map(url).toList());
    }

    String yaml() {
        return """
                databaseName: shop
                dataSources:
                  ds_0: {url: '%1$s', username: %3$s, password: %4$s, maxPoolSize: 1}
                  ds_1: {url: '%2$s', username: %3$s, password: %4$s, maxPoolSize: 1}
                rules:
                - !SHARDING
                  tables:
                    big:
                      actualDataNodes: ds_0.big_0, ds_1.big_1, ds_0.big_2, ds_1.big_3
                      databaseStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: source}}
                      tableStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: table}}
                  shardingAlgorithms:
                    source: {type: INLINE, props: {algorithm-expression: 'ds_${id %% 2}'}}
                    table: {type: INLINE, props: {algorithm-expression: 'big_${id %% 4}'}}
                """.formatted(urls.get(0), urls.get(1), backend.user(), backend.password());
    }
}
