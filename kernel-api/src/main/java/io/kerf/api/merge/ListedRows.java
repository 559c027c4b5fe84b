package io.kerf.api.merge;

import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Rows that are all in memory, as {@link Rows#of} gives them. */
public class ListedRows implements Rows {
    private final ResultSetMetaData metaData;
    private final List<List<Cell>> rows;
    private int position = -1;

    protected ListedRows(ResultSetMetaData metaData, List<List<Cell>> rows) {
        this.metaData = metaData;
        this.rows = List.copyOf(rows);
    }

    /** All rows, wherever the cursor stands. */
    public List<List<Cell>> all() {
        return rows;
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
