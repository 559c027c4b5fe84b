package io.kerf.engine.write;

import io.kerf.engine.execute.Executor;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.WeakHashMap;

/** The values that clients have taken from a counter for rows that they have not committed yet. Any thread. */
final class UnseenValues {
    private static final class Taken {
        /** From the first value of a range to its last. */
        final NavigableMap<Long, Long> ranges = new TreeMap<>();

        boolean releasing;
    }

    private final Map<Executor, Taken> byClient = new WeakHashMap<>();

    synchronized void add(long first, long last, Executor client) {
        NavigableMap<Long, Long> ranges = byClient.computeIfAbsent(client, absent -> new Taken()).ranges;
        Map.Entry<Long, Long> before = ranges.floorEntry(first);
        ranges.put(before != null && before.getValue() == first - 1 ? before.getKey() : first, last);
    }

    synchronized void releaseAtEnd(Executor client) {
        Taken taken = byClient.get(client);
        if (taken != null && !taken.releasing) {
            taken.releasing = true;
            client.onTransactionEnd(() -> release(client));
        }
    }

    private synchronized void release(Executor client) {
        byClient.remove(client);
    }

    synchronized boolean hasAny(List<Long> values, Executor asking) {
        for (Map.Entry<Executor, Taken> other : byClient.entrySet()) {
            for (long value : other.getKey() == asking ? List.<Long>of() : values) {
                Map.Entry<Long, Long> range = other.getValue().ranges.floorEntry(value);
                if (range != null && value <= range.getValue()) {
                    return true;
                }
            }
        }
        return false;
    }
}
