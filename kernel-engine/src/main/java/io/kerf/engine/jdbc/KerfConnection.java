package io.kerf.engine.jdbc;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.Executor;
import io.kerf.engine.result.Errors;
import io.kerf.engine.result.MemoryBlob;
import io.kerf.engine.result.MemoryClob;
import io.kerf.engine.session.Session;
import java.sql.Array;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.DatabaseMetaData;
import java.sql.NClob;
import java.sql.SQLClientInfoException;
import java.sql.SQLException;
import java.sql.SQLXML;
import java.sql.Savepoint;
import java.sql.Struct;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/** A logical connection. It borrows real ones only for a statement or a transaction. */
final class KerfConnection extends ConnectionStatements {
    private int savepoints;
    private @Nullable DatabaseMetaData metaData;
    private @Nullable Properties clientInfo;

    KerfConnection(Database database, Session session) {
        super(database, session);
    }

    Executor executor() throws SQLException {
        checkOpen();
        return session.executor();
    }

    @Override
    public boolean getAutoCommit() throws SQLException {
        return executor().autoCommit();
    }

    @Override
    public void setAutoCommit(boolean autoCommit) throws SQLException {
        executor().autoCommit(autoCommit);
    }

    @Override
    public void commit() throws SQLException {
        executor().commit();
    }

    @Override
    public void rollback() throws SQLException {
        executor().rollback();
    }

    @Override
    public Savepoint setSavepoint() throws SQLException {
        return set(new KerfSavepoint(this, ++savepoints, null));
    }

    @Override
    public Savepoint setSavepoint(@Nullable String name) throws SQLException {
        if (name == null || name.isEmpty()) {
            throw Errors.badArgument("A savepoint's name must not be empty");
        }
        return set(new KerfSavepoint(this, ++savepoints, name));
    }

    private Savepoint set(KerfSavepoint savepoint) throws SQLException {
        executor().savepoint(savepoint.actualName());
        return savepoint;
    }

    @Override
    public void rollback(Savepoint savepoint) throws SQLException {
        executor().rollbackTo(nameOf(savepoint));
    }

    @Override
    public void releaseSavepoint(Savepoint savepoint) throws SQLException {
        executor().release(nameOf(savepoint));
    }

    private String nameOf(Savepoint savepoint) throws SQLException {
        if (savepoint instanceof KerfSavepoint own && own.owner().equals(this)) {
            return own.actualName();
        }
        throw Errors.badArgument("The savepoint is not one of this connection's");
    }

    @Override
    public int getTransactionIsolation() throws SQLException {
        return executor().shownIsolation();
    }

    @Override
    public void setTransactionIsolation(int level) throws SQLException {
        switch (level) {
            case TRANSACTION_READ_UNCOMMITTED,
                    TRANSACTION_READ_COMMITTED,
                    TRANSACTION_REPEATABLE_READ,
                    TRANSACTION_SERIALIZABLE -> executor().isolation(level);
            default -> throw Errors.badArgument("There is no isolation level " + level);
        }
    }

    @Override
    public boolean isReadOnly() throws SQLException {
        return executor().readOnly();
    }

    @Override
    public void setReadOnly(boolean readOnly) throws SQLException {
        executor().readOnly(readOnly);
    }

    @Override
    public String getCatalog() throws SQLException {
        String changed = executor().schema();
        return changed != null && database.dialect() == Dialect.MYSQL
                ? changed
                : database.engine().databaseName();
    }

    /** The drivers of PostgreSQL and H2 ignore this, as JDBC allows. On MySQL it would mean USE. */
    @Override
    public void setCatalog(@Nullable String catalog) throws SQLException {
        String own = getCatalog();
        if (catalog != null && !catalog.equals(own) && database.dialect() == Dialect.MYSQL) {
            if (!executor().isDirect()) {
                throw Errors.badArgument("Unknown database '" + catalog + "': this connection has only '" + own + "'");
            }
            executor().use(catalog.equals(database.engine().databaseName()) ? null : catalog);
        }
    }

