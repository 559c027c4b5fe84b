package io.kerf.engine.result;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Reader;
import java.io.StringReader;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.sql.Clob;
import java.sql.NClob;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** A Clob that belongs to no connection, so that it can be sent to any shard. Positions count from 1. */
public final class MemoryClob implements NClob {
    private @Nullable StringBuilder text;

    public MemoryClob(String text) {
        this.text = new StringBuilder(text);
    }

    private StringBuilder text() throws SQLException {
        if (text == null) {
            throw Errors.badState("The Clob has been freed");
        }
        return text;
    }

    private int index(long position) throws SQLException {
        return MemoryBlob.index(position, text().length());
    }

    @Override
    public long length() throws SQLException {
        return text().length();
    }

    @Override
    public String getSubString(long position, int count) throws SQLException {
        Errors.requireNotNegative(count, "length");
        int start = index(position);
        return text().substring(start, start + Math.min(count, text().length() - start));
    }

    @Override
    public Reader getCharacterStream() throws SQLException {
        return new StringReader(text().toString());
    }

    @Override
    public Reader getCharacterStream(long position, long count) throws SQLException {
        Errors.requireNotNegative(count, "length");
        return new StringReader(text().substring(index(position), index(position + count)));
    }

    @Override
    public InputStream getAsciiStream() throws SQLException {
        return new ByteArrayInputStream(text().toString().getBytes(StandardCharsets.US_ASCII));
    }

    @Override
    public long position(String pattern, long start) throws SQLException {
        int at = text().indexOf(pattern, index(start));
        return at < 0 ? -1 : at + 1L;
    }

    @Override
    public long position(Clob pattern, long start) throws SQLException {
        return position(pattern.getSubString(1, Math.toIntExact(pattern.length())), start);
    }

    @Override
    public int setString(long position, String value) throws SQLException {
        int start = index(position);
        text().replace(start, start + value.length(), value);
        return value.length();
    }

    @Override
    public int setString(long position, String value, int offset, int count) throws SQLException {
        return setString(position, value.substring(offset, offset + count));
    }

    @Override
    public OutputStream setAsciiStream(long position) throws SQLException {
        Writer writer = setCharacterStream(position);
        return new OutputStream() {
            @Override
            public void write(int value) throws IOException {
                writer.write(value & 0xff);
            }

            @Override
            public void write(byte[] bytes, int offset, int count) throws IOException {
                writer.write(new String(bytes, offset, count, StandardCharsets.ISO_8859_1));
            }
        };
    }

    @Override
    public Writer setCharacterStream(long position) throws SQLException {
        index(position);
        return new Writer() {
            private long next = position;

            @Override
            public void write(char[] characters, int offset, int count) throws IOException {
                try {
                    next += setString(next, new String(characters, offset, count));
                } catch (SQLException e) {
                    throw new IOException(e);
                }
            }

            @Override
            public void flush() {}

            @Override
            public void close() {}
        };
    }

    @Override
    public void truncate(long kept) throws SQLException {
        text().setLength(index(kept + 1));
    }

    @Override
    public void free() {
        text = null;
    }
}
