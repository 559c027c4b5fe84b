package io.kerf.api.merge;

import io.kerf.api.run.Execution;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * A value that has left its result, or that a merger has computed.
 *
 * @param value what the driver's {@code getObject} gives
 * @param text what the driver's {@code getString} gives
 */
public record Cell(@Nullable Object value, @Nullable String text) {
    public static final Cell NULL = new Cell(null, null);

    /** A run whose client needs its values copied in a way of its own. */
    public interface Reader {
        /** Copies a column of the row that a result stands on. */
        Cell cell(ResultSet row, int column) throws SQLException;
    }

    /** Copies a value that is to reach the run's client. For one of the proxy, only numbers and texts are as above. */
    public static Cell read(ResultSet row, int column, Execution execution) throws SQLException {
        return execution instanceof Reader reader ? reader.cell(row, column) : read(row, column);
    }

    /** Copies a column of the row that a result stands on. */
    public static Cell read(ResultSet row, int column) throws SQLException {
        return new Cell(row.getObject(column), row.getString(column));
    }
}
