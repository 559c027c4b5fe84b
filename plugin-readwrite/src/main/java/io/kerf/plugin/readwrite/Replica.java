package io.kerf.plugin.readwrite;

import io.kerf.api.route.Topology;
import io.kerf.api.schema.Catalog;
import io.kerf.api.sql.Dialect;
import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Watches one replica on a thread of its own, so that no read waits: whether it answers, and which commits it has replayed. */
final class Replica {
    private static final System.Logger LOG = System.getLogger(Replica.class.getName());
    private static final long SHORTEST_PAUSE_MILLIS = 20;
    private static final long LONGEST_PAUSE_MILLIS = 250;
    private static final long HEARTBEAT_MILLIS = 1_000;
    private static final int NETWORK_TIMEOUT_MILLIS = 5_000;

    /** A place in a primary's log that lies after a commit. */
    private record Mark(long commit, String primary, String position) {}

    private final String name;
    private final String group;
    private final OwnWrites writes;
    private final Topology topology;
    private final Catalog catalog;
    private final Thread watcher = new Thread(this::watch);
    private volatile boolean up = true;
    private volatile long replayed;
    private volatile boolean resting;
    private volatile boolean closed;

    // Only the watcher uses these.
    private @Nullable Mark awaited;
    private @Nullable Mark passed;

    Replica(String name, String group, OwnWrites writes, Topology topology, Catalog catalog) {
        this.name = name;
        this.group = group;
        this.writes = writes;
        this.topology = topology;
        this.catalog = catalog;
    }

    void start() {
        watcher.setName("kerf-replica-" + name);
        watcher.setDaemon(true);
        watcher.start();
    }

    /** Whether it is in the rotation, and has this commit and all before. */
    boolean has(long commit) {
        return up && replayed >= commit;
    }

    void noteCommit() {
        if (resting) {
            resting = false;
            LockSupport.unpark(watcher);
        }
    }

    /** It may come back with less than it had. */
    void lost(SQLException cause) {
        boolean was = up;
        up = false;
        replayed = 0;
        if (was && !closed) {
            LOG.log(Level.WARNING, "{0} leaves the rotation of {1}: {2}", name, group, cause.getMessage());
        }
    }

    /** No interrupt, which would close an H2 file. */
    void close() {
        closed = true;
        LockSupport.unpark(watcher);
    }

    private void watch() {
        long pause = SHORTEST_PAUSE_MILLIS;
        while (!closed) {
            long before = replayed;
            look();
            boolean waiting = !up || (replayed == before && replayed < writes.latest());
            pause = waiting ? Math.min(pause * 3 / 2, LONGEST_PAUSE_MILLIS) : SHORTEST_PAUSE_MILLIS;
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(pause));
            resting = true;
            if (up && replayed >= writes.latest() && !closed) {
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(HEARTBEAT_MILLIS));
            }
            resting = false;
        }
    }

    private void look() {
        long latest = writes.latest();
        boolean primary = topology.isPrimary(name);
        try {
            if (!primary) {
                mark(latest);
            }
            long found = catalog.withMember(name, NETWORK_TIMEOUT_MILLIS, this::replayed);
            replayed = primary ? latest : found;
            if (!up) {
                up = true;
                LOG.log(Level.INFO, "{0} is back in the rotation of {1}", name, group);
            }
        } catch (SQLException e) {
            lost(e);
        } catch (RuntimeException e) {
            lost(new SQLException(e));
        }
    }

    /** Keeps one mark until it is passed: a replica that lags would never reach a mark that moves on. */
    private void mark(long latest) {
        try {
            String primary = topology.primary(group);
            if (awaited != null && !awaited.primary.equals(primary)) {
                awaited = null;
            }
            if (passed != null && !passed.primary.equals(primary)) {
                passed = null;
            }
            if (awaited == null && latest > (passed == null ? 0 : passed.commit)) {
                Dialect dialect = catalog.dialect();
                String position = catalog.withMember(
                        primary, NETWORK_TIMEOUT_MILLIS, connection -> Positions.current(connection, dialect));
                awaited = position.isEmpty() ? null : new Mark(latest, primary, position);
            }
        } catch (SQLException e) {
            LOG.log(Level.DEBUG, "The primary of " + group + " does not say how far it is", e);
        }
    }

    /** What was passed is asked again, since a server that restarts may go back. */
    private long replayed(Connection connection) throws SQLException {
        Dialect dialect = catalog.dialect();
        if (awaited != null && Positions.isReplayed(connection, dialect, awaited.position)) {
            passed = awaited;
            awaited = null;
            return passed.commit;
        }
        if (passed != null) {
            return Positions.isReplayed(connection, dialect, passed.position) ? passed.commit : 0;
        }
        Positions.text(connection, "SELECT 1");
        return 0;
    }
}
