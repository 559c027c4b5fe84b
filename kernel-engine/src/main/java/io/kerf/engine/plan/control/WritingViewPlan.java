package io.kerf.engine.plan.control;

import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.PlanWrapper;
import io.kerf.engine.plan.Run;
import io.kerf.engine.unit.Outcome;
import java.sql.SQLException;

/** A query of a view that calls a function which may write. The binder tells that only where it has read the metadata. */
public record WritingViewPlan(Plan plan) implements PlanWrapper {

    /** With {@code anyTable} it also asks about tables whose metadata has not been read. */
    public static Plan around(Plan plan, Bound bound, boolean anyTable) throws SQLException {
        if (bound.effect().writes()) {
            return plan;
        }
        for (Scan scan : bound.scans()) {
            if ((anyTable || scan.mayBeView()) && scan.writesWhenRead(bound.catalog())) {
                return new WritingViewPlan(plan);
            }
        }
        return plan;
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        run.executor().activity().admitWrite();
        // A query that streams may be sent twice.
        boolean streaming = run.call().streaming();
        run.call().streaming(false);
        try {
            return plan.run(run);
        } finally {
            run.call().streaming(streaming);
        }
    }
}
