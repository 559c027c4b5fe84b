package io.kerf.cli;

import java.io.IOException;
import java.sql.SQLException;
import java.util.Optional;
import java.util.logging.Level;
import java.util.logging.Logger;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** Runs a command. It exits with 0 on success, 1 on failure and 2 for a mistake in the arguments. */
@Command(
        name = "kerf",
        description = "Makes many MySQL or PostgreSQL databases look like one.",
        footerHeading = "%n",
        mixinStandardHelpOptions = true,
        scope = ScopeType.INHERIT,
        versionProvider = Main.Version.class)
public final class Main {
    /** A logger keeps its level only while someone holds it. */
    private static final Logger POSTGRESQL_LOG = Logger.getLogger("org.postgresql");

    private Main() {}

    public static void main(String[] arguments) {
        // PostgreSQL's driver logs a malformed URL there, password and all. The error reaches the user anyway.
        POSTGRESQL_LOG.setLevel(Level.SEVERE);
        Logger.getLogger("").setLevel(Level.WARNING);
        System.getProperties().putIfAbsent("java.util.logging.SimpleFormatter.format", "%4$s %5$s%6$s%n");
        Streams streams = Streams.system();
        System.setErr(streams.err());
        int status = new CommandLine(new Main())
                .addSubcommand(new DemoCommand(streams))
                .addSubcommand(new SqlCommand(streams))
                .addSubcommand(new ProxyCommand(streams))
                .addSubcommand(new CheckCommand(streams))
                .addSubcommand(new PluginsCommand(streams))
                .addSubcommand(
                        new CommandLine(new NewPluginCommand.Group()).addSubcommand(new NewPluginCommand(streams)))
                .addSubcommand(new CompletionCommand(streams))
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExecutionExceptionHandler((failure, command, parsed) -> report(failure, streams))
                .execute(arguments);
        System.exit(status);
    }

    private static int report(Exception failure, Streams streams) throws Exception {
        if (failure instanceof SQLException refusal) {
            streams.error(Failure.describe(refusal));
        } else if (failure instanceof Failure) {
            streams.error(String.valueOf(failure.getMessage()));
        } else if (failure instanceof IOException) {
            // A reader such as head has seen enough.
            if (!"Broken pipe".equals(failure.getMessage())) {
                streams.error(String.valueOf(failure.getMessage()));
            }
        } else {
            throw failure;
        }
        return CommandLine.ExitCode.SOFTWARE;
    }

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            String version = Optional.ofNullable(Main.class.getModule().getDescriptor())
                    .flatMap(module -> module.rawVersion())
                    .orElseGet(() -> Main.class.getPackage().getImplementationVersion());
            return new String[] {"Kerf " + version};
        }
    }
}
