package io.kerf.engine.source.driver;

import io.kerf.engine.config.SourceConfig;
import io.kerf.engine.result.Vendor;
import io.kerf.engine.source.socket.DriverSockets;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.Objects;
import java.util.Properties;
import java.util.logging.Logger;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Opens connections for one HikariCP pool. After a failure it keeps the pool's thread until someone wants a connection
 * again, in place of HikariCP's backing off for seconds: a dead source is reported at once, and used as soon as it is back.
 */
public final class Connector implements DataSource {
    /** Connector/J would set net_write_timeout around each stream. Kerf sets it once. */
    private static final String STREAM_TIMEOUT = "netTimeoutForStreamingResults";

    private final SourceConfig config;
    private final Drivers.Found driver;
    private final @Nullable Vendor vendor;
    private boolean servesClients;
    private @Nullable SQLException failure;
    private boolean wanted;
    private boolean closed;

    public Connector(SourceConfig config, Drivers.Found driver) {
        this.config = config;
        this.driver = driver;
        this.vendor = vendorOf(driver);
    }

    /**
     * Has its connections wait for an answer in one system call. Call this before the first. Kerf's own work has
     * timeouts on most reads, and would gain nothing.
     */
    public void serveClients() {
        servesClients = true;
    }

    /** Null for a driver that wraps another. */
    @Nullable
    public Vendor vendor() {
        return vendor;
    }

    private static @Nullable Vendor vendorOf(Drivers.Found driver) {
        return switch (driver.driver().getClass().getPackageName()) {
            case "org.mariadb.jdbc" -> Vendor.MARIADB;
            case "com.mysql.cj.jdbc", "com.mysql.jdbc" -> Vendor.CONNECTOR_J;
            case "org.postgresql" -> Vendor.POSTGRESQL;
            case "org.h2" -> Vendor.H2;
            default -> null;
        };
    }

    /** Lets the pool try again, and returns the latest failure so far. */
    public synchronized @Nullable SQLException want() {
        wanted = true;
        notifyAll();
        return failure;
    }

    /** The latest failure. Each is a new instance. */
    public synchronized @Nullable SQLException failure() {
        return failure;
    }

    public synchronized void close() {
        closed = true;
        notifyAll();
    }

    @Override
    public Connection getConnection() throws SQLException {
        Properties properties = new Properties();
        if (driver.url().startsWith("jdbc:mysql:") && !driver.url().contains(STREAM_TIMEOUT)) {
            properties.setProperty(STREAM_TIMEOUT, "0");
        }
        // Connector/J takes only a factory of its own type, and the kernel depends on no driver.
        if (servesClients && (vendor == Vendor.POSTGRESQL || vendor == Vendor.MARIADB)) {
            properties.putAll(DriverSockets.optionFor(config, driver.driver()));
        }
        properties.putAll(config.driverProperties());
        if (config.username() != null) {
            properties.setProperty("user", config.username());
        }
        if (config.password() != null) {
            properties.setProperty("password", config.password());
        }
        while (true) {
            try {
                return prepared(
                        Objects.requireNonNull(driver.driver().connect(driver.url(), properties), "URL not accepted"));
            } catch (SQLException e) {
                // Without the cause, whose message may quote the URL.
                awaitDemand(new SQLException(redacted(e), e.getSQLState(), e.getErrorCode()));
            } catch (RuntimeException e) {
                awaitDemand(new SQLException(redacted(e)));
            }
        }
    }

    private Connection prepared(Connection connection) throws SQLException {
        SourceConfig.Opening opening = config.opening();
        try {
            if (opening != null) {
                opening.prepare(connection);
            }
            return connection;
        } catch (SQLException | RuntimeException e) {
            connection.close();
            throw e;
        }
    }

    private String redacted(Exception e) {
        return config.redact(String.valueOf(e.getMessage()).replace(driver.url(), config.url()));
    }

    private synchronized void awaitDemand(SQLException latest) throws SQLException {
        failure = latest;
        wanted = false;
        try {
            while (!wanted && !closed) {
                wait();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw latest;
        }
        if (closed) {
            throw latest;
        }
    }

    @Override
    public Connection getConnection(String username, String password) throws SQLException {
        return getConnection();
    }

    @Override
    public @Nullable PrintWriter getLogWriter() {
        return null;
    }

    @Override
    public void setLogWriter(PrintWriter out) {}

    @Override
    public void setLoginTimeout(int seconds) {}

    /** Also how long a closing pool waits for a connection that is being opened. */
    @Override
    public int getLoginTimeout() {
        return 1;
    }

    @Override
    public Logger getParentLogger() throws SQLFeatureNotSupportedException {
        throw new SQLFeatureNotSupportedException();
    }

    @Override
    public <T> T unwrap(Class<T> type) throws SQLException {
        throw new SQLFeatureNotSupportedException();
    }

    @Override
    public boolean isWrapperFor(Class<?> type) {
        return false;
    }
}
