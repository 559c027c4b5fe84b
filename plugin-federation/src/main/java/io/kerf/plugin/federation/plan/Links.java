package io.kerf.plugin.federation.plan;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.bind.BoundQuery;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Comparison;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Equality;
import io.kerf.plugin.federation.outline.Leaf;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.OuterJoins;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Region;
import io.kerf.plugin.federation.outline.Slot;
import io.kerf.plugin.federation.outline.Types;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the comparisons along which one input's keys can narrow another. */
final class Links {
    private static final Set<Comparison> BOUNDS =
            Set.of(Comparison.LESS, Comparison.LESS_OR_EQUAL, Comparison.GREATER, Comparison.GREATER_OR_EQUAL);

    /**
     * The target's rows matter only if it compares in this way with a value of the source's.
     *
     * @param extreme the aggregate of the source's column that it equals, if it is MIN or MAX
     * @param seesNulls whether a NULL on either side matters too
     */
    record Edge(
            Cluster source,
            Slot sourceSlot,
            Expr.@Nullable Call extreme,
            Target target,
            Comparison operator,
            boolean seesNulls) {}

    /** The column of a subquery's table that equals a column of the query around it. */
    record Correlation(Slot slot, Expr outer) {}

    private final Outline outline;
    private final Clusters clusters;
    private final Descent descent;
    private final Set<Edge> edges = new LinkedHashSet<>();
    private final Probes probes;
    private final List<Alternatives> alternatives = new ArrayList<>();

    private Links(Outline outline, Clusters clusters, Descent descent, Probes probes) {
        this.outline = outline;
        this.clusters = clusters;
        this.descent = descent;
        this.probes = probes;
    }

    Links(Outline outline, Clusters clusters, Descent descent) {
        this(outline, clusters, descent, new Probes(outline, clusters));
        if (outline.dialect == Dialect.POSTGRESQL) {
            clusters.eachConjunct(this::correlate);
        }
        clusters.eachConjunct(this::read);
        outline.blocks.forEach(this::readOuterJoins);
        outline.blocks.stream()
                .flatMap(block -> block.regions.stream())
                .forEach(region -> region.sharing.forEach(join -> readShared(join, region)));
        outline.all(Expr.InQuery.class).stream()
                .filter(in -> !clusters.isAbsorbed(in))
                .forEach(this::readMembership);
        clusters.eachConjunct(this::readAlternatives);
    }

    private void readAlternatives(Expr conjunct, Region region) {
        List<List<Expr>> branches = Alternatives.branches(outline, conjunct);
        if (branches.isEmpty() || alternatives.size() >= Alternatives.MOST) {
            return;
        }
        List<Links> found = new ArrayList<>();
        for (List<Expr> branch : branches) {
            Links own = new Links(outline, clusters, descent, new Probes(outline, clusters));
            branch.forEach(part -> own.read(part, region));
            // What holds in every branch is sent once.
            own.edges.removeAll(edges);
            found.add(own);
        }
        for (Cluster cluster : clusters.in(region.block)) {
            if (cluster.region == region && !cluster.local) {
                Alternatives.of(outline, cluster, conjunct instanceof Expr.Or ? branches : List.of(), found)
                        .ifPresent(alternatives::add);
            }
        }
    }

    List<Alternatives> alternatives() {
        return alternatives;
    }

    /** With those that hold in only one branch of a condition. */
    List<Edge> allEdges() {
        return Stream.concat(
                        edges.stream(),
                        alternatives.stream()
                                .flatMap(each -> each.branches().stream())
                                .flatMap(branch -> branch.edges().stream()))
                .toList();
    }

