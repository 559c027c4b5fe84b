package io.kerf.proxy.mysql;

import io.kerf.engine.lex.Syntax;
import io.kerf.engine.session.Prepared;
import io.kerf.engine.unit.Parameters;
import io.kerf.proxy.mysql.packet.Column;
import io.kerf.proxy.mysql.packet.Payload;
import io.kerf.proxy.mysql.text.BinaryLiterals;
import io.kerf.proxy.mysql.text.ClientCharset;
import io.kerf.proxy.mysql.text.Limited;
import io.kerf.proxy.mysql.text.StatementEnds;
import io.kerf.proxy.mysql.text.Verb;
import io.netty.buffer.ByteBuf;
import java.sql.SQLException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The statements that one client has prepared. They hold nothing on any source. */
final class PreparedStatements {
    /** A server's default limit, there for all its clients together. */
    private static final int MAX_STATEMENTS = 16382;

    private static final int MAX_PARAMETERS = 0xFFFF;

    /** Each may have a file open. */
    private static final int MAX_CURSORS = 64;

    private static final int READ_ONLY_CURSOR = 1;

    /** MariaDB's name for the one that was prepared last, so that a client need not wait for its number. */
    private static final int LAST = -1;

    /** @param exact whether only a statement that the source has prepared too gives the same answer */
    private record Entry(
            Limited statement,
            Prepared prepared,
            String database,
            boolean exact,
            @Nullable ReadingMode mode,
            ParameterValues values,
            KnownColumns known) {}

    private final Client client;
    private final Runner runner;
    private final Replies replies;
    private final Map<Integer, Entry> entries = new HashMap<>();
    private final Map<Integer, Cursor> cursors = new HashMap<>();
    private int latest;
    private int last;

    /** The size of their texts, and of the long data that waits. Each may reach that of one message. */
    private long textSize;

    private long dataSize;

    PreparedStatements(Client client, Runner runner, Replies replies) {
        this.client = client;
        this.runner = runner;
        this.replies = replies;
    }

    void prepare(Payload message) throws SQLException {
        last = 0;
        Limited statement = Limited.of(text(message), client.syntax());
        String sql = statement.sql();
        if (entries.size() >= MAX_STATEMENTS || textSize + sql.length() > client.wire.messageLimit()) {
            throw new SQLException(
                    "Can't create more than %d prepared statements, or %d characters of them, on one connection"
                            .formatted(MAX_STATEMENTS, client.wire.messageLimit()),
                    "42000",
                    1461);
        }
        Verb verb = statement.verb();
        if (!client.hasDatabase()) {
            NoDatabase.admit(sql, verb, true, client);
        }
        Prepared prepared = client.session().prepare(sql);
        int count = prepared.parameterCount();
        if (count > MAX_PARAMETERS) {
            throw new SQLException("Prepared statement contains too many placeholders", "HY000", 1390);
        }
        List<ColumnCache.Defined> columns = Description.of(sql, verb, client);
        List<ColumnCache.Defined> sent = client.protocol.stored.relabel(columns, sql, verb, client);
        boolean exact = verb == Verb.CALL
                || (verb == Verb.QUERY && columns.isEmpty())
                || (verb.changesRows() && Verb.mentions(sql, client.syntax(), "RETURNING"))
                || columns.stream()
                        .map(ColumnCache.Defined::column)
                        .anyMatch(column -> column.isRoundedAsText()
                                || column.names().label().contains("?"));
        ReadingMode mode = ReadingMode.of(statement, client);
        do {
            latest = latest % Integer.MAX_VALUE + 1;
        } while (entries.containsKey(latest));
        last = latest;
        entries.put(
                last,
                new Entry(
                        statement,
                        prepared,
                        client.database(),
                        exact,
                        mode,
                        new ParameterValues(count),
                        new KnownColumns(QueryColumns.mayDiffer(sql))));
        textSize += sql.length();

        ByteBuf out = replies.packets.begin().writeByte(0).writeIntLE(last);
        out.writeShortLE(columns.size()).writeShortLE(count).writeZero(3);
        replies.packets.end();
        describe(Collections.nCopies(count, ColumnCache.encode(Column.parameter(), client)));
        describe(sent);
    }

