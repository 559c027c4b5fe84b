package io.kerf.testkit;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a statement gave: a count, or else -1 and its rows as text. */
record Answer(long count, List<String> labels, List<List<@Nullable String>> rows) {
    static Answer of(Connection connection, String sql, @Nullable Object[] parameters) throws SQLException {
        if (parameters.length == 0) {
            try (Statement statement = connection.createStatement()) {
                return read(statement, statement.execute(sql));
            }
        }
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int i = 0; i < parameters.length; i++) {
                statement.setObject(i + 1, parameters[i]);
            }
            return read(statement, statement.execute());
        }
    }

    private static Answer read(Statement statement, boolean hasRows) throws SQLException {
        if (!hasRows) {
            return new Answer(statement.getLargeUpdateCount(), List.of(), List.of());
        }
        try (ResultSet result = statement.getResultSet()) {
            List<String> labels = new ArrayList<>();
            for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                labels.add(result.getMetaData().getColumnLabel(i));
            }
            List<List<@Nullable String>> rows = new ArrayList<>();
            while (result.next()) {
                @Nullable String[] row = new String[labels.size()];
                for (int i = 0; i < row.length; i++) {
                    row[i] = result.getObject(i + 1) instanceof byte[] bytes
                            ? HexFormat.of().formatHex(bytes)
                            : result.getString(i + 1);
                }
                rows.add(Arrays.asList(row));
            }
            return new Answer(-1, labels, rows);
        }
    }

    Answer sorted() {
        return new Answer(
                count,
                labels,
                rows.stream().sorted(Comparator.comparing(Object::toString)).toList());
    }

    @Override
    public String toString() {
        return count < 0 ? labels + " " + rows : "a count of " + count;
    }
}
