package io.kerf.engine.logical;

import io.kerf.api.error.KerfException;
import io.kerf.api.schema.Catalog;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.With;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.parse.Parser;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Puts the query of each stored view in its place, and writes that query down when the view is made. */
public final class ViewQueries {
    private ViewQueries() {}

    /** The query, if the table is a stored view. */
    public static Optional<String> of(Scan scan, Catalog catalog) throws SQLException {
        return scan.mayBeView()
                ? catalog.storedQuery(
                        scan.schemaName(), scan.placement().nodes().get(0))
                : Optional.empty();
    }

    static void rewrite(Bound bound, Splice splice) throws SQLException {
        for (Scan scan : bound.scans()) {
            Optional<String> stored = of(scan, bound.catalog());
            if (stored.isEmpty()) {
                continue;
            }
            Lexed text = Lexed.of(stored.get(), bound.lexed().syntax(), false);
            if (!(Parser.parse(text) instanceof Query query)) {
                throw KerfException.refused("the view " + scan.table(), "its query cannot be read under this sql_mode");
            }
            if (scan.written()) {
                ViewWrite.rewrite(bound, scan, text, query, splice);
            } else {
                splice.derive(bound, scan, query(bound, scan, stored.get(), query));
            }
        }
        if (bound.dialect() == Dialect.MYSQL) {
            splice.keepLabels(bound);
        }
    }

    private static String query(Bound bound, Scan view, String stored, Query query) throws SQLException {
        Set<String> own = query.descendants().stream()
                .flatMap(node ->
                        node instanceof With.Cte cte ? Stream.of(cte.name().name()) : Stream.empty())
                .collect(Collectors.toSet());
        for (Node node : query.descendants()) {
            for (With.Cte cte : node instanceof From.Table ? bound.all(With.Cte.class) : List.<With.Cte>of()) {
                Name name = ((From.Table) node).name();
                if (name.parts().size() == 1
                        && !own.contains(name.last().name())
                        && name.last().name().equalsIgnoreCase(cte.name().name())) {
                    throw KerfException.refused(
                            "the view " + view.table() + " here",
                            "WITH hides its table " + cte.name().name() + ". Choose another name in WITH");
                }
            }
        }
        String sql = escaped(bound, stored);
        if (firstSelect(query).stream()
                .flatMap(select -> select.items().stream())
                .noneMatch(ViewQueries::isStar)) {
            return sql;
        }
        // A star stands for the columns that there were when the view was made.
        return view.schema().orElseThrow().columns().stream()
                .map(column -> bound.dialect().quote(column.name()))
                .collect(Collectors.joining(", ", "SELECT ", " FROM (" + sql + ") kerf_view"));
    }

    /** A prepared statement's parameters are counted from its text, where PostgreSQL's operator ? must be doubled. */
    static String escaped(Bound bound, String sql) throws KerfException {
        Lexed text = Lexed.of(sql, bound.lexed().syntax(), bound.lexed().prepared());
        StringBuilder doubled = new StringBuilder(sql);
        for (int i = text.parameterCount() - 1; i >= 0; i--) {
            doubled.insert(text.parameterOffset(i), '?');
        }
        return doubled.toString();
    }

    private static boolean isStar(Select.Item item) {
        return item.expr().expands();
    }

    private static Optional<Select> firstSelect(QueryBody body) {
        if (body instanceof Query query) {
            return firstSelect(query.body());
        }
        if (body instanceof QueryBody.SetOperation operation) {
            return firstSelect(operation.operands().get(0));
        }
        return body instanceof Select select ? Optional.of(select) : Optional.empty();
    }

    /**
     * A query that means the same wherever it is put.
     *
     * @param labels the view's list of columns as typed, if it has one
     * @param schemas the schema as SQL of each table that the query names without one
     */
    public static String selfContained(Bound bound, Query query, @Nullable String labels, Map<Name, String> schemas)
            throws KerfException {
        Splice splice = new Splice(bound.lexed().sql());
        schemas.forEach((table, schema) -> splice.replace(Span.at(table.span().start()), schema + "."));
        String sql = splice.apply(query.span());
        if (labels == null) {
            return sql;
        }
        // The query keeps its own labels, to which its clauses may refer.
        String columns = labels.strip();
        return bound.dialect() == Dialect.MYSQL
                ? "WITH kerf_view (" + columns + ") AS (" + sql + ") SELECT " + columns + " FROM kerf_view"
                : "SELECT * FROM (" + sql + ") kerf_view (" + columns + ")";
    }
}
