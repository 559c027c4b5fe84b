package io.kerf.engine.config;

import io.kerf.api.config.Setting;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How to reach one data source.
 *
 * @param poolProperties other HikariCP bean properties
 * @param driverProperties passed to the JDBC driver
 * @param opening runs on each new connection, before the pool has it
 */
public record SourceConfig(
        String name,
        String url,
        @Nullable String driverClassName,
        @Nullable String username,
        @Nullable String password,
        int maxPoolSize,
        int minIdle,
        long connectionTimeoutMillis,
        long idleTimeoutMillis,
        long maxLifetimeMillis,
        Map<String, String> poolProperties,
        Map<String, String> driverProperties,
        @Nullable Opening opening) {
    /** What the proxy does to a driver that no option of it can. */
    public interface Opening {
        void prepare(Connection connection) throws SQLException;
    }

    static final int MAX_POOL_SIZE = 50;
    static final int MIN_IDLE = 1;
    static final long CONNECTION_TIMEOUT = 30_000;
    static final long IDLE_TIMEOUT = 60_000;
    static final long MAX_LIFETIME = 2_100_000;

    public SourceConfig {
        poolProperties = Map.copyOf(poolProperties);
        driverProperties = Map.copyOf(driverProperties);
    }

    /** A source with the default pool. */
    public static SourceConfig of(String name, String url, @Nullable String username, @Nullable String password) {
        return new SourceConfig(
                name,
                url,
                null,
                username,
                password,
                MAX_POOL_SIZE,
                MIN_IDLE,
                CONNECTION_TIMEOUT,
                IDLE_TIMEOUT,
                MAX_LIFETIME,
                Map.of(),
                Map.of(),
                null);
    }

    /** Reads what a plugin has found in the configuration, as an entry of {@code dataSources}. */
    public static SourceConfig read(String name, Setting entry) throws KerfException {
        return SourceReader.read(name, (Place) entry);
    }

    /** What the URL says of its dialect, if anything. */
    public @Nullable Dialect dialect() {
        if (url.startsWith("jdbc:mysql:") || url.startsWith("jdbc:mariadb:")) {
            return Dialect.MYSQL;
        }
        if (url.startsWith("jdbc:postgresql:")) {
            return Dialect.POSTGRESQL;
        }
        return url.startsWith("jdbc:h2:") ? Dialect.H2 : null;
    }

    /** The same source, with other options. */
    public SourceConfig with(String otherUrl, Map<String, String> ofPool, Map<String, String> ofDriver) {
        return with(otherUrl, ofPool, ofDriver, opening);
    }

    public SourceConfig with(
            String otherUrl,
            Map<String, String> ofPool,
            Map<String, String> ofDriver,
            @Nullable Opening ofConnections) {
        return new SourceConfig(
                name,
                otherUrl,
                driverClassName,
                username,
                password,
                maxPoolSize,
                minIdle,
                connectionTimeoutMillis,
                idleTimeoutMillis,
                maxLifetimeMillis,
                ofPool,
                ofDriver,
                ofConnections);
    }

    /** The URL without its options and user information, where passwords may be. For messages. */
    public String safeUrl() {
        return Secrets.safeUrl(url);
    }

    /** A driver's message without this source's URL options and passwords, which drivers like to quote. */
    public String redact(String message) {
        return Secrets.redact(message, this);
    }

    @Override
    public String toString() {
        return name + " (" + safeUrl() + ")";
    }
}
