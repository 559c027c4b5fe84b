package io.kerf.engine.plan;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Rows;
import io.kerf.engine.execute.Call;
import io.kerf.engine.unit.BatchEntry;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** How a statement runs. It is immutable, and runs on many threads at once. */
public interface Plan {
    Outcome run(Run run) throws SQLException;

    /** What a run would send, and how the results would be put together. */
    Preview preview(Run run) throws SQLException;

    /** The run as an entry of a batch; null if it has to run by itself. */
    default @Nullable BatchEntry entry(Run run) throws SQLException {
        return null;
    }

    /** The ways that redirects send the run's rows, by their values. The usual one is the empty list. */
    default Set<List<Integer>> sides(Run run) throws SQLException {
        return Set.of(List.of());
    }

    /** For a run that has no {@link #entry}: one that does all of it if it finds a row. */
    default @Nullable Attempt attempt(Run run) throws SQLException {
        return null;
    }

    /**
     * An entry of a batch that may have to be completed.
     *
     * @param row equal for two attempts that may be about the same row
     */
    record Attempt(BatchEntry entry, Object row, Remainder remainder) {}

    /** Does the rest of an attempt whose count was 0, or not told. */
    @FunctionalInterface
    interface Remainder {
        Outcome complete(long count, Run run) throws SQLException;
    }

    /** The generated keys of a batch entry, in place of those that the databases gave. */
    default @Nullable Rows generatedKeys(Parameters parameters, Outcome outcome, Call call) throws SQLException {
        return outcome.keys();
    }

    /** The statement on some shard, for its metadata. It needs no parameter values. */
    default Unit representative(Run run) throws SQLException {
        return preview(run).units().stream()
                .findFirst()
                .orElseThrow(() -> KerfException.refused("metadata for this statement", "it goes to no database"));
    }

    /** Whether a run that fails outside a transaction has done nothing. */
    default boolean repeatable() {
        return true;
    }

    /** Whether plans and metadata are out of date after a run. */
    default boolean changesSchema() {
        return false;
    }

    /** The answer to PREVIEW. */
    record Preview(List<Unit> units, String merge) {
        public static final String ONE_SHARD = "none: one shard";

        /** Of a statement that sends nothing, or learns what it sends only as it runs. */
        public static final Preview NOTHING = new Preview(List.of(), "");
    }
}
