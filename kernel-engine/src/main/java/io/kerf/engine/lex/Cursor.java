package io.kerf.engine.lex;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Span;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A place in a statement's text, and what the lexer skips between tokens: white space and comments. */
abstract class Cursor {
    /** The first version at which MySQL and MariaDB differ on whether to run an executable comment. */
    private static final int FORK_VERSION = 50700;

    /** The version with which mariadb-dump marks a comment that is for the client alone. */
    private static final int NO_SERVER = 999999;

    final String sql;
    final Syntax syntax;
    final boolean mysql;
    final boolean postgres;
    final int length;
    int position;

    /** Where the executable comment that the cursor is in began, or -1. */
    int codeStart = -1;

    /** If it is set, collects what opens and closes the executable comments that are code. */
    @Nullable
    List<Span> marks;

    /** The end of the last executable comment that was left. */
    int codeEnd = -1;

    /** Where an executable comment began that the server may run or skip, for all that is known of it; or -1. */
    int doubtfulCode = -1;

    Cursor(String sql, Syntax syntax) {
        this.sql = sql;
        this.syntax = syntax;
        this.mysql = syntax.dialect() == Dialect.MYSQL;
        this.postgres = syntax.dialect() == Dialect.POSTGRESQL;
        this.length = sql.length();
    }

    /** The character at an offset, or NUL past the end. */
    final char at(int offset) {
        return offset < length ? sql.charAt(offset) : '\0';
    }

    static boolean isDigit(char c) {
        return c >= '0' && c <= '9';
    }

    final boolean isSpace(char c) {
        if (c < 0x80) {
            return c == ' ' || (c >= '\t' && c <= '\r') || (c > 0 && c < ' ' && !mysql && !postgres);
        }
        return !mysql && !postgres && Character.isSpaceChar(c);
    }

    final int afterSpace(int from) {
        int i = from;
        while (isSpace(at(i))) {
            i++;
        }
        return i;
    }

    final int afterDigits(int from) {
        int i = from;
        while (isDigit(at(i))) {
            i++;
        }
        return i;
    }

    /** Moves to the next token. Returns false at a comment that is not closed. */
    final boolean skipBlanks() {
        while (position < length) {
            char c = sql.charAt(position);
            if (c == ' ' || (c <= '/' ? isSpace(c) : c >= 0x80 && isSpace(c))) {
                position++;
            } else if (c > '/') {
                return true;
            } else if (startsLineComment(position)) {
                position = endOfLine(position);
            } else if (c == '/' && at(position + 1) == '*') {
                if (!skipBlockComment()) {
                    return false;
                }
            } else if (c == '*' && codeStart >= 0 && at(position + 1) == '/') {
                noteMark(position + 2);
                position += 2;
                codeStart = -1;
                codeEnd = position;
            } else {
                return true;
            }
        }
        return true;
    }

    final boolean startsLineComment(int offset) {
        return switch (at(offset)) {
            case '-' -> at(offset + 1) == '-' && (!mysql || at(offset + 2) <= ' ' || at(offset + 2) == 0x7f);
            case '#' -> mysql;
            case '/' -> !mysql && !postgres && at(offset + 1) == '/';
            default -> false;
        };
    }

    final int endOfLine(int from) {
        int i = from;
        while (i < length && sql.charAt(i) != '\n' && (mysql || sql.charAt(i) != '\r')) {
            i++;
        }
        return i;
    }

    private boolean skipBlockComment() {
        int deepest = mysql ? 1 : Integer.MAX_VALUE;
        boolean mariaOnly = at(position + 2) == 'M' && at(position + 3) == '!';
        if (mysql && (mariaOnly || at(position + 2) == '!')) {
            if (enterCode(position + (mariaOnly ? 4 : 3), mariaOnly)) {
                return true;
            }
            // An executable comment that is skipped may hold one plain comment.
            deepest = mariaOnly && !syntax.mariaDb() ? 1 : 2;
        }
        int depth = 1;
        for (int i = position + 2; i + 1 < length; i++) {
            char c = sql.charAt(i);
            if (c == '*' && sql.charAt(i + 1) == '/') {
                i++;
                if (--depth == 0) {
                    position = i + 1;
                    return true;
                }
            } else if (c == '/' && sql.charAt(i + 1) == '*' && depth < deepest) {
                i++;
                depth++;
            }
        }
        return false;
    }

    /** Steps into an executable comment, unless the server would skip it. */
    private boolean enterCode(int afterMark, boolean mariaOnly) {
        int digits = Math.min(afterDigits(afterMark) - afterMark, 6);
        int body = digits < 5 ? afterMark : afterMark + digits;
        int version = digits < 5 ? 0 : Integer.parseInt(sql, afterMark, body, 10);
        if (syntax.mysqlVersion() == 0) {
            if (version == NO_SERVER) {
                return false;
            }
            if (mariaOnly || version >= FORK_VERSION) {
                doubtfulCode = position;
            }
        } else {
            boolean forOtherFork = syntax.mariaDb() ? !mariaOnly && version >= FORK_VERSION && digits == 5 : mariaOnly;
            if (forOtherFork || version > syntax.mysqlVersion()) {
                return false;
            }
        }
        noteMark(body);
        codeStart = position;
        position = body;
        return true;
    }

    private void noteMark(int end) {
        if (marks != null) {
            marks.add(new Span(position, end));
        }
    }
}
