package io.kerf.engine.write;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Waits for a commit that one source has made visible and the next is about to. */
public final class Patience {
    private static final long LONGEST_MILLIS = 1024;

    private long millis = 1;

    /** Waits twice as long as before; false once that has taken about two seconds in all. */
    public boolean await() {
        if (millis > LONGEST_MILLIS) {
            return false;
        }
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(millis));
        millis *= 2;
        return true;
    }
}
