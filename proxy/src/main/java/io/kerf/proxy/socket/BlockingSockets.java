package io.kerf.proxy.socket;

import io.kerf.engine.config.SourceConfig;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.channels.SocketChannel;
import java.util.Locale;
import java.util.Map;
import javax.net.SocketFactory;
import org.jspecify.annotations.Nullable;

/**
 * Sockets that wait for an answer in one system call. A plain one takes three, once any read has had a timeout, as a
 * pool's check does. An interrupt closes these, so they are not for the threads of an application.
 */
public final class BlockingSockets extends SocketFactory {
    private static final String OPTION = "socketFactory";

    /** For the drivers. */
    public BlockingSockets() {}

    /** The option of MariaDB's and PostgreSQL's drivers, unless the source has a factory already or goes by SOCKS. */
    public static Map<String, String> optionFor(SourceConfig source) {
        String given = source.url() + source.driverProperties().keySet();
        return given.toLowerCase(Locale.ROOT).contains(OPTION.toLowerCase(Locale.ROOT))
                        || System.getProperty("socksProxyHost") != null
                ? Map.of()
                : Map.of(OPTION, BlockingSockets.class.getName());
    }

    @Override
    public Socket createSocket() throws IOException {
        return SocketChannel.open().socket();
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
