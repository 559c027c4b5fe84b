package io.kerf.engine.jdbc;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.result.Errors;
import io.kerf.engine.result.Unwrappable;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A result's columns as the application knows them: logical names, and none of a merger's own columns. */
final class LogicalColumns extends Unwrappable implements ResultSetMetaData {
    private final Database database;
    private final ResultSetMetaData actual;
    private final int width;
    private @Nullable Map<String, Integer> positions;
    private boolean released;

    LogicalColumns(Database database, ResultSetMetaData actual, int width) {
        this.database = database;
        this.actual = actual;
        this.width = width;
    }

    private int checked(int column) throws SQLException {
        if (column < 1 || column > width) {
            throw Errors.noColumn(column, width);
        }
        return column;
    }

    /** The result has been closed, and its connection may be another client's by now. */
    void release() {
        released = true;
    }

    /** For what PostgreSQL's driver finds out by a query on the result's connection. */
    private int lookedUp(int column) throws SQLException {
        if (released && database.dialect() == Dialect.POSTGRESQL) {
            throw Errors.badState("The result set is closed: read its tables and type names before closing it");
        }
        return checked(column);
    }

    /** The first column with this label, in any case. */
    int find(String label) throws SQLException {
        if (positions == null) {
            Map<String, Integer> labels = new HashMap<>();
            for (int column = 1; column <= width; column++) {
                labels.putIfAbsent(actual.getColumnLabel(column).toLowerCase(Locale.ROOT), column);
            }
            positions = labels;
        }
        Integer known = positions.get(label);
        if (known == null) {
            known = positions.get(label.toLowerCase(Locale.ROOT));
            known = known != null ? known : findByName(label);
            positions.put(label, known);
        }
        return known;
    }

    /** The drivers of MySQL and H2 also accept table.label, and H2's the name behind an alias. */
    private int findByName(String name) throws SQLException {
        Dialect dialect = database.dialect();
        for (int column = 1; dialect != Dialect.POSTGRESQL && column <= width; column++) {
            if (name.equalsIgnoreCase(getTableName(column) + "." + getColumnLabel(column))
                    || (dialect == Dialect.H2 && name.equalsIgnoreCase(getColumnName(column)))) {
                return column;
            }
        }
        throw new KerfException(ErrorCode.NO_SUCH_COLUMN, "The result has no column '" + name + "'");
    }

    @Override
    public int getColumnCount() {
        return width;
    }

    @Override
    public @Nullable String getTableName(int column) throws SQLException {
        String table = actual.getTableName(lookedUp(column));
        return table == null ? null : database.logicalTable(table);
    }

    @Override
    public @Nullable String getCatalogName(int column) throws SQLException {
        return database.logicalCatalog(actual.getCatalogName(checked(column)));
    }

    @Override
    public @Nullable String getSchemaName(int column) throws SQLException {
        return database.logicalSchema(actual.getSchemaName(checked(column)));
    }

    @Override
    public String getColumnLabel(int column) throws SQLException {
        return actual.getColumnLabel(checked(column));
    }

    @Override
    public String getColumnName(int column) throws SQLException {
        return actual.getColumnName(checked(column));
    }

    @Override
    public String getColumnTypeName(int column) throws SQLException {
        String name = actual.getColumnTypeName(lookedUp(column));
        // In PostgreSQL the type of a whole row has its table's name.
        int type = actual.getColumnType(column);
        if (type == Types.ARRAY && name.startsWith("_")) {
            return "_" + database.logicalTable(name.substring(1));
        }
        return type == Types.STRUCT ? database.logicalTable(name) : name;
    }

    @Override
    public String getColumnClassName(int column) throws SQLException {
        return actual.getColumnClassName(checked(column));
    }

    @Override
    public int getColumnType(int column) throws SQLException {
        return actual.getColumnType(checked(column));
    }

    @Override
    public int getPrecision(int column) throws SQLException {
        return actual.getPrecision(checked(column));
    }

    @Override
    public int getScale(int column) throws SQLException {
        return actual.getScale(checked(column));
    }

    @Override
    public int getColumnDisplaySize(int column) throws SQLException {
        return actual.getColumnDisplaySize(checked(column));
    }

    @Override
    public int isNullable(int column) throws SQLException {
        return actual.isNullable(lookedUp(column));
    }

    @Override
    public boolean isAutoIncrement(int column) throws SQLException {
        return actual.isAutoIncrement(lookedUp(column));
    }

    @Override
    public boolean isCaseSensitive(int column) throws SQLException {
        return actual.isCaseSensitive(checked(column));
    }

    @Override
    public boolean isSearchable(int column) throws SQLException {
        return actual.isSearchable(checked(column));
    }

    @Override
    public boolean isCurrency(int column) throws SQLException {
        return actual.isCurrency(checked(column));
    }

    @Override
    public boolean isSigned(int column) throws SQLException {
        return actual.isSigned(checked(column));
    }

    @Override
    public boolean isReadOnly(int column) throws SQLException {
        return actual.isReadOnly(checked(column));
    }

    @Override
    public boolean isWritable(int column) throws SQLException {
        return actual.isWritable(checked(column));
    }

    @Override
    public boolean isDefinitelyWritable(int column) throws SQLException {
        return actual.isDefinitelyWritable(checked(column));
    }
}
