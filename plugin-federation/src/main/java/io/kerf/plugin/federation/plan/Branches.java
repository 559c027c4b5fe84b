package io.kerf.plugin.federation.plan;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.With;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Leaf;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Unions;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Lets the shards fold each select of a UNION ALL for the select that reads it. Each becomes a cluster with an {@link Enclosure},
 * and the final query reads the union of their parts.
 */
final class Branches {
    /** Each is an input, and so a round trip. */
    private static final int MOST = 32;

    private Branches() {}

    /** The clusters to take the place of those within this FROM item; empty if it cannot be folded. */
    static List<Cluster> of(Outline outline, Clusters clusters, Leaf reader) {
        Query query = outline.soleQuery(reader);
        if (outline.dialect == Dialect.H2
                || query == null
                || reader.region.block.leaves.size() > 1
                || !(query.body() instanceof QueryBody.SetOperation)
                || !onlyAppends(query)
                || (outline.parent(query) instanceof With.Cte cte
                        && outline.parent(cte) instanceof With with
                        && with.recursive())) {
            return List.of();
        }
        List<Select> selects =
                Unions.operands(query).stream().map(Select.class::cast).toList();
        List<Cluster> cores = selects.stream()
                .flatMap(select -> Stream.ofNullable(core(outline, clusters, select)))
                .toList();
        UnionColumns columns = cores.size() < selects.size()
                        || cores.size() > MOST
                        || cores.stream().noneMatch(Cluster::isSharded)
                ? null
                : UnionColumns.of(outline, selects);
        if (columns == null) {
            return List.of();
        }
        List<Expr.Column> tested = reader.region.conjuncts.stream()
                .flatMap(conjunct -> Nodes.within(conjunct, Expr.Column.class).stream())
                .toList();
        if (!tested.stream()
                .allMatch(name -> outline.slot(name) != null
                        && Objects.requireNonNull(outline.slot(name)).leaf() == reader
                        && columns.canMove(name, Objects.requireNonNull(outline.slot(name))))) {
            return List.of();
        }
        List<With.Cte> ctes = outline.parent(query) instanceof With.Cte cte ? List.of(cte) : List.of();
        List<Cluster> branches = new ArrayList<>();
        for (Cluster core : cores) {
            Cluster branch = Enclosing.fold(outline, core, reader, ctes, columns::canMove);
            if (branch == null || Enclosing.hasKeysInUse(outline, branch, List.of(query))) {
                return List.of();
            }
            List<Expr.Column> names = Objects.requireNonNull(branch.enclosure).names();
            branch.enclosure = new Enclosure(
                    core,
                    ctes,
                    names,
                    SqlText.of("(" + columns.head() + " UNION ALL ")
                            .copy(core.block().select.span())
                            .text(") AS " + outline.dialect.quote(reader.name())));
            // Another branch may have rows of the same group.
            branch.summary = Objects.requireNonNull(branch.summary).inParts();
            branch.top = null;
            branches.add(branch);
        }
        return branches;
    }

    private static boolean onlyAppends(QueryBody body) {
        if (body instanceof QueryBody.SetOperation union) {
            return union.all()
                    && union.operator() == QueryBody.SetOperation.Operator.UNION
                    && union.operands().stream().allMatch(Branches::onlyAppends);
        }
        return body instanceof Query query
                ? query.with() == null
                        && query.limit() == null
                        && query.orderBy().isEmpty()
                        && onlyAppends(query.body())
                : body instanceof Select;
    }

    /** Null unless the shards of one cluster can evaluate the whole select. */
    private static @Nullable Cluster core(Outline outline, Clusters clusters, Select select) {
        Block block = Objects.requireNonNull(outline.blockOf(select));
        Cluster core = clusters.in(block).size() == 1 ? clusters.in(block).get(0) : null;
        return core != null
                        && core.enclosure == null
                        && Enclosing.canEnclose(core)
                        && Enclosing.staysOnShards(outline, core, block)
                        && Enclosing.isSelfContained(outline, clusters, core, List.of(select), List.of())
                ? core
                : null;
    }

    /** What stands for the union in the final query. */
    static SqlText union(List<Shipment> parts) {
        return SqlText.of("(")
                .append(SqlText.join(
                        " UNION ALL ",
                        parts.stream()
                                .map(part -> SqlText.of("SELECT * FROM ")
                                        .append(part.rows())
                                        .text(" AS kerf_branch"))
                                .toList()))
                .text(")");
    }
}
