package io.kerf.engine.lex;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;

/** Refuses a statement whose tree and plan would not fit in half the heap. The sizes are the measured peaks, rounded up. */
public final class HeapShare {
    private static final long BYTES = Runtime.getRuntime().maxMemory() / 2;
    private static final int CHARACTER_BYTES = 3;
    private static final int TOKEN_BYTES = 400;

    /** For a literal or parameter, beside what it costs as a token. A plain row is one token. */
    private static final int VALUE_BYTES = 160;

    private HeapShare() {}

    public static boolean holds(int characters, int tokens, int values) {
        return (long) characters * CHARACTER_BYTES + (long) tokens * TOKEN_BYTES + (long) values * VALUE_BYTES <= BYTES;
    }

    /** For the columns of a statement's tables and queries, which its text does not show. Each counts as a token. */
    public static void checkColumns(int columns) throws KerfException {
        if (!holds(0, columns, 0)) {
            throw new KerfException(ErrorCode.TOO_LARGE, "The statement " + problem());
        }
    }

    public static String problem() {
        return "is too large to plan in half the Java heap (%d MB). Split it, or raise -Xmx".formatted(BYTES >> 20);
    }
}
