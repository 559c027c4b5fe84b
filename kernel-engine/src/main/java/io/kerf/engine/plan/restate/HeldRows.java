package io.kerf.engine.plan.restate;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import io.kerf.api.merge.Rows;
import io.kerf.engine.execute.MemoryRows;
import io.kerf.engine.result.Unreadable;
import io.kerf.engine.unit.MemoryMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Reads a result into memory, within the limits of a write in steps. */
public final class HeldRows {
    private static final int BYTES_PER_VALUE = 128;

    private final String subject;
    private long room = Runtime.getRuntime().maxMemory() / 4;
    private int rows;

    public HeldRows(String subject) {
        this.subject = subject;
    }

    public static MemoryRows of(Rows result) throws SQLException {
        HeldRows held = new HeldRows("this statement");
        List<MemoryMetaData.Column> columns =
                MemoryMetaData.columnsOf(result.metaData()).subList(0, result.width());
        List<List<Cell>> all = new ArrayList<>();
        while (result.next()) {
            List<Cell> row = new ArrayList<>(columns.size());
            for (int i = 1; i <= columns.size(); i++) {
                ResultSet current = result.current();
                Cell cell = current == null ? result.cell(i) : Unreadable.orValue(current, i);
                held.value(String.valueOf(cell.text()));
                row.add(cell);
            }
            held.row();
            all.add(row);
        }
        return new MemoryRows(columns, all);
    }

    public void value(String text) {
        room -= BYTES_PER_VALUE + 4L * text.length();
    }

    public void row() throws KerfException {
        if (room < 0 || ++rows > ValueQuery.MOST_ROWS) {
            throw new KerfException(
                    ErrorCode.TOO_LARGE,
                    "Kerf has to hold the rows of " + subject + " in memory, and takes at most " + ValueQuery.MOST_ROWS
                            + " rows or a quarter of the heap. Write them in several parts");
        }
    }
}
