package io.kerf.proxy.mysql.packet;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.nio.charset.StandardCharsets;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.List;
import java.util.function.Function;

/**
 * A column's definition.
 *
 * @param extension MariaDB's word on types such as JSON and UUID, a character for each byte
 * @param length the most bytes that a value has
 */
public record Column(Names names, String extension, int collation, long length, int type, int flags, int decimals) {
    private static final int BINARY_COLLATION = 63;

    /** From here on, a FLOAT or DOUBLE has no fixed number of decimals. */
    private static final int FREE_DECIMALS = 31;

    private static final int UTF8MB4 = 45;
    private static final int UTF8MB4_BIN = 46;
    private static final int BINARY_FLAG = 0x80;

    /** BLOB, UNSIGNED and ZEROFILL. */
    private static final int VALUE_FLAGS = 0x70;

    private static final int FIXED_PART = 12;

    /** The table and the label are as the query calls them. */
    public record Names(String schema, String table, String originalTable, String label, String original) {
        static Names of(String label) {
            return new Names("", "", "", label, "");
        }
    }

    /** The column of a question mark. */
    public static Column parameter() {
        return new Column(Names.of("?"), "", BINARY_COLLATION, 0, FieldType.NULL, BINARY_FLAG, 0);
    }

    public static Column number(String label, int digits, int type, int flags) {
        return new Column(Names.of(label), "", BINARY_COLLATION, digits, type, flags, 0);
    }

    public static Column text(String label, int characters, int flags, int decimals) {
        return new Column(Names.of(label), "", UTF8MB4, 4L * characters, FieldType.VAR_STRING, flags, decimals);
    }

    public static Column read(byte[] definition) throws SQLException {
        Payload in = new Payload(definition);
        in.text();
        Names names = new Names(in.text(), in.text(), in.text(), in.text(), in.text());
        // An extension has a length too, but is never alone before the fixed part's twelve bytes end.
        byte[] next = in.bytes(in.length());
        boolean extended = in.remaining() > FIXED_PART;
        Payload fixed = new Payload(extended ? in.bytes(in.length()) : next);
        return new Column(
                names,
                extended ? new String(next, StandardCharsets.ISO_8859_1) : "",
                fixed.int2(),
                fixed.integer(4),
                fixed.int1(),
                fixed.int2(),
                fixed.int1());
    }

    /** Without reading the rest: only flags, decimals and padding follow it. */
    public static int typeIn(byte[] definition) {
        return definition[definition.length - 6] & 0xFF;
    }

    /** For an answer that Kerf makes itself. */
    public static Column of(ResultSetMetaData about, int column) throws SQLException {
        Names names = Names.of(about.getColumnLabel(column));
        int digits = about.getPrecision(column);
        int type =
                switch (about.getColumnType(column)) {
                    case Types.BOOLEAN, Types.BIT, Types.TINYINT -> FieldType.TINY;
                    case Types.SMALLINT -> FieldType.SHORT;
                    case Types.INTEGER -> FieldType.LONG;
                    case Types.BIGINT -> FieldType.LONGLONG;
                    case Types.DECIMAL, Types.NUMERIC -> FieldType.NEWDECIMAL;
                    case Types.REAL, Types.FLOAT, Types.DOUBLE -> FieldType.DOUBLE;
                    case Types.DATE -> FieldType.DATE;
                    case Types.TIME -> FieldType.TIME;
                    case Types.TIMESTAMP -> FieldType.DATETIME;
                    case Types.BINARY, Types.VARBINARY, Types.LONGVARBINARY, Types.BLOB -> FieldType.BLOB;
                    default -> FieldType.VAR_STRING;
                };
        if (type == FieldType.VAR_STRING) {
            return new Column(names, "", UTF8MB4, 4L * (digits > 0 ? Math.min(digits, 1 << 24) : 1024), type, 0, 0);
        }
        int decimals = type == FieldType.DOUBLE ? FREE_DECIMALS : about.getScale(column);
        return new Column(names, "", BINARY_COLLATION, Math.max(digits, 0) + 2L, type, BINARY_FLAG, decimals);
    }

    public boolean isText() {
        return collation != BINARY_COLLATION;
    }

    /** Of a text that is sent as utf8mb4. Only its flags still tell that it is compared by its bytes. */
    public int unconvertedCollation() {
        return (flags & BINARY_FLAG) != 0 ? UTF8MB4_BIN : collation;
    }

    /** Whether the server's text for a value has fewer digits than the binary protocol gives. */
    public boolean isRoundedAsText() {
        return type == FieldType.FLOAT || (type == FieldType.DOUBLE && decimals < FREE_DECIMALS);
    }

    /** Whether values in the binary form of the other's type are also of this one's. */
    public boolean isSentLike(Column other) {
        return type == other.type || (isText() && other.isText());
    }

    public Column without(int flag) {
        return new Column(names, extension, collation, length, type, flags & ~flag, decimals);
    }

    public Column with(int flag) {
        return new Column(names, extension, collation, length, type, flags | flag, decimals);
    }

    public Column typed(int otherType, long otherLength) {
        return new Column(names, extension, collation, otherLength, otherType, flags, decimals);
    }

    public Column named(Names changed) {
        return new Column(changed, extension, collation, length, type, flags, decimals);
    }

    public Column labelled(String label) {
        return named(new Names(names.schema, names.table, names.originalTable, label, names.original));
    }

    /** With the table, the name and the flags of another, but for those flags that say how a value is sent. */
    public Column from(Column origin) {
        Names its = origin.names;
        return new Column(
                new Names(its.schema, its.table, its.originalTable, names.label, its.original),
                extension,
                collation,
                length,
                type,
                (origin.flags & ~VALUE_FLAGS) | (flags & VALUE_FLAGS),
                decimals);
    }

    public Column typed(int otherType) {
        return new Column(names, extension, collation, length, otherType, flags, decimals);
    }

    public Column in(int otherCollation, long otherLength) {
        return new Column(names, extension, otherCollation, otherLength, type, flags, decimals);
    }

    public byte[] encode(Function<String, byte[]> charset, boolean extended) {
        ByteBuf out = Unpooled.buffer(96);
        for (String name :
                List.of("def", names.schema, names.table, names.originalTable, names.label, names.original)) {
            Packets.writeSized(out, charset.apply(name));
        }
        if (extended) {
            Packets.writeSized(out, extension.getBytes(StandardCharsets.ISO_8859_1));
        }
        out.writeByte(FIXED_PART).writeShortLE(collation).writeIntLE((int) length);
        out.writeByte(type).writeShortLE(flags).writeByte(decimals).writeShortLE(0);
        return ByteBufUtil.getBytes(out);
    }
}
