package io.kerf.engine.merge;

import io.kerf.api.merge.Cell;
import io.kerf.api.merge.MergePlan;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.SortKey;
import io.kerf.api.sql.Span;
import io.kerf.engine.merge.rows.Fold;
import io.kerf.engine.merge.rows.GroupedRows;
import io.kerf.engine.merge.rows.Groups;
import io.kerf.engine.merge.rows.KeyValue;
import io.kerf.engine.merge.rows.Measure;
import io.kerf.engine.merge.rows.MergedRows;
import io.kerf.engine.merge.rows.Ordering;
import io.kerf.engine.merge.rows.Page;
import io.kerf.engine.merge.rows.RankedGroups;
import io.kerf.engine.merge.rows.ShardResults;
import io.kerf.engine.merge.rows.SortPart;
import io.kerf.engine.merge.rows.Tournament;
import io.kerf.engine.merge.rows.Truth;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Plans a query whose groups span shards. Each shard aggregates its own rows and sorts them by the group keys, so that
 * the parts of a group meet in the merge.
 */
final class GroupPlanner {
    /** The order of the merged groups, where it is not that of their keys. */
    private record Ranking(List<SortPart> parts, List<Measure<KeyValue>> values) {}

    /** All that a run needs. It holds nothing of the planning. */
    private record Merge(
            List<SortPart> parts,
            int askedParts,
            int groupParts,
            boolean oneGroup,
            List<Measure<Cell>> columns,
            @Nullable Measure<Truth> having,
            @Nullable Ranking ranking)
            implements StreamingPlan.Merge {

        @Override
        public MergedRows open(ShardResults results, Page page) throws SQLException {
            Tournament sorted = new Tournament(results.results(), new Ordering(parts, results), true);
            List<Fold<Cell>> cells = Measure.openAll(columns, results);
            Fold<Truth> filter = having == null ? null : having.open(results);
            if (ranking == null) {
                return new GroupedRows(
                        results, page, new Groups(sorted, groupParts, oneGroup, cells, filter, List.of()), askedParts);
            }
            Fold<KeyValue[]> keys =
                    Fold.all(Measure.openAll(ranking.values(), results), key -> key.toArray(new KeyValue[0]));
            Groups groups = new Groups(sorted, groupParts, oneGroup, cells, filter, List.of(keys));
            return new RankedGroups(results, page, groups, keys, new Ordering(ranking.parts(), results));
        }
    }

    private final Planning planning;
    private final Select select;
    private final ShardSelect shard;
    private final List<Term> groupKeys;
    private final OrderPlanner order;
    private final MeasurePlanner measures;

    GroupPlanner(Planning planning) {
        this.planning = planning;
        select = planning.parts().select();
        shard = planning.shard();
        groupKeys = planning.groupKeys();
        KeyPlanner keys = new KeyPlanner(planning);
        order = new OrderPlanner(planning, keys);
        measures = new MeasurePlanner(planning, keys);
    }

    MergePlan plan() throws SQLException {
        List<Term> outputs = planning.names().all("GROUP BY");
        check(outputs);
        List<Measure<Cell>> columns = new ArrayList<>();
        for (Term output : outputs) {
            columns.add(measures.cell(output));
        }
        Measure<Truth> having = null;
        if (select.having() != null) {
            having = new HavingPlanner(planning, measures).condition(select.having());
            shard.replace(select.having().span(), SqlText.of(" 1 = 1 "));
        }
        List<OrderPlanner.Asked> asked = select.groupBy() == null ? List.of() : order.asked();
        boolean streams = asked.stream().allMatch(key -> order.isAmong(key.term(), groupKeys)) && !losesNulls(asked);
        Ranking ranking = streams ? null : ranking(asked);
        for (OrderPlanner.Asked key : streams ? asked : List.<OrderPlanner.Asked>of()) {
            order.add(key);
        }
        for (Term key : groupKeys) {
            order.gather(key, "GROUP BY");
        }
        int groupParts = order.parts().size();
        nameKeysWithParameters();
        boolean split = splitGroups();
        if (!split && select.groupBy() == null) {
            // There is nothing to sort, but the database still checks the clause.
            shard.keepOrderBy();
        }
        if (streams && !split && having == null && !planning.paging().withTies()) {
            shard.limit(planning.paging().forShards(planning.parts()));
        }
        return planning.finish(
                steps(split, having != null, !streams),
                new Merge(order.parts(), asked.size(), groupParts, select.groupBy() == null, columns, having, ranking));
    }

