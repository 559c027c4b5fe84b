package io.kerf.engine.plan.block;

import io.kerf.api.sql.Comparison;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import java.sql.SQLException;

/** Refuses the expressions whose calls a server drops, or makes, while it plans. */
final class Shortcuts {
    private Shortcuts() {}

    /** MariaDB does not compute what it knows is never NULL, just to count it or to ask that. */
    static void requireNullable(Node node, CallingQuery query) throws SQLException, Obstacle {
        if (query.mysql
                && Guard.kind(node, query).matches("COUNT|IS (NOT )?NULL")
                && !(node instanceof Expr.Call call && call.distinct())
                && !isNullable(node.children().get(0), query)) {
            throw CallingQuery.byPlan("do not count or test for NULL what is never NULL");
        }
    }

    /** Whether a call's NULL may become the value. */
    private static boolean isNullable(Node value, CallingQuery query) throws SQLException {
        String kind = Guard.kind(value, query);
        int nullable = 0;
        for (Node operand : value.children()) {
            nullable += isNullable(operand, query) ? 1 : 0;
        }
        boolean never = kind.startsWith("IS ")
                || (value instanceof Expr.Compare compare && compare.operator() == Comparison.NULL_SAFE_EQUAL);
        return query.isFollowed(value)
                || query.bound.text(value.span()).equalsIgnoreCase("NULL")
                || (!never
                        && nullable
                                >= (kind.matches("COALESCE|IFNULL")
                                        ? value.children().size()
                                        : 1));
    }

    /** MariaDB computes a constant while it plans, to convert it to a text or to learn the scale of ROUND. */
    static void requireVarying(Node node, int at, CallingQuery query) throws SQLException, Obstacle {
        Node operand = node.children().get(at);
        if (Guard.kind(node, query).matches(at > 0 ? "CONCAT|ROUND" : "CONCAT")
                && CallingQuery.within(operand, Expr.Column.class).findAny().isEmpty()
                && CallingQuery.within(operand, Expr.Call.class)
                        .filter(query::isFollowed)
                        .allMatch(call -> query.writer(call).deterministic())) {
            throw CallingQuery.byPlan("select it by itself, since it is DETERMINISTIC");
        }
    }

    /** PostgreSQL drops an aggregate whose value a constant makes needless. */
    static void requireUnfolded(Node node, CallingQuery query) throws SQLException, Obstacle {
        boolean chooses = Guard.kind(node, query).matches("CASE.*|COALESCE");
        for (Node operand : chooses ? node.children().subList(0, 1) : node.children()) {
            boolean constant = operand.descendants().stream()
                    .noneMatch(each -> each instanceof Expr.Column || each instanceof Expr.Call);
            if (!query.mysql
                    && constant
                    && query.hasCalls(node)
                    && (chooses
                            || node instanceof Expr.And
                            || node instanceof Expr.Or
                            || operand.descendants().stream().anyMatch(Expr.Keyword.class::isInstance))) {
                throw CallingQuery.byPlan("leave out the constant beside its aggregate");
            }
        }
    }
}
