package io.kerf.engine.jdbc;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Rows;
import io.kerf.engine.execute.Yield;
import io.kerf.engine.result.Errors;
import io.kerf.engine.unit.Outcome;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The results of a statement's last run. An outcome may hold a pooled connection, so it is kept only while it has rows
 * to give: counts, keys and warnings are copied out of it at once.
 */
abstract class StatementResults extends StatementOptions {
    // The connection's list of the statements that hold an outcome.
    @Nullable
    StatementResults previousHolder;

    @Nullable
    StatementResults nextHolder;

    private @Nullable Outcome outcome;
    private @Nullable KerfResultSet resultSet;
    private long count = -1;

    /** Counts that follow the current result. After them come the outcome's rows, if it is still held. */
    private @Nullable Deque<Long> countsAhead;

    private @Nullable KeyRows keys;
    private @Nullable KerfResultSet keysResultSet;
    private @Nullable SQLWarning warnings;
    private boolean warningsCleared;
    private boolean closeOnCompletion;
    private boolean closed;

    StatementResults(ConnectionStatements connection, boolean scrollable, int holdability, boolean poolable) {
        super(connection, scrollable, holdability, poolable);
    }

    /** The statement as the application knows it. */
    Statement facade() {
        return this;
    }

    /** Comes before each run. */
    final void begin(Yield wanted) throws SQLException {
        checkOpen();
        call.wanted(wanted);
        discard();
    }

    /** Takes over an outcome; true if its first result is rows. */
    final boolean accept(Outcome result) throws SQLException {
        outcome = result;
        connection.hold(this);
        try {
            Rows rows = result.rows();
            if (rows != null) {
                open(rows);
                return true;
            }
            count = result.count();
            keepKeys(result);
            readAhead(result);
            return false;
        } catch (Throwable e) {
            Errors.closeAfter(e, this::discard);
            throw e;
        }
    }

    /** Takes over the outcomes of a batch, and gives their counts. */
    final long[] acceptBatch(List<Outcome> results) throws SQLException {
        long[] counts = new long[results.size()];
        try {
            for (int i = 0; i < counts.length; i++) {
                try (Outcome result = results.get(i)) {
                    long entryCount = result.count();
                    counts[i] = entryCount == -1 ? SUCCESS_NO_INFO : entryCount;
                    keepKeys(result);
                    keepWarnings(result);
                }
            }
        } catch (Throwable e) {
            results.forEach(result -> Errors.closeAfter(e, result));
            throw e;
        }
        return counts;
    }

    private void open(Rows rows) throws SQLException {
        resultSet = scrollable()
                ? new ScrollableResultSet(connection.database, this, rows, call.maxRows())
                : new KerfResultSet(connection.database, this, rows, call.maxRows());
    }

    private void keepKeys(Outcome result) throws SQLException {
        Rows generated = call.keys() == null ? null : result.keys();
        if (generated != null) {
            if (keys == null) {
                keys = new KeyRows();
            }
            keys.add(generated);
        }
    }

    private void keepWarnings(Outcome result) throws SQLException {
        // The first chain only: entries of a batch may share theirs, and linking those would make a ring.
        if (warnings == null && !warningsCleared) {
            warnings = result.warnings();
        }
    }

    /** Leaves the current result, and stops at the next rows or lets go of the outcome. */
    private void readAhead(Outcome result) throws SQLException {
        while (result.advance()) {
            if (result.rows() != null) {
                return;
            }
            if (countsAhead == null) {
                countsAhead = new ArrayDeque<>();
            }
            countsAhead.add(result.count());
        }
        // Asking MySQL for warnings would first pull the rest of a stream into memory.
        if (resultSet == null || call.fetchSize() == 0) {
            keepWarnings(result);
        }
        release();
    }

    private void leaveRows() throws SQLException {
        try {
            if (outcome != null) {
                readAhead(outcome);
            }
        } catch (Throwable e) {
            Errors.closeAfter(e, this::release);
            throw e;
        }
    }

    private void release() throws SQLException {
        Outcome held = outcome;
        if (held != null) {
            outcome = null;
            connection.letGo(this);
            held.close();
        }
    }

