package io.kerf.plugin.federation.plan;

import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Comparison;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.plugin.federation.outline.Leaf;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Slot;
import io.kerf.plugin.federation.outline.Types;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds the times of which the final query asks only the day, as in a join with a calendar. The shards then fold each day's
 * rows, and send the first of its times for all.
 */
record Days(Outline outline) {
    private static final Pattern WHOLE_DAYS =
            Pattern.compile("(?i)(INTERVAL\\s*)?'?[0-9]+'?\\s*(day|week|month|year)s?'?(::interval)?");
    private static final Pattern DAY = Pattern.compile("[0-9]{4}-[0-9]{2}-[0-9]{2}( 00:00(:00)?)?");
    private static final Pattern DAY_OR_LONGER = Pattern.compile("day|week|month|quarter|year");

    /** What the shards group by in place of a column, as SQL; null if nothing coarser will do. */
    @Nullable
    String bucket(Cluster cluster, Slot slot) {
        Summary summary = cluster.summary;
        TypeFamily family = slot.schema().family();
        if (summary == null
                || outline.dialect == Dialect.H2
                || (family != TypeFamily.DATETIME && family != TypeFamily.INSTANT)) {
            return null;
        }
        List<Expr> absorbed = cluster.absorbed();
        List<Expr.Column> uses = Nodes.within(cluster.block().whole(), Expr.Column.class).stream()
                .filter(name -> slot.equals(outline.slot(name)) && !summary.computes(name))
                .filter(name -> absorbed.stream().noneMatch(conjunct -> Nodes.holds(conjunct, name)))
                .toList();
        if (uses.isEmpty()) {
            return null;
        }
        String time = cluster.sql(slot, outline.dialect);
        for (String unit : List.of("hour", "minute")) {
            if (uses.stream().allMatch(use -> unit.equals(truncation(use)))) {
                return "date_trunc('" + unit + "', " + time + ")";
            }
        }
        if (!uses.stream().allMatch(this::asksForDay)) {
            return null;
        }
        // Where clocks go back over midnight, the instant that a date stands for lies within a day.
        return (outline.dialect == Dialect.MYSQL
                        ? "LEFT(%1$s, 10)"
                        : family == TypeFamily.DATETIME
                                ? "CAST(%1$s AS date)"
                                : "CAST(%1$s AS date), %1$s < CAST(%1$s AS date), %1$s < CAST(%1$s AS date) + 1")
                .formatted(time);
    }

    private boolean asksForDay(Expr.Column use) {
        Node parent = outline.parent(use);
        if (parent instanceof Expr.Compare compare) {
            boolean first = compare.left().equals(use);
            Comparison operator =
                    first ? compare.operator() : compare.operator().swapped();
            return (operator == Comparison.GREATER_OR_EQUAL || operator == Comparison.LESS)
                    && isMidnight(first ? compare.right() : compare.left());
        }
        return (parent != null && isDate(parent))
                || DAY_OR_LONGER.matcher(truncation(use)).matches();
    }

    /** The unit of the {@code date_trunc} around it; else empty. */
    private String truncation(Expr.Column use) {
        return outline.dialect == Dialect.POSTGRESQL
                        && outline.parent(use) instanceof Expr.Call call
                        && isBuiltIn(call, "DATE_TRUNC", 2)
                ? text(call.arguments().get(0)).toLowerCase(Locale.ROOT)
                : "";
    }

    private boolean isDate(Node node) {
        return (node instanceof Expr.Cast cast && cast.type().name().equals("DATE"))
                || (node instanceof Expr.Call call && isBuiltIn(call, "DATE", 1));
    }

    /** Whether it is the start of a day, and has no time zone. */
    private boolean isMidnight(Expr value) {
        if (isDate(value)) {
            return true;
        }
        if (value instanceof Expr.Cast cast) {
            return outline.query.text(cast.type().span()).equalsIgnoreCase("timestamp")
                    && (isMidnight(cast.value())
                            || DAY.matcher(text(cast.value())).matches());
        }
        if (value instanceof Expr.Column name) {
            return outline.query
                            .column(name)
                            .filter(found -> found.column().family() == TypeFamily.DATE)
                            .isPresent()
                    || isDailySeries(name);
        }
        List<Expr> operands = value instanceof Expr.Operation sum
                        && sum.operator().matches("[-+]")
                ? sum.operands()
                : value instanceof Expr.Call call && isBuiltIn(call, "DATE_ADD", 2) ? call.arguments() : List.of();
        return operands.size() == 2 && isMidnight(operands.get(0)) && isWholeDays(operands.get(1));
    }

    /** One that starts at a date has a time zone, and leaves midnight for good where a day has none. */
    private boolean isDailySeries(Expr.Column name) {
        Leaf leaf = outline.leafOf(name);
        return leaf != null
                && leaf.from instanceof From.Function function
                && function.calls().size() == 1
                && function.calls().get(0) instanceof Expr.Call call
                && isBuiltIn(call, "GENERATE_SERIES", 3)
                && call.arguments().subList(0, 2).stream()
                        .allMatch(end -> end instanceof Expr.Cast && !isDate(end) && isMidnight(end))
                && isWholeDays(call.arguments().get(2));
    }

    private boolean isWholeDays(Expr step) {
        return (step instanceof Expr.Literal literal && literal.kind() == Expr.Literal.Kind.INTEGER)
                ? outline.dialect == Dialect.POSTGRESQL
                : (outline.dialect == Dialect.POSTGRESQL || step.operationName().equals("INTERVAL"))
                        && WHOLE_DAYS.matcher(outline.query.text(step.span())).matches();
    }

    private boolean isBuiltIn(Expr.Call call, String name, int arguments) {
        return call.arguments().size() == arguments && Types.isBuiltIn(outline, call, Set.of(name));
    }

    private String text(Expr value) {
        return value instanceof Expr.Literal literal && outline.query.constant(literal) instanceof String text
                ? text
                : "";
    }
}
