package io.kerf.it.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** What a client program gave: its exit status, and both its streams in one. */
public record Program(int status, String output) {
    public static Program run(List<String> command) throws IOException {
        return run(command, Map.of(), "");
    }

    public static Program run(List<String> command, Map<String, String> environment, String input) throws IOException {
        Path in = Files.writeString(Files.createTempFile("kerf-in-", ""), input);
        Path out = Files.createTempFile("kerf-out-", "");
        ProcessBuilder builder = new ProcessBuilder(command)
                .redirectInput(in.toFile())
                .redirectErrorStream(true)
                .redirectOutput(out.toFile());
        builder.environment().put("LC_ALL", "C.UTF-8");
        builder.environment().putAll(environment);
        Process process = builder.start();
        try {
            boolean ended = process.waitFor(3, TimeUnit.MINUTES);
            String output = new String(Files.readAllBytes(out), StandardCharsets.UTF_8);
            assertThat(ended).as("%s ends; it wrote%n%s", command, output).isTrue();
            return new Program(process.exitValue(), output);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        } finally {
            process.destroyForcibly();
            Files.delete(in);
            Files.delete(out);
        }
    }

    /** Asserts so, and gives the output. */
    public String succeeded() {
        assertThat(status).as(output).isZero();
        return output;
    }
}
