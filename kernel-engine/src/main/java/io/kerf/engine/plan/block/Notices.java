package io.kerf.engine.plan.block;

import io.kerf.api.merge.Rows;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.unit.Outcome;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The notices of all the statements that some code has sent. */
final class Notices implements Outcome {
    private @Nullable SQLWarning first;
    private @Nullable SQLWarning last;

    void add(@Nullable SQLWarning chain) {
        if (chain == null) {
            return;
        }
        if (last == null) {
            first = chain;
        } else {
            last.setNextWarning(chain);
        }
        last = chain;
    }

    /** Gives them, and has none afterwards. */
    @Nullable
    SQLWarning take() {
        SQLWarning all = first;
        first = null;
        last = null;
        return all;
    }

    /** An outcome with these before its own warnings. */
    Outcome before(Outcome outcome) throws SQLException {
        if (first == null) {
            return outcome;
        }
        add(outcome.warnings());
        return new CombinedOutcome(outcome.rows(), outcome.count(), null, List.of(this, outcome));
    }

    @Override
    public @Nullable Rows rows() {
        return null;
    }

    @Override
    public long count() {
        return -1;
    }

    @Override
    public @Nullable SQLWarning warnings() {
        return first;
    }
}
