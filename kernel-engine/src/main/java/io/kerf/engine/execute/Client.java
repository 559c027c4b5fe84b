package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.fetch.Pace;
import io.kerf.engine.execute.state.SessionUse;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.source.Borrower;
import io.kerf.engine.source.Characteristics;
import io.kerf.engine.source.Failures;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.ServerSession;
import io.kerf.engine.source.Source;
import io.kerf.engine.transaction.ClientSettings;
import io.kerf.engine.transaction.Transaction;
import io.kerf.engine.unit.Tap;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** What one logical connection holds: its transaction, settings, pinned leases and open results. */
final class Client implements Borrower.Client {
    /** RELOAD replaces them, under the lock and between transactions. */
    Executors executors;

    final Borrower borrower;
    final Activity activity = new Activity(this);
    final ClientSettings settings = new ClientSettings();
    final Membership membership = new Membership(this);
    final Pins pins = new Pins(this);
    final Visits visits = new Visits(this);
    final OpenResults results = new OpenResults(this);
    final Past past = new Past(this);
    final Triggered triggered = new Triggered(this);
    final IndirectCode indirect = new IndirectCode(this);
    final ProcedureWork procedures = new ProcedureWork();
    /** Guards all of this. A statement holds it while it runs. */
    final ReentrantLock lock = new ReentrantLock();

    /** Of the running statement. */
    @Nullable
    SessionUse use;

    /** Of the running query, if its plan keeps one. */
    @Nullable
    Pace pace;

    /** What one fetch of the running query may hold; 0 for no limit. */
    long mostBytes;

    /** MySQL's, in digits; null if it is not known. */
    @Nullable
    String lastInsertId = "0";

    /** MySQL's FOUND_ROWS(), if the latest statement has counted it; and what the one before left for the running one. */
    @Nullable
    Long foundRows;

    @Nullable
    Long foundRowsBefore;

    /** The running call. Written before the run begins and read after it is seen, so it needs no fence of its own. */
    @Nullable
    Call running;

    /** Whether the failure that is on its way is that of a COMMIT, which leaves no transaction to fail. */
    boolean commitFailed;

    /** Whether the transaction has statements that the client takes to be committed: see {@link RowLocks}. */
    boolean owesCommit;

    /** How deep it is within {@link Executor#undoably}, whose savepoints do the work of a statement's own. */
    int undoable;

    /** Whether the client's transaction had begun before the running statement, if that has a {@link #use}. */
    boolean wasInTransaction;

    /** See {@link Executor#peeking}. */
    boolean peeking;

    /** Of the latest call. */
    @Nullable
    Tap tap;

    private boolean autoCommit = true;
    private Characteristics characteristics = Characteristics.DEFAULT;
    /** MySQL's SET TRANSACTION, for the next one only. */
    private @Nullable Characteristics once;
    /** The run of the auto-committed statement that uses that up, on all its sources; else 0. */
    private long onceRun;

    /** The defaults from before a PostgreSQL transaction that has set others; else null. */
    @Nullable
    Characteristics modesAtBegin;

    EarlySavepoints earlySavepoints = EarlySavepoints.NONE;

    private @Nullable Transaction transaction;
    /** Whether the transaction is Kerf's own, around one auto-committed statement. */
    private boolean implicit;

    private int atomicDepth;
    private boolean wroteInStatement;
    private @Nullable SQLException statementFailure;
    private boolean uncommittedDdl;
    /** The DDL that was done when the transaction began. */
    private int schemaAtBegin;

    private List<Runnable> atEnd = List.of();

    Client(Executors executors) {
        this.executors = executors;
        this.borrower = executors.sources.borrower();
        borrower.serve(this);
    }

    @Override
    public @Nullable String statement() {
        return running == null ? null : running.sql();
    }

    @Override
    public boolean hasEverSet(String variable) {
        return settings.hasEverSet(variable);
    }

    @Override
    public boolean hasOwnCatalog() {
        Transaction current = transaction;
        return uncommittedDdl
                || (current != null
                        && schemaAtBegin != executors.sources.schemaChanges()
                        && current.characteristics().isolation() > Connection.TRANSACTION_READ_COMMITTED);
    }

