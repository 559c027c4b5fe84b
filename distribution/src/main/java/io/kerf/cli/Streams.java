package io.kerf.cli;

import java.io.BufferedWriter;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStreamWriter;
import java.io.PrintStream;
import java.io.Writer;
import java.nio.charset.StandardCharsets;

/**
 * The standard streams, in UTF-8. Results go to {@code out}, which reports a full disk, and all else to {@code err}.
 *
 * @param interactive whether input and output are both a terminal
 * @param watched whether {@code err} is a terminal
 */
record Streams(InputStream in, Writer out, PrintStream err, boolean interactive, boolean watched) {
    /** Clears a line of progress on a terminal. */
    static final String ERASE = "\r\033[K";

    static final long REDRAW_NANOS = 100_000_000;

    /** Java 17 cannot tell which streams are terminals, so the launcher says. */
    static Streams system() {
        return new Streams(
                System.in,
                new BufferedWriter(
                        new OutputStreamWriter(new FileOutputStream(FileDescriptor.out), StandardCharsets.UTF_8)),
                new PrintStream(new FileOutputStream(FileDescriptor.err), true, StandardCharsets.UTF_8),
                Boolean.getBoolean("kerf.cli.interactive"),
                Boolean.getBoolean("kerf.cli.watched"));
    }

    void line(String text) throws IOException {
        out.write(text + "\n");
        out.flush();
    }

    void error(String message) {
        note("kerf: " + message);
    }

    /** A database's message may quote stored text, which must not steer the terminal. */
    void note(String message) {
        message.lines().forEach(line -> err.println(Text.printable(line.replace('\t', ' '))));
    }
}
