package io.kerf.it.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * Two clients take turns at a script, and each line must give what it gives on two connections to one database. A line that
 * starts with "b:" is the second client's, one that starts with "each" asks for an expression on every shard, and
 * "reconnect" gives the first client a new connection. Kerf must refuse one that starts with "refused:", which one
 * database runs too.
 */
final class TwoClients {
    private TwoClients() {}

    /** One source and no rules. */
    static String alone(Backend backend, int poolSize) throws SQLException {
        return "dataSources: {ds: {url: '%s', username: %s, password: %s, maxPoolSize: %d}}"
                .formatted(oneDatabase(backend).urls().get(0), backend.user(), backend.password(), poolSize);
    }

    private static Bank oneDatabase(Backend backend) throws SQLException {
        return Bank.fill(backend, List.of(backend.createDatabase("plain")));
    }

    static void assertSame(Backend backend, int poolSize, String script) throws SQLException {
        assertSame(backend, Bank.open(backend).yaml(poolSize, ""), script);
    }

    static void assertSame(Backend backend, String yaml, String script) throws SQLException {
        assertSame(oneDatabase(backend), yaml, script);
    }

    /** The first statements run directly on each database. */
    static void assertSameAfter(Backend backend, List<String> setUp, String script) throws SQLException {
        assertSameAfter(backend, setUp, yaml -> yaml, script);
    }

    static void assertSameAfter(Backend backend, List<String> setUp, UnaryOperator<String> configure, String script)
            throws SQLException {
        Bank oracle = oneDatabase(backend);
        Bank shards = Bank.open(backend);
        oracle.runEverywhere(setUp.toArray(String[]::new));
        shards.runEverywhere(setUp.toArray(String[]::new));
        assertSame(oracle, configure.apply(shards.yaml(1, "")), script);
    }

    private static void assertSame(Bank oracle, String yaml, String script) throws SQLException {
        try (KerfDataSource kerf = Kerf.builder().yaml(yaml).build()) {
            Iterator<String> wanted = play(() -> oracle.direct(0), script).iterator();
            for (String line : play(kerf::getConnection, script)) {
                String oracles = wanted.next();
                if (line.startsWith("refused: ")) {
                    assertThat(oracles).doesNotContain("-> error");
                    assertThat(line).endsWith("-> error 0A000");
                } else {
                    assertThat(line).isEqualTo(oracles).doesNotMatch("CREATE .* -> error .*");
                }
            }
        }
    }

    private interface Connector {
        Connection connect() throws SQLException;
    }

    private static List<String> play(Connector connector, String script) throws SQLException {
        List<String> transcript = new ArrayList<>();
        Connection first = connector.connect();
        try (Connection second = connector.connect()) {
            for (String line : script.lines().toList()) {
                Connection client = line.startsWith("b: ") ? second : first;
                String sql = line.replaceFirst("^(b|refused): ", "");
                if (sql.equals("reconnect")) {
                    first.close();
                    first = connector.connect();
                } else if (sql.startsWith("each ")) {
                    for (int id = 0; id < 3; id++) {
                        transcript.add(line + " -> "
                                + answer(client, "SELECT " + sql.substring(5) + " FROM account WHERE id = " + id));
                    }
                } else {
                    transcript.add(line + " -> " + answer(client, sql));
                }
            }
        } finally {
            first.close();
        }
        return transcript;
    }

    private static String answer(Connection connection, String sql) {
        try (Statement statement = connection.createStatement()) {
            List<String> values = new ArrayList<>();
            if (statement.execute(sql)) {
                ResultSet rows = statement.getResultSet();
                while (rows.next()) {
                    values.add(rows.getString(1));
                }
            }
            return values.toString();
        } catch (SQLException e) {
            return "error " + e.getSQLState();
        }
    }
}
