package io.kerf.api.merge;

import io.kerf.api.bind.BoundQuery;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * Finds MySQL's doubles that are computed with more decimals than their type has. The server rounds one when it shows it, and
 * when it passes through a temporary table, so a shard's part of a group is not a part of one database's.
 */
public final class FixedDoubles {
    private static final Pattern COMPUTES = Pattern.compile("[-+*/%]|MOD|ABS|GREATEST|LEAST|SUM|AVG");

    private FixedDoubles() {}

    /** Whether values that differ may fall into one group. */
    public static boolean mayCollapse(BoundQuery query, Node key) {
        return hasOperation(
                query, key, operation -> holds(operation, part -> isText(query, part) || isFixed(query, part)));
    }

    /** Whether a sum may be rounded on its way. That of a column's multiples is, only if it is one of several groups. */
    public static boolean mayRound(BoundQuery query, Expr.Call sum, boolean grouped) {
        return hasOperation(
                query,
                sum,
                operation -> holds(operation, part -> isText(query, part))
                        || (grouped
                                && addsDecimals(query, operation)
                                && holds(operation, part -> isFixed(query, part))));
    }

    private static boolean hasOperation(BoundQuery query, Node value, Predicate<Node> wanted) {
        return query.dialect() == Dialect.MYSQL
                && holds(value, part -> COMPUTES.matcher(part.operationName()).matches() && wanted.test(part));
    }

    private static boolean holds(Node value, Predicate<Node> wanted) {
        return value.descendants().stream().anyMatch(wanted);
    }

    private static boolean addsDecimals(BoundQuery query, Node operation) {
        return operation.operationName().equals("/")
                || (operation.operationName().equals("*")
                        && operation.children().stream().noneMatch(factor -> isInteger(query, factor)));
    }

    private static boolean isInteger(BoundQuery query, Node value) {
        return (value instanceof Expr.Literal literal && literal.kind() == Expr.Literal.Kind.INTEGER)
                || isColumn(query, value, column -> column.family() == TypeFamily.INTEGER);
    }

    private static boolean isFixed(BoundQuery query, Node value) {
        return isColumn(
                query,
                value,
                column -> column.family() == TypeFamily.FLOAT && column.type().contains(","));
    }

    private static boolean isColumn(BoundQuery query, Node value, Predicate<ColumnSchema> wanted) {
        return value instanceof Expr.Column name
                && query.column(name)
                        .filter(found -> wanted.test(found.column()))
                        .isPresent();
    }

    /** These texts may have a point, and count as having no decimals. Others count as having any number. */
    private static boolean isText(BoundQuery query, Node value) {
        if (value instanceof Expr.Call call && call.function().matches("(DATE|TIME)_FORMAT|FROM_UNIXTIME")) {
            return call.arguments().size() > 1
                    && !(call.arguments().get(1) instanceof Expr.Literal format
                            && query.constant(format) instanceof String text
                            && !text.contains("."));
        }
        return value instanceof Expr.Cast cast
                ? cast.type().name().matches(".*(CHAR|BINARY).*")
                : value.operationName().matches("BINARY|UNHEX|INET6?_NTOA");
    }
}
