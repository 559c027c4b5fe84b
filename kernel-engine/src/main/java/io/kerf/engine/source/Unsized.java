package io.kerf.engine.source;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.schema.Catalog;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.driver.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Borrows from an application's DataSource of unknown size. The wait is made on another thread, so that the client can
 * leave it, and the pool is taken for full when it has given out nothing for a while. Any thread may use it.
 */
final class Unsized {
    private static final int GIVE_WAY_MILLIS = 200;
    /** Longer than it takes to open a connection. */
    private static final long FULL_NANOS = TimeUnit.MILLISECONDS.toNanos(1_200);
    /** The application may use the pool too, so what has been learnt of its size does not last. */
    private static final long MEMORY_NANOS = TimeUnit.SECONDS.toNanos(5);

    private final LeasePool pool;
    private final Waits waits;

    private final AtomicInteger ownWaits = new AtomicInteger();

    private int waiting;
    private long lastProgress;
    private long size;
    private long lastFull = System.nanoTime() - MEMORY_NANOS;

    /** Whether it has stalled at one connection, and never given two since. */
    volatile boolean single;

    Unsized(LeasePool pool, Waits waits) {
        this.pool = pool;
        this.waits = waits;
    }

    /** @param borrower null for Kerf's own work, which a client with a transaction may be waiting for */
    Connection borrow(@Nullable Borrower borrower) throws SQLException {
        begin();
        try {
            if (borrower == null) {
                ownWaits.incrementAndGet();
            } else {
                giveWay();
            }
            return Errand.await(pool, this::fetch, () -> look(borrower));
        } finally {
            end();
            if (borrower != null) {
                borrower.awaited = null;
            } else {
                ownWaits.decrementAndGet();
            }
        }
    }

    /** Pools are not fair, and a transaction that tries again would take the only connection from the work that it needs. */
    private void giveWay() {
        for (int left = GIVE_WAY_MILLIS; left > 0 && single && ownWaits.get() > 0; left--) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
        }
    }

    private Connection fetch() throws SQLException {
        Connection connection = pool.supplies().clients().borrow(null);
        gained();
        return connection;
    }

    private void look(@Nullable Borrower borrower) throws SQLException {
        pool.overflow.reclaim();
        if (borrower != null) {
            borrower.checkStop();
            borrower.giveWay();
            borrower.awaited = pool;
            waits.awaitedOutside(pool, borrower);
        } else if (hasStalled() && held().anyMatch(lease -> !lease.isRunning())) {
            List<Lease> held = held().toList();
            single = held.size() == 1;
            throw new KerfException(
                    ErrorCode.CONTENDED,
                    "Kerf needs a connection of its own to " + pool.source() + ", but transactions hold all that the"
                            + " DataSource gives. Try the transaction again, or make that pool larger",
                    held.size() == 1
                            ? new OnlyConnection(pool.source(), held.get(0).owner())
                            : null);
        }
    }

    /** Reads metadata; within a transaction that is between statements, if those hold every connection. */
    <T> T read(Catalog.Work<T> work) throws SQLException {
        Optional<T> answer = single ? readWithin(work) : Optional.empty();
        try {
            return answer.isPresent() ? answer.get() : pool.withSideConnection(work);
        } catch (KerfException e) {
            if (e.code() != ErrorCode.CONTENDED) {
                throw e;
            }
            return readWithin(work).orElseThrow(() -> e);
        }
    }

    private <T> Optional<T> readWithin(Catalog.Work<T> work) throws SQLException {
        for (Lease lease : held().toList()) {
            Borrower owner = lease.owner();
            Lock hold = owner == null || owner.client == null ? null : owner.client.tryHold();
            if (hold == null) {
                continue;
            }
            try {
                boolean idle = !lease.isRunning() && !lease.isStreaming() && !lease.isBroken();
                if (lease.owner() == owner
                        && idle
                        && lease.inTransaction()
                        && lease.link().isAsBorrowed()) {
                    return Optional.ofNullable(readOn(lease, work));
                }
            } finally {
                hold.unlock();
            }
        }
        return Optional.empty();
    }

    private static <T> T readOn(Lease lease, Catalog.Work<T> work) throws SQLException {
        Connection connection = lease.connection();
        try {
            // There an error would fail the transaction.
            return lease.link().dialect() == Dialect.POSTGRESQL ? Sql.undone(connection, work) : work.apply(connection);
        } catch (SQLException e) {
            throw lease.failed(e);
        }
    }

    private Stream<Lease> held() {
        return pool.leases().stream().filter(lease -> lease.isConnected() && lease.owner() != null);
    }

    private synchronized void begin() {
        if (waiting++ == 0) {
            lastProgress = System.nanoTime();
        }
    }

    private synchronized void end() {
        waiting--;
    }

    private synchronized void gained() {
        lastProgress = System.nanoTime();
        single = single && held().findAny().isEmpty();
    }

    private synchronized boolean hasStalled() {
        return waiting > 0 && System.nanoTime() - lastProgress > FULL_NANOS;
    }

    /** Whether those who wait will get nothing until a client lets go. */
    synchronized boolean isFull() {
        long held = held().count();
        if (hasStalled() && held > 0) {
            size = held;
            lastFull = System.nanoTime();
        } else if (held > size) {
            size = 0;
        }
        return waiting > 0 && held > 0 && held == size && System.nanoTime() - lastFull < MEMORY_NANOS;
    }
}
