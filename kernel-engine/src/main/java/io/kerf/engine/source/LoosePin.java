package io.kerf.engine.source;

import java.util.function.BooleanSupplier;

/** A client's hold on a lease, which its pool may ask back. */
public final class LoosePin {
    final long since = System.nanoTime();
    /** Returns false if the client cannot do without the lease now. Any thread may call it. */
    final BooleanSupplier giveWay;

    /** Whether the pool has asked in vain. */
    volatile boolean asked;

    public LoosePin(BooleanSupplier giveWay) {
        this.giveWay = giveWay;
    }
}
