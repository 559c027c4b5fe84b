package io.kerf.engine.transaction;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.Borrower;
import io.kerf.engine.source.Failures;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.Link;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.source.driver.StatementCache;
import io.kerf.engine.source.variables.VariableSync;
import java.sql.BatchUpdateException;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The part of a transaction on one source. */
final class Branch {
    private static final Logger LOG = LoggerFactory.getLogger(Branch.class);
    private static final int PING_SECONDS = 5;

    private enum State {
        ACTIVE,
        /** Or perhaps prepared: the answer may have been lost. */
        PREPARED,
        ENDED
    }

    final Lease lease;
    /** The number of the first savepoint that was set on it. */
    final int firstSavepoint;

    boolean writes;
    /** Whether it has a savepoint from just before the running statement. */
    boolean guarded;
    /** The client's run in which its database last heard of it. */
    long heardIn;
    /** The run in which it was last looked at for that. */
    long seenIn;

    private final Dialect dialect;
    private final Borrower borrower;
    private @Nullable BranchId id;
    private State state = State.ACTIVE;

    Branch(Lease lease, Dialect dialect, Borrower borrower, int firstSavepoint) {
        this.lease = lease;
        this.dialect = dialect;
        this.borrower = borrower;
        this.firstSavepoint = firstSavepoint;
    }

    static @Nullable Branch on(Source source, List<Branch> branches) {
        for (int i = 0; i < branches.size(); i++) {
            if (branches.get(i).source() == source) {
                return branches.get(i);
            }
        }
        return null;
    }

    Source source() {
        return lease.source();
    }

    /** The name of one of Kerf's savepoints. Another Kerf keeps its own prefix from its clients. */
    String savepoint(Object suffix) {
        return (source().isRemote() ? "forwarded_" : "kerf_") + suffix;
    }

    /** MySQL can prepare only what began so. */
    void startXa(BranchId xid) throws SQLException {
        run("XA START " + xid.inXa());
        id = xid;
    }

    private String xid() {
        return Objects.requireNonNull(id).inXa();
    }

    boolean isXa() {
        return dialect == Dialect.MYSQL && id != null;
    }

    BranchId id() {
        return Objects.requireNonNull(id);
    }

    void run(String sql) throws SQLException {
        try {
            Sql.run(lease.connection(), sql);
        } catch (SQLException e) {
            throw lease.failed(e);
        }
    }

    /** It takes no snapshot. If the connection is lost, its next use says so. */
    void ping() {
        try {
            lease.connection().isValid(PING_SECONDS);
        } catch (SQLException e) {
            LOG.debug("A ping of {} has failed", source(), e);
        }
    }

    /** For what may run deferred triggers, and so wait for a lock. */
    void runCancellably(String sql) throws SQLException {
        try (Statement statement = lease.connection().createStatement()) {
            lease.begin(statement);
            try {
                statement.execute(sql);
            } finally {
                lease.end();
            }
        }
    }

    /** In one round trip, where the driver pipelines. */
    private void endXaAnd(String next) throws SQLException {
        try (Statement statement = lease.connection().createStatement()) {
            statement.addBatch("XA END " + xid());
            statement.addBatch(next);
            statement.executeBatch();
        } catch (SQLException e) {
            throw lease.failed(e instanceof BatchUpdateException && e.getCause() instanceof SQLException c ? c : e);
        }
    }

    /**
     * PostgreSQL lets only the role that prepared a branch end it, and recovery has Kerf's own; as has the ledger. Deferred
     * triggers still run under the client's.
     */
    private void leaveRole() throws SQLException {
        VariableSync variables = lease.link().variables();
        if (dialect != Dialect.POSTGRESQL || !variables.touchesRoles()) {
            return;
        }
        try {
            runCancellably("SET CONSTRAINTS ALL IMMEDIATE");
            variables.resetRoles();
        } catch (SQLException e) {
            throw borrower.explain(lease.failed(e));
        }
    }

    void decide(Ledger ledger, String transaction, String participants) throws SQLException {
        StatementCache.Entry entry = null;
        leaveRole();
        try {
            entry = lease.link().statements().prepared(ledger.decide(), null);
            PreparedStatement insert = (PreparedStatement) entry.statement();
            insert.setString(1, transaction);
            insert.setString(2, participants);
            lease.begin(insert);
            try {
                insert.execute();
            } finally {
                lease.end();
            }
            entry.giveBack();
        } catch (SQLException e) {
            if (entry != null) {
                entry.discard();
            }
            throw borrower.explain(lease.failed(e));
        }
    }

