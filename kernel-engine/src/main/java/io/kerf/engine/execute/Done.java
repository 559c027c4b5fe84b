package io.kerf.engine.execute;

import io.kerf.api.merge.Rows;
import io.kerf.engine.unit.Outcome;
import java.sql.SQLWarning;
import org.jspecify.annotations.Nullable;

/** An update count, with what had to be copied before the connection went to someone else. */
record Done(long count, @Nullable MemoryRows keys, @Nullable SQLWarning warnings) implements Outcome {
    static final Outcome ZERO = new Outcome.Count(0);
    private static final Outcome ONE = new Outcome.Count(1);

    static Outcome of(long count, @Nullable MemoryRows keys, @Nullable SQLWarning warnings) {
        if (keys != null || warnings != null) {
            return new Done(count, keys, warnings);
        }
        return count == 1 ? ONE : count == 0 ? ZERO : new Outcome.Count(count);
    }

    static Outcome warning(String message, String sqlState) {
        return new Done(0, null, new SQLWarning(message, sqlState));
    }

    @Override
    public @Nullable Rows rows() {
        return null;
    }
}
