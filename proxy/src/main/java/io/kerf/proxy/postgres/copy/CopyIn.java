package io.kerf.proxy.postgres.copy;

import io.kerf.engine.execute.Call;
import io.kerf.engine.source.Failures;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.run.ForestalledErrors;
import io.kerf.proxy.postgres.sql.Placeholders;
import io.kerf.proxy.postgres.type.Argument;
import io.kerf.proxy.postgres.wire.Column;
import io.kerf.proxy.postgres.wire.ServerError;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A running COPY FROM STDIN, within a transaction. Its rows go to the kernel as INSERTs of many rows, which routes each. */
public final class CopyIn {
    private static final int BATCH_ROWS = 1000;
    private static final int BATCH_VALUES = 20_000;
    private static final int BATCH_BYTES = 1 << 20;
    private static final String SAVEPOINT = "kerf_copy";

    /** The classes of error that one row's values may cause. */
    private static final List<String> OF_A_ROW = List.of("22", "23", "27", "44", "54", "P0");

    private static final String FOREIGN_KEY_VIOLATION = "23503";
    private static final Pattern PARAMETER = Pattern.compile("(?ms)^(?:unnamed portal|portal \\S+) parameter \\$.*");
    private static final int MAX_VALUES = 60_000;

    /** @param start that of its line, for an error; null in the binary format */
    @SuppressWarnings("ArrayRecordComponent")
    record Row(long line, List<Argument> values, long bytes, byte[] @Nullable [] fields, byte @Nullable [] start) {}

    private final Client client;
    private final String table;
    private final Function<List<Column>, String> insertOf;
    private final String insert;
    private final List<Column> columns;
    private final CopyFormat format;
    private final RowReader reader;
    private final @Nullable CopyFilter filter;
    private final Orphans orphans;
    private final List<Row> batch = new ArrayList<>();
    private long batchBytes;
    private long count;

    /** The line that an error is about, while rows that were read earlier are sent; 0 for none. */
    private long sending = -1;

    /** What the context of that error has after the line. */
    private String culprit = "";

    /** @param insertOf the start of an INSERT into some columns, up to its rows */
    CopyIn(
            Client client,
            String table,
            Function<List<Column>, String> insertOf,
            List<Column> columns,
            CopyFormat format,
            @Nullable CopyFilter filter,
            Orphans orphans) {
        this.filter = filter;
        this.orphans = orphans;
        this.client = client;
        this.table = table;
        this.insertOf = insertOf;
        this.insert = insertOf.apply(columns);
        this.columns = columns;
        this.format = format;
        this.reader = RowReader.of(format, client.wire.messageLimit(), this::add);
    }

    public void take(byte[] data) throws SQLException {
        try {
            client.checkCancel();
            reader.read(data);
        } catch (SQLException e) {
            throw located(e);
        }
    }

