package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.api.sql.Control;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.Characteristics;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.transaction.Transaction;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLSyntaxErrorException;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Runs the statements about a client's transaction as one database of its dialect would. */
final class Controls {
    private static final String ACTIVE = "25001";
    private static final String NOT_ACTIVE = "25P01";
    private static final Pattern SNAPSHOT = Pattern.compile("(?i)\\bCONSISTENT\\s+SNAPSHOT\\b");

    private final Client client;
    private final Dialect dialect;

    Controls(Client client) throws SQLException {
        this.client = client;
        this.dialect = client.dialect();
    }

    /** Whether it ends the client's connection too. */
    static boolean releases(Control statement) {
        return (statement instanceof Control.Commit commit && commit.release())
                || (statement instanceof Control.Rollback rollback && rollback.release());
    }

    private static boolean chains(Control statement) {
        return (statement instanceof Control.Commit commit && commit.chain())
                || (statement instanceof Control.Rollback rollback && rollback.chain());
    }

    Outcome run(Control statement, Call call) throws SQLException {
        if (releases(statement) && (dialect != Dialect.MYSQL || chains(statement))) {
            throw new SQLSyntaxErrorException(
                    "Syntax error at RELEASE", dialect == Dialect.POSTGRESQL ? "42601" : "42000", 1064);
        }
        if (mayMeanUnseenTransaction(statement)) {
            Unit unit = new Unit(client.primary(client.executors.defaultSource), call.sql(), null);
            return Units.one(client, unit, Effect.WRITE, call, 0, 0);
        }
        if (statement instanceof Control.Begin begin) {
            return begin(begin.mode(), call.sql());
        } else if (statement instanceof Control.Commit commit) {
            return end(true, commit.chain());
        } else if (statement instanceof Control.Rollback rollback) {
            return end(false, rollback.chain());
        } else if (statement instanceof Control.Savepoint savepoint) {
            savepoint(savepoint.name().name());
        } else if (statement instanceof Control.RollbackTo back) {
            rollbackTo(back.name().name());
        } else if (statement instanceof Control.Release release) {
            release(release.name().name());
        } else if (statement instanceof Control.SetTransaction set) {
            return setTransaction(set.mode(), set.session());
        } else if (statement instanceof Control.SetVariables set) {
            return new Assignments(client).run(set, call);
        } else {
            use(((Control.Use) statement).database().name());
        }
        return Done.ZERO;
    }

    /** A procedure, or text that Kerf cannot parse, may have begun one on the connection that the client keeps. */
    private boolean mayMeanUnseenTransaction(Control statement) throws SQLException {
        return !client.pins.isEmpty()
                && !client.inTransaction()
                && dialect != Dialect.H2
                && client.pins.has(client.primary(client.executors.defaultSource))
                && !chains(statement)
                && (statement instanceof Control.Commit
                        || statement instanceof Control.Rollback
                        || statement instanceof Control.Savepoint
                        || statement instanceof Control.RollbackTo
                        || statement instanceof Control.Release);
    }

    /** @param database null for the source's own */
    void use(@Nullable String database) throws SQLException {
        if (database == null
                && (dialect != Dialect.MYSQL || client.settings.current().schema() == null)) {
            return;
        }
        if (dialect != Dialect.MYSQL) {
            new Assignments(client).setSchema(database);
            return;
        }
        Source source = client.executors.defaultSource;
        String name =
                database != null ? database : client.executors.sources.withConnection(source, Connection::getCatalog);
        Lease lease = Leases.aside(client, source);
        try {
            Sql.run(lease.connection(), "USE " + dialect.quote(name));
            client.pins.keep(source).addUnknown();
            lease.link().statements().clear();
            client.settings.change(state -> state.withSchema(database), false);
        } catch (SQLException e) {
            throw client.failedLater(lease, e);
        } finally {
            client.borrower.drop(lease);
        }
    }

