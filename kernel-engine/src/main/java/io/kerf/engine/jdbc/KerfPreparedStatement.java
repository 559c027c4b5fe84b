package io.kerf.engine.jdbc;

import io.kerf.api.merge.Rows;
import io.kerf.engine.execute.Yield;
import io.kerf.engine.lex.Command;
import io.kerf.engine.plan.restate.HeldRows;
import io.kerf.engine.result.Errors;
import io.kerf.engine.session.Prepared;
import io.kerf.engine.unit.KeyRequest;
import io.kerf.engine.unit.MemoryMetaData;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.unit.Unit;
import java.sql.ParameterMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Runs one statement with parameters. It holds nothing on any database between runs. */
final class KerfPreparedStatement extends ParameterSetters {
    private final Prepared prepared;
    private @Nullable List<Parameters> entries;
    private Statement facade = this;

    KerfPreparedStatement(
            ConnectionStatements connection,
            Prepared prepared,
            boolean scrollable,
            int holdability,
            @Nullable KeyRequest keys) {
        super(connection, scrollable, holdability, prepared.parameterCount());
        this.prepared = prepared;
        call.keys(keys);
    }

    @Override
    Statement facade() {
        return facade;
    }

    void facade(Statement wrapper) {
        facade = wrapper;
    }

    @Override
    public boolean execute() throws SQLException {
        return execute(Yield.UNKNOWN);
    }

    private boolean execute(Yield wanted) throws SQLException {
        begin(wanted);
        call.parameters(parameters);
        return accept(connection.session.execute(prepared, call));
    }

    /** Runs another text in its place, with some of its parameters. */
    boolean execute(CallText.Sent other) throws SQLException {
        begin(Yield.UNKNOWN);
        return accept(send(other));
    }

    /** Runs another text beside it, and copies the first row. Null if that gives a count. */
    @Nullable
    ResultSet firstRow(CallText.Sent other) throws SQLException {
        checkOpen();
        call.wanted(Yield.UNKNOWN);
        try (Outcome outcome = send(other)) {
            Rows rows = outcome.rows();
            return rows == null ? null : new ScrollableResultSet(connection.database, null, HeldRows.of(rows), 1);
        }
    }

    private Outcome send(CallText.Sent other) throws SQLException {
        call.parameters(parameters.select(other.slots()));
        return connection.session.execute(connection.session.prepare(other.sql()), call);
    }

    @Override
    public ResultSet executeQuery() throws SQLException {
        execute(Yield.ROWS);
        return requireRows();
    }

    @Override
    public int executeUpdate() throws SQLException {
        return narrow(executeLargeUpdate());
    }

    @Override
    public long executeLargeUpdate() throws SQLException {
        execute(Yield.COUNT);
        return requireCount();
    }

    @Override
    public void addBatch() throws SQLException {
        checkOpen();
        for (int slot = 0; slot < parameters.count(); slot++) {
            // Fails for a missing parameter now, before any entry has run.
            parameters.value(slot);
        }
        if (entries == null) {
            entries = new ArrayList<>();
        }
        entries.add(parameters.copy());
    }

    @Override
    public void clearBatch() throws SQLException {
        checkOpen();
        entries = null;
    }

    @Override
    List<Outcome> runBatch() throws SQLException {
        List<Parameters> batch = entries;
        entries = null;
        return batch == null ? List.of() : connection.session.executeBatch(prepared, batch, call);
    }

    @Override
    boolean run(@Nullable String sql, @Nullable KeyRequest keys, Yield wanted) throws SQLException {
        throw takesNoText();
    }

    @Override
    public void addBatch(String sql) throws SQLException {
        throw takesNoText();
    }

    private static SQLException takesNoText() {
        return Errors.badState("A PreparedStatement runs only the SQL that it was prepared with");
    }

    @Override
    public @Nullable ResultSetMetaData getMetaData() throws SQLException {
        ResultSet open = getResultSet();
        if (open != null && !open.isClosed()) {
            return open.getMetaData();
        }
        Command command = connection.session.command(prepared);
        if (command != null) {
            List<MemoryMetaData.Column> own = connection.session.columns(command);
            return own.isEmpty() ? null : new LogicalColumns(connection.database, new MemoryMetaData(own), own.size());
        }
        Optional<ResultSetMetaData> columns = describe(representative(), actual -> {
            ResultSetMetaData about = actual.getMetaData();
            return about == null ? Optional.empty() : Optional.of(Proxies.copyOf(about));
        });
        return columns.isEmpty()
                ? null
                : new LogicalColumns(
                        connection.database, columns.get(), columns.get().getColumnCount());
    }

    @Override
    public ParameterMetaData getParameterMetaData() throws SQLException {
        checkOpen();
        return new LogicalParameters(this);
    }

    Unit representative() throws SQLException {
        checkOpen();
        call.parameters(parameters);
        return connection.session.representative(prepared, call);
    }

    interface Description<T> {
        T read(PreparedStatement actual) throws SQLException;
    }

    /** Prepares the unit on its shard, without running it. */
    <T> T describe(Unit unit, Description<T> description) throws SQLException {
        return connection.session.executor().withConnection(unit.source(), shard -> {
            try (PreparedStatement actual = shard.prepareStatement(unit.sql())) {
                return description.read(actual);
            }
        });
    }
}