    /**
     * With a DISTINCT aggregate MariaDB groups by sorting, and then takes a NULL that follows a computed DECIMAL for the
     * same value. So the shards are not asked for such a key in descending order.
     */
    private boolean losesNulls(List<OrderPlanner.Asked> asked) throws SQLException {
        return planning.dialect() == Dialect.MYSQL
                && planning.calls().aggregates(planning.parts().evaluated()).stream()
                        .anyMatch(Expr.Call::distinct)
                && asked.stream()
                        .anyMatch(key -> key.key().direction() == SortKey.Direction.DESCENDING
                                && key.term().column() == null
                                && planning.typing().kind(key.term()).isNumber());
    }

    private List<String> steps(boolean split, boolean filters, boolean ranks) {
        List<String> steps =
                new ArrayList<>(List.of(select.groupBy() == null ? "combine aggregates" : "merge groups in order"));
        if (split) {
            steps.add("count distinct values once");
        }
        if (filters) {
            steps.add("apply HAVING");
        }
        if (ranks) {
            steps.add("sort the groups in memory");
        }
        return steps;
    }

    private void check(List<Term> outputs) throws SQLException {
        Calls calls = planning.calls();
        List<Node> evaluated = planning.parts().evaluated();
        if (!calls.windowed(evaluated).isEmpty()
                || select.qualify() != null
                || !select.windows().isEmpty()) {
            throw new Declined("a window over groups", "the groups span shards");
        }
        if (calls.returnsRows(evaluated)) {
            throw new Declined("a set-returning function with aggregates", "the groups span shards");
        }
        boolean oneRowEach = groupKeys.stream().allMatch(key -> order.isAmong(key, outputs));
        if (!select.distinctOn().isEmpty() || (select.distinct() && !oneRowEach)) {
            throw new Declined("DISTINCT over groups", "the groups span shards");
        }
        if (select.groupBy() == null
                && calls.aggregates(select.items()).isEmpty()
                && (select.having() == null
                        || calls.aggregates(List.of(select.having())).isEmpty())) {
            throw new Declined("HAVING or ORDER BY without GROUP BY", "nothing is selected to aggregate");
        }
        for (Term key : groupKeys) {
            if (calls.isVolatile(key.expr())) {
                throw new Declined("GROUP BY a volatile function", "the shards would have to evaluate it twice");
            }
        }
    }

    private Ranking ranking(List<OrderPlanner.Asked> asked) throws SQLException {
        List<SortPart> parts = new ArrayList<>();
        List<Measure<KeyValue>> values = new ArrayList<>();
        for (OrderPlanner.Asked key : asked) {
            MeasurePlanner.Rank rank = measures.rank(key.term());
            parts.add(order.part(rank.key(), key.key()));
            values.add(rank.value());
        }
        return new Ranking(parts, values);
    }

    /** To the database, a second copy of an expression with a parameter is another expression. */
    private void nameKeysWithParameters() throws SQLException {
        List<Expr> written =
                select.groupBy() == null ? List.of() : select.groupBy().keys();
        for (int i = 0; i < written.size(); i++) {
            Term key = groupKeys.get(i);
            if (key.position() == 0
                    && key.hasParameters()
                    && key.expr().span().equals(written.get(i).span())) {
                shard.replace(
                        written.get(i).span(),
                        SqlText.of(" ")
                                .append(ShardSelect.reference(shard.column(key)))
                                .text(" "));
            }
        }
    }

    /** Has the shards give a row for each value of the DISTINCT aggregates. False if there is no need. */
    private boolean splitGroups() throws SQLException {
        List<List<Term>> distinct = measures.distinctArguments();
        if (distinct.isEmpty()) {
            return false;
        }
        List<SqlText> added = new ArrayList<>();
        for (Term argument : distinct.stream().flatMap(List::stream).toList()) {
            added.add(ShardSelect.reference(shard.column(argument)));
        }
        for (Term argument : distinct.get(0)) {
            order.gather(argument, "an aggregate with DISTINCT on");
        }
        if (select.groupBy() != null) {
            shard.replace(
                    Span.at(select.groupBy().span().end()),
                    SqlText.of(", ").append(SqlText.join(", ", added)).text(" "));
        } else if (select.having() != null || measures.needsRow()) {
            throw new Declined(
                    "an aggregate with DISTINCT beside HAVING or an expression, without GROUP BY",
                    "the shards might give no row to compute that from");
        } else {
            shard.replace(Span.at(select.span().end()), SqlText.of(" GROUP BY ").append(SqlText.join(", ", added)));
        }
        return true;
    }
}
