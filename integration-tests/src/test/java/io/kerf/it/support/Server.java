package io.kerf.it.support;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;

/** A database server in a temporary folder, on a free loopback port. Commits survive {@link #kill}. */
public abstract sealed class Server implements AutoCloseable permits MariaDbServer, PostgresServer {
    static final String USER = "kerf";
    static final String PASSWORD = "kerf";
    static final boolean ROOT = "root".equals(System.getProperty("user.name"));
    static final Duration PATIENCE = Duration.ofMinutes(3);
    private static final AtomicInteger DATABASES = new AtomicInteger();

    final Path home;
    private final int port = Ports.free();

    Server() {
        try {
            home = Files.createTempDirectory("kerf-test-");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public final int port() {
        return port;
    }

    /** The JDBC URL of a database on this server. */
    public abstract String url(String database);

    /** The JDBC URL of a new, empty database, whose name starts with the prefix. */
    public final String createDatabase(String prefix) throws SQLException {
        String name = uniqueName(prefix);
        try (Connection connection = administer();
                Statement statement = connection.createStatement()) {
            statement.execute("CREATE DATABASE " + name);
        }
        return url(name);
    }

    /** Ends the server at once, as a crash would. */
    public abstract void kill();

    /** Shuts the server down cleanly, ending its sessions. */
    public abstract void stop();

    /** Starts the server again after {@link #kill} or {@link #stop}, with its data and port, and waits for it. */
    public abstract void start();

    /** Ends the server and deletes its files. */
    @Override
    public final synchronized void close() {
        if (!Files.exists(home)) {
            return;
        }
        kill();
        try (Stream<Path> files = Files.walk(home)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    abstract void initialise() throws IOException;

    abstract Connection administer() throws SQLException;

    final void create() {
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
        try {
            initialise();
        } catch (IOException e) {
            throw new IllegalStateException("Cannot set up a server in " + home, e);
        }
        start();
    }

    static String uniqueName(String prefix) {
        return prefix.toLowerCase(Locale.ROOT) + "_" + DATABASES.incrementAndGet();
    }

    /** Finds a program on the PATH or in the folders. Its absence skips the test, except under scripts/test. */
    static Path program(String name, List<String> folders) {
        Stream<String> path = Pattern.compile(File.pathSeparator).splitAsStream(System.getenv("PATH"));
        Optional<Path> found = Stream.concat(folders.stream(), path)
                .map(folder -> Path.of(folder, name))
                .filter(Files::isExecutable)
                .findFirst();
        String message = name + " is not installed; scripts/test installs it";
        Assumptions.assumeTrue(found.isPresent() || Boolean.getBoolean("kerf.test.requireServers"), message);
        return found.orElseThrow(() -> new IllegalStateException(message));
    }

    final Process launch(List<String> command) {
        try {
            return new ProcessBuilder(command)
                    .directory(home.toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.appendTo(log().toFile()))
                    .start();
        } catch (IOException e) {
            throw new IllegalStateException("Cannot run " + command, e);
        }
    }

    final void run(List<String> command) {
        Process process = launch(command);
        if (!ends(process, PATIENCE) || process.exitValue() != 0) {
            process.destroyForcibly();
            throw failure(command + " failed");
        }
    }

    static boolean ends(Process process, Duration wait) {
        try {
            return process.waitFor(wait.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }

    final IllegalStateException failure(String message) {
        try {
            return new IllegalStateException(message + ":\n" + Files.readString(log()));
        } catch (IOException e) {
            return new IllegalStateException(message, e);
        }
    }

    private Path log() {
        return home.resolve("server.log");
    }
}
