package io.kerf.proxy.net;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelFuture;
import java.io.IOException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The bytes for a client. Sending waits until the socket has taken them all, so a slow client costs one buffer. */
final class Outbox {
    private static final int USUAL = 4 * 1024;
    private static final int ENOUGH = 32 * 1024;

    private final ClientSocket socket;
    private final Consumer<ChannelFuture> await;
    private @Nullable ByteBuf buffer;

    /** Whether the pipeline neither encrypts nor holds earlier bytes. */
    private boolean plain = true;

    private @Nullable Sprint sprint;

    /** The second argument runs the event loop until a write is done, or gives up. */
    Outbox(ClientSocket socket, Consumer<ChannelFuture> await) {
        this.socket = socket;
        this.await = await;
    }

    ByteBuf buffer() {
        if (buffer == null) {
            buffer = socket.alloc().directBuffer(USUAL);
        }
        return buffer;
    }

    void encryptFromNow() {
        plain = false;
    }

    boolean isPlain() {
        return plain;
    }

    void writeThrough(Sprint begun) {
        sprint = begun;
    }

    boolean hasEnough() {
        return buffer != null && buffer.readableBytes() >= ENOUGH;
    }

    /** Returns false if the client has gone. */
    boolean send() {
        ByteBuf full = buffer;
        if (full == null || !full.isReadable()) {
            return true;
        }
        boolean sent = write(full);
        if (sent && full.refCnt() == 1 && full.capacity() <= 2 * ENOUGH) {
            full.clear();
        } else {
            release();
        }
        return sent;
    }

    private boolean write(ByteBuf bytes) {
        if (plain) {
            try {
                if (sprint == null) {
                    socket.offer(bytes);
                } else {
                    sprint.write(bytes);
                }
            } catch (IOException gone) {
                return false;
            }
            if (!bytes.isReadable()) {
                return true;
            }
        }
        ChannelFuture write = socket.writeAndFlush(bytes.retain());
        if (!write.isDone()) {
            await.accept(write);
        }
        plain &= write.isSuccess();
        return write.isSuccess();
    }

    void release() {
        if (buffer != null) {
            buffer.release();
            buffer = null;
        }
    }
}
