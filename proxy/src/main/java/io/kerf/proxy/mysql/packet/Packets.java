package io.kerf.proxy.mysql.packet;

import io.kerf.proxy.net.Wire;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.io.ByteArrayOutputStream;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Cuts one client's bytes into messages and back. A message of 16 MB or more is several packets. */
public final class Packets {
    private static final int HEADER = 4;
    private static final int FULL = 0xFFFFFF;

    private final Wire wire;
    private int sequence;

    /** Where the packet that is being written starts; -1 if there is none. */
    private int start = -1;

    public Packets(Wire wire) {
        this.wire = wire;
    }

    /**
     * The first message, if all of it has arrived. After an exception the stream cannot be read on.
     *
     * @param command whether it opens an exchange, whose packets count from zero
     */
    public @Nullable Payload read(ByteBuf in, boolean command) throws SQLException {
        int expected = command ? 0 : sequence;
        long total = 0;
        long at = in.readerIndex();
        for (int length = FULL; length == FULL; at += HEADER + length) {
            if (at + HEADER > in.writerIndex()) {
                return null;
            }
            length = in.getUnsignedMediumLE((int) at);
            total += length;
            int number = in.getUnsignedByte((int) at + 3);
            if (number != (expected++ & 0xFF)) {
                sequence = number + 1;
                throw new SQLException("Got packets out of order", "08S01", 1156);
            }
            if (total > wire.messageLimit()) {
                sequence = expected;
                throw new SQLException(
                        "Got a packet bigger than the proxy's limit of " + wire.messageLimit() + " bytes",
                        "08S01",
                        1153);
            }
        }
        if (at > in.writerIndex()) {
            return null;
        }
        byte[] message = new byte[(int) total];
        for (int filled = 0; in.readerIndex() < at; filled += FULL) {
            in.skipBytes(HEADER).readBytes(message, filled, Math.min(FULL, message.length - filled));
        }
        sequence = expected;
        return new Payload(message);
    }

    /** For a packet that answers nothing. */
    public void restart() {
        sequence = 0;
    }

    /** Starts a message, in place of any that a failure has left unfinished. */
    public ByteBuf begin() {
        ByteBuf out = next();
        start = out.writerIndex();
        return out.writeIntLE(0);
    }

    private ByteBuf next() {
        ByteBuf out = wire.out();
        if (start >= 0) {
            out.writerIndex(start);
            start = -1;
        }
        return out;
    }

    public void end() {
        ByteBuf out = wire.out();
        int from = start;
        start = -1;
        int length = out.writerIndex() - from - HEADER;
        out.setIntLE(from, Math.min(length, FULL) | sequence++ << 24);
        if (length >= FULL) {
            byte[] rest = new byte[length - FULL];
            out.getBytes(from + HEADER + FULL, rest).writerIndex(from + HEADER + FULL);
            for (int at = 0; at <= rest.length; at += FULL) {
                int part = Math.min(rest.length - at, FULL);
                out.writeIntLE(part | sequence++ << 24).writeBytes(rest, at, part);
            }
        }
    }

    public void send(byte[] message) {
        if (message.length < FULL) {
            next().writeIntLE(message.length | sequence++ << 24).writeBytes(message);
        } else {
            begin().writeBytes(message);
            end();
        }
    }

    /** Sends up to seven bytes, the lowest first. */
    public void send(long message, int length) {
        ByteBuf out = next();
        int from = out.writerIndex();
        out.writeIntLE(length | sequence++ << 24).writeLongLE(message).writerIndex(from + HEADER + length);
    }

    /** Writes one message. */
    public interface Message {
        void write() throws SQLException;
    }

    /** Gives a message, which is not sent. */
    public byte[] withhold(Message message) throws SQLException {
        ByteBuf out = wire.out();
        int from = start >= 0 ? start : out.writerIndex();
        int number = sequence;
        message.write();
        ByteArrayOutputStream payload = new ByteArrayOutputStream();
        for (int at = from; at < out.writerIndex(); at += HEADER + FULL) {
            payload.writeBytes(ByteBufUtil.getBytes(out, at + HEADER, out.getUnsignedMediumLE(at)));
        }
        out.writerIndex(from);
        sequence = number;
        return payload.toByteArray();
    }

    /** Call this between rows. */
    public void drain() {
        wire.drain();
    }

    /** An unsigned integer of variable size. */
    public static void writeLength(ByteBuf out, long value) {
        if (value < 0 || value > FULL) {
            out.writeByte(0xFE).writeLongLE(value);
        } else if (value < 0xFB) {
            out.writeByte((int) value);
        } else if (value <= 0xFFFF) {
            out.writeByte(0xFC).writeShortLE((int) value);
        } else {
            out.writeByte(0xFD).writeMediumLE((int) value);
        }
    }

    public static void writeSized(ByteBuf out, byte[] bytes) {
        writeLength(out, bytes.length);
        out.writeBytes(bytes);
    }
}
