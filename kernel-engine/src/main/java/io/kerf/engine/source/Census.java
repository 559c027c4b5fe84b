package io.kerf.engine.source;

import java.sql.SQLException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Something that is read from a source's catalog, again after DDL and after a second. Any thread may use it. */
final class Census<T> {
    private static final long SHORTEST_NANOS = TimeUnit.SECONDS.toNanos(1);
    /** A large catalog is read so seldom that it takes one part in this many of the time. */
    private static final int SHARE = 100;

    interface Reader<T> {
        T read(Link link) throws SQLException;
    }

    private record Reading<T>(T value, int schemaChanges, long start, long lasts) {}

    private final Reader<T> reader;
    private volatile @Nullable Reading<T> latest;

    Census(Reader<T> reader) {
        this.reader = reader;
    }

    T get(Link link, int schemaChanges) throws SQLException {
        Reading<T> known = latest;
        long start = System.nanoTime();
        if (known == null || known.schemaChanges != schemaChanges || start - known.start > known.lasts) {
            T value = reader.read(link);
            long lasts = Math.min(Math.max(SHORTEST_NANOS, SHARE * (System.nanoTime() - start)), 30 * SHORTEST_NANOS);
            known = new Reading<>(value, schemaChanges, start, lasts);
            latest = known;
        }
        return known.value;
    }
}
