package io.kerf.engine.logical;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.parse.Token;
import java.util.List;

/** Restates a few rare forms as the common ones that they stand for, which spares each later stage from knowing them. */
final class PlainSpellings {
    private PlainSpellings() {}

    static void rewrite(Bound bound, Splice splice) throws KerfException {
        if (bound.dialect() == Dialect.H2) {
            spellExcept(bound, splice);
            dropParentheses(bound, splice);
        } else if (bound.dialect() == Dialect.MYSQL && bound.syntax() instanceof Query) {
            for (Query query : bound.all(Query.class)) {
                selectFirstRow(query, bound, splice);
            }
        }
    }

    /** A star over another's subquery is known only once that is spelled out, in the next round. */
    private static void spellExcept(Bound bound, Splice splice) throws KerfException {
        boolean unknown = false;
        for (Select.Item item : bound.all(Select.Item.class)) {
            if (item.expr() instanceof Expr.Operation except
                    && except.operator().equals("EXCEPT")) {
                bound.spelled(except).ifPresent(list -> splice.replace(except.span(), list));
                unknown |= bound.spelled(except).isEmpty();
            }
        }
        if (unknown && splice.isEmpty() && bound.scans().stream().anyMatch(scan -> scan.keyed() != null)) {
            throw KerfException.refused(
                    "this * EXCEPT",
                    "it names no column of the star, or Kerf cannot name all the others. List the columns");
        }
    }

    /** Of {@code (t) a} and {@code (t a)}, within which H2 would not take the query that gives a gathered table. */
    private static void dropParentheses(Bound bound, Splice splice) {
        for (From.Table table : bound.all(From.Table.class)) {
            int start = table.span().start();
            int own = 0;
            for (Token token : start == table.name().span().start()
                    ? List.<Token>of()
                    : Token.all(bound.text(table.span()), bound.lexed().syntax())) {
                int at = start + token.span().start();
                if (at < table.name().span().start() || own + token.nesting() < 0) {
                    splice.replace(new Span(at, at + 1), " ");
                } else {
                    own += token.nesting();
                }
            }
        }
    }

    /** MariaDB labels VALUES with the texts of its first row, where no alias can keep Kerf's edits from showing. */
    private static void selectFirstRow(Query query, Bound bound, Splice splice) {
        QueryBody body = query.body();
        while (body instanceof QueryBody.SetOperation operation) {
            body = operation.operands().get(0);
        }
        if (!(body instanceof QueryBody.Values values)) {
            return;
        }
        Span first = values.rows().get(0).span();
        if (bound.scans().stream().anyMatch(scan -> first.contains(scan.name().span()))
                && bound.text(first).startsWith("(")) {
            boolean more = values.rows().size() > 1;
            boolean enclosed = more && query.body() instanceof QueryBody.SetOperation;
            splice.replace(new Span(values.span().start(), first.start() + 1), enclosed ? "(SELECT " : "SELECT ");
            splice.replace(
                    new Span(first.end() - 1, more ? values.rows().get(1).span().start() : first.end()),
                    more ? " UNION ALL VALUES " : " ");
            splice.append(values.span(), enclosed ? ")" : "");
        }
    }
}
