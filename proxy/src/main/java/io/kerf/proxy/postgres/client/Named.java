package io.kerf.proxy.postgres.client;

import io.kerf.proxy.postgres.wire.ServerError;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A client's statements or portals, bounded in number and size. The one with the empty name gives way to the next. */
public final class Named<T> {
    private static final long MAX_BYTES = 64 << 20;

    /** Its time is in milliseconds since 1970. */
    public record Entry<T>(String name, T value, long bytes, long number, long madeAt) {}

    private final Map<String, Entry<T>> entries = new HashMap<>();
    private final String noun;
    private final String missingState;
    private final String takenState;
    private final int limit;
    private final Consumer<T> closer;
    private long bytes;
    private long made;

    Named(String noun, String missingState, String takenState, int limit, Consumer<T> closer) {
        this.noun = noun;
        this.missingState = missingState;
        this.takenState = takenState;
        this.limit = limit;
        this.closer = closer;
    }

    public void put(String name, T value, long size) throws ServerError {
        if (name.isEmpty()) {
            remove(name);
            entries.put(name, new Entry<>(name, value, 0, 0, 0));
            return;
        }
        if (entries.containsKey(name)) {
            throw new ServerError(takenState, noun + " \"" + name + "\" already exists");
        }
        long weight = size + name.length();
        if (entries.size() >= limit || bytes + weight > MAX_BYTES) {
            throw new ServerError(
                    "54000",
                    "a client may keep " + limit + " " + noun + "s, of " + (MAX_BYTES >> 20)
                            + " MB in all. Close some");
        }
        entries.put(name, new Entry<>(name, value, weight, ++made, System.currentTimeMillis()));
        bytes += weight;
    }

    public @Nullable T find(String name) {
        Entry<T> entry = entries.get(name);
        return entry == null ? null : entry.value();
    }

    /** The oldest first. That without a name is not worth a look at the clock: it is as old as the statement that asks. */
    public List<Entry<T>> entries() {
        return entries.values().stream()
                .map(entry -> entry.name().isEmpty()
                        ? new Entry<>("", entry.value(), 0, made + 1, System.currentTimeMillis())
                        : entry)
                .sorted(Comparator.comparingLong(Entry::number))
                .toList();
    }

    public T get(String name) throws ServerError {
        T value = find(name);
        if (value == null) {
            throw missing(name);
        }
        return value;
    }

    public ServerError missing(String name) {
        return new ServerError(missingState, noun + " \"" + name + "\" does not exist");
    }

    public boolean remove(String name) {
        Entry<T> entry = entries.remove(name);
        if (entry != null) {
            bytes -= entry.bytes();
            closer.accept(entry.value());
        }
        return entry != null;
    }

    /** How many have had a name so far. */
    long made() {
        return made;
    }

    /** Those that have got a name since {@link #made} gave this. */
    void removeSince(long before) {
        entries.keySet().stream()
                .filter(name -> Objects.requireNonNull(entries.get(name)).number() > before)
                .toList()
                .forEach(this::remove);
    }

    public void removeIf(Predicate<T> test) {
        for (Iterator<Entry<T>> all = entries.values().iterator(); all.hasNext(); ) {
            Entry<T> entry = all.next();
            if (test.test(entry.value())) {
                all.remove();
                bytes -= entry.bytes();
                closer.accept(entry.value());
            }
        }
    }

    public void clear() {
        entries.values().forEach(entry -> closer.accept(entry.value()));
        entries.clear();
        bytes = 0;
    }
}
