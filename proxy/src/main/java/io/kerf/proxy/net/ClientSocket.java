package io.kerf.proxy.net;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.channels.SocketChannel;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A socket that another thread can check for its end. While a statement runs, the thread that would poll the socket waits
 * for a database, and would not notice that the client has gone.
 */
final class ClientSocket extends NioSocketChannel {
    private static final int MOST_READ_AHEAD = 16 * 1024;

    private final Object lock = new Object();
    private boolean unattended;
    private boolean seenUnattended;
    private @Nullable ByteBuf ahead;

    private ClientSocket(Channel parent, SocketChannel socket) {
        super(parent, socket);
    }

    /** Its event loop will not be run until {@link #attend}. */
    void leave() {
        synchronized (lock) {
            unattended = true;
            seenUnattended = false;
        }
    }

    /** Passes on what was read meanwhile. For the event loop's thread. */
    void attend() {
        ByteBuf early;
        synchronized (lock) {
            unattended = false;
            early = ahead;
            ahead = null;
        }
        if (early != null) {
            pipeline().fireChannelRead(early).fireChannelReadComplete();
        }
    }

    /** Whether it has been unattended since the last call, and the client has hung up. Any thread. */
    boolean isDeserted() {
        synchronized (lock) {
            if (!unattended || !seenUnattended) {
                seenUnattended = true;
                return false;
            }
            if (ahead == null) {
                ahead = Unpooled.buffer(MOST_READ_AHEAD);
            }
            try {
                SocketChannel channel = javaChannel();
                int room = ahead.writableBytes();
                return (channel.isBlocking()
                                ? ahead.writeBytes(channel.socket().getInputStream(), room)
                                : ahead.writeBytes(channel, room))
                        < 0;
            } catch (SocketTimeoutException silent) {
                return false;
            } catch (IOException e) {
                return true;
            }
        }
    }

    /** For a {@link Sprint}. */
    SocketChannel blocking() throws IOException {
        javaChannel().configureBlocking(true);
        // Only the stream that isDeserted reads has it.
        javaChannel().socket().setSoTimeout(1);
        return javaChannel();
    }

    /** Writes as much as the socket takes at once, past the pipeline, which must have nothing to add or still to send. */
    void offer(ByteBuf bytes) throws IOException {
        bytes.readBytes(javaChannel(), bytes.readableBytes());
    }

    /** Accepts such sockets. */
    static final class Acceptor extends NioServerSocketChannel {
        @Override
        protected int doReadMessages(List<Object> accepted) throws IOException {
            SocketChannel socket = javaChannel().accept();
            if (socket == null) {
                return 0;
            }
            accepted.add(new ClientSocket(this, socket));
            return 1;
        }
    }
}
