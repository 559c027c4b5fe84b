package io.kerf.engine.source;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One place in a source's pool, and the connection that fills it. Only its owner uses it, on one thread at a time, but
 * for the methods that say otherwise.
 */
public final class Lease extends LeasedLink {
    private static final Logger LOG = LoggerFactory.getLogger(Lease.class);

    private static final AtomicReferenceFieldUpdater<Cancellable, @Nullable Borrower> OWNER =
            AtomicReferenceFieldUpdater.newUpdater(Cancellable.class, Borrower.class, "owner");

    /** In rounds of the housekeeper. */
    private static final int MAX_IDLE = 3;

    private static final int STALLED = 3;
    private static final int DORMANT = 5;
    private static final int MAX_IDLE_KEPT = 3000;
    private static final int MAX_AGE = 150;
    private static final int RESTLESS = 100;
    private static final int VALIDATION_SECONDS = 5;

    /** In multiples of the time that a reset takes. */
    private static final int LEISURE = 4;

    private boolean adopted;

    private final Supply usual;
    /** Where its connection comes from. */
    private Supply supply;
    /** The DDL that was done when it last chose that. */
    private int chosenAt;

    private final boolean spare;
    private final boolean beyondPool;

    /** The client that comes back to it between statements, where a pool keeps leases. */
    private final AtomicReference<@Nullable Borrower> keeper = new AtomicReference<>();

    private int lossesSeen;
    /** The client whose state the connection has. */
    private @Nullable Object user;

    private @Nullable Borrower lastOwner;

    /** When its last client closed, if that left a reset to be done; else 0. */
    private long leftAt;

    private long resetNanos;
    /** Whether it last lay unused for long enough to be reset on another thread. */
    private boolean hasLeisure;

    // The housekeeper races with the owner for these, at the cost of a round more or less.
    private int idle;
    private int age;
    private int stalled;

    /** The open results, transaction, pin and statement for which its owner needs it. */
    int uses;

    Lease(LeasePool pool, Sources sources, Source source, Supply supply, boolean spare) {
        super(pool, sources, source);
        this.usual = supply;
        this.supply = supply;
        this.spare = spare;
        this.beyondPool = spare || pool.isSide(supply);
    }

    LeasePool pool() {
        return pool;
    }

    /** Its connection still belongs to the supply that it came from, which must stay open for it. */
    void moveTo(LeasePool next) {
        if (!adopted) {
            adopted = true;
            supply.claim(1);
        }
        pool = next;
        sources = next.sources();
        source = next.source();
        lossesSeen = next.losses();
        Link current = link;
        if (current != null) {
            current.moveTo(next);
        }
    }

    /** Call this once, when a lease that is not one of its pool's own has ended. */
    void leaveSupply() {
        if (adopted) {
            supply.release(1);
        }
    }

    boolean claim(Borrower borrower) {
        return owner == null && OWNER.compareAndSet(this, null, borrower);
    }

    boolean claimIfConnected(Borrower borrower) {
        return link != null && claim(borrower);
    }

    void release() {
        pool.release(this);
    }

    void free() {
        idle = 0;
        stalled = 0;
        owner = null;
    }

    boolean isConnected() {
        return link != null;
    }

    public boolean isSpare() {
        return spare;
    }

    boolean ageAndIsIdle() {
        age++;
        Borrower client = owner;
        boolean waitsForClient = client != null && (isStreaming() || (!inTransaction && client.run() % 2 == 0));
        stalled = pinned || waitsForClient ? stalled + 1 : 0;
        return owner == null && ++idle >= (isKept() ? MAX_IDLE_KEPT : MAX_IDLE);
    }

    int idleRounds() {
        return idle;
    }

    boolean isDormant() {
        return idle >= DORMANT;
    }

    void keepFor(Borrower borrower) {
        keeper.set(borrower);
    }

    void letGo(Borrower borrower) {
        keeper.compareAndSet(borrower, null);
    }

    /** Whether its keeper has just gone quiet. */
    boolean comesToRest() {
        return owner == null && idle == DORMANT && isKept();
    }

    /** Stays with a keeper that has gone quiet only if that may ask it something. The housekeeper has claimed it. */
    void rest() {
        Borrower client = keeper.get();
        Link current = link;
        try {
            if (client != null && client.identity == user && current != null) {
                Borrower.Rest found = current.rest();
                // It may have come back meanwhile, and gone on with another.
                if (keeper.get() == client) {
                    client.rest = found;
                }
                if (found.isEmpty()) {
                    letGo(client);
                }
            }
        } catch (SQLException e) {
            LOG.debug("An idle connection to {} has failed", source, e);
            broken = true;
        }
        release();
        idle = DORMANT + 1;
    }

