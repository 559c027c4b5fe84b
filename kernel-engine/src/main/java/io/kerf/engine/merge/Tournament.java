package io.kerf.engine.merge;

import io.kerf.api.error.KerfException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Steps through the rows of sorted results in their common order, holding two keys for each shard. It is a tree of
 * losers: a shard's next row plays only the matches on its way to the root. The earlier shard wins a tie.
 */
final class Tournament {
    private static final class Cursor {
        final ResultSet result;
        KeyValue[] key;
        KeyValue[] previous;
        boolean ended;

        Cursor(ResultSet result, Ordering ordering) {
            this.result = result;
            key = ordering.newKey();
            previous = ordering.newKey();
        }
    }

    private final Ordering ordering;
    private final boolean checked;
    private final Cursor[] cursors;

    /** Each shard's {@link Ordering#rank}, which decides most matches. */
    private final long[] ranks;

    /** The shard that lost each match. The players of match n come from 2n and 2n + 1, and shard s is at length + s. */
    private final int[] losers;

    private int winner = -1;
    private KeyValue @Nullable [] last;

    /** With {@code checked}, a shard whose rows are not in the order expected is an error. */
    Tournament(List<ResultSet> results, Ordering ordering, boolean checked) {
        this.ordering = ordering;
        this.checked = checked;
        cursors = new Cursor[results.size()];
        for (int i = 0; i < cursors.length; i++) {
            cursors[i] = new Cursor(results.get(i), ordering);
        }
        ranks = new long[cursors.length];
        losers = new int[cursors.length];
    }

    /** The result that stands on the current row. */
    ResultSet current() {
        return cursors[winner].result;
    }

    /** On how many parts of the key the current row agrees with the row before it; -1 for the first row. */
    int agreement() {
        return last == null ? -1 : ordering.agreement(last, cursors[winner].key);
    }

    boolean next() throws SQLException {
        if (winner < 0) {
            winner = play(1);
        } else if (!cursors[winner].ended) {
            advanceWinner();
        }
        ordering.verify();
        return !cursors[winner].ended;
    }

    /** Reads the first rows below a match, and gives the shard that wins it. */
    private int play(int match) throws SQLException {
        if (match >= cursors.length) {
            read(match - cursors.length);
            return match - cursors.length;
        }
        int left = play(2 * match);
        int right = play(2 * match + 1);
        boolean leftWins = beats(left, right);
        losers[match] = leftWins ? right : left;
        return leftWins ? left : right;
    }

    private void advanceWinner() throws SQLException {
        int shard = winner;
        Cursor cursor = cursors[shard];
        KeyValue[] passed = cursor.key;
        long passedRank = ranks[shard];
        last = passed;
        cursor.key = cursor.previous;
        cursor.previous = passed;
        if (read(shard) && checked && ranks[shard] <= passedRank && ordering.compare(passed, cursor.key) > 0) {
            ordering.verify();
            throw KerfException.refused(
                    "merging the shards' rows",
                    "a shard sorted them otherwise than the types and collations of its columns say");
        }
        for (int match = (cursors.length + shard) >> 1; match > 0; match >>= 1) {
            int rival = losers[match];
            if (beats(rival, shard)) {
                losers[match] = shard;
                shard = rival;
            }
        }
        winner = shard;
    }

    private boolean read(int shard) throws SQLException {
        Cursor cursor = cursors[shard];
        if (!cursor.result.next()) {
            cursor.ended = true;
            ranks[shard] = Long.MAX_VALUE;
            return false;
        }
        ordering.read(cursor.result, cursor.key);
        ranks[shard] = ordering.rank(cursor.key);
        return true;
    }

    private boolean beats(int one, int other) {
        return ranks[one] != ranks[other] ? ranks[one] < ranks[other] : beatsOnSameRank(one, other);
    }

    private boolean beatsOnSameRank(int one, int other) {
        if (cursors[one].ended || cursors[other].ended) {
            return !cursors[one].ended;
        }
        int order = ordering.compare(cursors[one].key, cursors[other].key);
        return order != 0 ? order < 0 : one < other;
    }
}
