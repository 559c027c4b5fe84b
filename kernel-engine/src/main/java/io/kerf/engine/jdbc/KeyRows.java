package io.kerf.engine.jdbc;

import io.kerf.api.merge.Cell;
import io.kerf.api.merge.Rows;
import io.kerf.engine.execute.MemoryRows;
import io.kerf.engine.unit.MemoryMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** The generated keys of a statement, or of each entry of a batch in turn. */
final class KeyRows {
    private List<MemoryMetaData.Column> columns = List.of();
    private final List<List<Cell>> keys = new ArrayList<>();

    void add(Rows generated) throws SQLException {
        int width = generated.width();
        if (keys.isEmpty()) {
            columns = MemoryMetaData.columnsOf(generated.metaData()).subList(0, width);
        }
        while (generated.next()) {
            keys.add(List.of(Cells.copyRow(generated, width)));
        }
    }

    Rows rows() {
        return new MemoryRows(columns, keys);
    }
}
