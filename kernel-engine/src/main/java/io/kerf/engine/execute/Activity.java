package io.kerf.engine.execute;

import io.kerf.api.run.ClientState;
import io.kerf.engine.execute.watch.Tally;
import io.kerf.engine.execute.watch.Trace;
import io.kerf.engine.source.Stop;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/** What one client is doing, as far as administration watches it or has a say. */
public final class Activity {
    private static final AtomicIntegerFieldUpdater<Activity> ANSWERED_TOGETHER =
            AtomicIntegerFieldUpdater.newUpdater(Activity.class, "answeredTogether");

    /** The session that a client belongs to. */
    public interface Owner {
        long id();

        /** See {@link ClientState#ownsThread}. */
        boolean ownsThread();

        /** Whether it is planning or running that call. Any thread may ask. */
        boolean runs(Call call);

        /** Throws while the database is locked. */
        void checkUnlocked() throws SQLException;

        /** Throws if a RELOAD has changed the rule of a table that the running statement would write by the old one. */
        void checkUnmoved() throws SQLException;
    }

    private final Client client;
    private @Nullable Owner owner;

    /** Set before the lock is checked, while LOCK DATABASE locks before it looks here. So one sees the other. */
    private volatile boolean writing;

    private volatile boolean cancelled;
    /** The one call that a pending cancel is for; null for any. */
    private volatile @Nullable Call target;

    private volatile int answeredTogether;
    private int answeredAlone;
    private int sent;
    private boolean exempt;

    /** Counts the rows of the running statement. */
    @Nullable
    Tally tally;

    Activity(Client client) {
        this.client = client;
    }

    public void owner(Owner session) {
        owner = session;
    }

    public long id() {
        return owner == null ? 0 : owner.id();
    }

    boolean ownsThread() {
        return owner == null || owner.ownsThread();
    }

    /** One of the application's statements begins, and no other runs. */
    public void begin() {
        if (writing && client.begun() == null) {
            writing = false;
        }
        if (cancelled) {
            cancelled = false;
        }
        if (sent > 1) {
            answeredTogether = 0;
        }
        sent = 0;
        answeredAlone = 0;
        tally = null;
    }

    public void countIn(Tally shape) {
        tally = shape;
    }

    // Progress

    /** Call this within the run, so that a cancel either finds that or is found here. */
    void sending(int units) throws SQLException {
        try {
            checkCancel();
        } catch (SQLException e) {
            throw client.failed(e);
        }
        sent += units;
    }

    public void checkCancel() throws SQLException {
        if (cancelled) {
            cancelled = false;
            Call meant = target;
            if (meant == null || owner == null || owner.runs(meant)) {
                throw Stop.CANCEL.error(client.executors.sources.knownDialect(), null);
            }
        }
    }

    /** The last units are about to be sent again, and count once. */
    void takeBack(int units) {
        sent -= units;
        answeredAlone = sent;
        answeredTogether = 0;
    }

    /** On the thread that sent the unit. */
    void answered() {
        if (sent > 1) {
            ANSWERED_TOGETHER.incrementAndGet(this);
        } else {
            answeredAlone++;
        }
    }

    /** The units of the latest statement so far. Any thread may ask, and may get a late answer. */
    public int sent() {
        return sent;
    }

    public int done() {
        return Math.min(sent, answeredTogether + answeredAlone);
    }

    /** Stops the running statement, also while it is planned or between its steps, and a result that is still arriving. */
    public void cancel(Call call) {
        target = null;
        cancelled = true;
        long run = client.borrower.run();
        if (run % 2 != 0) {
            client.borrower.interrupt(run, Stop.CANCEL);
            if (client.borrower.stop() != null) {
                // It may have steps to undo.
                cancelled = false;
            }
        }
        call.cancel();
    }

    /** The same, but a call that begins meanwhile goes on. */
    public void cancelOnly(Call call) {
        target = call;
        cancelled = true;
        call.cancel();
        if (client.borrower.stop() != null) {
            cancelled = false;
        }
    }

    public boolean isWaitingForConnection() {
        return client.borrower.awaited() != null;
    }

    /** As {@link #isStreaming}, but of the latest statement, and only for the client's own thread. */
    public boolean leftStream() {
        return client.results.hasStream(sent);
    }

    public boolean isStreaming() {
        return client.borrower.isStreaming();
    }

    public boolean hasBegunTransaction() {
        return client.begun() != null;
    }

    // Writes

    /** Comes before each write. A statement or a transaction that has begun to write may finish. */
    public void admitWrite() throws SQLException {
        if (owner == null || exempt) {
            return;
        }
        if (!writing) {
            writing = true;
            boolean admitted = false;
            try {
                owner.checkUnlocked();
                admitted = true;
            } finally {
                if (!admitted) {
                    writing = false;
                }
            }
        }
        owner.checkUnmoved();
    }

    /** Runs what is sent as a write is and changes no data, so that a locked database can be dumped. */
    public <T> T writingNothing(Step<T> step) throws SQLException {
        exempt = true;
        try {
            return step.run();
        } finally {
            exempt = false;
        }
    }

    /** Whether it has written in what may be its running statement or transaction. Any thread. */
    public boolean isWriting() {
        return writing;
    }

    /** Notes that the last transaction is over, if it is. Any thread, while no statement runs. */
    public void settle() {
        if (client.lock.tryLock()) {
            try {
                if (client.begun() == null) {
                    writing = false;
                }
            } finally {
                client.lock.unlock();
            }
        }
    }

    /** A statement as others may see it: on one line, and cut where a password may follow. */
    public static String printable(String sql) {
        return Trace.printable(sql);
    }
}
