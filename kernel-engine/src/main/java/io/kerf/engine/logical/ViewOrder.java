package io.kerf.engine.logical;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.SortKey;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import java.sql.SQLException;
import java.util.List;
import java.util.StringJoiner;

/** MySQL gives a query without an order that of its view, but ignores the order of a derived table that has no limit. */
final class ViewOrder {
    private ViewOrder() {}

    /** Gives the statement the view's order. If that has a key that the view does not show, returns its text with a limit. */
    static String keep(Bound bound, Scan view, String stored, Query query, Splice splice) throws SQLException {
        // A list of columns has put it into a WITH.
        Query own = stored.startsWith("WITH kerf_view (")
                        && query.with() != null
                        && query.with().tables().get(0).body() instanceof Query inner
                ? inner
                : query;
        if (bound.dialect() != Dialect.MYSQL
                || own.orderBy().isEmpty()
                || own.limit() != null
                || !(bound.syntax() instanceof Query outer && outer.orderBy().isEmpty())
                || !(outer.body() instanceof Select select && select.groupBy() == null && !select.distinct())
                || !(select.from().size() == 1 && select.from().get(0) instanceof From.Table table)
                || !table.name().equals(view.name())
                || !bound.isRowByRow(outer)) {
            return stored;
        }
        List<Select.Item> items = own.body() instanceof Select body ? body.items() : List.of();
        StringJoiner order = new StringJoiner(", ", " ORDER BY ", " ");
        for (SortKey key : own.orderBy()) {
            int position = position(key.expr(), items, stored);
            if (position < 0) {
                int end = own.orderBy().get(own.orderBy().size() - 1).span().end();
                return stored.substring(0, end) + " LIMIT " + Integer.MAX_VALUE + stored.substring(end);
            }
            order.add(bound.text(table.knownAs().span()) + "."
                    + Dialect.MYSQL.quote(
                            view.schema().orElseThrow().columns().get(position).name())
                    + (key.direction() == SortKey.Direction.DESCENDING ? " DESC" : ""));
        }
        splice.append(select.span(), order.toString());
        return stored;
    }

    /** Of the item that a key surely means, from 0; or -1. */
    private static int position(Expr key, List<Select.Item> items, String sql) {
        String typed = key.span().textIn(sql);
        String name = key instanceof Expr.Column column && column.table() == null
                ? column.name().name()
                : null;
        int same = -1;
        for (int i = 0; i < items.size() && !items.get(i).expr().expands(); i++) {
            Select.Item item = items.get(i);
            String label = item.alias() != null
                    ? item.alias().name()
                    : item.expr() instanceof Expr.Column column ? column.name().name() : null;
            if (typed.equals(Integer.toString(i + 1)) || (name != null && name.equalsIgnoreCase(label))) {
                return i;
            }
            same = !key.mayBePosition() && typed.equals(item.expr().span().textIn(sql)) ? i : same;
        }
        return same;
    }
}
