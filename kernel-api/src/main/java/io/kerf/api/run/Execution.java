package io.kerf.api.run;

import io.kerf.api.schema.Catalog;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One run of a plan. It is reused, so keep no reference to it. */
public interface Execution {
    /** The value bound to a parameter, counted from 0, as the application gave it. */
    @Nullable
    Object parameter(int index) throws SQLException;

    /**
     * The value of a literal: an Integer, a Long or a BigInteger, whichever is the first to hold it; a BigDecimal; a
     * Double; a String; or {@link Operand#UNKNOWN}.
     */
    Object literal(int slot);

    /** Whether the statement is a part of a transaction of the client's, and does not commit by itself. */
    boolean inTransaction();

    /** Whether the session has set its own time zone or SQL mode, so that it may convert times unlike a new one. */
    default boolean hasOwnTimeSettings() {
        return false;
    }

    /** Whether the session has PostgreSQL's extra_float_digits below 1, so that a float's text has lost digits. */
    default boolean roundsFloats() {
        return false;
    }

    /** Whether the client has set MySQL's character_set_connection to one that does not extend ASCII, such as UTF-16. */
    default boolean hasWideCharset() {
        return false;
    }

    /** Whether each query of a merge plan locks the rows that it reads, so that it should read no others. */
    default boolean locksReads() {
        return false;
    }

    /** Whether the session has MySQL's NO_AUTO_VALUE_ON_ZERO, which a dump sets. */
    default boolean keepsZero() {
        return false;
    }

    /** Lends the client's connection to a source, which sees its uncommitted rows. The work must only read. */
    default <T> T withConnection(String source, Catalog.Work<T> work) throws SQLException {
        throw new SQLFeatureNotSupportedException("This run has no connections");
    }

    /** Null unless the run's client has PostgreSQL print dates in another style than ISO, as only the proxy's can. */
    default @Nullable DateStyle dateStyle() {
        return null;
    }

    /** Whether a computed FLOAT(m,d) is to keep all digits in its text, as it does in MySQL's binary rows. */
    default boolean wantsUnroundedFloats() {
        return false;
    }

    /** Whether a search succeeds {@link #withConnection for the client}, or among rows that are newer than its snapshot. */
    default boolean finds(String source, Catalog.Work<Boolean> search) throws SQLException {
        return withConnection(source, search);
    }

    /** Whether a cell's text is to be the server's, whatever its driver would make of it. */
    default boolean wantsServerText() {
        return false;
    }

    /** A place for what a plugin remembers from row to row, under keys of its own. The entries of a batch share it. */
    default Map<Object, Object> notes() {
        return new HashMap<>();
    }

    /** The hints of the thread, and those of the statement's comment. */
    default HintSet hints() {
        return Hints.current();
    }

    /** The connection that runs the statement. */
    default ClientState client() {
        throw new IllegalStateException("this run has no client");
    }
}
