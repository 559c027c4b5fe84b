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
    private static final String NEEDS_ADMIN = " needs a user with admin: true in Kerf's authority";

    private final int mysqlCode;

    Denial(int mysqlCode) {
        this.mysqlCode = mysqlCode;
    }

    SQLException error(Dialect dialect, String cause) {
        return dialect == Dialect.POSTGRESQL
                ? new Denied("permission denied: " + cause, "42501", 0)
                : new Denied("Access denied: " + cause, "42000", mysqlCode);
    }

    /** The error for what needs an administrator. */
    SQLException needsAdmin(Dialect dialect, String what) {
        return error(dialect, shortened(what) + NEEDS_ADMIN);
    }

    /** Such a statement is nearly always a typo, for which clients expect their server's syntax error. */
    static SQLException unparsed(Dialect dialect, String problem) {
        String rest = shortened(problem) + ". A statement that Kerf cannot parse" + NEEDS_ADMIN;
        return dialect == Dialect.POSTGRESQL
                ? new SQLException("syntax error: " + rest, "42601")
                : new SQLException("You have an error in your SQL syntax: " + rest, "42000", 1064);
    }

    private static String shortened(String text) {
        return text.length() > MAX_SHOWN ? text.substring(0, MAX_SHOWN) + "…" : text;
    }
}
