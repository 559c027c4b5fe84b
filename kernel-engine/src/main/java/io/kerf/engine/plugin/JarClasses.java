package io.kerf.engine.plugin;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import org.jspecify.annotations.Nullable;

/**
 * The classes of a plugin's jars as they were when it was loaded. Classes load on first use, and by then a jar may have
 * been overwritten for a RELOAD, or for one that has failed.
 */
final class JarClasses {
    /** A larger jar is read from its file. */
    private static final long MAX_BYTES = 8 << 20;

    @SuppressWarnings("ArrayRecordComponent") // never compared
    record Code(byte[] bytes, URL jar, @Nullable Manifest manifest) {}

    private final Map<String, Code> unloaded = new ConcurrentHashMap<>();

    /** An earlier jar's class hides a later one's. */
    void add(Path path) throws IOException {
        try (JarFile jar = new JarFile(path.toFile(), false, JarFile.OPEN_READ, Runtime.version())) {
            URL url = path.toUri().toURL();
            for (JarEntry entry : Files.size(path) > MAX_BYTES
                    ? List.<JarEntry>of()
                    : jar.versionedStream().toList()) {
                if (entry.getName().endsWith(".class")) {
                    try (InputStream bytes = jar.getInputStream(entry)) {
                        unloaded.putIfAbsent(entry.getName(), new Code(bytes.readAllBytes(), url, jar.getManifest()));
                    }
                }
            }
        }
    }

    /** Each is given once. */
    @Nullable
    Code take(String className) {
        return unloaded.remove(className.replace('.', '/') + ".class");
    }
}
