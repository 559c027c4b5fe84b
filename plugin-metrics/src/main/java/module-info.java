import org.jspecify.annotations.NullMarked;

/** Metrics through Micrometer, and a health check. It needs its libraries only when it is configured. */
@NullMarked
module io.kerf.plugin.metrics {
    requires static org.jspecify;
    requires static jdk.httpserver;
    requires static micrometer.core;
    requires static micrometer.registry.prometheus;
    requires transitive io.kerf.api;

    exports io.kerf.plugin.metrics;

    provides io.kerf.api.KerfPlugin with
            io.kerf.plugin.metrics.MetricsPlugin;
}
