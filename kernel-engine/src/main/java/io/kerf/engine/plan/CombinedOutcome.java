package io.kerf.engine.plan;

import io.kerf.api.merge.Rows;
import io.kerf.engine.execute.Call;
import io.kerf.engine.result.Errors;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Repeats;
import io.kerf.engine.unit.Warnings;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An outcome that is made from those of several units, which it closes. */
public record CombinedOutcome(
        @Nullable Rows rows,
        long count,
        @Nullable Rows keys,
        List<Outcome> parts,
        @Nullable Repeats divided) implements Outcome {
    private static final int[] ANY_ORDER = {};

    public CombinedOutcome(@Nullable Rows rows, long count, @Nullable Rows keys, List<Outcome> parts) {
        this(rows, count, keys, parts, null);
    }

    /** For parts that have each dealt with other rows, so that the warnings of all count. */
    public CombinedOutcome ofOtherRows(Call call) {
        return new CombinedOutcome(rows, count, keys, parts, call.repeats(true));
    }

    /**
     * The outcome of a write that was divided among units.
     *
     * @param order for each row that was sent, its unit
     */
    public static CombinedOutcome ofWrite(List<Outcome> parts, int[] order) throws SQLException {
        try {
            long count = 0;
            List<Rows> rows = new ArrayList<>();
            List<Rows> keys = new ArrayList<>();
            for (Outcome part : parts) {
                count += part.count();
                Optional.ofNullable(part.rows()).ifPresent(rows::add);
                Optional.ofNullable(part.keys()).ifPresent(keys::add);
            }
            return new CombinedOutcome(
                    rows.isEmpty() ? null : new InterleavedRows(rows, order),
                    rows.isEmpty() ? count : -1,
                    keys.isEmpty() ? null : new InterleavedRows(keys, order),
                    parts);
        } catch (SQLException | RuntimeException | Error e) {
            closeAfter(e, parts);
            throw e;
        }
    }

    /** The same, where the order of the rows means nothing. */
    public static CombinedOutcome ofWrite(List<Outcome> parts) throws SQLException {
        return ofWrite(parts, ANY_ORDER);
    }

    /** Has no result of its own, and serves to close them all. */
    public static Outcome closing(List<Outcome> parts) {
        return new CombinedOutcome(null, -1, null, parts);
    }

    /** The outcome of a write that each unit did to its own copy. */
    public static Outcome ofCopies(List<Outcome> parts) throws SQLException {
        Outcome first = parts.get(0);
        return new CombinedOutcome(first.rows(), first.count(), first.keys(), parts);
    }

    /** The same outcome if it has a row; else it is closed, and this gives null. */
    public static @Nullable Outcome ifAnyRow(Outcome outcome) throws SQLException {
        try {
            Rows rows = Objects.requireNonNull(outcome.rows());
            if (rows.next()) {
                return new CombinedOutcome(InterleavedRows.onFirstRow(rows), -1, null, List.of(outcome));
            }
        } catch (SQLException | RuntimeException | Error e) {
            closeAfter(e, List.of(outcome));
            throw e;
        }
        outcome.close();
        return null;
    }

    public static void closeAfter(Throwable failure, List<? extends AutoCloseable> parts) {
        parts.forEach(part -> Errors.closeAfter(failure, part));
    }

    @Override
    public @Nullable SQLWarning warnings() throws SQLException {
        if (divided != null) {
            return Warnings.of(parts, divided);
        }
        for (Outcome part : parts) {
            SQLWarning warning = part.warnings();
            if (warning != null) {
                return warning;
            }
        }
        return null;
    }

    @Override
    public void close() throws SQLException {
        int closed = 0;
        try {
            if (rows != null) {
                rows.close();
            }
            while (closed < parts.size()) {
                parts.get(closed++).close();
            }
        } catch (SQLException | RuntimeException | Error e) {
            closeAfter(e, parts.subList(closed, parts.size()));
            throw e;
        }
    }
}
