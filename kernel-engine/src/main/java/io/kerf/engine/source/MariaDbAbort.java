package io.kerf.engine.source;

import io.kerf.engine.source.driver.Drivers;
import java.io.IOException;
import java.lang.reflect.Field;
import java.net.Socket;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Before MariaDB's driver closes a busy socket, it connects anew to send a KILL, and then waits for the socket's reader.
 * With a silent server that would never end, so Kerf closes the socket itself.
 */
final class MariaDbAbort {
    private static final Logger LOG = LoggerFactory.getLogger(MariaDbAbort.class);
    private static final long PATIENCE_MILLIS = 250;

    private MariaDbAbort() {}

    static void run(Connection connection, Threads threads) throws SQLException {
        Socket socket = socket(connection);
        Future<?> closing = threads.after(PATIENCE_MILLIS, () -> threads.run(() -> close(socket)));
        try {
            connection.abort(Runnable::run);
        } finally {
            closing.cancel(false);
        }
    }

    private static @Nullable Socket socket(Connection connection) {
        try {
            Class<?> type = Drivers.type(connection, "org.mariadb.jdbc.Connection");
            Object client = type.getMethod("getClient").invoke(connection.unwrap(type));
            Field socket = client.getClass().getDeclaredField("socket");
            socket.setAccessible(true);
            return (Socket) socket.get(client);
        } catch (SQLException | ReflectiveOperationException | RuntimeException e) {
            LOG.debug("The driver does not give out its socket", e);
            return null;
        }
    }

    private static void close(@Nullable Socket socket) {
        try {
            if (socket != null) {
                socket.close();
            }
        } catch (IOException e) {
            LOG.debug("Closing a socket failed", e);
        }
    }
}
