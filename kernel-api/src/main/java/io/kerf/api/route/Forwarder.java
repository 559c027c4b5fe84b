package io.kerf.api.route;

import io.kerf.api.run.Execution;
import java.sql.SQLException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Sends whole statements of an application that embeds Kerf to a {@link Remote}, unplanned. It is never asked about a
 * client of the proxy, nor within a transaction that has begun: that stays where its first statement ran.
 */
@FunctionalInterface
public interface Forwarder {
    /**
     * Empty for a statement that is never forwarded. The answer for a prepared statement is cached.
     *
     * @param sql its text, without Kerf's hint comments
     */
    Optional<Choice> forward(String sql) throws SQLException;

    /** Decides for each run, on the client's thread and on many threads at once. */
    interface Choice {
        /** Whether the run should be forwarded. Kerf still keeps one that needs what only the local session has. */
        boolean wants(Execution execution) throws SQLException;

        /** A remote that is up, or null to run it locally. It is asked again if that one turns out to be down. */
        @Nullable
        Remote remote(Execution execution) throws SQLException;
    }
}
