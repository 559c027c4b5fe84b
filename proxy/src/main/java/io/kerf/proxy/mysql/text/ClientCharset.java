package io.kerf.proxy.mysql.text;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A character set that a client may speak. The sources' connections always speak utf8mb4.
 *
 * <p>A statement may hold bytes that are no text. Each is decoded to a lone low surrogate, which no text has.
 */
public enum ClientCharset {
    UTF8MB4("UTF-8", 4),
    UTF8MB3("UTF-8", 3),
    BINARY("UTF-8", 1),
    ASCII("US-ASCII", 1),
    LATIN1("windows-1252", 1),
    LATIN2("ISO-8859-2", 1),
    LATIN5("ISO-8859-9", 1),
    LATIN7("ISO-8859-13", 1),
    GREEK("ISO-8859-7", 1, "\u037A\u2018\u2019\u20AC\u20AF"),
    HEBREW("ISO-8859-8", 1, "\u00AF"),
    CP850("IBM850", 1),
    CP852("IBM852", 1),
    CP866("IBM866", 1, "\u00A4\u2116"),
    CP1250("windows-1250", 1),
    CP1251("windows-1251", 1),
    CP1256("windows-1256", 1, "\u0679\u0688\u0691\u06A9\u06BA\u06BE\u06C1\u06D2"),
    CP1257("windows-1257", 1),
    KOI8R("KOI8-R", 1),
    KOI8U("KOI8-U", 1, "\u2219"),
    MACCE("x-MacCentralEurope", 1),
    MACROMAN("x-MacRoman", 1),
    TIS620("TIS-620", 1, "\u00A0"),
    BIG5("Big5", 2, "\u2571\u2572\uFF3F"),
    GB2312("GB2312", 2),
    GBK("GBK", 2, "\u20AC\u2641"),
    GB18030("GB18030", 4),
    SJIS("Shift_JIS", 2, "\u2014\uFF3C"),
    CP932("windows-31j", 2),
    UJIS("EUC-JP", 3, "\u2014\uFF3C"),
    EUCKR("x-windows-949", 2);

    private static final char FIRST_BYTE = '\uDC00';

    /** MySQL's latin1 has control characters where Windows has none. */
    private static final String LATIN1_GAPS = "\u0081\u008D\u008F\u0090\u009D";

    /**
     * A client's bytes as text.
     *
     * @param plain whether the text, sent as UTF-8, is those bytes again
     */
    public record Decoded(String text, boolean plain) {}

    private final String javaName;
    private final int maxBytes;

    /** The characters for which Java has another code than the server. In a statement, the server converts them. */
    private final String disputed;

    ClientCharset(String javaName, int maxBytes) {
        this(javaName, maxBytes, "");
    }

    ClientCharset(String javaName, int maxBytes, String disputed) {
        this.disputed = disputed;
        this.javaName = javaName;
        this.maxBytes = maxBytes;
    }

    /** Null if the proxy has no such set. */
    public static @Nullable ClientCharset named(String name) {
        return name.equalsIgnoreCase("utf8")
                ? UTF8MB3
                : Stream.of(values())
                        .filter(set -> set.name().equalsIgnoreCase(name))
                        .findAny()
                        .orElse(null);
    }

    public String sqlName() {
        return name().toLowerCase(Locale.ROOT);
    }

    public int maxBytes() {
        return maxBytes;
    }

    public boolean isUtf8() {
        return this == UTF8MB4 || this == UTF8MB3 || this == BINARY;
    }

    public static boolean isAscii(byte[] bytes, int start, int end) {
        int bits = 0;
        for (int i = start; i < end; i++) {
            bits |= bytes[i];
        }
        return bits >= 0;
    }

    /** Whether the character at an index stands for a byte that is no text. */
    static boolean isByte(CharSequence text, int index) {
        char c = text.charAt(index);
        return c >= FIRST_BYTE
                && c <= FIRST_BYTE + 0xFF
                && (index == 0 || !Character.isHighSurrogate(text.charAt(index - 1)));
    }

    static boolean hasBytes(CharSequence text, int start, int end) {
        for (int i = start; i < end; i++) {
            if (isByte(text, i)) {
                return true;
            }
        }
        return false;
    }

