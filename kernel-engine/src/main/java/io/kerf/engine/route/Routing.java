package io.kerf.engine.route;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.place.ShardSelector;
import io.kerf.api.place.ShardSet;
import io.kerf.api.run.Execution;
import io.kerf.api.schema.DataNode;
import io.kerf.engine.bind.Facts;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plugin.Returned;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Selects the shards for each run of one statement. It is part of a cached plan. */
public final class Routing {
    /** A plan keeps no more shards than this, so that a cache holds many plans also for tables of thousands of nodes. */
    public static final int KEPT_SHARDS = 128;

    private final Sources sources;
    private final List<Scan> scans;
    /** The length of a shard's array of nodes. The tables may be only some of the statement's. */
    private final int width;

    private final List<Scan> sharded;
    private final @Nullable Colocation colocation;

    /** With a colocation only the driver's, and else one for each sharded table. */
    private final ShardSelector[] selectors;

    /** The sources that have every table that is not sharded, the default one first. */
    private final List<Source> common;

    private final Selection unsharded;
    private final ConcurrentMap<List<Integer>, Selection.Shard> kept = new ConcurrentHashMap<>();
    private final AtomicInteger ids = new AtomicInteger();

    private final int driverNodes;

    // Filled as runs need them, unless the driver has too many nodes. A race only computes an equal, immutable value
    // twice.
    private final @Nullable Selection[] byDriverNode;
    private @Nullable Selection everywhere;

    /** {@code drivers} are the tables that may drive a run over several shards, in order of preference. */
    public Routing(List<Scan> scans, List<Scan> drivers, Sources sources, Source defaultSource) throws SQLException {
        this.sources = sources;
        this.scans = scans;
        this.width = scans.stream().mapToInt(Scan::index).max().orElse(-1) + 1;
        this.sharded = scans.stream().filter(scan -> scan.keyed() != null).toList();
        this.colocation = firstProof(drivers, sharded);
        List<Scan> selecting = colocation == null ? sharded : List.of(colocation.driver());
        this.selectors = new ShardSelector[selecting.size()];
        for (int i = 0; i < selectors.length; i++) {
            Scan scan = selecting.get(i);
            selectors[i] = Returned.selector(Objects.requireNonNull(scan.keyed()), scan.condition());
        }
        this.driverNodes =
                colocation == null ? 0 : colocation.driver().placement().nodes().size();
        this.byDriverNode = new Selection[driverNodes > KEPT_SHARDS ? 0 : driverNodes];
        this.common = Stream.concat(Stream.of(defaultSource), sources.logical().stream())
                .distinct()
                .filter(source -> scans.stream().allMatch(scan -> scan.keyed() != null || nodeOn(scan, source) >= 0))
                .toList();
        this.unsharded =
                common.isEmpty() || !sharded.isEmpty() ? differentSources() : shard(common.get(0), new int[width]);
    }

    private static @Nullable Colocation firstProof(List<Scan> drivers, List<Scan> sharded) {
        for (Scan driver : drivers) {
            Colocation proof = sharded.contains(driver) ? Colocation.prove(driver, sharded) : null;
            if (proof != null) {
                return proof;
            }
        }
        return null;
    }

    /** Whether a table could drive runs over several shards. */
    public boolean canDrive(Scan scan) {
        return sharded.contains(scan) && Colocation.prove(scan, sharded) != null;
    }

    /** The table that drives runs over several shards, if one is proven to. */
    public @Nullable Scan driver() {
        return colocation == null ? null : colocation.driver();
    }

    /** The nodes of the driver that a run selects; position 0 if there is no driver. */
    public ShardSet driverNodes(Execution execution) throws SQLException {
        return colocation == null ? ShardSet.of(0) : selected(0, execution);
    }

    private ShardSet selected(int table, Execution execution) throws SQLException {
        return Returned.by(selectors[table], "select", selectors[table].select(execution));
    }

    /** The shard on a source that has a whole copy of each table; null if it has not. */
    public Selection.@Nullable Shard on(Source source) {
        return sharded.isEmpty() && common.contains(source) ? shard(source, new int[width]) : null;
    }

    /** Whether every run goes whole to one shard. */
    public boolean alwaysOneShard() {
        return unsharded instanceof Selection.Shard;
    }

    /** Why joined rows cannot be found shard by shard; null if they can. */
    public @Nullable String obstacle() {
        if (sharded.isEmpty()) {
            return differentSources().reason();
        }
        if (colocation == null) {
            return sharded.size() == 1
                    ? "sharded table " + sharded.get(0).table()
                            + " is read in a subquery, a CTE, a set operation or the optional side of an outer join, where each shard would see only its own rows"
                    : "the rows of " + names(sharded)
                            + " that have to meet may lie on different shards: they are not all joined on matching sharding keys";
        }
        return null;
    }

    /** Whether some run may find a shard that lacks one of the unsharded tables. */
    public boolean mayBeApart() {
        return colocation == null
                || !colocation.driver().placement().nodes().stream().allMatch(node -> common.stream()
                        .anyMatch(source -> source.name().equals(node.source())));
    }

    public boolean keepsTogether(Set<BoundColumn> columns, Facts facts) {
        return colocation != null && colocation.keepsTogether(columns, facts);
    }

