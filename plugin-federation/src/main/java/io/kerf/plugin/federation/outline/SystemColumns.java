package io.kerf.plugin.federation.outline;

import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The columns that a table has without declaring them. They are gathered as invisible ones. */
final class SystemColumns {
    private static final Map<String, String> POSTGRESQL =
            Map.of("xmin", "xid", "xmax", "xid", "cmin", "cid", "cmax", "cid", "ctid", "tid");

    private SystemColumns() {}

    /** Adds the column to its table's, but only where the name can mean nothing else. */
    static Optional<Slot> bind(Outline outline, Expr.Column column) {
        String name = column.name().name();
        Name qualifier = column.table();
        for (Node around = outline.parent(column); around != null; around = outline.parent(around)) {
            Block block = outline.blockOf(around instanceof Query sorted ? sorted.body() : around);
            List<Leaf> named = block == null
                    ? List.of()
                    : block.leaves.stream()
                            .filter(leaf -> qualifier == null
                                    || leaf.isCalled(qualifier.last().name()))
                            .toList();
            if (block == null || named.isEmpty()) {
                continue;
            }
            // A derived table has no system columns to make the name ambiguous.
            List<Leaf> visible = named.stream()
                    .filter(leaf -> !block.hides(leaf, column) && (leaf.scan != null || named.size() == 1))
                    .toList();
            if (visible.size() != 1
                    || (named.size() > 1 && outline.query.reference(column).isPresent())) {
                return Optional.empty();
            }
            Leaf leaf = visible.get(0);
            boolean sure = !leaf.columns.isEmpty()
                    && (qualifier != null || block.aliased(name).isEmpty());
            Optional<ColumnSchema> system = sure ? of(leaf, name, outline.dialect) : Optional.empty();
            if (leaf.named(name).isEmpty()) {
                system.ifPresent(leaf.columns::add);
            }
            return system.flatMap(found -> leaf.named(name).stream().reduce((earlier, last) -> last));
        }
        return Optional.empty();
    }

    /** Empty if the table surely has none of that name. */
    private static Optional<ColumnSchema> of(Leaf table, String name, Dialect dialect) {
        if (dialect == Dialect.POSTGRESQL) {
            return Optional.ofNullable(POSTGRESQL.get(name))
                    .map(type -> invisible(name, TypeFamily.OTHER, type, 0, -1));
        }
        if (dialect == Dialect.MYSQL
                && name.equalsIgnoreCase("_rowid")
                && table.primaryKey().size() == 1) {
            ColumnSchema key = table.primaryKey().get(0).schema();
            return Optional.of(invisible(name, key.family(), key.type(), key.precision(), key.scale()))
                    .filter(column -> column.family() == TypeFamily.INTEGER);
        }
        return dialect == Dialect.MYSQL && (name.equalsIgnoreCase("row_start") || name.equalsIgnoreCase("row_end"))
                ? Optional.of(invisible(name, TypeFamily.INSTANT, "timestamp(6)", 0, 6))
                : Optional.empty();
    }

    private static ColumnSchema invisible(String name, TypeFamily family, String type, int precision, int scale) {
        return new ColumnSchema(
                name, family, type, precision, scale, null, List.of(), false, false, ColumnSchema.Default.NONE, false);
    }
}
