package io.kerf.plugin.federation.plan;

import io.kerf.api.sql.Expr;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Slot;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Lets the shards fold a cluster's rows: they group by whatever the rest of the select reads of them, and compute the
 * parts of its aggregates. A folded row joins as each of its rows would have, so other tables may still be joined to it.
 *
 * @param columns the plain columns that the shards group by
 * @param keys the expressions that they group by
 * @param whole whether each has whole groups of the select, and so also applies any HAVING
 * @param weighs whether each row also tells how many it stands for, since other clusters have parts of aggregates
 */
record Summary(List<Slot> columns, List<Key> keys, List<Expr.Call> aggregates, boolean whole, boolean weighs) {
    static final Set<String> ADDED = Set.of("COUNT", "SUM", "AVG");
    /** Aggregates that are the same aggregate of their parts, however often a part is repeated. */
    static final Set<String> IDEMPOTENT = Set.of("MIN", "MAX", "BOOL_AND", "BOOL_OR");

    /** A key of GROUP BY, with every place where the select evaluates it. */
    record Key(Expr expr, List<Expr> places) {}

    /** {@code computes} allows columns whose type only a result can tell. */
    static @Nullable Summary of(Outline outline, Cluster cluster, Uses uses, boolean computes) {
        Block block = cluster.block();
        if (!mayFold(outline, block, uses)) {
            return null;
        }
        Folding folding = new Folding(outline, cluster, block, uses, false);
        if (block.select.groupBy() == null && outline.calls(block).stream().noneMatch(outline::isAggregate)) {
            return folding.ignoresDuplicates() ? folding.with(List.of(), List.of()) : null;
        }
        List<Expr.Call> aggregates = folding.aggregates();
        return computes && aggregates != null ? folding.with(aggregates) : null;
    }

    static boolean mayFold(Outline outline, Block block, Uses uses) {
        return uses.unsure().isEmpty()
                && !block.isSortedOutside()
                && outline.isPortable(block.whole())
                && !outline.borrowsAggregate(block);
    }

    /** The aggregates of its select whose parts a cluster's shards can compute. */
    static List<Expr.Call> splittable(Outline outline, Cluster cluster, Uses uses) {
        Folding folding = new Folding(outline, cluster, cluster.block(), uses, true);
        List<Expr.Call> aggregates = outline.calls(cluster.block()).stream()
                .filter(outline::isAggregate)
                .toList();
        if (aggregates.isEmpty() || !mayFold(outline, cluster.block(), uses)) {
            return List.of();
        }
        return aggregates.stream()
                .filter(call -> call.name().parts().size() == 1 && folding.canSplit(call))
                .toList();
    }

    /** One of several that share the aggregates of a select: see {@link Weights}. Its groups may be single rows. */
    static @Nullable Summary weighing(Outline outline, Cluster cluster, Uses uses, List<Expr.Call> aggregates) {
        return mayFold(outline, cluster.block(), uses)
                ? new Folding(outline, cluster, cluster.block(), uses, true).with(aggregates)
                : null;
    }

    /** Whether an aggregate of this select can stay in the final query, however many equal rows are folded into one. */
    static boolean ignoresRepeats(Outline outline, Block block, Expr.Call call) {
        // Without a column of its own it may belong to a query further out.
        return (call.distinct() || (call.name().parts().size() == 1 && IDEMPOTENT.contains(call.function())))
                && Nodes.within(call, Expr.Column.class).stream()
                        .map(outline::slot)
                        .anyMatch(slot -> slot != null && slot.leaf().region.block == block);
    }

    static boolean isAdded(Expr.Call call) {
        return ADDED.contains(call.function()) || Variance.is(call);
    }

    /** Whether its groups are likely to be fewer than the cluster's rows. */
    boolean folds(Cluster cluster) {
        return cluster.inner().stream()
                .filter(leaf -> leaf.isSharded() || cluster.members.size() == 1)
                .noneMatch(leaf -> leaf.isKey(columns, false));
    }

    /** Whether the shards evaluate it within an aggregate or a key. */
    boolean computes(Expr part) {
        return Stream.concat(aggregates.stream(), keys.stream().flatMap(key -> key.places().stream()))
                .anyMatch(whole -> Nodes.holds(whole, part));
    }

    /** The same, but for shards that leave HAVING and any limit to the final query. */
    Summary inParts() {
        return new Summary(columns, keys, aggregates, false, weighs);
    }

    boolean counts() {
        return aggregates.stream().anyMatch(Summary::isAdded);
    }

    /** The column whose type an aggregate has, if it is the least or greatest of one. */
    static @Nullable Slot extremeOf(Outline outline, Expr.Call call) {
        return Set.of("MIN", "MAX").contains(call.function())
                        && call.arguments().size() == 1
                ? outline.slot(call.arguments().get(0))
                : null;
    }

    /** The same as a table's column; null also if a derived table computes it. */
    static @Nullable Slot storedExtremeOf(Outline outline, Expr.Call call) {
        return extremeOf(outline, call) == null
                ? null
                : outline.stored(call.arguments().get(0));
    }
}
