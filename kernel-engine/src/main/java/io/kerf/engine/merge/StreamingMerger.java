package io.kerf.engine.merge;

import io.kerf.api.bind.BoundQuery;
import io.kerf.api.merge.MergePlan;
import io.kerf.api.merge.ResultMerger;
import io.kerf.api.merge.Route;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import java.sql.SQLException;
import java.util.Optional;

/** Answers a query from the results of its shards, wherever that provably gives one database's answer. */
public final class StreamingMerger implements ResultMerger {
    @Override
    public int order() {
        return 100;
    }

    @Override
    public Optional<MergePlan> plan(BoundQuery query, Route route) throws SQLException {
        return plan(query, route, true);
    }

    /** For a query that no merger takes. The plan gives the right rows, or may fail by one of the {@link Mishaps}. */
    public static Optional<MergePlan> lastResort(BoundQuery query, Route route) throws SQLException {
        return plan(query, route, false);
    }

    private static Optional<MergePlan> plan(BoundQuery query, Route route, boolean wary) throws SQLException {
        Optional<String> obstacle = route.obstacle();
        if (obstacle.isPresent()) {
            return route.decline("this query", obstacle.get());
        }
        try {
            return Optional.of(plan(new Planning(query, route), wary));
        } catch (Declined declined) {
            return route.decline(declined.construct(), declined.reason());
        }
    }

    private static MergePlan plan(Planning planning, boolean wary) throws SQLException {
        QueryParts parts = planning.parts();
        Calls calls = planning.calls();
        calls.checkSubqueries(parts.evaluated());
        for (Expr.Call call : calls.windowed(parts.evaluated())) {
            if (!planning.route().keepsTogether(parts.partition(call))) {
                throw new Declined(
                        "the window of " + call.function(), "its PARTITION BY does not include the sharding key");
            }
        }
        Select select = parts.select();

        // In MySQL, HAVING with nothing to aggregate is a second WHERE.
        boolean grouped = planning.aggregates()
                || select.groupBy() != null
                || (select.having() != null && planning.dialect() != Dialect.MYSQL);
        if (!grouped && parts.orderBy().isEmpty() && select.from().stream().anyMatch(StreamingMerger::isSorted)) {
            throw new Declined(
                    "ORDER BY in a derived table, with none outside it",
                    "each shard would sort only its own rows. Sort in the outer query");
        }
        boolean groupsAreWhole = select.groupBy() != null && planning.keepsTogether(planning.groupKeys());
        if (!grouped || groupsAreWhole) {
            return new RowPlanner(planning).plan();
        }
        MergePlan plan = new GroupPlanner(planning).plan();
        if (wary) {
            new Mishaps(planning).check();
        }
        return plan;
    }

    /** One database keeps such an order, and applications that wrap a query to page it rely on that. */
    private static boolean isSorted(Node node) {
        return (node instanceof Query query && !query.orderBy().isEmpty())
                || node.children().stream()
                        .anyMatch(child -> (child instanceof From || child instanceof QueryBody) && isSorted(child));
    }
}
