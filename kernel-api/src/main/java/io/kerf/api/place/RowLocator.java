package io.kerf.api.place;

import io.kerf.api.run.Execution;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Places one new row. This is the hot path: it runs on the client's thread, for many clients at once. */
@FunctionalInterface
public interface RowLocator {
    /**
     * The position of the row's node.
     *
     * @param key the row's values for {@link Distribution.Keyed#columns()}, as bound or written; never unknown
     * @throws SQLException if no node takes the row, or it is not sure what value the database will store
     */
    int locate(@Nullable Object[] key, Execution execution) throws SQLException;

    /** One that places some keys by where their rows lie already. Two transactions must not do that for one key at once. */
    interface Gathering extends RowLocator {
        /**
         * Null if the key's place depends on no row. Otherwise a name for the tables whose rows count: the kernel then
         * lets the writers of that name and key take turns, each until its transaction ends.
         */
        @Nullable
        String group(@Nullable Object[] key, Execution execution) throws SQLException;
    }
}
