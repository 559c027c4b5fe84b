package io.kerf.engine.source;

import io.kerf.api.sql.Dialect;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Spares a connection that changes hands quickly the round trip of a reset. Any read may run stored code, since a table
 * can have become a view or got a policy a moment ago. So a client's first reads go in a form that leaves nothing: on
 * MySQL with a hint that a view rejects, and on PostgreSQL with the reset behind them.
 */
final class Guard {
    /** A hint costs about a hundredth of a read. */
    private static final int MOST_HINTED = 64;
    /** A reset costs almost as much as a read, so after more of them one round trip is cheaper. */
    private static final int MOST_WITH_RESET = 2;

    private final Link link;
    private @Nullable PlainReads plain;
    private int left;
    /** Those of the present client, which foretell the next one's. */
    private int reads = 1;

    Guard(Link link) {
        this.link = link;
    }

    void nextClient() throws SQLException {
        Inventory inventory = link.inventory();
        plain = inventory.plainReads();
        if (link.dialect() == Dialect.MYSQL) {
            left = link.viewsRejectHints() ? MOST_HINTED : 0;
        } else {
            left = reads > MOST_WITH_RESET || !inventory.questions().isEmpty() ? 0 : Math.max(1, reads);
        }
        reads = 0;
    }

    /** The text to send in place of a read; null to send that itself. */
    @Nullable
    String of(String sql, boolean streams) throws SQLException {
        if (reads <= MOST_WITH_RESET) {
            reads++;
        }
        if (left == 0 || plain == null) {
            return null;
        }
        left--;
        String hinted = link.needsReset() ? null : plain.hinted(sql);
        if (hinted == null || !(link.session().reset instanceof PostgresReset reset)) {
            return hinted;
        }
        String after = streams || !link.canResetBetweenStatements() ? null : reset.again(link);
        // The read may end in a comment.
        return after == null ? null : sql + "\n;" + after;
    }
}
