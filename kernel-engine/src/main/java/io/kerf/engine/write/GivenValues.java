package io.kerf.engine.write;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.Step;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The values that one statement or batch gives to {@link UniqueColumn}s. They are claimed, written, and then checked.
 * Counted ones are checked only if their rows come late.
 */
public final class GivenValues {
    private static final class Values {
        final UniqueColumn column;
        final List<Object> all = new ArrayList<>();
        int claimed;

        Values(UniqueColumn column) {
            this.column = column;
        }
    }

    private record Counted(UniqueColumn column, Counter.Taken taken, int count) {}

    private final List<Values> columns = new ArrayList<>(1);
    private final List<Counted> counted = new ArrayList<>(1);

    public void addCounted(UniqueColumn column, Counter.Taken taken, int count) {
        counted.add(new Counted(column, taken, count));
    }

    @SuppressWarnings("ReferenceEquality") // A plan has one instance of each.
    public void add(UniqueColumn column, @Nullable Object value) throws SQLException {
        if (value == null && !column.takesNullForZero()) {
            return;
        }
        Values own = columns.stream()
                .filter(values -> values.column == column)
                .findFirst()
                .orElse(null);
        if (own == null) {
            own = new Values(column);
            columns.add(own);
        }
        own.all.add(column.stored(value == null ? 0L : value));
    }

    public boolean isEmpty() {
        return columns.isEmpty() && counted.isEmpty();
    }

    /** For a write that adds values itself, before it stores them. */
    public void claim(Call call) throws SQLException {
        for (Values values : columns) {
            if (values.claimed < values.all.size()) {
                values.column.claim(values.all.subList(values.claimed, values.all.size()), call);
                values.claimed = values.all.size();
            }
        }
    }

    /** Runs the write as one statement, which fails if it repeats a value. */
    public <T> T write(Call call, Step<T> write) throws SQLException {
        // MySQL takes its snapshot at the first plain read, which comes after the claims.
        boolean readsLate =
                !isEmpty() && !call.inTransaction() && call.text().syntax().dialect() == Dialect.MYSQL;
        return call.executor().atomically(call, () -> {
            claim(call);
            T result = write.run();
            checkLate(call);
            for (Values values : columns) {
                values.column.check(
                        values.all, !readsLate && values.column.claims().mayMissCommits(call), call);
            }
            return result;
        });
    }

    /** Another process may have stopped waiting for such a row, and given its value to one of its own. */
    private void checkLate(Call call) throws SQLException {
        long now = System.nanoTime();
        Map<UniqueColumn, List<Object>> late = null;
        for (Counted one : counted) {
            if (now - one.taken().since() > OtherCounts.IN_TIME_NANOS) {
                late = late == null ? new IdentityHashMap<>() : late;
                List<Object> values = late.computeIfAbsent(one.column(), absent -> new ArrayList<>());
                long step =
                        Objects.requireNonNull(one.column().counter()).column().step();
                for (int i = 0; i < one.count(); i++) {
                    values.add(one.taken().first() + i * step);
                }
            }
        }
        if (late != null) {
            for (Map.Entry<UniqueColumn, List<Object>> column : late.entrySet()) {
                column.getKey().checkLate(column.getValue(), call);
            }
        }
    }
}
