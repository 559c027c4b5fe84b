package io.kerf.proxy.net;

import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The socket of a very busy client, off its event loop and blocking, which saves a system call for each command. Only
 * the end of its input can wake such a read, so a sprint lasts as long as the connection.
 */
final class Sprint {
    private static final int BUFFER = 16 * 1024;

    private final SocketChannel channel;
    private final ClientSocket socket;
    private ByteBuf buffer;

    private boolean waiting;
    private boolean idle;
    private boolean cut;
    private volatile boolean writing;

    /** The socket must be on no event loop. */
    Sprint(ClientSocket socket) throws IOException {
        this.socket = socket;
        channel = socket.blocking();
        buffer = socket.alloc().directBuffer(BUFFER);
    }

    /**
     * Waits for bytes, and adds them or their end to the inbox. It adds nothing if the connection is to end.
     *
     * @param isIdle whether the client is outside a transaction
     * @param isToEnd must be true before {@link #wake} is called to end it
     */
    void await(Inbox inbox, boolean isIdle, BooleanSupplier isToEnd) {
        synchronized (this) {
            if (isToEnd.getAsBoolean()) {
                return;
            }
            waiting = true;
            idle = isIdle;
        }
        ByteBuf bytes = read();
        synchronized (this) {
            waiting = false;
            if (cut) {
                return;
            }
        }
        if (bytes == null) {
            inbox.end();
        } else {
            inbox.add(bytes.retain());
        }
    }

    private @Nullable ByteBuf read() {
        if (buffer.refCnt() > 1) {
            // The inbox still has the start of a message in it.
            buffer.release();
            buffer = socket.alloc().directBuffer(BUFFER);
        }
        try {
            return buffer.clear().writeBytes(channel, BUFFER) < 0 ? null : buffer;
        } catch (IOException gone) {
            return null;
        }
    }

    /** Returns when the socket has taken them all. */
    void write(ByteBuf bytes) throws IOException {
        writing = true;
        try {
            while (bytes.isReadable()) {
                bytes.readBytes(channel, bytes.readableBytes());
            }
        } finally {
            writing = false;
        }
    }

    /** Ends a wait for good, so that the connection can be ended. Any thread. */
    synchronized void wake(boolean evenInTransaction) {
        if (waiting && (idle || evenInTransaction)) {
            cut = true;
            try {
                channel.shutdownInput();
            } catch (IOException gone) {
                // Then the read has failed too.
            }
        }
    }

    /** Fails a write to a client that does not read. Any thread. */
    void stopWriting() {
        try {
            if (writing) {
                channel.shutdownOutput();
            }
        } catch (IOException gone) {
            // Then the write has failed too.
        }
    }

    void close() {
        buffer.release();
        socket.unsafe().closeForcibly();
    }
}
