package io.kerf.proxy.postgres.type;

import io.kerf.api.error.KerfException;
import io.kerf.engine.catalog.Lender;
import io.kerf.engine.logical.LogicalOids;
import io.kerf.engine.session.Engine;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.driver.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The tables and types of every source at one moment, each with the OID that the logical pg_catalog shows. */
final class Snapshot {
    /** An OID, a name, and for a type its kind, parts, delimiter and send function. */
    private static final String OBJECTS = """
            SELECT t.oid, format('%I.%I', n.nspname, t.typname),
              CASE WHEN t.typinput = 'pg_catalog.array_in'::regproc THEN 'a' ELSE t.typtype END,
              CASE t.typtype WHEN 'd' THEN t.typbasetype::text
                WHEN 'r' THEN (SELECT rngsubtype::text FROM pg_catalog.pg_range WHERE rngtypid = t.oid)
                WHEN 'm' THEN (SELECT rngtypid::text FROM pg_catalog.pg_range r
                  WHERE to_jsonb(r) ->> 'rngmultitypid' = t.oid::text)
                WHEN 'c' THEN (SELECT string_agg(atttypid::text, ' ' ORDER BY attnum) FROM pg_catalog.pg_attribute
                  WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped)
                ELSE t.typelem::text END,
              t.typdelim,
              (SELECT pronamespace::regnamespace || '.' || quote_ident(proname) FROM pg_catalog.pg_proc WHERE oid = t.typsend)
            FROM pg_catalog.pg_type t JOIN pg_catalog.pg_namespace n ON n.oid = t.typnamespace
            UNION ALL SELECT oid, format('table %s.%I', relnamespace::regnamespace, relname), NULL, NULL, NULL, NULL
            FROM pg_catalog.pg_class WHERE oid >= 10000 AND relkind NOT IN ('i', 'I', 't')""";

    /** In a stored expression a constant is a list of its bytes, which this looks for too. */
    private static final String READS_APPLICATION_NAME = """
            SELECT 1 FROM (
              SELECT prosrc || coalesce(to_jsonb(p) ->> 'prosqlbody', '') FROM pg_catalog.pg_proc p WHERE oid >= 16384
              UNION ALL SELECT adbin::text FROM pg_catalog.pg_attrdef
              UNION ALL SELECT concat(polqual, polwithcheck) FROM pg_catalog.pg_policy
              UNION ALL SELECT tgqual::text FROM pg_catalog.pg_trigger
              UNION ALL SELECT ev_action::text FROM pg_catalog.pg_rewrite WHERE oid >= 16384) AS code (body)
            WHERE body ILIKE '%application_name%' OR body LIKE '% 97 112 112 108 105 99 97 116 105 111 110 95 110 97 109 101 %'
            LIMIT 1""";

    /** From here up, an OID is neither a source's nor the logical catalog's. */
    private static final int PROVISIONAL = 2_000_000_000;

    private record Listing(String url, List<List<String>> rows, boolean readsApplicationName) {}

    final long generation;
    private final boolean whole;
    private final boolean readsApplicationName;
    private final Map<String, Map<Integer, Integer>> byUrl = new HashMap<>();
    private final Map<Integer, TypeFacts> types = new HashMap<>();

    Snapshot(Engine engine, Lender lender) throws SQLException {
        generation = engine.generation();
        Map<Source, Listing> listings = new LinkedHashMap<>();
        List<Source> sources = new ArrayList<>(engine.sources().logical());
        sources.sort(Comparator.comparing(source -> source != engine.defaultSource()));
        for (Source source : sources) {
            try {
                listings.put(source, lender.withConnection(source.name(), Snapshot::list));
            } catch (KerfException e) {
                if (!e.code().isOutage()) {
                    throw e;
                }
            }
        }
        whole = listings.size() == sources.size();
        readsApplicationName = !whole || listings.values().stream().anyMatch(Listing::readsApplicationName);
        LogicalOids oids = whole ? engine.oids(lender) : null;
        Map<Source, Map<String, Integer>> byName = new HashMap<>();
        Map<String, Integer> provisional = new HashMap<>();
        Map<Integer, String> taken = new HashMap<>();
        for (Map.Entry<Source, Listing> entry : listings.entrySet()) {
            Map<String, Integer> named = oids == null ? provisional : new HashMap<>();
            for (List<String> row : entry.getValue().rows()) {
                long oid = Long.parseLong(row.get(0));
                if (oids != null) {
                    named.put(row.get(1), (int) oids.of(entry.getKey().name(), oid));
                } else {
                    boolean lasts = entry.getKey() == engine.defaultSource() || Builtin.isFixed((int) oid);
                    named.putIfAbsent(
                            row.get(1), row.get(2).isEmpty() ? 0 : lasts ? (int) oid : provisional(row.get(1), taken));
                }
            }
            byName.put(entry.getKey(), named);
            add(entry.getValue(), named);
        }
        for (Source source : engine.sources().all()) {
            Map<String, Integer> named = byName.get(engine.sources().outermost(source.name()));
            if (source.isMember() && named != null) {
                addMember(engine, source, named);
            }
        }
    }

