package io.kerf.it.admin;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Queries;
import io.kerf.it.support.Twin;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A Kerf that is read from a file, with the table t on four shards of two sources, and a third database to spare. */
final class Site implements AutoCloseable {
    static final String RULES = """
            rules:
            - !SHARDING
              tables:
                t:
                  actualDataNodes: ds_${0..1}.t_${0..1}
                  databaseStrategy: {standard: {shardingColumn: k, shardingAlgorithmName: by_k}}
                  tableStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: halves}}
                  keyGenerateStrategy: {column: id, keyGeneratorName: ids}
              shardingAlgorithms:
                by_k: {type: INLINE, props: {algorithm-expression: 'ds_${k % 2}'}}
                halves: {type: MOD, props: {sharding-count: 2}}
              keyGenerators:
                ids: {type: SNOWFLAKE, props: {worker-id: 3}}
            - !BROADCAST
              tables: [kinds]
            """;

    final Backend backend;
    final List<String> urls = new ArrayList<>();
    final Path file;
    final Path plugins;
    final String yaml;
    final KerfDataSource kerf;
    final Connection client;

    Site(Backend backend, Path folder, String rules) throws SQLException, IOException {
        this.backend = backend;
        for (int i = 0; i < 3; i++) {
            urls.add(backend.createDatabase("admin"));
        }
        file = folder.resolve("shop.yaml");
        plugins = Files.createDirectories(folder.resolve("plugins"));
        yaml = "databaseName: shop\ndataSources:\n" + source(0) + source(1) + rules;
        Files.writeString(file, yaml);
        kerf = Kerf.builder().configuration(file).pluginDirectory(plugins).build();
        client = kerf.getConnection();
    }

    static Site of(Backend backend, Path folder) throws SQLException, IOException {
        Site site = new Site(backend, folder, RULES);
        site.run("CREATE TABLE t (id BIGINT NOT NULL, k INT NOT NULL, v INT)");
        site.run("INSERT INTO t VALUES (1, 0, 1), (2, 0, 2), (3, 1, 3), (4, 1, 4)");
        return site;
    }

    String source(int index) {
        return "  ds_%d: {jdbcUrl: '%s', username: %s, password: %s, maximumPoolSize: 6}\n"
                .formatted(index, urls.get(index), backend.user(), backend.password());
    }

    /** Writes the first configuration, with each text replaced by the one after it. */
    void edit(String... replacements) throws IOException {
        String edited = yaml;
        for (int i = 0; i < replacements.length; i += 2) {
            assertThat(edited).contains(replacements[i]);
            edited = edited.replace(replacements[i], replacements[i + 1]);
        }
        Files.writeString(file, edited);
    }

    void run(String sql) throws SQLException {
        Twin.execute(client, sql);
    }

    static SQLException failure(Connection connection, String sql, Object... parameters) {
        Answer answer = Answer.of(connection, sql, parameters);
        assertThat(answer).as(sql).isInstanceOf(Answer.Failure.class);
        return ((Answer.Failure) answer).error();
    }

    static String message(Connection connection, String sql) {
        return String.valueOf(failure(connection, sql).getMessage());
    }

    /** Each row by its labels, with values as text. */
    static List<Map<String, String>> rows(Connection connection, String sql, Object... parameters) throws SQLException {
        Answer.Table table = (Answer.Table) Queries.answer(connection, sql, parameters);
        List<Map<String, String>> rows = new ArrayList<>();
        for (List<Object> values : table.rows()) {
            Map<String, String> row = new LinkedHashMap<>();
            for (Object value : values) {
                row.put(
                        table.labels().get(row.size()),
                        value instanceof BigDecimal number ? number.toPlainString() : String.valueOf(value));
            }
            rows.add(row);
        }
        return rows;
    }

    static String value(Connection connection, String sql, Object... parameters) throws SQLException {
        return rows(connection, sql, parameters).get(0).values().iterator().next();
    }

    static String id(Connection connection, Backend backend) throws SQLException {
        return value(connection, backend == Backend.POSTGRESQL ? "SELECT pg_backend_pid()" : "SELECT CONNECTION_ID()");
    }

    /** A session's row in the process list; empty if it has none. */
    static Map<String, String> process(Connection viewer, String id) throws SQLException {
        return rows(viewer, "SHOW FULL PROCESSLIST").stream()
                .filter(row -> id.equals(row.get("Id")))
                .findFirst()
                .orElse(Map.of());
    }

    @Override
    public void close() throws SQLException {
        client.close();
        kerf.close();
    }
}
