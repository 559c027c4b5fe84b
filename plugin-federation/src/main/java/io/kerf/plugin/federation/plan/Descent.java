package io.kerf.plugin.federation.plan;

import io.kerf.api.bind.BoundQuery;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.With;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Leaf;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Partiality;
import io.kerf.plugin.federation.outline.Region;
import io.kerf.plugin.federation.outline.Slot;
import io.kerf.plugin.federation.outline.Types;
import io.kerf.plugin.federation.outline.Unions;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Follows a column down through derived tables to the table whose rows may be dropped if a condition on it fails. */
final class Descent {
    private final Outline outline;
    private final Clusters clusters;
    /** PostgreSQL moves no condition into these, so users put them before one that fails on the rows that they drop. */
    private final boolean hasFences;

    /**
     * Where a column has led.
     *
     * @param unchanged whether any condition carries over: no outer join adds NULLs on the way, and no grouping blurs
     *     values. Otherwise only a comparison with a value of its type does
     */
    record End(Cluster cluster, Slot slot, boolean unchanged) {
        End unchangedIf(boolean further) {
            return new End(cluster, slot, unchanged && further);
        }
    }

    Descent(Outline outline, Clusters clusters) {
        this.outline = outline;
        this.clusters = clusters;
        hasFences = outline.dialect == Dialect.POSTGRESQL
                && (outline.all(With.Cte.class).stream().anyMatch(With.Cte::materialized)
                        || outline.all(QueryBody.SetOperation.class).stream()
                                .anyMatch(each -> each.operator() == QueryBody.SetOperation.Operator.EXCEPT));
    }

    /** For a column that a conjunct of the region names: one end for each operand of a union that it leads through. */
    List<End> from(@Nullable Slot slot, Region region) {
        if (slot == null || !region.encloses(slot.leaf().region)) {
            return List.of();
        }
        Leaf leaf = slot.leaf();
        if (leaf.scan != null) {
            Cluster cluster = clusters.of(leaf);
            return cluster == null || cluster.hasFewRows() || cluster.ranked
                    ? List.of()
                    : List.of(new End(cluster, slot, cluster.region == region));
        }
        Query query = outline.soleQuery(leaf);
        return query == null
                ? List.of()
                : into(query, slot.position()).stream()
                        .map(end -> end.unchangedIf(leaf.region == region))
                        .toList();
    }

    /** For a column of a query's result. */
    List<End> into(QueryBody body, int position) {
        if (body instanceof Query query) {
            return query.limit() == null && outline.isPortable(query) ? into(query.body(), position) : List.of();
        }
        if (body instanceof QueryBody.SetOperation operation) {
            boolean keepsEach = operation.all() && operation.operator() == QueryBody.SetOperation.Operator.UNION;
            return Unions.keepsValues(outline, operation, position)
                    ? operation.operands().stream()
                            .flatMap(operand -> into(operand, position).stream())
                            .map(end -> end.unchangedIf(Unions.keepsType(outline, operation, position)
                                    && (keepsEach || end.slot().isExact(outline.dialect))))
                            .toList()
                    : List.of();
        }
        Block block = outline.blockOf(body);
        return block == null ? List.of() : into(block, position);
    }

    private List<End> into(Block block, int position) {
        BoundQuery.Output output = outline.output(block.select, position);
        Slot slot = output == null ? null : slotOf(output, block, position);
        boolean windows = outline.hasWindows(block);
        if (windows && !dividesWindows(block, slot)) {
            return List.of();
        }
        boolean folds = outline.mayAggregate(block);
        Select.GroupBy groupBy = block.select.groupBy();
        if (folds
                && (groupBy == null
                        || !groupBy.plain()
                        || slot == null
                        || !outline.groupSlots(block).contains(slot))) {
            return List.of();
        }
        return from(slot, block.root()).stream()
                .map(end -> end.unchangedIf(
                        end.slot().isExact(outline.dialect) || !(folds || windows || block.select.distinct())))
                .toList();
    }

