package io.kerf.engine.jdbc;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Lexeme;
import io.kerf.engine.lex.Lexer;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.result.Errors;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The text of a callable statement, with JDBC's call escape rewritten as the dialect's driver would.
 *
 * @param returns whether a first parameter, which {@code sql} lacks, takes a function's value
 */
record CallText(String sql, boolean returns) {
    private static final Pattern CALL = Pattern.compile(
            "(?is)\\{\\s*(?<result>\\?\\s*=\\s*)?call\\s+(?<name>[^(]+?)\\s*(?<arguments>\\(.*\\))?\\s*}\\s*;?");

    static CallText of(String sql, Dialect dialect) {
        Matcher call = CALL.matcher(sql.strip());
        if (!call.matches()) {
            return new CallText(sql, false);
        }
        boolean returns = call.group("result") != null;
        String routine = call.group("name") + Objects.requireNonNullElse(call.group("arguments"), "()");
        return new CallText(
                dialect == Dialect.POSTGRESQL
                        ? "SELECT * FROM " + routine + " AS result"
                        : (returns ? "SELECT " : "CALL ") + routine,
                returns);
    }

    /** A text with all the application's parameters. One that returns a value is never run. */
    String withAllParameters() {
        return returns ? "SELECT ?," + sql.substring("SELECT".length()) : sql;
    }

    boolean isProcedure() {
        return sql.stripLeading().regionMatches(true, 0, "CALL", 0, 4);
    }

    /** The text to run, and for each of its parameters the application's, counted from 0. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    record Sent(String sql, int[] slots) {}

    /** Puts other text in place of some arguments. Null keeps the parameter, and an empty text drops the argument. */
    Sent with(IntFunction<@Nullable String> replacement, Syntax syntax) throws SQLException {
        StringBuilder text = new StringBuilder();
        List<Integer> slots = new ArrayList<>();
        Lexer lexer = new Lexer(sql, syntax, true);
        int slot = returns ? 1 : 0;
        int copied = 0;
        for (Lexeme kind = lexer.next(); kind != Lexeme.END; kind = lexer.next()) {
            if (kind != Lexeme.PARAMETER) {
                continue;
            }
            String other = replacement.apply(slot);
            if (other == null) {
                slots.add(slot);
            } else {
                String before =
                        text.append(sql, copied, lexer.start()).toString().stripTrailing();
                String after = sql.substring(lexer.position()).stripLeading();
                copied = lexer.position();
                if (!other.isEmpty()) {
                    text.append(other);
                } else if (!before.matches("(?s).*[(,]") || !after.matches("(?s)[),].*")) {
                    throw Errors.badArgument("OUT parameter " + (slot + 1) + " must be a whole argument");
                } else if (before.endsWith(",")) {
                    text.setLength(before.length() - 1);
                } else if (after.startsWith(",")) {
                    copied = sql.length() - after.length() + 1;
                }
            }
            slot++;
        }
        return new Sent(
                text.append(sql, copied, sql.length()).toString(),
                slots.stream().mapToInt(Integer::intValue).toArray());
    }
}
