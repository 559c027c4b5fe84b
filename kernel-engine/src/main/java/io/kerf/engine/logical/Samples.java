package io.kerf.engine.logical;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.schema.Routine;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.words.Code;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Respells those uses of TABLESAMPLE that a shard could not follow by itself. */
final class Samples {
    private Samples() {}

    static void rewrite(Bound bound, Splice splice) throws SQLException {
        for (From.Table table : bound.all(From.Table.class)) {
            for (Expr argument : table.arguments()) {
                if (hidesCall(bound, table, argument)) {
                    splice.enclose(argument.span(), "(SELECT ", ")");
                    return;
                }
            }
        }
        for (From.Table table : bound.all(From.Table.class)) {
            if (table.sampled()) {
                countRows(bound, table, splice);
            }
        }
    }

    /** Whether it has an outer column, and so cannot be selected first, and a stored function, which only in a subquery is bound. */
    private static boolean hidesCall(Bound bound, From.Table table, Expr argument) throws SQLException {
        List<Routine> routines = bound.catalog().routines();
        return argument.descendants().stream()
                        .anyMatch(node -> node instanceof Expr.Column column
                                && bound.itemOf(column)
                                        .map(item -> !table.span().contains(item.span()))
                                        .orElse(!isInSubquery(table, column)))
                && argument.descendants().stream()
                        .anyMatch(node -> node instanceof Expr.Call call
                                && !isInSubquery(table, call)
                                && routines.stream()
                                        .anyMatch(routine -> routine.name().equalsIgnoreCase(call.function())));
    }

    private static boolean isInSubquery(From.Table table, Expr part) {
        return table.subqueries().stream().anyMatch(query -> query.span().contains(part.span()));
    }

    /** Each shard would give that many rows. A subquery has neither system columns nor a key, so a query that needs those takes a copy. */
    private static void countRows(Bound bound, From.Table table, Splice splice) {
        Code code = Code.within(table.span(), bound.lexed().sql(), bound.lexed().syntax());
        int at = code.find(0, "TABLESAMPLE", "SYSTEM_ROWS");
        Scan scan = History.scan(bound, table);
        if (at > 0 && scan != null && scan.keyed() != null && table.arguments().size() == 1) {
            int start = code.at(at).span().start();
            int name = table.name().span().end();
            Span clause = new Span(name, table.span().end());
            Span size = table.arguments().get(0).span();
            // A size of NULL is an error, as is a negative limit.
            String limit = " ORDER BY pg_catalog.random() LIMIT COALESCE((";
            String alias = bound.text(new Span(name, start));
            if (bound.all(Expr.Column.class).stream().noneMatch(column -> isSystemColumn(bound, column, table))
                    && bound.all(Select.class).stream().noneMatch(select -> groupsByKey(bound, select, scan))) {
                splice.replace(Span.at(table.span().start()), "(SELECT * FROM ");
                splice.around(
                        clause,
                        size,
                        limit,
                        "), -1)) "
                                + (table.alias() == null
                                        ? bound.text(table.name().last().span())
                                        : alias));
                splice.unqualify(scan);
            }
        }
    }

    private static boolean isSystemColumn(Bound bound, Expr.Column column, From.Table table) {
        String name =
                (table.alias() == null ? table.name().last() : table.alias().name()).name();
        return column.name().name().matches("[xc]m(in|ax)")
                && bound.column(column).isEmpty()
                && (column.table() == null || column.table().last().name().equals(name));
    }

    private static boolean groupsByKey(Bound bound, Select select, Scan scan) {
        List<Expr> keys =
                select.groupBy() == null ? List.of() : select.groupBy().keys();
        List<BoundColumn> grouped = new ArrayList<>();
        keys.forEach(key -> bound.column(key).ifPresent(grouped::add));
        // A position or an alias may mean any of the outputs.
        if (keys.stream()
                .anyMatch(key -> key.mayBePosition()
                        || (key instanceof Expr.Column && bound.column(key).isEmpty()))) {
            bound.outputsOf(select).orElse(List.of()).forEach(output -> grouped.add(output.column()));
        }
        List<String> names = grouped.stream()
                .filter(own -> own != null && own.table() == scan)
                .map(own -> own.column().name())
                .toList();
        return !primaryKey(scan).isEmpty() && names.containsAll(primaryKey(scan));
    }

    private static List<String> primaryKey(Scan scan) {
        return scan.schema().stream()
                .flatMap(schema -> schema.indexes().stream())
                .filter(IndexSchema::primary)
                .flatMap(index -> index.columns().stream())
                .toList();
    }
}
