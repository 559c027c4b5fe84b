package io.kerf.engine.parse;

import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A token of text that the grammar does not cover, such as the body of a routine.
 *
 * @param word an unquoted word in upper case, a symbol, or {@code @} for a variable; else empty
 * @param name what it names, if it is a word or a quoted identifier
 */
public record Token(Span span, String word, @Nullable Identifier name) {

    /** Stands for what lies before the first token and after the last. */
    public static final Token NONE = new Token(Span.at(0), "", null);

    /** Without comments. A string is one token. */
    public static List<Token> all(String sql, Syntax syntax) {
        List<Token> tokens = new ArrayList<>();
        Lexer lexer = new Lexer(sql, syntax, false);
        for (Lexeme kind = lexer.next(); kind != Lexeme.END; kind = lexer.next()) {
            tokens.add(current(lexer, kind));
        }
        return tokens;
    }

    private static Token current(Lexer lexer, Lexeme kind) {
        Span span = new Span(lexer.start, lexer.position);
        String typed = lexer.text();
        return switch (kind) {
            case WORD ->
                new Token(span, typed.toUpperCase(Locale.ROOT), new Identifier(span, lexer.syntax.fold(typed), false));
            case QUOTED_NAME -> new Token(span, "", new Identifier(span, Literals.unquoted(typed), true));
            case SYMBOL -> new Token(span, typed, null);
            case VARIABLE -> new Token(span, "@", null);
            default -> new Token(span, "", null);
        };
    }

    public boolean is(String... words) {
        return List.of(words).contains(word);
    }

    /** Whether it names this, in any letter case. */
    public boolean names(String other) {
        return name != null && name.name().equalsIgnoreCase(other);
    }
}
