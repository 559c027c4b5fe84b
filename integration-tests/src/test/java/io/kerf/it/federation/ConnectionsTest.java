package io.kerf.it.federation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.KerfPlugin;
import io.kerf.api.Registry;
import io.kerf.api.bind.BoundQuery;
import io.kerf.api.config.Settings;
import io.kerf.api.merge.MergePlan;
import io.kerf.api.merge.ResultMerger;
import io.kerf.api.merge.Route;
import io.kerf.api.run.ExecutionListener;
import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Server;
import io.kerf.it.support.Twin;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Transactions, pools and cleaning up. Every input goes into a temporary table, where the database has such inputs. */
class ConnectionsTest {
    private static final String STAGED = "sqlFederation: {maxInlineBytes: 0}\n";
    private static final String JOIN =
            "SELECT a.note, b.price, k.label FROM one a JOIN two b ON b.id = a.ref JOIN kinds k ON k.kind = a.kind + 0";

    private final Pair.Log log = new Pair.Log();

    private static KerfDataSource withPoolsOf(int size, Twin twin) throws SQLException {
        return Kerf.builder()
                .yaml(twin.yaml().replace("maximumPoolSize: 8", "maximumPoolSize: " + size))
                .build();
    }

    @ParameterizedTest
    @EnumSource
    void seesItsOwnWritesAndCommitsNothing(Backend backend) throws SQLException {
        try (Twin twin = Pair.start(backend, 20, STAGED, log)) {
            for (boolean commits : List.of(false, true)) {
                for (Connection connection : List.of(twin.client(), twin.oracle())) {
                    connection.setAutoCommit(false);
                }
                twin.execute(
                        "UPDATE one SET note = 'mine'",
                        "DELETE FROM two WHERE id = 3",
                        "UPDATE kinds SET label = 'changed'");
                twin.assertSame(JOIN);
                try (Connection other = twin.connect()) {
                    assertThat(Answer.of(other, JOIN).toString())
                            .contains("note 2")
                            .doesNotContain("mine", "changed");
                }
                for (Connection connection : List.of(twin.client(), twin.oracle())) {
                    Twin.execute(connection, commits ? "COMMIT" : "ROLLBACK");
                }
                twin.assertSame(JOIN);
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void aReadOnlyTransactionKeepsItsSnapshot(Backend backend) throws SQLException {
        try (Twin twin = Pair.start(backend, 20, STAGED, log);
                Connection reader = twin.connect()) {
            Answer before = Answer.of(twin.oracle(), JOIN);
            reader.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            Twin.execute(reader, "START TRANSACTION READ ONLY");
            Twin.assertAgrees(JOIN, Answer.of(reader, JOIN), before, false);
            twin.execute("UPDATE one SET note = 'later'", "UPDATE kinds SET label = 'later'");
            Twin.assertAgrees(JOIN, Answer.of(reader, JOIN), before, false);
            assertThat(Answer.of(reader, "DELETE FROM one WHERE id = 1")).isInstanceOf(Answer.Failure.class);
        }
    }

    /** As on a replica: PostgreSQL refuses every write, and MariaDB those of an ordinary account. */
    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void worksOnServersThatTakeNoWrites(Backend backend) throws SQLException {
        try (Server server = backend.startPrivateServer()) {
            StringBuilder yaml = new StringBuilder("dataSources:\n");
            for (int i = 0; i < 2; i++) {
                String url = server.createDatabase("replica");
                try (Connection source = backend.connect(url)) {
                    Twin.execute(source, "CREATE TABLE t" + i + " (id INT)");
                    Twin.execute(source, "INSERT INTO t" + i + " VALUES (1), (" + (i + 2) + ")");
                    if (backend == Backend.POSTGRESQL) {
                        Twin.execute(
                                source,
                                "ALTER DATABASE " + source.getCatalog() + " SET default_transaction_read_only = on");
                    } else if (i == 1) {
                        Twin.execute(
                                source, "CREATE USER reader@'127.0.0.1' IDENTIFIED BY '" + backend.password() + "'");
                        Twin.execute(source, "GRANT SELECT, CREATE TEMPORARY TABLES ON *.* TO reader@'127.0.0.1'");
                        Twin.execute(source, "SET GLOBAL read_only = 1");
                    }
                }
                yaml.append("  ds_%d: {jdbcUrl: '%s', username: %s, password: %s}\n"
                        .formatted(i, url, backend == Backend.MARIADB ? "reader" : backend.user(), backend.password()));
            }
            try (KerfDataSource kerf = Kerf.builder().yaml(yaml + STAGED).build();
                    Connection connection = kerf.getConnection()) {
                assertThat(Answer.of(connection, "DELETE FROM t0")).isInstanceOf(Answer.Failure.class);
                assertThat(Answer.of(connection, "SELECT id FROM t0 JOIN t1 USING (id)"))
                        .isEqualTo(new Answer.Table(List.of("id"), List.of(List.of(BigDecimal.ONE))));
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void sixteenThreadsShareFourConnections(Backend backend) throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(16);
        try (Twin twin = Pair.start(backend, 40, STAGED, log);
                KerfDataSource kerf = withPoolsOf(4, twin)) {
            List<String> queries = List.of(JOIN, JOIN + " WHERE a.id = 1", JOIN + " WHERE a.id = 2");
            List<Answer> wanted =
                    queries.stream().map(sql -> Answer.of(twin.oracle(), sql)).toList();
            List<Callable<Boolean>> clients = IntStream.range(0, 16)
                    .<Callable<Boolean>>mapToObj(client -> () -> {
                        for (int round = 0; round < 9; round++) {
                            try (Connection connection = kerf.getConnection()) {
                                connection.setReadOnly(client % 3 == 1);
                                connection.setAutoCommit(client % 3 == 0);
                                int query = (client / 3 + round) % 3;
                                Twin.assertAgrees(
                                        queries.get(query),
                                        Answer.of(connection, queries.get(query)),
                                        wanted.get(query),
                                        false);
                            }
                        }
                        return true;
                    })
                    .toList();
            for (Future<Boolean> client : threads.invokeAll(clients, 2, TimeUnit.MINUTES)) {
                assertThat(client.get()).isTrue();
            }
        } finally {
            threads.shutdownNow();
        }
    }

    /** With one connection in each pool, a table that stayed would fail the next query, and a lease would block it. */
    @ParameterizedTest
    @EnumSource
    void leavesNothingBehindAfterAnErrorOrATimeout(Backend backend) throws SQLException {
        String slow =
                "SELECT SUM(a.price * b.price + c.price * d.price * e.price) FROM one a, two b, one c, two d, one e";
        try (Twin twin = Pair.start(backend, 400, STAGED, log);
                KerfDataSource kerf = withPoolsOf(1, twin)) {
            for (boolean readOnly : List.of(false, true)) {
                try (Connection connection = kerf.getConnection();
                        Statement statement = connection.createStatement()) {
                    connection.setReadOnly(readOnly);
                    assertThatThrownBy(
                                    () -> statement.executeQuery(JOIN + " WHERE a.id + b.id = (SELECT ref FROM two)"))
                            .isInstanceOf(SQLException.class);
                    statement.setQueryTimeout(1);
                    assertThatThrownBy(() -> statement.executeQuery(slow))
                            .isInstanceOf(java.sql.SQLTimeoutException.class);
                }
                try (Connection next = kerf.getConnection()) {
                    Twin.assertAgrees(JOIN, Answer.of(next, JOIN), Answer.of(twin.oracle(), JOIN), false);
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aCancelWhileTheQueryIsPlannedIsNotLost(Backend backend) throws SQLException {
        Statement[] running = new Statement[1];
        class Canceller implements KerfPlugin, ResultMerger {
            @Override
            public String name() {
                return "canceller";
            }

            @Override
            public void install(Settings settings, Registry registry) {
                registry.addMerger(this);
            }

            @Override
            public int order() {
                return 1;
            }

            @Override
            public Optional<MergePlan> plan(BoundQuery query, Route route) throws SQLException {
                if (running[0] != null) {
                    running[0].cancel();
                }
                return Optional.empty();
            }
        }
        KerfPlugin[] plugins = Pair.plugins(log);
        plugins[plugins.length - 1] = new Canceller();
        try (Twin twin = Pair.start(backend, 20, "", log);
                KerfDataSource kerf =
                        Kerf.builder().yaml(twin.yaml()).plugins(plugins).build();
                Connection connection = kerf.getConnection();
                Statement statement = connection.createStatement();
                Statement idle = connection.createStatement()) {
            for (String sql : List.of(JOIN, "SELECT COUNT(*) FROM one")) {
                running[0] = statement;
                assertThatThrownBy(() -> statement.executeQuery(sql)).as(sql).hasMessageContaining("cancel");
                running[0] = idle;
                assertThat(statement.executeQuery(sql + " LIMIT 1").next()).isTrue();
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aCancelBetweenTwoStepsIsNotLost(Backend backend) throws SQLException {
        Statement[] running = new Statement[1];
        KerfPlugin canceller = new KerfPlugin() {
            @Override
            public String name() {
                return "canceller";
            }

            @Override
            public void install(Settings settings, Registry registry) {
                registry.addListener(new ExecutionListener() {
                    @Override
                    public void finished(String source, String sql, long nanos, SQLException failure) {
                        try {
                            if (running[0] != null
                                    && sql.contains(backend == Backend.POSTGRESQL ? "kerf_part" : "TEMPORARY")) {
                                running[0].cancel();
                            }
                        } catch (SQLException e) {
                            throw new AssertionError(e);
                        }
                    }
                });
            }
        };
        KerfPlugin[] plugins = Pair.plugins(log);
        plugins[plugins.length - 1] = canceller;
        try (Twin twin = Pair.start(backend, 20, STAGED, log);
                KerfDataSource kerf =
                        Kerf.builder().yaml(twin.yaml()).plugins(plugins).build();
                Connection connection = kerf.getConnection();
                Statement statement = connection.createStatement()) {
            running[0] = statement;
            assertThatThrownBy(() -> statement.executeQuery(JOIN)).hasMessageContaining("cancel");
            running[0] = null;
            Twin.assertAgrees(JOIN, Answer.of(connection, JOIN), Answer.of(twin.oracle(), JOIN), false);
        }
    }
}
