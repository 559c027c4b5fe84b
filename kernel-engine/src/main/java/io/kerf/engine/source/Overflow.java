package io.kerf.engine.source;

import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The leases that a pool adds for those that are parked, so that idle clients and slow readers hold up nobody. */
final class Overflow {
    static final int MOST = 32;

    private final LeasePool pool;
    private final Supplier<Lease> fresh;
    private final int most;
    private final List<Lease> leases = new CopyOnWriteArrayList<>();

    /** Whether any of the pool's leases has ever had a {@link LoosePin}. */
    volatile boolean hasLoose;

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
        return leases.stream().filter(lease -> lease.owner() != null).count() < Math.min(parked(), most);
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
        return pool.isWantedElsewhere() || (pool.contended && parked() > most);
    }

    /** If the pool is short, asks back the lease that was pinned loosely first. Returns at once. */
    void reclaim() {
        if (hasLoose && isShort()) {
            pool.sources().threads().run(() -> {
                List<LoosePin> pins = pool.leases().stream()
                        .flatMap(lease -> Stream.ofNullable(lease.loose))
                        .sorted(Comparator.comparingLong(pin -> pin.since))
                        .toList();
                for (LoosePin pin : pins) {
                    if (!isShort() || pin.giveWay.getAsBoolean()) {
                        return;
                    }
                    pin.asked = true;
                }
            });
        }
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
