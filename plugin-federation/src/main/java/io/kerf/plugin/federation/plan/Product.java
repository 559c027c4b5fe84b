package io.kerf.plugin.federation.plan;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The SUM of a product whose factors belong to several clusters of one select. Over all combinations of their groups'
 * rows, it is the product of each cluster's own sum.
 *
 * @param factors by cluster, in the order of the text; the first also has the constant ones
 * @param narrow whether PostgreSQL's sum is a bigint
 */
record Product(Expr.Call call, Map<Cluster, List<Expr>> factors, boolean narrow) {

    static Optional<Product> of(Outline outline, Expr.Call call, List<Cluster> clusters) {
        if (outline.dialect == Dialect.H2
                || !call.function().equals("SUM")
                || call.name().parts().size() > 1
                || call.distinct()
                || call.filter() != null
                || !call.orderBy().isEmpty()
                || call.arguments().size() != 1
                || !Weights.isExact(outline, call.arguments().get(0))) {
            return Optional.empty();
        }
        Map<Cluster, List<Expr>> factors = new LinkedHashMap<>();
        List<Expr> constants = new ArrayList<>();
        for (Expr factor : split(call.arguments().get(0)).toList()) {
            Optional<Cluster> owner = clusters.stream()
                    .filter(cluster ->
                            cluster.region == cluster.block().root() && outline.isOver(factor, cluster.members))
                    .findFirst();
            if (owner.isPresent()) {
                factors.computeIfAbsent(owner.get(), absent -> new ArrayList<>())
                        .add(factor);
            } else if (Nodes.within(factor, Expr.Column.class).isEmpty()) {
                constants.add(factor);
            } else {
                return Optional.empty();
            }
        }
        if (factors.size() < 2) {
            return Optional.empty();
        }
        factors.values().iterator().next().addAll(constants);
        return Optional.of(
                new Product(call, factors, call.descendants().stream().allMatch(node -> isNarrow(outline, node))));
    }

    private static Stream<Expr> split(Expr expr) {
        return expr instanceof Expr.Operation operation && operation.operator().equals("*")
                ? operation.operands().stream().flatMap(Product::split)
                : Stream.of(expr);
    }

    private static boolean isNarrow(Outline outline, Node node) {
        if (outline.dialect == Dialect.POSTGRESQL && node instanceof Expr.Literal literal) {
            return outline.query.constant(literal) instanceof Integer;
        }
        return !(node instanceof Expr.Column column)
                || outline.query
                        .column(column)
                        .filter(found -> Set.of("smallint", "integer")
                                .contains(found.column().type()))
                        .isPresent();
    }

    /** The name of each cluster's part. */
    String column() {
        return "kerf_p" + call.span().start();
    }

    /** It starts from a decimal, since a cluster's factors may overflow without the others. */
    SqlText part(Cluster cluster) {
        return SqlText.of("SUM(CAST(1 AS DECIMAL(1)) * ")
                .append(SqlText.join(
                        " * ",
                        Objects.requireNonNull(factors.get(cluster)).stream()
                                .map(ShardSelect::enclosed)
                                .toList()))
                .text(")");
    }

    /** What takes its place in the final query. */
    SqlText whole(Dialect dialect) {
        Cluster first = factors.keySet().iterator().next();
        String sum = factors.keySet().stream()
                        .map(cluster -> dialect.quote(cluster.alias()) + "." + dialect.quote(column()))
                        .collect(Collectors.joining(" * ", "SUM(", ""))
                + Weights.factors(
                        first.weighedBy.stream()
                                .filter(other -> !factors.containsKey(other))
                                .toList(),
                        dialect)
                + ")";
        return SqlText.of(narrow && dialect == Dialect.POSTGRESQL ? "CAST(" + sum + " AS bigint)" : sum);
    }
}
