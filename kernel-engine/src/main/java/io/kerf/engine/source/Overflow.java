package io.kerf.engine.source;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The leases that a pool adds for those that are parked, so that idle clients and slow readers hold up nobody. */
final class Overflow {
    static final int MOST = 32;

    private final LeasePool pool;
    private final Supplier<Lease> fresh;
    private final int most;
    private final List<Lease> leases = new CopyOnWriteArrayList<>();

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
        return most == 0 || parked() < most + pool.capacity() - 1;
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
