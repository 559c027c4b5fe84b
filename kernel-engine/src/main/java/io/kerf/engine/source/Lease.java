package io.kerf.engine.source;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.result.Vendor;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One place in a source's pool, and the connection that fills it. Only its owner uses it, on one thread at a time, but
 * for the methods that say otherwise.
 */
public final class Lease {
    private static final Logger LOG = LoggerFactory.getLogger(Lease.class);

    private static final AtomicReferenceFieldUpdater<Lease, @Nullable Borrower> OWNER =
            AtomicReferenceFieldUpdater.newUpdater(Lease.class, Borrower.class, "owner");

    /** In rounds of the housekeeper. */
    private static final int MAX_IDLE = 3;

    private static final int STALLED = 3;
    private static final int DORMANT = 5;
    private static final int MAX_IDLE_KEPT = 3000;
    private static final int MAX_AGE = 150;
    private static final int VALIDATION_SECONDS = 5;

    // A pinned lease follows its client to the pool of a new configuration.
    private LeasePool pool;
    private Sources sources;
    private Source source;
    private boolean adopted;

    private final Supply supply;
    private final boolean spare;
    private final boolean beyondPool;
    /** Threads that are cancelling the running statement. The owner does not go on until they are done. */
    private final AtomicInteger intruders = new AtomicInteger();

    /** The client that comes back to it between statements, where a pool keeps leases. */
    private final AtomicReference<@Nullable Borrower> keeper = new AtomicReference<>();

    private volatile @Nullable Borrower owner;
    private volatile @Nullable Link link;
    private volatile @Nullable Statement running;
    private volatile @Nullable Object streamingFor;
    private volatile boolean cancelled;
    private volatile boolean broken;
    private volatile boolean inTransaction;
    private volatile boolean locking;
    private volatile boolean pinned;
    private volatile boolean parked;
    private volatile Footprint footprint = new Footprint();
    private int lossesSeen;
    private List<Occupant> occupants = List.of();
    /** Whether PostgreSQL has a transaction only for the sake of cursors. */
    private boolean cursorTransaction;
    /** The client whose state the connection has. */
    private @Nullable Borrower user;

    // The housekeeper races with the owner for these, at the cost of a round more or less.
    private int idle;
    private int age;
    private int stalled;

    /** The open results, transaction, pin and statement for which its owner needs it. */
    int uses;

    Lease(LeasePool pool, Sources sources, Source source, Supply supply, boolean spare) {
        this.pool = pool;
        this.sources = sources;
        this.source = source;
        this.supply = supply;
        this.spare = spare;
        this.beyondPool = spare || pool.isSide(supply);
    }

