package io.kerf.plugin.federation.plan;

import io.kerf.api.bind.TableScan;
import io.kerf.api.rewrite.Edits;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Comparison;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Declined;
import io.kerf.plugin.federation.outline.Leaf;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Slot;
import io.kerf.plugin.federation.run.Input;
import io.kerf.plugin.federation.run.Layout;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes one layout of a query. */
final class Assembly {
    private static final Set<TypeFamily> FIXED_LENGTH =
            Set.of(TypeFamily.INTEGER, TypeFamily.FLOAT, TypeFamily.DATE, TypeFamily.INSTANT);

    private final Outline outline;
    private final Clusters clusters;
    private final Map<Cluster, Uses> uses = new HashMap<>();
    private final Links links;
    private int blanks;

    Assembly(Outline outline, Predicate<TableScan> inPlace, boolean computes) throws SQLException {
        this.outline = outline;
        this.clusters = new Clusters(outline, inPlace);
        if (computes) {
            clusters.enclose();
        }
        for (Cluster cluster : clusters.all()) {
            if (cluster.enclosure != null) {
                uses.put(cluster, new Uses(List.of(), List.of()));
            } else if (!cluster.local) {
                reduce(cluster, computes);
            }
        }
        if (computes) {
            outline.blocks.forEach(this::weigh);
            clusters.all().forEach(this::repeat);
            clusters.all().forEach(this::pass);
        }
        Descent descent = new Descent(outline, clusters);
        descent.pushFilters();
        this.links = new Links(outline, clusters, descent);
    }

    private void reduce(Cluster cluster, boolean computes) throws Declined {
        Uses own = Uses.of(outline, clusters, cluster);
        uses.put(cluster, own);
        if (cluster.ranked) {
            needAllUsed(cluster);
            return;
        }
        // Without weights, only one input of a select can count for its rows.
        boolean counted = clusters.in(cluster.block()).stream()
                .anyMatch(other -> other.summary != null && other.summary.counts());
        Summary summary = counted ? null : Summary.of(outline, cluster, own, computes);
        cluster.summary = summary;
        if (summary != null) {
            cluster.needed.addAll(summary.columns());
            cluster.top = summary.whole() ? TopRows.ofGroups(outline, cluster) : null;
            return;
        }
        // One sorted input of a select is enough, and a second would cut off the partners of the first.
        boolean sorted = clusters.in(cluster.block()).stream().anyMatch(other -> other.top != null);
        cluster.top = sorted ? null : TopRows.of(outline, clusters, cluster);
        cluster.totals = cluster.top == null ? List.of() : outline.windows(cluster.block());
        cluster.ranks = Ranks.of(outline, cluster);
        needAllUsed(cluster);
    }

    private void needAllUsed(Cluster cluster) {
        Uses own = Objects.requireNonNull(uses.get(cluster));
        Set<Slot> read = new HashSet<>(own.unsure());
        // The shards send only whether a text matches.
        own.names().stream()
                .filter(column -> cluster.ranked
                        || !(outline.parent(column) instanceof Expr.Call call
                                && call.function().equals("MATCH")
                                && outline.dialect == Dialect.MYSQL))
                .forEach(column -> read.add(Objects.requireNonNull(outline.slot(column))));
        for (Leaf leaf : cluster.members) {
            leaf.slots().stream().filter(read::contains).forEach(cluster.needed::add);
        }
    }

    private void weigh(Block block) {
        List<Cluster> gathered = clusters.in(block).stream()
                .filter(cluster -> !cluster.local && cluster.enclosure == null)
                .toList();
        Map<Cluster, Summary> summaries = Weights.of(outline, block, gathered, uses);
        if (summaries.isEmpty() || gathered.stream().anyMatch(cluster -> cluster.ranked)) {
            return;
        }
        for (Product product : Weights.products(outline, block, gathered, uses)) {
            product.factors().keySet().forEach(cluster -> cluster.products.put(product.call(), product));
        }
        for (Cluster cluster : gathered) {
            cluster.summary = summaries.get(cluster);
            cluster.needed.clear();
            if (cluster.summary == null) {
                needAllUsed(cluster);
            } else {
                cluster.needed.addAll(cluster.summary.columns());
                gathered.stream()
                        .filter(other -> other != cluster && summaries.containsKey(other))
                        .forEach(cluster.weighedBy::add);
            }
        }
    }

