package io.kerf.engine;

import io.kerf.api.KerfPlugin;
import io.kerf.api.config.Rule;
import io.kerf.api.config.Tree;
import io.kerf.engine.config.Configuration;
import io.kerf.engine.config.ConfigurationFile;
import io.kerf.engine.config.JavaSettings;
import io.kerf.engine.jdbc.Database;
import io.kerf.engine.plugin.PluginInfo;
import io.kerf.engine.plugin.Plugins;
import io.kerf.engine.session.Origin;
import io.kerf.engine.session.Origin.Loader;
import io.kerf.engine.session.Processes;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Embeds Kerf in an application.
 *
 * <pre>{@code
 * try (KerfDataSource shop = Kerf.builder().configuration(Path.of("shop.yaml")).build()) {
 *     ...
 * }
 * }</pre>
 */
public final class Kerf {
    private Kerf() {}

    public static Builder builder() {
        return new Builder();
    }

    /**
     * Lists the plugins that discovery finds. It needs no configuration and no database.
     *
     * @param directory null for the system property {@code kerf.plugins} or, without it, the installation's
     */
    public static List<InstalledPlugin> plugins(@Nullable Path directory) throws SQLException {
        try (Plugins plugins = Plugins.discover(directory)) {
            return describe(plugins.describe());
        }
    }

    static List<InstalledPlugin> describe(List<PluginInfo> plugins) {
        return plugins.stream()
                .map(plugin -> new InstalledPlugin(
                        plugin.name(),
                        plugin.version(),
                        plugin.origin(),
                        plugin.extensions().stream()
                                .map(extension -> new InstalledPlugin.Extension(extension.kind(), extension.order()))
                                .toList()))
                .toList();
    }

    /** Needs a configuration or at least one data source. Of the calls that give the YAML, or the plugins, the last one counts. */
    public static final class Builder {
        private Loader<Configuration> configuration = () -> Configuration.parse("{}", "the configuration");
        private Loader<Plugins> plugins = () -> Plugins.discover(null);
        private String location = "";
        private boolean service = true;
        private JavaSettings settings = JavaSettings.NONE;
        private final Map<String, DataSource> dataSources = new LinkedHashMap<>();

        private Builder() {}

        /** Takes the configuration from a YAML file. */
        public Builder configuration(Path file) {
            location = "absolutepath:" + file.toAbsolutePath();
            configuration = () -> Configuration.read(file);
            return this;
        }

        /** Takes the configuration of one logical database from a proxy's folder, with what its global file adds. */
        public Builder configuration(Path folder, String databaseName) {
            location = "";
            configuration = () -> ConfigurationFile.read(folder, databaseName);
            return this;
        }

        /** Takes the configuration from what follows {@code jdbc:kerf:} in a URL, such as {@code classpath:shop.yaml}. */
        public Builder location(String location) {
            this.location = Objects.requireNonNull(location, "location");
            configuration = () -> Configuration.load(location);
            return this;
        }

        /** Takes the configuration from YAML text. */
        public Builder yaml(String text) {
            Objects.requireNonNull(text, "text");
            location = "";
            configuration = () -> Configuration.parse(text, "the configuration");
            return this;
        }

        /** Adds rules that are written in Java, as they are now. They join those of the YAML, also at each reload. */
        public Builder rules(Rule... rules) {
            for (Rule rule : rules) {
                settings = settings.and(rule.settings());
            }
            return this;
        }

        /** Adds one of the {@code props}, which the YAML must then leave out. */
        public Builder property(String key, Object value) {
            return setting("props", new Tree().put(key, value));
        }

        /** Adds another top-level key, such as {@code databaseName}. The value is one that a {@link Tree} takes. */
        public Builder setting(String key, Object value) {
            return rules(() -> new Tree().put(key, value));
        }

        /** Installs exactly these plugins, and discovers none. */
        public Builder plugins(KerfPlugin... chosen) {
            return plugins(List.of(chosen));
        }

        /** Installs exactly these plugins, and discovers none. */
        public Builder plugins(List<? extends KerfPlugin> chosen) {
            List<KerfPlugin> copy = List.copyOf(chosen);
            plugins = () -> Plugins.of(copy);
            return this;
        }

        /** Discovers plugins in this directory, as well as on the class or module path. */
        public Builder pluginDirectory(Path directory) {
            Objects.requireNonNull(directory, "directory");
            plugins = () -> Plugins.discover(directory);
            return this;
        }

        /** Adds a source that the application pools and closes itself. Rules refer to it by the name. */
        public Builder dataSource(String name, DataSource dataSource) {
            Objects.requireNonNull(dataSource, "dataSource");
            if (dataSources.putIfAbsent(Objects.requireNonNull(name, "name"), dataSource) != null) {
                throw new IllegalArgumentException("There is already a data source named " + name);
            }
            return this;
        }

        /** For a tool that may run beside a service with the same configuration: the plugins then open no port. */
        public Builder forOneTask() {
            service = false;
            return this;
        }

        /** Starts a Kerf that shares nothing with any other. The caller closes it. */
        public KerfDataSource build() throws SQLException {
            Loader<Configuration> file = configuration;
            JavaSettings added = settings;
            Origin origin = new Origin(() -> file.load().with(added), plugins, new LinkedHashMap<>(dataSources));
            return new KerfDataSource(new Database(origin, KerfDriver.PREFIX + location, new Processes(service)));
        }
    }
}
