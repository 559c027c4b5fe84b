package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.result.Vendor;
import io.kerf.engine.source.Failures;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.driver.StatementCache;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.unit.Share;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the units of one statement. */
final class Units {
    private static final Logger LOG = LoggerFactory.getLogger(Units.class);

    private static final int FIRST_FETCH = 16;

    private Units() {}

    static Outcome one(Client client, Unit unit, Effect effect, Call call, long maxRows, int fetchSize)
            throws SQLException {
        Call.Locking locking = call.locking();
        if (locking != null && effect == Effect.READ) {
            return one(client, locking.apply(unit), Effect.LOCK, call, maxRows, fetchSize);
        }
        if (effect == Effect.WRITE
                && client.dialect() == Dialect.POSTGRESQL
                && !client.inTransaction()
                && spools(unit, effect, call)) {
            // Its driver fetches in parts only within a transaction.
            return client.atomically(() -> one(client, unit, effect, call, maxRows, fetchSize));
        }
        Lease lease = Leases.take(client, unit.source(), effect);
        try {
            return on(client, lease, unit, effect, call, maxRows, fetchSize);
        } finally {
            client.borrower.drop(lease);
        }
    }

    static Outcome on(Client client, Lease lease, Unit unit, Effect effect, Call call, long maxRows, int fetchSize)
            throws SQLException {
        client.activity.sending(1);
        unit = call.numbered(unit, effect);
        int size = fetchSize == 0 ? 0 : fetchSize(client, effect, fetchSize);
        if (spools(unit, effect, call)) {
            size = spoolingSize(lease);
            unit = client.tap == null ? unit : client.tap.toCopy(unit);
        }
        StatementCache.Entry entry = ready(client, lease, unit, effect, call, maxRows, size);
        Outcome outcome;
        try {
            outcome = send(client, lease, entry, unit, effect, call, size);
        } catch (SQLException e) {
            throw sendFailed(client, lease, effect, e);
        }
        if (outcome instanceof Held held) {
            client.results.opened(held);
            if (size != 0 && client.dialect() == Dialect.MYSQL && held instanceof Result result) {
                result.streamFor(call);
            }
        }
        return outcome;
    }

    private static Outcome send(
            Client client, Lease lease, StatementCache.Entry entry, Unit unit, Effect effect, Call call, int fetchSize)
            throws SQLException {
        Sender sender = client.executors.sender;
        try {
            return sender.send(client, lease, entry, unit, effect, call.keys());
        } catch (SQLException e) {
            if (!call.isAmongRows() || lease.isBroken()) {
                throw e;
            }
            return LoneRow.retry(e, unit, lease.link(), call.text().syntax(), again -> {
                StatementCache.Entry next = sender.ready(lease, again, call.parameters(), call.keys(), 0, fetchSize);
                return sender.send(client, lease, next, again, effect, call.keys());
            });
        }
    }

    private static StatementCache.Entry ready(
            Client client, Lease lease, Unit unit, Effect effect, Call call, long maxRows, int fetchSize)
            throws SQLException {
        try {
            if (client.isAtomic() && effect.writes()) {
                client.guard(unit.source());
            }
            return client.executors.sender.ready(
                    lease, unit, effect, call.parameters(), call.keys(), maxRows, fetchSize);
        } catch (SQLException e) {
            throw lease.isBroken() ? client.failed(client.borrower.explain(e)) : e;
        }
    }

    private static SQLException sendFailed(Client client, Lease lease, Effect effect, SQLException e) {
        if (lease.isBroken() && effect.writes() && !lease.inTransaction()) {
            return Failures.outcomeUnknown("the statement was sent, but " + lease.source() + " has not answered", e);
        }
        return client.failed(e);
    }

    /** A write's errors must all be known when it returns, and a commit would close a cursor. */
    private static int fetchSize(Client client, Effect effect, int wanted) {
        return effect.writes() || client.commitsAtOnce() || client.indirect.isFollowing() ? 0 : wanted;
    }

    /** Whether a write may give more rows than its text has, to a client that must get them in constant memory. */
    private static boolean spools(Unit unit, Effect effect, Call call) {
        if (effect != Effect.WRITE || !call.streaming()) {
            return false;
        }
        Syntax syntax = call.text().syntax();
        Scanner token = new Scanner(unit.sql(), syntax);
        if (token.is("CALL") || token.is("EXECUTE") || token.is("BEGIN")) {
            return syntax.dialect() == Dialect.MYSQL;
        }
        boolean listsRows = token.is("INSERT") || token.is("REPLACE");
        for (; !token.atEnd() && !token.is("RETURNING"); token.next()) {
            listsRows &= !token.is("SELECT") && !token.is("WITH");
            if (listsRows && token.is("VALUES")) {
                return false;
            }
        }
        return !token.atEnd();
    }

    private static int spoolingSize(Lease lease) throws SQLException {
        Vendor vendor = lease.vendor();
        // With more than one row, MariaDB's driver would read on to a later result's error, and drop the earlier ones.
        return vendor == Vendor.POSTGRESQL ? FIRST_FETCH : vendor == Vendor.CONNECTOR_J ? Integer.MIN_VALUE : 1;
    }

