package io.kerf.engine.logical;

import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The objects that a type such as regtype names. Each source has its own OIDs for them, but for the built-in ones.
 *
 * @param type the one that gives each of them a name of its own
 * @param catalog where they are listed
 */
record NamedObjects(String type, String catalog) {
    static final NamedObjects TYPES = new NamedObjects("regtype", "pg_type");

    /** Null for regclass, for an array, and for any type that names nothing. */
    static @Nullable NamedObjects of(String type) {
        return switch (type) {
            case "regtype" -> TYPES;
            case "regproc", "regprocedure" -> new NamedObjects("regprocedure", "pg_proc");
            case "regoper", "regoperator" -> new NamedObjects("regoperator", "pg_operator");
            case "regnamespace" -> new NamedObjects(type, "pg_namespace");
            case "regrole" -> new NamedObjects(type, "pg_roles");
            case "regcollation" -> new NamedObjects(type, "pg_collation");
            case "regconfig" -> new NamedObjects(type, "pg_ts_config");
            case "regdictionary" -> new NamedObjects(type, "pg_ts_dict");
            default -> null;
        };
    }

    /** By the name that any source has for one. */
    Map<String, Long> logicalOids(Reading reading, Oids oids) throws SQLException {
        reading.inventory(); // So that the answer is not kept.
        Map<String, Long> logical = new HashMap<>();
        for (String source : reading.sources()) {
            for (Reading.Row row : reading.rows(source, listing())) {
                logical.putIfAbsent(row.text(1), oids.translate(source, row.number(0)));
            }
        }
        return logical;
    }

    /** Those of the default source by their OID, without the row types of tables. */
    Map<String, String> names(Reading reading) throws SQLException {
        reading.inventory(); // So that the answer is not kept.
        String rowTypes =
                " AND NOT EXISTS (SELECT FROM pg_catalog.pg_class c WHERE relkind <> 'c' AND reltype IN (o.oid, NULLIF(typelem, 0)))";
        Map<String, String> names = new HashMap<>();
        for (Reading.Row row : reading.rows(reading.home, listing() + (equals(TYPES) ? rowTypes : ""))) {
            names.put(row.text(0), row.text(1));
        }
        return names;
    }

    private String listing() {
        return "SELECT oid, oid::pg_catalog.%s::text FROM pg_catalog.%s o WHERE oid >= 16384".formatted(type, catalog);
    }
}
