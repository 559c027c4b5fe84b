package io.kerf.engine.logical;

import io.kerf.engine.logical.Inventory.Relation;
import io.kerf.engine.logical.Inventory.Role;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * PostgreSQL's OIDs in the logical database. They are those of the default source; an object that only another source has
 * gets one from a range of its own, the same in each statement.
 */
final class Oids {
    private static final long FIRST_USER = 16384;
    private static final long FOREIGN = 1_000_000_000;

    /** Keeps the sources apart, whose counters may have started alike. */
    private static final long SOURCE_STEP = 7_368_787;

    private static final Pattern NUMBER = Pattern.compile("[0-9]+");
    private static final String ROUTINE = "routine ";

    /** What every source has under one name. */
    private static final String SHARED = """
            SELECT oid, 'schema ' || nspname::text FROM pg_catalog.pg_namespace
            UNION ALL SELECT oid, 'role ' || rolname::text FROM pg_catalog.pg_roles
            UNION ALL SELECT oid, 'language ' || lanname::text FROM pg_catalog.pg_language
            UNION ALL SELECT oid, 'method ' || amname::text FROM pg_catalog.pg_am
            UNION ALL SELECT oid, 'extension ' || extname::text FROM pg_catalog.pg_extension
            UNION ALL SELECT oid, 'tablespace ' || spcname::text FROM pg_catalog.pg_tablespace
            UNION ALL SELECT oid, 'class ' || opcname::text || opcmethod FROM pg_catalog.pg_opclass WHERE oid >= 16384
            UNION ALL SELECT oid, 'collation ' || collname::text FROM pg_catalog.pg_collation WHERE oid >= 16384
            UNION ALL SELECT oid, 'type ' || oid::pg_catalog.regtype::text FROM pg_catalog.pg_type WHERE oid >= 16384
            UNION ALL SELECT oid, 'routine ' || oid::pg_catalog.regprocedure::text FROM pg_catalog.pg_proc
              WHERE oid >= 16384 AND NOT pg_catalog.pg_is_other_temp_schema(pronamespace)""";

    /** What belongs to a relation, that relation, and for its types which one it is. */
    private static final String PARTS = """
            SELECT oid, conrelid, '' FROM pg_catalog.pg_constraint WHERE conrelid >= 16384
            UNION ALL SELECT oid, adrelid, '' FROM pg_catalog.pg_attrdef
            UNION ALL SELECT oid, tgrelid, '' FROM pg_catalog.pg_trigger
            UNION ALL SELECT oid, polrelid, '' FROM pg_catalog.pg_policy
            UNION ALL SELECT oid, stxrelid, '' FROM pg_catalog.pg_statistic_ext
            UNION ALL SELECT oid, ev_class, '' FROM pg_catalog.pg_rewrite WHERE ev_class >= 16384
            UNION ALL SELECT oid, typrelid, 'row' FROM pg_catalog.pg_type WHERE typrelid >= 16384
            UNION ALL SELECT typarray, typrelid, 'array' FROM pg_catalog.pg_type WHERE typrelid >= 16384 AND typarray <> 0""";

    private record RowType(String source, long relation, String kind) {}

    private final Reading reading;
    private final Map<String, Map<Long, String>> typeKinds = new HashMap<>();
    private final Map<RowType, Long> rowTypes = new HashMap<>();
    private final Map<String, Map<Long, Relation>> owners = new HashMap<>();
    private final Map<String, Map<Long, String>> shared = new HashMap<>();
    private final Map<String, Long> byName = new HashMap<>();
    private final Map<String, List<Long>> ownRoutines = new HashMap<>();

    Oids(Reading reading) {
        this.reading = reading;
    }

    static String array(Collection<Long> oids) {
        return oids.stream().map(String::valueOf).collect(Collectors.joining(",", "'{", "}'::oid[]"));
    }

