package io.kerf.engine.jdbc;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.Call;
import io.kerf.engine.result.Errors;
import io.kerf.engine.result.Unwrappable;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Objects;

/** What the application sets on a statement before it runs. */
abstract class StatementOptions extends Unwrappable implements Statement {
    final ConnectionStatements connection;
    final Call call;

    private final boolean scrollable;
    private final byte holdability;
    private int fetchSize;
    private short fetchDirection = ResultSet.FETCH_FORWARD;
    private boolean poolable;

    /** A holdability of 0 is the database's default. */
    StatementOptions(ConnectionStatements connection, boolean scrollable, int holdability, boolean poolable) {
        this.connection = connection;
        this.call = connection.session.newCall();
        this.scrollable = scrollable;
        this.holdability = (byte) holdability;
        this.poolable = poolable;
    }

    abstract void checkOpen() throws SQLException;

    final boolean scrollable() {
        return scrollable;
    }

    @Override
    public final Connection getConnection() throws SQLException {
        checkOpen();
        return connection;
    }

    @Override
    public final int getMaxRows() throws SQLException {
        return (int) Math.min(getLargeMaxRows(), Integer.MAX_VALUE);
    }

    @Override
    public final void setMaxRows(int max) throws SQLException {
        setLargeMaxRows(max);
    }

    @Override
    public final long getLargeMaxRows() throws SQLException {
        checkOpen();
        return call.maxRows();
    }

    @Override
    public final void setLargeMaxRows(long max) throws SQLException {
        checkOpen();
        Errors.requireNotNegative(max, "maximum of rows");
        call.maxRows(max);
    }

    @Override
    public final int getQueryTimeout() throws SQLException {
        checkOpen();
        return (int) (call.timeoutMillis() / 1000);
    }

    @Override
    public final void setQueryTimeout(int seconds) throws SQLException {
        checkOpen();
        Errors.requireNotNegative(seconds, "timeout");
        call.timeoutMillis(seconds * 1000L);
    }

    @Override
    public final void cancel() throws SQLException {
        checkOpen();
        connection.session.cancel(call);
    }

    @Override
    public final int getFetchSize() throws SQLException {
        checkOpen();
        return fetchSize;
    }

    @Override
    public final void setFetchSize(int size) throws SQLException {
        checkOpen();
        checkFetchSize(size, connection.database);
        fetchSize = size;
        // A commit ends PostgreSQL's cursors, so rows that must outlive one are fetched at once.
        boolean atOnce = holdability == ResultSet.HOLD_CURSORS_OVER_COMMIT
                && connection.database.dialect() == Dialect.POSTGRESQL;
        call.fetchSize(atOnce ? 0 : size);
    }

    static void checkFetchSize(int size, Database database) throws SQLException {
        // Connector/J's way to ask for a stream.
        if (size < 0 && (size != Integer.MIN_VALUE || database.dialect() != Dialect.MYSQL)) {
            Errors.requireNotNegative(size, "fetch size");
        }
    }

    @Override
    public final int getFetchDirection() throws SQLException {
        checkOpen();
        return fetchDirection;
    }

    @Override
    public final void setFetchDirection(int direction) throws SQLException {
        checkOpen();
        checkFetchDirection(direction);
        fetchDirection = (short) direction;
    }

    static void checkFetchDirection(int direction) throws SQLException {
        if (direction != ResultSet.FETCH_FORWARD
                && direction != ResultSet.FETCH_REVERSE
                && direction != ResultSet.FETCH_UNKNOWN) {
            throw Errors.badArgument("There is no fetch direction " + direction);
        }
    }

    @Override
    public final int getResultSetType() throws SQLException {
        checkOpen();
        return scrollable ? ResultSet.TYPE_SCROLL_INSENSITIVE : ResultSet.TYPE_FORWARD_ONLY;
    }

    @Override
    public final int getResultSetConcurrency() throws SQLException {
        checkOpen();
        return ResultSet.CONCUR_READ_ONLY;
    }

    @Override
    public final int getResultSetHoldability() throws SQLException {
        checkOpen();
        return holdability != 0 ? holdability : connection.database.defaultHoldability();
    }

    @Override
    public final int getMaxFieldSize() throws SQLException {
        checkOpen();
        return 0;
    }

    @Override
    public final void setMaxFieldSize(int max) throws SQLException {
        checkOpen();
        Errors.requireNotNegative(max, "maximum field size");
        if (max > 0) {
            throw Errors.unsupported("a maximum field size", "cut the value in SQL");
        }
    }

    /** Escapes are left to each shard's driver, which always processes them. */
    @Override
    public final void setEscapeProcessing(boolean enable) throws SQLException {
        checkOpen();
    }

    /** JDBC makes this a no-op where there are no positioned updates. */
    @Override
    public final void setCursorName(String name) throws SQLException {
        checkOpen();
    }

    @Override
    public final boolean isPoolable() throws SQLException {
        checkOpen();
        return poolable;
    }

    @Override
    public final void setPoolable(boolean poolable) throws SQLException {
        checkOpen();
        this.poolable = poolable;
    }

    /** The default method ignores MySQL's backslash escapes, through which text could become SQL. */
    @Override
    public final String enquoteLiteral(String text) throws SQLException {
        return connection.session.executor().syntax().literal(Objects.requireNonNull(text));
    }

    @Override
    public final String enquoteNCharLiteral(String text) throws SQLException {
        String literal = enquoteLiteral(text);
        return literal.startsWith("'") ? "N" + literal : literal;
    }

    @Override
    public final String enquoteIdentifier(String name, boolean alwaysQuote) throws SQLException {
        if (!alwaysQuote && isSimpleIdentifier(name)) {
            return name;
        }
        if (name.isEmpty() || name.indexOf('\0') >= 0) {
            throw Errors.badArgument("An identifier must not be empty or hold a NUL character");
        }
        Dialect dialect = connection.database.dialect();
        boolean quoted = name.length() > 2
                && dialect.quote(name.substring(1, name.length() - 1)).equals(name);
        return quoted ? name : dialect.quote(name);
    }
}
