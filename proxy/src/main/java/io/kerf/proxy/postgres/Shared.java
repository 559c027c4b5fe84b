package io.kerf.proxy.postgres;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.kerf.engine.session.Engine;
import io.kerf.engine.source.Source;
import io.kerf.proxy.postgres.type.Snapshots;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.postgresql.PGConnection;

/** What the clients of one logical database share. It keeps no engine, which a RELOAD is to free. */
final class Shared {
    private static final int DESCRIPTION_WEIGHT = 4 << 20;

    /** Bounds how long DDL of another process can go unnoticed. */
    private static final Duration DESCRIPTION_AGE = Duration.ofSeconds(10);

    private final Supplier<Engine> rules;
    final Snapshots snapshots;
    final Cache<Describer.Key, Describer.Description> descriptions = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(DESCRIPTION_WEIGHT)
            .<Describer.Key, Describer.Description>weigher(
                    (key, description) -> key.sql().length() + description.weight())
            .expireAfterWrite(DESCRIPTION_AGE)
            .build();

    private volatile Map<String, String> defaults = Map.of();

    /** The {@link Engine#serial} that the defaults are from. */
    private volatile long asked;

    Shared(Supplier<Engine> rules) {
        this.rules = rules;
        this.snapshots = new Snapshots(rules);
    }

    /** What a source reports to a new session; nothing while none has answered. */
    Map<String, String> defaults() {
        Engine engine = rules.get();
        if (defaults.isEmpty() || asked != engine.serial()) {
            for (Source source : Stream.concat(Stream.of(engine.defaultSource()), engine.sources().all().stream())
                    .distinct()
                    .toList()) {
                try {
                    defaults = engine.sources()
                            .withConnection(
                                    source,
                                    connection -> Map.copyOf(connection
                                            .unwrap(PGConnection.class)
                                            .getParameterStatuses()));
                    asked = engine.serial();
                    break;
                } catch (SQLException down) {
                    // The next may answer.
                }
            }
        }
        return defaults;
    }
}
