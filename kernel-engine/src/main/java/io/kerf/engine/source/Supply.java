package io.kerf.engine.source;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.engine.cache.Attachments;
import io.kerf.engine.config.SourceConfig;
import io.kerf.engine.result.Vendor;
import io.kerf.engine.source.driver.Connector;
import io.kerf.engine.source.driver.Drivers;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Where connections come from: a HikariCP pool of Kerf's own, or the application's {@link DataSource}. */
final class Supply {
    private static final Logger LOG = LoggerFactory.getLogger(Supply.class);
    private static final int SIDE_POOL_SIZE = 8 + Overflow.MOST;
    private static final long SIDE_IDLE_MILLIS = 10_000;
    private static final String COUNTS_CHANGED = "useAffectedRows";
    /** HikariCP's least. Between such waits Kerf looks for a failure, a cancel and its own deadline. */
    private static final long WAIT_MILLIS = 250;

    /**
     * The two supplies of a source. They are the same if it is a DataSource that Kerf knows nothing about.
     *
     * @param finding like both, but MySQL counts the rows found there; null unless they count the changed ones
     * @param config null for the application's DataSource
     * @param sessions by their physical connection
     */
    record Pair(
            Supply clients,
            Supply side,
            @Nullable Supply finding,
            int capacity,
            long timeoutMillis,
            @Nullable SourceConfig config,
            Attachments<Connection, ServerSession> sessions) {
        Pair(
                Supply clients,
                Supply side,
                @Nullable Supply finding,
                int capacity,
                long timeoutMillis,
                @Nullable SourceConfig config) {
            this(clients, side, finding, capacity, timeoutMillis, config, new Attachments<>());
            clients.size = capacity;
        }
    }

    private final String name;
    private final DataSource dataSource;
    private final @Nullable Connector connector;
    private final boolean owned;
    private final long timeoutMillis;
    private final AtomicInteger borrowing = new AtomicInteger();

    // After a RELOAD several pools of leases may draw on it, until the older ones are closed.
    private int size;
    private int claimed;
    private volatile int users;
    private volatile boolean overbooked;

    private Supply(String name, DataSource dataSource, @Nullable Connector connector, boolean owned, long timeout) {
        this.name = name;
        this.dataSource = dataSource;
        this.connector = connector;
        this.owned = owned;
        this.timeoutMillis = timeout;
    }

    static Pair configured(SourceConfig config, Threads threads) throws SQLException {
        Drivers.Found driver = Drivers.find(config);

        Supply clients = own(config, driver, threads, pool(config));
        Objects.requireNonNull(clients.connector).serveClients();
        HikariDataSource side = pool(config);
        makeSide(side, config.name());
        return new Pair(
                clients,
                own(config, driver, threads, side),
                finding(config, driver, threads),
                config.maxPoolSize(),
                clients.timeoutMillis,
                config);
    }

    /** It starts on first use. */
    private static @Nullable Supply finding(SourceConfig config, Drivers.Found driver, Threads threads)
            throws SQLException {
        Map<String, String> options = new HashMap<>(config.driverProperties());
        if (!"true".equals(options.put(COUNTS_CHANGED, "false"))) {
            return null;
        }
        HikariDataSource pool = pool(config);
        makeSide(pool, config.name() + "-finding");
        // The leases limit it. After a RELOAD there are those of two configurations.
        pool.setMaximumPoolSize(2 * config.maxPoolSize() + SIDE_POOL_SIZE);
        return own(config.with(config.url(), config.poolProperties(), options), driver, threads, pool);
    }

    private static Supply own(SourceConfig config, Drivers.Found driver, Threads threads, HikariDataSource pool) {
        Connector connector = new Connector(config, driver);
        pool.setDataSource(connector);
        if (connector.vendor() == Vendor.CONNECTOR_J) {
            // Else its version 8 sets and lifts the timeout of HikariCP's checks on other threads, in either order.
            pool.setJdbcUrl("jdbc:mysql:");
        }
        pool.setScheduledExecutor(threads.poolTimer());
        return new Supply(config.name(), pool, connector, true, orForever(config.connectionTimeoutMillis()));
    }

