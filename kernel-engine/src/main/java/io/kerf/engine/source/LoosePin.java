package io.kerf.engine.source;

import java.util.concurrent.TimeUnit;

/** A client's hold on a lease, which its pool may ask back. */
public final class LoosePin {
    private static final long PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    /** Any thread may call it. */
    public interface Holder {
        /**
         * Returns false if the client cannot do without the lease now.
         *
         * @param urgent whether also while the client waits for a statement on another source
         */
        boolean giveWay(Lease lease, boolean urgent);

        /** Keeps the server from ending a connection that lies idle. */
        void ping(Lease lease);
    }

    final long since = System.nanoTime();
    final Holder holder;

    /** When the pool first asked in vain; else 0. */
    volatile long askedAt;

    public LoosePin(Holder holder) {
        this.holder = holder;
    }

    /** Whether an open result, or a long statement on another source, keeps its client from giving way. */
    boolean isOverdue() {
        long asked = askedAt;
        return asked != 0 && System.nanoTime() - asked > PATIENCE_NANOS;
    }
}
