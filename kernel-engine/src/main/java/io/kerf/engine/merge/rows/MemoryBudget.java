package io.kerf.engine.merge.rows;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** Bounds what one run holds in memory, by an estimate of its size. */
public final class MemoryBudget {
    private static final long DEFAULT_LIMIT = Runtime.getRuntime().maxMemory() / 8;
    private static final int OBJECT = 48;

    private final long limit;
    private long used;

    public MemoryBudget() {
        this(DEFAULT_LIMIT);
    }

    public MemoryBudget(long limit) {
        this.limit = limit;
    }

    void take(long bytes, String construct) throws KerfException {
        used += bytes;
        if (used > limit) {
            throw KerfException.declined(
                    construct,
                    "it would hold more than " + (limit >> 20)
                            + " MiB in memory, an eighth of the Java heap; narrow the query or enlarge the heap");
        }
    }

    void giveBack(long bytes) {
        used -= bytes;
    }

    static long size(KeyValue[] key) {
        long bytes = OBJECT;
        for (KeyValue value : key) {
            bytes += OBJECT + size(value.rest);
        }
        return bytes;
    }

    static long size(Cell[] cells) {
        long bytes = OBJECT;
        for (Cell cell : cells) {
            // Whatever a driver makes of a value, such as an array, takes about as much room as its text.
            bytes += OBJECT + 2 * size(cell.text());
        }
        return bytes;
    }

    private static long size(@Nullable Object value) {
        if (value instanceof String text) {
            return OBJECT + 2L * text.length();
        }
        if (value instanceof byte[] bytes) {
            return OBJECT + (long) bytes.length;
        }
        return value instanceof BigDecimal decimal ? 2L * OBJECT + decimal.precision() : 0;
    }
}
