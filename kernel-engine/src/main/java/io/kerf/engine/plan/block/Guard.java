package io.kerf.engine.plan.block;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Comparison;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** When a server computes an operand, as SQL: a CASE of the same shape as the expression around it. */
record Guard(UnaryOperator<SqlText> around) {
    static final Guard ALWAYS = new Guard(inner -> inner);

    /** What {@link #sql} gives where the operand is computed; and where the types or the plan decide. */
    static final String YES = "1";

    static final String UNKNOWN = "2";

    /** What computes each operand once, unless another is NULL. */
    private static final Pattern STRICT = Pattern.compile("[-+*/%]|NOT|IS (NOT )?(NULL|TRUE|FALSE)|ROUND|ABS|CONCAT");

    /** Null if it is always computed. */
    @Nullable
    SqlText sql() {
        SqlText sql = around.apply(SqlText.of(YES));
        return sql.parts().size() == 1 ? null : sql;
    }

    private Guard then(SqlText before, SqlText after) {
        return new Guard(inner -> around.apply(before.append(inner).append(after)));
    }

    private Guard unless(SqlText condition, String result) {
        return then(SqlText.of("CASE WHEN ").append(condition).text(" THEN " + result + " ELSE "), SqlText.of(" END"));
    }

    Guard when(Node condition) {
        return then(SqlText.of("CASE WHEN ").append(of(condition)).text(" THEN "), SqlText.of(" ELSE 0 END"));
    }

    private static SqlText of(Node value) {
        return SqlText.of("(").copy(value.span()).text(")");
    }

    /** That of one operand of a node that has this guard. */
    Guard operand(Node node, int at, CallingQuery query) throws SQLException, Obstacle {
        List<Node> operands = node.children();
        String kind = kind(node, query);
        Shortcuts.requireNullable(node, query);
        Shortcuts.requireVarying(node, at, query);
        Guard guard = this;
        if (kind.equals("IF")) {
            return at == 0 ? this : at == 1 ? when(operands.get(0)) : unless(of(operands.get(0)), "0");
        }
        if (kind.equals("CASE")) {
            for (int i = 0; i + 1 < at; i += 2) {
                guard = guard.unless(of(operands.get(i)), "0");
            }
            return at % 2 == 0 ? guard : guard.when(operands.get(at - 1));
        }
        if (kind.equals("CASE OF")) {
            return at == 0 && !query.mysql && operands.size() < 5
                    ? beside(operands.subList(0, 2), 0, query)
                    : branch(operands, at, query.mysql);
        }
        if (node instanceof Expr.And || node instanceof Expr.Or) {
            return logical(operands, at, node instanceof Expr.And ? " IS FALSE" : " IS TRUE", query);
        }
        if (kind.matches("COALESCE|IFNULL")) {
            for (Node earlier : operands.subList(0, at)) {
                guard = guard.unless(isNull(earlier, query).text(" IS FALSE"), "0");
            }
            return guard;
        }
        if (!(node instanceof Expr.Cast
                || node instanceof Expr.Compare
                || STRICT.matcher(kind).matches()
                || (!query.mysql && kind.equals("||")))) {
            throw new Obstacle(
                    "select the call by itself: it may stand in CASE, COALESCE, AND, OR, an aggregate or simple arithmetic");
        }
        return query.mysql && at > 0 ? afterNull(node, at, query) : beside(operands, at, query);
    }

    static String kind(Node node, CallingQuery query) throws SQLException {
        return node instanceof Expr.Call call && query.bound.function(call).stored() ? "" : node.operationName();
    }

    /** Of AND and OR, which stop at an operand that is {@code decisive}. */
    private Guard logical(List<Node> operands, int at, String decisive, CallingQuery query) throws SQLException {
        Guard guard = this;
        for (int i = 0; i < operands.size(); i++) {
            Node other = operands.get(i);
            if (i < at) {
                guard = guard.unless(of(other).text(decisive), "0");
                // Within a condition, MariaDB stops at a NULL too.
                guard = query.mysql ? guard.unless(isNull(other, query), UNKNOWN) : guard;
            } else if (!query.mysql
                    && !varies(other, query)
                    && !(other instanceof Expr.Compare compare
                            && (varies(compare.left(), query) || varies(compare.right(), query)))) {
                // PostgreSQL looks at constants first.
                guard = guard.unless(of(other).text(decisive), UNKNOWN);
            }
        }
        return guard;
    }

