package io.kerf.plugin.federation.plan;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.With;
import io.kerf.plugin.federation.outline.Leaf;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Slot;
import io.kerf.plugin.federation.run.Input;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The derived tables, views and CTEs around a cluster, which its shards evaluate too. They can then fold the rows of the
 * select that reads them, as in {@code SELECT g, ROUND(AVG(x), 2) FROM (SELECT … FROM t) d GROUP BY g}.
 *
 * @param core the cluster of the innermost select
 * @param ctes those on the way to it, from the inside out
 * @param names where the outer select reads its table
 * @param branch what the shards read in place of that table, if they have only one select of its union
 */
record Enclosure(
        Cluster core,
        List<With.Cte> ctes,
        List<Expr.Column> names,
        @Nullable SqlText branch) {

    /** What is gone from the final query. */
    List<Node> gone(Cluster cluster) {
        return Stream.<List<? extends Node>>of(List.of(cluster.host().from), ctes, cluster.pushed)
                .<Node>flatMap(List::stream)
                .toList();
    }

    /** The WITH clause that the shards need. */
    SqlText with() {
        List<SqlText> all =
                ctes.stream().map(cte -> SqlText.EMPTY.copy(cte.span())).toList();
        return all.isEmpty() || branch != null
                ? SqlText.EMPTY
                : SqlText.of("WITH ").append(SqlText.join(", ", all)).text(" ");
    }

    /** A FROM item on the shards. */
    static SqlText from(Cluster cluster, Leaf leaf) {
        return cluster.enclosure != null && cluster.enclosure.branch != null
                ? cluster.enclosure.branch
                : SqlText.EMPTY.copy(leaf.from.span());
    }

    /** A column keeps its name. */
    ShardSelect.Item item(Outline outline, Slot slot) throws SQLException {
        List<Expr> places = names.stream()
                .filter(name -> slot.equals(outline.slot(name)))
                .map(Expr.class::cast)
                .toList();
        Expr.Column first = (Expr.Column) places.get(0);
        String name = first.name().name();
        Slot stored = outline.stored(first);
        Input.Column column = stored == null
                ? new Input.Column(name, null, false, -1, null, new Demands(outline, places).ofKey())
                : new Input.Column(name, stored.schema(), false, -1, outline.domains.of(stored), List.of());
        return new ShardSelect.Item(column, ShardSelect.enclosed(first), true);
    }
}
