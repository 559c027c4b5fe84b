package io.kerf.plugin.federation.plan;

import io.kerf.api.merge.FragmentQuery;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Comparison;
import io.kerf.api.sql.Expr;
import io.kerf.plugin.federation.outline.Equality;
import io.kerf.plugin.federation.outline.Leaf;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Slot;
import io.kerf.plugin.federation.run.Input;
import io.kerf.plugin.federation.run.Sizes;
import io.kerf.plugin.federation.run.Wire;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Guesses how much a cluster's filters leave. A wrong guess costs time, and never changes an answer. */
final class Guesses {
    private Guesses() {}

    static Input.Guess of(Outline outline, Cluster cluster) throws SQLException {
        double share = Math.pow(0.2, cluster.implied.size()) * (cluster.appliesHaving() ? 0.01 : 1);
        // Among equals, folded rows go first: they may have few keys.
        if (cluster.summary != null && cluster.summary.folds(cluster)) {
            share *= 0.99;
        }
        List<Slot> fixed = new ArrayList<>();
        for (Expr conjunct : cluster.pushed) {
            share *= Nodes.within(conjunct, Expr.Column.class).isEmpty() ? 1 : share(conjunct);
            Slot slot = conjunct instanceof Expr.In in && !in.negated() ? outline.slot(in.value()) : null;
            Stream.ofNullable(slot).forEach(fixed::add);
            for (Equality equality : Equality.of(outline, conjunct)) {
                if (outline.query.operand(equality.other()).isPresent()) {
                    Stream.ofNullable(outline.slot(equality.one())).forEach(fixed::add);
                }
            }
        }
        boolean few = cluster.hasFewRows()
                || (cluster.summary != null
                        && cluster.summary.columns().isEmpty()
                        && cluster.summary.keys().isEmpty())
                || cluster.inner().stream()
                        .anyMatch(
                                leaf -> (leaf.isSharded() || cluster.members.size() == 1) && leaf.isKey(fixed, false));
        Cluster core = cluster.enclosure == null ? cluster : cluster.enclosure.core();
        Leaf main = core.members.stream().filter(Leaf::isSharded).findFirst().orElse(core.host());
        FragmentQuery count = outline.route
                .fragment(List.of(main.table()), List.of(main.table()))
                .orElseThrow()
                .prepare(SqlText.of("SELECT COUNT(*) FROM (SELECT 1 AS kerf_one FROM ")
                        .copy(main.from.span())
                        .append(Wire.limit(outline.dialect, SqlText.of(Integer.toString(Sizes.COUNTED))))
                        .text(") AS kerf_part"));
        return new Input.Guess(new Sizes.Table(main.table().placement().nodes(), count), few, share);
    }

    private static double share(Expr conjunct) {
        if (conjunct instanceof Expr.Compare compare) {
            if (compare.left() instanceof Expr.Column && compare.right() instanceof Expr.Column) {
                return 1;
            }
            return compare.operator() == Comparison.EQUAL
                    ? 0.05
                    : compare.operator() == Comparison.NOT_EQUAL ? 0.9 : 0.4;
        }
        boolean narrow = (conjunct instanceof Expr.In in && !in.negated())
                || (conjunct instanceof Expr.Between between && !between.negated())
                || (conjunct instanceof Expr.Operation operation
                        && operation.operator().matches("I?LIKE"));
        return narrow ? 0.1 : 0.7;
    }
}
