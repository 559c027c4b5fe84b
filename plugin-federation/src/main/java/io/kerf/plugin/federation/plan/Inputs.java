package io.kerf.plugin.federation.plan;

import io.kerf.api.bind.TableScan;
import io.kerf.api.place.Distribution;
import io.kerf.api.rewrite.Edits;
import io.kerf.api.rewrite.SqlText;
import io.kerf.plugin.federation.outline.Equality;
import io.kerf.plugin.federation.outline.Idleness;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Slot;
import io.kerf.plugin.federation.outline.Types;
import io.kerf.plugin.federation.run.Input;
import io.kerf.plugin.federation.run.Probe;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns the shipments of one layout into the inputs that a run gathers.
 *
 * @param source where the query is finished
 * @param editor how it is edited for that
 * @param blanks gives out the blanks of the final query
 */
record Inputs(
        Outline outline,
        Links links,
        List<Shipment> shipments,
        String source,
        List<TableScan> kept,
        Consumer<Edits> editor,
        IntSupplier blanks) {

    Input of(Shipment shipment) throws SQLException {
        Cluster cluster = shipment.cluster;
        List<Input.Link> inbound = new ArrayList<>();

        Tests tests = new Tests();
        inbound.addAll(links(cluster, links.edges(), links.probes(), target -> target(target, tests)));
        for (Alternatives alternatives : links.alternatives()) {
            if (alternatives.cluster() == cluster) {
                List<SqlText> branches = new ArrayList<>();
                for (Alternatives.Branch branch : alternatives.branches()) {
                    List<SqlText> parts = new ArrayList<>(branch.own());
                    inbound.addAll(
                            links(cluster, branch.edges(), branch.probes(), target -> tests.add(target, true, parts)));
                    branches.add(parts.isEmpty() ? SqlText.of("1 = 1") : SqlText.join(" AND ", parts));
                }
                tests.all.add(
                        SqlText.of("(").append(SqlText.join(" OR ", branches)).text(")"));
            }
        }
        ShardSelect select = new ShardSelect(outline.dialect, cluster, shipment.items, tests.all);
        return new Input(
                cluster.tables(),
                shipment.items.stream().map(ShardSelect.Item::column).toList(),
                cluster.fragment.prepare(select.fetch()),
                cluster.fragment.prepare(select.count()),
                !cluster.pushed.isEmpty() || !cluster.implied.isEmpty(),
                !tests.all.isEmpty(),
                cluster.top == null ? null : cluster.top.page().rows(),
                check(cluster),
                inbound,
                keyed(cluster).map(Distribution.Keyed::partitioner).orElse(null),
                Guesses.of(outline, cluster),
                Idleness.of(outline, cluster.region),
                shipment.blank,
                cluster.correlation == null ? -1 : cluster.needed.indexOf(cluster.correlation.slot()),
                cluster.ranked ? List.copyOf(cluster.fullText) : null,
                cluster.host().from.span().start());
    }

    /** The conditions of an input that a run completes. */
    private static final class Tests {
        final List<SqlText> all = new ArrayList<>();
        private int next = Input.TARGETS;

        Input.Target add(Target target, boolean alternative, List<SqlText> conjuncts) {
            int blank = next;
            next += 2;
            conjuncts.add(SqlText.of("(")
                    .blank(blank)
                    .append(target.sql())
                    .blank(blank + 1)
                    .text(")"));
            return new Input.Target("", blank, target.schema(), null, alternative);
        }
    }

    private List<Input.Link> links(
            Cluster cluster,
            Collection<Links.Edge> edges,
            List<Probes.Edge> probes,
            Function<Target, Input.Target> targets)
            throws SQLException {
        List<Input.Link> inbound = new ArrayList<>();
        for (Links.Edge edge : edges) {
            int lender = edge.target().cluster() == cluster ? indexOf(edge.source()) : -1;
            int column = lender < 0 ? -1 : shipments.get(lender).position(edge);
            if (column >= 0) {
                inbound.add(new Input.Link(
                        new Input.Lent(lender, column),
                        targets.apply(edge.target()),
                        edge.operator(),
                        edge.seesNulls()));
            }
        }
        for (Probes.Edge edge : probes) {
            if (edge.target().cluster() == cluster) {
                Input.Origin origin =
                        new Input.Computed(probe(edge.excerpt(), edits -> {}, edge.sql()), edge.rounded());
                inbound.add(new Input.Link(origin, targets.apply(edge.target()), edge.operator(), false));
            }
        }
        return inbound;
    }

    /** An expression is added to the tests. */
    private Input.Target target(Target target, Tests tests) {
        Slot slot = target.slot();
        if (slot != null) {
            return new Input.Target(
                    target.cluster().sql(slot, outline.dialect),
                    -1,
                    target.schema(),
                    shardingColumn(target.cluster(), slot),
                    false);
        }
        return tests.add(target, false, tests.all);
    }

    private Input.@Nullable Check check(Cluster cluster) throws SQLException {
        TopRows top = cluster.top;
        if (top == null || top.check() == null) {
            return null;
        }
        int batch = blanks.getAsInt();
        int page = blanks.getAsInt();
        Probe probe = probe(
                top.check(),
                edits -> edits.replace(cluster.host().from.span(), top.sureRows(cluster, outline.dialect, batch)),
                top.count(outline, cluster, page));
        return new Input.Check(probe, !top.settles(), batch, page);
    }

    private Probe probe(Excerpt excerpt, Consumer<Edits> more, SqlText sql) throws SQLException {
        return new Probe(
                outline.route.finish(source, kept, editor.andThen(more), sql),
                excerpt.clusters().stream().map(this::indexOf).toList());
    }

    private static Optional<Distribution.Keyed> keyed(Cluster cluster) {
        return cluster.fragment.driver().map(driver ->
                (Distribution.Keyed) driver.placement().distribution());
    }

    /** The driver's sharding column that a column is, or that the shards equate it with. */
    private @Nullable String shardingColumn(Cluster cluster, Slot slot) {
        Stream<Slot> equated = Stream.concat(
                        cluster.pushed.stream(),
                        slot.leaf().region == cluster.region ? Stream.empty() : slot.leaf().region.conjuncts.stream())
                .flatMap(conjunct -> Equality.of(outline, conjunct).stream())
                .filter(equality -> slot.equals(outline.slot(equality.one())))
                .flatMap(equality -> Stream.ofNullable(outline.slot(equality.other())));
        List<String> placing = keyed(cluster).map(Distribution.Keyed::columns).orElse(List.of());
        return Stream.concat(Stream.of(slot), equated)
                .filter(each -> cluster.fragment
                        .driver()
                        .filter(driver -> driver.equals(each.leaf().scan))
                        .isPresent())
                .filter(each -> Types.alike(each.schema(), slot.schema(), outline.dialect))
                .map(each -> each.schema().name())
                .filter(name -> placing.stream().anyMatch(name::equalsIgnoreCase))
                .findFirst()
                .orElse(null);
    }

    private int indexOf(Cluster cluster) {
        return shipments.stream().map(shipment -> shipment.cluster).toList().indexOf(cluster);
    }
}
