package io.kerf.engine;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.engine.jdbc.Version;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.DriverPropertyInfo;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * The driver for {@code jdbc:kerf:FILE}, {@code jdbc:kerf:absolutepath:FILE} and {@code jdbc:kerf:classpath:FILE}.
 *
 * <p>The first connection to a URL starts a Kerf, which all later ones share. It runs until the driver is deregistered
 * from {@link DriverManager}, and does not keep the JVM alive. User and password are ignored.
 */
public final class KerfDriver implements Driver {
    static final String PREFIX = "jdbc:kerf:";

    /** Static, since pools and frameworks each make a driver object of their own. */
    private static final ConcurrentMap<String, Instance> INSTANCES = new ConcurrentHashMap<>();

    static {
        try {
            DriverManager.registerDriver(new KerfDriver(), KerfDriver::closeAll);
        } catch (SQLException e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    /** For {@link java.util.ServiceLoader} and connection pools. */
    public KerfDriver() {}

    /** The Kerf of one URL. A slow start holds up only those who want the same URL. */
    private static final class Instance {
        private volatile @Nullable KerfDataSource started;
        private boolean retired;

        /** Null if this instance has been given up. */
        synchronized @Nullable KerfDataSource start(String url) throws SQLException {
            if (started == null && !retired) {
                try {
                    started = Kerf.builder()
                            .location(url.substring(PREFIX.length()))
                            .build();
                } finally {
                    if (started == null) {
                        retire(url);
                    }
                }
            }
            return started;
        }

        synchronized void retire(String url) {
            retired = true;
            INSTANCES.remove(url, this);
            try (KerfDataSource running = started) {
                started = null;
            }
        }
    }

    private static void closeAll() {
        INSTANCES.forEach((url, instance) -> instance.retire(url));
    }

    @Override
    public @Nullable Connection connect(@Nullable String url, @Nullable Properties ignored) throws SQLException {
        Instance known = INSTANCES.get(required(url));
        KerfDataSource kerf = known == null ? null : known.started;
        if (kerf == null && !acceptsURL(url)) {
            return null;
        }
        while (kerf == null) {
            kerf = INSTANCES
                    .computeIfAbsent(required(url), key -> new Instance())
                    .start(required(url));
        }
        return kerf.getConnection();
    }

    private static String required(@Nullable String url) throws SQLException {
        if (url == null) {
            throw new KerfException(ErrorCode.BAD_ARGUMENT, "The URL is null");
        }
        return url;
    }

    @Override
    public boolean acceptsURL(@Nullable String url) throws SQLException {
        return required(url).startsWith(PREFIX);
    }

    @Override
    public DriverPropertyInfo[] getPropertyInfo(@Nullable String url, @Nullable Properties properties) {
        return new DriverPropertyInfo[0];
    }

    @Override
    public int getMajorVersion() {
        return Version.CURRENT.major();
    }

    @Override
    public int getMinorVersion() {
        return Version.CURRENT.minor();
    }

    @Override
    public boolean jdbcCompliant() {
        return false;
    }

    @Override
    public Logger getParentLogger() throws SQLFeatureNotSupportedException {
        throw new SQLFeatureNotSupportedException("Kerf logs through SLF4J");
    }
}
