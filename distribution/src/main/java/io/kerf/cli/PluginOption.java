package io.kerf.cli;

import io.kerf.engine.Kerf;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option that every command has. */
final class PluginOption {
    @Option(
            names = "--plugins",
            paramLabel = "DIR",
            description = "The plugin directory (default: the installation's).")
    private @Nullable Path directory;

    @Nullable
    Path directory() {
        return directory;
    }

    Kerf.Builder builder() {
        Kerf.Builder builder = Kerf.builder().forOneTask();
        return directory == null ? builder : builder.pluginDirectory(directory);
    }
}
