package io.kerf.engine.execute;

import io.kerf.api.sql.Control;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.state.SessionUse;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.source.Characteristics;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.OnlyConnection;
import io.kerf.engine.source.Signer;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.variables.SessionVariables;
import io.kerf.engine.transaction.ClientSettings;
import io.kerf.engine.transaction.Transaction;
import io.kerf.engine.unit.Outcome;
import java.math.BigInteger;
import java.sql.SQLException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A client's transaction, settings and past, as its driver or protocol asks for them and changes them. */
public abstract sealed class ClientControl extends Turns permits Destinations {

    private static final String SQL_MODE = "sql_mode";

    ClientControl(Executors executors) {
        super(executors);
    }

    /** Sets this client's LAST_INSERT_ID() to a whole number; after anything else it is not known. */
    public void lastInsertId(@Nullable Object id) {
        client.lastInsertId = id instanceof Number number ? number.toString() : null;
    }

    public SequenceUse sequences() {
        return client.past.sequences();
    }

    /** Whether it may have drawn from a database's own sequence. */
    public boolean usesSequences() {
        return client.past.sequences != null;
    }

    /** MySQL's FOUND_ROWS(). */
    public long foundRows() throws SQLException {
        boolean running = depth > 0;
        return locked(() -> client.past.foundRows(running));
    }

    /** MySQL's ROW_COUNT(). */
    public long rowCount() throws SQLException {
        return client.past.rowCount();
    }

    /** Call this after each of the application's statements: with its {@link Outcome#lastCount}, or -1 if it has failed. */
    public void ended(long count) {
        client.past.ended(count);
    }

    /** Runs a query that uses its session only for SQL_CALC_FOUND_ROWS, with a count that Kerf makes itself. */
    public <T> T finding(Step<Long> count, Step<T> query) throws SQLException {
        SessionUse use = client.use;
        client.use = null;
        try {
            Long found = count.run();
            T result = query.run();
            client.foundRows = found;
            return result;
        } finally {
            client.use = use;
        }
    }

    /** A failed statement runs again, and must not take its own failure for the statement before. */
    public void retrying() {
        client.past.ended(Past.UNKNOWN);
    }

    /** MySQL's USE, which needs {@link Executor#isDirect}; null for the source's own database. */
    public void use(@Nullable String database) throws SQLException {
        act(() -> new Controls(client).use(database));
    }

    /** PostgreSQL's DISCARD ALL. */
    public void discardAll() throws SQLException {
        act(() -> new OwnVariables(client).discardAll());
    }

    /** Null if it is not known. */
    public @Nullable BigInteger lastInsertId() {
        return client.lastInsertId == null ? null : new BigInteger(client.lastInsertId);
    }

    public void checkLastInsertId() throws SQLException {
        client.past.checkLastInsertId();
    }

    /** Whether a statement would now be part of a transaction. */
    public boolean inTransaction() {
        return client.inTransaction();
    }

    /** Whether a transaction has begun, which turning auto-commit off does not do by itself. */
    public boolean hasBegun() {
        return client.begun() != null;
    }

    public boolean hasBegunReadOnly() {
        Transaction begun = client.begun();
        return begun != null && begun.characteristics().readOnly();
    }

    /** Gives a variable a value that is known to be valid, without asking a source. Null is each source's own. */
    public void assume(String variable, @Nullable String value) throws SQLException {
        change(variable, value, false);
    }

    /** As {@link #assume}, for one step. What the client has set, also with SET LOCAL, holds again afterwards. */
    public <T> T assuming(String variable, @Nullable String value, Step<T> step) throws SQLException {
        // On MySQL the step may end the transaction.
        boolean local = inTransaction() && client.dialect() != Dialect.MYSQL;
        String before = variables().get(variable);
        change(variable, value, local);
        try {
            return step.run();
        } finally {
            if (Objects.equals(value, variables().get(variable))) {
                change(variable, before, local);
            }
        }
    }

    private void change(String variable, @Nullable String value, boolean local) throws SQLException {
        locked(() -> {
            client.settings.change(state -> state.with(variable, value), local);
            return true;
        });
    }

