package io.kerf.benchmark;

import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** What {@code benchmarks/run} was told, and where it has put things. */
final class Options {
    static final String USER = "kerf";

    private Options() {}

    private static String text(String name) {
        return System.getProperty("benchmark." + name, "");
    }

    private static double number(String name, double usual) {
        return text(name).isEmpty() ? usual : Double.parseDouble(text(name));
    }

    static int rounds(int usual) {
        return Math.max(1, (int) number("rounds", usual));
    }

    static double seconds(double usual) {
        return number("seconds", usual);
    }

    static double warmUp(double usual) {
        return number("warmUp", usual);
    }

    /** Those that {@code --only} names, or all if it names none of them. */
    static List<String> chosen(List<String> names) {
        List<String> only = List.of(text("only").split(",", -1));
        List<String> chosen = names.stream().filter(only::contains).toList();
        return chosen.isEmpty() ? names : chosen;
    }

    static Optional<Path> chart() {
        return text("chart").isEmpty() ? Optional.empty() : Optional.of(Path.of(text("chart")));
    }

    /** Of the throwaway servers. */
    static String password() {
        return Objects.requireNonNullElse(System.getenv("BENCHMARK_PASSWORD"), "");
    }

    static int port(int offset) {
        return Integer.parseInt(text("port")) + offset;
    }

    /** The distribution. */
    static Path kerf() {
        return Path.of(text("kerf"));
    }

    /** Holds this module's classes, and the file that lists its libraries. */
    static Path built() {
        return Path.of(text("built"));
    }

    /** A file that is deleted when the whole run ends. */
    static Path file(String name) {
        return Path.of(text("home"), name);
    }
}
