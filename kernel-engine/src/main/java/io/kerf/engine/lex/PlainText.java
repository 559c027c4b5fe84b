package io.kerf.engine.lex;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Kerf, a JDBC driver and a server each lex a statement, and differ on a few spellings. Where text comes from a stranger,
 * these are respelled, so that what Kerf took for a comment or a string cannot run as code.
 */
public final class PlainText {
    private static final String BLANK = " /* */ ";
    private static final Pattern LONE_RETURN = Pattern.compile("\r(?!\n|$)");

    private final Lexed text;
    private final String sql;
    private final Lexer lexer;
    private final StringBuilder plain = new StringBuilder();
    private final List<Span> statements = new ArrayList<>();
    private int copied;
    private @Nullable String doubt;

    public PlainText(Lexed text) {
        this.text = text;
        sql = text.sql();
        lexer = new Lexer(sql, text.syntax(), text.prepared());
        Lexeme previous = Lexeme.END;
        int first = -1;
        for (Lexeme kind = null; kind != Lexeme.END; previous = kind) {
            int gap = lexer.position;
            int code = lexer.codeStart;
            kind = lexer.next();
            between(gap, code >= 0);
            if (lexer.start == gap) {
                adjacent(previous, kind);
            }
            token(kind);
            if (kind != Lexeme.END && !(kind == Lexeme.SYMBOL && lexer.is(";"))) {
                first = first < 0 ? lexer.start : first;
            } else if (first >= 0) {
                statements.add(new Span(first, gap));
                first = -1;
            }
        }
        if (lexer.codeStart >= 0) {
            doubt = "a comment that is not closed";
        }
    }

    /** The same statement in spellings that all read alike; null if it is so already. Executable comments are opened. */
    public @Nullable String respelled() {
        return plain.isEmpty() ? null : plain + sql.substring(copied);
    }

    /** What has no such spelling, if anything. */
    public @Nullable String doubt() {
        return doubt;
    }

    /** What stands between its semicolons. */
    public List<Span> statements() {
        return statements;
    }

    /** Whether no literal needs respelling. All else is the same in statements of one shape. */
    public static boolean hasPlainLiterals(Lexed text) {
        if (text.syntax().dialect() != Dialect.POSTGRESQL) {
            return true;
        }
        String sql = text.sql();
        for (int slot = 0; slot < text.literalCount(); slot++) {
            int start = text.literalStart(slot);
            char first = sql.charAt(start);
            if (first == '$'
                    ? !hasAsciiTag(sql, start)
                    : (first | 0x20) == 'e' && withDoubledQuotes(sql, start, text.literalEnd(slot)) != null) {
                return false;
            }
        }
        return true;
    }

    private void replace(int start, int end, String replacement) {
        plain.append(sql, copied, start).append(replacement);
        copied = end;
    }

    /** The blanks and comments before the current token. */
    private void between(int from, boolean inCode) {
        int blanks = lexer.afterSpace(from);
        if (blanks >= lexer.start) {
            return;
        }
        String gap = sql.substring(blanks, lexer.start);
        char next = lexer.at(lexer.start);
        boolean executable = lexer.mysql && (inCode || gap.contains("/*!") || gap.contains("/*M!"));
        boolean overlapping = gap.contains("/*/")
                || gap.contains("*/*")
                || gap.contains("*//")
                || (gap.endsWith("*/") && (next == '*' || next == '/'))
                || (lexer.mysql && from > 0 && sql.charAt(from - 1) == '/' && blanks == from);
        boolean quotingHint = lexer.mysql && gap.contains("/*+") && gap.chars().anyMatch(c -> "'\"".indexOf(c) >= 0);
        if (executable
                || overlapping
                || quotingHint
                || gap.indexOf('\0') >= 0
                || LONE_RETURN.matcher(gap).find()) {
            // A statement of nothing but a comment is no error, as an empty one is.
            replace(from, lexer.start, from == 0 && lexer.start == sql.length() ? BLANK : " ");
        }
    }

