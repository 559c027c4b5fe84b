package io.kerf.proxy.mysql.driver;

import io.kerf.api.merge.Cell;
import io.kerf.proxy.mysql.packet.Column;
import io.kerf.proxy.mysql.packet.FieldType;
import io.kerf.proxy.mysql.packet.Payload;
import java.nio.charset.StandardCharsets;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Where the bytes of each value in a row are, without their lengths. It is reused for each row. Columns count from 0. */
public final class RowValues {
    /** The text of a cell whose bytes have come by the binary protocol, and can only go to a client that uses it too. */
    private static final String ENCODED = "binary";

    private static final byte[] NONE = {};

    private final int[] types;
    private final byte[][] arrays;
    private final int[] starts;
    private final int[] ends;
    private final boolean[] binary;

    /** Takes the types of the columns that are wanted, which are the first of the row. */
    public RowValues(int[] types) {
        this.types = types;
        arrays = new byte[types.length][];
        starts = new int[types.length];
        ends = new int[types.length];
        binary = new boolean[types.length];
    }

    /** A value that outlives its row. Numbers and texts are such to the kernel too; the rest stays as it has come. */
    public static Cell cell(ResultSet row, int column) throws SQLException {
        SourceDriver driver = SourceDriver.of(row);
        if (driver == null) {
            return Cell.read(row, column);
        }
        ResultSetMetaData about = row.getMetaData();
        boolean binary = driver.isBinary(row);
        int[] types = new int[column];
        for (int i = 0; binary && i < column; i++) {
            types[i] = Column.typeIn(driver.definition(about, i + 1));
        }
        RowValues values = new RowValues(types);
        values.load(driver, row, binary);
        int at = column - 1;
        if (values.isNull(at)) {
            return Cell.NULL;
        }
        byte[] bytes = Arrays.copyOfRange(values.array(at), values.start(at), values.end(at));
        return switch (about.getColumnType(column)) {
            case Types.TINYINT,
                    Types.SMALLINT,
                    Types.INTEGER,
                    Types.BIGINT,
                    Types.REAL,
                    Types.FLOAT,
                    Types.DOUBLE,
                    Types.DECIMAL,
                    Types.NUMERIC -> {
                // MariaDB's driver reads a binary YEAR as if it were text.
                Object number =
                        types[at] == FieldType.YEAR ? (Object) new Payload(bytes).int2() : row.getObject(column);
                yield new Cell(
                        number,
                        binary && FieldType.size(types[at]) > 0
                                ? number.toString()
                                : new String(bytes, StandardCharsets.UTF_8));
            }
            case Types.CHAR, Types.VARCHAR, Types.LONGVARCHAR, Types.CLOB -> {
                String text = new String(bytes, StandardCharsets.UTF_8);
                // A procedure's text may have come in its own character set.
                yield text.indexOf('\uFFFD') < 0 || Arrays.equals(text.getBytes(StandardCharsets.UTF_8), bytes)
                        ? new Cell(text, text)
                        : new Cell(bytes, null);
            }
            default -> new Cell(bytes, binary ? ENCODED : null);
        };
    }

    public void load(SourceDriver driver, ResultSet row, boolean isBinary) throws SQLException {
        byte[] packet = driver.packet(row);
        if (packet == null) {
            Arrays.fill(binary, isBinary);
            for (int i = 0; i < types.length; i++) {
                set(i, row.getBytes(i + 1));
            }
            return;
        }
        load(packet, isBinary, isBinary ? row.getMetaData().getColumnCount() : 0);
    }

    /** A binary row needs its {@code width}, in columns. */
    public void load(byte[] packet, boolean isBinary, int width) throws SQLException {
        Arrays.fill(binary, isBinary);
        Payload in = new Payload(packet);
        in.skip(isBinary ? 1 + nullsSize(width) : 0);
        for (int i = 0; i < types.length; i++) {
            if (isBinary ? (packet[1 + (i + 2) / 8] >> (i + 2) % 8 & 1) != 0 : in.acceptNull()) {
                set(i, null);
            } else {
                int size = isBinary ? FieldType.size(types[i]) : -1;
                arrays[i] = packet;
                starts[i] = in.skip(size < 0 ? in.length() : size);
                ends[i] = in.position();
            }
        }
    }

    /** How many bytes a binary row has for marking its NULLs. Its first two bits are not used. */
    public static int nullsSize(int columns) {
        return (columns + 9) / 8;
    }

    public void load(int column, Cell cell) {
        Object value = cell.value();
        binary[column] = value instanceof byte[] && ENCODED.equals(cell.text());
        if (value instanceof byte[] bytes) {
            set(column, bytes);
        } else if (value instanceof Boolean truth) {
            setText(column, truth ? "1" : "0");
        } else {
            setText(column, cell.text() != null || value == null ? cell.text() : value.toString());
        }
    }

    public void setText(int column, @Nullable String text) {
        set(column, text == null ? null : text.getBytes(StandardCharsets.UTF_8));
    }

    private void set(int column, byte @Nullable [] value) {
        arrays[column] = value == null ? NONE : value;
        starts[column] = 0;
        ends[column] = value == null ? -1 : value.length;
    }

    /** Empty for NULL. */
    public String text(int column) {
        return new String(
                arrays[column], starts[column], Math.max(0, ends[column] - starts[column]), StandardCharsets.UTF_8);
    }

    public boolean isNull(int column) {
        return ends[column] < 0;
    }

    /** Whether the value is in the binary protocol's form. */
    public boolean isBinary(int column) {
        return binary[column];
    }

    public byte[] array(int column) {
        return arrays[column];
    }

    public int start(int column) {
        return starts[column];
    }

    public int end(int column) {
        return ends[column];
    }
}