    private void repeat(Cluster cluster) {
        Summary summary = cluster.local || cluster.ranked || cluster.summary != null || cluster.top != null
                ? null
                : Repeats.of(outline, cluster, Objects.requireNonNull(uses.get(cluster)));
        if (summary != null) {
            cluster.repeated = true;
            cluster.fold(summary);
        }
    }

    /** Only one input of a view can count for its rows. */
    private void pass(Cluster cluster) {
        Passage passage = cluster.local
                        || clusters.in(cluster.block()).stream()
                                .anyMatch(other -> other.summary != null || other.top != null)
                ? null
                : Passage.of(outline, cluster);
        if (passage == null) {
            return;
        }
        Uses remaining = passage.remaining(Objects.requireNonNull(uses.get(cluster)));
        Summary summary = Summary.weighing(outline, cluster, remaining, List.of());
        if (summary != null && summary.folds(cluster)) {
            uses.put(cluster, remaining);
            cluster.passage = passage;
            cluster.fold(summary);
            passage.conditions()
                    .forEach(conjunct -> cluster.implied.add(SqlText.of("(")
                            .append(passage.onShards(conjunct, conjunct.span()))
                            .text(")")));
        }
    }

    Layout layout(String source) throws SQLException {
        Map<Expr, SqlText> defaults = columnFunctions(source);
        List<Shipment> shipments = new ArrayList<>();
        for (Cluster cluster : clusters.all()) {
            List<Slot> lent = links.allEdges().stream()
                    .filter(edge -> edge.source() == cluster)
                    .map(Links.Edge::sourceSlot)
                    .distinct()
                    .toList();
            if (cluster.local) {
                cluster.needed.addAll(lent);
            } else if (cluster.enclosure == null) {
                Dependents.check(outline, cluster);
            }
            if (!cluster.local || lendsToGathered(cluster, new HashSet<>())) {
                shipments.add(new Shipment(outline, cluster, joined(cluster, lent), () -> blanks++));
            }
        }
        for (Shipment shipment : shipments) {
            shipment.blank = shipment.cluster.local ? -1 : blanks;
            blanks += 2;
        }
        List<TableScan> kept = clusters.all().stream()
                .filter(cluster -> cluster.local)
                .map(cluster -> cluster.host().table())
                .toList();
        ServerFaults faults = new ServerFaults(outline, clusters);
        Map<Node, SqlText> spelled = stars(source);
        spelled.putAll(defaults);
        Set<ColumnSchema> nullTested = Set.copyOf(ZeroDates.spellOut(outline, clusters, spelled));
        Consumer<Edits> finish = edits -> {
            FinalEdits editor = new FinalEdits(outline, edits);
            spelled.forEach((expr, sql) -> edits.replace(expr.span(), sql));
            shipments.stream()
                    .filter(shipment -> !shipment.cluster.local)
                    .collect(Collectors.groupingBy(
                            shipment -> shipment.cluster.host(), LinkedHashMap::new, Collectors.toList()))
                    .values()
                    .forEach(parts -> editor.apply(parts, Objects.requireNonNull(uses.get(parts.get(0).cluster))));
            editor.keepLabels();
            shipments.forEach(shipment -> Stream.ofNullable(shipment.cluster.passage)
                    .forEach(passage -> passage.edit(shipment.passed, edits)));
            faults.avoid(edits);
        };
        Inputs maker = new Inputs(outline, links, shipments, source, kept, finish, () -> blanks++);
        List<Input> inputs = new ArrayList<>();
        for (Shipment shipment : shipments) {
            inputs.add(maker.of(shipment));
        }
        return new Layout(
                inputs,
                outline.route.finish(source, kept, finish.andThen(new TimeKeys(outline)::forbidKeys)),
                source,
                !kept.isEmpty(),
                nullTested,
                clusters.all().stream().anyMatch(cluster -> cluster.repeated));
    }

