package io.kerf.it.proxy.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.it.proxy.Program;
import io.kerf.it.proxy.RunningProxy;
import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Real clients. */
class MySqlClientsTest {
    private static final Stage STAGE = Stage.MARIADB_DRIVER;

    private static Connection connect(String driver, boolean direct) throws IOException, SQLException {
        Stage.Running running = STAGE.running();
        String[] parts = driver.split("\\?", -1);
        String url = "jdbc:%s://127.0.0.1:%d/%s?%s"
                .formatted(
                        parts[0],
                        direct ? running.serverPort() : running.proxy().port(),
                        direct ? running.oracle() : "shop",
                        parts[1]);
        return direct ? Backend.MARIADB.connect(url) : DriverManager.getConnection(url, "app", RunningProxy.PASSWORD);
    }

    /** All that an application can see of a result. */
    private static List<String> seen(ResultSet rows) throws SQLException {
        List<String> lines = new ArrayList<>();
        ResultSetMetaData about = rows.getMetaData();
        for (int i = 1; i <= about.getColumnCount(); i++) {
            lines.add(List.of(
                            about.getTableName(i),
                            about.getColumnLabel(i),
                            about.getColumnTypeName(i),
                            about.getPrecision(i),
                            about.getScale(i),
                            about.isNullable(i),
                            about.isSigned(i))
                    .toString());
        }
        while (rows.next()) {
            for (int i = 1; i <= about.getColumnCount(); i++) {
                try {
                    // Connector/J cannot decode this character of latin1, which through the proxy it gets as UTF-8.
                    lines.add(i + " " + String.valueOf(rows.getString(i)).replace('\u0081', '\uFFFD'));
                } catch (SQLException | RuntimeException e) {
                    lines.add(i + " " + e);
                }
            }
        }
        return lines;
    }

