package io.kerf.plugin.federation.outline;

import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import java.util.List;
import java.util.Set;

/** Finds expressions that fail for some values, and so must not meet the rows that a later join or filter drops. */
public final class Partiality {
    private static final Set<String> TOTAL = Set.of(
            ("COALESCE NULLIF GREATEST LEAST ABS ROUND FLOOR CEIL CEILING EXTRACT DATE_PART DATE_TRUNC DATE YEAR MONTH"
                            + " TO_CHAR LOWER UPPER LEFT RIGHT SUBSTRING SUBSTR TRIM CONCAT LENGTH")
                    .split(" ", -1));

    private Partiality() {}

    /** A query in MySQL gives NULL and a warning instead, but not within a stored function. */
    public static boolean mayFail(Outline outline, Expr expr) {
        return expr.descendants().stream()
                .anyMatch(node -> outline.dialect == Dialect.MYSQL
                        ? node instanceof Expr.Call call && outline.traits(call).stored()
                        : mayFailItself(outline, node));
    }

    /** The same of the node alone, and only for what is known to fail: a division or a cast of a column. */
    static boolean failsForSomeRows(Outline outline, Expr expr) {
        return outline.dialect != Dialect.MYSQL
                && !(expr instanceof Expr.Call call && !call.function().equals("MOD"))
                && mayFailItself(outline, expr);
    }

    private static boolean mayFailItself(Outline outline, Node node) {
        if (node instanceof Expr.Operation operation) {
            return List.of("/", "%").contains(operation.operator()) && !hasSafeDivisor(operation.operands());
        }
        if (node instanceof Expr.Call call) {
            return call.function().equals("MOD")
                    ? !hasSafeDivisor(call.arguments())
                    : !outline.isAggregate(call) && !TOTAL.contains(call.function());
        }
        return node instanceof Expr.Cast
                && Nodes.within(node, Expr.Column.class).stream().anyMatch(column -> outline.query
                        .column(column)
                        .map(found -> found.column().family())
                        .filter(family -> family != TypeFamily.TEXT && family != TypeFamily.OTHER)
                        .isEmpty());
    }

    private static boolean hasSafeDivisor(List<Expr> operands) {
        return operands.stream()
                .skip(1)
                .allMatch(divisor -> Nodes.within(divisor, Expr.Column.class).isEmpty()
                        || (divisor instanceof Expr.Call call && call.function().equals("NULLIF")));
    }
}
