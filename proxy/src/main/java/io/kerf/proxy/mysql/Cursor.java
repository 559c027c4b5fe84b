package io.kerf.proxy.mysql;

import io.kerf.api.merge.Cell;
import io.kerf.engine.result.Spool;
import io.kerf.proxy.mysql.packet.Status;
import java.sql.SQLException;
import java.util.Objects;

/** The rows of a prepared query, which its client fetches in parts. As a server's, they are a copy, and hold no source. */
final class Cursor implements AutoCloseable {
    private final Spool rows = new Spool();
    private boolean open;

    void add(byte[] row) throws SQLException {
        rows.add(new Cell[] {new Cell(row, null)});
    }

    /** Call this when it has all its rows. */
    void open() {
        open = true;
    }

    boolean isOpen() {
        return open;
    }

    /** It closes once more rows are asked for than it has. */
    void fetch(long most, int status, Replies replies) throws SQLException {
        for (long left = most; left > 0 && open; left--) {
            Cell[] row = rows.next();
            if (row == null) {
                close();
            } else {
                replies.packets.send((byte[]) Objects.requireNonNull(row[0].value()));
                replies.packets.drain();
            }
        }
        replies.endOfRows(status | (open ? Status.CURSOR_EXISTS : Status.LAST_ROW_SENT), 0);
    }

    @Override
    public void close() {
        open = false;
        rows.close();
    }
}
