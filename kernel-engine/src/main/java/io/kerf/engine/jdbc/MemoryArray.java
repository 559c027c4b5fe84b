package io.kerf.engine.jdbc;

import io.kerf.engine.result.Errors;
import io.kerf.engine.result.MemoryBlob;
import io.kerf.engine.result.Snapshots;
import java.sql.Array;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An Array that belongs to no connection. Each shard's own driver makes the real one when it is bound. */
final class MemoryArray implements Array {
    private final Database database;
    private final String typeName;
    private Object @Nullable [] elements;

    MemoryArray(Database database, String typeName, Object[] elements) {
        this.database = database;
        this.typeName = typeName;
        this.elements = (Object[]) Snapshots.of(elements);
    }

    private Object[] elements() throws SQLException {
        if (elements == null) {
            throw Errors.badState("The Array has been freed");
        }
        return elements;
    }

    /** For a parameter, which must outlive {@link #free()}. */
    MemoryArray copy() throws SQLException {
        return new MemoryArray(database, typeName, elements());
    }

    Array on(Connection connection) throws SQLException {
        return connection.createArrayOf(typeName, elements());
    }

    @Override
    public String getBaseTypeName() throws SQLException {
        return database.onDefaultSource(connection -> on(connection).getBaseTypeName());
    }

    @Override
    public int getBaseType() throws SQLException {
        return database.onDefaultSource(connection -> on(connection).getBaseType());
    }

    @Override
    public Object getArray() throws SQLException {
        return elements().clone();
    }

    @Override
    public Object getArray(Map<String, Class<?>> types) throws SQLException {
        return getArray();
    }

    @Override
    public Object getArray(long position, int count) throws SQLException {
        Errors.requireNotNegative(count, "length");
        int start = MemoryBlob.index(position, elements().length);
        return Arrays.copyOfRange(elements(), start, start + Math.min(count, elements().length - start));
    }

    @Override
    public Object getArray(long position, int count, Map<String, Class<?>> types) throws SQLException {
        return getArray(position, count);
    }

    @Override
    public ResultSet getResultSet() throws SQLException {
        return database.detached(connection -> on(connection).getResultSet());
    }

    @Override
    public ResultSet getResultSet(Map<String, Class<?>> types) throws SQLException {
        return getResultSet();
    }

    @Override
    public ResultSet getResultSet(long position, int count) throws SQLException {
        return database.detached(connection -> on(connection).getResultSet(position, count));
    }

    @Override
    public ResultSet getResultSet(long position, int count, Map<String, Class<?>> types) throws SQLException {
        return getResultSet(position, count);
    }

    @Override
    public void free() {
        elements = null;
    }
}
