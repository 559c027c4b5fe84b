package io.kerf.engine.result;

import io.kerf.api.merge.Cell;
import java.io.Serializable;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.DateTimeException;
import org.jspecify.annotations.Nullable;

/** The value of a cell for which its driver has a text but no object, as for a zero date or year. */
public record Unreadable(@Nullable String reason, @Nullable String state) implements Serializable {
    /** As {@link Cell#read(ResultSet, int)}, but only a reader who asks for the object gets the driver's error. */
    public static Cell orValue(ResultSet row, int column) throws SQLException {
        try {
            return Cell.read(row, column);
        } catch (SQLException | DateTimeException | IllegalArgumentException e) {
            String text = row.getString(column);
            if (text == null) {
                throw e;
            }
            String state = e instanceof SQLException failure ? failure.getSQLState() : "22007";
            return new Cell(new Unreadable(e.getMessage(), state), text);
        }
    }

    SQLException error() {
        return new SQLException(reason, state);
    }
}
