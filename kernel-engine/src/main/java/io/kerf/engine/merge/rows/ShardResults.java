package io.kerf.engine.merge.rows;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.run.Execution;
import io.kerf.api.sql.Dialect;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The results of one run, with the types of their columns. A column is named as {@link ShardSelect} numbers it. For
 * setting the run up; do not keep it.
 */
public final class ShardResults {
    /** How a driver delivers the values of a column. */
    public enum Form {
        LONG,
        DECIMAL,
        REAL,
        DOUBLE,
        BOOLEAN,
        CHAR,
        TEXT,
        BINARY,
        DATE,
        TIME,
        TIMESTAMP,
        INSTANT,
        OTHER;

        public boolean isExact() {
            return this == LONG || this == DECIMAL;
        }

        public boolean isApproximate() {
            return this == REAL || this == DOUBLE;
        }
    }

    private final Dialect dialect;
    private final List<ResultSet> results;
    private final ResultSetMetaData[] metaData;
    private final int width;
    private final Execution execution;
    private final Map<KeyColumn, KeyReader> readers = new HashMap<>();
    private final MemoryBudget budget;

    public ShardResults(
            Dialect dialect, List<ResultSet> results, int hiddenColumns, Execution execution, MemoryBudget budget)
            throws SQLException {
        this.dialect = dialect;
        this.budget = budget;
        this.results = results;
        this.execution = execution;
        metaData = new ResultSetMetaData[results.size()];
        width = metaData(0).getColumnCount() - hiddenColumns;
    }

    public Dialect dialect() {
        return dialect;
    }

    public List<ResultSet> results() {
        return results;
    }

    Execution execution() {
        return execution;
    }

    public MemoryBudget budget() {
        return budget;
    }

    ResultSetMetaData metaData() throws SQLException {
        return metaData(0);
    }

    private ResultSetMetaData metaData(int shard) throws SQLException {
        if (metaData[shard] == null) {
            metaData[shard] = results.get(shard).getMetaData();
        }
        return metaData[shard];
    }

    /** The one reader of a key in this run, for where it reads in one place and compares in another. */
    public KeyReader reader(KeyColumn key) throws SQLException {
        KeyReader reader = readers.get(key);
        if (reader == null) {
            reader = key.open(this);
            readers.put(key, reader);
        }
        return reader;
    }

    /** How many columns the application sees. */
    public int width() {
        return width;
    }

    public int position(int column) {
        return column > 0 ? column : width - column;
    }

    /** The form that a column has on every shard. */
    public Form form(int column) throws SQLException {
        int position = position(column);
        Form form = form(metaData(0), position);
        for (int shard = 1; shard < metaData.length; shard++) {
            if (metaData(shard).getColumnCount() != metaData(0).getColumnCount()
                    || form(metaData(shard), position) != form) {
                throw new KerfException(
                        ErrorCode.SHARDS_DIFFER,
                        "The shards' results differ in the number or the types of their columns, and cannot be merged");
            }
        }
        if ((form == Form.REAL || form == Form.DOUBLE) && execution.roundsFloats()) {
            throw KerfException.declined(
                    "merging by a floating-point number", "extra_float_digits is below 1, which rounds it");
        }
        return form;
    }

    private Form form(ResultSetMetaData metaData, int position) throws SQLException {
        return switch (metaData.getColumnType(position)) {
            case Types.TINYINT, Types.SMALLINT, Types.INTEGER -> Form.LONG;
            case Types.BIGINT -> metaData.isSigned(position) ? Form.LONG : Form.DECIMAL;
            case Types.DECIMAL, Types.NUMERIC -> Form.DECIMAL;
            case Types.REAL -> Form.REAL;
            // H2 says FLOAT for both widths, if the column was declared so.
            case Types.FLOAT, Types.DOUBLE -> Form.DOUBLE;
            // MySQL's BOOLEAN is a TINYINT and can hold 2, and whether it reports CHAR can depend on a shard's plan.
            case Types.BOOLEAN, Types.BIT -> dialect == Dialect.MYSQL ? Form.LONG : Form.BOOLEAN;
            case Types.CHAR, Types.NCHAR -> dialect == Dialect.MYSQL ? Form.TEXT : Form.CHAR;
            case Types.VARCHAR, Types.NVARCHAR, Types.LONGVARCHAR, Types.LONGNVARCHAR -> Form.TEXT;
            case Types.BINARY, Types.VARBINARY, Types.LONGVARBINARY -> Form.BINARY;
            case Types.DATE -> Form.DATE;
            case Types.TIME -> Form.TIME;
            case Types.TIMESTAMP -> Form.TIMESTAMP;
            case Types.TIMESTAMP_WITH_TIMEZONE -> Form.INSTANT;
            default -> Form.OTHER;
        };
    }

    int scale(int column) throws SQLException {
        return metaData(0).getScale(position(column));
    }

    int precision(int column) throws SQLException {
        return metaData(0).getPrecision(position(column));
    }

    /** Not for the common path on PostgreSQL, whose driver asks the server. */
    String typeName(int column) throws SQLException {
        return metaData(0).getColumnTypeName(position(column));
    }

    /** The last line of defence: a parameter or a changed table has given a column a type that the plan cannot merge. */
    public KerfException unexpected(int column) throws SQLException {
        return KerfException.declined(
                "merging values of the type " + typeName(column),
                "the query was planned for another type; cast its parameters to the type that is meant");
    }
}
