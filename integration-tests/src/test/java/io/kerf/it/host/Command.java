package io.kerf.it.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Runs a program in a scratch folder, in the plainest locale. */
final class Command {
    static final Path DISTRIBUTION =
            Path.of("../distribution/target/kerf").toAbsolutePath().normalize();

    record Result(int status, String out, String err) {
        /** The output of a run that must succeed in silence. */
        String clean() {
            assertThat(err).isEmpty();
            assertThat(status).isZero();
            return out;
        }

        /** The message of a run that must fail without a stack trace. */
        String failure() {
            assertThat(status).as(out + err).isEqualTo(1);
            assertThat(err).doesNotContain("\tat ");
            return err;
        }
    }

    private final Path folder;
    private final Map<String, String> environment = new HashMap<>();
    private String input = "";

    Command(Path folder) {
        this.folder = folder;
    }

    Command input(String text) {
        input = text;
        return this;
    }

    Command with(String variable, Object value) {
        environment.put(variable, value.toString());
        return this;
    }

    Result kerf(Object... arguments) throws IOException, InterruptedException {
        return run(DISTRIBUTION.resolve("bin/kerf"), arguments);
    }

    Result java(Object... arguments) throws IOException, InterruptedException {
        return run(Path.of(System.getProperty("java.home"), "bin/java"), arguments);
    }

    /** The arguments go through a script, so that this JVM's own locale cannot garble them. */
    Result run(Object program, Object... arguments) throws IOException, InterruptedException {
        String line = Stream.concat(Stream.of(program), Stream.of(arguments))
                .map(word -> "'" + word.toString().replace("'", "'\\''") + "'")
                .collect(Collectors.joining(" ", "exec ", "\n"));
        Path out = folder.resolve("command.out");
        Path err = folder.resolve("command.err");
        ProcessBuilder builder = new ProcessBuilder(
                        "sh",
                        Files.writeString(folder.resolve("command.sh"), line).toString())
                .directory(folder.toFile())
                .redirectInput(
                        Files.writeString(folder.resolve("command.in"), input).toFile())
                .redirectOutput(out.toFile())
                .redirectError(err.toFile());
        builder.environment().keySet().removeIf(name -> name.startsWith("KERF_") || name.contains("JAVA"));
        builder.environment().putAll(Map.of("LC_ALL", "C", "JAVA_HOME", System.getProperty("java.home")));
        builder.environment().putAll(environment);
        Process process = builder.start();
        try {
            assertThat(process.waitFor(6, TimeUnit.MINUTES)).as(line).isTrue();
        } finally {
            process.destroyForcibly();
        }
        return new Result(process.exitValue(), Files.readString(out), Files.readString(err));
    }
}
