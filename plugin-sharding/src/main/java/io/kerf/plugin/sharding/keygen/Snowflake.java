package io.kerf.plugin.sharding.keygen;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.place.GeneratedColumn;
import java.sql.SQLException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Makes ascending keys of 41 bits of milliseconds, 10 of worker id and 12 of sequence. */
final class Snowflake {
    /**
     * 2016-11-01 00:00 at UTC+18. ShardingSphere counts from that midnight in the JVM's zone, and no zone is further east,
     * so each key made here is greater than any that it made before.
     */
    static final long EPOCH = 1_477_958_400_000L - 18 * 3_600_000L;

    static final int WORKERS = 1 << 10;
    private static final int SEQUENCES = 1 << 12;
    private static final long TIMES = 1L << 41;

    /** Within a millisecond, each table's keys take turns over this many shards even if tables alternate. */
    private static final int TURNS = 16;

    private final Lease.Grantor grantor;
    private final LongSupplier clock;
    private final ReentrantLock lock;

    /** The last key but for its worker id. It is guarded by the lock. */
    private final AtomicLong last;

    private @Nullable Lease lease;

    Snowflake(Lease.Grantor grantor, LongSupplier clock) {
        this(grantor, clock, new ReentrantLock(), new AtomicLong());
    }

    /** Those of one worker id, from before and after a RELOAD, must share the last two. */
    Snowflake(Lease.Grantor grantor, LongSupplier clock, ReentrantLock lock, AtomicLong last) {
        this.lock = lock;
        this.last = last;
        this.grantor = grantor;
        this.clock = clock;
    }

    /** The keys of one table. Its own count gives their low bits, so they spread evenly however seldom they are made. */
    GeneratedColumn.Generator forTable() {
        Turns turns = new Turns();
        return () -> {
            lock.lock();
            try {
                return next(turns);
            } finally {
                lock.unlock();
            }
        };
    }

    /**
     * A count in which each 2, 4, 8 and 16 in a row take every remainder once, in a random order. In a fixed order they
     * would cancel out, at some rates, against the bits of the time that a hash code mixes in.
     */
    private static final class Turns {
        private int count = ThreadLocalRandom.current().nextInt(SEQUENCES / TURNS) * TURNS;
        private int flips;

        /** @param burst keeps the order, so as not to use up the millisecond */
        int next(boolean burst) {
            int turn = count % TURNS;
            if (turn == 0) {
                flips = burst ? 0 : ThreadLocalRandom.current().nextInt();
            }
            int shuffled = count;
            for (int bit = 0; 1 << bit < TURNS; bit++) {
                shuffled ^= (flips >> ((TURNS + turn) >> (bit + 1)) & 1) << bit;
            }
            count = (count + 1) % SEQUENCES;
            return shuffled;
        }
    }

    private long next(Turns turns) throws SQLException {
        long time = last.getPlain() / SEQUENCES;
        int sequence = (int) (last.getPlain() % SEQUENCES);
        // Time never goes back here: when the clock does, or a millisecond is used up, keys run ahead of it.
        long now = Math.max(time, clock.getAsLong() - EPOCH);
        int count = turns.next(now == time);
        int next = now > time ? count : sequence + 1 + Math.floorMod(count - sequence - 1, TURNS);
        if (next >= SEQUENCES) {
            now++;
            next = count % TURNS;
        }
        if (now >= TIMES - LeaseTable.MILLIS) {
            throw new KerfException(
                    ErrorCode.KEY_GENERATION_FAILED, "The clock is past the year 2086, where SNOWFLAKE keys end");
        }
        Lease held = lease;
        if (held == null || now >= held.until()) {
            held = grantor.after(held, now);
            lease = held;
        }
        time = Math.max(now, held.from());
        last.setPlain(time * SEQUENCES + next);
        return time << 22 | (long) held.worker() << 12 | next;
    }
}
