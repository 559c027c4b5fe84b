package io.kerf.proxy.postgres.copy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Reads COPY's binary format. */
final class BinaryRows extends RowReader {
    private static final int HEADER = CopyFormat.SIGNATURE.length + 8;

    private final ByteBuf pending = Unpooled.buffer();
    private boolean started;
    private boolean ended;

    BinaryRows(CopyFormat format, int maxRowBytes, Sink sink) {
        super(format, maxRowBytes, sink);
    }

    @Override
    public void read(byte[] data) throws SQLException {
        pending.discardReadBytes().writeBytes(data);
        started = started || readHeader();
        while (started && !ended && hasRow()) {
            byte[] @Nullable [] fields = new byte[pending.readShort()][];
            for (int i = 0; i < fields.length; i++) {
                int length = pending.readInt();
                if (length >= 0) {
                    byte[] field = new byte[length];
                    pending.readBytes(field);
                    fields[i] = field;
                }
            }
            sink.row(fields);
            line++;
        }
        if (ended && pending.isReadable()) {
            throw bad("received copy data after EOF marker");
        }
    }

    private boolean readHeader() throws SQLException {
        if (pending.readableBytes() < HEADER) {
            return false;
        }
        if (!pending.slice(0, CopyFormat.SIGNATURE.length).equals(Unpooled.wrappedBuffer(CopyFormat.SIGNATURE))) {
            throw bad("COPY file signature not recognized");
        }
        if (pending.getShort(HEADER - 8) != 0) {
            throw bad("unrecognized critical flags in COPY file header");
        }
        long length = HEADER + pending.getUnsignedInt(HEADER - 4);
        checkSize(length);
        if (pending.readableBytes() < length) {
            return false;
        }
        pending.skipBytes((int) length);
        return true;
    }

    private boolean hasRow() throws SQLException {
        if (pending.readableBytes() < 2) {
            return false;
        }
        int start = pending.readerIndex();
        int count = pending.getShort(start);
        if (count == -1) {
            pending.skipBytes(2);
            ended = true;
            return false;
        }
        if (count != format.columns.size()) {
            throw bad("row field count is " + count + ", expected " + format.columns.size());
        }
        long size = 2;
        for (int i = 0; i < count; i++) {
            if (pending.readableBytes() < size + 4) {
                return false;
            }
            int length = pending.getInt(start + (int) size);
            if (length < -1) {
                throw bad("invalid field size");
            }
            size += 4L + Math.max(length, 0);
            checkSize(size);
        }
        return pending.readableBytes() >= size;
    }

    @Override
    public void finish() throws SQLException {
        if (!started || pending.isReadable()) {
            throw bad(started ? "unexpected EOF in COPY data" : "COPY file signature not recognized");
        }
    }
}
