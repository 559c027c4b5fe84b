package io.kerf.api.route;

/** Another Kerf that serves the same logical database, reached by JDBC. Any thread may use it. */
public interface Remote {
    /** As PREVIEW, the log and listeners show it. */
    String name();

    /** False from when a statement could not reach it until it answers again. Kerf keeps asking. */
    boolean isUp();
}
