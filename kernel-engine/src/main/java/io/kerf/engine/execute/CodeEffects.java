package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.state.UserVariables;
import io.kerf.engine.execute.state.VariableKind;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.Link;
import io.kerf.engine.source.Setters;
import io.kerf.engine.source.Settings;
import io.kerf.engine.source.StoredCode;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.transaction.Transaction;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Makes what one call of stored code leaves on its connection the caller's: settings, user variables and a transaction. */
final class CodeEffects {
    private final Client client;
    private final Lease lease;
    private final StoredCode.Reach reach;
    private final Map<String, String> before;
    private final boolean procedure;

    /**
     * Call this before the statement is sent.
     *
     * @param procedure whether it may be more than a call of functions
     */
    CodeEffects(Client client, Lease lease, String sql, boolean procedure) throws SQLException {
        this.client = client;
        this.lease = lease;
        this.procedure = procedure;
        String text = client.pins.code(lease.source(), sql);
        try {
            reach = lease.link().storedCode().reach(text);
            if (client.past.mayHaveDrawn(lease) || StoredCode.mayDraw(reach.text())) {
                client.past.reaches(lease, code -> procedure ? code.ofBlock(text) : code.of(text, false));
            }
            if (reach.defers() && client.begun() != null) {
                client.indirect.defer(lease.source(), lease.link().setters().of(text, true));
            }
            Set<String> names = new LinkedHashSet<>(reach.settings());
            if (!names.isEmpty() && client.dialect() == Dialect.POSTGRESQL) {
                // RESET ALL does not name the custom ones.
                names.addAll(client.settings.variables().names());
            }
            before = names.isEmpty() ? Map.of() : Settings.read(lease.link(), names);
        } catch (SQLException e) {
            throw client.failedLater(lease, e);
        }
        client.triggered.check(reach.text());
        // The statement's own text counts only if it has a variable: its literals may say anything.
        client.triggered.checkCharset(reach.text().substring(text.contains("@@") ? 0 : text.length()));
        if (client.wasInTransaction
                && client.dialect() == Dialect.MYSQL
                && reach.text().contains("@@")) {
            showTransaction(Objects.requireNonNull(client.begun()));
        }
        if (StoredCode.notifies(reach.text())) {
            lease.mayNotify();
        }
        if (reach.isPartlyUnreadable() && client.dialect() == Dialect.MYSQL) {
            client.pins.keepLoosely(lease);
        }
        if (procedure || Leftovers.mayLeave(reach, client.dialect())) {
            client.pins.keepBriefly(lease.source()).addCode(reach, procedure);
        }
    }

    /**
     * A source's part of a transaction is a connection without auto-commit, which begins only with its first table. Code
     * that took itself to be outside a transaction would commit the caller's.
     */
    private void showTransaction(Transaction transaction) throws SQLException {
        try {
            Connection connection = lease.connection();
            if (client.autoCommit() && Setters.reads(reach.text(), "autocommit") && !connection.getAutoCommit()) {
                throw KerfException.refused(
                        "code that reads @@autocommit after BEGIN",
                        "it would see 0. Use @@in_transaction, or SET autocommit = 0");
            }
            if (!client.syntax().mariaDb()
                    || !Setters.reads(reach.text(), "in_transaction")
                    || Sql.text(connection, "SELECT @@in_transaction").equals("1")) {
                return;
            }
            // Both would end with the start.
            if (transaction.hasSavepoints()
                    || Objects.requireNonNull(client.running).executor().holdsTableLocks()) {
                throw KerfException.refused(
                        "code that reads @@in_transaction here",
                        "the transaction has not used " + lease.source() + " yet. Read one of its tables first");
            }
            Sql.run(connection, "START TRANSACTION");
        } catch (SQLException e) {
            throw e instanceof KerfException ? e : client.failedLater(lease, e);
        }
    }

    boolean readsInsertId() throws SQLException {
        return client.dialect() == Dialect.MYSQL
                && reach.text().toLowerCase(Locale.ROOT).contains("last_insert_id");
    }

    /** Also after a failure, which in MySQL undoes none of it. */
    void follow() throws SQLException {
        Link link = lease.link();
        Dialect dialect = link.dialect();
        Adoption adoption = new Adoption(client);
        boolean lists = dialect != Dialect.POSTGRESQL
                && (reach.isPartlyUnreadable() || reach.text().indexOf('@') >= 0 || procedure);
        if (lists || !before.isEmpty()) {
            client.past.beforeLook(lease, true);
        }
        if (!before.isEmpty()) {
            for (var now : Settings.read(link, before.keySet()).entrySet()) {
                String old = before.get(now.getKey());
                if (old != null && !old.equals(now.getValue())) {
                    take(adoption, now.getKey(), old);
                }
            }
        }
        if (lists) {
            List<String> listed = Settings.userVariables(lease.connection(), client.syntax());
            Set<String> names = new LinkedHashSet<>(listed.isEmpty() ? UserVariables.namedIn(reach.text()) : listed);
            // H2 does not list one that has become null.
            client.settings.variables().names().stream()
                    .filter(name -> name.startsWith("@"))
                    .forEach(names::add);
            for (String name : names) {
                link.variables().mayHaveChanged(name, "NULL");
                adoption.adopt(lease, name, false, false);
            }
        }
        if (procedure
                && client.syntax().mariaDb()
                && client.begun() == null
                && !client.executors.sources.isDirect()
                && Sql.text(lease.connection(), "SELECT @@in_transaction").equals("1")) {
            client.borrower.drop(client.transaction().join(lease.source(), Effect.WRITE));
        }
    }

    private void take(Adoption adoption, String name, String old) throws SQLException {
        Dialect dialect = client.dialect();
        if (!VariableKind.isCarried(name, dialect)) {
            client.pins.keep(lease.source()).addUnknown();
            adoption.adoptMode(lease, name);
        } else if (VariableKind.carriedAs(name, dialect).contains(name)) {
            lease.link().variables().mayHaveChanged(name, old);
            // Only the end of the transaction shows whether it was SET LOCAL.
            boolean local = dialect == Dialect.POSTGRESQL && lease.inTransaction();
            adoption.adopt(lease, name, false, local);
            if (local) {
                client.pins
                        .keepBriefly(lease.source())
                        .undecided
                        .computeIfAbsent(name, first -> new HashSet<>())
                        .add(lease.link().variables().read(name));
            }
        }
    }

    /** Call this after the transaction in which code has made these settings. */
    static void settle(Client client, Lease lease, Map<String, Set<String>> undecided) throws SQLException {
        Map<String, Set<String>> made = new LinkedHashMap<>(undecided);
        undecided.clear();
        for (var now : Settings.read(lease.link(), made.keySet()).entrySet()) {
            lease.link().variables().mayHaveChanged(now.getKey(), now.getValue());
            if (made.getOrDefault(now.getKey(), Set.of()).contains(now.getValue())) {
                new Adoption(client).adopt(lease, now.getKey(), false, false);
            }
        }
    }

    /** Code has computed the names of custom settings, and PostgreSQL lists none. So they are fetched when asked for. */
    static void fetch(Client client, Lease lease, String sql) throws SQLException {
        Set<String> names = new HashSet<>(Settings.askedIn(sql));
        names.removeAll(client.settings.variables().names());
        if (names.isEmpty() || lease.isBroken()) {
            return;
        }
        for (var now : Settings.read(lease.link(), names).entrySet()) {
            if (Settings.isSet(now.getValue())) {
                lease.link().variables().mayHaveChanged(now.getKey(), "");
                new Adoption(client).adopt(lease, now.getKey(), false, lease.inTransaction());
            }
        }
    }
}
