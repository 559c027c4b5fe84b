package io.kerf.engine.jdbc;

import io.kerf.api.merge.Cell;
import io.kerf.api.merge.Rows;
import io.kerf.engine.result.Unreadable;
import java.sql.ResultSet;
import java.sql.SQLException;

/** Copies rows out of an answer. */
final class Cells {
    private Cells() {}

    static Cell[] copyRow(Rows rows, int width) throws SQLException {
        ResultSet current = rows.current();
        Cell[] row = new Cell[width];
        for (int column = 1; column <= width; column++) {
            row[column - 1] = current != null ? Unreadable.orValue(current, column) : rows.cell(column);
        }
        return row;
    }
}
