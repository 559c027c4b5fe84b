package io.kerf.plugin.federation.plan;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.merge.FixedDoubles;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.SortKey;
import io.kerf.plugin.federation.outline.Averages;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Labels;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Partiality;
import io.kerf.plugin.federation.outline.Slot;
import io.kerf.plugin.federation.outline.Types;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Searches for the {@link Summary} of one cluster. */
record Folding(Outline outline, Cluster cluster, Block block, Uses uses, boolean weighs) {
    /** Each has the clauses searched anew. For the expressions past these, the shards group by their columns. */
    private static final int MOST_KEYS = 16;

    private static final Pattern BUILDS_JSON = Pattern.compile("JSON_(OBJECT.*|ARRAY.*|SET|INSERT|REPLACE)");

    boolean ignoresDuplicates() {
        if (block.select.having() != null || outline.hasWindows(block)) {
            return false;
        }
        Node parent = block.query == null || block.limit() != null ? null : outline.parent(block.query);
        return block.select.distinct()
                || outline.isExistence(block)
                || isInDistinctUnion()
                || parent instanceof Expr.InQuery
                || (parent instanceof Expr.Subquery
                        && outline.parent(parent) instanceof Expr.Quantified any
                        && any.source().equals(parent));
    }

    /** Only a limit on the way would count its rows. */
    private boolean isInDistinctUnion() {
        return outline.upFrom(block.select)
                .takeWhile(node -> node instanceof QueryBody && !(node instanceof Query query && query.limit() != null))
                .filter(node -> node instanceof QueryBody.SetOperation operation
                        && !(operation.all() && operation.operator() == QueryBody.SetOperation.Operator.UNION))
                .findFirst()
                .filter(node -> !((QueryBody.SetOperation) node).all())
                .isPresent();
    }

    /** Those that the shards compute in parts; null if one that stays needs every row. */
    @Nullable
    List<Expr.Call> aggregates() {
        List<Expr.Call> split = new ArrayList<>();
        for (Expr.Call call : outline.calls(block)) {
            if (!outline.isAggregate(call)) {
                continue;
            }
            if (call.name().parts().size() == 1 && canSplit(call)) {
                split.add(call);
            } else if (!Summary.ignoresRepeats(outline, block, call)) {
                return null;
            }
        }
        return split;
    }

    boolean canSplit(Expr.Call call) {
        String function = call.function();
        if (call.distinct()
                || call.arguments().size() != 1
                || !call.orderBy().isEmpty()
                || !(Summary.ADDED.contains(function)
                        || Summary.IDEMPOTENT.contains(function)
                        || Variance.hasParts(outline, call))) {
            return false;
        }
        Expr argument = call.arguments().get(0);
        boolean constant = Nodes.within(call, Expr.Column.class).isEmpty();
        if (Nodes.hasSubquery(call)
                || outline.isShadowed(block, call)
                || !(constant || outline.isOver(call, cluster.members))
                || (argument instanceof Expr.Star star && star.table() != null)
                || !keepsLabel(call)
                || mayFailInVain(call)
                || (Summary.IDEMPOTENT.contains(function)
                        && Summary.storedExtremeOf(outline, call) == null
                        && (!Types.hasPlainCollation(outline, call) || becomesJson(call)))) {
            return false;
        }
        // Where an outer join finds no row, only a column is sure to be NULL.
        if (cluster.region != block.root()
                && (call.filter() != null || !(argument instanceof Expr.Column || argument instanceof Expr.Star))) {
            return false;
        }
        return switch (outline.dialect) {
            case POSTGRESQL -> true;
            // The type of its average is unlike that of any quotient.
            case H2 -> !function.equals("AVG");
            // A quotient has more digits within the server than it shows, and a part would lose them.
            case MYSQL ->
                function.equals("COUNT")
                        || (!Types.divides(call)
                                && !FixedDoubles.mayRound(outline.query, call, true)
                                && (!function.equals("AVG")
                                        || (Averages.staysExact(outline, block, call) && !isFractionalTime(argument))));
        };
    }

