package example.crc;

import io.kerf.testkit.TestShards;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

class CrcAlgorithmTest {
    private static final String RULES = """
            rules:
            - !SHARDING
              tables:
                t:
                  actualDataNodes: ds_${0..1}.t
                  databaseStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: crc}}
              shardingAlgorithms:
                crc: {type: CRC32}
            """;

    @Test
    void aKeyHasOneShardHoweverItIsWritten() throws SQLException {
        try (TestShards shards = TestShards.start(2, RULES)) {
            shards.assertAgrees("CREATE TABLE t (id INT PRIMARY KEY)");
            shards.assertAgrees("INSERT INTO t VALUES (1), (2), (3), (4), (5)");
            shards.assertRoutes("SELECT * FROM t WHERE id IN (1, '01')", "ds_1");
            shards.assertRoutes("SELECT * FROM t WHERE id = 4", "ds_0");
            shards.assertAgreesInOrder("SELECT id FROM t WHERE id BETWEEN 2 AND 5 ORDER BY id");
        }
    }
}
