package io.kerf.proxy.postgres.sql;

import io.kerf.engine.lex.Scanner;
import io.kerf.engine.lex.Syntax;
import io.kerf.proxy.postgres.wire.ServerError;
import org.jspecify.annotations.Nullable;

/** Steps of the small grammars here, with PostgreSQL's error where the text does not fit. */
public final class Tokens {
    private Tokens() {}

    public static ServerError unexpected(Scanner tokens) {
        return new ServerError(
                "42601",
                tokens.atEnd() ? "syntax error at end of input" : "syntax error at or near \"" + tokens.text() + "\"");
    }

    public static void expect(Scanner tokens, String word) throws ServerError {
        if (!tokens.accept(word)) {
            throw unexpected(tokens);
        }
    }

    public static void expectEnd(Scanner tokens) throws ServerError {
        if (!tokens.atEnd()) {
            throw unexpected(tokens);
        }
    }

    public static String name(Scanner tokens) throws ServerError {
        String name = tokens.name();
        return taken(tokens, name == null || name.isEmpty() || name.indexOf('\0') >= 0 ? null : name);
    }

    public static String value(Scanner tokens) throws ServerError {
        return taken(tokens, tokens.value());
    }

    private static String taken(Scanner tokens, @Nullable String found) throws ServerError {
        if (found == null) {
            throw unexpected(tokens);
        }
        tokens.next();
        return found;
    }

    public static void refuseSubquery(String expression, Syntax syntax, String place) throws ServerError {
        for (Scanner tokens = new Scanner(expression, syntax); !tokens.atEnd(); tokens.next()) {
            if (tokens.is("SELECT") || tokens.is("TABLE") || tokens.is("VALUES")) {
                throw new ServerError("0A000", "cannot use subquery in " + place);
            }
        }
    }

    /** A simple query has none. */
    public static void refuseParameters(Request request, Syntax syntax) throws ServerError {
        String sql = request.sql();
        if (sql.indexOf('$') < 0) {
            return;
        }
        for (Scanner tokens = new Scanner(sql, syntax); !tokens.atEnd(); tokens.next()) {
            if (tokens.isSymbol() && tokens.text().matches("\\$[0-9]+")) {
                throw new ServerError("42P02", "there is no parameter " + tokens.text())
                        .with(
                                ServerError.POSITION,
                                String.valueOf(request.offset() + sql.codePointCount(0, tokens.start()) + 1));
            }
        }
    }
}
