package io.kerf.proxy.mysql.driver;

import java.sql.Statement;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The packets of one query's result. A driver reads ahead, and drops what it has not handed out if it meets an error. */
public final class Overheard {
    /** No driver reads further ahead in a stream that goes to the client as it is. */
    private static final int AHEAD = 16;

    private static final int LONGEST_PACKET = 0xFFFFFF;

    /** A connection of MySQL's driver, which tells of its packets. */
    public interface Speaker {
        /** Null to stop. */
        void tell(@Nullable Overheard listener);
    }

    private final boolean binary;
    private final List<byte[]> definitions = new ArrayList<>();
    private final Deque<byte[]> rows = new ArrayDeque<>(0);
    private long count;
    private int kept = Integer.MAX_VALUE;
    private boolean over;
    private boolean failed;

    /** Of a query that this statement is about to run. */
    public Overheard(Statement statement) {
        binary = statement.getClass().getName().endsWith(".ServerPreparedStatement");
    }

    static boolean isError(byte[] packet) {
        return packet[0] == (byte) 0xFF;
    }

    static boolean isEnd(byte[] packet) {
        return packet[0] == (byte) 0xFE && packet.length < LONGEST_PACKET;
    }

    public void define(byte[] definition) {
        if (!over) {
            definitions.add(definition);
        }
    }

    /** A packet after the definitions. */
    public void hear(byte[] packet) {
        if (over) {
            return;
        }
        failed = isError(packet);
        over = failed || isEnd(packet);
        if (!over) {
            count++;
            rows.add(packet);
        }
        while (rows.size() > (over && !failed ? 0 : kept)) {
            rows.remove();
        }
    }

    /** The statement has returned, and any further rows are streamed. */
    void stream() {
        kept = AHEAD;
    }

    /** Whether an error has come after the columns. */
    public boolean hasFailed() {
        return failed;
    }

    public List<byte[]> definitions() {
        return definitions;
    }

    public boolean isBinary() {
        return binary;
    }

    /** The rows between the first so many and the error. None if some of them are no longer kept. */
    public List<byte[]> rowsAfter(long given) {
        long skipped = given - (count - rows.size());
        return failed && skipped >= 0 ? rows.stream().skip(skipped).toList() : List.of();
    }
}