    static List<Outcome> all(Client client, List<Unit> units, Effect effect, Call call, long maxRows, int fetchSize)
            throws SQLException {
        if (units.size() < 2) {
            return units.isEmpty() ? List.of() : List.of(one(client, units.get(0), effect, call, maxRows, fetchSize));
        }
        Call.Locking locking = call.locking();
        if (locking != null && effect == Effect.READ) {
            List<Unit> locks = new ArrayList<>(units.size());
            for (Unit unit : units) {
                locks.add(locking.apply(unit));
            }
            return scatter(client, locks, Effect.LOCK, call, 0);
        }
        if (effect.writes()) {
            return client.atomically(() -> scatter(client, units, effect, call, 0));
        }
        return scatter(client, units, effect, call, fetchSize(client, effect, fetchSize));
    }

    private static List<Outcome> scatter(Client client, List<Unit> units, Effect effect, Call call, int fetchSize)
            throws SQLException {
        Sender sender = client.executors.sender;
        boolean sharesStreams = fetchSize == 0 || client.dialect() != Dialect.MYSQL;
        Parameters parameters = call.parameters();
        Job job = (lease, planned, last) -> {
            Share share = planned.share();
            Unit unit = share != null && !share.tellsKey() && lease.isOfSecondPool()
                    ? planned.marked(share.mark())
                    : planned;
            // A MySQL connection streams one result at a time.
            int size = spools(unit, effect, call) ? spoolingSize(lease) : sharesStreams || last ? fetchSize : 0;
            StatementCache.Entry entry = sender.ready(lease, unit, effect, parameters, call.keys(), 0, size);
            Outcome outcome = send(client, lease, entry, unit, effect, call, size);
            if (size != 0 && !sharesStreams && outcome instanceof Result result) {
                result.streamFor(call);
            }
            return outcome;
        };
        List<Unit> numbered = effect == Effect.WRITE
                ? units.stream().map(unit -> call.numbered(unit, effect)).toList()
                : units;
        return units.get(0).share() == null
                ? each(client, numbered, effect, job)
                : new EarliestError(job).run(client, numbered);
    }

    /** Sends one unit, on whichever thread. */
    interface Job {
        /** With {@code last}, no other unit follows on this lease. */
        Outcome send(Lease lease, Unit unit, boolean last) throws SQLException;
    }

    /** The outcomes are in the units' order; after a failure none stays open. */
    static List<Outcome> each(Client client, List<Unit> units, Effect effect, Job job) throws SQLException {
        if (units.size() == 1) {
            Lease lease = Leases.take(client, units.get(0).source(), effect);
            try {
                return alone(client, lease, units.get(0), effect, job);
            } finally {
                client.borrower.drop(lease);
            }
        }
        @Nullable Outcome[] outcomes = new Outcome[units.size()];
        try (Lanes lanes = Lanes.open(client, units, effect, client.executors.options.maxConnectionsPerQuery())) {
            SQLException failure = lanes.run(Lanes.Policy.of(effect), (lease, positions) -> {
                for (int i = 0; i < positions.length; i++) {
                    Unit unit = units.get(positions[i]);
                    boolean last = i == positions.length - 1;
                    outcomes[positions[i]] = job.send(lease, unit, last);
                    if (!last && client.dialect() == Dialect.MYSQL && outcomes[positions[i]] instanceof Held held) {
                        noteWarnings(held, unit);
                    }
                }
            });
            List<Outcome> done = adopt(client, outcomes);
            if (failure != null) {
                close(done);
                throw client.failed(failure);
            }
            return done;
        }
    }

    static void noteWarnings(Held held, Unit unit) throws SQLException {
        try {
            held.noteWarnings(unit);
        } catch (SQLException e) {
            throw held.lease.failed(e);
        }
    }

    static List<Outcome> alone(Client client, Lease lease, Unit unit, Effect effect, Job job) throws SQLException {
        client.activity.sending(1);
        try {
            return adopt(client, new Outcome[] {job.send(lease, unit, true)});
        } catch (SQLException e) {
            throw sendFailed(client, lease, effect, e);
        }
    }

    /** Makes the open ones the client's, each with a use of its lease. */
    static List<Outcome> adopt(Client client, @Nullable Outcome[] outcomes) {
        List<Outcome> done = new ArrayList<>(outcomes.length);
        for (Outcome outcome : outcomes) {
            if (outcome instanceof Held held) {
                client.results.opened(held);
            }
            if (outcome != null) {
                done.add(outcome);
            }
        }
        return done;
    }

    static void close(List<Outcome> outcomes) {
        for (Outcome outcome : outcomes) {
            if (outcome instanceof Held held) {
                held.close();
            } else if (outcome instanceof SpooledRows copy) {
                copy.close();
            }
        }
    }

    static void cancelQuietly(Statement statement) {
        try {
            statement.cancel();
        } catch (SQLException e) {
            LOG.debug("A cancel failed", e);
        }
    }
}
