package io.kerf.engine.plan.control;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Control;
import io.kerf.engine.execute.Detour;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.source.Source;
import io.kerf.engine.unit.Outcome;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * A statement about the transaction or the connection, which the executor carries out.
 *
 * @param statement null for USE of its own database
 * @param home where it runs, if it reads or changes more than the session
 * @param writes whether it calls a function that may write
 */
public record ControlPlan(
        @Nullable Control statement, @Nullable Source home, boolean writes) implements Plan {

    @Override
    public Outcome run(Run run) throws SQLException {
        Detour detour = run.call().detour();
        if (home != null && detour != null && detour.target(home) != home) {
            throw KerfException.refused(
                    "this SET",
                    "it would run on " + home + ", but is meant for " + detour.target(home)
                            + ". Select its value first, or connect to that source");
        }
        if (writes) {
            run.executor().activity().admitWrite();
        }
        if (statement == null) {
            run.executor().use(null);
            return new Outcome.Count(0);
        }
        return run.executor().control(statement, run.call());
    }

    @Override
    public Preview preview(Run run) {
        return Preview.NOTHING;
    }
}
