package io.kerf.plugin.federation.outline;

import io.kerf.api.sql.Comparison;
import io.kerf.api.sql.Expr;
import java.util.List;
import java.util.Set;

/** Finds the outer joins whose added NULLs a later condition drops again, so that they may be narrowed as inner ones are. */
public final class OuterJoins {
    private OuterJoins() {}

    /** Whether its parent keeps no row that lacks one of this region. */
    public static boolean isRequired(Outline outline, Region region) {
        return region.parent != null
                && region.parent.conjuncts.stream().anyMatch(conjunct -> rejectsNulls(outline, conjunct, region));
    }

    /** Whether a condition fails wherever the region's columns are NULL. */
    public static boolean rejectsNulls(Outline outline, Expr condition, Region region) {
        if (condition instanceof Expr.And and) {
            return and.operands().stream().anyMatch(operand -> rejectsNulls(outline, operand, region));
        }
        if (condition instanceof Expr.Or or) {
            return or.operands().stream().allMatch(operand -> rejectsNulls(outline, operand, region));
        }
        return tested(condition).stream()
                .anyMatch(value -> Types.isStrict(outline, value)
                        && Nodes.within(value, Expr.Column.class).stream()
                                .map(outline::slot)
                                .allMatch(slot -> slot != null && region.encloses(slot.leaf().region)));
    }

    /** The operands that must not be NULL. */
    private static List<Expr> tested(Expr condition) {
        if (condition instanceof Expr.Compare compare && compare.operator() != Comparison.NULL_SAFE_EQUAL) {
            return List.of(compare.left(), compare.right());
        }
        if (condition instanceof Expr.Between between) {
            return List.of(between.value());
        }
        if (condition instanceof Expr.In in && !in.list().isEmpty()) {
            return List.of(in.value());
        }
        return condition instanceof Expr.Operation operation
                        && Set.of("LIKE", "ILIKE", "IS NOT NULL").contains(operation.operator())
                ? List.of(operation.operands().get(0))
                : List.of();
    }
}
