package io.kerf.engine.logical;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.plan.words.Code;
import java.sql.SQLException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The text that a view is stored as. It has to mean the same to every reader, and after its tables have gained columns. */
public final class ViewText {
    private ViewText() {}

    /**
     * A query that means the same wherever it is put.
     *
     * @param labels the view's list of columns as typed, if it has one
     * @param schemas the schema as SQL of each table that the query names without one
     * @param times see {@link ViewTimes}
     */
    public static String of(
            Bound bound, Query query, @Nullable String labels, Map<Name, String> schemas, Map<Span, String> times)
            throws SQLException {
        Splice splice = new Splice(bound.lexed().sql());
        schemas.forEach((table, schema) -> splice.replace(Span.at(table.span().start()), schema + "."));
        ViewNames.settle(bound, splice);
        times.forEach(splice::replace);
        boolean mySql = bound.dialect() == Dialect.MYSQL;
        if (mySql) {
            leaveMode(bound, query, splice);
            ViewNames.keepLabels(bound, splice);
        }
        String sql = splice.apply(query.span());
        if (labels == null) {
            return sql;
        }
        // The query keeps its own labels, to which its clauses may refer.
        String columns =
                mySql && bound.lexed().syntax().ansiQuotes() ? labels.strip().replace('"', '`') : labels.strip();
        return mySql
                ? "WITH kerf_view (" + columns + ") AS (" + sql + ") SELECT " + columns + " FROM kerf_view"
                : "SELECT * FROM (" + sql + ") kerf_view (" + columns + ")";
    }

    /** A stored text has MySQL's default escapes. */
    public static String forReader(String stored, Syntax syntax) throws KerfException {
        if (syntax.dialect() != Dialect.MYSQL || syntax.backslashEscapes()) {
            return stored;
        }
        Splice splice = new Splice(stored);
        respell(Lexed.of(stored, syntax.withBackslashEscapes(true), false), syntax, splice);
        return splice.apply(new Span(0, stored.length()));
    }

    /** Spells quotes, pipes and NOT so that no sql_mode reads them otherwise. */
    private static void leaveMode(Bound bound, Query query, Splice splice) throws KerfException {
        Syntax syntax = bound.lexed().syntax();
        respell(bound.lexed(), syntax.withBackslashEscapes(true), splice);
        for (Expr.Operation operation : bound.all(Expr.Operation.class)) {
            if (operation.operator().equals("||")) {
                splice.enclose(operation.span(), " CONCAT(", ")");
            } else if (operation.operator().equals("NOT")) {
                splice.enclose(
                        (syntax.highNotPrecedence()
                                        ? operation
                                        : operation.operands().get(0))
                                .span(),
                        "(",
                        ")");
            }
        }
        Code code = Code.within(query.span(), bound.lexed().sql(), syntax);
        for (int i = 0; i < code.size(); i++) {
            if (code.text(i).equals("||")) {
                splice.replace(code.at(i).span(), syntax.pipesAsConcat() ? "," : " OR ");
            } else if (syntax.ansiQuotes() && code.text(i).startsWith("\"")) {
                splice.replace(code.at(i).span(), Dialect.MYSQL.quote(code.at(i).value()));
            }
        }
    }

    private static void respell(Lexed text, Syntax to, Splice splice) throws KerfException {
        boolean otherEscapes = to.backslashEscapes() != text.syntax().backslashEscapes();
        for (int slot = 0; slot < text.literalCount(); slot++) {
            int end = text.literalEnd(slot);
            // Any character set before the quote stays.
            String typed = text.sql().substring(text.literalStart(slot), end).replaceFirst("^[^'\"]*", "");
            if ((typed.startsWith("\"") || (otherEscapes && typed.contains("\\")))
                    && Lexed.of(typed, text.syntax(), false).literalValue(0) instanceof String value) {
                splice.replace(new Span(end - typed.length(), end), to.literal(value));
            }
        }
    }
}
