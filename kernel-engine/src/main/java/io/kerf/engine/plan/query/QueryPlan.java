package io.kerf.engine.plan.query;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.MergePlan;
import io.kerf.api.merge.ResultMerger;
import io.kerf.api.merge.Rows;
import io.kerf.api.merge.Sent;
import io.kerf.api.merge.ShardQuery;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Select;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.execute.Call;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Hazards;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.ShardSql;
import io.kerf.engine.plan.Statements;
import io.kerf.engine.plugin.Returned;
import io.kerf.engine.result.RowsResultSet;
import io.kerf.engine.route.Routing;
import io.kerf.engine.route.Selection;
import io.kerf.engine.routine.Calls;
import io.kerf.engine.source.AdvisoryLocks;
import io.kerf.engine.source.Sources;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Tap;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A query: handed through where a run needs one shard, and else merged or refused. */
public final class QueryPlan implements Plan {
    private static final Selection.Apart SEQUENCE =
            new Selection.Apart("it draws from a sequence, and each data source would count by itself");

    private final Sources sources;

    /** Why not every source can run its calls; null if every one can. */
    private final Selection.@Nullable Apart confined;

    /** The sources that can run them as they are. */
    private final List<String> homes;

    private final Routing routing;
    private final ShardSql whole;
    private final Effect effect;

    /** A call of a function that may write, with no FROM. Spooling its row would cost PostgreSQL a round trip. */
    private final boolean bareCall;

    private final Extent extent;
    private final @Nullable KeyLookup lookup;
    private final boolean rowByRow;
    private final boolean rowsProveHome;
    private final MergeChoice scatter;
    private final MergeChoice apart;
    private final @Nullable CountedPage counted;

    public QueryPlan(Draft draft, Bound.OfQuery query, List<ResultMerger> mergers) throws SQLException {
        routing = draft.routing(query.spine());
        sources = draft.sources();
        whole = draft.whole();
        effect = query.effect();
        bareCall = effect == Effect.WRITE
                && query.syntax().body() instanceof Select only
                && only.from().isEmpty();
        lookup = effect == Effect.READ ? KeyLookup.of(query, whole) : null;
        extent = lookup == null ? Extent.of(query) : Extent.oneRow();
        Calls calls = draft.calls();
        Selection.Apart homeless = Hazards.drawsForShardedRows(query)
                ? SEQUENCE
                : draft.ranks()
                        ? new Selection.Apart("the relevance of MATCH depends on all of a table's rows")
                        : Hazards.countsSample(query)
                                ? new Selection.Apart("one shard would give the whole of SYSTEM_ROWS")
                                : null;
        boolean locks = !query.scans().isEmpty()
                && query.all(Expr.Call.class).stream().anyMatch(call -> AdvisoryLocks.areUsedBy(call.function()));
        String keeper = draft.defaultSource().name();
        homes = (calls == null ? List.of(keeper) : calls.homes())
                .stream()
                        .filter(source -> homeless == null && (!locks || source.equals(keeper)))
                        .toList();
        String bond = locks
                ? "all advisory locks are kept on " + keeper
                : calls == null || calls.isEverywhere() ? null : calls.reason();
        confined = homeless != null
                ? homeless
                : bond == null || (routing.alwaysOneShard() && isAtHome(routing.any()))
                        ? null
                        : new Selection.Apart(bond);
        boolean draws = confined != null;
        counted = routing.alwaysOneShard() ? null : CountedPage.of(draft, query);
        boolean shardwise = !draws && !routing.alwaysOneShard() && routing.obstacle() == null;
        String hazard = shardwise ? Hazards.ofSpreading(query) : null;
        rowByRow = shardwise && query.isRowByRow(query.syntax());
        rowsProveHome = shardwise
                && hazard == null
                && !FoundRows.isCounted(query)
                && query.syntax().body() instanceof Select select
                && (select.groupBy() == null
                        ? select.having() == null && rowByRow
                        : select.groupBy().plain());
        scatter = shardwise ? MergeChoice.make(draft, query, routing, hazard, mergers) : MergeChoice.NEVER;
        apart = draws || (!routing.alwaysOneShard() && routing.mayBeApart())
                ? MergeChoice.make(
                        draft,
                        query,
                        routing,
                        confined != null
                                ? confined.reason()
                                : Objects.requireNonNullElse(
                                        routing.obstacle(),
                                        routing.differentSources().reason()),
                        mergers)
                : MergeChoice.NEVER;
    }

    private boolean isAtHome(Selection selection) {
        return selection instanceof Selection.Shard shard
                && homes.contains(shard.source().name());
    }

