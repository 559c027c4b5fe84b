package io.kerf.engine.execute.watch;

import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.LongBinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A few counters that many threads add to. Once they are {@linkplain #spread spread}, each thread has all of its own side
 * by side. With a LongAdder for each, a statement would fetch as many cache lines from other cores.
 */
final class Counters {
    private static final int STRIPES = 16;
    /** In longs. Two cache lines, since an array does not begin on one. */
    private static final int STRIDE = 16;

    private final AtomicLongArray shared;
    private volatile @Nullable AtomicLongArray striped;

    Counters(int count) {
        shared = new AtomicLongArray(count);
    }

    /** For counters that are busy enough to be worth 2 KB. */
    synchronized void spread() {
        if (striped == null) {
            striped = new AtomicLongArray((STRIPES + 1) * STRIDE);
        }
    }

    /** The first stride is left out, as every thread reads the array's length beside it. */
    private static int place(long stripe, int counter) {
        return ((int) (stripe & (STRIPES - 1)) + 1) * STRIDE + counter;
    }

    /** Returns a part of the counter's value, which is all of it until they are spread. */
    long add(int counter, long amount) {
        AtomicLongArray own = striped;
        return own == null
                ? shared.addAndGet(counter, amount)
                : own.addAndGet(place(Thread.currentThread().getId(), counter), amount);
    }

    /** For a counter that is read by {@link #max}. */
    void raise(int counter, long value) {
        AtomicLongArray own = striped;
        AtomicLongArray all = own == null ? shared : own;
        int at = own == null ? counter : place(Thread.currentThread().getId(), counter);
        if (all.get(at) < value) {
            all.accumulateAndGet(at, value, Math::max);
        }
    }

    long sum(int counter) {
        return fold(counter, Long::sum);
    }

    long max(int counter) {
        return fold(counter, Math::max);
    }

    private long fold(int counter, LongBinaryOperator operator) {
        AtomicLongArray all = striped;
        long result = shared.get(counter);
        for (int stripe = 0; all != null && stripe < STRIPES; stripe++) {
            result = operator.applyAsLong(result, all.get(place(stripe, counter)));
        }
        return result;
    }

    synchronized void reset() {
        striped = null;
        for (int counter = 0; counter < shared.length(); counter++) {
            shared.set(counter, 0);
        }
    }
}
