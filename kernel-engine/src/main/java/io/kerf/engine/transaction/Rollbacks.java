package io.kerf.engine.transaction;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.Failures;
import io.kerf.engine.source.driver.Sql;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import java.util.List;
import java.util.Set;

/** The errors that mean a whole transaction is gone. */
final class Rollbacks {
    private static final int LOCK_WAIT_TIMEOUT = 1205;
    private static final int TRANSACTION_IN_PROGRESS = 1568;
    /** MySQL's, besides those of class 40. */
    private static final Set<Integer> CODES = Set.of(1020, 1180, 1206, 1213, 1402, 1613, 1614, 3101);

    /** Kerf raises these in place of a database, which would have too. */
    private static final Set<ErrorCode> AS_ONE_DATABASE = Set.of(
            ErrorCode.CANNOT_PARSE,
            ErrorCode.UNKNOWN_TABLE,
            ErrorCode.TABLE_EXISTS,
            ErrorCode.NULL_KEY,
            ErrorCode.BAD_KEY,
            ErrorCode.CANCELLED,
            ErrorCode.MISSING_PARAMETER,
            ErrorCode.BAD_ARGUMENT,
            ErrorCode.NO_SUCH_COLUMN,
            ErrorCode.CANNOT_CONVERT,
            ErrorCode.OUT_OF_RANGE);

    private Rollbacks() {}

    /** Keeps the SQLSTATE of a deadlock, which tells applications to try again. */
    static SQLException after(SQLException cause) {
        String message = "The transaction was rolled back on every data source, after: " + cause.getMessage();
        if (Failures.state(cause).startsWith("40")) {
            return new SQLTransactionRollbackException(message, cause.getSQLState(), cause.getErrorCode(), cause);
        }
        return new KerfException(ErrorCode.ROLLED_BACK, message, cause);
    }

    /** Whether one database would have run the statement. */
    static boolean isOwnToKerf(SQLException e) {
        for (Throwable cause = e; cause != null; cause = cause.getCause()) {
            if (cause instanceof KerfException own) {
                return !AS_ONE_DATABASE.contains(own.code());
            }
        }
        return Failures.isConnectionLoss(e);
    }

    /** Whether MySQL or H2 has rolled back a branch by itself, on whichever shard of a statement. */
    static boolean happened(Throwable thrown, Dialect dialect, List<Branch> branches) throws SQLException {
        if (thrown instanceof SQLException e) {
            boolean mysql = dialect == Dialect.MYSQL;
            boolean whole = (mysql && e.getErrorCode() == LOCK_WAIT_TIMEOUT)
                    ? followTimeouts(branches)
                    : Failures.state(e).startsWith("40") || (mysql && CODES.contains(e.getErrorCode()));
            if (whole || (mysql && e.getSQLState() == null && anyHasEnded(branches))) {
                return true;
            }
        }
        for (Throwable other : thrown.getSuppressed()) {
            if (happened(other, dialect, branches)) {
                return true;
            }
        }
        Throwable cause = thrown.getCause();
        return cause != null && happened(cause, dialect, branches);
    }

    /**
     * Once it has sent a cancel, Connector/J reports that in place of the server's error, which may have been a deadlock.
     * A guarded branch shows its loss by that of its savepoint.
     */
    private static boolean anyHasEnded(List<Branch> branches) throws SQLException {
        for (Branch branch : branches) {
            if (branch.lease.isLocking() && !branch.guarded) {
                try {
                    // MySQL has no @@in_transaction.
                    branch.run("SET TRANSACTION READ WRITE");
                    return true;
                } catch (SQLException e) {
                    if (e.getErrorCode() != TRANSACTION_IN_PROGRESS) {
                        throw e;
                    }
                }
            }
        }
        return false;
    }

    private static boolean followTimeouts(List<Branch> branches) throws SQLException {
        for (Branch branch : branches) {
            if (Sql.text(branch.lease.connection(), "SELECT @@innodb_rollback_on_timeout + 0")
                    .equals("1")) {
                return true;
            }
        }
        return false;
    }
}
