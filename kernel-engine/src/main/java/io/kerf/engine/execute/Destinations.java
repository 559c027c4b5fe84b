package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.api.run.ClientState;
import io.kerf.engine.source.Failures;
import io.kerf.engine.source.Source;
import io.kerf.engine.transaction.Transaction;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Where a client's statements may go among the members of groups and the remotes, also after one has been lost. */
public abstract sealed class Destinations extends ClientControl permits Executor {

    Destinations(Executors executors) {
        super(executors);
    }

    // Groups of sources

    /** The database that takes a group's writes. A database gives itself. */
    Source primary(Source source) throws SQLException {
        return client.primary(source);
    }

    /** The primary of the group that a database belongs to, or else the database itself. */
    public Source primaryBehind(Source database) throws SQLException {
        return database.isMember() ? client.primary(executors.sources.outermost(database.name())) : database;
    }

    public boolean hasGroups() {
        return executors.sources.hasGroups();
    }

    /** The logical source that a rule means by a name. */
    Source logical(String name) throws SQLException {
        return executors.sources.outermost(name);
    }

    ClientState state() {
        return client.membership;
    }

    /** Call this before a statement that may need {@link #recover}. Returns whether no transaction has begun on any source. */
    public boolean beginAttempt() {
        borrower.takeLost();
        Transaction begun = client.begun();
        return begun == null || begun.isUntouched();
    }

    /**
     * Tells the plugins if a statement has failed for want of its source. Returns whether it should run again: they avoid
     * that source now, and nothing that the client has seen was lost with it.
     *
     * @param first what {@link #beginAttempt} said
     */
    public boolean recover(SQLException failure, boolean repeatable, boolean first) throws SQLException {
        Source lost = borrower.takeLost();
        if (lost == null || closed || !Failures.isConnectionLoss(failure)) {
            return false;
        }
        return client.membership.reportFailure(lost, failure) && repeatable && resume(first);
    }

    private boolean resume(boolean first) throws SQLException {
        return locked(() -> {
            Transaction begun = client.begun();
            if (begun != null && first) {
                begun.restart();
            }
            return begun == null || !begun.hasFailed();
        });
    }

    // Remotes

    /** The remote that its transaction runs on, if it does. */
    public @Nullable Source remote() {
        return client.remote();
    }

    /** Whether it has a transaction, temporary tables or locks that a remote would not see. */
    public boolean mustStayLocal() {
        Transaction begun = client.begun();
        return (begun != null && !begun.isUntouched()) || hasPins() || holdsTableLocks();
    }

    /** Whether a replica may lack what it has written. */
    public boolean awaitsReplicas() {
        return executors.sources.hasGroups() && client.membership.awaitsReplicas();
    }

    /** Call this before a statement is sent to a remote. */
    public void forwarding(Effect effect) {
        client.past.forwarding(effect.writes());
    }

    /** As {@link #recover}, for a forwarded statement. A remote that it has lost leaves the rotation. */
    public boolean recoverFromRemote(SQLException failure, boolean repeatable, boolean first) throws SQLException {
        Source lost = borrower.takeLost();
        if (lost == null || !lost.isRemote() || closed || !Failures.isUnreachable(failure)) {
            return false;
        }
        executors.sources.remotes().stream()
                .filter(remote -> remote.source() == lost)
                .forEach(remote -> remote.lost(failure));
        return repeatable && first && resume(true);
    }
}
