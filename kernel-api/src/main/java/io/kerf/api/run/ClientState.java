package io.kerf.api.run;

import java.util.Map;

/** One logical connection, as a plugin sees it. Use it only on the thread that runs its statement. */
public interface ClientState {
    /** Whether its transaction, or else its next one, is read-only. */
    boolean readOnly();

    /** Whether it has asked for serializable transactions. */
    boolean serializable();

    /** Whether its transaction has begun on a data source. */
    boolean hasJoined(String source);

    /** Whether it keeps a connection to a data source, for a temporary table or a lock. */
    boolean isPinnedTo(String source);

    /**
     * Whether what its thread does on other connections is the same application's doing, as with the driver. The threads of
     * the proxy serve one client after another.
     */
    boolean ownsThread();

    /** A place for what plugins remember of it, under keys of their own. RELOAD keeps only a String's String or Long. */
    Map<Object, Object> attributes();
}
