package io.kerf.engine.source;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/**
 * One client of the pools. One thread at a time takes and drops its leases; any thread may interrupt it.
 *
 * <p>Its statements are numbered as runs, so that a late cancel can never reach the next one, or another client's.
 */
public final class Borrower {
    private record Interruption(long run, Stop reason) {}

    /**
     * What was found on the connection that was kept for it, once it had gone quiet.
     *
     * @param isEmpty whether that had no warnings and no values of sequences, and so was let go
     */
    public record Rest(boolean isEmpty, long foundRows) {}

    /** What the pools ask of the client. */
    public interface Client {
        /** The text of the one that is running. */
        @Nullable
        String statement();

        boolean hasEverSet(String variable);

        /** Whether its transaction may see another catalog than everyone else does. */
        boolean hasOwnCatalog();

        /** Keeps it from running anything, if it can be had at once and sees the same tables as everyone. */
        @Nullable
        Lock tryHold();

        /** It has to wait, and gives up what other pools want back. Throws if it has lost something by that. */
        void giveWay() throws SQLException;

        /** Whether it has set one of {@link ServerSession#IDLE_LIMITS}. Another thread may get an answer that is late. */
        boolean setsIdleLimit();

        /** Keeps the database from taking its transaction for idle while it is busy on others. Any thread. */
        void keepAlive(Lease lease);
    }

    /** Null for Kerf's own. */
    @Nullable
    Client client;
    /** Stands for its session, whose state no other may see. */
    Object identity = this;

    private Sources sources;
    private LeasePool[] pools;
    /** For each source, the lease that it holds, or else held last. */
    private @Nullable Lease[] latest;

    /** What open results hold in the pools from before a RELOAD. */
    private List<Lease> left = List.of();

    /** The sources to which it has lost a loosely pinned connection, and has yet to be told so; by {@link #placeOf}. */
    private final Map<List<?>, Source> untold = new HashMap<>(0);

    private int held;

    int moves;

    boolean gone;

    volatile @Nullable Rest rest;

    /** Odd during a run. */
    private volatile long run;

    private volatile @Nullable Interruption interruption;

    volatile @Nullable LeasePool awaited;

    /** The source that it last could not reach, or lost a connection to. */
    volatile @Nullable Source lost;

    /** Whether, once it is quiet, what is kept for it goes to others before any connection is opened for them. */
    volatile boolean givesWay;

    /** Whether stored code is to count the rows that it finds, on sources whose connections count the changed ones. */
    boolean countsFound;

    /** Null unless it is a client of the PostgreSQL proxy. */
    public @Nullable Signer signer;

    Borrower(Sources sources, LeasePool[] pools) {
        this.sources = sources;
        this.pools = pools;
        this.latest = new Lease[pools.length];
    }

    /** The lease that it holds on a source, or else a new one. Each take needs its {@link #drop}. */
    public Lease take(Source source) throws SQLException {
        int index = source.index();
        if (index >= pools.length || pools[index].source() != source) {
            throw new KerfException(ErrorCode.CONTENDED, "A RELOAD has replaced " + source + ". Try it again");
        }
        LeasePool pool = pools[index];
        Lease lease = latest[index];
        if (lease == null || lease.owner() != this) {
            Lease apart = lease != null && lease.isTakenFrom(this) ? pool.claimApart(this) : null;
            if (apart != null) {
                lease = apart;
            } else if (lease == null
                    || lease.isSpare()
                    || !pool.mayReclaim(lease, this)
                    || !lease.claimIfConnected(this)) {
                lease = pool.acquire(this);
            }
        } else if (lease.isBroken() && !lease.isBound()) {
            lease = pool.acquire(this);
        }
        if (lease.isStreaming() && !lease.isBound() && !lease.streamsUnasked()) {
            // Sharing a connection would make its driver buffer the open result, or refuse.
            Lease other = pool.tryAcquire(this);
            if (other == null) {
                other = pool.claimSpare(this);
            }
            lease = other == null ? lease : other;
        }
        Lease before = latest[index];
        if (before != lease) {
            latest[index] = lease;
            if (pool.keeps && before != null) {
                pool.letGo(before, this);
                moves++;
            }
        }
        try {
            use(lease);
        } catch (SQLException e) {
            if (lease.isBeyondPool() && pool.overflow.shrinkAfter(e) && !pool.overflow.hasRoom()) {
                lost = null;
                return take(source);
            }
            throw e;
        }
        if (pool.keeps && !lease.isSpare()) {
            lease.keepFor(this);
        }
        return lease;
    }

    /** Makes the next statement that needs this lease's source fail, as it would on the connection itself. */
    public void lose(Lease lease, boolean onReplica) {
        untold.put(placeOf(lease.source(), onReplica), lease.source());
    }

    /** A group's next primary lacks the locks too. */
    private List<?> placeOf(Source source, boolean replica) {
        return List.of(
                Objects.requireNonNullElse(sources.groupOf(source), source).name(), replica);
    }

    /** Whether it has yet to be told of such a loss. */
    public boolean hasUntoldLoss() {
        return !untold.isEmpty();
    }

    /** A replica may never come back, so any read of its group stands for it. */
    public void tellLoss(Source source, boolean reads) throws KerfException {
        if (untold.isEmpty()) {
            return;
        }
        Source gone = sources.isReplica(source) ? null : untold.remove(placeOf(source, false));
        if (gone == null && reads) {
            gone = untold.remove(placeOf(source, true));
        }
        if (gone != null) {
            throw new KerfException(
                    ErrorCode.SOURCE_UNAVAILABLE,
                    "Lost the connection to data source " + gone + ", and with it any locks or temporary"
                            + " tables of stored code that the account may not read. This statement has not run there");
        }
    }

