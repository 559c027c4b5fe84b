package io.kerf.engine.parse;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Span;
import io.kerf.engine.lex.HeapShare;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Lexeme;
import io.kerf.engine.lex.Lexer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.antlr.v4.runtime.BufferedTokenStream;
import org.antlr.v4.runtime.ListTokenSource;
import org.antlr.v4.runtime.TokenStream;
import org.jspecify.annotations.Nullable;

/** The tokens of one statement, typed for the grammar. */
final class Tokens {

    private final Lexed text;
    private final Lexer lexer;
    private final List<SqlToken> list = new ArrayList<>();
    private final Deque<SqlToken> open = new ArrayDeque<>();
    private final Map<String, String> words = new HashMap<>();
    private final BufferedTokenStream stream = new BufferedTokenStream(new ListTokenSource(list));
    private final SqlToken end;
    private int literals;
    private int parameters;
    private boolean quotesCode;

    /** The tokens within strings that may be code, which planning reads too. */
    private int quotedTokens;

    Tokens(Lexed text) {
        this.text = text;
        this.lexer = new Lexer(text.sql(), text.syntax(), text.prepared());
        this.end = new SqlToken(
                SqlParser.EOF, Lexeme.END, "", text.sql().length(), text.sql().length());
        for (Lexeme kind = lexer.next(); kind != Lexeme.END; kind = lexer.next()) {
            add(kind);
        }
        list.add(end);
    }

    /** Every token, and last of all the end. */
    List<SqlToken> list() {
        return list;
    }

    /** The tokens for the grammar, from an index on. */
    TokenStream streamFrom(int index) {
        stream.fill();
        stream.seek(index);
        return stream;
    }

    /** The token at an index, or the end if there is none. */
    SqlToken get(int index) {
        return index >= 0 && index < list.size() ? list.get(index) : end;
    }

    /** The index of the last token that is not a closing semicolon, or -1. */
    int last() {
        int index = list.size() - 2;
        while (get(index).is(SqlParser.Semicolon)) {
            index--;
        }
        return index;
    }

    /** From the token at an index to the last, with the marks of executable comments that those two are in. */
    Span spanFrom(int index) {
        if (index > last()) {
            return Span.at(0);
        }
        SqlToken first = get(index);
        SqlToken last = get(last());
        int start = first.codeStart >= 0 && index == 0 ? first.codeStart : first.getStartIndex();
        if (last.codeStart < 0) {
            return new Span(start, last.end());
        }
        Lexer after = new Lexer(text.sql(), text.syntax(), text.prepared());
        after.moveTo(last.end(), last.codeStart);
        return new Span(start, Math.max(last.end(), after.endOfCode()));
    }

    /** Fails unless it is certain which executable comments are code. */
    void checkComments() {
        if (lexer.doubtfulCode() >= 0) {
            throw ParseFailure.at(lexer.doubtfulCode(), "an executable comment that only some servers run");
        }
        if (lexer.codeStart() >= 0) {
            throw ParseFailure.at(lexer.codeStart(), "a comment that is not closed");
        }
    }

    private void add(Lexeme kind) {
        if (quotesCode && kind == Lexeme.STRING && text.literalValue(literals) instanceof String code) {
            Lexer within = new Lexer(code, text.syntax(), false);
            while (within.next() != Lexeme.END) {
                quotedTokens++;
            }
        }
        if (!HeapShare.holds(
                text.sql().length(), list.size() + quotedTokens, text.literalCount() + text.parameterCount())) {
            throw ParseFailure.tooLarge(lexer.start(), "the statement " + HeapShare.problem());
        }
        SqlToken previous = get(list.size() - 1);
        String word = kind == Lexeme.WORD || kind == Lexeme.SYMBOL ? word(kind) : "";
        quotesCode |= !text.sharesPlans() && Words.BEFORE_CODE.contains(word);
        int type = text.syntax().oracle() && word.equals("MINUS")
                ? SqlParser.EXCEPT
                : Keywords.typeOf(kind, word, text.syntax().dialect());
        SqlToken token = new SqlToken(type, kind, word, lexer.start(), lexer.position());
        token.literalsBefore = literals;
        token.parametersBefore = parameters;
        token.codeStart = lexer.codeStart();
        token.setTokenIndex(list.size());
        list.add(token);
        literals += kind.literal == null ? 0 : 1;
        parameters += kind == Lexeme.PARAMETER ? 1 : 0;
        if (kind == Lexeme.WORD && previous.is(SqlParser.Dot)) {
            token.setType(SqlParser.Word);
        } else if (type == SqlParser.Open) {
            opened(token, previous);
        } else if (type == SqlParser.Close && !open.isEmpty()) {
            SqlToken opening = open.pop();
            opening.close = token.getTokenIndex();
            token.row = opening.row;
        } else if (type == SqlParser.Comma && !open.isEmpty()) {
            // MySQL's INTERVAL(n, a, b) is a function.
            int opening = open.element().getTokenIndex();
            SqlToken before = get(opening - 1);
            if (before.is(SqlParser.UnitInterval)
                    && !get(opening + 1).is("SELECT")
                    && !get(opening + 1).is("WITH")) {
                before.setType(SqlParser.Word);
            }
        }
    }

