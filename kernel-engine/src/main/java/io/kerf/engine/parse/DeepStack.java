package io.kerf.engine.parse;

import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/**
 * A thread for the rare statement that nests deeply. Parsing and planning recurse, and the caller's stack may be small
 * or nearly used up. To catch an overflow would be too late, as it may strike in a driver or a class initializer.
 */
final class DeepStack extends Thread {
    /** Only the pages that get used take memory. */
    private static final long BYTES = 32 << 20;

    /** What is to be done on such a thread. */
    interface Work<T, E extends Exception> {
        T run() throws E;
    }

    /** Ends a parse that has gone as deep as it safely can on the caller's thread. */
    static final class Needed extends RuntimeException {
        private static final long serialVersionUID = 1L;

        private Needed() {
            super(null, null, false, false);
        }
    }

    private DeepStack(Runnable task) {
        super(null, task, "kerf-deep-statement", BYTES);
        setDaemon(true);
    }

    static void require() {
        if (!(currentThread() instanceof DeepStack)) {
            throw new Needed();
        }
    }

    /** The caller waits, also if it is interrupted, because the work may be using its session. */
    @SuppressWarnings("unchecked") // The work throws no other checked exception.
    static <T, E extends Exception> T call(Work<T, E> work) throws E {
        FutureTask<T> task = new FutureTask<>(work::run);
        Thread thread = new DeepStack(task);
        thread.start();
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    return task.get();
                } catch (InterruptedException e) {
                    interrupted = true;
                    thread.interrupt();
                }
            }
        } catch (ExecutionException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw (E) Objects.requireNonNull(e.getCause());
        } finally {
            if (interrupted) {
                currentThread().interrupt();
            }
        }
    }
}
