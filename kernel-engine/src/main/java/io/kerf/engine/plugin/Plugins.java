package io.kerf.engine.plugin;

import io.kerf.api.KerfPlugin;
import io.kerf.api.config.Settings;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.ResultMerger;
import io.kerf.api.schema.Catalog;
import io.kerf.engine.config.Configuration;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The plugins of one Kerf, with their class loaders. */
public final class Plugins implements AutoCloseable {
    private static final String DIRECTORY_PROPERTY = "kerf.plugins";

    private final List<Found> found;
    private final List<ClassLoader> loaders;
    private final @Nullable PluginDirectory directory;

    private Plugins(Collection<Found> found, ClassLoader application, @Nullable PluginDirectory directory) {
        this.found = List.copyOf(found);
        this.loaders = Stream.concat(Stream.of(application), found.stream().map(Found::loader))
                .distinct()
                .toList();
        this.directory = directory;
    }

    /**
     * Finds the plugins on the class or module path, and in a directory. One that is in both is an error if the
     * directory was named; the installation's directory gives way to the path.
     *
     * @param directory null for the system property {@code kerf.plugins}, or else the installation's
     */
    public static Plugins discover(@Nullable Path directory) throws KerfException {
        ClassLoader application = application();
        Map<String, Found> found = new TreeMap<>();
        try {
            for (KerfPlugin plugin : ServiceLoader.load(KerfPlugin.class, application)) {
                add(Found.of(plugin), found);
            }
        } catch (ServiceConfigurationError | LinkageError e) {
            throw Found.bad("A plugin on the class or module path cannot be loaded", e.toString(), e);
        }
        String property = System.getProperty(DIRECTORY_PROPERTY, "");
        Path named = directory != null || property.isEmpty() ? directory : Path.of(property);
        if (named != null && !Files.isDirectory(named)) {
            throw Found.bad(named.toAbsolutePath(), "no such plugin directory");
        }
        Path folder = named != null ? named : installed().orElse(null);
        if (folder == null) {
            return new Plugins(found.values(), application, null);
        }
        PluginDirectory jars = new PluginDirectory(folder, application);
        try {
            List<Found> all = new ArrayList<>(found.values());
            all.addAll(jars.load(found, named == null));
            return new Plugins(all, application, jars);
        } catch (KerfException | RuntimeException e) {
            jars.close();
            throw e;
        }
    }

    /** Exactly these plugins. */
    public static Plugins of(List<KerfPlugin> plugins) throws KerfException {
        Map<String, Found> found = new LinkedHashMap<>();
        for (KerfPlugin plugin : plugins) {
            add(Found.of(plugin), found);
        }
        return new Plugins(found.values(), application(), null);
    }

    /** Lets each plugin read its settings, and puts their extensions in order. */
    public Extensions install(Settings settings, Catalog catalog, List<ResultMerger> kernelMergers)
            throws SQLException {
        return install(settings, catalog, kernelMergers, Lasting.none());
    }

    /** The same, for a database that can be reloaded. */
    public Extensions install(Settings settings, Catalog catalog, List<ResultMerger> kernelMergers, Lasting lasting)
            throws SQLException {
        return install(settings, catalog, kernelMergers, lasting, false);
    }

    /** Lists the plugins with the extensions that they register when there is no rule. It needs no database. */
    public List<PluginInfo> describe() throws SQLException {
        Configuration empty = Configuration.parse("", "(no configuration)");
        empty.supply(List.of("none"));
        Catalog none = (Catalog) Proxy.newProxyInstance(
                Catalog.class.getClassLoader(), new Class<?>[] {Catalog.class}, (proxy, method, arguments) -> {
                    if (method.getName().equals("sources")) {
                        return empty.dataSources();
                    }
                    throw new KerfException(ErrorCode.BAD_CONFIGURATION, "There is no database");
                });
        try (Extensions extensions = install(empty, none, List.of(), Lasting.none(), true)) {
            return extensions.plugins();
        }
    }

    /** Closes the jars. Close the {@link Extensions} first. */
    @Override
    public void close() {
        if (directory != null) {
            directory.close();
        }
    }

    private Extensions install(
            Settings settings, Catalog catalog, List<ResultMerger> kernelMergers, Lasting lasting, boolean onlyListing)
            throws SQLException {
        Installation installation =
                new Installation(settings, catalog, new Services(loaders), kernelMergers, lasting, new Blame(found));
        try {
            installation.declareGroups(found);
            for (Found plugin : found) {
                try {
                    installation.install(plugin);
                } catch (KerfException e) {
                    // A plugin that cannot do without its rule is still listed.
                    if (!onlyListing || e.code() != ErrorCode.BAD_CONFIGURATION) {
                        throw e;
                    }
                }
            }
            return installation.finish();
        } catch (SQLException | RuntimeException e) {
            installation.abandon();
            throw e;
        }
    }

    private static void add(Found plugin, Map<String, Found> found) throws KerfException {
        Found first = found.put(plugin.name(), plugin);
        if (first != null) {
            throw Found.twice(plugin.name(), first.origin(), plugin.origin());
        }
    }

    /** The folder {@code plugins} beside the {@code lib} that holds the kernel. Never the working directory. */
    private static Optional<Path> installed() {
        return Found.file(Plugins.class)
                .map(Path::getParent)
                .filter(lib -> lib.endsWith("lib"))
                .map(lib -> lib.resolveSibling("plugins"))
                .filter(Files::isDirectory);
    }

    /** The thread's loader, where a container keeps the application, if it shares this kernel's API. */
    private static ClassLoader application() {
        ClassLoader context = Thread.currentThread().getContextClassLoader();
        return context != null && Services.sees(context, KerfPlugin.class) ? context : Plugins.class.getClassLoader();
    }
}
