package io.kerf.engine.source;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** The clients that wait for a lease. One lock covers all sources, so that a cycle of waits is seen as it closes. */
final class Waits {
    private static final long RECHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    private static final long PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
    private static final int MOST_OVERTAKES = 8;

    private final ReentrantLock lock = new ReentrantLock();

    static final class Waiter {
        final Borrower borrower;
        final Condition turn;
        final boolean holdsOthers;
        /** Whether it needs any of those while it waits. */
        final boolean blocksOthers;

        final long since = System.nanoTime();

        @Nullable
        Lease granted;

        Waiter(Borrower borrower, Condition turn) {
            this.borrower = borrower;
            this.turn = turn;
            this.holdsOthers = borrower.holdsAny();
            this.blocksOthers = holdsOthers
                    && borrower.leases().stream().anyMatch(lease -> lease.loose == null || !lease.hasOneUse());
        }
    }

    Lease await(LeasePool pool, Borrower borrower) throws SQLException {
        Waiter waiter = new Waiter(borrower, lock.newCondition());
        long deadline = waiter.since + TimeUnit.MILLISECONDS.toNanos(pool.timeoutMillis());
        lock.lock();
        try {
            pool.queue.add(waiter);
            pool.contended = true;
            borrower.awaited = pool;
            dispatch(pool);
            pool.overflow.reclaim();
            while (waiter.granted == null) {
                pool.checkOpen();
                borrower.checkStop();
                if (waiter.holdsOthers) {
                    giveWay(waiter);
                }
                if (waiter.holdsOthers && waiter.granted == null) {
                    breakDeadlock(pool, borrower);
                }
                long left = deadline - System.nanoTime();
                if (waiter.granted == null) {
                    if (left <= 0) {
                        throw exhausted(pool);
                    }
                    waiter.turn.awaitNanos(waiter.holdsOthers ? Math.min(left, RECHECK_NANOS) : left);
                }
            }
            return waiter.granted;
        } catch (SQLException e) {
            if (waiter.granted != null) {
                waiter.granted.release();
            }
            throw e;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            if (waiter.granted != null) {
                return waiter.granted;
            }
            throw new KerfException(
                    ErrorCode.CANCELLED, "Interrupted while waiting for a connection to " + pool.source(), e);
        } finally {
            leave(pool, waiter);
            lock.unlock();
        }
    }

    /** That asks databases, and so is done outside the lock. */
    private void giveWay(Waiter waiter) throws SQLException {
        lock.unlock();
        try {
            waiter.borrower.giveWay();
        } finally {
            lock.lock();
        }
    }

    private static KerfException exhausted(LeasePool pool) {
        return new KerfException(
                ErrorCode.POOL_EXHAUSTED,
                "No connection to " + pool.source() + " came free in " + pool.timeoutMillis() + " ms: all "
                        + pool.capacity() + " are in transactions or have open results. See maximumPoolSize");
    }

    /** Hands free leases to those who wait. */
    void dispatch(LeasePool pool) {
        lock.lock();
        try {
            while (!pool.queue.isEmpty()) {
                Waiter next = next(pool);
                Lease lease = pool.claim(next.borrower);
                if (lease == null) {
                    // What came free may be the spare.
                    if (next.holdsOthers) {
                        next.turn.signal();
                    }
                    return;
                }
                pool.overtakes = next == pool.queue.get(0) ? 0 : pool.overtakes + 1;
                grant(pool, next, lease);
            }
        } finally {
            lock.unlock();
        }
    }

    /**
     * Who holds other leases goes first, since that frees them; but not forever. Strict order in a long queue would fill
     * every pool with clients that wait at the end of another's.
     */
    private static Waiter next(LeasePool pool) {
        Waiter oldest = pool.queue.get(0);
        if (pool.overtakes < MOST_OVERTAKES || System.nanoTime() - oldest.since < PATIENCE_NANOS) {
            for (Waiter waiter : pool.queue) {
                if (waiter.blocksOthers) {
                    return waiter;
                }
            }
        }
        return oldest;
    }

    private static void grant(LeasePool pool, Waiter waiter, Lease lease) {
        waiter.granted = lease;
        leave(pool, waiter);
        waiter.turn.signal();
    }

    private static void leave(LeasePool pool, Waiter waiter) {
        pool.queue.remove(waiter);
        pool.contended = !pool.queue.isEmpty();
        waiter.borrower.awaited = null;
    }

    /** If all who could free a lease wait too, one of them gets a spare lease, or else this client gives up. */
    private void breakDeadlock(LeasePool pool, Borrower borrower) throws SQLException {
        List<LeasePool> reached = new ArrayList<>(List.of(pool));
        Set<Borrower> stuck = new LinkedHashSet<>();
        for (int i = 0; i < reached.size(); i++) {
            if (!reached.get(i).isExhausted()) {
                return;
            }
            for (Lease lease : reached.get(i).places()) {
                Borrower owner = lease.owner();
                if (owner != null && (lease.hasOneUse() || owner.awaited == null) && lease.isRecalled()) {
                    return;
                }
                if (owner == null ? lease.isBeyondPool() : lease.isParked() && owner.awaited == null) {
                    continue;
                }
                if (owner == null) {
                    return;
                }
                LeasePool awaited = owner.awaited;
                if (awaited == null || owner.stop() != null) {
                    return;
                }
                stuck.add(owner);
                if (!reached.contains(awaited)) {
                    reached.add(awaited);
                }
            }
        }
        if (!stuck.contains(borrower) || grantSpare(pool, borrower)) {
            return;
        }
        for (Borrower other : stuck) {
            if (grantSpare(Objects.requireNonNull(other.awaited), other)) {
                return;
            }
        }
        borrower.interrupt(borrower.run(), Stop.POOL_DEADLOCK);
        borrower.checkStop();
    }

    /** A client waits within an application's DataSource. Throws if it has to give up. */
    void awaitedOutside(LeasePool pool, Borrower borrower) throws SQLException {
        lock.lock();
        try {
            breakDeadlock(pool, borrower);
        } finally {
            lock.unlock();
        }
    }

    boolean grantSpare(LeasePool pool, Borrower borrower) {
        lock.lock();
        try {
            for (Waiter waiter : pool.queue) {
                if (waiter.borrower == borrower) {
                    Lease spare = pool.claimSpare(borrower);
                    if (spare != null) {
                        grant(pool, waiter, spare);
                    }
                    return spare != null;
                }
            }
            return false;
        } finally {
            lock.unlock();
        }
    }

    /** Makes a pool's waiters look whether they should stop. */
    void wake(LeasePool pool) {
        lock.lock();
        try {
            pool.queue.forEach(waiter -> waiter.turn.signal());
        } finally {
            lock.unlock();
        }
    }

    int count(LeasePool pool) {
        lock.lock();
        try {
            return pool.queue.size();
        } finally {
            lock.unlock();
        }
    }
}
