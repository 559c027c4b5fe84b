package io.kerf.it.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.kerf.api.KerfPlugin;
import io.kerf.api.Registry;
import io.kerf.api.config.Settings;
import io.kerf.api.observe.DataFindings;
import io.kerf.api.observe.DataFindings.Kind;
import io.kerf.api.observe.DataProgress;
import io.kerf.api.place.ByColumn;
import io.kerf.api.place.LogicalTable;
import io.kerf.api.place.Placement;
import io.kerf.api.route.SQLRouter;
import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Shop;
import io.kerf.it.support.Twin;
import io.kerf.plugin.single.SinglePlugin;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class DataCheckTest {
    private static final String RULES = """
            rules:
            - !SHARDING
              autoTables:
                t: {shardingStrategy: {standard: {shardingColumn: k, shardingAlgorithmName: two}}}
                hashed: {shardingStrategy: {standard: {shardingColumn: k, shardingAlgorithmName: hash}}}
                named: {shardingStrategy: {standard: {shardingColumn: k, shardingAlgorithmName: hash}}}
                timed: {shardingStrategy: {standard: {shardingColumn: k, shardingAlgorithmName: days}}}
              shardingAlgorithms:
                two: {type: MOD, props: {sharding-count: 2}}
                hash: {type: HASH_MOD, props: {sharding-count: 2}}
                days: {type: AUTO_INTERVAL, props: {datetime-lower: '2024-01-01 00:00:00', datetime-upper: '2024-01-01 12:00:00', sharding-seconds: 86400}}
            - !BROADCAST
              tables: [copied, bag]
            props:
              application-unique-keys: t(id), t(mail, n)
            """;

    private static List<DataFindings> check(Twin twin) throws SQLException {
        return twin.kerf().checkData(progress -> {});
    }

    private static void on(Twin twin, int source, String... statements) throws SQLException {
        for (String sql : statements) {
            Twin.execute(twin.source(source), sql);
        }
    }

    private static List<String> said(List<DataFindings> all, String table, Kind kind) {
        return all.stream()
                .filter(found -> found.table().equals(table) && found.kind() == kind)
                .flatMap(found -> found.examples().stream())
                .map(text -> text.toLowerCase(Locale.ROOT))
                .toList();
    }

    @ParameterizedTest
    @EnumSource
    void theShopIsClean(Backend backend) throws SQLException {
        List<DataProgress> steps = new ArrayList<>();
        assertThat(Shop.shared(backend).kerf().checkData(steps::add)).isEmpty();
        assertThat(steps).extracting(DataProgress::table).contains("t_order", "t_product", "t_event", "t_coupon");
        assertThat(steps.get(steps.size() - 1).rows()).isPositive();
    }

    @ParameterizedTest
    @EnumSource
    void findsWhatWasDoneBehindKerfsBack(Backend backend) throws SQLException {
        try (Twin twin = Twin.start(backend, 2, RULES)) {
            String caseless =
                    switch (backend) {
                        case H2 -> "VARCHAR_IGNORECASE(20)";
                        case MARIADB -> "VARCHAR(20) COLLATE utf8mb4_general_ci";
                        case POSTGRESQL -> "VARCHAR(20) COLLATE caseless";
                    };
            for (int source = 0; source < 2; source++) {
                if (backend == Backend.POSTGRESQL) {
                    on(
                            twin,
                            source,
                            "CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false)");
                }
                on(
                        twin,
                        source,
                        "CREATE TABLE t_%d (id INT PRIMARY KEY, k INT, mail %s, n DECIMAL(5, 2))"
                                .formatted(source, caseless),
                        "CREATE TABLE hashed_%d (k BIGINT PRIMARY KEY)".formatted(source),
                        "CREATE TABLE named_%d (k %s)".formatted(source, caseless),
                        "CREATE TABLE timed_%d (k %s)"
                                .formatted(source, backend == Backend.MARIADB ? "DATETIME" : "TIMESTAMP"),
                        "CREATE TABLE copied (id INT PRIMARY KEY, name %s, f DOUBLE PRECISION)".formatted(caseless),
                        "CREATE TABLE bag (a INT, b VARCHAR(5))");
            }
            // The Integer -1 hashes to 1, the Long -2 to 1, and the Long -3 to 0.
            on(
                    twin,
                    0,
                    "INSERT INTO t_0 VALUES (1, 2, 'a', 1), (2, 2, NULL, 1)",
                    "INSERT INTO hashed_0 VALUES (-3), (4)",
                    "INSERT INTO named_0 VALUES ('b'), ('B')",
                    "INSERT INTO timed_0 VALUES ('2023-05-05 10:00:00')",
                    "INSERT INTO copied VALUES (1, 'x', 0.1), (2, 'y', NULL), (3, 'z', 1)",
                    "INSERT INTO bag VALUES (1, 'a'), (1, 'a'), (NULL, '')");
            on(
                    twin,
                    1,
                    "INSERT INTO t_1 VALUES (3, 1, 'a', 2), (4, 1, NULL, 1)",
                    "INSERT INTO hashed_1 VALUES (-1), (-2)",
                    "INSERT INTO named_1 VALUES ('a')",
                    "INSERT INTO copied VALUES (3, 'z', 1), (2, 'y', NULL), (1, 'x', 0.1)",
                    "INSERT INTO bag VALUES (NULL, ''), (1, 'a'), (1, 'a')");
            assertThat(check(twin)).isEmpty();

            on(
                    twin,
                    1,
                    "INSERT INTO t_1 VALUES (5, 8, 'A', 1), (1, 3, 'b', 1), (6, NULL, 'c', 1)",
                    "INSERT INTO hashed_1 VALUES (6)",
                    "INSERT INTO named_1 VALUES ('d')",
                    "INSERT INTO timed_1 VALUES ('2023-05-05 10:00:00')",
                    "UPDATE copied SET name = 'X' WHERE id = 1",
                    "DELETE FROM copied WHERE id = 3",
                    "INSERT INTO bag VALUES (1, 'a')",
                    "UPDATE bag SET b = NULL WHERE a IS NULL");
            List<DataFindings> found = check(twin);
            assertThat(said(found, "t", Kind.MISPLACED))
                    .containsExactlyInAnyOrder(
                            "the row (k = 8, id = 5) lies in ds_1.t_1, and belongs in ds_0.t_0",
                            "the row (k = null, id = 6) lies in ds_1.t_1, and belongs in no node");
            assertThat(said(found, "t", Kind.DUPLICATE))
                    .containsExactlyInAnyOrder(
                            "the key (id = 1) occurs 2 times, in ds_0.t_0, ds_1.t_1",
                            "the key (mail = 'a', n = 1.00) occurs 2 times, in ds_0.t_0, ds_1.t_1");
            assertThat(said(found, "hashed", Kind.MISPLACED))
                    .containsExactly("the row (k = 6) lies in ds_1.hashed_1, and belongs in ds_0.hashed_0");
            assertThat(said(found, "named", Kind.MISPLACED))
                    .containsExactly("the row (k = 'd') lies in ds_1.named_1, and belongs in ds_0.named_0");
            assertThat(said(found, "timed", Kind.MISPLACED))
                    .singleElement()
                    .asString()
                    .endsWith("belongs in ds_0.timed_0");
            assertThat(said(found, "copied", Kind.COPIES_DIFFER))
                    .containsExactlyInAnyOrder(
                            "the row (id = 1) is one way in ds_0.copied; another way in ds_1.copied",
                            "the row (id = 3) is in ds_0.copied, but missing in ds_1.copied");
            assertThat(said(found, "bag", Kind.COPIES_DIFFER))
                    .hasSize(3)
                    .contains("the row (a = 1, b = 'a') is 2 times in ds_0.bag; 3 times in ds_1.bag");
        }
    }

    @Test
    void countsAllOfATableThatIsSortedOnDiskAndShowsAFew() throws SQLException {
        try (Twin twin = Twin.start(Backend.H2, 2, RULES.replace(", t(mail, n)", ""))) {
            on(
                    twin,
                    0,
                    "CREATE TABLE t_0 (id INT, k INT) AS SELECT x, 0 FROM SYSTEM_RANGE(1, 40000)",
                    "CREATE TABLE copied (id INT)");
            on(
                    twin,
                    1,
                    "CREATE TABLE t_1 (id INT, k INT) AS SELECT x, CASEWHEN(x > 59950, 0, 1) FROM SYSTEM_RANGE(39001, 60000)");
            assertThat(check(twin))
                    .extracting(DataFindings::kind, DataFindings::total, found -> found.examples()
                            .size())
                    .containsExactly(
                            tuple(Kind.COPIES_DIFFER, 1L, 1),
                            tuple(Kind.MISPLACED, 50L, 10),
                            tuple(Kind.DUPLICATE, 1000L, 10));
        }
    }

    @Test
    void goesByTheCollationOfAnH2Database() throws SQLException {
        try (Twin twin = Twin.start(Backend.H2, 2, RULES.replace(", t(mail, n)", ""))) {
            for (int source = 0; source < 2; source++) {
                on(
                        twin,
                        source,
                        "SET COLLATION FRENCH STRENGTH SECONDARY",
                        "CREATE TABLE t_%d (id VARCHAR(9), k INT)".formatted(source));
            }
            on(twin, 0, "INSERT INTO t_0 VALUES ('cote', 0), ('\u00e9t\u00e9', 0)");
            on(twin, 1, "INSERT INTO t_1 VALUES ('c\u00f4te', 1), ('\u00c9T\u00c9', 1)");
            assertThat(said(check(twin), "t", Kind.DUPLICATE))
                    .singleElement()
                    .asString()
                    .contains("\u00e9t\u00e9");
        }
    }

    @Test
    void checksTheTablesOfARouterThatListsNone() throws SQLException {
        ByColumn tenants = new ByColumn(
                        "tenant", "tenant", List.of("ds_0", "ds_1"), Map.of("1", "ds_0", "2", "ds_1")::get)
                .trustingUniqueKeys();
        KerfPlugin plugin = new KerfPlugin() {
            @Override
            public String name() {
                return "tenant";
            }

            @Override
            public void install(Settings settings, Registry registry) {
                registry.addRouter(new SQLRouter() {
                    @Override
                    public int order() {
                        return 50;
                    }

                    @Override
                    public Optional<Placement> place(LogicalTable table) throws SQLException {
                        return tenants.place(table, tenants.nodes(List.of("notes")));
                    }
                });
            }
        };
        try (Twin twin = Twin.start(Backend.H2, 2, "", plugin, new SinglePlugin())) {
            on(
                    twin,
                    0,
                    "CREATE TABLE notes (id INT PRIMARY KEY, tenant INT) AS VALUES (1, 1), (2, 2), (3, 9)",
                    "CREATE TABLE other (id INT)");
            on(
                    twin,
                    1,
                    "CREATE TABLE notes (id INT PRIMARY KEY, tenant INT) AS VALUES (1, 2)",
                    "CREATE TABLE other (id INT)");
            assertThat(check(twin))
                    .flatExtracting(DataFindings::examples)
                    .containsExactly(
                            "the row (TENANT = 2, ID = 2) lies in ds_0.notes, and belongs in ds_1.notes",
                            "the row (TENANT = 9, ID = 3) lies in ds_0.notes, and belongs in no node",
                            "the key (ID = 1) occurs 2 times, in ds_0.notes, ds_1.notes");
        }
    }

    @Test
    void aSourceThatIsDownIsNoPass() throws SQLException {
        String sources =
                "dataSources: {ds_0: {url: 'jdbc:h2:mem:'}, ds_1: {url: 'jdbc:h2:mem:absent;IFEXISTS=TRUE', connectionTimeout: 250}}\n";
        try (KerfDataSource kerf = Kerf.builder().yaml(sources + RULES).build()) {
            assertThatThrownBy(() -> kerf.checkData(progress -> {})).hasMessageContaining("ds_1");
        }
    }
}
