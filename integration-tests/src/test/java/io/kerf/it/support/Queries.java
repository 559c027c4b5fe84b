package io.kerf.it.support;

import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/** Short ways to ask a connection. Errors are thrown. */
public final class Queries {
    private Queries() {}

    public static Answer answer(Connection connection, String sql, Object... parameters) throws SQLException {
        Answer answer = Answer.of(connection, sql, parameters);
        if (answer instanceof Answer.Failure failure) {
            throw failure.error();
        }
        return answer;
    }

    public static long update(Connection connection, String sql, Object... parameters) throws SQLException {
        return ((Answer.Count) answer(connection, sql, parameters)).count();
    }

    public static List<List<Object>> rows(Connection connection, String sql, Object... parameters) throws SQLException {
        return ((Answer.Table) answer(connection, sql, parameters)).rows();
    }

    /** The first column, in a form that is the same for every driver. */
    public static List<String> texts(Connection connection, String sql, Object... parameters) throws SQLException {
        return rows(connection, sql, parameters).stream()
                .map(row ->
                        row.get(0) instanceof BigDecimal number ? number.toPlainString() : String.valueOf(row.get(0)))
                .toList();
    }

    public static List<Integer> numbers(Connection connection, String sql, Object... parameters) throws SQLException {
        return texts(connection, sql, parameters).stream().map(Integer::valueOf).toList();
    }

    public static int number(Connection connection, String sql, Object... parameters) throws SQLException {
        return numbers(connection, sql, parameters).get(0);
    }

    public static void run(Connection connection, String... statements) throws SQLException {
        for (String sql : statements) {
            try (Statement statement = connection.createStatement()) {
                statement.execute(sql);
            }
        }
    }

    /** The first value, as the driver spells it. */
    public static String value(Connection connection, String sql) throws SQLException {
        return column(connection, sql, 1).get(0);
    }

    /** A column, as the driver spells it. */
    public static List<String> column(Connection connection, String sql, int column) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            List<String> values = new ArrayList<>();
            while (rows.next()) {
                values.add(rows.getString(column));
            }
            return values;
        }
    }
}