    private static List<Object> use(Connection connection) throws SQLException {
        List<Object> log = new ArrayList<>();
        try (PreparedStatement query = connection.prepareStatement("SELECT * FROM kinds WHERE id >= ? ORDER BY id");
                PreparedStatement insert = connection.prepareStatement("INSERT INTO item VALUES (?, ?, ?, ?)");
                Statement plain = connection.createStatement()) {
            query.setInt(1, 1);
            query.setFetchSize(2);
            log.addAll(seen(query.executeQuery()));
            query.setMaxRows(3);
            query.setQueryTimeout(100);
            log.addAll(seen(query.executeQuery()));
            plain.setMaxRows(1);
            plain.setQueryTimeout(100);
            log.addAll(seen(plain.executeQuery("SELECT id FROM kinds ORDER BY id DESC")));
            plain.setMaxRows(0);
            plain.execute("DELETE FROM item");
            connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
            connection.setAutoCommit(false);
            for (int id = 0; id < 4; id++) {
                insert.setLong(1, id);
                insert.setNull(2, Types.INTEGER);
                insert.setString(3, "é'😀");
                insert.setBinaryStream(4, new ByteArrayInputStream(new byte[] {-1, 0, '\'', (byte) id}));
                insert.addBatch();
            }
            log.add(insert.executeBatch().length);
            connection.commit();
            log.add(plain.executeUpdate("UPDATE item SET n = NULL"));
            log.add(plain.executeUpdate("DELETE FROM item"));
            connection.rollback();
            log.addAll(seen(plain.executeQuery("SELECT * FROM item ORDER BY id")));
            log.add(connection.getTransactionIsolation());
            log.add(connection.isValid(10));
            plain.execute("SELECT 1 / 0");
            log.add(String.valueOf(plain.getWarnings()));
            assertThatThrownBy(() -> plain.execute("INSERT INTO item (id) VALUES (1)"))
                    .isInstanceOfSatisfying(SQLException.class, e -> log.add(e.getSQLState() + e.getErrorCode()));
        }
        return log;
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "mariadb?",
                "mariadb?useServerPrepStmts=true",
                "mysql?",
                "mysql?useServerPrepStmts=true",
                "mysql?useCursorFetch=true&characterEncoding=UTF-8&defaultAuthenticationPlugin=caching_sha2_password"
            })
    void jdbcDriversSeeWhatTheyWouldDirectly(String driver) throws Exception {
        try (Connection proxied = connect(driver, false);
                Connection direct = connect(driver, true)) {
            List<Object> wanted = use(direct);
            List<Object> found = use(proxied);
            assertThat(found).hasSameSizeAs(wanted);
            assertThat(IntStream.range(0, found.size())
                            .filter(i -> !found.get(i).equals(wanted.get(i)))
                            .mapToObj(i -> found.get(i) + " for " + wanted.get(i)))
                    .isEmpty();
            assertThat(proxied.getCatalog()).isEqualTo("shop");
        }
    }

    /** MariaDB's driver is sent a prepared query's columns only when they change. */
    @Test
    void aPreparedQueryFollowsItsTable() throws Exception {
        List<List<String>> logs = new ArrayList<>();
        for (boolean direct : List.of(true, false)) {
            List<String> log = new ArrayList<>();
            try (Connection connection = connect("mariadb?useServerPrepStmts=true", direct);
                    Statement plain = connection.createStatement();
                    PreparedStatement query = connection.prepareStatement("SELECT * FROM moult WHERE id = ?")) {
                plain.execute("CREATE TABLE moult (id INT PRIMARY KEY, n INT)");
                query.setInt(1, 1);
                for (String step : List.of(
                        "INSERT INTO moult VALUES (1, 7)",
                        "ALTER TABLE moult MODIFY n VARCHAR(9)",
                        "ALTER TABLE moult ADD m BIGINT DEFAULT 3",
                        "ALTER TABLE moult DROP n")) {
                    plain.execute(step);
                    log.addAll(seen(query.executeQuery()));
                    log.addAll(seen(query.executeQuery()));
                }
                plain.execute("DROP TABLE moult");
            }
            logs.add(log);
        }
        assertThat(logs.get(1)).contains("2 7", "2 3").isEqualTo(logs.get(0));
    }

    @ParameterizedTest
    @ValueSource(strings = {"mariadb?", "mysql?"})
    void aStatementCanBeCancelled(String driver) throws Exception {
        try (Connection connection = connect(driver, false);
                Statement statement = connection.createStatement();
                Pair watcher = STAGE.pair(0, RawClient.UTF8MB4)) {
            CompletableFuture<Answer> running = new CompletableFuture<>();
            new Thread(() -> {
                        try {
                            statement.execute("SELECT SLEEP(100) cancelled");
                            running.completeExceptionally(new AssertionError("it was not cancelled"));
                        } catch (SQLException e) {
                            running.complete(new Answer.Failure(e));
                        }
                    })
                    .start();
            awaitRunning(watcher.direct(), "cancelled", "1");
            statement.cancel();
            assertThat(running.get(60, TimeUnit.SECONDS)).isInstanceOf(Answer.Failure.class);
            assertThat(statement.execute("SELECT 1")).isTrue();
        }
    }

    private static void awaitRunning(RawClient server, String label, String count) throws IOException {
        String sql =
                "SELECT COUNT(*) + SLEEP(0.01) FROM information_schema.processlist WHERE info LIKE 'SELECT SLEEP(100) "
                        + label + "'";
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(60);
        while (!server.value(sql).equals(count)) {
            assertThat(deadline - System.nanoTime()).as("time left").isPositive();
        }
    }

    @Test
    void aDisconnectStopsTheStatementAndRollsBack() throws IOException {
        try (Pair pair = STAGE.pair(0, RawClient.UTF8MB4)) {
            pair.succeed("DELETE FROM item");
            try (RawClient leaving = STAGE.client(0, RawClient.UTF8MB4)) {
                leaving.query("BEGIN");
                assertThat(leaving.query("INSERT INTO item (id) VALUES (1), (2)")
                                .get(0))
                        .startsWith("ok rows 2");
                leaving.send(3, RawClient.utf8("SELECT SLEEP(100) abandoned"));
                awaitRunning(pair.direct(), "abandoned", "1");
            }
            awaitRunning(pair.direct(), "abandoned", "0");
            pair.same("INSERT INTO item (id) VALUES (1), (2)");
        }
    }

    @Test
    void theCommandLineClient() throws IOException {
        String script = """
                SELECT DATABASE();
                USE shop
                DELETE FROM item;
                INSERT INTO item (id, s) VALUES (1, 'é'), (2, 'b');
                SELECT DATABASE(), GROUP_CONCAT(s ORDER BY id), COUNT(*) FROM item;
                SHOW TABLES LIKE 'ki%';
                SELECT 1 / 0;
                """;
        assertThat(STAGE.proxy()
                        .run("mariadb", "app", script, "-N", "--show-warnings")
                        .succeeded())
                .isEqualTo("NULL\nshop\té,b\t2\nkinds\nNULL\nWarning (Code 1365): Division by 0\n");
    }

    @Test
    void pyMySql() throws IOException {
        String script = """
                import pymysql, sys
                c = pymysql.connect(host='127.0.0.1', port=int(sys.argv[1]), user='app', password='secret', database='shop')
                k = c.cursor()
                k.execute('DELETE FROM item')
                print(k.executemany('INSERT INTO item (id, s, b) VALUES (%s, %s, %s)', [(i, 'é', b'\\xff\\0') for i in range(3)]))
                print(k.execute('UPDATE item SET n = id + 4'))
                c.commit()
                k.execute('DELETE FROM item')
                c.rollback()
                c.ping(reconnect=False)
                k = c.cursor(pymysql.cursors.SSCursor)
                k.execute('SELECT * FROM item ORDER BY id DESC LIMIT 2')
                print(list(k))
                """;
        List<String> command =
                List.of("/usr/bin/python3", "-", String.valueOf(STAGE.proxy().port()));
        assertThat(Program.run(command, Map.of(), script).succeeded())
                .isEqualTo("3\n2\n[(2, 6, 'é', b'\\xff\\x00'), (1, 5, 'é', b'\\xff\\x00')]\n");
    }

    private static String sysbench(String... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                "sysbench",
                "oltp_read_write",
                "--mysql-host=127.0.0.1",
                "--mysql-port=" + STAGE.proxy().port(),
                "--mysql-user=app",
                "--mysql-password=" + RunningProxy.PASSWORD,
                "--mysql-db=shop",
                "--table-size=200",
                "--events=20",
                "--time=0"));
        command.addAll(List.of(arguments));
        return Program.run(command).succeeded();
    }

    @Test
    void sysbenchPreparesAndRuns() throws IOException {
        sysbench("prepare");
        for (String mode : List.of("auto", "disable")) {
            assertThat(sysbench("--db-ps-mode=" + mode, "run"))
                    .containsPattern("transactions: +20 ")
                    .containsPattern("ignored errors: +0 ");
        }
        try (RawClient client = STAGE.client(0, RawClient.UTF8MB4)) {
            assertThat(client.value("SELECT COUNT(DISTINCT id) FROM sbtest1")).isEqualTo("200");
        }
        sysbench("cleanup");
    }
}
