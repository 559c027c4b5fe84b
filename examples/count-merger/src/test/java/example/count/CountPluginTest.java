package example.count;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.kerf.testkit.TestShards;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

class CountPluginTest {
    private static final String RULES = """
            rules:
            - !SHARDING
              autoTables:
                t: {actualDataSources: 'ds_0, ds_1', shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: four}}}
              shardingAlgorithms:
                four: {type: MOD, props: {sharding-count: 4}}
            """;

    @Test
    void addsCountsAndLeavesTheRestToOthers() throws SQLException {
        try (TestShards shards = TestShards.start(2, RULES)) {
            shards.assertAgrees("CREATE TABLE t (id INT PRIMARY KEY, a INT)");
            shards.assertAgrees("INSERT INTO t VALUES (1, 1), (2, 1), (3, NULL), (4, 5), (5, 5)");
            assertEquals(
                    "add the counts",
                    shards.preview("SELECT COUNT(*) FROM t").get(0).merge());
            shards.assertAgrees("SELECT COUNT(*) FROM t");
            shards.assertAgrees("SELECT COUNT(a) AS n FROM t WHERE id > ?", 1);
            shards.assertAgrees("SELECT COUNT(DISTINCT a) FROM t");
            shards.assertAgrees("SELECT COUNT(*) FROM t GROUP BY a");
        }
    }
}
