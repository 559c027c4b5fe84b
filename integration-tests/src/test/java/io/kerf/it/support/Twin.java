package io.kerf.it.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.KerfPlugin;
import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** A Kerf over the fresh sources ds_0, ds_1 and so on, beside one unsharded database of the same kind: the oracle. */
public final class Twin implements AutoCloseable {
    private final Backend backend;
    private final List<String> urls = new ArrayList<>();
    private final String yaml;
    private final KerfDataSource kerf;
    private final Connection client;
    private final Connection oracle;
    private final String oracleUrl;
    private final List<Connection> sources = new ArrayList<>();

    private Twin(Backend backend, int count, String rules, KerfPlugin... plugins) throws SQLException {
        this.backend = backend;
        StringBuilder text = new StringBuilder("databaseName: shop\ndataSources:\n");
        for (int i = 0; i < count; i++) {
            urls.add(backend.createDatabase("ds"));
            sources.add(backend.connect(urls.get(i)));
            text.append("  ds_%d: {jdbcUrl: '%s', username: %s, password: %s, maximumPoolSize: 8}\n"
                    .formatted(i, urls.get(i), backend.user(), backend.password()));
        }
        yaml = text + rules;
        Kerf.Builder builder = Kerf.builder().yaml(yaml);
        kerf = (plugins.length == 0 ? builder : builder.plugins(plugins)).build();
        client = kerf.getConnection();
        oracleUrl = backend.createDatabase("oracle");
        oracle = backend.connect(oracleUrl);
    }

    /**
     * Starts one.
     *
     * @param rules the configuration after its data sources
     * @param plugins none for those on the class path
     */
    public static Twin start(Backend backend, int sources, String rules, KerfPlugin... plugins) throws SQLException {
        return new Twin(backend, sources, rules, plugins);
    }

    public Backend backend() {
        return backend;
    }

    /** The whole configuration, for a second Kerf on the same sources. */
    public String yaml() {
        return yaml;
    }

    public KerfDataSource kerf() {
        return kerf;
    }

    /** A new connection to Kerf, which the caller closes. */
    public Connection connect() throws SQLException {
        return kerf.getConnection();
    }

    /** A new connection to the oracle, which the caller closes. */
    public Connection connectToOracle() throws SQLException {
        return backend.connect(oracleUrl);
    }

    public String oracleUrl() {
        return oracleUrl;
    }

    /** The connection to Kerf that the assertions use. */
    public Connection client() {
        return client;
    }

    /** The connection to the oracle that the assertions use. */
    public Connection oracle() {
        return oracle;
    }

    /** A connection to a source behind Kerf's back. */
    public Connection source(int index) {
        return sources.get(index);
    }

    /** Runs statements through Kerf and on the oracle; each must succeed. */
    public void execute(String... statements) throws SQLException {
        for (String sql : statements) {
            execute(oracle, sql);
            execute(client, sql);
        }
    }

    public static void execute(Connection connection, String sql) throws SQLException {
        Queries.answer(connection, sql);
    }

    /** Asserts the same labels and rows in any order, or the same count. The oracle must accept the statement. */
    public void assertSame(String sql, Object... parameters) {
        compare(sql, parameters, false);
    }

    public void assertSameInOrder(String sql, Object... parameters) {
        compare(sql, parameters, true);
    }

    private void compare(String sql, Object[] parameters, boolean ordered) {
        Answer wanted = Answer.of(oracle, sql, parameters);
        if (wanted instanceof Answer.Failure failure) {
            throw new AssertionError("the oracle rejects " + sql, failure.error());
        }
        assertAgrees(sql, Answer.of(client, sql, parameters), wanted, ordered);
    }

    public static void assertAgrees(String what, Answer found, Answer wanted, boolean ordered) {
        if (!found.agreesWith(wanted, ordered)) {
            throw new AssertionError(
                    "%s%n  wanted %.1500s%n  found  %.1500s".formatted(what, wanted, found),
                    found instanceof Answer.Failure failure ? failure.error() : null);
        }
    }

    /** Asserts that Kerf refuses the statement, and returns its message. The oracle does not get it. */
    public String assertRefused(String sql, Object... parameters) {
        Answer found = Answer.of(client, sql, parameters);
        assertThat(found)
                .as(sql)
                .matches(answer -> answer instanceof Answer.Failure failure && failure.isRefusal(), "a refusal");
        return ((Answer.Failure) found).error().getMessage();
    }

    /** For each unit of the plan its source, its SQL and the merge. */
    public List<List<Object>> preview(String sql, Object... parameters) throws SQLException {
        return Queries.rows(client, "PREVIEW " + sql, parameters);
    }

    /** The source of each unit of the plan. */
    public List<String> ranOn(String sql, Object... parameters) throws SQLException {
        return preview(sql, parameters).stream()
                .map(unit -> (String) unit.get(0))
                .toList();
    }

    @Override
    public void close() throws SQLException {
        client.close();
        kerf.close();
        oracle.close();
        for (Connection source : sources) {
            source.close();
        }
    }
}
