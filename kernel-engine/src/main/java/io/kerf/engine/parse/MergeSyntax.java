package io.kerf.engine.parse;

import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Span;
import io.kerf.engine.lex.Lexed;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The parts of {@code MERGE INTO … USING}, which the grammar leaves to the database where one can run it.
 *
 * @param with empty if there is none
 * @param target the table with its alias
 * @param qualifier how the statement refers to the target
 * @param sourceAlias how it refers to the source, if that is one table or query
 */
public record MergeSyntax(
        Span with,
        Name table,
        Span target,
        Span qualifier,
        Span source,
        @Nullable Span sourceAlias,
        Span on,
        List<When> clauses) {

    /** What is done to a row. */
    public enum Action {
        DELETE,
        UPDATE,
        INSERT,
        NOTHING
    }

    /**
     * One WHEN clause.
     *
     * @param columns those that an UPDATE assigns to, one for each value
     * @param head what an INSERT has before VALUES
     */
    public record When(
            boolean matched,
            @Nullable List<Token> condition,
            Action action,
            List<Span> columns,
            Span head,
            List<List<Token>> values) {}

    /** Null for any other text, and for a form that is not covered. */
    public static @Nullable MergeSyntax of(Lexed text) {
        List<Token> all = new ArrayList<>(Token.all(text.sql(), text.syntax()));
        while (!all.isEmpty() && all.get(all.size() - 1).is(";")) {
            all.remove(all.size() - 1);
        }
        List<List<Token>> halves = split(all, "MERGE");
        if (halves.size() != 2
                || split(all, ";").size() > 1
                || split(all, "RETURNING").size() > 1
                || !(halves.get(0).isEmpty() || at(all, 0).is("WITH"))) {
            return null;
        }
        List<List<Token>> parts = split(halves.get(1), "WHEN");
        List<List<Token>> byOn = split(parts.get(0), "ON");
        List<Token> on = byOn.get(byOn.size() - 1);
        List<Token> target = split(parts.get(0), "USING").get(0);
        int sourceEnd = parts.get(0).size() - on.size() - 1;
        int first = at(target, 1).is("ONLY") ? 2 : 1;
        List<Identifier> name = new ArrayList<>();
        for (int i = first;
                at(target, i).name() != null && (i == first || at(target, i - 1).is("."));
                i += 2) {
            name.add(Objects.requireNonNull(at(target, i).name()));
        }
        if (parts.size() < 2
                || on.isEmpty()
                || name.isEmpty()
                || !at(target, 0).is("INTO")
                || sourceEnd <= target.size() + 1) {
            return null;
        }
        List<When> clauses = new ArrayList<>();
        for (List<Token> part : parts.subList(1, parts.size())) {
            When clause = when(part);
            if (clause == null) {
                return null;
            }
            clauses.add(clause);
        }
        List<Token> source = parts.get(0).subList(target.size() + 1, sourceEnd);
        return new MergeSyntax(
                span(halves.get(0)),
                new Name(
                        new Span(
                                name.get(0).span().start(),
                                name.get(name.size() - 1).span().end()),
                        name),
                span(target.subList(first, target.size())),
                target.get(target.size() - 1).span(),
                span(source),
                alias(source),
                span(on),
                clauses);
    }

    private static @Nullable Span alias(List<Token> source) {
        int last = source.size() - 1;
        if (at(source, last).is(")")) {
            while (last > 0 && !at(source, last).is("(")) {
                last--;
            }
            last--;
        }
        return split(source, "JOIN").size() == 1 && at(source, last).name() != null
                ? at(source, last).span()
                : null;
    }

    private static @Nullable When when(List<Token> tokens) {
        List<List<Token>> sides = split(tokens, "THEN");
        List<Token> test = sides.get(0);
        int word = at(test, 0).is("NOT") ? 1 : 0;
        boolean conditional = test.size() > word + 2 && at(test, word + 1).is("AND");
        if (sides.size() != 2 || !at(test, word).is("MATCHED") || !(conditional || test.size() == word + 1)) {
            return null;
        }
        boolean matched = word == 0;
        List<Token> condition = conditional ? test.subList(word + 2, test.size()) : null;
        List<Token> action = sides.get(1);
        String words = action.stream().map(Token::word).collect(Collectors.joining(" "));
        if (words.equals("DO NOTHING") || (matched && words.equals("DELETE"))) {
            return new When(
                    matched,
                    condition,
                    words.equals("DELETE") ? Action.DELETE : Action.NOTHING,
                    List.of(),
                    Span.at(0),
                    List.of());
        }
        if (matched && words.startsWith("UPDATE SET ") && split(action, "WHERE").size() == 1) {
            return update(condition, action.subList(2, action.size()));
        }
        List<List<Token>> insert = split(action, "VALUES");
        if (matched || !words.startsWith("INSERT ") || insert.size() != 2) {
            return null;
        }
        List<List<Token>> values = list(insert.get(1));
        return values.isEmpty() && !words.equals("INSERT DEFAULT VALUES")
                ? null
                : new When(
                        false,
                        condition,
                        Action.INSERT,
                        List.of(),
                        span(insert.get(0).subList(1, insert.get(0).size())),
                        values);
    }

    private static @Nullable When update(@Nullable List<Token> condition, List<Token> assignments) {
        List<Span> columns = new ArrayList<>();
        List<List<Token>> values = new ArrayList<>();
        for (List<Token> assignment : split(assignments, ",")) {
            List<Token> left = split(assignment, "=").get(0);
            if (left.isEmpty() || left.size() + 1 >= assignment.size()) {
                return null;
            }
            List<Token> right = assignment.subList(left.size() + 1, assignment.size());
            if (at(left, 0).is("(")) {
                list(left).forEach(column -> columns.add(span(column)));
                List<Token> row = at(right, 0).is("ROW") ? right.subList(1, right.size()) : right;
                values.addAll(at(row, 1).is("SELECT", "WITH") ? List.of() : list(row));
            } else {
                columns.add(span(left));
                values.add(right);
            }
        }
        return columns.size() == values.size()
                ? new When(true, condition, Action.UPDATE, columns, Span.at(0), values)
                : null;
    }

    /** The items of a list in parentheses; none for anything else. */
    private static List<List<Token>> list(List<Token> tokens) {
        if (tokens.size() < 3
                || !at(tokens, 0).is("(")
                || !at(tokens, tokens.size() - 1).is(")")
                || split(tokens, ",").size() > 1) {
            return List.of();
        }
        List<List<Token>> items = split(tokens.subList(1, tokens.size() - 1), ",");
        return items.stream().anyMatch(List::isEmpty) ? List.of() : items;
    }

    /** At each such word that is not within parentheses, brackets or CASE. */
    private static List<List<Token>> split(List<Token> tokens, String word) {
        List<List<Token>> parts = new ArrayList<>();
        int depth = 0;
        int from = 0;
        for (int i = 0; i < tokens.size(); i++) {
            Token token = at(tokens, i - 1).is(".") ? Token.NONE : tokens.get(i);
            depth += token.is("(", "[", "CASE") ? 1 : token.is(")", "]", "END") ? -1 : 0;
            if (depth == 0 && token.is(word)) {
                parts.add(tokens.subList(from, i));
                from = i + 1;
            }
        }
        parts.add(tokens.subList(from, tokens.size()));
        return parts;
    }

    /** {@link Token#NONE} past either end. */
    public static Token at(List<Token> tokens, int index) {
        return index < 0 || index >= tokens.size() ? Token.NONE : tokens.get(index);
    }

    public static Span span(List<Token> tokens) {
        return tokens.isEmpty()
                ? Span.at(0)
                : new Span(
                        tokens.get(0).span().start(),
                        tokens.get(tokens.size() - 1).span().end());
    }
}
