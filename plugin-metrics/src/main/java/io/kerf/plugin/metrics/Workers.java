package io.kerf.plugin.metrics;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Runs requests on a few threads. The JDK's server lets a thread wait for its client without limit, so one that takes long is
 * interrupted, which closes the connection; and soon, if other requests wait.
 */
final class Workers implements Executor {
    private static final int THREADS = 16;
    private static final int WAITING = 1024;
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final long CROWDED_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private final ThreadPoolExecutor requests = new ThreadPoolExecutor(
            THREADS, THREADS, 30, TimeUnit.SECONDS, new ArrayBlockingQueue<>(WAITING), Workers::daemon);
    private final ExecutorService helpers = new ThreadPoolExecutor(
            0,
            4 * THREADS,
            30,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            Workers::daemon,
            (task, full) -> task.run());
    private final ScheduledExecutorService watchdog = Executors.newSingleThreadScheduledExecutor(Workers::daemon);

    /** Since when each thread has been left to its client. Guarded by itself, lest an interrupt reach the next request. */
    private final Map<Thread, Long> busy = new HashMap<>();

    private boolean watching;

    Workers() {
        requests.allowCoreThreadTimeOut(true);
    }

    private static Thread daemon(Runnable task) {
        Thread thread = new Thread(task, "kerf-metrics");
        thread.setDaemon(true);
        return thread;
    }

    @Override
    public void execute(Runnable request) {
        synchronized (busy) {
            if (!watching) {
                watching = true;
                var unused = watchdog.scheduleWithFixedDelay(this::dropSlowClients, 100, 100, TimeUnit.MILLISECONDS);
            }
        }
        requests.execute(() -> {
            startClock();
            try {
                request.run();
            } finally {
                stopClock();
            }
        });
    }

    /** Runs these at once. The time that a request waits for them, which they must bound, is not its client's fault. */
    <T> List<T> all(List<Supplier<T>> tasks) {
        boolean own = stopClock();
        try {
            List<CompletableFuture<T>> running = tasks.stream()
                    .map(task -> CompletableFuture.supplyAsync(task, helpers))
                    .toList();
            return running.stream().map(CompletableFuture::join).toList();
        } finally {
            // A RELOAD may have come between the reading of a request and its handling.
            if (own) {
                startClock();
            }
        }
    }

    private void startClock() {
        synchronized (busy) {
            busy.put(Thread.currentThread(), System.nanoTime());
        }
    }

    private boolean stopClock() {
        synchronized (busy) {
            return busy.remove(Thread.currentThread()) != null;
        }
    }

    private void dropSlowClients() {
        long patience = requests.getQueue().isEmpty() ? PATIENCE_NANOS : CROWDED_NANOS;
        synchronized (busy) {
            busy.forEach((thread, since) -> {
                if (System.nanoTime() - since > patience) {
                    thread.interrupt();
                }
            });
        }
    }

    /** After a RELOAD, the requests that are under way may finish. */
    void close(boolean abruptly) {
        requests.shutdown();
        try {
            if (abruptly || !requests.awaitTermination(3, TimeUnit.SECONDS)) {
                requests.shutdownNow();
                helpers.shutdownNow();
                requests.awaitTermination(1, TimeUnit.SECONDS);
            }
        } catch (InterruptedException e) {
            requests.shutdownNow();
            Thread.currentThread().interrupt();
        } finally {
            helpers.shutdownNow();
            watchdog.shutdownNow();
        }
    }
}
