package io.kerf.engine.source;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import java.io.IOException;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLRecoverableException;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Tells a lost connection from a failed statement. */
public final class Failures {
    /** PostgreSQL's shutdowns, and H2's closed session, broken connection and closed database. */
    private static final Set<String> LOSS_STATES = Set.of("57P01", "57P02", "57P03", "90067", "90098", "90121");

    private static final int MARIADB_CONNECTION_KILLED = 1927;

    private Failures() {}

    public static boolean isConnectionLoss(SQLException e) {
        String state = state(e);
        // With this state PostgreSQL also rejects a statement, as for a stray $1.
        boolean rejected =
                state.equals("08P01") && String.valueOf(e.getMessage()).contains("ERROR: ");
        return (state.startsWith("08") && !rejected)
                || LOSS_STATES.contains(state)
                // So Connector/J reports it within a stream.
                || (state.equals("S1000")
                        && (e.getCause() instanceof IOException || cause(e.getCause()) instanceof IOException))
                || (e.getErrorCode() == MARIADB_CONNECTION_KILLED && state.equals("70100"));
    }

    /** For a caller that can do without a statement, but not without its connection. */
    public static void rethrowIfLost(SQLException e) throws SQLException {
        if (isConnectionLoss(e)) {
            throw e;
        }
    }

    /** Whether a value or a constraint is at fault, so that other rows may still succeed. */
    public static boolean isOfData(SQLException e) {
        return state(e).startsWith("22") || state(e).startsWith("23");
    }

    /** Whether no connection could be made or kept. A pool that is only busy is not that. */
    public static boolean isUnreachable(SQLException e) {
        return e instanceof KerfException own
                ? own.code() == ErrorCode.SOURCE_UNAVAILABLE || own.code() == ErrorCode.OUTCOME_UNKNOWN
                : isConnectionLoss(e);
    }

    private static @Nullable Throwable cause(@Nullable Throwable e) {
        return e == null ? null : e.getCause();
    }

    /** Whether MySQL has turned the statement away before it opened a table: as a write, unparsed or of no such table. */
    public static boolean precedesTransaction(SQLException e) {
        return e.getErrorCode() == 1792 || e.getErrorCode() == 1064 || e.getErrorCode() == 1146;
    }

    /** The SQLSTATE, or the empty text. */
    public static String state(SQLException e) {
        return Objects.requireNonNullElse(e.getSQLState(), "");
    }

    /** A driver's report of a lost connection, with the source's name. */
    static SQLException lost(Source source, SQLException e) {
        if (e instanceof KerfException) {
            return e;
        }
        String message = "Lost the connection to data source " + source + ": " + e.getMessage();
        return e instanceof SQLRecoverableException
                ? new SQLRecoverableException(message, e.getSQLState(), e.getErrorCode(), e)
                : new SQLNonTransientConnectionException(message, e.getSQLState(), e.getErrorCode(), e);
    }

    public static KerfException outcomeUnknown(String detail, SQLException cause) {
        return new KerfException(
                ErrorCode.OUTCOME_UNKNOWN,
                "The outcome of the commit is unknown: " + detail + ". " + cause.getMessage(),
                cause);
    }
}
