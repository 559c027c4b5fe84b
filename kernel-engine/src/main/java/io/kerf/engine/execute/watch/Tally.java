package io.kerf.engine.execute.watch;

import io.kerf.api.observe.QueryStatistics;
import java.util.concurrent.ThreadLocalRandom;

/** The counts of one shape of statement. A quick run on one shard adds to two of them, and seldom reads the clock. */
public final class Tally {
    private static final int SAMPLE = 16;

    /** From here on, reading the clock is not noticed, even if most of the time is a wait for a core. */
    private static final long SLOW_NANOS = 1_000_000;

    /** So many runs earn each thread counters of its own. */
    private static final long BUSY = 4096;

    private static final int CALLS = 0;
    private static final int ERRORS = 1;
    private static final int SHARDS_BEYOND_ONE = 2;
    private static final int ROWS = 3;
    private static final int TIMED_CALLS = 4;
    private static final int TIMED_NANOS = 5;
    private static final int MAX_NANOS = 6;

    private final String shape;
    private final Counters counts = new Counters(MAX_NANOS + 1);

    // Threads may see these late, which costs a sample or a count.
    private boolean slow = true;
    private boolean dropped;

    public Tally(String shape) {
        this.shape = shape;
    }

    public String shape() {
        return shape;
    }

    /** How many runs the next one stands for if it is timed; 0 if it is not to be. */
    public int sample() {
        return slow ? 1 : ThreadLocalRandom.current().nextInt(SAMPLE) == 0 ? SAMPLE : 0;
    }

    public void timed(long nanos, int weight) {
        counts.add(TIMED_CALLS, weight);
        counts.add(TIMED_NANOS, nanos * weight);
        counts.raise(MAX_NANOS, nanos);
        if (slow != (nanos > SLOW_NANOS)) {
            slow = nanos > SLOW_NANOS;
        }
    }

    /** Counts runs that have reached so many shards in all. */
    public void ran(int runs, long shards, boolean failed) {
        long calls = counts.add(CALLS, runs);
        if (calls >= BUSY && calls - runs < BUSY) {
            counts.spread();
        }
        if (shards != runs) {
            counts.add(SHARDS_BEYOND_ONE, shards - runs);
        }
        if (failed) {
            counts.add(ERRORS, runs);
        }
    }

    public void gathered(long count) {
        counts.add(ROWS, count);
    }

    public QueryStatistics read() {
        long count = counts.sum(CALLS);
        double mean = (double) counts.sum(TIMED_NANOS) / Math.max(1, counts.sum(TIMED_CALLS));
        return new QueryStatistics(
                shape,
                count,
                counts.sum(ERRORS),
                Math.round(mean * count),
                counts.max(MAX_NANOS),
                count + counts.sum(SHARDS_BEYOND_ONE),
                counts.sum(ROWS));
    }

    /** Whether its counts have gone to another, so that plans must look their shape up again. */
    public boolean isDropped() {
        return dropped;
    }

    public void dropInto(Tally other) {
        dropped = true;
        QueryStatistics own = read();
        other.counts.add(CALLS, own.calls());
        other.counts.add(ERRORS, own.errors());
        other.counts.add(SHARDS_BEYOND_ONE, own.shards() - own.calls());
        other.counts.add(ROWS, own.rows());
        other.counts.add(TIMED_CALLS, own.calls());
        other.counts.add(TIMED_NANOS, own.totalNanos());
        other.counts.raise(MAX_NANOS, own.maxNanos());
    }

    public void reset() {
        counts.reset();
        slow = true;
    }
}
