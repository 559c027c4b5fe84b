package io.kerf.api.merge;

import io.kerf.api.run.Execution;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;

/** SQL that is prepared for the shards of a route. */
public interface ShardQuery {
    /** The SQL is a SELECT with no limit, and Kerf may append one unless it locks. */
    long OPEN = -1;

    /**
     * Runs it on the shards that this run selects. Kerf closes the results when the merged rows are closed.
     *
     * @param execution the one that the merge plan was given
     * @return one forward-only result for each shard or {@link Route.Union}, at least one. The first always has the
     *     metadata of one shard, for which an empty result may be added
     */
    default List<ResultSet> run(Execution execution) throws SQLException {
        return run(execution, Long.MAX_VALUE);
    }

    /**
     * As above. Results that are known to be small are spared the cost of finding that out.
     *
     * @param limit the most rows that the SQL lets a shard return, or {@link #OPEN}
     */
    List<ResultSet> run(Execution execution, long limit) throws SQLException;
}
