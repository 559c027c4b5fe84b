package io.kerf.cli;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.proxy.KerfProxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "check", sortOptions = false, description = "Checks a configuration against the live databases.")
final class CheckCommand implements Callable<Integer> {
    @Option(
            names = {"-c", "--config"},
            required = true,
            paramLabel = "FILE",
            description = "The YAML configuration, or a proxy's folder.")
    private @Nullable Path config;

    @Mixin
    private PluginOption plugins = new PluginOption();

    private final Streams streams;

    CheckCommand(Streams streams) {
        this.streams = streams;
    }

    @Override
    public Integer call() throws SQLException, IOException {
        Path file = Objects.requireNonNull(config);
        if (!Files.isDirectory(file)) {
            return check(plugins.builder().configuration(file), file.toString());
        }
        int status = 0;
        for (String name : KerfProxy.databaseNames(file)) {
            status |= check(plugins.builder().configuration(file, name), file + ", database " + name);
        }
        return status;
    }

    private int check(Kerf.Builder builder, String label) throws SQLException, IOException {
        try (KerfDataSource kerf = builder.build()) {
            List<String> problems = kerf.check();
            for (String problem : problems) {
                streams.line("- " + Text.printable(problem));
            }
            streams.line(label + ": " + (problems.isEmpty() ? "no problems" : Text.count(problems.size(), "problem")));
            return problems.isEmpty() ? 0 : 1;
        }
    }
}