    boolean isKept() {
        return keeper.get() != null;
    }

    /** Whether it is kept only for as long as nobody else needs a connection. */
    boolean isOnOffer() {
        Borrower client = keeper.get();
        return owner == null && idle > DORMANT && client != null && client.givesWay;
    }

    boolean isKeptFrom(Borrower borrower) {
        Borrower other = keeper.get();
        return other != null && other != borrower;
    }

    /**
     * Whether another client, who may come back, has used it last, and sharing it would cost this one: by a reset, or by
     * moving among connections for ever. Any thread may ask, for a hint.
     */
    boolean isTakenFrom(Borrower borrower) {
        Borrower last = lastOwner;
        if (last == borrower || last == null || last.gone) {
            return false;
        }
        Link current = link;
        return current != null
                && (current.needsReset() || borrower.moves > RESTLESS || (supply != usual && !borrower.countsFound));
    }

    /** Whether it is one of those that count found rows, beside the usual ones that count the changed. */
    public boolean isOfSecondPool() {
        return supply != usual;
    }

    boolean mustDisconnect() {
        return broken || pinned || spare || adopted || (age > MAX_AGE && !isKept());
    }

    void ensureConnected(Borrower borrower) throws SQLException {
        if (hasIntruders() || broken) {
            outwaitCut();
        }
        if (link == null || lossesSeen != pool.losses() || idle > MAX_IDLE) {
            connect(borrower);
        }
        if (user != borrower.identity) {
            handOver(borrower);
            chooseSupply(borrower);
        } else if (borrower.countsFound && chosenAt != sources.schemaChanges()) {
            chooseSupply(borrower);
        }
        // The pool may have others like it.
        for (int left = pool.capacity() + 1; left > 0 && showsTraces(borrower); left--) {
            broken = true;
            disconnect();
            connect(borrower);
            handOver(borrower);
        }
    }

    /** MySQL settles at login how it counts rows. Kerf can work out the other count, but not within stored code. */
    private void chooseSupply(Borrower borrower) throws SQLException {
        Supply finding = pool.supplies().finding();
        if (finding == null) {
            return;
        }
        chosenAt = sources.schemaChanges();
        Supply wanted = borrower.countsFound && pool.censuses.codeCountsRows.get(link(), chosenAt) ? finding : usual;
        if (wanted != supply) {
            disconnect();
            supply = wanted;
            connect(borrower);
            handOver(borrower);
        }
    }

    /** Within a transaction the connection cannot be exchanged, so that has to begin again. */
    public void requireOwnSettings(Borrower borrower) throws SQLException {
        if (borrower.client != null && !pinned && link().mayHaveLost(borrower.client)) {
            abort();
            throw new KerfException(
                    ErrorCode.CONTENDED,
                    "A reset of the connection to " + source + " may have taken a setting that the DataSource had made."
                            + " Kerf keeps that from now on. Try the transaction again");
        }
    }

    private boolean showsTraces(Borrower borrower) {
        Link current = link;
        try {
            return current != null && borrower.client != null && current.showsTraces(borrower.client);
        } catch (SQLException e) {
            LOG.debug("A connection to {} has failed", source, e);
            return true;
        }
    }

    /**
     * Its client has closed. Returns whether to {@link #clean} it now, so that the next one need not wait for that. Where
     * clients follow each other at once, a second thread would only add to the cost.
     */
    boolean isWorthCleaning(Borrower closed) {
        Link current = link;
        if (lastOwner != closed || current == null || !current.needsReset()) {
            return false;
        }
        leftAt = System.nanoTime();
        return hasLeisure;
    }

    /** The housekeeper has claimed it. */
    void clean(Borrower closed) {
        try {
            // Another client may have come in between.
            if (lastOwner == closed) {
                outwaitIntruders();
                if (!broken && !scrub(true)) {
                    broken = true;
                }
                user = null;
                lastOwner = null;
            }
        } finally {
            release();
        }
    }

    private void handOver(Borrower borrower) throws SQLException {
        if (leftAt != 0) {
            hasLeisure = resetNanos > 0 && System.nanoTime() - leftAt > LEISURE * resetNanos;
            leftAt = 0;
        }
        if (!scrub(true)) {
            broken = true;
            disconnect();
            borrower.checkStop();
            connect(borrower);
        }
        user = borrower.identity;
        lastOwner = borrower;
        borrower.moves++;
    }

