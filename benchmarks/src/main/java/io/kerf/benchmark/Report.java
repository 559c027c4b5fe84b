package io.kerf.benchmark;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/** Gathers the lines of the parts' JVMs in a file, and at the end prints them as a Markdown table. */
final class Report {
    private static final PrintStream OUT = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    private static final PrintStream ERR = new PrintStream(System.err, true, StandardCharsets.UTF_8);

    private Report() {}

    private static Path file() {
        return Options.file("lines.tsv");
    }

    static void add(Line line) throws IOException {
        progress(line);
        Files.writeString(file(), line.store() + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    }

    static void progress(Line line) {
        progress("%s, %s: %s"
                .formatted(
                        line.group().replaceFirst(", as a .*", ""),
                        line.name(),
                        String.join(" | ", line.byHand(), line.kerf(), line.peer())));
    }

    static void progress(String text) {
        ERR.println(text);
    }

    static void print() throws IOException {
        if (!Files.exists(file())) {
            return;
        }
        Map<String, List<Line>> groups = Files.readAllLines(file()).stream()
                .map(Line::restore)
                .collect(Collectors.groupingBy(Line::group, LinkedHashMap::new, Collectors.toList()));
        String machine = "Java %s on %d %s cores"
                .formatted(
                        System.getProperty("java.version"),
                        Runtime.getRuntime().availableProcessors(),
                        System.getProperty("os.arch"));
        OUT.println("\n" + machine + "; medians of the rounds.");
        groups.forEach(Report::print);
        if (Options.chart().isPresent()) {
            Files.writeString(Options.chart().get(), Chart.draw(machine, groups));
        }
    }

    private static void print(String group, List<Line> lines) {
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of("", "By hand", "Kerf", "Peer", "Result", "Target", "Holds"));
        for (Line line : lines) {
            rows.add(List.of(
                    line.name(),
                    line.byHand(),
                    line.kerf(),
                    line.peer(),
                    line.resultText(),
                    line.target().text(),
                    line.holds() ? "yes" : "NO"));
        }
        int[] widths = new int[rows.get(0).size()];
        Arrays.setAll(
                widths,
                i -> rows.stream().mapToInt(row -> row.get(i).length()).max().orElseThrow());
        rows.add(1, Arrays.stream(widths).mapToObj("-"::repeat).toList());
        OUT.println("\n" + group + ":\n");
        for (List<String> row : rows) {
            StringJoiner cells = new StringJoiner(" | ", "| ", " |");
            for (int i = 0; i < widths.length; i++) {
                cells.add(row.get(i) + " ".repeat(widths[i] - row.get(i).length()));
            }
            OUT.println(cells);
        }
    }
}
