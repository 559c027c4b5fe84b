package io.kerf.engine.unit;

import java.math.BigDecimal;
import java.util.OptionalLong;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * An assignment for the end of a MySQL upsert. It changes no row, but leaves in a variable what the server's answer does not
 * tell: whether a row was met, and its key.
 *
 * @param stamp tells this statement's note from one that an earlier statement has left on the connection
 */
public record Mark(String assignment, String stamp) {
    /** Gives the note, on the same connection. */
    public static final String QUERY = "SELECT @kerf_met";

    /** MySQL 8 warns that such an assignment is deprecated. */
    static final int WARNING = 1287;

    static final String WARNING_TEXT = "user variables";

    /** Both are SQL: a column that can be assigned to itself, and the number to note. */
    public static Mark of(String idle, String key) {
        String stamp = ThreadLocalRandom.current().nextLong(Long.MAX_VALUE) + ":";
        return new Mark(
                ", %1$s = IF(LENGTH(@kerf_met := CONCAT('%2$s', %3$s)), %1$s, %1$s)".formatted(idle, stamp, key),
                stamp);
    }

    /** The key of the last row that was met; empty if none was. */
    public OptionalLong keyIn(@Nullable String note) {
        return note == null || !note.startsWith(stamp)
                ? OptionalLong.empty()
                : OptionalLong.of(new BigDecimal(note.substring(stamp.length())).longValue());
    }
}
