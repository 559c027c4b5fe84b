package io.kerf.engine.logical;

import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Query;
import io.kerf.engine.bind.Bound;

/**
 * A column that tells whether a row of PostgreSQL is still the one that was read. It is only ever compared between rows with
 * one key, so a query of several shards may have it, although it holds an address.
 */
public final class RowVersions {
    /** With the transaction, since a vacuum frees the address. */
    public static final String ITEM = "xmin::text || ctid::text";

    private RowVersions() {}

    /** As {@link #ITEM}, for one of several tables. The qualifier ends in its dot. */
    public static String of(String qualifier) {
        return qualifier + "xmin::text || " + qualifier + "ctid::text";
    }

    /** Whether a column is within {@link #ITEM}, as one of a statement's result. */
    public static boolean has(Bound bound, Expr.Column column) {
        String qualifier =
                column.table() == null ? "" : bound.text(column.table().span()) + ".";
        return bound.syntax() instanceof Query query
                && NamingType.items(query).stream()
                        .anyMatch(item -> item.span().contains(column.span())
                                && bound.text(item.span()).equals(of(qualifier)));
    }
}
