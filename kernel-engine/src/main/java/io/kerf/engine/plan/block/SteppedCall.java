package io.kerf.engine.plan.block;

import io.kerf.api.sql.Statement;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.ShardSql;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.plan.restate.Restatement;
import io.kerf.engine.route.Routing;
import io.kerf.engine.routine.Calls;
import io.kerf.engine.routine.Writer;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;

/**
 * A query that calls functions which write or lock rows on several sources. Kerf selects their arguments, and follows
 * the code for each of the rows, with each statement as a client's. All of it takes effect, or none.
 */
public final class SteppedCall implements Plan {
    private static final String UNGROUPED = "42803";

    private final Stage stage;
    private final Callee first;
    private final String functions;

    private final ShardSql whole;
    private final Routing routing;

    private SteppedCall(Draft draft, CallingQuery query) throws SQLException {
        this.stage = query.stage;
        this.first = query.callees.get(0);
        this.functions =
                query.sites.stream().map(site -> site.routine().name() + "()").collect(Collectors.joining(", "));
        this.whole = draft.whole();
        this.routing = draft.routing(List.of());
    }

    public static Plan of(Statement statement, Draft draft, Calls calls) throws SQLException {
        try {
            return new SteppedCall(draft, divide(statement, draft, calls));
        } catch (Obstacle e) {
            throw calls.refused(calls.reason() + ", or " + e.getMessage());
        }
    }

    private static CallingQuery divide(Statement statement, Draft draft, Calls calls) throws SQLException, Obstacle {
        try {
            return new CallingQuery(statement, draft, calls, false);
        } catch (Obstacle e) {
            if (!calls.writers().values().stream().allMatch(Writer::harmless)) {
                throw e;
            }
            return new CallingQuery(statement, draft, calls, true);
        }
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        run.freshness().confirm();
        Notices notices = new Notices();
        return first.asOneStatement(run, () -> {
            Stage.Started started = stage.select(run, first.values(run), notices);
            started.call();
            Phrase answer = started.answer(new Phrase(run));
            try {
                return warned(answer, run, notices);
            } catch (SQLException e) {
                throw UNGROUPED.equals(e.getSQLState())
                        ? Obstacle.met("a column that is not in GROUP BY, even if the primary key is")
                        : e;
            }
        });
    }

    /** The statements that end the call would clear the answer's own warnings. */
    private static Outcome warned(Phrase answer, Run run, Notices notices) throws SQLException {
        Outcome outcome = notices.warnings() == null
                ? answer.restated(Plan::run)
                : run.consulting(() -> answer.restated(Plan::run));
        notices.add(outcome.warnings());
        return notices.warnings() == null
                ? outcome
                : new CombinedOutcome(outcome.rows(), outcome.count(), null, List.of(notices, outcome));
    }

    @Override
    public Preview preview(Run run) throws SQLException {
        Preview rows = new Phrase(run).add(stage.rows()).restated(Plan::preview);
        return new Preview(rows.units(), "select the arguments; then each statement of " + functions);
    }

    @Override
    public Unit representative(Run run) throws SQLException {
        return Restatement.describe(whole, routing, run);
    }

    @Override
    public boolean repeatable() {
        return false;
    }
}
