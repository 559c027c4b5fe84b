package io.kerf.proxy.net;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelFuture;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.ManualIoEventLoop;
import io.netty.handler.ssl.SslHandler;
import java.io.IOException;
import java.net.InetAddress;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One connection. While it is busy its socket is on a {@linkplain Lanes lane}; while it is idle, in the lobby, the one
 * event loop that all share. Only the volatile fields are for other threads than the socket's.
 */
@SuppressWarnings("FutureReturnValueIgnored") // addListener returns its future.
final class Client implements Wire {
    private static final Logger LOG = LoggerFactory.getLogger(Client.class);
    private static final long POLL_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** The turns without a pause that earn a {@link Sprint}. */
    private static final int RUN_UP = 256;

    private final Server server;
    private final ClientSocket socket;
    private final InetAddress peer;
    private final long born = System.nanoTime();
    private final Inbox inbox;
    private final Outbox outbox;
    private final Conversation conversation;

    /** For the lobby's thread alone. */
    private boolean inLobby = true;

    private boolean started;
    private boolean secure;
    private boolean closing;

    private volatile boolean loggedIn;
    private volatile @Nullable ManualIoEventLoop lane;
    private volatile @Nullable Sprint sprint;
    private volatile boolean nudged;
    private volatile boolean endWhenIdle;
    private volatile @Nullable Farewell evicted;

    Client(Server server, ClientSocket socket, Protocol protocol) {
        this.server = server;
        this.socket = socket;
        this.peer = socket.remoteAddress().getAddress();
        this.inbox = new Inbox(socket, this::news);
        this.outbox = new Outbox(socket, this::awaitWrite);
        socket.pipeline().addLast(inbox);
        this.conversation = protocol.open(this);
    }

    // From other threads

    /** Gives the client a turn on a lane. */
    @Override
    public void nudge() {
        nudged = true;
        ManualIoEventLoop loop = lane;
        if (loop != null) {
            loop.wakeup();
        }
        Sprint blocked = sprint;
        if (blocked != null && (endWhenIdle || evicted != null)) {
            blocked.wake(evicted != null);
        }
        server.inLobby(this::leaveLobby);
    }

    /** Ends the connection as soon as it is outside a transaction. */
    void endWhenIdle() {
        endWhenIdle = true;
        nudge();
    }

    synchronized void evict(Farewell why) {
        if (evicted == null) {
            evicted = why;
            server.aside(conversation::abort);
            nudge();
        }
    }

    @Override
    public void kill() {
        evict(Farewell.KILLED);
    }

    /** Called a few times a second. */
    void watch(long now) {
        boolean late = !loggedIn && now - born > server.limits().loginTime().toNanos();
        if (evicted == null && (late || socket.isDeserted())) {
            kill();
        }
        Sprint blocked = sprint;
        if (blocked != null && evicted != null) {
            blocked.stopWriting();
        }
    }

    // Between the lobby and a lane

    private void news() {
        if (lane == null) {
            leaveLobby();
        }
    }

    private void leaveLobby() {
        if (inLobby) {
            inLobby = false;
            socket.deregister().addListener(done -> {
                try {
                    server.lanes().execute(this::serve);
                } catch (RuntimeException | OutOfMemoryError e) {
                    LOG.error("There is no thread for the client at {}", peer, e);
                    drop();
                }
            });
        }
    }

    private void serve() {
        ManualIoEventLoop loop;
        try {
            loop = Lanes.loop();
        } catch (RuntimeException e) {
            LOG.error("There is no event loop for the client at {}", peer, e);
            drop();
            return;
        }
        lane = loop;
        finish(loop, moveTo(loop));
        if (converse(loop)) {
            outbox.release();
            finish(loop, socket.deregister());
            lane = null;
            moveTo(server.lobby()).addListener(done -> {
                inLobby = true;
                if (!done.isSuccess() || hasNews()) {
                    leaveLobby();
                }
            });
        } else {
            release();
            Sprint over = sprint;
            if (over != null) {
                over.close();
                server.lanes().sprints.release();
            } else if (socket.isRegistered()) {
                finish(loop, socket.close());
            }
        }
        // The selector lets go of a socket only when it next selects.
        loop.runNow();
    }

    private ChannelFuture moveTo(EventLoopGroup loop) {
        return loop.register(socket);
    }

    private void drop() {
        socket.unsafe().closeForcibly();
        release();
    }

    private void release() {
        try {
            conversation.close();
        } catch (RuntimeException e) {
            LOG.warn("Could not end the session of the client at {}", peer, e);
        } finally {
            server.remove(this, loggedIn);
            inbox.close();
            outbox.release();
        }
    }