    private static HikariDataSource pool(SourceConfig config) throws SQLException {
        HikariDataSource pool = new HikariDataSource();
        try {
            // HikariCP sets them by reflection, which is slow to start.
            if (!config.poolProperties().isEmpty()) {
                Properties properties = new Properties();
                properties.putAll(config.poolProperties());
                new HikariConfig(properties).copyStateTo(pool);
            }
            pool.setPoolName(Objects.requireNonNullElse(pool.getPoolName(), "kerf-" + config.name()));
            pool.setMaximumPoolSize(config.maxPoolSize());
            pool.setMinimumIdle(Math.min(config.minIdle(), config.maxPoolSize()));
            if (config.minIdle() < config.maxPoolSize()) {
                pool.setIdleTimeout(config.idleTimeoutMillis());
            }
            pool.setMaxLifetime(config.maxLifetimeMillis());
        } catch (RuntimeException e) {
            throw new KerfException(
                    ErrorCode.BAD_CONFIGURATION,
                    "Data source " + config.name() + ": " + config.redact(String.valueOf(e.getMessage())));
        }
        pool.setConnectionTimeout(WAIT_MILLIS);
        pool.setInitializationFailTimeout(-1);
        pool.setAutoCommit(true);
        return pool;
    }

    static Pair supplied(String name, DataSource dataSource) {
        SourceConfig defaults = SourceConfig.of(name, "", null, null);
        long timeout = defaults.connectionTimeoutMillis();
        Supply clients = new Supply(name, dataSource, null, false, timeout);
        if (!(dataSource instanceof HikariDataSource hikari)) {
            return new Pair(clients, clients, null, defaults.maxPoolSize(), timeout, null);
        }
        HikariDataSource side = new HikariDataSource();
        hikari.copyStateTo(side);
        makeSide(side, name);
        // Until it starts, a pool whose size was not set reports none.
        int capacity = hikari.getMaximumPoolSize() > 0 ? hikari.getMaximumPoolSize() : 10;
        return new Pair(
                clients,
                new Supply(name, side, null, true, timeout),
                null,
                capacity,
                hikari.getConnectionTimeout(),
                null);
    }

    private static void makeSide(HikariDataSource pool, String name) {
        pool.setPoolName("kerf-" + name + "-side");
        pool.setMaximumPoolSize(SIDE_POOL_SIZE);
        pool.setMinimumIdle(0);
        pool.setIdleTimeout(SIDE_IDLE_MILLIS);
        pool.setRegisterMbeans(false);
        pool.setAutoCommit(true);
    }

    private static long orForever(long millis) {
        return millis == 0 ? Integer.MAX_VALUE : millis;
    }

    /** @param borrower whose cancel or timeout ends the wait */
    Connection borrow(@Nullable Borrower borrower) throws SQLException {
        borrowing.incrementAndGet();
        try {
            return connector == null ? borrowPlainly() : borrowThrough(connector, borrower);
        } finally {
            borrowing.decrementAndGet();
        }
    }

    /** Whether a cancel or timeout ends a wait in {@link #borrow}. */
    boolean heedsStops() {
        return connector != null;
    }

    private Connection borrowPlainly() throws SQLException {
        try {
            return dataSource.getConnection();
        } catch (SQLException | RuntimeException e) {
            throw unavailable(e);
        }
    }

    @SuppressWarnings("ReferenceEquality") // a new instance is a new attempt
    private Connection borrowThrough(Connector through, @Nullable Borrower borrower) throws SQLException {
        long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(timeoutMillis);
        SQLException before = through.want();
        while (true) {
            try {
                return dataSource.getConnection();
            } catch (SQLTransientConnectionException notYet) {
                SQLException failure = through.failure();
                if (failure != null && failure != before) {
                    throw unavailable(failure);
                }
                if (System.nanoTime() - deadline > 0) {
                    Throwable cause = notYet.getCause();
                    throw unavailable(
                            "no connection after " + timeoutMillis + " ms"
                                    + (cause == null ? "" : ": " + cause.getMessage()),
                            cause);
                }
                if (borrower != null) {
                    borrower.checkStop();
                }
            } catch (SQLException | RuntimeException e) {
                throw unavailable(e);
            }
        }
    }

    private KerfException unavailable(Exception cause) {
        return unavailable(Objects.requireNonNullElseGet(cause.getMessage(), cause::toString), cause);
    }

