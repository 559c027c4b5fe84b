package io.kerf.proxy.net;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The bytes for a client. Sending waits until the socket has taken them all, so a slow client costs one buffer. */
final class Outbox {
    private static final int USUAL = 4 * 1024;
    private static final int ENOUGH = 32 * 1024;

    private final Channel socket;
    private final Consumer<ChannelFuture> await;
    private @Nullable ByteBuf buffer;

    /** The second argument runs the event loop until a write is done, or gives up. */
    Outbox(Channel socket, Consumer<ChannelFuture> await) {
        this.socket = socket;
        this.await = await;
    }

    ByteBuf buffer() {
        if (buffer == null) {
            buffer = socket.alloc().directBuffer(USUAL);
        }
        return buffer;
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
        ChannelFuture write = socket.writeAndFlush(full.retain());
        if (!write.isDone()) {
            await.accept(write);
        }
        if (write.isSuccess() && full.refCnt() == 1 && full.capacity() <= 2 * ENOUGH) {
            full.clear();
        } else {
            release();
        }
        return write.isSuccess();
    }

    void release() {
        if (buffer != null) {
            buffer.release();
            buffer = null;
        }
    }
}
