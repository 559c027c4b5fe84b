package io.kerf.engine.source;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.SQLTransactionRollbackException;
import org.jspecify.annotations.Nullable;

/** Why a running statement is told to stop. */
public enum Stop {
    CANCEL,
    TIMEOUT,
    CLOSE,
    /** Another unit of the statement has failed. */
    SIBLING,
    LOCK_CYCLE,
    POOL_DEADLOCK,
    /** It has waited too long for a lock, while it holds others on another source. */
    LOCK_WAIT;

    /** Whether the transaction must give up its locks and connections. */
    public boolean endsTransaction() {
        return this == LOCK_CYCLE || this == POOL_DEADLOCK || this == LOCK_WAIT;
    }

    /**
     * The error that one database of the dialect would give.
     *
     * @param cause what the interrupted database said
     */
    public SQLException error(@Nullable Dialect dialect, @Nullable SQLException cause) {
        boolean mysql = dialect == Dialect.MYSQL;
        String state = mysql ? "70100" : "57014";
        int code = mysql ? 1317 : dialect == Dialect.H2 ? 57014 : 0;
        return switch (this) {
            case CANCEL, SIBLING ->
                // The connection may have been cut for not obeying. Connector/J's own report has no SQLSTATE.
                cause != null && cause.getSQLState() != null && !Failures.isConnectionLoss(cause)
                        ? cause
                        : new SQLException("The statement was cancelled", state, code, cause);
            case TIMEOUT -> new SQLTimeoutException("The statement timed out", state, code, cause);
            case CLOSE -> new KerfException(ErrorCode.CLOSED, "The connection was closed", cause);
            case LOCK_CYCLE -> deadlock(dialect, "Deadlock found among locks on several data sources", cause);
            case POOL_DEADLOCK ->
                deadlock(dialect, "Deadlock found among clients that wait for each other's pooled connections", cause);
            case LOCK_WAIT ->
                deadlock(
                        dialect,
                        "Deadlock presumed: a lock did not come free while others were held on another data source",
                        cause);
        };
    }

    private static SQLException deadlock(@Nullable Dialect dialect, String what, @Nullable SQLException cause) {
        return new SQLTransactionRollbackException(
                what + "; try restarting the transaction",
                dialect == Dialect.POSTGRESQL ? "40P01" : "40001",
                dialect == Dialect.MYSQL ? 1213 : dialect == Dialect.H2 ? 40001 : 0,
                cause);
    }
}
