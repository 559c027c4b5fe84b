package io.kerf.proxy.mysql;

import io.kerf.api.merge.Rows;
import io.kerf.proxy.mysql.driver.Overheard;
import io.kerf.proxy.mysql.driver.RowValues;
import io.kerf.proxy.mysql.driver.SourceDriver;
import io.kerf.proxy.mysql.packet.BinaryValues;
import io.kerf.proxy.mysql.packet.Capability;
import io.kerf.proxy.mysql.packet.Column;
import io.kerf.proxy.mysql.packet.FieldType;
import io.kerf.proxy.mysql.packet.Packets;
import io.kerf.proxy.mysql.text.ClientCharset;
import io.kerf.proxy.mysql.text.Verb;
import io.netty.buffer.ByteBuf;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes one result, but for the packet that ends it. */
final class ResultWriter {
    private final Client client;
    private final Replies replies;
    private final Packets packets;
    private final Rows rows;
    private final @Nullable KnownColumns known;
    private final boolean binary;
    private final ColumnCache.Defined[] columns;

    /** For each column, what its text is converted to, if anything. */
    private final @Nullable ClientCharset[] charsets;

    /** For each column, the form that its text is turned back into, if any. Null unless the client wants that. */
    private @Nullable StoredForm @Nullable [] stored;

    /** Whether a row that has come in the client's form can go on as it is. */
    private boolean verbatim;

    private List<byte[]> sent = List.of();
    private boolean variables;
    private boolean ahead;
    private long written;
    private @Nullable RowValues values;

    // Of the source's result that the last row came from.
    private @Nullable ResultSet source;
    private @Nullable SourceDriver driver;
    private boolean cameBinary;

    ResultWriter(Client client, Replies replies, Rows rows, @Nullable KnownColumns known) throws SQLException {
        this.client = client;
        this.replies = replies;
        this.packets = replies.packets;
        this.rows = rows;
        this.known = known;
        this.binary = known != null;
        ResultSetMetaData about = rows.metaData();
        columns = new ColumnCache.Defined[rows.width()];
        charsets = new ClientCharset[columns.length];
        verbatim = about.getColumnCount() == columns.length;
        for (int i = 0; i < columns.length; i++) {
            columns[i] = client.protocol.columns.define(about, i + 1, client);
            charsets[i] = client.charsets.conversion(columns[i].column());
            verbatim &= charsets[i] == null;
        }
    }

    /** For an answer whose columns JDBC cannot describe. */
    void define(List<Column> own) {
        Arrays.setAll(columns, i -> ColumnCache.ofSystem(own.get(i), client));
    }

    /** For a result of which only the source's definitions are left. */
    void defineAsSent(List<byte[]> definitions) throws SQLException {
        sent = definitions;
        for (int i = 0; i < columns.length; i++) {
            columns[i] = client.protocol.columns.define(definitions.get(i), client);
            charsets[i] = client.charsets.conversion(columns[i].column());
        }
    }

    /** In place of {@link #restore}, where the source has not converted the texts. */
    void keepAsSent() throws SQLException {
        ResultSetMetaData about = rows.metaData();
        for (int i = 0; i < columns.length; i++) {
            byte[] definition = sent.isEmpty() ? SourceDriver.required(about).definition(about, i + 1) : sent.get(i);
            columns[i] = ColumnCache.encode(
                    ColumnCache.logical(
                            Column.read(definition), client.session().engine()),
                    client);
        }
    }

    /** The rows are those of a SHOW. */
    void correctList(String sql) throws SQLException {
        ShownColumns.processes(List.of(columns), sql, client).toArray(columns);
        client.protocol.lists.correct(List.of(columns), client).toArray(columns);
    }

    /** Call this last, for a client that wants texts as they are stored. The forms are empty if they are not known. */
    void restore(List<@Nullable StoredForm> forms, Verb verb) throws SQLException {
        boolean labelled = client.charsets.results.charset() == null;
        stored = new StoredForm[columns.length];
        for (int i = 0; i < columns.length; i++) {
            StoredForm form = client.protocol.stored.of(forms, columns, i, verb, client);
            if (form != null) {
                columns[i] = form.relabel(columns[i], client);
                stored[i] = form.passes(labelled) ? null : form;
                verbatim &= stored[i] == null;
            }
        }
    }

    /** Most queries have only columns of the logical database's tables, which need no correction. */
    boolean hasOtherColumns() {
        for (ColumnCache.Defined defined : columns) {
            String schema = defined.column().names().schema();
            if (schema.isEmpty() || schema.equals("information_schema")) {
                return true;
            }
        }
        return false;
    }

    /** The rows are those of this query. */
    void correctQuery(String sql) throws SQLException {
        QueryColumns.correct(List.of(columns), sql, client).toArray(columns);
    }

    /** The rows may be those of an EXECUTE. */
    void correctArguments() {
        client.named.correct(List.of(columns)).toArray(columns);
    }

