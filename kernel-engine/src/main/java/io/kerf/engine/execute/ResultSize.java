package io.kerf.engine.execute;

import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongConsumer;

/**
 * What a plan knows of the size of its shards' results: from its columns' types, and from its runs so far. All of a plan's
 * threads share it. A lost update costs no more than a query that is asked again.
 */
public final class ResultSize {
    /** As a row's width: its columns' types set no useful limit. */
    public static final int UNBOUNDED = 0;

    /** What a driver spends on a value, besides its bytes. */
    public static final int VALUE_OVERHEAD = 32;

    private static final long HEAP = Runtime.getRuntime().maxMemory();
    /** For all results of one run. */
    private static final long BUFFER_BYTES = Math.min(HEAP / 64, 16 << 20);
    /** Rows that were never seen may have a megabyte each. */
    private static final long UNSEEN_ROWS = Math.min(HEAP >> 22, 1024);
    /** Narrow rows so far prove little of those that a much larger result would add. */
    private static final int MOST_GROWTH = 32;

    private static final int SAMPLES = 8;

    private final int declaredWidth;
    private final boolean grouped;
    private final Pace pace = new Pace();
    private volatile long seenWidth;
    private volatile long mostRows;
    private volatile boolean large;

    /** @param grouped whether the query folds rows, so that a small result may take long */
    public ResultSize(int declaredWidth, boolean grouped) {
        this.declaredWidth = declaredWidth;
        this.grouped = grouped;
    }

    Pace pace() {
        return pace;
    }

    boolean isGrouped() {
        return grouped;
    }

    /** Whether the last run's results were too large to buffer. */
    boolean isLarge() {
        return large;
    }

    /** How many rows each of so many results may hold in memory. A power of two, so that the SQL seldom changes. */
    int cap(int results) {
        long rows;
        if (declaredWidth != UNBOUNDED) {
            rows = BUFFER_BYTES / declaredWidth / results;
        } else if (seenWidth == 0) {
            rows = UNSEEN_ROWS / results;
        } else {
            rows = Math.min(
                    BUFFER_BYTES / seenWidth / results, Math.max(UNSEEN_ROWS / results, MOST_GROWTH * mostRows));
        }
        return (int) Long.highestOneBit(Math.max(1, rows));
    }

    /** How many rows a cursor fetches at once. */
    int fetchSize(int results) {
        return Math.min(cap(results), declaredWidth == UNBOUNDED ? 256 : 2048);
    }

    /** Counts and measures a scrollable result, and leaves it before its first row. */
    int count(ResultSet result) throws SQLException {
        if (!result.last()) {
            return 0;
        }
        int rows = result.getRow();
        if (declaredWidth == UNBOUNDED && rows > mostRows) {
            int samples = Math.min(rows, SAMPLES);
            long bytes = 0;
            for (int i = 0; i < samples; i++) {
                result.absolute(rows - i * (rows / samples));
                bytes += width(result);
            }
            seenWidth = Math.max(seenWidth, bytes / samples);
            mostRows = rows;
        }
        result.beforeFirst();
        return rows;
    }

    private static long width(ResultSet row) throws SQLException {
        ResultSetMetaData columns = row.getMetaData();
        long bytes = VALUE_OVERHEAD;
        for (int column = 1; column <= columns.getColumnCount(); column++) {
            bytes += VALUE_OVERHEAD
                    + switch (columns.getColumnType(column)) {
                        case Types.BINARY, Types.VARBINARY, Types.LONGVARBINARY, Types.BLOB ->
                            Objects.requireNonNullElse(row.getBytes(column), new byte[0]).length;
                        case Types.DATE, Types.TIME, Types.TIMESTAMP -> 0;
                        default ->
                            Objects.requireNonNullElse(row.getString(column), "")
                                    .length();
                    };
        }
        return bytes;
    }

    /** A run has found its results too large. Tell the answer how many rows each had, once it has been read to its end. */
    LongConsumer streaming(int results) {
        large = true;
        AtomicInteger open = new AtomicInteger(results);
        return rows -> {
            if (rows <= cap(results) && open.decrementAndGet() == 0) {
                large = false;
            }
        };
    }
}
