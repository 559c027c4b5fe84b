package io.kerf.engine.source.driver;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A connection of Connector/J as its pool sees it: a timer limits its checks, and not the socket. After one read with a
 * timeout, the JDK takes three system calls for each answer in place of one. That driver takes no standard socket factory.
 */
final class WatchedPings implements InvocationHandler {
    private static final Logger LOG = LoggerFactory.getLogger(WatchedPings.class);

    private final Connection connection;
    private final ScheduledExecutorService timer;

    private WatchedPings(Connection connection, ScheduledExecutorService timer) {
        this.connection = connection;
        this.timer = timer;
    }

    static Connection around(Connection connection, ScheduledExecutorService timer) {
        // One over several hosts cannot be aborted while it is in a call.
        if (!connection.getClass().getName().equals("com.mysql.cj.jdbc.ConnectionImpl")) {
            return connection;
        }
        return (Connection) Proxy.newProxyInstance(
                WatchedPings.class.getClassLoader(),
                new Class<?>[] {Connection.class},
                new WatchedPings(connection, timer));
    }

    static Connection behind(Connection given) {
        return Proxy.isProxyClass(given.getClass()) && Proxy.getInvocationHandler(given) instanceof WatchedPings own
                ? own.connection
                : given;
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public @Nullable Object invoke(Object self, Method method, Object @Nullable [] arguments) throws Throwable {
        if (arguments != null && method.getName().equals("equals")) {
            return self == arguments[0];
        }
        if (arguments != null && method.getName().equals("isValid") && (int) arguments[0] > 0 && !timer.isShutdown()) {
            return !connection.isClosed() && answersWithin((int) arguments[0]);
        }
        try {
            return method.invoke(connection, arguments);
        } catch (InvocationTargetException e) {
            throw e.getTargetException();
        }
    }

    private boolean answersWithin(int seconds) throws SQLException {
        int before = connection.getNetworkTimeout();
        connection.setNetworkTimeout(Runnable::run, 0);
        AtomicBoolean settled = new AtomicBoolean();
        Future<?> deadline = timer.schedule(() -> cut(settled), seconds, TimeUnit.SECONDS);
        try {
            boolean valid = connection.isValid(0) && !settled.getAndSet(true);
            if (valid) {
                connection.setNetworkTimeout(Runnable::run, before);
            }
            return valid;
        } finally {
            deadline.cancel(false);
        }
    }

    private void cut(AtomicBoolean settled) {
        try {
            if (!settled.getAndSet(true)) {
                connection.abort(Runnable::run);
            }
        } catch (SQLException e) {
            LOG.debug("A silent connection could not be cut", e);
        }
    }
}
