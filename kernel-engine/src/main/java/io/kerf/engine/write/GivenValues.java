package io.kerf.engine.write;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.Step;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The values that one statement or batch gives to {@link UniqueColumn}s. They are claimed, written, and then checked. */
public final class GivenValues {
    private static final class Values {
        final UniqueColumn column;
        final List<Object> all = new ArrayList<>();
        int claimed;

        Values(UniqueColumn column) {
            this.column = column;
        }
    }

    private final List<Values> columns = new ArrayList<>(1);

    @SuppressWarnings("ReferenceEquality") // A plan has one instance of each.
    public void add(UniqueColumn column, @Nullable Object value) throws KerfException {
        if (value == null) {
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
        own.all.add(column.stored(value));
    }

    public boolean isEmpty() {
        return columns.isEmpty();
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
            for (Values values : columns) {
                values.column.check(
                        values.all, !readsLate && values.column.claims().mayMissCommits(call), call);
            }
            return result;
        });
    }
}
