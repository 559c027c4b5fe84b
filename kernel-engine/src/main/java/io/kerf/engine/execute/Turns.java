package io.kerf.engine.execute;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.engine.source.Borrower;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.Stop;
import java.sql.SQLException;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Lets one call at a time use a client. {@link Call#cancel}, {@link #close} and {@link #abort} may come from any thread. */
public abstract sealed class Turns implements AutoCloseable permits ClientControl {
    final Client client;
    final Borrower borrower;

    Executors executors;
    int depth;
    /** Whether a connection is kept for a statement that has yet to run. */
    boolean pinning;

    volatile boolean closed;

    private @Nullable Future<?> deadline;

    Turns(Executors executors) {
        this.executors = executors;
        this.client = new Client(executors);
        this.borrower = client.borrower;
    }

    public abstract boolean holdsTableLocks();

    /** Gives back what it holds on connections that are not the client's own. */
    abstract void releaseApart();

    public Activity activity() {
        return client.activity;
    }

    /** After a RELOAD. Returns false if a call or a transaction is running, which has to finish where it is. */
    public boolean moveTo(Executors next) {
        if (!client.lock.tryLock()) {
            return false;
        }
        try {
            boolean idle = depth == 0 && client.begun() == null && !holdsTableLocks();
            if (idle) {
                releaseApart();
                client.moveTo(next);
                executors = next;
            }
            return idle;
        } finally {
            client.lock.unlock();
        }
    }

    final void enter(@Nullable Call call) throws SQLException {
        client.lock.lock();
        String lost = client.pins.lost();
        if (closed || lost != null) {
            client.lock.unlock();
            throw new KerfException(ErrorCode.CLOSED, closed || lost == null ? "The connection is closed" : lost);
        }
        if (depth++ == 0) {
            client.running = call;
            if (call != null) {
                client.tap = call.tap();
                client.foundRowsBefore = client.foundRows;
                client.foundRows = null;
            }
            long run = borrower.beginRun();
            if (call != null && call.timeoutMillis() > 0) {
                deadline = executors
                        .sources
                        .threads()
                        .after(call.timeoutMillis(), () -> borrower.interrupt(run, Stop.TIMEOUT));
            }
        }
    }

    final void exit() {
        if (--depth == 0) {
            client.triggered.settle();
            if (client.pins.needReview() && !pinning) {
                client.pins.review();
            }
            borrower.endRun();
            client.running = null;
            if (deadline != null) {
                deadline.cancel(false);
                deadline = null;
            }
            if (client.begun() == null) {
                client.membership.reportWrites();
            }
        }
        client.lock.unlock();
    }

    final <T> T locked(Step<T> step) throws SQLException {
        enter(null);
        try {
            return step.run();
        } finally {
            exit();
        }
    }

    interface Action {
        void run() throws SQLException;
    }

    final void act(Action action) throws SQLException {
        locked(() -> {
            client.past.ended(Past.UNKNOWN);
            action.run();
            return true;
        });
    }

    void cancel(Call call) {
        long run = borrower.run();
        if (client.running == call) {
            borrower.interrupt(run, Stop.CANCEL);
        }
        borrower.cancelStreams(call);
    }

    /** Tests the connections that it holds. A dead shard that it does not hold leaves it valid. */
    public boolean isValid(int seconds) {
        try {
            return !executors.sources.isClosed()
                    && locked(() -> {
                        for (Lease lease : borrower.leases()) {
                            if (lease.isBound() && !lease.connection().isValid(seconds)) {
                                return false;
                            }
                        }
                        return !borrower.hasUntoldLoss();
                    });
        } catch (SQLException e) {
            return false;
        }
    }

    /** Like {@link #close}, but cuts the connections of a running statement instead of waiting for it to obey. */
    public void abort() {
        closed = true;
        long run = borrower.run();
        borrower.interrupt(run, Stop.CLOSE);
        for (Lease lease : borrower.leases()) {
            lease.whileRunning(borrower, run, statement -> {
                Units.cancelQuietly(statement);
                lease.abort();
            });
        }
        close();
    }

    /** Stops what is running, rolls back, and gives back all that it holds. */
    @Override
    public void close() {
        closed = true;
        if (!client.lock.tryLock()) {
            awaitRunningCall();
        }
        try {
            releaseApart();
            client.close();
        } finally {
            client.lock.unlock();
        }
    }

    private void awaitRunningCall() {
        do {
            borrower.interrupt(borrower.run(), Stop.CLOSE);
            borrower.cutStreams();
            LockSupport.parkNanos(1_000_000);
        } while (!client.lock.tryLock());
    }
}