    /**
     * While a source is down there is no logical catalog. A table then has no OID. A type has that of the default source,
     * or else one that follows from its name, and that nothing else will have.
     */
    private static int provisional(String name, Map<Integer, String> taken) {
        int oid = PROVISIONAL + Math.floorMod(name.hashCode(), 100_000_000);
        while (!taken.computeIfAbsent(oid, free -> name).equals(name)) {
            oid++;
        }
        return oid;
    }

    boolean readsApplicationName() {
        return readsApplicationName;
    }

    /** The logical OIDs of a source's types that are not built in. */
    Map<Integer, Integer> types(String url, boolean provisional) {
        Map<Integer, Integer> found = new HashMap<>(byUrl.getOrDefault(url, Map.of()));
        found.entrySet()
                .removeIf(entry -> Builtin.isFixed(entry.getKey())
                        || !types.containsKey(entry.getValue())
                        || (!provisional && isProvisional(entry.getValue())));
        return found;
    }

    /** Whether every source has answered. */
    boolean isWhole() {
        return whole;
    }

    private void addMember(Engine engine, Source member, Map<String, Integer> named) {
        try {
            add(engine.sources().withConnection(member, Snapshot::list), named);
        } catch (SQLException down) {
            // Its first result after it is back has the sources read again.
        }
    }

    private static Listing list(Connection connection) throws SQLException {
        return new Listing(
                connection.getMetaData().getURL(),
                Sql.rows(connection, OBJECTS),
                !Sql.rows(connection, READS_APPLICATION_NAME).isEmpty());
    }

    private void add(Listing listing, Map<String, Integer> named) {
        Map<Integer, Integer> logical = byUrl.computeIfAbsent(listing.url(), url -> new HashMap<>());
        for (List<String> row : listing.rows()) {
            int actual = Integer.parseUnsignedInt(row.get(0));
            logical.putIfAbsent(actual, named.getOrDefault(row.get(1), actual));
        }
        for (List<String> row : listing.rows()) {
            if (!row.get(2).isEmpty()) {
                List<Integer> parts = Stream.of(row.get(3).split(" "))
                        .filter(part -> !part.isEmpty())
                        .map(Integer::parseUnsignedInt)
                        .map(part -> logical.getOrDefault(part, part))
                        .toList();
                int oid = logical.getOrDefault(Integer.parseUnsignedInt(row.get(0)), 0);
                types.putIfAbsent(
                        oid,
                        new TypeFacts(
                                oid,
                                row.get(1),
                                row.get(2).charAt(0),
                                parts,
                                row.get(4).charAt(0),
                                row.get(5)));
            }
        }
    }

    /** For an object of the source with this URL; 0 if it did not exist then. */
    int logical(String url, int oid) {
        return byUrl.getOrDefault(url, Map.of()).getOrDefault(oid, 0);
    }

    @Nullable
    TypeFacts type(int oid) {
        TypeFacts found = types.get(oid);
        // A client may have heard of it while a source was down.
        return found != null || !isProvisional(oid)
                ? found
                : types.values().stream()
                        .filter(type -> provisional(type.name(), new HashMap<>()) == oid)
                        .findFirst()
                        .orElse(null);
    }

    static boolean isProvisional(int oid) {
        return oid >= PROVISIONAL;
    }

    /** The types that have this OID on some source. */
    Set<Integer> typesWith(int oid) {
        return byUrl.values().stream()
                .map(logical -> logical.getOrDefault(oid, 0))
                .filter(types::containsKey)
                .collect(Collectors.toSet());
    }
}