    private String word(Lexeme kind) {
        String typed = lexer.text();
        if (kind == Lexeme.SYMBOL) {
            return words.computeIfAbsent(typed, symbol -> symbol.replace("??", "?"));
        }
        // Only ASCII letters make a keyword, though a dotless i also has I for its upper case.
        boolean ascii = true;
        for (int i = 0; i < typed.length(); i++) {
            ascii &= typed.charAt(i) < 0x80;
        }
        return ascii ? typed.toUpperCase(Locale.ROOT) : typed;
    }

    private void opened(SqlToken token, SqlToken previous) {
        token.row = previous.is(SqlParser.VALUES)
                || (previous.is(SqlParser.VALUE) && text.syntax().dialect() == Dialect.MYSQL)
                || (previous.is(SqlParser.Comma) && get(list.size() - 3).row);
        if ((token.row || previous.is(SqlParser.IN)) && skipPlainRow(token)) {
            token.setType(SqlParser.PlainRow);
            token.setStopIndex(lexer.position() - 1);

            return;
        }
        open.push(token);
        if (open.size() > Parser.MAX_NESTING) {
            throw ParseFailure.tooDeep(token.getStartIndex());
        }
    }

    /** Bulk inserts and long IN lists are mostly such rows, which cost the parser one token each. */
    private boolean skipPlainRow(SqlToken opening) {
        int literalsSeen = 0;
        int parametersSeen = 0;
        while (true) {
            Lexeme kind = lexer.next();
            if (kind == Lexeme.SYMBOL && lexer.is("-")) {
                kind = lexer.next();
            }
            literalsSeen += kind.literal == null ? 0 : 1;
            parametersSeen += kind == Lexeme.PARAMETER ? 1 : 0;
            boolean value = kind.literal != null || kind == Lexeme.PARAMETER || valueKeyword(lexer) != null;
            if (!value || lexer.next() != Lexeme.SYMBOL || !(lexer.is(",") || lexer.is(")"))) {
                lexer.moveTo(opening.end(), opening.codeStart);
                return false;
            }

            if (lexer.is(")")) {
                literals += literalsSeen;
                parameters += parametersSeen;
                return true;
            }
        }
    }

    /** The values of a plain row. */
    List<Expr> valuesOf(SqlToken row) {
        Lexer values = new Lexer(text.sql(), text.syntax(), text.prepared());
        values.moveTo(row.getStartIndex() + 1, row.codeStart);
        List<Expr> found = new ArrayList<>();
        int slot = row.literalsBefore;
        int index = row.parametersBefore;
        while (values.position() < row.end()) {
            Lexeme kind = values.next();
            int sign = kind == Lexeme.SYMBOL ? values.start() : -1;
            kind = sign < 0 ? kind : values.next();
            Span span = new Span(values.start(), values.position());
            Expr value;
            if (kind.literal != null) {
                value = new Expr.Literal(span, kind.literal, slot++);
            } else if (kind == Lexeme.PARAMETER) {
                value = new Expr.Parameter(span, index++);
            } else {
                value = new Expr.Keyword(span, Objects.requireNonNull(valueKeyword(values)));
            }
            found.add(sign < 0 ? value : new Expr.Operation(new Span(sign, span.end()), "-", List.of(value)));
            values.next();
        }
        return List.copyOf(found);
    }

    private static Expr.Keyword.@Nullable Word valueKeyword(Lexer lexer) {
        for (Expr.Keyword.Word word : Expr.Keyword.Word.values()) {
            if (lexer.is(word.name())) {
                return word;
            }
        }
        return null;
    }
}
