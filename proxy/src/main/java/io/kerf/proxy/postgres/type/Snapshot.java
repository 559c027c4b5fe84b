package io.kerf.proxy.postgres.type;

import io.kerf.api.error.KerfException;
import io.kerf.engine.catalog.Lender;
import io.kerf.engine.logical.LogicalOids;
import io.kerf.engine.session.Engine;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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

    private record Listing(String url, List<List<String>> rows) {}

    final long generation;
    private final boolean whole;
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
        LogicalOids oids = whole ? engine.oids(lender) : null;
        Map<Source, Map<String, Integer>> byName = new HashMap<>();
        Map<String, Integer> provisional = new HashMap<>();
        for (Map.Entry<Source, Listing> entry : listings.entrySet()) {
            Map<String, Integer> named = oids == null ? provisional : new HashMap<>();
            for (List<String> row : entry.getValue().rows()) {
                long oid = Long.parseLong(row.get(0));
                if (oids != null) {
                    named.put(row.get(1), (int) oids.of(entry.getKey().name(), oid));
                } else {
                    named.putIfAbsent(
                            row.get(1), provisional(row, byName.isEmpty() ? (int) oid : -1 - provisional.size()));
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
     * While a source is down there is no logical catalog. A table then has no OID, and a type that of the first source, or
     * one that nothing else has.
     */
    private static int provisional(List<String> row, int oid) {
        return row.get(2).isEmpty() ? 0 : oid;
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
        return new Listing(connection.getMetaData().getURL(), Sql.rows(connection, OBJECTS));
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
        return types.get(oid);
    }
}
