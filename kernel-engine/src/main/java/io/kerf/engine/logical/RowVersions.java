package io.kerf.engine.logical;

import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.engine.bind.Bound;

/**
 * A column that tells whether a row of PostgreSQL is still the one that was read. It is only ever compared between rows with
 * one key or one text, so a query of several shards may have it, although it holds an address.
 */
public final class RowVersions {
    /** With the transaction, since a vacuum frees the address. */
    public static final String ITEM = "xmin::text || ctid::text";

    private RowVersions() {}

    /** As {@link #ITEM}, for one of several tables. The qualifier ends in its dot. */
    public static String of(String qualifier) {
        return qualifier + "xmin::text || " + qualifier + "ctid::text";
    }

    /** The condition for the rows that lie where one with this version did: one in each shard. */
    public static String at(String version) {
        return "ctid = '" + version.substring(version.indexOf('(')) + "'";
    }

    /** Whether a column is within {@link #ITEM}, as one of a statement's result, or begins its condition {@link #at}. */
    public static boolean has(Bound bound, Expr.Column column) {
        String qualifier =
                column.table() == null ? "" : bound.text(column.table().span()) + ".";
        return bound.syntax() instanceof Query query
                && NamingType.items(query).stream()
                        .anyMatch(item -> (item.span().contains(column.span()) || beginsCondition(query, column))
                                && bound.text(item.span()).equals(of(qualifier)));
    }

    private static boolean beginsCondition(Query query, Expr.Column column) {
        return query.body() instanceof Select select
                && select.where() != null
                && select.where().span().start() == column.span().start();
    }
}
