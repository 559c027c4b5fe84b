package io.kerf.plugin.federation.plan;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.With;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Leaf;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Slot;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Searches for the {@link Enclosure} of one cluster. */
final class Enclosing {
    private Enclosing() {}

    /** A cluster to take the place of the core, for the outermost select that can be folded; null if there is none. */
    static @Nullable Cluster around(Outline outline, Clusters clusters, Cluster core) {
        if (core.local || !canEnclose(core)) {
            return null;
        }
        List<With.Cte> ctes = new ArrayList<>();
        List<Node> parts = new ArrayList<>();
        Cluster found = null;
        Block inner = core.block();
        while (inner.query != null && staysOnShards(outline, core, inner)) {
            Leaf reader = outline.reader(inner.query);
            if (reader == null || reader.region.block.leaves.size() > 1) {
                break;
            }
            if (outline.parent(inner.query) instanceof With.Cte cte) {
                ctes.add(cte);
            }
            parts.add(inner.query);
            if (!isSelfContained(outline, clusters, core, parts, ctes)) {
                break;
            }
            Cluster outer = fold(
                    outline,
                    core,
                    reader,
                    List.copyOf(ctes),
                    (name, slot) -> DerivedColumns.canMove(outline, name, slot));
            found = outer == null || hasKeysInUse(outline, outer, parts) ? found : outer;
            inner = reader.region.block;
        }
        return found;
    }

    static boolean canEnclose(Cluster core) {
        return !core.ranked && core.isWholeSelect() && core.implied.isEmpty();
    }

    /** Whether each of its rows arises from those of one shard. */
    static boolean staysOnShards(Outline outline, Cluster core, Block block) {
        if (block.limit() != null
                || block.select.distinct()
                || !block.select.distinctOn().isEmpty()
                || !outline.hasOnlyWindows(block)) {
            return false;
        }
        Predicate<List<Expr>> together = keys -> block == core.block() && core.fragment.keepsTogether(keys);
        Select.GroupBy groupBy = block.select.groupBy();
        boolean groups = !outline.mayAggregate(block)
                || (groupBy != null
                        && groupBy.plain()
                        && together.test(groupBy.keys().stream()
                                .flatMap(key -> Stream.ofNullable(outline.meaning(block, key, false)))
                                .toList()));
        return groups
                && outline.windows(block).stream().allMatch(call -> together.test(outline.partitionOf(block, call)));
    }

    /** H2 loses the parameters of a CTE within a derived table. */
    static boolean isSelfContained(
            Outline outline, Clusters clusters, Cluster core, List<Node> parts, List<With.Cte> ctes) {
        Node last = parts.get(parts.size() - 1);
        Predicate<Node> within = node -> parts.stream().anyMatch(part -> Nodes.holds(part, node));
        return ctes.stream()
                        .allMatch(cte -> outline.dialect != Dialect.H2
                                && outline.parent(cte) instanceof With with
                                && !with.recursive()
                                && !within.test(cte))
                && Nodes.within(last, From.Table.class).stream()
                        .allMatch(table -> core.members.contains(outline.leaf(table))
                                || clusters.isAbsorbed(table)
                                || ctes.stream().anyMatch(cte -> cte.equals(outline.cte(table))))
                && Nodes.within(last, Expr.Column.class).stream().allMatch(column -> {
                    Slot slot = outline.slot(column);
                    return slot == null ? outline.isAliasWithin(last, column) : within.test(slot.leaf().from);
                });
    }

    /** {@code moves} tells whether the shards may evaluate a use of one of the table's columns. */
    static @Nullable Cluster fold(
            Outline outline, Cluster core, Leaf table, List<With.Cte> ctes, BiPredicate<Expr.Column, Slot> moves) {
        Block block = table.region.block;
        Cluster cluster = new Cluster(table, core.fragment, false);
        From.Alias alias = table.from.alias();
        if ((alias == null
                        ? table.from instanceof From.Derived
                        : !alias.columns().isEmpty())
                || ctes.stream().anyMatch(cte -> !cte.columns().isEmpty())
                || !block.root().conjuncts.stream().allMatch(conjunct -> cluster.canEvaluate(outline, conjunct))) {
            return null;
        }
        cluster.pushed.addAll(block.root().conjuncts);
        List<Expr.Column> names = new ArrayList<>();
        for (Node node : block.evaluated().stream()
                .flatMap(clause -> clause.descendants().stream())
                .toList()) {
            if (node instanceof Expr.Column column) {
                Slot slot = outline.slot(column);
                if (slot == null
                        ? !outline.isAliasWithin(block.whole(), column)
                        : slot.leaf() == table && !moves.test(column, slot)) {
                    return null;
                }
                if (slot != null && slot.leaf() == table) {
                    names.add(column);
                }
            } else if (node instanceof Expr.Star star
                    && (star.table() != null || outline.parent(star) instanceof Select.Item)) {
                return null;
            }
        }
        cluster.enclosure = new Enclosure(core, ctes, names, null);
        Summary summary = Summary.of(outline, cluster, new Uses(names, List.of()), true);
        if (summary == null) {
            return null;
        }
        cluster.summary = summary;
        cluster.needed.addAll(summary.columns());
        cluster.top = summary.whole() ? TopRows.ofGroups(outline, cluster) : null;
        return cluster;
    }

    /** Keys and conditions from further out reach only a table, and may leave fewer of its rows than there are groups. */
    static boolean hasKeysInUse(Outline outline, Cluster cluster, List<Node> parts) {
        Block block = cluster.block();
        Set<BoundColumn> keys = new HashSet<>();
        Objects.requireNonNull(cluster.enclosure).names().stream()
                .filter(name -> cluster.needed.contains(outline.slot(name)))
                .forEach(name -> outline.query.column(name).ifPresent(keys::add));
        Predicate<Block> comparesKeys = other -> other.sharesColumns()
                || other.regions.stream()
                        .flatMap(region -> region.conjuncts.stream())
                        .flatMap(conjunct -> Nodes.within(conjunct, Expr.Column.class).stream())
                        .anyMatch(name -> outline.query
                                .column(name)
                                .filter(keys::contains)
                                .isPresent());
        return !keys.isEmpty()
                && (outline.upFrom(block.select).anyMatch(Expr.class::isInstance)
                        || outline.blocks.stream()
                                .filter(other -> other != block
                                        && parts.stream().noneMatch(part -> Nodes.holds(part, other.select)))
                                .anyMatch(comparesKeys));
    }
}
