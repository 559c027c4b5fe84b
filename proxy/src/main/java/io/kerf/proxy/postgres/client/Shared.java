package io.kerf.proxy.postgres.client;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.kerf.engine.lex.Shape;
import io.kerf.engine.session.Engine;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.driver.Sql;
import io.kerf.proxy.postgres.dates.Zones;
import io.kerf.proxy.postgres.type.Snapshots;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;

/** What the clients of one logical database share. It keeps no engine, which a RELOAD is to free. */
public final class Shared {
    private static final int DESCRIPTION_WEIGHT = 4 << 20;
    static final int TEXT_WEIGHT = 2 << 20;
    static final int ENTRY_WEIGHT = 500;

    /** Bounds how long DDL of another process can go unnoticed. */
    private static final Duration DESCRIPTION_AGE = Duration.ofSeconds(10);

    private static final String STYLE_OF_ROLE = """
            SELECT (SELECT substr(setting, 11) FROM pg_catalog.pg_db_role_setting, unnest(setconfig) AS setting
              WHERE setting ILIKE 'datestyle=%' AND setrole IN (0, (SELECT oid FROM pg_catalog.pg_roles WHERE rolname = session_user))
                AND setdatabase IN (0, (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database()))
              ORDER BY setrole = 0, setdatabase = 0 LIMIT 1),
              has_function_privilege('pg_catalog.pg_show_all_file_settings()', 'EXECUTE')::text""";

    private static final String STYLE_OF_FILE = """
            SELECT (SELECT setting FROM pg_catalog.pg_show_all_file_settings()
              WHERE lower(name) = 'datestyle' AND error IS NULL ORDER BY seqno DESC LIMIT 1)""";

    /** A built-in function. */
    public record Function(String name, List<Integer> types) {}

    private final Supplier<Engine> rules;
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

    private volatile Map<String, String> defaults = Map.of();
    private volatile @Nullable String dateStyle;

    /** The {@link Engine#serial} that the defaults are from. */
    private volatile long asked;

    public Shared(Supplier<Engine> rules, Zones zones) {
        this.zones = zones;
        this.rules = rules;
        this.snapshots = new Snapshots(rules);
        this.listeners = new Listeners(rules);
    }

    /** What a source reports to a new session; nothing while none has answered. */
    Map<String, String> defaults() {
        Engine engine = rules.get();
        if (defaults.isEmpty() || asked != engine.serial()) {
            for (Source source : Stream.concat(Stream.of(engine.defaultSource()), engine.sources().all().stream())
                    .distinct()
                    .toList()) {
                try {
                    defaults = engine.sources().withConnection(source, connection -> {
                        dateStyle = dateStyle(connection);
                        return Map.copyOf(connection.unwrap(PGConnection.class).getParameterStatuses());
                    });
                    asked = engine.serial();
                    break;
                } catch (SQLException down) {
                    // The next may answer.
                }
            }
        }
        return defaults;
    }

    /** The DateStyle of a client that names none, where the driver's own choice hides it. Call {@link #defaults} first. */
    @Nullable
    String dateStyle() {
        return dateStyle;
    }

    private static @Nullable String dateStyle(Connection connection) throws SQLException {
        List<String> row = Sql.rows(connection, STYLE_OF_ROLE).get(0);
        if (!row.get(0).isEmpty()) {
            return row.get(0);
        }
        // The driver keeps the file's order of day and month.
        String style = row.get(1).equals("true")
                ? Sql.rows(connection, STYLE_OF_FILE).get(0).get(0)
                : "";
        return style.matches("(?i).*(sql|postgres|german).*") ? style : null;
    }

    public static List<Source> defaultFirst(Engine engine) {
        return Stream.concat(Stream.of(engine.defaultSource()), engine.sources().logical().stream())
                .distinct()
                .toList();
    }
}
