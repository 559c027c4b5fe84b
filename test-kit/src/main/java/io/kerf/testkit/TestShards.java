package io.kerf.testkit;

import io.kerf.api.KerfPlugin;
import io.kerf.api.error.KerfException;
import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A Kerf on the in-memory H2 sources {@code ds_0}, {@code ds_1} and so on, beside one unsharded database. An assertion that
 * does not hold throws {@link AssertionError}. For one thread at a time.
 *
 * <pre>{@code
 * try (TestShards shards = TestShards.start(2, "rules: [!TENANT {...}]")) {
 *     shards.assertAgrees("CREATE TABLE invoice (tenant_id INT, total INT)");
 *     shards.assertAgrees("INSERT INTO invoice VALUES (1, 10), (2, 20)");
 *     shards.assertRoutes("SELECT * FROM invoice WHERE tenant_id = 2", "ds_1");
 *     shards.assertAgrees("SELECT SUM(total) FROM invoice");
 * }
 * }</pre>
 */
public final class TestShards implements AutoCloseable {
    /** An in-memory database lasts as long as a connection to it. The first is the unsharded one. */
    private final List<Connection> databases;

    private final KerfDataSource kerf;
    private final Connection client;

    private TestShards(List<Connection> databases, KerfDataSource kerf) throws SQLException {
        this.databases = databases;
        this.kerf = kerf;
        this.client = kerf.getConnection();
    }

    /**
     * Starts one, which the caller closes.
     *
     * @param yaml the configuration without its data sources
     * @param plugins exactly those to install. With none given, all on the class path are: your own, single and federation
     */
    public static TestShards start(int sources, String yaml, KerfPlugin... plugins) throws SQLException {
        List<Connection> databases = new ArrayList<>();
        try {
            databases.add(DriverManager.getConnection("jdbc:h2:mem:"));
            // They come last, so that an error gives the line of the caller's text.
            StringBuilder text = new StringBuilder(yaml).append("\ndataSources:\n");
            for (int i = 0; i < sources; i++) {
                String url = "jdbc:h2:mem:" + UUID.randomUUID();
                databases.add(DriverManager.getConnection(url));
                text.append("  ds_%d: {url: '%s'}\n".formatted(i, url));
            }
            Kerf.Builder builder = Kerf.builder().yaml(text.toString());
            return new TestShards(databases, (plugins.length == 0 ? builder : builder.plugins(plugins)).build());
        } catch (SQLException | RuntimeException e) {
            close(databases);
            throw e;
        }
    }

    /** The connection to Kerf that the assertions use. */
    public Connection connection() {
        return client;
    }

    /** A connection to {@code ds_N}, behind Kerf's back. */
    public Connection source(int index) {
        return databases.get(index + 1);
    }

    /**
     * Runs a statement through Kerf and on the unsharded database, and asserts the same count, or the same labels and rows in
     * any order. Use it for DDL and writes too, so that the two stay alike. With parameters it is a prepared statement.
     */
    public void assertAgrees(String sql, @Nullable Object... parameters) throws SQLException {
        Answer wanted = Answer.of(databases.get(0), sql, parameters);
        assertEqual(sql, wanted.sorted(), Answer.of(client, sql, parameters).sorted());
    }

    /** As {@link #assertAgrees}, and asserts the order of the rows too. */
    public void assertAgreesInOrder(String sql, @Nullable Object... parameters) throws SQLException {
        assertEqual(sql, Answer.of(databases.get(0), sql, parameters), Answer.of(client, sql, parameters));
    }

    /** Asserts that a statement would reach these sources, in any order, and no others. It is not run. */
    public void assertRoutes(String sql, String... sources) throws SQLException {
        TreeSet<String> found = new TreeSet<>();
        preview(sql).forEach(step -> found.add(step.source()));
        assertEqual(sql, new TreeSet<>(List.of(sources)), found);
    }

    /** Asserts that Kerf or a plugin refuses a statement, and gives the error. The unsharded database does not get it. */
    public KerfException assertRefused(String sql, @Nullable Object... parameters) throws SQLException {
        try {
            throw new AssertionError(sql + "\n  was not refused, and gave " + Answer.of(client, sql, parameters));
        } catch (KerfException refusal) {
            return refusal;
        }
    }

    /**
     * One statement that a run would send.
     *
     * @param merge how the results would be put together
     */
    public record Step(String source, String sql, String merge) {}

    /** What a statement would send, as {@code PREVIEW} shows it. */
    public List<Step> preview(String sql, @Nullable Object... parameters) throws SQLException {
        return Answer.of(client, "PREVIEW " + sql, parameters).rows().stream()
                .map(row ->
                        new Step(String.valueOf(row.get(0)), String.valueOf(row.get(1)), String.valueOf(row.get(2))))
                .toList();
    }

    private static void assertEqual(String sql, Object wanted, Object found) {
        if (!wanted.equals(found)) {
            throw new AssertionError("%s%n  wanted %.2000s%n  found  %.2000s".formatted(sql, wanted, found));
        }
    }

    /** Drops the databases. */
    @Override
    public void close() throws SQLException {
        kerf.close();
        close(databases);
    }

    private static void close(List<Connection> databases) throws SQLException {
        for (Connection database : databases) {
            database.close();
        }
    }
}
