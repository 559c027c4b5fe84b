package io.kerf.engine.source;

import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The leases that a pool adds for those that are parked, so that idle clients and slow readers hold up nobody. */
final class Overflow {
    static final int MOST = 32;

    private static final int FEW = 4;
    private static final int PING_ROUNDS = 10;
    private static final long REFUSAL_NANOS = TimeUnit.MINUTES.toNanos(1);
    /** MySQL's, for the server's limit and the account's. */
    private static final List<Integer> TOO_MANY_CONNECTIONS = List.of(1040, 1203, 1226);

    private final LeasePool pool;
    private final Supplier<Lease> fresh;
    private final int most;
    private final List<Lease> leases = new CopyOnWriteArrayList<>();

    /** Whether any of the pool's leases has ever had a {@link LoosePin}. */
    volatile boolean hasLoose;
    /** Whether one of those has turned out to be needed. */
    volatile boolean foundLocks;

    private volatile long refusedAt = System.nanoTime() - REFUSAL_NANOS;
    private int rounds;

    /** @param most zero where there is nowhere to take them from */
    Overflow(LeasePool pool, int most, Supplier<Lease> fresh) {
        this.pool = pool;
        this.most = most;
        this.fresh = fresh;
    }

    List<Lease> leases() {
        return leases;
    }

    boolean hasRoom() {
        return pool.leases().stream().filter(Lease::isAdded).count() < allowed();
    }

    /** Whether one more may be parked, and still leave a place for all other clients. */
    boolean canPark() {
        return most == 0
                || pool.leases().stream()
                                .filter(lease -> lease.isParked() && (lease.pinned || lease.loose == null))
                                .count()
                        < most + pool.capacity() - 1;
    }

    /** Whether someone waits for a place that a parked lease has. */
    boolean isShort() {
        return pool.isWantedElsewhere()
                || pool.supplies().clients().isDrained()
                || (pool.contended && parked() > allowed());
    }

    /** If the pool is short, asks back the leases that were pinned loosely first. Returns at once. */
    void reclaim() {
        if (hasLoose && isShort()) {
            pool.sources().threads().run(() -> {
                for (Map.Entry<Lease, LoosePin> held : loosePins()) {
                    LoosePin pin = held.getValue();
                    if (!isShort()) {
                        return;
                    }
                    if (!pin.holder.giveWay(held.getKey(), pin.isOverdue())) {
                        pin.askedAt = pin.askedAt == 0 ? System.nanoTime() : pin.askedAt;
                    } else if (!pool.contended) {
                        // Who waits outside Kerf is not seen to have got it yet.
                        return;
                    }
                }
            });
        }
    }

    /** The oldest first. */
    private List<Map.Entry<Lease, LoosePin>> loosePins() {
        return pool.leases().stream()
                .flatMap(lease -> Stream.ofNullable(lease.loose).map(pin -> Map.entry(lease, pin)))
                .sorted(Comparator.comparingLong(held -> held.getValue().since))
                .toList();
    }

    void keepHouse() {
        reclaim();
        if (hasLoose && ++rounds % PING_ROUNDS == 0) {
            pool.sources().threads().run(() -> loosePins()
                    .forEach(held -> held.getValue().holder.ping(held.getKey())));
        }
    }

    /** Returns whether the server has no more connections to give, and loose pins from now on take none. */
    boolean shrinkAfter(SQLException failure) {
        for (Throwable cause = failure; hasLoose && cause != null; cause = cause.getCause()) {
            if (cause instanceof SQLException e && TOO_MANY_CONNECTIONS.contains(e.getErrorCode())) {
                refusedAt = System.nanoTime();
                return true;
            }
        }
        return false;
    }

    /** How many it may add now. Loose pins are nearly always needless, and must not multiply the server's connections. */
    private long allowed() {
        long loose = hasLoose
                ? pool.leases().stream()
                        .filter(lease -> lease.isParked() && lease.isLoose())
                        .count()
                : 0;
        long share = foundLocks ? most : Math.max(FEW, pool.capacity());
        long surplus = loose - (System.nanoTime() - refusedAt < REFUSAL_NANOS ? 0 : share);
        return Math.min(parked() - Math.max(0, surplus), most);
    }

    private long parked() {
        return pool.leases().stream().filter(Lease::isParked).count();
    }

    synchronized @Nullable Lease claim(Borrower borrower) {
        if (!hasRoom()) {
            return null;
        }
        for (Lease lease : leases) {
            if (lease.claim(borrower)) {
                return lease;
            }
        }
        Lease lease = fresh.get();
        lease.claim(borrower);
        leases.add(lease);
        return lease;
    }
}
