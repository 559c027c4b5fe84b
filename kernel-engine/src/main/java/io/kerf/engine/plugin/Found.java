package io.kerf.engine.plugin;

import io.kerf.api.KerfPlugin;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import java.io.IOException;
import java.net.JarURLConnection;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.Optional;
import java.util.jar.Attributes;
import java.util.jar.Manifest;
import org.jspecify.annotations.Nullable;
import org.pf4j.ManifestPluginDescriptorFinder;

/**
 * A plugin that is loaded and not yet installed.
 *
 * @param plugin null for a jar that only extends another plugin
 */
record Found(
        String name,
        String version,
        String origin,
        ClassLoader loader,
        @Nullable KerfPlugin plugin) {
    static final String UNKNOWN = "unknown";

    /** Describes a plugin from the application, and checks its manifest if it has one. */
    static Found of(KerfPlugin plugin) throws KerfException {
        Class<?> type = plugin.getClass();
        String origin = file(type).map(Path::toString).orElse(type.getName());
        Attributes manifest = manifest(type, origin);
        String version = null;
        if (plugin.name().equals(manifest.getValue(ManifestPluginDescriptorFinder.PLUGIN_ID))) {
            version = manifest.getValue(ManifestPluginDescriptorFinder.PLUGIN_VERSION);
            ApiVersion.check(origin, manifest.getValue(ManifestPluginDescriptorFinder.PLUGIN_REQUIRES));
        }
        return new Found(plugin.name(), version == null ? UNKNOWN : version, origin, type.getClassLoader(), plugin);
    }

    /** The Plugin-Id of the jar that holds a class, if it has one. */
    static @Nullable String id(Class<?> type) {
        try {
            return manifest(type, type.getName()).getValue(ManifestPluginDescriptorFinder.PLUGIN_ID);
        } catch (KerfException unreadable) {
            return null;
        }
    }

    /** The jar or folder that holds a class, if that is a plain file. */
    static Optional<Path> file(Class<?> type) {
        CodeSource source = type.getProtectionDomain().getCodeSource();
        URL location = source == null ? null : source.getLocation();
        try {
            return location != null && location.getProtocol().equals("file")
                    ? Optional.of(Path.of(location.toURI()))
                    : Optional.empty();
        } catch (URISyntaxException | IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    private static Attributes manifest(Class<?> type, String origin) throws KerfException {
        URL self = type.getResource("/" + type.getName().replace('.', '/') + ".class");
        try {
            Manifest manifest =
                    self != null && self.openConnection() instanceof JarURLConnection jar ? jar.getManifest() : null;
            return manifest == null ? new Attributes() : manifest.getMainAttributes();
        } catch (IOException e) {
            throw bad(origin, "its manifest cannot be read; replace the jar", e);
        }
    }

    static KerfException bad(Object origin, String problem) {
        return bad(origin, problem, null);
    }

    static KerfException bad(Object origin, String problem, @Nullable Throwable cause) {
        return new KerfException(ErrorCode.BAD_PLUGIN, origin + ": " + problem, cause);
    }

    static KerfException twice(String name, Object first, Object second) {
        return bad(second, "the plugin '" + name + "' is also in " + first + "; remove one of them");
    }
}
