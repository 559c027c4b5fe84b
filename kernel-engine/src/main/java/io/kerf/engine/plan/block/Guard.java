package io.kerf.engine.plan.block;

import io.kerf.api.rewrite.SqlText;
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
        String kind = node instanceof Expr.Operation operation
                ? operation.operator()
                : node instanceof Expr.Call call && !query.bound.function(call).stored() ? call.function() : "";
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
            return branch(operands, at, query.mysql);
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
                    "select the call by itself: it may stand in CASE, COALESCE, an aggregate or simple arithmetic");
        }
        return beside(operands, at, query);
    }

    /** MariaDB may stop at a NULL, and PostgreSQL leaves out all that stands beside a constant one. */
    Guard beside(List<? extends Node> operands, int at, CallingQuery query) throws SQLException {
        Guard guard = this;
        for (int i = 0; i < (query.mysql ? at : operands.size()); i++) {
            Node other = operands.get(i);
            boolean varies = query.hasCalls(other)
                    || (other instanceof Expr.Column column
                            && query.bound.column(column).isPresent())
                    || (other instanceof Expr.Call call
                            && query.bound.function(call).aggregate());
            if (!(other instanceof Expr.Literal) && (query.mysql || !varies)) {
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
