package io.kerf.api.place;

import io.kerf.api.run.Execution;
import java.sql.SQLException;

/** Selects a table's nodes for one run. This is the hot path. */
@FunctionalInterface
public interface ShardSelector {
    /** The nodes that may hold a row that matters to this run. It is called on the client's thread, for many clients at once. */
    ShardSet select(Execution execution) throws SQLException;
}
