package io.kerf.it.host;

import static io.kerf.it.support.Conditions.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.engine.InstalledPlugin;
import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.lang.ref.WeakReference;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** RELOAD with real jars. */
class PluginReloadTest {
    private static final int WORKERS = 3;

    /** Its listener, router, redirect and placement end up in executors, plans and calls. */
    private static final String TENANT = """
            registry.addListener(new io.kerf.api.run.ExecutionListener() {});
            registry.addRouter(new Router(settings.props().get("tenant-shift").number(0, 9, 0)));
            registry.findClass("io.kerf.it.host.PluginReloadTest$Witness").ifPresent(type -> {
                try { type.getMethod("saw", ClassLoader.class).invoke(null, getClass().getClassLoader()); }
                catch (ReflectiveOperationException e) { throw new IllegalStateException(e); }
            });""";

    private static final String ROUTER = """
            import io.kerf.api.bind.*;
            import io.kerf.api.place.*;
            import io.kerf.api.route.*;
            import io.kerf.api.schema.*;
            import java.util.*;
            record Router(long shift) implements SQLRouter {
                public int order() { return 50; }
                public Optional<Redirect> redirect(BoundStatement statement) { return Optional.of((run, source) -> source); }
                public Optional<Placement> place(LogicalTable table) {
                    if (!table.name().equalsIgnoreCase("docs")) return Optional.empty();
                    Partitioner partitioner = new Partitioner() {
                        public ShardSelector selector(Condition condition) { return run -> ShardSet.all(2); }
                        public RowLocator locator() { return (key, run) -> (int) ((((Number) key[0]).longValue() + shift) % 2); }
                    };
                    return Optional.of(new Placement(
                            List.of(new DataNode("ds_0", table.name()), new DataNode("ds_1", table.name())),
                            new Distribution.Keyed(List.of(new ShardKey("tenant", List.of("TENANT"), List.of("0", "1"), true)), partitioner),
                            List.of(), false));
                }
            }""";

    /** The plugins report here. */
    public static final class Witness {
        static final List<WeakReference<ClassLoader>> LOADERS = Collections.synchronizedList(new ArrayList<>());

        private Witness() {}

        public static void saw(ClassLoader loader) {
            LOADERS.add(new WeakReference<>(loader));
        }
    }

    @TempDir
    Path folder;

    private Path file;
    private Path jar;
    private String yaml;
    private KerfDataSource kerf;

    @BeforeEach
    void start() throws Exception {
        Witness.LOADERS.clear();
        yaml = "dataSources:\n";
        for (int i = 0; i < 2; i++) {
            yaml += "  ds_%d: {jdbcUrl: '%s', username: %s, password: %s, maximumPoolSize: 3}\n"
                    .formatted(i, Backend.H2.createDatabase("reload"), Backend.H2.user(), Backend.H2.password());
        }
        yaml += """
                rules:
                - !SHARDING
                  tables:
                    t:
                      actualDataNodes: ds_${0..1}.t
                      databaseStrategy: {standard: {shardingColumn: k, shardingAlgorithmName: halves}}
                      keyGenerateStrategy: {column: id, keyGeneratorName: ids}
                  shardingAlgorithms: {halves: {type: MOD, props: {sharding-count: 2}}}
                  keyGenerators: {ids: {type: SNOWFLAKE, props: {worker-id: 3}}}
                """;
        file = Files.writeString(folder.resolve("kerf.yaml"), yaml);
        jar = Files.createDirectory(folder.resolve("plugins")).resolve("tenant.jar");
        kerf = Kerf.builder()
                .configuration(file)
                .pluginDirectory(jar.getParent())
                .build();
    }

    @AfterEach
    void stop() {
        kerf.close();
    }

    private static PluginJar tenant() {
        return PluginJar.plugin("tenant", TENANT).source("tenant.Router", ROUTER);
    }

    private List<String> plugins() {
        return kerf.plugins().stream()
                .map(plugin -> plugin.name() + " " + plugin.version())
                .toList();
    }

