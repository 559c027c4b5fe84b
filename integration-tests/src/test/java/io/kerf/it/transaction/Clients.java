package io.kerf.it.transaction;

import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** Runs a test's clients on threads of their own. */
final class Clients {
    interface Client {
        void run(int number) throws Exception;
    }

    interface Action {
        void run() throws Exception;
    }

    private Clients() {}

    static <T> Future<T> start(Callable<T> task) {
        FutureTask<T> future = new FutureTask<>(task);
        Thread thread = new Thread(future);
        thread.setDaemon(true);
        thread.start();
        return future;
    }

    /** Its result is the action's error, if it has one. */
    static Future<Optional<SQLException>> attempt(Action action) {
        return start(() -> {
            try {
                action.run();
                return Optional.empty();
            } catch (SQLException e) {
                return Optional.of(e);
            }
        });
    }

    static <T> T result(Future<T> future) throws Exception {
        try {
            return future.get(3, TimeUnit.MINUTES);
        } catch (ExecutionException e) {
            throw new AssertionError(e.getCause());
        }
    }

    static void runAll(int count, Client client) throws Exception {
        List<Future<Boolean>> started = IntStream.range(0, count)
                .mapToObj(number -> start(() -> {
                    client.run(number);
                    return true;
                }))
                .toList();
        for (Future<Boolean> future : started) {
            result(future);
        }
    }

    /** The SQLSTATE of the action's error; empty if it has none. */
    static String state(Action action) throws Exception {
        try {
            action.run();
            return "";
        } catch (SQLException e) {
            return e.getSQLState();
        }
    }
}
