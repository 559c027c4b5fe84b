package io.kerf.engine.logical;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Lexeme;
import io.kerf.engine.lex.Lexer;
import io.kerf.engine.lex.ReservedWords;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.parse.Token;
import io.kerf.engine.plan.words.Code;
import io.kerf.engine.rewrite.MySqlLabels;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Restates rare forms that the grammar lacks, which keeps that small. */
final class UnparsedSpellings {
    private UnparsedSpellings() {}

    /** Null if it has none of them. */
    static @Nullable String of(Lexed text) throws KerfException {
        Code code = Code.of(text.sql(), text.syntax());
        if (!code.at(code.at(0).is("PREVIEW") ? 1 : 0)
                .is("SELECT", "WITH", "(", "VALUES", "INSERT", "UPDATE", "DELETE", "MERGE")) {
            return null;
        }
        int size = code.size() - (code.at(code.size() - 1).is(";") ? 1 : 0);
        Dialect dialect = text.syntax().dialect();
        Splice splice = new Splice(text.sql());
        if (dialect == Dialect.H2 && text.parameterCount() > 0 && !unnumber(text, splice)) {
            return null;
        }
        for (int at = 1; at < size; at++) {
            Token token = code.at(at);
            if (token.is(";")) {
                return null;
            } else if (dialect == Dialect.H2 && token.is("SELECT") && precedesValue(code.at(at - 1))) {
                // H2 reads such a subquery as far as it can.
                int open = code.opening(at);
                int end = open < 0 ? size : code.closing(open);
                splice.enclose(
                        new Span(token.span().start(), code.at(end - 1).span().end()), "(", ")");
            } else if (dialect == Dialect.POSTGRESQL
                    && token.word().matches("CURRENT_\\w+|LOCALTIME(STAMP)?|(SESSION_|SYSTEM_)?USER")
                    && code.at(at - 1).is("FROM", "JOIN", "LATERAL", ",", "(")
                    && code.at(at + 1).is("WITH")
                    && code.at(at + 2).is("ORDINALITY")) {
                splice.enclose(token.span(), "ROWS FROM (", ")");
                // Its value may take its place, and that has another name.
                Token next = code.at(at + 3);
                if (!next.isName() || (!next.is("AS") && ReservedWords.contains(dialect, next.word()))) {
                    splice.append(code.at(at + 2).span(), " AS " + dialect.quote(token.value()));
                }
            }
        }
        if (dialect == Dialect.MYSQL) {
            joinVariables(text, code, splice);
        }
        return splice.isEmpty() ? null : splice.apply(new Span(0, text.sql().length()));
    }

    /** {@code @@GLOBAL . x} loses its spaces, and a select item keeps its label. */
    private static void joinVariables(Lexed text, Code code, Splice splice) throws KerfException {
        List<Span> joined = new ArrayList<>();
        for (int at = 0; at < code.size(); at++) {
            if (code.text(at).matches("(?i)@@(GLOBAL|SESSION|LOCAL)")
                    && code.at(at + 1).is(".")
                    && code.at(at + 2).isName()) {
                Span span = new Span(
                        code.at(at).span().start(), code.at(at + 2).span().end());
                String name = code.text(at) + "." + code.text(at + 2);
                // All offsets stay as they are.
                splice.replace(span, " ".repeat(span.end() - span.start() - name.length()) + name);
                joined.add(span);
            }
        }
        if (joined.isEmpty()) {
            return;
        }
        for (Node node : Parser.parse(
                        text.rewritten(splice.apply(new Span(0, text.sql().length()))))
                .descendants()) {
            if (node instanceof Select.Item item && item.alias() == null) {
                joined.stream()
                        .filter(span -> item.span().contains(new Span(span.end() - 1, span.end())))
                        .findFirst()
                        .map(span -> text.sql()
                                .substring(
                                        Math.min(span.start(), item.span().start()),
                                        item.span().end()))
                        .ifPresent(typed -> splice.append(
                                item.span(),
                                " AS "
                                        + Dialect.MYSQL.quote(
                                                MySqlLabels.of(typed).strip())));
            }
        }
    }

    private static boolean precedesValue(Token token) {
        return token.kind() == Token.Kind.SYMBOL
                ? !token.is("(", ")", "]", "?")
                : token.is("SELECT", "WHERE", "ON", "HAVING", "AND", "OR", "NOT", "BY", "LIKE");
    }

    /** Turns {@code ?2} into a plain parameter. False if the numbers have a gap, or only some have one, which H2 rejects. */
    private static boolean unnumber(Lexed text, Splice splice) {
        Lexer lexer = new Lexer(text.sql(), text.syntax(), true);
        BitSet used = new BitSet();
        for (Lexeme kind = lexer.next(); kind != Lexeme.END; kind = lexer.next()) {
            if (kind == Lexeme.NUMBERED_PARAMETER) {
                String typed = lexer.text();
                int number = typed.matches(".[0-9]{1,6}") ? Integer.parseInt(typed.substring(1)) : 0;
                if (number < 1 || number > text.parameterCount()) {
                    return false;
                }
                used.set(number);
                splice.replace(new Span(lexer.start(), lexer.position()), MovedParameters.marked(number - 1) + " ");
            }
        }
        return used.isEmpty() || used.cardinality() == text.parameterCount();
    }
}
