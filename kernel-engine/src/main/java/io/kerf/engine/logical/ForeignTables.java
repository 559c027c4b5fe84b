package io.kerf.engine.logical;

import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import java.util.List;
import java.util.function.Predicate;

/** The tables of a statement of PostgreSQL that lie, in whole or in part, off the default source. */
record ForeignTables(List<Scan> scans) {
    static ForeignTables of(Bound bound, String home) {
        return new ForeignTables(bound.scans().stream()
                .filter(scan -> CatalogQueries.schemaOf(scan, Dialect.POSTGRESQL) == null
                        && scan.placement().nodes().stream()
                                .anyMatch(node -> !node.source().equals(home)))
                .toList());
    }

    boolean areRead() {
        return !scans.isEmpty();
    }

    /** Those whose type, in lower case, passes. */
    List<ColumnSchema> columns(Predicate<String> type) {
        return scans.stream()
                .flatMap(scan -> scan.schema().stream())
                .flatMap(table -> table.columns().stream())
                .filter(column -> type.test(LogicalNames.lower(column.type())))
                .toList();
    }

    static List<Expr.Column> uses(Bound bound, ColumnSchema column) {
        return bound.all(Expr.Column.class).stream()
                .filter(use -> bound.column(use)
                        .map(found -> found.column().equals(column))
                        .orElseGet(() -> use.name().name().equals(column.name())))
                .toList();
    }
}
