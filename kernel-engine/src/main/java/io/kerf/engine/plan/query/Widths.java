package io.kerf.engine.plan.query;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.bind.BoundQuery;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.execute.ResultSize;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Tells from a query's columns how wide its rows can be. */
final class Widths {
    /** A longer limit says little of a column's values. */
    private static final int WIDEST = 4096;

    private static final int SCALAR = 24;
    /** Their values are numbers, or no wider than their arguments. */
    private static final Set<String> NARROW = Set.of("COUNT", "SUM", "AVG", "MIN", "MAX", "COALESCE", "ROUND", "ABS");

    private Widths() {}

    static ResultSize of(Bound.OfQuery query) throws SQLException {
        if (!(query.syntax().body() instanceof Select select)) {
            return new ResultSize(ResultSize.UNBOUNDED, false);
        }
        boolean grouped = select.groupBy() != null || select.distinct() || !query.isRowByRow(query.syntax());
        long width = ResultSize.VALUE_OVERHEAD;
        Optional<List<BoundQuery.Output>> outputs = query.outputs(select);
        for (BoundQuery.Output output : outputs.orElse(List.of())) {
            BoundColumn column = output.column();
            width += ResultSize.VALUE_OVERHEAD
                    + (column != null ? of(column.column()) : of(output.item().expr(), query));
        }
        return new ResultSize(outputs.isEmpty() || width > WIDEST ? ResultSize.UNBOUNDED : (int) width, grouped);
    }

    private static long of(Node node, Bound query) {
        if (node instanceof Expr.Column name) {
            return query.column(name).map(column -> of(column.column())).orElse((long) WIDEST);
        }
        if (node instanceof Expr.Call call && call.function().equals("COUNT")) {
            return SCALAR;
        }
        if (node instanceof Expr.Star
                || node instanceof Query
                || (node instanceof Expr.Call call && !NARROW.contains(call.function()))) {
            return WIDEST;
        }
        return SCALAR
                + node.children().stream().mapToLong(child -> of(child, query)).sum();
    }

    private static long of(ColumnSchema column) {
        return switch (column.family()) {
            case TEXT, BINARY -> column.precision() > 0 ? column.precision() : WIDEST;
            case OTHER -> WIDEST;
            default -> SCALAR;
        };
    }
}
