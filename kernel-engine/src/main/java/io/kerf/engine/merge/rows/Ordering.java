package io.kerf.engine.merge.rows;

import io.kerf.api.error.KerfException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads and compares the keys of rows, for one run. */
public final class Ordering implements Comparator<KeyValue[]> {
    private final SortPart[] parts;
    private final KeyReader[] readers;

    // Of the first part, which decides most comparisons.
    private final @Nullable KeyReader leader;
    private final long nullRank;
    private final long reversal;

    private boolean undefined;

    public Ordering(List<SortPart> parts, ShardResults results) throws SQLException {
        this.parts = parts.toArray(new SortPart[0]);
        readers = new KeyReader[this.parts.length];
        for (int i = 0; i < readers.length; i++) {
            readers[i] = this.parts[i].key().open(results);
        }
        leader = parts.isEmpty() ? null : readers[0];
        nullRank = leader != null && parts.get(0).nullsFirst() ? Long.MIN_VALUE : Long.MAX_VALUE;
        reversal = leader != null && parts.get(0).descending() ? ~0L : 0;
    }

    KeyValue[] newKey() {
        return KeyValue.array(readers.length);
    }

    /** Returns the key's rank. Of two keys with different ranks, that with the lower comes first. */
    long read(ResultSet row, KeyValue[] into) throws SQLException {
        if (leader == null) {
            return 0;
        }
        KeyValue first = into[0];
        leader.read(row, first);
        for (int i = 1; i < readers.length; i++) {
            readers[i].read(row, into[i]);
        }
        return first.isNull ? nullRank : first.high ^ reversal;
    }

    @Override
    public int compare(KeyValue[] one, KeyValue[] other) {
        for (int i = 0; i < readers.length; i++) {
            int order = compare(i, one[i], other[i]);
            if (order != 0) {
                return order;
            }
        }
        return 0;
    }

    /** On how many parts, from the first, two keys agree. */
    int agreement(KeyValue[] one, KeyValue[] other) {
        int count = 0;
        while (count < readers.length && compare(count, one[count], other[count]) == 0) {
            count++;
        }
        return count;
    }

    private int compare(int index, KeyValue one, KeyValue other) {
        SortPart part = parts[index];
        if (one.isNull || other.isNull) {
            return one.isNull == other.isNull ? 0 : one.isNull == part.nullsFirst() ? -1 : 1;
        }
        int order = readers[index].compare(one, other);
        if (Math.abs(order) == KeyReader.FAR && part.asked()) {
            undefined = true;
        }
        return part.descending() ? -order : order;
    }

    /** Refuses if a comparison so far was one that the database makes this way or that, depending on its plan. */
    void verify() throws KerfException {
        if (undefined) {
            throw KerfException.declined(
                    "ORDER BY on long values that begin alike",
                    "MySQL sorts only by their first max_sort_length bytes; sort by a prefix, such as LEFT(x, 200)");
        }
    }
}
