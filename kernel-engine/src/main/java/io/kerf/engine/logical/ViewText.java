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
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The text that a view is stored as. It has to mean the same to every reader, and after its tables have gained columns. */
public final class ViewText {
    private static final Pattern OF_THE_MODE =
            Pattern.compile("\\|\\||CONCAT|DECODE|LENGTH|[LR]PAD|[LR]?TRIM|(REGEXP_)?REPLACE|SUBSTR(ING)?");

    private ViewText() {}

    /**
     * A query that means the same wherever it is put.
     *
     * @param labels the view's list of columns as typed, if it has one
     * @param schemas the schema as SQL of each table that the query names without one
     * @param constants those that the session would read otherwise, each spelled so that all read it alike
     */
    public static String of(
            Bound bound, Query query, @Nullable String labels, Map<Name, String> schemas, Map<Span, String> constants)
            throws SQLException {
        Splice splice = new Splice(bound.lexed().sql());
        schemas.forEach((table, schema) -> splice.replace(Span.at(table.span().start()), schema + "."));
        ViewNames.settle(bound, splice);
        constants.forEach(splice::replace);
        boolean mySql = bound.dialect() == Dialect.MYSQL;
        if (mySql) {
            refuseOracleMode(bound);
            leaveMode(bound, query, splice);
            ViewNames.keepLabels(bound, splice);
        } else if (bound.dialect() == Dialect.POSTGRESQL) {
            escape(bound.lexed(), splice);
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

    /** With an E before it, a text means the same whatever standard_conforming_strings is. An earlier edit of it prevails. */
    private static void escape(Lexed text, Splice splice) throws KerfException {
        for (int slot = 0; slot < text.literalCount(); slot++) {
            Span span = new Span(text.literalStart(slot), text.literalEnd(slot));
            if (text.sql().charAt(span.start()) == '\''
                    && text.sql().substring(span.start(), span.end()).contains("\\")
                    && text.literalValue(slot) instanceof String value) {
                splice.replace(span, " " + text.syntax().literal(value));
            }
        }
    }

    /** A view keeps the functions of its maker's mode, and a subquery has its reader's. */
    static void refuseOracleMode(Bound bound) throws KerfException {
        for (Expr expr : bound.lexed().syntax().oracle() ? bound.all(Expr.class) : List.<Expr>of()) {
            String name = expr.operationName();
            if (OF_THE_MODE.matcher(name).matches()) {
                throw KerfException.refused(
                        name + " in a view over shards under the sql_mode ORACLE",
                        "it would go by the mode of the view's reader, and not of its maker. Leave that mode");
            }
        }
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
