package io.kerf.engine.source.variables;

import io.kerf.api.error.KerfException;
import io.kerf.engine.source.driver.Sql;
import java.sql.Connection;
import java.sql.SQLException;

/** MySQL's {@code sql_mode}. */
public final class SqlMode {
    private SqlMode() {}

    /** That of a connection, which is refused if Kerf cannot work under it. */
    public static String of(Connection connection) throws SQLException {
        String mode = Sql.text(connection, "SELECT @@session.sql_mode");
        if (mode.contains("EMPTY_STRING_IS_NULL")) {
            throw KerfException.refused(
                    "the sql_mode EMPTY_STRING_IS_NULL", "empty texts would become NULL on their way between shards");
        }
        return mode;
    }
}