    /** Takes over the settings of a client's session in another logical database, which is in no transaction. */
    public void inherit(ClientControl earlier) throws SQLException {
        act(() -> {
            client.settings.change(state -> earlier.client.settings.current().withSchema(null), false);
            client.characteristics(earlier.client.characteristics());
            client.autoCommit(earlier.client.autoCommit());
            client.earlySavepoints = earlier.client.earlySavepoints;
            client.lastInsertId = earlier.client.lastInsertId;
        });
    }

    /** Its last statement has run in a session of another logical database, which had inherited from this one. */
    public void ranIn(ClientControl other) throws SQLException {
        inherit(other);
        act(() -> {
            client.past.takeOver(other.client.past);
            client.foundRows = other.client.foundRows;
        });
    }

    /** Whether SET TRANSACTION has said something of the next transaction alone. */
    public boolean hasNextCharacteristics() {
        return !client.nextCharacteristics().equals(client.characteristics());
    }

    /** For a client of the proxy, whose silence must not cost a connection. */
    public void giveWayWhenQuiet() {
        borrower.giveWayWhenQuiet();
    }

    /** For a client of the proxy that has asked for MySQL's found rows. Call it before the first statement. */
    public void countFoundRows() {
        borrower.countFoundRows();
    }

    public void signNotifications(Signer signer) {
        borrower.signer = signer;
    }

    /** Runs a step under another sql_mode, which is known to be valid. One that the step sets itself stays. */
    public <T> T underSqlMode(String mode, Step<T> step) throws SQLException {
        ClientSettings.State before = client.settings.current();
        String value = "'" + mode + "'";
        Syntax syntax = syntax().withSqlMode(mode);
        act(() -> client.settings.change(state -> state.with(SQL_MODE, value).withSyntax(syntax), false));
        try {
            return step.run();
        } finally {
            if (value.equals(variables().get(SQL_MODE))) {
                client.settings.change(
                        state -> state.with(SQL_MODE, before.variables().get(SQL_MODE))
                                .withSyntax(before.syntax()),
                        false);
            }
        }
    }

    /** Whether the transaction takes no more statements. */
    public boolean hasFailed() {
        Transaction begun = client.begun();
        return begun != null && begun.hasFailed();
    }

    /** Gives an error that no source has seen the effect on the transaction that a database's own would have. */
    public void fail(SQLException e) throws SQLException {
        locked(() -> client.failed(e));
    }

    /** A statement has failed. In PostgreSQL that fails the transaction, also where no source has seen the error. */
    public SQLException statementFailed(SQLException thrown) throws SQLException {
        SQLException e = OnlyConnection.judge(thrown, borrower, "this statement");
        if (client.commitFailed) {
            client.commitFailed = false;
        } else if (!closed
                && client.inTransaction()
                && executors.sources.knownDialect() == Dialect.POSTGRESQL
                && client.pins.lost() == null
                && Transaction.isFailedBy(e)) {
            locked(() -> client.transaction().failed(e));
        }
        return e;
    }

    /** Whether PostgreSQL's extra_float_digits is below 1. */
    public boolean roundsFloats() {
        String digits = variables().get("extra_float_digits");
        return digits == null ? client.executors.sources.roundsFloats() : digits.matches("\\D*(0|-\\d+)\\D*");
    }

    /** Whether MySQL's collation_connection, which is kept in hexadecimal, starts with ucs2, utf16 or utf32. */
    public boolean hasWideCharset() {
        String collation = variables().get("collation_connection");
        return collation != null && collation.matches(".*X'(75637332|7574663136|7574663332).*");
    }

    /** What the client has SET. */
    public SessionVariables variables() {
        return client.settings.variables();
    }

    /** Runs statements, and then takes back what they have SET, but for user variables. */
    public <T> T restoringSettings(Step<T> statements) throws SQLException {
        ClientSettings.State before = client.settings.current();
        try {
            return statements.run();
        } finally {
            client.settings.change(
                    state -> {
                        ClientSettings.State restored = state.withSyntax(before.syntax());
                        for (String name : state.variables().names()) {
                            restored = name.startsWith("@")
                                    ? restored
                                    : restored.with(name, before.variables().get(name));
                        }
                        return restored;
                    },
                    false);
        }
    }

