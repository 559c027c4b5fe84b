package io.kerf.proxy.mysql.packet;

import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.Arrays;

/** Reads a packet's content. Reading past its end is error 1835. */
public final class Payload {
    private static final int NULL = 0xFB;
    private static final int MALFORMED = 1835;

    private final byte[] bytes;
    private final int end;
    private int position;

    public Payload(byte[] bytes) {
        this(bytes, bytes.length);
    }

    public Payload(byte[] bytes, int end) {
        this.bytes = bytes;
        this.end = end;
    }

    public static SQLException malformed() {
        return new SQLException("Malformed communication packet", "HY000", MALFORMED);
    }

    public static boolean isMalformed(SQLException e) {
        return e.getErrorCode() == MALFORMED;
    }

    public byte[] array() {
        return bytes;
    }

    public int position() {
        return position;
    }

    public int remaining() {
        return end - position;
    }

    /** Returns where the skipped bytes start. */
    public int skip(long count) throws SQLException {
        if (count < 0 || count > remaining()) {
            throw malformed();
        }
        int start = position;
        position += (int) count;
        return start;
    }

    public int int1() throws SQLException {
        return bytes[skip(1)] & 0xFF;
    }

    public int int2() throws SQLException {
        return (int) integer(2);
    }

    public int int4() throws SQLException {
        return (int) integer(4);
    }

    /** Unsigned, unless it has eight bytes. */
    public long integer(int size) throws SQLException {
        int start = skip(size);
        long value = 0;
        for (int i = size - 1; i >= 0; i--) {
            value = value << 8 | (bytes[start + i] & 0xFF);
        }
        return value;
    }

    /** An integer of variable size. */
    public long length() throws SQLException {
        int first = int1();
        if (first < NULL) {
            return first;
        }
        return switch (first) {
            case 0xFC -> integer(2);
            case 0xFD -> integer(3);
            case 0xFE -> integer(8);
            default -> throw malformed();
        };
    }

    /** Moves past a text row's NULL, if one is next. */
    public boolean acceptNull() {
        boolean found = position < end && (bytes[position] & 0xFF) == NULL;
        position += found ? 1 : 0;
        return found;
    }

    public byte[] bytes(long count) throws SQLException {
        int start = skip(count);
        return Arrays.copyOfRange(bytes, start, position);
    }

    /** Up to a zero byte, or to the end. */
    public byte[] terminated() {
        int start = position;
        while (position < end && bytes[position] != 0) {
            position++;
        }
        byte[] found = Arrays.copyOfRange(bytes, start, position);
        position = Math.min(position + 1, end);
        return found;
    }

    /** UTF-8, after its length. */
    public String text() throws SQLException {
        int start = skip(length());
        return new String(bytes, start, position - start, StandardCharsets.UTF_8);
    }
}