    /** Returns how many rows it has written. */
    public long finish() throws SQLException {
        try {
            reader.finish();
            flush();
            sendOrphans();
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
        String outer = inner == null ? "" : PARAMETER.matcher(inner + "\n").replaceFirst("");
        boolean malformed = sending < 0 && "22P04".equals(error.getSQLState());
        return error.with(ServerError.POSITION, null)
                .with(
                        ServerError.CONTEXT,
                        outer + "COPY " + table + (line > 0 ? ", line " + line : "")
                                + (malformed ? quoted(reader.start()) : culprit));
    }

    /** As a server cuts it. */
    private static String quoted(byte @Nullable [] text) {
        if (text == null) {
            return "";
        }
        int end = Math.min(text.length, RowReader.SHOWN_BYTES);
        while (end > 0 && end < text.length && (text[end] & 0xC0) == 0x80) {
            end--;
        }
        return ": \"" + new String(text, 0, end, StandardCharsets.UTF_8) + (end < text.length ? "..." : "") + '"';
    }

    private void add(byte[] @Nullable [] fields) throws SQLException {
        List<Argument> values = new ArrayList<>(fields.length);
        long bytes = 0;
        for (int i = 0; i < fields.length; i++) {
            byte[] field = fields[i];
            bytes += field == null ? 0 : field.length;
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
        batch.add(new Row(reader.line(), values, bytes, fields, reader.start()));
        batchBytes += bytes;
        if (isFull(batch.size(), batchBytes)) {
            flush();
        }
    }

    private boolean isFull(int rows, long bytes) {
        return rows >= Math.min(BATCH_ROWS, BATCH_VALUES / columns.size()) || bytes >= BATCH_BYTES;
    }

    private void flush() throws SQLException {
        if (batch.isEmpty()) {
            return;
        }
        sending = 0;
        List<Row> rows = filter == null ? batch : filter.apply(batch);
        if (!rows.isEmpty() && !attempt(rows, orphans.arePossible())) {
            orphans.add(rows);
        }
        batch.clear();
        batchBytes = 0;
        sending = -1;
    }

    /** A batch that ends within a cycle of rows is tried again together with the next. */
    private void sendOrphans() throws SQLException {
        List<Row> rows = orphans.parentsFirst();
        sending = 0;
        int sent = 0;
        int tried = 0;
        long bytes = 0;
        for (int end = 1; end <= rows.size(); end++) {
            bytes += rows.get(end - 1).bytes();
            boolean last = end == rows.size() || (long) (end + 1 - sent) * columns.size() > MAX_VALUES;
            if (last || isFull(end - tried, bytes)) {
                sent = attempt(rows.subList(sent, end), !last) ? end : sent;
                tried = end;
                bytes = 0;
            }
        }
    }

    /** With {@code mayWait}, returns false if the rows violate a foreign key. None is then written. */
    private boolean attempt(List<Row> rows, boolean mayWait) throws SQLException {
        boolean written = false;
        client.executor().savepoint(SAVEPOINT);
        try {
            count += send(rows);
            written = true;
        } catch (SQLException e) {
            String state = Failures.state(e);
            if (OF_A_ROW.stream().noneMatch(state::startsWith)) {
                throw e;
            }
            client.executor().rollbackTo(SAVEPOINT);
            if (!mayWait || !state.equals(FOREIGN_KEY_VIOLATION)) {
                throw blameRow(rows, e);
            }
        }
        client.executor().release(SAVEPOINT);
        return written;
    }

    /** Sends the batch again row by row, for the error of the first that fails. */
    private SQLException blameRow(List<Row> rows, SQLException ofBatch) throws SQLException {
        for (Row row : rows) {
            try {
                send(List.of(row));
            } catch (SQLException e) {
                // By itself a row may lack a parent that the batch has.
                if (orphans.arePossible() && Failures.state(e).equals(FOREIGN_KEY_VIOLATION)) {
                    break;
                }
                sending = row.line();
                return blameValue(row, e);
            }
        }
        return ofBatch;
    }

    /** A server reads the values in turn, and then checks the row. An INSERT does not tell which value it has failed on. */
    private SQLException blameValue(Row row, SQLException ofRow) throws SQLException {
        ForestalledErrors errors = new ForestalledErrors(client);
        ServerError error = ServerError.of(ofRow);
        String state = Failures.state(error);
        if (ForestalledErrors.isOfKey(ofRow) || state.startsWith("22") || error.field('d') != null) {
            client.executor().rollbackTo(SAVEPOINT);
            for (int i = 0; i < columns.size(); i++) {
                Placeholders text = values(List.of(columns.get(i)));
                SQLException bad =
                        errors.inPlanning(text, text.bind(List.of(row.values().get(i))));
                if (bad != null && !Failures.state(bad).matches("2[23]...")) {
                    break;
                }
                if (bad != null) {
                    byte[] field = row.fields()[i];
                    culprit = ", column " + columns.get(i).name()
                            + (format.isBinary() ? "" : field == null ? ": null input" : quoted(field));
                    return bad;
                }
            }
        }
        culprit = state.matches("23502|23514") ? quoted(row.start()) : "";
        Placeholders text = values(columns);
        return ForestalledErrors.isOfKey(ofRow) ? errors.of(text, text.bind(row.values()), ofRow) : ofRow;
    }

    private Placeholders values(List<Column> chosen) throws SQLException {
        String marks = IntStream.rangeClosed(1, chosen.size())
                .mapToObj(n -> "$" + n)
                .collect(Collectors.joining(",", "(", ")"));
        return new Placeholders(insertOf.apply(chosen) + marks, client.syntax(), Map.of());
    }

    static Parameters parameters(List<Row> rows) throws SQLException {
        Parameters parameters =
                new Parameters(rows.size() * rows.get(0).values().size());
        int slot = 0;
        for (Row row : rows) {
            for (Argument value : row.values()) {
                value.setIn(parameters, slot++);
            }
        }
        return parameters;
    }

    private long send(List<Row> rows) throws SQLException {

        String marks = "(" + "?,".repeat(columns.size() - 1) + "?)";
        Call call = client.newCall();
        call.parameters(parameters(rows));
        try (Outcome outcome = client.session.execute(
                client.session.prepare(insert + (marks + ",").repeat(rows.size() - 1) + marks), call)) {
            client.replies.notices(outcome.warnings());
            return outcome.count();
        }
    }
}
