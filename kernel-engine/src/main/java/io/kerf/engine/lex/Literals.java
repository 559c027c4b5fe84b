package io.kerf.engine.lex;

import io.kerf.api.run.Execution;
import io.kerf.api.run.Operand;
import io.kerf.api.sql.Dialect;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads the values of literals and the names in quotes. */
public final class Literals {
    /** MySQL rounds a number with more digits than this. */
    private static final int MYSQL_DIGITS = 65;

    /** Reading a number takes time quadratic in its digits, so longer ones are left to the database. */
    private static final int MAX_DIGITS = 1000;

    private Literals() {}

    /** The value as {@link Execution#literal} describes it. */
    static Object value(String sql, int start, int end, Lexeme kind, Syntax syntax) {
        if (kind == Lexeme.STRING) {
            String text = string(sql, start, end, syntax);
            return text == null ? Operand.UNKNOWN : text;
        }
        if (kind == Lexeme.INTEGER && end - start <= 18) {
            long value = 0;
            int i = start;
            while (i < end && Cursor.isDigit(sql.charAt(i))) {
                value = value * 10 + (sql.charAt(i++) - '0');
            }
            if (i == end) {
                return narrowest(value);
            }
        }
        boolean mysql = syntax.dialect() == Dialect.MYSQL;
        if (kind == Lexeme.OTHER_LITERAL || end - start > (mysql ? MYSQL_DIGITS : MAX_DIGITS)) {
            return Operand.UNKNOWN;
        }
        Object number = number(sql.substring(start, end).replaceAll("[_lL]", ""), kind, mysql);
        // H2's 2L is a BIGINT, and so no position in ORDER BY.
        return number instanceof Integer small && (sql.charAt(end - 1) | 0x20) == 'l'
                ? (Object) small.longValue()
                : number;
    }

    private static Object narrowest(long value) {
        if (value <= Integer.MAX_VALUE) {
            return (int) value;
        }
        return value;
    }

    private static Object number(String digits, Lexeme kind, boolean mysql) {
        if (kind == Lexeme.INTEGER) {
            BigInteger value = new BigInteger(digits);
            return value.bitLength() < Long.SIZE ? narrowest(value.longValue()) : value;
        }
        if (kind == Lexeme.APPROXIMATE && mysql) {
            double value = Double.parseDouble(digits);
            return Double.isFinite(value) ? value : Operand.UNKNOWN;
        }
        // PostgreSQL and H2 read a number with an exponent exactly.
        try {
            BigDecimal value = new BigDecimal(digits);
            return Math.abs(value.scale()) <= MAX_DIGITS ? value : Operand.UNKNOWN;
        } catch (NumberFormatException exponentTooLarge) {
            return Operand.UNKNOWN;
        }
    }

    /** The text of a string token, or null if that depends on the server's encoding or an escape is malformed. */
    static @Nullable String string(String sql, int start, int end, Syntax syntax) {
        char first = sql.charAt(start);
        if (first == '$') {
            int tag = sql.indexOf('$', start + 1) + 1 - start;
            return sql.substring(start + tag, end - tag);
        }
        if (first == '\'' && isPlain(sql, start + 1, end - 1)) {
            return sql.substring(start + 1, end - 1);
        }
        boolean unicode = (first | 0x20) == 'u';
        boolean escapes = !unicode && (syntax.backslashEscapes() || (first | 0x20) == 'e');
        int open = start;
        while (sql.charAt(open) != '\'' && sql.charAt(open) != '"') {
            open++;
        }
        Lexer lexer = new Lexer(sql, syntax, false);
        StringBuilder text = new StringBuilder(end - start);
        while (open >= 0 && open < end) {
            int after = appendPart(lexer, open, escapes, text);
            if (after < 0) {
                return null;
            }
            open = lexer.continuation(after);
        }
        return unicode ? unicodeEscapes(text.toString(), '\\') : text.toString();
    }

    private static boolean isPlain(String sql, int start, int end) {
        for (int i = start; i < end; i++) {
            if (sql.charAt(i) == '\'' || sql.charAt(i) == '\\') {
                return false;
            }
        }
        return true;
    }

    /** Appends what one pair of quotes holds. Returns the offset after it, or -1. */
    private static int appendPart(Cursor source, int open, boolean escapes, StringBuilder text) {
        char quote = source.at(open);
        int i = open + 1;
        while (i >= 0 && i < source.length) {
            char c = source.at(i++);
            if (c == '\\' && escapes) {
                i = source.mysql ? mysqlEscape(source, i, text) : postgresEscape(source, i, text);
            } else if (c == quote && source.at(i++) != quote) {
                return i - 1;
            } else {
                text.append(c);
            }
        }
        return -1;
    }

    private static int mysqlEscape(Cursor source, int offset, StringBuilder text) {
        char c = source.at(offset);
        int known = "0bnrtZ".indexOf(c);
        if (c == '%' || c == '_') {
            text.append('\\');
        }
        text.append(known < 0 ? c : "\0\b\n\r\t\032".charAt(known));
        return offset + 1;
    }

    private static int postgresEscape(Cursor source, int offset, StringBuilder text) {
        char c = source.at(offset);
        if (c == 'u' || c == 'U') {
            return codePoint(source.sql, offset + 1, c == 'u' ? 4 : 8, text);
        }
        int radix = c == 'x' ? 16 : 8;
        int first = c == 'x' ? offset + 1 : offset;
        int end = first;
        while (end < offset + 3 && source.at(end) < 0x80 && Character.digit(source.at(end), radix) >= 0) {
            end++;
        }
        if (end > first) {
            int value = Integer.parseInt(source.sql, first, end, radix);
            text.append((char) value);
            return value < 0x80 ? end : -1;
        }
        int known = "bfnrt".indexOf(c);
        text.append(known < 0 ? c : "\b\f\n\r\t".charAt(known));
        // Only from version 17 is \v a vertical tab.
        return c == 'v' ? -1 : offset + 1;
    }

    private static int codePoint(String source, int offset, int digits, StringBuilder text) {
        long value = 0;
        for (int i = offset; i < offset + digits; i++) {
            int digit = i < source.length() ? Character.digit(source.charAt(i), 16) : -1;
            if (digit < 0) {
                return -1;
            }
            value = value * 16 + digit;
        }
        if (value > Character.MAX_CODE_POINT) {
            return -1;
        }
        text.appendCodePoint((int) value);
        return offset + digits;
    }

    private static @Nullable String unicodeEscapes(String source, char escape) {
        StringBuilder text = new StringBuilder(source.length());
        int i = 0;
        while (i >= 0 && i < source.length()) {
            char c = source.charAt(i++);
            if (c != escape) {
                text.append(c);
            } else if (source.startsWith(String.valueOf(escape), i)) {
                text.append(c);
                i++;
            } else {
                i = source.startsWith("+", i) ? codePoint(source, i + 1, 6, text) : codePoint(source, i, 4, text);
            }
        }
        return i < 0 ? null : text.toString();
    }

    /** The name within the quotes of a token. */
    public static String unquoted(String token) {
        boolean unicode = (token.charAt(0) | 0x20) == 'u';
        boolean ownEscape = unicode && token.endsWith("'");
        int close = ownEscape ? token.lastIndexOf('"', token.length() - 3) : token.length() - 1;
        String quote = token.substring(close, close + 1);
        String name = token.substring(unicode ? 3 : 1, close).replace(quote + quote, quote);
        char escape = ownEscape ? token.charAt(token.length() - 2) : '\\';
        return unicode ? Objects.requireNonNullElse(unicodeEscapes(name, escape), name) : name;
    }
}
