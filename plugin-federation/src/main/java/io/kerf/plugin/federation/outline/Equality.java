package io.kerf.plugin.federation.outline;

import io.kerf.api.sql.Comparison;
import io.kerf.api.sql.Expr;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Two expressions that are equal in each row of a region. */
public record Equality(Expr one, Expr other) {

    /** Each comes both ways round. */
    public static List<Equality> in(Outline outline, Region region) {
        return region.conjuncts.stream()
                .flatMap(conjunct -> of(outline, conjunct).stream())
                .toList();
    }

    public static List<Equality> of(Outline outline, Expr conjunct) {
        if (conjunct instanceof Expr.Compare compare && compare.operator() == Comparison.EQUAL) {
            List<Expr> left = parts(compare.left());
            List<Expr> right = parts(compare.right());
            return IntStream.range(0, left.size() == right.size() ? left.size() : 0)
                    .boxed()
                    .flatMap(i ->
                            Stream.of(new Equality(left.get(i), right.get(i)), new Equality(right.get(i), left.get(i))))
                    .toList();
        }
        if (!(conjunct instanceof Expr.Or or)) {
            return List.of();
        }
        List<List<Equality>> branches = or.operands().stream()
                .map(branch -> Block.conjuncts(branch).stream()
                        .flatMap(part -> of(outline, part).stream())
                        .toList())
                .toList();
        return branches.get(0).stream()
                .filter(first -> branches.stream()
                        .allMatch(branch -> branch.stream().anyMatch(each -> first.sameColumns(each, outline))))
                .toList();
    }

    public static List<Expr> parts(Expr value) {
        return value instanceof Expr.Row row && row.isSpelledOut() ? row.values() : List.of(value);
    }

    private boolean sameColumns(Equality that, Outline outline) {
        Slot left = outline.slot(one);
        Slot right = outline.slot(other);
        return left != null
                && right != null
                && left.equals(outline.slot(that.one))
                && right.equals(outline.slot(that.other));
    }
}
