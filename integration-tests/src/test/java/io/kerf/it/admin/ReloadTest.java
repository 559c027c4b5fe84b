package io.kerf.it.admin;

import static io.kerf.it.admin.Site.failure;
import static io.kerf.it.admin.Site.message;
import static io.kerf.it.admin.Site.rows;
import static io.kerf.it.admin.Site.value;
import static io.kerf.it.support.Conditions.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ReloadTest {
    private static final String[] SWAPPED = {"ds_${k % 2}", "ds_${(k + 1) % 2}"};
    private static final String PLACE = "PREVIEW SELECT v FROM t WHERE id = 2 AND k = 0";

    @TempDir
    Path folder;

    private static void assertRefused(Site site, String reason, String... edits) throws IOException {
        site.edit(edits);
        assertThat(message(site.client, "RELOAD")).contains("RELOAD has changed nothing", reason);
    }

    private static void assertPasses(Site site, String... edits) throws IOException, SQLException {
        site.edit(edits);
        site.kerf.reload();
        assertThat(value(site.client, "SELECT v FROM t WHERE id = 3 AND k = 1")).isEqualTo("3");
        site.edit();
        site.run("RELOAD");
    }

    @ParameterizedTest
    @EnumSource
    void refusesWhatWouldMoveKeysAndPassesTheRest(Backend backend) throws Exception {
        try (Site site = Site.of(backend, folder)) {
            site.run("CREATE TABLE notes (n INT)");
            site.run("INSERT INTO notes VALUES (1)");
            site.run("CREATE TABLE kinds (n INT)");
            String moved = "table t has rows in ds_";
            assertRefused(site, moved, SWAPPED);
            assertRefused(site, moved, "sharding-count: 2", "sharding-count: 4", "t_${0..1}", "t_${0..3}");
            assertRefused(site, moved, "type: MOD", "type: HASH_MOD");
            assertRefused(site, moved, "shardingColumn: id", "shardingColumn: v");
            assertRefused(site, moved, ".t_${0..1}", ".u_${0..1}");
            assertRefused(site, moved, "    t:\n", "    other:\n", ".t_${0..1}", ".other_${0..1}");
            assertRefused(site, "ds_1 would be another database", site.urls.get(1), site.urls.get(2));
            assertRefused(
                    site,
                    moved,
                    site.urls.get(0),
                    "first",
                    site.urls.get(1),
                    site.urls.get(0),
                    "'first'",
                    "'" + site.urls.get(1) + "'");
            site.edit("[kinds]", "[kinds, notes]");
            assertThat(failure(site.client, "RELOAD").getMessage()).containsIgnoringCase("table notes has rows");
            assertRefused(site, "shop.yaml:", "type: MOD", "type: MUD");
            assertRefused(site, "restart", "databaseName: shop", "databaseName: mall");
            assertRefused(site, "ds_0", "password: " + backend.password(), "password: wrong");
            Files.delete(site.file);
            assertThatThrownBy(site.kerf::reload).hasMessageContaining("shop.yaml");

            assertPasses(site, "maximumPoolSize: 6", "maximumPoolSize: 3");
            assertPasses(site, "halves", "renamed");
            assertPasses(site, "ds_0", "a_0", "ds_1", "a_1", "ds_$", "a_$");
            assertPasses(site, "[kinds]", "[kinds, unmade]");
            assertPasses(
                    site, "  shardingAlgorithms:", "    fresh: {actualDataNodes: ds_1.fresh}\n  shardingAlgorithms:");
            assertPasses(site, "rules:", site.source(2) + "rules:");
            if (backend != Backend.H2) {
                assertPasses(site, "127.0.0.1", "localhost");
            }
            site.run("INSERT INTO kinds VALUES (1)");
            assertRefused(site, "table kinds has 1 rows", "rules:", site.source(2) + "rules:");
            assertRefused(site, "table kinds has rows", "[kinds]", "[]");
        }
    }

    @Test
    void rangesAndIntervalsMayGrow() throws Exception {
        try (Site site = new Site(Backend.H2, folder, """
                rules:
                - !SHARDING
                  tables:
                    log:
                      actualDataNodes: ds_0.log_20240${2..3}
                      tableStrategy: {standard: {shardingColumn: at_time, shardingAlgorithmName: months}}
                    part:
                      actualDataNodes: ds_1.part_${0..2}
                      tableStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: ranges}}
                  shardingAlgorithms:
                    ranges: {type: BOUNDARY_RANGE, props: {sharding-ranges: '10,20'}}
                    months:
                      type: INTERVAL
                      props: {datetime-pattern: 'yyyy-MM-dd HH:mm:ss', sharding-suffix-pattern: yyyyMM, datetime-interval-unit: MONTHS,
                        datetime-lower: '2024-02-01 00:00:00', datetime-upper: '2024-03-31 23:59:59'}
                """)) {
            site.run("CREATE TABLE log (at_time TIMESTAMP)");
            site.run("INSERT INTO log VALUES ('2024-02-02 00:00:00'), ('2024-03-30 00:00:00')");
            site.run("CREATE TABLE part (id INT)");
            site.run("INSERT INTO part VALUES (5), (15)");
            assertRefused(site, "table log has rows in ds_0.log_202402", "2024-02-01", "2024-03-01");
            assertRefused(site, "from 10 below 20", "10,20", "10,14");
            site.edit(
                    "{2..3}",
                    "{1..6}",
                    "2024-02-01",
                    "2024-01-01",
                    "2024-03-31",
                    "2024-06-30",
                    "10,20",
                    "10,20,30",
                    "{0..2}",
                    "{0..3}");
            site.run("RELOAD");
            assertThat(rows(site.client, "PREVIEW SELECT * FROM log WHERE at_time = '2024-05-05 00:00:00'")
                            .toString())
                    .contains("log_202405");
        }
    }

    @ParameterizedTest
    @EnumSource
    void transactionsAndResultsFinishOnTheOldRules(Backend backend) throws Exception {
        try (Site site = Site.of(backend, folder);
                Connection busy = site.kerf.getConnection();
                Statement reading = site.client.createStatement();
                PreparedStatement prepared = site.client.prepareStatement("SELECT v FROM t WHERE id = 2 AND k = 0")) {
            assertThat(prepared.executeQuery().next()).isTrue();
            reading.setFetchSize(1);
            ResultSet open = reading.executeQuery("SELECT id FROM t ORDER BY id");
            assertThat(open.next()).isTrue();
            busy.setAutoCommit(false);
            Twin.execute(busy, "INSERT INTO t VALUES (6, 0, 6)");

            site.edit(SWAPPED[0], SWAPPED[1], "maximumPoolSize: 6", "maximumPoolSize: 5");
            site.run("RELOAD FORCE");
            assertThat(value(site.client, PLACE)).isEqualTo("ds_1");
            assertThat(prepared.executeQuery().next()).isFalse();
            assertThat(value(busy, PLACE)).isEqualTo("ds_0");
            Twin.execute(busy, "INSERT INTO t VALUES (7, 1, 7)");
            busy.commit();
            assertThat(value(busy, PLACE)).isEqualTo("ds_1");
            assertThat(busy.getAutoCommit()).isFalse();
            for (int id = 2; id <= 4; id++) {
                assertThat(open.next()).isTrue();
                assertThat(open.getInt(1)).isEqualTo(id);
            }
            assertThat(value(site.client, "SELECT COUNT(*) FROM t")).isEqualTo("6");
        }
    }

    @ParameterizedTest
    @EnumSource
    void anEmptyTableMayChangeButGetsNoRowByItsOldRule(Backend backend) throws Exception {
        try (Site site = Site.of(backend, folder);
                Connection busy = site.kerf.getConnection()) {
            site.run("DELETE FROM t");
            busy.setAutoCommit(false);
            Twin.execute(busy, "INSERT INTO t VALUES (2, 0, 2)");
            assertRefused(site, "table t has rows", SWAPPED);
            busy.rollback();
            assertThat(value(busy, "SELECT COUNT(*) FROM t")).isEqualTo("0");
            site.run("RELOAD");
            assertThat(failure(busy, "INSERT INTO t VALUES (2, 0, 2)").getSQLState())
                    .isEqualTo("40001");
            busy.rollback();
            Twin.execute(busy, "INSERT INTO t VALUES (2, 0, 2)");
            busy.commit();
            assertThat(value(site.client, "SELECT v FROM t WHERE k = 0")).isEqualTo("2");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aSessionKeepsItsState(Backend backend) throws Exception {
        boolean postgres = backend == Backend.POSTGRESQL;
        try (Site site = Site.of(backend, folder)) {
            site.client.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
            site.run(postgres ? "SET application_name = 'kept'" : "SET @name = 'kept'");
            site.run("INSERT INTO t (k) VALUES (0)");
            String key = backend == Backend.MARIADB ? value(site.client, "SELECT LAST_INSERT_ID()") : null;
            site.run(
                    backend == Backend.H2
                            ? "CREATE LOCAL TEMPORARY TABLE scratch (n INT)"
                            : "CREATE TEMPORARY TABLE scratch (n INT)");
            site.run("INSERT INTO scratch VALUES (5)");
            site.run("RELOAD");
            site.edit("maximumPoolSize: 6", "maximumPoolSize: 2");
            site.run("RELOAD");
            await("the old rules to be closed", () -> Thread.getAllStackTraces().keySet().stream()
                    .noneMatch(thread -> thread.getName().startsWith("kerf-reload")));
            assertThat(value(site.client, "SELECT n FROM scratch")).isEqualTo("5");
            assertThat(value(site.client, postgres ? "SHOW application_name" : "SELECT @name"))
                    .isEqualTo("kept");
            assertThat(site.client.getTransactionIsolation()).isEqualTo(Connection.TRANSACTION_SERIALIZABLE);
            if (key != null) {
                assertThat(value(site.client, "SELECT LAST_INSERT_ID()")).isEqualTo(key);
            }

            site.edit(site.urls.get(0), site.urls.get(2));
            site.kerf.reload(true);
            assertThat(message(site.client, "SELECT 1")).contains("temporary tables");
        }
    }

    @Test
    void aUrlIsReloadedInSql() throws Exception {
        try (Site site = Site.of(Backend.H2, folder);
                Connection client = DriverManager.getConnection("jdbc:kerf:absolutepath:" + site.file)) {
            site.edit(SWAPPED);
            Twin.execute(client, "reload database shop force;");
            assertThat(value(client, PLACE)).isEqualTo("ds_1");
            assertThat(value(site.client, PLACE)).isEqualTo("ds_0");
        }
    }
}
