package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.FinalQuery;
import io.kerf.api.schema.Catalog;
import io.kerf.api.sql.Control;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.state.SessionUse;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.Source;
import io.kerf.engine.transaction.Transaction;
import io.kerf.engine.unit.BatchEntry;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Tap;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One logical connection, which runs statements. Between them it holds a pooled connection only for a transaction, an
 * open result or a pin.
 */
public final class Executor extends Destinations {
    private @Nullable TableLocks tableLocks;

    Executor(Executors executors) {
        super(executors);
    }

    /** Runs one unit, and honours {@link Call#maxRows}. */
    public Outcome one(Unit unit, Effect effect, Call call) throws SQLException {
        enter(call);
        try {
            if (executors.trace.showing) {
                executors.trace.show(call.sql(), List.of(unit), call.parameters());
            }
            if ((client.hasUncommittedDdl() || !executors.sources.isPlain(unit.source()))
                    && client.indirect.isReachedBy(unit, effect, true)) {
                return client.indirect
                        .follow(List.of(unit), effect, () -> List.of(send(unit, effect, call)))
                        .get(0);
            }
            return send(unit, effect, call);
        } finally {
            exit();
        }
    }

    private Outcome send(Unit unit, Effect effect, Call call) throws SQLException {
        return effect == Effect.DDL || client.use != null
                ? unusual(List.of(unit), effect, call, call.maxRows()).get(0)
                : Units.one(client, unit, effect, call, call.maxRows(), call.fetchSize());
    }

    private void show(List<Unit> units, Call call) {
        if (executors.trace.showing) {
            executors.trace.show(call.sql(), units, call.parameters());
        }
    }

    /** Runs a query of no table. In MySQL that begins no transaction, so an idle client of the proxy holds nothing for it. */
    public Outcome tableless(Call call, Step<Outcome> query) throws SQLException {
        return call.tap() == null || client.autoCommit() || hasBegun() || client.dialect() != Dialect.MYSQL
                ? query.run()
                : together(call, () -> client.beforeTransaction(query));
    }

    /** Runs a read that needs no table, on its own source or else on the first that is up. */
    public Outcome anywhere(Unit unit, Call call) throws SQLException {
        return client.executors.onAnySource(unit.source(), source -> one(unit.on(source), Effect.READ, call));
    }

    /** Runs the units, atomically if they write. The outcomes are in their order; after a failure none stays open. */
    public List<Outcome> all(List<Unit> units, Effect effect, Call call) throws SQLException {
        enter(call);
        try {
            show(units, call);
            return client.indirect.around(
                    units,
                    effect,
                    () -> effect == Effect.DDL || client.use != null
                            ? unusual(units, effect, call, 0)
                            : Units.all(client, units, effect, call, 0, call.fetchSize()));
        } finally {
            exit();
        }
    }

    /** As {@link #all}, in constant memory. With {@code whole} it is one unit that answers the call, as for {@link #one}. */
    public List<Outcome> read(Read read, boolean whole, Call call) throws SQLException {
        client.pace = read.size().pace();
        try {
            boolean followed = client.use != null
                    && read.effect() == Effect.WRITE
                    && (whole || read.units().size() > 1)
                    && !Reads.isSmall(read, whole ? call.maxRows() : 0);
            if (followed ? Reads.canSpool(client, read.effect(), call) : Reads.canStream(client, read.effect(), call)) {
                return stream(read, whole, call);
            }
            return whole
                    ? List.of(one(read.units().get(0), read.effect(), call))
                    : all(read.units(), read.effect(), call);
        } finally {
            client.pace = null;
        }
    }

    private List<Outcome> stream(Read read, boolean whole, Call call) throws SQLException {
        enter(call);
        try {
            show(read.units(), call);
            SessionUse use = client.use;
            pinning &= use == null;
            return client.indirect.around(
                    read.units(),
                    read.effect(),
                    () -> use != null && whole
                            ? new SessionWork(client, use).spool(read, call)
                            : new Reads(client, read, call).run(whole ? call.maxRows() : 0));
        } finally {
            exit();
        }
    }

