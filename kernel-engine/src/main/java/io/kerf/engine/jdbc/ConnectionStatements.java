package io.kerf.engine.jdbc;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.engine.result.Errors;
import io.kerf.engine.result.Unwrappable;
import io.kerf.engine.session.Session;
import io.kerf.engine.unit.KeyRequest;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/** The half of a connection that makes statements, and closes those that hold something. */
abstract class ConnectionStatements extends Unwrappable implements Connection {
    private static final int FORWARD = ResultSet.TYPE_FORWARD_ONLY;
    private static final int READ_ONLY = ResultSet.CONCUR_READ_ONLY;

    final Database database;
    final Session session;

    /** Only statements with an open outcome are listed, so that one which is never closed can still be collected. */
    private @Nullable StatementResults firstHolder;

    private @Nullable SQLWarning warnings;

    /** 0 is the database's default. */
    private int holdability;

    ConnectionStatements(Database database, Session session) {
        this.database = database;
        this.session = session;
    }

    @Override
    public abstract boolean isClosed();

    final void checkOpen() throws SQLException {
        if (isClosed()) {
            throw new KerfException(ErrorCode.CLOSED, "The connection is closed");
        }
    }

    final void hold(StatementResults statement) {
        statement.nextHolder = firstHolder;
        if (firstHolder != null) {
            firstHolder.previousHolder = statement;
        }
        firstHolder = statement;
    }

    final void letGo(StatementResults statement) {
        StatementResults previous = statement.previousHolder;
        StatementResults next = statement.nextHolder;
        if (previous == null) {
            firstHolder = next;
        } else {
            previous.nextHolder = next;
        }
        if (next != null) {
            next.previousHolder = previous;
        }
        statement.previousHolder = null;
        statement.nextHolder = null;
    }

    /** Closes them all, even if some fail. */
    final void closeHolders() throws SQLException {
        StatementResults next = firstHolder;
        try {
            while (next != null) {
                StatementResults holder = next;
                next = holder.nextHolder;
                holder.close();
            }
        } catch (Throwable e) {
            while (next != null) {
                StatementResults holder = next;
                next = holder.nextHolder;
                Errors.closeAfter(e, holder);
            }
            throw e;
        }
    }

    /** Checks a request for a kind of result set. */
    private boolean scrollable(int type, int concurrency) throws SQLException {
        checkOpen();
        if (concurrency == ResultSet.CONCUR_UPDATABLE) {
            throw Errors.unsupported("updatable result sets", "use INSERT, UPDATE or DELETE");
        }
        if (concurrency != READ_ONLY) {
            throw Errors.badArgument("There is no result set concurrency " + concurrency);
        }
        if (type == ResultSet.TYPE_SCROLL_SENSITIVE) {
            warnings = new SQLWarning("Kerf scrolls over a copy of the rows: TYPE_SCROLL_INSENSITIVE is used", "01S02");
        } else if (type != FORWARD && type != ResultSet.TYPE_SCROLL_INSENSITIVE) {
            throw Errors.badArgument("There is no result set type " + type);
        }
        return type != FORWARD;
    }

    private static int checkedHoldability(int value) throws SQLException {
        if (value != ResultSet.HOLD_CURSORS_OVER_COMMIT && value != ResultSet.CLOSE_CURSORS_AT_COMMIT) {
            throw Errors.badArgument("There is no holdability " + value);
        }
        return value;
    }

    @Override
    public final Statement createStatement() throws SQLException {
        return createStatement(FORWARD, READ_ONLY);
    }

    @Override
    public final Statement createStatement(int type, int concurrency) throws SQLException {
        return new KerfStatement(this, scrollable(type, concurrency), holdability, false);
    }

    @Override
    public final Statement createStatement(int type, int concurrency, int hold) throws SQLException {
        return new KerfStatement(this, scrollable(type, concurrency), checkedHoldability(hold), false);
    }

    private KerfPreparedStatement prepare(String sql, boolean scrollable, int hold, @Nullable KeyRequest keys)
            throws SQLException {
        checkOpen();
        return new KerfPreparedStatement(this, session.prepare(KerfStatement.requireSql(sql)), scrollable, hold, keys);
    }

    @Override
    public final PreparedStatement prepareStatement(String sql) throws SQLException {
        return prepare(sql, false, holdability, null);
    }

    @Override
    public final PreparedStatement prepareStatement(String sql, int type, int concurrency) throws SQLException {
        return prepare(sql, scrollable(type, concurrency), holdability, null);
    }

    @Override
    public final PreparedStatement prepareStatement(String sql, int type, int concurrency, int hold)
            throws SQLException {
        return prepare(sql, scrollable(type, concurrency), checkedHoldability(hold), null);
    }

    @Override
    public final PreparedStatement prepareStatement(String sql, int generatedKeys) throws SQLException {
        return prepare(sql, false, holdability, KerfStatement.keys(generatedKeys));
    }

    @Override
    public final PreparedStatement prepareStatement(String sql, int[] keyPositions) throws SQLException {
        return prepare(sql, false, holdability, KerfStatement.keys(keyPositions));
    }

    @Override
    public final PreparedStatement prepareStatement(String sql, String[] keyNames) throws SQLException {
        return prepare(sql, false, holdability, KerfStatement.keys(keyNames));
    }

    private CallableStatement callable(String sql, boolean scrollable, int hold) throws SQLException {
        CallText text = CallText.of(KerfStatement.requireSql(sql), database.dialect());
        return Procedures.callable(prepare(text.withAllParameters(), scrollable, hold, null), text);
    }

    @Override
    public final CallableStatement prepareCall(String sql) throws SQLException {
        return prepareCall(sql, FORWARD, READ_ONLY);
    }

    @Override
    public final CallableStatement prepareCall(String sql, int type, int concurrency) throws SQLException {
        return callable(sql, scrollable(type, concurrency), holdability);
    }

    @Override
    public final CallableStatement prepareCall(String sql, int type, int concurrency, int hold) throws SQLException {
        return callable(sql, scrollable(type, concurrency), checkedHoldability(hold));
    }

    @Override
    public final String nativeSQL(String sql) throws SQLException {
        checkOpen();
        return database.onDefaultSource(connection -> connection.nativeSQL(sql));
    }

    @Override
    public final int getHoldability() throws SQLException {
        checkOpen();
        return holdability != 0 ? holdability : database.defaultHoldability();
    }

    @Override
    public final void setHoldability(int value) throws SQLException {
        checkOpen();
        holdability = checkedHoldability(value);
    }

    @Override
    public final @Nullable SQLWarning getWarnings() throws SQLException {
        checkOpen();
        return warnings;
    }

    @Override
    public final void clearWarnings() throws SQLException {
        checkOpen();
        warnings = null;
    }
}
