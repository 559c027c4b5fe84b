package io.kerf.engine.parse;

import org.jspecify.annotations.Nullable;

/** Steps through the tokens of a text as the parser sees them, for code that needs no tree. */
public final class TokenCursor {
    private final Lexer lexer;
    private Lexeme kind = Lexeme.END;

    /** It starts before the first token. */
    public TokenCursor(String sql, Syntax syntax) {
        this.lexer = new Lexer(sql, syntax, false);
    }

    /** False at the end. */
    public boolean next() {
        kind = lexer.next();
        return kind != Lexeme.END;
    }

    public int start() {
        return lexer.start;
    }

    public int end() {
        return lexer.position;
    }

    public String text() {
        return lexer.text();
    }

    /** Whether it is this word or symbol, in any case. */
    public boolean is(String word) {
        return lexer.is(word);
    }

    public boolean isWord() {
        return kind == Lexeme.WORD;
    }

    public boolean isQuotedName() {
        return kind == Lexeme.QUOTED_NAME;
    }

    public boolean isVariable() {
        return kind == Lexeme.VARIABLE;
    }

    public boolean isLiteral() {
        return kind.literal != null;
    }

    /** Whether it stands in an executable comment. */
    public boolean isInComment() {
        return lexer.codeStart >= 0;
    }

    /** What the quotes of a string hold, without its escapes; null for any other token. */
    public @Nullable String string() {
        char last = isLiteral() ? lexer.at(end() - 1) : ' ';
        return last == '\'' || last == '"' ? Literals.string(lexer.sql, start(), end(), lexer.syntax) : null;
    }
}
