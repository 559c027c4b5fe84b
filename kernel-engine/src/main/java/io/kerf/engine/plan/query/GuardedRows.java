package io.kerf.engine.plan.query;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import io.kerf.api.merge.Rows;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.unit.Outcome;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The rows of a plugin's merger. The application reads them after the statement has returned, and gets only SQLException. */
final class GuardedRows implements Rows {
    private final Rows rows;
    private final List<Outcome> opened;
    private final Function<Throwable, KerfException> blame;
    private final int width;
    private @Nullable ResultSet current;

    /** Kept, lest a reader that goes on take the rest for the whole answer. */
    private @Nullable KerfException failure;

    GuardedRows(Rows rows, List<Outcome> opened, Function<Throwable, KerfException> blame) throws SQLException {
        this.rows = rows;
        this.opened = opened;
        this.blame = blame;
        this.width = rows.width();
    }

    @Override
    public ResultSetMetaData metaData() throws SQLException {
        try {
            return rows.metaData();
        } catch (RuntimeException | LinkageError | AssertionError | StackOverflowError e) {
            throw failed(e);
        }
    }

    @Override
    public int width() {
        return width;
    }

    @Override
    public boolean next() throws SQLException {
        if (failure != null) {
            throw failure;
        }
        try {
            boolean found = rows.next();
            current = found ? rows.current() : null;
            return found;
        } catch (RuntimeException | LinkageError | AssertionError | StackOverflowError e) {
            throw failed(e);
        }
    }

    /** Asked again, since a stream that is spooled turns into cells. It cannot throw, so a failure waits for {@link #cell}. */
    @Override
    public @Nullable ResultSet current() {
        try {
            return current == null ? null : rows.current();
        } catch (RuntimeException | LinkageError | AssertionError | StackOverflowError e) {
            failure = failed(e);
            return null;
        }
    }

    @Override
    public Cell cell(int column) throws SQLException {
        if (failure != null) {
            throw failure;
        }
        try {
            return rows.cell(column);
        } catch (RuntimeException | LinkageError | AssertionError | StackOverflowError e) {
            throw failed(e);
        }
    }

    @Override
    public void close() throws SQLException {
        try {
            rows.close();
        } catch (RuntimeException | LinkageError | AssertionError | StackOverflowError e) {
            throw failed(e);
        }
    }

    private KerfException failed(Throwable thrown) {
        KerfException named = blame.apply(thrown);
        failure = named;
        current = null;
        CombinedOutcome.closeAfter(named, opened);
        return named;
    }
}
