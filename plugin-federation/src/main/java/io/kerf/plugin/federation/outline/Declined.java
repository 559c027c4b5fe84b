package io.kerf.plugin.federation.outline;

import java.sql.SQLException;

/** Ends planning with a refusal. */
public final class Declined extends SQLException {
    private static final long serialVersionUID = 1L;

    public final String construct;
    public final String reason;

    /** Whether it asks of gathered rows what only a table has, so that temporary tables may do. */
    public final boolean needsTables;

    public Declined(String construct, String reason) {
        this(construct, reason, false);
    }

    private Declined(String construct, String reason, boolean needsTables) {
        super(construct + ": " + reason);
        this.construct = construct;
        this.reason = reason;
        this.needsTables = needsTables;
    }

    /** The same, but only where no temporary tables can be like the query's own. */
    public Declined unlessCopied() {
        return new Declined(construct, reason, true);
    }
}