    public Source source() {
        return source;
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

    /** Any thread may ask. */
    public @Nullable Borrower owner() {
        return owner;
    }

    /** The connection, with what Kerf knows of its state. */
    public Link link() throws SQLException {
        // MySQL takes no statement until the last one's rows have been read.
        if (!occupants.isEmpty() && sources.knownDialect() == Dialect.MYSQL) {
            vacate();
        }
        Link current = link;
        if (current == null || broken) {
            pool.checkOpen();
            throw new KerfException(ErrorCode.SOURCE_UNAVAILABLE, "Lost the connection to data source " + source);
        }
        return current;
    }

    /** Unlike {@link #link}, it leaves open results alone. */
    public Vendor vendor() throws SQLException {
        Link current = link;
        return (current != null ? current : link()).vendor();
    }

    public Connection connection() throws SQLException {
        return link().connection();
    }

    /** Any thread may ask. */
    public @Nullable ServerSession session() {
        Link current = link;
        return current == null ? null : current.session();
    }

    /** Whether its database would let it wait for a lock without end. Any thread may ask. */
    public boolean waitsForever() {
        Link current = link;
        return current != null
                && current.session().waitsForever
                && !current.variables().setsLockTimeout();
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
            if (client != null && client == user && current != null) {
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

    boolean isKeptFrom(Borrower borrower) {
        Borrower other = keeper.get();
        return other != null && other != borrower;
    }

    boolean mustDisconnect() {
        return broken || pinned || spare || adopted || (age > MAX_AGE && !isKept());
    }

    void ensureConnected(Borrower borrower) throws SQLException {
        if (intruders.get() > 0 || broken) {
            outwaitCut();
        }
        if (link == null || lossesSeen != pool.losses() || idle > MAX_IDLE) {
            connect(borrower);
        }
        if (user != borrower) {
            handOver(borrower);
        }
    }

    private void handOver(Borrower borrower) throws SQLException {
        if (!scrub()) {
            broken = true;
            disconnect();
            borrower.checkStop();
            connect(borrower);
        }
        user = borrower;
        borrower.moves++;
    }

    /** Returns false if the connection is fit for no other client. */
    private boolean scrub() {
        Link current = link;
        try {
            return user == null || current == null || current.scrub();
        } catch (SQLException | RuntimeException e) {
            LOG.debug("A connection to {} could not be cleaned", source, e);
            return false;
        }
    }

    /** A {@link #cut} that was meant for the last owner must not meet this one's statement. */
    private void outwaitCut() {
        while (intruders.get() > 0 && !broken) {
            LockSupport.parkNanos(200_000);
        }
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
            Connection borrowed = supply.borrow(borrower);
            try {
                Connection connection = supply.usable(borrowed);
                if (pool.hadRecentLoss() && !connection.isValid(VALIDATION_SECONDS)) {
                    throw new SQLException("the connection does not answer", "08006");
                }
                link = new Link(borrowed, connection, pool, sources);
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
        Link current = link;
        // A pool that is about to close has no next client.
        boolean spoilt = broken || pinned || !((sources.isClosed() && supply.endsWithUser()) || scrub());
        link = null;
        user = null;
        keeper.set(null);
        if (current != null) {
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

    /** Cuts the connection, which rolls back its work unless that is prepared. Any thread that keeps the owner from releasing it. */
    public void abort() {
        // In this order, since the owner may connect anew as soon as it is broken.
        Link current = link;
        broken = true;
        if (current != null) {
            try {
                current.abort();
            } catch (SQLException | RuntimeException e) {
                LOG.debug("Aborting a connection to {} failed", source, e);
            }
        }
    }

    /** Readies the connection, which is in no transaction: for one statement, or if manual for a transaction. */
    public void prepare(SessionVariables variables, Characteristics mode, boolean manual) throws SQLException {
        vacate();
        try {
            link().prepare(variables, mode, manual, pinned);
        } catch (SQLException e) {
            SQLException reported = failed(e);
            // What it has of the last client's settings must not stop the next one too.
            if (!pinned) {
                broken = true;
            }
            throw reported;
        }
    }

    public boolean isBroken() {
        return broken;
    }

    /** Judges the connection after an error, and returns the error to report. */
    public SQLException failed(SQLException e) {
        Link current = link;
        if (current == null || !(broken || Failures.isConnectionLoss(e) || current.isClosed())) {
            return e;
        }
        if (!broken) {
            broken = true;
            pool.noteLoss();
        }
        Borrower borrower = owner;
        if (borrower != null) {
            borrower.lost = source;
        }
        return Failures.lost(source, e);
    }

    /** It has state that cannot be moved or undone, so it is ended rather than given to another client. */
    public void pin() {
        pinned = true;
    }

    /** Its client has nothing left there. */
    public void unpin() {
        pinned = false;
        parked = false;
    }

    /** It stays pinned while its client does other things, or nothing. */
    public void park() {
        if (!parked) {
            parked = true;
            pool.parked();
        }
    }

    /** Whether it is held for session state or a slow reader, and so does not count against its pool. Any thread may ask. */
    public boolean isParked() {
        return owner != null && (parked || stalled >= STALLED);
    }

    boolean isBeyondPool() {
        return beyondPool;
    }

    /** Call this before each of a client's statements is sent. */
    public void sending(String sql, Effect effect) {
        Link current = link;
        if (current != null) {
            current.sending(sql, effect);
            if (current.dialect() == Dialect.MYSQL) {
                footprint.sending(sql, effect, inTransaction);
            }
        }
    }

    public Footprint footprint() {
        return footprint;
    }

    public boolean isPinned() {
        return pinned;
    }

    public void inTransaction(boolean value) {
        inTransaction = value;
        locking = false;
        footprint.transactionEnded();
    }

    public boolean inTransaction() {
        return inTransaction;
    }

    /** Its transaction writes or locks rows. */
    public void markLocking() {
        if (!locking) {
            locking = true;
        }
    }

    public boolean isLocking() {
        return locking;
    }

    /** Whether no other connection would do for its owner. */
    public boolean isBound() {
        return inTransaction || pinned;
    }

    /** Makes a statement cancellable until {@link #end}. */
    public void begin(Statement statement) {
        if (streamingFor != null) {
            end();
        }
        running = statement;
    }

    /** Keeps a statement cancellable while its rows arrive, until {@link #afterCursor} or the next statement. */
    public void beginStream(Statement statement, Object caller) {
        running = statement;
        streamingFor = caller;
    }

    /** As {@link #begin}, for the rest of a stream. */
    public void resume(Statement statement) {
        running = statement;
        streamingFor = null;
    }

    /** Call this before a query whose rows are to be streamed, and {@link #afterCursor} when they no longer are. */
    public void beforeCursor() throws SQLException {
        if (!inTransaction && sources.knownDialect() == Dialect.POSTGRESQL) {
            link().autoCommit(false);
            cursorTransaction = true;
        }
    }

    /** The occupant makes way when the connection is needed. */
    public void occupy(Occupant occupant, Statement statement, Object caller) {
        occupants = new ArrayList<>(occupants);
        occupants.add(occupant);
        beginStream(statement, caller);
    }

    /** The occupant is null if it never came to occupy the connection. */
    public void afterCursor(@Nullable Occupant occupant) {
        if (occupant != null && occupants.contains(occupant)) {
            occupants.remove(occupant);
        }
        if (!occupants.isEmpty()) {
            return;
        }
        end();
        if (cursorTransaction) {
            cursorTransaction = false;
            try {
                // The database takes it for a rollback if a cursor has failed, which the driver's own commit would
                // report.
                Sql.run(connection(), "COMMIT");
                link().autoCommit(true);
            } catch (SQLException e) {
                failed(e);
                abort();
            }
        }
    }

    /** Has the results that are still arriving take their rest off the connection. */
    public void vacate() throws SQLException {
        while (!occupants.isEmpty()) {
            occupants.get(0).vacate();
        }
    }

    /** Before a rollback, to which a result's failure does not matter. Its reader is told. */
    public void vacateQuietly() {
        while (!occupants.isEmpty()) {
            try {
                vacate();
            } catch (SQLException e) {
                LOG.debug("An open result on {} has failed", source, e);
            }
        }
    }

    boolean streamsUnasked() {
        return !occupants.isEmpty() && !occupants.get(0).isAskedFor();
    }

    /** After this no cancel can reach the connection. */
    public void end() {
        running = null;
        if (streamingFor != null) {
            streamingFor = null;
        }
        while (intruders.get() > 0 && !broken) {
            LockSupport.parkNanos(200_000);
        }
        if (cancelled) {
            cancelled = false;
            Link current = link;
            if (current != null && !broken) {
                current.absorbCancel();
            }
        }
    }

    /** Whether it waits for its database's answer. Any thread may ask. */
    public boolean isRunning() {
        return running != null && streamingFor == null;
    }

    public boolean isStreaming() {
        return streamingFor != null;
    }

    /** Does something while the owner is held within a running statement of that run; false if it has moved on. Any thread. */
    public boolean whileRunning(Borrower borrower, long run, Consumer<Statement> action) {
        intruders.incrementAndGet();
        try {
            Statement statement = running;
            if (statement == null || streamingFor != null || owner != borrower || borrower.run() != run) {
                return false;
            }
            action.accept(statement);
            return true;
        } finally {
            intruders.decrementAndGet();
        }
    }

    void cancel(Borrower borrower, long run, boolean abort) {
        whileRunning(borrower, run, statement -> {
            if (borrower.stop() == null) {
                return;
            }
            if (abort) {
                abort();
            } else {
                send(statement);
            }
        });
    }

    /** Aborts it, whatever it is doing, if it still belongs to that run. Any thread. */
    void cut(Borrower borrower, long run) {
        intruders.incrementAndGet();
        try {
            if (owner == borrower && borrower.run() == run && !broken) {
                abort();
            }
        } finally {
            intruders.decrementAndGet();
        }
    }

    /** Stops the rows that are arriving for a caller, or by a statement. Any thread. */
    public void cancelStream(Object callerOrStatement) {
        intruders.incrementAndGet();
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
            intruders.decrementAndGet();
        }
    }

    private void send(Statement statement) {
        cancelled = true;
        try {
            statement.cancel();
        } catch (SQLException | RuntimeException e) {
            LOG.debug("Cancelling a statement on {} failed", source, e);
        }
    }
}
