package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.state.SessionUse;
import io.kerf.engine.execute.state.SessionUse.Trait;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.Setters;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.StoredCode;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Lets a client keep the state that code leaves which its statement does not call itself: that of a view, a policy, a
 * trigger or a default. The variables that a write sets at once are left to {@link Triggered}.
 */
final class IndirectCode {
    private final Client client;
    /** The writes of the transaction whose deferred triggers may set variables. */
    private final Map<Source, Set<String>> deferred = new LinkedHashMap<>();

    private boolean following;

    IndirectCode(Client client) {
        this.client = client;
    }

    /** While this holds, a statement has one connection to each source, and takes all its rows off it. */
    boolean isFollowing() {
        return following;
    }

    /** Runs a step that sends these units. */
    List<Outcome> around(List<Unit> units, Effect effect, Step<List<Outcome>> statement) throws SQLException {
        for (int i = 0; i < units.size(); i++) {
            if (isReachedBy(units.get(i), effect, units.size() == 1)) {
                return follow(units, effect, statement);
            }
        }
        return statement.run();
    }

    /**
     * Whether it must run through {@link #follow}.
     *
     * @param alone whether it is the only unit of its step
     */
    boolean isReachedBy(Unit unit, Effect effect, boolean alone) throws SQLException {
        if (following || client.peeking || client.dialect() == Dialect.H2) {
            return false;
        }
        SessionUse use = client.use;
        if (use != null && use.has(Trait.RECALLS_STATEMENT)) {
            return false;
        }
        Setters.Sets sets = of(unit, effect);
        return sets.concernsSession()
                && !(use != null && alone && SessionWork.followsCode(use, unit.sql()))
                && (sets.leaves() != Setters.Leaves.NOTHING || sets.deferred() || isWatched(unit, effect));
    }

    /** The sender cannot look after a query, whose rows may still be on their way. */
    private static boolean isWatched(Unit unit, Effect effect) {
        return effect != Effect.WRITE || StatementKinds.isQuery(unit.sql());
    }

    private Setters.Sets of(Unit unit, Effect effect) throws SQLException {
        Source source = client.primary(unit.source());
        String sql = client.pins.code(source, unit.sql());
        if (source.isRemote() || (effect == Effect.DDL && !StatementKinds.runsCode(sql))) {
            return Setters.Sets.NOTHING;
        }
        Setters setters = client.hasUncommittedDdl() ? null : client.executors.sources.freshSetters(source);
        if (setters == null) {
            // To ask the catalog would take a snapshot too early, or clear warnings that such a query leaves alone.
            if ((client.dialect() == Dialect.POSTGRESQL && StatementKinds.precedesSnapshot(sql))
                    || (effect == Effect.READ && !StatementKinds.mayReadTables(sql))) {
                return Setters.Sets.NOTHING;
            }
            setters = read(source);
        }
        Setters.Sets sets = setters.of(sql, effect.writes());
        if (sets.namesLocks() && !client.executors.options.shardLocks()) {
            requireHome(
                    source,
                    "uses an advisory lock",
                    "If only code on one source must be excluded, set props.shard-locks: true");
        }
        return sets;
    }

    private Setters read(Source source) throws SQLException {
        Lease lease;
        try {
            lease = Leases.aside(client, source);
        } catch (SQLException e) {
            throw client.inTransaction() ? Leases.notTaken(client, e) : e;
        }
        try {
            return lease.link().setters();
        } catch (SQLException e) {
            throw client.borrower.explain(client.failedLater(lease, e));
        } finally {
            client.borrower.drop(lease);
        }
    }

