package io.kerf.engine.source;

import java.sql.SQLException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Something that is read from a source's catalog, again after DDL and after a second. Any thread may use it. */
final class Census<T> {
    private static final long SHORTEST_NANOS = TimeUnit.SECONDS.toNanos(1);
    /** A large catalog is read so seldom that it takes one part in this many of the time. */
    private static final int SHARE = 100;

    /** The last part in this many of its time is for renewing it. */
    private static final int EARLY = 20;

    interface Reader<T> {
        T read(Link link) throws SQLException;
    }

    record Reading<T>(T value, int schemaChanges, long start, long lasts, AtomicBoolean renewing) {
        long freshMillis() {
            return TimeUnit.NANOSECONDS.toMillis(start + lasts - lasts / EARLY - System.nanoTime());
        }

        boolean holds(int changes, long now, long margin) {
            return schemaChanges == changes && now - start <= lasts - margin;
        }
    }

    private final Reader<T> reader;
    private volatile @Nullable Reading<T> latest;

    Census(Reader<T> reader) {
        this.reader = reader;
    }

    T get(Link link, int schemaChanges) throws SQLException {
        return get(link, schemaChanges, System.nanoTime());
    }

    /** One thread renews it shortly before it ends, or else all of a busy source's would at once. */
    T get(Link link, int schemaChanges, long now) throws SQLException {
        Reading<T> known = latest;
        if (known != null
                && (known.holds(schemaChanges, now, known.lasts / EARLY)
                        || (known.holds(schemaChanges, now, 0) && known.renewing.getAndSet(true)))) {
            return known.value;
        }
        return renew(link, schemaChanges, now);
    }

    T renew(Link link, int schemaChanges, long now) throws SQLException {
        long start = System.nanoTime();
        T value = reader.read(link);
        long lasts = Math.min(Math.max(SHORTEST_NANOS, SHARE * (System.nanoTime() - start)), 30 * SHORTEST_NANOS);
        latest = new Reading<>(value, schemaChanges, now, lasts, new AtomicBoolean());
        return value;
    }

    /** Null if it is time to {@link #get} it. */
    @Nullable
    Reading<T> ifFresh(int schemaChanges) {
        Reading<T> known = latest;
        return known != null && known.holds(schemaChanges, System.nanoTime(), known.lasts / EARLY) ? known : null;
    }
}