    /** Two tokens with nothing between them. */
    private void adjacent(Lexeme previous, Lexeme kind) {
        if (previous == Lexeme.END || kind == Lexeme.END) {
            return;
        }
        char before = sql.charAt(lexer.start - 1);
        char first = sql.charAt(lexer.start);
        boolean number = previous == Lexeme.INTEGER || previous == Lexeme.DECIMAL || previous == Lexeme.APPROXIMATE;
        // MySQL's drivers take -- and // for comments, and drop the braces of an escape. Its servers drop "1.e".
        boolean mark = lexer.mysql
                && ((first == before && (first == '-' || first == '/'))
                        || (kind == Lexeme.SYMBOL && first == '{')
                        || (previous == Lexeme.SYMBOL && before == '}'));
        if (mark || (number && (kind == Lexeme.WORD || kind.literal != null))) {
            replace(lexer.start, lexer.start, " ");
        }
    }

    private void token(Lexeme kind) {
        switch (kind) {
            case UNCLOSED -> doubt = "a quote or a comment that is not closed";
            case STRING, OTHER_LITERAL -> string();
            case SYMBOL -> {
                char symbol = sql.charAt(lexer.start);
                if (symbol < ' ' || (lexer.mysql ? "\\[]" : "\\{}").indexOf(symbol) >= 0) {
                    doubt = symbol < ' ' ? "a control character" : "the character " + symbol;
                }
            }
            case QUOTED_NAME, VARIABLE -> {
                if (lexer.mysql && lexer.text().contains("\\")) {
                    doubt = "a backslash in a name";
                } else if (lexer.postgres && lexer.text().endsWith("'")) {
                    doubt = "UESCAPE";
                }
            }
            case WORD -> {
                if (lexer.postgres && lexer.is("UESCAPE")) {
                    doubt = "UESCAPE";
                } else if (lexer.postgres && lexer.text().contains("$") && !isAscii(lexer.text())) {
                    doubt = "a name with a dollar sign and letters beyond ASCII, without quotes";
                }
            }
            default -> {}
        }
    }

    private void string() {
        char first = sql.charAt(lexer.start);
        if (first == '$' && !hasAsciiTag(sql, lexer.start)) {
            doubt = "a dollar quote whose tag is not ASCII";
        }
        // The text of a view is read again later, perhaps under another sql_mode.
        boolean escapes = lexer.postgres
                ? (first | 0x20) == 'e'
                : !text.sharesPlans() && text.syntax().backslashEscapes();
        String doubled = escapes ? withDoubledQuotes(sql, lexer.start, lexer.position) : null;
        if (doubled != null) {
            replace(lexer.start, lexer.position, doubled);
        }
    }

    /** A string with {@code ''} for each {@code \'}; null if it has none. */
    private static @Nullable String withDoubledQuotes(String sql, int start, int end) {
        char[] doubled = null;
        char quote = 0;
        for (int i = start; i < end; i++) {
            char c = sql.charAt(i);
            if (quote == 0 && c == '-') {
                // A comment between two parts.
                while (i < end && sql.charAt(i) != '\n' && sql.charAt(i) != '\r') {
                    i++;
                }
            } else if (quote == 0) {
                quote = c == '\'' || c == '"' ? c : 0;
            } else if (c == quote) {
                quote = 0;
            } else if (c == '\\' && ++i < end && sql.charAt(i) == quote) {
                doubled = doubled == null ? sql.substring(start, end).toCharArray() : doubled;
                doubled[i - 1 - start] = quote;
            }
        }
        return doubled == null ? null : new String(doubled);
    }

    private static boolean hasAsciiTag(String sql, int start) {
        return isAscii(sql.substring(start, Math.max(start, sql.indexOf('$', start + 1))));
    }

    private static boolean isAscii(String word) {
        return word.chars().allMatch(c -> c < 0x80);
    }
}
