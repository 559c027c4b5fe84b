package io.kerf.api.value;

import io.kerf.api.schema.Collation;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Its literals have no backslash, so they mean the same in every SQL mode. */
final class MySqlCarrier implements Carrier {
    /** Character sets whose every text survives the way through Unicode. */
    private static final Set<String> LOSSLESS = Set.of("utf8mb4", "utf8mb3", "utf8", "latin1");

    private static final Pattern GEOMETRY = Pattern.compile("geom.*|(multi)?(point|linestring|polygon)");

    private enum Form {
        NUMBER,
        /** Text that the server writes for a value. */
        SPELLED,
        TEXT,
        BYTES,
        EPOCH
    }

    private final ColumnSchema column;
    private final String charset;
    private final Form form;
    /** The bits of an integer's magnitude. */
    private final int bits;

    MySqlCarrier(ColumnSchema column) {
        this.column = column;
        Collation collation = column.collation();
        this.charset = collation == null ? "" : Collation.charsetOf(collation.name());
        String base = column.type().toLowerCase(Locale.ROOT).replaceFirst("(?s)[( ].*", "");
        this.form = switch (column.family()) {
            case INTEGER, DECIMAL, FLOAT, BOOLEAN -> Form.NUMBER;
            case TEXT -> LOSSLESS.contains(charset) ? Form.TEXT : Form.BYTES;
            case ENUM -> Form.TEXT;
            case BINARY -> Form.BYTES;
            case INSTANT -> Form.EPOCH;
            case UUID, DATE, TIME, DATETIME -> Form.SPELLED;
            case OTHER ->
                base.equals("bit") || base.equals("year")
                        ? Form.NUMBER
                        : GEOMETRY.matcher(base).matches() || base.equals("vector") ? Form.BYTES : Form.TEXT;
        };
        int size = NumberType.mySqlBits(base);
        this.bits = column.type().contains("unsigned") ? size : size - 1;
    }

    @Override
    public ColumnSchema column() {
        return column;
    }

    @Override
    public String select(String sql) {
        return switch (form) {
            // A FLOAT shows only six of its digits, and a DOUBLE all.
            case NUMBER -> "CAST(" + sql + (column.family() == TypeFamily.FLOAT ? " + 0e0" : " + 0") + " AS CHAR)";
            // For a connection whose character set is binary, a UUID would give its bytes.
            case SPELLED ->
                "CAST(" + sql + (column.family() == TypeFamily.UUID ? " AS CHAR CHARACTER SET ascii)" : " AS CHAR)");
            case TEXT -> sql;
            case BYTES -> column.family() == TypeFamily.TEXT ? "CAST(" + sql + " AS BINARY)" : sql;
            case EPOCH -> "CAST(IF(" + sql + " + 0 = 0, 0, UNIX_TIMESTAMP(" + sql + ")) AS CHAR)";
        };
    }

    @Override
    public @Nullable String read(ResultSet row, int position) throws SQLException {
        if (form == Form.BYTES) {
            byte[] bytes = row.getBytes(position);
            return bytes == null ? null : HexFormat.of().formatHex(bytes);
        }
        String value = Fit.checked(row.getString(position), column);
        if (value != null && column.family() == TypeFamily.INTEGER && !inRange(value)) {
            throw Fit.misfit(column);
        }
        return value != null && form == Form.EPOCH ? utc(value) : value;
    }

    private boolean inRange(String digits) {
        if (digits.startsWith("-") && column.type().contains("unsigned")) {
            return false;
        }
        return digits.length() * 10 < bits * 3 || new BigInteger(digits).bitLength() <= bits;
    }

    private static String utc(String epoch) {
        int point = epoch.indexOf('.');
        String fraction = point < 0 ? "" : epoch.substring(point);
        long seconds = Long.parseLong(point < 0 ? epoch : epoch.substring(0, point));
        if (new BigDecimal(epoch).signum() == 0) {
            return "0000-00-00 00:00:00";
        }
        LocalDateTime time = LocalDateTime.ofEpochSecond(seconds, 0, ZoneOffset.UTC);
        return time.toLocalDate() + " " + DateTimeFormatter.ISO_LOCAL_TIME.format(time) + fraction;
    }

    @Override
    public String literal(@Nullable String value) {
        if (value == null) {
            return "NULL";
        }
        return switch (form) {
            case NUMBER -> column.family() == TypeFamily.FLOAT && !value.contains("e") ? value + "e0" : value;
            case BYTES -> (column.family() == TypeFamily.TEXT ? "_" + charset + " x'" : "x'") + value + "'";
            case SPELLED, EPOCH, TEXT -> text(value);
        };
    }

    private static String text(String value) {
        boolean plain = true;
        for (int i = 0; plain && i < value.length(); i++) {
            char c = value.charAt(i);
            plain = c >= ' ' && c != '\\';
        }
        return plain
                ? "_utf8mb4'" + value.replace("'", "''") + "'"
                : "_utf8mb4 x'" + HexFormat.of().formatHex(value.getBytes(StandardCharsets.UTF_8)) + "'";
    }

    /** The catalog escapes labels with backslashes, which depend on the SQL mode. */
    @Override
    public String type() {
        if (column.family() != TypeFamily.ENUM || !column.type().contains("\\") || !charset.startsWith("utf8")) {
            return column.type();
        }
        return column.labels().stream()
                .map(label -> "x'" + HexFormat.of().formatHex(label.getBytes(StandardCharsets.UTF_8)) + "'")
                .collect(Collectors.joining(",", "enum(", ")"));
    }

    @Override
    public String collate() {
        Collation collation = column.collation();
        return collation == null || column.type().equals("json")
                ? ""
                : " CHARACTER SET " + charset + " COLLATE " + collation.name();
    }
}
