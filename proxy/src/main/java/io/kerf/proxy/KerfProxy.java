package io.kerf.proxy;

import io.kerf.api.sql.Dialect;
import io.kerf.proxy.access.Databases;
import io.kerf.proxy.config.ProxyConfiguration;
import io.kerf.proxy.config.ProxyOptions;
import io.kerf.proxy.config.Tls;
import io.kerf.proxy.mysql.MySqlProtocol;
import io.kerf.proxy.net.Limits;
import io.kerf.proxy.net.Protocol;
import io.kerf.proxy.net.Server;
import io.kerf.proxy.postgres.PostgresProtocol;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/** A running proxy. */
public final class KerfProxy implements AutoCloseable {
    private final Databases databases;
    private final Server server;
    private final CountDownLatch closed = new CountDownLatch(1);

    private KerfProxy(Databases databases, Server server) {
        this.databases = databases;
        this.server = server;
    }

    /**
     * Reads the configuration and listens. The sources need not be up.
     *
     * @param configuration one file, or a folder with {@code global.yaml} and {@code database-*.yaml}
     * @param plugins null for the installation's directory
     * @param host null for loopback
     * @param port null for the configuration's; 0 for any that is free
     */
    public static KerfProxy start(
            Path configuration, @Nullable Path plugins, @Nullable InetAddress host, @Nullable Integer port)
            throws SQLException, IOException {
        Databases databases = Databases.open(configuration, plugins);
        try {
            ProxyOptions options = databases.options();
            Tls tls = options.tls();
            return new KerfProxy(
                    databases,
                    new Server(
                            new InetSocketAddress(
                                    host == null ? InetAddress.getLoopbackAddress() : host,
                                    port == null ? options.port() : port),
                            new Limits(
                                    options.backlog(),
                                    options.maxConnections(),
                                    options.loginTimeout(),
                                    options.maxMessageBytes()),
                            tls == null ? null : context(tls),
                            protocol(databases)));
        } catch (IOException | RuntimeException e) {
            databases.close();
            throw e;
        }
    }

    /** The logical databases that it would serve. Throws for a mistake in its users or props, and touches no source. */
    public static List<String> databaseNames(Path configuration) throws SQLException {
        return List.copyOf(ProxyConfiguration.read(configuration).databases().keySet());
    }

    private static Protocol protocol(Databases databases) {
        return databases.dialect() == Dialect.MYSQL ? new MySqlProtocol(databases) : new PostgresProtocol(databases);
    }

    private static SslContext context(Tls tls) throws IOException {
        try {
            return SslContextBuilder.forServer(
                            tls.certificate().toFile(), tls.key().toFile())
                    .sslProvider(SslProvider.JDK)
                    .protocols(tls.protocols())
                    .ciphers(tls.ciphers().isEmpty() ? null : tls.ciphers())
                    .build();
        } catch (IllegalArgumentException e) {
            throw new IOException(
                    e.getMessage() + ". TLS needs a PEM certificate, and its unencrypted key in PKCS#8, as"
                            + " `openssl pkcs8 -topk8 -nocrypt` writes it",
                    e);
        }
    }

    public InetSocketAddress address() {
        return server.address();
    }

    /** Which protocol it speaks. */
    public Dialect dialect() {
        return databases.dialect();
    }

    public boolean offersTls() {
        return databases.options().tls() != null;
    }

    /** Waits until another thread has closed it. */
    public void awaitClose() throws InterruptedException {
        closed.await();
    }

    /** Takes no more clients, lets running transactions finish up to the configured deadline, and rolls back the rest. */
    @Override
    public synchronized void close() {
        if (closed.getCount() > 0) {
            server.stop(databases.options().shutdownTimeout());
            databases.close();
            closed.countDown();
        }
    }
}
