package io.kerf.engine.source.socket;

import io.kerf.engine.config.SourceConfig;
import io.kerf.engine.result.Vendor;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.sql.Driver;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import javax.net.SocketFactory;
import org.jspecify.annotations.Nullable;

/** Makes {@link UntimedSocket}s for the sources' drivers. It is public only for them. */
public class DriverSockets extends SocketFactory {
    protected static final String OPTION = "socketFactory";

    public DriverSockets() {}

    /** The option that gives a driver such sockets, unless the source wants others or the driver cannot load Kerf's. */
    public static Map<String, String> optionFor(SourceConfig source, Driver driver, Vendor vendor) {
        // PostgreSQL's file of services may name a factory, and Connector/J has its own for pipes and SOCKS.
        if (Stream.of(OPTION, "service=", "=pipe", "socksProxy").anyMatch(word -> mentions(source, word))) {
            return Map.of();
        }
        String name = DriverSockets.class.getName();
        if (vendor == Vendor.CONNECTOR_J) {
            ConnectorJFactory.define();
            name = ConnectorJFactory.NAME;
        }
        Class<?> own = find(name, DriverSockets.class);
        // A driver in a loader of its own may be another copy than Kerf sees.
        boolean fits = own != null
                && Stream.of(own, own.getSuperclass())
                        .allMatch(type -> type == find(type.getName(), driver.getClass()));
        return fits ? Map.of(OPTION, name) : Map.of();
    }

    protected static boolean mentions(SourceConfig source, String option) {
        String given = source.url() + source.driverProperties();
        return given.toLowerCase(Locale.ROOT).contains(option.toLowerCase(Locale.ROOT));
    }

    static @Nullable Class<?> find(String name, Class<?> seenFrom) {
        try {
            return Class.forName(name, false, seenFrom.getClassLoader());
        } catch (ClassNotFoundException e) {
            return null;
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
