package io.kerf.engine.unit;

import io.kerf.api.merge.Rows;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What a statement gave. It may hold a connection until it is closed. */
public interface Outcome extends AutoCloseable {
    /** Null if the result is a count. */
    @Nullable
    Rows rows() throws SQLException;

    /** The rows of one unit, for Kerf's own reading. */
    default ResultSet resultSet() throws SQLException {
        return Objects.requireNonNull(Objects.requireNonNull(rows()).current());
    }

    /** The update count; -1 if there are rows, or no more results. */
    long count() throws SQLException;

    /** What MySQL's ROW_COUNT() gives after it. */
    default long lastCount() throws SQLException {
        return count();
    }

    /** The generated keys, if they were asked for. */
    default @Nullable Rows keys() throws SQLException {
        return null;
    }

    /** Moves on to the next result of a statement that has several, such as a CALL; false if there is none. */
    default boolean advance() throws SQLException {
        return false;
    }

    default @Nullable SQLWarning warnings() throws SQLException {
        return null;
    }

    /** Also closes the rows. Closing twice is harmless. */
    @Override
    default void close() throws SQLException {}

    /** A plain update count. */
    record Count(long count) implements Outcome {
        @Override
        public @Nullable Rows rows() {
            return null;
        }
    }
}