    /** MariaDB stops at a NULL in a comparison and in CONCAT, and goes on in a sum or product of integers. */
    private Guard afterNull(Node node, int at, CallingQuery query) throws SQLException {
        String kind = kind(node, query);
        if (isInteger(node, query)
                || (node instanceof Expr.Compare compare && compare.operator() == Comparison.NULL_SAFE_EQUAL)) {
            return this;
        }
        Node first = node.children().get(0);
        return (node instanceof Expr.Compare || (kind.equals("CONCAT") && at == 1)) && query.isFollowed(first)
                ? unless(isNull(first, query), "0")
                : beside(node.children(), at, query);
    }

    private static boolean isInteger(Node value, CallingQuery query) {
        String type = value instanceof Expr.Call call && query.isFollowed(call)
                ? query.writer(call).result()
                : value instanceof Expr.Column column
                        ? query.bound
                                .column(column)
                                .map(origin -> origin.column().type())
                                .orElse("")
                        : "";
        return type.matches("(?is)(tiny|small|medium|big)?int\\b.*")
                || (value instanceof Expr.Literal
                        && query.bound.text(value.span()).matches("\\d{1,18}"))
                || (value instanceof Expr.Operation operation
                        && operation.operator().matches("[-+*]")
                        && operation.operands().size() > 1
                        && operation.operands().stream().allMatch(each -> isInteger(each, query)));
    }

    private static boolean varies(Node value, CallingQuery query) throws SQLException {
        return query.hasCalls(value)
                || (value instanceof Expr.Column column
                        && query.bound.column(column).isPresent())
                || (value instanceof Expr.Call call
                        && query.bound.function(call).aggregate());
    }

    /** MariaDB may stop at a NULL, and PostgreSQL leaves out all that stands beside a constant one. */
    Guard beside(List<? extends Node> operands, int at, CallingQuery query) throws SQLException {
        Guard guard = this;
        for (int i = 0; i < (query.mysql ? at : operands.size()); i++) {
            Node other = operands.get(i);
            if (!(other instanceof Expr.Literal) && (query.mysql || !varies(other, query))) {
                guard = guard.unless(isNull(other, query), UNKNOWN);
            }
        }
        return guard;
    }

    /** PostgreSQL needs a type for a parameter. */
    private static SqlText isNull(Node value, CallingQuery query) {
        return SqlText.of("(").append(of(value)).text(query.mysql ? " IS NULL)" : "::text IS NULL)");
    }

    /** Of a CASE with a value, which MariaDB computes once for each type that it is compared with. */
    private Guard branch(List<Node> operands, int at, boolean mysql) throws Obstacle {
        SqlText before = SqlText.of("CASE ").append(of(operands.get(0)));
        SqlText after = SqlText.EMPTY;
        Set<Object> kinds = new HashSet<>();
        for (int i = 1; i + 1 < operands.size(); i += 2) {
            SqlText when = SqlText.of(" WHEN ").append(of(operands.get(i))).text(i + 1 == at ? " THEN " : " THEN 0");
            before = i < at ? before.append(when) : before;
            after = i < at ? after : after.append(when);
            kinds.add(operands.get(i) instanceof Expr.Literal literal ? literal.kind() : i);
        }
        boolean otherwise = at % 2 == 1;
        if (at == 0 ? mysql && kinds.size() > 1 : otherwise && at + 1 < operands.size()) {
            throw new Obstacle("write its CASE with conditions");
        }
        return at == 0
                ? this
                : then(before.text(otherwise ? " ELSE " : ""), after.text(otherwise ? " END" : " ELSE 0 END"));
    }
}
