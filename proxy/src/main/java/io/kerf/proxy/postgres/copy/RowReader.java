package io.kerf.proxy.postgres.copy;

import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Cuts the data of a COPY into rows, wherever its messages happen to end. It holds one row at most. */
abstract class RowReader {
    /** Takes a row's fields, which are null for NULL. */
    @FunctionalInterface
    interface Sink {
        void row(byte[] @Nullable [] fields) throws SQLException;
    }

    /** An error shows no more of a line or a value. */
    static final int SHOWN_BYTES = 100;

    final CopyFormat format;
    final Sink sink;
    long line = 1;
    private final int maxRowBytes;

    RowReader(CopyFormat format, int maxRowBytes, Sink sink) {
        this.format = format;
        this.maxRowBytes = maxRowBytes;
        this.sink = sink;
    }

    static RowReader of(CopyFormat format, int maxRowBytes, Sink sink) {
        return format.isBinary() ? new BinaryRows(format, maxRowBytes, sink) : new TextRows(format, maxRowBytes, sink);
    }

    abstract void read(byte[] data) throws SQLException;

    abstract void finish() throws SQLException;

    /** The line that is being read, from 1. */
    long line() {
        return line;
    }

    /** As much of that line as an error needs; null if it is no text. */
    byte @Nullable [] start() {
        return null;
    }

    void checkSize(long rowBytes) throws ServerError {
        if (rowBytes > maxRowBytes) {
            throw new ServerError("54000", "a row of COPY is longer than the limit of " + maxRowBytes + " bytes");
        }
    }

    static ServerError bad(String message) {
        return new ServerError("22P04", message);
    }
}
