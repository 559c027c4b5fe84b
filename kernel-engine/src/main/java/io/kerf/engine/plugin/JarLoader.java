package io.kerf.engine.plugin;

import java.lang.module.Configuration;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReference;
import java.net.URL;
import java.nio.file.Path;
import java.security.CodeSigner;
import java.security.CodeSource;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.jar.Manifest;
import org.jspecify.annotations.Nullable;
import org.pf4j.PluginClassLoader;
import org.pf4j.PluginDescriptor;
import org.pf4j.PluginManager;

/** Loads one plugin and its libraries. It prefers its own classes, but for the API and the logging that all share. */
final class JarLoader extends PluginClassLoader {
    private static final List<String> SHARED = List.of("io.kerf.api", "org.slf4j");

    private final List<Path> jars;
    private final JarClasses classes;

    /** The plugin's own jar comes first. */
    JarLoader(
            PluginManager manager,
            PluginDescriptor descriptor,
            ClassLoader parent,
            List<Path> jars,
            JarClasses classes) {
        super(manager, descriptor, parent);
        this.jars = jars;
        this.classes = classes;
        jars.forEach(jar -> addFile(jar.toFile()));
    }

    @Override
    public Class<?> loadClass(String name) throws ClassNotFoundException {
        return isShared(name) ? getParent().loadClass(name) : super.loadClass(name);
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        JarClasses.Code code = classes.take(name);
        if (code == null) {
            return super.findClass(name);
        }
        String home = name.substring(0, Math.max(0, name.lastIndexOf('.')));
        Manifest manifest = code.manifest();
        synchronized (classes) {
            if (manifest != null && !home.isEmpty() && getDefinedPackage(home) == null) {
                definePackage(home, manifest, code.jar());
            }
        }
        return defineClass(name, code.bytes(), 0, code.bytes().length, new CodeSource(code.jar(), (CodeSigner[]) null));
    }

    /** PF4J ignores module-info. This makes a modular plugin a named module, so that its exports are enforced. */
    ModuleLayer defineLayer(List<ModuleLayer> parents) {
        Set<String> roots = new HashSet<>();
        for (ModuleReference module : ModuleFinder.of(jars.get(0)).findAll()) {
            roots.add(module.descriptor().name());
        }
        Path[] own = jars.stream()
                .filter(jar -> ModuleFinder.of(jar).findAll().stream()
                        .noneMatch(module -> isShared(module.descriptor().name())))
                .toArray(Path[]::new);
        ModuleFinder finder = ModuleFinder.of(own);
        // A library that the plugin can do without is there to be used, if it is in its folder.
        for (ModuleReference module : ModuleFinder.of(jars.get(0)).findAll()) {
            module.descriptor().requires().stream()
                    .filter(needed -> needed.modifiers().contains(ModuleDescriptor.Requires.Modifier.STATIC))
                    .map(ModuleDescriptor.Requires::name)
                    .filter(name -> finder.find(name).isPresent())
                    .forEach(roots::add);
        }
        Configuration modules = Configuration.resolve(
                finder, parents.stream().map(ModuleLayer::configuration).toList(), ModuleFinder.of(), roots);
        return ModuleLayer.defineModules(modules, parents, module -> this).layer();
    }

    @Override
    protected @Nullable Class<?> findClass(@Nullable String module, String name) {
        synchronized (getClassLoadingLock(name)) {
            try {
                Class<?> loaded = findLoadedClass(name);
                return loaded != null ? loaded : findClass(name);
            } catch (ClassNotFoundException e) {
                return null;
            }
        }
    }

    @Override
    protected @Nullable URL findResource(@Nullable String module, String name) {
        return findResource(name);
    }

    boolean hasDefined(String name) {
        Class<?> loaded = findLoadedClass(name);
        return loaded != null && equals(loaded.getClassLoader());
    }

    private static boolean isShared(String name) {
        return SHARED.stream().anyMatch(shared -> name.equals(shared) || name.startsWith(shared + "."));
    }
}
