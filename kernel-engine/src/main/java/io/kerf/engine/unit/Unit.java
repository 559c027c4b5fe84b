package io.kerf.engine.unit;

import io.kerf.engine.lex.Lexed;
import io.kerf.engine.source.Source;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One statement for one source. The planner keeps these, so the same text comes again.
 *
 * @param slots the {@link Parameters} slot of each question mark; null for a plain statement
 * @param shown the text for the log, which leaves out rows that Kerf has gathered
 * @param share null unless its answer has to be retold
 */
@SuppressWarnings("ArrayRecordComponent") // never compared or changed
public record Unit(
        Source source,
        String sql,
        int @Nullable [] slots,
        String shown,
        @Nullable Share share) {

    public Unit(Source source, String sql, int @Nullable [] slots, String shown) {
        this(source, sql, slots, shown, null);
    }

    public Unit(Source source, String sql, int @Nullable [] slots) {
        this(source, sql, slots, sql);
    }

    /** SQL that has the question marks of a client's text, in their order. */
    public static Unit withParametersOf(Lexed text, Source source, String sql) {
        return new Unit(
                source,
                sql,
                text.prepared() ? IntStream.range(0, text.parameterCount()).toArray() : null);
    }

    /** The same statement for another source. */
    public Unit on(Source other) {
        return other == source ? this : new Unit(other, sql, slots, shown, share);
    }

    public Unit as(Share part) {
        return new Unit(source, sql, slots, shown, part);
    }

    public Unit marked(@Nullable Mark mark) {
        // The text may end in a comment.
        String end = mark == null ? "" : "\n" + mark.assignment();
        return mark == null ? this : new Unit(source, sql + end, slots, shown + end, share);
    }

    /** Its warnings, as those of the client's statement. */
    public @Nullable SQLWarning retell(@Nullable SQLWarning warnings, Statement statement) throws SQLException {
        return warnings == null || share == null ? warnings : share.retell(warnings, statement);
    }
}
