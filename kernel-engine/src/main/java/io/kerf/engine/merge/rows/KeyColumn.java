package io.kerf.engine.merge.rows;

import java.sql.SQLException;

/** The columns of the shards' results that tell how a value sorts. */
@FunctionalInterface
public interface KeyColumn {
    /** Checks their real types, and gives a reader for one run. */
    KeyReader open(ShardResults results) throws SQLException;
}
