package io.kerf.engine.source.driver;

import io.kerf.api.schema.Catalog;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Runs Kerf's own small statements. */
public final class Sql {
    private Sql() {}

    public static void run(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    /** The first value of a query; empty if it is null or there is no row. */
    public static String text(Connection connection, String sql, String... parameters) throws SQLException {
        return Objects.requireNonNullElse(textOrNull(connection, sql, parameters), "");
    }

    /** As {@link #text}, where null has to be told from the empty text. */
    public static @Nullable String textOrNull(Connection connection, String sql, String... parameters)
            throws SQLException {
        return query(
                        connection,
                        sql,
                        parameters,
                        results ->
                                results.next() ? Optional.ofNullable(results.getString(1)) : Optional.<String>empty())
                .orElse(null);
    }

    /** All rows of a query as text, with null as the empty text. */
    public static List<List<String>> rows(Connection connection, String sql, String... parameters) throws SQLException {
        return query(connection, sql, parameters, Sql::read);
    }

    /** What a reader makes of the first row of a query that has one. */
    public static <T> T row(Connection connection, String sql, Reader<T> reader) throws SQLException {
        return query(connection, sql, new String[0], results -> {
            results.next();
            return reader.read(results);
        });
    }

    /** Runs work within a PostgreSQL transaction, which is then as before, also after an error. */
    public static <T> T undone(Connection connection, Catalog.Work<T> work) throws SQLException {
        run(connection, "SAVEPOINT kerf_aside");
        try {
            return work.apply(connection);
        } finally {
            run(connection, "ROLLBACK TO kerf_aside; RELEASE kerf_aside");
        }
    }

    /** Runs work that must not hang on a server that has gone silent. */
    public static <T> T timed(Connection connection, int millis, Catalog.Work<T> work) throws SQLException {
        int before = connection.getNetworkTimeout();
        connection.setNetworkTimeout(Runnable::run, millis);
        try {
            return work.apply(connection);
        } finally {
            if (!connection.isClosed()) {
                connection.setNetworkTimeout(Runnable::run, before);
            }
        }
    }

    /** Takes values from a result. */
    @FunctionalInterface
    public interface Reader<T> {
        T read(ResultSet results) throws SQLException;
    }

    private static <T> T query(Connection connection, String sql, String[] parameters, Reader<T> reader)
            throws SQLException {
        if (parameters.length == 0) {
            try (Statement statement = connection.createStatement()) {
                return reader.read(statement.executeQuery(sql));
            }
        }
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int i = 0; i < parameters.length; i++) {
                statement.setString(i + 1, parameters[i]);
            }
            return reader.read(statement.executeQuery());
        }
    }

    private static List<List<String>> read(ResultSet results) throws SQLException {
        int width = results.getMetaData().getColumnCount();
        List<List<String>> rows = new ArrayList<>();
        while (results.next()) {
            List<String> row = new ArrayList<>(width);
            for (int i = 1; i <= width; i++) {
                row.add(Objects.requireNonNullElse(results.getString(i), ""));
            }
            rows.add(row);
        }
        return rows;
    }
}
