package io.kerf.proxy.postgres.client;

import io.kerf.proxy.postgres.type.Builtin;
import io.kerf.proxy.postgres.wire.Column;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What lets a write find the row of a cursor. The rows end in the values of the primary key and in their version, which the
 * client is not shown.
 *
 * @param hints those before the cursor's query
 * @param table its name as it was typed
 * @param name the same without schema and quotes
 * @param columns those of the primary key, or of a unique one without NULL, or else {@link #ADDRESS}
 * @param written null until a write has gone through the cursor
 */
public record CursorKey(
        String hints,
        String table,
        String name,
        List<String> columns,
        @Nullable Written written) {
    /** For a table without a key. The version has the address, which shards share, so its value is a {@link #digest}. */
    public static final Column ADDRESS = new Column("ctid", 0, 0, Builtin.TID.oid(), 6, -1);

    /**
     * What the cursor's last write has made of its row.
     *
     * @param read the hidden values of that row
     * @param versions those that it has had before and after the write, since a ROLLBACK TO may bring either back
     */
    public record Written(List<String> read, List<String> versions, boolean deleted) {}

    /** How many columns the keys add to a row. */
    public static int width(List<CursorKey> keys) {
        return keys.stream().mapToInt(key -> key.columns().size() + 1).sum();
    }

    /** Of the row of a table, which goes by this name or alias in the query. */
    public static String digest(String table) {
        return "sha256(convert_to(ROW(" + table + ".*)::text, 'UTF8'))::text";
    }

    public boolean isAddress() {
        return columns.equals(List.of(ADDRESS.name()));
    }

    public CursorKey after(Written write) {
        return new CursorKey(hints, table, name, columns, write);
    }

    /** After a ROLLBACK TO, a row that is missing need not be a deleted one. */
    CursorKey rolledBack() {
        return written == null ? this : after(new Written(written.read(), written.versions(), false));
    }
}
