package io.kerf.cli;

import java.sql.SQLException;

/** A failure that its message fully explains, so that the user needs no stack trace. */
final class Failure extends Exception {
    private static final long serialVersionUID = 1L;
    private static final String START_UP = "F0000";

    Failure(String message) {
        super(message);
    }

    Failure(String message, Throwable cause) {
        super(message, cause);
    }

    static String describe(SQLException failure) {
        String state = failure.getSQLState();
        if (state == null || state.equals(START_UP)) {
            return String.valueOf(failure.getMessage());
        }
        String code = failure.getErrorCode() == 0 ? "" : ", code " + failure.getErrorCode();
        return failure.getMessage() + " (SQLSTATE " + state + code + ")";
    }
}
