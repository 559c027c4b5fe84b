package io.kerf.engine.planner;

import io.kerf.api.error.KerfException;
import io.kerf.api.route.Redirect;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.Detour;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.PlanWrapper;
import io.kerf.engine.plan.Run;
import io.kerf.engine.source.Sources;
import io.kerf.engine.unit.BatchEntry;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A plan whose runs go where the routers' redirects say. A read that meets a dead replica runs again. */
final class RedirectedPlan implements PlanWrapper {
    private final Plan plan;
    private final Redirect[] redirects;
    private final Sources sources;
    private final boolean reads;
    private final Sides sides;

    RedirectedPlan(Plan plan, List<Redirect> redirects, Sources sources, boolean reads, Sides sides) {
        this.plan = plan;
        this.redirects = redirects.toArray(Redirect[]::new);
        this.sources = sources;
        this.reads = reads;
        this.sides = sides;
    }

    @Override
    public Plan plan() {
        return plan;
    }

    /** A statement that Kerf runs as a step of another goes where that one goes. */
    private boolean isStep(Run run) {
        return run.call().detour() != null;
    }

    private Run redirected(Run run) {
        if (!isStep(run)) {
            run.call().detour(new Detour(sources, redirects, run.call()));
        }
        return run;
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        if (isStep(run)) {
            return plan.run(run);
        }
        if (sides.areMixed(run)) {
            return sides.run(run);
        }
        Call call = run.call();
        Run attempt = run;
        for (int left = sources.all().size(); ; left--) {
            boolean fresh = call.executor().beginAttempt();
            try {
                return plan.run(redirected(attempt));
            } catch (SQLException e) {
                if (!call.executor().recover(e, reads && left > 0, fresh)) {
                    throw e;
                }
                call.detour(null);
                attempt = run.fresh(run.rendered()).watching(run.freshness());
            }
        }
    }

    @Override
    public Preview preview(Run run) throws SQLException {
        return !isStep(run) && sides.areMixed(run) ? sides.preview(run) : plan.preview(redirected(run));
    }

    @Override
    public @Nullable BatchEntry entry(Run run) throws SQLException {
        return !isStep(run) && sides.areMixed(run) ? null : plan.entry(redirected(run));
    }

    @Override
    public @Nullable Attempt attempt(Run run) throws SQLException {
        Attempt attempt = plan.attempt(redirected(run));
        return attempt == null
                ? null
                : new Attempt(attempt.entry(), attempt.row(), (count, later) -> attempt.remainder()
                        .complete(count, redirected(later)));
    }

    @Override
    public Set<List<Integer>> sides(Run run) throws SQLException {
        return new HashSet<>(sides.ofRows(run));
    }

    /** It is only described there, so any source will do where the values are not yet known. */
    @Override
    public Unit representative(Run run) throws SQLException {
        Unit unit = plan.representative(run);
        try {
            return unit.on(redirected(run).call().route(unit.source()));
        } catch (KerfException undecided) {
            return unit;
        }
    }
}
