package io.kerf.engine.execute;

import io.kerf.engine.source.Borrower;
import io.kerf.engine.source.Lease;
import io.kerf.engine.transaction.Transaction;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Lets another thread use a connection that a client holds, while the client cannot come to it. */
final class Visits {
    private static final int PATIENCE_MILLIS = 50;

    private final Client client;
    private final Lock door = new ReentrantLock();

    /** Those that run side by side now. */
    volatile @Nullable Lanes lanes;

    Visits(Client client) {
        this.client = client;
    }

    /**
     * Returns false if the work does, or if the client is busy.
     *
     * @param intrudes whether also while the client waits for an answer on another connection
     */
    boolean run(Lease lease, boolean intrudes, BooleanSupplier work) {
        try {
            // The visitors of all pools come at the same moment.
            if (!door.tryLock() && !door.tryLock(PATIENCE_MILLIS, TimeUnit.MILLISECONDS)) {
                return false;
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
        boolean between = client.lock.tryLock();
        try {
            return between ? work.getAsBoolean() : intrudes && duringStatement(lease, work);
        } finally {
            if (between) {
                client.lock.unlock();
            }
            door.unlock();
        }
    }

    private boolean duringStatement(Lease lease, BooleanSupplier work) {
        Borrower borrower = client.borrower;
        long run = borrower.run();
        for (Lease other : borrower.leases()) {
            if (run % 2 == 1 && other != lease && other.isRunning()) {
                return other.holdingOwner(borrower, run, () -> isIdle(lease) && work.getAsBoolean());
            }
        }
        return false;
    }

    private boolean isIdle(Lease lease) {
        Lanes parallel = lanes;
        return !lease.isRunning() && (parallel == null || !parallel.needs(lease));
    }

    /** See {@link Transaction#keepAlive}. There is none once the commit has begun. */
    void keepAlive(Lease lease) {
        run(lease, true, () -> {
            Transaction begun = client.begun();
            return begun != null && begun.keepAlive(lease);
        });
    }
}
