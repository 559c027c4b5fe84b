package io.kerf.engine.result;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.sql.Blob;
import java.sql.SQLException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A Blob that belongs to no connection, so that it can be sent to any shard. Positions count from 1. */
public final class MemoryBlob implements Blob {
    private byte @Nullable [] data;
    private int length;

    public MemoryBlob(byte[] data) {
        this.data = data;
        this.length = data.length;
    }

    private byte[] data() throws SQLException {
        if (data == null) {
            throw Errors.badState("The Blob has been freed");
        }
        return data;
    }

    /** The index of a position that lies within the value, or just after it. */
    public static int index(long position, int length) throws SQLException {
        if (position < 1 || position > length + 1L) {
            throw Errors.badArgument("Position " + position + " is outside a value of length " + length);
        }
        return (int) (position - 1);
    }

    @Override
    public long length() throws SQLException {
        data();
        return length;
    }

    @Override
    public byte[] getBytes(long position, int count) throws SQLException {
        Errors.requireNotNegative(count, "length");
        int start = index(position, length);
        return Arrays.copyOfRange(data(), start, start + Math.min(count, length - start));
    }

    @Override
    public InputStream getBinaryStream() throws SQLException {
        return new ByteArrayInputStream(data(), 0, length);
    }

    @Override
    public InputStream getBinaryStream(long position, long count) throws SQLException {
        Errors.requireNotNegative(count, "length");
        int start = index(position, length);
        return new ByteArrayInputStream(data(), start, index(position + count, length) - start);
    }

    @Override
    public long position(byte[] pattern, long start) throws SQLException {
        byte[] bytes = data();
        for (int at = index(start, length); at <= length - pattern.length; at++) {
            if (Arrays.equals(bytes, at, at + pattern.length, pattern, 0, pattern.length)) {
                return at + 1L;
            }
        }
        return -1;
    }

    @Override
    public long position(Blob pattern, long start) throws SQLException {
        return position(pattern.getBytes(1, Math.toIntExact(pattern.length())), start);
    }

    @Override
    public int setBytes(long position, byte[] bytes) throws SQLException {
        return setBytes(position, bytes, 0, bytes.length);
    }

    @Override
    public int setBytes(long position, byte[] bytes, int offset, int count) throws SQLException {
        int start = index(position, length);
        int end = Math.addExact(start, count);
        if (end > data().length) {
            data = Arrays.copyOf(data(), Math.max(end, 2 * length));
        }
        System.arraycopy(bytes, offset, data(), start, count);
        length = Math.max(length, end);
        return count;
    }

    @Override
    public OutputStream setBinaryStream(long position) throws SQLException {
        index(position, length);
        return new OutputStream() {
            private long next = position;

            @Override
            public void write(int value) throws IOException {
                write(new byte[] {(byte) value}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int offset, int count) throws IOException {
                try {
                    next += setBytes(next, bytes, offset, count);
                } catch (SQLException e) {
                    throw new IOException(e);
                }
            }
        };
    }

    @Override
    public void truncate(long kept) throws SQLException {
        length = index(kept + 1, (int) length());
    }

    @Override
    public void free() {
        data = null;
    }
}
