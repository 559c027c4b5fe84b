package io.kerf.plugin.federation.plan;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Lets several inner-joined clusters of one select fold their rows. Each computes the parts of its own aggregates, and
 * counts the rows of each group. A joined row stands for every combination of those, so a part of a count or a sum is
 * multiplied by the other clusters' counts.
 */
final class Weights {
    static final String COLUMN = "kerf_weight";

    private Weights() {}

    /** Empty unless more of the select's gathered clusters would then send fewer rows than they do now. */
    static Map<Cluster, Summary> of(Outline outline, Block block, List<Cluster> gathered, Map<Cluster, Uses> uses) {
        if (gathered.size() < 2 || gathered.stream().anyMatch(cluster -> cluster.top != null)) {
            return Map.of();
        }
        Set<Expr.Call> left = Nodes.setOf(
                outline.calls(block).stream().filter(outline::isAggregate).toList());
        List<Product> products = products(outline, block, gathered, uses);
        Map<Cluster, Summary> summaries = new HashMap<>();
        for (Cluster cluster : gathered) {
            if (cluster.region != block.root()) {
                continue;
            }
            Uses own = Objects.requireNonNull(uses.get(cluster));
            List<Expr.Call> parts = Stream.concat(
                            Summary.splittable(outline, cluster, own).stream()
                                    .filter(call -> left.contains(call) && scales(outline, call)),
                            products.stream()
                                    .filter(product -> product.factors().containsKey(cluster))
                                    .map(Product::call))
                    .toList();
            Summary summary = Summary.weighing(outline, cluster, own, parts);
            if (summary != null && (summary.folds(cluster) || parts.stream().anyMatch(Weights::needsItsTable))) {
                summaries.put(cluster, summary);
                parts.forEach(left::remove);
            }
        }
        long before =
                gathered.stream().filter(cluster -> cluster.summary != null).count();
        long after = summaries.entrySet().stream()
                .filter(entry -> entry.getValue().folds(entry.getKey()))
                .count();
        return after > before
                        && products.stream().allMatch(product -> summaries
                                .keySet()
                                .containsAll(product.factors().keySet()))
                        && summaries.values().stream().anyMatch(Summary::counts)
                        && left.stream().allMatch(call -> Summary.ignoresRepeats(outline, block, call))
                ? summaries
                : Map.of();
    }

    static List<Product> products(Outline outline, Block block, List<Cluster> gathered, Map<Cluster, Uses> uses) {
        Cluster any = gathered.get(0);
        Folding folding = new Folding(outline, any, block, Objects.requireNonNull(uses.get(any)), true);
        return outline.calls(block).stream()
                .filter(call ->
                        outline.isAggregate(call) && !outline.isShadowed(block, call) && folding.keepsLabel(call))
                .flatMap(call -> Product.of(outline, call, gathered).stream())
                .toList();
    }

    private static boolean needsItsTable(Expr.Call call) {
        return Summary.isAdded(call) && !Nodes.within(call, Expr.Column.class).isEmpty();
    }

    /** Whether a product is exactly the repeated sum. */
    private static boolean scales(Outline outline, Expr.Call call) {
        return !Summary.isAdded(call)
                || call.function().equals("COUNT")
                || isExact(outline, call.arguments().get(0));
    }

    static boolean isExact(Outline outline, Expr expr) {
        if (expr instanceof Expr.Operation operation) {
            return Set.of("+", "-", "*").contains(operation.operator())
                    && operation.operands().stream().allMatch(operand -> isExact(outline, operand));
        }
        if (expr instanceof Expr.Literal literal) {
            return literal.kind() == Expr.Literal.Kind.INTEGER || literal.kind() == Expr.Literal.Kind.DECIMAL;
        }
        return outline.query
                .column(expr)
                .filter(found -> found.column().family().isExactNumber())
                .isPresent();
    }

    /** What follows a cluster's part in the final query. A product of integers could overflow where the sum does not. */
    static String factors(List<Cluster> others, Dialect dialect) {
        return others.stream()
                .map(other ->
                        " * CAST(" + dialect.quote(other.alias()) + "." + dialect.quote(COLUMN) + " AS DECIMAL(19))")
                .collect(Collectors.joining());
    }
}
