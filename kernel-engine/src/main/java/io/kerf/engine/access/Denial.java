package io.kerf.engine.access;

import io.kerf.api.sql.Dialect;
import java.sql.SQLException;

/** The errors of a statement that a client may not run, with the codes that the dialect's own server uses. */
enum Denial {
    DATABASE(1044),
    TABLE(1142),
    FUNCTION(1370),
    OPERATION(1227);

    private static final int MAX_SHOWN = 300;

    private final int mysqlCode;

    Denial(int mysqlCode) {
        this.mysqlCode = mysqlCode;
    }

    SQLException error(Dialect dialect, String cause) {
        return dialect == Dialect.POSTGRESQL
                ? new SQLException("permission denied: " + cause, "42501")
                : new SQLException("Access denied: " + cause, "42000", mysqlCode);
    }

    /** The error for what needs an administrator. */
    SQLException needsAdmin(Dialect dialect, String what) {
        return error(
                dialect,
                (what.length() > MAX_SHOWN ? what.substring(0, MAX_SHOWN) + "…" : what)
                        + " needs a user with admin: true in Kerf's authority");
    }
}
