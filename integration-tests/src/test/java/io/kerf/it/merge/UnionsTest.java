package io.kerf.it.merge;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Eight shards on two sources are asked by three statements. */
class UnionsTest {
    private static final String RULES = """
            rules:
            - !SHARDING
              autoTables:
                t: {actualDataSources: 'ds_0,ds_1', shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: eight}}}
              shardingAlgorithms:
                eight: {type: MOD, props: {sharding-count: 8}}
            """;

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void theShardsOfASourceShareARoundTrip(Backend backend) throws SQLException {
        try (Twin twin = Twin.start(backend, 2, RULES)) {
            twin.execute(
                    "CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT)",
                    IntStream.range(0, 50)
                            .mapToObj(id -> "(%d, %d, %d)".formatted(id, id % 7, id % 3))
                            .collect(Collectors.joining(", ", "INSERT INTO t VALUES ", "")));
            for (String sql : List.of(
                    "SELECT * FROM t WHERE a > ? ORDER BY id",
                    "SELECT x.*, a + b AS n FROM t x WHERE a > ? ORDER BY b DESC, id LIMIT 5 OFFSET 3",
                    "SELECT COUNT(*), SUM(a), AVG(b), MAX(a) FROM t WHERE a > ?",
                    "SELECT a, COUNT(DISTINCT b) FROM t WHERE a > ? GROUP BY a ORDER BY 1",
                    "SELECT DISTINCT b FROM t WHERE a > ? ORDER BY b")) {
                twin.assertSameInOrder(sql, 1);
                assertThat(twin.preview(sql, 1)).as(sql).hasSize(3);
            }
            twin.assertSameInOrder("SELECT a, COUNT(*) FROM t GROUP BY a ORDER BY a LIMIT 3");
            if (backend == Backend.POSTGRESQL) {
                twin.assertSame("SELECT x, NULL, 'a' FROM t x");
                twin.assertSame("SELECT id, NULL, 'a', ARRAY[a], ROW(a, b), to_json(a) FROM t");
                twin.assertSameInOrder("SELECT DISTINCT ON (a) a, id FROM t ORDER BY a, id DESC");
            }

            Twin.execute(twin.source(1), "ALTER TABLE t_3 RENAME COLUMN a TO old");
            for (String step :
                    List.of("ALTER TABLE t_3 ADD a INT", "UPDATE t_3 SET a = old", "ALTER TABLE t_3 DROP COLUMN old")) {
                Twin.execute(twin.source(1), step);
            }
            // That shard now has its columns in another order.
            twin.assertSame("SELECT * FROM t");
        }
    }
}
