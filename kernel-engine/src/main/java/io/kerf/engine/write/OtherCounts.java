package io.kerf.engine.write;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What this process has noticed of the values that other processes have taken from a counter. Any thread. */
final class OtherCounts {
    /** How long after it has learnt of a count a process waits for the rows. It is a stored format. */
    private static final long UNDER_WAY_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** A row that takes longer to reach its shard is checked by its writer. The rest allows for clocks that drift. */
    static final long IN_TIME_NANOS = UNDER_WAY_NANOS * 9 / 10;

    private record Range(long after, long last, long noticed) {}

    private final Deque<Range> recent = new ArrayDeque<>();
    private long used = Long.MIN_VALUE;
    private @Nullable Long counted;
    private long highest = Long.MIN_VALUE;

    /** Call this after each read of the counter's row. */
    synchronized void read(CounterRow.State row) {
        Long last = row.counted();
        if (last != null && !last.equals(counted)) {
            forgetOld();
            // It goes back only at a restart.
            recent.add(new Range(last > used ? used : Long.MIN_VALUE, last, System.nanoTime()));
            highest = Math.max(highest, last);
        }
        used = row.used();
        counted = last;
    }

    /** Call this after each update of it. */
    synchronized void moved(long to, boolean counting) {
        used = to;
        counted = counting ? Long.valueOf(to) : counted;
    }

    synchronized boolean mayHave(long value) {
        return value <= highest;
    }

    synchronized boolean mayBeUnderWay(long value) {
        forgetOld();
        return recent.stream().anyMatch(range -> range.after() < value && value <= range.last());
    }

    private void forgetOld() {
        while (!recent.isEmpty() && System.nanoTime() - recent.getFirst().noticed() > UNDER_WAY_NANOS) {
            recent.removeFirst();
        }
    }
}
