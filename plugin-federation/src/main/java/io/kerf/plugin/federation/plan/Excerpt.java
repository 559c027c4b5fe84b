package io.kerf.plugin.federation.plan;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.SortKey;
import io.kerf.api.sql.With;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Leaf;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Slot;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Parts of the final query that can be evaluated by themselves, ahead of it, and give what they will give there.
 *
 * @param parts with the CTEs that they read
 * @param clusters those whose gathered rows they read
 */
record Excerpt(List<Node> parts, List<With.Cte> ctes, boolean recursive, List<Cluster> clusters) {
    private static final Pattern ORDERLESS =
            Pattern.compile("COUNT|SUM|AVG|MIN|MAX|MEDIAN|EVERY|(STD|VAR|BOOL_|BIT_|PERCENTILE_).*");

    /**
     * Null if they depend on the rest of the query, or on chance.
     *
     * @param beside tables outside the parts whose columns they may name, since they belong to an input that is within
     */
    static @Nullable Excerpt of(Outline outline, Clusters clusters, List<? extends Node> own, List<Leaf> beside) {
        List<Node> parts = new ArrayList<>(own);
        With with = outline.query.syntax().with();
        List<With.Cte> shared = with == null ? List.of() : with.tables();
        for (int i = 0; i < parts.size(); i++) {
            for (From.Table table : Nodes.within(parts.get(i), From.Table.class)) {
                With.Cte cte = outline.cte(table);
                if (outline.leaf(table).scan != null || (cte != null && isWithin(parts, cte))) {
                    continue;
                }
                // Within a recursive CTE its name stands for the rows of one step.
                if (cte == null || !shared.contains(cte) || own.stream().anyMatch(part -> Nodes.holds(cte, part))) {
                    return null;
                }
                parts.add(cte);
            }
        }
        boolean closed = parts.stream()
                .flatMap(part -> Nodes.within(part, Expr.Column.class).stream())
                .allMatch(column -> isBoundWithin(outline, column, parts, beside));
        if (!closed || !parts.stream().allMatch(part -> isRepeatable(outline, part))) {
            return null;
        }
        return new Excerpt(
                parts,
                shared.stream().filter(parts::contains).toList(),
                with != null && with.recursive(),
                clusters.all().stream()
                        .filter(cluster -> !cluster.local && isWithin(parts, cluster.host().from))
                        .toList());
    }

    /** The WITH clause that it needs, which ends with the further CTEs. */
    SqlText with(SqlText... further) {
        List<SqlText> all = Stream.concat(ctes.stream().map(cte -> SqlText.EMPTY.copy(cte.span())), Stream.of(further))
                .toList();
        return all.isEmpty()
                ? SqlText.EMPTY
                : SqlText.of(recursive ? "WITH RECURSIVE " : "WITH ")
                        .append(SqlText.join(", ", all))
                        .text(" ");
    }

    private static boolean isWithin(List<Node> parts, Node node) {
        return parts.stream().anyMatch(part -> Nodes.holds(part, node));
    }

    private static boolean isBoundWithin(Outline outline, Expr.Column column, List<Node> parts, List<Leaf> beside) {
        Leaf leaf = outline.leafOf(column);
        if (leaf != null) {
            return beside.contains(leaf) || isWithin(parts, leaf.from);
        }
        return parts.stream().anyMatch(part -> outline.isAliasWithin(part, column))
                || (outline.parent(column) instanceof SortKey key
                        && outline.parent(key) instanceof Query sorted
                        && sorted.body() instanceof QueryBody.SetOperation);
    }

    /** Where a database may choose, as among the ties at a limit, it might choose otherwise the second time. */
    private static boolean isRepeatable(Outline outline, Node part) {
        for (Node node : part.descendants()) {
            if ((node instanceof Query query && query.limit() != null && !hasNoTies(outline, query))
                    || (node instanceof Select select && !select.distinctOn().isEmpty())
                    || (node instanceof From.Table table && table.sampled())
                    || (node instanceof Expr.Call call
                            && (call.over() != null
                                    || (outline.isAggregate(call)
                                            && !ORDERLESS
                                                    .matcher(call.function())
                                                    .matches())))) {
                return false;
            }
        }
        return outline.isPortable(part);
    }

    /** Whether rows that sort alike look alike. */
    private static boolean hasNoTies(Outline outline, Query query) {
        Block block = outline.block(query);
        if (block == null) {
            return false;
        }
        List<Expr> keys = query.orderBy().stream()
                .flatMap(key -> Stream.ofNullable(outline.meaning(block, key.expr(), true)))
                .toList();
        List<Slot> sorted = keys.stream()
                .flatMap(key -> Stream.ofNullable(outline.slot(key)))
                .toList();
        return block.leaves.stream().allMatch(leaf -> leaf.scan != null && leaf.isKey(sorted, true))
                || block.select.items().stream()
                        .allMatch(item -> keys.stream().anyMatch(key -> outline.query.same(key, item.expr())));
    }
}
