package io.kerf.engine.plan.block;

import io.kerf.api.merge.Rows;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.logical.Json;
import io.kerf.engine.plan.Run;
import io.kerf.engine.source.driver.Sql;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.sql.Types;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The values of MariaDB's stored code. The server converts them, by assigning to a variable of the same type. */
final class MySqlValues implements Values {
    private static final Pattern WHOLE = Pattern.compile(
            "(?:(tiny|small|medium|big)?int|integer|bool(?:ean)?)(?: ?\\(\\d+\\))?(?: signed|( unsigned))?");
    private static final Pattern DECIMAL =
            Pattern.compile("(?:dec(?:imal)?|numeric|fixed)(?: ?(\\([\\d, ]+\\)))?(?: unsigned)?");
    private static final Pattern TIME = Pattern.compile("(date|time|datetime|timestamp) ?(\\(\\d\\))?");
    private static final Pattern TEXT = Pattern.compile("((var)?(char|binary)|(tiny|medium|long)?(text|blob)|json)"
            + "( ?\\(\\d+\\))?( binary| (charset|character set|collate) \\w+)*");

    /** The type of an exact number that a query has given: its digits say all. */
    private static final String NUMBER = "";

    private static final String UNICODE = "CHAR CHARACTER SET utf8mb4";
    private static final String BYTES = "BINARY";
    private static final String BITS = "BIT";

    private static final int DIVISION_BY_ZERO = 1365;

    private final Run run;
    private final String source;

    /** Those of conversions. */
    final Notices warnings = new Notices();

    MySqlValues(Run run, String source) {
        this.run = run;
        this.source = source;
    }

    static boolean knows(String type) {
        return isNumeric(type)
                || TIME.matcher(type).matches()
                || TEXT.matcher(type).matches();
    }

    static boolean isNumeric(String type) {
        return WHOLE.matcher(type).matches() || DECIMAL.matcher(type).matches() || isApproximate(type);
    }

    private static boolean isApproximate(String type) {
        return type.matches("float|double( precision)?");
    }

    static boolean isBytes(String type) {
        return type.matches("(?i)(var)?binary.*|\\w*blob.*|.* (charset|set) binary.*");
    }

    @Override
    public String type(ResultSetMetaData columns, int column) throws SQLException {
        String name = columns.getColumnTypeName(column).toUpperCase(Locale.ROOT);
        // Connector/J has a time's fraction only in its length.
        int scale = Math.max(columns.getScale(column), columns.getPrecision(column) - (name.equals("TIME") ? 11 : 20));
        String digits = scale > 0 ? "(" + Math.min(scale, 6) + ")" : "";
        return switch (columns.getColumnType(column)) {
            case Types.TINYINT, Types.SMALLINT, Types.INTEGER, Types.BIGINT, Types.DECIMAL, Types.NUMERIC -> NUMBER;
            case Types.BIT, Types.BOOLEAN -> name.equals(BITS) ? BITS : NUMBER;
            case Types.DOUBLE -> "DOUBLE";
            case Types.REAL, Types.FLOAT -> throw Obstacle.met("a FLOAT, of which the server sends only six digits");
            case Types.DATE -> name;
            case Types.TIME -> "TIME" + digits;
            case Types.TIMESTAMP -> "DATETIME" + digits;
            case Types.BINARY, Types.VARBINARY, Types.LONGVARBINARY, Types.BLOB -> BYTES;
            default -> UNICODE;
        };
    }

    @Override
    public @Nullable String text(Rows rows, int column, String type) throws SQLException {
        ResultSet row = rows.current();
        String text = rows.text(column);
        if (text == null) {
            return null;
        }
        Object cell = row == null ? rows.cell(column).value() : null;
        return switch (type) {
            case NUMBER -> new BigDecimal(text).toPlainString();
            case "YEAR" -> text.substring(0, Math.min(4, text.length()));
            case BITS ->
                row != null
                        ? Long.toUnsignedString(row.getLong(column))
                        : cell instanceof byte[] bits
                                ? new BigInteger(1, bits).toString()
                                : text.matches("-?\\d+") ? text : Boolean.TRUE.equals(cell) ? "1" : "0";
            case BYTES -> {
                if ((row == null ? cell : row.getBytes(column)) instanceof byte[] bytes) {
                    yield HexFormat.of().formatHex(bytes);
                }
                throw Obstacle.met("a BLOB that was merged from several shards");
            }
            default -> text;
        };
    }

    /** A variable's text is as firm in its collation as a column, and so is a cast, where a literal would give way. */
    @Override
    public String sql(Value value, @Nullable String plain) {
        String text = value.text();
        String type = value.type();
        boolean bare = type.matches("|BIT|YEAR")
                || ("".equals(plain) && String.valueOf(text).matches("\\d+"));
        String literal;
        if (text == null || bare || type.matches("(UN)?SIGNED|DECIMAL.*")) {
            literal = Objects.requireNonNullElse(text, "NULL");
        } else if (type.startsWith("CHAR")) {
            // Only a literal tells the shard.
            bare = type.endsWith(" COLLATE " + plain) && text.matches("[ -~&&[^'\\\\]]+");
            literal = bare ? "'" + text + "'" : hex(text);
        } else {
            literal = (type.equals(BYTES) ? "X'" : "'") + text + "'";
        }
        return bare ? literal : "CAST(" + literal + " AS " + type + ")";
    }

