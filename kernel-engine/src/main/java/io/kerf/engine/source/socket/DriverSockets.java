package io.kerf.engine.source.socket;

import io.kerf.engine.config.SourceConfig;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.sql.Driver;
import java.util.Locale;
import java.util.Map;
import javax.net.SocketFactory;
import org.jspecify.annotations.Nullable;

/** Makes {@link UntimedSocket}s for MariaDB's and PostgreSQL's drivers. It is public only for them. */
public class DriverSockets extends SocketFactory {
    protected static final String OPTION = "socketFactory";

    public DriverSockets() {}

    /** The option that gives a driver such sockets, unless the source wants others or the driver cannot load Kerf's. */
    public static Map<String, String> optionFor(SourceConfig source, Driver driver) {
        // PostgreSQL's file of services may name a factory.
        return mentions(source, OPTION) || mentions(source, "service=") || !isVisibleTo(driver)
                ? Map.of()
                : Map.of(OPTION, DriverSockets.class.getName());
    }

    protected static boolean mentions(SourceConfig source, String option) {
        String given = source.url() + source.driverProperties();
        return given.toLowerCase(Locale.ROOT).contains(option.toLowerCase(Locale.ROOT));
    }

    private static boolean isVisibleTo(Driver driver) {
        try {
            ClassLoader loader = driver.getClass().getClassLoader();
            return Class.forName(DriverSockets.class.getName(), false, loader) == DriverSockets.class;
        } catch (ClassNotFoundException e) {
            return false;
        }
    }

    @Override
    public Socket createSocket() throws IOException {
        return new UntimedSocket();
    }

    @Override
    public Socket createSocket(String host, int port) throws IOException {
        return createSocket(InetAddress.getByName(host), port);
    }

    @Override
    public Socket createSocket(InetAddress host, int port) throws IOException {
        return createSocket(host, port, null, 0);
    }

    @Override
    public Socket createSocket(String host, int port, @Nullable InetAddress local, int localPort) throws IOException {
        return createSocket(InetAddress.getByName(host), port, local, localPort);
    }

    @Override
    public Socket createSocket(InetAddress host, int port, @Nullable InetAddress local, int localPort)
            throws IOException {
        Socket socket = createSocket();
        try {
            socket.bind(new InetSocketAddress(local, localPort));
            socket.connect(new InetSocketAddress(host, port));
            return socket;
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }
}
