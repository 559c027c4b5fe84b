package io.kerf.engine.session;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** LOCK DATABASE. It belongs to no session. Once it has been taken, nothing commits a write. */
final class DatabaseLock {
    private static final Logger LOG = LoggerFactory.getLogger(DatabaseLock.class);

    private final Host host;

    /** Whether it is held or being taken. The rest is guarded by this. */
    private volatile boolean refusing;

    private boolean held;
    private int takers;
    private long unlocks;

    DatabaseLock(Host host) {
        this.host = host;
    }

    boolean isLocked() {
        return refusing;
    }

    void check() throws KerfException {
        if (refusing) {
            throw new KerfException(
                    ErrorCode.DATABASE_LOCKED,
                    "The database " + host.name()
                            + " is locked for maintenance, and takes no writes until UNLOCK DATABASE");
        }
    }

    /** Refuses new writers at once, and waits for those that have begun. If they take too long, it gives up. */
    void lock(ListedSession issuer, long seconds) throws SQLException {
        if (issuer.host == host && issuer.mayCommitWrites()) {
            throw new KerfException(
                    ErrorCode.LOCK_FAILED,
                    "This session has written in its transaction. End that before LOCK DATABASE");
        }
        watchViews();
        long round = begin();
        boolean drained = false;
        try {
            awaitWriters(issuer, seconds);
            drained = true;
        } finally {
            drained = finish(round, drained);
        }
        if (!drained) {
            throw new KerfException(ErrorCode.LOCK_FAILED, "UNLOCK DATABASE came while this LOCK DATABASE was waiting");
        }
        LOG.info("The database {} is locked", host.name());
    }

    private synchronized void watchViews() {
        if (!host.engine().sources().watchesViews()) {
            host.engine().sources().watchViews();
            Stream.concat(Stream.of(host.engine()), host.ownSessions().stream().map(session -> session.engine))
                    .distinct()
                    .forEach(engine -> engine.plans().invalidate());
        }
    }

    private synchronized long begin() {
        takers++;
        refusing = true;
        return unlocks;
    }

    private synchronized boolean finish(long round, boolean drained) {
        if (round != unlocks) {
            return false;
        }
        held |= drained;
        takers--;
        refusing = held || takers > 0;
        return drained;
    }

    private void awaitWriters(ListedSession issuer, long seconds) throws SQLException {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(seconds);
        List<ListedSession> writers = new ArrayList<>(host.ownSessions());
        while (true) {
            writers.removeIf(session -> session.isReleased() || !session.mayCommitWrites());
            if (writers.isEmpty() || !refusing) {
                return;
            }
            issuer.executor.activity().checkCancel();
            if (System.nanoTime() - deadline > 0 || issuer.isClosed() || host.isClosed()) {
                throw new KerfException(
                        ErrorCode.LOCK_FAILED,
                        "The database " + host.name() + " is not locked: after " + seconds + " s the sessions "
                                + writers.stream()
                                        .limit(20)
                                        .map(ListedSession::id)
                                        .toList()
                                + " still have uncommitted writes. Wait longer with LOCK DATABASE WAIT seconds, or KILL them");
            }
            LockSupport.parkNanos(2_000_000);
        }
    }

    synchronized void unlock() {
        if (refusing) {
            LOG.info("The database {} is unlocked", host.name());
        }
        unlocks++;
        takers = 0;
        held = false;
        refusing = false;
    }
}
