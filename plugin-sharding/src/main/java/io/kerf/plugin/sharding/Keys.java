package io.kerf.plugin.sharding;

import io.kerf.api.config.Tree;
import io.kerf.plugin.sharding.spi.KeyGenerator;
import java.util.Map;
import java.util.Objects;

/** A key generator of a {@link Sharding} rule. Immutable. */
public final class Keys {
    private final Object type;
    private final Map<String, ?> props;

    private Keys(Object type, Map<String, ?> props) {
        this.type = Objects.requireNonNull(type);
        this.props = Map.copyOf(props);
    }

    /** Ascending numbers, with a worker id that Kerf leases. */
    public static Keys snowflake() {
        return ofType("SNOWFLAKE", Map.of());
    }

    /** Ascending numbers, with a worker id that no other process may have. */
    public static Keys snowflake(int workerId) {
        return ofType("SNOWFLAKE", Map.of("worker-id", workerId));
    }

    /** The 32 hexadecimal digits of a random UUID. */
    public static Keys uuid() {
        return ofType("UUID", Map.of());
    }

    /** The application's own, which may be a lambda. It is used as it is, also after a reload: {@code init} is not called. */
    public static Keys of(KeyGenerator own) {
        return new Keys(own, Map.of());
    }

    /** Any type, also one that a plugin provides. */
    public static Keys ofType(String type, Map<String, ?> props) {
        return new Keys(type, props);
    }

    Tree settings() {
        return new Tree().put("type", type).put("props", props);
    }
}
