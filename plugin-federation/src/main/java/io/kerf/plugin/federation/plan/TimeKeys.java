package io.kerf.plugin.federation.plan;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.bind.BoundQuery;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Comparison;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Declined;
import io.kerf.plugin.federation.outline.Equality;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Slot;
import io.kerf.plugin.federation.outline.Types;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * MariaDB indexes gathered rows by itself. A number that is no valid time equals the time 0 in a scan, but not in a search of
 * such an index.
 */
record TimeKeys(Outline outline) {

    /** The values that must not be keys, since a TIME is equated with a number. */
    List<Expr> unkeyed(Clusters clusters) throws Declined {
        List<Expr> sides = outline.all(Expr.class).stream()
                .filter(expr -> !clusters.isAbsorbed(expr))
                .flatMap(TimeKeys::equated)
                .filter(pair -> mixes(
                        pair.stream().flatMap(side -> familyOf(side).stream()).toList()))
                .flatMap(List::stream)
                // A BIT gets no index, and would compare otherwise as a function's result.
                .filter(side -> familyOf(side).orElseThrow() != TypeFamily.OTHER)
                .toList();
        if (sides.stream().anyMatch(Expr::expands) || outline.blocks.stream().anyMatch(TimeKeys::sharesMixed)) {
            throw new Declined(
                    "a TIME that USING, NATURAL or a star equates with a number",
                    "the answer would depend on the plan. Name both columns");
        }
        return sides;
    }

    private static boolean sharesMixed(Block block) {
        return block.select.fromItems().stream()
                .anyMatch(item -> item instanceof From.Join join
                        && sharedNames(join, block)
                                .anyMatch(name -> mixes(block.leaves.stream()
                                        .filter(leaf -> Nodes.holds(join, leaf.from))
                                        .flatMap(leaf -> leaf.named(name).stream())
                                        .map(slot -> slot.schema().family())
                                        .toList())));
    }

    private static Stream<String> sharedNames(From.Join join, Block block) {
        return join.natural()
                ? block.leaves.stream().flatMap(leaf -> leaf.slots().stream()).map(Slot::name)
                : join.using().stream().map(Identifier::name);
    }

    private static boolean mixes(List<TypeFamily> families) {
        return families.contains(TypeFamily.TIME)
                && families.stream().anyMatch(family -> family.isNumber() || family == TypeFamily.OTHER);
    }

    private Optional<TypeFamily> familyOf(Expr side) {
        Block block = side.expands() ? outline.blockAround(side) : null;
        Optional<BoundColumn> column = block == null
                ? outline.query.column(side)
                : Optional.ofNullable(outline.output(block.select, 0)).map(BoundQuery.Output::column);
        boolean varies = !Nodes.within(side, Expr.Column.class).isEmpty();
        return column.map(BoundColumn::column)
                .or(() -> varies ? Types.of(outline, side) : Optional.empty())
                .map(ColumnSchema::family);
    }

    private static Stream<List<Expr>> equated(Expr expr) {
        if (expr instanceof Expr.InQuery in) {
            return pairs(in.value(), items(in.query()));
        }
        if (expr instanceof Expr.Quantified any && any.source() instanceof Expr.Subquery list) {
            return pairs(any.value(), items(list.query()));
        }
        return expr instanceof Expr.Compare compare
                        && (compare.operator() == Comparison.EQUAL || compare.operator() == Comparison.NULL_SAFE_EQUAL)
                ? pairs(compare.left(), Equality.parts(compare.right()))
                : Stream.empty();
    }

    private static List<Expr> items(Query query) {
        return query.body() instanceof Select select
                ? select.items().stream().map(Select.Item::expr).toList()
                : List.of();
    }

    private static Stream<List<Expr>> pairs(Expr value, List<Expr> others) {
        List<Expr> parts = Equality.parts(value);
        return IntStream.range(0, Math.min(parts.size(), others.size()))
                .mapToObj(i -> List.of(parts.get(i), others.get(i)));
    }
}