    /** The hot path. */
    public Selection select(Execution execution) throws SQLException {
        if (colocation == null) {
            return selectors.length == 0 ? unsharded : selectEach(execution);
        }
        ShardSet selected = selected(0, execution);
        if (selected.size() == 1) {
            return at(selected.first());
        }
        if (selected.size() == 0) {
            // No row can match, but a database still gives the labels, the aggregates of nothing and the errors.
            return any();
        }
        if (selected.size() != byDriverNode.length || selected.home() >= 0) {
            return scatter(selected);
        }
        Selection all = everywhere;
        if (all == null) {
            all = scatter(selected);
            everywhere = all;
        }
        return all;
    }

    private Selection scatter(ShardSet selected) throws SQLException {
        Selection.Shard[] shards = new Selection.Shard[selected.size()];
        int count = 0;
        for (int node = selected.first(); node >= 0; node = selected.next(node)) {
            if (!(at(node) instanceof Selection.Shard shard)) {
                return at(node);
            }
            shards[count++] = shard;
        }
        return new Selection.Scatter(
                List.of(shards), selected.home() < 0 ? null : (Selection.Shard) at(selected.home()));
    }

    /** The shard for a node of the driver, unless its source lacks another table. */
    public Selection at(int driverNode) throws SQLException {
        if (driverNode >= byDriverNode.length) {
            return compute(driverNode);
        }
        Selection known = byDriverNode[driverNode];
        if (known == null) {
            known = compute(driverNode);
            byDriverNode[driverNode] = known;
        }
        return known;
    }

    private Selection compute(int driverNode) throws SQLException {
        Colocation proof = Objects.requireNonNull(colocation);
        Source source =
                sources.get(proof.driver().placement().nodes().get(driverNode).source());
        if (!common.contains(source)) {
            return differentSources();
        }
        int[] nodes = new int[width];
        for (Scan scan : scans) {
            nodes[scan.index()] = scan.keyed() == null ? nodeOn(scan, source) : proof.nodeOf(scan, driverNode);
        }
        return new Selection.Shard(source, nodes, driverNode);
    }

    /** Without a proof, the statement can still go whole to a source that has the one selected node of each table. */
    private Selection selectEach(Execution execution) throws SQLException {
        int[] nodes = new int[width];
        for (int i = 0; i < selectors.length; i++) {
            ShardSet selected = selected(i, execution);
            if (selected.size() > 1) {
                return new Selection.Apart(Objects.requireNonNull(obstacle()));
            }
            nodes[sharded.get(i).index()] = selected.first();
        }
        return together(nodes);
    }

    /** Any shard that has all tables, for a run whose rows do not matter. */
    public Selection any() {
        int[] nodes = new int[width];
        Arrays.fill(nodes, -1);
        return together(nodes);
    }

    /** A node of -1 leaves the choice open. */
    private Selection together(int[] chosen) {
        for (Source source : common) {
            int[] nodes = chosen.clone();
            boolean there = true;
            for (Scan scan : sharded) {
                int node = nodes[scan.index()] < 0 ? nodeOn(scan, source) : nodes[scan.index()];
                there &=
                        node >= 0 && scan.placement().nodes().get(node).source().equals(source.name());
                nodes[scan.index()] = node;
            }
            if (there) {
                return shard(source, nodes);
            }
        }
        return differentSources();
    }

    /** One shard for each copy of a replicated table; null if a source with a copy lacks another table, or one is sharded. */
    public @Nullable List<Selection.Shard> copies(Scan replicated) throws SQLException {
        List<Selection.Shard> shards = new ArrayList<>();
        for (DataNode node : replicated.placement().nodes()) {
            Source source = sources.get(node.source());
            if (!sharded.isEmpty() || !common.contains(source)) {
                return null;
            }
            shards.add(shard(source, new int[width]));
        }
        return shards;
    }

    /** Completes the nodes of the sharded tables with those of the others. Its id follows those of the driver's nodes. */
    private Selection.Shard shard(Source source, int[] nodes) {
        List<Integer> key = new ArrayList<>(List.of(source.index()));
        for (Scan scan : scans) {
            if (scan.keyed() == null) {
                nodes[scan.index()] = nodeOn(scan, source);
            }
            key.add(nodes[scan.index()]);
        }
        return ids.get() < KEPT_SHARDS
                ? kept.computeIfAbsent(
                        key, absent -> new Selection.Shard(source, nodes, driverNodes + ids.getAndIncrement()))
                : kept.getOrDefault(key, new Selection.Shard(source, nodes, -1));
    }

    private static int nodeOn(Scan scan, Source source) {
        List<DataNode> nodes = scan.placement().nodes();
        return IntStream.range(0, nodes.size())
                .filter(i -> nodes.get(i).source().equals(source.name()))
                .findFirst()
                .orElse(-1);
    }

    /** The selection of a run whose tables share no source. */
    public Selection.Apart differentSources() {
        return new Selection.Apart("the rows of "
                + names(scans.stream().filter(scan -> !scan.replicated()).toList()) + " lie on different data sources");
    }

    private static String names(List<Scan> scans) {
        return scans.stream().map(Scan::table).distinct().collect(Collectors.joining(", "));
    }
}
