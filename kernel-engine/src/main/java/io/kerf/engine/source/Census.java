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
        T value = ifFresh(schemaChanges);
        if (value == null) {
            long start = System.nanoTime();
            value = reader.read(link);
            long lasts = Math.min(Math.max(SHORTEST_NANOS, SHARE * (System.nanoTime() - start)), 30 * SHORTEST_NANOS);
            latest = new Reading<>(value, schemaChanges, start, lasts);
        }
        return value;
    }

    @Nullable
    T ifFresh(int schemaChanges) {
        Reading<T> known = latest;
        return known == null || known.schemaChanges != schemaChanges || System.nanoTime() - known.start > known.lasts
                ? null
                : known.value;
    }
}
