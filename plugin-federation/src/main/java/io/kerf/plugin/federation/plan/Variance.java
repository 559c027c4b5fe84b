package io.kerf.plugin.federation.plan;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.plugin.federation.outline.Outline;
import java.util.Set;
import java.util.function.Function;

/** PostgreSQL computes the variance of exact numbers from their count, their sum and that of their squares. So can the final query. */
final class Variance {
    private static final Set<String> FUNCTIONS =
            Set.of("VARIANCE", "VAR_SAMP", "VAR_POP", "STDDEV", "STDDEV_SAMP", "STDDEV_POP");

    private Variance() {}

    static boolean is(Expr.Call call) {
        return FUNCTIONS.contains(call.function());
    }

    /** The others compute it in floating point, row by row. */
    static boolean hasParts(Outline outline, Expr.Call call) {
        return is(call)
                && outline.dialect == Dialect.POSTGRESQL
                && !outline.traits(call).stored()
                && Weights.isExact(outline, call.arguments().get(0));
    }

    /** {@code part} has the shards compute an aggregate, and returns its column. */
    static SqlText split(Expr.Call call, Function<SqlText, String> part) {
        SqlText value = SqlText.of("CAST(")
                .append(ShardSelect.enclosed(call.arguments().get(0)))
                .text(" AS numeric)");
        SqlText end = call.filter() == null
                ? SqlText.of(")")
                : SqlText.of(") FILTER (WHERE ")
                        .append(ShardSelect.enclosed(call.filter()))
                        .text(")");
        String count = "SUM(" + part.apply(SqlText.of("COUNT(").append(value).append(end)) + ")";
        String sum = "SUM(" + part.apply(SqlText.of("SUM(").append(value).append(end)) + ")";
        String squares = "SUM("
                + part.apply(SqlText.of("SUM(")
                        .append(value)
                        .text(" * ")
                        .append(value)
                        .append(end)) + ")";
        String freedom = call.function().endsWith("POP") ? count : "(" + count + " - 1)";
        String spread = "(" + count + " * " + squares + " - " + sum + " * " + sum + ")";
        String variance = "(" + spread + " / (" + count + " * " + freedom + "))";
        return SqlText.of("(CASE WHEN " + freedom + " > 0 THEN CASE WHEN " + spread + " = 0 THEN 0 ELSE "
                + (call.function().startsWith("VAR") ? variance : root(variance)) + " END END)");
    }

    /** It has the decimals of the variance, of which NaN has none. With twice its digits, a root is not changed by being rounded twice. */
    private static String root(String variance) {
        return "round(sqrt(round(%1$s, 2 * length(CAST(%1$s AS text)) + 4)), COALESCE(scale(%1$s), 0))"
                .formatted(variance);
    }
}
