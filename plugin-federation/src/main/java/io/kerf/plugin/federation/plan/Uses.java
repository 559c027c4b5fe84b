package io.kerf.plugin.federation.plan;

import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Leaf;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Slot;
import io.kerf.plugin.federation.outline.UnreadColumns;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Where the final query reads the columns of a cluster.
 *
 * @param names the names that surely stand for one of them
 * @param unsure the columns that it may read in any other way: by a star, a join's USING, or a name that is not bound
 */
record Uses(List<Expr.Column> names, List<Slot> unsure) {

    static Uses of(Outline outline, Clusters clusters, Cluster cluster) {
        List<Expr.Column> names = new ArrayList<>();
        List<Slot> unsure = new ArrayList<>();
        Block block = cluster.block();
        for (Expr.Column column : Nodes.within(block.whole(), Expr.Column.class)) {
            Slot slot = outline.slot(column);
            if (clusters.isAbsorbed(column)) {
                continue;
            }
            if (slot != null && cluster.members.contains(slot.leaf())) {
                names.add(column);
            } else if (slot == null
                    && !(block.orderBy().stream().anyMatch(key -> key.expr().equals(column))
                            && isLabel(outline, block, column))) {
                cluster.members.stream()
                        .filter(leaf -> column.table() == null
                                || column.table().last().name().equalsIgnoreCase(leaf.name()))
                        .forEach(leaf -> unsure.addAll(leaf.named(column.name().name())));
            }
        }
        for (Leaf leaf : cluster.members) {
            if (wantsWholeRow(outline, leaf)) {
                Predicate<Slot> unread = showsRowOnlyByStars(outline, leaf) && keepsStars(outline, leaf)
                        ? UnreadColumns.of(outline, block)
                        : slot -> false;
                leaf.slots().stream()
                        .filter(slot -> slot.schema().visible() && !unread.test(slot))
                        .forEach(unsure::add);
            }
            block.joins.forEach(join -> join.using().forEach(name -> unsure.addAll(leaf.named(name.name()))));
        }
        return new Uses(names, unsure);
    }

    static boolean showsRowOnlyByStars(Outline outline, Leaf leaf) {
        Block block = leaf.region.block;
        return !block.hidesNames()
                && !block.joinsNaturally()
                && !namesWholeRow(outline, leaf, Set.copyOf(UnreadColumns.stars(block)));
    }

    /** {@link Stars} names every column where the input has one that must not show. */
    private static boolean keepsStars(Outline outline, Leaf leaf) {
        return leaf.region.block.leaves.stream()
                        .flatMap(each -> each.slots().stream())
                        .allMatch(slot -> slot.schema().visible())
                && outline.windows(leaf.region.block).stream()
                        .noneMatch(call -> call.function().equals("COUNT"))
                && outline.all(Expr.Call.class).stream()
                        .noneMatch(call -> call.function().matches("DEFAULT|MATCH|PG_COLUMN_.*"));
    }

    /** Whether a key of ORDER BY surely means a select item. */
    static boolean isLabel(Outline outline, Block block, Expr.Column key) {
        Expr meant = outline.meaning(block, key, true);
        return meant != null && !meant.equals(key);
    }

    /** Whether the query may read all of a table's columns, or count on their positions. */
    static boolean wantsWholeRow(Outline outline, Leaf leaf) {
        Block block = leaf.region.block;
        return block.hidesNames() || block.joinsNaturally() || namesWholeRow(outline, leaf, Set.of());
    }

    /** Whether a star or a name stands for all of them, other than these. */
    static boolean namesWholeRow(Outline outline, Leaf leaf, Set<Node> spelled) {
        Block block = leaf.region.block;
        for (Node node : block.whole().descendants()) {
            boolean whole = false;
            if (node instanceof Expr.Star star && !spelled.contains(star)) {
                whole = star.table() != null
                        ? star.table().last().name().equalsIgnoreCase(leaf.name())
                        : !outline.isExistence(block)
                                && block.select.items().stream()
                                        .anyMatch(item -> item.expr().equals(star));
            } else if (node instanceof Expr.Column column
                    && outline.slot(column) == null
                    && !spelled.contains(column)) {
                // In PostgreSQL a table's name stands for its row, and t.f for f(t).
                whole = (column.table() == null ? column.name() : column.table().last())
                        .name()
                        .equalsIgnoreCase(leaf.name());
            }
            if (whole) {
                return true;
            }
        }
        return false;
    }
}