    private Outcome begin(Control.Mode mode, String sql) throws SQLException {
        boolean snapshot = SNAPSHOT.matcher(sql).find();
        CommonSnapshot common = snapshot && client.executors.sources.areSeveral() ? new CommonSnapshot(client) : null;
        Transaction begun = client.begun();
        if (dialect == Dialect.MYSQL && begun != null) {
            if (begun.isDoomed()) {
                client.rollback();
            }
            client.commit();
        }
        client.earlySavepoints = EarlySavepoints.NONE;
        boolean again = client.begun() != null;
        Transaction transaction = client.transaction();
        transaction.checkUsable();
        change(transaction, mode);
        if (common != null) {
            try {
                common.take();
            } catch (SQLException e) {
                client.rollback();
                throw e;
            }
        } else if (snapshot) {
            client.borrower.drop(Leases.take(client, client.executors.defaultSource, Effect.READ));
            transaction.runEverywhere("START TRANSACTION WITH CONSISTENT SNAPSHOT", false);
        }
        return again && dialect == Dialect.POSTGRESQL
                ? Done.warning("there is already a transaction in progress", ACTIVE)
                : Done.ZERO;
    }

    private Outcome end(boolean commit, boolean chain) throws SQLException {
        boolean idle = !client.inTransaction();
        if (idle && dialect == Dialect.POSTGRESQL) {
            if (chain) {
                throw new SQLException("AND CHAIN can only be used in transaction blocks", NOT_ACTIVE);
            }
            return Done.warning("there is no transaction in progress", NOT_ACTIVE);
        }
        Characteristics characteristics = client.transaction().characteristics();
        Boolean deferrable = client.transaction().deferrable();
        boolean asAsked = true;
        if (commit) {
            try {
                asAsked = client.commit();
            } catch (SQLException e) {
                client.commitFailed = true;
                throw e;
            }
        } else {
            client.rollback();
        }
        if (chain) {
            client.transaction().characteristics(characteristics);
            client.transaction().deferrable(deferrable);
        }
        return asAsked ? Done.ZERO : Done.warning("the transaction had failed, and was rolled back", "25P02");
    }

    void savepoint(String name) throws SQLException {
        if (isEarly()) {
            client.earlySavepoints = client.earlySavepoints.with(name);
        } else if (client.inTransaction()) {
            client.transaction().savepoint(name);
        } else if (dialect == Dialect.POSTGRESQL) {
            throw new SQLException("SAVEPOINT can only be used in transaction blocks", NOT_ACTIVE);
        }
    }

    void rollbackTo(String name) throws SQLException {
        if (isEarly()) {
            client.earlySavepoints = client.earlySavepoints.upTo(name, true);
        } else {
            withSavepoint("ROLLBACK TO", name).rollbackTo(name);
        }
    }

    void release(String name) throws SQLException {
        if (isEarly()) {
            client.earlySavepoints = client.earlySavepoints.upTo(name, false);
        } else {
            withSavepoint("RELEASE", name).release(name);
        }
    }

    private boolean isEarly() {
        return dialect == Dialect.MYSQL && !client.autoCommit() && client.begun() == null;
    }

    /** The transaction in which to look for a savepoint. */
    private Transaction withSavepoint(String verb, String name) throws SQLException {
        if (client.inTransaction()) {
            return client.transaction();
        }
        throw dialect == Dialect.POSTGRESQL
                ? new SQLException(verb + " SAVEPOINT can only be used in transaction blocks", NOT_ACTIVE)
                : Transaction.noSuchSavepoint(dialect, name);
    }

    Outcome setTransaction(Control.Mode mode, boolean session) throws SQLException {
        if (session || dialect == Dialect.H2) {
            commitForH2(mode);
            setDefaults(mode, false);
        } else if (dialect == Dialect.MYSQL) {
            if (client.begun() != null) {
                throw new SQLException(
                        "Transaction characteristics can't be changed while a transaction is in progress",
                        ACTIVE,
                        1568);
            }
            client.nextCharacteristics(client.nextCharacteristics().with(mode));
        } else if (client.inTransaction()) {
            change(client.transaction(), mode);
        } else {
            return Done.warning("SET TRANSACTION can only be used in transaction blocks", NOT_ACTIVE);
        }
        return Done.ZERO;
    }

