package io.kerf.plugin.federation.outline;

import java.sql.SQLException;

/** Ends planning with a refusal. */
public final class Declined extends SQLException {
    private static final long serialVersionUID = 1L;

    public final String construct;
    public final String reason;

    public Declined(String construct, String reason) {
        super(construct + ": " + reason);
        this.construct = construct;
        this.reason = reason;
    }
}
