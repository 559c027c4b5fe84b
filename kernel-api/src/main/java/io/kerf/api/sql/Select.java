package io.kerf.api.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One SELECT, up to its ORDER BY. {@code TABLE t} is a select of a star whose span is the word TABLE.
 *
 * @param modifiers other words after SELECT in upper case, such as {@code SQL_CALC_FOUND_ROWS}
 * @param into an INTO clause, wherever in the query it stands
 */
public record Select(
        Span span,
        boolean distinct,
        List<Expr> distinctOn,
        Set<String> modifiers,
        List<Item> items,
        @Nullable Into into,
        List<From> from,
        @Nullable Expr where,
        @Nullable GroupBy groupBy,
        @Nullable Expr having,
        List<Window> windows,
        @Nullable Expr qualify)
        implements QueryBody {

    /** The items of its FROM clause in the order of the text, with each join before its two sides. */
    public List<From> fromItems() {
        List<From> all = new ArrayList<>(from);
        for (int i = 0; i < all.size(); i++) {
            if (all.get(i) instanceof From.Join join) {
                all.addAll(i + 1, List.of(join.left(), join.right()));
            }
        }
        return all;
    }

    /**
     * One item of a select list or of RETURNING.
     *
     * @param span the item with its alias, and with any parentheses around the expression
     */
    public record Item(Span span, Expr expr, @Nullable Identifier alias) implements Node {
        @Override
        public List<Node> children() {
            return Children.of(expr);
        }
    }

    /**
     * GROUP BY.
     *
     * @param keys every expression, also those within ROLLUP, CUBE and GROUPING SETS
     * @param plain false with any of those three, WITH ROLLUP, an empty set, or a direction after a key
     */
    public record GroupBy(Span span, List<Expr> keys, boolean plain) implements Node {
        @Override
        public List<Node> children() {
            return Children.of(keys);
        }
    }

    /** INTO a new table, or else variables or a file. */
    public record Into(Span span, @Nullable Name table, boolean variables) {}

    @Override
    public List<Node> children() {
        return Children.of(distinctOn, items, from, where, groupBy, having, windows, qualify);
    }
}
