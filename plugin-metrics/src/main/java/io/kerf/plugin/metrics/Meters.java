package io.kerf.plugin.metrics;

import io.kerf.api.Registry;
import io.kerf.api.config.Setting;
import io.kerf.api.error.KerfException;
import io.kerf.api.observe.Monitor;
import io.kerf.api.observe.PoolStatus;
import io.kerf.api.observe.QueryStatistics;
import io.kerf.api.observe.SourceHealth;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.function.ToIntFunction;
import java.util.function.ToLongFunction;

/** The meters of one logical database. They read its monitor when they are asked, so a statement pays nothing for them. */
final class Meters {
    private static final long HEALTH_NANOS = 1_000_000_000;

    private final MeterRegistry registry;
    private final Monitor monitor;
    private final Tags tags;
    private final List<Meter> made = new ArrayList<>();

    private Meters(MeterRegistry registry, String database, Monitor monitor) {
        this.registry = registry;
        this.monitor = monitor;
        this.tags = Tags.of("database", database);
    }

    /** Returns the meters, of which some may have been there before. */
    static List<Meter> register(
            MeterRegistry registry,
            String database,
            Monitor monitor,
            List<String> sources,
            Supplier<List<SourceHealth>> health) {
        Meters meters = new Meters(registry, database, monitor);
        meters.sum("kerf.statements", "Statements that clients have run", QueryStatistics::calls, 1);
        meters.sum("kerf.statement.errors", "Statements that have failed", QueryStatistics::errors, 1);
        meters.sum("kerf.statement.seconds", "The time that statements have taken", QueryStatistics::totalNanos, 1e9);
        meters.sum("kerf.shard.statements", "Statements sent to data sources", QueryStatistics::shards, 1);
        meters.sum("kerf.shard.rows", "Rows read from data sources", QueryStatistics::rows, 1);
        meters.gauge("kerf.sessions", "Open logical connections", Tags.empty(), Monitor::sessions);
        meters.gauge("kerf.locked", "1 under LOCK DATABASE", Tags.empty(), any -> any.isLocked() ? 1 : 0);
        for (String source : sources) {
            meters.pool("kerf.pool.active", "Connections that clients hold", source, PoolStatus::inUse);
            meters.pool("kerf.pool.max", "The size of the pool", source, PoolStatus::size);
            meters.pool("kerf.pool.pending", "Clients that wait for a connection", source, PoolStatus::waiting);
            meters.gauge(
                    "kerf.source.up",
                    "1 if the data source answers",
                    Tags.of("source", source),
                    any -> health.get().stream()
                                    .anyMatch(answer -> answer.source().equals(source) && answer.isUp())
                            ? 1
                            : 0);
        }
        return meters.made;
    }

    private void sum(String name, String description, ToLongFunction<QueryStatistics> part, double divisor) {
        // Micrometer warns of a second registration, which a RELOAD would bring.
        Meter earlier = registry.find(name).tags(tags).meter();
        made.add(
                earlier != null
                        ? earlier
                        : FunctionCounter.builder(
                                        name,
                                        monitor,
                                        any -> any.statements().stream()
                                                        .mapToLong(part)
                                                        .sum()
                                                / divisor)
                                .description(description)
                                .tags(tags)
                                .register(registry));
    }

    private void pool(String name, String description, String source, ToIntFunction<PoolStatus> part) {
        gauge(name, description, Tags.of("source", source), any -> any.pools().stream()
                .filter(pool -> pool.source().equals(source))
                .mapToInt(part)
                .sum());
    }

    private void gauge(String name, String description, Tags more, ToDoubleFunction<Monitor> value) {
        Meter earlier = registry.find(name).tags(tags.and(more)).meter();
        made.add(
                earlier != null
                        ? earlier
                        : Gauge.builder(name, monitor, value)
                                .description(description)
                                .tags(tags.and(more))
                                .register(registry));
    }

    /** Puts the meters into an application's registry. Each stays while any installation, before or after a RELOAD, wants it. */
    @SuppressWarnings("unchecked")
    static AutoCloseable lend(Setting given, String database, Registry kerf) throws KerfException {
        MeterRegistry registry = given.instance(MeterRegistry.class)
                .orElseThrow(
                        () -> given.error(
                                "takes a MeterRegistry, through Metrics.into(registry), with plugin-metrics on the application's own class or module path"));
        Map<Meter, Integer> users = kerf.kept("meters", Map.class, HashMap::new);
        synchronized (users) {
            if (users.isEmpty()
                    && registry.find("kerf.sessions").tag("database", database).meter() != null) {
                throw given.error("already has the meters of a database named " + database
                        + "; give each Kerf its own databaseName");
            }
            List<Meter> meters = register(
                    registry, database, kerf.monitor(), kerf.topology().sources(), recentHealth(kerf.monitor()));
            meters.forEach(meter -> users.merge(meter, 1, Integer::sum));
            return () -> {
                synchronized (users) {
                    for (Meter meter : meters) {
                        if (users.computeIfPresent(meter, (same, count) -> count == 1 ? null : count - 1) == null) {
                            registry.remove(meter);
                        }
                    }
                }
            };
        }
    }

    /** One question serves the gauges of all sources. */
    private static Supplier<List<SourceHealth>> recentHealth(Monitor monitor) {
        return new Supplier<>() {
            private List<SourceHealth> answers = List.of();
            private long answered;

            @Override
            public synchronized List<SourceHealth> get() {
                if (answers.isEmpty() || System.nanoTime() - answered > HEALTH_NANOS) {
                    answers = monitor.health();
                    answered = System.nanoTime();
                }
                return answers;
            }
        };
    }
}
