package io.kerf.engine.logical;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Name;
import io.kerf.engine.bind.Bound;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;

/** Spells PostgreSQL's {@code t.f} as the call {@code f(t.*)} that it is, where f is a user's function and no column. */
final class FieldCalls {
    private static final Set<String> SYSTEM_COLUMNS = Set.of("ctid", "tableoid", "xmin", "xmax", "cmin", "cmax");

    private FieldCalls() {}

    static void rewrite(Bound bound, Splice splice) throws SQLException {
        for (Expr.Column column :
                bound.dialect() == Dialect.POSTGRESQL ? bound.all(Expr.Column.class) : List.<Expr.Column>of()) {
            Name row = column.table();
            Identifier field = column.name();
            if (row != null && !bound.isResolved(column) && lacks(bound, column) && isFunction(bound, field)) {
                splice.replace(column.span(), bound.text(field.span()) + "(" + bound.text(row.span()) + ".*)");
            }
        }
    }

    /** Whether its table's columns are known, and none has that name. */
    private static boolean lacks(Bound bound, Expr.Column column) {
        From.Table table = TableOids.table(bound, column);
        return table != null
                && (table.alias() == null || table.alias().columns().isEmpty())
                && !isHidden(bound, table.knownAs().name())
                && bound.scans().stream()
                        .filter(scan -> scan.name().equals(table.name()) && !scan.isSystem())
                        .flatMap(scan -> scan.schema().stream())
                        .anyMatch(schema -> schema.column(column.name().name()).isEmpty());
    }

    /** Whether a FROM item that is no table has that name too. */
    private static boolean isHidden(Bound bound, String name) {
        return bound.all(From.class).stream()
                .filter(item -> !(item instanceof From.Table))
                .map(From::alias)
                .anyMatch(alias -> alias != null && alias.name().name().equals(name));
    }

    private static boolean isFunction(Bound bound, Identifier field) throws SQLException {
        return !SYSTEM_COLUMNS.contains(field.name())
                && bound.catalog().routines().stream()
                        .anyMatch(routine ->
                                !routine.procedure() && routine.name().equals(field.name()));
    }
}