    /** @param name unless it already has one */
    void prepare(BranchId name) throws SQLException {
        if (id == null) {
            id = name;
        }
        leaveRole();
        state = State.PREPARED;
        switch (dialect) {
            case MYSQL -> endXaAnd("XA PREPARE " + xid());
            case H2 -> run("PREPARE COMMIT \"" + id + "\"");
            case POSTGRESQL -> {
                // In a failed transaction PREPARE would roll back without an error, but the first statement raises one.
                try {
                    runCancellably("SET CONSTRAINTS ALL IMMEDIATE; PREPARE TRANSACTION '" + id + "'");
                } catch (SQLException e) {
                    SQLException failure = lease.failed(e);
                    if (!lease.isBroken()) {
                        state = State.ACTIVE;
                    }
                    throw borrower.explain(isUnpreparable(failure) ? unpreparable(failure) : failure);
                }
            }
        }
    }

    private static boolean isUnpreparable(SQLException e) {
        return Failures.state(e).equals("0A000")
                && String.valueOf(e.getMessage()).contains("PREPARE");
    }

    private KerfException unpreparable(SQLException e) {
        return new KerfException(
                ErrorCode.NO_ATOMIC_COMMIT,
                "The transaction was rolled back on every data source, since it wrote to several and PostgreSQL cannot"
                        + " prepare its part on " + source() + " (" + Ledgers.firstLine(e) + "). Only one of the"
                        + " sources that it writes to may notify or use temporary tables, also in triggers. Notify on"
                        + " one source or after the commit, or accept commits that a crash can leave half done, with"
                        + " transaction.defaultType: LOCAL",
                e);
    }

    /** For PostgreSQL. A table that it has dropped may have been one. */
    boolean hasUsedTemporaryTable() throws SQLException {
        try {
            return !Sql.rows(lease.connection(), """
                    SELECT 1 FROM pg_catalog.pg_locks l LEFT JOIN pg_catalog.pg_class c ON c.oid = l.relation
                    WHERE l.pid = pg_catalog.pg_backend_pid() AND l.locktype = 'relation'
                    AND COALESCE(c.relpersistence, 't') = 't'""").isEmpty();
        } catch (SQLException e) {
            throw borrower.explain(lease.failed(e));
        }
    }

    boolean isPrepared() {
        return state == State.PREPARED;
    }

    /** Ends it on its own connection. Returns false if that has not happened, and then the connection has let go of it. */
    boolean resolve(boolean commit) {
        state = State.ENDED;
        try {
            Link link = lease.link();
            if (dialect == Dialect.POSTGRESQL) {
                link.autoCommit(true);
                return PreparedBranches.resolve(link.connection(), dialect, id(), commit);
            }
            if (PreparedBranches.resolve(link.connection(), dialect, id(), commit)) {
                return true;
            }
        } catch (SQLException e) {
            LOG.debug("The branch {} could not be ended on its own connection", id, lease.failed(e));
        }
        lease.abort();
        return false;
    }

    /** Leaves it prepared, for recovery. */
    void abandon() {
        state = State.ENDED;
        if (dialect != Dialect.POSTGRESQL) {
            lease.abort();
        }
    }

    /** Commits without preparing. */
    void commit() throws SQLException {
        if (isXa()) {
            endXaAnd("XA COMMIT " + xid() + " ONE PHASE");
        } else {
            try {
                lease.connection().commit();
            } catch (SQLException e) {
                throw lease.failed(e);
            }
        }
        state = State.ENDED;
    }

    /** Never fails: what cannot be rolled back is cut off. */
    void rollback() {
        if (state == State.PREPARED) {
            abandon();
        }
        if (state == State.ENDED) {
            return;
        }
        state = State.ENDED;
        try {
            if (isXa()) {
                rollbackXa();
            } else {
                lease.connection().rollback();
            }
        } catch (SQLException | RuntimeException e) {
            LOG.debug("A rollback on {} failed, so its connection is cut", source(), e);
            lease.abort();
        }
    }

    private void rollbackXa() throws SQLException {
        try {
            run("XA END " + xid());
        } catch (SQLException e) {
            // After a deadlock it can only be rolled back.
            LOG.trace("XA END failed", e);
        }
        run("XA ROLLBACK " + xid());
    }

    /** Rolls back what has not ended, and lets go of the lease. */
    void leave() {
        lease.vacateQuietly();
        rollback();
        if (dialect == Dialect.POSTGRESQL && !lease.isBroken()) {
            settingsUndone();
            try {
                // It costs nothing there. The metadata of a result that is still open would begin another transaction.
                lease.link().autoCommit(true);
            } catch (SQLException e) {
                lease.abort();
            }
        }
        lease.inTransaction(false);
        borrower.drop(lease);
    }

    /** Tells the connection that settings made within the transaction may be gone. */
    void settingsUndone() {
        try {
            lease.link().variables().undone();
        } catch (SQLException e) {
            LOG.trace("The connection is lost, and its settings with it", e);
        }
    }
}
