package io.kerf.engine.cache;

import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Values up to a total weight, for many threads. Reading takes no lock. When it is full the oldest entry goes, but one
 * that has been read gets another round, so a flood of entries that are used once does not push out the busy ones.
 */
public final class BoundedCache<K, V> {
    private static final class Entry<K, V> {
        final K key;
        final V value;
        final long weight;

        /** Seen late, it costs an entry its round. */
        boolean read;

        Entry(K key, V value, long weight) {
            this.key = key;
            this.value = value;
            this.weight = weight;
        }
    }

    private final long capacity;
    private final Map<K, Entry<K, V>> entries = new ConcurrentHashMap<>();
    private final Set<Entry<K, V>> oldestFirst = new LinkedHashSet<>();
    private long total;

    public BoundedCache(long capacity) {
        this.capacity = capacity;
    }

    public @Nullable V get(K key) {
        Entry<K, V> entry = entries.get(key);
        if (entry == null) {
            return null;
        }
        if (!entry.read) {
            entry.read = true;
        }
        return entry.value;
    }

    /** A value that is heavier than the whole cache only removes the key's earlier one. */
    public synchronized void put(K key, V value, long weight) {
        Entry<K, V> entry = weight <= capacity ? new Entry<>(key, value, weight) : null;
        Entry<K, V> earlier = entry == null ? entries.remove(key) : entries.put(key, entry);
        if (earlier != null) {
            oldestFirst.remove(earlier);
            total -= earlier.weight;
        }
        if (entry != null) {
            oldestFirst.add(entry);
            total += weight;
            trim();
        }
    }

    private void trim() {
        // Readers may mark entries as fast as this clears them.
        for (int reprieves = oldestFirst.size(); total > capacity; reprieves--) {
            Iterator<Entry<K, V>> ages = oldestFirst.iterator();
            Entry<K, V> oldest = ages.next();
            ages.remove();
            if (oldest.read && reprieves > 0) {
                oldest.read = false;
                oldestFirst.add(oldest);
            } else {
                entries.remove(oldest.key);
                total -= oldest.weight;
            }
        }
    }

    public synchronized void clear() {
        entries.clear();
        oldestFirst.clear();
        total = 0;
    }
}
