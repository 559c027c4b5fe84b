package io.kerf.api.config;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Nested settings, as YAML would give them. A value is a Map, a Collection, a text, a number, a Boolean or an enum; anything
 * else is kept for {@link Setting#instance}. For one thread.
 */
public final class Tree {
    private final Map<String, Object> values = new LinkedHashMap<>();

    /** An empty one. */
    public Tree() {}

    /** The tree under these keys, which is made if it is not there yet. */
    public Tree at(String... keys) {
        Tree tree = this;
        for (String key : keys) {
            if (!(tree.values.computeIfAbsent(Objects.requireNonNull(key, "key"), absent -> new Tree())
                    instanceof Tree inner)) {
                throw twice(key);
            }
            tree = inner;
        }
        return tree;
    }

    /**
     * Gives a key its value, and returns this tree.
     *
     * @throws IllegalArgumentException if it has one already
     */
    public Tree put(String key, Object value) {
        if (values.putIfAbsent(Objects.requireNonNull(key, "key"), Objects.requireNonNull(value, key)) != null) {
            throw twice(key);
        }
        return this;
    }

    /** Appends to the list under a key, and returns this tree. */
    public Tree add(String key, Object item) {
        List<Object> items = new ArrayList<>();
        if (values.get(key) instanceof Collection<?> earlier) {
            items.addAll(earlier);
        } else if (values.containsKey(key)) {
            throw twice(key);
        }
        items.add(Objects.requireNonNull(item, key));
        values.put(key, items);
        return this;
    }

    /** Its own keys with their values, in the order in which they were given. */
    public Map<String, Object> values() {
        return Collections.unmodifiableMap(values);
    }

    private static IllegalArgumentException twice(String key) {
        return new IllegalArgumentException(key + " is given twice");
    }
}
