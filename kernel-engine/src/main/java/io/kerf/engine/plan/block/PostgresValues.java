package io.kerf.engine.plan.block;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Rows;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.plan.Run;
import io.kerf.engine.write.Form;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** PL/pgSQL's values. The server converts them. */
final class PostgresValues implements Values {
    /** The types to which a cast does what an assignment does, but for the length of a text. */
    private static final Pattern PLAIN = Pattern.compile("((small|big)?int|integer|int[248]|real|float[48]?"
            + "|double precision|(numeric|decimal)( ?\\([\\d, ]+\\))?|bool(ean)?|text|varchar|character varying|uuid|date"
            + "|interval|timestamptz|time(stamp)?(\\(\\d\\))?( with(out)? time zone)?|jsonb?|bytea|refcursor)(\\[])?");

    static final Pattern LIMITED = Pattern.compile("(varchar|character varying|char|character) ?\\((\\d{1,8})\\)");

    private static final Map<String, String> SYNONYMS = Map.of(
            "smallserial",
            "int2",
            "smallint",
            "int2",
            "serial",
            "int4",
            "bigserial",
            "int8",
            "int",
            "int4",
            "integer",
            "int4",
            "bigint",
            "int8",
            "boolean",
            "bool",
            PostgresCursors.BOUND,
            "refcursor");

    /** The greatest length that a type can declare. */
    private static final int LONGEST = 10_485_760;

    private final Run run;
    private final Syntax syntax;

    PostgresValues(Run run) {
        this.run = run;
        this.syntax = run.call().text().syntax();
    }

    static boolean knows(String type) {
        return PLAIN.matcher(type).matches() || LIMITED.matcher(type).matches();
    }

    @Override
    public String type(ResultSetMetaData columns, int column) throws SQLException {
        String name = columns.getColumnTypeName(column);
        String type = SYNONYMS.getOrDefault(name, name);
        return knows(type) ? type : Form.postgresType(type);
    }

    /** A statement with parameters may get its bytes as they are, of which the driver makes no text. */
    @Override
    public @Nullable String text(Rows rows, int column, String type) throws SQLException {
        if (type.matches("\"?_?float[48]\"?") && run.roundsFloats()) {
            throw KerfException.refused(
                    "this call of stored code", "extra_float_digits is below 1, which would round its values");
        }
        ResultSet row = rows.current();
        byte[] bytes = row != null && type.equals("bytea") ? row.getBytes(column) : null;
        return bytes == null ? rows.text(column) : "\\x" + HexFormat.of().formatHex(bytes);
    }

    @Override
    public String sql(Value value, @Nullable String plain) {
        return "CAST(" + syntax.literal(value.text()) + " AS " + value.type() + ")";
    }

    @Override
    public Value assigned(Value value, Variable target) throws SQLException {
        Matcher limited = LIMITED.matcher(target.type());
        if (!limited.matches()) {
            return cast(value, SYNONYMS.getOrDefault(target.type(), target.type()));
        }
        String text = cast(value, "varchar").text();
        boolean padded = !limited.group(1).contains("var");
        int most = Integer.parseInt(limited.group(2));
        int excess = text == null ? 0 : text.codePointCount(0, text.length()) - most;
        if (text != null && excess > 0) {
            int end = text.offsetByCodePoints(0, most);
            if (!text.substring(end).matches(" +")) {
                throw new SQLException(
                        "value too long for type character" + (padded ? "(" : " varying(") + most + ")", "22001");
            }
            text = text.substring(0, end);
        }
        return padded
                ? new Value(text == null ? null : text + " ".repeat(Math.max(0, -excess)), "bpchar")
                : new Value(text, "varchar");
    }

    private Value cast(Value value, String to) throws SQLException {
        String from = value.type();
        if (value.text() == null || from.equals(to) || (from + to + value.text()).matches("(int[248]){2}-?\\d{1,4}")) {
            return new Value(value.text(), to);
        }
        // These have casts that only a CAST may use, so an assignment reads the value's text instead.
        boolean asText =
                from.equals("jsonb") || to.equals("bool") || (to.equals("int4") && from.matches("bool|\"bit\""));
        String sql = "SELECT CAST(" + sql(asText ? new Value(value.text(), "text") : value, null) + " AS " + to + ")";
        return run.query(sql, cast -> new Value(cast.next() ? cast.text(1) : null, to));
    }

    @Override
    public String declared(ResultSetMetaData columns, int column) throws SQLException {
        String type = type(columns, column);
        int length = columns.getPrecision(column);
        int scale = columns.getScale(column);
        if (type.equals("numeric") && length > 0 && scale < 1000) {
            return "numeric(" + length + ", " + scale + ")";
        }
        if (type.matches("\"?(varchar|bpchar|bit|varbit)\"?") && length > 0 && length <= LONGEST) {
            return type + "(" + length + ")";
        }
        return type.matches("\"?time(stamp)?(tz)?\"?") && scale < 6 ? type + "(" + scale + ")" : type;
    }

    @Override
    public String table(List<String> types, List<List<Value>> rows) {
        StringJoiner arrays = new StringJoiner(", ", "unnest(", ")");
        StringJoiner names = new StringJoiner(", ", " AS t (", ")");
        for (int i = 0; i < types.size(); i++) {
            StringJoiner array = new StringJoiner(", ", "CAST(ARRAY[", "] AS text[])");
            for (List<Value> row : rows) {
                array.add(syntax.literal(row.get(i).text()));
            }
            arrays.add(array.toString());
            names.add("c" + i);
        }
        return arrays + names.toString();
    }

    @Override
    public String column(int position, String type) {
        return "CAST(t.c" + position + " AS " + type + ")";
    }

    @Override
    public boolean isTrue(Value value) throws SQLException {
        return String.valueOf(cast(value, "bool").text()).startsWith("t");
    }
}
