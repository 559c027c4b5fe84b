package io.kerf.engine.plugin;

import io.kerf.api.KerfPlugin;
import io.kerf.api.error.KerfException;
import java.io.IOException;
import java.lang.module.FindException;
import java.lang.module.ResolutionException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.jar.JarFile;
import org.jspecify.annotations.Nullable;
import org.pf4j.DefaultPluginManager;
import org.pf4j.DependencyResolver;
import org.pf4j.JarPluginLoader;
import org.pf4j.JarPluginRepository;
import org.pf4j.ManifestPluginDescriptorFinder;
import org.pf4j.PluginDependency;
import org.pf4j.PluginDescriptor;
import org.pf4j.PluginDescriptorFinder;
import org.pf4j.PluginLoader;
import org.pf4j.PluginRepository;
import org.pf4j.PluginRuntimeException;
import org.pf4j.PluginWrapper;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The jars of one directory. PF4J finds them, orders them and gives them class loaders. Where it would log a bad jar and
 * go on, this stops start-up and names the jar.
 */
final class PluginDirectory extends DefaultPluginManager implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PluginDirectory.class);

    private record Jar(
            Path path, PluginDescriptor descriptor, List<Path> withLibraries, JarClasses classes, boolean modular) {}

    private final ClassLoader application;
    private final Map<String, Jar> jars = new LinkedHashMap<>();
    private final Map<String, ModuleLayer> layers = new HashMap<>();

    PluginDirectory(Path directory, ClassLoader application) {
        super(directory);
        this.application = application;
    }

    /**
     * Loads every jar, and returns the plugins with each after those that it depends on.
     *
     * @param onPath the plugins of the class or module path
     * @param yields whether a jar gives way to the same plugin on the path, rather than being an error
     */
    List<Found> load(Map<String, Found> onPath, boolean yields) throws KerfException {
        for (Path path : jarsIn(getPluginsRoot())) {
            Jar jar = open(path);
            String id = jar.descriptor().getPluginId();
            Found rival = onPath.get(id);
            if (rival != null && !yields) {
                throw Found.twice(id, rival.origin(), path);
            }
            Jar first = rival == null ? jars.put(id, jar) : null;
            if (first != null) {
                throw Found.twice(id, first.path(), path);
            }
        }
        for (Jar jar : jars.values()) {
            ApiVersion.check(jar.path(), jar.descriptor().getRequires());
            checkDependencies(jar, onPath);
            PluginWrapper loaded = loadPluginFromPath(jar.path());
            // The parent loader serves a dependency that is on the path, and PF4J need not know of it.
            loaded.getDescriptor().getDependencies().removeIf(needed -> !jars.containsKey(needed.getPluginId()));
        }
        try {
            resolvePlugins();
        } catch (DependencyResolver.CyclicDependencyException e) {
            List<Path> suspects = jars.values().stream()
                    .filter(jar -> !jar.descriptor().getDependencies().isEmpty())
                    .map(Jar::path)
                    .toList();
            throw Found.bad(getPluginsRoot(), "Plugin-Dependencies form a cycle among " + suspects, e);
        } catch (PluginRuntimeException e) {
            throw Found.bad(getPluginsRoot(), String.valueOf(e.getMessage()), e);
        }
        Map<String, Found> found = new LinkedHashMap<>();
        for (String id : jars.keySet()) {
            instantiate(id, new HashSet<>(), found);
        }
        return List.copyOf(found.values());
    }

    @Override
    public void close() {
        for (ClassLoader loader : getPluginClassLoaders().values()) {
            try {
                ((JarLoader) loader).close();
            } catch (IOException e) {
                LOG.warn("Cannot close a plugin's jar in {}", getPluginsRoot(), e);
            }
        }
    }

    private static List<Path> jarsIn(Path folder) throws KerfException {
        if (Files.exists(folder) && !Files.isReadable(folder)) {
            throw Found.bad(folder, "permission denied");
        }
        return new JarPluginRepository(folder)
                .getPluginPaths().stream()
                        .filter(path -> !path.getFileName().toString().startsWith("."))
                        .sorted()
                        .toList();
    }

    private Jar open(Path path) throws KerfException {
        JarClasses classes = new JarClasses();
        boolean modular = read(path, classes);
        PluginDescriptor descriptor;
        try {
            descriptor = getPluginDescriptorFinder().find(path);
            validatePluginDescriptor(descriptor);
        } catch (RuntimeException e) {
            throw Found.bad(
                    path,
                    "not a plugin: its manifest needs Plugin-Id and Plugin-Version. A plugin's own library goes in the"
                            + " folder ID.lib beside it, and a JDBC driver on the class path",
                    e);
        }
        List<Path> withLibraries = new ArrayList<>(List.of(path));
        for (Path library : jarsIn(getPluginsRoot().resolve(descriptor.getPluginId() + ".lib"))) {
            read(library, classes);
            withLibraries.add(library);
        }
        return new Jar(path, descriptor, withLibraries, classes, modular);
    }

    /** Returns whether it has a module-info. Also proves that the jar can be read, which a class loader would not report. */
    private static boolean read(Path path, JarClasses classes) throws KerfException {
        try (JarFile jar = new JarFile(path.toFile(), false, JarFile.OPEN_READ, Runtime.version())) {
            classes.add(path);
            return jar.getJarEntry("module-info.class") != null;
        } catch (IOException e) {
            throw Found.bad(path, "not a readable jar (" + e.getMessage() + "); replace or remove it", e);
        }
    }

    private void checkDependencies(Jar jar, Map<String, Found> onPath) throws KerfException {
        for (PluginDependency needed : jar.descriptor().getDependencies()) {
            String id = needed.getPluginId();
            Jar beside = jars.get(id);
            Found outside = onPath.get(id);
            String version =
                    beside != null ? beside.descriptor().getVersion() : outside != null ? outside.version() : null;
            String range = needed.getPluginVersionSupport();
            if (version == null) {
                if (!needed.isOptional()) {
                    throw Found.bad(jar.path(), "needs the plugin '" + id + "'; add its jar, or remove this one");
                }
            } else if (!version.equals(Found.UNKNOWN) && !ApiVersion.satisfies(jar.path(), version, range)) {
                throw Found.bad(
                        jar.path(),
                        "needs version " + range + " of the plugin '" + id + "', and " + version + " is installed");
            }
        }
    }

    private void instantiate(String id, Set<String> waiting, Map<String, Found> found) throws KerfException {
        Jar jar = jars.get(id);
        if (jar == null || found.containsKey(id)) {
            return;
        }
        if (!waiting.add(id)) {
            throw Found.bad(jar.path(), "its optional Plugin-Dependencies form a cycle among " + waiting);
        }
        List<ModuleLayer> parents = new ArrayList<>();
        for (PluginDependency needed : jar.descriptor().getDependencies()) {
            instantiate(needed.getPluginId(), waiting, found);
            Optional.ofNullable(layers.get(needed.getPluginId())).ifPresent(parents::add);
        }
        JarLoader loader = (JarLoader) getPluginClassLoader(id);
        ModuleLayer kernel = PluginDirectory.class.getModule().getLayer();
        try {
            if (kernel != null && jar.modular()) {
                parents.add(kernel);
                layers.put(id, loader.defineLayer(parents));
            }
            String version = jar.descriptor().getVersion();
            found.put(id, new Found(id, version, jar.path().toString(), loader, provider(jar, loader)));
        } catch (FindException | ResolutionException | LayerInstantiationException e) {
            throw Found.bad(
                    jar.path(),
                    e.getMessage() + "; check its module-info, its Plugin-Dependencies and the folder " + id + ".lib",
                    e);
        } catch (ServiceConfigurationError | LinkageError | RuntimeException e) {
            throw Found.bad(jar.path(), "cannot be loaded: " + (e.getCause() == null ? e : e.getCause()), e);
        }
    }

    private static @Nullable KerfPlugin provider(Jar jar, JarLoader loader) throws KerfException {
        List<KerfPlugin> own = ServiceLoader.load(KerfPlugin.class, loader).stream()
                .filter(provider -> loader.equals(provider.type().getClassLoader()))
                .map(ServiceLoader.Provider::get)
                .toList();
        if (own.isEmpty() && !jar.descriptor().getDependencies().isEmpty()) {
            return null;
        }
        if (own.size() != 1) {
            throw Found.bad(
                    jar.path(),
                    "provides " + own.size() + " KerfPlugins; name exactly one in META-INF/services/"
                            + KerfPlugin.class.getName() + ", and in its module-info if it has one");
        }
        String id = jar.descriptor().getPluginId();
        if (!id.equals(own.get(0).name())) {
            throw Found.bad(
                    jar.path(),
                    "its Plugin-Id is '" + id + "' and its name() is '"
                            + own.get(0).name() + "'; make them the same");
        }
        return own.get(0);
    }

    @Override
    protected void initialize() {
        super.initialize();
        setSystemVersion(ApiVersion.CURRENT);
    }

    @Override
    protected boolean isPluginDisabled(String id) {
        return false;
    }

    @Override
    protected PluginRepository createPluginRepository() {
        return new JarPluginRepository(getPluginsRoots());
    }

    @Override
    protected PluginDescriptorFinder createPluginDescriptorFinder() {
        return new ManifestPluginDescriptorFinder();
    }

    @Override
    protected PluginLoader createPluginLoader() {
        return new JarPluginLoader(this) {
            @Override
            public ClassLoader loadPlugin(Path path, PluginDescriptor descriptor) {
                Jar jar = Objects.requireNonNull(jars.get(descriptor.getPluginId()));
                return new JarLoader(pluginManager, descriptor, application, jar.withLibraries(), jar.classes());
            }
        };
    }
}
