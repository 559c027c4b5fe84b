package io.kerf.proxy.net;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Listens on a port, and keeps the clients within their limits. */
@SuppressWarnings("FutureReturnValueIgnored") // Netty returns one from nearly every call.
public final class Server {
    private static final long WATCH_MILLIS = 200;

    /** A database that ignores a cancel is cut off after 5 s. */
    private static final Duration TIME_TO_ROLL_BACK = Duration.ofSeconds(7);

    private final Limits limits;
    private final @Nullable SslContext tls;
    private final Protocol protocol;
    private final Semaphore seats;
    private final Set<Client> clients = ConcurrentHashMap.newKeySet();
    private final Lanes lanes = new Lanes();
    private final EventLoopGroup lobby = new MultiThreadIoEventLoopGroup(
            1, new DefaultThreadFactory("kerf-proxy-lobby", true), NioIoHandler.newFactory());

    /** Each lane caches no more than the buffer for its next request, since there may be thousands. */
    private final PooledByteBufAllocator buffers = new PooledByteBufAllocator(
            true, 0, Math.min(Runtime.getRuntime().availableProcessors(), 8), 8192, 7, 2, 0, false);

    private final Channel listener;

    /** Starts to listen. Without the context it offers no TLS. */
    public Server(InetSocketAddress address, Limits limits, @Nullable SslContext tls, Protocol protocol)
            throws IOException {
        this.limits = limits;
        this.tls = tls;
        this.protocol = protocol;
        this.seats = new Semaphore(limits.connections());
        ChannelFuture bound = new ServerBootstrap()
                .group(lobby)
                .channelFactory(ClientSocket.Acceptor::new)
                .option(ChannelOption.SO_BACKLOG, limits.backlog())
                .childOption(ChannelOption.ALLOCATOR, buffers)
                .childOption(ChannelOption.SO_KEEPALIVE, true)
                .childOption(ChannelOption.ALLOW_HALF_CLOSURE, true)
                .childHandler(new ChannelInitializer<ClientSocket>() {
                    @Override
                    protected void initChannel(ClientSocket socket) {
                        accept(socket);
                    }
                })
                .bind(address)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            stopThreads();
            throw new IOException(
                    "Cannot listen on " + address.getHostString() + " port " + address.getPort() + ": "
                            + bound.cause().getMessage(),
                    bound.cause());
        }
        listener = bound.channel();
        lobby.scheduleWithFixedDelay(this::watch, WATCH_MILLIS, WATCH_MILLIS, TimeUnit.MILLISECONDS);
    }

    public InetSocketAddress address() {
        return (InetSocketAddress) listener.localAddress();
    }

    /** Takes no more clients, lets running transactions finish for so long, and then rolls back the rest. */
    public void stop(Duration patience) {
        if (lobby.isShuttingDown()) {
            return;
        }
        listener.close().awaitUninterruptibly();
        lobby.submit(() -> clients.forEach(Client::endWhenIdle)).awaitUninterruptibly();
        awaitClients(patience);
        clients.forEach(client -> client.evict(Farewell.SHUTDOWN));
        awaitClients(TIME_TO_ROLL_BACK);
        stopThreads();
    }

    private void awaitClients(Duration patience) {
        long until = System.nanoTime() + patience.toNanos();
        while (!clients.isEmpty() && until - System.nanoTime() > 0) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
        }
    }

    private void stopThreads() {
        lobby.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
        lanes.close();
    }

    private void accept(ClientSocket socket) {
        int seated = limits.connections() - seats.availablePermits();
        if (clients.size() - seated >= limits.connectionsBeforeLogin()) {
            socket.close();
            return;
        }
        Client client = new Client(this, socket, protocol);
        clients.add(client);
        client.nudge();
    }

    private void watch() {
        long now = System.nanoTime();
        for (Client client : clients) {
            client.watch(now);
        }
    }

    /** Takes a seat for a client that has logged in, if one is free. */
    boolean admit() {
        return seats.tryAcquire();
    }

    void remove(Client client, boolean admitted) {
        clients.remove(client);
        if (admitted) {
            seats.release();
        }
    }

    Limits limits() {
        return limits;
    }

    Lanes lanes() {
        return lanes;
    }

    EventLoopGroup lobby() {
        return lobby;
    }

    void inLobby(Runnable task) {
        try {
            lobby.execute(task);
        } catch (RejectedExecutionException stopped) {
            // Then no client is left there.
        }
    }

    /** Runs work that may block. */
    void aside(Runnable work) {
        try {
            lanes.execute(work);
        } catch (RejectedExecutionException stopped) {
            work.run();
        }
    }

    boolean offersTls() {
        return tls != null;
    }

    SslHandler newTls() {
        return Objects.requireNonNull(tls, "TLS is not offered").newHandler(buffers);
    }
}
