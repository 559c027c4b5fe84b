package io.kerf.engine.source.driver;

import java.sql.Connection;
import java.sql.SQLException;

/**
 * A read in the form that leaves nothing on its connection.
 *
 * @param unguarded readies it as it was written
 */
public record Guarded(String sql, Unguarded unguarded) {
    /** MySQL rejects a hint on a view. This one changes no plan of a query that does not group. */
    public static final String HINT = " USE INDEX FOR GROUP BY ()";

    private static final int SYNTAX_ERROR = 1064;
    private static final int NO_SUCH_INDEX = 1176;

    @FunctionalInterface
    public interface Unguarded {
        StatementCache.Entry ready() throws SQLException;
    }

    /** Whether a hint may be the cause of an error. Nothing has run then. */
    public static boolean isRejection(SQLException e) {
        return e.getErrorCode() == SYNTAX_ERROR || e.getErrorCode() == NO_SUCH_INDEX;
    }

    public static boolean isRejectedOn(Connection connection, String view) {
        try {
            Sql.rows(connection, "SELECT 1 FROM " + view + HINT + " LIMIT 0");
            return false;
        } catch (SQLException e) {
            return e.getErrorCode() == NO_SUCH_INDEX;
        }
    }
}
