package io.kerf.proxy.access;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.access.Rights;
import io.kerf.engine.config.Configuration;
import io.kerf.engine.config.ConfigurationFile;
import io.kerf.engine.jdbc.Database;
import io.kerf.engine.plugin.Plugins;
import io.kerf.engine.session.Caller;
import io.kerf.engine.session.Origin;
import io.kerf.engine.session.Processes;
import io.kerf.engine.session.Session;
import io.kerf.proxy.config.Authority;
import io.kerf.proxy.config.PostgresSources;
import io.kerf.proxy.config.ProxyConfiguration;
import io.kerf.proxy.config.ProxyOptions;
import io.kerf.proxy.config.User;
import io.kerf.proxy.mysql.driver.DriverOptions;
import io.kerf.proxy.postgres.dates.Zones;
import io.kerf.proxy.postgres.order.DriverParts;
import java.net.InetAddress;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The logical databases of one proxy, and its users. Safe for many threads. */
public final class Databases implements AutoCloseable {
    private final ProxyConfiguration configuration;
    private final Processes processes = new Processes();
    private final Map<String, Database> byName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final ServerVersion version;
    private final PostgresSources postgres = new PostgresSources();
    private volatile Authority authority;

    private Databases(ProxyConfiguration configuration) {
        this.configuration = configuration;
        authority = configuration.authority();
        version = new ServerVersion(byName.values(), configuration.dialect());
    }

    /** Starts while sources are down. The plugin directory is null for the installation's. */
    public static Databases open(Path fileOrFolder, @Nullable Path pluginDirectory) throws SQLException {
        Databases databases = new Databases(ProxyConfiguration.read(fileOrFolder));
        try {
            if (databases.dialect() == Dialect.POSTGRESQL) {
                DriverParts.require();
            }
            for (Map.Entry<String, ConfigurationFile> entry :
                    databases.configuration.databases().entrySet()) {
                databases.add(entry.getKey(), entry.getValue(), pluginDirectory);
            }
            return databases;
        } catch (SQLException | RuntimeException e) {
            databases.close();
            throw e;
        }
    }

    private void add(String name, ConfigurationFile file, @Nullable Path pluginDirectory) throws SQLException {
        // A mistake among the users fails a RELOAD, and a RELOAD that fails leaves the users as they were.
        AtomicReference<Authority> users = new AtomicReference<>(authority);
        Origin.Loader<Configuration> loader = () -> {
            Configuration read = read(file);
            users.set(Authority.read(
                    read.global("authority"),
                    List.copyOf(configuration.databases().keySet())));
            return read;
        };
        Origin origin = new Origin(
                loader,
                () -> Plugins.discover(pluginDirectory),
                Map.of(),
                () -> authority = Objects.requireNonNull(users.get()));
        byName.put(name, new Database(origin, "jdbc:kerf:" + name, processes));
    }

    private Configuration read(ConfigurationFile file) throws SQLException {
        Configuration read = file.read();
        ProxyConfiguration.requireDialect(read, dialect());
        read.adjustSources(dialect() == Dialect.MYSQL ? DriverOptions::apply : postgres::adjust);
        return read;
    }

    public Zones zones() {
        return postgres.zones();
    }

    public ProxyOptions options() {
        return configuration.options();
    }

    /** MYSQL or POSTGRESQL. */
    public Dialect dialect() {
        return configuration.dialect();
    }

    /** As {@code @@version} or {@code server_version} gives it. The first call may wait up to three seconds. */
    public String serverVersion() {
        return configuration.statedVersion().orElseGet(version::get);
    }

    /** Null if no user of this name may connect from there. */
    public @Nullable User user(String name, InetAddress from) {
        return authority.user(name, from);
    }

    /** The logical databases that a user may use, which may be none. */
    public List<String> names(User user) {
        return user.databases();
    }

    public long nextId() {
        return processes.nextId();
    }

    /** Touches no source. Throws the dialect's own error for a database that is unknown or not permitted. */
    public Session connect(long id, User user, InetAddress from, String database, Runnable disconnect)
            throws SQLException {
        // A client that changes its database may have lost rights since it logged in. It gains none, as it has not
        // shown the present password.
        User now = authority.user(user.name(), from);
        Rights rights = now == null
                ? new Rights(false, List.of())
                : new Rights(
                        now.admin() && user.admin(),
                        now.databases().stream()
                                .filter(user.databases()::contains)
                                .toList());
        Database found = byName.get(database);
        // Who may not use every database does not learn which others exist.
        boolean permitted = found == null
                ? rights.databases().size() == byName.size()
                : rights.databases().stream().anyMatch(database::equalsIgnoreCase);
        boolean mysql = dialect() == Dialect.MYSQL;
        if (!permitted) {
            throw mysql
                    ? new SQLException(
                            "Access denied for user '%s'@'%s' to database '%s'"
                                    .formatted(user.name(), user.host(), database),
                            "42000",
                            1044)
                    : new SQLException("permission denied for database \"" + database + "\"", "42501");
        }
        if (found == null) {
            throw mysql
                    ? new SQLException("Unknown database '" + database + "'", "42000", 1049)
                    : new SQLException("database \"" + database + "\" does not exist", "3D000");
        }

        return found.open(new Caller(id, user.name(), from.getHostAddress(), rights, disconnect));
    }

    @Override
    public void close() {
        byName.values().forEach(Database::close);
    }
}
