package io.kerf.proxy.postgres.type;

import io.kerf.api.run.Operand;
import io.netty.buffer.ByteBuf;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.nio.ByteBuffer;

/** The binary form of numeric: a count of digits in base 10,000, the first one's weight, a sign, the scale, and the digits. */
final class Numerics {
    private static final int NEGATIVE = 0x4000;
    private static final int NOT_A_NUMBER = 0xC000;
    private static final int INFINITY = 0xD000;
    private static final int MINUS_INFINITY = 0xF000;

    /** What the server's own bits for an infinity read as. */
    private static final int INFINITE_SCALE = 32;

    private static final BigInteger BASE = BigInteger.valueOf(10_000);

    private Numerics() {}

    static void write(String text, ByteBuf out) {
        switch (text) {
            case "NaN" -> out.writeInt(0).writeShort(NOT_A_NUMBER).writeShort(0);
            case "Infinity" -> out.writeInt(0).writeShort(INFINITY).writeShort(INFINITE_SCALE);
            case "-Infinity" -> out.writeInt(0).writeShort(MINUS_INFINITY).writeShort(INFINITE_SCALE);
            default -> writeFinite(text, out);
        }
    }

    private static void writeFinite(String text, ByteBuf out) {
        boolean negative = text.startsWith("-");
        int point = text.indexOf('.');
        String whole = text.substring(negative ? 1 : 0, point < 0 ? text.length() : point);
        String fraction = point < 0 ? "" : text.substring(point + 1);
        String digits = "0".repeat(-whole.length() & 3) + whole + fraction + "0".repeat(-fraction.length() & 3);
        int first = 0;
        int end = digits.length();
        while (first < end && digits.startsWith("0000", first)) {
            first += 4;
        }
        while (first < end && digits.startsWith("0000", end - 4)) {
            end -= 4;
        }
        out.writeShort((end - first) / 4)
                .writeShort(first == end ? 0 : (whole.length() + 3) / 4 - 1 - first / 4)
                .writeShort(negative ? NEGATIVE : 0)
                .writeShort(fraction.length());
        for (int i = first; i < end; i += 4) {
            out.writeShort(Integer.parseInt(digits, i, i + 4, 10));
        }
    }

    /** Unknown if it is not finite, or has more digits than these. */
    static Object read(ByteBuffer in, int maxDigits) {
        int count = in.getChar();
        int weight = in.getShort();
        int sign = in.getChar();
        int scale = in.getChar();
        if ((sign != 0 && sign != NEGATIVE) || Math.max(count, Math.abs(weight)) > maxDigits / 4 || scale > maxDigits) {
            return Operand.UNKNOWN;
        }
        BigInteger digits = BigInteger.ZERO;
        for (int i = 0; i < count; i++) {
            digits = digits.multiply(BASE).add(BigInteger.valueOf(in.getChar()));
        }
        return new BigDecimal(sign == 0 ? digits : digits.negate(), 4 * (count - weight - 1))
                .setScale(scale, RoundingMode.DOWN);
    }
}
