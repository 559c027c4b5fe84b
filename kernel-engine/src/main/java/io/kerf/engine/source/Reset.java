package io.kerf.engine.source;

import java.sql.SQLException;

/** Takes a physical connection back to how it was when Kerf first met it, whatever code has run on it since. */
sealed interface Reset permits MySqlReset, PostgresReset, H2Reset {
    /**
     * Call this outside a transaction. It keeps the variables that the link vouches for.
     *
     * @return false if the connection is fit for no other client
     */
    boolean run(Link link) throws SQLException;

    /** Whether the session may remember what an earlier client has drawn from sequences. */
    default boolean keepsDraws() {
        return false;
    }
}