    /** Whether rows that differ in a column never see each other, so that some of its values can be dropped first. */
    private boolean dividesWindows(Block block, @Nullable Slot slot) {
        Predicate<Expr> isIt = key -> slot != null && slot.equals(outline.slot(key));
        List<Expr> distinct = block.select.distinctOn();
        return outline.hasOnlyWindows(block)
                && outline.windows(block).stream().allMatch(call -> outline.partitionOf(block, call).stream()
                        .anyMatch(isIt))
                && (distinct.isEmpty()
                        || distinct.stream()
                                .flatMap(key -> Stream.ofNullable(outline.meaning(block, key, true)))
                                .anyMatch(isIt));
    }

    /** A lone star over a derived table has its columns in their places. */
    private @Nullable Slot slotOf(BoundQuery.Output output, Block block, int position) {
        boolean passes = output.item().expr() instanceof Expr.Star star
                && star.table() == null
                && block.select.items().size() == 1
                && block.leaves.size() == 1
                && block.leaves.get(0).scan == null;
        return passes ? new Slot(block.leaves.get(0), position) : outline.slotOf(output, block);
    }

    /** Hands each condition on the columns of a derived table to the cluster that they come from. */
    void pushFilters() {
        clusters.eachConjunct(this::push);
    }

    private void push(Expr conjunct, Region region) {
        Slot first = Nodes.within(conjunct, Expr.Column.class).stream()
                .findFirst()
                .map(outline::slot)
                .orElse(null);
        if (first != null && first.leaf().scan == null && outline.isOver(conjunct, List.of(first.leaf()))) {
            move(conjunct, region).forEach((cluster, sql) -> cluster.implied.add(sql));
        }
    }

    /** For a value that a conjunct of the region compares with another. */
    List<Target> targets(Expr value, Region region) {
        if (value instanceof Expr.Column) {
            return targets(from(outline.slot(value), region));
        }
        ColumnSchema type = Types.of(outline, value).orElse(null);
        return type == null || !outline.isPortable(value) || Partiality.mayFail(outline, value)
                ? List.of()
                : move(value, region).entrySet().stream()
                        .map(moved -> new Target(moved.getKey(), null, moved.getValue(), type))
                        .toList();
    }

    List<Target> targets(List<End> ends) {
        return ends.stream()
                .map(end -> new Target(
                        end.cluster(),
                        end.slot(),
                        SqlText.of(end.cluster().sql(end.slot(), outline.dialect)),
                        end.slot().schema()))
                .toList();
    }

    /** An expression as the shards can evaluate it, for each cluster that has all its columns. */
    private Map<Cluster, SqlText> move(Expr expr, Region region) {
        List<Expr.Column> columns =
                new ArrayList<>(Nodes.hasSubquery(expr) ? List.of() : Nodes.within(expr, Expr.Column.class));
        columns.sort(Comparator.comparingInt(column -> column.span().start()));
        Map<Cluster, SqlText> moved = new LinkedHashMap<>();
        int from = expr.span().start();
        boolean stays = hasFences && !expr.onlyCompares();
        for (Expr.Column column : columns) {
            Map<Cluster, SqlText> longer = new LinkedHashMap<>();
            for (End end : from(outline.slot(column), region)) {
                SqlText before = column.equals(columns.get(0)) ? SqlText.of("(") : moved.get(end.cluster());
                if (before != null && end.unchanged() && (!stays || end.slot().equals(outline.slot(column)))) {
                    longer.put(
                            end.cluster(),
                            before.copy(new Span(from, column.span().start()))
                                    .text(end.cluster().sql(end.slot(), outline.dialect)));
                }
            }
            moved = longer;
            from = column.span().end();
        }
        Span rest = new Span(from, expr.span().end());
        moved.replaceAll((cluster, sql) -> sql.copy(rest).text(")"));
        return moved;
    }
}
