package io.kerf.engine.source;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.observe.PoolStatus;
import io.kerf.api.schema.Catalog;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The leases of one source. Kerf counts them itself, so that it knows who waits for whom. A free lease keeps its
 * connection and prepared statements for about half a second, and one compare-and-set claims it again.
 */
public final class LeasePool {
    private static final long SUSPICION_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final Sources sources;
    private final Source source;
    private final Supply.Pair supplies;
    private final Waits waits;
    final Housekeeper housekeeper;
    private volatile @Nullable Lease spare;
    private final Set<Lease> beside = ConcurrentHashMap.newKeySet();
    private final AtomicInteger losses = new AtomicInteger();

    /** Guarded by the lock of {@link Waits}. */
    final List<Waits.Waiter> queue = new ArrayList<>();

    /** How many have been served since the head of the queue last was. Guarded likewise. */
    int overtakes;

    volatile boolean contended;

    private volatile Lease[] leases = {};
    private volatile long lastLoss = System.nanoTime() - SUSPICION_NANOS;
    private volatile boolean admitted;

    /** Whether a free lease stays its last client's, until that closes or there is no other. Set at start-up. */
    boolean keeps;

    /** Whether clients ask about their past, so that only one that has gone quiet loses its lease. */
    private volatile boolean firm;

    final Censuses censuses = new Censuses(this);
    /** The count of schema changes at which no code concerns a session, or -1. Every statement asks, and can afford no clock. */
    volatile int plainAt = -1;

    /** The custom PostgreSQL settings that clients have asked for without having set them. */
    final Set<String> asked = ConcurrentHashMap.newKeySet();

    final Overflow overflow;
    private final @Nullable Unsized unsized;

    LeasePool(Sources sources, Source source, Supply.Pair supplies, Waits waits) {
        this.sources = sources;
        this.source = source;
        this.supplies = supplies;
        this.waits = waits;
        this.unsized = isOpaque(supplies) ? new Unsized(this, waits) : null;
        this.housekeeper = new Housekeeper(this, sources);
        this.overflow = new Overflow(
                this,
                isOpaque(supplies) ? 0 : Overflow.MOST,
                () -> new Lease(this, sources, source, supplies.side(), false));
        this.spare = isOpaque(supplies) ? null : new Lease(this, sources, source, supplies.side(), true);
        supplies.clients().claim(supplies.capacity());
        supplies.side().claim(0);
        Optional.ofNullable(supplies.finding()).ifPresent(finding -> finding.claim(0));
    }

    Supply.Pair supplies() {
        return supplies;
    }

    Sources sources() {
        return sources;
    }

    /** Connects now, before the pool that it replaces is closed: a database in memory ends with its last connection. */
    public void start() throws SQLException {
        supplies.clients().borrow(null).close();
    }

    public PoolStatus status() {
        int inUse = (int) leases().stream().filter(this::isInUse).count();
        return new PoolStatus(source.name(), inUse, capacity(), waits.count(this));
    }

    private boolean isInUse(Lease lease) {
        Borrower owner = lease.owner();
        return owner != null && owner != housekeeper.self;
    }

    /** Takes over a pinned lease from the pool of an earlier configuration. It ends when it is released. */
    void adopt(Lease lease, LeasePool earlier) {
        lease.moveTo(this);
        beside.add(lease);
        if (lease.loose != null) {
            overflow.hasLoose = true;
        }
        earlier.forget(lease);
    }

    private void forget(Lease lease) {
        synchronized (this) {
            leases = Arrays.stream(leases).filter(other -> other != lease).toArray(Lease[]::new);
            spare = spare == lease ? null : spare;
        }
        overflow.leases().remove(lease);
        beside.remove(lease);
        waits.dispatch(this);
    }

    /** An application's DataSource of unknown size. */
    private static boolean isOpaque(Supply.Pair supplies) {
        return supplies.side() == supplies.clients();
    }

    public Source source() {
        return source;
    }

    boolean isSide(Supply supply) {
        return supply != supplies.clients();
    }

    int capacity() {
        return supplies.capacity();
    }

    long timeoutMillis() {
        return supplies.timeoutMillis();
    }

    /** Every lease, free or not. */
    public List<Lease> leases() {
        List<Lease> all = lasting();
        all.addAll(beside);
        Optional.ofNullable(spare).ifPresent(all::add);
        return all;
    }

    /** Those that keep their connection for a while when they are free. */
    List<Lease> lasting() {
        List<Lease> all = new ArrayList<>(Arrays.asList(leases));
        all.addAll(overflow.leases());
        return all;
    }