    /** How many results on one source {@link #read} can stream side by side. It spools any more. */
    public int streamsPerSource() throws SQLException {
        return client.dialect() == Dialect.MYSQL ? connectionsPerSource() : Integer.MAX_VALUE;
    }

    /** How many statements of one read may run on a source at once. */
    public int connectionsPerSource() {
        return client.inTransaction() ? 1 : executors.options.maxConnectionsPerQuery();
    }

    private List<Outcome> unusual(List<Unit> units, Effect effect, Call call, long maxRows) throws SQLException {
        SessionUse use = client.use;
        pinning = false;
        List<Outcome> outcomes = use == null
                ? SchemaChanges.run(client, units, call)
                : new SessionWork(client, use).run(units, effect, call, maxRows);
        client.pins.mayHaveCleared(units, effect);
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

    /** Runs a step that leaves the session alone, whatever its statement does. */
    public <T> T aside(Step<T> step) throws SQLException {
        SessionUse outer = client.use;
        client.use = null;
        try {
            return step.run();
        } finally {
            client.use = outer;
        }
    }

    /** Within a transaction, runs plain reads on other connections, which see what nobody has committed yet. */
    public <T> T peeking(Step<T> reads) throws SQLException {
        client.peeking = true;
        try {
            return aside(reads);
        } finally {
            client.peeking = false;
        }
    }

    /** Whether there is one source and no rule, so that a statement may leave on its connection whatever it likes. */
    public boolean isDirect() {
        return executors.sources.isDirect();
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

    /** Fails if there is no connection to be had, while nothing has been sent. */
    public void reach(Source remote, Call call) throws SQLException {
        together(call, () -> {
            borrower.drop(borrower.take(remote));
            client.foundRows = client.foundRowsBefore;
            return true;
        });
    }

    /** As {@link #all}, for reads whose rows Kerf takes itself. They leave the session alone, whatever the statement does. */
    public List<Outcome> gather(List<Unit> units, Call call, int fetchSize) throws SQLException {
        return together(call, () -> {
            show(units, call);
            // PostgreSQL streams only within a transaction, and then without parallel workers.
            int size = client.dialect() == Dialect.MYSQL ? fetchSize : 0;
            return client.indirect.around(
                    units, Effect.READ, () -> Units.all(client, units, Effect.READ, call, 0, size));
        });
    }

    /** Whether {@link #staged} would now use this client's own connection. */
    public boolean canStage() throws SQLException {
        return StagedQuery.fitsOwnConnection(client);
    }

    /** Runs a query over temporary tables: as that read in constant memory, or without one buffered. */
    public Outcome staged(FinalQuery.Staging staging, Unit query, @Nullable Read read, Effect effect, Call call)
            throws SQLException {
        return together(call, () -> {
            show(List.of(query), call);
            if (!canStage() && client.indirect.isReachedBy(query, effect, true)) {
                throw KerfException.refused(
                        "this query within this transaction",
                        "it needs temporary tables on another connection, where a view or policy of it would use the session");
            }
            return client.indirect
                    .around(
                            List.of(query),
                            effect,
                            () -> List.of(new StagedQuery(client, call).run(staging, query, read, effect)))
                    .get(0);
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
     * Within {@link #atomically}, runs steps under a savepoint.
     *
     * @return null, or a failure that may be caught, after the steps have been undone
     */
    public @Nullable SQLException attempt(Step<?> steps, Predicate<SQLException> catchable) throws SQLException {
        String name = "kerf_attempt";
        SQLException caught = null;
        savepoint(name);
        try {
            steps.run();
        } catch (SQLException e) {
            if (!catchable.test(e)) {
                throw e;
            }
            rollbackTo(name);
            client.recovered();
            caught = e;
        }
        release(name);
        return caught;
    }

    /** Within {@link #atomically} on MySQL, runs steps whose failure undoes them, and nothing before them. */
    public <T> T undoably(Step<T> steps) throws SQLException {
        String name = "kerf_undoable_" + client.undoable;
        savepoint(name);
        client.undoable++;
        try {
            T result = steps.run();
            release(name);
            return result;
        } catch (SQLException | RuntimeException | Error e) {
            try {
                if (!hasFailed()) {
                    rollbackTo(name);
                    release(name);
                }
            } catch (SQLException undoing) {
                e.addSuppressed(undoing);
            }
            throw e;
        } finally {
            client.undoable--;
        }
    }

    /** Within {@link #undoably}: stored code has handled the failure of a step, so the statement goes on. */
    public void recovered() {
        client.recovered();
    }

    /** Whether this is within {@link #atomically}, where nothing may end the transaction. */
    public boolean isAtomic() {
        return client.isAtomic();
    }

    /** Call this before stored code is followed. It refuses code that would read a source's character set. */
    public void checkCharset(String code) throws SQLException {
        client.triggered.checkCharset(code);
    }

    /** That of the client's statement, also while Kerf consults. */
    public @Nullable Tap tap() {
        return client.tap;
    }

    /** How many statements are running, one within the other. */
    public int depth() {
        return depth;
    }

    public ProcedureWork procedures() {
        return client.procedures;
    }

    /** Throws if the running statement has been cancelled, or has run out of time. */
    public void checkStop() throws SQLException {
        client.activity.checkCancel();
        borrower.checkStop();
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
            show(List.of(), call);
            Outcome outcome = new Controls(client).run(statement, call);
            if (Controls.releases(statement)) {
                close();
            }
            return outcome;
        } finally {
            exit();
        }
    }

    /** Lends this client's connection, within its transaction. The work must only read, and close what it opens. */
    public <T> T withConnection(Source source, Catalog.Work<T> work) throws SQLException {
        return locked(() -> {
            // Only in PostgreSQL can a transaction see other tables than the rest do.
            boolean joins = client.begun() != null && client.dialect() == Dialect.POSTGRESQL;
            Source remote = client.remote();
            if (remote != null && source != remote) {
                if (client.hasUncommittedDdl()) {
                    throw KerfException.refused(
                            "reading metadata here",
                            "the transaction has changed tables on " + remote + ". Commit first");
                }
                joins = false;
            }
            // The caller may have it from before a RELOAD.
            Source current = source == remote ? source : executors.sources.get(source.name());
            return lend(joins ? Leases.take(client, current, Effect.READ) : Leases.aside(client, current), work);
        });
    }

    /** As {@link #withConnection}, but the database joins the transaction if there is one. */
    public <T> T within(Source database, Catalog.Work<T> work) throws SQLException {
        return locked(() -> lend(
                client.inTransaction() ? Leases.take(client, database, Effect.READ) : Leases.aside(client, database),
                work));
    }

    private <T> T lend(Lease lease, Catalog.Work<T> work) throws SQLException {
        try {
            return work.apply(lease.connection());
        } catch (SQLException e) {
            throw e instanceof KerfException ? e : client.failedLater(lease, e);
        } finally {
            borrower.drop(lease);
        }
    }

    /** The one that the running statement belongs to, which begins now if it has not; null if there is none. */
    public @Nullable Transaction transaction() throws SQLException {
        return client.inTransaction() ? locked(client::transaction) : null;
    }

    public OwnWork ownWork() {
        return new OwnWork(this);
    }

    /** A unit may leave state on its connection, such as a temporary table. The client keeps that for as long as it lasts. */
    public void pin(Unit unit) throws SQLException {
        act(() -> {
            client.pins.keep(client.primary(unit.source())).add(unit.sql());
            pinning = true;
        });
    }

    public TableLocks tableLocks() {
        if (tableLocks == null) {
            tableLocks = new TableLocks(this, executors);
        }
        return tableLocks;
    }

    @Override
    public boolean holdsTableLocks() {
        return tableLocks != null && tableLocks.areHeld();
    }

    @Override
    void releaseApart() {
        if (tableLocks != null) {
            tableLocks.close();
            tableLocks = null;
        }
    }
}
