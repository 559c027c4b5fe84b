package io.kerf.engine.jdbc;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import io.kerf.api.merge.Rows;
import io.kerf.engine.execute.MemoryRows;
import io.kerf.engine.result.CellValue;
import io.kerf.engine.result.ColumnGetters;
import io.kerf.engine.result.Errors;
import io.kerf.engine.result.RowsResultSet;
import io.kerf.engine.result.WholeResult;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A forward-only result set over the rows of an answer. */
class KerfResultSet extends ColumnGetters {
    private static final int UNCOUNTED = -1;

    /** Whether another thread has closed the connection is a volatile read, which would stall a scan. */
    private static final int ROWS_BETWEEN_CHECKS = 64;

    private static final Rows GONE = new MemoryRows(List.of(), List.of());

    private final Database database;
    private final @Nullable StatementResults statement;
    private Rows rows;

    /** The same rows with the fewest wrappers, for stepping. */
    private Rows steps;

    private final boolean whole;
    private final long limit;

    /** The database's result that the last value was read from, if any. */
    private @Nullable ResultSet current;

    /** A copy of the current row, once {@link #rows} has been moved on to see whether another follows. */
    private Cell @Nullable [] passed;

    private @Nullable Boolean ahead;
    private @Nullable LogicalColumns columns;
    private long position;
    private int width = UNCOUNTED;
    private boolean onRow;

    /** The width, while {@link #current} holds for the whole row; else 0. */
    private int fixedWidth;

    private boolean ended;
    private boolean closed;
    private boolean cellWasNull;

    /** Closing it tells the statement, which owns the rows. */
    KerfResultSet(Database database, @Nullable StatementResults statement, Rows rows, long maxRows) {
        this.database = database;
        this.statement = statement;
        this.rows = rows;
        this.steps = RowsResultSet.behind(rows);
        this.whole = rows instanceof WholeResult;
        this.limit = maxRows == 0 ? Long.MAX_VALUE : maxRows;
    }

    @Override
    public boolean next() throws SQLException {
        if (closed || position % ROWS_BETWEEN_CHECKS == 0) {
            checkOpen();
        }
        onRow = false;
        fixedWidth = 0;
        if (!(ahead == null ? fetch() : takeAhead(ahead))) {
            current = null;
            ended = true;
            // An abort may have cut the rows short.
            checkOpen();
            return false;
        }
        if (whole) {
            current = ((WholeResult) steps).results();
            // Its driver checks the column.
            fixedWidth = Integer.MAX_VALUE;
        } else {
            current = RowsResultSet.fixedRow(steps);
            fixedWidth = current == null ? 0 : width();
        }
        position++;
        onRow = true;
        return true;
    }

    private boolean takeAhead(boolean found) {
        ahead = null;
        passed = null;
        return found;
    }

    private boolean fetch() throws SQLException {
        Rows open = steps;
        if (open == GONE) {
            throw Errors.badState("The result set is closed");
        }
        return !ended && position < limit && open.next();
    }

    private boolean hasNext() throws SQLException {
        if (ahead == null) {
            if (onRow) {
                passed = Cells.copyRow(rows, width());
                current = null;
                fixedWidth = 0;
            }
            ahead = fetch();
        }
        return ahead;
    }

    /** For a result that scrolls: stands on these cells, or on no row. */
    final void standOn(Cell @Nullable [] row) {
        passed = row;
        fixedWidth = 0;
        onRow = row != null;
    }

    @Override
    protected final @Nullable ResultSet row(int column) throws SQLException {
        return column <= fixedWidth && column > 0 ? current : findRow(column);
    }

    private @Nullable ResultSet findRow(int column) throws SQLException {
        if (!onRow) {
            checkOpen();
            throw new KerfException(ErrorCode.NOT_ON_A_ROW, "The result set is not on a row: call next() and check it");
        }
        if (column < 1 || column > width()) {
            throw Errors.noColumn(column, width());
        }
        // Another statement may have moved the rest of a stream, with this row, out of its driver.
        current = passed == null ? rows.current() : null;
        return current;
    }

    private int width() throws SQLException {
        if (width == UNCOUNTED) {
            width = rows.width();
        }
        return width;
    }

    @Override
    protected final CellValue cell(int column) throws SQLException {
        Cell cell = passed != null ? passed[column - 1] : rows.cell(column);
        cellWasNull = cell.value() == null;
        return new CellValue(cell, database.vendor());
    }

