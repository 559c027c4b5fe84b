package io.kerf.plugin.federation.plan;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Comparison;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Limit;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.With;
import io.kerf.plugin.federation.outline.Block;
import io.kerf.plugin.federation.outline.Leaf;
import io.kerf.plugin.federation.outline.Nodes;
import io.kerf.plugin.federation.outline.Outline;
import io.kerf.plugin.federation.outline.Partiality;
import io.kerf.plugin.federation.outline.Region;
import io.kerf.plugin.federation.outline.Types;
import io.kerf.plugin.federation.run.Input;
import io.kerf.plugin.federation.run.Probe;
import io.kerf.plugin.federation.run.Wire;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds comparisons with values that have to be computed, such as {@code a.ref + 1} or {@code (SELECT AVG(x) …)}. The
 * finishing source computes them first, from the rows gathered so far, and they then narrow an input as keys do.
 */
final class Probes {
    /** Each is a statement more to plan and to run. */
    private static final int MOST = 16;

    private static final String KEY = "kerf_key";

    /**
     * The target's rows matter only if it compares in this way with a value that the SQL gives.
     *
     * @param rounded whether the server may compare by more digits than it shows
     */
    record Edge(Excerpt excerpt, SqlText sql, Target target, Comparison operator, boolean rounded) {}

    private final Outline outline;
    private final Clusters clusters;
    private final List<Edge> edges = new ArrayList<>();

    Probes(Outline outline, Clusters clusters) {
        this.outline = outline;
        this.clusters = clusters;
    }

    List<Edge> edges() {
        return edges;
    }

    /** For a value that a conjunct of the region compares with the target. */
    void addValue(Target target, Comparison operator, Expr value, Region region) {
        if (edges.size() >= MOST) {
            return;
        }
        if (value instanceof Expr.Subquery subquery) {
            addList(target, operator, subquery.query());
            return;
        }
        List<Node> own = withoutSubqueries(value).toList();
        List<Leaf> leaves = own.stream()
                .flatMap(node -> Stream.ofNullable(node instanceof Expr.Column column ? outline.leafOf(column) : null))
                .distinct()
                .toList();
        if (value instanceof Expr.Row || !own.stream().allMatch(this::givesOneValue)) {
            return;
        }
        if (!leaves.isEmpty()) {
            addOverRows(target, operator, value, leaves, region);
        } else if (Nodes.hasSubquery(value)) {
            Excerpt excerpt = apart(target, value);
            if (excerpt != null) {
                add(target, operator, excerpt, values(value));
            }
        }
    }

    /** For the values of a subquery with one column. */
    void addList(Target target, Comparison operator, Query query) {
        Excerpt excerpt = edges.size() >= MOST || isGatheredAsItIs(query) ? null : apart(target, query);
        if (excerpt == null) {
            return;
        }
        SqlText list = SqlText.of("(").copy(query.span()).text(")");
        SqlText select = SqlText.of("SELECT DISTINCT " + KEY + " FROM ");
        // MariaDB renames the columns of a CTE only, and H2 loses the parameters of one.
        if (outline.dialect == Dialect.MYSQL) {
            add(
                    target,
                    operator,
                    excerpt,
                    select.text("kerf_list"),
                    SqlText.of("kerf_list (" + KEY + ") AS ").append(list));
        } else {
            add(target, operator, excerpt, select.append(list).text(" AS kerf_list (" + KEY + ")"));
        }
    }

    private @Nullable Excerpt apart(Target target, Node part) {
        Excerpt excerpt = Excerpt.of(outline, clusters, List.of(part), List.of());
        return excerpt == null || excerpt.clusters().contains(target.cluster()) ? null : excerpt;
    }

    /** The recursive CTE that the leaf names, if this is its step, which joins it with the target. */
    private With.@Nullable Cte walking(Leaf leaf, Target target, Comparison operator) {
        With with = outline.query.syntax().with();
        With.Cte cte = leaf.from instanceof From.Table table ? outline.cte(table) : null;
        Region step = leaf.region.block.root();
        // A limit alone may be all that ends it.
        boolean ends = outline.all(Query.class).stream()
                .noneMatch(query -> query.limit() != null && query.orderBy().isEmpty());
        return with != null
                        && cte != null
                        && with.tables().contains(cte)
                        && Nodes.holds(cte, leaf.from)
                        && operator == Comparison.EQUAL
                        && leaf.region == step
                        && target.cluster().region == step
                        && !target.cluster().local
                        && ends
                ? cte
                : null;
    }

    /** Then its keys are at hand. */
    private boolean isGatheredAsItIs(Query query) {
        Block block = outline.block(query);
        return block != null
                && !selectsSome(query)
                && block.leaves.size() == 1
                && block.leaves.get(0).scan != null
                && block.root().conjuncts.stream().noneMatch(Nodes::hasSubquery)
                && block.select.items().stream().allMatch(item -> item.expr() instanceof Expr.Column);
    }

    private static boolean selectsSome(Node node) {
        return node.descendants().stream()
                .anyMatch(each -> each instanceof Limit || (each instanceof Select select && select.having() != null));
    }

