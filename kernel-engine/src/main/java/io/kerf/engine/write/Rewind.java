package io.kerf.engine.write;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.Call;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes a {@link Counter} back, as TRUNCATE, a new start value and setval do. */
public final class Rewind {
    private static final Logger LOG = LoggerFactory.getLogger(Rewind.class);

    private final Counter counter;
    private final CountedColumn column;
    private final CounterRow row;
    private final Sources sources;
    private final Source home;

    private Rewind(Counter counter) {
        this.counter = counter;
        this.column = counter.column();
        this.row = counter.row;
        this.sources = counter.sources;
        this.home = counter.home;
    }

    /** Something to do once a statement has succeeded. */
    @FunctionalInterface
    public interface Restart {
        void run() throws SQLException;
    }

    /**
     * Call this before DDL that empties the table or sets its next value, and run the result afterwards. The count then
     * goes on from what the shards say, unless it has moved meanwhile.
     *
     * @param locks whether the statement waits for the table's writers
     */
    public static Restart restart(Counter counter, boolean locks, Call call) throws SQLException {
        Rewind own = new Rewind(counter.on(call));
        Long before = own.stored();
        return () -> {
            if (before != null && (locks || !own.column.isBeingWritten(call))) {
                own.sources.withConnection(own.home, connection -> {
                    own.row.deleteIf(connection, before);
                    return true;
                });
                own.wentBack(call);
            }
        };
    }

    /** PostgreSQL's setval. It goes back no further than to the highest row, and not while others write. */
    public static void set(Counter counter, long value, boolean used, Call call) throws SQLException {
        call.executor().activity().admitWrite();
        Rewind own = new Rewind(counter.on(call));
        Long before = own.stored();
        boolean mayGoBack = !own.column.isBeingWritten(call);
        own.column.setSequence(value, used, call);
        long target = own.column.highest(call);
        boolean back = own.sources.withConnection(own.home, connection -> {
            while (true) {
                Long current = own.row.read(connection);
                if (current == null) {
                    own.row.create(connection, target);
                } else if (current == target || (current > target && !(mayGoBack && current.equals(before)))) {
                    return false;
                } else if (own.row.swap(connection, current, target, false)) {
                    return current > target;
                }
            }
        });
        if (back) {
            own.wentBack(call);
        }
    }

    private @Nullable Long stored() throws SQLException {
        return sources.withConnection(home, connection -> Optional.ofNullable(row.read(connection)))
                .orElse(null);
    }

    /** A rollback may bring back rows that the client no longer saw. */
    private void wentBack(Call call) throws SQLException {
        counter.outwaitTrust();
        if (!call.inTransaction() || call.text().syntax().dialect() != Dialect.POSTGRESQL) {
            return;
        }
        Map<String, Source> routes = new HashMap<>();
        for (ActualTable node : column.nodes()) {
            routes.put(node.source(), call.route(sources.get(node.source())));
        }
        call.executor().onTransactionEnd(() -> {
            try {
                long highest = column.stored(
                        (source, work) -> sources.readingTables(Objects.requireNonNull(routes.get(source)), work));
                sources.withConnection(home, connection -> row.raise(connection, highest));
            } catch (SQLException e) {
                LOG.debug("Could not read {} after its counter was restarted", counter.name(), e);
            }
        });
    }
}