    /** The tables in place by which a page is sorted: gathered, their first rows would narrow the others. */
    List<TableScan> sortedInPlace() {
        return clusters.all().stream()
                .filter(cluster ->
                        cluster.local && !cluster.host().columns.isEmpty() && lendsToGathered(cluster, new HashSet<>()))
                .filter(cluster -> clusters.in(cluster.block()).stream().noneMatch(other -> other.top != null))
                .filter(cluster -> TopRows.of(outline, clusters, cluster) != null)
                .map(cluster -> cluster.host().table())
                .toList();
    }

    /** A gathered column has neither a default nor a full-text index. Returns what replaces the defaults that need no row. */
    private Map<Expr, SqlText> columnFunctions(String source) throws SQLException {
        Map<Expr, SqlText> constants = new HashMap<>();
        for (Expr.Call call : outline.all(Expr.Call.class)) {
            Slot slot = call.arguments().isEmpty()
                    ? null
                    : outline.slot(call.arguments().get(0));
            Cluster cluster = slot == null ? null : clusters.of(slot.leaf());
            if (measures(call)
                    && !clusters.isAbsorbed(call)
                    && call.descendants().stream().anyMatch(this::mayBeRepacked)
                    && clusters.all().stream().noneMatch(any -> any.summary != null && any.summary.computes(call))) {
                measure(call, cluster);
            }
            if (outline.dialect != Dialect.MYSQL || clusters.isAbsorbed(call) || (cluster != null && cluster.local)) {
                continue;
            }
            if (call.function().equals("MATCH")) {
                search(call, cluster);
            } else if (call.function().equals("DEFAULT")) {
                new DefaultCall(outline, call, source).plan(cluster).ifPresent(sql -> constants.put(call, sql));
            }
        }
        return constants;
    }

    /** Whether it is PostgreSQL's and tells how a value is stored. A gathered one is neither packed nor compressed. */
    static boolean measures(Expr.Call call) {
        return call.function().matches("PG_COLUMN_(SIZE|COMPRESSION|TOAST_CHUNK_ID)");
    }

    /** Has the shards send the value. A group has none, unless it is a key. */
    private void measure(Expr.Call call, @Nullable Cluster cluster) throws Declined {
        if (call.function().endsWith("CHUNK_ID")) {
            throw new Declined(call.name().last().name() + "() across shards", "it is an address within one shard");
        }
        if (isPackedByPlan(call)) {
            throw new Declined(
                    "pg_column_size() of a row or a computed column here",
                    "one database's answer depends on whether its plan puts the value into a hash or a sort."
                            + " Call it on a table's columns, or in a query of that table alone");
        }
        if (cluster == null
                || cluster.block().hidesNames()
                || (cluster.summary != null && cluster.summary.whole())
                || !isOfRows(call, cluster.block())) {
            throw new Declined(
                            call.name().last().name() + "() of a gathered value",
                            "only its shard knows how it is stored. Call it on a table's column, before any grouping")
                    .unlessCopied();
        }
        cluster.measures.add(call);
    }

    /** A short value that no table stores has a header of four bytes, but of one once a plan has held it. */
    private boolean isPackedByPlan(Expr.Call call) {
        Block block = outline.blockAround(call);
        if (block == null
                || !call.function().endsWith("SIZE")
                || call.arguments().size() != 1) {
            return false;
        }
        Expr value = call.arguments().get(0);
        if (!(value instanceof Expr.Column || value instanceof Expr.Star)) {
            return block.groupKeys().stream()
                    .map(key -> outline.meaning(block, key, false))
                    .anyMatch(key -> key != null && outline.query.same(key, value));
        }
        boolean alone = outline.blocks.size() == 1
                && block.leaves.size() == 1
                && block.select.groupBy() == null
                && !outline.hasWindows(block);
        return !alone && outline.query.column(value).isEmpty();
    }

    private boolean isOfRows(Expr.Call call, Block block) {
        return !outline.mayAggregate(block)
                || !block.isEvaluated(call)
                || outline.callsAround(block, call).anyMatch(outline::isAggregate)
                || block.groupKeys().stream()
                        .map(key -> outline.meaning(block, key, false))
                        .anyMatch(key -> key != null && outline.query.same(key, call));
    }