    private String text(Payload message) throws SQLException {
        ClientCharset charset = client.charsets.client;
        ClientCharset.Decoded decoded = client.charsets.statements(message);
        Syntax syntax = client.syntax();
        int end = StatementEnds.next(decoded.text(), 0, syntax);
        if (StatementEnds.anyAfter(decoded.text(), end, syntax)) {
            throw Runner.severalStatements(decoded.text(), end);
        }
        String sql = decoded.text().substring(0, end);
        return decoded.plain()
                ? sql
                : BinaryLiterals.of(sql, charset, syntax, false).sql();
    }

    private void describe(List<ColumnCache.Defined> columns) throws SQLException {
        if (!columns.isEmpty()) {
            columns.forEach(column -> replies.packets.send(column.packet()));
            replies.endOfColumns(client.status());
        }
    }

    private int id(Payload message) throws SQLException {
        int id = message.int4();
        return id == LAST ? last : id;
    }

    private Entry required(int id, String command) throws SQLException {
        Entry entry = entries.get(id);
        if (entry == null) {
            throw new SQLException(
                    "Unknown prepared statement handler (" + Integer.toUnsignedString(id) + ") given to " + command,
                    "HY000",
                    1243);
        }
        return entry;
    }

    void execute(Payload message) throws SQLException {
        int id = id(message);
        Entry entry = required(id, "mysqld_stmt_execute");
        closeCursor(id);
        boolean wantsCursor = (message.int1() & READ_ONLY_CURSOR) != 0;
        // A count that is always 1.
        message.skip(4);
        // A server is free to answer that wish with all rows.
        if (!wantsCursor || entry.statement().verb() != Verb.QUERY || cursors.size() >= MAX_CURSORS) {
            execute(entry, message);
            return;
        }
        Cursor cursor = new Cursor();
        cursors.put(id, cursor);
        runner.keepRowsIn(cursor);
        try {
            execute(entry, message);
        } catch (SQLException | RuntimeException e) {
            cursor.close();
            throw e;
        } finally {
            runner.keepRowsIn(null);
            if (!cursor.isOpen()) {
                closeCursor(id);
            }
        }
    }

    private void closeCursor(int id) {
        Cursor cursor = cursors.isEmpty() ? null : cursors.remove(id);
        if (cursor != null) {
            cursor.close();
        }
    }

    private void execute(Entry entry, Payload message) throws SQLException {
        ReadingMode mode = entry.mode();
        Parameters parameters;
        long hadLongData;
        try {
            // MySQL's driver goes on escaping with backslashes after the mode has changed.
            boolean exact = entry.exact() || !client.syntax().backslashEscapes() || (mode != null && !mode.escapes());
            parameters = entry.values().read(message, client.charsets.client, exact);
        } finally {
            hadLongData = entry.values().dropLongData();
            dataSize -= hadLongData;
        }
        client.returnTo(entry.database());
        Runner.Request request =
                new Runner.Request(entry.statement(), entry.prepared(), parameters, entry.known(), false);
        if (mode == null) {
            runner.run(request);
        } else {
            mode.run(entry.statement(), client, () -> {
                runner.run(request);
                return request;
            });
        }
        if (hadLongData > 0) {
            client.forgetStatement();
        }
    }

    /** It has no answer, so an error waits for the execution. */
    void longData(Payload message) throws SQLException {
        Entry entry = entries.get(id(message));
        int index = message.int2();
        if (entry != null) {
            dataSize += entry.values().append(index, message, client.wire.messageLimit() - dataSize);
        }
    }

    void reset(Payload message) throws SQLException {
        int id = id(message);
        dataSize -= required(id, "mysqld_stmt_reset").values().dropLongData();
        closeCursor(id);
        replies.ok(client.status());
    }

    void fetch(Payload message) throws SQLException {
        int id = id(message);
        required(id, "mysqld_stmt_fetch");
        Cursor cursor = cursors.get(id);
        if (cursor == null) {
            throw new SQLException("The statement (" + id + ") has no open cursor", "HY000", 1421);
        }
        cursor.fetch(message.integer(4), client.status(), replies);
        if (!cursor.isOpen()) {
            closeCursor(id);
        }
    }

    /** It has no answer. */
    void close(Payload message) throws SQLException {
        int id = id(message);
        closeCursor(id);
        Entry entry = entries.remove(id);
        if (entry != null) {
            textSize -= entry.statement().sql().length();
            dataSize -= entry.values().dropLongData();
        }
    }

    void clear() {
        cursors.values().forEach(Cursor::close);
        cursors.clear();
        entries.clear();
        textSize = 0;
        dataSize = 0;
    }
}
