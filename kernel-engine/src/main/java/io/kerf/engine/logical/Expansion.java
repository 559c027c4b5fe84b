package io.kerf.engine.logical;

import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** What takes the place of a statement that speaks of the logical database. */
public sealed interface Expansion {
    /**
     * Another text, with the same parameters. See {@link MovedParameters} for their order.
     *
     * @param finished whether it must not be expanded again
     * @param lasting whether it holds until the schema changes
     */
    record Text(String sql, boolean finished, boolean lasting) implements Expansion {}

    /** A statement that describes one table, for one of its sources. */
    record Description(String source, String sql, @Nullable Renaming renaming) implements Expansion {}

    /** Gives a value of the answer its logical form. Columns count from 0. */
    @FunctionalInterface
    interface Renaming {
        String apply(int column, String value) throws SQLException;
    }
}
