package io.kerf.proxy.config;

import io.kerf.api.config.Setting;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.config.Configuration;
import io.kerf.engine.config.ConfigurationFile;
import io.kerf.engine.config.SourceConfig;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * What a file or a folder says of a proxy as a whole. Reading it touches no database.
 *
 * @param databases the file of each logical database, by its name
 * @param statedVersion what to tell MySQL clients in place of the servers' version
 */
public record ProxyConfiguration(
        Map<String, ConfigurationFile> databases,
        Dialect dialect,
        Authority authority,
        ProxyOptions options,
        Optional<String> statedVersion) {
    private static final List<String> RESERVED =
            List.of("information_schema", "performance_schema", "mysql", "sys", "pg_catalog");

    public static ProxyConfiguration read(Path fileOrFolder) throws KerfException {
        Map<String, ConfigurationFile> databases = new LinkedHashMap<>();
        List<Configuration> all = new ArrayList<>();
        for (ConfigurationFile file : ConfigurationFile.at(fileOrFolder)) {
            Configuration configuration = file.read();
            configuration.supply(List.of());
            requireFreeName(configuration, databases);
            databases.put(configuration.databaseName(), file);
            all.add(configuration);
        }
        Configuration first = all.get(0);
        Dialect dialect = dialect(first, first.sources().get(0));
        for (Configuration each : all) {
            requireDialect(each, dialect);
        }
        Path folder = Objects.requireNonNull(databases.get(first.databaseName()))
                .file()
                .toAbsolutePath()
                .resolveSibling("");
        return new ProxyConfiguration(
                Collections.unmodifiableMap(databases),
                dialect,
                Authority.read(first.global("authority"), List.copyOf(databases.keySet())),
                ProxyOptions.read(first.props(), folder),
                dialect == Dialect.MYSQL
                        ? first.props().get("proxy-mysql-default-version").optionalText()
                        : Optional.empty());
    }

    private static void requireFreeName(Configuration configuration, Map<String, ConfigurationFile> taken)
            throws KerfException {
        String name = configuration.databaseName();
        Setting place =
                configuration.global(configuration.global("schemaName").isPresent() ? "schemaName" : "databaseName");
        if (name.isBlank() || RESERVED.contains(name.toLowerCase(Locale.ROOT))) {
            throw place.error("a logical database cannot be named '" + name + "'");
        }
        for (Map.Entry<String, ConfigurationFile> other : taken.entrySet()) {
            if (other.getKey().equalsIgnoreCase(name)) {
                throw place.error(other.getValue().file() + " has this name too");
            }
        }
    }

    /** Throws unless all of a database's sources, and the protocol that it states, are of the dialect. */
    public static void requireDialect(Configuration configuration, Dialect dialect) throws KerfException {
        for (SourceConfig source : configuration.sources()) {
            Dialect own = dialect(configuration, source);
            if (own != dialect) {
                throw place(configuration, source)
                        .error("is " + name(own) + ", but the first data source is " + name(dialect)
                                + "; a proxy speaks one protocol, so run one for each kind of database");
            }
        }
        Setting protocol = configuration.props().get("proxy-frontend-database-protocol-type");
        String stated = protocol.optionalText().orElse("").strip().replaceFirst("(?i)^MariaDB$", "MySQL");
        if (!stated.isEmpty() && !stated.equalsIgnoreCase(name(dialect))) {
            throw protocol.error("the data sources are " + name(dialect)
                    + ", and Kerf does not translate between dialects; remove this key");
        }
    }

    private static Dialect dialect(Configuration configuration, SourceConfig source) throws KerfException {
        Dialect dialect = source.dialect();
        if (dialect == null || dialect == Dialect.H2) {
            throw place(configuration, source)
                    .error((dialect == null ? "" : "H2 works with the driver only: ")
                            + "the proxy needs a URL that starts with jdbc:mysql:, jdbc:mariadb: or jdbc:postgresql:");
        }
        return dialect;
    }

    private static Setting place(Configuration configuration, SourceConfig source) throws KerfException {
        return configuration.global("dataSources").get(source.name());
    }

    private static String name(Dialect dialect) {
        return dialect == Dialect.MYSQL ? "MySQL" : "PostgreSQL";
    }
}
