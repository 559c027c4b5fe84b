package io.kerf.engine.plan.restate;

import io.kerf.engine.plan.Plan;
import java.sql.SQLException;

/** Makes a plan that a statement may turn out not to need. */
@FunctionalInterface
public interface PlanMaker {
    Plan make() throws SQLException;
}