    /** Whether its running statement is about to report that this lease is lost. */
    public boolean reportsLossOf(Lease lease) {
        return lost == lease.source() && stop() == null;
    }

    void giveWay() throws SQLException {
        if (client != null) {
            client.giveWay();
        }
    }

    public void serve(Client served) {
        client = served;
    }

    /** From now on, its earlier connections treat it as another client. */
    public void beginAnew() {
        identity = new Object();
    }

    public void countFoundRows() {
        countsFound = true;
    }

    public void giveWayWhenQuiet() {
        givesWay = true;
    }

    /** Null unless it has been quiet since its last statement. */
    public @Nullable Rest rest() {
        return rest;
    }

    public void statementEnded() {
        if (rest != null) {
            rest = null;
        }
    }

    /** Rises whenever it gets another connection than it had. */
    public int moves() {
        return moves;
    }

    /** It will not be back for the lease that was kept for it. */
    public void close() {
        gone = true;
        letGo();
        for (int i = 0; i < latest.length; i++) {
            Lease lease = latest[i];
            if (lease != null && lease.owner() == null) {
                pools[i].housekeeper.left(lease, this);
            }
        }
    }

    private void letGo() {
        Lease lease = latest[0];
        if (lease != null && pools[0].keeps) {
            pools[0].letGo(lease, this);
        }
    }

    /** Goes on with other pools, between runs. They have adopted the pins. */
    public void moveTo(Sources next, List<Lease> pins) {
        letGo();
        left = held == 0
                ? List.of()
                : leases().stream().filter(lease -> !pins.contains(lease)).toList();
        sources = next;
        pools = next.pools();
        latest = new Lease[pools.length];
        pins.forEach(pin -> latest[pin.source().index()] = pin);
        lost = null;
    }

    /** A further lease on a source, if one is free. */
    public @Nullable Lease tryTakeAnother(Source source) {
        Lease lease = pools[source.index()].tryAcquire(this);
        try {
            return lease == null ? null : use(lease);
        } catch (SQLException e) {
            // The statement can do with the lease that it has.
            return null;
        }
    }

    /** A lease on a side connection. Drop it before waiting for anything else. */
    public Lease takeBeside(Source source) throws SQLException {
        return use(pools[source.index()].beside(this));
    }

    private Lease use(Lease lease) throws SQLException {
        if (lease.uses++ == 0) {
            held++;
            try {
                lease.ensureConnected(this);
            } catch (SQLException | RuntimeException e) {
                lost = lease.source();
                drop(lease);
                throw e;
            }
        }
        return lease;
    }

    /** Adds a use of a lease that it holds. */
    public void retain(Lease lease) {
        lease.uses++;
    }

    public void drop(Lease lease) {
        if (--lease.uses == 0) {
            held--;
            lease.endClaim();
            lease.release();
            if (!left.isEmpty()) {
                left = left.stream().filter(other -> other != lease).toList();
            }
        }
    }

    /** The source that it has failed to reach since this was last asked. */
    public @Nullable Source takeLost() {
        Source source = lost;
        if (source != null) {
            lost = null;
        }
        return source;
    }

    boolean holdsAny() {
        return held > 0;
    }

    /** The pool in which it waits now. */
    public @Nullable LeasePool awaited() {
        return awaited;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // one writer
    public long beginRun() {
        return ++run;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // one writer
    public void endRun() {
        run++;
    }

    /** The number of the run that is going on; even between runs. */
    public long run() {
        return run;
    }

    /** Why the current run should stop. */
    public @Nullable Stop stop() {
        Interruption latestInterruption = interruption;
        return latestInterruption != null && latestInterruption.run == run ? latestInterruption.reason : null;
    }

    public void checkStop() throws SQLException {
        Stop stop = stop();
        if (stop != null) {
            throw stop.error(sources.knownDialect(), null);
        }
    }

    /** The error to report for a database's, which may be its answer to an interruption. */
    public SQLException explain(SQLException e) {
        Stop stop = stop();
        return stop == null ? e : stop.error(sources.knownDialect(), e);
    }

    /** Stops a run on every source, unless it has ended. Returns at once. */
    public void interrupt(long target, Stop reason) {
        synchronized (this) {
            Stop before = stop();
            if (target != run || target % 2 == 0 || (before != null && before != Stop.SIBLING)) {
                return;
            }
            interruption = new Interruption(target, reason);
        }
        LeasePool pool = awaited;
        if (pool != null) {
            pool.wakeWaiters();
        }
        new Pursuit(sources, this, target).start(reason);
    }

    /** The units of a statement have all ended, so the run may go on to clean up. */
    public synchronized void forgiveSibling() {
        if (stop() == Stop.SIBLING) {
            interruption = null;
        }
    }

    /** Cancels the results of a statement that are still arriving. */
    public void cancelStreams(Object statement) {
        for (Lease lease : leases()) {
            if (lease.isStreaming()) {
                sources.threads().run(() -> lease.cancelStream(statement));
            }
        }
    }

    /** Cuts the connections on which rows are arriving, lest their reader keep the client from closing. */
    public void cutStreams() {
        for (Lease lease : leases()) {
            if (lease.isStreaming()) {
                lease.cut(this, run);
            }
        }
    }

    /** Whether rows are still arriving for it. Any thread may ask. */
    public boolean isStreaming() {
        return held > 0 && leases().stream().anyMatch(Lease::isStreaming);
    }

    /** What it holds now, on all sources. Any thread may ask. */
    public List<Lease> leases() {
        List<Lease> own = new ArrayList<>(left);
        own.removeIf(lease -> lease.owner() != this);
        for (LeasePool pool : pools) {
            for (Lease lease : pool.leases()) {
                if (lease.owner() == this) {
                    own.add(lease);
                }
            }
        }
        return own;
    }
}
