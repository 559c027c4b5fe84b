package io.kerf.engine.admin;

import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.catalog.OwnTables;
import io.kerf.engine.source.Sources;
import io.kerf.engine.source.driver.Sql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What the sources hold, read behind the rules' back, for one check. */
public final class Contents {
    private static final int TIMEOUT_SECONDS = 10;

    /** The schema is null for the current one. */
    public record Table(String source, @Nullable String schema, String name) {}

    private final Sources sources;
    private final Map<String, List<Table>> listed = new HashMap<>();

    public Contents(Sources sources) {
        this.sources = sources;
    }

    /** Without Kerf's own. */
    public List<Table> tables(String source) throws SQLException {
        List<Table> known = listed.get(source);
        if (known == null) {
            known = on(source, connection -> Sql.rows(connection, listing())).stream()
                    .map(row -> new Table(source, row.get(0).isEmpty() ? null : row.get(0), row.get(1)))
                    .filter(table -> !OwnTables.reserves(table.name()))
                    .toList();
            listed.put(source, known);
        }
        return known;
    }

    private String listing() throws SQLException {
        return sources.dialect() == Dialect.MYSQL ? """
                SELECT '', table_name FROM information_schema.tables
                WHERE table_schema = DATABASE() AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')""" : """
                SELECT NULLIF(TABLE_SCHEMA, CURRENT_SCHEMA), TABLE_NAME FROM INFORMATION_SCHEMA.TABLES
                WHERE TABLE_TYPE = 'BASE TABLE' AND LOWER(TABLE_SCHEMA) NOT IN ('pg_catalog', 'information_schema')""";
    }

    /** A rule holds in every schema. */
    List<Table> at(DataNode node) throws SQLException {
        return tables(node.source()).stream()
                .filter(table -> table.name().equalsIgnoreCase(node.table()))
                .toList();
    }

    /** Rows that are not committed yet count too. */
    boolean hasRows(Table table) throws SQLException {
        if (sources.dialect() == Dialect.POSTGRESQL) {
            String locks = """
                    SELECT 1 FROM pg_locks WHERE relation = to_regclass(?) AND mode = 'RowExclusiveLock'
                    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
                    AND pg_relation_size(relation) > 0""";
            String name = name(table);
            if (!on(table.source(), connection -> Sql.text(connection, locks, name))
                    .isEmpty()) {
                return true;
            }
        }
        return !select("1", table, 1, true).isEmpty();
    }

    long count(List<Table> tables) throws SQLException {
        long count = 0;
        for (Table table : tables) {
            count += ((Number) Objects.requireNonNull(
                            select("COUNT(*)", table, 1, false).get(0)[0]))
                    .longValue();
        }
        return count;
    }

    /** The values of some rows. */
    List<@Nullable Object[]> sample(Table table, List<String> columns, int rows) throws SQLException {
        return select(
                columns.stream().map(sources.dialect()::quote).collect(Collectors.joining(", ")), table, rows, false);
    }

    private List<@Nullable Object[]> select(String items, Table table, int rows, boolean dirty) throws SQLException {
        String sql = "SELECT " + items + " FROM " + name(table)
                + (sources.dialect() == Dialect.MYSQL ? " LIMIT " + rows : " FETCH FIRST " + rows + " ROWS ONLY");
        return on(table.source(), connection -> {
            int isolation = connection.getTransactionIsolation();
            connection.setTransactionIsolation(dirty ? Connection.TRANSACTION_READ_UNCOMMITTED : isolation);
            try (Statement statement = connection.createStatement()) {
                return read(statement, sql);
            } finally {
                if (!connection.isClosed()) {
                    connection.setTransactionIsolation(isolation);
                }
            }
        });
    }

    private static List<@Nullable Object[]> read(Statement statement, String sql) throws SQLException {
        List<@Nullable Object[]> rows = new ArrayList<>();
        int before = statement.getQueryTimeout();
        statement.setQueryTimeout(TIMEOUT_SECONDS);
        try (ResultSet results = statement.executeQuery(sql)) {
            while (results.next()) {
                @Nullable Object[] row = new Object[results.getMetaData().getColumnCount()];
                for (int i = 0; i < row.length; i++) {
                    row[i] = results.getObject(i + 1);
                }
                rows.add(row);
            }
        } finally {
            // H2 keeps it for the whole connection.
            statement.setQueryTimeout(before);
        }
        return rows;
    }

    private String name(Table table) throws SQLException {
        return sources.dialect().quote(table.schema(), table.name());
    }

    private <T> T on(String source, Catalog.Work<T> work) throws SQLException {
        return sources.readingTables(sources.get(source), work);
    }
}
