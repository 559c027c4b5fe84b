package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.api.merge.Cell;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.fetch.Buffers;
import io.kerf.engine.execute.state.SessionUse;
import io.kerf.engine.execute.watch.Trace;
import io.kerf.engine.result.Vendor;
import io.kerf.engine.source.Borrower;
import io.kerf.engine.source.Failures;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.Link;
import io.kerf.engine.source.Stop;
import io.kerf.engine.source.driver.Guarded;
import io.kerf.engine.source.driver.StatementCache;
import io.kerf.engine.unit.Delta;
import io.kerf.engine.unit.KeyRequest;
import io.kerf.engine.unit.Numbering;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.unit.Tap;
import io.kerf.engine.unit.Unit;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Sends one unit on one lease. It has no state, and runs on any thread that may use the lease. */
final class Sender {
    /** For drivers to which a negative fetch size does not mean streaming. */
    private static final int STREAMING_FETCH_SIZE = 1000;

    private final Trace trace;

    Sender(Trace trace) {
        this.trace = trace;
    }

    /** Makes the outcome of a query from its result, while the statement still counts as running. */
    interface Receiver {
        Held receive(StatementCache.Entry entry, ResultSet results) throws SQLException;
    }

    /** As below, but a read may go in the form that spares its connection a reset. */
    StatementCache.Entry ready(
            Lease lease,
            Unit unit,
            Effect effect,
            Parameters parameters,
            @Nullable KeyRequest keys,
            long maxRows,
            int fetchSize)
            throws SQLException {
        String sql = effect == Effect.READ && keys == null ? lease.guard(unit.sql(), fetchSize != 0) : null;
        if (sql == null) {
            return ready(lease, unit, parameters, keys, maxRows, fetchSize);
        }
        Guarded.Unguarded unguarded = () -> ready(lease, unit, parameters, null, maxRows, fetchSize);
        try {
            Unit changed = new Unit(unit.source(), sql, unit.slots(), unit.shown());
            StatementCache.Entry entry = ready(lease, changed, parameters, null, maxRows, fetchSize);
            entry.guarded(new Guarded(sql, unguarded));
            return entry;
        } catch (SQLException e) {
            if (Guarded.isRejection(e)) {
                return unguarded.ready();
            }
            throw e;
        }
    }

    /** Prepares and binds. Nothing has reached the database if this fails. */
    StatementCache.Entry ready(
            Lease lease, Unit unit, Parameters parameters, @Nullable KeyRequest keys, long maxRows, int fetchSize)
            throws SQLException {
        Link link = lease.link();
        Numbering numbering = parameters.numbering();
        if (numbering != null) {
            unit = numbering.share(unit, parameters);
        }
        int[] slots = unit.slots();
        StatementCache.Entry entry = null;
        try {
            entry = slots == null
                    ? link.statements().plain()
                    : link.statements().prepared(unit.sql(), parameters.way(keys));
            entry.limit(
                    maxRows, fetchSize < 0 && link.vendor() != Vendor.CONNECTOR_J ? STREAMING_FETCH_SIZE : fetchSize);
            if (slots != null) {
                bind((PreparedStatement) entry.statement(), slots, parameters);
                entry.holdsLargeValues(parameters.anyLarge());
            }
            return entry;
        } catch (SQLException | RuntimeException e) {
            if (entry != null) {
                entry.discard();
            }
            throw lease.failed(checked(lease, e));
        }
    }

    static void bind(PreparedStatement statement, int[] slots, Parameters parameters) throws SQLException {
        for (int i = 0; i < slots.length; i++) {
            parameters.bind(slots[i], statement, i + 1);
        }
    }

    static SQLException checked(Lease lease, Exception e) {
        return e instanceof SQLException sql
                ? sql
                : new SQLException("The driver of " + lease.source() + " failed: " + e, "HY000", e);
    }

