package io.kerf.engine.transaction;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.Borrower;
import io.kerf.engine.source.Characteristics;
import io.kerf.engine.source.Failures;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Stop;
import java.sql.BatchUpdateException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One transaction of one client. Sources join it as they are used, and it holds their leases until it ends. */
public final class Transaction {
    private static final String GUARD = "statement";

    private final Coordinator coordinator;
    private final Dialect dialect;
    private final Borrower borrower;
    private final ClientSettings settings;
    private final ClientSettings.Mark settingsAtBegin;
    private final List<Branch> branches = new ArrayList<>(2);
    private final Savepoints savepoints;
    private final Writers writers;

    private Characteristics characteristics;
    private @Nullable Boolean deferrable;
    private @Nullable Appearance appearance;
    /** Whether its sources have run nothing but SET. */
    private boolean onlySettings;
    /** Why it takes no more statements. */
    private @Nullable SQLException failure;
    /** Whether it is rolled back for good, savepoints or not. */
    private boolean doomed;
    /** Whether it has failed in a way in which it would not have on one database. */
    private boolean failedByKerf;

    Transaction(
            Coordinator coordinator,
            Dialect dialect,
            Borrower borrower,
            ClientSettings settings,
            Characteristics characteristics) {
        this.coordinator = coordinator;
        this.dialect = dialect;
        this.borrower = borrower;
        this.settings = settings;
        this.settingsAtBegin = settings.mark();
        this.characteristics = characteristics;
        this.savepoints = new Savepoints(dialect, branches, settings);
        this.writers = new Writers(coordinator, dialect, branches);
    }

    public Characteristics characteristics() {
        return savepoints.isSealed() ? new Characteristics(characteristics.isolation(), true) : characteristics;
    }

    /** For the branches that have yet to join. */
    public void isolation(int level) {
        characteristics = new Characteristics(level, characteristics.readOnly());
    }

    /** PostgreSQL's SET TRANSACTION READ ONLY or READ WRITE. */
    public void readOnly(boolean value) throws SQLException {
        if (value && characteristics().readOnly()) {
            checkUsable();
        } else if (value && (hasSavepoints() || !writers.all().isEmpty())) {
            // It ends with its savepoint, and must not keep the commit from recording a decision.
            runEverywhere(Savepoints.SEAL, true);
        } else {
            runEverywhere("SET TRANSACTION " + (value ? "READ ONLY" : "READ WRITE"), false);
            characteristics = new Characteristics(characteristics.isolation(), value);
        }
    }

    /** PostgreSQL's; null if the transaction has not said. */
    public @Nullable Boolean deferrable() {
        return deferrable;
    }

    public void deferrable(@Nullable Boolean value) throws SQLException {
        if (value != null) {
            runEverywhere(deferring(value), false);
            deferrable = value;
        }
    }

    private static String deferring(boolean value) {
        return "SET TRANSACTION " + (value ? "DEFERRABLE" : "NOT DEFERRABLE");
    }

    /** For the branches that have yet to join. */
    public void characteristics(Characteristics changed) {
        characteristics = changed;
    }

    public Writers writers() {
        return writers;
    }

    /** The first source that joined; null if none has. */
    public @Nullable Source firstSource() {
        return branches.isEmpty() ? null : branches.get(0).source();
    }

    public Appearance appearance() {
        if (appearance == null) {
            appearance = new Appearance(branches);
        }
        return appearance;
    }

    public boolean hasJoined(Source source) {
        return Branch.on(source, branches) != null;
    }

    public boolean isDoomed() {
        return doomed;
    }

    public void checkUsable() throws SQLException {
        if (failure == null) {
            return;
        }
        if (dialect == Dialect.POSTGRESQL) {
            throw new SQLException(
                    "current transaction is aborted, commands ignored until end of transaction block",
                    "25P02",
                    failure);
        }
        throw Rollbacks.after(failure);
    }

    /** The source's lease within this transaction, with a use that the caller must drop. */
    public Lease join(Source source, Effect effect) throws SQLException {
        checkUsable();
        onlySettings = false;
        Branch branch = Branch.on(source, branches);
        if (branch == null) {
            refuseStraddling(source);
        }
        boolean writes = effect.writes() && !characteristics.readOnly();
        if (writes && (branch == null || !branch.writes)) {
            writers.admit(source, branch);
        }
        if (branch == null) {
            branch = open(source);
        } else {
            try {
                branch.lease.link().refresh(settings.variables(), branch.lease.isPinned());
                branch.lease.requireOwnSettings(borrower);
            } catch (SQLException e) {
                throw failed(branch.lease.failed(e));
            }
        }
        branch.writes |= writes;
        branch.heardIn = borrower.run();
        if (effect != Effect.READ) {
            branch.lease.markLocking();
        }
        borrower.retain(branch.lease);
        return branch.lease;
    }