    /** It means the same in any sql_mode and character set. */
    private static String hex(String text) {
        return "_utf8mb4 X'" + HexFormat.of().formatHex(text.getBytes(StandardCharsets.UTF_8)) + "'";
    }

    @Override
    public Value assigned(Value value, Variable target) throws SQLException {
        String type = target.type();
        String text = value.text();
        String cast = cast(type);
        if (text != null && value.type().equals(isNumeric(type) ? BYTES : BITS)) {
            throw Obstacle.met("bits or bytes that " + target.name() + " may read as a number or as a text");
        }
        if (!cast.isEmpty() && (text == null || (value.type().matches("|BIT|(UN)?SIGNED") && fits(text, type)))) {
            return new Value(text, cast);
        }
        String name = Dialect.MYSQL.quote(target.name());
        String read = isBytes(type) ? "HEX(%1$s)" : type.equals("float") ? "CAST(%1$s AS DOUBLE)" : "%1$s";
        // An hour that the clocks repeat cannot be told from its twin.
        String twice = type.startsWith("timestamp")
                ? "UNIX_TIMESTAMP(%1$s + INTERVAL 1 HOUR) - UNIX_TIMESTAMP(%1$s) > 3600"
                : "0";
        String sql = ("DECLARE %1$s %2$s DEFAULT %3$s; SELECT CAST(" + read
                        + " AS CHAR CHARACTER SET utf8mb4), CHARSET(%1$s), COLLATION(%1$s), " + twice)
                .formatted(name, type, sql(value, null));
        List<@Nullable String> row = compound(sql);
        if ("1".equals(row.get(3))) {
            throw Obstacle.met("a TIMESTAMP in an hour that its time zone has twice");
        }
        return new Value(
                row.get(0), cast.isEmpty() ? "CHAR CHARACTER SET " + row.get(1) + " COLLATE " + row.get(2) : cast);
    }

    /** Runs statements of which the last selects four values. */
    List<@Nullable String> compound(String statements) throws SQLException {
        String sql = "BEGIN NOT ATOMIC " + statements + " LIMIT 1; END";
        return run.withConnection(source, connection -> {
            try (Statement statement = connection.createStatement()) {
                // Connector/J would not take it for a query.
                statement.execute(sql);
                ResultSet found = statement.getResultSet();
                found.next();
                List<@Nullable String> all =
                        Arrays.asList(found.getString(1), found.getString(2), found.getString(3), found.getString(4));
                statement.getMoreResults();
                warnings.add(statement.getWarnings());
                return all;
            }
        });
    }

    /** The cast that gives a variable's type; empty for a text, whose collation the server knows. */
    private static String cast(String type) {
        Matcher decimal = DECIMAL.matcher(type);
        Matcher time = TIME.matcher(type);
        if (decimal.matches()) {
            return "DECIMAL" + Objects.requireNonNullElse(decimal.group(1), "");
        }
        if (time.matches()) {
            return type.replace("timestamp", "datetime").toUpperCase(Locale.ROOT);
        }
        if (isApproximate(type)) {
            return type.equals("float") ? "FLOAT" : "DOUBLE";
        }
        if (isNumeric(type)) {
            return type.endsWith(" unsigned") ? "UNSIGNED" : "SIGNED";
        }
        return isBytes(type) ? BYTES : "";
    }

    private static boolean fits(String digits, String type) {
        Matcher whole = WHOLE.matcher(type);
        if (!whole.matches() || !digits.matches(whole.group(2) == null ? "-?\\d+" : "\\d+")) {
            return false;
        }
        int bits =
                switch (type.startsWith("bool") ? "tiny" : String.valueOf(whole.group(1))) {
                    case "tiny" -> 8;
                    case "small" -> 16;
                    case "medium" -> 24;
                    case "big" -> 64;
                    default -> 32;
                };
        return new BigInteger(digits).bitLength() < bits;
    }

    @Override
    public String declared(ResultSetMetaData columns, int column) throws SQLException {
        return MySqlRows.declared(columns, column, type(columns, column));
    }

    @Override
    public String table(List<String> types, List<List<Value>> rows) throws SQLException {
        String sample = run.hasWideCharset()
                ? run.withConnection(source, connection -> Sql.text(connection, Json.SAMPLE))
                : null;
        return MySqlRows.table(types, rows, sample);
    }

    @Override
    public String column(int position, String type) {
        return MySqlRows.column(position, type);
    }

    /** A query only warns of what fails an assignment in strict mode. {@code value} says that it is no more than that. */
    static void requireNone(@Nullable SQLWarning warning, boolean value) throws SQLException {
        if (warning != null) {
            throw warning.getErrorCode() == DIVISION_BY_ZERO && value
                    ? new SQLDataException("Division by 0", "22012", DIVISION_BY_ZERO)
                    : Obstacle.met("a warning that strict mode may make an error: " + warning.getMessage());
        }
    }

    @Override
    public boolean isTrue(Value value) throws SQLException {
        String text = value.text();
        if (text == null || value.type().matches("|BIT|(UN)?SIGNED|DECIMAL.*|DOUBLE")) {
            return text != null && new BigDecimal(text).signum() != 0;
        }
        return run.withConnection(
                        source, connection -> Sql.text(connection, "SELECT IF(" + sql(value, null) + ", 1, 0)"))
                .equals("1");
    }
}
