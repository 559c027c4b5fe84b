package io.kerf.proxy.postgres.run;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Rows;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Statement;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.logical.RowVersions;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.unit.Outcome;
import io.kerf.proxy.postgres.client.Client;
import io.kerf.proxy.postgres.client.CursorKey;
import io.kerf.proxy.postgres.client.Parsed;
import io.kerf.proxy.postgres.client.Portal;
import io.kerf.proxy.postgres.sql.CursorSyntax;
import io.kerf.proxy.postgres.wire.Column;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * The row of one WHERE CURRENT OF. No source has the client's cursors, so it is found by its primary key. Its version tells
 * it from another row that has taken that key.
 */
final class CurrentRow {
    private static final String CONSTRUCT = "this WHERE CURRENT OF";
    private static final String BAD_STATE = "24000";

    private final Client client;
    private final Portal cursor;
    private final CursorKey key;
    private final CursorSyntax.Current text;
    private final Statement write;
    private final From.Table target;

    /** The values of the key, and the version, as the cursor has read them. */
    private final List<String> read;

    /** The version that the row has just before the write; none if the cursor has deleted it. */
    private final List<String> found;

    private CurrentRow(Client client, Portal cursor, CursorSyntax.Current text, boolean prepared) throws SQLException {
        this.client = client;
        this.cursor = cursor;
        this.text = text;
        this.write = Parser.parse(Lexed.of(text.forNoRow(), client.syntax(), prepared));
        List<From> tables = write instanceof Dml.Update update
                ? update.tables()
                : write instanceof Dml.Delete delete ? delete.tables() : List.of();
        if (cursor.key == null || tables.isEmpty() || !(tables.get(0) instanceof From.Table table)) {
            throw KerfException.refused(
                    CONSTRUCT,
                    "it takes a cursor that is declared for a plain SELECT of one table with a key, and is FOR"
                            + " UPDATE or selects a column");
        }
        this.key = cursor.key;
        this.target = table;
        requireSameTable();
        this.read = position();
        this.found = versions();
        requireSameRow();
    }

    /** Null if the write names no cursor of the proxy's. Otherwise it locks the row. */
    static @Nullable CurrentRow of(Client client, String sql, boolean prepared) throws SQLException {
        CursorSyntax.Current text = CursorSyntax.current(sql, client.syntax());
        if (text == null) {
            return null;
        }
        Portal cursor = client.portals.find(text.cursor());
        if (cursor == null && client.executor().hasPins()) {
            // A function may have opened it.
            return null;
        }
        if (cursor == null) {
            throw error("34000", text, "does not exist");
        }
        if (cursor.hold == Portal.Hold.KEPT) {
            throw error(BAD_STATE, text, "is held from a previous transaction");
        }
        return new CurrentRow(client, cursor, text, prepared);
    }

    /** The write, with the key of the row in the place of its CURRENT OF. */
    String sql() throws SQLException {
        return found.isEmpty()
                ? text.forNoRow()
                : text.with(condition(target.knownAs().span().textIn(text.before()) + "."));
    }

    /** Call this when the write has run, so that the next one knows the row again. */
    void written() throws SQLException {
        if (found.isEmpty()) {
            return;
        }
        List<String> now = versions();
        List<String> own = new ArrayList<>(found);
        // A write within WITH may have given the key to another row.
        if (write instanceof Dml.Update
                && now.size() == 1
                && write.descendants().stream().filter(Dml.class::isInstance).count() == 1) {
            own.addAll(now);
        }
        cursor.key = key.after(new CursorKey.Written(read, own, write instanceof Dml.Delete && now.isEmpty()));
    }

    private static ServerError error(String state, CursorSyntax.Current text, String problem) {
        return new ServerError(state, "cursor \"" + text.cursor() + "\" " + problem);
    }

    private String table() {
        return target.name().span().textIn(text.before());
    }

    private String hints() throws SQLException {
        return CursorKeys.hints(client, text.before());
    }

    private void requireSameTable() throws SQLException {
        if (!table().equals(key.table()) && oid(hints(), table()) != oid(key.hints(), key.table())) {
            String name = target.name().last().name();
            throw error(BAD_STATE, text, "is not a simply updatable scan of table \"" + name + "\"");
        }
    }

    private int oid(String hints, String table) throws SQLException {
        Parsed all = new Parsed(client, hints + "SELECT * FROM " + table, new int[0], false);
        List<Column> columns = new Describer(client).describe(all).columns();
        return columns == null || columns.isEmpty() ? 0 : columns.get(0).table();
    }

    private List<String> position() throws SQLException {
        List<@Nullable String> row = cursor.stored != null
                ? cursor.stored.fetched()
                : Objects.requireNonNull(cursor.answer).fetched();
        if (row.isEmpty()) {
            throw error(BAD_STATE, text, "is not positioned on a row");
        }
        List<String> hidden = new ArrayList<>();
        for (int i = row.size() - key.columns().size() - 1; i < row.size(); i++) {
            String value = row.get(i);
            // A table that inherits from this one has its columns, but not its key.
            if (value == null) {
                throw KerfException.refused(CONSTRUCT, "its row has NULL for a primary key");
            }
            hidden.add(value);
        }
        return hidden;
    }

    private String condition(String qualifier) throws SQLException {
        StringJoiner all = new StringJoiner(" AND ");
        for (int i = 0; i < key.columns().size(); i++) {
            all.add(qualifier + Dialect.POSTGRESQL.quote(key.columns().get(i)) + " = "
                    + client.syntax().literal(read.get(i)));
        }
        return all.toString();
    }

    /** Of all rows that the write would find by the key. The lock, which any write takes, keeps them so until it runs. */
    private List<String> versions() throws SQLException {
        String sql = "%sSELECT %s FROM %s WHERE %s FOR NO KEY UPDATE"
                .formatted(hints(), RowVersions.ITEM, table(), condition(""));
        List<String> versions = new ArrayList<>();
        try (Outcome outcome = client.session.execute(sql, client.newCall())) {
            Rows rows = Objects.requireNonNull(outcome.rows());
            while (rows.next()) {
                versions.add(Objects.requireNonNull(rows.text(1)));
            }
        }
        return versions;
    }

    /** A server follows a row through its updates. Here they look like a deletion, or like a new row with the old key. */
    private void requireSameRow() throws KerfException {
        CursorKey.Written last = key.written();
        boolean again = last != null && last.read().equals(read);
        List<String> known = new ArrayList<>(last != null && again ? last.versions() : List.of());
        known.add(read.get(read.size() - 1));
        if (found.size() > 1) {
            throw KerfException.refused(CONSTRUCT, "several rows have the primary key that the cursor has read");
        }
        if (found.isEmpty() ? last == null || !again || !last.deleted() : !known.contains(found.get(0))) {
            throw KerfException.refused(
                    CONSTRUCT,
                    "its row has been changed or deleted since the cursor was declared. Write it by its key");
        }
    }
}
