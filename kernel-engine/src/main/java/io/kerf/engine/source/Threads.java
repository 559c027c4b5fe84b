package io.kerf.engine.source;

import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The background threads of one Kerf. All are daemons, and none is ever interrupted, which would close an H2 file. */
public final class Threads implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Threads.class);

    private final ScheduledThreadPoolExecutor timer = scheduler("timer");
    private final ScheduledThreadPoolExecutor poolTimer;
    private final AtomicInteger poolTimerUsers;
    private final ExecutorService background = Executors.newCachedThreadPool(factory("background"));

    /** Pools outlast a RELOAD, so their timer is shared with the threads from before it. */
    Threads(@Nullable Threads earlier) {
        poolTimer = earlier == null ? scheduler("pools") : earlier.poolTimer;
        poolTimerUsers = earlier == null ? new AtomicInteger() : earlier.poolTimerUsers;
        poolTimerUsers.incrementAndGet();
        // A thread that is made within a call from a plugin would keep that plugin's classes loaded.
        poolTimer.prestartCoreThread();
    }

    public static ThreadFactory factory(String role) {
        AtomicInteger count = new AtomicInteger();
        return task -> {
            Thread thread = new Thread(task, "kerf-" + role + "-" + count.incrementAndGet());
            thread.setDaemon(true);
            return thread;
        };
    }

    /** Waits no longer than this for work to end, in whatever way. An interrupt ends the wait, and stays set. */
    public static void awaitAtMost(Future<?> work, long time, TimeUnit unit) {
        try {
            work.get(time, unit);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException | TimeoutException ignored) {
            // The caller goes by what has arrived.
        }
    }

    private static ScheduledThreadPoolExecutor scheduler(String role) {
        var scheduler = new ScheduledThreadPoolExecutor(1, factory(role), new ThreadPoolExecutor.DiscardPolicy());
        scheduler.setRemoveOnCancelPolicy(true);
        scheduler.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
        return scheduler;
    }

    /** Runs a task that may block; on the caller's thread once Kerf is closed. */
    public void run(Runnable task) {
        try {
            background.execute(task);
        } catch (RejectedExecutionException closed) {
            task.run();
        }
    }

    /** Runs a task later. It must not block. */
    public Future<?> after(long millis, Runnable task) {
        return timer.schedule(task, millis, TimeUnit.MILLISECONDS);
    }

    /** Runs a task now and after each pause, until Kerf is closed. It may block. */
    public void repeat(long pauseMillis, Runnable task) {
        if (timer.isShutdown()) {
            return;
        }
        run(() -> {
            try {
                task.run();
            } catch (RuntimeException e) {
                LOG.warn("A background task failed, and will be tried again", e);
            } finally {
                Future<?> unused = after(pauseMillis, () -> repeat(pauseMillis, task));
            }
        });
    }

    /** For HikariCP's housekeeping, which may block on a database. */
    ScheduledExecutorService poolTimer() {
        return poolTimer;
    }

    @Override
    public void close() {
        boolean last = !timer.isShutdown() && poolTimerUsers.decrementAndGet() == 0;
        List<ExecutorService> all = last ? List.of(timer, poolTimer, background) : List.of(timer, background);
        all.forEach(ExecutorService::shutdown);
        try {
            for (ExecutorService service : all) {
                service.awaitTermination(500, TimeUnit.MILLISECONDS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