    /** A remote has connections of its own, which would neither see the others' writes nor commit with them. */
    private void refuseStraddling(Source source) throws KerfException {
        Source first = firstSource();
        if (first != null && (first.isRemote() || source.isRemote())) {
            throw KerfException.refused(
                    "this statement in a transaction that runs on " + first,
                    "it has to run on " + source + ", and a forwarded transaction stays in one place."
                            + " Run it outside the transaction, or as its first statement");
        }
    }

    /** Refuses a statement that would write to these sources, before any of it runs. */
    public void admitWriters(Collection<Source> sources) throws SQLException {
        checkUsable();
        if (!characteristics.readOnly()) {
            writers.admit(sources);
        }
    }

    private Branch open(Source source) throws SQLException {
        BranchId xid = writers.xid(source, characteristics.readOnly());
        Lease lease = borrower.take(source);
        Branch branch = new Branch(lease, dialect, borrower, savepoints.nextNumber());
        try {
            // MySQL 8 detaches a prepared branch, and may then refuse to end it unless auto-commit is on.
            boolean manual = xid == null || coordinator.sources.mariaDb();
            lease.prepare(settings.variables(), characteristics, manual);
            lease.link().variables().mark();
            if (xid != null) {
                branch.startXa(xid);
            }
            if (deferrable != null) {
                branch.run(deferring(deferrable));
            }
            savepoints.joined(branch);
        } catch (SQLException e) {
            branch.leave();
            throw e;
        }
        lease.inTransaction(true);
        branches.add(branch);
        return branch;
    }

    /**
     * Lets the running statement be undone on this source, if it fails on another. It may be called on the thread that
     * runs the source's units. PostgreSQL needs none, since there the whole transaction fails.
     */
    public void guard(Source source) throws SQLException {
        Branch branch = Objects.requireNonNull(Branch.on(source, branches));
        if (dialect != Dialect.POSTGRESQL && !branch.guarded) {
            branch.run("SAVEPOINT " + branch.savepoint(GUARD));
            branch.guarded = true;
        }
    }

    public void statementSucceeded() {
        for (Branch branch : branches) {
            branch.guarded = false;
        }
    }

    /** Gives a statement's failure the effect on every source that it has on one database, and returns it. */
    public SQLException failed(SQLException e) {
        if (failure != null) {
            return e;
        }
        Stop stop = borrower.stop();
        boolean victim = stop != null && stop.endsTransaction();
        failedByKerf = victim || Rollbacks.isOwnToKerf(e);
        try {
            if (stop == Stop.POOL_DEADLOCK || branches.stream().anyMatch(branch -> branch.lease.isBroken())) {
                doom(e);
            } else if (dialect == Dialect.POSTGRESQL) {
                // As there, the locks go at once.
                if (savepoints.isEmpty()) {
                    leaveBranches();
                } else {
                    savepoints.rollbackToLatest();
                }
                failure = e;
            } else if (victim || Rollbacks.happened(e, dialect, branches)) {
                doom(e);
            } else {
                for (Branch branch : branches) {
                    if (branch.guarded) {
                        branch.run("ROLLBACK TO SAVEPOINT " + branch.savepoint(GUARD));
                        branch.guarded = false;
                    }
                }
            }
        } catch (SQLException undoing) {
            e.addSuppressed(undoing);
            doom(e);
        }
        return e;
    }

    /**
     * Whether an error that no source has raised stands for a failed statement. A misuse of JDBC does not, and a write that
     * is turned away for the state of its sources leaves the transaction free to commit what it has.
     */
    public static boolean isFailedBy(SQLException e) {
        if (e instanceof KerfException own) {
            return own.code().number() < ErrorCode.CLOSED.number() && own.code() != ErrorCode.NO_ATOMIC_COMMIT;
        }
        return (e instanceof BatchUpdateException && e.getCause() instanceof SQLException cause)
                ? isFailedBy(cause)
                : Failures.isConnectionLoss(e) || Failures.state(e).matches("57014|42...");
    }

    /** Rolls it back for a reason of Kerf's own. It takes no statement until the client ends it. */
    public void abort(SQLException cause) {
        doom(cause);
    }

    /** Whether it has neither failed nor begun on any source. */
    public boolean isUntouched() {
        return failure == null && branches.isEmpty();
    }

    public boolean hasRunNothing() {
        return branches.isEmpty() && !onlySettings;
    }

    public boolean hasOnlySettings() {
        return onlySettings || isUntouched();
    }

    /** Call this after a SET, if it {@link #hasOnlySettings had only settings} before. */
    public void setOnly() {
        onlySettings = true;
    }