    private boolean mayBeRepacked(Node node) {
        if (!(node instanceof Expr.Column column)) {
            return node instanceof Expr.Star;
        }
        Slot slot = outline.slot(column);
        Cluster cluster = slot == null ? null : clusters.of(slot.leaf());
        return slot == null
                || cluster == null
                || !(cluster.local || FIXED_LENGTH.contains(slot.schema().family()));
    }

    private void search(Expr.Call call, @Nullable Cluster cluster) throws Declined {
        if (cluster != null && cluster.ranked) {
            return;
        }
        if (!outline.isPortable(call)) {
            throw new Declined(
                    "MATCH … AGAINST across shards",
                    "its relevance depends on all of a table's rows. Use it as a condition of WHERE: IN BOOLEAN MODE,"
                            + " or on InnoDB with an ORDER BY of your own");
        }
        if (cluster == null || !cluster.canEvaluate(outline, call)) {
            throw new Declined(
                    "MATCH … AGAINST in this condition",
                    "the shards cannot apply it, and a gathered column has no index");
        }
        if (cluster.summary == null || !cluster.summary.computes(call)) {
            cluster.searches.add(call);
        }
    }

    /** What takes the place of the stars that would show too much, and of whole rows. */
    private Map<Node, SqlText> stars(String source) throws Declined {
        Predicate<Leaf> hiding = leaf -> {
            Cluster cluster = clusters.of(leaf);
            return cluster != null
                    && !cluster.local
                    && (!cluster.defaults.isEmpty()
                            || !cluster.totals.isEmpty()
                            || !cluster.searches.isEmpty()
                            || !cluster.measures.isEmpty()
                            || cluster.needed.stream()
                                    .anyMatch(slot -> slot.leaf() == leaf
                                            && !slot.schema().visible()));
        };
        Map<Node, SqlText> stars = new HashMap<>();
        for (Block block : outline.blocks) {
            for (Leaf leaf : block.leaves) {
                if (hiding.test(leaf) && Uses.wantsWholeRow(outline, leaf)) {
                    Cluster cluster = Objects.requireNonNull(clusters.of(leaf));
                    stars.putAll(Stars.of(outline, leaf, cluster, Objects.requireNonNull(uses.get(cluster)), hiding));
                } else if (leaf.scan != null
                        && clusters.of(leaf) != null
                        && !Objects.requireNonNull(clusters.of(leaf)).local) {
                    stars.putAll(Stars.typedRows(outline, leaf, source));
                }
            }
        }
        return stars;
    }

    private boolean lendsToGathered(Cluster cluster, Set<Cluster> seen) {
        return seen.add(cluster)
                && links.allEdges().stream()
                        .anyMatch(edge -> edge.source() == cluster
                                && (!edge.target().cluster().local
                                        || lendsToGathered(edge.target().cluster(), seen)));
    }

    /** The columns that are worth an index. */
    private Set<Slot> joined(Cluster cluster, List<Slot> lent) {
        Set<Slot> slots = new HashSet<>(lent);

        Stream.concat(
                        links.allEdges().stream().map(Links.Edge::target),
                        links.probes().stream().map(Probes.Edge::target))
                .filter(target -> target.cluster() == cluster)
                .forEach(target -> Stream.ofNullable(target.slot()).forEach(slots::add));
        for (Expr.Compare compare : Nodes.within(cluster.block().whole(), Expr.Compare.class)) {
            if (compare.operator() == Comparison.EQUAL && !clusters.isAbsorbed(compare)) {
                Stream.of(compare.left(), compare.right())
                        .flatMap(side -> Stream.ofNullable(outline.slot(side)))
                        .forEach(slots::add);
            }
        }
        slots.removeAll(ServerFaults.unindexable(outline));
        if (new TimeKeys(outline).mixesUnnamed()) {
            slots.removeIf(slot -> slot.leaf().scan != null && slot.schema().family() == TypeFamily.TIME);
        }
        return slots;
    }
}
