package io.kerf.engine.plan.control;

import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.PlanWrapper;
import io.kerf.engine.plan.Run;
import io.kerf.engine.unit.Outcome;
import java.sql.SQLException;

/** A statement that uses no table but the catalog's, and so begins no transaction in MySQL. */
record TablelessPlan(Plan plan) implements PlanWrapper {
    @Override
    public Outcome run(Run run) throws SQLException {
        return run.executor().tableless(run.call(), () -> plan.run(run));
    }
}
