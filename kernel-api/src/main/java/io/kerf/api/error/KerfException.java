package io.kerf.api.error;

import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** An error that Kerf or a plugin raises. Those of a database are passed on as they are. */
public final class KerfException extends SQLException {
    private static final long serialVersionUID = 1L;

    private final ErrorCode code;
    private final boolean declined;

    /** The message reaches the client, so it must hold no password. */
    public KerfException(ErrorCode code, String message) {
        this(code, message, null);
    }

    /** As above, with what led to it. */
    public KerfException(ErrorCode code, String message, @Nullable Throwable cause) {
        this(code, message, cause, false);
    }

    private KerfException(ErrorCode code, String message, @Nullable Throwable cause, boolean declined) {
        super(message, code.sqlState(), code.number(), cause);
        this.code = code;
        this.declined = declined;
    }

    /** Refuses what cannot be proven right, naming the construct and the reason. */
    public static KerfException refused(String construct, String reason) {
        return new KerfException(ErrorCode.REFUSED, refusal(construct, reason));
    }

    private static String refusal(String construct, String reason) {
        return "Kerf refuses " + construct + ": " + reason;
    }

    /**
     * A refusal for a limit of one merger, which another may not have. If {@code MergePlan.run} throws it, the next merger
     * answers this run. It is not for a doubt about the metadata, which all mergers share.
     */
    public static KerfException declined(String construct, String reason) {
        return new KerfException(ErrorCode.REFUSED, refusal(construct, reason), null, true);
    }

    /** Whether it was made by {@link #declined}. */
    public boolean isDeclined() {
        return declined;
    }

    /** The kind of error, which gives its number and SQLSTATE. */
    public ErrorCode code() {
        return code;
    }
}
