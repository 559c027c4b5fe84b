package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.state.SessionUse;
import io.kerf.engine.execute.state.VariableKind;
import io.kerf.engine.source.H2Changes;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.Link;
import io.kerf.engine.source.Setters;
import io.kerf.engine.source.Setters.Scope;
import io.kerf.engine.source.Settings;
import io.kerf.engine.source.Signer;
import io.kerf.engine.source.StoredCode;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.source.variables.SessionVariables;
import io.kerf.engine.transaction.ClientSettings;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Makes the variables that triggers and functions set during a statement the client's. Where several shards have set one, the
 * value that one database would have is not known, and reading it is refused until it is set again.
 */
final class Triggered {
    /** What one unit has left in a variable. */
    private record Seen(
            Watch by, String before, String value, Scope scope, UnaryOperator<ClientSettings.State> change) {}

    private final Client client;
    /** Of the running statement, whose units may run on any thread. */
    private final Map<String, List<Seen>> seen = new LinkedHashMap<>();

    private final Set<String> unknown = new HashSet<>();

    /** Whether {@link CodeEffects} sees to the running statement. */
    boolean followed;
    /** Whether {@link IndirectCode} looks when all its units are over. */
    boolean watchedWhole;

    Triggered(Client client) {
        this.client = client;
    }

    /** Call this before a write is sent. Null if it can set nothing. */
    @Nullable
    Watch watch(Lease lease, String sql) throws SQLException {
        SessionUse use = client.use;
        if (followed || lease.source().isRemote() || (use != null && use.has(SessionUse.Trait.RECALLS_STATEMENT))) {
            return null;
        }
        Link link = lease.link();
        if (link.dialect() == Dialect.H2) {
            client.past.sending(lease, sql, Effect.WRITE);
            // Its triggers cannot be read. Without an earlier draw, asking is an error rather than a stale value.
            if (client.past.sequences != null) {
                client.past.mayDrawAny(lease);
            }
            return new Watch(lease, sql, Setters.Sets.NOTHING);
        }
        // A query before PostgreSQL's LOCK would take the transaction's snapshot too early.
        if (link.dialect() == Dialect.POSTGRESQL
                && (sql.regionMatches(true, 0, "LOCK", 0, 4)
                        || (use != null && use.has(SessionUse.Trait.LEAVES_STATE)))) {
            return null;
        }
        Setters setters = link.setters();
        Setters.Sets sets = watchedWhole ? Setters.Sets.NOTHING : setters.of(sql, true);
        ready(lease, sets);
        if (setters.draws() || client.past.mayHaveDrawn(lease)) {
            client.past.reaches(lease, code -> code.of(sql, true));
        }
        Signer signer = client.borrower.signer;
        if (signer != null && signer.isWanted() && StoredCode.notifies(sql)) {
            lease.sign();
        }
        return sets.names().isEmpty() ? null : new Watch(lease, sql, sets);
    }

    /** Call this before any unit that runs this code is sent on the lease. */
    Watch watchWhole(Lease lease, Setters.Sets sets) throws SQLException {
        if (sets.readsInsertId()) {
            client.past.checkLastInsertId();
        }
        ready(lease, sets);
        return new Watch(lease, "", sets);
    }

    /** H2 has told that a query has changed its session, as a view may. */
    void changedByQuery(Lease lease) throws SQLException {
        if (client.use == null && !followed) {
            new Watch(lease, "", Setters.Sets.NOTHING).read(false);
        }
    }

    /** An H2 server does not tell what a statement has changed before it failed. */
    void queryFailed(Lease lease, Exception failure) {
        try {
            if (client.dialect() == Dialect.H2 && !lease.isBroken()) {
                changedByQuery(lease);
            }
        } catch (SQLException e) {
            failure.addSuppressed(lease.failed(e));
        }
    }

    private void ready(Lease lease, Setters.Sets sets) throws SQLException {
        if (sets.readsCharset()) {
            checkCharset(sets.code());
        }
        if (sets.notifies()) {
            lease.mayNotify();
        }
        if (sets.readsInsertId() && client.lastInsertId != null) {
            Sql.run(lease.connection(), "SET last_insert_id = " + client.lastInsertId);
        }
    }

    /** One unit's part. */
    final class Watch {
        private final Lease lease;
        private final String sql;
        private final Map<String, Scope> names;
        private final String code;
        private final boolean readsInsertId;
        private final boolean deferred;
        private final int version;
        /** Whether the connection still has what the unit before has left. */
        private final boolean continues;

        private Map<String, String> before = Map.of();

        private Watch(Lease lease, String sql, Setters.Sets sets) throws SQLException {
            this.lease = lease;
            this.sql = sql;
            this.names = sets.names();
            this.code = sets.code();
            this.deferred = sets.deferred();
            this.readsInsertId = sets.readsInsertId();
            Link link = lease.link();
            version = link.stateVersion();
            continues = !link.variables().isApplied();
            if (names.containsKey(Setters.ANY)) {
                client.pins.keepLoosely(lease);
            }
            for (String name : names.keySet()) {
                if (!name.equals(Setters.ANY) && VariableKind.isCarried(name, link.dialect())) {
                    before = new LinkedHashMap<>(before);
                    before.put(name, link.variables().mayChange(name));
                }
            }
        }

        private boolean isBlind() {
            return code.isEmpty() || names.containsKey(Setters.ANY);
        }

        /** @param touched false if the unit has met no row */
        void look(boolean touched) throws SQLException {
            if (!names.isEmpty() || lease.link().stateVersion() != version) {
                // A deferred trigger has yet to run.
                read(touched && !deferred);
            }
        }

