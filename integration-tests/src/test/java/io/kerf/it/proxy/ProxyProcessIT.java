package io.kerf.it.proxy;

import static io.kerf.it.support.Conditions.await;
import static io.kerf.it.support.Queries.number;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The built {@code kerf proxy} as a process, with a heap of 256 MB and pools of 2. */
class ProxyProcessIT {
    private static final String KERF =
            Path.of("../distribution/target/kerf/bin/kerf").toString();
    private static final String RULES = """
            rules:
            - !SHARDING
              autoTables:
                t: {actualDataSources: 'ds_0, ds_1', shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: four}}}
              shardingAlgorithms: {four: {type: MOD, props: {sharding-count: 4}}}
            - !BROADCAST
              tables: [numbers]
            """;
    private static final String FIVE_MILLION = "SELECT t.id, n, REPEAT('x', 60) FROM t CROSS JOIN numbers";

    @TempDir
    Path folder;

    private final List<Connection> clients = new ArrayList<>();
    private Process process;
    private String url;

    private void start(Backend backend, String yaml) throws IOException {
        Path file = Files.writeString(folder.resolve("shop.yaml"), yaml);
        ProcessBuilder builder = new ProcessBuilder(KERF, "proxy", "--config", file.toString(), "--port", "0")
                .redirectError(folder.resolve("log").toFile());
        builder.environment().put("KERF_OPTS", "-Xmx256m -XX:+ExitOnOutOfMemoryError");
        process = builder.start();
        BufferedReader out = process.inputReader(StandardCharsets.UTF_8);
        String line = out.readLine();
        assertThat(line).as(Files.readString(folder.resolve("log"))).contains("on 127.0.0.1 port ");
        url = RunningProxy.url(backend.dialect(), Integer.parseInt(line.substring(line.lastIndexOf(' ') + 1)));
    }

    private Connection connect() throws SQLException {
        Connection client = DriverManager.getConnection(url, "app", RunningProxy.PASSWORD);
        clients.add(client);
        return client;
    }

    @AfterEach
    void stop() throws SQLException {
        if (process != null) {
            process.destroyForcibly();
        }
        for (Connection client : clients) {
            client.abort(Runnable::run);
        }
    }

    private static String rows(int count) {
        return IntStream.rangeClosed(1, count).mapToObj(i -> "(" + i + ")").collect(Collectors.joining(","));
    }

    /** A client that reads from its socket no faster than its output is read. */
    private BufferedReader slowReader(Backend backend, List<Process> started) throws IOException {
        String port = url.replaceAll(".*:(\\d+)/.*", "$1");
        List<String> command = backend == Backend.MARIADB
                ? List.of(
                        "mariadb",
                        "--no-defaults",
                        "-h127.0.0.1",
                        "-P" + port,
                        "-uapp",
                        "--quick",
                        "-N",
                        "shop",
                        "-e",
                        FIVE_MILLION)
                : List.of(
                        "psql",
                        "-X",
                        "-h127.0.0.1",
                        "-p" + port,
                        "-Uapp",
                        "shop",
                        "-c",
                        "COPY (" + FIVE_MILLION + ") TO STDOUT");
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().put("PGPASSWORD", RunningProxy.PASSWORD);
        builder.environment().put("MYSQL_PWD", RunningProxy.PASSWORD);
        started.add(builder.start());
        return started.get(started.size() - 1).inputReader(StandardCharsets.UTF_8);
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void holdsIdleClientsWhileItStreamsToSlowReadersAndStopsGently(Backend backend) throws Exception {
        String yaml = RunningProxy.sources(backend, 2, 2) + RULES + RunningProxy.USERS;
        start(backend, yaml);
        Connection first = connect();
        for (String sql : List.of(
                "CREATE TABLE t (id INT PRIMARY KEY)",
                "CREATE TABLE numbers (n INT PRIMARY KEY)",
                "INSERT INTO t VALUES " + rows(5000),
                "INSERT INTO numbers VALUES " + rows(1000))) {
            Twin.execute(first, sql);
        }
        // On pools of 2, none of them can be holding a source's connection.
        for (int i = 1; i <= 2000; i++) {
            assertThat(number(connect(), "SELECT id FROM t WHERE id = " + i)).isEqualTo(i);
        }

        List<Process> readers = new ArrayList<>();
        try {
            BufferedReader slow = slowReader(backend, readers);
            long sum = pair(slow.readLine());
            for (int i = 0; i < 3; i++) {
                pair(slowReader(backend, readers).readLine());
            }
            // More readers stand still than a pool has connections, and everyone else is served.
            for (int i = 0; i < clients.size(); i += 100) {
                assertThat(number(clients.get(i), "SELECT COUNT(*) FROM t")).isEqualTo(5000);
            }
            long count = 1;
            for (String line = slow.readLine(); line != null; line = slow.readLine(), count++) {
                sum += pair(line);
            }
            assertThat(count).isEqualTo(5_000_000);
            assertThat(sum).isEqualTo(5000L * 5001 / 2 * 1000 * 1001 / 2);
        } finally {
            readers.forEach(Process::destroyForcibly);
        }
        assertThat(clients).allMatch(ProxyProcessIT::isValid);

        first.setAutoCommit(false);
        Twin.execute(first, "DELETE FROM t WHERE id > 10");
        Connection idle = clients.get(1);
        process.toHandle().destroy();
        await("the idle client to be let go", () -> !isValid(idle));
        assertThatThrownBy(this::connect).isInstanceOf(SQLException.class);
        Twin.execute(first, "DELETE FROM t WHERE id > 3");
        first.commit();
        assertThat(process.waitFor(1, TimeUnit.MINUTES)).isTrue();
        assertThat(folder.resolve("log")).content().doesNotContain("\tat ");

        start(backend, yaml);
        assertThat(number(connect(), "SELECT COUNT(*) FROM t")).isEqualTo(3);
    }

    /** The product of a line's two numbers. */
    private static long pair(String line) {
        int tab = line.indexOf('\t');
        if (tab < 0) {
            throw new AssertionError(line);
        }
        return Long.parseLong(line, 0, tab, 10) * Long.parseLong(line, tab + 1, line.indexOf('\t', tab + 1), 10);
    }

    private static boolean isValid(Connection client) {
        try {
            return client.isValid(60);
        } catch (SQLException e) {
            return false;
        }
    }

    @Test
    void doesNotStartWithoutUsersOrAPort() throws IOException, SQLException {
        String source = RunningProxy.sources(Backend.POSTGRESQL, 1, 1);
        Path bare = Files.writeString(folder.resolve("bare.yaml"), source);
        Program refused = Program.run(List.of(KERF, "proxy", "--config", bare.toString(), "--port", "0"));
        assertThat(refused.status()).isOne();
        assertThat(refused.output()).contains("authority").doesNotContain("\tat ");

        start(Backend.POSTGRESQL, source + RunningProxy.USERS);
        String port = url.replaceAll(".*:(\\d+)/.*", "$1");
        Program second = Program.run(List.of(KERF, "proxy", "-c", folder + "/shop.yaml", "--port", port));
        assertThat(second.status()).isOne();
        assertThat(second.output()).contains("Cannot listen on", port).doesNotContain("\tat ");
    }
}