    @Override
    public @Nullable Lock tryHold() {
        if (!lock.tryLock()) {
            return null;
        }
        if (uncommittedDdl || !pins.isEmpty()) {
            lock.unlock();
            return null;
        }
        return lock;
    }

    @Override
    public void giveWay() throws KerfException {
        pins.giveWay();
    }

    @Override
    public boolean setsIdleLimit() {
        for (String name : ServerSession.IDLE_LIMITS) {
            String value = settings.variables().get(name);
            if (value != null && !value.equals("0")) {
                return true;
            }
        }
        return false;
    }

    @Override
    public void keepAlive(Lease lease) {
        visits.keepAlive(lease);
    }

    Dialect dialect() throws SQLException {
        return executors.sources.dialect();
    }

    Syntax syntax() throws SQLException {
        Syntax own = settings.current().syntax();
        return own != null ? own : executors.sources.syntax();
    }

    /** The database that takes a group's writes. A database gives itself. */
    Source primary(Source source) throws SQLException {
        return source.isGroup() ? membership.primary(source) : source;
    }

    /** Goes on with the sources of another configuration. Open results keep the leases that they have. */
    void moveTo(Executors next) {
        borrower.moveTo(next.sources, pins.moveTo(next.sources));
        executors = next;
        activity.tally = null;
        membership.moved(pins.leases());
    }

    // Failures

    /** A statement that was sent has failed. Returns the error to report. */
    SQLException failed(SQLException e) {
        triggered.undone();
        if (once != null && Failures.precedesTransaction(e)) {
            onceRun = 0;
        }
        if (transaction == null) {
            return e;
        }
        if (atomicDepth > 0) {
            statementFailure = e;
        }
        return transaction.failed(e);
    }

    /** The running statement goes on, as a savepoint has undone its failure. */
    void recovered() {
        statementFailure = null;
    }

    /** A result has failed while it was read. */
    SQLException failedLater(Lease lease, SQLException e) {
        SQLException reported = lease.failed(e);
        return lease.inTransaction() ? failed(reported) : reported;
    }

    // Statements of several parts

    boolean isAtomic() {
        return atomicDepth > 0;
    }

    /** Whether results must be read whole, because the commit comes before the application sees them. */
    boolean commitsAtOnce() {
        return implicit;
    }

    /** Call this before a write within {@link #atomically} is sent, on the thread that sends it. */
    void guard(Source source) throws SQLException {
        wroteInStatement = true;
        if (!implicit && undoable == 0) {
            Objects.requireNonNull(transaction).guard(source);
        }
    }

    <T> T atomically(Step<T> steps) throws SQLException {
        if (atomicDepth > 0) {
            return steps.run();
        }
        implicit = !inTransaction();
        Transaction current = transaction();
        Held before = results.latest();
        atomicDepth++;
        try {
            T result = steps.run();
            if (statementFailure != null) {
                throw statementFailure;
            }
            current.statementSucceeded();
            if (implicit) {
                commit();
            }
            return result;
        } catch (SQLException e) {
            undoStatement(current, before, e);
            throw e;
        } catch (RuntimeException | Error e) {
            undoStatement(current, before, new SQLException("The statement failed: " + e, "HY000", e));
            throw e;
        } finally {
            atomicDepth--;
            implicit = false;
            wroteInStatement = false;
            statementFailure = null;
        }
    }

    private void undoStatement(Transaction current, @Nullable Held before, SQLException cause) {
        results.closeAfter(before);
        if (implicit) {
            rollback();
        } else if (wroteInStatement) {
            current.failed(cause);
        }
    }

    // The transaction

    boolean inTransaction() {
        return transaction != null || !autoCommit;
    }

    /** Auto-commit is off, and the step is to leave the transaction unbegun. */
    <T> T beforeTransaction(Step<T> step) throws SQLException {
        Characteristics next = once;
        long nextRun = onceRun;
        once = null;
        autoCommit = true;
        try {
            return step.run();
        } finally {
            autoCommit = false;
            once = next;
            onceRun = nextRun;
        }
    }

    /** The transaction, if it has begun. */
    @Nullable
    Transaction begun() {
        return transaction;
    }

    /** The remote that the transaction runs on, if it does. */
    @Nullable
    Source remote() {
        Source first = transaction == null ? null : transaction.firstSource();
        return first != null && first.isRemote() ? first : null;
    }