    /** Where a side has to be there, the join's condition holds in the rows of the other side too. */
    private void readOuterJoins(Block block) {
        for (Region region : block.regions) {
            if (region.parent == null || !OuterJoins.isRequired(outline, region)) {
                continue;
            }
            Region other = region.opposite == null ? region.parent : region.opposite;
            (region.opposite == null ? region.conjuncts : region.fullJoin)
                    .stream()
                            .filter(conjunct -> !clusters.isAbsorbed(conjunct) && !Nodes.hasSubquery(conjunct))
                            .forEach(conjunct -> read(conjunct, other));
        }
    }

    Set<Edge> edges() {
        return edges;
    }

    List<Probes.Edge> probes() {
        // A probe is a statement of its own, in which the server would make indexes again.
        return new TimeKeys(outline).mixesUnnamed() ? List.of() : probes.edges();
    }

    private void read(Expr conjunct, Region region) {
        Equality.of(outline, conjunct)
                .forEach(equality -> readValue(equality.one(), Comparison.EQUAL, equality.other(), region));
        if (conjunct instanceof Expr.Compare compare && BOUNDS.contains(compare.operator())) {
            readValue(compare.left(), compare.operator(), compare.right(), region);
            readValue(compare.right(), compare.operator().swapped(), compare.left(), region);
        } else if (conjunct instanceof Expr.Compare compare && compare.operator() == Comparison.NULL_SAFE_EQUAL) {
            readNullSafe(compare.left(), compare.right(), region);
            readNullSafe(compare.right(), compare.left(), region);
        } else if (conjunct instanceof Expr.Between between && !between.negated() && comparesInPairs(between)) {
            readValue(between.value(), Comparison.GREATER_OR_EQUAL, between.low(), region);
            readValue(between.value(), Comparison.LESS_OR_EQUAL, between.high(), region);
        } else if (conjunct instanceof Expr.InQuery in && !in.negated()) {
            readSubquery(in.value(), Comparison.EQUAL, in.query(), region, true);
        } else if (conjunct instanceof Expr.Quantified any
                && !any.all()
                && (any.operator() == Comparison.EQUAL
                        || (BOUNDS.contains(any.operator()) && !(any.value() instanceof Expr.Row)))
                && any.source() instanceof Expr.Subquery subquery) {
            readSubquery(any.value(), any.operator(), subquery.query(), region, any.operator() == Comparison.EQUAL);
        } else if (conjunct instanceof Expr.Operation exists
                && exists.operator().equals("EXISTS")
                && exists.operands().get(0) instanceof Expr.Subquery subquery) {
            Block inner = outline.block(subquery.query());
            if (inner != null && !outline.mayAggregate(inner)) {
                Equality.in(outline, inner.root()).stream()
                        .filter(equality -> !Nodes.hasSubquery(equality.other()))
                        .forEach(equality -> readValue(equality.one(), Comparison.EQUAL, equality.other(), region));
            }
        }
    }

    /** Only where no outer join adds NULLs to either. */
    private void readNullSafe(Expr value, Expr other, Region region) {
        Slot source = outline.slot(other);
        if (source != null && source.leaf().scan != null && source.leaf().region.encloses(region)) {
            List<Descent.End> ends = descent.from(outline.slot(value), region).stream()
                    .filter(Descent.End::unchanged)
                    .toList();
            add(
                    descent.targets(ends),
                    Comparison.EQUAL,
                    outline.query.column(other).orElse(null),
                    null,
                    true);
        }
    }

    /** MySQL compares all three as one type. */
    private boolean comparesInPairs(Expr.Between between) {
        List<Expr> all = List.of(between.value(), between.low(), between.high());
        List<ColumnSchema> types = all.stream()
                .flatMap(expr ->
                        outline.query.column(expr).map(BoundColumn::column).or(() -> Types.of(outline, expr)).stream())
                .toList();
        return outline.dialect != Dialect.MYSQL
                || (types.size() == 3
                        && types.stream().allMatch(type -> Types.alike(types.get(0), type, outline.dialect)));
    }

