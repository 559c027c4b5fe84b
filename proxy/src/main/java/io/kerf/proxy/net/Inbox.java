package io.kerf.proxy.net;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.handler.codec.ByteToMessageDecoder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The bytes that a client has sent. It belongs to the thread of the event loop that has the socket. */
final class Inbox extends ChannelInboundHandlerAdapter {
    private static final Logger LOG = LoggerFactory.getLogger(Inbox.class);
    private static final int MOST_WAITING = 256 * 1024;

    private final Channel socket;
    private final Runnable onNews;

    /** Kept apart from the unread bytes, which a conversation may be reading while it waits to write. */
    private ByteBuf arrived = Unpooled.EMPTY_BUFFER;

    private ByteBuf unread = Unpooled.EMPTY_BUFFER;
    private boolean paused;
    private boolean ended;
    private boolean closed;

    Inbox(Channel socket, Runnable onNews) {
        this.socket = socket;
        this.onNews = onNews;
    }

    boolean hasArrivals() {
        return arrived.isReadable();
    }

    /** Whether nothing more will arrive. */
    boolean hasEnded() {
        return ended;
    }

    /** All that has arrived and is unread. It replaces the buffer that the last call gave. */
    ByteBuf unread() {
        if (arrived.isReadable()) {
            ByteBuf more = arrived;
            arrived = Unpooled.EMPTY_BUFFER;
            ByteBuf before = unread;
            unread = Unpooled.EMPTY_BUFFER;
            unread = join(before, more);
            resume();
        }
        return unread;
    }

    /** Frees what has been read. */
    void trim() {
        if (!unread.isReadable()) {
            unread.release();
            unread = Unpooled.EMPTY_BUFFER;
        } else if (unread.refCnt() == 1) {
            unread.discardSomeReadBytes();
        }
    }

    /** Takes out every byte, and leaves the buffer that {@link #unread} gave valid. */
    ByteBuf takeAll() {
        ByteBuf all = socket.alloc().buffer().writeBytes(unread).writeBytes(arrived);
        arrived.release();
        arrived = Unpooled.EMPTY_BUFFER;
        resume();
        return all;
    }

    private void resume() {
        if (paused) {
            paused = false;
            socket.config().setAutoRead(true);
        }
    }

    void close() {
        closed = true;
        arrived.release();
        unread.release();
        arrived = Unpooled.EMPTY_BUFFER;
        unread = Unpooled.EMPTY_BUFFER;
    }

    @SuppressWarnings("ReferenceEquality")
    private ByteBuf join(ByteBuf first, ByteBuf second) {
        return first == Unpooled.EMPTY_BUFFER
                ? second
                : ByteToMessageDecoder.MERGE_CUMULATOR.cumulate(socket.alloc(), first, second);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        add((ByteBuf) message);
    }

    void add(ByteBuf bytes) {
        if (closed || !bytes.isReadable()) {
            bytes.release();
            return;
        }
        arrived = join(arrived, bytes);
        if (arrived.readableBytes() >= MOST_WAITING) {
            paused = true;
            socket.config().setAutoRead(false);
        }
        onNews.run();
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof ChannelInputShutdownEvent) {
            end();
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        end();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        LOG.debug("The connection from {} has failed", socket.remoteAddress(), cause);
        end();
    }

    void end() {
        ended = true;
        onNews.run();
    }
}