        void lookAfterWhole() throws SQLException {
            look(false);
            // A view may give it a value, which a routine would have put back.
            if (readsInsertId && client.lastInsertId != null) {
                client.lastInsertId = SessionWork.readLastInsertId(lease);
            }
        }

        private void read(boolean touched) throws SQLException {
            Link link = lease.link();
            Map<String, String> olds = new LinkedHashMap<>(before);
            client.past.beforeLook(lease, isBlind());
            if (isBlind()) {
                Set<String> all = new HashSet<>(Settings.userVariables(link.connection(), client.syntax()));
                // H2 does not list one that has become null.
                all.addAll(client.settings.variables().names());
                all.removeIf(name -> !name.startsWith("@"));
                for (String name : all) {
                    link.variables().mayHaveChanged(name, "NULL");
                    olds.putIfAbsent(
                            name,
                            Objects.requireNonNullElse(
                                    client.settings.variables().get(name), "NULL"));
                }
            }
            H2Changes changes = link.h2Changes();
            if (changes != null) {
                readH2(changes, olds);
            }
            Adoption adoption = new Adoption(client);
            for (var old : olds.entrySet()) {
                String name = old.getKey();
                String value = link.variables().read(name);
                if (touched || !value.equals(old.getValue())) {
                    Scope scope = lease.inTransaction() ? names.getOrDefault(name, Scope.SESSION) : Scope.SESSION;
                    add(name, new Seen(this, old.getValue(), value, scope, adoption.change(lease, name, value, false)));
                }
            }
        }

        /** Java code may also change settings, and make temporary tables. */
        private void readH2(H2Changes changes, Map<String, String> olds) throws SQLException {
            SessionVariables own = client.settings.variables();
            for (var setting : changes.originals().entrySet()) {
                String name = setting.getKey();
                if (own.get(name) != null || changes.changed().contains(name)) {
                    lease.link().variables().mayHaveChanged(name, setting.getValue());
                    olds.put(name, Objects.requireNonNullElse(own.get(name), setting.getValue()));
                }
            }
            if (changes.hasTables()) {
                client.pins.keepBriefly(lease).addCode(new StoredCode.Reach("", Set.of(), true), false);
            }
        }

        /** A failure undoes no variable, but in PostgreSQL. */
        void failed(Exception failure) {
            try {
                if (client.dialect() == Dialect.H2 && !lease.isBroken()) {
                    read(false);
                } else if (client.dialect() == Dialect.MYSQL && !lease.isBroken()) {
                    look(false);
                }
            } catch (SQLException e) {
                failure.addSuppressed(lease.failed(e));
            }
        }
    }

    private synchronized void add(String name, Seen latest) {
        List<Seen> all = seen.computeIfAbsent(name, first -> new ArrayList<>());
        Seen last = all.isEmpty() ? null : all.get(all.size() - 1);
        // The entries of a batch, on one table.
        if (last != null
                && latest.by.continues
                && last.by.lease == latest.by.lease
                && last.by.sql.equals(latest.by.sql)) {
            all.set(all.size() - 1, new Seen(latest.by, last.before, latest.value, latest.scope, latest.change));
        } else {
            all.add(latest);
        }
    }

    /** The statement has failed or is rolled back. */
    void undone() {
        if (!seen.isEmpty() && client.executors.sources.knownDialect() == Dialect.POSTGRESQL) {
            seen.clear();
        }
    }

    /** Call this when a statement is over. */
    void settle() {
        if (!seen.isEmpty()) {
            seen.forEach(this::settle);
            seen.clear();
        }
    }

    private void settle(String name, List<Seen> all) {
        Seen last = all.get(all.size() - 1);
        boolean local = last.scope != Scope.SESSION;
        if (all.stream().allMatch(one -> one.value.equals(one.before))
                || (last.scope == Scope.TRANSACTION && client.begun() == null)) {
            return;
        }
        boolean builds = all.stream().anyMatch(one -> one.by.isBlind() || Setters.reads(one.by.code, name));
        boolean agree = all.stream().allMatch(one -> one.value.equals(last.value));
        if (!local || client.begun() != null) {
            client.settings.change(last.change, local);
        }
        if (last.scope == Scope.EITHER || (builds ? all.size() > 1 : !agree)) {
            unknown.add(name);
            if (last.scope == Scope.TRANSACTION) {
                client.onTransactionEnd(() -> unknown.remove(name));
            }
        } else if (!builds) {
            unknown.remove(name);
        }
    }

    boolean hasUnknown() {
        return !unknown.isEmpty();
    }

    /** Refuses a text that reads a variable whose value is not known. */
    void check(@Nullable String text) throws KerfException {
        for (String name : unknown) {
            if (text != null && Setters.reads(text, name)) {
                throw KerfException.refused(
                        "reading " + name,
                        "a trigger or a function has set it on several shards, each by its own rows."
                                + " Set it anew, or write to one shard at a time");
            }
        }
    }

    /** Refuses code that would take its connection's character set for the client's. */
    void checkCharset(String code) throws KerfException {
        if (client.tap != null) {
            client.tap.checkCode(code);
        }
    }

    /** The client's statement, or code that it has called, may have given a variable this value. */
    void assigned(String name, String value) {
        if (unknown.contains(name)
                && (!value.equals(client.settings.variables().get(name))
                        || String.valueOf(client.statement())
                                .toLowerCase(Locale.ROOT)
                                .contains(name))) {
            unknown.remove(name);
        }
    }

    void allReset() {
        unknown.clear();
    }
}
