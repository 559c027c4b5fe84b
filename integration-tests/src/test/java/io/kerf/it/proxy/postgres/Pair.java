package io.kerf.it.proxy.postgres;

import io.kerf.it.proxy.Program;
import io.kerf.it.proxy.RunningProxy;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/** A proxy over two sources, and one database with the same tables. The tests share it, and leave its rows as they were. */
record Pair(Twin twin, RunningProxy proxy) {
    private static Pair shared;

    /** One of the two, as a client reaches it. */
    record Side(String url, String user, String password) {
        Connection connect(String options) throws SQLException {
            return DriverManager.getConnection(url + (url.contains("?") ? "&" : "?") + options, user, password);
        }

        String run(String input, String... command) throws IOException {
            URI address = URI.create(url.substring("jdbc:".length()));
            Map<String, String> environment = Map.of(
                    "PGHOST", address.getHost(),
                    "PGPORT", String.valueOf(address.getPort()),
                    "PGDATABASE", address.getPath().substring(1),
                    "PGUSER", user,
                    "PGPASSWORD", password);
            return Program.run(List.of(command), environment, input).succeeded();
        }
    }

    static synchronized Pair shared() throws SQLException, IOException {
        if (shared == null) {
            Twin twin = Twin.start(Backend.POSTGRESQL, 2, resource("rules.yaml"));
            twin.execute(resource("schema.sql").lines().toArray(String[]::new));
            shared = new Pair(twin, RunningProxy.of(twin));
        }
        return shared;
    }

    static String resource(String name) throws IOException {
        try (InputStream in = Pair.class.getResourceAsStream("/postgres-proxy/" + name)) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8);
        }
    }

    Side kerf() {
        return new Side(proxy.url(), "app", RunningProxy.PASSWORD);
    }

    Side admin() {
        return new Side(proxy.url(), "root", RunningProxy.PASSWORD);
    }

    Side direct() throws SQLException {
        return new Side(
                twin.oracle().getMetaData().getURL(),
                twin.backend().user(),
                twin.backend().password());
    }
}
