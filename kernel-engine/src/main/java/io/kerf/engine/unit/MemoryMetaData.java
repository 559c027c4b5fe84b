package io.kerf.engine.unit;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;

/** Describes the columns of rows that Kerf holds in memory. */
public record MemoryMetaData(List<Column> columns) implements ResultSetMetaData {

    /** One column; {@code type} is a constant of {@link Types}. */
    public record Column(String label, int type, String typeName, String className, int precision, int scale) {
        public static Column text(String label) {
            return new Column(label, Types.VARCHAR, "VARCHAR", String.class.getName(), 0, 0);
        }

        public static Column bigint(String label) {
            return new Column(label, Types.BIGINT, "BIGINT", Long.class.getName(), 19, 0);
        }
    }

    public static List<Column> columnsOf(ResultSetMetaData about) throws SQLException {
        List<Column> columns = new ArrayList<>();
        for (int i = 1; i <= about.getColumnCount(); i++) {
            columns.add(new Column(
                    about.getColumnLabel(i),
                    about.getColumnType(i),
                    about.getColumnTypeName(i),
                    about.getColumnClassName(i),
                    about.getPrecision(i),
                    about.getScale(i)));
        }
        return columns;
    }

    private Column at(int column) throws KerfException {
        if (column < 1 || column > columns.size()) {
            throw new KerfException(
                    ErrorCode.BAD_ARGUMENT, "There is no column " + column + ": the result has " + columns.size());
        }
        return columns.get(column - 1);
    }

    @Override
    public int getColumnCount() {
        return columns.size();
    }

    @Override
    public String getColumnLabel(int column) throws SQLException {
        return at(column).label();
    }

    @Override
    public String getColumnName(int column) throws SQLException {
        return at(column).label();
    }

    @Override
    public int getColumnType(int column) throws SQLException {
        return at(column).type();
    }

    @Override
    public String getColumnTypeName(int column) throws SQLException {
        return at(column).typeName();
    }

    @Override
    public String getColumnClassName(int column) throws SQLException {
        return at(column).className();
    }

    @Override
    public int getPrecision(int column) throws SQLException {
        return at(column).precision();
    }

    @Override
    public int getScale(int column) throws SQLException {
        return at(column).scale();
    }

    @Override
    public int getColumnDisplaySize(int column) throws SQLException {
        return at(column).precision();
    }

    @Override
    public boolean isCaseSensitive(int column) throws SQLException {
        return at(column).className().equals(String.class.getName());
    }

    @Override
    public boolean isSigned(int column) throws SQLException {
        return switch (at(column).type()) {
            case Types.TINYINT,
                    Types.SMALLINT,
                    Types.INTEGER,
                    Types.BIGINT,
                    Types.DECIMAL,
                    Types.NUMERIC,
                    Types.REAL,
                    Types.FLOAT,
                    Types.DOUBLE -> !at(column).typeName().contains("UNSIGNED");
            default -> false;
        };
    }

    @Override
    public int isNullable(int column) {
        return columnNullableUnknown;
    }

    @Override
    public boolean isAutoIncrement(int column) {
        return false;
    }

    @Override
    public boolean isSearchable(int column) {
        return false;
    }

    @Override
    public boolean isCurrency(int column) {
        return false;
    }

    @Override
    public boolean isReadOnly(int column) {
        return true;
    }

    @Override
    public boolean isWritable(int column) {
        return false;
    }

    @Override
    public boolean isDefinitelyWritable(int column) {
        return false;
    }

    @Override
    public String getSchemaName(int column) {
        return "";
    }

    @Override
    public String getTableName(int column) {
        return "";
    }

    @Override
    public String getCatalogName(int column) {
        return "";
    }

    @Override
    public <T> T unwrap(Class<T> type) throws SQLException {
        if (!isWrapperFor(type)) {
            throw new KerfException(ErrorCode.BAD_ARGUMENT, "The metadata is not a " + type.getName());
        }
        return type.cast(this);
    }

    @Override
    public boolean isWrapperFor(Class<?> type) {
        return type.isInstance(this);
    }
}
