package io.kerf.engine.execute;

import io.kerf.api.merge.Cell;
import io.kerf.api.merge.Rows;
import io.kerf.engine.result.Spool;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The copy of a result, which holds no connection and takes constant memory. */
final class SpooledRows implements Outcome, Rows {
    private final ResultSetMetaData metaData;
    private final Spool spool;
    private Cell @Nullable [] row;

    private SpooledRows(ResultSetMetaData metaData) throws SQLException {
        this.metaData = metaData;
        this.spool = new Spool(metaData.getColumnCount());
    }

    /** Reads a result that is to reach the call's client, and leaves it open. */
    static SpooledRows copyOf(DriverRows original, Call call) throws SQLException {
        Tap tap = Objects.requireNonNullElse(call.tap(), Cell::read);
        SpooledRows copy = new SpooledRows(tap.metaData(original.results()));
        try {
            ResultSet rows = original.resultSet();
            while (rows.next()) {
                Cell[] cells = new Cell[copy.width()];
                for (int i = 0; i < cells.length; i++) {
                    cells[i] = call.cell(rows, i + 1);
                }
                copy.spool.add(cells);
            }
            return copy;
        } catch (SQLException | RuntimeException e) {
            copy.close();
            throw e;
        }
    }

    @Override
    public Rows rows() {
        return this;
    }

    @Override
    public long count() {
        return -1;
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
    public boolean next() throws SQLException {
        row = spool.next();
        return row != null;
    }

    @Override
    public @Nullable ResultSet current() {
        return null;
    }

    @Override
    public Cell cell(int column) {
        return Objects.requireNonNull(row)[column - 1];
    }

    @Override
    public void close() {
        spool.close();
    }
}
