package io.kerf.engine.session;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.observe.SourceHealth;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.admin.Health;
import io.kerf.engine.admin.Moves;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.source.Threads;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out RELOAD: starts a second engine, checks it against the first, switches, and closes the first when it is unused. */
final class Reloader {
    private static final Logger LOG = LoggerFactory.getLogger(Reloader.class);
    private static final long CONNECT_MILLIS = 10_000;
    private static final long FENCE_NANOS = TimeUnit.SECONDS.toNanos(5);
    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final int PROBLEMS_SHOWN = 5;

    private final Host host;
    private final Origin origin;

    /** Files, drivers and plugins are found as at the start, whichever thread reloads. */
    private final @Nullable ClassLoader application = Thread.currentThread().getContextClassLoader();

    private final List<Engine> retired = new CopyOnWriteArrayList<>();

    /** Guarded by {@link #retired}. */
    private @Nullable Thread closer;

    Reloader(Host host, Origin origin) {
        this.host = host;
        this.origin = origin;
    }

    synchronized void reload(boolean force) throws SQLException {
        host.checkOpen();
        Engine old = host.engine();
        Engine next = null;
        try {
            next = open(old);
            requireSameDatabase(old, next, force);
            if (!force) {
                requireRowsInPlace(old, next);
            }
            host.engine(next);
        } catch (SQLException | RuntimeException | LinkageError e) {
            LOG.debug("A RELOAD has failed", e);
            ErrorCode code = e instanceof KerfException own ? own.code() : ErrorCode.RELOAD_REFUSED;
            // Not the state of a lost connection, for which a pool would throw the caller's away.
            throw new KerfException(
                    code.sqlState().equals("F0000") ? code : ErrorCode.RELOAD_REFUSED,
                    "RELOAD has changed nothing. " + (e instanceof SQLException ? e.getMessage() : e));
        } finally {
            if (next != null && next != host.engine()) {
                next.close();
            }
        }
        retire(old);
        origin.reloaded().run();
        LOG.info("Reloaded the database {}{}", host.name(), force ? ", by force" : "");
    }

    /** Returns when no RELOAD is under way. */
    synchronized void await() {}

    private Engine open(Engine old) throws SQLException {
        Thread thread = Thread.currentThread();
        ClassLoader own = thread.getContextClassLoader();
        thread.setContextClassLoader(application);
        try {
            return Engine.open(origin, host, old);
        } finally {
            thread.setContextClassLoader(own);
        }
    }

    private static void requireSameDatabase(Engine old, Engine next, boolean force) throws SQLException {
        if (!old.databaseName().equals(next.databaseName())) {
            throw refusal("The databaseName cannot change from " + old.databaseName() + " without a restart");
        }
        Sources sources = next.sources();
        List<Source> changed = sources.all().stream()
                .filter(source -> !sources.sharesPool(source, old.sources()))
                .toList();
        for (SourceHealth health : next.health().of(changed, force ? Health.QUICK_MILLIS : CONNECT_MILLIS)) {
            if (!health.isUp() && !force) {
                throw refusal(health.problem() + ". RELOAD FORCE accepts a new or changed source that does not answer");
            }
            if (health.isUp()) {
                sources.pool(sources.get(health.source())).start();
            }
        }
        Dialect before = old.sources().expectedDialect();
        Dialect after = sources.expectedDialect();
        if (before != null && after != null && before != after) {
            throw refusal("The dialect cannot change from " + before + " to " + after + " without a restart");
        }
    }

    /** A rule may change while it has no rows. Writes by the old one are stopped before that is relied on. */
    private void requireRowsInPlace(Engine old, Engine next) throws SQLException {
        Set<String> tables = changedTables(old, next);
        if (tables.isEmpty()) {
            return;
        }
        Map<Engine, MovedTables> before = new HashMap<>();
        Stream.concat(retired.stream(), Stream.of(old)).forEach(engine -> before.put(engine, engine.moved));
        before.forEach((engine, moved) -> engine.moved = moved.and(tables));
        try {
            awaitStatements(MovedTables.NONE.and(tables));
            changedTables(old, next);
            before.clear();
        } finally {
            before.forEach((engine, moved) -> engine.moved = moved);
        }
    }

    private static Set<String> changedTables(Engine old, Engine next) throws SQLException {
        Moves.Verdict verdict = Moves.between(old.rules(), next.rules(), old.health());
        List<String> problems = verdict.problems();
        if (!problems.isEmpty()) {
            int more = problems.size() - PROBLEMS_SHOWN;
            throw refusal("It would send existing keys to other shards: "
                    + String.join("; ", problems.subList(0, Math.min(problems.size(), PROBLEMS_SHOWN)))
                    + (more > 0 ? "; and " + more + " more" : "")
                    + ". Move the rows yourself, then use RELOAD FORCE");
        }
        return verdict.changed();
    }

    private void awaitStatements(MovedTables tables) throws SQLException {
        long deadline = System.nanoTime() + FENCE_NANOS;
        for (ListedSession session : host.ownSessions()) {
            for (String table = session.uses(tables); table != null; table = session.uses(tables)) {
                if (System.nanoTime() - deadline > 0) {
                    throw refusal("The rule of " + table + " changes, and session " + session.id()
                            + " is running a statement on it. Try again");
                }
                LockSupport.parkNanos(1_000_000);
            }
        }
    }

    private static KerfException refusal(String message) {
        return new KerfException(ErrorCode.RELOAD_REFUSED, message);
    }

    private void retire(Engine old) {
        old.retire();
        host.ownSessions().forEach(ListedSession::catchUp);
        synchronized (retired) {
            retired.add(old);
            if (closer == null) {
                closer = Threads.factory("reload").newThread(this::closeRetired);
                closer.start();
            }
        }
    }

    private void closeRetired() {
        // An engine must be seen unused twice, since a question about metadata is not a session's statement.
        Set<Engine> unused = Set.of();
        while (goesOn()) {
            LockSupport.parkNanos(PAUSE_NANOS);
            try {
                unused = closeUnused(unused);
            } catch (RuntimeException e) {
                LOG.warn("The rules from before a RELOAD could not be released yet", e);
            }
        }
    }

    private boolean goesOn() {
        synchronized (retired) {
            if (retired.isEmpty() || host.isClosed()) {
                closer = null;
            }
            return closer != null;
        }
    }

    private Set<Engine> closeUnused(Set<Engine> unusedBefore) {
        Set<Engine> unused = new HashSet<>(retired);
        for (ListedSession session : host.ownSessions()) {
            session.catchUp();
            unused.remove(session.engine);
        }
        unused.removeIf(engine -> engine.sources().isInUse());
        for (Engine engine : unusedBefore) {
            if (unused.remove(engine)) {
                engine.close();
                retired.remove(engine);
            }
        }
        return unused;
    }

    synchronized void close() {
        Thread running;
        synchronized (retired) {
            running = closer;
        }
        retired.forEach(Engine::close);
        host.engine().close();
        if (running != null) {
            LockSupport.unpark(running);
            try {
                running.join(1_000);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
