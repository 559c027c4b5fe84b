package io.kerf.engine.lex;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Reads a text token by token, as the database would, for code that needs no syntax tree. It starts on the first. */
public final class Scanner {
    private final String sql;
    private final Syntax syntax;
    private final Lexer lexer;
    private Lexeme kind;

    public Scanner(String sql, Syntax syntax) {
        this(sql, syntax, 0);
    }

    /** Starts at an offset between two statements. */
    public Scanner(String sql, Syntax syntax, int offset) {
        this.sql = sql;
        this.syntax = syntax;
        this.lexer = new Lexer(sql, syntax, false);
        lexer.moveTo(offset, -1);
        this.kind = lexer.next();
    }

    public void next() {
        kind = lexer.next();
    }

    public boolean atEnd() {
        return kind == Lexeme.END;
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

    /** Whether the token is this word or symbol, in any case. */
    public boolean is(String word) {
        return lexer.is(word);
    }

    /** 1 for an opening parenthesis, -1 for a closing one, and else 0. */
    public int nesting() {
        return is("(") ? 1 : is(")") ? -1 : 0;
    }

    /** Moves past the token if it is this word or symbol. */
    public boolean accept(String word) {
        boolean found = is(word);
        if (found) {
            next();
        }
        return found;
    }

    /** Whether it is an operator or a mark of punctuation, as PostgreSQL's {@code $1} is too. */
    public boolean isSymbol() {
        return kind == Lexeme.SYMBOL;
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

    /** What the quotes of a literal hold, whatever goes before them; null for any other token. */
    public @Nullable String string() {
        char last = isLiteral() ? sql.charAt(end() - 1) : ' ';
        return last == '\'' || last == '"' ? Literals.string(sql, start(), end(), syntax) : null;
    }

    /** An unquoted word in upper case; empty for any other token. */
    public String word() {
        return kind == Lexeme.WORD ? text().toUpperCase(Locale.ROOT) : "";
    }

    /** What the database makes of a word or a quoted name; null for any other token. */
    public @Nullable String name() {
        if (kind == Lexeme.WORD) {
            return syntax.fold(text());
        }
        return kind == Lexeme.QUOTED_NAME && sql.charAt(start()) == sql.charAt(end() - 1)
                ? Literals.unquoted(text())
                : null;
    }

    /** A string's or a number's value as text, or else the {@link #name}. */
    public @Nullable String value() {
        if (kind == Lexeme.STRING) {
            return Literals.value(sql, start(), end(), kind, syntax) instanceof String text ? text : null;
        }
        return kind == Lexeme.INTEGER || kind == Lexeme.DECIMAL ? text() : name();
    }
}