    /** Whether a newcomer would have to wait. */
    public boolean isExhausted() {
        Lease[] all = leases;
        return isFullOutside()
                || (all.length == capacity()
                        && Arrays.stream(all).allMatch(lease -> lease.owner() != null)
                        && !overflow.hasRoom());
    }

    /** Whether the application's DataSource gives no more, not even for Kerf's own questions. */
    public boolean isFullOutside() {
        return unsized != null && unsized.isFull();
    }

    /** Whether the application's DataSource seems to have one connection, so that none is ever left for Kerf's own work. */
    public boolean givesOne() {
        return unsized != null && unsized.single;
    }

    public boolean isUnsized() {
        return unsized != null;
    }

    /** Whether someone waits within the application's DataSource. */
    public boolean isAwaitedOutside() {
        return unsized != null && supplies.clients().isAwaited();
    }

    /** The leases of which one must be let go before a newcomer gets a connection. */
    public List<Lease> places() {
        List<Lease> all = leases();
        if (isFullOutside()) {
            all.removeIf(lease -> !lease.isConnected());
        }
        return all;
    }

    Connection borrow(Supply supply, @Nullable Borrower borrower) throws SQLException {
        if (unsized != null) {
            return unsized.borrow(borrower);
        }
        return borrower == null || supply.heedsStops()
                ? supply.borrow(borrower)
                : Errand.await(this, () -> supply.borrow(null), borrower::checkStop);
    }

    /** Waits its turn if there is no free lease. */
    Lease acquire(Borrower borrower) throws SQLException {
        Lease lease = contended ? null : claim(borrower);
        if (lease != null) {
            return lease;
        }
        for (Lease own : leases) {
            if (own.owner() == borrower && !own.isBroken()) {
                return own;
            }
        }
        return waits.await(this, borrower);
    }

    /** A further lease, if that needs no waiting for other clients. */
    @Nullable
    Lease tryAcquire(Borrower borrower) {
        if (contended) {
            return null;
        }
        return isOpaque(supplies) ? claimConnected(borrower) : claim(borrower);
    }

    @Nullable
    Lease claim(Borrower borrower) {
        Lease connected = claimConnected(borrower);
        if (connected != null) {
            return connected;
        }
        if (keeps && !supplies.clients().hasIdle()) {
            for (Lease lease : leases) {
                if (lease.isOnOffer() && lease.claim(borrower)) {
                    return lease;
                }
            }
        }
        for (Lease lease : leases) {
            if (!lease.isKeptFrom(borrower) && lease.claim(borrower)) {
                return lease;
            }
        }
        Lease fresh = leases.length < capacity() ? grow(borrower) : null;
        Lease found = fresh == null && keeps ? claimKept(borrower) : fresh;
        return found != null ? found : overflow.claim(borrower);
    }

    /** For a client whose lease has gone to another that stays too: a place of its own saves both a reset at every turn. */
    @Nullable
    Lease claimApart(Borrower borrower) {
        if (contended || keeps || unsized != null) {
            return null;
        }
        for (Lease lease : leases) {
            if (lease.isConnected() && !lease.isTakenFrom(borrower) && lease.claim(borrower)) {
                return lease;
            }
        }
        for (Lease lease : leases) {
            if (!lease.isConnected() && lease.claim(borrower)) {
                return lease;
            }
        }
        return leases.length < capacity() ? grow(borrower) : null;
    }

    /** Takes it from the client that has been quiet longest. */
    private @Nullable Lease claimKept(Borrower borrower) {
        while (true) {
            Lease quietest = null;
            for (Lease lease : leases) {
                if (lease.owner() == null
                        && (!firm || lease.isDormant() || !lease.isKeptFrom(borrower))
                        && (quietest == null || lease.idleRounds() > quietest.idleRounds())) {
                    quietest = lease;
                }
            }
            if (quietest == null || quietest.claim(borrower)) {
                return quietest;
            }
        }
    }

    /** Whether a client may take its last lease again, rather than queue or look for another. */
    boolean mayReclaim(Lease lease, Borrower borrower) {
        if (lease.isBeyondPool() && !overflow.hasRoom()) {
            return false;
        }
        if (!keeps) {
            return !contended;
        }
        return !lease.isKeptFrom(borrower) && (!contended || (firm && lease.isKept()));
    }

    /** A client has asked about its past, and others will. */
    public void keepFirmly() {
        firm = true;
    }

    void letGo(Lease lease, Borrower borrower) {
        lease.letGo(borrower);
        if (contended) {
            waits.dispatch(this);
        }
    }

