package io.kerf.plugin.federation.outline;

import io.kerf.api.bind.BoundQuery;
import io.kerf.api.run.Operand;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Limit;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.SortKey;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The order and the limit by which only a select's first rows matter: its own, or those of a UNION ALL or a derived table
 * that does no more than pass its rows on.
 *
 * @param rows a Long, or anything else where the run's values do not tell
 * @param ties whether the rows that sort like its last one belong to it too
 */
public record Page(List<Key> keys, Operand rows, boolean ties) {

    /** A sort key as an expression of the select, or as a column that a star gives. It has neither if that is not sure. */
    public record Key(
            SortKey sort, @Nullable Expr expr, @Nullable Slot slot) {}

    /** The same by the positions of a result's columns, where -1 is not sure. */
    private record Imposed(List<SortKey> sorts, List<Integer> positions, Operand rows) {}

    /** Only one without ties, whose length is known. */
    public static @Nullable Page of(Outline outline, Block block) {
        Page page = withAnyTies(outline, block);
        return page == null || page.ties ? null : page;
    }

    public static @Nullable Page withAnyTies(Outline outline, Block block) {
        if (block.isSortedOutside() || outline.countsAllRows) {
            return null;
        }
        if (block.limit() != null) {
            Operand rows = rows(outline, block.limit());
            return rows == null
                    ? null
                    : new Page(
                            block.orderBy().stream()
                                    .map(sort -> own(outline, block, sort))
                                    .toList(),
                            rows,
                            block.limit().withTies());
        }
        Imposed imposed = imposedOn(outline, block.select);
        return imposed == null
                ? null
                : new Page(
                        IntStream.range(0, imposed.sorts().size())
                                .mapToObj(i -> at(
                                        outline,
                                        block,
                                        imposed.sorts().get(i),
                                        imposed.positions().get(i)))
                                .toList(),
                        imposed.rows(),
                        false);
    }

    private static Key own(Outline outline, Block block, SortKey sort) {
        Expr expr = outline.meaning(block, sort.expr(), true);
        return expr == null
                ? at(outline, block, sort, ordinal(outline, sort))
                : new Key(sort, expr, outline.slot(expr));
    }

    private static Key at(Outline outline, Block block, SortKey sort, int position) {
        BoundQuery.Output output = outline.output(block.select, position);
        if (output == null) {
            return new Key(sort, null, null);
        }
        Expr expr = output.item().expr();
        return new Key(sort, expr instanceof Expr.Star ? null : expr, outline.slotOf(output, block));
    }

    private static int ordinal(Outline outline, SortKey sort) {
        return sort.expr() instanceof Expr.Literal literal && outline.query.constant(literal) instanceof Integer ordinal
                ? ordinal - 1
                : -1;
    }

    private static @Nullable Imposed imposedOn(Outline outline, QueryBody body) {
        Node parent = outline.parent(body);
        if (parent instanceof QueryBody.SetOperation union) {
            Imposed above = union.operator() == QueryBody.SetOperation.Operator.UNION && union.all()
                    ? imposedOn(outline, union)
                    : null;
            return above == null
                    ? null
                    : new Imposed(
                            above.sorts(),
                            above.positions().stream()
                                    .map(at -> Unions.keepsValues(outline, union, at) ? at : -1)
                                    .toList(),
                            above.rows());
        }
        if (parent instanceof Query query && query.limit() == null) {
            return query.orderBy().isEmpty() ? imposedOn(outline, query) : null;
        }
        if (parent instanceof Query query) {
            Limit limit = Objects.requireNonNull(query.limit());
            Operand rows = limit.withTies() ? null : rows(outline, limit);
            return rows == null
                    ? null
                    : new Imposed(
                            query.orderBy(),
                            query.orderBy().stream()
                                    .map(sort -> position(outline, body, sort))
                                    .toList(),
                            rows);
        }
        Block outer = outline.soleReader(body);
        return outer == null ? null : passedOn(outline, outer);
    }

    private static @Nullable Imposed passedOn(Outline outline, Block outer) {
        Page page = outer.select.where() == null
                        && !outer.select.distinct()
                        && !outline.mayAggregate(outer)
                        && outline.isRowByRow(outer)
                ? of(outline, outer)
                : null;
        return page == null
                ? null
                : new Imposed(
                        page.keys().stream().map(Key::sort).toList(),
                        page.keys().stream()
                                .map(key -> key.slot() != null && key.slot().leaf() == outer.leaves.get(0)
                                        ? key.slot().position()
                                        : -1)
                                .toList(),
                        page.rows());
    }

    /** The column of a set operation that a key means. */
    private static int position(Outline outline, QueryBody body, SortKey sort) {
        if (!(sort.expr() instanceof Expr.Column column) || column.table() != null) {
            return ordinal(outline, sort);
        }
        List<BoundQuery.Output> outputs = Unions.operands(body).get(0) instanceof Select first
                ? outline.query.outputs(first).orElse(List.of())
                : List.of();
        int[] named = IntStream.range(0, outputs.size())
                .filter(i ->
                        column.name().name().equalsIgnoreCase(outputs.get(i).name()))
                .toArray();
        return named.length == 1 ? named[0] : -1;
    }

    private static @Nullable Operand rows(Outline outline, Limit limit) {
        Optional<Operand> count = limit.count() != null
                ? outline.query.operand(limit.count())
                : limit.oneRow() ? Optional.of(run -> 1) : Optional.empty();
        Optional<Operand> offset =
                limit.offset() == null ? Optional.of(run -> 0) : outline.query.operand(limit.offset());
        if (limit.percent() || count.isEmpty() || offset.isEmpty()) {
            return null;
        }
        Operand taken = count.get();
        Operand skipped = offset.get();
        return run -> sum(taken.value(run), skipped.value(run));
    }

    private static Object sum(@Nullable Object count, @Nullable Object offset) {
        if (count instanceof Number one && offset instanceof Number other && isPlain(one) && isPlain(other)) {
            return one.longValue() + other.longValue();
        }
        return Operand.UNKNOWN;
    }

    private static boolean isPlain(Number number) {
        return (number instanceof Integer || number instanceof Long)
                && number.longValue() >= 0
                && number.longValue() <= Integer.MAX_VALUE;
    }
}