    List<Outcome> follow(List<Unit> units, Effect effect, Step<List<Outcome>> statement) throws SQLException {
        Map<Source, Set<String>> watched = new LinkedHashMap<>();
        // In the order of the sources, so that statements cannot deadlock each other.
        for (Unit unit : units.stream()
                .sorted(Comparator.comparingInt(one -> one.source().index()))
                .toList()) {
            Setters.Sets sets = of(unit, effect);
            Source source = client.primary(unit.source());
            if (!sets.names().isEmpty() && client.inTransaction() && StatementKinds.holdsCursor(unit.sql())) {
                throw KerfException.refused(
                        "a cursor WITH HOLD over code that changes settings, within a transaction",
                        "that code would run during the commit. Declare it outside the transaction");
            }
            if (sets.leaves() != Setters.Leaves.NOTHING) {
                keep(source, sets);
            }
            defer(source, sets);
            if (sets.concernsSession() && isWatched(unit, effect)) {
                watched.computeIfAbsent(source, first -> new LinkedHashSet<>()).add(sets.code());
            }
        }
        following = true;
        client.triggered.watchedWhole = !watched.isEmpty();
        try {
            return watching(watched, () -> withWarnings(statement.run(), units));
        } finally {
            following = false;
            client.triggered.watchedWhole = false;
            if (client.begun() == null) {
                deferred.clear();
            }
        }
    }

    /** MySQL's are gone once Kerf has looked. */
    private List<Outcome> withWarnings(List<Outcome> outcomes, List<Unit> units) throws SQLException {
        for (int i = 0; client.dialect() == Dialect.MYSQL && i < outcomes.size(); i++) {
            if (outcomes.get(i) instanceof Held held) {
                held.noteWarnings(units.get(i));
            }
        }
        return outcomes;
    }

    private void keep(Source source, Setters.Sets sets) throws SQLException {
        if (sets.leaves() == Setters.Leaves.LOCK_OR_TABLE) {
            requireHome(
                    source,
                    "keeps or frees an advisory lock, or leaves a temporary table,",
                    "Do that in a statement of its own");
        }
        client.pins.keepBriefly(source).addCode(new StoredCode.Reach(sets.code(), Set.of(), false), false);
    }

    private void requireHome(Source source, String deed, String remedy) throws SQLException {
        Source home = client.executors.defaultSource;
        if (source != client.primary(home)) {
            throw KerfException.refused(
                    "a view, policy or trigger that " + deed + " on " + source,
                    "Kerf keeps those on " + home + ". " + remedy);
        }
    }

    /** The transaction has run this code, some of which may wait for its commit. */
    void defer(Source source, Setters.Sets sets) {
        if (sets.deferred()) {
            deferred.computeIfAbsent(source, first -> new LinkedHashSet<>()).add(sets.code());
        }
    }

    boolean hasDeferred() {
        return !deferred.isEmpty();
    }

    /** Runs a SET CONSTRAINTS, which may fire the transaction's deferred triggers. */
    void setConstraints(String sql) throws SQLException {
        watching(deferred, () -> {
            client.transaction().runEverywhere(sql, true);
            return List.of();
        });
        client.triggered.settle();
    }

    void transactionEnded() {
        deferred.clear();
    }

    private List<Outcome> watching(Map<Source, Set<String>> code, Step<List<Outcome>> statement) throws SQLException {
        List<Lease> leases = new ArrayList<>();
        List<Triggered.Watch> watches = new ArrayList<>();
        Lease at = null;
        List<Outcome> outcomes = List.of();
        try {
            for (var each : code.entrySet()) {
                Lease lease = client.inTransaction()
                        ? Leases.take(client, each.getKey(), Effect.READ)
                        : Leases.aside(client, each.getKey());
                leases.add(lease);
                at = lease;
                lease.needReset();
                watches.add(client.triggered.watchWhole(
                        lease, lease.link().setters().ofCode(String.join("", each.getValue()))));
                at = null;
            }
            try {
                outcomes = statement.run();
            } catch (SQLException e) {
                watches.forEach(watch -> watch.failed(e));
                throw e;
            }
            for (int i = 0; i < watches.size(); i++) {
                at = leases.get(i);
                watches.get(i).lookAfterWhole();
            }
            return outcomes;
        } catch (SQLException e) {
            Units.close(outcomes);
            throw at == null || e instanceof KerfException ? e : client.borrower.explain(client.failedLater(at, e));
        } finally {
            leases.forEach(client.borrower::drop);
        }
    }
}
