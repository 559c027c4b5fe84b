package io.kerf.engine.plan.restate;

import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.write.Form;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A column of PostgreSQL's that gets a value which Kerf has read. It would take the literal of many a type that it rejects. */
public final class Destination {
    /** Gives the two types' names if no assignment cast joins them. Arrays and rows keep their types, so the server judges those. */
    private static final String MISMATCH = """
            WITH RECURSIVE wanted AS (
              SELECT oid, typbasetype, typcategory FROM pg_catalog.pg_type WHERE oid = pg_catalog.to_regtype(?)
              UNION ALL SELECT t.oid, t.typbasetype, t.typcategory FROM pg_catalog.pg_type t JOIN wanted w ON t.oid = w.typbasetype)
            SELECT pg_catalog.format_type(w.oid, NULL), pg_catalog.format_type(g.oid, NULL)
            FROM wanted w JOIN pg_catalog.pg_type g ON g.oid = pg_catalog.to_regtype(?)
            WHERE w.typbasetype = 0 AND g.typbasetype = 0 AND g.oid <> w.oid AND w.typcategory <> 'S'
              AND g.typcategory NOT IN ('A', 'C', 'P', 'X') AND NOT EXISTS (
                SELECT FROM pg_catalog.pg_cast WHERE castsource = g.oid AND casttarget = w.oid AND castcontext <> 'e')""";

    private final String source;
    private final ColumnSchema column;
    private final boolean bare;
    private volatile String accepted = "";

    private Destination(String source, ColumnSchema column, boolean bare) {
        this.source = source;
        this.column = column;
        this.bare = bare;
    }

    /**
     * Null where any type will do.
     *
     * @param bare whether the value is a literal or a parameter, which a query calls a text if it has no type
     */
    public static @Nullable Destination of(Dialect dialect, Scan table, String name, boolean bare) {
        return table.schema()
                .flatMap(schema -> schema.column(name))
                .filter(column -> dialect == Dialect.POSTGRESQL && column.family() != TypeFamily.TEXT)
                .map(column -> new Destination(table.placement().nodes().get(0).source(), column, bare))
                .orElse(null);
    }

    /** Fails as one database does, even if there are no rows. {@code type} is as the driver names it. */
    void check(String type, Run run) throws SQLException {
        if (type.equals(accepted)) {
            return;
        }
        boolean plain = type.equals(column.type())
                || (bare && type.equals("text"))
                || (column.family().isNumber() && type.matches("int[248]|(small|big)?serial|numeric|float[48]"));
        if (!plain) {
            for (List<String> names : run.withConnection(
                    source, connection -> Sql.rows(connection, MISMATCH, column.type(), Form.postgresType(type)))) {
                throw new SQLException(
                        "column \"%s\" is of type %s but expression is of type %s"
                                .formatted(column.name(), names.get(0), names.get(1)),
                        "42804");
            }
        }
        accepted = type;
    }
}
