package io.kerf.engine.source;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.driver.Sql;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows an interrupted run until it ends. A driver drops a cancel that comes just before its statement, so that is
 * repeated. A connection is cut only when nothing is heard of it, since a database may take long to obey: it has a
 * statement to undo, and MariaDB takes 2 s for each kill that meets a SLEEP as it wakes.
 */
final class Pursuit {
    private static final Logger LOG = LoggerFactory.getLogger(Pursuit.class);
    private static final long FIRST_RETRY_MILLIS = 100;
    private static final long LONGEST_RETRY_MILLIS = 1_000;
    private static final long ASK_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long CUT_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** The statement at which a session works, unless that waits for the network. MariaDB shows an idle one as killed too. */
    private static final String MYSQL = """
            SELECT COALESCE(info, '') FROM information_schema.processlist WHERE id = %d AND (info IS NOT NULL OR command = 'Busy')
            AND COALESCE(state, '') NOT IN ('Writing to net', 'Reading from net', 'Sending to client', 'Receiving from client')""";

    private static final String POSTGRESQL = """
            SELECT query FROM pg_catalog.pg_stat_activity
            WHERE pid = %d AND state = 'active' AND wait_event_type IS DISTINCT FROM 'Client'""";

    private final Sources sources;
    private final Borrower borrower;
    private final long run;
    private final Set<Lease> asking = ConcurrentHashMap.newKeySet();

    private volatile long lastSignOfLife = System.nanoTime();
    private List<Lease> awaited = List.of();

    Pursuit(Sources sources, Borrower borrower, long run) {
        this.sources = sources;
        this.borrower = borrower;
        this.run = run;
    }

    void start(Stop reason) {
        // Siblings are usually about to finish, and a cancel costs a new connection.
        lookAfter(reason == Stop.SIBLING ? FIRST_RETRY_MILLIS : 0);
    }

    private void lookAfter(long delay) {
        Future<?> unused = sources.threads().after(delay, () -> {
            Stop stop = borrower.stop();
            if (borrower.run() == run && stop != null) {
                look(stop);
                lookAfter(Math.min(Math.max(FIRST_RETRY_MILLIS, delay * 2), LONGEST_RETRY_MILLIS));
            }
        });
    }

    private void look(Stop stop) {
        List<Lease> own = borrower.leases();
        List<Lease> before = awaited;
        awaited = own.stream().filter(Lease::isAwaited).toList();
        if (before.stream().anyMatch(lease -> !awaited.contains(lease) && !lease.isBroken())) {
            lastSignOfLife = System.nanoTime();
        }
        long silence = System.nanoTime() - lastSignOfLife;
        // With none awaited, it is in a statement of Kerf's own, such as a commit, which cannot be cancelled.
        boolean hangs = awaited.isEmpty() && stop != Stop.SIBLING;
        for (Lease lease : hangs ? own : awaited) {
            if (silence >= CUT_NANOS) {
                sources.threads().run(() -> lease.cut(borrower, run));
                continue;
            }
            if (!hangs) {
                sources.threads().run(() -> lease.cancel(borrower, run));
            }
            // After any other stop there is no transaction to save.
            if (silence >= ASK_NANOS && stop != Stop.CLOSE && !stop.endsTransaction() && asking.add(lease)) {
                sources.threads().run(() -> ask(lease, hangs));
            }
        }
    }

    /** @param hangs whether only a rollback counts, as anything else may wait for a lock without end */
    private void ask(Lease lease, boolean hangs) {
        ServerSession session = lease.session();
        Dialect dialect = sources.knownDialect();
        try {
            if (session != null && dialect != Dialect.H2 && !lease.source().isRemote() && !lease.isBroken()) {
                String sql = String.format(Locale.ROOT, dialect == Dialect.MYSQL ? MYSQL : POSTGRESQL, session.id());
                if (sources.withTimedConnection(lease.source(), side -> Sql.rows(side, sql)).stream()
                        .anyMatch(row -> !hangs || row.get(0).matches("(?is)(XA )?ROLLBACK.*"))) {
                    lastSignOfLife = System.nanoTime();
                }
            }
        } catch (SQLException e) {
            LOG.debug("{} does not say whether it is still at work", lease.source(), e);
        } finally {
            asking.remove(lease);
        }
    }
}
