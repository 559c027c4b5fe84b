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
import io.kerf.api.sql.With;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.parse.Parser;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Puts the query of each stored view in its place. */
public final class ViewQueries {
    private ViewQueries() {}

    /** The query, if the table is a stored view. */
    public static Optional<String> of(Scan scan, Catalog catalog) throws SQLException {
        return scan.mayBeView()
                ? catalog.storedQuery(
                        scan.schemaName(), scan.placement().nodes().get(0))
                : Optional.empty();
    }

    /** Returns whether the new text holds for every role. */
    static boolean rewrite(Reading reading, Bound bound, Splice splice) throws SQLException {
        boolean lasting = true;
        for (Scan scan : bound.scans()) {
            Optional<String> stored = of(scan, bound.catalog());
            if (stored.isEmpty()) {
                continue;
            }
            String sql = ViewText.forReader(stored.get(), bound.lexed().syntax());
            Lexed text = Lexed.of(sql, bound.lexed().syntax(), false);
            if (!(Parser.parse(text) instanceof Query query)) {
                throw KerfException.refused("the view " + scan.table(), "its query cannot be read under this sql_mode");
            }
            lasting &= !ViewSecurity.checkRole(reading, bound, scan);
            if (scan.written()) {
                ViewWrite.rewrite(bound, scan, text, query, splice);
            } else {
                String ordered = ViewOrder.keep(bound, scan, sql, query, splice);
                splice.derive(bound, scan, ViewSecurity.fenced(query(bound, scan, ordered, query), bound, scan));
            }
        }
        if (bound.dialect() == Dialect.MYSQL) {
            splice.keepLabels(bound);
        }
        return lasting;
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
}
