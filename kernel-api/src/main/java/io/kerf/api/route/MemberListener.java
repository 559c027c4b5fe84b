package io.kerf.api.route;

import io.kerf.api.run.ClientState;
import java.sql.SQLException;

/** Hears what clients meet on the data sources that are members of a group. It is called on the client's thread. */
public interface MemberListener {
    /** A write is committed there, or may be. This comes before the client goes on. */
    default void committed(ClientState client, String source) {}

    /**
     * A redirected statement could not reach the source, or lost its connection.
     *
     * @return whether redirects now avoid the source. Kerf then runs a read again, if that loses nothing
     */
    default boolean failed(String source, SQLException failure) {
        return false;
    }

    /** Whether a replica may lack what the client has written, so that a {@link Remote} must read from the primaries. */
    default boolean awaitsReplicas(ClientState client) {
        return false;
    }
}
