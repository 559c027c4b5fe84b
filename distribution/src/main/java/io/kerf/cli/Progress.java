package io.kerf.cli;

import java.io.PrintStream;
import java.util.Locale;

/** One line on a terminal, redrawn as a script runs. */
final class Progress {

    private final PrintStream terminal;
    private final boolean enabled;
    private final long lines;
    private final long started = System.nanoTime();
    private long drawn = started;
    private long statements;
    private boolean visible;

    /** The number of lines in the script is 0 if it is not known. */
    Progress(PrintStream terminal, boolean enabled, long lines) {
        this.terminal = terminal;
        this.enabled = enabled;
        this.lines = lines;
    }

    void advance(int line) {
        statements++;
        if (enabled && System.nanoTime() - drawn >= Streams.REDRAW_NANOS) {
            String share = lines == 0 ? "" : Math.min(100, line * 100L / lines) + "%, ";
            terminal.print(Streams.ERASE + share + "line " + line + ", " + Text.count(statements, "statement"));
            terminal.flush();
            drawn = System.nanoTime();
            visible = true;
        }
    }

    void clear() {
        if (visible) {
            terminal.print(Streams.ERASE);
            terminal.flush();
            visible = false;
        }
    }

    void finish() {
        clear();
        if (enabled) {
            double seconds = (System.nanoTime() - started) / 1e9;
            terminal.printf(Locale.ROOT, "Ran %s in %.1f s%n", Text.count(statements, "statement"), seconds);
        }
    }
}
