package io.kerf.engine.merge;

import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Finds what may fail on a shard but not on one database. A shard evaluates the select list on its own part of each group,
 * whose MAX may be 0 where the group's is not; and it does so for the groups that HAVING leaves out.
 */
final class Mishaps {
    private static final Set<String> SAFE_FUNCTIONS = Set.of(
            ("COALESCE IFNULL NVL NULLIF IF GREATEST LEAST CONCAT CONCAT_WS LOWER UPPER TRIM LTRIM RTRIM LENGTH CHAR_LENGTH"
                            + " ROUND TRUNC TRUNCATE FLOOR CEIL CEILING SIGN DATE YEAR MONTH DAY HOUR EXTRACT DATE_TRUNC"
                            + " DATE_FORMAT TO_CHAR DATEDIFF TIMESTAMPDIFF UNIX_TIMESTAMP")
                    .split(" "));
    private static final Set<String> SUMS = Set.of("+", "-", "*");
    private static final Set<String> QUOTIENTS = Set.of("/", "%", "DIV", "MOD");

    /** Powers, roots and the absolute value; and regular expressions, whose pattern may be malformed. */
    private static final Pattern PARTIAL = Pattern.compile("\\^|\\|+/|@|!?~\\*?|(NOT )?(REGEXP|RLIKE|SIMILAR).*");

    private final Planning planning;

    Mishaps(Planning planning) {
        this.planning = planning;
    }

    void check() throws SQLException {
        for (Node clause : planning.parts().evaluated()) {
            if (mayFail(clause)) {
                throw new Declined(
                        "an expression that may fail for a part of a group", "each shard would evaluate it on its own");
            }
        }
    }

    private boolean mayFail(Node node) throws SQLException {
        if (planning.calls().isAggregate(node) || isKey(node)) {
            return false;
        }
        if (node instanceof Expr expr && isPartial(expr)) {
            return true;
        }
        for (Node child : node.children()) {
            if (mayFail(child)) {
                return true;
            }
        }
        return false;
    }

    /** One database evaluates a key for every row, too. */
    private boolean isKey(Node node) {
        return node instanceof Expr expr
                && planning.groupKeys().stream()
                        .anyMatch(key -> key.expr().getClass() == expr.getClass()
                                && planning.query().same(key.expr(), expr));
    }

    /** Whether it has no result for some value that a shard may give it, and one database would not. */
    private boolean isPartial(Expr expr) throws SQLException {
        if (expr instanceof Expr.Operation operation) {
            List<Expr> operands = operation.operands();
            if (QUOTIENTS.contains(operation.operator())) {
                return varies(operands.subList(1, operands.size()));
            }
            if (PARTIAL.matcher(operation.operator()).matches()) {
                return varies(operands);
            }
            return SUMS.contains(operation.operator()) && mayOverflow(operation);
        }
        if (expr instanceof Expr.Cast cast) {
            Kind to = planning.typing().kind(cast);
            boolean safe =
                    to == Kind.TEXT || (to == Kind.DATE && planning.typing().kind(cast.value()) == Kind.DATE);
            return !safe && varies(List.of(cast.value()));
        }
        if (expr instanceof Expr.Call call) {
            return !SAFE_FUNCTIONS.contains(Functions.builtIn(call)) && varies(call.arguments());
        }
        return expr instanceof Expr.Subquery && varies(List.of(expr));
    }

    private boolean varies(List<Expr> values) throws SQLException {
        boolean filtered = planning.parts().select().having() != null;
        for (Expr value : filtered ? values : List.<Expr>of()) {
            if (!planning.calls().bareColumns(value).isEmpty()) {
                return true;
            }
        }
        return !planning.calls().aggregates(values).isEmpty();
    }

    /** The greatest of a part, plus a number, is no greater than that of the whole. */
    private boolean mayOverflow(Expr.Operation operation) throws SQLException {
        List<Expr> operands = operation.operands();
        boolean shifts = operands.size() > 1 && operands.stream().skip(1).allMatch(Expr.Literal.class::isInstance);
        String safe = !shifts
                ? ""
                : operation.operator().equals("+")
                        ? "MAX"
                        : operation.operator().equals("-") ? "MIN" : "";
        for (Expr.Call call : planning.calls().aggregates(operands)) {
            if (!call.function().equals(safe) && isInteger(call)) {
                return true;
            }
        }
        return false;
    }

    private boolean isInteger(Expr.Call aggregate) {
        Kind kind = planning.typing().kind(aggregate);
        return (kind.isNumber() || kind == Kind.UNKNOWN)
                && kind != Kind.FLOAT
                && aggregate.arguments().stream().noneMatch(argument -> planning.query()
                        .column(argument)
                        .filter(found -> found.column().family() == TypeFamily.DECIMAL)
                        .isPresent());
    }
}
