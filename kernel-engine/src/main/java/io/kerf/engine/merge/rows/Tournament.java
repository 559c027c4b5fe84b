package io.kerf.engine.merge.rows;

import io.kerf.api.error.KerfException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;

/**
 * Steps through the rows of sorted results in their common order, holding two keys for each shard. It is a tree of
 * losers: a shard's next row plays only the matches on its way to the root. The earlier shard wins a tie.
 */
public final class Tournament {
    private static final class Cursor {
        final KeyValue[] one;
        final KeyValue[] other;

        /** Which of the two has the key. A flag, since storing a reference costs the collector's barriers. */
        boolean flipped;

        boolean ended;

        Cursor(Ordering ordering) {
            one = ordering.newKey();
            other = ordering.newKey();
        }

        KeyValue[] key() {
            return flipped ? other : one;
        }

        KeyValue[] previous() {
            return flipped ? one : other;
        }
    }

    private final Ordering ordering;
    private final boolean checked;
    private final ResultSet[] results;
    private final Cursor[] cursors;

    /** The shard that lost each match. The players of match n come from 2n and 2n + 1, and shard s is at length + s. */
    private final int[] losers;

    /** The losers' {@linkplain Ordering#read ranks}, which decide most matches. */
    private final long[] ranks;

    private int winner = -1;
    private long winnerRank;
    private int lastWinner = -1;

    /** How many shards stand on a row. */
    private int live;

    /** With {@code checked}, a shard whose rows are not in the order expected is an error. */
    public Tournament(List<ResultSet> results, Ordering ordering, boolean checked) {
        this.ordering = ordering;
        this.checked = checked;
        this.results = results.toArray(new ResultSet[0]);
        cursors = new Cursor[results.size()];
        for (int i = 0; i < cursors.length; i++) {
            cursors[i] = new Cursor(ordering);
        }
        ranks = new long[cursors.length];
        losers = new int[cursors.length];
    }

    /** The result that stands on the current row. */
    ResultSet current() {
        return results[winner];
    }

    /** On how many parts of the key the current row agrees with the row before it; -1 for the first row. */
    int agreement() {
        return lastWinner < 0 ? -1 : ordering.agreement(cursors[lastWinner].previous(), cursors[winner].key());
    }

    boolean next() throws SQLException {
        if (live > 0) {
            advanceWinner();
        } else if (winner < 0) {
            live = cursors.length;
            play(1);
        }
        ordering.verify();
        return live > 0;
    }

    /** Reads the first rows below a match, and leaves the shard that wins it as the winner. */
    private void play(int match) throws SQLException {
        if (match >= cursors.length) {
            winner = match - cursors.length;
            winnerRank = read(winner);
            return;
        }
        play(2 * match);
        int left = winner;
        long leftRank = winnerRank;
        play(2 * match + 1);
        boolean leftWins = beats(left, leftRank, winner, winnerRank);
        losers[match] = leftWins ? winner : left;
        ranks[match] = leftWins ? winnerRank : leftRank;
        if (leftWins) {
            winner = left;
            winnerRank = leftRank;
        }
    }

    private void advanceWinner() throws SQLException {
        int shard = winner;
        lastWinner = shard;
        long rank = read(shard);
        if (rank <= winnerRank && checked) {
            checkOrder(cursors[shard]);
        }
        long[] ranks = this.ranks;
        int[] losers = this.losers;
        for (int match = (ranks.length + shard) >> 1; match > 0; match >>= 1) {
            long rivalRank = ranks[match];
            if (rivalRank <= rank && beats(losers[match], rivalRank, shard, rank)) {
                int rival = losers[match];
                losers[match] = shard;
                ranks[match] = rank;
                shard = rival;
                rank = rivalRank;
            }
        }
        winner = shard;
        winnerRank = rank;
    }

    private void checkOrder(Cursor cursor) throws KerfException {
        if (!cursor.ended && ordering.compare(cursor.previous(), cursor.key()) > 0) {
            ordering.verify();
            throw KerfException.refused(
                    "merging the shards' rows",
                    "a shard sorted them otherwise than the types and collations of its columns say");
        }
    }

    /** Moves a shard to its next row, and gives that row's rank. */
    private long read(int shard) throws SQLException {
        ResultSet result = results[shard];
        Cursor cursor = cursors[shard];
        cursor.flipped = !cursor.flipped;
        if (result.next()) {
            return ordering.read(result, cursor.key());
        }
        cursor.ended = true;
        live--;
        return Long.MAX_VALUE;
    }

    private boolean beats(int one, long oneRank, int other, long otherRank) {
        return oneRank != otherRank ? oneRank < otherRank : beatsOnSameRank(one, other);
    }

    private boolean beatsOnSameRank(int one, int other) {
        if (cursors[one].ended || cursors[other].ended) {
            return !cursors[one].ended;
        }
        int order = ordering.compare(cursors[one].key(), cursors[other].key());
        return order != 0 ? order < 0 : one < other;
    }
}
