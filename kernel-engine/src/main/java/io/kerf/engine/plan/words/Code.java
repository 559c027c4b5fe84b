package io.kerf.engine.plan.words;

import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Span;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.parse.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The tokens of a statement or of a routine's body. */
public record Code(List<Token> tokens, String sql) {

    public static Code of(String sql, Syntax syntax) {
        return new Code(Token.all(sql, syntax), sql);
    }

    public static Code within(Span span, String sql, Syntax syntax) {
        return new Code(
                Token.all(sql, syntax).stream()
                        .filter(token -> span.contains(token.span()))
                        .toList(),
                sql);
    }

    /** A word in upper case; empty if it is quoted. */
    public static String keyword(Identifier word) {
        return word.quoted() ? "" : word.name().toUpperCase(Locale.ROOT);
    }

    public int size() {
        return tokens.size();
    }

    public Token at(int index) {
        return index < 0 || index >= tokens.size() ? Token.NONE : tokens.get(index);
    }

    /** From its first token to its last, as it is typed. */
    public String text() {
        return tokens.isEmpty()
                ? ""
                : sql.substring(at(0).span().start(), at(size() - 1).span().end());
    }

    /** A token as it is typed. */
    public String text(int index) {
        return sql.substring(at(index).span().start(), at(index).span().end());
    }

    public Code from(int index) {
        return new Code(tokens.subList(Math.min(index, size()), size()), sql);
    }

    /** Where these words first follow each other, from an index on; or -1. */
    public int find(int from, String... words) {
        return IntStream.range(from, size())
                .filter(start -> IntStream.range(0, words.length)
                        .allMatch(i -> at(start + i).is(words[i])))
                .findFirst()
                .orElse(-1);
    }

    public boolean has(String... words) {
        return find(0, words) >= 0;
    }

    /** The index after the first such word, and after any IF [NOT] EXISTS that follows it. */
    public int after(String word) {
        int at = find(0, word) + 1;
        return !at(at).is("IF") ? at : at(at + 1).is("NOT") ? at + 3 : at + 2;
    }

    /** The qualified name that starts at an index. */
    @Nullable
    public Name name(int index) {
        List<Identifier> parts = new ArrayList<>();
        for (int at = index; at == index || at(at - 1).is("."); at += 2) {
            Identifier part = at(at).name();
            if (part == null) {
                return null;
            }
            parts.add(part);
        }
        int end = parts.get(parts.size() - 1).span().end();
        return new Name(new Span(parts.get(0).span().start(), end), parts);
    }

    /** How many tokens a name takes. */
    public static int length(Name name) {
        return name.parts().size() * 2 - 1;
    }

    /** The index of the parenthesis that a token is within, or -1. */
    public int opening(int index) {
        int depth = 0;
        for (int at = index - 1; at >= 0; at--) {
            depth += at(at).is(")") ? 1 : at(at).is("(") ? -1 : 0;
            if (depth < 0) {
                return at;
            }
        }
        return -1;
    }

    /** The index of the parenthesis that closes one, or else the end. */
    public int closing(int index) {
        int depth = 0;
        for (int at = index; at < size(); at++) {
            depth += at(at).nesting();
            if (depth == 0) {
                return at;
            }
        }
        return size();
    }
}
