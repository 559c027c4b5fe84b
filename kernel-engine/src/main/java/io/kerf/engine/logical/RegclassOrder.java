package io.kerf.engine.logical;

import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.SortKey;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Has a catalog query sort by the OID where a column of its result is a regclass, which has become text. */
record RegclassOrder(Regclasses names, Bound bound, Splice splice) {
    /** Returns the nodes that are gone. */
    Set<Node> rewrite() throws SQLException {
        Set<Node> gone = new HashSet<>();
        if (!(bound.syntax() instanceof Query query)
                || !(query.body() instanceof Select select)
                || !select.distinctOn().isEmpty()
                || CatalogQueries.readsTables(bound)
                || NamingType.items(select).stream().anyMatch(Expr::expands)) {
            return gone;
        }
        List<String> keys = new ArrayList<>();
        for (SortKey key : query.orderBy()) {
            Select.Item item = itemOf(key.expr(), select);
            if (item != null
                    && item.expr() instanceof Expr.Cast cast
                    && NamingType.of(cast) == NamingType.REGCLASS
                    && cast.value() instanceof Expr.Column column) {
                // All rows of a group have the same value, but the source no longer sees that.
                String value = bound.text(column.span());
                String oid = names.beforeName()
                        + (select.groupBy() == null ? value : "(array_agg(" + value + "))[1]")
                        + Regclasses.AFTER_NAME;
                if (select.groupBy() == null || select.groupBy().plain()) {
                    splice.replace(key.expr().span(), oid);
                    gone.addAll(key.expr().descendants());
                    keys.add(oid);
                }
            }
        }
        if (select.distinct() && !keys.isEmpty()) {
            // Only this form may be sorted by what is not a column.
            IntStream.rangeClosed(1, select.items().size()).forEach(place -> keys.add(String.valueOf(place)));
            splice.append(Span.at(select.items().get(0).span().start()), " ON (" + String.join(", ", keys) + ") ");
        }
        return gone;
    }

    private Select.@Nullable Item itemOf(Expr key, Select select) {
        String text = bound.text(key.span());
        for (int i = 0; i < select.items().size(); i++) {
            Select.Item item = select.items().get(i);
            String label = item.alias() != null
                    ? item.alias().name()
                    : item.expr() instanceof Expr.Cast cast ? names.label(cast) : null;
            if (text.equals(String.valueOf(i + 1))
                    || text.equals(bound.text(item.expr().span()))
                    || (key instanceof Expr.Column column
                            && column.table() == null
                            && column.name().name().equals(label))) {
                return item;
            }
        }
        return null;
    }
}
