package io.kerf.engine.unit;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import io.kerf.api.run.DateStyle;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Lets a wire protocol take from a source's driver what JDBC would lose. A call's tap may run on several threads at once. */
public interface Tap {
    /** Copies a value that has to outlive its row. A number's value must be a Number, and a text's a String. */
    Cell cell(ResultSet row, int column) throws SQLException;

    /** What describes a result that is copied. The driver's own will do only if it needs no connection. */
    default ResultSetMetaData metaData(ResultSet results) throws SQLException {
        return new MemoryMetaData(MemoryMetaData.columnsOf(results.getMetaData()));
    }

    /** A statement has failed, and is still open. What this adds to the error as suppressed stays with it. */
    default void failed(Statement statement, Unit unit, SQLException error) {}

    /** As {@link #failed}, for a later fetch of its rows. */
    default void failedLater(Statement statement, SQLException error) {}

    /**
     * A query has failed before its first row. The last call for an error is about the outermost one.
     *
     * @param relayed whether one source's rows were to be its own
     */
    default void failedQuery(SQLException error, boolean relayed) {}

    /** As above, for a result that was still arriving. */
    default void failedAmongRows(Statement statement, SQLException error) {}

    /** A batch has run, and its statement is still open. */
    default void batched(Statement statement) throws SQLException {}

    /** A unit has just given a count, and nothing has been sent since. Returns the count in JDBC's sense: of rows found. */
    default long counted(Statement statement, Unit unit, long count) throws SQLException {
        return count;
    }

    /** Those of a unit that has been {@link #counted}, as the client's statement's. */
    default @Nullable SQLWarning warningsOfCount(Statement statement, Unit unit) throws SQLException {
        return unit.retell(statement.getWarnings(), statement);
    }

    /**
     * A statement of stored code is over, and must not count towards the client's own.
     *
     * @param outcome its count, or null if it has failed or given rows
     * @return the count and the warnings that the code sees
     */
    default @Nullable Outcome within(String sql, @Nullable Outcome outcome) throws SQLException {
        return outcome;
    }

    /** The query of a write in steps has given these, which count towards the write. */
    default void warnedByQuery(@Nullable SQLWarning warnings) {}

    /** These units have just repeated a write on other copies of its rows, and must not count towards the statement. */
    default void repeated(List<Unit> units) {}

    /** Runs writes that only check a row. Nothing of them counts towards the statement but the warnings that they return. */
    default List<SQLWarning> trying(Sending<List<SQLWarning>> writes) throws SQLException {
        return writes.run();
    }

    /** The last row of a result has been copied, and its statement has not moved on. */
    default void copied(ResultSet results, ResultSetMetaData metaData) throws SQLException {}

    /** The next unit's result is the whole answer to this query. */
    default void relays(String query) {}

    /** A unit is about to run. Returns whether to call {@link #sent} when it has returned or failed. */
    default boolean sends(Statement statement) throws SQLException {
        return false;
    }

    default void sent() throws SQLException {}

    /** What to send for a write whose results will be copied. */
    default Unit toCopy(Unit unit) {
        return unit;
    }

    /** Sends such a write, and copies its results. */
    default <T> T copying(Statement statement, Sending<T> work) throws SQLException {
        return work.run();
    }

    /** What {@link #copying} or {@link #trying} runs. */
    interface Sending<T> {
        T run() throws SQLException;
    }

    /** Whether the error that reading a result has thrown came after its last row. */
    default boolean hasEnded(ResultSet results) throws SQLException {
        return false;
    }

    /** Stored code that Kerf follows has run a query, whose rows are to reach the client. */
    default void shown(String sql, Outcome result) throws SQLException {}

    /** A statement has failed while these results were copied. Returns whether the tap takes them over. */
    default boolean failedAfter(Outcome results) throws SQLException {
        return false;
    }

    /** The server's text for a date or time that {@link #cell} has copied, and that its driver rejects; null if unknown. */
    default @Nullable String timeText(Cell copy, ResultSetMetaData metaData, int column) throws SQLException {
        return null;
    }

    /** Those of a statement whose rows have all arrived. */
    default @Nullable SQLWarning warnings(Statement statement) throws SQLException {
        return statement.getWarnings();
    }

    /** Refuses stored code that would read or change what the proxy keeps for its client. */
    default void checkCode(String code) throws KerfException {}

    /** As {@link io.kerf.api.run.Execution#dateStyle}. */
    default @Nullable DateStyle dateStyle() {
        return null;
    }

    /** As {@link io.kerf.api.run.Execution#wantsUnroundedFloats}. */
    default boolean wantsUnroundedFloats() {
        return false;
    }
}
