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
                            SELECT p.proname,
                                CASE WHEN p.prosrc = '' THEN pg_catalog.pg_get_functiondef(p.oid) ELSE p.prosrc END
                            FROM pg_catalog.pg_proc p WHERE p.oid >= 16384 AND p.prokind IN ('f', 'p')
                                AND NOT EXISTS (SELECT FROM pg_catalog.pg_depend d
                                    WHERE d.classid = p.tableoid AND d.objid = p.oid AND d.deptype = 'e')""";
                    case MYSQL -> """
                            SELECT routine_name, routine_definition FROM information_schema.routines
                            WHERE routine_schema = DATABASE()""";
                    case H2 -> "SELECT routine_name, routine_definition FROM information_schema.routines";
                };
        return Queries.list(connection, sql, row -> new Routine(source, row.getString(1), Queries.text(row, 2)));
    }
}
