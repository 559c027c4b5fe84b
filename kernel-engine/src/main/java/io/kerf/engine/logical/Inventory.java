package io.kerf.engine.logical;

import io.kerf.api.error.KerfException;
import io.kerf.api.place.Placement;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.bind.Placer;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The relations that the sources have now, and which of them speaks for each logical one. */
final class Inventory {
    /** What becomes of a relation's rows in the catalog. */
    enum Role {
        /** The default source shows them as they are. */
        STAYS,
        /** They are fetched, renamed and shown. */
        SPEAKS,
        /** Another shard speaks; they only add to its sizes. */
        SHARD,
        HIDDEN
    }

    /**
     * A table, view, sequence or, in PostgreSQL, index.
     *
     * @param table the actual table that it belongs to, or its own name
     * @param oid 0 outside PostgreSQL
     * @param shown its actual name as a regclass is written
     */
    record Relation(
            String source,
            String schema,
            String name,
            String table,
            Role role,
            long oid,
            boolean visible,
            String shown) {}

    private record Key(String source, String schema, String name) {}

    private record Logical(String schema, String name) {}

    private static final String POSTGRESQL = """
            SELECT n.nspname, c.relname, CASE c.relkind WHEN 'v' THEN 'VIEW' WHEN 'm' THEN 'VIEW' WHEN 'r' THEN 'BASE TABLE' END, o.relname,
              c.oid, pg_catalog.pg_table_is_visible(c.oid)::text, c.oid::pg_catalog.regclass::text
            FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
            LEFT JOIN pg_catalog.pg_index i ON i.indexrelid = c.oid
            LEFT JOIN pg_catalog.pg_depend d ON c.relkind = 'S' AND d.objid = c.oid AND d.deptype IN ('a', 'i')
              AND d.classid = c.tableoid AND d.refclassid = c.tableoid
            LEFT JOIN pg_catalog.pg_class o ON o.oid = COALESCE(i.indrelid, d.refobjid)
            WHERE c.oid >= 16384 AND n.nspname !~ '^pg_toast' ORDER BY 1, 2""";
    private static final String MYSQL = """
            SELECT '', TABLE_NAME, TABLE_TYPE, NULL, 0, 'true', '' FROM information_schema.TABLES
            WHERE TABLE_SCHEMA = DATABASE() ORDER BY 2""";
    private static final String H2 = """
            SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE, NULL, 0, 'true', '' FROM INFORMATION_SCHEMA.TABLES
            WHERE UPPER(TABLE_SCHEMA) NOT IN ('INFORMATION_SCHEMA', 'PG_CATALOG')
            UNION ALL SELECT SEQUENCE_SCHEMA, SEQUENCE_NAME, '', NULL, 0, 'true', '' FROM INFORMATION_SCHEMA.SEQUENCES
            ORDER BY 1, 2""";

    private final Reading reading;
    private final LogicalNames names;
    private final Map<Key, Relation> relations = new LinkedHashMap<>();
    private final Map<Logical, Relation> speakers = new HashMap<>();

    Inventory(Reading reading) throws SQLException {
        this.reading = reading;
        this.names = reading.names();
        String sql =
                switch (reading.dialect()) {
                    case POSTGRESQL -> POSTGRESQL;
                    case MYSQL -> MYSQL;
                    case H2 -> H2;
                };
        Map<String, List<Reading.Row>> found = new LinkedHashMap<>();
        Map<Logical, Integer> holders = new HashMap<>();
        for (String source : reading.sources()) {
            List<Reading.Row> rows = reading.rows(source, sql);
            found.put(source, rows);
            rows.forEach(row -> holders.merge(new Logical(row.text(0), row.text(1)), 1, Integer::sum));
        }
        for (boolean parts : new boolean[] {false, true}) {
            for (Map.Entry<String, List<Reading.Row>> entry : found.entrySet()) {
                for (Reading.Row row : entry.getValue()) {
                    if (parts != row.text(3).isEmpty()) {
                        boolean repeated = holders.getOrDefault(new Logical(row.text(0), row.text(1)), 0) > 1;
                        add(
                                entry.getKey(),
                                row,
                                parts ? roleOfPart(entry.getKey(), row) : role(entry.getKey(), row, repeated));
                    }
                }
            }
        }
    }

    private Role roleOfPart(String source, Reading.Row row) {
        Relation table = find(source, row.text(0), row.text(3));
        return table == null ? Role.HIDDEN : table.role();
    }

    private Role role(String source, Reading.Row row, boolean repeated) throws SQLException {
        String schema = row.text(0);
        String name = row.text(1);
        boolean home = source.equals(reading.home);
        if (schema.startsWith("pg_temp_")) {
            return home ? Role.STAYS : Role.HIDDEN;
        }
        if (names.isHidden(source, name)) {
            return Role.HIDDEN;
        }
        boolean spoken = speakers.containsKey(new Logical(schema, names.table(name)));
        if (names.hasRule(name)) {
            return !spoken ? Role.SPEAKS : names.isShard(name) ? Role.SHARD : Role.HIDDEN;
        }
        if (spoken || (repeated && !row.text(2).isEmpty() && !isMeant(source, schema, name))) {
            return Role.HIDDEN;
        }
        // A view may be a stored one, and every row of MySQL names its actual database.
        return home && !row.text(2).equals("VIEW") && reading.dialect() != Dialect.MYSQL ? Role.STAYS : Role.SPEAKS;
    }

    /** Of several tables with one name, whether statements would reach this one. */
    private boolean isMeant(String source, String schema, String name) throws SQLException {
        try {
            Placement placement = reading.placer.locate(schema.isEmpty() ? null : schema, name, reading.catalog);
            return placement.provisional() || placement.nodes().get(0).source().equals(source);
        } catch (KerfException e) {
            if (!Placer.isUnplaced(e)) {
                throw e;
            }
            return true;
        }
    }

    private void add(String source, Reading.Row row, Role role) throws SQLException {
        String table = row.text(3).isEmpty() ? row.text(1) : row.text(3);
        Relation relation = new Relation(
                source,
                row.text(0),
                row.text(1),
                table,
                role,
                row.number(4),
                row.text(5).equals("true"),
                row.text(6));
        relations.put(new Key(source, relation.schema(), relation.name()), relation);
        if (role == Role.STAYS || role == Role.SPEAKS) {
            speakers.putIfAbsent(new Logical(relation.schema(), logicalName(relation)), relation);
        }
    }

    String logicalName(Relation relation) throws SQLException {
        return relation.name().equals(relation.table())
                ? names.table(relation.name())
                : names.part(relation.name(), relation.table());
    }

    /** The schema is empty in MySQL. */
    @Nullable
    Relation find(String source, String schema, String name) {
        return relations.get(new Key(source, schema, name));
    }

    /** The relation that speaks for this one, or else itself. */
    Relation speaker(Relation relation) throws SQLException {
        return relation.role() == Role.STAYS || relation.role() == Role.SPEAKS
                ? relation
                : speakers.getOrDefault(new Logical(relation.schema(), logicalName(relation)), relation);
    }

    List<Relation> on(String source, Role... roles) {
        List<Role> wanted = List.of(roles);
        return relations.values().stream()
                .filter(relation -> relation.source().equals(source) && wanted.contains(relation.role()))
                .toList();
    }

    /** Those of the default source that it must not show as they are. */
    List<Relation> withheld() {
        return on(reading.home, Role.SPEAKS, Role.SHARD, Role.HIDDEN);
    }
}
