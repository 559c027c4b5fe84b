package io.kerf.engine.execute;

import io.kerf.engine.execute.watch.Tally;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.driver.StatementCache;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Tap;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/** An outcome that keeps a statement, and a use of its lease, until it is closed. */
abstract sealed class Held implements Outcome permits Result, Results, Cursor {
    final Client client;
    final Lease lease;
    private final StatementCache.Entry entry;
    private final @Nullable Tally tally;
    private boolean closed;
    private @Nullable SQLWarning noted;
    private boolean hasNoted;

    /** The rows read so far, but for those that the tally has. */
    private short rows;

    // The client's list of what is open.
    @Nullable
    Held previous;

    @Nullable
    Held following;

    Held(Client client, Lease lease, StatementCache.Entry entry) {
        this.client = client;
        this.lease = lease;
        this.entry = entry;
        this.tally = client.activity.tally;
    }

    /** Counts a row, if there was one. */
    final boolean counted(boolean found) {
        if (found && ++rows == Short.MAX_VALUE) {
            reportRows();
        }
        return found;
    }

    private void reportRows() {
        if (tally != null && rows > 0) {
            tally.gathered(rows);
        }
        rows = 0;
    }

    @Override
    public @Nullable SQLWarning warnings() throws SQLException {
        if (hasNoted || closed) {
            return noted;
        }
        Tap tap = client.tap;
        return tap == null ? statement().getWarnings() : tap.warnings(statement());
    }

    /** MySQL keeps its warnings only until the connection's next statement, which may be another shard's or a commit. */
    final void noteWarnings(Unit unit) throws SQLException {
        if (!hasNoted && !isArriving()) {
            noted = unit.retell(warnings(), statement());
            hasNoted = true;
        }
    }

    /** Whether some of its rows are still on the wire. */
    boolean isArriving() {
        return false;
    }

    final Statement statement() {
        return entry.statement();
    }

    /** In place of {@link #close}, for one that has failed before it became the client's. */
    final void discard() throws SQLException {
        entry.discard();
        closeRows();
    }

    final boolean isClosed() {
        return closed;
    }

    abstract void closeRows() throws SQLException;

    @Override
    public final void close() {
        client.lock.lock();
        try {
            if (!closed) {
                closed = true;
                release();
            }
        } finally {
            client.lock.unlock();
        }
    }

    private void release() {
        reportRows();
        try {
            closeRows();
            entry.giveBack();
        } catch (SQLException e) {
            // Rows that nobody wanted have failed. It matters only to the connection and its transaction.
            entry.discard();
            client.failedLater(lease, e);
        } finally {
            client.results.closed(this);
        }
    }
}
