package io.kerf.it.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Ports;
import io.kerf.it.support.Twin;
import io.kerf.plugin.metrics.Metrics;
import io.kerf.proxy.access.Databases;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MetricsTest {
    private static final String UP = "{url: 'jdbc:h2:mem:'}";
    private static final String DOWN =
            "{url: 'jdbc:h2:mem:absent;IFEXISTS=TRUE', password: hush, connectionTimeout: 250}";

    @TempDir
    Path folder;

    private final int port = Ports.free();

    private Socket send(String text) throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setSoTimeout(8000);
        socket.getOutputStream().write(text.getBytes(StandardCharsets.UTF_8));
        return socket;
    }

    private String ask(String request) throws IOException {
        try (Socket socket = send(request + " HTTP/1.0\r\n\r\n")) {
            return new String(socket.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        }
    }

    @Test
    void theEndpointCountsGoesOnAcrossReloadsAndEndsWithKerf() throws Exception {
        String yaml = "dataSources: {a: %s}\nmetrics: {port: %d}".formatted(UP, port);
        Path file = Files.writeString(folder.resolve("kerf.yaml"), yaml);
        Kerf.Builder builder = Kerf.builder().configuration(file);
        try (KerfDataSource kerf = builder.build();
                Connection connection = kerf.getConnection()) {
            Twin.execute(connection, "SELECT 'private'");
            kerf.reload();
            Files.writeString(file, yaml + "\nmistake: 1");
            assertThatThrownBy(kerf::reload).hasMessageContaining("mistake");
            Files.writeString(file, yaml);
            Twin.execute(connection, "SELECT 'private'");
            assertThat(ask("GET /metrics"))
                    .startsWith("HTTP/1.1 200")
                    .contains(
                            "kerf_statements_total{database=\"logic_db\"} 2.0",
                            "kerf_source_up{database=\"logic_db\",source=\"a\"} 1.0",
                            "kerf_sessions{database=\"logic_db\"} 1.0",
                            "jvm_memory_used_bytes")
                    .doesNotContain("private");
            assertThat(ask("HEAD /health")).startsWith("HTTP/1.1 200").endsWith("\r\n\r\n");
            assertThat(ask("POST /health")).startsWith("HTTP/1.1 405");
            assertThat(ask("GET /other")).startsWith("HTTP/1.1 404");

            assertThatThrownBy(builder::build)
                    .hasMessageContaining("kerf.yaml:2: metrics: cannot listen on 127.0.0.1:" + port);
            builder.forOneTask().build().close();

            List<Socket> stuck = new ArrayList<>();
            for (int i = 0; i < 40; i++) {
                stuck.add(send("GET /met"));
            }
            assertThat(ask("GET /health")).startsWith("HTTP/1.1 200").endsWith("UP\nlogic_db a UP\n");
            for (Socket socket : stuck) {
                socket.close();
            }
        }
        new ServerSocket(port, 1, InetAddress.getLoopbackAddress()).close();
    }

    @Test
    void healthNeedsThePrimariesButNoReplica() throws Exception {
        String yaml = "dataSources: {a: %s, b: %s}\n".formatted(UP, DOWN);
        try (KerfDataSource kerf =
                Kerf.builder().yaml(yaml).rules(Metrics.endpoint(port)).build()) {
            assertThat(ask("GET /health"))
                    .startsWith("HTTP/1.1 503")
                    .endsWith("\r\n\r\nDOWN\nlogic_db a UP\nlogic_db b DOWN\n");
        }
        yaml +=
                "rules: [!READWRITE_SPLITTING {dataSourceGroups: {g: {writeDataSourceName: a, readDataSourceNames: [b]}}}]";
        try (KerfDataSource kerf =
                Kerf.builder().yaml(yaml).rules(Metrics.endpoint(port)).build()) {
            assertThat(ask("GET /health")).startsWith("HTTP/1.1 200").endsWith("logic_db b DOWN\n");
        }
    }

    @Test
    void oneEndpointServesAllDatabasesOfAProxy() throws Exception {
        Files.writeString(
                folder.resolve("global.yaml"),
                "authority: {users: [{user: app, password: x}]}\nmetrics: {port: " + port + "}");
        for (String name : List.of("shop", "blog")) {
            Files.writeString(
                    folder.resolve("database-" + name + ".yaml"),
                    "databaseName: %s\ndataSources: {a: {url: '%s', username: %s, password: %s}}"
                            .formatted(
                                    name,
                                    Backend.POSTGRESQL.createDatabase("metrics"),
                                    Backend.POSTGRESQL.user(),
                                    Backend.POSTGRESQL.password()));
        }
        try (Databases databases = Databases.open(folder, null)) {
            assertThat(ask("GET /health")).endsWith("UP\nblog a UP\nshop a UP\n");
            assertThat(ask("GET /metrics"))
                    .containsOnlyOnce("# TYPE kerf_locked")
                    .contains("kerf_locked{database=\"blog\"} 0.0", "kerf_locked{database=\"shop\"} 0.0");
        }
    }

    @Test
    void anApplicationsRegistryHasTheMetersUntilKerfIsClosed() throws Exception {
        MeterRegistry registry = new SimpleMeterRegistry();
        Kerf.Builder builder =
                Kerf.builder().yaml("dataSources: {a: " + UP + "}").rules(Metrics.into(registry));
        try (KerfDataSource kerf = builder.build();
                Connection connection = kerf.getConnection()) {
            kerf.reload();
            Twin.execute(connection, "SELECT 1");
            assertThatThrownBy(builder::build).hasMessageContaining("its own databaseName");
            assertThat(registry.get("kerf.statements").functionCounter().count())
                    .isEqualTo(1);
            assertThat(registry.get("kerf.source.up").tag("source", "a").gauge().value())
                    .isEqualTo(1);
        }
        assertThat(registry.getMeters()).isEmpty();
        assertThat(registry.isClosed()).isFalse();
    }
}
