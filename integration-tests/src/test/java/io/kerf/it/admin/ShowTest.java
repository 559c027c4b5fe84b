package io.kerf.it.admin;

import static io.kerf.it.admin.Site.failure;
import static io.kerf.it.admin.Site.rows;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.observe.QueryStatistics;
import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ShowTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @EnumSource
    void tellsWhichQueriesScatter(Backend backend) throws Exception {
        try (Site site = Site.of(backend, folder)) {
            site.run("RESET QUERY STATS");
            rows(site.client, "SELECT v FROM t WHERE id = 1 AND k = 0");
            rows(site.client, "SELECT v /* why */ FROM t\nWHERE id = ? AND k = ?", 3, 1);
            rows(site.client, "SELECT id FROM t WHERE v IN (1, 2, 3) ORDER BY id LIMIT 2");
            site.run("RELOAD");
            rows(site.client, "SELECT SUM(v) FROM t WHERE v IN (1,2)");
            rows(site.client, "SELECT SUM(v) FROM t WHERE v IN (-1, 2, 3, 4)");
            failure(site.client, "SELECT nothing_so_named FROM t WHERE id = 1 AND k = 0");
            Map<String, Map<String, String>> stats = rows(site.client, "SHOW QUERY STATS").stream()
                    .collect(Collectors.toMap(row -> row.get("statement"), row -> row));
            assertThat(stats.get("SELECT v FROM t WHERE id = ? AND k = ?"))
                    .containsAllEntriesOf(Map.of("calls", "2", "avg_shards", "1", "rows_gathered", "2", "errors", "0"))
                    .doesNotContainEntry("total_ms", "0");
            assertThat(stats.get("SELECT SUM(v) FROM t WHERE v IN (?, ...)"))
                    .containsAllEntriesOf(Map.of("calls", "2", "avg_shards", "4", "rows_gathered", "8"));
            assertThat(stats.get("SELECT nothing_so_named FROM t WHERE id = ? AND k = ?"))
                    .containsEntry("errors", "1");
            assertThat(stats).hasSize(4);
            String join = "SELECT a.id, b.id FROM t a JOIN t b ON a.v < b.v";
            assertThat(rows(site.client, join)).hasSize(6);
            assertThat(site.kerf.monitor().statements())
                    .filteredOn(counts -> counts.shape().equals(join))
                    .singleElement()
                    .matches(counts -> counts.rows() >= 6 + 3, "the rows of the answer, and those gathered for it");

            assertThat(rows(site.client, "SHOW PLUGINS")).anySatisfy(row -> assertThat(row)
                    .containsEntry("name", "sharding")
                    .hasEntrySatisfying("extensions", text -> assertThat(text).contains("router 100")));
            assertThat(rows(site.client, "SHOW RULES FROM shop"))
                    .extracting(row -> String.join("|", row.values()))
                    .contains(
                            "SHARDING|shardingAlgorithms|halves|{type: MOD, props: {sharding-count: 2}}",
                            "BROADCAST|tables|null|[kinds]");
            assertThat(rows(site.client, "SHOW STORAGE UNITS"))
                    .extracting(row -> row.get("name") + " " + row.get("status") + " " + row.get("pool_size"))
                    .containsExactly("ds_0 UP 6", "ds_1 UP 6");
            try (PreparedStatement show = site.client.prepareStatement("SHOW STORAGE UNITS")) {
                assertThat(show.getMetaData().getColumnLabel(1)).isEqualTo("name");
            }
        }
    }

    @Test
    void statisticsAreBoundedAndLoseNoCall() throws Exception {
        try (Site site = Site.of(Backend.H2, folder);
                PreparedStatement early = site.client.prepareStatement("SELECT 1 AS early")) {
            site.run("RESET QUERY STATS");
            early.execute();
            for (int i = 0; i < 1200; i++) {
                site.run("SELECT 1 AS c" + i);
            }
            early.execute();
            assertThat(site.kerf.monitor().statements())
                    .hasSizeLessThanOrEqualTo(1001)
                    .satisfies(all -> assertThat(all.stream()
                                    .mapToLong(QueryStatistics::calls)
                                    .sum())
                            .isEqualTo(1202))
                    .extracting(QueryStatistics::shape)
                    .contains(QueryStatistics.OTHERS, "SELECT ? AS early");
        }
    }

    @Test
    void storageUnitsAnswerWhileNoSourceEverHas() throws Exception {
        try (ServerSocket silent = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
                KerfDataSource kerf = Kerf.builder()
                        .yaml("""
                        dataSources:
                          hangs: {jdbcUrl: 'jdbc:mariadb://127.0.0.1:%d/a?password=hunter2', username: u}
                          missing: {jdbcUrl: 'jdbc:mariadb://127.0.0.1:%<d/b', username: u, password: hunter2}
                        """.formatted(silent.getLocalPort()))
                        .build();
                Connection client = kerf.getConnection()) {
            assertThat(rows(client, "SHOW STORAGE UNITS")).hasSize(2).allSatisfy(row -> {
                assertThat(row).containsEntry("status", "DOWN");
                assertThat(row.get("error")).contains(row.get("name"));
                assertThat(row.toString()).doesNotContain("hunter2");
            });
        }
    }
}
