package io.kerf.proxy.postgres;

import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.Outcome;
import io.kerf.engine.execute.Parameters;
import io.kerf.proxy.postgres.copy.CopyFormat;
import io.kerf.proxy.postgres.copy.RowReader;
import io.kerf.proxy.postgres.type.Argument;
import io.kerf.proxy.postgres.wire.Column;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A running COPY FROM STDIN, within a transaction. Its rows go to the kernel as INSERTs of many rows, which routes each. */
final class CopyIn {
    private static final int BATCH_ROWS = 1000;
    private static final int BATCH_VALUES = 20_000;
    private static final int BATCH_BYTES = 1 << 20;
    private static final String SAVEPOINT = "kerf_copy";

    /** The classes of error that one row's values may cause. */
    private static final List<String> OF_A_ROW = List.of("22", "23", "27", "44", "54", "P0");

    private record Row(long line, List<Argument> values) {}

    private final Client client;
    private final String table;
    private final String insert;
    private final List<Column> columns;
    private final CopyFormat format;
    private final RowReader reader;
    private final List<Row> batch = new ArrayList<>();
    private long batchBytes;
    private long count;

    /** The line that an error is about, while rows that were read earlier are sent; 0 for none. */
    private long sending = -1;

    CopyIn(Client client, String table, String insert, List<Column> columns, CopyFormat format) {
        this.client = client;
        this.table = table;
        this.insert = insert;
        this.columns = columns;
        this.format = format;
        this.reader = RowReader.of(format, client.wire.messageLimit(), this::add);
    }

    void take(byte[] data) throws SQLException {
        try {
            client.checkCancel();
            reader.read(data);
        } catch (SQLException e) {
            throw located(e);
        }
    }

    /** Returns how many rows it has written. */
    long finish() throws SQLException {
        try {
            reader.finish();
            flush();
            return count;
        } catch (SQLException e) {
            throw located(e);
        }
    }

    private ServerError located(SQLException e) {
        ServerError error = ServerError.of(e);
        long line = sending < 0 ? reader.line() : sending;
        String inner = error.field(ServerError.CONTEXT);
        // What the source says of a parameter is about Kerf's INSERT.
        String outer = inner == null || inner.contains("parameter $") ? "" : inner + "\n";
        return error.with(ServerError.POSITION, null)
                .with(ServerError.CONTEXT, outer + "COPY " + table + (line > 0 ? ", line " + line : ""));
    }

    private void add(byte[] @Nullable [] fields) throws SQLException {
        List<Argument> values = new ArrayList<>(fields.length);
        for (int i = 0; i < fields.length; i++) {
            byte[] field = fields[i];
            batchBytes += field == null ? 0 : field.length;
            values.add(
                    format.isBinary()
                            ? Argument.ofBinary(
                                    field,
                                    columns.get(i).type(),
                                    format.encoding(),
                                    client.types,
                                    client.settings::zone)
                            : Argument.ofText(
                                    field == null ? null : format.encoding().decode(field), 0));
        }
        batch.add(new Row(reader.line(), values));
        if (batch.size() >= Math.min(BATCH_ROWS, BATCH_VALUES / fields.length) || batchBytes >= BATCH_BYTES) {
            flush();
        }
    }

    private void flush() throws SQLException {
        if (batch.isEmpty()) {
            return;
        }
        sending = 0;
        client.executor().savepoint(SAVEPOINT);
        try {
            count += send(batch);
        } catch (SQLException e) {
            if (OF_A_ROW.stream().anyMatch(String.valueOf(e.getSQLState())::startsWith)) {
                blameRow();
            }
            throw e;
        }
        client.executor().release(SAVEPOINT);
        batch.clear();
        batchBytes = 0;
        sending = -1;
    }

    /** Sends the batch again row by row, to throw the error of the first that fails. */
    private void blameRow() throws SQLException {
        client.executor().rollbackTo(SAVEPOINT);
        for (Row row : batch) {
            sending = row.line();
            send(List.of(row));
        }
        sending = 0;
    }

    private long send(List<Row> rows) throws SQLException {
        Parameters parameters = new Parameters(rows.size() * columns.size());
        int slot = 0;
        for (Row row : rows) {
            for (Argument value : row.values()) {
                value.setIn(parameters, slot++);
            }
        }
        String marks = "(" + "?,".repeat(columns.size() - 1) + "?)";
        Call call = client.newCall();
        call.parameters(parameters);
        try (Outcome outcome = client.session.execute(
                client.session.prepare(insert + (marks + ",").repeat(rows.size() - 1) + marks), call)) {
            client.replies.notices(outcome.warnings());
            return outcome.count();
        }
    }
}
