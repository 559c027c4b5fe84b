package io.kerf.proxy.net;

import io.netty.channel.ManualIoEventLoop;
import io.netty.channel.nio.NioIoHandler;
import io.netty.util.concurrent.FastThreadLocalThread;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The threads of busy clients. Each polls one client's socket on an event loop of its own, and runs its statements between
 * polls. So a statement changes threads nowhere, and one that blocks holds up nobody.
 */
final class Lanes implements AutoCloseable {
    private static final int FEW = 64;

    /** A {@link Sprint} keeps its lane even when its client falls silent, so there are few. */
    final Semaphore sprints = new Semaphore(FEW / 2);

    private final AtomicInteger names = new AtomicInteger();
    private final AtomicInteger busy = new AtomicInteger();
    private final ThreadPoolExecutor threads = new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            10,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            work -> new Lane(work, "kerf-proxy-client-" + names.incrementAndGet()));

    /** Runs the work on a lane, where it may ask for {@link #loop}. */
    void execute(Runnable work) {
        threads.execute(() -> {
            busy.incrementAndGet();
            try {
                work.run();
            } finally {
                busy.decrementAndGet();
            }
        });
    }

    /** The current lane's own. */
    static ManualIoEventLoop loop() {
        return ((Lane) Thread.currentThread()).loop();
    }

    /** How long a silent client keeps its lane. Moving a socket costs more than a statement, but threads cost memory. */
    long lingerNanos() {
        return TimeUnit.MILLISECONDS.toNanos(busy.get() <= FEW ? 500 : 10);
    }

    @Override
    public void close() {
        threads.shutdown();
    }

    private static final class Lane extends FastThreadLocalThread {
        private @Nullable ManualIoEventLoop loop;

        Lane(Runnable work, String name) {
            super(work, name);
            setDaemon(true);
        }

        ManualIoEventLoop loop() {
            if (loop == null) {
                loop = new ManualIoEventLoop(this, NioIoHandler.newFactory());
            }
            return loop;
        }

        @Override
        @SuppressWarnings("FutureReturnValueIgnored") // It is done when the loop has terminated.
        public void run() {
            try {
                super.run();
            } finally {
                if (loop != null) {
                    loop.shutdownGracefully(0, 0, TimeUnit.SECONDS);
                    while (!loop.isTerminated()) {
                        loop.runNow();
                    }
                }
            }
        }
    }
}