    @Override
    public final boolean wasNull() throws SQLException {
        checkOpen();
        return (current != null && onRow) ? current.wasNull() : cellWasNull;
    }

    @Override
    public final LogicalColumns getMetaData() throws SQLException {
        checkOpen();
        if (columns == null) {
            columns = new LogicalColumns(database, rows.metaData(), width());
        }
        return columns;
    }

    @Override
    public final int findColumn(String label) throws SQLException {
        return getMetaData().find(label);
    }

    @Override
    public boolean isBeforeFirst() throws SQLException {
        checkOpen();
        return position == 0 && hasNext();
    }

    @Override
    public boolean isAfterLast() throws SQLException {
        checkOpen();
        return ended && position > 0;
    }

    @Override
    public final boolean isFirst() throws SQLException {
        return getRow() == 1;
    }

    @Override
    public boolean isLast() throws SQLException {
        checkOpen();
        return onRow && !hasNext();
    }

    @Override
    public int getRow() throws SQLException {
        checkOpen();
        return onRow ? (int) Math.min(position, Integer.MAX_VALUE) : 0;
    }

    private static SQLException forwardOnly() {
        return new KerfException(
                ErrorCode.NOT_ON_A_ROW, "The result set is forward-only: ask for TYPE_SCROLL_INSENSITIVE to scroll");
    }

    @Override
    public boolean absolute(int row) throws SQLException {
        throw forwardOnly();
    }

    @Override
    public boolean relative(int distance) throws SQLException {
        throw forwardOnly();
    }

    @Override
    public final void beforeFirst() throws SQLException {
        absolute(0);
    }

    @Override
    public final void afterLast() throws SQLException {
        absolute(Integer.MAX_VALUE);
    }

    @Override
    public final boolean first() throws SQLException {
        return absolute(1);
    }

    @Override
    public final boolean last() throws SQLException {
        return absolute(-1);
    }

    @Override
    public final boolean previous() throws SQLException {
        return relative(-1);
    }

    @Override
    public int getType() throws SQLException {
        checkOpen();
        return TYPE_FORWARD_ONLY;
    }

    @Override
    public final void setFetchDirection(int direction) throws SQLException {
        StatementOptions.checkFetchDirection(direction);
        if (getType() == TYPE_FORWARD_ONLY && direction != FETCH_FORWARD) {
            throw forwardOnly();
        }
    }

    @Override
    public final int getFetchDirection() throws SQLException {
        checkOpen();
        return FETCH_FORWARD;
    }

    /** A hint that comes too late: the shards' results are open already. */
    @Override
    public final void setFetchSize(int size) throws SQLException {
        checkOpen();
        StatementOptions.checkFetchSize(size, database);
    }

    @Override
    public final int getFetchSize() throws SQLException {
        checkOpen();
        return statement == null ? 0 : statement.getFetchSize();
    }

    @Override
    public final int getHoldability() throws SQLException {
        checkOpen();
        return statement == null ? HOLD_CURSORS_OVER_COMMIT : statement.getResultSetHoldability();
    }

    @Override
    public final @Nullable Statement getStatement() throws SQLException {
        checkOpen();
        return statement == null ? null : statement.facade();
    }

    @Override
    public final String getCursorName() throws SQLException {
        throw Errors.unsupported("named cursors", "update rows by their key");
    }

    /** The database's warnings are on the statement. */
    @Override
    public final @Nullable SQLWarning getWarnings() throws SQLException {
        checkOpen();
        return null;
    }

    @Override
    public final void clearWarnings() throws SQLException {
        checkOpen();
    }

    @Override
    public final boolean isClosed() {
        return closed || (statement != null && statement.isClosed());
    }

    @Override
    public final void close() throws SQLException {
        if (!closed) {
            invalidate();
            if (statement != null) {
                statement.closed(this);
            }
        }
    }

    /** Closes it on behalf of the statement. */
    final void invalidate() {
        closed = true;
        onRow = false;
        fixedWidth = 0;
        current = null;
        if (columns != null && !(rows instanceof MemoryRows)) {
            columns.release();
        }
        // They may be a plugin's, whose classes a RELOAD is to free.
        rows = GONE;
        steps = GONE;
        columns = null;
    }

    final void checkOpen() throws SQLException {
        if (isClosed()) {
            throw Errors.badState("The result set is closed");
        }
    }
}
