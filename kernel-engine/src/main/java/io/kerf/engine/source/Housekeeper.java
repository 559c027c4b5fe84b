package io.kerf.engine.source;

/** Looks after one pool's connections while no statement uses them. */
final class Housekeeper {
    /** The owner of the leases that it is at work on. */
    final Borrower self;

    private final LeasePool pool;
    private final Sources sources;

    Housekeeper(LeasePool pool, Sources sources) {
        this.pool = pool;
        this.sources = sources;
        this.self = new Borrower(sources, new LeasePool[0]);
    }

    /** Gives idle connections back to their pool, whose validation and lifetimes then apply. */
    void keepHouse() {
        boolean wanted = pool.isWantedElsewhere();
        for (Lease lease : pool.lasting()) {
            if (lease.isConnected() && (lease.ageAndIsIdle() || wanted) && lease.claim(self)) {
                sources.threads().run(() -> giveBack(lease));
            } else if (lease.comesToRest() && lease.claim(self)) {
                sources.threads().run(lease::rest);
            } else if (lease.inTransaction()) {
                keepAlive(lease);
            }
        }
        pool.overflow.keepHouse();
        pool.serveWaiters();
    }

    private void keepAlive(Lease lease) {
        Borrower owner = lease.owner();
        Borrower.Client client = owner == null ? null : owner.client;
        ServerSession session = lease.session();
        if (client != null
                && session != null
                && sources.all().size() > 1
                && (session.limitsIdling || client.setsIdleLimit())) {
            sources.threads().run(() -> client.keepAlive(lease));
        }
    }

    /** A client that has used the lease has closed. */
    void left(Lease lease, Borrower closed) {
        if (!pool.isUnsized()
                && !sources.isRetired()
                && lease.isWorthCleaning(closed)
                && lease.claimIfConnected(self)) {
            sources.threads().run(() -> lease.clean(closed));
        }
    }

    private void giveBack(Lease lease) {
        lease.disconnect();
        pool.release(lease);
    }

    void giveBackFree() {
        for (Lease lease : pool.lasting()) {
            if (lease.isConnected() && lease.claim(self)) {
                giveBack(lease);
            }
        }
    }
}
