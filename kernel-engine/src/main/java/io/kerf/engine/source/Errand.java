package io.kerf.engine.source;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks an application's DataSource for a connection on another thread, so that the caller can leave the wait. */
final class Errand {
    private static final Logger LOG = LoggerFactory.getLogger(Errand.class);
    private static final long LOOK_MILLIS = 20;

    interface Fetch {
        Connection run() throws SQLException;
    }

    /** Throws if the wait is to end. */
    interface Look {
        void run() throws SQLException;
    }

    private Errand() {}

    static Connection await(LeasePool pool, Fetch fetch, Look look) throws SQLException {
        CompletableFuture<Connection> coming = new CompletableFuture<>();
        pool.sources().threads().run(() -> fetch(fetch, coming));
        try {
            while (!coming.isDone()) {
                Threads.awaitAtMost(coming, LOOK_MILLIS, TimeUnit.MILLISECONDS);
                if (!coming.isDone()) {
                    checkWanted(pool);
                    look.run();
                }
            }
            return coming.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof SQLException failure) {
                throw failure;
            }
            throw e;
        } catch (SQLException e) {
            if (!coming.cancel(false) && !coming.isCompletedExceptionally()) {
                giveBack(coming.join());
            }
            throw e;
        }
    }

    private static void checkWanted(LeasePool pool) throws KerfException {
        pool.checkOpen();
        if (Thread.currentThread().isInterrupted()) {
            throw new KerfException(
                    ErrorCode.CANCELLED, "Interrupted while waiting for a connection to " + pool.source());
        }
    }

    private static void fetch(Fetch fetch, CompletableFuture<Connection> coming) {
        try {
            Connection connection = fetch.run();
            if (!coming.complete(connection)) {
                giveBack(connection);
            }
        } catch (SQLException | RuntimeException | Error e) {
            coming.completeExceptionally(e);
        }
    }

    private static void giveBack(Connection connection) {
        try {
            connection.close();
        } catch (SQLException e) {
            LOG.debug("Returning a connection that came too late failed", e);
        }
    }
}
