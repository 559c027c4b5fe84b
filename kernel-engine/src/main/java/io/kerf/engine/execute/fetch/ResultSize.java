package io.kerf.engine.execute.fetch;

import java.sql.ResultSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongConsumer;

/**
 * What a plan knows of the size of its shards' results: from its columns' types, and from its runs so far. All of a plan's
 * threads share it. A lost update costs no more than a slower way to fetch.
 */
public final class ResultSize {
    /** The width that is assumed of a row whose types set no limit. */
    public static final int UNBOUNDED = 8 << 20;

    /** What a driver spends on a value, besides its bytes. */
    public static final int VALUE_OVERHEAD = 32;

    /** What the text of a query tells. */
    public enum Trait {
        /** It folds rows, so that a small result may take long. */
        GROUPED,
        ONE_ROW,
        /** It has no filter, so MySQL should stream it as a large one until a run shows otherwise. */
        WHOLE_TABLES,
        /** It calls nothing that could tell how often it is evaluated. */
        PURE
    }

    private enum Seen {
        NOTHING,
        SMALL,
        LARGE
    }

    private static final long HEAP = Runtime.getRuntime().maxMemory();

    /** For all results of one run. */
    private static final long BUFFER_BYTES = Math.min(HEAP / 64, 16 << 20);

    /** A greater limit says little of a row's real width. */
    private static final int NARROW = 4096;

    private static final int PAGE = 32;
    private static final int MOST_WIDE_ROWS = 256;

    /** Narrow rows so far prove little of those that a much larger result would add. */
    private static final int MOST_GROWTH = 32;

    private final long declaredWidth;
    private final Set<Trait> traits;
    private final Pace pace = new Pace();
    private volatile long seenWidth;
    private volatile long mostRows;
    private volatile Seen seen;
    private volatile boolean outgrown;

    public ResultSize(long declaredWidth, Set<Trait> traits) {
        this.declaredWidth = Math.min(declaredWidth, UNBOUNDED);
        this.traits = traits;
        this.seen = traits.contains(Trait.WHOLE_TABLES) ? Seen.LARGE : Seen.NOTHING;
    }

    /** For a query of which nothing is known. */
    public static ResultSize unknown() {
        return new ResultSize(UNBOUNDED, Set.of());
    }

    public Pace pace() {
        return pace;
    }

    public boolean has(Trait trait) {
        return traits.contains(trait);
    }

    public boolean isLarge() {
        return seen == Seen.LARGE;
    }

    public boolean isSmall() {
        return seen == Seen.SMALL;
    }

    /** Whether no run has hit its cap, and nothing could tell if one were asked again. */
    public boolean mayBeCapped() {
        return !outgrown && has(Trait.PURE);
    }

    public boolean isWide() {
        return declaredWidth > NARROW;
    }

    /** How many rows each of so many results may hold in memory. A power of two, so that the SQL seldom changes. */
    public int cap(int results) {
        long rows;
        if (isWide()) {
            rows = Math.min(MOST_WIDE_ROWS, HEAP / 4 / declaredWidth / results);
            long width = seenWidth;
            if (width != 0) {
                rows = Math.min(BUFFER_BYTES / width / results, Math.max(rows, MOST_GROWTH * Math.max(1, mostRows)));
            }
        } else {
            rows = Math.max(PAGE, BUFFER_BYTES / declaredWidth / results);
        }
        return (int) Long.highestOneBit(Math.max(1, rows));
    }

    /** The bytes past which a fetch is refused, where rows are far wider than all before them; 0 if none can be. */
    public long mostBytes(int results) {
        return isWide() ? HEAP / Math.min(16, Math.max(4, 2 * results)) : 0;
    }

    /** How many rows a cursor fetches first: enough for a small result to end. MariaDB's driver makes room for them all. */
    public int firstFetch(int results) {
        return isLarge()
                ? fetchSize(results)
                : (int) Math.min(cap(results), seen == Seen.SMALL ? PAGE + 4 * mostRows : Integer.MAX_VALUE);
    }

    /** How many it fetches at once after that. */
    public int fetchSize(int results) {
        return Math.min(cap(results), isWide() ? MOST_WIDE_ROWS : 2048);
    }

    /** A result has hit its cap. */
    public void outgrow() {
        outgrown = true;
    }

    /** Notes the width of the rows that a result has just fetched. */
    public void measure(ResultSet result) {
        if (isWide()) {
            seenWidth = Math.max(seenWidth, Buffers.width(result));
        }
    }

    /** Notes a result that is all there. */
    public void buffered(ResultSet result, int rows) {
        if (rows > mostRows) {
            measure(result);
            mostRows = rows;
        }
    }

    /** Tell the answer how many rows each of a run's results had. */
    public LongConsumer streaming(int results) {
        AtomicInteger open = new AtomicInteger(results);
        return rows -> {
            mostRows = Math.max(mostRows, rows);
            if (rows >= cap(results)) {
                seen = Seen.LARGE;
            } else if (open.decrementAndGet() == 0) {
                seen = Seen.SMALL;
            }
        };
    }
}
