package io.kerf.api.observe;

import java.util.List;

/**
 * What a check of the data has found of one kind, in one table.
 *
 * @param table the logical table, with its schema unless that is the current one
 * @param total how many rows are misplaced, how many differ between the copies, or how many keys occur more than once
 * @param examples the first {@link #MAX_EXAMPLES}, each a sentence that names the row and its nodes. They quote stored text
 */
public record DataFindings(String table, Kind kind, long total, List<String> examples) {
    public static final int MAX_EXAMPLES = 10;

    /** What is wrong. */
    public enum Kind {
        /** A row lies where its rule does not put it. */
        MISPLACED,
        /** The copies of a table do not hold the same rows. */
        COPIES_DIFFER,
        /** A key that no one shard can enforce occurs more than once. */
        DUPLICATE
    }
}
