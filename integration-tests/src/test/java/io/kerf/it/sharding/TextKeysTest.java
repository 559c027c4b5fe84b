package io.kerf.it.sharding;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Text keys under MariaDB's usual collation, which ignores case, accents and trailing spaces. */
class TextKeysTest {
    private static final String SELECT = "SELECT code FROM t WHERE code = ?";

    private static Twin start(String props, String column) throws SQLException {
        Twin twin = Twin.start(Backend.MARIADB, 2, """
                rules:
                - !SHARDING
                  autoTables: {t: {shardingStrategy: {standard: {shardingColumn: code, shardingAlgorithmName: a}}}}
                  shardingAlgorithms: {a: {type: HASH_MOD, props: {sharding-count: 6}}}
                props: {%s}
                """.formatted(props));
        twin.execute(
                "CREATE TABLE t (code VARCHAR(9) " + column + ", n INT)",
                "INSERT INTO t (code) VALUES ('VIP'), ('été'), ('100'), ('0100')");
        return twin;
    }

    @Test
    void aUniqueKeyIsSoughtAtHomeFirstAndThenEverywhere() throws SQLException {
        try (Twin twin = start("application-unique-keys: t(code)", "PRIMARY KEY")) {
            for (Object code : List.of("VIP", "vip", "VIP ", "ETE", "absent", 100)) {
                twin.assertSame(SELECT, code);
            }
            twin.assertSame("UPDATE t SET n = 1 WHERE code = 'vip'");
            List<List<Object>> plan = twin.preview(SELECT, "VIP");
            assertThat(plan.toString()).contains("t_0", "t_1", "t_2", "t_3", "t_4", "t_5");
            assertThat(plan.get(0).toString()).contains("t_" + "VIP".hashCode() % 6, "first shard alone");
        }
    }

    @Test
    void aKeyThatIsNotUniqueIsSoughtEverywhere() throws SQLException {
        try (Twin twin = start("", "")) {
            twin.execute("INSERT INTO t (code) VALUES ('vip'), ('Vip')");
            twin.assertSame(SELECT, "VIP");
            assertThat(twin.preview(SELECT, "VIP").toString()).doesNotContain("first shard alone");
        }
    }

    @Test
    void anExactKeyReachesOneShardButANumberReachesAll() throws SQLException {
        try (Twin declared = start("exact-text-keys: t(code)", "PRIMARY KEY");
                Twin collated = start("", "COLLATE utf8mb4_nopad_bin PRIMARY KEY")) {
            for (Twin twin : List.of(declared, collated)) {
                assertThat(twin.ranOn(SELECT, "VIP")).hasSize(1);
                twin.assertSame(SELECT, "VIP");
                twin.assertSame(SELECT, 100);
                twin.assertSame("SELECT a.code FROM t a JOIN t b ON a.code = b.code");
            }
        }
    }
}
