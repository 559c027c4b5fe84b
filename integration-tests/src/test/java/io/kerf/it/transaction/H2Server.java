package io.kerf.it.transaction;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.sql.SQLException;
import org.h2.engine.SysProperties;
import org.h2.tools.Server;

/** Serves this process's H2 databases by TCP, or leaves them embedded. */
final class H2Server implements AutoCloseable {
    private final Server server = Server.createTcpServer("-tcpPort", "0");
    private final String url;

    H2Server(boolean remote) throws SQLException {
        // Without the property, which the build sets, H2 would listen on every address.
        assumeTrue(!remote || "127.0.0.1".equals(SysProperties.BIND_ADDRESS));
        url = remote ? "jdbc:h2:tcp://127.0.0.1:" + server.start().getPort() + "/" : "jdbc:h2:";
    }

    String serve(String yaml) {
        return yaml.replace("jdbc:h2:", url);
    }

    @Override
    public void close() {
        server.stop();
    }
}
