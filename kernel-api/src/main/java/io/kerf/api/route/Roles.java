package io.kerf.api.route;

import java.sql.SQLException;
import java.util.List;

/** What the members of a group are at this moment. This is the hot path: any thread may ask, many at once, so it should not block. */
public interface Roles {
    /**
     * The member that takes writes.
     *
     * @throws SQLException if there is not exactly one
     */
    String primary() throws SQLException;

    /** The data sources that may serve reads in its place. */
    List<String> replicas();
}
