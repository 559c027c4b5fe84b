package io.kerf.engine.merge;

import io.kerf.api.merge.MergePlan;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.SortKey;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.merge.rows.ConcatenatedRows;
import io.kerf.engine.merge.rows.Ordering;
import io.kerf.engine.merge.rows.SortPart;
import io.kerf.engine.merge.rows.SortedRows;
import io.kerf.engine.merge.rows.Tournament;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Plans a query each of whose result rows comes whole from one shard. The merge only orders, drops and counts them. */
final class RowPlanner {
    private final Planning planning;
    private final Select select;
    private final OrderPlanner order;

    RowPlanner(Planning planning) {
        this.planning = planning;
        select = planning.parts().select();
        order = new OrderPlanner(planning, new KeyPlanner(planning));
    }

    MergePlan plan() throws SQLException {
        boolean distinctOn = !select.distinctOn().isEmpty();
        boolean distinct = select.distinct() && !distinctOn;
        List<OrderPlanner.Asked> asked = sortsByGroups() ? order.ofGroups() : order.asked();
        boolean dropsDuplicates = distinct
                && (hasWeights(asked.stream().map(OrderPlanner.Asked::term).toList())
                        || !planning.route()
                                .keepsTogether(select.items().stream()
                                        .map(Select.Item::expr)
                                        .toList()));
        List<Term> outputs = dropsDuplicates ? planning.names().all("DISTINCT") : List.of();
        if (distinct) {
            checkSelected(asked);
        }
        for (OrderPlanner.Asked key : asked) {
            order.add(key);
        }
        for (Term output : outputs) {
            order.gather(output, "DISTINCT on");
        }
        int distinctParts =
                dropsDuplicates ? order.parts().size() : distinctOn ? distinctOn(asked) : SortedRows.KEEP_ALL;
        List<SortPart> parts = order.parts();
        boolean otherTies = planning.paging().withTies() && (parts.size() != asked.size() || asked.isEmpty());
        if (!hasWeights(outputs) && !otherTies) {
            planning.shard().limit(planning.paging().forShards(planning.parts()));
        }
        return finish(parts, asked.size(), distinctParts);
    }

    /** Without an ORDER BY, MariaDB sorts by the keys of GROUP BY. */
    private boolean sortsByGroups() throws SQLException {
        return select.groupBy() != null
                && planning.parts().orderBy().isEmpty()
                && planning.query() instanceof Bound bound
                && bound.lexed().syntax().mariaDb()
                && planning.calls().windowed(planning.parts().evaluated()).isEmpty()
                && (!select.distinct() || selectsGroupKeys());
    }

    /** Else DISTINCT drops the order too. */
    private boolean selectsGroupKeys() throws Declined {
        List<Term> outputs = planning.names().all("DISTINCT");
        return planning.groupKeys().stream().allMatch(key -> order.isAmong(key, outputs));
    }

    private MergePlan finish(List<SortPart> parts, int askedParts, int distinctParts) throws SQLException {
        if (parts.isEmpty() && distinctParts == SortedRows.KEEP_ALL) {
            return planning.finish(List.of("concatenate"), ConcatenatedRows::new);
        }
        // PostgreSQL returns a row that was changed while it waited for the lock in the place of its old version.
        boolean checked = planning.parts().locks().isEmpty();
        return planning.finish(
                distinctParts == SortedRows.KEEP_ALL
                        ? List.of("merge in order")
                        : List.of("merge in order", "drop duplicates"),
                (results, page) -> {
                    Tournament sorted = new Tournament(results.results(), new Ordering(parts, results), checked);
                    return new SortedRows(results, page, sorted, askedParts, distinctParts);
                });
    }

    /** Equal texts can differ in their hidden weights, by trailing spaces, and then a shard's DISTINCT keeps both. */
    private boolean hasWeights(List<Term> keys) {
        return planning.dialect() == Dialect.MYSQL
                && keys.stream().anyMatch(term -> planning.typing().kind(term) == Kind.TEXT);
    }

    /** A hidden column would otherwise keep rows apart that DISTINCT makes one. */
    private void checkSelected(List<OrderPlanner.Asked> asked) throws Declined {
        for (OrderPlanner.Asked key : asked) {
            if (!order.isAmong(key.term(), planning.names().all("DISTINCT"))) {
                throw new Declined("DISTINCT with ORDER BY", "a sort key is not in the select list");
            }
        }
    }

    /** How many parts of the order are the keys of DISTINCT ON, if rows that agree on them can lie on several shards. */
    private int distinctOn(List<OrderPlanner.Asked> asked) throws SQLException {
        List<Term> on = new ArrayList<>();
        for (Expr key : select.distinctOn()) {
            Term term = planning.names().sortKey(key);
            if (term.hasParameters() || term.isConstant() || planning.calls().isVolatile(term.expr())) {
                throw new Declined(
                        "DISTINCT ON a constant, a parameter or a volatile function", "its value is not merged");
            }
            if (!order.isAmong(term, on)) {
                on.add(term);
            }
        }
        // Without an ORDER BY the server sorts by these keys, which decides the rows of a page.
        if (planning.keepsTogether(on) && (!asked.isEmpty() || planning.parts().limit() == null)) {
            return SortedRows.KEEP_ALL;
        }
        if (planning.calls().returnsRows(select.items())) {
            throw new Declined("DISTINCT ON with a set-returning function", "which of its rows is kept is not defined");
        }
        for (int i = 0; i < Math.min(asked.size(), on.size()); i++) {
            if (!order.isAmong(asked.get(i).term(), on)) {
                throw new Declined("DISTINCT ON", "ORDER BY does not begin with its keys");
            }
        }
        for (Term term : on) {
            if (!order.isAmong(
                    term, asked.stream().map(OrderPlanner.Asked::term).toList())) {
                order.add(new OrderPlanner.Asked(
                        new SortKey(
                                term.expr().span(), term.expr(), SortKey.Direction.ASCENDING, SortKey.Nulls.DEFAULT),
                        term));
            }
        }
        return on.size();
    }
}
