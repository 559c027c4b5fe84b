package io.kerf.engine.execute;

import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** A client's results that hold a lease, the latest first. They are linked through themselves, which allocates nothing. */
final class OpenResults {
    private final Client client;
    private @Nullable Held latest;

    OpenResults(Client client) {
        this.client = client;
    }

    @Nullable
    Held latest() {
        return latest;
    }

    /** Closes those that were opened after this one, or all. */
    void closeAfter(@Nullable Held earlier) {
        while (latest != null && latest != earlier && (earlier == null || !earlier.isClosed())) {
            latest.close();
        }
    }

    /** The outcome keeps its lease until it is closed. */
    void opened(Held held) {
        client.borrower.retain(held.lease);
        held.following = latest;
        if (latest != null) {
            latest.previous = held;
        }
        latest = held;
    }

    /** Whether one of the results that were opened last is still arriving. */
    boolean hasStream(int count) {
        int left = count;
        for (Held held = latest; held != null && left-- > 0; held = held.following) {
            if (held.lease.isStreaming()) {
                return true;
            }
        }
        return false;
    }

    void closed(Held held) {
        if (held.previous != null) {
            held.previous.following = held.following;
        } else {
            latest = held.following;
        }
        if (held.following != null) {
            held.following.previous = held.previous;
        }
        held.previous = null;
        held.following = null;
        client.borrower.drop(held.lease);
    }

    /** DDL would wait for the client's own cursors, on whichever connection they are. */
    void vacate() throws SQLException {
        for (Held held = latest; held != null; held = held.following) {
            try {
                held.lease.vacate();
            } catch (SQLException e) {
                throw client.failedLater(held.lease, e);
            }
        }
    }
}
