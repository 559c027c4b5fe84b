package io.kerf.plugin.federation.run;

import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.value.Carrier;
import java.time.LocalDate;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Writes gathered rows into the final query, which then needs no privilege and leaves nothing behind. */
final class InlineRows {
    /** What ends the SQL of {@link #lookup}, after the key. */
    static final String AFTER_KEY = " AS text)) AS kerf_rows(kerf_row))";

    private static final Pattern JSON_TABLE_TYPES = Pattern.compile(
            "((tiny|small|medium|big)?int(eger)?|decimal|double|date|datetime|time|(var)?char|(tiny|medium|long)?text)(\\([0-9,]+\\))?( unsigned)?");

    private InlineRows() {}

    /** MySQL's JSON_TABLE has no ENUM, no bytes and no time zone, and its dates obey the SQL mode. */
    static boolean canHold(Dialect dialect, Gathered rows) {
        return dialect != Dialect.MYSQL
                || IntStream.range(0, rows.width()).allMatch(i -> {
                    Carrier carrier = rows.carrier(i);
                    TypeFamily family = carrier.column().family();
                    return JSON_TABLE_TYPES.matcher(carrier.type()).matches()
                            && (family != TypeFamily.TEXT || carrier.select("").isEmpty())
                            && ((family != TypeFamily.DATE && family != TypeFamily.DATETIME)
                                    || rows.values(i).allMatch(InlineRows::isDate));
                });
    }

    private static boolean isDate(String value) {
        try {
            return LocalDate.parse(value.substring(0, 10)).getYear() > 0;
        } catch (DateTimeParseException e) {
            return false;
        }
    }

    /** A derived table, without its alias. */
    static String relation(Dialect dialect, Gathered rows) {
        return switch (dialect) {
            case POSTGRESQL -> arrays(rows);
            case MYSQL -> jsonTable(rows);
            case H2 -> values(rows);
        };
    }

    private static String arrays(Gathered rows) {
        StringBuilder sql =
                new StringBuilder("(SELECT ").append(casts(rows, i -> "c" + i)).append(" FROM unnest(");
        for (int i = 0; i < rows.width(); i++) {
            StringBuilder array = new StringBuilder("{");
            for (@Nullable String[] row : rows.rows()) {
                String value = row[i];
                array.append(array.length() > 1 ? "," : "");
                if (value == null) {
                    array.append("NULL");
                } else {
                    array.append('"')
                            .append(value.replace("\\", "\\\\").replace("\"", "\\\""))
                            .append('"');
                }
            }
            // An array of arrays would be flattened, and not every type separates its elements by commas.
            Carrier carrier = rows.carrier(i);
            sql.append(i == 0 ? "" : ", ")
                    .append(carrier.literal(array.append('}').toString()))
                    .append("::")
                    .append(carrier.column().family() == TypeFamily.OTHER ? "text" : carrier.type())
                    .append("[]");
        }
        return sql.append(") AS kerf_rows(")
                .append(each(rows, i -> "c" + i))
                .append("))")
                .toString();
    }

    private static String casts(Gathered rows, IntFunction<String> value) {
        return each(rows, i -> cast(value.apply(i), rows, i) + rows.carrier(i).collate() + " AS " + rows.name(i));
    }

    private static String cast(String value, Gathered rows, int column) {
        String domain = rows.input().columns().get(column).domain();
        // The NULL of an outer join must not meet the domain's constraints.
        return domain == null
                ? "CAST(" + value + " AS " + rows.carrier(column).type() + ")"
                : "CASE WHEN " + value + " IS NULL THEN (CAST('{}' AS " + domain + "[]))[1] ELSE CAST(" + value + " AS "
                        + domain + ") END";
    }

    /**
     * The start of a derived table of only the rows with some key. An array has no index, so a correlated subquery would
     * read all of it for each outer row; a key of a jsonb object is found by bisection.
     */
    static String lookup(Gathered rows, int keyColumn) {
        Map<String, List<@Nullable String[]>> byKey = new HashMap<>();
        for (@Nullable String[] row : rows.rows()) {
            String key = row[keyColumn];
            if (key != null) {
                byKey.computeIfAbsent(key, absent -> new ArrayList<>(2)).add(row);
            }
        }
        StringBuilder json = new StringBuilder("{");
        byKey.forEach((key, group) -> {
            string(key, json.append(json.length() > 1 ? "," : ""));
            json(group, json.append(':'));
        });
        return "(SELECT " + casts(rows, i -> "kerf_row ->> " + i) + " FROM jsonb_array_elements("
                + rows.carrier(keyColumn).literal(json.append('}').toString()) + "::jsonb -> CAST(";
    }

    /** The limit makes MySQL materialise the rows, and index them as its joins need. */
    private static String jsonTable(Gathered rows) {
        StringBuilder json = new StringBuilder();
        json(rows.rows(), json);
        Carrier text = Carrier.of(Dialect.MYSQL, Wire.column("", TypeFamily.ENUM, "", null));
        return "(SELECT * FROM JSON_TABLE(" + text.literal(json.toString()) + ", '$[*]' COLUMNS ("
                + each(rows, i -> rows.name(i) + " " + rows.declaration(i) + " PATH '$[" + i + "]'")
                + ")) AS kerf_rows LIMIT " + (rows.rows().size() + 1) + ")";
    }

    private static String values(Gathered rows) {
        if (rows.rows().isEmpty()) {
            return "(SELECT " + casts(rows, i -> "NULL") + " WHERE FALSE)";
        }
        StringJoiner values = new StringJoiner(", ");
        rows.rows()
                .forEach(row ->
                        values.add("ROW(" + each(rows, i -> rows.carrier(i).literal(row[i])) + ")"));
        return "(SELECT " + casts(rows, i -> "c" + i) + " FROM (VALUES " + values + ") AS kerf_rows("
                + each(rows, i -> "c" + i) + "))";
    }

    static String each(Gathered rows, IntFunction<String> column) {
        StringJoiner all = new StringJoiner(", ");
        for (int i = 0; i < rows.width(); i++) {
            all.add(column.apply(i));
        }
        return all.toString();
    }

    private static void json(List<@Nullable String[]> rows, StringBuilder json) {
        json.append('[');
        for (int r = 0; r < rows.size(); r++) {
            @Nullable String[] row = rows.get(r);
            json.append(r == 0 ? "[" : ",[");
            for (int i = 0; i < row.length; i++) {
                string(row[i], json.append(i == 0 ? "" : ","));
            }
            json.append(']');
        }
        json.append(']');
    }

    private static void string(@Nullable String value, StringBuilder json) {
        if (value == null) {
            json.append("null");
            return;
        }
        json.append('"');
        for (int i = 0; i < value.length(); i++) {
            char c = value.charAt(i);
            if (c < ' ' || c == 0x7f) {
                json.append("\\u").append(HexFormat.of().toHexDigits(c));
            } else {
                json.append(c == '"' || c == '\\' ? "\\" : "").append(c);
            }
        }
        json.append('"');
    }
}
