package io.kerf.engine.planner;

import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.PlanWrapper;
import io.kerf.engine.plan.Run;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;

/** The plan of a text that has the statement's parameters in another order, or some of them twice. */
final class RenumberedPlan implements PlanWrapper {
    private final Plan plan;
    private final int[] origins;

    RenumberedPlan(Plan plan, int[] origins) {
        this.plan = plan;
        this.origins = origins;
    }

    @Override
    public Plan plan() {
        return plan;
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        Parameters own = renumber(run);
        try {
            return plan.run(run);
        } finally {
            run.call().parameters(own);
        }
    }

    @Override
    public Preview preview(Run run) throws SQLException {
        Parameters own = renumber(run);
        try {
            return plan.preview(run);
        } finally {
            run.call().parameters(own);
        }
    }

    private Parameters renumber(Run run) {
        Parameters own = run.call().parameters();
        run.call().parameters(own.select(origins));
        return own;
    }

    @Override
    public Unit representative(Run run) throws SQLException {
        Unit unit = plan.representative(run);
        int[] slots = unit.slots() == null ? new int[0] : unit.slots().clone();
        for (int i = 0; i < slots.length; i++) {
            slots[i] = slots[i] < origins.length ? origins[slots[i]] : slots[i];
        }
        return new Unit(unit.source(), unit.sql(), slots);
    }
}
