package io.kerf.it.proxy;

import static io.kerf.it.support.Conditions.await;
import static io.kerf.it.support.Queries.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Administration over the wire, with the databases' own drivers and clients. */
class AdministrationTest {
    private static final String RULES = """
            rules:
            - !SHARDING
              tables:
                t:
                  actualDataNodes: ds_${0..1}.t
                  databaseStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: halves}}
              shardingAlgorithms: {halves: {type: INLINE, props: {algorithm-expression: 'ds_${id % 2}'}}}
            """;

    private static Connection preparing(RunningProxy proxy, String user) throws SQLException {
        return DriverManager.getConnection(
                proxy.url() + "?useServerPrepStmts=true&prepareThreshold=-1", user, RunningProxy.PASSWORD);
    }

    private static int id(Connection connection, boolean mysql) throws SQLException {
        return ((Number) rows(connection, mysql ? "SELECT CONNECTION_ID()" : "SELECT pg_backend_pid()")
                        .get(0)
                        .get(0))
                .intValue();
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void usersCancelTheirOwnAndAdministratorsDoTheRest(Backend backend) throws Exception {
        boolean mysql = backend == Backend.MARIADB;
        String yaml = RunningProxy.sources(backend, 2, 4) + RULES + RunningProxy.USERS;
        try (RunningProxy proxy = RunningProxy.start(yaml);
                Connection root = preparing(proxy, "root");
                Connection app = proxy.connect("app");
                Connection twin = preparing(proxy, "app");
                Statement slow = app.createStatement()) {
            Twin.execute(root, "CREATE TABLE t (id INT PRIMARY KEY)");
            Twin.execute(app, "INSERT INTO t VALUES (1), (2)");
            int id = id(app, mysql);
            String sleep = mysql ? "SELECT SLEEP(80)" : "SELECT pg_sleep(80)";
            for (boolean byDriver : List.of(true, false)) {
                CompletableFuture<Void> sleeping =
                        CompletableFuture.runAsync(() -> assertThatThrownBy(() -> slow.execute(sleep))
                                .isInstanceOfSatisfying(SQLException.class, e -> assertThat(e.getSQLState())
                                        .isIn("70100", "57014")));
                await(
                        "the statement",
                        () -> rows(root, "SHOW PROCESSLIST").toString().contains(sleep));
                if (byDriver) {
                    slow.cancel();
                } else {
                    assertThat(Answer.of(twin, mysql ? "KILL QUERY ?" : "SELECT pg_cancel_backend(?)", id))
                            .isEqualTo(
                                    mysql
                                            ? new Answer.Count(0)
                                            : new Answer.Table(List.of("pg_cancel_backend"), List.of(List.of(true))));
                }
                sleeping.join();
            }
            for (String sql : List.of("SHOW PROCESSLIST", "KILL " + id)) {
                assertThatThrownBy(() -> Twin.execute(twin, sql)).hasMessageContaining("admin: true");
            }
            // MariaDB's driver tries KILL for this, and then closes its socket.
            Connection aborted = proxy.connect("app");
            CompletableFuture<Void> doomed = CompletableFuture.runAsync(
                    () -> assertThatThrownBy(() -> Twin.execute(aborted, sleep)).isInstanceOf(SQLException.class));
            await(
                    "the statement",
                    () -> rows(root, "SHOW PROCESSLIST").toString().contains(sleep));
            aborted.abort(Runnable::run);
            doomed.join();
            await("its end", () -> !rows(root, "SHOW PROCESSLIST").toString().contains(sleep));
            int rootId = id(root, mysql);
            assertThatThrownBy(() -> Twin.execute(app, "KILL QUERY " + rootId)).hasMessageContaining("not owner");
            assertThatThrownBy(() -> Twin.execute(app, "RELOAD")).hasMessageContaining("admin: true");

            for (String topic : List.of("FULL PROCESSLIST", "PLUGINS", "RULES", "STORAGE UNITS", "QUERY STATS")) {
                try (PreparedStatement show = root.prepareStatement("SHOW " + topic)) {
                    int described = show.getMetaData().getColumnCount();
                    assertThat(((Answer.Table) Answer.of(show, show.execute())).rows())
                            .isNotEmpty()
                            .allMatch(row -> row.size() == described);
                }
            }
            String script = "LOCK DATABASE shop;\nSHOW STORAGE UNITS;\n";
            assertThat(proxy.run(mysql ? "mariadb" : "psql", "root", script).succeeded())
                    .contains("ds_1", "UP");
            assertThatThrownBy(() -> Twin.execute(app, "DELETE FROM t")).hasMessageContaining("locked");
            Twin.execute(root, "UNLOCK DATABASE");

            Files.writeString(proxy.file(), yaml.replace("id % 2", "(id + 1) % 2"));
            assertThatThrownBy(() -> Twin.execute(root, "RELOAD")).hasMessageContaining("other shards");
            assertThat(rows(twin, "SELECT id FROM t WHERE id = ?", 1)).hasSize(1);
            Twin.execute(root, "RELOAD FORCE");
            assertThat(rows(twin, "SELECT id FROM t WHERE id = ?", 1)).isEmpty();

            app.setAutoCommit(false);
            Twin.execute(app, "DELETE FROM t");
            Twin.execute(root, mysql ? "KILL " + id : "SELECT pg_terminate_backend(" + id + ")");
            assertThatThrownBy(app::commit).isInstanceOf(SQLException.class);
            assertThat(Answer.of(root, "DELETE FROM t")).isEqualTo(new Answer.Count(2));
        }
    }
}
