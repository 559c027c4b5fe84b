package io.kerf.engine.write;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Cell;
import io.kerf.api.merge.Rows;
import io.kerf.api.schema.Collation;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.value.Carrier;
import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.time.LocalDate;
import java.time.format.DateTimeParseException;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How the values of one column of a result are selected, read and written back. Where a driver would round a value or
 * shift it to a time zone, the database writes it as text.
 *
 * @param direct whether the column can be read as it is selected
 * @param typed whether PostgreSQL must be told the type, since it need not be that of the column which gets the value
 * @param cast the type that the database converts the value to first, if any
 */
public record Form(
        Dialect dialect,
        ColumnSchema type,
        boolean direct,
        boolean typed,
        @Nullable String cast) {
    /** Stands for the expression in {@link #select}. */
    public static final String HOLE = "\0";

    private static final Collation UNICODE = new Collation("utf8mb4_bin", true, true, false);
    private static final Pattern TIME = Pattern.compile("[-0-9:. ]{8,}");
    private static final String AMBIGUOUS = "?";

    /** For a table's column, whose values go to a column like it. */
    public static Form of(Dialect dialect, ColumnSchema column) {
        return new Form(dialect, column, false, false, null);
    }

    /** For a column of any result; {@code key} is the sharding column that its values go to, if any. */
    public static Form of(Dialect dialect, ResultSetMetaData about, int position, @Nullable ColumnSchema key)
            throws SQLException {
        String name = about.getColumnTypeName(position);
        int code = about.getColumnType(position);
        TypeFamily family = dialect == Dialect.POSTGRESQL ? postgresFamily(name) : family(code, name);
        boolean number = family == TypeFamily.INTEGER || family == TypeFamily.DECIMAL;
        boolean plain = number || family == TypeFamily.TEXT;
        if (key != null && !plain && dialect != Dialect.MYSQL && isConverted(key.family())) {
            return new Form(dialect, key, false, false, key.type());
        }
        if (dialect == Dialect.MYSQL
                && key != null
                && key.family().isNumber()
                && !timeWord(family).isEmpty()) {
            // A number takes its digits.
            family = TypeFamily.BOOLEAN;
        }
        return switch (dialect) {
            case POSTGRESQL -> new Form(dialect, column(family, name), plain, family != TypeFamily.TEXT, null);
            case H2 -> new Form(dialect, column(family, h2Type(name)), true, false, null);
            case MYSQL ->
                new Form(
                        dialect,
                        column(family, code == Types.BIT || code == Types.BOOLEAN ? "bit" : "text"),
                        plain || family == TypeFamily.BINARY,
                        false,
                        null);
        };
    }

    /** Whether a cast to such a type does what an assignment does. One to a text would cut it. */
    private static boolean isConverted(TypeFamily family) {
        return switch (family) {
            case INTEGER, DECIMAL, DATE, DATETIME, INSTANT -> true;
            default -> false;
        };
    }

    private static TypeFamily postgresFamily(String name) {
        return switch (name) {
            case "int2", "int4", "int8", "smallserial", "serial", "bigserial" -> TypeFamily.INTEGER;
            case "numeric" -> TypeFamily.DECIMAL;
            case "text", "varchar", "bpchar", "name", "unknown" -> TypeFamily.TEXT;
            case "float4", "float8" -> TypeFamily.FLOAT;
            case "bytea" -> TypeFamily.BINARY;
            default -> TypeFamily.OTHER;
        };
    }

    private static TypeFamily family(int code, String name) {
        String upper = name.toUpperCase(Locale.ROOT);
        if (upper.equals("UUID") || upper.equals("ENUM") || upper.startsWith("ENUM(")) {
            return TypeFamily.TEXT;
        }
        return switch (code) {
            case Types.TINYINT, Types.SMALLINT, Types.INTEGER, Types.BIGINT -> TypeFamily.INTEGER;
            case Types.DECIMAL, Types.NUMERIC -> TypeFamily.DECIMAL;
            case Types.REAL, Types.FLOAT, Types.DOUBLE -> TypeFamily.FLOAT;
            case Types.BIT, Types.BOOLEAN -> TypeFamily.BOOLEAN;
            case Types.CHAR, Types.VARCHAR, Types.LONGVARCHAR, Types.CLOB, Types.NULL -> TypeFamily.TEXT;
            case Types.BINARY, Types.VARBINARY, Types.LONGVARBINARY, Types.BLOB -> TypeFamily.BINARY;
            case Types.DATE -> upper.equals("YEAR") ? TypeFamily.BOOLEAN : TypeFamily.DATE;
            case Types.TIME, Types.TIME_WITH_TIMEZONE -> TypeFamily.TIME;
            case Types.TIMESTAMP, Types.TIMESTAMP_WITH_TIMEZONE ->
                upper.equals("DATETIME") ? TypeFamily.DATETIME : TypeFamily.INSTANT;
            default -> TypeFamily.OTHER;
        };
    }

    /** H2 reports a type without its precision, and a cast to that would round. */
    private static String h2Type(String name) {
        return name.replaceFirst("(?i)^(TIMESTAMP|TIME)\\b", "$1(9)");
    }

    private static ColumnSchema column(TypeFamily family, String type) {
        return new ColumnSchema(
                "", family, type, 0, -1, UNICODE, List.of(), true, true, ColumnSchema.Default.NONE, false);
    }

    private boolean isWallClock() {
        return dialect == Dialect.MYSQL && type.family() == TypeFamily.INSTANT;
    }

    /** What to select, around {@link #HOLE}. */
    public String select() {
        if (isWallClock()) {
            String text = "CAST(" + HOLE + " AS CHAR)";
            return "IF(" + HOLE + " + 0 <> 0 AND UNIX_TIMESTAMP(" + HOLE + ") <> UNIX_TIMESTAMP(CAST(" + HOLE
                    + " AS DATETIME(6))), CONCAT('" + AMBIGUOUS + "', " + text + "), " + text + ")";
        }
        return direct
                ? HOLE
                : Carrier.of(dialect, type).select(cast == null ? HOLE : "CAST(" + HOLE + " AS " + cast + ")");
    }

    public Value read(Rows rows, int position) throws SQLException {
        ResultSet row = rows.current();
        boolean number = type.family() == TypeFamily.INTEGER || type.family() == TypeFamily.DECIMAL;
        boolean asIs = isWallClock() || (direct && (number || type.family() == TypeFamily.TEXT));
        String text = row == null
                ? text(rows.cell(position))
                : asIs ? row.getString(position) : Carrier.of(dialect, type).read(row, position);
        if (text == null) {
            return Value.NULL;
        }
        if (isWallClock() && text.startsWith(AMBIGUOUS)) {
            return new Value("NULL", text, Value.Kind.AMBIGUOUS);
        }
        if (typed || !direct || !type.type().equals("bpchar")) {
            return new Value(literal(text, number), text, kind(number));
        }
        // PostgreSQL drops the padding when it assigns a CHAR to another type.
        String unpadded = text.replaceFirst("(?<! ) ++\\z", "");
        return new Value(literal(unpadded, false), unpadded, Value.Kind.TEXT);
    }

    /** A merger has computed the row. */
    private @Nullable String text(Cell cell) throws KerfException {
        if (cell.value() instanceof byte[] bytes && dialect != Dialect.POSTGRESQL) {
            String hex = HexFormat.of().formatHex(bytes);
            return dialect == Dialect.H2 ? "X'" + hex + "'" : hex;
        }
        if (cell.value() != null && dialect == Dialect.H2 && type.family() == TypeFamily.OTHER) {
            throw KerfException.refused("to carry a value of type " + type.type(), "it was merged from several shards");
        }
        return cell.text();
    }

    private String literal(String text, boolean number) {
        if (number && direct && Character.isDigit(text.charAt(text.length() - 1))) {
            // With an exponent it would be a double to MySQL.
            return text.indexOf('E') < 0 ? text : new BigDecimal(text).toPlainString();
        }
        if (dialect == Dialect.H2
                && direct
                && (type.family() == TypeFamily.BINARY || type.family() == TypeFamily.OTHER)) {
            return text;
        }
        if (dialect == Dialect.H2 && direct && type.family() == TypeFamily.TEXT) {
            return "'" + text.replace("'", "''") + "'";
        }
        if (dialect == Dialect.MYSQL && type.name().isEmpty() && isValidTime(text)) {
            // A column of another type would take a text otherwise.
            return timeWord(type.family()) + "'" + text + "'";
        }
        String literal = Carrier.of(dialect, type).literal(text);
        if (!typed) {
            return literal;
        }
        return "CAST(" + literal + " AS " + postgresType(type.type()) + ")";
    }

    private static String timeWord(TypeFamily family) {
        return switch (family) {
            case DATE -> "DATE ";
            case TIME -> "TIME ";
            case DATETIME, INSTANT -> "TIMESTAMP ";
            default -> "";
        };
    }

    /** The SQL mode decides whether a literal may have a zero, or a day that its month lacks. */
    private boolean isValidTime(String text) {
        if (timeWord(type.family()).isEmpty() || !TIME.matcher(text).matches()) {
            return false;
        }
        try {
            return type.family() == TypeFamily.TIME
                    || LocalDate.parse(text.substring(0, 10)).getYear() > 0;
        } catch (DateTimeParseException e) {
            return false;
        }
    }

    /**
     * A type as PostgreSQL's driver names it, in SQL. Quoted, a name such as bit has no default length. The driver
     * quotes only those outside the search_path, and doubles no quote within them.
     */
    public static String postgresType(String name) {
        return switch (name) {
            case "smallserial" -> "int2";
            case "serial" -> "int4";
            case "bigserial" -> "int8";
            default -> name.matches("\"[^\"]*\"\\.\"[^\"]*\"") ? name : Dialect.POSTGRESQL.quote(name);
        };
    }

    private Value.Kind kind(boolean number) {
        if (number) {
            return Value.Kind.EXACT_NUMBER;
        }
        return switch (type.family()) {
            case FLOAT -> typed ? Value.Kind.TEXT : Value.Kind.DOUBLE;
            case BOOLEAN -> dialect == Dialect.MYSQL ? Value.Kind.EXACT_NUMBER : Value.Kind.OPAQUE;
            case BINARY -> Value.Kind.OPAQUE;
            case OTHER -> typed ? Value.Kind.TEXT : Value.Kind.OPAQUE;
            case TEXT -> select().equals(HOLE) ? Value.Kind.TEXT : Value.Kind.OPAQUE;
            default -> Value.Kind.TEXT;
        };
    }
}
