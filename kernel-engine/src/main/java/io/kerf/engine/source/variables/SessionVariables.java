package io.kerf.engine.source.variables;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The variables that a client has set, each evaluated once. Immutable, and compared by identity.
 *
 * <p>A name is in lower case, and starts with an at sign for a user variable. A value is in the form that {@link
 * VariableSync} reads and writes.
 */
public final class SessionVariables {
    public static final SessionVariables NONE = new SessionVariables(Map.of());

    private final Map<String, String> values;

    private SessionVariables(Map<String, String> values) {
        this.values = values;
    }

    public @Nullable String get(String name) {
        return values.get(name);
    }

    /** In the order in which they were last set. */
    public Set<String> names() {
        return Collections.unmodifiableSet(values.keySet());
    }

    /** A null value stands for whatever each source's connections have by default. */
    public SessionVariables with(String name, @Nullable String value) {
        if (Objects.equals(values.get(name), value)) {
            return this;
        }
        Map<String, String> changed = new LinkedHashMap<>(values);
        changed.remove(name);
        if (value != null) {
            changed.put(name, value);
        }
        return changed.isEmpty() ? NONE : new SessionVariables(changed);
    }
}
