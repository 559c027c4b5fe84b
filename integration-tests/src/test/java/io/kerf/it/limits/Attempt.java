package io.kerf.it.limits;

import io.kerf.api.error.ErrorCode;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;

/** Runs a statement for the sake of how it ends. */
final class Attempt {
    private Attempt() {}

    /** Binds each parameter to its position, if the text has any. */
    static void run(Connection connection, String sql) throws SQLException {
        if (sql.indexOf('?') < 0) {
            try (Statement statement = connection.createStatement()) {
                statement.execute(sql);
            }
            return;
        }
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            long count = sql.chars().filter(c -> c == '?').count();
            for (int i = 1; i <= count; i++) {
                statement.setInt(i, i);
            }
            statement.execute();
        }
    }

    /** False if it is past a limit. Any other error is thrown. */
    static boolean fits(Connection connection, String sql) throws SQLException {
        try {
            run(connection, sql);
            return true;
        } catch (SQLException e) {
            // Federation refuses in the way of a merger.
            if (e.getErrorCode() != ErrorCode.TOO_LARGE.number()
                    && !String.valueOf(e.getMessage()).matches("(?s).*(-Xmx|the limit across shards).*")) {
                throw e;
            }
            return false;
        }
    }
}