    /** Returns false if the connection is fit for no other client. */
    private boolean scrub(boolean forNext) {
        Link current = link;
        if (current == null || (user == null && !current.needsReset())) {
            return true;
        }
        try {
            long start = current.needsReset() ? System.nanoTime() : 0;
            boolean fit = current.scrub();
            if (start != 0) {
                resetNanos = System.nanoTime() - start;
            }
            if (fit && forNext) {
                current.changeHands();
            }
            return fit;
        } catch (SQLException | RuntimeException e) {
            LOG.debug("A connection to {} could not be cleaned", source, e);
            if (e instanceof SQLException failure && Failures.isConnectionLoss(failure)) {
                pool.noteLoss();
            }
            return false;
        }
    }

    /** A {@link #cut} that was meant for the last owner must not meet this one's statement. */
    private void outwaitCut() {
        outwaitIntruders();
        if (broken) {
            disconnect();
        }
    }

    private void connect(Borrower borrower) throws SQLException {
        lossesSeen = pool.losses();
        Link current = link;
        if (current != null && !current.connection().isValid(VALIDATION_SECONDS)) {
            broken = true;
            disconnect();
        }
        // Every connection that the pool has may be dead.
        for (int left = pool.capacity(); link == null; left--) {
            pool.checkOpen();
            Connection borrowed = pool.borrow(supply, borrower);
            try {
                Connection connection = supply.usable(borrowed);
                if (pool.hadRecentLoss() && !connection.isValid(VALIDATION_SECONDS)) {
                    throw new SQLException("the connection does not answer", "08006");
                }
                link = new Link(this, borrowed, connection, pool, sources);
                age = 0;
            } catch (SQLException e) {
                supply.discard(borrowed);
                if (!Failures.isConnectionLoss(e)) {
                    throw e;
                }
                if (left == 0) {
                    throw Failures.lost(source, e);
                }
            }
        }
    }

    /** Gives the connection back as it was borrowed, or else ends it. */
    void disconnect() {
        outwaitIntruders();
        Link current = link;
        // A pool that is about to close has no next client.
        boolean spoilt = broken || pinned || !((sources.isClosed() && supply.endsWithUser()) || scrub(false));
        link = null;
        user = null;
        lastOwner = null;
        keeper.set(null);
        if (current != null) {
            current.endStay(false);
            try {
                if (spoilt) {
                    supply.discard(current.borrowed());
                } else {
                    current.restore();
                    current.borrowed().close();
                }
            } catch (SQLException | RuntimeException e) {
                LOG.debug("A connection to {} could not be reset", source, e);
                supply.discard(current.borrowed());
            }
        }
        broken = false;
        unpin();
        footprint = new Footprint();
        age = 0;
    }

    /** Kerf is closing while a client holds this. Any thread. */
    void abandon() {
        Link current = link;
        if (current != null) {
            abort();
            supply.discard(current.borrowed());
        }
    }

    /** Whether it is held for session state or a slow reader, and so does not count against its pool. Any thread may ask. */
    public boolean isParked() {
        return owner != null && (parked || stalled >= STALLED);
    }

    /** Whether its client is to give up its loose pin now. If the pool is short, another client may be asked instead. */
    public boolean mustGiveWay() {
        LoosePin pin = loose;
        boolean asked = pin != null && pin.askedAt != 0;
        if (pin != null && hasOneUse()) {
            pin.askedAt = 0;
        }
        if (spare || (asked && pool.overflow.isShort())) {
            return true;
        }
        pool.overflow.reclaim();
        return false;
    }

    /** Whether its client can be expected to give it up when asked. Any thread may ask. */
    boolean isLoose() {
        LoosePin pin = loose;
        return pin != null && !pinned && (inTransaction || isRunning() || !pin.isOverdue());
    }

    /** Whether it is pinned loosely, and its pool wants it back. Any thread may ask. */
    public boolean isRecalled() {
        return isLoose() && pool.overflow.isShort();
    }

    /** Whether it is in use in addition to its pool's own places. */
    boolean isAdded() {
        return owner != null && !spare && (beyondPool || adopted);
    }

    public boolean hasOneUse() {
        return uses == 1;
    }

    /** Kerf has changed what its client could ask about its past, so that one too finds it reset. */
    public void forgetUser() {
        user = new Object();
    }

    boolean isBeyondPool() {
        return beyondPool;
    }
}