    /** Gives the entry back, unless the outcome is a {@link Held}, which then has it. */
    Outcome send(
            Client client, Lease lease, StatementCache.Entry entry, Unit unit, Effect effect, @Nullable KeyRequest keys)
            throws SQLException {
        return send(client, lease, entry, unit, effect, keys, null);
    }

    /** As above, for a query. */
    Outcome query(Client client, Lease lease, StatementCache.Entry entry, Unit unit, Effect effect, Receiver receiver)
            throws SQLException {
        return send(client, lease, entry, unit, effect, null, receiver);
    }

    private Outcome send(
            Client client,
            Lease lease,
            StatementCache.Entry entry,
            Unit unit,
            Effect effect,
            @Nullable KeyRequest keys,
            @Nullable Receiver receiver)
            throws SQLException {
        Borrower borrower = client.borrower;
        long start = trace.listening ? started(entry, List.of(unit)) : 0;
        Outcome outcome;
        Triggered.Watch watch = null;
        Guarded guarded = entry.guarded();
        try {
            if (effect == Effect.WRITE) {
                watch = client.triggered.watch(lease, unit.sql());
            } else {
                client.past.sending(lease, unit.sql(), effect);
            }
            Link link = lease.link();
            int version = link.stateVersion();
            Statement statement = entry.statement();
            boolean hasRows = true;
            Outcome received = null;
            lease.sending(unit.sql(), effect, guarded != null);
            lease.begin(statement);
            Tap listener = null;
            try {
                borrower.checkStop();
                listener = client.tap != null && client.tap.sends(statement) ? client.tap : null;
                if (client.use != null
                        && client.use.has(SessionUse.Trait.COUNTS_WRITES)
                        && unit.slots() == null
                        && receiver == null
                        && guarded == null) {
                    received = client.procedures.send(client, lease, entry, unit);
                } else if (effect == Effect.READ && entry.isQuery() && receiver == null && client.mostBytes == 0) {
                    received = new Result(client, lease, entry, ((PreparedStatement) statement).executeQuery());
                } else if (effect == Effect.WRITE && receiver == null && entry.streams()) {
                    received = spool(client, lease, entry, unit, keys);
                    hasRows = received != null;
                } else {
                    hasRows = execute(client, lease, entry, unit, keys);
                    received = hasRows && receiver != null ? receiver.receive(entry, statement.getResultSet()) : null;
                }
            } finally {
                lease.end();
                client.activity.answered();
                if (listener != null) {
                    listener.sent();
                }
            }
            // A cancelled SLEEP returns as if nothing had happened.
            // A write that got through has to be reported as done.
            Stop stop = borrower.stop();
            if (stop != null
                    && (effect == Effect.READ
                            || effect == Effect.LOCK
                            || (stop.endsTransaction() && lease.inTransaction()))) {
                borrower.checkStop();
            }
            outcome = received != null ? received : collect(client, lease, entry, unit, hasRows, effect, keys);
            if (guarded != null && lease.vendor() == Vendor.POSTGRESQL && !Guarded.wroteNothing(statement)) {
                lease.needReset();
            }
            if (watch != null) {
                watch.look(!(outcome instanceof Done || outcome instanceof Outcome.Count) || outcome.count() != 0);
            } else if (link.stateVersion() != version && outcome instanceof Held) {
                client.triggered.changedByQuery(lease);
            }
        } catch (SQLException | RuntimeException e) {
            if (guarded != null) {
                // Perhaps before its reset.
                lease.needReset();
                if (e instanceof SQLException rejection && Guarded.isRejection(rejection)) {
                    entry.discard();
                    if (trace.listening) {
                        trace.finished(unit, start, rejection);
                    }
                    return send(client, lease, guarded.unguarded().ready(), unit, effect, keys, receiver);
                }
            }
            SQLException failure = failed(client, lease, entry, unit, start, e);
            if (watch != null) {
                watch.failed(failure);
            } else if (effect == Effect.READ) {
                client.triggered.queryFailed(lease, failure);
            }
            throw failure;
        } catch (Error e) {
            // Out of memory within a result, say, with the rest of it still on the wire.
            lease.abort();
            throw e;
        }
        if (trace.listening) {
            trace.finished(unit, start, null);
        }
        return outcome;
    }