    private void addOverRows(Target target, Comparison operator, Expr value, List<Leaf> leaves, Region region) {
        Leaf first = leaves.get(0);
        Cluster cluster = clusters.of(first);
        List<Leaf> members = cluster == null ? List.of(first) : cluster.members;
        Leaf host = members.get(0);
        // An outer join's NULLs are not among the rows.
        boolean seesEachRow = Types.isStrict(outline, value) || host.region.encloses(region);
        boolean column = outline.query.column(value).isPresent();
        if ((column && cluster != null)
                || !members.containsAll(leaves)
                || !seesEachRow
                || host.region.block.hidesNames()
                || (cluster != null && cluster.correlation != null)
                || (Partiality.mayFail(outline, value) && !isOnlyCondition(region))) {
            return;
        }
        List<Expr> filters = host.region.conjuncts.stream()
                .filter(conjunct -> !clusters.isAbsorbed(conjunct)
                        && !Nodes.hasSubquery(conjunct)
                        && outline.isOver(conjunct, members)
                        && !ZeroDates.areTestedIn(outline, conjunct))
                .toList();
        List<Node> parts = new ArrayList<>(List.of(value, host.from));
        parts.addAll(filters);
        With.Cte walking = walking(host, target, operator);
        Stream.ofNullable(walking).forEach(parts::add);
        Excerpt excerpt = Excerpt.of(outline, clusters, parts, members);
        if (excerpt == null) {
            return;
        }
        List<Node> below = excerpt.parts().subList(1, excerpt.parts().size());
        boolean lent = column && filters.isEmpty() && below.stream().noneMatch(Probes::selectsSome);
        // MySQL rounds the quotients of a derived table only if it stores them.
        boolean unsteady = outline.dialect == Dialect.MYSQL
                && !(value instanceof Expr.Column)
                && below.stream().anyMatch(Types::divides);
        if (!lent && !unsteady && (walking != null || !excerpt.clusters().contains(target.cluster()))) {
            SqlText sql = values(value).text(" FROM ").copy(host.from.span()).text(filters.isEmpty() ? "" : " WHERE ");
            add(
                    target,
                    operator,
                    excerpt,
                    sql.append(SqlText.join(
                            " AND ", filters.stream().map(ShardSelect::enclosed).toList())));
        }
    }

    /** Then one database would also compute the value for every row. */
    private boolean isOnlyCondition(Region region) {
        return region.block.leaves.size() == 2
                && region.block.regions.stream()
                                .flatMap(each -> each.conjuncts.stream())
                                .filter(conjunct -> !clusters.isAbsorbed(conjunct))
                                .count()
                        == 1;
    }

    private static SqlText values(Expr value) {
        return SqlText.of("SELECT DISTINCT ")
                .append(ShardSelect.enclosed(value))
                .text(" AS " + KEY);
    }

    private static Stream<Node> withoutSubqueries(Node node) {
        return node instanceof Query
                ? Stream.empty()
                : Stream.concat(Stream.of(node), node.children().stream().flatMap(Probes::withoutSubqueries));
    }

    /** A subquery with a second row is an error, but only if the final query gets to it. */
    private boolean givesOneValue(Node node) {
        if (node instanceof Expr.Subquery subquery) {
            Block block = outline.block(subquery.query());
            return block != null
                    && (block.limit() != null || (block.select.groupBy() == null && outline.mayAggregate(block)));
        }
        return !(node instanceof Expr.Call call)
                || !(outline.traits(call).aggregate() || outline.traits(call).returnsRows());
    }

    private void add(Target target, Comparison operator, Excerpt excerpt, SqlText values, SqlText... ctes) {
        if (!canCompare(target, operator, excerpt)) {
            return;
        }
        Input.Column key = new Input.Column(KEY, null);
        SqlText sql = excerpt.with(ctes)
                .text("SELECT " + String.join(", ", Wire.select(outline.dialect, key, KEY)) + " FROM (")
                .append(values)
                .text(") AS kerf_keys")
                .append(Wire.limit(outline.dialect, SqlText.of(Integer.toString(Probe.MOST_KEYS + 1))));
        boolean rounded =
                outline.dialect == Dialect.MYSQL && excerpt.parts().stream().anyMatch(Types::isRounded);
        edges.add(new Edge(excerpt, sql, target, operator, rounded));
    }

    private boolean canCompare(Target target, Comparison operator, Excerpt excerpt) {
        return switch (target.schema().family()) {
            case INTEGER, DECIMAL, FLOAT, DATE, DATETIME -> true;
            case INSTANT -> outline.dialect == Dialect.POSTGRESQL;
            case TEXT ->
                operator == Comparison.EQUAL && excerpt.parts().stream().allMatch(this::hasPlainCollations);
            default -> false;
        };
    }

    /** A star may bring a column that nothing names. */
    private boolean hasPlainCollations(Node part) {
        return Types.hasPlainCollation(outline, part)
                && (outline.dialect != Dialect.POSTGRESQL
                        || Nodes.within(part, Select.Item.class).stream()
                                .noneMatch(item -> item.expr().expands()));
    }
}
