package io.kerf.plugin.federation.plan;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * For aggregates that have no parts, such as a median. The shards send equal rows once, with their number, and the final
 * query repeats them. So it computes over the same rows as if all had been gathered.
 */
final class Repeats {
    /** Those to which the order of the rows means no more than it does to a sum. */
    private static final Pattern ORDERLESS = Pattern.compile("COUNT|SUM|AVG|MEDIAN|MODE|(STD|VAR|PERCENTILE_).*");

    /** MySQL makes NULL of a text that is longer than a packet, so it repeats in two steps. */
    private static final int STEP = 1024;

    private Repeats() {}

    /** Null unless its select has such an aggregate, and equal rows are likely. */
    static @Nullable Summary of(Outline outline, Cluster cluster, Uses uses) {
        Block block = cluster.block();
        List<Expr.Call> calls = outline.calls(block).stream()
                .filter(call -> outline.isAggregate(call) || call.over() != null)
                .toList();
        if (outline.dialect == Dialect.H2
                || !cluster.isWholeSelect()
                || calls.stream().allMatch(call -> Summary.ignoresRepeats(outline, block, call))
                || !calls.stream().allMatch(call -> isOrderless(outline, block, call))) {
            return null;
        }
        Summary found = Summary.weighing(outline, cluster, uses, List.of());
        return found == null || !found.folds(cluster) ? null : found.inParts();
    }

    private static boolean isOrderless(Outline outline, Block block, Expr.Call call) {
        boolean known = call.over() != null
                ? call.function().matches("MEDIAN|PERCENTILE_.*")
                : ORDERLESS.matcher(call.function()).matches() || Summary.IDEMPOTENT.contains(call.function());
        // A value that stands for others has to be the same in every way.
        return known
                && !outline.traits(call).stored()
                && Nodes.within(call, Expr.Column.class).stream()
                        .map(outline::slot)
                        .allMatch(slot ->
                                slot != null && slot.leaf().region.block == block && slot.isExact(outline.dialect));
    }

    /** A derived table with each of the rows as often as it says. */
    static SqlText expand(SqlText rows, Dialect dialect) {
        String times = "kerf_once." + Weights.COLUMN;
        String copies = dialect == Dialect.POSTGRESQL
                ? "pg_catalog.generate_series(1, " + times + ") AS kerf_copies"
                : numbers("(" + times + " - 1) DIV " + STEP + " + 1") + " AS kerf_steps, "
                        + numbers("LEAST(" + STEP + ", " + times + " - (CAST(kerf_steps.n AS SIGNED) - 1) * " + STEP
                                + ")")
                        + " AS kerf_copies";
        return SqlText.of("(SELECT kerf_once.* FROM ").append(rows).text(" AS kerf_once, " + copies + ")");
    }

    private static String numbers(String count) {
        return "JSON_TABLE(CONCAT('[0', REPEAT(',0', " + count + " - 1), ']'), '$[*]' COLUMNS (n FOR ORDINALITY))";
    }
}
