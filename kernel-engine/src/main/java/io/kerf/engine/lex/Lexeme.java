package io.kerf.engine.lex;

import io.kerf.api.sql.Expr.Literal;
import org.jspecify.annotations.Nullable;

/** The kinds of token that the lexer tells apart. */
public enum Lexeme {
    WORD(null),
    QUOTED_NAME(null),
    INTEGER(Literal.Kind.INTEGER),
    DECIMAL(Literal.Kind.DECIMAL),
    APPROXIMATE(Literal.Kind.APPROXIMATE),
    STRING(Literal.Kind.STRING),
    OTHER_LITERAL(Literal.Kind.OTHER),
    PARAMETER(null),
    /** H2's {@code ?1} and {@code $1}. */
    NUMBERED_PARAMETER(null),
    VARIABLE(null),
    /** An operator or a mark of punctuation. */
    SYMBOL(null),
    /** A quote or a comment that the text does not close. */
    UNCLOSED(null),
    END(null);

    /** What kind of literal it is, if it is one. */
    public final Literal.@Nullable Kind literal;

    Lexeme(Literal.@Nullable Kind literal) {
        this.literal = literal;
    }
}
