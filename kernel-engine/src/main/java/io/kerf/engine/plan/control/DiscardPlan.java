package io.kerf.engine.plan.control;

import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.write.LastValues;
import java.sql.SQLException;

/** PostgreSQL's DISCARD ALL, which is about the client's session, wherever that is kept. */
record DiscardPlan() implements Plan {
    @Override
    public Outcome run(Run run) throws SQLException {
        run.executor().discardAll();
        LastValues.forget(run.call());
        return new Outcome.Count(0);
    }

    @Override
    public Preview preview(Run run) {
        return Preview.NOTHING;
    }
}
