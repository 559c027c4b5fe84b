package io.kerf.engine.plan.control;

import io.kerf.engine.lex.Command;
import io.kerf.engine.plan.OpaquePlan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.unit.Outcome;
import java.sql.SQLException;

/** A statement of administration, which the session carries out. */
public record CommandPlan(Command command) implements OpaquePlan {
    @Override
    public Outcome run(Run run) throws SQLException {
        return run.statements().administer(command, run.call());
    }
}
