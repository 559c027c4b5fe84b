package io.kerf.it.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.it.support.Backend;
import io.kerf.it.support.Jvm;
import io.kerf.it.support.Queries;
import io.kerf.it.support.Twin;
import io.kerf.proxy.KerfProxy;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The rows of a write or a procedure may be more than the proxy's heap. */
class ReturnedRowsTest {
    private static final int ROWS = 1000;
    private static final int WIDTH = 50_000;
    private static final String WIDE = "id, REPEAT('x', " + WIDTH + ")";
    private static final String RULES = """
            rules:
            - !BROADCAST {tables: [copied]}
            - !SINGLE {tables: ['*.*'], defaultDataSource: ds_0}
            - !SHARDING
              autoTables:
                t: {actualDataSources: 'ds_0, ds_1', shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: four}}}
              shardingAlgorithms: {four: {type: MOD, props: {sharding-count: 4}}}
            """;

    /** Serves until its input ends. */
    public static final class Small {
        private Small() {}

        public static void main(String[] arguments) throws SQLException, IOException {
            try (KerfProxy proxy = KerfProxy.start(Path.of(arguments[0]), null, null, 0)) {
                System.out.println(proxy.address().getPort());
                System.in.readAllBytes();
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void theyWaitInAFile(Backend backend, @TempDir Path folder) throws Exception {
        Path file = Files.writeString(
                folder.resolve("shop.yaml"), RunningProxy.sources(backend, 2, 2) + RULES + RunningProxy.USERS);
        List<String> command = Jvm.command(Small.class, "-Xmx48m", "-XX:+ExitOnOutOfMemoryError");
        command.add(file.toString());
        Process proxy = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        try (Connection client = DriverManager.getConnection(
                RunningProxy.url(
                        backend.dialect(),
                        Integer.parseInt(
                                proxy.inputReader(StandardCharsets.UTF_8).readLine())),
                "root",
                RunningProxy.PASSWORD)) {
            String values =
                    IntStream.rangeClosed(1, ROWS).mapToObj(i -> "(" + i + ")").collect(Collectors.joining(","));
            for (String table : List.of("t", "copied", "plain")) {
                Twin.execute(client, "CREATE TABLE " + table + " (id INT PRIMARY KEY)");
                Twin.execute(client, "INSERT INTO " + table + " VALUES " + values);
            }
            if (backend == Backend.MARIADB) {
                Twin.execute(client, "CREATE PROCEDURE wide() SELECT " + WIDE + " FROM plain");
                assertAllArrive(client, "CALL wide()");
            }
            for (String table : List.of("t", "copied", "plain")) {
                // The last row fails, and takes the others along.
                assertThatThrownBy(() -> Twin.execute(
                                client,
                                "DELETE FROM " + table + " RETURNING POWER(1e300, CASE id WHEN " + ROWS
                                        + " THEN 1000 ELSE 0 END)"))
                        .isInstanceOfSatisfying(SQLException.class, e -> assertThat(e.getSQLState())
                                .isEqualTo("22003"));
                assertAllArrive(client, "DELETE FROM " + table + " RETURNING " + WIDE);
                assertThat(Queries.rows(client, "SELECT id FROM " + table)).isEmpty();
            }
        } finally {
            proxy.destroyForcibly();
        }
    }

    private static void assertAllArrive(Connection client, String sql) throws SQLException {
        long sum = 0;
        try (Statement statement = client.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            while (rows.next()) {
                sum += rows.getInt(1) * (long) rows.getBytes(2).length;
            }
        }
        assertThat(sum).as(sql).isEqualTo(ROWS * (ROWS + 1L) / 2 * WIDTH);
    }
}
