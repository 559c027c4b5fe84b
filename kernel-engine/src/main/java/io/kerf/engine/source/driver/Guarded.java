package io.kerf.engine.source.driver;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/**
 * A read in the form that leaves nothing on its connection.
 *
 * @param unguarded readies it as it was written
 */
public record Guarded(String sql, Unguarded unguarded) {
    /** MySQL rejects a hint on a view. This one changes no plan of a query that does not group. */
    public static final String HINT = " USE INDEX FOR GROUP BY ()";

    /** The last column of PostgreSQL's reset. Where a view has written, its deferred triggers run after that. */
    public static final String WROTE_NOTHING = ", pg_catalog.txid_current_if_assigned() IS NULL";

    private static final int SYNTAX_ERROR = 1064;
    private static final int NO_SUCH_INDEX = 1176;

    @FunctionalInterface
    public interface Unguarded {
        StatementCache.Entry ready() throws SQLException;
    }

    /**
     * Whether the guard may be the cause of an error. Nothing is left of the read then. After DDL from outside,
     * PostgreSQL's driver prepares a stale statement again, but only if it is a single one.
     */
    public static boolean isRejection(SQLException e) {
        return e.getErrorCode() == SYNTAX_ERROR
                || e.getErrorCode() == NO_SUCH_INDEX
                || "0A000".equals(e.getSQLState())
                || "26000".equals(e.getSQLState());
    }

    /** Asks the reset behind a PostgreSQL read, whose own result stays open. */
    public static boolean wroteNothing(Statement statement) throws SQLException {
        while (!statement.getMoreResults(Statement.KEEP_CURRENT_RESULT)) {
            if (statement.getUpdateCount() == -1) {
                return false;
            }
        }
        try (ResultSet reset = statement.getResultSet()) {
            return reset.next() && reset.getBoolean(reset.getMetaData().getColumnCount());
        }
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
