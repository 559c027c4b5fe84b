package io.kerf.proxy.postgres.client;

import io.kerf.engine.source.Signer;
import io.kerf.engine.source.driver.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGNotification;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.TransactionState;

/**
 * Tells which client has sent a notification of one source. The source only tells which of its processes has, and that
 * serves many clients in turn. So each claims its process before it may notify, and notifies a mark there when it is done:
 * a source delivers in the order of commits. Safe for many threads.
 */
final class Senders {
    /** The channel of the marks. */
    final String marks = "sender_" + UUID.randomUUID().toString().replace("-", "");

    /** For each process, the claims whose marks have yet to be heard, the oldest first. */
    private final Map<Integer, List<Turn>> turns = new HashMap<>();

    private long count;

    private final class Turn implements Signer.Claim {
        final int process;
        final int client;
        final String mark;

        Turn(int process, int client, String mark) {
            this.process = process;
            this.client = client;
            this.mark = mark;
        }

        @Override
        public void end(Connection connection) throws SQLException {
            // Autocommit would commit it.
            if (connection.unwrap(BaseConnection.class).getTransactionState() != TransactionState.IDLE) {
                throw new SQLException("the connection is still in a transaction", "25001");
            }
            boolean autoCommit = connection.getAutoCommit();
            connection.setAutoCommit(true);
            Sql.run(connection, "NOTIFY " + marks + ", '" + mark + "'");
            connection.setAutoCommit(autoCommit);
        }

        @Override
        public void abandon() {
            forget(process, mark);
        }
    }

    synchronized Signer.Claim claim(int process, int client) {
        Turn turn = new Turn(process, client, String.valueOf(++count));
        turns.computeIfAbsent(process, first -> new ArrayList<>()).add(turn);
        return turn;
    }

    void marked(PGNotification mark) {
        forget(mark.getPID(), mark.getParameter());
    }

    private synchronized void forget(int process, String mark) {
        turns.computeIfPresent(process, (same, waiting) -> {
            waiting.removeIf(turn -> turn.mark.equals(mark));
            return waiting.isEmpty() ? null : waiting;
        });
    }

    /** Null if no client of this proxy has claimed the process. */
    synchronized @Nullable Integer client(int process) {
        List<Turn> waiting = turns.get(process);
        return waiting == null ? null : waiting.get(0).client;
    }
}