    private Selection select(Run run) throws SQLException {
        Selection selection = routing.select(run);
        return confined == null || isAtHome(selection) ? selection : confined;
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        Selection selection = select(run);
        try {
            if (selection instanceof Selection.Shard shard) {
                return one(shard, run);
            }
            if (counted != null) {
                return counted.run(run);
            }
            return selection instanceof Selection.Scatter several
                    ? scatter(several, run)
                    : merge(apart, selection, run);
        } catch (SQLException e) {
            Tap tap = run.call().tap();
            if (tap != null) {
                tap.failedQuery(e, selection instanceof Selection.Shard);
            }
            throw e;
        }
    }

    /** The driver's application gets the result as from the database's own driver. */
    private Outcome one(Selection.Shard shard, Run run) throws SQLException {
        Unit unit = lookup == null ? whole.unit(shard, run) : lookup.unit(shard, run);
        Call call = run.call();
        Tap tap = lookup == null ? call.tap() : null;
        if (tap != null && !run.isDerived()) {
            tap.relays(call.sql());
        }
        // A lookup's one row needs no stream.
        if (bareCall || (call.streaming() ? lookup != null && call.fetchSize() == 0 : call.fetchSize() >= 0)) {
            return run.executor().one(unit, effect, call);
        }
        return run.executor().read(extent.read(unit, run), true, call).get(0);
    }

    private Outcome scatter(Selection.Scatter selection, Run run) throws SQLException {
        List<Selection.Shard> shards = selection.shards();
        Selection.Shard home = rowsProveHome ? selection.home() : null;
        if (home == null) {
            run.shards(shards);
            return merge(scatter, selection, run);
        }
        Outcome found = CombinedOutcome.ifAnyRow(one(home, run));
        if (found != null) {
            return found;
        }
        run.shards(shards.stream().filter(shard -> !shard.equals(home)).toList());
        return run.shards().size() == 1 ? one(run.shards().get(0), run) : merge(scatter, selection, run);
    }

    private Outcome merge(MergeChoice choice, Selection selection, Run run) throws SQLException {
        try {
            return merge(choice.plan(selection), run);
        } catch (KerfException e) {
            if (!e.isDeclined() || choice.later().isEmpty() || effect != Effect.READ) {
                throw e;
            }
            return handOver(choice.later(), e, run);
        }
    }

    /** The plan is made for this run alone: it may depend on literals by which the cache does not tell statements apart. */
    private static Outcome handOver(List<ResultMerger> mergers, KerfException declined, Run run) throws SQLException {
        try {
            Statements.Part part = run.statements().part(run.call().text(), mergers);
            run.call().text(part.text());
            return part.plan().run(run.fresh(null).watching(part.freshness()));
        } catch (KerfException e) {
            if (e.code() != ErrorCode.REFUSED) {
                throw e;
            }
            declined.addSuppressed(e);
            throw declined;
        }
    }

    private Outcome merge(MergePlan plan, Run run) throws SQLException {
        run.freshness().confirm();
        try {
            Rows rows = Returned.by(plan, "run", plan.run(run));
            if (!rows.getClass().getName().startsWith("io.kerf.engine.")) {
                rows = new GuardedRows(rows, run.opened(), run.statements().blame());
            }
            return rows instanceof PlannedFinal.Assigned assigned
                    ? new CombinedOutcome(
                            null,
                            assigned.count(),
                            null,
                            run.opened(),
                            run.call().repeats(rowByRow))
                    : new CombinedOutcome(
                            RowsResultSet.unwrapping(rows),
                            -1,
                            null,
                            run.opened(),
                            run.call().repeats(rowByRow));
        } catch (SQLException | RuntimeException | Error e) {
            CombinedOutcome.closeAfter(e, run.opened());
            throw e;
        }
    }

    @Override
    public Preview preview(Run run) throws SQLException {
        Selection selection = select(run);
        if (selection instanceof Selection.Shard shard) {
            return new Preview(List.of(whole.unit(shard, run)), Preview.ONE_SHARD);
        }
        if (counted != null) {
            return counted.preview(run);
        }
        MergePlan plan = (selection instanceof Selection.Scatter ? scatter : apart).plan(selection);
        String first = "";
        if (selection instanceof Selection.Scatter several) {
            run.shards(several.shards());
            Selection.Shard home = rowsProveHome ? several.home() : null;
            if (home != null) {
                run.shards(several.shards().stream()
                        .sorted(Comparator.comparing(shard -> !shard.equals(home)))
                        .toList());
                first = "the first shard alone if it has the row, else ";
            }
        }
        List<Unit> units = new ArrayList<>();
        for (ShardQuery query : plan.queries()) {
            units.addAll(((PlannedRoute.Prepared) query).units(run));
        }
        for (Sent sent : plan.preview(run)) {
            units.add(new Unit(sources.get(sent.source()), sent.sql(), null));
        }
        return new Preview(units, first + plan.describe());
    }

    @Override
    public Unit representative(Run run) throws SQLException {
        return whole.representative(Selection.oneShard(routing.any(), "metadata for this query before it runs"), run);
    }
}
