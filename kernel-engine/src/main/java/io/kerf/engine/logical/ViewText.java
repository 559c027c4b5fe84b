package io.kerf.engine.logical;

import io.kerf.api.bind.BoundQuery;
import io.kerf.api.error.KerfException;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.catalog.Lender;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.plan.words.Code;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The text that a view is stored as. It has to mean the same to every reader, and after its tables have gained columns. */
public final class ViewText {
    private static final Map<TypeFamily, String> TIMES =
            Map.of(TypeFamily.DATE, "date", TypeFamily.DATETIME, "timestamp", TypeFamily.INSTANT, "timestamptz");

    private ViewText() {}

    /**
     * A query that means the same wherever it is put.
     *
     * @param labels the view's list of columns as typed, if it has one
     * @param schemas the schema as SQL of each table that the query names without one
     * @param session lends the connection whose settings the view is made under
     */
    public static String of(
            Bound bound, Query query, @Nullable String labels, Map<Name, String> schemas, Lender session, String source)
            throws SQLException {
        Splice splice = new Splice(bound.lexed().sql());
        schemas.forEach((table, schema) -> splice.replace(Span.at(table.span().start()), schema + "."));
        bound.all(Select.class).forEach(select -> listStars(bound, select, splice));
        boolean mySql = bound.dialect() == Dialect.MYSQL;
        if (mySql) {
            leaveMode(bound, query, splice);
            splice.keepLabels(bound);
        } else if (bound.dialect() == Dialect.POSTGRESQL) {
            settleTimes(bound, session, source, splice);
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

    private static void listStars(Bound bound, Select select, Splice splice) {
        Dialect dialect = bound.dialect();
        for (Select.Item item : select.items()) {
            List<@Nullable String> names = bound.outputsOf(select).orElse(List.of()).stream()
                    .filter(output -> output.item().span().equals(item.span()))
                    .<@Nullable String>map(BoundQuery.Output::name)
                    .toList();
            if (item.expr() instanceof Expr.Star star
                    && !names.isEmpty()
                    && names.stream().filter(Objects::nonNull).distinct().count() == names.size()) {
                String table = star.table() == null
                        ? ""
                        : dialect.quote(star.table().last().name()) + ".";
                String list = names.stream()
                        .map(name -> table + dialect.quote(Objects.requireNonNull(name)))
                        .collect(Collectors.joining(", "));
                splice.replace(
                        item.span(),
                        bound.text(item.span()).equalsIgnoreCase("TABLE") ? "SELECT " + list + " FROM" : list);
            }
        }
    }

    /** PostgreSQL reads a time's text once, by the zone, the date style and the clock of the session that makes the view. */
    private static void settleTimes(Bound bound, Lender session, String source, Splice splice) throws SQLException {
        for (Expr expr : bound.all(Expr.class)) {
            String type = timeType(bound, expr);
            for (Node part : type == null ? List.<Node>of() : expr.children()) {
                if (part instanceof Expr.Literal literal && literal.kind() == Expr.Literal.Kind.STRING) {
                    String sql = "SELECT CAST(CAST(" + bound.text(literal.span()) + " AS " + type + ") AS text)";
                    String value = session.withConnection(source, connection -> Reading.rows(connection, sql))
                            .get(0)
                            .text(0);
                    splice.replace(literal.span(), bound.lexed().syntax().literal(value));
                }
            }
        }
    }

    /** The type that a cast, or a comparison with a column, gives to its texts, if that is a date or a timestamp. */
    private static @Nullable String timeType(Bound bound, Expr expr) {
        if (expr instanceof Expr.Cast cast) {
            return cast.type().name().matches("DATE|TIMESTAMP.*")
                    ? bound.text(cast.type().span())
                    : null;
        }
        boolean compares = expr instanceof Expr.Compare || expr instanceof Expr.Between || expr instanceof Expr.In;
        List<Node> typed = expr.children().stream()
                .filter(part -> !(part instanceof Expr.Literal))
                .toList();
        return compares && typed.size() == 1 && typed.get(0) instanceof Expr.Column column
                ? bound.column(column)
                        .map(found -> TIMES.get(found.column().family()))
                        .orElse(null)
                : null;
    }

    /** Spells quotes and pipes so that no sql_mode reads them otherwise. */
    private static void leaveMode(Bound bound, Query query, Splice splice) throws KerfException {
        Syntax syntax = bound.lexed().syntax();
        respell(bound.lexed(), syntax.withBackslashEscapes(true), splice);
        bound.all(Expr.Operation.class).stream()
                .filter(operation -> operation.operator().equals("||"))
                .forEach(operation -> splice.enclose(operation.span(), " CONCAT(", ")"));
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
