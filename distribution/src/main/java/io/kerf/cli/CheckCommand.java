package io.kerf.cli;

import io.kerf.api.observe.DataFindings;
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

    @Option(
            names = "--data",
            description =
                    "Also reads all rows, to find those on the wrong shard, copies that differ and duplicate keys.")
    private boolean data;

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
            long count = problems.size() + (data ? checkData(kerf) : 0);
            streams.line(label + ": " + (count == 0 ? "no problems" : Text.count(count, "problem")));
            return count == 0 ? 0 : 1;
        }
    }

    /** Returns the number of problems. Data that cannot be read is one. */
    private long checkData(KerfDataSource kerf) throws IOException {
        List<DataFindings> all;
        try (CheckProgress progress = new CheckProgress(streams)) {
            all = kerf.checkData(progress);
        } catch (SQLException e) {
            streams.line("- The data could not be checked: " + Text.printable(Failure.describe(e)));
            return 1;
        }
        for (DataFindings found : all) {
            String what =
                    switch (found.kind()) {
                        case MISPLACED -> Text.count(found.total(), "row") + " on the wrong shard";
                        case COPIES_DIFFER -> Text.count(found.total(), "difference") + " between its copies";
                        case DUPLICATE -> Text.count(found.total(), "duplicate key");
                    };
            streams.line("- " + Text.printable(found.table()) + ": " + what);
            for (String example : found.examples()) {
                streams.line("    " + Text.printable(example));
            }
            if (found.total() > found.examples().size()) {
                streams.line("    and " + (found.total() - found.examples().size()) + " more");
            }
        }
        return all.stream().mapToLong(DataFindings::total).sum();
    }
}
