package io.kerf.engine.cache;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A value for each of some objects, by their identity, for as long as they live. It must not refer to its object. */
public final class Attachments<K, V> {
    private static final class Key extends WeakReference<Object> {
        private final int hash;

        Key(Object owner, @Nullable ReferenceQueue<Object> dead) {
            super(owner, dead);
            hash = System.identityHashCode(owner);
        }

        @Override
        public boolean equals(@Nullable Object other) {
            Object owner = get();
            return this == other || (owner != null && other instanceof Key key && key.refersTo(owner));
        }

        @Override
        public int hashCode() {
            return hash;
        }
    }

    private final Map<Reference<?>, V> values = new ConcurrentHashMap<>();
    private final ReferenceQueue<Object> dead = new ReferenceQueue<>();

    public @Nullable V get(K owner) {
        return values.get(new Key(owner, null));
    }

    /** Returns the value that the object has now, which is an earlier one if it had any. */
    public V attach(K owner, V value) {
        for (Reference<?> gone = dead.poll(); gone != null; gone = dead.poll()) {
            values.remove(gone);
        }
        return Objects.requireNonNullElse(values.putIfAbsent(new Key(owner, dead), value), value);
    }
}
