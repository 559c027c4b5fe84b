package io.kerf.engine.unit;

import java.util.concurrent.ThreadLocalRandom;

/**
 * An assignment for the end of a MySQL upsert. It changes no row, but leaves in a variable what the server's answer does not
 * tell. The columns are given as SQL.
 *
 * @param query reads that, on the same connection
 */
public record Mark(String assignment, String query) {
    /** MySQL 8 warns that such an assignment is deprecated. */
    static final int WARNING = 1287;

    static final String WARNING_TEXT = "user variables";

    /** Gives the AUTO_INCREMENT value of the last row that was met. */
    public static Mark ofId(String column) {
        return new Mark(", " + column + " = (@kerf_id := " + column + ")", "SELECT @kerf_id");
    }

    /** Gives 1 if a row was met. The number tells this statement's mark from an earlier one's. */
    public static Mark ofMeeting(String column) {
        long number = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
        return new Mark(
                ", " + column + " = IF(@kerf_met := " + number + ", " + column + ", " + column + ")",
                "SELECT @kerf_met <=> " + number);
    }
}
