package io.kerf.proxy.postgres.wire;

import io.netty.buffer.ByteBuf;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** The body of a client's message, read in order. Reading past its end is {@link Malformed}. */
public final class Message {
    private final ByteBuf body;

    public Message(ByteBuf body) {
        this.body = body;
    }

    private ByteBuf having(int count) {
        if (count < 0 || body.readableBytes() < count) {
            throw new Malformed("insufficient data left in message");
        }
        return body;
    }

    public boolean startsWith(char first) {
        return body.isReadable() && body.getByte(body.readerIndex()) == first;
    }

    /** The rest, to be read without moving on. */
    public Message ahead() {
        return new Message(body.duplicate());
    }

    public char kind() {
        return (char) having(1).readUnsignedByte();
    }

    public int int16() {
        return having(2).readUnsignedShort();
    }

    public int int32() {
        return having(4).readInt();
    }

    public byte[] bytes(int count) {
        ByteBuf from = having(count);
        byte[] bytes = new byte[count];
        from.readBytes(bytes);
        return bytes;
    }

    /** Bytes after their count, which is -1 for null. */
    public byte @Nullable [] value() {
        int length = int32();
        return length == -1 ? null : bytes(length);
    }

    public byte[] rest() {
        return bytes(body.readableBytes());
    }

    public String string(Encoding encoding) throws SQLException {
        int length = body.bytesBefore((byte) 0);
        if (length < 0) {
            throw new Malformed("invalid string in message");
        }
        byte[] bytes = bytes(length);
        body.skipBytes(1);
        return length == 0 ? "" : encoding.decode(bytes);
    }

    public void end() {
        if (body.isReadable()) {
            throw new Malformed("invalid message format");
        }
    }
}
