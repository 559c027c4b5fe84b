package io.kerf.engine.parse;

import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Span;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Lexeme;
import io.kerf.engine.lex.Lexer;
import io.kerf.engine.lex.Literals;
import io.kerf.engine.lex.Syntax;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A token in a list, for code that looks back and ahead in text that the grammar does not cover, or skips. {@link
 * io.kerf.engine.lex.Scanner} reads the start of a text without making one.
 *
 * @param word a word in upper case, or a symbol; else empty
 * @param value a name as the database reads it, or the text of a string; else empty
 * @param index the position of a literal or a parameter among its kind
 * @param depth how many parentheses enclose it
 */
public record Token(Kind kind, Span span, String word, String value, int index, int depth) {
    /** What lies before the first token and after the last. */
    public static final Token NONE = new Token(Kind.NONE, Span.at(0), "", "", 0, 0);

    /** ROW is a whole row of VALUES, or list after IN, of nothing but literals and parameters. */
    public enum Kind {
        WORD,
        QUOTED_NAME,
        NUMBER,
        STRING,
        OTHER_LITERAL,
        PARAMETER,
        VARIABLE,
        SYMBOL,
        ROW,
        NONE
    }

    /** Of any text, such as the body of a routine, however long or deep. It gives no ROW, and no index or depth. */
    public static List<Token> all(String sql, Syntax syntax) {
        List<Token> all = new ArrayList<>();
        Lexer lexer = new Lexer(sql, syntax, false);
        for (Lexeme lexeme = lexer.next(); lexeme != Lexeme.END; lexeme = lexer.next()) {
            Kind kind = kind(lexeme);
            String typed = lexer.text();
            String word = kind == Kind.WORD || kind == Kind.SYMBOL ? typed.toUpperCase(Locale.ROOT) : "";
            String value =
                    kind == Kind.WORD ? syntax.fold(typed) : kind == Kind.QUOTED_NAME ? Literals.unquoted(typed) : "";
            all.add(new Token(kind, new Span(lexer.start(), lexer.position()), word, value, 0, 0));
        }
        return all;
    }

    /** Of one statement. Call this after {@link Parser#parse}, which refuses a text past the limits. */
    public static List<Token> all(Lexed text) {
        Reading source = new Reading(text, new Tokens(text));
        List<Token> all = new ArrayList<>();
        int depth = 0;
        for (int i = 0; i <= source.tokens.last(); i++) {
            SqlToken token = source.tokens.get(i);
            Kind kind = token.is(SqlParser.PlainRow) ? Kind.ROW : kind(token.lexeme);
            depth -= token.is(SqlParser.Close) ? 1 : 0;
            String value = token.isName()
                    ? source.identifier(token).name()
                    : kind == Kind.STRING && text.literalValue(token.literalsBefore) instanceof String string
                            ? string
                            : "";
            int index = kind == Kind.PARAMETER ? token.parametersBefore : token.literalsBefore;
            all.add(new Token(kind, token.span(), kind == Kind.ROW ? "" : token.word, value, index, depth));
            depth += token.is(SqlParser.Open) ? 1 : 0;
        }
        return all;
    }

    private static Kind kind(Lexeme lexeme) {
        return switch (lexeme) {
            case WORD -> Kind.WORD;
            case QUOTED_NAME -> Kind.QUOTED_NAME;
            case INTEGER, DECIMAL, APPROXIMATE -> Kind.NUMBER;
            case STRING -> Kind.STRING;
            case OTHER_LITERAL -> Kind.OTHER_LITERAL;
            case PARAMETER -> Kind.PARAMETER;
            case VARIABLE -> Kind.VARIABLE;
            case SYMBOL -> Kind.SYMBOL;
            case NUMBERED_PARAMETER, UNCLOSED, END -> Kind.NONE;
        };
    }

    /** Whether it is one of these words, without quotes, or symbols. */
    public boolean is(String... words) {
        for (String each : words) {
            if (word.equals(each)) {
                return true;
            }
        }
        return false;
    }

    /** 1 for an opening parenthesis, -1 for a closing one, and else 0. */
    public int nesting() {
        return is("(") ? 1 : is(")") ? -1 : 0;
    }

    /** As {@link #nesting}, with square brackets too. */
    public int anyNesting() {
        return is("[") ? 1 : is("]") ? -1 : nesting();
    }

    /** What it names, if it is a word or a quoted identifier. */
    public @Nullable Identifier name() {
        return isName() ? new Identifier(span, value, kind == Kind.QUOTED_NAME) : null;
    }

    /** Whether it names this, in any letter case. */
    public boolean names(String other) {
        return isName() && value.equalsIgnoreCase(other);
    }

    public boolean isName() {
        return kind == Kind.WORD || kind == Kind.QUOTED_NAME;
    }
}
