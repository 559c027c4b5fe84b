package io.kerf.engine.plan.block;

import io.kerf.api.schema.Collation;
import io.kerf.engine.logical.Json;
import java.nio.charset.StandardCharsets;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Gives MariaDB's values back to a client with their very types. A cast knows few, and a column of JSON_TABLE most. */
final class MySqlRows {
    private static final int LONGEST_VARCHAR = 16383;
    private static final int LONGEST_TEXT = 65535;

    /** The scale of a DOUBLE that has none. */
    private static final int FLOATING = 31;

    private MySqlRows() {}

    /** {@code cast} is the column's {@link Values#type}. */
    static String declared(ResultSetMetaData columns, int column, String cast) throws SQLException {
        String name = columns.getColumnTypeName(column).toUpperCase(Locale.ROOT);
        int length = columns.getPrecision(column);
        int scale = columns.getScale(column);
        String charset = cast.startsWith("CHAR") ? " CHARSET utf8mb4" : "";
        return switch (name) {
            case "DECIMAL", "DECIMAL UNSIGNED" ->
                name.replace("DECIMAL", "DECIMAL(" + Math.min(length, 65) + ", " + scale + ")");
            case "DOUBLE", "DOUBLE UNSIGNED" ->
                scale > 0 && scale < FLOATING ? name.replace("DOUBLE", "DOUBLE(255, " + scale + ")") : name;
            case "TINYINT" -> length == 1 ? "BOOLEAN" : name;
            case "DATE", "YEAR", "TIME", "DATETIME" -> cast;
            case "TIMESTAMP" -> cast.replace("DATETIME", name);
            case "CHAR", "VARCHAR", "TINYTEXT", "BINARY", "VARBINARY" ->
                length <= 0 || length > LONGEST_VARCHAR
                        ? charset.isEmpty() ? "BLOB" : "TEXT" + charset
                        : (length > 255 || name.length() > 6 ? "VAR" : "") + (charset.isEmpty() ? "BINARY(" : "CHAR(")
                                + length + ")" + charset;
            case "JSON", "NULL" -> name;
            default -> {
                if (!cast.isEmpty() && !name.matches("\\w*(TEXT|BLOB)")) {
                    throw Obstacle.met("a value of type " + name + " in the select list that calls it");
                }
                yield name + charset;
            }
        };
    }

    /** A declared type in the collation that its column had, if it is a text and that is known. */
    static String collated(String type, @Nullable String collation) {
        return collation == null || !collation.contains("_")
                ? type
                : type.replace(
                        " CHARSET utf8mb4", " CHARSET " + Collation.charsetOf(collation) + " COLLATE " + collation);
    }

    /** A variable as a subquery. */
    static String shown(Value value, Variable variable, Values values) throws SQLException {
        // The value's type has the collation that the server has given the variable.
        String type = value.type().startsWith("CHAR")
                ? variable.type()
                                .replaceFirst(" (binary|charset|character|collate)\\b.*", "")
                                .replace("json", "longtext")
                        + value.type().substring("CHAR".length())
                : variable.type();
        return "(SELECT c0 FROM " + values.table(List.of(type), List.of(List.of(value))) + ")";
    }

    /** The document is binary if a column is. Then no text is converted. */
    static String table(List<String> types, List<List<Value>> rows, @Nullable String sample) throws SQLException {
        boolean binary = types.stream().anyMatch(MySqlValues::isBytes);
        int[] longest = new int[types.size()];
        StringJoiner array = new StringJoiner(",", "[", "]");
        for (List<Value> row : rows) {
            StringJoiner object = new StringJoiner(",", "{", "}");
            for (int i = 0; i < row.size(); i++) {
                String text = row.get(i).text();
                if (text == null) {
                    continue;
                }
                if (types.get(i).equals("JSON") && !text.matches("(?s)[\\[{].*[]}]")) {
                    throw Obstacle.met("JSON that is no object or array in the select list that calls it");
                }
                byte[] bytes = MySqlValues.isBytes(types.get(i))
                        ? HexFormat.of().parseHex(text)
                        : text.getBytes(StandardCharsets.UTF_8);
                longest[i] = Math.max(longest[i], bytes.length);
                StringBuilder member = new StringBuilder("\"c" + i + "\":\"");
                for (byte each : bytes) {
                    char c = (char) (each & 0xff);
                    member.append(
                            c < ' ' || c == '"' || c == '\\'
                                    ? "\\u00" + HexFormat.of().toHexDigits(each)
                                    : c);
                }
                object.add(member.append('"'));
            }
            array.add(object.toString());
        }
        StringJoiner columns = new StringJoiner(", ", "', " + Json.path("$[*]", sample) + " COLUMNS (", ")) AS t");
        for (int i = 0; i < types.size(); i++) {
            String type = types.get(i).replaceFirst("^(JSON|NULL)$", "LONGTEXT CHARSET utf8mb4");
            if (binary && type.matches("(?i).* charset (?!utf8|ascii|binary).*")) {
                throw Obstacle.met("bytes beside a result of type " + type);
            }
            type = longest[i] > LONGEST_TEXT ? type.replaceFirst("(?i)^(?=text|blob)", "MEDIUM") : type;
            columns.add("c" + i + " " + type + " PATH " + Json.path("$.c" + i, sample));
        }
        return "JSON_TABLE(" + (binary ? "_binary" : "_utf8mb4") + " X'"
                + HexFormat.of().formatHex(array.toString().getBytes(StandardCharsets.ISO_8859_1)) + columns;
    }

    static String column(int position, String type) {
        return type.equals("NULL")
                ? type
                : type.equals("JSON") ? "JSON_QUERY(t.c" + position + ", '$')" : "t.c" + position;
    }
}
