package io.kerf.plugin.federation.plan;

import io.kerf.api.bind.BoundQuery;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.run.Operand;
import io.kerf.api.sql.Comparison;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.SortKey;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Leaf;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Page;
import io.kerf.plugin.federation.outline.Slot;
import io.kerf.plugin.federation.outline.Types;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Lets each shard send only the first rows of each partition, where no others are wanted. A row's rank on its shard is
 * at most that among all rows, so the final query finds the same rows at the wanted ranks, and the others beyond them.
 *
 * @param rank the window function, as the shards compute it
 * @param most the highest rank that matters
 */
record Ranks(SqlText rank, SqlText most) {
    private static final Set<String> FUNCTIONS = Set.of("ROW_NUMBER", "RANK", "DENSE_RANK");

    static @Nullable Ranks of(Outline outline, Cluster cluster) {
        Block block = cluster.block();
        if (!cluster.isWholeSelect()
                || (block.select.distinct() && block.select.distinctOn().isEmpty())
                || outline.mayAggregate(block)
                || !outline.hasOnlyWindows(block)) {
            return null;
        }
        List<Expr.Call> windows = outline.windows(block);
        if (!block.select.distinctOn().isEmpty()) {
            return windows.isEmpty() ? ofDistinctOn(outline, cluster) : null;
        }
        if (windows.size() != 1 || !canRank(outline, cluster, windows.get(0))) {
            return null;
        }
        Expr.Call call = windows.get(0);
        SqlText most = filtered(outline, block, call)
                .or(() -> paged(outline, block, call))
                .orElse(null);
        return most == null ? null : new Ranks(SqlText.EMPTY.copy(call.span()), most);
    }

    private static boolean canRank(Outline outline, Cluster cluster, Expr.Call call) {
        return FUNCTIONS.contains(call.function())
                && !outline.traits(call).stored()
                && Objects.requireNonNull(call.over()).base() == null
                && sortsAlike(outline, cluster, call)
                && Nodes.within(call, Expr.Column.class).stream()
                        .filter(column -> column.table() == null)
                        .allMatch(
                                column -> cluster.block().aliased(column.name().name()).stream()
                                        .allMatch(item -> outline.query.same(item.expr(), column)));
    }

    /** MySQL sorts by all the digits of a quotient, or by those that it shows, as its plan has it. */
    private static boolean sortsAlike(Outline outline, Cluster cluster, Expr expr) {
        return cluster.canEvaluate(outline, expr)
                && Nodes.within(expr, SortKey.class).stream()
                        .noneMatch(key -> key.expr().mayBePosition())
                && (outline.dialect != Dialect.MYSQL || !Types.divides(expr));
    }

    /** The bound that the query around it sets. */
    private static Optional<SqlText> filtered(Outline outline, Block block, Expr.Call call) {
        Leaf reader = block.query == null || block.limit() != null ? null : outline.reader(block.query);
        Predicate<Expr> isRank = name -> {
            Slot slot = outline.slot(name);
            BoundQuery.Output output =
                    slot == null || slot.leaf() != reader ? null : outline.output(block.select, slot.position());
            return output != null && output.item().expr().equals(call);
        };
        return Stream.ofNullable(reader)
                .flatMap(leaf -> leaf.region.conjuncts.stream())
                .flatMap(conjunct -> Stream.ofNullable(upperBound(conjunct, isRank)))
                .filter(bound -> bound.descendants().stream().allMatch(Ranks::isArithmetic))
                .map(ShardSelect::enclosed)
                .findFirst();
    }

    private static @Nullable Expr upperBound(Expr conjunct, Predicate<Expr> isRank) {
        Set<Comparison> below = Set.of(Comparison.EQUAL, Comparison.LESS, Comparison.LESS_OR_EQUAL);
        if (conjunct instanceof Expr.Compare compare) {
            if (isRank.test(compare.left()) && below.contains(compare.operator())) {
                return compare.right();
            }
            return isRank.test(compare.right())
                            && below.contains(compare.operator().swapped())
                    ? compare.left()
                    : null;
        }
        return conjunct instanceof Expr.Between between && !between.negated() && isRank.test(between.value())
                ? between.high()
                : null;
    }

    private static boolean isArithmetic(Node node) {
        return node instanceof Expr.Literal
                || node instanceof Expr.Parameter
                || (node instanceof Expr.Operation operation
                        && operation.operator().matches("[-+*]"));
    }

    /** The end of a page that is sorted by the rank, or as the rank is. */
    private static Optional<SqlText> paged(Outline outline, Block block, Expr.Call call) {
        Page page = Page.of(outline, block);
        if (page == null || page.keys().isEmpty() || !(startsWith(page, call) || followsWindow(outline, page, call))) {
            return Optional.empty();
        }
        Operand rows = page.rows();
        return Optional.of(SqlText.EMPTY.value(run -> rows.value(run) instanceof Long most ? most : Long.MAX_VALUE));
    }

    private static boolean startsWith(Page page, Expr.Call call) {
        Page.Key first = page.keys().get(0);
        return call.equals(first.expr()) && first.sort().direction() == SortKey.Direction.ASCENDING;
    }

    /** ROW_NUMBER cuts through ties, among which a further key would choose. */
    private static boolean followsWindow(Outline outline, Page page, Expr.Call call) {
        List<SortKey> order = Objects.requireNonNull(call.over()).orderBy();
        int further = page.keys().size() - order.size();
        return (further == 0 || (further > 0 && !call.function().equals("ROW_NUMBER")))
                && IntStream.range(0, order.size()).allMatch(i -> {
                    Page.Key key = page.keys().get(i);
                    return key.expr() != null
                            && outline.query.same(key.expr(), order.get(i).expr())
                            && key.sort().direction() != SortKey.Direction.USING
                            && key.sort().direction() == order.get(i).direction()
                            && key.sort().nulls() == order.get(i).nulls();
                });
    }

    private static @Nullable Ranks ofDistinctOn(Outline outline, Cluster cluster) {
        Block block = cluster.block();
        List<Expr> keys = Stream.concat(
                        block.select.distinctOn().stream(),
                        block.orderBy().stream().map(SortKey::expr))
                .flatMap(key -> Stream.ofNullable(outline.meaning(block, key, true)))
                .filter(key -> outline.isOver(key, cluster.members) && sortsAlike(outline, cluster, key))
                .toList();
        int grouping = block.select.distinctOn().size();
        if (outline.dialect != Dialect.POSTGRESQL
                || keys.size() < grouping + block.orderBy().size()
                || block.orderBy().stream().anyMatch(key -> key.direction() == SortKey.Direction.USING)) {
            return null;
        }
        List<SqlText> order = IntStream.range(grouping, keys.size())
                .mapToObj(i -> TopRows.sorted(
                        ShardSelect.enclosed(keys.get(i)), block.orderBy().get(i - grouping)))
                .toList();
        return new Ranks(
                SqlText.of("pg_catalog.row_number() OVER (PARTITION BY ")
                        .append(SqlText.join(
                                ", ",
                                keys.stream()
                                        .limit(grouping)
                                        .map(ShardSelect::enclosed)
                                        .toList()))
                        .text(order.isEmpty() ? "" : " ORDER BY ")
                        .append(SqlText.join(", ", order))
                        .text(")"),
                SqlText.of("1"));
    }
}