    /** For the transactions to come. In PostgreSQL these are settings like any other, which a rollback undoes. */
    void setDefaults(Control.Mode mode, boolean local) throws SQLException {
        if (dialect == Dialect.POSTGRESQL && client.inTransaction()) {
            client.transaction().checkUsable();
            Characteristics before = Objects.requireNonNullElse(client.modesAtBegin, client.characteristics());
            if (client.modesAtBegin == null) {
                client.modesAtBegin = before;
                client.onTransactionEnd(() -> {
                    client.characteristics(
                            Objects.requireNonNullElse(client.settings.current().modes(), before));
                    client.settings.change(state -> state.withModes(null), false);
                    client.modesAtBegin = null;
                });
            }
            client.settings.change(
                    state -> state.withModes(
                            Objects.requireNonNullElse(state.modes(), before).with(mode)),
                    local);
        } else if (local) {
            return;
        }
        if (dialect == Dialect.POSTGRESQL && mode.deferrable() != null) {
            String value = mode.deferrable() ? "on" : "off";
            client.settings.change(state -> state.with("default_transaction_deferrable", value), false);
        }
        client.characteristics(client.characteristics().with(mode));
    }

    /** JDBC's setters: for the session, and for a transaction that has done nothing yet. */
    void configure(Control.Mode mode) throws SQLException {
        commitForH2(mode);
        Transaction begun = client.begun();
        if (begun != null && begun.hasRunNothing() && client.modesAtBegin == null) {
            begun.characteristics(begun.characteristics().with(mode));
        } else if (begun != null && dialect == Dialect.POSTGRESQL) {
            throw new SQLException("Cannot change a transaction's characteristics in the middle of it", ACTIVE);
        }
        client.characteristics(client.characteristics().with(mode));
    }

    /** H2 commits before it changes the level. */
    private void commitForH2(Control.Mode mode) throws SQLException {
        if (dialect == Dialect.H2 && mode.isolation() != null) {
            client.commit();
        }
    }

    /** PostgreSQL judges for itself whether it is too late on the sources that have joined. */
    private void change(Transaction transaction, Control.Mode mode) throws SQLException {
        if (dialect != Dialect.POSTGRESQL) {
            transaction.characteristics(transaction.characteristics().with(mode));
            return;
        }
        if (transaction.hasSavepoints() && changes(transaction.characteristics(), mode)) {
            // There may be no source to say so.
            transaction.checkUsable();
            throw client.failed(new SQLException(
                    "the isolation level, READ WRITE and DEFERRABLE cannot be set within a subtransaction", ACTIVE));
        }
        transaction.forgetSnapshot();
        Integer isolation = mode.isolation();
        if (isolation != null) {
            transaction.runEverywhere("SET TRANSACTION ISOLATION LEVEL " + level(isolation), false);
            transaction.isolation(isolation);
        }
        transaction.deferrable(mode.deferrable());
        if (mode.readOnly() != null) {
            transaction.readOnly(mode.readOnly());
        }
    }

    /** Whether it does more than make a transaction read-only. */
    private boolean changes(Characteristics now, Control.Mode mode) throws SQLException {
        return mode.deferrable() != null
                || (now.readOnly() && Boolean.FALSE.equals(mode.readOnly()))
                || (mode.isolation() != null && mode.isolation() != client.executors.isolation(now));
    }

    /**
     * A transaction's modes reach its connections as their defaults. A PostgreSQL statement that may ask for those must find
     * the client's.
     */
    void showDefaults(Transaction transaction) throws SQLException {
        if (dialect == Dialect.POSTGRESQL && StatementKinds.mayAskDefaultModes(String.valueOf(client.statement()))) {
            Characteristics defaults = client.defaultModes();
            transaction.runEverywhere(
                    "SET LOCAL default_transaction_isolation = '" + level(client.executors.isolation(defaults))
                            + "'; SET LOCAL default_transaction_read_only = " + defaults.readOnly(),
                    false);
        }
    }

    private static String level(int isolation) {
        return switch (isolation) {
            case Connection.TRANSACTION_READ_UNCOMMITTED -> "READ UNCOMMITTED";
            case Connection.TRANSACTION_READ_COMMITTED -> "READ COMMITTED";
            case Connection.TRANSACTION_REPEATABLE_READ -> "REPEATABLE READ";
            default -> "SERIALIZABLE";
        };
    }

    /** The level that a variable's value names, such as READ-COMMITTED; null if none. */
    static @Nullable Integer isolation(String value) {
        for (int isolation = Connection.TRANSACTION_READ_UNCOMMITTED;
                isolation <= Connection.TRANSACTION_SERIALIZABLE;
                isolation *= 2) {
            if (level(isolation).equalsIgnoreCase(value.replace('-', ' '))) {
                return isolation;
            }
        }
        return null;
    }
}
