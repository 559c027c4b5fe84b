package io.kerf.engine.source;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * The cause of Kerf's finding no connection for its own work, where one client holds all that a DataSource gives. That
 * client would meet it at every try, unless the work is caught up on once it has let go.
 */
public final class OnlyConnection extends Exception {
    private static final long serialVersionUID = 1L;

    private final String source;
    private final transient @Nullable Borrower holder;

    OnlyConnection(Source source, @Nullable Borrower holder) {
        super("A client holds the only connection to " + source);
        this.source = source.toString();
        this.holder = holder;
    }

    /** The error for a client: a refusal if it has stood in its own way. */
    public static SQLException judge(SQLException e, Borrower client, String construct) {
        if (!(e.getCause() instanceof OnlyConnection only) || only.holder != client) {
            return e;
        }
        return KerfException.refused(
                construct,
                "it needs a second connection, and this client holds the only one that the DataSource of " + only.source
                        + " gives. Let that pool have two or more, or use HikariCP");
    }

    /** The error of work that will be caught up on, so that the next try succeeds. */
    public static KerfException retryable(KerfException e) {
        return new KerfException(ErrorCode.CONTENDED, String.valueOf(e.getMessage()), e);
    }
}
