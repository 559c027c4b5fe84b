package io.kerf.api.merge;

import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What {@link Rows#of} gives. */
final class ListedRows implements Rows {
    private final ResultSetMetaData metaData;
    private final List<List<Cell>> rows;
    private int position = -1;

    ListedRows(ResultSetMetaData metaData, List<List<Cell>> rows) {
        this.metaData = metaData;
        this.rows = List.copyOf(rows);
    }

    @Override
    public ResultSetMetaData metaData() {
        return metaData;
    }

    @Override
    public int width() throws SQLException {
        return metaData.getColumnCount();
    }

    @Override
    public boolean next() {
        position = Math.min(position + 1, rows.size());
        return position < rows.size();
    }

    @Override
    public @Nullable ResultSet current() {
        return null;
    }

    @Override
    public Cell cell(int column) {
        return rows.get(position).get(column - 1);
    }
}
