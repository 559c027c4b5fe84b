package io.kerf.engine.plan.write;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.sql.Dml;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Hazards;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.ShardSql;
import io.kerf.engine.plan.restate.PlanMaker;
import io.kerf.engine.plan.restate.RefusedPlan;
import io.kerf.engine.route.Routing;
import io.kerf.engine.route.Selection;
import io.kerf.engine.unit.BatchEntry;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import io.kerf.engine.write.Defaults;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An UPDATE, a DELETE, or a write to an unsharded table. Where each selected shard can do it to its own rows, it goes
 * there as it is; any other run takes the statement's steps.
 */
final class WritePlan implements Plan {

    private static final List<Guard> NEVER = List.of(new Guard(run -> false, "", ""));

    private final Routing routing;
    private final ShardSql whole;
    private final ShardSql spread;
    private final @Nullable Timestamps timestamps;
    private final String subject;
    private final boolean divides;
    /** Unless they hold, the statement cannot go to any shard as it is. */
    private final List<Guard> guards;
    /** Unless these hold, not even the shortcut can take it there. */
    private final List<Guard> uniqueGuards;

    private final boolean countProvesHome;
    private final Plan steps;
    private final @Nullable KeyShortcut shortcut;

    WritePlan(Draft draft, Dml dml, Defaults defaults, PlanMaker steps) throws SQLException {
        Bound bound = draft.bound();
        List<Scan> written = bound.scans().stream().filter(Scan::written).toList();
        boolean allSharded = !written.isEmpty()
                && written.stream()
                        .allMatch(scan -> scan.keyed() != null && bound.spine().contains(scan));
        routing = draft.routing(allSharded ? written.subList(0, 1) : List.of());
        whole = draft.whole();
        spread = routing.alwaysOneShard()
                ? whole
                : draft.sql(draft.wholeSpreadEdits().compile(draft.span()));
        timestamps = routing.alwaysOneShard() ? null : Timestamps.ofShards(draft, dml);
        subject = draft.describe();
        boolean elsewhere = Hazards.drawsForShards(bound) || draft.callsElsewhere();
        guards = elsewhere ? NEVER : KeyChanges.guards(bound, dml);
        uniqueGuards = KeyChanges.uniqueGuards(bound, dml, defaults);
        countProvesHome = dml.returning().isEmpty();
        divides = !routing.alwaysOneShard()
                && Clauses.limit(dml) == null
                && written.stream().allMatch(routing::canDrive)
                && Hazards.ofSpreading(bound) == null;
        boolean direct = guards.isEmpty()
                && uniqueGuards.isEmpty()
                && (routing.alwaysOneShard() || (divides && !routing.mayBeApart()));
        this.steps = direct
                ? new RefusedPlan(ErrorCode.REFUSED, "Kerf refuses " + subject + ": it has no steps")
                : RefusedPlan.unless(steps);
        shortcut = !elsewhere && this.steps instanceof ChosenRowsPlan chosen && !guards.isEmpty()
                ? KeyShortcut.of(draft, dml, routing, chosen)
                : null;
    }

    /** For a statement that always takes its steps. */
    WritePlan(Draft draft, Dml dml, Plan steps) throws SQLException {
        this.routing = draft.routing(List.of());
        this.whole = draft.whole();
        this.spread = whole;
        this.timestamps = null;
        this.subject = draft.describe();
        this.divides = false;
        this.guards = NEVER;
        this.uniqueGuards = List.of();
        this.countProvesHome = dml.returning().isEmpty();
        this.steps = steps;
        this.shortcut = null;
    }

    /** Null if the run has to take the steps. */
    private @Nullable Selection select(Run run) throws SQLException {
        if (!Guard.allHold(uniqueGuards, run)) {
            return null;
        }
        if (!Guard.allHold(guards, run)) {
            return shortcut == null ? null : shortcut.onlyShard(run);
        }
        Selection selection = routing.select(run);
        return selection instanceof Selection.Shard || (divides && selection instanceof Selection.Scatter)
                ? selection
                : null;
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        Selection selection = select(run);
        if (selection instanceof Selection.Shard shard) {
            return run.executor().one(whole.unit(shard, run), Effect.WRITE, run.call());
        }
        if (selection instanceof Selection.Scatter several) {
            return scatter(several, run);
        }
        Attempt attempt = attempt(run);
        if (attempt != null) {
            Outcome outcome = run.executor().one(attempt.entry().units().get(0), Effect.WRITE, run.call());
            if (outcome.count() > 0) {
                return outcome;
            }
            outcome.close();
        }
        return steps.run(run);
    }

    private Outcome scatter(Selection.Scatter selection, Run run) throws SQLException {
        run.shards(selection.shards());
        List<Selection.Shard> shards = selection.shards();
        Selection.Shard home = countProvesHome ? selection.home() : null;
        if (home != null) {
            Outcome outcome = run.executor().one(whole.unit(home, run), Effect.WRITE, run.call());
            if (outcome.count() > 0) {
                return outcome;
            }
            outcome.close();
            shards = shards.stream().filter(shard -> !shard.equals(home)).toList();
        }
        return CombinedOutcome.ofWrite(run.executor().all(spreadUnits(shards, run), Effect.WRITE, run.call()))
                .ofOtherRows(run.call());
    }

    private List<Unit> spreadUnits(List<Selection.Shard> shards, Run run) throws SQLException {
        return Timestamps.pinAll(timestamps, spread.units(shards, run), run);
    }

    private @Nullable List<Unit> units(Run run) throws SQLException {
        Selection selection = select(run);
        if (selection instanceof Selection.Scatter several) {
            run.shards(several.shards());
            return spreadUnits(several.shards(), run);
        }
        return selection instanceof Selection.Shard shard ? List.of(whole.unit(shard, run)) : null;
    }

    @Override
    public @Nullable BatchEntry entry(Run run) throws SQLException {
        List<Unit> units = units(run);
        return units == null ? null : new BatchEntry(units, run.call().parameters(), false);
    }

    @Override
    public @Nullable Attempt attempt(Run run) throws SQLException {
        return shortcut == null || !Guard.allHold(uniqueGuards, run) ? null : shortcut.attempt(whole, run);
    }

    @Override
    public Preview preview(Run run) throws SQLException {
        List<Unit> units = units(run);
        if (units != null) {
            return new Preview(units, units.size() == 1 ? Preview.ONE_SHARD : "add the counts");
        }
        Attempt attempt = attempt(run);
        return attempt == null
                ? steps.preview(run)
                : new Preview(attempt.entry().units(), "none if the row is on this shard, else find it and move it");
    }

    @Override
    public Unit representative(Run run) throws SQLException {
        return whole.representative(Selection.oneShard(routing.any(), subject), run);
    }
}
