package io.kerf.it.jdbc;

import static io.kerf.it.support.Queries.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Ports;
import io.kerf.it.support.Twin;
import io.kerf.plugin.discovery.Discovery;
import io.kerf.plugin.metrics.Metrics;
import io.kerf.plugin.readwrite.ReadWriteSplitting;
import io.kerf.plugin.shadow.Shadow;
import io.kerf.plugin.sharding.Algorithm;
import io.kerf.plugin.sharding.Keys;
import io.kerf.plugin.sharding.Sharding;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What a Kerf with every plugin leaves behind, and what two of them share. */
class LifetimeTest {
    private static final Backend BACKEND = Backend.POSTGRESQL;
    private static final String PREFIX = "lifetime";

    private static List<String> urls;
    private static HikariDataSource own;

    @BeforeAll
    static void createSources() throws SQLException {
        urls = List.of(BACKEND.createDatabase(PREFIX), BACKEND.createDatabase(PREFIX));
        own = new HikariDataSource();
        own.setJdbcUrl(BACKEND.createDatabase("own"));
        own.setUsername(BACKEND.user());
        own.setPassword(BACKEND.password());
        own.setPoolName("application");
        own.getConnection().close();
    }

    @AfterAll
    static void closeOwnSource() {
        own.close();
    }

    private static Kerf.Builder everything() {
        String source = "{url: '%s', username: " + BACKEND.user() + ", password: " + BACKEND.password() + "}";

        return Kerf.builder()
                .yaml(("dataSources: {a: " + source + ", test: " + source + "}").formatted(urls.toArray()))
                .dataSource("b", own)
                .rules(
                        Discovery.postgresReplication("cluster", "a"),
                        ReadWriteSplitting.discovered("db", "cluster"),
                        Shadow.rule().pair("p", "b", "test"),
                        Sharding.rule().autoTable("t", table -> table.by("k", Algorithm.mod(2))
                                .generatedKey("id", Keys.snowflake())),
                        Metrics.endpoint(Ports.free()));
    }

    /** Threads inherit their group, which tells this work's from those of other tests. */
    private static void assertLeavesNothing(Callable<?> work) throws Exception {
        ThreadGroup group = new ThreadGroup(PREFIX);
        FutureTask<?> task = new FutureTask<>(work);
        new Thread(group, task).start();
        task.get();
        Thread[] threads = new Thread[100];
        for (Thread thread : Arrays.copyOf(threads, group.enumerate(threads))) {
            // The JDBC driver and the application's pool have threads of their own.
            if (!thread.getName().matches("(PostgreSQL-JDBC|application).*")) {
                thread.join(2000);
                assertThat(thread.isAlive()).as(thread.getName()).isFalse();
            }
        }
        assertThat(own.getHikariPoolMXBean().getActiveConnections()).isZero();
        try (Connection direct = own.getConnection()) {
            String others =
                    "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend' AND datname LIKE '"
                            + PREFIX + "%'";
            // A server's process ends a moment after its client has gone.
            long deadline = System.nanoTime() + 5_000_000_000L;
            while (!value(direct, others).equals("0")) {
                assertThat(System.nanoTime() - deadline)
                        .as("connections are left")
                        .isNegative();
            }
            assertThat(direct.getAutoCommit()).isTrue();
        }
    }

    @Test
    void closeEndsAllThreadsAndConnectionsAndRollsBack() throws Exception {
        assertLeavesNothing(() -> {
            try (KerfDataSource kerf = everything().build()) {
                Connection forgotten = kerf.getConnection();
                Twin.execute(forgotten, "CREATE TABLE t (id BIGINT, k INT)");
                Twin.execute(forgotten, "INSERT INTO t (k) VALUES (1), (2)");
                assertThat(value(forgotten, "SELECT count(*) FROM t x, t y WHERE x.id < y.id"))
                        .isEqualTo("1");
                assertThat(kerf.checkData(progress -> {})).isEmpty();
                forgotten.setAutoCommit(false);
                Twin.execute(forgotten, "DELETE FROM t");
                kerf.reload();
                return kerf.monitor().health();
            }
        });
        try (Connection direct = own.getConnection()) {
            assertThat(value(direct, "SELECT count(*) FROM t_1")).isEqualTo("1");
        }
    }

    @Test
    void aFailedStartLeavesNothingEither() throws Exception {
        assertLeavesNothing(() ->
                assertThatThrownBy(everything().property("mistake", 1)::build).hasMessageContaining("mistake"));
    }

    @Test
    void twoKerfsOfOneBuilderShareNothing() throws Exception {
        Kerf.Builder builder = Kerf.builder().dataSource("b", own);
        try (KerfDataSource second = builder.build();
                Connection other = second.getConnection()) {
            try (KerfDataSource first = builder.build();
                    Connection connection = first.getConnection()) {
                Twin.execute(connection, "SELECT 1");
                Twin.execute(connection, "LOCK DATABASE");
                assertThat(second.monitor().statements()).isEmpty();
                assertThat(second.monitor().sessions()).isEqualTo(1);
                Twin.execute(other, "CREATE TABLE free (id INT)");
            }
            assertThat(value(other, "SELECT count(*) FROM free")).isEqualTo("0");
        }
    }
}
