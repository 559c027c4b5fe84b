package io.kerf.api.merge;

import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rows of an answer, read forward by one thread. Columns count from 1. */
public interface Rows extends AutoCloseable {
    /** Rows that a merger has computed. The metadata is usually that of a shard's result. */
    static Rows of(ResultSetMetaData metaData, List<List<Cell>> rows) {
        return new ListedRows(metaData, rows);
    }

    /** Describes at least the first {@link #width()} columns. */
    ResultSetMetaData metaData() throws SQLException;

    /** How many columns the application sees. Those after them are the merger's own. */
    int width() throws SQLException;

    /** Moves to the next row, on the thread that reads the result, perhaps long after the run has returned. False at the end. */
    boolean next() throws SQLException;

    /** The database's result that stands on the current row, so that its driver converts the values; null if the row is made of cells. */
    @Nullable
    ResultSet current();

    /** A value of the current row, where {@link #current()} is null. */
    default Cell cell(int column) throws SQLException {
        throw new IllegalStateException("the row has no cells");
    }

    /** A value of the current row as text, wherever the row has it; null for NULL. */
    default @Nullable String text(int column) throws SQLException {
        ResultSet current = current();
        return current != null ? current.getString(column) : cell(column).text();
    }

    @Override
    default void close() throws SQLException {}
}
