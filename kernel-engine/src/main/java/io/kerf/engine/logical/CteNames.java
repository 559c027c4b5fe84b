package io.kerf.engine.logical;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.With;
import io.kerf.engine.bind.Bound;
import java.util.Locale;

/** Renames a CTE that would hide a shard of one of the statement's tables, as {@code orders_1} would. */
final class CteNames {
    private CteNames() {}

    static void rewrite(Bound bound, Splice splice) {
        String suffix = "_cte";
        while (bound.lexed().sql().toLowerCase(Locale.ROOT).contains(suffix)) {
            suffix += "x";
        }
        for (With.Cte cte : bound.all(With.Cte.class)) {
            if (hidesShard(bound, cte.name())) {
                splice.replace(
                        cte.name().span(), bound.dialect().quote(cte.name().name() + suffix));
            }
        }
        for (From.Table table : bound.all(From.Table.class)) {
            Identifier name = table.name().last();
            if (hidesShard(bound, name)
                    && bound.scans().stream().noneMatch(scan -> scan.name().equals(table.name()))) {
                splice.putInPlaceOf(bound, table, bound.dialect().quote(name.name() + suffix));
            }
        }
        if (bound.dialect() == Dialect.MYSQL) {
            splice.keepLabels(bound);
        }
    }

    private static boolean hidesShard(Bound bound, Identifier name) {
        String logical = bound.placer().logicalTable(name.name());
        return !logical.equalsIgnoreCase(name.name())
                && bound.scans().stream().anyMatch(scan -> logical.equalsIgnoreCase(scan.table()));
    }
}
