package io.kerf.plugin.federation.plan;

import io.kerf.api.bind.TableScan;
import io.kerf.api.merge.Fragment;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.With;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Declined;
import io.kerf.plugin.federation.outline.Equality;
import io.kerf.plugin.federation.outline.Leaf;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.OuterJoins;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Partiality;
import io.kerf.plugin.federation.outline.Region;
import io.kerf.plugin.federation.outline.Skipped;
import io.kerf.plugin.federation.outline.Slot;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds which tables the shards can join, and which conditions they can apply. */
final class Clusters {
    /** Beyond this the search for joins costs more than it is likely to gain. */
    private static final int MOST_JOINED = 24;

    private final Outline outline;
    private final Predicate<TableScan> inPlace;
    private final List<Cluster> all = new ArrayList<>();
    private final Map<Leaf, Cluster> byLeaf = new HashMap<>();
    private final Map<Block, List<Cluster>> byBlock = new HashMap<>();
    private final Map<TableScan, Set<Cluster>> byScan = new HashMap<>();
    /** The characters of the text that are gone from the final query. */
    private final BitSet absorbed = new BitSet();

    /** {@code inPlace} tells the tables that the finishing source can read itself. */
    Clusters(Outline outline, Predicate<TableScan> inPlace) throws SQLException {
        this.outline = outline;
        this.inPlace = inPlace;
        for (Block block : outline.blocks) {
            if (!isAbsorbed(block.select)) {
                divide(block);
            }
        }
        List<With.Cte> unread = Skipped.unread(outline);
        for (Cluster cluster : all) {
            if (unread.stream().anyMatch(cte -> Nodes.holds(cte, cluster.host().from))) {
                cluster.implied.add(SqlText.of("1 = 0"));
            }
            cluster.members.forEach(leaf -> byLeaf.putIfAbsent(leaf, cluster));
            cluster.members.stream().filter(leaf -> leaf.scan != null).forEach(leaf -> byScan.computeIfAbsent(
                            leaf.table(), absent -> new LinkedHashSet<>())
                    .add(cluster));
            byBlock.computeIfAbsent(cluster.block(), absent -> new ArrayList<>())
                    .add(cluster);
        }
    }

    /** Lets the shards evaluate the queries around a cluster, wherever they can then fold its rows. */
    void enclose() {
        for (Cluster core : List.copyOf(all)) {
            Cluster outer = Enclosing.around(outline, this, core);
            if (outer != null) {
                replaceCores(List.of(outer));
            }
        }
        for (Block block : outline.blocks) {
            if (block.leaves.size() == 1 && !isAbsorbed(block.select)) {
                replaceCores(Branches.of(outline, this, block.leaves.get(0)));
            }
        }
    }

    /** These stand for one FROM item. */
    private void replaceCores(List<Cluster> enclosing) {
        for (Cluster outer : enclosing) {
            Enclosure enclosure = Objects.requireNonNull(outer.enclosure);
            Cluster core = enclosure.core();
            all.set(all.indexOf(core), outer);
            core.members.forEach(byLeaf::remove);
            core.members.forEach(leaf -> byScan.remove(leaf.table()));
            byBlock.remove(core.block());
            byBlock.put(outer.block(), enclosing);
            enclosure
                    .gone(outer)
                    .forEach(node ->
                            absorbed.set(node.span().start(), node.span().end()));
        }
    }

    List<Cluster> all() {
        return all;
    }

    @Nullable
    Cluster of(Leaf leaf) {
        return byLeaf.get(leaf);
    }

    Set<Cluster> reading(TableScan table) {
        return byScan.getOrDefault(table, Set.of());
    }

    List<Cluster> in(Block block) {
        return byBlock.getOrDefault(block, List.of());
    }

    /** Whether a node is gone from the final query. */
    boolean isAbsorbed(Node node) {
        return absorbed.nextClearBit(node.span().start()) >= node.span().end();
    }

    /** Visits the conjuncts that stay in the final query. */
    void eachConjunct(BiConsumer<Expr, Region> action) {
        for (Block block : outline.blocks) {
            for (Region region : block.regions) {
                region.conjuncts.stream()
                        .filter(conjunct -> !isAbsorbed(conjunct))
                        .forEach(conjunct -> action.accept(conjunct, region));
            }
        }
    }

    private void divide(Block block) throws SQLException {
        List<Cluster> own = new ArrayList<>();
        for (Leaf leaf : block.leaves) {
            if (leaf.scan != null) {
                own.add(new Cluster(leaf, alone(leaf), inPlace.test(leaf.scan)));
            }
        }
        // A volatile function has to see the same joined rows as on one database.
        boolean joins = !block.hidesNames()
                && !block.sharesColumns()
                && outline.isPortable(block.whole())
                && own.size() <= MOST_JOINED;
        while (joins) {
            joins = joinAny(own);
        }
        for (Cluster cluster : own) {
            rank(cluster);
            if (!block.hidesNames() && !cluster.host().columns.isEmpty() && !cluster.ranked) {
                filter(cluster);
            }
        }
        all.addAll(own);
        own.stream()
                .flatMap(cluster -> cluster.absorbed().stream())
                .forEach(conjunct ->
                        absorbed.set(conjunct.span().start(), conjunct.span().end()));
    }

