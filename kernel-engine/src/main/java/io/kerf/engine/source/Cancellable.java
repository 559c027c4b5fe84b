package io.kerf.engine.source;

import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The statement that runs on a {@link Lease}, and how other threads stop it without meeting the next one. */
public abstract sealed class Cancellable permits LeasedLink {
    private static final Logger LOG = LoggerFactory.getLogger(Lease.class);
    private static final AtomicIntegerFieldUpdater<Cancellable> INTRUDERS =
            AtomicIntegerFieldUpdater.newUpdater(Cancellable.class, "intruders");
    private static final long PAUSE_NANOS = 200_000;
    /** What an intruder counts for whom the owner awaits even if the connection is cut. */
    private static final int FIRM = 1 << 20;

    Source source;
    volatile @Nullable Borrower owner;
    volatile @Nullable Link link;
    volatile boolean broken;

    /** Threads that are about to stop the running statement. The owner does not go on until they are done. */
    private volatile int intruders;

    private volatile @Nullable Statement running;
    private volatile @Nullable Object streamingFor;
    private volatile boolean cancelled;

    Cancellable(Source source) {
        this.source = source;
    }

    public Source source() {
        return source;
    }

    /** Any thread may ask. */
    public @Nullable Borrower owner() {
        return owner;
    }

    /** Cuts the connection, which rolls back its work unless that is prepared. Any thread that keeps the owner from releasing it. */
    public void abort() {
        // In this order, since the owner may connect anew as soon as it is broken.
        Link current = link;
        broken = true;
        abort(current);
    }

    private void abort(@Nullable Link current) {
        if (current != null) {
            try {
                current.abort();
            } catch (SQLException | RuntimeException e) {
                LOG.debug("Aborting a connection to {} failed", source, e);
            }
        }
    }

    public boolean isBroken() {
        return broken;
    }

    /** Makes a statement cancellable until {@link #end}. */
    public void begin(Statement statement) {
        if (streamingFor != null) {
            end();
        }
        running = statement;
    }

    /** Keeps a statement cancellable while its rows arrive, until {@link LeasedLink#afterCursor} or the next statement. */
    public void beginStream(Statement statement, Object caller) {
        // In this order, lest it seem to be running for a moment.
        streamingFor = caller;
        running = statement;
    }

    /** As {@link #begin}, for the rest of a stream. */
    public void resume(Statement statement) {
        running = statement;
        streamingFor = null;
    }

    /** After this no cancel can reach the connection. */
    public void end() {
        running = null;
        if (streamingFor != null) {
            streamingFor = null;
        }
        outwaitIntruders();
        if (cancelled) {
            cancelled = false;
            Link current = link;
            while (current != null && current.cancelling.get() && !broken) {
                LockSupport.parkNanos(PAUSE_NANOS);
            }
            if (current != null && !broken) {
                current.absorbCancel();
            }
        }
    }

    /** Whether it waits for its database's answer. Any thread may ask. */
    public boolean isRunning() {
        return running != null && streamingFor == null;
    }

    /** Whether its owner waits for that answer, or for a cancel to arrive. Any thread may ask. */
    boolean isAwaited() {
        Link current = link;
        return isRunning() || (current != null && !broken && !isStreaming() && current.cancelling.get());
    }

    public boolean isStreaming() {
        return streamingFor != null;
    }

    /** Does something while the owner is held within a running statement of that run; false if it has moved on. Any thread. */
    public boolean whileRunning(Borrower borrower, long run, Consumer<Statement> action) {
        INTRUDERS.incrementAndGet(this);
        try {
            Statement statement = running;
            if (statement == null || streamingFor != null || owner != borrower || borrower.run() != run) {
                return false;
            }
            action.accept(statement);
            return true;
        } finally {
            INTRUDERS.decrementAndGet(this);
        }
    }

    /** As {@link #whileRunning}, for brief work on the owner's other leases. */
    public boolean holdingOwner(Borrower borrower, long run, BooleanSupplier work) {
        INTRUDERS.addAndGet(this, FIRM);
        try {
            return isRunning() && owner == borrower && borrower.run() == run && work.getAsBoolean();
        } finally {
            INTRUDERS.addAndGet(this, -FIRM);
        }
    }

    /**
     * Sends a cancel, unless one is on its way. In MariaDB a second kill of one session waits for the first under a lock
     * that keeps all others from connecting.
     */
    void cancel(Borrower borrower, long run) {
        Link current = link;
        if (current == null || broken || !current.cancelling.compareAndSet(false, true)) {
            return;
        }
        try {
            AtomicReference<@Nullable Statement> target = new AtomicReference<>();
            whileRunning(borrower, run, statement -> {
                if (borrower.stop() != null && link == current) {
                    cancelled = true;
                    target.set(statement);
                }
            });
            // Outside, since it may hang on a dead source, and must then not hold up the next connection of this lease.
            Statement statement = target.get();
            if (statement != null) {
                statement.cancel();
            }
        } catch (SQLException | RuntimeException e) {
            LOG.debug("Cancelling a statement on {} failed", source, e);
        } finally {
            current.cancelling.set(false);
        }
    }

    /** Aborts it, whatever it is doing, if it still belongs to that run. Any thread. */
    void cut(Borrower borrower, long run) {
        Link current = null;
        INTRUDERS.incrementAndGet(this);
        try {
            if (owner == borrower && borrower.run() == run && !broken) {
                current = link;
                broken = true;
            }
        } finally {
            INTRUDERS.decrementAndGet(this);
        }
        abort(current);
    }

    /** Stops the rows that are arriving for a caller, or by a statement. Any thread. */
    public void cancelStream(Object callerOrStatement) {
        INTRUDERS.incrementAndGet(this);
        try {
            Object caller = streamingFor;
            Link current = link;
            if (caller != null
                    && current != null
                    && (callerOrStatement.equals(caller) || callerOrStatement.equals(running))) {
                cancelled = true;
                current.cancelFromOutside();
            }
        } catch (SQLException e) {
            LOG.debug("Cancelling a result on {} failed", source, e);
        } finally {
            INTRUDERS.decrementAndGet(this);
        }
    }

    boolean hasIntruders() {
        return intruders > 0;
    }

    void outwaitIntruders() {
        while (intruders > 0 && (!broken || intruders >= FIRM)) {
            LockSupport.parkNanos(PAUSE_NANOS);
        }
    }
}
