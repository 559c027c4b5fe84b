package io.kerf.proxy.mysql.text;

import io.kerf.engine.source.driver.Sql;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A character set that a client may speak. The sources' connections always speak utf8mb4.
 *
 * <p>A statement may hold bytes that are no text. Each is decoded to a lone low surrogate, which no text has.
 */
public final class ClientCharset {

    public static final ClientCharset UTF8MB4 = new ClientCharset("utf8mb4", StandardCharsets.UTF_8, 4);
    public static final ClientCharset UTF8MB3 = new ClientCharset("utf8mb3", StandardCharsets.UTF_8, 3);
    public static final ClientCharset BINARY = new ClientCharset("binary", StandardCharsets.UTF_8, 1);

    private static final char FIRST_BYTE = '\uDC00';

    /**
     * A client's bytes as text.
     *
     * @param plain whether the text, sent as UTF-8, is those bytes again
     */
    public record Decoded(String text, boolean plain) {}

    private final String name;
    private final Charset charset;
    private final int maxBytes;

    private ClientCharset(String name, Charset charset, int maxBytes) {
        this.name = name;
        this.charset = charset;
        this.maxBytes = maxBytes;
    }

    /** The one spelling of a set's name. */
    public static String canonical(String name) {
        return name.equalsIgnoreCase("utf8") ? UTF8MB3.name : name.toLowerCase(Locale.ROOT);
    }

    /** Asks the server for a set that it has listed. Null for one that is no extension of ASCII. */
    public static @Nullable ClientCharset read(String name, Connection connection) throws SQLException {
        if (name.equals("gb18030")) {
            // It has codes for all of Unicode, which are too many to ask for.
            return new ClientCharset(name, Charset.forName(name), 4);
        }
        int maxBytes = Integer.parseInt(Objects.requireNonNull(Sql.text(
                connection,
                "SELECT maxlen FROM information_schema.character_sets WHERE character_set_name = '" + name + "'")));
        ServerTable table = maxBytes > 3 ? null : new ServerTable(name, maxBytes, connection);
        return table == null || !table.extendsAscii() ? null : new ClientCharset(name, table, maxBytes);
    }

    /** A set that only results can be in, since it is no extension of ASCII; null for any other. */
    public static @Nullable ClientCharset wide(String name) {
        return switch (name) {
            case "ucs2" -> new ClientCharset(name, StandardCharsets.UTF_16BE, 2);
            case "utf16" -> new ClientCharset(name, StandardCharsets.UTF_16BE, 4);
            case "utf16le" -> new ClientCharset(name, StandardCharsets.UTF_16LE, 4);
            case "utf32" -> new ClientCharset(name, Charset.forName("UTF-32BE"), 4);
            default -> null;
        };
    }

    public int minBytes() {
        return name.equals("utf32") ? 4 : name.equals("ucs2") || name.startsWith("utf16") ? 2 : 1;
    }

    /** Null if the set lacks one of the characters. */
    public byte @Nullable [] encodeAll(String text) {
        byte[] bytes = text.getBytes(charset);
        long added = -text.chars().filter(c -> c == '?').count();
        for (byte one : bytes) {
            added += one == '?' ? 1 : 0;
        }
        return added > 0 && minBytes() == 1 ? null : bytes;
    }

    public String sqlName() {
        return name;
    }

    public int maxBytes() {
        return maxBytes;
    }

    public boolean isUtf8() {
        return charset.equals(StandardCharsets.UTF_8);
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
        CharsetDecoder decoder = charset.newDecoder();
        ByteBuffer in = ByteBuffer.wrap(bytes, start, end - start);
        CharBuffer out = CharBuffer.allocate(end - start);
        for (CoderResult result = decoder.decode(in, out, true);
                result.isError();
                result = decoder.decode(in, out, true)) {
            // The second byte of an unknown character may look like a backslash, and is none.
            boolean pair = !isUtf8() && result.length() == 2 && (in.get(in.position() + 1) & 0xFF) >= '@';
            for (int i = pair ? 2 : 1; i > 0; i--) {
                int bad = in.get() & 0xFF;
                out.put((char) (FIRST_BYTE + bad));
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
        return text.chars().noneMatch(c -> Character.getType(c) == Character.PRIVATE_USE)
                && Arrays.equals(encode(text), bytes);
    }

    /** A character that is not safe stays bytes. */
    private String reversible(String text, byte[] bytes, int start) {
        CharsetDecoder decoder = charset.newDecoder();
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
        String loose = isUtf8() ? "\uFFFD" : new String(bytes, charset);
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
        ByteArrayOutputStream out = new ByteArrayOutputStream(text.length());
        int from = 0;
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            boolean lacks = this == UTF8MB3 && Character.isHighSurrogate(c) && i + 1 < text.length();
            if (c >= 0x80 && (lacks || isByte(text, i))) {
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
