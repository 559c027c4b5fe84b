package io.kerf.engine.source;

import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Lets a proxy tell its listeners which client a notification is from, where a source only tells which connection. */
public interface Signer {
    /** A client's claim to all that one connection notifies. */
    interface Claim {
        /** The client is done with the connection, which is left as it was. */
        void end(Connection connection) throws SQLException;

        /** In place of {@link #end}, or after that has failed. */
        void abandon();
    }

    boolean isWanted();

    /** Any thread, before a statement that may notify. It sends nothing. Null if nobody listens there. */
    @Nullable
    Claim claim(Source source, Connection connection) throws SQLException;
}