    private long started(StatementCache.Entry entry, List<Unit> units) throws SQLException {
        long start = 0;
        try {
            for (Unit unit : units) {
                start = trace.started(unit);
            }
            return start;
        } catch (SQLException e) {
            entry.discard();
            throw e;
        }
    }

    /** Returns whether its first result is rows. */
    private static boolean execute(
            Client client, Lease lease, StatementCache.Entry entry, Unit unit, @Nullable KeyRequest keys)
            throws SQLException {
        return client.mostBytes == 0
                ? execute(entry, unit, keys)
                : Buffers.within(client.mostBytes, lease, () -> execute(entry, unit, null));
    }

    /** Takes a write's rows while it can still be cancelled; null if it gives none. */
    private static @Nullable Outcome spool(
            Client client, Lease lease, StatementCache.Entry entry, Unit unit, @Nullable KeyRequest keys)
            throws SQLException {
        Tap.Sending<Optional<Outcome>> work = () -> execute(client, lease, entry, unit, keys)
                ? Optional.of(SpooledRows.drain(entry.statement(), client, lease))
                : Optional.empty();
        Optional<Outcome> spooled = client.tap == null ? work.run() : client.tap.copying(entry.statement(), work);
        if (spooled.isPresent()) {
            entry.giveBack();
        }
        return spooled.orElse(null);
    }

    private static boolean execute(StatementCache.Entry entry, Unit unit, @Nullable KeyRequest keys)
            throws SQLException {
        Statement statement = entry.statement();
        if (entry.isQuery()) {
            ((PreparedStatement) statement).executeQuery();
            return true;
        }
        if (unit.slots() != null) {
            return ((PreparedStatement) statement).execute();
        }
        Guarded guarded = entry.guarded();
        if (guarded != null) {
            return statement.execute(guarded.sql());
        }
        return keys == null ? statement.execute(unit.sql()) : keys.execute(statement, unit.sql());
    }

    private SQLException failed(
            Client client, Lease lease, StatementCache.Entry entry, Unit unit, long start, Exception thrown) {
        SQLException e = lease.failed(checked(lease, thrown));
        if (thrown instanceof RuntimeException) {
            lease.abort();
        }
        SQLWarning notices = notices(lease, entry.statement());
        if (client.tap != null) {
            client.tap.failed(entry.statement(), unit, e);
        }
        entry.discard();
        notices = notices != null ? notices : client.procedures.warningsBeforeError(lease);
        if (Failures.state(e).equals("0A000") && String.valueOf(e.getMessage()).contains("cached plan")) {
            // DDL from outside. Other connections need not meet this too.
            client.executors.sources.schemaChanged();
        }
        e = client.borrower.explain(unit.share() == null ? e : unit.share().retell(e));
        SequenceUse sequences = client.past.sequences;
        e = sequences == null ? e : sequences.explain(e);
        if (notices != null) {
            e.addSuppressed(notices);
        }
        if (trace.listening) {
            trace.finished(unit, start, e);
        }
        return e;
    }

    /** What PostgreSQL has said before a failure, which goes along as a suppressed exception. MySQL would have to be asked. */
    static @Nullable SQLWarning notices(Lease lease, Statement statement) {
        try {
            return !lease.isBroken() && lease.vendor() == Vendor.POSTGRESQL ? statement.getWarnings() : null;
        } catch (SQLException closed) {
            return null;
        }
    }