    /** The rows are that of SHOW CREATE, where one column is as long as its value. */
    void correctDefinition(int at) throws SQLException {
        ahead = rows.next();
        if (ahead && at < columns.length) {
            RowValues row = load(rows.current());
            columns[at] = ShownColumns.sized(columns[at], row.end(at) - row.start(at), client);
        }
    }

    /** Call this after {@link #correctDefinition}, in place of {@link #writeRows}. */
    void writeDefinition() throws SQLException {
        if (ahead) {
            writeRow(rows.current());
        }
    }

    /** The rows are those of SHOW VARIABLES. */
    void correctVariables() {
        variables = columns.length == 2;
        verbatim = false;
    }

    void writeColumns(int status) {
        writeColumns();
        replies.endOfColumns(status);
    }

    /** Without the packet that may end them. */
    void writeColumns() {
        ByteBuf out = packets.begin();
        Packets.writeLength(out, columns.length);
        boolean omitted = false;
        if (client.can(Capability.CACHE_METADATA)) {
            omitted = known != null && known.take(columns);
            out.writeBoolean(!omitted);
        }
        packets.end();
        for (int i = 0; i < columns.length && !omitted; i++) {
            packets.send(columns[i].packet());
        }
    }

    /** The client has had the whole of a query's one result. */
    void keepColumns() {
        if (known != null && client.can(Capability.CACHE_METADATA)) {
            known.keep(columns);
        }
    }

    void writeRows(long most) throws SQLException {
        for (; written < most && rows.next(); written++) {
            writeRow(rows.current());
            packets.drain();
        }
    }

    /** The rows that have come before an error, and that the source's driver has not given. */
    void writeDropped(Overheard heard, long most) throws SQLException {
        for (byte[] packet : heard.rowsAfter(written)) {
            if (written++ < most) {
                values().load(packet, heard.isBinary(), columns.length);
                write(values());
            }
        }
    }

    /** In place of {@link #writeRows}, before the columns are written. */
    void keepRows(long most, Cursor cursor) throws SQLException {
        for (long left = most; left > 0 && rows.next(); left--) {
            cursor.add(packets.withhold(() -> writeRow(rows.current())));
        }
        cursor.open();
    }

    private void writeRow(@Nullable ResultSet current) throws SQLException {
        if (current != source) {
            source = current;
            driver = current == null ? null : SourceDriver.of(current);
            cameBinary = current != null && driver != null && driver.isBinary(current);
        }
        byte[] packet =
                verbatim && cameBinary == binary && current != null && driver != null ? driver.packet(current) : null;
        if (packet != null) {
            packets.send(packet);
            return;
        }
        write(load(current));
    }

    private void write(RowValues row) throws SQLException {
        if (variables) {
            ListedVariables.correct(row, client);
        }
        ByteBuf out = packets.begin();
        int nulls = out.writerIndex() + 1;
        if (binary) {
            out.writeZero(1 + RowValues.nullsSize(columns.length));
        }
        for (int i = 0; i < columns.length; i++) {
            if (!row.isNull(i)) {
                writeValue(out, row, i);
            } else if (binary) {
                int at = nulls + (i + 2) / 8;
                out.setByte(at, out.getByte(at) | 1 << (i + 2) % 8);
            } else {
                out.writeByte(0xFB);
            }
        }
        packets.end();
    }

    private RowValues values() {
        if (values == null) {
            int[] types = new int[columns.length];
            Arrays.setAll(types, i -> columns[i].column().type());
            values = new RowValues(types);
        }
        return values;
    }

    private RowValues load(@Nullable ResultSet current) throws SQLException {
        RowValues row = values();
        if (current != null && driver != null) {
            row.load(driver, current, cameBinary);
        } else {
            for (int i = 0; i < columns.length; i++) {
                row.load(i, current == null ? rows.cell(i + 1) : RowValues.cell(current, i + 1));
            }
        }
        return row;
    }

    private void writeValue(ByteBuf out, RowValues row, int i) throws SQLException {
        Column column = columns[i].column();
        byte[] bytes = row.array(i);
        int start = row.start(i);
        int end = row.end(i);
        if (binary && !row.isBinary(i) && BinaryValues.write(out, column.type(), bytes, start, end)) {
            return;
        }
        ClientCharset charset = charsets[i];
        if (charset != null && !ClientCharset.isAscii(bytes, start, end)) {
            Packets.writeSized(out, charset.encode(row.text(i)));
            return;
        }
        StoredForm form = stored == null ? null : stored[i];
        if (form != null && !(form.keepsAscii() && ClientCharset.isAscii(bytes, start, end))) {
            Packets.writeSized(out, form.encode(row.text(i), column, client));
            return;
        }
        if (!binary || FieldType.size(column.type()) < 0) {
            Packets.writeLength(out, end - start);
        }
        out.writeBytes(bytes, start, end - start);
    }
}