    /** Whether it keeps a connection of its own, which may have temporary tables. */
    public boolean hasPins() {
        return !client.pins.isEmpty();
    }

    /** Whether closing it would lose temporary tables or locks. If code that Kerf may not read has left those, asking ends it. */
    public boolean wouldLoseState() {
        client.lock.lock();
        try {
            return client.pins.haveAnything();
        } finally {
            client.lock.unlock();
        }
    }

    public boolean hasUncommittedDdl() {
        return client.hasUncommittedDdl();
    }

    /** Runs the action once: when the transaction ends, or now if there is none. */
    public void onTransactionEnd(Runnable once) {
        client.onTransactionEnd(once);
    }

    public Syntax syntax() throws SQLException {
        return client.syntax();
    }

    /** Null unless the client has changed it. */
    public @Nullable String schema() {
        return client.settings.current().schema();
    }

    /** PostgreSQL's, which decides what the names in a view mean. Null unless the client has changed it. */
    public @Nullable String searchPath() {
        return schema() == null ? null : variables().get("search_path");
    }

    /** Does nothing in MySQL, which has no schemas. */
    public void schema(@Nullable String name) throws SQLException {
        act(() -> new Assignments(client).setSchema(name));
    }

    /** Whether the client has SET what decides how a time is read. */
    boolean hasOwnTimeSettings() {
        SessionVariables set = client.settings.variables();
        return set != SessionVariables.NONE
                && (set.get("time_zone") != null || set.get("timezone") != null || set.get("sql_mode") != null);
    }

    public boolean autoCommit() {
        return client.autoCommit();
    }

    /** Turning it on commits. */
    public void autoCommit(boolean value) throws SQLException {
        if (value != client.autoCommit()) {
            act(() -> client.autoCommit(value));
        }
    }

    public void commit() throws SQLException {
        act(client::commit);
    }

    public void rollback() throws SQLException {
        act(client::rollback);
    }

    public void savepoint(String name) throws SQLException {
        act(() -> new Controls(client).savepoint(name));
    }

    public void rollbackTo(String name) throws SQLException {
        act(() -> new Controls(client).rollbackTo(name));
    }

    public void release(String name) throws SQLException {
        act(() -> new Controls(client).release(name));
    }

    /** Begins a transaction, as BEGIN does where there is none. */
    public void begin() throws SQLException {
        act(client::transaction);
    }

    /** That of its transaction, if it has one. */
    public int isolation() throws SQLException {
        Transaction begun = client.begun();
        return isolation(begun != null ? begun.characteristics() : client.characteristics());
    }

    /** The one that the database would name. For MySQL that is the session's, also within a transaction. */
    public int shownIsolation() throws SQLException {
        return executors.sources.knownDialect() == Dialect.MYSQL ? isolation(client.characteristics()) : isolation();
    }

    /** Whether its next statement runs at another level, or in another access mode, than the session's. */
    public boolean departsFromSessionModes() {
        Transaction begun = client.begun();
        return !client.characteristics().equals(begun != null ? begun.characteristics() : client.nextCharacteristics());
    }

    private int isolation(Characteristics modes) throws SQLException {
        Transaction begun = client.begun();
        int level = modes.isolation();
        if (level != Characteristics.SOURCE_DEFAULT) {
            return level;
        }
        Source first = begun == null ? null : begun.firstSource();
        if (first == null || !executors.sources.pool(first).isUnsized() || begun == null || begun.hasFailed()) {
            return executors.defaultIsolation();
        }
        // That pool may have no other connection.
        return locked(() -> {
            Lease lease = Leases.aside(client, first);
            try {
                return lease.link().ownIsolation();
            } finally {
                borrower.drop(lease);
            }
        });
    }

    public void isolation(int level) throws SQLException {
        act(() -> new Controls(client).configure(new Control.Mode(level, null)));
    }

    public boolean readOnly() {
        return client.characteristics().readOnly();
    }

    public void readOnly(boolean value) throws SQLException {
        if (value != readOnly()) {
            act(() -> new Controls(client).configure(new Control.Mode(null, value)));
        }
    }
}