    public Decoded decode(byte[] bytes, int start, int end) {
        if (isAscii(bytes, start, end)) {
            return new Decoded(new String(bytes, start, end - start, StandardCharsets.ISO_8859_1), true);
        }
        CharsetDecoder decoder = Charset.forName(javaName).newDecoder();
        ByteBuffer in = ByteBuffer.wrap(bytes, start, end - start);
        CharBuffer out = CharBuffer.allocate(end - start);
        for (CoderResult result = decoder.decode(in, out, true);
                result.isError();
                result = decoder.decode(in, out, true)) {
            // The second byte of an unknown character may look like a backslash, and is none.
            boolean pair = !isUtf8() && result.length() == 2 && (in.get(in.position() + 1) & 0xFF) >= '@';
            for (int i = pair ? 2 : 1; i > 0; i--) {
                int bad = in.get() & 0xFF;
                out.put((char) (this == LATIN1 ? bad : FIRST_BYTE + bad));
            }
        }
        String text = out.flip().toString();
        if (this == UTF8MB3) {
            text = withoutSupplementary(text);
        }
        if (!isUtf8() && !isSafe(text, Arrays.copyOfRange(bytes, start, end))) {
            text = reversible(text, bytes, start);
        }
        return new Decoded(text, isUtf8() && !hasBytes(text, 0, text.length()));
    }

    /** Whether the server would make these bytes of the text again. Some sets have two codes for one character. */
    private boolean isSafe(String text, byte[] bytes) {
        return text.chars().noneMatch(c -> disputed.indexOf(c) >= 0 || Character.getType(c) == Character.PRIVATE_USE)
                && Arrays.equals(encode(text), bytes);
    }

    /** A character that is not safe stays bytes. */
    private String reversible(String text, byte[] bytes, int start) {
        CharsetDecoder decoder = Charset.forName(javaName).newDecoder();
        ByteBuffer in = ByteBuffer.wrap(bytes).position(start);
        StringBuilder kept = new StringBuilder(text.length());
        text.codePoints().mapToObj(Character::toString).forEach(character -> {
            int from = in.position();
            if (isByte(character, 0)) {
                in.get();
            } else {
                decoder.reset().decode(in, CharBuffer.allocate(character.length()), false);
            }
            byte[] own = Arrays.copyOfRange(bytes, from, in.position());
            if (isSafe(character, own)) {
                kept.append(character);
            } else {
                appendBytes(kept, own);
            }
        });
        return kept.toString();
    }

    private static void appendBytes(StringBuilder text, byte[] bytes) {
        for (byte part : bytes) {
            text.append((char) (FIRST_BYTE + (part & 0xFF)));
        }
    }

    /** Null unless all the bytes are text. */
    public @Nullable String text(byte[] bytes) {
        String exact = decode(bytes, 0, bytes.length).text();
        if (!hasBytes(exact, 0, exact.length())) {
            return exact;
        }
        String loose = isUtf8() ? "\uFFFD" : new String(bytes, Charset.forName(javaName));
        return loose.contains("\uFFFD") ? null : loose;
    }

    private static String withoutSupplementary(String text) {
        StringBuilder kept = new StringBuilder(text.length());
        text.codePoints().forEach(point -> {
            if (Character.isBmpCodePoint(point)) {
                kept.append((char) point);
            } else {
                appendBytes(kept, Character.toString(point).getBytes(StandardCharsets.UTF_8));
            }
        });
        return kept.toString();
    }

    /** The reverse of {@link #decode}. A character that the set lacks becomes a question mark, as in the server. */
    public byte[] encode(String text) {
        Charset charset = Charset.forName(javaName);
        ByteArrayOutputStream out = new ByteArrayOutputStream(text.length());
        int from = 0;
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            boolean lacks = this == UTF8MB3 && Character.isHighSurrogate(c) && i + 1 < text.length();
            if (c >= 0x80 && (lacks || isByte(text, i) || (this == LATIN1 && LATIN1_GAPS.indexOf(c) >= 0))) {
                if (from < i) {
                    out.writeBytes(text.substring(from, i).getBytes(charset));
                }
                out.write(lacks ? '?' : c & 0xFF);
                from = i + (lacks ? 2 : 1);
            }
        }
        out.writeBytes(text.substring(from).getBytes(charset));
        return out.toByteArray();
    }
}
