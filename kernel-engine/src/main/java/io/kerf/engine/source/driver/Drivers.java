package io.kerf.engine.source.driver;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.engine.config.SourceConfig;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds a source's JDBC driver, which HikariCP cannot do across class loaders. */
public final class Drivers {
    private static final Logger LOG = LoggerFactory.getLogger(Drivers.class);
    private static final String MYSQL = "jdbc:mysql:";
    private static final Set<String> MYSQL_CLASSES = Set.of("com.mysql.cj.jdbc.Driver", "com.mysql.jdbc.Driver");

    /** A driver, and the URL as it wants it. */
    public record Found(Driver driver, String url) {}

    private Drivers() {}

    public static Found find(SourceConfig config) throws SQLException {
        String named = config.driverClassName();
        String url = config.url();
        Driver driver = named == null ? null : instantiate(config, named);
        if (driver != null) {
            if (accepts(driver, url)) {
                return new Found(driver, url);
            }
            if (url.startsWith(MYSQL) && accepts(driver, asMariaDb(url))) {
                return new Found(driver, asMariaDb(url));
            }
            throw error(config, "the driver " + named + " does not accept the URL " + config.safeUrl());
        }
        if (named == null || MYSQL_CLASSES.contains(named)) {
            List<Driver> present = present();
            for (String spelling : url.startsWith(MYSQL) ? List.of(url, asMariaDb(url)) : List.of(url)) {
                for (Driver candidate : present) {
                    if (accepts(candidate, spelling)) {
                        return new Found(candidate, spelling);
                    }
                }
            }
        }
        throw error(
                config,
                (named == null ? "no JDBC driver accepts " + config.safeUrl() : "the driver " + named + " is missing")
                        + ". Put the driver's jar on the class path, in lib/, or in KERF_CLASSPATH");
    }

    /** The MariaDB driver speaks to MySQL too. It knows TLS options by the same names, but for the values of one. */
    private static String asMariaDb(String url) {
        return "jdbc:mariadb:"
                + url.substring(MYSQL.length())
                        .replaceAll("(?i)(?<=[?&]sslMode=)DISABLED\\b", "disable")
                        .replaceAll("(?i)(?<=[?&]sslMode=)REQUIRED\\b", "trust")
                        .replaceAll("(?i)(?<=[?&]sslMode=)VERIFY_CA\\b", "verify-ca")
                        .replaceAll("(?i)(?<=[?&]sslMode=)VERIFY_IDENTITY\\b", "verify-full");
    }

    private static boolean accepts(Driver driver, String url) {
        try {
            return driver.acceptsURL(url);
        } catch (SQLException e) {
            return false;
        }
    }

    private static @Nullable Driver instantiate(SourceConfig config, String name) throws SQLException {
        for (ClassLoader loader : loaders()) {
            try {
                Class<? extends Driver> type =
                        Class.forName(name, false, loader).asSubclass(Driver.class);
                // A named module need not export its driver, but it provides it.
                for (Driver driver : present()) {
                    if (type.isInstance(driver)) {
                        return driver;
                    }
                }
                return type.getConstructor().newInstance();
            } catch (ClassNotFoundException e) {
                LOG.trace("{} does not have {}", loader, name);
            } catch (ReflectiveOperationException | ClassCastException | LinkageError e) {
                throw error(config, name + " cannot be used as a JDBC driver: " + e);
            }
        }
        return null;
    }

    private static List<Driver> present() throws SQLException {
        List<Driver> drivers = new ArrayList<>(DriverManager.drivers().toList());
        try {
            for (ClassLoader loader : loaders()) {
                ServiceLoader.load(Driver.class, loader).forEach(drivers::add);
            }
        } catch (ServiceConfigurationError e) {
            if (drivers.isEmpty()) {
                throw new KerfException(ErrorCode.BAD_CONFIGURATION, "A JDBC driver cannot be loaded: " + e, e);
            }
        }
        return drivers;
    }

    /** A class of the driver behind a connection, which a pool may have wrapped. */
    public static Class<?> type(Connection connection, String name) throws SQLException, ClassNotFoundException {
        List<ClassLoader> loaders = new ArrayList<>(loaders());
        loaders.add(0, connection.unwrap(Connection.class).getClass().getClassLoader());
        for (ClassLoader loader : loaders) {
            try {
                Class<?> type = Class.forName(name, false, loader);
                if (type.isInterface() || connection.isWrapperFor(type)) {
                    return type;
                }
            } catch (ClassNotFoundException e) {
                LOG.trace("{} does not have {}", loader, name);
            }
        }
        throw new ClassNotFoundException(name);
    }

    private static List<ClassLoader> loaders() {
        return Stream.of(Thread.currentThread().getContextClassLoader(), Drivers.class.getClassLoader())
                .filter(Objects::nonNull)
                .distinct()
                .toList();
    }

    private static KerfException error(SourceConfig config, String problem) {
        return new KerfException(ErrorCode.BAD_CONFIGURATION, "Data source " + config.name() + ": " + problem);
    }
}