    /** As a number it has only the decimals that its value needs, and these decide the digits of an average. */
    private boolean isFractionalTime(Expr value) {
        return outline.query
                .column(value)
                .filter(found -> found.column().type().matches("(?i)(date)?time(stamp)?\\([1-6].*"))
                .isPresent();
    }

    /** Whether the shards might fail on a row that the select leaves out. */
    private boolean mayFailInVain(Expr expr) {
        return !cluster.isWholeSelect() && Partiality.mayFail(outline, expr);
    }

    /** MySQL writes a condition's value as true or false, and computed JSON without quotes. No gathered column does that. */
    private boolean becomesJson(Expr value) {
        return outline.dialect == Dialect.MYSQL
                && outline.all(Expr.Call.class).stream()
                        .anyMatch(call -> BUILDS_JSON.matcher(call.function()).matches() && !Nodes.holds(value, call));
    }

    /** Whether the select's labels can be kept when this expression is replaced. */
    boolean keepsLabel(Expr replaced) {
        return keepsLabel(outline, block, replaced);
    }

    static boolean keepsLabel(Outline outline, Block block, Expr replaced) {
        return block.itemAround(replaced).stream().filter(Labels::isUnnamed).allMatch(item -> switch (outline.dialect) {
            case MYSQL -> true;
            case POSTGRESQL ->
                Labels.of(item, outline.dialect) != null
                        || !Labels.namesakes(item.expr()).contains(replaced);
            case H2 -> block.query != null && outline.parent(block.query) instanceof Expr;
        });
    }

    List<Summary.Key> keys(List<Expr.Call> aggregates) {
        List<Summary.Key> keys = new ArrayList<>();
        for (Expr key : cluster.region == block.root() ? block.groupKeys() : List.<Expr>of()) {
            Expr expr = outline.meaning(block, key, false);
            if (expr != null
                    && keys.size() < MOST_KEYS
                    && canCompute(expr)
                    && keys.stream()
                            .noneMatch(known -> known.places().stream().anyMatch(place -> Nodes.holds(place, expr)))) {
                keys.add(new Summary.Key(expr, new ArrayList<>()));
                keys.forEach(each -> each.places().clear());
                block.evaluated().forEach(clause -> findPlaces(clause, keys, aggregates));
            }
        }
        keys.removeIf(key -> key.places().isEmpty());
        return keys.stream().anyMatch(new Totals(outline, block)::tellFromColumn) ? List.of() : keys;
    }

    private boolean canCompute(Expr expr) {
        return !(expr instanceof Expr.Column || expr instanceof Expr.Row)
                && !Nodes.hasSubquery(expr)
                && outline.isOver(expr, cluster.members)
                && !outline.isShadowed(block, expr)
                && Types.hasPlainCollation(outline, expr)
                && !mayFailInVain(expr)
                && !becomesJson(expr)
                && !FixedDoubles.mayCollapse(outline.query, expr)
                && !(outline.dialect == Dialect.MYSQL
                        && (Types.divides(expr)
                                || !Nodes.within(expr, Expr.Collate.class).isEmpty()))
                && Nodes.within(expr, Expr.Call.class).stream()
                        .noneMatch(call -> call.over() != null
                                || outline.traits(call).aggregate()
                                || outline.traits(call).returnsRows());
    }

    private void findPlaces(Node node, List<Summary.Key> keys, List<Expr.Call> aggregates) {
        if (node instanceof Query || outline.isAggregate(node)) {
            return;
        }
        for (Summary.Key key : keys) {
            if (node instanceof Expr expr
                    && expr.getClass() == key.expr().getClass()
                    && outline.query.same(expr, key.expr())
                    && !outline.isShadowed(block, expr)
                    && keepsLabel(expr)) {
                key.places().add(expr);
                return;
            }
        }
        node.children().forEach(child -> findPlaces(child, keys, aggregates));
    }

    @Nullable
    Summary with(List<Expr.Call> aggregates) {
        Summary byExpressions = with(keys(aggregates), aggregates);
        return byExpressions != null ? byExpressions : with(List.of(), aggregates);
    }

