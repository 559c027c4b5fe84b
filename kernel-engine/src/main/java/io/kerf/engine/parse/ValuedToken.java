package io.kerf.engine.parse;

import io.kerf.api.sql.Span;
import java.util.ArrayList;
import java.util.List;

/**
 * A token, for checks that must hold wherever in a statement it stands, also in the parts that the grammar skips.
 *
 * @param word a word in upper case, or a symbol; else empty
 * @param value a name as the database reads it, or the text of a string; else empty
 * @param index the position of a literal or a parameter among its kind
 * @param depth how many parentheses enclose it
 */
public record ValuedToken(Kind kind, Span span, String word, String value, int index, int depth) {
    /** What lies before the first token and after the last. */
    public static final ValuedToken NONE = new ValuedToken(Kind.NONE, Span.at(0), "", "", 0, 0);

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

    /** Call this after {@link Parser#parse}, which refuses a text past the limits. */
    public static List<ValuedToken> all(Lexed text) {
        Reading source = new Reading(text, new Tokens(text));
        List<ValuedToken> all = new ArrayList<>();
        int depth = 0;
        for (int i = 0; i <= source.tokens.last(); i++) {
            SqlToken token = source.tokens.get(i);
            Kind kind = kind(token);
            depth -= token.is(SqlParser.Close) ? 1 : 0;
            String value = token.isName()
                    ? source.identifier(token).name()
                    : kind == Kind.STRING && text.literalValue(token.literalsBefore) instanceof String string
                            ? string
                            : "";
            int index = kind == Kind.PARAMETER ? token.parametersBefore : token.literalsBefore;
            all.add(new ValuedToken(kind, token.span(), kind == Kind.ROW ? "" : token.word, value, index, depth));
            depth += token.is(SqlParser.Open) ? 1 : 0;
        }
        return all;
    }

    private static Kind kind(SqlToken token) {
        return switch (token.lexeme) {
            case WORD -> Kind.WORD;
            case QUOTED_NAME -> Kind.QUOTED_NAME;
            case INTEGER, DECIMAL, APPROXIMATE -> Kind.NUMBER;
            case STRING -> Kind.STRING;
            case OTHER_LITERAL -> Kind.OTHER_LITERAL;
            case PARAMETER -> Kind.PARAMETER;
            case VARIABLE -> Kind.VARIABLE;
            case SYMBOL -> token.is(SqlParser.PlainRow) ? Kind.ROW : Kind.SYMBOL;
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

    public boolean isName() {
        return kind == Kind.WORD || kind == Kind.QUOTED_NAME;
    }
}
