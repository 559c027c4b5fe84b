package io.kerf.engine.catalog;

import io.kerf.engine.source.Threads;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Notices that something is no longer what was read of it, because another process has changed it. */
public abstract class Watch {
    /** A source that takes longer is down, or busy with that very change. */
    private static final long PATIENCE_MILLIS = 2000;

    private record Look(long started, CompletableFuture<?> done) {
        /** The nanoseconds for which it is still worth waiting. A timeout on the future would start a thread that never ends. */
        long patience() {
            return done.isDone() ? 0 : started + TimeUnit.MILLISECONDS.toNanos(PATIENCE_MILLIS) - System.nanoTime();
        }
    }

    private final Executor threads;
    private volatile @Nullable Look last;
    volatile boolean changed;

    Watch(Executor threads) {
        this.threads = threads;
    }

    /**
     * Looks again if the last look began more than {@code maxAge} nanoseconds before {@code now}.
     *
     * @param waits whether to wait for that look, or go by the one before
     */
    public final boolean hasChanged(long now, long maxAge, boolean waits) {
        Look look = last;
        if (look == null || now - look.started > maxAge) {
            look = start(now, maxAge, waits);
        }
        if (waits && look.patience() > 0) {
            // Without news, the statement itself will tell what is wrong with the source.
            Threads.awaitAtMost(look.done, look.patience(), TimeUnit.NANOSECONDS);
        }
        return changed;
    }

    private synchronized Look start(long now, long maxAge, boolean waits) {
        Look look = last;
        if (look == null && !waits) {
            // It has just been read. A caller that waits wants to know better.
            look = new Look(now - maxAge / 2, CompletableFuture.completedFuture(true));
        } else if (look == null || (now - look.started > maxAge && look.patience() <= 0)) {
            CompletableFuture<Boolean> done = new CompletableFuture<>();
            try {
                threads.execute(() -> look(done));
            } catch (RejectedExecutionException closed) {
                done.complete(false);
            }
            look = new Look(System.nanoTime(), done);
        }
        last = look;
        return look;
    }

    /** Sets {@link #changed} if it has, and in any case completes the future. */
    abstract void look(CompletableFuture<Boolean> done);
}
