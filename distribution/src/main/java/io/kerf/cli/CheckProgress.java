package io.kerf.cli;

import io.kerf.api.observe.DataProgress;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The progress of {@code check --data}: one line that is redrawn on a terminal, and else a line now and then. */
final class CheckProgress implements Consumer<DataProgress>, AutoCloseable {

    private static final long LOG_NANOS = 2_000_000_000;

    private final Streams streams;
    private long shown;
    private @Nullable DataProgress last;

    CheckProgress(Streams streams) {
        this.streams = streams;
    }

    @Override
    public void accept(DataProgress now) {
        boolean nextTable = last == null || last.tablesDone() != now.tablesDone();
        last = now;
        if (nextTable || System.nanoTime() - shown >= (streams.watched() ? Streams.REDRAW_NANOS : LOG_NANOS)) {
            shown = System.nanoTime();
            String line = Text.printable("Checking " + now.table() + " (" + (now.tablesDone() + 1) + "/" + now.tables()
                    + "), at " + now.node() + ": " + Text.count(now.rows(), "row") + " read");
            streams.err().print(streams.watched() ? Streams.ERASE + line : line + "\n");
            streams.err().flush();
        }
    }

    @Override
    public void close() {
        if (last != null) {
            streams.err().println((streams.watched() ? Streams.ERASE : "") + "Read " + Text.count(last.rows(), "row"));
        }
    }
}
