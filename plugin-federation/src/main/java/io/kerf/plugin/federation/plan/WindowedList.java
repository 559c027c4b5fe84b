package io.kerf.plugin.federation.plan;

import io.kerf.api.rewrite.Edits;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Comparison;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Declined;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Slot;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * A correlated IN, ANY or ALL over a window function, which MariaDB compares before it computes the window. A derived
 * table cannot be correlated there, so the subquery compares each row itself, and gives the best outcome.
 */
final class WindowedList {
    private final Expr test;
    private final Expr value;
    private final Select select;
    private final String operator;

    /** Whether a row that fails the comparison decides, and not one that passes it. */
    private final boolean all;

    /** The tables of the value's bare names, which the subquery's own tables must not capture. */
    private final Map<Expr.Column, String> qualifiers = new HashMap<>();

    WindowedList(Outline outline, Clusters clusters, Query query) throws Declined {
        Node parent = Objects.requireNonNull(outline.parent(query));
        if (parent instanceof Expr.InQuery in) {
            test = in;
            value = in.value();
            all = in.negated();
            operator = all ? "<>" : "=";
        } else {
            Expr.Quantified quantified = (Expr.Quantified) Objects.requireNonNull(outline.parent(parent));
            test = quantified;
            value = quantified.value();
            all = quantified.all();
            operator = symbol(quantified.operator());
        }
        Block block = outline.block(query);
        if (block == null || !isPlain(outline, block, query) || !canMove(outline, clusters, block)) {
            throw new Declined(
                    "this window function in a correlated IN or ANY",
                    "MariaDB miscomputes it, on plain tables too. Use a join with a derived table");
        }
        select = block.select;
    }

    private static String symbol(Comparison operator) {
        return switch (operator) {
            case EQUAL -> "=";
            case NOT_EQUAL -> "<>";
            case LESS -> "<";
            case LESS_OR_EQUAL -> "<=";
            case GREATER -> ">";
            case GREATER_OR_EQUAL -> ">=";
            case NULL_SAFE_EQUAL -> "<=>";
        };
    }

    /** Whether nothing refers to its items. */
    private static boolean isPlain(Outline outline, Block block, Query query) {
        return query.limit() == null
                && query.with() == null
                && block.select.items().stream().noneMatch(item -> item.expr().expands())
                && block.groupKeys().stream().noneMatch(Expr::mayBePosition)
                && Nodes.within(block.select, Expr.Column.class).stream()
                        .noneMatch(column -> outline.isAliasWithin(block.select, column));
    }

    private boolean canMove(Outline outline, Clusters clusters, Block block) {
        // A subquery that names nothing outside itself means the same anywhere.
        List<Query> closed = Nodes.within(value, Query.class).stream()
                .filter(query -> Nodes.within(query, Expr.Column.class).stream()
                        .map(outline::slot)
                        .allMatch(slot -> slot != null && Nodes.holds(query, slot.leaf().from)))
                .toList();
        for (Node node : value.descendants()) {
            if (closed.stream().anyMatch(query -> Nodes.holds(query, node))) {
                continue;
            }
            if (node instanceof Query
                    || (node instanceof Expr.Call call
                            && (call.over() != null || outline.traits(call).aggregate()))) {
                return false;
            }
            if (node instanceof Expr.Column column) {
                Slot slot = outline.slot(column);
                String table = column.table() != null ? column.table().last().name() : null;
                if (table == null
                        && slot != null
                        && block.leaves.stream()
                                .allMatch(leaf -> leaf.scan != null
                                        && leaf.named(column.name().name()).isEmpty())) {
                    continue;
                }
                Cluster input = slot == null ? null : clusters.of(slot.leaf());
                String name = table == null && input != null ? input.alias() : table;
                if (name == null || block.leaves.stream().anyMatch(leaf -> leaf.isCalled(name))) {
                    return false;
                }
                if (table == null) {
                    qualifiers.put(column, outline.dialect.quote(name) + ".");
                }
            }
        }
        return outline.isPortable(value);
    }

    void rewrite(Edits edits) {
        qualifiers.forEach((column, table) ->
                edits.replace(column.span(), SqlText.of(table).copy(column.span())));
        List<Select.Item> items = select.items();
        SqlText row = SqlText.join(
                ", ",
                items.stream().map(item -> ShardSelect.enclosed(item.expr())).toList());
        // 2 for a row that decides, 1 for an unknown outcome, and 0 or no row for the rest.
        SqlText best = SqlText.of("(SELECT COALESCE(2 * (" + (all ? "NOT " : "") + "(")
                .append(ShardSelect.enclosed(value))
                .text(" " + operator + " (")
                .append(row)
                .text("))), 1) AS kerf_outcome ")
                .copy(new Span(
                        items.get(items.size() - 1).span().end(), select.span().end()))
                .text(" ORDER BY kerf_outcome DESC LIMIT 1)");
        edits.replace(
                test.span(),
                SqlText.of("((CASE ")
                        .append(best)
                        .text(" WHEN 2 THEN 1 WHEN 1 THEN NULL ELSE 0 END) = " + (all ? 0 : 1) + ")"));
    }
}
