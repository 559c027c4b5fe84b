package io.kerf.benchmark;

import java.util.List;
import java.util.Map;

/** Draws each result as a bar, with a mark at its target. Each group has a scale of its own, from zero. */
final class Chart {
    private static final int WIDTH = 760;
    private static final int LEFT = 210;
    private static final int SPAN = 400;
    private static final int ROW = 22;

    private final StringBuilder body = new StringBuilder();
    private int y = 28;

    private Chart() {}

    static String draw(String machine, Map<String, List<Line>> groups) {
        Chart chart = new Chart();
        chart.text(16, "font-size=\"16\" font-weight=\"bold\"", "Kerf against its targets");
        chart.text(WIDTH - 16, "text-anchor=\"end\" fill=\"#555\"", machine + ". The black mark is the target.");
        groups.forEach(chart::group);
        return """
                <svg xmlns="http://www.w3.org/2000/svg" width="%1$d" height="%2$d" viewBox="0 0 %1$d %2$d" font-family="sans-serif" font-size="12">
                <rect width="%1$d" height="%2$d" fill="#fff"/>
                %3$s</svg>
                """.formatted(WIDTH, chart.y + ROW, chart.body);
    }

    private void group(String title, List<Line> lines) {
        y += ROW + 12;
        text(
                16,
                "font-weight=\"bold\"",
                title + (lines.get(0).target().upper() ? " (less is better)" : " (more is better)"));
        double most = lines.stream()
                .mapToDouble(line -> Math.max(line.result(), line.target().bound()))
                .max()
                .orElseThrow();
        for (Line line : lines) {
            y += ROW;
            text(LEFT - 10, "text-anchor=\"end\"", line.name());
            box(LEFT, y - 11, SPAN, 14, "#f0f0f0");
            box(
                    LEFT,
                    y - 11,
                    Math.max(1, Math.round(SPAN * line.result() / most)),
                    14,
                    line.holds() ? "#3b7dbf" : "#d9622b");
            box(LEFT - 1 + Math.round(SPAN * line.target().bound() / most), y - 14, 2, 20, "#000");
            text(LEFT + SPAN + 10, "font-weight=\"bold\"", line.resultText());
            text(LEFT + SPAN + 80, "fill=\"#555\"", line.target().text());
        }
    }

    private void box(long x, int top, long width, int height, String colour) {
        body.append("<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"%s\"/>\n"
                .formatted(x, top, width, height, colour));
    }

    private void text(int x, String attributes, String text) {
        body.append("<text x=\"%d\" y=\"%d\" %s>%s</text>\n".formatted(x, y, attributes, text.replace("<", "&lt;")));
    }
}
