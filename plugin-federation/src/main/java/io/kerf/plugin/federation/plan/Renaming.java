package io.kerf.plugin.federation.plan;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Labels;
import io.kerf.plugin.federation.outline.Leaf;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Region;
import io.kerf.plugin.federation.outline.Slot;
import java.util.List;

/**
 * Decides whether every name of a query still means the same when several tables become one input, in the place of the
 * first. Qualified names are rewritten. Bare ones stay as they are, since a column keeps its name unless two of the
 * tables share it.
 */
record Renaming(Outline outline, Region region, List<Leaf> members) {

    boolean isSafe() {
        Block block = region.block;
        return members.stream().noneMatch(leaf -> leaf.columns.isEmpty() || Uses.wantsWholeRow(outline, leaf))
                && Nodes.within(block.whole(), Expr.Column.class).stream().allMatch(this::isSafe)
                && (outline.dialect != Dialect.H2 || keepsLabels());
    }

    private boolean isSafe(Expr.Column column) {
        Block block = region.block;
        Slot slot = outline.slot(column);
        boolean member = slot != null && members.contains(slot.leaf());
        String name = column.name().name();
        boolean inFrom = block.inFrom(column);
        if (column.table() == null
                && members.stream().anyMatch(leaf -> !leaf.named(name).isEmpty())) {
            if (Cluster.isShared(name, members) && (member || slot == null) && !isSortedByLabel(column)) {
                return false;
            }
            // Within FROM it might come to see a column that was out of its scope.
            if (inFrom && !member) {
                return false;
            }
        }
        return !member || !inFrom || slot == null || slot.leaf() == members.get(0) || seesHost(column);
    }

    private boolean isSortedByLabel(Expr.Column column) {
        return region.block.orderBy().stream().anyMatch(key -> key.expr().equals(column))
                && region.block.select.items().stream()
                        .anyMatch(item -> column.name().name().equals(Labels.of(item, outline.dialect)));
    }

    private boolean seesHost(Expr.Column column) {
        boolean inScope = region.block.joins.stream()
                .anyMatch(join ->
                        join.on() != null && Nodes.holds(join.on(), column) && Nodes.holds(join, members.get(0).from));
        return inScope
                || members.stream()
                        .flatMap(leaf -> leaf.region.conjuncts.stream())
                        .anyMatch(conjunct -> Nodes.holds(conjunct, column)
                                && !Nodes.hasSubquery(conjunct)
                                && outline.isOver(conjunct, members));
    }

    /** H2 makes a label from its own spelling of the expression, which Kerf cannot repeat. */
    private boolean keepsLabels() {
        return region.block.select.items().stream()
                .filter(Labels::isUnnamed)
                .flatMap(item -> Nodes.within(item, Expr.Column.class).stream())
                .filter(column -> column.table() != null)
                .map(outline::slot)
                .noneMatch(slot -> slot != null && members.contains(slot.leaf()));
    }
}
