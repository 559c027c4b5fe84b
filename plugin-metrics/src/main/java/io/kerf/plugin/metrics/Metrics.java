package io.kerf.plugin.metrics;

import io.kerf.api.config.Rule;
import io.kerf.api.config.Tree;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Map;
import java.util.Objects;

/** The key {@code metrics}, in Java. Give the builder either, or both. */
public final class Metrics {
    private Metrics() {}

    /** Keeps Kerf's meters in the application's registry until Kerf is closed. It opens no port. */
    public static Rule into(MeterRegistry registry) {
        Objects.requireNonNull(registry, "registry");
        return () -> new Tree().put("metrics", Map.of("registry", registry));
    }

    /** Serves {@code /metrics} and {@code /health} on this port of the loopback address. */
    public static Rule endpoint(int port) {
        return () -> new Tree().put("metrics", Map.of("port", port));
    }
}
