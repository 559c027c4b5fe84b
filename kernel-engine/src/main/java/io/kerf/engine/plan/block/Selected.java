package io.kerf.engine.plan.block;

import io.kerf.api.merge.Rows;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.plan.Run;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The rows that a statement has given on PostgreSQL, as texts, with the types of their columns. */
record Selected(List<String> types, List<List<@Nullable String>> rows) {
    private static final Map<String, String> SYNONYMS = Map.of(
            "smallserial", "int2",
            "serial", "int4",
            "bigserial", "int8",
            "int", "int4",
            "integer", "int4",
            "bigint", "int8",
            "boolean", "bool");

    static Selected of(Rows result) throws SQLException {
        List<String> types = new ArrayList<>();
        for (int i = 1; i <= result.width(); i++) {
            String type = result.metaData().getColumnTypeName(i);
            // The driver quotes only those that it qualifies.
            types.add(type.startsWith("\"") ? type : quoted(type));
        }
        List<List<@Nullable String>> rows = new ArrayList<>();
        while (result.next()) {
            List<@Nullable String> row = new ArrayList<>();
            for (int i = 1; i <= types.size(); i++) {
                row.add(text(result, i, types.get(i - 1)));
            }
            rows.add(row);
        }
        return new Selected(types, rows);
    }

    /** A statement with parameters may get its bytes as they are, of which the driver makes no text. */
    private static @Nullable String text(Rows result, int column, String type) throws SQLException {
        ResultSet row = result.current();
        byte[] bytes = row != null && type.equals(quoted("bytea")) ? row.getBytes(column) : null;
        return bytes == null ? result.text(column) : "\\x" + HexFormat.of().formatHex(bytes);
    }

    private static String quoted(String type) {
        return Dialect.POSTGRESQL.quote(SYNONYMS.getOrDefault(type, type));
    }

    /** These have casts that only a CAST may use, so an assignment reads the value's text instead. */
    private static boolean convertsAsText(String from, String to) {
        return from.equals(quoted("jsonb"))
                || to.equals(quoted("bool"))
                || (to.equals(quoted("int4")) && from.matches("\"(bool|bit)\""));
    }

    /** One of its values, which the server casts to another type. Null too where it has no such row or column. */
    @Nullable
    String as(String type, int row, int column, Run run) throws SQLException {
        String text = row < rows.size() && column < types.size() ? rows.get(row).get(column) : null;
        if (text == null || quoted(type).equals(types.get(column))) {
            return text;
        }
        Syntax syntax = run.call().text().syntax();
        String from =
                convertsAsText(types.get(column), quoted(type.toLowerCase(Locale.ROOT))) ? "text" : types.get(column);
        String sql = "SELECT CAST(CAST(" + syntax.literal(text) + " AS " + from + ") AS " + type + ")";
        return run.query(sql, cast -> Optional.ofNullable(cast.next() ? cast.text(1) : null))
                .orElse(null);
    }
}
