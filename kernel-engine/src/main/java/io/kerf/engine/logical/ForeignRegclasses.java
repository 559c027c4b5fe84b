package io.kerf.engine.logical;

import io.kerf.api.error.KerfException;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.SortKey;
import io.kerf.engine.bind.Bound;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The columns of the type regclass off the default source. They hold their own source's OIDs, which are not the logical ones. */
final class ForeignRegclasses {
    private final Regclasses names;
    private final Bound bound;
    private final NumberUses numbers;
    private final boolean away;
    private final List<ColumnSchema> columns;

    ForeignRegclasses(Regclasses names, Bound bound, ForeignTables tables) {
        this.names = names;
        this.bound = bound;
        this.numbers = new NumberUses(names, bound);
        this.away = tables.areRead();
        this.columns = tables.columns(type -> type.matches("_?regclass(\\[])?"));
    }

    /** Whether the statement would give such an OID away, or that of a name which another source looks up. */
    boolean areNumbers() {
        return columns.stream()
                        .flatMap(column -> ForeignTables.uses(bound, column).stream())
                        .anyMatch(numbers::isNumber)
                || (away
                        && bound.all(Expr.Cast.class).stream()
                                .anyMatch(
                                        cast -> NamingType.of(cast) == NamingType.REGCLASS && numbers.isNumber(cast)));
    }

    /** For a statement that has logical OIDs: a cast to a number gives one too, and any use but that of the name is refused. */
    void rewrite() throws SQLException {
        for (ColumnSchema column : columns) {
            boolean joined = bound.all(From.Join.class).stream()
                    .anyMatch(join -> join.natural()
                            || join.using().stream()
                                    .anyMatch(name -> name.name().equals(column.name())));
            if (joined) {
                throw refusal(column);
            }
        }
        Set<Expr.Column> done = new HashSet<>();
        for (ColumnSchema column : columns) {
            for (Expr.Column use : ForeignTables.uses(bound, column)) {
                if (NumberUses.isToNumber(names.parent(use)) && column.type().equalsIgnoreCase("regclass")) {
                    if (done.add(use)) {
                        names.byName(use);
                    }
                } else if (!isOnlyName(use)) {
                    throw refusal(column);
                }
            }
        }
    }

    boolean isColumn(Expr value) {
        return columns.stream()
                .anyMatch(column -> ForeignTables.uses(bound, column).contains(value));
    }

    private static KerfException refusal(ColumnSchema column) {
        return KerfException.refused(
                "the regclass column " + column.name() + " beside the catalog's OIDs",
                "it holds those of another data source. Compare it as text, cast it to oid, or give it the type oid");
    }

    private boolean isOnlyName(Expr.Column use) {
        Node parent = names.parent(use);
        return parent instanceof Dml.Insert
                || (parent instanceof Dml.Assignment assignment
                        && assignment.columns().contains(use))
                || (parent instanceof Select.Item && names.aroundQuery(parent) == null)
                || (parent instanceof Expr.Operation test && test.operator().matches("IS (NOT )?NULL"))
                || parent instanceof SortKey
                || Regclasses.isToText(parent);
    }
}