    /** Relevance depends on all of a table's rows. A select that asks for it is not portable, and so has no joined cluster. */
    private void rank(Cluster cluster) throws SQLException {
        Leaf table = cluster.host();
        List<Expr.Call> searches = cluster.local || outline.dialect != Dialect.MYSQL
                ? List.of()
                : Nodes.within(cluster.block().whole(), Expr.Call.class).stream()
                        .filter(call -> call.function().equals("MATCH")
                                && !call.arguments().isEmpty())
                        .filter(call -> table.slots()
                                .contains(outline.slot(call.arguments().get(0))))
                        .toList();
        if (searches.stream().allMatch(outline::isPortable) || !outline.route.ranksByRows(searches.get(0))) {
            return;
        }
        cluster.fragment = outline.route.whole(table.table());
        cluster.ranked = true;
        for (Expr.Call search : searches) {
            List<Slot> slots = search.arguments().stream()
                    .limit(search.arguments().size() - 1L)
                    .flatMap(column -> Stream.ofNullable(outline.slot(column)))
                    .toList();
            Set<String> names = slots.stream().map(Slot::name).collect(Collectors.toSet());
            // Without an index of its own the table would fail the search, and so must its rows.
            if (table.table().schema().orElseThrow().indexes().stream()
                    .anyMatch(index -> names.equals(Set.copyOf(index.columns())))) {
                cluster.fullText.add(slots.stream()
                        .map(slot -> outline.dialect.quote(cluster.nameOf(slot)))
                        .sorted()
                        .collect(Collectors.joining(", ")));
            }
        }
    }

    /** The shards of a sampled table each evaluate the subqueries in its arguments. */
    private Fragment alone(Leaf leaf) throws SQLException {
        boolean stays = inPlace.test(leaf.table());
        From.Table table = (From.Table) leaf.from;
        for (Expr argument : table.arguments()) {
            for (Expr.Column column : Nodes.within(argument, Expr.Column.class)) {
                Slot slot = outline.slot(column);
                if (slot == null
                        ? table.subqueries().stream().noneMatch(query -> Nodes.holds(query, column))
                        : !stays && !Nodes.holds(table, slot.leaf().from)) {
                    throw new Declined(
                                    "this correlated TABLESAMPLE or FOR SYSTEM_TIME",
                                    "the rows of " + leaf.name() + " are gathered once, and not for each outer row")
                            .unlessCopied();
                }
            }
        }
        if (!stays) {
            if (Nodes.within(table, From.Table.class).stream().anyMatch(read -> isOuterCte(read, table))) {
                throw new Declined(
                                "a CTE in TABLESAMPLE or FOR SYSTEM_TIME",
                                "the shards of " + leaf.name() + " do not know it. Select the value first")
                        .unlessCopied();
            }
            leaf.from
                    .children()
                    .forEach(query ->
                            absorbed.set(query.span().start(), query.span().end()));
        }
        return fragment(List.of(leaf), leaf.region, List.of())
                .filter(found -> stays || outline.isPortable(leaf.from))
                .orElseThrow(() -> new Declined(
                                "this subquery in TABLESAMPLE or FOR SYSTEM_TIME",
                                "each shard of " + leaf.name() + " would come to another value. Select the value first")
                        .unlessCopied());
    }

    private boolean isOuterCte(From.Table read, From.Table sampled) {
        With.Cte cte = outline.cte(read);
        return outline.leaf(read).scan == null && (cte == null || !Nodes.holds(sampled, cte));
    }

    private boolean joinAny(List<Cluster> clusters) throws SQLException {
        for (Cluster one : clusters) {
            for (Cluster other : clusters) {
                if (one != other && !one.local && join(one, other)) {
                    clusters.remove(other);
                    return true;
                }
            }
        }
        return false;
    }

    private boolean join(Cluster one, Cluster other) throws SQLException {
        List<Leaf> members = new ArrayList<>(Stream.concat(one.inner().stream(), other.inner().stream())
                .filter(leaf -> leaf.region == one.region)
                .sorted(Comparator.comparingInt(leaf -> leaf.from.span().start()))
                .toList());
        members.addAll(one.optional());
        members.addAll(one.region == other.region ? other.optional() : other.members);
        if ((one.region != other.region && !isLeftJoined(one, other, members)) || !isWorthJoining(one, other)) {
            return false;
        }
        Optional<Fragment> fragment = fragment(members, one.region, List.of());
        if (fragment.isEmpty() || !new Renaming(outline, one.region, members).isSafe()) {
            return false;
        }
        one.members.clear();
        one.members.addAll(members);
        one.fragment = fragment.get();
        return true;
    }

