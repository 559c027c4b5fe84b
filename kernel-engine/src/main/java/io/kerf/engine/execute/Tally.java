package io.kerf.engine.execute;

import io.kerf.api.observe.QueryStatistics;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.atomic.LongAdder;

/** The counts of one shape of statement. A quick run on one shard adds to two of them, and seldom reads the clock. */
public final class Tally {
    private static final int SAMPLE = 16;

    /** From here on, reading the clock is not noticed. */
    private static final long SLOW_NANOS = 200_000;

    private final String shape;
    private final LongAdder calls = new LongAdder();
    private final LongAdder errors = new LongAdder();
    private final LongAdder shardsBeyondOne = new LongAdder();
    private final LongAdder rows = new LongAdder();
    private final LongAdder timedCalls = new LongAdder();
    private final LongAdder timedNanos = new LongAdder();
    private final LongAccumulator maxNanos = new LongAccumulator(Math::max, 0);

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
        timedCalls.add(weight);
        timedNanos.add(nanos * weight);
        maxNanos.accumulate(nanos);
        if (slow != (nanos > SLOW_NANOS)) {
            slow = nanos > SLOW_NANOS;
        }
    }

    /** Counts runs that have reached so many shards in all. */
    public void ran(int runs, long shards, boolean failed) {
        calls.add(runs);
        if (shards != runs) {
            shardsBeyondOne.add(shards - runs);
        }
        if (failed) {
            errors.add(runs);
        }
    }

    void gathered(long count) {
        rows.add(count);
    }

    public QueryStatistics read() {
        long count = calls.sum();
        double mean = timedNanos.doubleValue() / Math.max(1, timedCalls.sum());
        return new QueryStatistics(
                shape,
                count,
                errors.sum(),
                Math.round(mean * count),
                maxNanos.get(),
                count + shardsBeyondOne.sum(),
                rows.sum());
    }

    /** Whether its counts have gone to another, so that plans must look their shape up again. */
    public boolean isDropped() {
        return dropped;
    }

    public void dropInto(Tally other) {
        dropped = true;
        QueryStatistics own = read();
        other.calls.add(own.calls());
        other.errors.add(own.errors());
        other.shardsBeyondOne.add(own.shards() - own.calls());
        other.rows.add(own.rows());
        other.timedCalls.add(own.calls());
        other.timedNanos.add(own.totalNanos());
        other.maxNanos.accumulate(own.maxNanos());
    }

    public void reset() {
        List.of(calls, errors, shardsBeyondOne, rows, timedCalls, timedNanos).forEach(LongAdder::reset);
        maxNanos.reset();
        slow = true;
    }
}
