package io.kerf.engine.access;

import java.sql.SQLException;

/** A statement that a client may not run. Its message quotes the client's own words, and is shown as it is. */
final class Denied extends SQLException {
    private static final long serialVersionUID = 1;

    Denied(String message, String state, int code) {
        super(message, state, code);
    }
}
