package io.kerf.engine.result;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import io.kerf.api.merge.Rows;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Rows as a merger reads them: forward, and by position, whether they are their driver's or cells. */
public final class RowsResultSet extends ColumnGetters {
    private final Rows rows;
    private final IntFunction<Cell> values;
    private final Vendor vendor;

    /** The driver's result, if the rows never leave it. */
    private final @Nullable ResultSet fixed;

    private boolean cellWasNull;

    /** @param values the current row's, where it has left its driver, as JDBC's getters should see them */
    public RowsResultSet(Rows rows, IntFunction<Cell> values, Vendor vendor) {
        this(rows, values, vendor, null);
    }

    /** For rows that never leave this result of their driver. */
    public RowsResultSet(Rows rows, ResultSet fixed, Vendor vendor) {
        this(
                rows,
                column -> {
                    throw new IllegalStateException("its rows never leave their driver");
                },
                vendor,
                fixed);
    }

    private RowsResultSet(Rows rows, IntFunction<Cell> values, Vendor vendor, @Nullable ResultSet fixed) {
        this.fixed = fixed;
        this.values = values;
        this.rows = rows;
        this.vendor = vendor;
    }

    public Rows rows() {
        return rows;
    }

    /** A merger's rows, which give the driver's own result or cells where they stand on one of these. */
    public static Rows unwrapping(Rows merged) {
        return new Unwrapping(merged);
    }

    /** What {@link #unwrapping} was given, or else the rows themselves. A scan is quicker on these. */
    public static Rows behind(Rows rows) {
        return rows instanceof Unwrapping outer ? outer.merged : rows;
    }

    /** The driver's result that a merger's rows stand on, if nothing but their own next step can change that. */
    public static @Nullable ResultSet fixedRow(Rows merged) {
        return merged.current() instanceof RowsResultSet view ? view.fixed : null;
    }

    private record Unwrapping(Rows merged) implements Rows {
        @Override
        public ResultSetMetaData metaData() throws SQLException {
            return merged.metaData();
        }

        @Override
        public int width() throws SQLException {
            return merged.width();
        }

        @Override
        public boolean next() throws SQLException {
            return merged.next();
        }

        @Override
        public @Nullable ResultSet current() {
            ResultSet current = merged.current();
            return current instanceof RowsResultSet view ? view.row(1) : current;
        }

        @Override
        public Cell cell(int column) throws SQLException {
            return (merged.current() instanceof RowsResultSet view ? view.rows : merged).cell(column);
        }

        @Override
        public void close() throws SQLException {
            merged.close();
        }
    }

    @Override
    public boolean next() throws SQLException {
        return rows.next();
    }

    @Override
    protected @Nullable ResultSet row(int column) {
        return fixed != null ? fixed : rows.current();
    }

    @Override
    protected CellValue cell(int column) {
        Cell cell = values.apply(column);
        cellWasNull = cell.value() == null;
        return new CellValue(cell, vendor);
    }

    @Override
    public boolean wasNull() throws SQLException {
        ResultSet current = rows.current();
        return current != null ? current.wasNull() : cellWasNull;
    }

    @Override
    public ResultSetMetaData getMetaData() throws SQLException {
        return rows.metaData();
    }

    @Override
    public int findColumn(String label) throws SQLException {
        for (int column = 1; column <= rows.width(); column++) {
            if (getMetaData().getColumnLabel(column).equalsIgnoreCase(label)) {
                return column;
            }
        }
        throw new KerfException(ErrorCode.NO_SUCH_COLUMN, "There is no column " + label);
    }

    /** Kerf closes the rows. */
    @Override
    public void close() {}

    @Override
    public boolean isClosed() {
        return false;
    }

    @Override
    public int getType() {
        return TYPE_FORWARD_ONLY;
    }

    @Override
    public int getFetchDirection() {
        return FETCH_FORWARD;
    }

    @Override
    public int getHoldability() {
        return HOLD_CURSORS_OVER_COMMIT;
    }

    @Override
    public int getFetchSize() {
        return 0;
    }

    @Override
    public void setFetchSize(int size) {}

    @Override
    public void setFetchDirection(int direction) {}

    @Override
    public @Nullable SQLWarning getWarnings() {
        return null;
    }

    @Override
    public void clearWarnings() {}

    @Override
    public @Nullable Statement getStatement() {
        return null;
    }

    private static SQLException forwardOnly() {
        return Errors.unsupported("positions in a shard's result", "read it forward");
    }

    @Override
    public String getCursorName() throws SQLException {
        throw forwardOnly();
    }

    @Override
    public int getRow() throws SQLException {
        throw forwardOnly();
    }

    @Override
    public boolean isBeforeFirst() throws SQLException {
        throw forwardOnly();
    }

    @Override
    public boolean isAfterLast() throws SQLException {
        throw forwardOnly();
    }

    @Override
    public boolean isFirst() throws SQLException {
        throw forwardOnly();
    }

    @Override
    public boolean isLast() throws SQLException {
        throw forwardOnly();
    }

    @Override
    public void beforeFirst() throws SQLException {
        throw forwardOnly();
    }

    @Override
    public void afterLast() throws SQLException {
        throw forwardOnly();
    }

    @Override
    public boolean first() throws SQLException {
        throw forwardOnly();
    }

    @Override
    public boolean last() throws SQLException {
        throw forwardOnly();
    }

    @Override
    public boolean previous() throws SQLException {
        throw forwardOnly();
    }

    @Override
    public boolean absolute(int row) throws SQLException {
        throw forwardOnly();
    }

    @Override
    public boolean relative(int distance) throws SQLException {
        throw forwardOnly();
    }
}
