package io.kerf.api.observe;

import java.util.List;

/** A read-only view of one logical database. Any thread may use it, once start-up is over. */
public interface Monitor {
    /**
     * The counts for each shape of statement, which go on across a RELOAD. The number of shapes is bounded: the rarest
     * are added to {@link QueryStatistics#OTHERS}, so the sums only grow until RESET QUERY STATS.
     */
    List<QueryStatistics> statements();

    /** The pool of each data source, in the order of the configuration. It asks no database. */
    List<PoolStatus> pools();

    /** Asks all data sources at once, in the same order. It returns within three seconds, also if some do not answer. */
    List<SourceHealth> health();

    /** How many logical connections are open. */
    int sessions();

    /** Whether LOCK DATABASE is in force. */
    boolean isLocked();
}
