package io.kerf.engine.plan;

import io.kerf.api.merge.Rows;
import io.kerf.engine.execute.Call;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A plan that adds something to the runs of another, and leaves their description to it.
 *
 * <p>{@link #entry} and {@link #attempt} are not passed on, since a batch sends those without calling {@link #run}. A
 * wrapper that can do its part beforehand overrides them; the runs of any other go one by one.
 */
public interface PlanWrapper extends Plan {
    Plan plan();

    @Override
    default @Nullable Rows generatedKeys(Parameters parameters, Outcome outcome, Call call) throws SQLException {
        return plan().generatedKeys(parameters, outcome, call);
    }

    @Override
    default Preview preview(Run run) throws SQLException {
        return plan().preview(run);
    }

    @Override
    default Unit representative(Run run) throws SQLException {
        return plan().representative(run);
    }

    @Override
    default Set<List<Integer>> sides(Run run) throws SQLException {
        return plan().sides(run);
    }

    @Override
    default boolean repeatable() {
        return plan().repeatable();
    }

    @Override
    default boolean changesSchema() {
        return plan().changesSchema();
    }
}
