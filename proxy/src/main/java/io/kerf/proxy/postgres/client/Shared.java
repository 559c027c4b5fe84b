package io.kerf.proxy.postgres.client;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.kerf.engine.lex.Shape;
import io.kerf.engine.session.Engine;
import io.kerf.engine.source.Source;
import io.kerf.proxy.postgres.dates.Zones;
import io.kerf.proxy.postgres.type.Snapshots;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** What the clients of one logical database share. It keeps no engine, which a RELOAD is to free. */
public final class Shared {
    private static final int DESCRIPTION_WEIGHT = 4 << 20;
    static final int TEXT_WEIGHT = 2 << 20;
    static final int ENTRY_WEIGHT = 500;

    /** Bounds how long DDL of another process can go unnoticed. */
    private static final Duration DESCRIPTION_AGE = Duration.ofSeconds(10);

    /** A built-in function. */
    public record Function(String name, List<Integer> types) {}

    final SessionDefaults defaults;
    final Snapshots snapshots;
    public final Cache<Description.Key, Description> descriptions = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(DESCRIPTION_WEIGHT)
            .<Description.Key, Description>weigher(
                    (key, description) -> key.sql().length() + description.weight())
            .expireAfterWrite(DESCRIPTION_AGE)
            .build();

    /** The texts of several statements that a source has parsed. */
    public final Cache<Shape, Boolean> wellFormed = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(TEXT_WEIGHT)
            .<Shape, Boolean>weigher((shape, fine) -> ENTRY_WEIGHT + shape.weight())
            .build();

    /** Those that function call messages have named, by their OIDs. */
    public final Map<Integer, Function> functions = new ConcurrentHashMap<>();

    final ParsedTexts texts = new ParsedTexts();
    public final CatalogAttributes catalog = new CatalogAttributes();

    final Listeners listeners;
    final Zones zones;

    public Shared(Supplier<Engine> rules, Zones zones) {
        this.zones = zones;
        this.defaults = new SessionDefaults(rules);
        this.snapshots = new Snapshots(rules);
        this.listeners = new Listeners(rules);
    }

    public static List<Source> defaultFirst(Engine engine) {
        return Stream.concat(Stream.of(engine.defaultSource()), engine.sources().logical().stream())
                .distinct()
                .toList();
    }
}
