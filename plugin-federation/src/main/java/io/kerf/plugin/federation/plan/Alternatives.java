package io.kerf.plugin.federation.plan;

import io.kerf.api.bind.BoundColumn;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Comparison;
import io.kerf.api.sql.Expr;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Partiality;
import io.kerf.plugin.federation.outline.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * An OR of which each branch tells something of a cluster's rows, as {@code a.id = 1 OR a.id IN (SELECT …)} does. A row
 * matters only if it fits one of them.
 */
record Alternatives(Cluster cluster, List<Branch> branches) {
    /** Of these in a query, and of the branches of one. Each may cost a statement. */
    static final int MOST = 8;

    /** Its conditions that the shards can evaluate, and those that need the keys of other inputs. */
    record Branch(List<SqlText> own, List<Links.Edge> edges, List<Probes.Edge> probes) {
        boolean needsKeys() {
            return !edges.isEmpty() || !probes.isEmpty();
        }
    }

    /** The conjuncts of each branch. None if one branch may be there to keep another from failing. */
    static List<List<Expr>> branches(Outline outline, Expr conjunct) {
        List<Expr> branches = List.of();
        if (conjunct instanceof Expr.Or or) {
            branches = or.operands();
        } else if (conjunct instanceof Expr.In in && !in.negated() && comparesAlike(outline, in)) {
            branches = in.list().stream()
                    .<Expr>map(item -> new Expr.Compare(in.span(), Comparison.EQUAL, in.value(), item))
                    .toList();
        }
        return branches.size() > MOST
                        || branches.isEmpty()
                        || Partiality.mayFail(outline, conjunct)
                        || ZeroDates.areTestedIn(outline, conjunct)
                ? List.of()
                : branches.stream().map(Block::conjuncts).toList();
    }

    private static boolean comparesAlike(Outline outline, Expr.In in) {
        BoundColumn value = outline.query.column(in.value()).orElse(null);
        return value != null
                && in.list().stream().allMatch(item -> outline.query
                        .column(item)
                        .filter(found -> Types.alike(value.column(), found.column(), outline.dialect))
                        .isPresent());
    }

    /** {@code written} has the conjuncts of each branch, or nothing if they have no text of their own. */
    static Optional<Alternatives> of(Outline outline, Cluster cluster, List<List<Expr>> written, List<Links> links) {
        List<Branch> branches = new ArrayList<>();
        for (int i = 0; i < links.size(); i++) {
            branches.add(new Branch(
                    (written.isEmpty() ? List.<Expr>of() : written.get(i))
                            .stream()
                                    .filter(part -> cluster.canEvaluate(outline, part) && outline.isPortable(part))
                                    .map(ShardSelect::enclosed)
                                    .toList(),
                    links.get(i).edges().stream()
                            .filter(edge -> edge.target().cluster() == cluster)
                            .toList(),
                    links.get(i).probes().stream()
                            .filter(edge -> edge.target().cluster() == cluster
                                    && !edge.excerpt().clusters().contains(cluster))
                            .toList()));
        }
        return branches.stream().anyMatch(Branch::needsKeys)
                        && branches.stream()
                                .allMatch(branch ->
                                        branch.needsKeys() || !branch.own().isEmpty())
                ? Optional.of(new Alternatives(cluster, branches))
                : Optional.empty();
    }
}