    /** The transaction, which begins now if it has not. */
    Transaction transaction() throws SQLException {
        if (transaction == null) {
            schemaAtBegin = executors.sources.schemaChanges();
            transaction = executors.coordinator.begin(borrower, settings, takeCharacteristics());
            // While auto-commit is on, this is a single statement's own transaction.
            for (String name : autoCommit ? List.<String>of() : earlySavepoints.names()) {
                transaction.savepoint(name);
            }
        }
        return transaction;
    }

    private Characteristics takeCharacteristics() {
        Characteristics next = usingUpOnce();
        if (!implicit) {
            once = null;
        }
        return next;
    }

    Characteristics statementCharacteristics(Effect effect) {
        // As in MySQL, a query of no table leaves those of SET TRANSACTION for the next.
        return once == null || (effect == Effect.READ && !StatementKinds.mayReadTables(String.valueOf(statement())))
                ? characteristics
                : usingUpOnce();
    }

    private Characteristics usingUpOnce() {
        Characteristics next = nextCharacteristics();
        onceRun = borrower.run();
        return next;
    }

    /** Its defaults, with what a rollback to a savepoint has undone of them. */
    Characteristics defaultModes() {
        return modesAtBegin == null
                ? characteristics
                : Objects.requireNonNullElse(settings.current().modes(), modesAtBegin);
    }

    Characteristics nextCharacteristics() {
        if (once != null && onceRun != 0 && onceRun != borrower.run()) {
            once = null;
        }
        return once != null ? once : characteristics;
    }

    void nextCharacteristics(Characteristics changed) {
        once = changed;
        onceRun = 0;
    }

    Characteristics characteristics() {
        return characteristics;
    }

    void characteristics(Characteristics changed) {
        characteristics = changed.equals(Characteristics.DEFAULT) ? Characteristics.DEFAULT : changed;
        once = null;
    }

    boolean autoCommit() {
        return autoCommit;
    }

    void autoCommit(boolean value) throws SQLException {
        if (value ? !autoCommit : owesCommit) {
            commit();
        }
        autoCommit = value;
    }

    /** Returns false if PostgreSQL would have rolled back instead. */
    boolean commit() throws SQLException {
        forgetEarlySavepoints();
        Transaction ending = transaction;
        if (ending == null) {
            return true;
        }
        if (indirect.hasDeferred() && !ending.hasFailed()) {
            try {
                // What the triggers set could not be told from the commit's own doing.
                indirect.setConstraints("SET CONSTRAINTS ALL IMMEDIATE");
            } catch (SQLException e) {
                rollback();
                throw e;
            }
        }
        transaction = null;
        try {
            return ending.commit();
        } catch (SQLException e) {
            triggered.undone();
            throw e;
        } finally {
            membership.reportWrites();
            ended();
        }
    }

    void rollback() {
        forgetEarlySavepoints();
        Transaction ending = transaction;
        if (ending != null) {
            transaction = null;
            triggered.undone();
            ending.rollback();
            membership.forgetWrites();
            ended();
        }
    }

    private void forgetEarlySavepoints() {
        if (!autoCommit) {
            earlySavepoints = EarlySavepoints.NONE;
        }
    }

    private void ended() {
        owesCommit = false;
        indirect.transactionEnded();
        membership.transactionEnded();
        if (uncommittedDdl) {
            uncommittedDdl = false;
            executors.sources.schemaChanged();
        }
        List<Runnable> actions = atEnd;
        atEnd = List.of();
        actions.forEach(Runnable::run);
    }

    void onTransactionEnd(Runnable action) {
        if (transaction == null && autoCommit) {
            action.run();
        } else {
            atEnd = new ArrayList<>(atEnd);
            atEnd.add(action);
        }
    }

    /** DDL has been sent, with or without success. */
    void sentDdl() {
        executors.sources.schemaChanged();
        uncommittedDdl = transaction != null;
    }

    boolean hasUncommittedDdl() {
        return uncommittedDdl;
    }

    void close() {
        try {
            results.closeAfter(null);
            rollback();
        } finally {
            pins.end();
            borrower.close();
        }
    }
}
