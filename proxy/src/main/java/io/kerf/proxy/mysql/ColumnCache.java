package io.kerf.proxy.mysql;

import io.kerf.engine.logical.LogicalNames;
import io.kerf.engine.session.Engine;
import io.kerf.engine.unit.Origins;
import io.kerf.proxy.mysql.driver.SourceDriver;
import io.kerf.proxy.mysql.packet.Capability;
import io.kerf.proxy.mysql.packet.Column;
import io.kerf.proxy.mysql.packet.FieldType;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.zip.CRC32C;

/** Turns a source's definition of a column into a client's, and remembers that by the source's very bytes. Any thread. */
final class ColumnCache {
    private static final int SIZE = 4096;
    private static final long UNLIMITED = 0xFFFFFFFFL;
    private static final Set<String> SYSTEM = Set.of("", "information_schema", "performance_schema", "mysql", "sys");

    /**
     * A column as a client gets it.
     *
     * @param text whether it is one of text, which with binary results its definition does not say
     */
    @SuppressWarnings("ArrayRecordComponent")
    record Defined(Column column, byte[] packet, boolean text) {
        Defined holding(boolean isText) {
            return new Defined(column, packet, isText);
        }
    }

    /** It names its engine without keeping it, which a RELOAD is to free. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Entry(
            byte[] actual, String database, long serial, Charsets.Results results, boolean extended, Defined defined) {}

    /** Each definition has one place, and takes it from the last. */
    private final AtomicReferenceArray<Entry> entries = new AtomicReferenceArray<>(SIZE);

    /** @param column from 1 */
    Defined define(ResultSetMetaData about, int column, Client client) throws SQLException {
        if (about instanceof Origins origins) {
            Defined sent = define(origins.actual(), column, client);
            Column actual = sent.column();
            Column origin = define(origins.described(column), column, client).column();
            if (origins.getColumnType(column) == Types.INTEGER
                    && origins.actual().getColumnType(column) == Types.BIGINT) {
                actual = actual.typed(origin.type());
            }
            boolean widened = origins.getPrecision(column) != origins.actual().getPrecision(column);
            return encode((widened ? actual.in(actual.collation(), origin.length()) : actual).from(origin), client)
                    .holding(sent.text());
        }
        SourceDriver driver = SourceDriver.of(about);
        if (driver == null) {
            return encode(converted(Column.of(about, column), client.charsets.results), client);
        }
        return define(driver.definition(about, column), client);
    }

    Defined define(byte[] actual, Client client) throws SQLException {
        Engine engine = client.session().engine();
        Charsets.Results results = client.charsets.results;
        boolean extended = client.can(Capability.EXTENDED_METADATA);
        int hash = (hash(actual) * 31 + results.collation()) * 2 + (extended ? 1 : 0);
        int place = (hash ^ hash >>> 12) & (SIZE - 1);
        Entry entry = entries.get(place);
        if (entry == null
                || entry.serial() != engine.serial()
                || !entry.database().equals(engine.databaseName())
                || entry.extended() != extended
                || !entry.results().equals(results)
                || !Arrays.equals(entry.actual(), actual)) {
            Defined defined = define(Column.read(actual), client);
            entry = new Entry(actual, engine.databaseName(), engine.serial(), results, extended, defined);
            entries.set(place, entry);
        }
        return entry.defined();
    }

    /** The processor's own checksum, where Arrays.hashCode would take each byte by itself. */
    private static int hash(byte[] definition) {
        CRC32C sum = new CRC32C();
        sum.update(definition, 0, definition.length);
        return (int) sum.getValue();
    }

    /** As a source has sent it. */
    static Defined define(Column actual, Client client) throws SQLException {
        Column own = logical(actual, client.session().engine());
        return encode(converted(own, client.charsets.results), client).holding(own.isText());
    }

    /** For a column of the server's own, such as those of SHOW, given as a source would send it. */
    static Defined ofSystem(Column column, Client client) {
        return encode(converted(column, client.charsets.results), client);
    }

    static Defined encode(Column column, Client client) {
        return new Defined(
                column,
                column.encode(client.charsets.results.sent()::encode, client.can(Capability.EXTENDED_METADATA)),
                column.isText());
    }

    static Column logical(Column column, Engine engine) throws SQLException {
        Column.Names actual = column.names();
        LogicalNames names = engine.names();
        String table = names.table(actual.originalTable());
        return column.named(new Column.Names(
                SYSTEM.contains(actual.schema()) ? actual.schema() : engine.databaseName(),
                actual.table().equals(actual.originalTable()) ? table : actual.table(),
                table,
                actual.label(),
                actual.original()));
    }

    /** The source has reckoned four bytes for a character, or for a TEXT for each of its bytes. */
    static Column converted(Column column, Charsets.Results results) {
        if (!column.isText()) {
            return column;
        }
        boolean asStored = results.charset() == null;
        int bytes = !asStored ? results.sent().maxBytes() : FieldType.isBlob(column.type()) ? 1 : 4;
        return column.in(
                asStored ? column.unconvertedCollation() : results.collation(),
                column.length() == UNLIMITED ? UNLIMITED : column.length() / 4 * bytes);
    }
}