    private KerfException unavailable(String reason, @Nullable Throwable cause) {
        return new KerfException(
                ErrorCode.SOURCE_UNAVAILABLE, "Data source " + name + " is unavailable: " + reason, cause);
    }

    /** Null if it takes a connection to tell. */
    @Nullable
    Vendor vendor() {
        return connector == null ? null : connector.vendor();
    }

    /** What the pool is known to run on a new connection. */
    String initSql() {
        return dataSource instanceof HikariDataSource hikari ? String.valueOf(hikari.getConnectionInitSql()) : "";
    }

    /** Whether no one will get its connections once its one user is closed. */
    boolean endsWithUser() {
        return owned && users == 1;
    }

    /** Whether its users together may want more connections than it has. */
    boolean isOverbooked() {
        return overbooked;
    }

    /** Adds a user of so many connections, who has to {@link #release} them. */
    synchronized void claim(int connections) {
        users = users + 1;
        resize(claimed + connections);
    }

    /** The last user closes it. */
    void release(int connections) {
        synchronized (this) {
            users = users - 1;
            if (users > 0) {
                resize(claimed - connections);
                return;
            }
        }
        close();
    }

    /** What finishes on old rules must not starve the new ones, so Kerf's own pool may grow to twice its size meanwhile. */
    private void resize(int wanted) {
        claimed = wanted;
        int limit = size;
        if (owned && size > 0 && dataSource instanceof HikariDataSource hikari) {
            limit = Math.max(size, (int) Math.min(wanted, 2L * size));
            hikari.setMaximumPoolSize(limit);
            HikariPoolMXBean pool = hikari.getHikariPoolMXBean();
            if (pool != null && pool.getTotalConnections() > limit) {
                pool.softEvictConnections();
            }
        }
        overbooked = size > 0 && wanted > limit;
    }

    /** Whether a thread is waiting here, perhaps for a connection that Kerf has parked. */
    boolean isAwaited() {
        return borrowing.get() > 0;
    }

    /** Whether it is the application's, and someone waits there for a connection to come back. */
    boolean isDrained() {
        if (owned || !(dataSource instanceof HikariDataSource hikari)) {
            return false;
        }
        HikariPoolMXBean pool = hikari.getHikariPoolMXBean();
        return pool != null
                && pool.getThreadsAwaitingConnection() > 0
                && pool.getActiveConnections() >= hikari.getMaximumPoolSize();
    }

    /** Whether it is known to have an open connection that nobody has borrowed. */
    boolean hasIdle() {
        HikariPoolMXBean pool = dataSource instanceof HikariDataSource hikari ? hikari.getHikariPoolMXBean() : null;
        return pool != null && pool.getIdleConnections() > 0;
    }

    /** The connection to work with. Kerf resets and judges its own, so HikariCP's proxy would only cost time. */
    Connection usable(Connection borrowed) throws SQLException {
        return connector == null ? borrowed : borrowed.unwrap(Connection.class);
    }

    /** Ends a borrowed connection, so that nobody meets what was left on it. */
    void discard(Connection borrowed) {
        try {
            Connection physical = borrowed.unwrap(Connection.class);
            if (!owned) {
                physical.abort(Runnable::run);
            }
            physical.close();
        } catch (SQLException | RuntimeException e) {
            LOG.debug("Closing a connection to {} failed", name, e);
        }
        try {
            if (dataSource instanceof HikariDataSource hikari) {
                hikari.evictConnection(borrowed);
            } else {
                evictBehindWrapper(borrowed);
                borrowed.close();
            }
        } catch (SQLException | RuntimeException e) {
            LOG.debug("Returning a closed connection to {} failed", name, e);
        }
    }

    /** HikariCP does not know H2's error for a closed connection, and would hand it out again. */
    private void evictBehindWrapper(Connection borrowed) {
        try {
            if (dataSource.isWrapperFor(HikariDataSource.class)) {
                dataSource.unwrap(HikariDataSource.class).evictConnection(borrowed);
            }
        } catch (SQLException | RuntimeException e) {
            LOG.trace("The DataSource of {} cannot be unwrapped", name, e);
        }
    }

    private void close() {
        if (connector != null) {
            connector.close();
        }
        if (owned && dataSource instanceof HikariDataSource hikari) {
            hikari.close();
        }
    }
}
