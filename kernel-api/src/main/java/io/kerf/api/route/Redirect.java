package io.kerf.api.route;

import io.kerf.api.run.Execution;
import java.sql.SQLException;

/** Chooses the sources of one run. This is the hot path: it runs on the client's thread, for many clients at once. */
@FunctionalInterface
public interface Redirect {
    /**
     * The source or group to use in place of this one, or the same name. It is asked once in a run for each logical
     * source, and its answer holds for all that the run sends there. A group that is left at the end means its primary.
     */
    String source(Execution execution, String source) throws SQLException;

    /** A redirect that goes by a statement's values, so that the rows of an INSERT or the entries of a batch may part ways. */
    interface ByValue extends Redirect {
        /**
         * Any number that is the same for rows that go the same way. Kerf divides an INSERT of several sides into one
         * for each, plans those, and commits them together. It also commits a batch of several sides as a whole.
         *
         * @param row the position among the rows of an INSERT's VALUES; 0 for any other statement
         */
        int side(Execution execution, int row) throws SQLException;
    }
}
