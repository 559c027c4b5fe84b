package io.kerf.engine.logical;

import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL's types whose value is an OID and whose text is a name. No source knows the logical names, so a result has
 * them as text, and only the statement tells what they are.
 */
public enum NamingType {
    REGCLASS,
    REGTYPE;

    /** Null if the expression has another type, or its text does not tell. */
    public static @Nullable NamingType of(Expr value) {
        if (value instanceof Expr.Cast cast) {
            return named(cast.type().name().replace("PG_CATALOG.", ""));
        }
        if (value instanceof Expr.Subquery subquery) {
            return ofFirst(items(subquery.query()));
        }
        if (value instanceof Expr.Call call && call.function().startsWith("TO_REG")) {
            return named(call.function().substring("TO_".length()));
        }
        if (value instanceof Expr.Call call && ObjectFunctions.givesRelation(LogicalNames.lower(call.function()))) {
            return REGCLASS;
        }
        if (value instanceof Expr.Call call && call.function().equals("PG_TYPEOF")) {
            return REGTYPE;
        }
        Expr handed = handedOn(value);
        if (handed != null) {
            return value instanceof Expr.Call call && call.over() != null ? of(handed) : ofElements(handed);
        }
        return ofAll(choices(value));
    }

    /** The value that a window function gives of another row, or the array that an element is taken from. */
    static @Nullable Expr handedOn(Node value) {
        if (value instanceof Expr.Call call && !call.arguments().isEmpty()) {
            boolean hands = call.over() != null
                    ? call.function().matches("(FIRST|LAST|NTH)_VALUE|LAG|LEAD")
                            && call.arguments().size() < 3
                    : call.function().equals("UNNEST");
            return hands ? call.arguments().get(0) : null;
        }
        return value instanceof Expr.Operation operation && operation.operator().equals("[]")
                ? operation.operands().get(0)
                : null;
    }

    /** As {@link #of}, for the elements of an array. */
    public static @Nullable NamingType ofElements(Expr array) {
        if (array instanceof Expr.Cast cast) {
            return cast.type().name().matches("(PG_CATALOG\\.)?REGCLASS\\[]") ? REGCLASS : null;
        }
        if (array instanceof Expr.Array list) {
            return ofAll(list.values());
        }
        if (array instanceof Expr.Call call && call.function().equals("ARRAY_AGG")) {
            return ofAll(call.arguments());
        }
        if (array instanceof Expr.Subquery subquery) {
            List<Expr> items = items(subquery.query());
            return items.isEmpty() ? null : ofElements(items.get(0));
        }
        return array instanceof Expr.Operation operation && operation.operator().equals("ARRAY")
                ? ofAll(operation.operands())
                : null;
    }

    /** Those that give a query's columns their types. */
    public static List<Expr> items(QueryBody body) {
        if (body instanceof Query query) {
            return items(query.body());
        }
        if (body instanceof QueryBody.SetOperation operation) {
            return items(operation.operands().get(0));
        }
        if (body instanceof QueryBody.Values values) {
            return values.rows().get(0).values();
        }
        return body instanceof Select select
                ? select.items().stream().map(Select.Item::expr).toList()
                : List.of();
    }

    /** What a CASE or the like takes its value from; nothing for any other expression. */
    static List<Expr> choices(Expr value) {
        if (value instanceof Expr.Call call && call.function().matches("COALESCE|GREATEST|LEAST")) {
            return call.arguments();
        }
        List<Expr> results = new ArrayList<>();
        if (value instanceof Expr.Operation operation && operation.operator().matches("CASE( OF)?")) {
            List<Expr> operands = operation.operands();
            for (int when = operation.operator().equals("CASE") ? 0 : 1; when < operands.size(); when += 2) {
                results.add(operands.get(Math.min(when + 1, operands.size() - 1)));
            }
        }
        return results;
    }

    private static @Nullable NamingType ofFirst(List<Expr> values) {
        return values.isEmpty() ? null : of(values.get(0));
    }

    /** Beside a plain OID the common type would be oid. */
    private static @Nullable NamingType ofAll(List<Expr> values) {
        List<Expr> typed = values.stream()
                .filter(value -> !(value instanceof Expr.Keyword || isUntyped(value)))
                .toList();
        NamingType first = ofFirst(typed);
        return typed.stream().skip(1).allMatch(value -> of(value) == first) ? first : null;
    }

    static boolean isUntyped(Expr value) {
        return value instanceof Expr.Literal literal && literal.kind() == Expr.Literal.Kind.STRING;
    }

    private static @Nullable NamingType named(String type) {
        return type.equals("REGCLASS") ? REGCLASS : type.equals("REGTYPE") ? REGTYPE : null;
    }
}
