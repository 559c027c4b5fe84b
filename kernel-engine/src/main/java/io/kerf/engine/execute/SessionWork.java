package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.state.SessionUse;
import io.kerf.engine.execute.state.SessionUse.Trait;
import io.kerf.engine.execute.state.UserVariables;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.transaction.Transaction;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs a statement that has a {@link SessionUse}: readies its connection, and afterwards takes over what it has set. */
final class SessionWork {
    private final Client client;
    private final SessionUse use;

    SessionWork(Client client, SessionUse use) {
        this.client = client;
        this.use = use;
    }

    List<Outcome> run(List<Unit> units, Effect effect, Call call, long maxRows) throws SQLException {
        if (units.size() != 1) {
            if (!use.settings().isEmpty()
                    || !Set.of(Trait.LAST_INSERT_ID, Trait.CALLS_FUNCTIONS, Trait.COUNTS_WRITES)
                            .containsAll(use.traits())) {
                throw KerfException.refused(
                        "this statement across shards", "it uses its connection's session, and each shard has its own");
            }
            // The other steps of such a statement leave it alone.
            if (units.stream()
                    .anyMatch(unit -> unit.sql().toUpperCase(Locale.ROOT).contains("LAST_INSERT_ID"))) {
                client.lastInsertId = null;
            }
            return Units.all(client, units, effect, call, maxRows, 0);
        }
        Unit unit = units.get(0);
        admit(unit.source(), unit.sql());
        if (effect == Effect.DDL) {
            return SchemaChanges.run(client, units, call);
        }
        Effect real = inTransaction(effect);
        Lease lease = Leases.take(client, unit.source(), real);
        try {
            Outcome outcome = around(lease, unit.sql(), () -> Units.on(client, lease, unit, real, call, maxRows, 0));
            if (use.has(Trait.PREPARES)) {
                client.commit();
            }
            return List.of(outcome);
        } catch (SQLException e) {
            if (use.has(Trait.LEAVES_STATE)) {
                client.pins.failed(unit, e);
            }
            throw e;
        } finally {
            client.borrower.drop(lease);
        }
    }

    /** A transaction that then writes to another source needs no second phase. */
    private Effect inTransaction(Effect effect) {
        if (effect != Effect.WRITE || !use.has(Trait.WRITES_NO_DATA) || !client.inTransaction()) {
            return effect;
        }
        return use.has(Trait.NAMES_LOCKS) ? Effect.LOCK : Effect.READ;
    }

    /** For a query on one shard whose functions may write, and whose result may be large. */
    List<Outcome> spool(Read read, Call call) throws SQLException {
        Unit unit = read.units().get(0);
        Step<List<Outcome>> query = () -> {
            Lease lease = Leases.take(client, unit.source(), read.effect());
            try {
                return List.of(around(lease, unit.sql(), () -> new Reads(client, read, call).runOn(lease)));
            } finally {
                client.borrower.drop(lease);
            }
        };
        return client.dialect() == Dialect.MYSQL || client.inTransaction() ? query.run() : client.atomically(query);
    }

    /** Call this before the statement's lease is taken. */
    void admit(Source source, String sql) throws SQLException {
        Source home = client.executors.defaultSource;
        if (use.has(Trait.NAMES_LOCKS) && !source.isRemote() && source != client.primary(home)) {
            throw KerfException.refused(
                    "an advisory lock in a statement that runs on " + source,
                    "all such locks are kept on " + home + ". Take it in a statement of its own");
        }
        Transaction begun = client.begun();
        if (use.has(Trait.MAY_COMMIT) && begun != null && begun.writers().couldCommitAlone(source)) {
            throw KerfException.refused(
                    "this statement after writes to other data sources",
                    "Kerf cannot see through it, and if it committed, it would commit " + source
                            + " alone. Run it before those writes, or outside the transaction");
        }
        if (use.has(Trait.LEAVES_STATE)) {
            client.pins.keep(source).add(sql);
        }
        if (use.has(Trait.TAKES_LOCKS)) {
            client.pins.keep(source).addLocks(use.locks());
        }
    }

