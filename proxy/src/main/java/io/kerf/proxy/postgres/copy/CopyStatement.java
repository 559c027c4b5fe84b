package io.kerf.proxy.postgres.copy;

import io.kerf.engine.lex.Scanner;
import io.kerf.engine.lex.Syntax;
import io.kerf.proxy.postgres.sql.Tokens;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A COPY from or to the client.
 *
 * @param hints the comments before it
 * @param subject a table's name as it was typed, or a query
 * @param table the table's own name; null for a query
 * @param columns empty for all
 * @param options by their names in lower case
 * @param condition what follows WHERE
 */
public record CopyStatement(
        String hints,
        String subject,
        @Nullable String table,
        List<String> columns,
        boolean in,
        Map<String, List<String>> options,
        @Nullable String condition) {
    /** Null if it names a file or a program of the server's. */
    public static @Nullable CopyStatement parse(String sql, Syntax syntax) throws SQLException {
        Scanner tokens = new Scanner(sql, syntax);
        String hints = sql.substring(0, tokens.start());
        tokens.next();
        Map<String, List<String>> options = new HashMap<>();
        if (tokens.accept("BINARY")) {
            options.put("format", List.of("binary"));
        }
        int start = tokens.start();
        String table = null;
        String subject;
        if (tokens.accept("(")) {
            for (int depth = 0; !tokens.atEnd() && (depth > 0 || !tokens.is(")")); tokens.next()) {
                depth += tokens.nesting();
            }
            subject = sql.substring(start + 1, tokens.start());
            Tokens.expect(tokens, ")");
        } else {
            do {
                subject = sql.substring(start, tokens.end());
                table = Tokens.name(tokens);
            } while (tokens.accept("."));
        }
        List<String> columns = table != null && tokens.is("(") ? names(tokens) : List.of();
        boolean in = table != null && tokens.accept("FROM");
        if (!in) {
            Tokens.expect(tokens, "TO");
        }
        if (!tokens.accept("STDIN") && !tokens.accept("STDOUT")) {
            return null;
        }
        readOptions(tokens, options);
        String condition = null;
        if (in && tokens.accept("WHERE")) {
            condition = sql.substring(tokens.start());
            for (int depth = 0; !tokens.atEnd() && (depth > 0 || !tokens.is(")")); tokens.next()) {
                depth += tokens.nesting();
            }
            Tokens.refuseSubquery(condition, syntax, "COPY FROM WHERE condition");
        }
        Tokens.expectEnd(tokens);
        return new CopyStatement(hints, subject, table, columns, in, options, condition);
    }

    /** A list with or without parentheses, or a star. */
    private static List<String> names(Scanner tokens) throws ServerError {
        if (tokens.accept("*")) {
            return List.of("*");
        }
        boolean enclosed = tokens.accept("(");
        List<String> names = new ArrayList<>();
        do {
            names.add(Tokens.value(tokens));
        } while (tokens.accept(","));
        if (enclosed) {
            Tokens.expect(tokens, ")");
        }
        return names;
    }

    private static void readOptions(Scanner tokens, Map<String, List<String>> options) throws ServerError {
        if (tokens.accept("USING") || tokens.is("DELIMITERS")) {
            Tokens.expect(tokens, "DELIMITERS");
            put(options, "delimiter", List.of(Tokens.value(tokens)));
        }
        tokens.accept("WITH");
        if (!tokens.accept("(")) {
            while (!tokens.atEnd() && !tokens.is("WHERE")) {
                readOldOption(tokens, options);
            }
            return;
        }
        do {
            String name = Tokens.name(tokens);
            if (tokens.is("(") || tokens.is("*")) {
                put(options, name, names(tokens));
            } else {
                put(options, name, List.of(tokens.is(",") || tokens.is(")") ? "true" : Tokens.value(tokens)));
            }
        } while (tokens.accept(","));
        Tokens.expect(tokens, ")");
    }

    /** The syntax of before version 9, which psql's users and psycopg2 still write. */
    private static void readOldOption(Scanner tokens, Map<String, List<String>> options) throws ServerError {
        ServerError unknown = Tokens.unexpected(tokens);
        String name = Tokens.name(tokens);
        switch (name) {
            case "binary", "csv" -> put(options, "format", List.of(name));
            case "freeze", "header" -> put(options, name, List.of("true"));
            case "delimiter", "null", "quote", "escape", "encoding" -> {
                tokens.accept("AS");
                put(options, name, List.of(Tokens.value(tokens)));
            }
            case "force" -> {
                String what = tokens.accept("NOT") ? "force_not_" : "force_";
                put(options, what + Tokens.name(tokens), names(tokens));
            }
            default -> throw unknown;
        }
    }

    private static void put(Map<String, List<String>> options, String name, List<String> value) throws ServerError {
        if (options.put(name, value) != null) {
            throw new ServerError("42601", "conflicting or redundant options");
        }
    }
}