    /**
     * PostgreSQL's SET takes no snapshot, but reading its value back does. If that is all that has happened, the sources
     * join anew, and get the settings first.
     */
    public void forgetSnapshot() {
        if (onlySettings && failure == null) {
            restart();
        }
    }

    /**
     * Each database counts a transaction's idle time by itself. This tells one that the client has been at work since it last
     * heard, or still is. Call it now and then, while the client is kept from the lease. Returns whether that is a branch's.
     */
    public boolean keepAlive(Lease lease) {
        Branch branch = Branch.on(lease.source(), branches);
        if (branch == null || branch.lease != lease) {
            return false;
        }
        long run = borrower.run();
        long latest = run % 2 == 1 ? run : run - 1;
        boolean lasts = branch.seenIn == run && run == latest;
        branch.seenIn = run;
        if ((branch.heardIn < latest || lasts) && !lease.isStreaming() && !lease.isBroken()) {
            branch.heardIn = latest;
            branch.ping();
        }
        return true;
    }

    public boolean hasSavepoints() {
        return !savepoints.isEmpty();
    }

    public boolean hasFailed() {
        return failure != null;
    }

    /** Makes it {@link #isUntouched untouched} again, after its first statement, a read, has failed. */
    public void restart() {
        leaveBranches();
        appearance = null;
        writers.restart();
        failure = null;
        doomed = false;
        failedByKerf = false;
    }

    private void doom(SQLException cause) {
        leaveBranches();
        failure = cause;
        doomed = true;
    }

    /** Runs a statement about the transaction on every branch so far, and perhaps on those to come. */
    public void runEverywhere(String sql, boolean alsoLater) throws SQLException {
        checkUsable();
        for (Branch branch : branches) {
            try {
                branch.runCancellably(sql);
            } catch (SQLException e) {
                throw failed(borrower.explain(branch.lease.failed(e)));
            }
        }
        if (alsoLater) {
            savepoints.replayOnJoin(sql);
        }
    }

    public void savepoint(String name) throws SQLException {
        checkUsable();
        try {
            savepoints.set(name);
        } catch (SQLException e) {
            throw failed(e);
        }
    }

    public void rollbackTo(String name) throws SQLException {
        if (doomed) {
            throw Rollbacks.after(Objects.requireNonNull(failure));
        }
        requireSavepoint(name);
        branches.forEach(branch -> branch.lease.vacateQuietly());
        try {
            savepoints.rollbackTo(name);
            failure = null;
        } catch (SQLException e) {
            doom(e);
            throw e;
        }
    }

    public void release(String name) throws SQLException {
        checkUsable();
        requireSavepoint(name);
        try {
            savepoints.release(name);
        } catch (SQLException e) {
            throw failed(e);
        }
    }

    private void requireSavepoint(String name) throws SQLException {
        if (!savepoints.has(name)) {
            throw failed(Savepoints.missing(dialect, name));
        }
    }

    /** What a database says to a savepoint's name outside a transaction. */
    public static SQLException noSuchSavepoint(Dialect dialect, String name) {
        return Savepoints.missing(dialect, name);
    }

    /**
     * Ends the transaction, whatever happens. Returns false where PostgreSQL itself answers a commit with a rollback:
     * after a statement whose error the client has seen.
     */
    public boolean commit() throws SQLException {
        if (failure != null) {
            rollback();
            if (doomed || failedByKerf) {
                throw Rollbacks.after(failure);
            }
            return false;
        }
        boolean committed = false;
        try {
            vacate();
            commitWriters();
            PlainCommit.readers(branches);
            committed = true;
        } finally {
            end(committed);
        }
        return true;
    }

    /** Open results outlive the transaction, as buffered ones do. */
    private void vacate() throws SQLException {
        for (int i = 0; i < branches.size(); i++) {
            branches.get(i).lease.vacate();
        }
    }

    private void commitWriters() throws SQLException {
        List<Branch> all = writers.all();
        if (all.size() > 1 && savepoints.isSealed()) {
            savepoints.unseal();
        }
        for (int i = 0; dialect == Dialect.POSTGRESQL && i < all.size(); i++) {
            // Deferred triggers and constraints run under the settings of this moment.
            Lease lease = all.get(i).lease;
            if (!lease.link().variables().has(settings.variables())) {
                lease.link().refresh(settings.variables(), lease.isPinned());
            }
        }
        writers.commit(all);
    }

    public void rollback() {
        end(false);
    }

    private void end(boolean committed) {
        leaveBranches();
        if (dialect == Dialect.POSTGRESQL && !committed) {
            settings.restore(settingsAtBegin);
        }
        settings.dropLocal();
    }

    private void leaveBranches() {
        branches.forEach(Branch::leave);
        branches.clear();
    }
}
