package io.kerf.engine.write;

import io.kerf.engine.execute.Call;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the entries of one batch share: values of counters, taken at once, and checks, made at once. */
public final class Stock {
    /** For a statement by itself. It keeps nothing, so all threads share it. */
    public static final Stock NONE = new Stock();

    private record Range(long next, long left, long since) {}

    private final Map<Counter, Range> ranges = new HashMap<>();
    private int entries = 1;

    private boolean last;
    private final Map<Counter, Long> passed = new HashMap<>();
    private final Set<Counter> taken = new HashSet<>();
    private final Map<Object, Object> notes = new HashMap<>();
    private GivenValues given = new GivenValues();

    /** How many entries like the next one are still to come, with it, and whether it ends the batch. */
    public void expect(int count, boolean ends) {
        entries = count;
        last = ends;
    }

    public boolean isAtLastEntry() {
        return last;
    }

    /** What plugins remember from entry to entry; null for a statement by itself. */
    public @Nullable Map<Object, Object> notes() {
        return this == NONE ? null : notes;
    }

    /** The values that the waiting entries give, and that have to be checked when they are sent. */
    public GivenValues given() {
        return given;
    }

    /** Call this before the waiting entries are sent. */
    public GivenValues settle(Call call) throws SQLException {
        for (Counter counter : List.copyOf(passed.keySet())) {
            settle(counter, call);
        }
        GivenValues waiting = given;
        given = new GivenValues();
        return waiting;
    }

    private void settle(Counter counter, Call call) throws SQLException {
        Long highest = passed.remove(counter);
        if (highest != null) {
            counter.pass(highest, false, call);
        }
    }

    /** Call this when the batch is over. */
    public void release(Call call) throws SQLException {
        for (Counter counter : taken) {
            counter.release(call);
        }
    }

    /** Whether the end of the batch will release what is taken. */
    public boolean isOfBatch() {
        return this != NONE;
    }

    /** As {@link Counter#take}. */
    public Counter.Taken take(Counter counter, int count, Call call) throws SQLException {
        if (this == NONE) {
            return counter.take(count, call);
        }
        settle(counter, call);
        taken.add(counter.on(call));
        Range range = ranges.get(counter.on(call));
        if (range == null || range.left() < count) {
            int total = (int) Math.max(count, Math.min((long) count * entries, Short.MAX_VALUE));
            Counter.Taken more = counter.take(total, call);
            range = new Range(more.first(), total, more.since());
        }
        ranges.put(
                counter.on(call),
                new Range(range.next() + count * counter.column().step(), range.left() - count, range.since()));
        return new Counter.Taken(range.next(), range.since());
    }

    /** As {@link Counter#pass}. The values of entries that wait are passed together, by {@link #settle}. */
    public void pass(Counter counter, long value, boolean alone, boolean waits, Call call) throws SQLException {
        Range range = this == NONE ? null : ranges.get(counter.on(call));
        if (range != null && value >= range.next()) {
            long used = (value - range.next()) / counter.column().step() + 1;
            ranges.put(
                    counter.on(call),
                    new Range(range.next() + used * counter.column().step(), range.left() - used, range.since()));
        }
        if (waits && this != NONE) {
            passed.merge(counter, value, Math::max);
        } else {
            counter.pass(value, alone, call);
        }
    }
}
