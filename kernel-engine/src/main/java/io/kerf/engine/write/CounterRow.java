package io.kerf.engine.write;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.Failures;
import io.kerf.engine.source.driver.Sql;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One row of {@code kerf_counters}: the last value that a column has been given. The table is stored data. Each method
 * takes an auto-committing connection.
 */
record CounterRow(String schema, String table, String column) {
    static final String TABLE = "kerf_counters";
    private static final String WHERE = " WHERE schema_name = ? AND table_name = ? AND column_name = ?";

    /** {@code counted} is the last value that Kerf has handed out, rather than passed; null if there is none. */
    record State(long used, @Nullable Long counted) {}

    /** Null if there is no row, or no table. */
    @Nullable
    Long read(Connection connection) throws SQLException {
        State state = state(connection);
        return state == null ? null : state.used();
    }

    @Nullable
    State state(Connection connection) throws SQLException {
        return state(connection, false);
    }

    /** @param locking for a connection that is in a transaction, whose snapshot may be old */
    @Nullable
    State state(Connection connection, boolean locking) throws SQLException {
        try (PreparedStatement query = connection.prepareStatement(
                "SELECT last_used, last_counted FROM " + TABLE + WHERE + (locking ? " FOR UPDATE" : ""))) {
            query.setString(1, schema);
            query.setString(2, table);
            query.setString(3, column);
            try (ResultSet row = query.executeQuery()) {
                return row.next() ? new State(row.getLong(1), row.getObject(2, Long.class)) : null;
            }
        } catch (SQLException e) {
            if (isMissingTable(e)) {
                return null;
            }
            throw e;
        }
    }

    /** Does nothing if another process came first. */
    void create(Connection connection, long value) throws SQLException {
        try {
            insert(connection, value);
        } catch (SQLException e) {
            if (!isMissingTable(e)) {
                throw e;
            }
            createTable(connection);
            insert(connection, value);
        }
    }

    static boolean createTable(Connection connection) throws SQLException {
        createTable(
                connection,
                TABLE + " (schema_name VARCHAR(128) NOT NULL, table_name VARCHAR(128) NOT NULL,"
                        + " column_name VARCHAR(128) NOT NULL, last_used BIGINT NOT NULL, last_counted BIGINT,"
                        + " PRIMARY KEY (schema_name, table_name, column_name))");
        return true;
    }

    /** Whether one of Kerf's tables exists, asked in a way that fails no transaction. */
    static boolean exists(Connection connection, Dialect dialect, String table) throws SQLException {
        String sql = "SELECT 1 FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_NAME IN ('%s', '%s') AND TABLE_SCHEMA = %s"
                .formatted(
                        table,
                        table.toUpperCase(Locale.ROOT),
                        dialect == Dialect.MYSQL ? "DATABASE()" : "CURRENT_SCHEMA");
        return Sql.textOrNull(connection, sql) != null;
    }

    private void insert(Connection connection, long value) throws SQLException {
        try {
            update(
                    connection,
                    "INSERT INTO " + TABLE + " (schema_name, table_name, column_name, last_used) VALUES (?, ?, ?, "
                            + value + ")");
        } catch (SQLException e) {
            if (!Failures.state(e).startsWith("23")) {
                throw e;
            }
        }
    }

    /** False if it no longer has the expected value. */
    boolean swap(Connection connection, long expected, long value, boolean counting) throws SQLException {
        try (PreparedStatement update = connection.prepareStatement("UPDATE " + TABLE + " SET last_used = ?"
                + (counting ? ", last_counted = ?" : "") + WHERE + " AND last_used = ?")) {
            int at = 1;
            update.setLong(at++, value);
            if (counting) {
                update.setLong(at++, value);
            }
            update.setString(at++, schema);
            update.setString(at++, table);
            update.setString(at++, column);
            update.setLong(at, expected);
            return update.executeUpdate() == 1;
        } catch (SQLException e) {
            // Where the server's default isolation is stricter, a lost race is an error.
            if (isMissingTable(e) || "40001".equals(e.getSQLState())) {
                return false;
            }
            throw e;
        }
    }

    /** False if there is no row, or it is past the value. */
    boolean raise(Connection connection, long value) throws SQLException {
        for (Long current = read(connection); current != null && current < value; current = read(connection)) {
            if (swap(connection, current, value, false)) {
                return true;
            }
        }
        return false;
    }

    void deleteIf(Connection connection, long expected) throws SQLException {
        update(connection, "DELETE FROM " + TABLE + WHERE + " AND last_used = " + expected);
    }

    private void update(Connection connection, String sql) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            statement.setString(1, schema);
            statement.setString(2, table);
            statement.setString(3, column);
            statement.executeUpdate();
        }
    }

    static void createTable(Connection connection, String definition) throws SQLException {
        try {
            Sql.run(connection, "CREATE TABLE IF NOT EXISTS " + definition);
        } catch (SQLException e) {
            // PostgreSQL fails the second of two that create it at once.
            if (!Set.of("23505", "42P07", "42710").contains(Failures.state(e))) {
                throw e;
            }
        }
    }

    private static boolean isMissingTable(SQLException e) {
        return Set.of("42S02", "42S03", "42S04", "42P01").contains(Failures.state(e));
    }
}
