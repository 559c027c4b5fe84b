package io.kerf.proxy.postgres.wire;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** A {@code client_encoding}. The sources always speak UTF-8. */
public record Encoding(String name, Charset charset) {
    public static final Encoding UTF8 = new Encoding("UTF8", StandardCharsets.UTF_8);

    /** PostgreSQL's name, Java's, and PostgreSQL's aliases. SQL_ASCII means no conversion. */
    private static final List<List<String>> KNOWN =
            Stream.of("""
            UTF8 UTF-8 UNICODE, SQL_ASCII UTF-8, LATIN1 ISO-8859-1, LATIN2 ISO-8859-2, LATIN3 ISO-8859-3,
            LATIN4 ISO-8859-4, LATIN5 ISO-8859-9, LATIN7 ISO-8859-13, LATIN9 ISO-8859-15, LATIN10 ISO-8859-16,
            ISO_8859_5 ISO-8859-5, ISO_8859_6 ISO-8859-6, ISO_8859_7 ISO-8859-7, ISO_8859_8 ISO-8859-8,
            WIN866 IBM866 ALT, WIN874 x-windows-874, WIN1250 windows-1250, WIN1251 windows-1251 WIN,
            WIN1252 windows-1252, WIN1253 windows-1253, WIN1254 windows-1254, WIN1255 windows-1255,
            WIN1256 windows-1256, WIN1257 windows-1257, WIN1258 windows-1258, KOI8R KOI8-R KOI8, KOI8U KOI8-U,
            EUC_JP x-eucJP-Open, EUC_CN GB2312, EUC_KR EUC-KR, EUC_TW x-EUC-TW, SJIS windows-31j SHIFTJIS WIN932,
            BIG5 Big5 WIN950, GBK GBK WIN936, UHC x-windows-949 WIN949, GB18030 GB18030""".split(",\\s")).map(entry -> List.of(entry.split(" "))).toList();

    public static Encoding named(String name) throws ServerError {
        String wanted = plain(name);
        for (List<String> entry : KNOWN) {
            if (entry.stream().anyMatch(alias -> plain(alias).equals(wanted)) && Charset.isSupported(entry.get(1))) {
                return new Encoding(entry.get(0), Charset.forName(entry.get(1)));
            }
        }
        throw new ServerError("22023", "invalid value for parameter \"client_encoding\": \"" + name + "\"");
    }

    private static String plain(String name) {
        return name.replaceAll("[^A-Za-z0-9]", "").toUpperCase(Locale.ROOT);
    }

    public boolean isUtf8() {
        return charset.equals(StandardCharsets.UTF_8);
    }

    public String decode(byte[] bytes) throws ServerError {
        return decode(bytes, 0, bytes.length);
    }

    public String decode(byte[] bytes, int offset, int length) throws ServerError {
        String text = new String(bytes, offset, length, charset);
        try {
            // The fast way replaces what is invalid.
            return text.indexOf('\uFFFD') < 0
                    ? text
                    : charset.newDecoder()
                            .decode(ByteBuffer.wrap(bytes, offset, length))
                            .toString();
        } catch (CharacterCodingException e) {
            throw invalid();
        }
    }

    public ServerError invalid() {
        return new ServerError("22021", "invalid byte sequence for encoding \"" + name + "\"");
    }

    public byte[] encode(String text) throws ServerError {
        if (isUtf8()) {
            return text.getBytes(charset);
        }
        try {
            ByteBuffer encoded = charset.newEncoder().encode(CharBuffer.wrap(text));
            byte[] bytes = new byte[encoded.remaining()];
            encoded.get(bytes);
            return bytes;
        } catch (CharacterCodingException e) {
            String missing = text.codePoints()
                    .mapToObj(Character::toString)
                    .filter(each -> !charset.newEncoder().canEncode(each))
                    .findFirst()
                    .orElse("");
            throw new ServerError(
                    "22P05",
                    "character with byte sequence %s in encoding \"UTF8\" has no equivalent in encoding \"%s\""
                            .formatted(
                                    HexFormat.ofDelimiter(" ")
                                            .withPrefix("0x")
                                            .formatHex(missing.getBytes(StandardCharsets.UTF_8)),
                                    name));
        }
    }

    public byte[] fromUtf8(byte[] bytes) throws ServerError {
        return isUtf8() ? bytes : encode(new String(bytes, StandardCharsets.UTF_8));
    }
}
