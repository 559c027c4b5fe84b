package io.kerf.benchmark;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Another process, with the servers' password in PGPASSWORD. */
final class Program implements AutoCloseable {
    private final Process process;

    private Program(Process process) {
        this.process = process;
    }

    private static ProcessBuilder builder(List<String> command) {
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().put("PGPASSWORD", Options.password());
        builder.environment().put("PGSSLMODE", "disable");
        return builder;
    }

    /** Gives all its output, if it succeeds. */
    static String run(List<String> command) throws IOException, InterruptedException {
        Process process = builder(command).start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        if (process.waitFor() != 0) {
            throw new IOException(command.get(0) + " failed:\n" + output);
        }
        return output;
    }

    /** Returns once it listens on the port. */
    static Program serve(int port, List<String> command) throws IOException, InterruptedException {
        if (listens(port)) {
            throw new IOException("Port " + port + " is in use; set PORT");
        }
        Path log = Options.file(port + ".log");
        Process process = builder(command).redirectOutput(log.toFile()).start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroy));
        while (!listens(port)) {
            if (process.waitFor(100, TimeUnit.MILLISECONDS)) {
                throw new IOException(command.get(0) + " ended:\n" + Files.readString(log));
            }
        }
        return new Program(process);
    }

    private static boolean listens(int port) {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            return true;
        } catch (IOException refused) {
            return false;
        }
    }

    long cpuNanos() {
        return process.info().totalCpuDuration().orElseThrow().toNanos();
    }

    @Override
    public void close() {
        process.destroy();
        process.onExit().join();
    }
}
