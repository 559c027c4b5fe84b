package io.kerf.plugin.federation.outline;

import io.kerf.api.run.Operand;
import io.kerf.api.sql.Comparison;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Limit;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Finds {@code WHERE 1 = 0} and {@code LIMIT 0}, by which tools ask for the columns of a query without its rows. */
public final class Idleness {
    private final Outline outline;
    private final List<Operand> reasons = new ArrayList<>();

    private Idleness(Outline outline) {
        this.outline = outline;
    }

    /** Gives true in a run in which none of the region's rows matter. */
    public static Operand of(Outline outline, Region region) {
        Idleness idleness = new Idleness(outline);
        Query whole = outline.query.syntax();
        if (outline.isPortable(whole) && !outline.countsAllRows) {
            idleness.readLimit(whole);
            idleness.climb(region);
        }
        List<Operand> reasons = List.copyOf(idleness.reasons);
        return run -> {
            for (Operand reason : reasons) {
                if (Boolean.TRUE.equals(reason.value(run))) {
                    return true;
                }
            }
            return false;
        };
    }

    private void climb(Region region) {
        for (Region outer = region; outer != null; outer = outer.parent) {
            outer.conjuncts.forEach(this::readCondition);
        }
        Node top = outline.upFrom(region.block.select)
                .takeWhile(QueryBody.class::isInstance)
                .reduce(region.block.select, (inner, outer) -> outer);
        Leaf reader = outline.reader(top);
        if (reader != null) {
            readLimit((Query) top);
            climb(reader.region);
        }
    }

    private void readLimit(Query query) {
        Limit limit = query.limit();
        if (limit != null && limit.count() != null) {
            outline.query
                    .operand(limit.count())
                    .ifPresent(count -> reasons.add(run -> Objects.equals(integer(count.value(run)), 0L)));
        }
    }

    private void readCondition(Expr conjunct) {
        if (conjunct instanceof Expr.Keyword keyword && keyword.word() == Expr.Keyword.Word.FALSE) {
            reasons.add(run -> true);
        } else if (conjunct instanceof Expr.Compare compare
                && (compare.operator() == Comparison.EQUAL || compare.operator() == Comparison.NOT_EQUAL)) {
            Operand left = outline.query.operand(compare.left()).orElse(null);
            Operand right = outline.query.operand(compare.right()).orElse(null);
            boolean wantsEqual = compare.operator() == Comparison.EQUAL;
            if (left != null && right != null) {
                reasons.add(run -> {
                    Long one = integer(left.value(run));
                    Long other = integer(right.value(run));
                    return one != null && other != null && one.equals(other) != wantsEqual;
                });
            }
        }
    }

    private static @Nullable Long integer(@Nullable Object value) {
        return value instanceof Integer || value instanceof Long ? ((Number) value).longValue() : null;
    }
}