    /** Whether the other is the whole optional side of a join whose condition names no further table. */
    private boolean isLeftJoined(Cluster one, Cluster other, List<Leaf> members) {
        From.Join join = other.region.join;
        return other.region.parent == one.region
                && join != null
                && (join.kind() == From.Join.Kind.LEFT ? join.right() : join.left()).equals(other.host().from)
                && other.region.conjuncts.stream()
                        .allMatch(conjunct -> !Nodes.hasSubquery(conjunct) && outline.isOver(conjunct, members));
    }

    /** Sharded tables are joined wherever that is proven. Another table joins them only if it multiplies no row. */
    private boolean isWorthJoining(Cluster one, Cluster other) {
        List<Slot> equated = new ArrayList<>();
        for (Equality equality : Equality.in(outline, other.region)) {
            Slot near = outline.slot(equality.one());
            Slot far = outline.slot(equality.other());
            if (near != null
                    && far != null
                    && other.members.contains(near.leaf())
                    && one.members.contains(far.leaf())) {
                equated.add(near);
            }
        }
        if (equated.isEmpty()) {
            return false;
        }
        return other.isSharded()
                ? one.isSharded()
                : other.members.size() == 1 && other.host().isKey(equated, false);
    }

    private void filter(Cluster cluster) throws SQLException {
        List<TableScan> subqueryTables = new ArrayList<>();
        for (Region outer = cluster.region.parent; outer != null; outer = outer.parent) {
            // The rows that fail it leave NULLs behind, which fail it too.
            outer.conjuncts.stream()
                    .filter(conjunct -> OuterJoins.rejectsNulls(outline, conjunct, cluster.region)
                            && !Nodes.hasSubquery(conjunct)
                            && outline.isOver(conjunct, cluster.members)
                            && !Partiality.mayFail(outline, conjunct)
                            && !ZeroDates.areTestedIn(outline, conjunct))
                    .forEach(conjunct -> cluster.implied.add(ShardSelect.enclosed(conjunct)));
        }
        boolean alone = cluster.members.size() == cluster.block().leaves.size();
        for (Expr conjunct : cluster.region.conjuncts) {
            boolean constant = alone && cluster.canEvaluate(outline, conjunct) && outline.isPortable(conjunct);
            if (!(constant || outline.isOver(conjunct, cluster.members))
                    || (cluster.region.parent != null && ZeroDates.areTestedIn(outline, conjunct))) {
                imply(conjunct, cluster);
                continue;
            }
            List<TableScan> more = new ArrayList<>(subqueryTables);
            Nodes.within(conjunct, From.Table.class)
                    .forEach(table -> more.add(outline.leaf(table).table()));
            Optional<Fragment> fragment = more.size() == subqueryTables.size()
                    ? Optional.of(cluster.fragment)
                    : fragment(cluster.members, cluster.region, more);
            if (fragment.isPresent()) {
                cluster.pushed.add(conjunct);
                cluster.fragment = fragment.get();
                subqueryTables = more;
            }
        }
    }

    /** From {@code (a AND x) OR (b AND y)} follows {@code a OR b}. */
    private void imply(Expr conjunct, Cluster cluster) {
        if (!(conjunct instanceof Expr.Or or)) {
            return;
        }
        List<SqlText> branches = new ArrayList<>();
        for (Expr branch : or.operands()) {
            List<SqlText> own = Block.conjuncts(branch).stream()
                    .filter(part -> !Nodes.hasSubquery(part) && outline.isOver(part, cluster.members))
                    .map(ShardSelect::enclosed)
                    .toList();
            if (own.isEmpty()) {
                return;
            }
            branches.add(SqlText.of("(").append(SqlText.join(" AND ", own)).text(")"));
        }
        cluster.implied.add(
                SqlText.of("(").append(SqlText.join(" OR ", branches)).text(")"));
    }

    private Optional<Fragment> fragment(List<Leaf> members, Region region, List<TableScan> more) throws SQLException {
        return outline.route.fragment(
                Stream.concat(
                                members.stream()
                                        .flatMap(leaf -> inPlace.test(leaf.table()) && members.size() == 1
                                                ? Stream.of(leaf)
                                                : Nodes.within(leaf.from, From.Table.class).stream()
                                                        .map(outline::leaf))
                                        .flatMap(leaf -> Stream.ofNullable(leaf.scan)),
                                more.stream())
                        .toList(),
                members.stream()
                        .filter(leaf -> leaf.region == region)
                        .map(Leaf::table)
                        .toList());
    }
}
