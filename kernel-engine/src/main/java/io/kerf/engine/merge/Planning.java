package io.kerf.engine.merge;

import io.kerf.api.bind.BoundQuery;
import io.kerf.api.bind.Effect;
import io.kerf.api.merge.MergePlan;
import io.kerf.api.merge.Route;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** What the planners share while they plan one query. */
final class Planning {
    private final BoundQuery query;
    private final Route route;
    private final QueryParts parts;
    private final Calls calls;
    private final Names names;
    private final Typing typing;
    private final ShardSelect shard;
    private final Paging paging;
    private final boolean aggregates;
    private final List<Term> groupKeys = new ArrayList<>();

    Planning(BoundQuery query, Route route) throws SQLException {
        this.query = query;
        this.route = route;
        parts = QueryParts.of(query.syntax());
        calls = new Calls(query);
        names = new Names(query, parts.select());
        typing = new Typing(query);
        shard = new ShardSelect(parts, calls);
        paging = Paging.of(query, parts);
        aggregates = !calls.aggregates(parts.evaluated()).isEmpty();
        Select.GroupBy groupBy = parts.select().groupBy();
        if ((groupBy != null || aggregates) && parts.evaluated().stream().anyMatch(this::computesDefault)) {
            throw new Declined(
                    "DEFAULT() of an expression in a group", "MySQL computes it from the row that it read last");
        }
        if (groupBy != null) {
            if (!groupBy.plain()) {
                throw new Declined(
                        "GROUP BY with ROLLUP, CUBE, GROUPING SETS or a direction", "only plain groups are merged");
            }
            for (Expr key : groupBy.keys()) {
                groupKeys.add(names.groupKey(key));
            }
        }
    }

    private boolean computesDefault(Node clause) {
        return clause.descendants().stream()
                .anyMatch(node -> node.operationName().equals("DEFAULT")
                        && node.children().stream()
                                .anyMatch(name -> name instanceof Expr.Column column
                                        && query.column(column)
                                                .filter(found ->
                                                        found.column().defaultValue() == ColumnSchema.Default.VOLATILE)
                                                .isPresent()));
    }

    BoundQuery query() {
        return query;
    }

    Route route() {
        return route;
    }

    Dialect dialect() {
        return query.dialect();
    }

    QueryParts parts() {
        return parts;
    }

    Calls calls() {
        return calls;
    }

    Names names() {
        return names;
    }

    Typing typing() {
        return typing;
    }

    ShardSelect shard() {
        return shard;
    }

    Paging paging() {
        return paging;
    }

    /** Whether the query itself calls an aggregate. */
    boolean aggregates() {
        return aggregates;
    }

    /** One for each key of GROUP BY. */
    List<Term> groupKeys() {
        return groupKeys;
    }

    /** Whether rows that agree on these values arise on one shard. */
    boolean keepsTogether(List<Term> terms) {
        return route.keepsTogether(
                terms.stream().filter(term -> !term.fromStar()).map(Term::expr).toList());
    }

    /** A source of the query, to ask for settings that all must share. */
    String source() throws SQLException {
        return query.tables().isEmpty()
                ? query.catalog().sources().get(0)
                : query.tables().get(0).placement().nodes().get(0).source();
    }

    /** Prepares the shards' SQL as it stands now. */
    MergePlan finish(List<String> steps, StreamingPlan.Merge merge) throws SQLException {
        List<String> all = new ArrayList<>(steps);
        if (parts.limit() != null) {
            all.add("take a page");
        }
        return new StreamingPlan(
                Unions.areSafe(this)
                        ? route.prepare(shard.sql(), shard.union(names().known().orElseThrow()))
                        : route.prepare(shard.sql()),
                shard.hiddenColumns(),
                names.assumedWidth(),
                paging,
                shard.isLimited(),
                locksTooMany(),
                merge,
                String.join(", ", all));
    }

    /** InnoDB locks whatever rows it scans, so nobody counts on their number unless they are to be skipped. */
    private boolean locksTooMany() {
        return parts.limit() != null
                && query.effect() == Effect.LOCK
                && (dialect() != Dialect.MYSQL || parts.locks().stream().anyMatch(Query.Lock::skipLocked));
    }
}
