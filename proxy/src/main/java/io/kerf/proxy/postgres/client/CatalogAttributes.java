package io.kerf.proxy.postgres.client;

import io.kerf.api.error.KerfException;
import io.kerf.engine.session.Engine;
import io.kerf.engine.source.driver.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The columns of pg_catalog and information_schema, which no DDL changes. Safe for many threads. */
public final class CatalogAttributes {
    private static final String ALL = """
            SELECT n.nspname || '.' || c.relname, a.attname, c.oid, a.attnum, pg_catalog.format_type(a.atttypid, NULL)
            FROM pg_catalog.pg_attribute a
            JOIN pg_catalog.pg_class c ON c.oid = a.attrelid JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
            WHERE n.nspname IN ('pg_catalog', 'information_schema') AND c.relkind IN ('r', 'v') ORDER BY a.attnum""";

    /** A column, with the OID of its relation and its number there. That of a system column is negative. The type is as SQL, without its schema. */
    public record Attribute(String name, int table, int number, String type) {}

    private record Listing(long serial, Map<String, List<Attribute>> relations) {}

    private volatile @Nullable Listing listing;

    /** Null if there is no such relation, or the default source has yet to answer. */
    public @Nullable List<Attribute> of(Engine engine, String schema, String relation) throws SQLException {
        Listing known = listing;
        if (known == null || known.serial() != engine.serial()) {
            try {
                known = read(engine);
            } catch (KerfException e) {
                if (!e.code().isOutage()) {
                    throw e;
                }
                return null;
            }
            listing = known;
        }
        return known.relations().get(schema + "." + relation);
    }

    private static Listing read(Engine engine) throws SQLException {
        Map<String, List<Attribute>> relations = new HashMap<>();
        for (List<String> row :
                engine.sources().withAnyCopy(engine.defaultSource(), connection -> Sql.rows(connection, ALL))) {
            relations
                    .computeIfAbsent(row.get(0), name -> new ArrayList<>())
                    .add(new Attribute(
                            row.get(1),
                            Integer.parseUnsignedInt(row.get(2)),
                            Integer.parseInt(row.get(3)),
                            row.get(4).replaceFirst("^\\w+\\.", "")));
        }
        return new Listing(engine.serial(), relations);
    }
}
