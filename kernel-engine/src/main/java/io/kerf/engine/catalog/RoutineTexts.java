package io.kerf.engine.catalog;

import io.kerf.api.schema.Routine;
import io.kerf.api.sql.Dialect;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** Reads the functions and procedures that users have made. */
final class RoutineTexts {
    private RoutineTexts() {}

    static List<Routine> read(String source, Connection connection, Dialect dialect) throws SQLException {
        String sql =
                switch (dialect) {
                    case POSTGRESQL -> """
                            SELECT n.nspname, p.proname,
                                CASE WHEN p.prosrc = '' THEN pg_catalog.pg_get_functiondef(p.oid) ELSE p.prosrc END,
                              CASE p.prokind WHEN 'p' THEN 'PROCEDURE' END, p.xmin::text
                            FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace
                            WHERE NOT pg_catalog.pg_is_other_temp_schema(n.oid) AND p.oid >= 16384 AND p.prokind IN ('f', 'p')
                                AND NOT EXISTS (SELECT FROM pg_catalog.pg_depend d
                                    WHERE d.classid = p.tableoid AND d.objid = p.oid AND d.deptype = 'e')""";
                    case MYSQL -> """
                            SELECT routine_schema, routine_name, routine_definition, routine_type, CAST(last_altered AS CHAR)
                            FROM information_schema.routines WHERE routine_schema = DATABASE()""";
                    case H2 ->
                        "SELECT routine_schema, routine_name, routine_definition, routine_type, '' FROM information_schema.routines";
                };
        return Queries.list(
                connection,
                sql,
                row -> new Routine(
                        source,
                        row.getString(1),
                        row.getString(2),
                        Queries.text(row, 4).equals("PROCEDURE"),
                        Queries.text(row, 3),
                        Queries.text(row, 5)));
    }
}
