package io.kerf.proxy.socket;

import io.kerf.engine.config.SourceConfig;
import io.kerf.engine.source.socket.DriverSockets;
import java.io.IOException;
import java.net.Socket;
import java.nio.channels.SocketChannel;
import java.util.Map;

/**
 * Sockets that wait for an answer in one system call, also after a check whose answer was late.
 * An interrupt closes these, so they are not for the threads of an application.
 */
public final class BlockingSockets extends DriverSockets {
    /** For the drivers. */
    public BlockingSockets() {}

    /** The option of MariaDB's and PostgreSQL's drivers, unless the source has a factory already or goes by SOCKS. */
    public static Map<String, String> optionFor(SourceConfig source) {
        return mentions(source, OPTION) || System.getProperty("socksProxyHost") != null
                ? Map.of()
                : Map.of(OPTION, BlockingSockets.class.getName());
    }

    @Override
    public Socket createSocket() throws IOException {
        return SocketChannel.open().socket();
    }
}
