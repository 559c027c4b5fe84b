package io.kerf.api.observe;

/**
 * The runs of one shape of statement. Times last until the statement returns, and those of quick ones are sampled.
 *
 * @param shape the text with a question mark for each value
 * @param shards the statements sent to data sources, over all calls
 * @param rows the rows read from data sources, over all results that have been closed
 */
public record QueryStatistics(
        String shape, long calls, long errors, long totalNanos, long maxNanos, long shards, long rows) {
    /** Stands for all the shapes that had no room. */
    public static final String OTHERS = "(others)";
}
