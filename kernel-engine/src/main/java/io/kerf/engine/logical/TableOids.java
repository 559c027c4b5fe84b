package io.kerf.engine.logical;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes PostgreSQL's tableoid that of the logical table, whichever shard a row is on. */
final class TableOids {
    private static final String COLUMN = "tableoid";

    private TableOids() {}

    static void rewrite(Reading reading, Bound bound, Splice splice) throws SQLException {
        for (Expr.Column column :
                bound.dialect() == Dialect.POSTGRESQL ? bound.all(Expr.Column.class) : List.<Expr.Column>of()) {
            From.Table table =
                    column.name().name().equals(COLUMN) && !bound.isResolved(column) ? table(bound, column) : null;
            Scan scan = bound.scans().stream()
                    .filter(each -> table != null && each.name().equals(table.name()))
                    .findFirst()
                    .orElse(null);
            if (scan == null
                    || scan.schema().isEmpty()
                    || CatalogQueries.schemaOf(scan, Dialect.POSTGRESQL) != null
                    || scan.mayBeView()
                    || hasChildren(reading, scan)) {
                continue;
            }
            String row = column.table() == null ? "" : bound.text(column.table().span()) + ".";
            String name = reading.syntax.literal(qualified(scan, scan.table()));
            String oid = "(SELECT CAST(pg_catalog.to_regclass(" + name + ") AS oid) AS " + COLUMN + ")";
            // The row that an outer join adds has no xmin.
            boolean optional =
                    bound.all(From.Join.class).stream().anyMatch(join -> join.kind() != From.Join.Kind.INNER);
            splice.replace(
                    column.span(),
                    optional ? "(CASE WHEN " + row + "xmin IS NULL THEN NULL ELSE " + oid + " END)" : oid);
            for (Select.Item item : bound.all(Select.Item.class)) {
                if (item.alias() == null && uncast(item.expr()).equals(column)) {
                    splice.append(item.span(), " AS " + COLUMN);
                }
            }
        }
    }

    static Expr uncast(Expr expr) {
        return expr instanceof Expr.Cast cast ? uncast(cast.value()) : expr;
    }

    /** In the innermost select that has it. */
    static From.@Nullable Table table(Bound bound, Expr.Column column) {
        List<Query> around = bound.all(Query.class).stream()
                .filter(query -> query.span().contains(column.span()))
                .sorted(Comparator.comparingInt(
                        query -> query.span().end() - query.span().start()))
                .toList();
        for (Query query : around) {
            List<From.Table> named = query.descendants().stream()
                    .filter(node -> node instanceof Select
                            && (node.equals(query.body()) || node.span().contains(column.span())))
                    .flatMap(select -> ((Select) select).from().stream())
                    .flatMap(TableOids::tables)
                    .filter(table -> column.table() == null
                            || table.knownAs()
                                    .name()
                                    .equals(column.table().last().name()))
                    .distinct()
                    .toList();
            if (!named.isEmpty()) {
                return named.size() == 1 ? named.get(0) : null;
            }
        }
        return null;
    }

    private static Stream<From.Table> tables(From item) {
        if (item instanceof From.Join join) {
            return Stream.concat(tables(join.left()), tables(join.right()));
        }
        return item instanceof From.Table table ? Stream.of(table) : Stream.empty();
    }

    /** The rows of a partitioned or inherited table lie in others. */
    private static boolean hasChildren(Reading reading, Scan scan) throws SQLException {
        String actual = reading.syntax.literal(
                qualified(scan, scan.schema().orElseThrow().name()));
        return !reading.rows(
                        scan.placement().nodes().get(0).source(),
                        "SELECT 1 FROM pg_catalog.pg_inherits WHERE inhparent = pg_catalog.to_regclass(" + actual + ")")
                .isEmpty();
    }

    private static String qualified(Scan scan, String table) {
        return Dialect.POSTGRESQL.quote(scan.schemaName(), table);
    }
}
