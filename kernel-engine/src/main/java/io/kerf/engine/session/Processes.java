package io.kerf.engine.session;

import java.util.concurrent.atomic.AtomicLong;

/** The process list: one for a Kerf, or shared by the databases of a proxy. Safe for many threads. */
public final class Processes {
    private final AtomicLong ids = new AtomicLong();

    /** Positive, and fits in 31 bits, as both wire protocols need. */
    public long nextId() {
        return ids.getAndIncrement() % Integer.MAX_VALUE + 1;
    }
}
