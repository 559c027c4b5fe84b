package io.kerf.proxy.mysql.packet;

import io.netty.buffer.ByteBuf;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Turns the server's text for a value into the form that the binary protocol has for it. */
public final class BinaryValues {
    private static final int FRACTION_DIGITS = 6;

    private BinaryValues() {}

    /** False, with nothing written, for a type that the binary protocol sends as text too. */
    public static boolean write(ByteBuf out, int type, byte[] text, int start, int end) {
        switch (type) {
            case FieldType.TINY -> out.writeByte((int) whole(text, start, end));
            case FieldType.SHORT, FieldType.YEAR -> out.writeShortLE((int) whole(text, start, end));
            case FieldType.LONG, FieldType.INT24 -> out.writeIntLE((int) whole(text, start, end));
            case FieldType.LONGLONG -> out.writeLongLE(whole(text, start, end));
            case FieldType.FLOAT -> out.writeFloatLE(Float.parseFloat(ascii(text, start, end)));
            case FieldType.DOUBLE -> out.writeDoubleLE(Double.parseDouble(ascii(text, start, end)));
            case FieldType.DATE, FieldType.DATETIME, FieldType.TIMESTAMP -> date(out, text, start, end);
            case FieldType.TIME -> time(out, text, start, end);
            default -> {
                return false;
            }
        }
        return true;
    }

    /** The other way, for a date or time without its length; null for any other type. */
    public static @Nullable String timeText(byte[] value, Column column) throws SQLException {
        Payload in = new Payload(Arrays.copyOf(value, 12));
        String text;
        switch (column.type()) {
            case FieldType.TIME ->
                text = (in.int1() == 0 ? "" : "-")
                        + String.format(
                                Locale.ROOT, "%02d:%02d:%02d", in.int4() * 24 + in.int1(), in.int1(), in.int1());
            case FieldType.DATE, FieldType.DATETIME, FieldType.TIMESTAMP -> {
                text = String.format(Locale.ROOT, "%04d-%02d-%02d", in.int2(), in.int1(), in.int1());
                if (column.type() == FieldType.DATE) {
                    return text;
                }
                text += String.format(Locale.ROOT, " %02d:%02d:%02d", in.int1(), in.int1(), in.int1());
            }
            default -> {
                return null;
            }
        }
        int digits = Math.min(column.decimals(), FRACTION_DIGITS);
        return digits == 0
                ? text
                : text + String.format(Locale.ROOT, ".%06d", in.int4()).substring(0, 1 + digits);
    }

    private static String ascii(byte[] text, int start, int end) {
        return new String(text, start, end - start, StandardCharsets.ISO_8859_1);
    }

    /** An unsigned BIGINT overflows into just the bits that it needs. */
    private static long whole(byte[] text, int start, int end) {
        boolean negative = start < end && text[start] == '-';
        long value = 0;
        for (int i = negative ? start + 1 : start; i < end; i++) {
            if (text[i] < '0' || text[i] > '9') {
                throw new NumberFormatException("A column of integers has the value " + ascii(text, start, end));
            }
            value = value * 10 + (text[i] - '0');
        }
        return negative ? -value : value;
    }

    /** The runs of digits, of which the last possible one is a fraction and is given in microseconds. */
    private static int[] parts(byte[] text, int start, int end, int count) {
        int[] parts = new int[count];
        int part = 0;
        int digits = 0;
        for (int i = start; i < end && part < count; i++) {
            if (text[i] >= '0' && text[i] <= '9') {
                parts[part] = parts[part] * 10 + (text[i] - '0');
                digits++;
            } else {
                part++;
                digits = 0;
            }
        }
        for (; digits < FRACTION_DIGITS; digits++) {
            parts[count - 1] *= 10;
        }
        return parts;
    }

    private static void date(ByteBuf out, byte[] text, int start, int end) {
        int[] at = parts(text, start, end, 7);
        int size = at[6] != 0 ? 11 : (at[3] | at[4] | at[5]) != 0 ? 7 : (at[0] | at[1] | at[2]) != 0 ? 4 : 0;
        int after = out.writeByte(size).writerIndex() + size;
        out.writeShortLE(at[0]).writeByte(at[1]).writeByte(at[2]);
        out.writeByte(at[3]).writeByte(at[4]).writeByte(at[5]).writeIntLE(at[6]);
        out.writerIndex(after);
    }

    private static void time(ByteBuf out, byte[] text, int start, int end) {
        int sign = start < end && text[start] == '-' ? 1 : 0;
        int[] at = parts(text, start + sign, end, 4);
        int size = at[3] != 0 ? 12 : (at[0] | at[1] | at[2]) != 0 ? 8 : 0;
        int after = out.writeByte(size).writerIndex() + size;
        out.writeByte(sign).writeIntLE(at[0] / 24).writeByte(at[0] % 24);
        out.writeByte(at[1]).writeByte(at[2]).writeIntLE(at[3]);
        out.writerIndex(after);
    }
}