    /** Call this before a client pins a lease. */
    public void admitPin() throws KerfException {
        if (!overflow.canPark()) {
            throw new KerfException(
                    ErrorCode.TOO_MANY_KEPT,
                    "Too many clients keep a connection to " + source + " for their temporary tables, locks or other"
                            + " session state. Try again when one has let go, or raise maximumPoolSize");
        }
    }

    /** A loose pin has turned out to have a lock, so others may too. */
    public void foundLocks() {
        overflow.foundLocks = true;
    }

    /** A lease has been parked, or time has passed, which may make room. */
    void serveWaiters() {
        if (contended) {
            waits.dispatch(this);
        }
    }

    private @Nullable Lease claimConnected(Borrower borrower) {
        for (Lease lease : leases) {
            if (lease.owner() == null && lease.isConnected() && !lease.isKeptFrom(borrower) && lease.claim(borrower)) {
                return lease;
            }
        }
        return null;
    }

    private synchronized @Nullable Lease grow(Borrower borrower) {
        Lease[] before = leases;
        if (before.length == capacity()) {
            return null;
        }
        Lease lease = new Lease(this, sources, source, supplies.clients(), false);
        lease.claim(borrower);
        Lease[] after = Arrays.copyOf(before, before.length + 1);
        after[before.length] = lease;
        leases = after;
        return lease;
    }

    /** The one lease beyond the pool's size, which ends a deadlock without an error. */
    @Nullable
    Lease claimSpare(Borrower borrower) {
        Lease own = spare;
        return own != null && own.claim(borrower) ? own : null;
    }

    /** A lease on a side connection, which ends when it is released. */
    Lease beside(Borrower borrower) {
        Lease lease = new Lease(this, sources, source, supplies.side(), true);
        lease.claim(borrower);
        beside.add(lease);
        return lease;
    }

    /** Gives the spare lease to a client that waits here; false if it is taken, or the client waits no more. */
    public boolean grantSpare(Borrower borrower) {
        return waits.grantSpare(this, borrower);
    }

    void wakeWaiters() {
        waits.wake(this);
    }

    void release(Lease lease) {
        if (lease.mustDisconnect() || sources.isRetired() || isWantedElsewhere()) {
            lease.disconnect();
            if (beside.remove(lease)) {
                lease.leaveSupply();
            }
        }
        lease.free();
        if (contended) {
            waits.dispatch(this);
        }
    }

    /** Whether someone waits in the supply, and not in the queue. */
    boolean isWantedElsewhere() {
        Supply supply = supplies.clients();
        return (isOpaque(supplies) || supply.isOverbooked()) && supply.isAwaited();
    }

    <T> T readMetadata(Catalog.Work<T> work) throws SQLException {
        return unsized != null ? unsized.read(work) : withSideConnection(work);
    }

    <T> T withSideConnection(Catalog.Work<T> work) throws SQLException {
        checkOpen();
        try (Connection connection = borrow(supplies.side(), null)) {
            boolean manual = !connection.getAutoCommit();
            if (manual) {
                connection.setAutoCommit(true);
            }
            try {
                admit(connection);
                return work.apply(connection);
            } catch (SQLException e) {
                throw Failures.isConnectionLoss(e) ? Failures.lost(source, e) : e;
            } finally {
                if (manual && !connection.isClosed()) {
                    connection.setAutoCommit(false);
                }
            }
        }
    }

    /** Checks, once, that this source is like the others. */
    void admit(Connection connection) throws SQLException {
        if (!admitted) {
            sources.admit(Server.detect(source, connection));
            admitted = true;
        }
    }

    /** One connection is lost, so the others are tested before their next use. */
    void noteLoss() {
        lastLoss = System.nanoTime();
        losses.incrementAndGet();
    }

    int losses() {
        return losses.get();
    }

    /** HikariCP does not test a connection that it has just got back. */
    boolean hadRecentLoss() {
        return System.nanoTime() - lastLoss < SUSPICION_NANOS;
    }

    void checkOpen() throws KerfException {
        if (sources.isClosed()) {
            throw new KerfException(ErrorCode.CLOSED, "Kerf is closed");
        }
    }

    void close() {
        housekeeper.giveBackFree();
        waits.wake(this);
        leases().stream().filter(lease -> lease.owner() != housekeeper.self).forEach(Lease::abandon);
        for (Lease lease : List.copyOf(beside)) {
            if (beside.remove(lease)) {
                lease.leaveSupply();
            }
        }
        supplies.clients().release(capacity());
        supplies.side().release(0);
        Optional.ofNullable(supplies.finding()).ifPresent(finding -> finding.release(0));
    }
}
