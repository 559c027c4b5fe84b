package io.kerf.it.jdbc;

import java.io.InputStream;
import java.io.Reader;
import java.io.StringWriter;
import java.sql.Array;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLXML;
import java.sql.Statement;
import java.sql.Timestamp;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Calendar;
import java.util.HexFormat;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.Callable;

/** What an application saw, as lines that can be compared. */
final class Transcript {
    static final String FAILS = "fails";

    final List<String> lines = new ArrayList<>();

    void note(String what, Callable<?> call) throws Exception {
        lines.add(what + ": " + attempt(call));
    }

    static String attempt(Callable<?> call) throws Exception {
        try {
            return show(call.call());
        } catch (SQLException e) {
            return FAILS;
        }
    }

    /** Reads and closes a result. */
    static List<String> rows(ResultSet rows) throws Exception {
        try (rows) {
            List<String> lines = new ArrayList<>();
            while (rows.next()) {
                StringJoiner line = new StringJoiner("|");
                for (int column = 1; column <= rows.getMetaData().getColumnCount(); column++) {
                    line.add(show(rows.getObject(column)));
                }
                lines.add(line.toString());
            }
            return lines;
        }
    }

    static List<String> query(Connection connection, String sql) throws Exception {
        try (Statement statement = connection.createStatement()) {
            return rows(statement.executeQuery(sql));
        }
    }

    @SuppressWarnings("JavaUtilDate") // JDBC's dates and times have no other common type.
    static String show(Object value) throws Exception {
        if (value instanceof byte[] bytes) {
            return "0x" + HexFormat.of().formatHex(bytes);
        } else if (value instanceof InputStream stream) {
            return show(stream.readAllBytes());
        } else if (value instanceof Reader reader) {
            StringWriter text = new StringWriter();
            reader.transferTo(text);
            return text.toString();
        } else if (value instanceof Clob clob) {
            return show(clob.getCharacterStream());
        } else if (value instanceof Blob blob) {
            return show(blob.getBinaryStream());
        } else if (value instanceof SQLXML xml) {
            return xml.getString();
        } else if (value instanceof Array array) {
            return show(array.getArray());
        } else if (value instanceof ResultSet rows) {
            return rows(rows).toString();
        } else if (value instanceof Timestamp time) {
            return time.toInstant().toString();
        } else if (value instanceof java.util.Date date) {
            return java.time.Instant.ofEpochMilli(date.getTime()).toString();
        } else if (value instanceof Calendar calendar) {
            return calendar.toInstant().toString();
        } else if (value != null && value.getClass().isArray()) {
            return Arrays.deepToString(new Object[] {value});
        }
        return String.valueOf(value);
    }
}