    private static void finish(ManualIoEventLoop loop, ChannelFuture step) {
        loop.runNow();
        while (!step.isDone()) {
            loop.run(POLL_NANOS);
        }
    }

    // On a lane

    /** Returns true if the client has fallen silent, and false if the connection is over. */
    private boolean converse(ManualIoEventLoop loop) {
        try {
            if (!started) {
                started = true;
                socket.leave();
                conversation.start();
            }
            int turns = 0;
            do {
                nudged = false;
                answer();
                if (isOver()) {
                    flush();
                    return false;
                }
                if (++turns % RUN_UP == 0 && sprint == null) {
                    trySprint(loop);
                }
            } while (awaitNews(loop));
            return true;
        } catch (Closed e) {
            return false;
        } catch (RuntimeException | VirtualMachineError e) {
            if (loggedIn) {
                LOG.warn("Ending the connection from {}", peer, e);
            } else {
                LOG.debug("Ending the connection from {} before its login", peer, e);
            }
            return false;
        } finally {
            socket.attend();
        }
    }

    private void answer() {
        socket.leave();
        ByteBuf in = inbox.unread();
        while (!closing && evicted == null && in.isReadable() && conversation.receive(in)) {
            drain();
        }
        conversation.speak();
        flush();
        inbox.trim();
        socket.attend();
    }

    private boolean isOver() {
        if (closing || (inbox.hasEnded() && !inbox.hasArrivals())) {
            return true;
        }
        Farewell why = evicted;
        if (why == null && endWhenIdle && (!loggedIn || conversation.isIdle())) {
            why = Farewell.SHUTDOWN;
        }
        if (why != null && loggedIn) {
            conversation.refuse(why);
        }
        return why != null;
    }

    private boolean hasNews() {
        return inbox.hasArrivals() || inbox.hasEnded() || nudged;
    }

    private void trySprint(ManualIoEventLoop loop) {
        if (!loggedIn
                || !outbox.isPlain()
                || !conversation.onlyAnswers()
                || !server.lanes().sprints.tryAcquire()) {
            return;
        }
        finish(loop, socket.deregister());
        loop.runNow();
        try {
            Sprint begun = new Sprint(socket);
            outbox.writeThrough(begun);
            sprint = begun;
        } catch (IOException gone) {
            server.lanes().sprints.release();
            socket.unsafe().closeForcibly();
            throw new Closed();
        }
    }

    private boolean awaitNews(ManualIoEventLoop loop) {
        Sprint own = sprint;
        if (own != null) {
            if (!inbox.hasArrivals() && !inbox.hasEnded()) {
                boolean idle = conversation.isIdle();
                own.await(inbox, idle, () -> evicted != null || (idle && endWhenIdle));
            }
            return true;
        }
        long wait = server.lanes().lingerNanos();
        long until = System.nanoTime() + wait;
        while (!hasNews()) {
            loop.run(wait);
            if (!hasNews() && (wait = until - System.nanoTime()) <= 0) {
                return false;
            }
        }
        return true;
    }

    private void awaitWrite(ChannelFuture write) {
        ManualIoEventLoop loop = Lanes.loop();
        socket.attend();
        while (!write.isDone() && evicted == null) {
            loop.run(POLL_NANOS);
        }
        socket.leave();
    }

    @Override
    public ByteBuf out() {
        return outbox.buffer();
    }

    @Override
    public void drain() {
        if (outbox.hasEnough()) {
            flush();
        }
    }

    @Override
    public void flush() {
        if (!outbox.send()) {
            throw new Closed();
        }
    }

    @Override
    public boolean offersTls() {
        return server.offersTls();
    }

    @Override
    public void startTls() {
        flush();
        socket.attend();
        ByteBuf encrypted = inbox.takeAll();
        SslHandler tls = server.newTls();
        // The time for logging in covers it, and a timer would stay behind on this lane.
        tls.setHandshakeTimeoutMillis(0);
        socket.pipeline().addFirst(tls).fireChannelRead(encrypted).fireChannelReadComplete();
        outbox.encryptFromNow();
        secure = true;
        socket.leave();
    }

    @Override
    public boolean isSecure() {
        return secure;
    }

    @Override
    public InetAddress peer() {
        return peer;
    }

    @Override
    public int messageLimit() {
        return loggedIn ? server.limits().messageBytes() : Limits.MESSAGE_BYTES_BEFORE_LOGIN;
    }

    @Override
    public void loggedIn() {
        if (loggedIn) {
            return;
        }
        if (!server.admit()) {
            conversation.refuse(Farewell.TOO_MANY_CONNECTIONS);
            flush();
            throw new Closed();
        }
        loggedIn = true;
    }

    @Override
    public void close() {
        closing = true;
    }
}
