package io.kerf.engine.plan.block;

import io.kerf.engine.lex.Syntax;
import io.kerf.engine.parse.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** PL/pgSQL without loops: the body of a {@code DO}, which has no variables, or the {@link Steps} of a function. */
public sealed interface Block {
    /** BEGIN … END. */
    record Body(List<Block> statements, List<Branch> handlers) implements Block {}

    /** Its ELSE is a branch whose condition is TRUE. */
    record If(List<Branch> branches) implements Block {}

    /** {@code verb} is the first word, and {@code rest} the text after it. */
    record Simple(String verb, String rest) implements Block {}

    /** Gives variables the first row of a statement. */
    record Assign(List<String> targets, String sql, Takes takes) implements Block {}

    /** How many rows an assignment accepts. */
    enum Takes {
        FIRST,
        AT_MOST_ONE,
        EXACTLY_ONE,
        /** At most one, which leaves FOUND alone. */
        VALUE
    }

    record Branch(String condition, List<Block> statements) {}

    /** The first words of what may run by itself as it would in a block. */
    String SQL = "CREATE|ALTER|DROP|COMMENT|GRANT|REVOKE|TRUNCATE|INSERT|UPDATE|DELETE|MERGE|LOCK|ANALYZE|REFRESH";

    /** Null for any other code. */
    static @Nullable Block parse(String code, Syntax syntax) {
        List<Token> tokens = Token.all(code, syntax);
        return tokens.stream().anyMatch(token -> token.is("FOUND", "ATOMIC")) ? null : parse(code, tokens, null);
    }

    /** {@code steps} reads the statements that hold no others; null for those of a DO. */
    static @Nullable Block parse(String code, List<Token> tokens, @Nullable Function<List<Token>, Block> steps) {
        Reader reader = new Reader(code, tokens, steps);
        Block body = reader.take("BEGIN") ? reader.body(0) : null;
        reader.take(";");
        return reader.understood && reader.at == reader.tokens.size() ? body : null;
    }

    /** Reads on to the end, also past what it does not understand. */
    final class Reader {
        private static final int MAX_DEPTH = 64;

        private final String code;
        private final List<Token> tokens;
        private final @Nullable Function<List<Token>, Block> steps;
        private int at;
        private boolean understood = true;

        private Reader(String code, List<Token> tokens, @Nullable Function<List<Token>, Block> steps) {
            this.code = code;
            this.tokens = tokens;
            this.steps = steps;
        }

        private Token next() {
            return at < tokens.size() ? tokens.get(at) : Token.NONE;
        }

        private boolean take(String... words) {
            boolean found = next().is(words);
            at += found ? 1 : 0;
            return found;
        }

        /** The text before a word outside parentheses, which is taken too. */
        private String until(String word) {
            int first = at;
            for (int depth = 0; at < tokens.size() && (depth > 0 || !next().is(word)); at++) {
                depth += next().nesting();
            }
            String text = at == first
                    ? ""
                    : code.substring(
                            tokens.get(first).span().start(),
                            tokens.get(at - 1).span().end());
            understood &= take(word);
            return text;
        }

        private Block body(int depth) {
            List<Block> statements = statements(depth);
            List<Branch> handlers = new ArrayList<>();
            boolean catches = take("EXCEPTION");
            while (catches && take("WHEN")) {
                handlers.add(new Branch(until("THEN"), statements(depth)));
            }
            understood &= take("END") && catches != handlers.isEmpty();
            return new Body(statements, handlers);
        }

        private List<Block> statements(int depth) {
            List<Block> statements = new ArrayList<>();
            understood &= depth < MAX_DEPTH;
            while (understood && !next().is("END", "ELSE", "ELSIF", "ELSEIF", "EXCEPTION", "WHEN")) {
                if (next().is("BEGIN", "IF")) {
                    statements.add(tokens.get(at++).is("IF") ? choice(depth + 1) : body(depth + 1));
                    understood &= take(";");
                } else if (steps != null) {
                    int first = at;
                    until(";");
                    statements.add(steps.apply(tokens.subList(first, Math.max(first, at - 1))));
                } else {
                    String verb = next().word();
                    understood &= verb.matches(SQL + "|PERFORM|EXECUTE|RAISE|RETURN|NULL") && take(verb);
                    int first = at;
                    statements.add(new Simple(verb, until(";")));
                    understood &= tokens.subList(first, at).stream()
                            .noneMatch(token ->
                                    token.is("RETURNING") || (verb.equals("EXECUTE") && token.is("INTO", "USING")));
                }
            }
            return statements;
        }

        private Block choice(int depth) {
            List<Branch> branches = new ArrayList<>();
            do {
                branches.add(new Branch(until("THEN"), statements(depth)));
            } while (take("ELSIF", "ELSEIF"));
            if (take("ELSE")) {
                branches.add(new Branch("TRUE", statements(depth)));
            }
            understood &= take("END") && take("IF");
            return new If(branches);
        }
    }
}
