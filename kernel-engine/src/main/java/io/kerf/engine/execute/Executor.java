package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.FinalQuery;
import io.kerf.api.run.ClientState;
import io.kerf.api.schema.Catalog;
import io.kerf.api.sql.Control;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.parse.Syntax;
import io.kerf.engine.source.Borrower;
import io.kerf.engine.source.Characteristics;
import io.kerf.engine.source.Failures;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.SessionVariables;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Stop;
import io.kerf.engine.transaction.Transaction;
import java.math.BigInteger;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One logical connection. Between statements it holds a pooled connection only for a transaction, an open result or a
 * pin. Calls take turns; {@link Call#cancel}, {@link #close} and {@link #abort} may come from any thread.
 */
public final class Executor implements AutoCloseable {
    private Executors executors;
    private final Client client;
    private final Borrower borrower;

    private @Nullable TableLocks tableLocks;
    private @Nullable Map<String, String> namedQueries;
    private int depth;
    /** Whether a connection is kept for a statement that has yet to run. */
    private boolean pinning;

    private @Nullable Future<?> deadline;
    /** Written before the run begins and read after it is seen, so it needs no fence of its own. */
    private @Nullable Call running;

    private volatile boolean closed;

    Executor(Executors executors) {
        this.executors = executors;
        this.client = new Client(executors);
        this.borrower = client.borrower;
    }

    public Activity activity() {
        return client.activity;
    }

    /** After a RELOAD. Returns false if a call or a transaction is running, which has to finish where it is. */
    public boolean moveTo(Executors next) {
        if (!client.lock.tryLock()) {
            return false;
        }
        try {
            boolean idle = depth == 0 && client.begun() == null && !holdsTableLocks();
            if (idle) {
                tableLocks = null;
                client.moveTo(next);
                executors = next;
            }
            return idle;
        } finally {
            client.lock.unlock();
        }
    }

    // Groups of sources

    /** The database that takes a group's writes. A database gives itself. */
    public Source primary(Source source) throws SQLException {
        return client.primary(source);
    }

    /** The primary of the group that a database belongs to, or else the database itself. */
    public Source primaryBehind(Source database) throws SQLException {
        return database.isMember() ? client.primary(executors.sources.outermost(database.name())) : database;
    }

    public ClientState state() {
        return client.membership;
    }

    /** Call this before a statement that may need {@link #recover}. Returns whether no transaction has begun on any source. */
    public boolean beginAttempt() {
        borrower.takeLost();
        Transaction begun = client.begun();
        return begun == null || begun.isUntouched();
    }

    /**
     * Tells the plugins if a statement has failed for want of its source. Returns whether it should run again: they avoid
     * that source now, and nothing that the client has seen was lost with it.
     *
     * @param first what {@link #beginAttempt} said
     */
    public boolean recover(SQLException failure, boolean repeatable, boolean first) throws SQLException {
        Source lost = borrower.takeLost();
        if (lost == null || closed || !Failures.isConnectionLoss(failure)) {
            return false;
        }
        return client.membership.reportFailure(lost, failure)
                && repeatable
                && locked(() -> {
                    Transaction begun = client.begun();
                    if (begun != null && first) {
                        begun.restart();
                    }
                    return begun == null || !begun.hasFailed();
                });
    }

    // Statements

    /** Runs one unit, and honours {@link Call#maxRows}. */
    public Outcome one(Unit unit, Effect effect, Call call) throws SQLException {
        enter(call);
        try {
            if (executors.trace.showing) {
                executors.trace.show(call.sql(), List.of(unit), call.parameters());
            }
            if (effect == Effect.DDL || client.use != null) {
                return unusual(List.of(unit), effect, call, call.maxRows()).get(0);
            }
            return Units.one(client, unit, effect, call, call.maxRows(), call.fetchSize());
        } finally {
            exit();
        }
    }

    /** Runs a read that needs no table, on its own source or else on the first that is up. */
    public Outcome anywhere(Unit unit, Call call) throws SQLException {
        return client.executors.onAnySource(unit.source(), source -> one(unit.on(source), Effect.READ, call));
    }

    /** Runs the units, atomically if they write. The outcomes are in their order; after a failure none stays open. */
    public List<Outcome> all(List<Unit> units, Effect effect, Call call) throws SQLException {
        enter(call);
        try {
            if (executors.trace.showing) {
                executors.trace.show(call.sql(), units, call.parameters());
            }
            if (effect == Effect.DDL || client.use != null) {
                return unusual(units, effect, call, 0);
            }
            return Units.all(client, units, effect, call, 0, call.fetchSize());
        } finally {
            exit();
        }
    }

    /** As {@link #all}, in constant memory. With {@code whole} it is one unit that answers the call, as for {@link #one}. */
    public List<Outcome> read(Read read, boolean whole, Call call) throws SQLException {
        if (!Reads.canStream(client, read.effect(), call)) {
            return whole
                    ? List.of(one(read.units().get(0), read.effect(), call))
                    : all(read.units(), read.effect(), call);
        }
        enter(call);
        try {
            if (executors.trace.showing) {
                executors.trace.show(call.sql(), read.units(), call.parameters());
            }
            return new Reads(client, read, call).run(whole ? call.maxRows() : 0);
        } finally {
            exit();
        }
    }

    /** How many results on one source {@link #read} can stream side by side. It spools any more. */
    public int streamsPerSource() throws SQLException {
        if (client.dialect() != Dialect.MYSQL) {
            return Integer.MAX_VALUE;
        }
        return client.inTransaction() ? 1 : executors.options.maxConnectionsPerQuery();
    }

    private List<Outcome> unusual(List<Unit> units, Effect effect, Call call, long maxRows) throws SQLException {
        SessionUse use = client.use;
        pinning = false;
        List<Outcome> outcomes = use == null
                ? SchemaChanges.run(client, units, call)
                : new SessionWork(client, use).run(units, effect, call, maxRows);
        client.mayHaveCleared(units, effect);
        return outcomes;
    }

    /** Runs a statement that uses its connection's session. */
    public <T> T using(SessionUse use, Call call, Step<T> statement) throws SQLException {
        enter(call);
        SessionUse outer = client.use;
        Lease recalled = null;
        try {
            boolean sequences = use.has(SessionUse.Trait.RECALLS_SEQUENCES);
            if (sequences || use.has(SessionUse.Trait.RECALLS_STATEMENT)) {
                recalled = client.past.recall(sequences);
            }
            client.use = outer == null ? use : outer.and(use);
            return statement.run();
        } finally {
            client.use = outer;
            if (recalled != null) {
                borrower.drop(recalled);
            }
            exit();
        }
    }

    /** Sets this client's LAST_INSERT_ID() to a whole number; after anything else it is not known. */
    public void lastInsertId(@Nullable Object id) {
        client.lastInsertId = id instanceof Number number ? number.toString() : null;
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

    /** Whether there is one source and no rule, so that a statement may leave on its connection whatever it likes. */
    public boolean isDirect() {
        return executors.sources.isDirect();
    }

    /** MySQL's USE, which needs {@link #isDirect}; null for the source's own database. */
    public void use(@Nullable String database) throws SQLException {
        act(() -> new Controls(client).use(database));
    }

    /** PostgreSQL's DISCARD ALL. */
    public void discardAll() throws SQLException {
        act(() -> new Assignments(client).discardAll());
        namedQueries = null;
    }

    /** Null if it is not known. */
    public @Nullable BigInteger lastInsertId() {
        return client.lastInsertId == null ? null : new BigInteger(client.lastInsertId);
    }

    public boolean knowsLastInsertId() {
        return client.lastInsertId != null;
    }

    /** Runs several reads under one timeout, so that a cancel between two of them is not lost. */
    public <T> T together(Call call, Step<T> reads) throws SQLException {
        enter(call);
        try {
            return reads.run();
        } finally {
            exit();
        }
    }

    /** As {@link #all}, for reads whose rows Kerf takes itself. They leave the session alone, whatever the statement does. */
    public List<Outcome> gather(List<Unit> units, Call call, int fetchSize) throws SQLException {
        return together(call, () -> {
            if (executors.trace.showing) {
                executors.trace.show(call.sql(), units, call.parameters());
            }
            // PostgreSQL streams only within a transaction, and then without parallel workers.
            return Units.all(client, units, Effect.READ, call, 0, client.dialect() == Dialect.MYSQL ? fetchSize : 0);
        });
    }

    /** Whether {@link #staged} would now use this client's own connection. */
    public boolean canStage() throws SQLException {
        return StagedQuery.fitsOwnConnection(client);
    }

    /** Runs a query over temporary tables. */
    public Outcome staged(FinalQuery.Staging staging, Unit query, Call call) throws SQLException {
        return together(call, () -> {
            if (executors.trace.showing) {
                executors.trace.show(call.sql(), List.of(query), call.parameters());
            }
            return new StagedQuery(client, call).run(staging, query);
        });
    }

    /** Runs several calls of {@link #one} and {@link #all} as one statement: all take effect, or none. */
    public <T> T atomically(Call call, Step<T> steps) throws SQLException {
        enter(call);
        try {
            return client.atomically(steps);
        } finally {
            exit();
        }
    }

    /**
     * Runs writes, grouped by unit.
     *
     * @return a count, and the keys if they were asked for, for each entry
     * @throws BatchUpdateException with a count for every entry
     */
    public List<Outcome> batch(List<BatchEntry> entries, Call call) throws SQLException {
        enter(call);
        try {
            for (int i = 0; executors.trace.showing && i < entries.size(); i++) {
                executors.trace.show(
                        call.sql(), entries.get(i).units(), entries.get(i).parameters());
            }
            return new Batch(client, entries, call).run();
        } finally {
            client.past.ended(Past.UNKNOWN);
            exit();
        }
    }

    /** Runs a statement about the transaction or the connection, whose text is {@link Call#text}. */
    public Outcome control(Control statement, Call call) throws SQLException {
        enter(call);
        try {
            if (executors.trace.showing) {
                executors.trace.show(call.sql(), List.of(), call.parameters());
            }
            return new Controls(client).run(statement, call);
        } finally {
            exit();
        }
    }

    /** The logical source that a rule means by a name. */
    Source logical(String name) throws SQLException {
        return executors.sources.outermost(name);
    }

    /** Lends this client's connection, within its transaction. The work must only read, and close what it opens. */
    public <T> T withConnection(Source source, Catalog.Work<T> work) throws SQLException {
        return locked(() -> {
            // Only in PostgreSQL can a transaction see other tables than the rest do.
            boolean joins = client.begun() != null && client.dialect() == Dialect.POSTGRESQL;
            // The caller may have it from before a RELOAD.
            Source current = executors.sources.get(source.name());
            Lease lease = joins ? client.lease(current, Effect.READ) : client.leaseAside(current);
            try {
                return work.apply(lease.connection());
            } catch (SQLException e) {
                throw e instanceof KerfException ? e : client.failedLater(lease, e);
            } finally {
                borrower.drop(lease);
            }
        });
    }

    /** A unit may leave state on its connection, such as a temporary table. The client keeps that for as long as it lasts. */
    public void pin(Unit unit) throws SQLException {
        act(() -> {
            client.keep(client.primary(unit.source())).add(unit.sql());
            pinning = true;
        });
    }

    /** The queries of PostgreSQL's PREPARE that Kerf keeps itself, by name. */
    public Map<String, String> namedQueries() {
        if (namedQueries == null) {
            namedQueries = new HashMap<>();
        }
        return namedQueries;
    }

    public TableLocks tableLocks() {
        if (tableLocks == null) {
            tableLocks = new TableLocks(this, executors);
        }
        return tableLocks;
    }

    public boolean holdsTableLocks() {
        return tableLocks != null && tableLocks.areHeld();
    }

    private void enter(@Nullable Call call) throws SQLException {
        client.lock.lock();
        Source lost = client.lostPin();
        if (closed || lost != null) {
            client.lock.unlock();
            throw new KerfException(
                    ErrorCode.CLOSED,
                    closed
                            ? "The connection is closed"
                            : "The connection to " + lost + " was lost, and with it this session's temporary tables"
                                    + " and locks. Open a new connection");
        }
        if (depth++ == 0) {
            running = call;
            if (call != null) {
                client.tap = call.tap();
                client.foundRowsBefore = client.foundRows;
                client.foundRows = null;
            }
            long run = borrower.beginRun();
            if (call != null && call.timeoutSeconds() > 0) {
                deadline = executors
                        .sources
                        .threads()
                        .after(call.timeoutSeconds() * 1000L, () -> borrower.interrupt(run, Stop.TIMEOUT));
            }
        }
    }

    private void exit() {
        if (--depth == 0) {
            if (client.hasPins() && !pinning) {
                client.reviewPins();
            }
            borrower.endRun();
            running = null;
            if (deadline != null) {
                deadline.cancel(false);
                deadline = null;
            }
            if (client.begun() == null) {
                client.membership.reportWrites();
            }
        }
        client.lock.unlock();
    }

    private <T> T locked(Step<T> step) throws SQLException {
        enter(null);
        try {
            return step.run();
        } finally {
            exit();
        }
    }

    private interface Action {
        void run() throws SQLException;
    }

    private void act(Action action) throws SQLException {
        locked(() -> {
            client.past.ended(Past.UNKNOWN);
            action.run();
            return true;
        });
    }

    void cancel(Call call) {
        long run = borrower.run();
        if (running == call) {
            borrower.interrupt(run, Stop.CANCEL);
        }
        borrower.cancelStreams(call);
    }

    // State

    /** Whether a statement would now be part of a transaction. */
    public boolean inTransaction() {
        return client.inTransaction();
    }

    /** Whether a transaction has begun, which turning auto-commit off does not do by itself. */
    public boolean hasBegun() {
        return client.begun() != null;
    }

    /** Gives a variable a value that is known to be valid, without asking a source. Null is each source's own. */
    public void assume(String variable, @Nullable String value) throws SQLException {
        locked(() -> {
            client.settings.change(state -> state.with(variable, value), false);
            return true;
        });
    }

    /** Takes over the settings of a client's session in another logical database, which is in no transaction. */
    public void inherit(Executor earlier) throws SQLException {
        act(() -> {
            client.settings.change(state -> earlier.client.settings.current().withSchema(null), false);
            client.characteristics(earlier.client.characteristics());
            client.autoCommit(earlier.client.autoCommit());
            client.lastInsertId = earlier.client.lastInsertId;
        });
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

    /** What the client has SET. */
    public SessionVariables variables() {
        return client.settings.variables();
    }

    /** Whether it keeps a connection of its own, which may have temporary tables. */
    public boolean hasPins() {
        return client.hasPins();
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

    /** Does nothing in MySQL, which has no schemas. */
    public void schema(@Nullable String name) throws SQLException {
        act(() -> new Assignments(client).setSchema(name));
    }

    /** Whether the client has SET what decides how a time is read. */
    public boolean hasOwnTimeSettings() {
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
        act(() -> new Controls(client).withSavepoint(name).rollbackTo(name));
    }

    public void release(String name) throws SQLException {
        act(() -> new Controls(client).withSavepoint(name).release(name));
    }

    public int isolation() throws SQLException {
        Transaction begun = client.begun();
        int level = (begun != null ? begun.characteristics() : client.characteristics()).isolation();
        return level == Characteristics.SOURCE_DEFAULT ? executors.defaultIsolation() : level;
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

    /** Tests the connections that it holds. A dead shard that it does not hold leaves it valid. */
    public boolean isValid(int seconds) {
        try {
            return !executors.sources.isClosed()
                    && locked(() -> {
                        for (Lease lease : borrower.leases()) {
                            if (lease.isBound() && !lease.connection().isValid(seconds)) {
                                return false;
                            }
                        }
                        return true;
                    });
        } catch (SQLException e) {
            return false;
        }
    }

    /** Like {@link #close}, but cuts the connections of a running statement instead of waiting for it to obey. */
    public void abort() {
        closed = true;
        long run = borrower.run();
        borrower.interrupt(run, Stop.CLOSE);
        for (Lease lease : borrower.leases()) {
            lease.whileRunning(borrower, run, statement -> {
                Units.cancelQuietly(statement);
                lease.abort();
            });
        }
        close();
    }

    /** Stops what is running, rolls back, and gives back all that it holds. */
    @Override
    public void close() {
        closed = true;
        if (!client.lock.tryLock()) {
            awaitRunningCall();
        }
        try {
            if (tableLocks != null) {
                tableLocks.close();
            }
            client.close();
        } finally {
            client.lock.unlock();
        }
    }

    private void awaitRunningCall() {
        do {
            borrower.interrupt(borrower.run(), Stop.CLOSE);
            borrower.cutStreams();
            LockSupport.parkNanos(1_000_000);
        } while (!client.lock.tryLock());
    }
}
