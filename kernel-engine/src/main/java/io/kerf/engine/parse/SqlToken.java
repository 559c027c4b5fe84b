package io.kerf.engine.parse;

import io.kerf.api.sql.Span;
import io.kerf.engine.lex.Lexeme;
import org.antlr.v4.runtime.CommonToken;

/** A token as the grammar sees it. */
final class SqlToken extends CommonToken {
    private static final long serialVersionUID = 1L;

    final Lexeme lexeme;

    /** A word in upper case, or a symbol; empty for any other token. */
    final String word;

    /** How many literals come before it. */
    int literalsBefore;

    /** How many parameters come before it. */
    int parametersBefore;

    /** Where the executable comment that it is in began, or -1. */
    int codeStart = -1;

    /** For an opening parenthesis, the index of the token that closes it. */
    int close = -1;

    /** Whether it opens or closes a row of VALUES. */
    boolean row;

    SqlToken(int type, Lexeme lexeme, String word, int start, int end) {
        super(type);
        this.lexeme = lexeme;
        this.word = word;
        this.start = start;
        this.stop = end - 1;
    }

    int end() {
        return stop + 1;
    }

    Span span() {
        return new Span(start, end());
    }

    boolean is(int other) {
        return type == other;
    }

    boolean is(String other) {
        return word.equals(other);
    }

    boolean isName() {
        return lexeme == Lexeme.WORD || lexeme == Lexeme.QUOTED_NAME;
    }

    boolean opensParentheses() {
        return type == SqlParser.Open || type == SqlParser.PlainRow || type == SqlParser.QueryOpen;
    }
}
