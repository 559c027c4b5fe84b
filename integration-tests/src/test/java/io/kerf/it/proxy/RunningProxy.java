package io.kerf.it.proxy;

import io.kerf.api.sql.Dialect;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import io.kerf.proxy.KerfProxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A proxy in this JVM, on a free loopback port. Its database is "shop", as a {@link Twin}'s is. */
public final class RunningProxy implements AutoCloseable {
    /** The user app is an ordinary one, and root an admin. Both have {@link #PASSWORD}. */
    public static final String USERS = """
            authority:
              users:
              - {user: app, password: secret}
              - {user: root, password: secret, admin: true}
            """;

    public static final String PASSWORD = "secret";

    private final Path folder;
    private final KerfProxy proxy;

    private RunningProxy(String yaml) throws SQLException, IOException {
        folder = Files.createTempDirectory("kerf-proxy-");
        Files.writeString(file(), yaml);
        proxy = KerfProxy.start(file(), null, null, 0);
    }

    /** Takes a whole configuration. */
    public static RunningProxy start(String yaml) throws SQLException, IOException {
        return new RunningProxy(yaml);
    }

    /** Serves a twin's sources and rules to {@link #USERS}. */
    public static RunningProxy of(Twin twin) throws SQLException, IOException {
        return start(twin.yaml() + "\n" + USERS);
    }

    /** The start of a configuration: new, empty sources ds_0, ds_1 and so on. */
    public static String sources(Backend backend, int count, int poolSize) throws SQLException {
        StringBuilder text = new StringBuilder("databaseName: shop\ndataSources:\n");
        for (int i = 0; i < count; i++) {
            text.append("  ds_%d: {jdbcUrl: '%s', username: %s, password: %s, maximumPoolSize: %d}\n"
                    .formatted(i, backend.createDatabase("ds"), backend.user(), backend.password(), poolSize));
        }
        return text.toString();
    }

    /** The props that turn TLS on, as lines to go below "props:". The certificate is self-signed, for localhost. */
    public static String tlsProps(Path folder) throws IOException {
        Path key = folder.resolve("key.pem");
        Path certificate = folder.resolve("cert.pem");
        Program.run(List.of(
                        "openssl",
                        "req",
                        "-x509",
                        "-newkey",
                        "ec",
                        "-pkeyopt",
                        "ec_paramgen_curve:prime256v1",
                        "-nodes",
                        "-subj",
                        "/CN=localhost",
                        "-keyout",
                        key.toString(),
                        "-out",
                        certificate.toString()))
                .succeeded();
        return "  proxy-frontend-ssl-cert-file: '%s'\n  proxy-frontend-ssl-key-file: '%s'\n"
                .formatted(certificate, key);
    }

    public int port() {
        return proxy.address().getPort();
    }

    /** The configuration, for a test of RELOAD to change. */
    public Path file() {
        return folder.resolve("shop.yaml");
    }

    /** For MariaDB's or PostgreSQL's own driver. */
    public String url() {
        return url(proxy.dialect(), port());
    }

    public static String url(Dialect dialect, int port) {
        return "jdbc:%s://127.0.0.1:%d/shop".formatted(dialect == Dialect.MYSQL ? "mariadb" : "postgresql", port);
    }

    public Connection connect(String user) throws SQLException {
        return DriverManager.getConnection(url(), user, PASSWORD);
    }

    /** Runs mariadb, psql, pgbench or a like program against it. The arguments follow those that connect. */
    public Program run(String program, String user, String input, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(program));
        if (proxy.dialect() == Dialect.MYSQL) {
            command.addAll(List.of("--no-defaults", "-h127.0.0.1", "-P" + port(), "-u" + user, "-p" + PASSWORD));
        }
        command.addAll(List.of(arguments));
        return Program.run(
                command,
                Map.of(
                        "PGHOST",
                        "127.0.0.1",
                        "PGPORT",
                        String.valueOf(port()),
                        "PGUSER",
                        user,
                        "PGPASSWORD",
                        PASSWORD,
                        "PGDATABASE",
                        "shop"),
                input);
    }

    @Override
    public void close() throws IOException {
        proxy.close();
        Files.deleteIfExists(file());
        Files.deleteIfExists(folder);
    }
}
