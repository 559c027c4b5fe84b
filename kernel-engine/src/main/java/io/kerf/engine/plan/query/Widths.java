package io.kerf.engine.plan.query;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.bind.BoundQuery;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.execute.fetch.ResultSize;
import io.kerf.engine.execute.fetch.ResultSize.Trait;
import java.sql.SQLException;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Tells from a query's columns how wide its rows can be. */
final class Widths {
    private static final int WIDEST = ResultSize.UNBOUNDED;
    private static final int SCALAR = 24;
    /** Their values are numbers, or no wider than their arguments. */
    private static final Set<String> NARROW = Set.of(
            ("SUM AVG MIN MAX COALESCE IFNULL NULLIF IF GREATEST LEAST ROUND ABS FLOOR CEIL CEILING MOD UPPER LOWER TRIM"
                            + " CONCAT SUBSTRING SUBSTR LEFT RIGHT LENGTH DATE YEAR MONTH DAY EXTRACT DATE_TRUNC NOW RAND RANDOM")
                    .split(" ", -1));

    private Widths() {}

    static ResultSize of(Bound.OfQuery query) throws SQLException {
        if (!(query.syntax().body() instanceof Select select)) {
            return new ResultSize(WIDEST, isPure(query) ? Set.of(Trait.PURE) : Set.of());
        }
        boolean grouped = select.groupBy() != null || select.distinct() || !query.isRowByRow(query.syntax());
        Set<Trait> traits = EnumSet.noneOf(Trait.class);
        if (grouped) {
            traits.add(Trait.GROUPED);
        } else if (query.dialect() == Dialect.MYSQL
                && select.where() == null
                && query.syntax().limit() == null) {
            traits.add(Trait.WHOLE_TABLES);
        }
        if (hasOneRow(select, query)) {
            traits.add(Trait.ONE_ROW);
        }
        if (isPure(query)) {
            traits.add(Trait.PURE);
        }
        long width = ResultSize.VALUE_OVERHEAD;
        Optional<List<BoundQuery.Output>> outputs = query.outputs(select);
        for (BoundQuery.Output output : outputs.orElse(List.of())) {
            BoundColumn column = output.column();
            width += ResultSize.VALUE_OVERHEAD
                    + (column != null ? of(column.column()) : of(output.item().expr(), query));
        }
        return new ResultSize(outputs.isEmpty() ? WIDEST : width, traits);
    }

    /** For a DISTINCT aggregate a merger asks for the values. */
    private static boolean hasOneRow(Select select, Bound query) throws SQLException {
        for (Select.Item item : select.items()) {
            if (!(item.expr() instanceof Expr.Call call
                    && call.over() == null
                    && query.function(call).aggregate())) {
                return false;
            }
        }
        return select.groupBy() == null && query.all(Expr.Call.class).stream().noneMatch(Expr.Call::distinct);
    }

    private static boolean isPure(Bound query) throws SQLException {
        if (query.dialect() == Dialect.H2) {
            return false;
        }
        for (Expr.Call call : query.all(Expr.Call.class)) {
            FunctionTraits traits = query.function(call);
            if (traits.stored() || traits.dependence().compareTo(FunctionTraits.Dependence.CLOCK) > 0) {
                return false;
            }
        }
        return query.tables().stream().noneMatch(table -> table.schema().isEmpty() || table.mayBeView());
    }

    private static long of(Node node, Bound query) {
        if (node instanceof Expr.Column name) {
            return query.column(name).map(column -> of(column.column())).orElse((long) WIDEST);
        }
        if (node instanceof Expr.Call call && call.function().equals("COUNT")) {
            return SCALAR;
        }
        if ((node instanceof Expr expr && expr.expands())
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
