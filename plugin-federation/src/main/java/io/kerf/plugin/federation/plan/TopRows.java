package io.kerf.plugin.federation.plan;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.SortKey;
import io.kerf.api.sql.Window;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Labels;
import io.kerf.plugin.federation.outline.Leaf;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Page;
import io.kerf.plugin.federation.outline.Partiality;
import io.kerf.plugin.federation.outline.Region;
import io.kerf.plugin.federation.outline.Slot;
import io.kerf.plugin.federation.outline.Types;
import io.kerf.plugin.federation.run.Wire;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Lets each shard send only its first rows. As many as the page has are enough if each gives at least one of the select's,
 * and they settle its order. Otherwise a run takes more and more of them, until a check shows that the page is full.
 *
 * @param keys those at the start of the page's order that the cluster's shards can sort by
 * @param check the select's FROM, WHERE and HAVING; null if there is nothing to check
 */
record TopRows(Page page, List<Page.Key> keys, @Nullable Excerpt check) {

    static @Nullable TopRows of(Outline outline, Clusters clusters, Cluster cluster) {
        Block block = cluster.block();
        Page page = cluster.region == block.root()
                        && !block.hidesNames()
                        && (outline.isRowByRow(block) || onlyCountsRows(outline, cluster))
                ? Page.withAnyTies(outline, block)
                : null;
        if (page == null) {
            return null;
        }
        List<Page.Key> keys = page.keys().stream()
                .takeWhile(key -> canSort(outline, cluster, key))
                .toList();
        boolean settles = new TopRows(page, keys, null).settles();
        if ((keys.isEmpty() && !settles) || (folds(outline, block) && !foldsEachRowApart(outline, cluster))) {
            return null;
        }
        if (settles && keepsEachRow(cluster)) {
            return new TopRows(page, keys, null);
        }
        if (outline.hasWindows(block)) {
            return null;
        }
        List<Node> parts = new ArrayList<>(block.select.from());
        Stream.of(block.select.where(), block.select.having())
                .filter(Objects::nonNull)
                .forEach(parts::add);
        keys.forEach(key -> Stream.ofNullable(key.expr()).forEach(parts::add));
        Excerpt check = Excerpt.of(outline, clusters, parts, List.of());
        return check == null ? null : new TopRows(page, keys, check);
    }

    /** Whether the only windows of its select are {@code COUNT(*) OVER ()}, the total beside a page. */
    private static boolean onlyCountsRows(Outline outline, Cluster cluster) {
        Block block = cluster.block();
        return cluster.isWholeSelect()
                && !folds(outline, block)
                && block.select.distinctOn().isEmpty()
                && outline.hasOnlyWindows(block)
                && cluster.members.stream().allMatch(leaf -> Uses.showsRowOnlyByStars(outline, leaf))
                && outline.windows(block).stream()
                        .allMatch(call -> isTotal(outline, call)
                                && (outline.dialect != Dialect.H2
                                        || block.itemAround(call).stream().noneMatch(Labels::isUnnamed)));
    }

    private static boolean isTotal(Outline outline, Expr.Call call) {
        Window window = Objects.requireNonNull(call.over());
        return call.function().equals("COUNT")
                && call.name().parts().size() == 1
                && call.filter() == null
                && !call.distinct()
                && call.arguments().size() == 1
                && call.arguments().get(0) instanceof Expr.Star star
                && star.table() == null
                && outline.query.text(window.span()).matches("(?i)(OVER)?[\\s()]*");
    }

    /** For a cluster whose shards each have whole groups, and fold them. */
    static @Nullable TopRows ofGroups(Outline outline, Cluster cluster) {
        Block block = cluster.block();
        Page page = block.select.distinct() || !outline.isRowByRow(block) ? null : Page.of(outline, block);
        return page != null && page.keys().stream().allMatch(key -> canSortGroups(outline, cluster, key))
                ? new TopRows(page, page.keys(), null)
                : null;
    }

    private static boolean canSortGroups(Outline outline, Cluster cluster, Page.Key key) {
        Expr expr = key.expr();
        return expr != null
                && key.sort().direction() != SortKey.Direction.USING
                && expr.descendants().stream()
                        .anyMatch(node -> node instanceof Expr.Column || outline.isAggregate(node))
                && cluster.canEvaluate(outline, expr)
                && (outline.dialect != Dialect.MYSQL || !Types.isRounded(expr));
    }

    private static boolean canSort(Outline outline, Cluster cluster, Page.Key key) {
        Expr expr = key.expr();
        if (key.sort().direction() == SortKey.Direction.USING) {
            return false;
        }
        return expr == null
                ? key.slot() != null && cluster.members.contains(key.slot().leaf())
                : !Nodes.hasSubquery(expr)
                        && outline.isOver(expr, cluster.members)
                        && Nodes.within(expr, Expr.Call.class).stream()
                                .noneMatch(call -> call.over() != null || outline.isAggregate(call))
                        && (keepsEachRow(cluster) || !Partiality.mayFail(outline, expr))
                        // MySQL sorts by all the digits of a quotient, or by those that it shows, as its plan has it.
                        && (outline.dialect != Dialect.MYSQL || keepsEachRow(cluster) || !Types.divides(expr));
    }

