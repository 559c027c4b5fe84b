package io.kerf.engine.plan.restate;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.unit.Outcome;
import java.sql.SQLException;

/** Stands for a way of running that a statement cannot have, which only some of its runs need. */
public record RefusedPlan(ErrorCode code, String message) implements Plan {
    /** The plan, or else one that repeats the refusal to make it. */
    public static Plan unless(PlanMaker maker) throws SQLException {
        try {
            return maker.make();
        } catch (KerfException e) {
            if (e.code() != ErrorCode.REFUSED) {
                throw e;
            }
            return new RefusedPlan(e.code(), String.valueOf(e.getMessage()));
        }
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        throw new KerfException(code, message);
    }

    @Override
    public Preview preview(Run run) throws SQLException {
        throw new KerfException(code, message);
    }
}