    private void readValue(Expr value, Comparison operator, Expr other, Region region) {
        if (other instanceof Expr.Subquery subquery && (operator == Comparison.EQUAL || !(value instanceof Expr.Row))) {
            readSubquery(value, operator, subquery.query(), region, false);
        } else if (other instanceof Expr.Subquery subquery) {
            readFirstOfRow(Equality.parts(value).get(0), operator, subquery.query(), region);
        } else {
            List<Target> targets = descent.targets(value, region);
            add(targets, operator, outline.query.column(other).orElse(null), null, false);
            targets.forEach(target -> probes.addValue(target, operator, other, region));
        }
    }

    /** From {@code (a, b) < (SELECT x, y …)} follows {@code a <= x}. */
    private void readFirstOfRow(Expr first, Comparison operator, Query query, Region region) {
        BoundQuery.Output output = query.body() instanceof Select select ? outline.output(select, 0) : null;
        boolean below = operator == Comparison.LESS || operator == Comparison.LESS_OR_EQUAL;
        add(
                descent.targets(first, region),
                below ? Comparison.LESS_OR_EQUAL : Comparison.GREATER_OR_EQUAL,
                output == null ? null : output.column(),
                null,
                false);
    }

    /** {@code any} is false for a scalar subquery, which has to fail if it has a second row. */
    private void readSubquery(Expr value, Comparison operator, Query query, Region region, boolean any) {
        Block inner = outline.block(query);
        List<Expr> values = Equality.parts(value);
        List<BoundQuery.Output> outputs =
                inner == null ? List.of() : outline.query.outputs(inner.select).orElse(List.of());
        for (int i = 0; outputs.size() == values.size() && i < values.size(); i++) {
            List<Target> outer = descent.targets(values.get(i), region);
            Expr item = outputs.get(i).item().expr();
            if (item instanceof Expr.Call call
                    && outline.isAggregate(call)
                    && Summary.extremeOf(outline, call) != null) {
                add(
                        outer,
                        operator,
                        outline.query.column(call.arguments().get(0)).orElse(null),
                        call,
                        false);
            } else {
                add(outer, operator, outputs.get(i).column(), null, false);
            }
        }
        for (int i = 0; any && i < values.size(); i++) {
            Expr asked = values.get(i);
            List<Target> listed = listed(query, i);
            add(listed, outline.query.column(asked).orElse(null));
            listed.forEach(target -> probes.addValue(target, Comparison.EQUAL, asked, region));
        }
        if (values.size() == 1) {
            descent.targets(values.get(0), region).forEach(target -> probes.addList(target, operator, query));
        }
    }

    /** A column of a subquery's result. */
    private List<Target> listed(Query query, int position) {
        Block block = outline.block(query);
        if (block == null
                || block.select.items().stream().anyMatch(item -> item.expr().expands())
                || position >= block.select.items().size()
                || block.select.items().get(position).expr() instanceof Expr.Column) {
            return descent.targets(descent.into(query, position));
        }
        return block.limit() == null && !outline.mayAggregate(block) && outline.isRowByRow(block)
                ? descent.targets(block.select.items().get(position).expr(), block.root())
                : List.of();
    }

    /** NOT IN, and IN where it is no conjunct: of the list only those values count that are asked for, and NULL. */
    private void readMembership(Expr.InQuery in) {
        Slot asked = outline.slot(in.value());
        Block block = outline.blockAround(in);
        if (asked == null || block == null || asked.leaf().scan == null || asked.leaf().region != block.root()) {
            return;
        }
        List<Descent.End> ends = descent.into(in.query(), 0).stream()
                .filter(Descent.End::unchanged)
                .toList();
        // An aggregate over no rows, or a rollup, makes NULLs of its own.
        boolean asksAsGathered = !block.isEvaluated(in) || !outline.mayAggregate(block);
        if (asksAsGathered && (in.negated() || block.root().conjuncts.stream().noneMatch(conjunct -> conjunct == in))) {
            add(
                    descent.targets(ends),
                    Comparison.EQUAL,
                    outline.query.column(in.value()).orElse(null),
                    null,
                    true);
        }
    }

