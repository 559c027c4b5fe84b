package io.kerf.proxy.mysql.text;

import io.kerf.engine.source.driver.Sql;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CharsetEncoder;
import java.nio.charset.CoderResult;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A character set as a server converts it. Java's tables differ in many places, and lack some sets. */
final class ServerTable extends Charset {

    private static final int CODES = 1 << 16;
    /** The first byte of each code that has three. */
    private static final int SHIFT = 0x8F;

    private static final char MALFORMED = '\uFFFF';
    private static final char UNASSIGNED = '\uFFFD';

    private final int maxBytes;
    /** By code. Those of three bytes follow the others, without their first. */
    private final char[] characters;
    /** By character; 0 if the set lacks it. */
    private final int[] codes = new int[CODES];

    /** The name must be one that the server has listed. */
    ServerTable(String name, int maxBytes, Connection connection) throws SQLException {
        super("x-mysql-" + name, null);
        this.maxBytes = maxBytes;
        characters = new char[maxBytes == 1 ? 256 : (maxBytes - 1) * CODES];
        Arrays.fill(characters, MALFORMED);
        readCharacters(name, 0, connection);
        if (maxBytes == 3) {
            readCharacters(name, SHIFT << 16, connection);
        }
        String code = "HEX(CONVERT(CONVERT(UNHEX(LPAD(HEX(n), 8, '0')) USING utf32) USING " + name + "))";
        for (List<String> row : Sql.rows(
                connection,
                "SELECT n, " + code + " FROM " + numbers(0, 256)
                        + " WHERE n > 127 AND n NOT BETWEEN 55296 AND 57343 AND " + code + " <> '3F'")) {
            codes[Integer.parseInt(row.get(0))] = Integer.parseInt(row.get(1), 16);
        }
    }

    private void readCharacters(String name, int first, Connection connection) throws SQLException {
        String text = "CONVERT(CHAR(n) USING " + name + ")";
        for (List<String> row : Sql.rows(
                connection,
                "SELECT n, HEX(CONVERT(" + text + " USING utf32)) FROM " + numbers(first, maxBytes == 1 ? 1 : 256)
                        + " WHERE HEX(" + text + ") = HEX(CHAR(n)) AND CHAR_LENGTH(" + text + ") = 1")) {
            int code = Integer.parseInt(row.get(0));
            int point = Integer.parseInt(row.get(1), 16);
            characters[place(code)] = (point == '?' || point == 0) && point != code ? UNASSIGNED : (char) point;
        }
    }

    /** A table of so many times 256 numbers. */
    private static String numbers(int first, int blocks) {
        return "(SELECT " + first + " + 256 * a.n + b.n AS n FROM " + upTo(blocks) + " a, " + upTo(256) + " b) t";
    }

    private static String upTo(int count) {
        return IntStream.range(0, count)
                .mapToObj(n -> "SELECT " + n + " AS n")
                .collect(Collectors.joining(" UNION ALL ", "(", ")"));
    }

    private static int place(int code) {
        return code < CODES ? code : CODES + code % CODES;
    }

    boolean extendsAscii() {
        return IntStream.range(0, 128).allMatch(code -> characters[code] == code);
    }

    @Override
    public boolean contains(Charset other) {
        return equals(other);
    }

    @Override
    public CharsetDecoder newDecoder() {
        return new CharsetDecoder(this, 1, 1) {
            @Override
            protected CoderResult decodeLoop(ByteBuffer in, CharBuffer out) {
                while (in.hasRemaining()) {
                    int most = (in.get(in.position()) & 0xFF) == SHIFT ? maxBytes : Math.min(maxBytes, 2);
                    char found = MALFORMED;
                    int length = 0;
                    for (int code = 0; found == MALFORMED && length < Math.min(most, in.remaining()); length++) {
                        code = code << 8 | (in.get(in.position() + length) & 0xFF);
                        found = characters[place(code)];
                    }
                    if (found == MALFORMED || found == UNASSIGNED) {
                        return CoderResult.malformedForLength(found == MALFORMED ? 1 : length);
                    }
                    if (!out.hasRemaining()) {
                        return CoderResult.OVERFLOW;
                    }
                    out.put(found);
                    in.position(in.position() + length);
                }
                return CoderResult.UNDERFLOW;
            }
        };
    }

    @Override
    public CharsetEncoder newEncoder() {
        return new CharsetEncoder(this, 1, maxBytes) {
            @Override
            protected CoderResult encodeLoop(CharBuffer in, ByteBuffer out) {
                for (; in.hasRemaining(); in.get()) {
                    char next = in.get(in.position());
                    int code = next < 0x80 ? next : codes[next];
                    if (code == 0 && next != 0) {
                        boolean pair = in.remaining() > 1 && Character.isSurrogatePair(next, in.charAt(1));
                        return CoderResult.unmappableForLength(pair ? 2 : 1);
                    }
                    int length = code < 256 ? 1 : code < CODES ? 2 : 3;
                    if (out.remaining() < length) {
                        return CoderResult.OVERFLOW;
                    }
                    for (int i = length - 1; i >= 0; i--) {
                        out.put((byte) (code >> (8 * i)));
                    }
                }
                return CoderResult.UNDERFLOW;
            }
        };
    }
}
