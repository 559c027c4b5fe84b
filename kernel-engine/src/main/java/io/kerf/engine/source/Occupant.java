package io.kerf.engine.source;

import java.sql.SQLException;

/** A result whose rows are still arriving on a lease's connection. */
public interface Occupant {
    /** Takes the rest off the connection, and ends with {@link Lease#afterCursor} whether it fails or not. */
    void vacate() throws SQLException;

    /** Whether the application has asked for a stream, and so expects it to tie up a connection. */
    boolean isAskedFor();
}