    @Test
    void aJarIsDroppedInReplacedAndRemoved() throws Exception {
        try (Connection client = kerf.getConnection()) {
            tenant().write(jar);
            Twin.execute(client, "RELOAD");
            assertThat(plugins()).contains("tenant 1.2.3");

            // The classes that the first statement on docs needs have not been loaded yet.
            Files.writeString(jar, "half a download");
            assertThatThrownBy(kerf::reload).hasMessageContainingAll("tenant.jar", "not a readable jar");
            Twin.execute(client, "CREATE TABLE docs (tenant INT)");
            Twin.execute(client, "INSERT INTO docs VALUES (1), (2)");

            tenant().entry("Plugin-Version", "2.0.0").write(jar);
            kerf.reload();
            assertThat(plugins()).contains("tenant 2.0.0");

            Files.writeString(file, yaml + "props: {tenant-shift: 1}");
            assertThatThrownBy(kerf::reload).hasMessageContaining("the new rule places elsewhere");
            Files.writeString(file, yaml);
            Files.delete(jar);
            assertThatThrownBy(kerf::reload).hasMessageContaining("table DOCS has rows");
            Twin.execute(client, "DROP TABLE docs");
            kerf.reload();
            assertThat(kerf.plugins()).extracting(InstalledPlugin::name).doesNotContain("tenant");
            awaitLoaders(0);
        }
    }

    @Test
    void fiftyReloadsUnderLoadLoseNoStatementAndLeakNoLoader() throws Exception {
        tenant().write(jar);
        kerf.reload();
        AtomicBoolean stop = new AtomicBoolean();
        ExecutorService threads = Executors.newFixedThreadPool(WORKERS);
        try (Connection idle = kerf.getConnection();
                Connection pinned = kerf.getConnection();
                PreparedStatement unused = idle.prepareStatement("SELECT tenant FROM docs ORDER BY tenant")) {
            Twin.execute(idle, "CREATE TABLE t (id BIGINT NOT NULL, k INT)");
            Twin.execute(idle, "CREATE TABLE docs (tenant INT)");
            Twin.execute(pinned, "CREATE LOCAL TEMPORARY TABLE scratch (n INT)");
            unused.executeQuery().close();
            List<Future<Long>> workers = new ArrayList<>();
            for (int i = 0; i < WORKERS; i++) {
                int kind = i;
                workers.add(threads.submit(() -> work(kind, stop)));
            }
            for (int i = 0; i < 50; i++) {
                Files.writeString(file, yaml.replace("PoolSize: 3", "PoolSize: " + (3 + i / 5 % 2)));
                kerf.reload();
            }
            stop.set(true);
            long inserted = 0;
            for (Future<Long> worker : workers) {
                inserted += worker.get();
            }
            assertThat(Witness.LOADERS).hasSize(51);
            awaitLoaders(1);
            BigDecimal rows = BigDecimal.valueOf(inserted).stripTrailingZeros();
            assertThat(((Answer.Table) Answer.of(idle, "SELECT COUNT(*), COUNT(DISTINCT id) FROM t")).rows())
                    .containsExactly(List.of(rows, rows));
            assertThat(unused.executeQuery().next()).isFalse();
            Twin.execute(pinned, "SELECT n FROM scratch");
        } finally {
            stop.set(true);
            threads.shutdown();
        }
    }

    /** One stays connected, one runs transactions over both sources, and one connects for each statement. */
    private long work(int kind, AtomicBoolean stop) throws SQLException {
        long rows = 0;
        try (Connection own = kerf.getConnection();
                PreparedStatement insert = own.prepareStatement("INSERT INTO t (k) VALUES (?)")) {
            own.setAutoCommit(kind != 1);
            while (!stop.get()) {
                for (int k = 0; k < 2; k++) {
                    insert.setInt(1, k);
                    rows += insert.executeUpdate();
                }
                own.commit();
                if (kind == 2) {
                    try (Connection brief = kerf.getConnection()) {
                        Twin.execute(brief, "SELECT COUNT(*) FROM docs");
                        brief.getMetaData().getTables(null, null, "T", null).close();
                    }
                }
            }
        }
        return rows;
    }

    private static void awaitLoaders(int living) {
        await("all but " + living + " class loaders to be collected", () -> {
            System.gc();
            return Witness.LOADERS.stream()
                            .filter(loader -> !loader.refersTo(null))
                            .count()
                    == living;
        });
    }
}
