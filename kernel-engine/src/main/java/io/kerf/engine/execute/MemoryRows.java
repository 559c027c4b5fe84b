package io.kerf.engine.execute;

import io.kerf.api.merge.Cell;
import io.kerf.api.merge.ListedRows;
import io.kerf.engine.result.Unreadable;
import io.kerf.engine.unit.MemoryMetaData;
import io.kerf.engine.unit.Tap;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Rows that hold no connection: generated keys, and answers that Kerf makes itself. */
public final class MemoryRows extends ListedRows {
    public MemoryRows(List<MemoryMetaData.Column> columns, List<List<Cell>> rows) {
        this(new MemoryMetaData(columns), rows);
    }

    private MemoryRows(ResultSetMetaData metaData, List<List<Cell>> rows) {
        super(metaData, rows);
    }

    /** Reads the rest of a result, and leaves it open. */
    public static MemoryRows copyOf(ResultSet results) throws SQLException {
        return copyOf(results, (Tap) Unreadable::orValue);
    }

    /** A copy that is to reach the call's client. */
    public static MemoryRows copyOf(ResultSet results, Call call) throws SQLException {
        Tap tap = call.tap();
        return tap == null ? copyOf(results) : copyOf(results, tap);
    }

    private static MemoryRows copyOf(ResultSet results, Tap tap) throws SQLException {
        ResultSetMetaData about = tap.metaData(results);
        int width = about.getColumnCount();
        List<List<Cell>> rows = new ArrayList<>();
        while (results.next()) {
            List<Cell> row = new ArrayList<>(width);
            for (int i = 1; i <= width; i++) {
                row.add(tap.cell(results, i));
            }
            rows.add(row);
        }
        return new MemoryRows(about, rows);
    }

    /** Other rows with the same columns. */
    public MemoryRows with(List<List<Cell>> others) {
        return new MemoryRows(metaData(), others);
    }

    public List<MemoryMetaData.Column> columns() throws SQLException {
        return metaData() instanceof MemoryMetaData own ? own.columns() : MemoryMetaData.columnsOf(metaData());
    }
}
