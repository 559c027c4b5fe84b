package io.kerf.engine.plan;

import io.kerf.api.merge.Rows;
import io.kerf.engine.unit.Outcome;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The results of several statements, one after the other. Only so many are shown. */
public final class SuccessiveOutcomes implements Outcome {
    private static final Outcome NO_MORE = new Outcome.Count(-1);

    private final List<Outcome> outcomes;
    private final int shown;
    private final @Nullable SQLWarning warnings;
    private int position;

    public SuccessiveOutcomes(List<Outcome> outcomes, int shown, @Nullable SQLWarning warnings) {
        this.warnings = warnings;
        this.outcomes = outcomes;
        this.shown = shown;
    }

    private Outcome current() {
        return position < shown ? outcomes.get(position) : NO_MORE;
    }

    @Override
    public @Nullable Rows rows() throws SQLException {
        return current().rows();
    }

    @Override
    public long count() throws SQLException {
        return current().count();
    }

    @Override
    public long lastCount() throws SQLException {
        return outcomes.get(outcomes.size() - 1).lastCount();
    }

    @Override
    public @Nullable Rows keys() throws SQLException {
        return current().keys();
    }

    @Override
    public @Nullable SQLWarning warnings() {
        return warnings;
    }

    @Override
    public boolean advance() throws SQLException {
        if (position < shown && !current().advance()) {
            outcomes.get(position++).close();
        }
        return position < shown;
    }

    @Override
    public void close() throws SQLException {
        new CombinedOutcome(null, -1, null, outcomes).close();
    }
}
