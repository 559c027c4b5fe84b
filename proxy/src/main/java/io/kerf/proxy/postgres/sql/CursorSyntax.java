package io.kerf.proxy.postgres.sql;

import io.kerf.engine.lex.Mentions;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.lex.Syntax;
import io.kerf.proxy.postgres.wire.ServerError;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** DECLARE, FETCH, MOVE and WHERE CURRENT OF. */
public final class CursorSyntax {
    /** As a count of rows. */
    public static final long ALL = Long.MAX_VALUE / 2;

    /**
     * A DECLARE.
     *
     * @param scroll null if it says neither SCROLL nor NO SCROLL
     */
    public record Declaration(
            String name, boolean binary, @Nullable Boolean scroll, boolean hold, boolean locks, Request query) {}

    /** What the count of a FETCH means. */
    public enum Way {
        /** So many rows; backward if it is negative, and for 0 the current one. */
        ROWS,
        /** The one row that is so far away. */
        RELATIVE,
        /** The one row with this number; from the end if it is negative. */
        ABSOLUTE
    }

    /** A FETCH or a MOVE. */
    public record Fetch(String name, Way way, long count) {}

    /** The CURRENT OF of an UPDATE or a DELETE, with the texts before and after it. */
    public record Current(String before, String cursor, String after) {
        public String with(String condition) {
            return before + condition + " " + after;
        }

        /** What has the same parameters and columns. */
        public String forNoRow() {
            return with("false");
        }
    }

    private CursorSyntax() {}

    /** Null if the statement has none. */
    public static @Nullable Current current(String sql, Syntax syntax) throws ServerError {
        if (!Mentions.has(sql, "current")) {
            return null;
        }
        Scanner tokens = new Scanner(sql, syntax);
        for (int depth = 0; !tokens.atEnd() && !(depth == 0 && tokens.is("WHERE")); tokens.next()) {
            depth += tokens.nesting();
        }
        if (!tokens.accept("WHERE")) {
            return null;
        }
        int start = tokens.start();
        if (!tokens.accept("CURRENT") || !tokens.accept("OF")) {
            return null;
        }
        String cursor = Tokens.name(tokens);
        if (!tokens.is("RETURNING")) {
            Tokens.expectEnd(tokens);
        }
        return new Current(sql.substring(0, start), cursor, tokens.atEnd() ? "" : sql.substring(tokens.start()));
    }

    public static Declaration declaration(Request request, Syntax syntax) throws ServerError {
        Scanner tokens = new Scanner(request.sql(), syntax);
        String hints = request.sql().substring(0, tokens.start());
        tokens.next();
        String name = Tokens.name(tokens);
        boolean binary = false;
        Boolean scroll = null;
        while (!tokens.accept("CURSOR")) {
            if (tokens.is("SCROLL") || tokens.is("NO")) {
                scroll = !tokens.accept("NO");
                Tokens.expect(tokens, "SCROLL");
            } else if (tokens.accept("BINARY")) {
                binary = true;
            } else if (!tokens.accept("INSENSITIVE")) {
                Tokens.expect(tokens, "ASENSITIVE");
            }
        }
        boolean hold = tokens.accept("WITH");
        if (hold || tokens.accept("WITHOUT")) {
            Tokens.expect(tokens, "HOLD");
        }
        Tokens.expect(tokens, "FOR");
        Request query = request.within(
                hints + request.sql().substring(tokens.start()), syntax, tokens.start() - hints.length());
        if (query.kind() != Request.Kind.PLANNED || !query.tag().startsWith("SELECT")) {
            throw Tokens.unexpected(tokens);
        }
        boolean locks = locks(tokens);
        if ((hold || Boolean.TRUE.equals(scroll)) && locks) {
            throw new ServerError(
                            "0A000",
                            "DECLARE " + (hold ? "CURSOR WITH HOLD" : "SCROLL CURSOR")
                                    + " ... FOR UPDATE is not supported")
                    .with('D', (hold ? "Holdable" : "Scrollable") + " cursors must be READ ONLY.");
        }
        return new Declaration(name, binary, scroll, hold, locks, query);
    }

    public static boolean locks(String query, Syntax syntax) {
        return (Mentions.has(query, "update") || Mentions.has(query, "share")) && locks(new Scanner(query, syntax));
    }

    private static boolean locks(Scanner tokens) {
        for (int depth = 0; !tokens.atEnd(); tokens.next()) {
            if (depth == 0 && tokens.is("FOR")) {
                tokens.next();
                return !tokens.is("READ") && !tokens.is("(");
            }
            depth += tokens.nesting();
        }
        return false;
    }

    public static Fetch fetch(Request request, Syntax syntax) throws ServerError {
        Scanner tokens = new Scanner(request.sql(), syntax);
        tokens.next();
        String word = tokens.word();
        Way way =
                switch (word) {
                    case "FIRST", "LAST", "ABSOLUTE" -> Way.ABSOLUTE;
                    case "RELATIVE" -> Way.RELATIVE;
                    default -> Way.ROWS;
                };
        long sign = List.of("PRIOR", "LAST", "BACKWARD").contains(word) ? -1 : 1;
        if (way != Way.ROWS || sign < 0 || word.equals("NEXT") || word.equals("FORWARD")) {
            tokens.next();
        }
        if (!tokens.accept("+") && tokens.accept("-")) {
            sign = -sign;
        }
        long count = 1;
        if (tokens.accept("ALL")) {
            count = ALL;
        } else if (tokens.text().matches("[0-9]{1,18}")) {
            count = Long.parseLong(Tokens.value(tokens));
        }
        if (tokens.is("FROM") || tokens.is("IN")) {
            tokens.next();
        }
        String name = Tokens.name(tokens);
        Tokens.expectEnd(tokens);
        return new Fetch(name, way, sign * count);
    }
}