    private static Outcome collect(
            Client client,
            Lease lease,
            StatementCache.Entry entry,
            Unit unit,
            boolean hasRows,
            Effect effect,
            @Nullable KeyRequest keys)
            throws SQLException {
        Statement statement = entry.statement();
        boolean reads = effect == Effect.READ || effect == Effect.LOCK;
        if (hasRows && reads) {
            return new Result(client, lease, entry, statement.getResultSet());
        }
        Delta delta = keys == null ? null : keys.delta();
        if (hasRows && delta != null && delta.suits(unit.sql())) {
            List<List<Cell>> rows;
            try (ResultSet changed = statement.getResultSet()) {
                rows = delta.read(changed);
            }
            entry.giveBack();
            return Done.of(rows.size(), new MemoryRows(delta.heads(), rows), null);
        }
        // A CALL, or several statements in one, has more results. H2 has neither.
        boolean single = reads || lease.link().dialect() == Dialect.H2;
        Results all = null;
        Outcome count = null;
        if (hasRows) {
            all = new Results(client, lease, entry);
            all.add(statement.getResultSet());
        } else {
            long rows = statement.getLargeUpdateCount();
            rows = client.tap == null ? rows : client.tap.counted(statement, unit, rows);
            count = Done.of(
                    rows,
                    keys != null && keys.delta() == null && !reads ? keys(statement) : null,
                    client.tap == null
                            ? unit.retell(statement.getWarnings(), statement)
                            : client.tap.warningsOfCount(statement, unit));
        }
        while (!single) {
            boolean moreRows = statement.getMoreResults(Statement.KEEP_CURRENT_RESULT);
            long rows = moreRows ? -1 : statement.getLargeUpdateCount();
            if (!moreRows && rows == -1) {
                break;
            }
            if (all == null) {
                all = new Results(client, lease, entry);
                all.add(Objects.requireNonNull(count));
            }
            if (moreRows) {
                all.add(statement.getResultSet());
            } else {
                all.add(new Outcome.Count(rows));
            }
        }
        if (all != null) {
            if (lease.link().dialect() == Dialect.MYSQL) {
                all.noteWarnings(unit);
            }
            return all;
        }
        entry.giveBack();
        return Objects.requireNonNull(count);
    }

    private static @Nullable MemoryRows keys(Statement statement) throws SQLException {
        try (ResultSet keys = statement.getGeneratedKeys()) {
            return keys == null ? null : MemoryRows.copyOf(keys);
        }
    }

    /** Runs what has been added to the entry's batch, and gives the entry back. */
    int[] sendBatch(Client client, Lease lease, StatementCache.Entry entry, List<Unit> units) throws SQLException {
        long start = trace.listening ? started(entry, units) : 0;
        SQLException failure = null;
        Triggered.Watch watch = null;
        try {
            String sql = units.get(0).slots() != null
                    ? units.get(0).sql()
                    : units.stream().map(Unit::sql).collect(Collectors.joining(";"));
            watch = client.triggered.watch(lease, sql);
            for (int i = 0; i < units.size(); i++) {
                if (i == 0 || !units.get(i).sql().equals(units.get(i - 1).sql())) {
                    lease.sending(units.get(i).sql(), Effect.WRITE, false);
                }
            }
            lease.begin(entry.statement());
            int[] counts;
            try {
                client.borrower.checkStop();
                counts = entry.statement().executeBatch();
            } finally {
                lease.end();
                client.activity.answered();
            }
            if (client.tap != null) {
                client.tap.batched(entry.statement());
            }
            if (watch != null) {
                watch.look(true);
            }
            entry.giveBack();
            return counts;
        } catch (SQLException | RuntimeException e) {
            failure = client.borrower.explain(lease.failed(checked(lease, e)));
            if (e instanceof RuntimeException) {
                lease.abort();
            }
            entry.discard();
            if (watch != null) {
                watch.failed(failure);
            }
            throw failure;
        } finally {
            for (int i = 0; trace.listening && i < units.size(); i++) {
                trace.finished(units.get(i), start, failure);
            }
        }
    }
}