    @Nullable
    Summary with(List<Summary.Key> keys, List<Expr.Call> aggregates) {
        Set<Node> replaced = Nodes.setOf(aggregates);
        keys.forEach(key -> replaced.addAll(key.places()));
        Set<Slot> computedFrom = keys.stream()
                .flatMap(key -> Nodes.within(key.expr(), Expr.Column.class).stream())
                .flatMap(column -> Stream.ofNullable(outline.slot(column)))
                .collect(Collectors.toSet());
        List<Slot> grouped = outline.groupSlots(block);
        Set<Slot> columns = new LinkedHashSet<>();
        for (Expr.Column use : uses.names()) {
            Slot slot = Objects.requireNonNull(outline.slot(use));
            boolean label = outline.parent(use) instanceof SortKey
                    && block.orderBy().stream().anyMatch(key -> key.expr().equals(use))
                    && Uses.isLabel(outline, block, use);
            if (label || outline.upFrom(use).anyMatch(replaced::contains)) {
                continue;
            }
            // The final query could not match what is left of a key with the column that replaces the rest.
            if ((computedFrom.contains(slot) && !grouped.contains(slot) && block.isEvaluated(use))
                    || !canGroupBy(slot, use, grouped)) {
                return null;
            }
            columns.add(slot);
        }
        boolean whole = hasWholeGroups(columns, keys, grouped);
        // Groups of one row are no fewer, unless HAVING or a limit then drops some.
        if (cluster.members.size() == 1 && cluster.host().isKey(columns, false) && !whole && !weighs) {
            return null;
        }
        return new Summary(List.copyOf(columns), keys, aggregates, whole, weighs);
    }

    /** A group keeps one of its equal values, so this use must not tell them apart. */
    private boolean canGroupBy(Slot slot, Expr.Column use, List<Slot> grouped) {
        Slot stored = outline.stored(use);
        if (stored == null) {
            return !becomesJson(use) && isOnlyGrouped(slot, use, grouped);
        }
        if (stored.isExact(outline.dialect)) {
            return true;
        }
        TypeFamily family = stored.schema().family();
        if (family == TypeFamily.OTHER
                || stored.schema().type().toLowerCase(Locale.ROOT).contains("large object")) {
            return false;
        }
        Node parent = outline.parent(use);
        if (parent instanceof Expr.Compare compare
                && family == TypeFamily.TEXT
                && stored.schema().precision() > 0
                && stored.schema().precision() <= 255) {
            Optional<BoundColumn> other =
                    outline.query.column(compare.left().equals(use) ? compare.right() : compare.left());
            if (other.isPresent() && Types.alike(stored.schema(), other.get().column(), outline.dialect)) {
                return true;
            }
        }
        return isOnlyGrouped(slot, use, grouped);
    }

    private boolean isOnlyGrouped(Slot slot, Expr.Column use, List<Slot> grouped) {
        Node parent = outline.parent(use);
        if (!block.isEvaluated(use)) {
            return false;
        }
        if (!outline.mayAggregate(block)) {
            return block.select.distinct()
                    && block.itemAround(use).filter(item -> item.equals(parent)).isPresent();
        }
        Optional<Expr.Call> around =
                outline.callsAround(block, use).filter(outline::isAggregate).reduce((inner, outer) -> outer);
        if (around.isPresent()) {
            return around.get().arguments().contains(use);
        }
        return grouped.contains(slot)
                && block.groupKeys().stream()
                        .map(key -> outline.meaning(block, key, false))
                        .allMatch(key -> key != null && (key.equals(use) || !Nodes.holds(key, use)));
    }

    private boolean hasWholeGroups(Set<Slot> columns, List<Summary.Key> keys, List<Slot> grouped) {
        Expr having = block.select.having();
        Select.GroupBy groupBy = block.select.groupBy();
        return groupBy != null
                && groupBy.plain()
                && keys.isEmpty()
                && cluster.isWholeSelect()
                && grouped.size() == groupBy.keys().size()
                && columns.equals(Set.copyOf(grouped))
                && (having == null || (!outline.isShadowed(block, having) && cluster.canEvaluate(outline, having)))
                && cluster.fragment.keepsTogether(groupBy.keys().stream()
                        .flatMap(key -> Stream.ofNullable(outline.meaning(block, key, false)))
                        .toList());
    }
}
