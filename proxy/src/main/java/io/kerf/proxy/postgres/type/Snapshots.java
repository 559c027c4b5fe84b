package io.kerf.proxy.postgres.type;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.schema.Catalog;
import io.kerf.engine.catalog.Lender;
import io.kerf.engine.session.Engine;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The {@link Snapshot} that the clients of a logical database share. A thread of its own reads it, so that a source which
 * does not answer cannot hold up the queries of the others.
 */
public final class Snapshots {
    private static final long PATIENCE = TimeUnit.SECONDS.toNanos(3);
    private static final long RETRY = TimeUnit.SECONDS.toNanos(30);

    private record Load(long generation, long started, CompletableFuture<Snapshot> result) {}

    private final Supplier<Engine> rules;
    private volatile @Nullable Load load;
    private volatile @Nullable Snapshot last;

    public Snapshots(Supplier<Engine> rules) {
        this.rules = rules;
    }

    /** The latest that has been read, whatever has happened since. It never waits. */
    @Nullable
    Snapshot last() {
        Snapshot known = last;
        if (known != null && !known.isWhole()) {
            missed();
        }
        return known;
    }

    /** That of the present schema or, while a source is away, an earlier one if there is any. */
    @Nullable
    Snapshot current() {
        Load latest = load;
        if (latest == null || latest.generation() != rules.get().generation()) {
            latest = replace(latest);
        }
        Snapshot known = last;
        if (known != null && known.generation == latest.generation()) {
            return known;
        }
        try {
            return await(latest, PATIENCE - (System.nanoTime() - latest.started()));
        } catch (SQLException away) {
            missed();
            return known;
        }
    }

    /** That of the present schema, if it has been read. It never waits. */
    @Nullable
    Snapshot ifCurrent() {
        long generation = rules.get().generation();
        Snapshot known = last;
        if (known != null && known.generation == generation) {
            return known;
        }
        Load latest = load;
        if (latest == null || (latest.result().isDone() && System.nanoTime() - latest.started() > PATIENCE)) {
            replace(latest);
        }
        return null;
    }

    /** It lacks something that can be done without. Another process may have made that, so it is read again now and then. */
    void missed() {
        Load latest = load;
        if (latest != null && latest.result().isDone() && System.nanoTime() - latest.started() > RETRY) {
            replace(latest);
        }
    }

    /** Looks whether a source is back, once a second at most. Returns whether it has looked. */
    boolean readAgain() {
        Load latest = load;
        if (latest == null
                || !latest.result().isDone()
                || System.nanoTime() - latest.started() < TimeUnit.SECONDS.toNanos(1)) {
            return false;
        }
        try {
            await(replace(latest), PATIENCE);
            return true;
        } catch (SQLException away) {
            return false;
        }
    }

    Snapshot fresh() throws SQLException {
        return await(replace(load), Long.MAX_VALUE);
    }

    @SuppressWarnings("ReferenceEquality") // Has another thread been first?
    private synchronized Load replace(@Nullable Load seen) {
        Load latest = load;
        if (latest != null && latest != seen) {
            return latest;
        }
        Load next = new Load(rules.get().generation(), System.nanoTime(), new CompletableFuture<>());
        load = next;
        Thread reader = new Thread(() -> read(next.result()), "kerf-oids");
        reader.setDaemon(true);
        reader.start();
        return next;
    }

    private void read(CompletableFuture<Snapshot> result) {
        Engine engine = rules.get();
        try {
            Snapshot snapshot = new Snapshot(engine, new Lender() {
                @Override
                public <T> T withConnection(String source, Catalog.Work<T> work) throws SQLException {
                    return engine.sources().withAnyCopy(engine.sources().outermost(source), work);
                }
            });
            keep(snapshot);
            result.complete(snapshot);
        } catch (SQLException | RuntimeException | Error e) {
            result.completeExceptionally(e);
        }
    }

    private synchronized void keep(Snapshot snapshot) {
        Snapshot known = last;
        if (known == null || (known.generation <= snapshot.generation && (snapshot.isWhole() || !known.isWhole()))) {
            last = snapshot;
        }
    }

    private static Snapshot await(Load load, long nanos) throws SQLException {
        try {
            return load.result().get(nanos, TimeUnit.NANOSECONDS);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof SQLException cause ? cause : unread(e);
        } catch (TimeoutException e) {
            throw unread(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw unread(e);
        }
    }

    private static SQLException unread(Exception cause) {
        return new KerfException(
                ErrorCode.SOURCE_UNAVAILABLE, "Kerf could not read the sources' types: " + cause, cause);
    }
}