    /** The relations with these roles and their parts, each with its relation; and the routines that this source alone has. */
    Map<Long, Optional<Relation>> objects(String source, Role... roles) throws SQLException {
        List<Role> wanted = List.of(roles);
        Map<Long, Optional<Relation>> objects = new LinkedHashMap<>();
        owners(source).forEach((oid, relation) -> {
            if (wanted.contains(relation.role())) {
                objects.put(oid, Optional.of(relation));
            }
        });
        if (!source.equals(reading.home)) {
            readShared();
            ownRoutines.getOrDefault(source, List.of()).forEach(oid -> objects.put(oid, Optional.empty()));
        }
        return objects;
    }

    private Map<Long, Relation> owners(String source) throws SQLException {
        Map<Long, Relation> known = owners.get(source);
        if (known == null) {
            known = new LinkedHashMap<>();
            for (Relation relation : reading.inventory().on(source, Role.values())) {
                known.put(relation.oid(), relation);
            }
            for (Reading.Row part : reading.rows(source, PARTS)) {
                Relation owner = known.get(part.number(1));
                if (owner != null) {
                    known.put(part.number(0), owner);
                }
                if (!part.text(2).isEmpty()) {
                    typeKinds.computeIfAbsent(source, absent -> new HashMap<>()).put(part.number(0), part.text(2));
                    rowTypes.put(new RowType(source, part.number(1), part.text(2)), part.number(0));
                }
            }
            owners.put(source, known);
        }
        return known;
    }

    private void readShared() throws SQLException {
        for (String source : shared.isEmpty() ? reading.sources() : List.<String>of()) {
            Map<Long, String> names = new HashMap<>();
            for (Reading.Row row : reading.rows(source, SHARED)) {
                long oid = row.number(0);
                boolean routine = row.text(1).startsWith(ROUTINE);
                // A parameter may have the type of its source's shard.
                String name = routine ? reading.names().definition(row.text(1), "") : row.text(1);
                names.put(oid, name);
                if (byName.putIfAbsent(name, own(source, oid)) == null && routine) {
                    ownRoutines
                            .computeIfAbsent(source, absent -> new ArrayList<>())
                            .add(oid);
                }
            }
            shared.put(source, names);
        }
    }

    private long own(String source, long oid) {
        return source.equals(reading.home) || oid < FIRST_USER
                ? oid
                : FOREIGN + (oid + SOURCE_STEP * reading.catalog.sources().indexOf(source)) % FOREIGN;
    }

    long of(Relation relation) throws SQLException {
        Relation speaker = reading.inventory().speaker(relation);
        return own(speaker.source(), speaker.oid());
    }

    long translate(String source, long oid) throws SQLException {
        Relation owner = owners(source).get(oid);
        // The type of a composite, or of a copy of a table, is that of its name.
        if (owner != null && (owner.oid() == oid || owner.role() != Role.HIDDEN)) {
            return owner.oid() == oid ? of(owner) : ofPart(source, oid, owner);
        }
        if (source.equals(reading.home)) {
            return oid;
        }
        readShared();
        String name = shared.getOrDefault(source, Map.of()).get(oid);
        return name == null ? own(source, oid) : byName.getOrDefault(name, oid);
    }

    /** The rows of every shard have the type of the logical table. */
    private long ofPart(String source, long oid, Relation owner) throws SQLException {
        String kind = typeKinds.getOrDefault(source, Map.of()).get(oid);
        if (kind == null) {
            return own(source, oid);
        }
        Relation speaker = reading.inventory().speaker(owner);
        owners(speaker.source());
        Long type = rowTypes.get(new RowType(speaker.source(), speaker.oid(), kind));
        return type == null ? own(source, oid) : own(speaker.source(), type);
    }

    /** Of one OID, an array or a vector. */
    String translateAll(String source, String text) throws SQLException {
        StringBuilder translated = new StringBuilder();
        Matcher number = NUMBER.matcher(text);
        while (number.find()) {
            number.appendReplacement(translated, String.valueOf(translate(source, Long.parseLong(number.group()))));
        }
        return number.appendTail(translated).toString();
    }
}
