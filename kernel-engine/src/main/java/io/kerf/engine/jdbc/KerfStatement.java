package io.kerf.engine.jdbc;

import io.kerf.engine.execute.Yield;
import io.kerf.engine.result.Errors;
import io.kerf.engine.unit.KeyRequest;
import io.kerf.engine.unit.Outcome;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs SQL text. */
class KerfStatement extends StatementResults {
    private @Nullable List<String> batch;

    KerfStatement(ConnectionStatements connection, boolean scrollable, int holdability, boolean poolable) {
        super(connection, scrollable, holdability, poolable);
    }

    boolean run(@Nullable String sql, @Nullable KeyRequest keys, Yield wanted) throws SQLException {
        begin(wanted);
        call.keys(keys);
        return accept(connection.session.execute(requireSql(sql), call));
    }

    static String requireSql(@Nullable String sql) throws SQLException {
        if (sql == null) {
            throw Errors.badArgument("The SQL text is null");
        }
        return sql;
    }

    static @Nullable KeyRequest keys(int choice) throws SQLException {
        return switch (choice) {
            case RETURN_GENERATED_KEYS -> KeyRequest.DEFAULT;
            case NO_GENERATED_KEYS -> null;
            default -> throw Errors.badArgument("Expected RETURN_GENERATED_KEYS or NO_GENERATED_KEYS, not " + choice);
        };
    }

    static @Nullable KeyRequest keys(int @Nullable [] positions) {
        return positions == null || positions.length == 0
                ? null
                : new KeyRequest(List.of(), Arrays.stream(positions).boxed().toList());
    }

    static @Nullable KeyRequest keys(String @Nullable [] names) {
        return names == null || names.length == 0 ? null : new KeyRequest(List.of(names), List.of());
    }

    private long update(String sql, @Nullable KeyRequest keys) throws SQLException {
        run(sql, keys, Yield.COUNT);
        return requireCount();
    }

    @Override
    public final ResultSet executeQuery(String sql) throws SQLException {
        run(sql, null, Yield.ROWS);
        return requireRows();
    }

    @Override
    public final boolean execute(String sql) throws SQLException {
        return run(sql, null, Yield.UNKNOWN);
    }

    @Override
    public final boolean execute(String sql, int generatedKeys) throws SQLException {
        return run(sql, keys(generatedKeys), Yield.UNKNOWN);
    }

    @Override
    public final boolean execute(String sql, int[] keyPositions) throws SQLException {
        return run(sql, keys(keyPositions), Yield.UNKNOWN);
    }

    @Override
    public final boolean execute(String sql, String[] keyNames) throws SQLException {
        return run(sql, keys(keyNames), Yield.UNKNOWN);
    }

    @Override
    public final int executeUpdate(String sql) throws SQLException {
        return narrow(executeLargeUpdate(sql));
    }

    @Override
    public final int executeUpdate(String sql, int generatedKeys) throws SQLException {
        return narrow(executeLargeUpdate(sql, generatedKeys));
    }

    @Override
    public final int executeUpdate(String sql, int[] keyPositions) throws SQLException {
        return narrow(executeLargeUpdate(sql, keyPositions));
    }

    @Override
    public final int executeUpdate(String sql, String[] keyNames) throws SQLException {
        return narrow(executeLargeUpdate(sql, keyNames));
    }

    @Override
    public final long executeLargeUpdate(String sql) throws SQLException {
        return update(sql, null);
    }

    @Override
    public final long executeLargeUpdate(String sql, int generatedKeys) throws SQLException {
        return update(sql, keys(generatedKeys));
    }

    @Override
    public final long executeLargeUpdate(String sql, int[] keyPositions) throws SQLException {
        return update(sql, keys(keyPositions));
    }

    @Override
    public final long executeLargeUpdate(String sql, String[] keyNames) throws SQLException {
        return update(sql, keys(keyNames));
    }

    @Override
    public void addBatch(String sql) throws SQLException {
        checkOpen();
        if (batch == null) {
            batch = new ArrayList<>();
        }
        batch.add(requireSql(sql));
    }

    @Override
    public void clearBatch() throws SQLException {
        checkOpen();
        batch = null;
    }

    /** Runs the batch, which is empty afterwards whatever happens. */
    List<Outcome> runBatch() throws SQLException {
        List<String> entries = batch;
        batch = null;
        call.keys(null);
        return entries == null ? List.of() : connection.session.executeBatch(entries, call);
    }

    @Override
    public final int[] executeBatch() throws SQLException {
        long[] counts = executeLargeBatch();
        int[] narrowed = new int[counts.length];
        Arrays.setAll(narrowed, i -> narrow(counts[i]));
        return narrowed;
    }

    @Override
    public final long[] executeLargeBatch() throws SQLException {
        begin(Yield.UNKNOWN);
        return acceptBatch(runBatch());
    }
}
