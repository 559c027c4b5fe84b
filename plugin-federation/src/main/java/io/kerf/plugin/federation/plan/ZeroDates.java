package io.kerf.plugin.federation.plan;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Select;
import java.util.List;
import java.util.stream.Stream;

/**
 * In MySQL, IS NULL finds the zero dates of a NOT NULL column, but only in a condition that ends up in WHERE or HAVING.
 * Such a test means something else once it is moved, or its column is gathered.
 */
final class ZeroDates {
    private ZeroDates() {}

    /** The columns that a part of the query tests in this way. */
    static Stream<Expr> testedIn(Outline outline, Node part) {
        return outline.dialect != Dialect.MYSQL
                ? Stream.empty()
                : Nodes.within(part, Expr.class).stream()
                        .filter(expr -> isCondition(outline, expr))
                        .flatMap(expr -> operands(outline, expr).stream())
                        .filter(operand -> schema(outline, operand).anyMatch(ZeroDates::isRequiredDate));
    }

    static boolean areTestedIn(Outline outline, Node part) {
        return testedIn(outline, part).findAny().isPresent();
    }

    static Stream<ColumnSchema> schema(Outline outline, Expr column) {
        return outline.query.column(column).map(BoundColumn::column).stream();
    }

    private static boolean isRequiredDate(ColumnSchema column) {
        return !column.nullable() && (column.family() == TypeFamily.DATE || column.family() == TypeFamily.DATETIME);
    }

    private static List<Expr> operands(Outline outline, Expr test) {
        if (test instanceof Expr.Call call && call.function().equals("ISNULL")) {
            return call.arguments();
        }
        boolean negated = outline.parent(test) instanceof Expr.Operation;
        return test instanceof Expr.Operation operation
                        && (operation.operator().equals("IS NULL")
                                || (negated && operation.operator().equals("IS NOT NULL")))
                ? operation.operands()
                : List.of();
    }

    private static boolean isCondition(Outline outline, Expr expr) {
        Node parent = outline.parent(expr);
        if (parent instanceof Expr above) {
            boolean logical = above instanceof Expr.And
                    || above instanceof Expr.Or
                    || (above instanceof Expr.Operation operation
                            && List.of("NOT", "!").contains(operation.operator()));
            return logical && isCondition(outline, above);
        }
        return parent instanceof Select || parent instanceof From.Join;
    }
}