    /** Other tables may only be left-joined to it. */
    private static boolean keepsEachRow(Cluster cluster) {
        Block block = cluster.block();
        Region root = block.root();
        return cluster.inner().size() == root.leaves.size()
                && cluster.pushed.size() == root.conjuncts.size()
                && root.sharing.isEmpty()
                && block.select.having() == null
                && block.joins.stream().noneMatch(join -> join.kind() == From.Join.Kind.FULL);
    }

    private static boolean folds(Outline outline, Block block) {
        return block.select.distinct() || outline.mayAggregate(block);
    }

    /** Whether GROUP BY or DISTINCT has the table's primary key, so that its rows stand for whole groups. */
    private static boolean foldsEachRowApart(Outline outline, Cluster cluster) {
        Block block = cluster.block();
        Leaf table = cluster.host();
        Select.GroupBy groupBy = block.select.groupBy();
        Expr having = block.select.having();
        List<Slot> grouped = outline.groupSlots(block);
        List<Slot> selected = outline.query.outputs(block.select).orElse(List.of()).stream()
                .flatMap(output -> Stream.ofNullable(outline.slotOf(output, block)))
                .toList();
        if (cluster.members.size() > 1 || (block.select.distinct() && !table.isKey(selected, true))) {
            return false;
        }
        if (groupBy == null) {
            return !outline.mayAggregate(block);
        }
        // The check groups by the key alone.
        boolean checkable = having == null
                || (grouped.size() == groupBy.keys().size()
                        && grouped.stream().allMatch(slot -> slot.leaf() == table)
                        && !outline.isShadowed(block, having)
                        && Nodes.within(having, Expr.Column.class).stream()
                                .allMatch(column -> outline.calls(block).stream()
                                        .anyMatch(call -> outline.isAggregate(call) && Nodes.holds(call, column))));
        return groupBy.plain() && table.isKey(grouped, true) && checkable;
    }

    /** Whether the cluster's rows settle the page's order, so that it does not matter which ties are left behind. */
    boolean settles() {
        return !page.ties() && keys.size() == page.keys().size();
    }

    /** The ORDER BY clause, if there is one. {@code names} spells a column that the query does not. */
    SqlText orderBy(Function<Slot, String> names) {
        List<SqlText> order = keys.stream()
                .map(key -> sorted(
                        key.expr() != null
                                ? ShardSelect.enclosed(key.expr())
                                : SqlText.of(names.apply(Objects.requireNonNull(key.slot()))),
                        key.sort()))
                .toList();
        return SqlText.of(order.isEmpty() ? "" : " ORDER BY ").append(SqlText.join(", ", order));
    }

    static SqlText sorted(SqlText value, SortKey sort) {
        return value.text(sort.direction() == SortKey.Direction.DESCENDING ? " DESC" : "")
                .text(sort.nulls() == SortKey.Nulls.DEFAULT ? "" : " NULLS " + sort.nulls());
    }

    /**
     * Stands for the cluster in the check: the gathered rows that surely precede all that were left behind. A shard that
     * has more has sent a whole batch, so those are the first of one batch's length.
     */
    SqlText sureRows(Cluster cluster, Dialect dialect, int batchBlank) {
        String alias = dialect.quote(cluster.alias());
        SqlText order = orderBy(slot -> cluster.qualified(slot, dialect));
        SqlText batch = SqlText.EMPTY.blank(batchBlank);
        if (settles()) {
            return SqlText.of(" (SELECT * FROM ")
                    .copy(cluster.host().from.span())
                    .append(order)
                    .append(Wire.limit(dialect, batch))
                    .text(") AS " + alias);
        }
        // The count includes a row's ties, of which none may then be missing.
        return SqlText.of(" (SELECT * FROM (SELECT " + alias + ".*, COUNT(*) OVER (")
                .append(order)
                .text(") AS kerf_place FROM ")
                .copy(cluster.host().from.span())
                .text(") AS kerf_placed WHERE kerf_place < ")
                .append(batch)
                .append(Wire.limit(dialect, batch))
                .text(") AS " + alias);
    }

    /** Counts the select's rows, up to the page's end. */
    SqlText count(Outline outline, Cluster cluster, int pageBlank) {
        Select select = cluster.block().select;
        SqlText sql = Objects.requireNonNull(check)
                .with()
                .text("SELECT COUNT(*) FROM (SELECT 1 AS kerf_one FROM ")
                .append(SqlText.join(
                        ", ",
                        select.from().stream()
                                .map(item -> SqlText.EMPTY.copy(item.span()))
                                .toList()));
        if (select.where() != null) {
            sql = sql.text(" WHERE ").append(ShardSelect.enclosed(select.where()));
        }
        if (folds(outline, cluster.block())) {
            sql = sql.text(cluster.host().primaryKey().stream()
                    .map(slot -> cluster.qualified(slot, outline.dialect))
                    .collect(Collectors.joining(", ", " GROUP BY ", "")));
        }
        if (select.having() != null) {
            sql = sql.text(" HAVING ").append(ShardSelect.enclosed(select.having()));
        }
        return sql.append(Wire.limit(outline.dialect, SqlText.EMPTY.blank(pageBlank)))
                .text(") AS kerf_page");
    }
}