    /** Whether {@link #around} sees to all that the stored code of this text leaves. */
    static boolean followsCode(SessionUse use, String sql) {
        return use.has(Trait.LEAVES_STATE) ? Leftovers.runsCode(sql) : use.has(Trait.CALLS_FUNCTIONS);
    }

    Outcome around(Lease lease, String sql, Step<Outcome> statement) throws SQLException {
        Adoption adoption = new Adoption(client);
        client.past.queried();
        Set<String> names = new LinkedHashSet<>(use.settings().keySet());
        if (use.has(Trait.ASSIGNS_USER_VARIABLES)) {
            names.addAll(UserVariables.namedIn(sql));
        }
        adoption.announce(lease, names);

        boolean leaves = use.has(Trait.LEAVES_STATE);
        CodeEffects code = followsCode(use, sql) && !lease.source().isRemote()
                ? new CodeEffects(client, lease, sql, leaves)
                : null;
        String idBefore = use.has(Trait.LAST_INSERT_ID) || (code != null && code.readsInsertId())
                ? lendLastInsertId(lease)
                : null;
        Outcome outcome;
        lease.footprint().wantsUserLocks(use.locks());
        try {
            client.triggered.followed = code != null;
            outcome = statement.run();
        } catch (SQLException e) {
            followFailed(code, names, lease, e);
            throw e;
        } finally {
            client.triggered.followed = false;
            lease.footprint().wantsUserLocks(List.of());
        }
        try {
            if (use.has(Trait.COUNTS_FOUND_ROWS)) {
                client.foundRows = Long.valueOf(Sql.text(lease.connection(), "SELECT FOUND_ROWS()"));
            }
            if (code != null) {
                code.follow();
            }
            for (String name : names) {
                boolean local = use.settings().getOrDefault(name, false);
                if (!local || lease.inTransaction()) {
                    adoption.adopt(lease, name, false, local);
                }
            }
            if (idBefore != null) {
                String id = readLastInsertId(lease);
                client.lastInsertId = idBefore.equals(id) ? client.lastInsertId : id;
            }
            return outcome;
        } catch (SQLException e) {
            Units.close(List.of(outcome));
            throw client.failedLater(lease, e);
        }
    }

    private void followFailed(@Nullable CodeEffects code, Set<String> names, Lease lease, SQLException failure) {
        try {
            // PostgreSQL has undone what a failed transaction had set.
            boolean postgres = client.dialect() == Dialect.POSTGRESQL;
            if (lease.isBroken() || (postgres && client.inTransaction())) {
                return;
            }
            if (code != null) {
                code.follow();
            }
            // The others keep what was assigned before the error, as the first of too many rows for INTO.
            for (String name : postgres || lease.source().isRemote() ? Set.<String>of() : names) {
                String value = lease.link().variables().read(name);
                if (!value.equals(
                        Objects.requireNonNullElse(client.settings.variables().get(name), "NULL"))) {
                    new Adoption(client).adopt(lease, name, false, false);
                }
            }
        } catch (SQLException e) {
            failure.addSuppressed(lease.failed(e));
        }
    }

    /** Null if a remote does not know it, or has gone: the statement has succeeded all the same. */
    static @Nullable String readLastInsertId(Lease lease) throws SQLException {
        try {
            return Sql.text(lease.connection(), "SELECT CAST(LAST_INSERT_ID() AS CHAR)");
        } catch (SQLException e) {
            if (!lease.source().isRemote()) {
                throw e;
            }
            lease.failed(e);
            return null;
        }
    }

    private String lendLastInsertId(Lease lease) throws SQLException {
        String id = Objects.requireNonNullElse(client.lastInsertId, "0");
        try {
            Sql.run(lease.connection(), "SET last_insert_id = " + id);
            return id;
        } catch (SQLException e) {
            throw client.failedLater(lease, e);
        }
    }
}