    @Override
    public @Nullable String getSchema() throws SQLException {
        String changed = executor().schema();
        if (changed != null) {
            return changed;
        }
        Optional<Object> initial = database.remembered("schema", actual -> Optional.ofNullable(actual.getSchema()));
        return database.logicalSchema((String) initial.orElse(null));
    }

    @Override
    public void setSchema(@Nullable String schema) throws SQLException {
        // Pools set the schema that is current already, which needs no round trip.
        if (executor().schema() != null || (schema != null && !schema.equals(getSchema()))) {
            executor().schema(schema);
        }
    }

    @Override
    public DatabaseMetaData getMetaData() throws SQLException {
        checkOpen();
        if (metaData == null) {
            metaData = LogicalMetaData.of(this);
        }
        return metaData;
    }

    @Override
    public boolean isValid(int seconds) throws SQLException {
        Errors.requireNotNegative(seconds, "timeout");
        return !isClosed() && session.executor().isValid(seconds);
    }

    @Override
    public boolean isClosed() {
        return session.isClosed() || database.isClosed();
    }

    @Override
    public void close() throws SQLException {
        try (session) {
            closeHolders();
        }
    }

    @Override
    public void abort(java.util.concurrent.@Nullable Executor threads) throws SQLException {
        if (threads == null) {
            throw Errors.badArgument("abort needs an executor");
        }
        if (!session.isClosed()) {
            session.abort(threads);
        }
    }

    @Override
    public int getNetworkTimeout() throws SQLException {
        checkOpen();
        return 0;
    }

    @Override
    public void setNetworkTimeout(java.util.concurrent.Executor threads, int milliseconds) throws SQLException {
        checkOpen();
        Errors.requireNotNegative(milliseconds, "timeout");
        if (milliseconds > 0) {
            throw Errors.unsupported("a network timeout for one connection", "set socketTimeout in each source's URL");
        }
    }

    @Override
    public Blob createBlob() throws SQLException {
        checkOpen();
        return new MemoryBlob(new byte[0]);
    }

    @Override
    public Clob createClob() throws SQLException {
        return createNClob();
    }

    @Override
    public NClob createNClob() throws SQLException {
        checkOpen();
        return new MemoryClob("");
    }

    @Override
    public @Nullable Array createArrayOf(String typeName, Object @Nullable [] elements) throws SQLException {
        checkOpen();
        return elements == null ? null : new MemoryArray(database, typeName, elements);
    }

    @Override
    public SQLXML createSQLXML() throws SQLException {
        throw Errors.unsupported("createSQLXML", "bind the document as a string");
    }

    @Override
    public Struct createStruct(String typeName, Object[] attributes) throws SQLException {
        throw Errors.unsupported("createStruct", "build the value in SQL");
    }

    @Override
    public Map<String, Class<?>> getTypeMap() throws SQLException {
        checkOpen();
        return new HashMap<>();
    }

    @Override
    public void setTypeMap(@Nullable Map<String, Class<?>> types) throws SQLException {
        checkOpen();
        if (types != null && !types.isEmpty()) {
            throw Errors.unsupported("type maps", "read the value with getObject and convert it");
        }
    }

    /** Kept here only: the real connections are shared with other clients. */
    private Properties clientInfo() throws SQLClientInfoException {
        if (isClosed()) {
            ErrorCode code = ErrorCode.CLOSED;
            throw new SQLClientInfoException("The connection is closed", code.sqlState(), code.number(), Map.of());
        }
        if (clientInfo == null) {
            clientInfo = new Properties();
        }
        return clientInfo;
    }

    @Override
    public void setClientInfo(String name, @Nullable String value) throws SQLClientInfoException {
        clientInfo().compute(name, (key, old) -> value);
    }

    @Override
    public void setClientInfo(Properties properties) throws SQLClientInfoException {
        clientInfo().clear();
        clientInfo().putAll(properties);
    }

    @Override
    public @Nullable String getClientInfo(String name) throws SQLException {
        return clientInfo().getProperty(name);
    }

    @Override
    public Properties getClientInfo() throws SQLException {
        return (Properties) clientInfo().clone();
    }
}
