package io.kerf.plugin.federation.plan;

import io.kerf.api.rewrite.Edits;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.With;
import io.kerf.plugin.federation.outline.Averages;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Labels;
import io.kerf.plugin.federation.outline.Leaf;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Partiality;
import io.kerf.plugin.federation.outline.Slot;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Lets one cluster of a view that joins across shards fold its rows for the select that aggregates the view. The view passes
 * the parts on as further columns, and has NULL for those of the cluster that are then no longer read.
 *
 * @param reader the view, as a derived table or a CTE
 * @param aggregates those of the reader's select that the shards compute in parts
 * @param conditions those of that select that the shards apply in its place
 * @param unread the items that become NULL
 */
record Passage(
        Outline outline,
        Cluster cluster,
        Leaf reader,
        List<Expr.Call> aggregates,
        List<Expr> conditions,
        List<Select.Item> unread) {
    /** Null if the select around the cluster's does not aggregate it, or has an aggregate that needs each of its rows. */
    static @Nullable Passage of(Outline outline, Cluster cluster) {
        Block view = cluster.block();
        Leaf reader = view.query == null ? null : outline.reader(view.query);
        if (reader == null
                || outline.dialect == Dialect.H2
                || cluster.region != view.root()
                || !onlyJoins(outline, view)
                || !readsByName(outline, reader)) {
            return null;
        }
        Block outer = reader.region.block;
        Passage passage =
                new Passage(outline, cluster, reader, new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
        for (Expr.Call call : outline.calls(outer)) {
            if (outline.isAggregate(call) && passage.canSplit(call)) {
                passage.aggregates.add(call);
            } else if (outline.isAggregate(call) && !Summary.ignoresRepeats(outline, outer, call)) {
                return null;
            }
        }
        outer.root().conjuncts.stream().filter(passage::canApply).forEach(passage.conditions::add);
        Set<Select.Item> read = Nodes.setOf(Nodes.within(outer.whole(), Expr.Column.class).stream()
                .filter(name -> Stream.concat(passage.aggregates.stream(), passage.conditions.stream())
                        .noneMatch(gone -> Nodes.holds(gone, name)))
                .flatMap(name -> Stream.ofNullable(passage.item(name)))
                .toList());
        view.select.items().stream()
                .filter(item -> !read.contains(item) && passage.isOwn(item.expr()))
                .forEach(passage.unread::add);
        return passage.aggregates.isEmpty() ? null : passage;
    }

    /** Whether each joined row is one of its own, and each of its columns has a name that only the reader uses. */
    private static boolean onlyJoins(Outline outline, Block view) {
        return !outline.mayAggregate(view)
                && !view.select.distinct()
                && view.limit() == null
                && view.orderBy().isEmpty()
                && outline.isRowByRow(view)
                && Nodes.within(view.select, Expr.Column.class).stream().allMatch(name -> outline.slot(name) != null)
                && view.select.items().stream().allMatch(item -> !item.expr().expands() && !Labels.isUnnamed(item));
    }

    private static boolean readsByName(Outline outline, Leaf reader) {
        Block outer = reader.region.block;
        From.Alias alias = reader.from.alias();
        With.Cte cte = reader.from instanceof From.Table table ? outline.cte(table) : null;
        return outer.leaves.size() == 1
                && (alias == null ? cte != null : alias.columns().isEmpty())
                && (cte == null || cte.columns().isEmpty())
                && Summary.mayFold(outline, outer, new Uses(List.of(), List.of()))
                && !Uses.wantsWholeRow(outline, reader)
                && Nodes.within(outer.whole(), Expr.Column.class).stream()
                        .allMatch(name -> outline.slot(name) != null || outline.isAliasWithin(outer.whole(), name));
    }

    /** The item of the view that a name stands for. */
    private Select.@Nullable Item item(Expr name) {
        Slot slot = outline.slot(name);
        return slot == null || slot.leaf() != reader
                ? null
                : cluster.block().select.items().get(slot.position());
    }

    private boolean isOwn(Expr value) {
        return !Nodes.hasSubquery(value) && outline.isOver(value, cluster.members);
    }

    private boolean isOwnColumn(Expr name) {
        Select.Item item = item(name);
        return item != null && item.expr() instanceof Expr.Column && isOwn(item.expr());
    }

    private boolean isOwnNumber(Expr value) {
        if (value instanceof Expr.Operation operation) {
            return operation.operator().matches("[-+*]")
                    && operation.operands().stream().allMatch(this::isOwnNumber);
        }
        Select.Item item = item(value);
        return item == null
                ? value instanceof Expr.Literal && Weights.isExact(outline, value)
                : isOwn(item.expr()) && Weights.isExact(outline, item.expr());
    }

    private boolean canSplit(Expr.Call call) {
        Block outer = reader.region.block;
        if (call.name().parts().size() > 1
                || call.distinct()
                || call.filter() != null
                || !call.orderBy().isEmpty()
                || call.arguments().size() != 1
                || outline.isShadowed(outer, call)
                || !Folding.keepsLabel(outline, outer, call)) {
            return false;
        }
        Expr value = call.arguments().get(0);
        return switch (call.function()) {
            case "COUNT" -> value instanceof Expr.Star || isOwnColumn(value) || isOwnNumber(value);
            case "SUM" -> isOwnNumber(value);
            case "AVG" ->
                isOwnNumber(value) && (outline.dialect != Dialect.MYSQL || Averages.staysExact(outline, outer, call));
            case "MIN", "MAX" ->
                isOwnColumn(value)
                        && value instanceof Expr.Column name
                        && outline.stored(name) != null
                        && DerivedColumns.canMove(outline, name, Objects.requireNonNull(outline.slot(name)));
            default -> false;
        };
    }

    private boolean canApply(Expr conjunct) {
        return outline.isOver(conjunct, List.of(reader))
                && !Nodes.hasSubquery(conjunct)
                && !Partiality.mayFail(outline, conjunct)
                && !ZeroDates.areTestedIn(outline, conjunct)
                && Nodes.within(conjunct, Expr.Column.class).stream().allMatch(this::isOwnColumn);
    }

    /** What the view still reads of the cluster. */
    Uses remaining(Uses uses) {
        return new Uses(
                uses.names().stream()
                        .filter(name -> unread.stream().noneMatch(item -> Nodes.holds(item, name)))
                        .toList(),
                uses.unsure());
    }

    /** A stretch of an aggregate or a condition, with the view's items in place of their names. */
    SqlText onShards(Expr within, Span stretch) {
        SqlText sql = SqlText.EMPTY;
        int from = stretch.start();
        for (Expr.Column name : Nodes.within(within, Expr.Column.class).stream()
                .sorted(Comparator.comparingInt(each -> each.span().start()))
                .toList()) {
            sql = sql.copy(new Span(from, name.span().start()))
                    .append(ShardSelect.enclosed(
                            Objects.requireNonNull(item(name)).expr()));
            from = name.span().end();
        }
        return sql.copy(new Span(from, stretch.end()));
    }

    /** {@code parts} are the names of the input's columns that the view has to pass on. */
    void edit(List<String> parts, Edits edits) {
        Dialect dialect = outline.dialect;
        conditions.forEach(conjunct -> edits.replace(conjunct.span(), SqlText.of("(1 = 1)")));
        unread.forEach(item -> edits.replace(
                item.span(),
                SqlText.of(" NULL AS " + dialect.quote(Objects.requireNonNull(Labels.of(item, dialect))))));
        List<Select.Item> items = cluster.block().select.items();
        parts.forEach(name -> edits.append(
                items.get(items.size() - 1).span(),
                SqlText.of(", " + dialect.quote(cluster.alias()) + "." + dialect.quote(name))));
    }
}
