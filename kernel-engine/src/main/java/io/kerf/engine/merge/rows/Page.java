package io.kerf.engine.merge.rows;

/** The rows that one run returns: {@code count} of them after the first {@code offset}, and perhaps those that tie. */
public record Page(long offset, long count, boolean withTies) {

    /** How many rows there are up to the end of the page. */
    public long end() {
        return end(offset, count);
    }

    public static long end(long offset, long count) {
        return count == 0 ? 0 : count > Long.MAX_VALUE - offset ? Long.MAX_VALUE : offset + count;
    }
}