    /** Only where each side is made of tables, of which just one has the column. */
    private void readShared(From.Join join, Region region) {
        List<Leaf> leaves = region.block.leaves.stream()
                .filter(leaf -> Nodes.holds(join, leaf.from))
                .toList();
        if (region.block.hidesNames() || leaves.stream().anyMatch(leaf -> leaf.columns.isEmpty())) {
            return;
        }
        List<String> names = join.natural()
                ? leaves.stream()
                        .flatMap(leaf -> leaf.slots().stream())
                        .map(Slot::name)
                        .distinct()
                        .toList()
                : join.using().stream().map(Identifier::name).toList();
        for (String name : names) {
            List<Slot> both =
                    leaves.stream().flatMap(leaf -> leaf.named(name).stream()).toList();
            if (join.natural() && !isCommon(join, both)) {
                continue;
            }
            for (int i = 0; both.size() == 2 && i < 2; i++) {
                Slot source = both.get(1 - i);
                add(
                        descent.targets(descent.from(both.get(i), region)),
                        new BoundColumn(source.leaf().table(), source.schema()));
            }
        }
    }

    /** Whether a natural join surely pairs these. */
    private static boolean isCommon(From.Join join, List<Slot> slots) {
        return slots.size() == 2
                && slots.get(0).name().equals(slots.get(1).name())
                && slots.stream().allMatch(slot -> slot.schema().visible())
                && Nodes.holds(join.left(), slots.get(0).leaf().from)
                && Nodes.holds(join.right(), slots.get(1).leaf().from);
    }

    private void add(List<Target> targets, @Nullable BoundColumn origin) {
        add(targets, Comparison.EQUAL, origin, null, false);
    }

    private void add(
            List<Target> targets,
            Comparison operator,
            @Nullable BoundColumn origin,
            Expr.@Nullable Call extreme,
            boolean seesNulls) {
        if (origin == null) {
            return;
        }
        for (Cluster source : clusters.reading(origin.table())) {
            source.members.stream()
                    .filter(leaf -> origin.table().equals(leaf.scan))
                    .map(leaf -> new Slot(leaf, leaf.columns.indexOf(origin.column())))
                    .flatMap(slot -> targets.stream()
                            .filter(target -> target.cluster() != source
                                    && (Types.alike(target.schema(), origin.column(), outline.dialect)
                                            || (operator == Comparison.EQUAL
                                                    && !seesNulls
                                                    && Types.findsEquals(
                                                            target.schema(), origin.column(), outline.dialect))))
                            .map(target -> new Edge(source, slot, extreme, target, operator, seesNulls)))
                    .forEach(edges::add);
        }
    }

    /** Only for types whose equal values have one text. */
    private void correlate(Expr conjunct, Region region) {
        for (Equality equality : Equality.of(outline, conjunct)) {
            Descent.End target = descent.from(outline.slot(equality.one()), region).stream()
                    .findFirst()
                    .orElse(null);
            Slot outer = outline.slot(equality.other());
            ColumnSchema theirs = outline.query
                    .column(equality.other())
                    .map(BoundColumn::column)
                    .orElse(null);
            if (target == null || outer == null || theirs == null) {
                continue;
            }
            Cluster cluster = target.cluster();
            ColumnSchema own = target.slot().schema();
            if (!Nodes.holds(region.block.whole(), outer.leaf().from)
                    && cluster.block() == region.block
                    && !cluster.local
                    && cluster.correlation == null
                    && theirs.family() == own.family()
                    && Types.alike(own, theirs, outline.dialect)
                    && own.family() != TypeFamily.DECIMAL
                    && target.slot().isExact(outline.dialect)) {
                cluster.correlation = new Correlation(target.slot(), equality.other());
            }
        }
    }
}