    /** Forgets the last run. */
    final void discard() throws SQLException {
        if (resultSet != null) {
            resultSet.invalidate();
            resultSet = null;
        }
        if (keysResultSet != null) {
            keysResultSet.invalidate();
            keysResultSet = null;
        }
        count = -1;
        countsAhead = null;
        keys = null;
        warnings = null;
        warningsCleared = false;
        release();
    }

    /** The application has closed one of this statement's result sets. */
    final void closed(KerfResultSet result) throws SQLException {
        if (result == resultSet) {
            leaveRows();
        }
        if (closeOnCompletion && outcome == null && (keysResultSet == null || keysResultSet.isClosed())) {
            close();
        }
    }

    final ResultSet requireRows() throws SQLException {
        if (resultSet == null) {
            discard();
            throw new KerfException(
                    ErrorCode.UNEXPECTED_RESULT, "The statement ran but gave no rows: use executeUpdate or execute");
        }
        return resultSet;
    }

    final long requireCount() throws SQLException {
        if (resultSet != null) {
            discard();
            throw new KerfException(
                    ErrorCode.UNEXPECTED_RESULT, "The statement ran but gave rows: use executeQuery or execute");
        }
        return Math.max(count, 0);
    }

    @Override
    public final @Nullable ResultSet getResultSet() throws SQLException {
        checkOpen();
        return resultSet;
    }

    @Override
    public final int getUpdateCount() throws SQLException {
        return narrow(getLargeUpdateCount());
    }

    static int narrow(long count) {
        return (int) Math.min(count, Integer.MAX_VALUE);
    }

    @Override
    public final long getLargeUpdateCount() throws SQLException {
        checkOpen();
        return count;
    }

    @Override
    public final boolean getMoreResults() throws SQLException {
        checkOpen();
        if (resultSet != null && !resultSet.isClosed()) {
            resultSet.invalidate();
            leaveRows();
        }
        resultSet = null;
        count = -1;
        if (countsAhead != null && !countsAhead.isEmpty()) {
            count = countsAhead.remove();
            return false;
        }
        if (outcome == null) {
            return false;
        }
        try {
            open(Objects.requireNonNull(outcome.rows()));
            return true;
        } catch (Throwable e) {
            Errors.closeAfter(e, this::release);
            throw e;
        }
    }

    @Override
    public final boolean getMoreResults(int current) throws SQLException {
        return switch (current) {
            case CLOSE_CURRENT_RESULT, CLOSE_ALL_RESULTS -> getMoreResults();
            case KEEP_CURRENT_RESULT ->
                throw Errors.unsupported("several open results of one statement", "read each before the next");
            default -> throw Errors.badArgument("getMoreResults has no mode " + current);
        };
    }

    @Override
    public final ResultSet getGeneratedKeys() throws SQLException {
        checkOpen();
        if (keysResultSet != null) {
            keysResultSet.invalidate();
        }
        keysResultSet =
                new ScrollableResultSet(connection.database, this, (keys == null ? new KeyRows() : keys).rows(), 0);
        return keysResultSet;
    }

    @Override
    public final @Nullable SQLWarning getWarnings() throws SQLException {
        checkOpen();
        if (outcome != null) {
            keepWarnings(outcome);
        }
        return warnings;
    }

    @Override
    public final void clearWarnings() throws SQLException {
        checkOpen();
        warnings = null;
        warningsCleared = true;
    }

    @Override
    public final void closeOnCompletion() throws SQLException {
        checkOpen();
        closeOnCompletion = true;
    }

    @Override
    public final boolean isCloseOnCompletion() throws SQLException {
        checkOpen();
        return closeOnCompletion;
    }

    @Override
    public final boolean isClosed() {
        return closed || connection.isClosed();
    }

    @Override
    public final void close() throws SQLException {
        closed = true;
        discard();
    }

    @Override
    final void checkOpen() throws SQLException {
        connection.checkOpen();
        if (closed) {
            throw Errors.badState("The statement is closed");
        }
    }
}
