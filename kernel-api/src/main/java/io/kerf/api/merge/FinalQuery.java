package io.kerf.api.merge;

import io.kerf.api.run.Execution;
import io.kerf.api.schema.ColumnSchema;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** The query itself, edited so that one source can answer it from rows that were gathered. */
public interface FinalQuery {

    /** Whether the client's own connection can now make and drop temporary tables, with no effect on its transaction. */
    boolean canStage(Execution execution) throws SQLException;

    /**
     * Runs it. Kerf closes the result when the merged rows are closed.
     *
     * @param staging null if it needs no temporary table. If it does and {@link #canStage} is false, all of it runs on
     *     another connection, which sees nothing of the client's transaction
     */
    Rows run(Execution execution, IntFunction<String> blanks, @Nullable Staging staging) throws SQLException;

    /** Runs it as {@link #run} does, but for the merger itself: the application's limits do not apply, and it is closed afterwards. */
    <T> T read(Execution execution, IntFunction<String> blanks, @Nullable Staging staging, Reader<T> reader)
            throws SQLException;

    /** Takes a result. */
    @FunctionalInterface
    interface Reader<T> {
        /** Runs on the client's thread. The rows are closed when it returns. */
        T read(Rows rows) throws SQLException;
    }

    /**
     * The same query for one run, which copies for stored code only the rows that its arguments lead to.
     *
     * @param values all that a gathered column has in the blanks and the staging, but for NULL; empty if they are not known
     */
    default FinalQuery over(Function<ColumnSchema, Optional<List<String>>> values) {
        return this;
    }

    /** What a run would send. */
    Sent preview(Execution execution, IntFunction<String> blanks) throws SQLException;

    /**
     * Statements without parameters around the query, on its connection.
     *
     * @param after run whatever has happened, also if nothing of {@code before} has
     */
    record Staging(Iterable<String> before, List<String> after) {}
}
