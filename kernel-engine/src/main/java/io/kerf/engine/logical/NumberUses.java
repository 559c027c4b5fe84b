package io.kerf.engine.logical;

import io.kerf.api.sql.Comparison;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.engine.bind.Bound;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Tells where a statement takes a value of a type such as regclass for its OID, and not for its name. */
record NumberUses(Regclasses names, Bound bound) {
    private static final Pattern NUMBER = Pattern.compile("(PG_CATALOG\\W*)?(OID|INT[48]?|INTEGER|BIGINT)(\\[])?");
    private static final Pattern NAME = Pattern.compile("(PG_CATALOG\\W*)?REG\\w+(\\[])?");
    private static final String COLUMN = "(?i)_?(oid|int[248]?|integer|bigint)(\\[])?";

    private static final Set<Comparison> RANKING =
            Set.of(Comparison.LESS, Comparison.LESS_OR_EQUAL, Comparison.GREATER, Comparison.GREATER_OR_EQUAL);

    static boolean isToNumber(@Nullable Node node) {
        return node instanceof Expr.Cast cast
                && NUMBER.matcher(cast.type().name()).matches();
    }

    static boolean isToName(@Nullable Node node) {
        return node instanceof Expr.Cast cast
                && NAME.matcher(cast.type().name()).matches();
    }

    static boolean isComparison(@Nullable Node node) {
        return node instanceof Expr.Compare
                || node instanceof Expr.In
                || node instanceof Expr.Between
                || node instanceof Expr.Quantified;
    }

    /** Whether the statement would give the value's OID away, or compare it with a logical one. */
    boolean isNumber(Node value) {
        Node whole = carrier(value);
        Node parent = names.parent(whole);
        if (parent instanceof Expr.Call call) {
            return call.function().matches("MIN|MAX|OID|INT[48]");
        }
        if (parent != null && isComparison(parent)) {
            return isRanking(parent) || parent.children().stream().anyMatch(this::isLogicalOid);
        }
        return isToNumber(parent) || names.writtenAs(whole).matches(COLUMN);
    }

    /** Whether a comparison asks which side is greater. */
    private static boolean isRanking(Node parent) {
        return parent instanceof Expr.Between
                || (parent instanceof Expr.Compare compare && RANKING.contains(compare.operator()));
    }

    /** The outermost expression that may hand the value on as it is. */
    Node carrier(Node value) {
        Node parent = names.parent(value);
        boolean passes = (parent instanceof Expr.Operation operation
                        && !operation.operator().startsWith("IS "))
                || (parent instanceof Expr.Call call
                        && call.function().matches("COALESCE|NULLIF|GREATEST|LEAST|UNNEST|ARRAY_AGG"))
                || parent instanceof Expr.Array
                || isToName(parent);
        return parent != null && passes ? carrier(parent) : value;
    }

    /** Or several of them. */
    boolean isLogicalOid(Node value) {
        if (value instanceof Expr.Subquery subquery) {
            List<Expr> items = NamingType.items(subquery.query());
            return items.size() == 1 && isLogicalOid(items.get(0));
        }
        if (value instanceof Expr.Array array) {
            return !array.values().isEmpty() && array.values().stream().allMatch(this::isLogicalOid);
        }
        return isToNumber(value)
                || (value instanceof Expr.Literal literal && literal.kind() == Expr.Literal.Kind.INTEGER)
                || (value instanceof Expr.Column column
                        && bound.column(column)
                                .filter(found -> found.column().type().matches(COLUMN))
                                .isPresent());
    }
}
