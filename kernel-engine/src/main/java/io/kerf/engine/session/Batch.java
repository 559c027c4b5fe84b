package io.kerf.engine.session;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Rows;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.Step;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.source.Failures;
import io.kerf.engine.unit.BatchEntry;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.write.GivenValues;
import io.kerf.engine.write.Stock;
import java.math.BigInteger;
import java.sql.BatchUpdateException;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs the entries of a batch. Neighbours that can be grouped by shard go together; any other runs by itself, in its
 * turn. As on one database, a failure in PostgreSQL undoes all of it, while in MySQL and H2 each entry stands alone.
 */
final class Batch {
    /** Gives an entry's plan, and puts its parameters in the call. */
    @FunctionalInterface
    interface Entries {
        Prepared.Compiled select(int index) throws SQLException;
    }

    private static final Outcome FAILED = new Outcome.Count(Statement.EXECUTE_FAILED);

    private final Session session;
    private final Call call;
    private final int size;
    private final Entries entries;
    private final boolean alike;
    private final Stock stock = new Stock();
    private final List<Outcome> done = new ArrayList<>();
    private final List<BatchEntry> pending = new ArrayList<>();
    /** By the position of their entries in {@link #pending}. */
    private final Map<Integer, Plan.Attempt> attempts = new HashMap<>();

    private final Set<Object> attemptedRows = new HashSet<>();
    /** One for each of {@link #pending}. They share a plan, but each has its own literals and hints. */
    private final List<Prepared.Compiled> pendingTexts = new ArrayList<>();

    private boolean continues;
    /** Whether the entries have yet to be made one transaction, if they turn out to take several steps. */
    private boolean unwrapped;

    private @Nullable SQLException failure;

    /** {@code alike} says that all entries are one statement. */
    Batch(Session session, Call call, int size, boolean alike, Entries entries) {
        this.session = session;
        this.call = call;
        this.size = size;
        this.alike = alike;
        this.entries = entries;
    }

    /** {@code onlyWrites} says that each entry may run within a transaction, and leaves that open. */
    List<Outcome> run(BooleanSupplier onlyWrites) throws SQLException {
        Parameters own = call.parameters();
        BigInteger idBefore = session.executor().lastInsertId();
        try {
            continues = session.executor().syntax().dialect() != Dialect.POSTGRESQL;
            unwrapped = !continues && !session.executor().inTransaction() && onlyWrites.getAsBoolean();
            runFrom(0);
        } catch (SQLException e) {
            failure = first(e);
        } catch (RuntimeException | LinkageError | AssertionError | StackOverflowError e) {
            failure = first(session.unexpected(e));
        } finally {
            call.parameters(own);
            stock.release(call);
        }
        if (failure != null) {
            if (!continues && session.executor().hasFailed()) {
                // The entries before it are lost with the transaction.
                done.clear();
                done.addAll(Collections.nCopies(size, FAILED));
            }
            // An entry that has failed may have been taken for the last to generate a key.
            if (!Objects.equals(idBefore, session.executor().lastInsertId())) {
                session.executor().lastInsertId(null);
            }
            throw session.logical(report(failure), call);
        }
        return done;
    }

    @FunctionalInterface
    private interface Work {
        void run() throws SQLException;
    }

    private void runFrom(int start) throws SQLException {
        for (int i = start; i < size; i++) {
            Work now = add(i);
            if (now != null && unwrapped) {
                wrap(now, i + 1);
                return;
            }
            if (now != null) {
                now.run();
            }
        }
        if (unwrapped && !attempts.isEmpty()) {
            wrap(this::flush, size);
        } else {
            flush();
        }
    }

    private void wrap(Work now, int next) throws SQLException {
        unwrapped = false;
        try {
            session.executor().atomically(call, () -> {
                now.run();
                runFrom(next);
                return true;
            });
        } catch (SQLException e) {
            done.clear();
            done.addAll(Collections.nCopies(size, FAILED));
            throw e;
        }
    }

    /** Null if the entry has joined those that wait; else what has to be done for it before the next. */
    private @Nullable Work add(int index) throws SQLException {
        Prepared.Compiled compiled;
        try {
            compiled = entries.select(index);
        } catch (SQLException e) {
            return () -> rejected(e);
        }
        Parameters parameters = call.parameters();
        // Different statements may depend on each other, as a child row does on its parent.
        if (!pending.isEmpty() && compiled.plan() != pendingTexts.get(0).plan()) {
            return () -> again(index);
        }
        stock.expect(alike ? size - index : 1, index == size - 1);
        BatchEntry entry;
        Plan.Attempt attempt;
        try {
            Run run = session.start(compiled, call, stock);
            entry = compiled.plan().entry(run);
            attempt = entry == null ? compiled.plan().attempt(run) : null;
        } catch (SQLException e) {
            return () -> rejected(session.engine.blame().named(e));
        } catch (RuntimeException | LinkageError | AssertionError | StackOverflowError e) {
            return () -> rejected(session.unexpected(e));
        }
        // An attempt that finds nothing is completed after the others, so they must be about other rows.
        if (attempt != null ? attemptedRows.contains(attempt.row()) : entry != null && !attempts.isEmpty()) {
            return () -> again(index);
        }
        if (attempt != null) {
            attempts.put(pending.size(), attempt);
            attemptedRows.add(attempt.row());
            entry = attempt.entry();
        }
        if (entry != null) {
            pending.add(entry);
            pendingTexts.add(compiled);
            return null;
        }
        return () -> {
            flush();
            call.parameters(parameters);
            done.add(finish(() -> session.run(compiled, call, stock)));
        };
    }

    private void again(int index) throws SQLException {
        flush();
        Work now = add(index);
        if (now != null) {
            now.run();
        }
    }

    /** An entry could not be planned or placed. */
    private void rejected(SQLException e) throws SQLException {
        if (continues) {
            flush();
        }
        goOnAfter(e);
        done.add(FAILED);
    }

    private Outcome finish(Step<Outcome> statement) throws SQLException {
        try (Outcome outcome = statement.run()) {
            if (outcome.rows() != null) {
                throw new KerfException(
                        ErrorCode.BAD_ARGUMENT, "Entry " + (done.size() + 1) + " of the batch returns rows");
            }
            return new Finished(outcome.count(), outcome.keys());
        } catch (SQLException e) {
            goOnAfter(e);
            return FAILED;
        }
    }

    /** Returns if the error is about one entry's data, and the database would go on with the others. */
    private void goOnAfter(SQLException e) throws SQLException {
        if (!isOfOneEntry(e)) {
            throw e;
        }
        failure = first(e);
    }

    private boolean isOfOneEntry(SQLException e) {
        return continues && Failures.isOfData(e);
    }

    private SQLException first(SQLException e) {
        if (failure != null && failure != e) {
            failure.setNextException(e);
        }
        return failure == null ? e : failure;
    }

    private void flush() throws SQLException {
        if (pending.isEmpty()) {
            return;
        }
        call.text(pendingTexts.get(0).text());
        GivenValues given = stock.settle(call);
        List<Outcome> outcomes;
        try {
            outcomes = given.isEmpty() ? session.executor().batch(pending, call) : sendChecked(given);
            if (outcomes == null) {
                sendSingly();
                return;
            }
        } catch (BatchUpdateException e) {
            outcomes = Arrays.stream(e.getLargeUpdateCounts())
                    .<Outcome>mapToObj(Outcome.Count::new)
                    .toList();
            try {
                goOnAfter(e);
            } catch (SQLException fatal) {
                for (int i = 0; i < outcomes.size(); i++) {
                    done.add(attempts.containsKey(i) && outcomes.get(i).count() <= 0 ? FAILED : outcomes.get(i));
                }
                throw fatal;
            }
        }
        for (int i = 0; i < outcomes.size(); i++) {
            Outcome outcome = outcomes.get(i);
            Prepared.Compiled compiled = pendingTexts.get(i);
            call.text(compiled.text());
            Plan.Attempt attempt = attempts.isEmpty() ? null : attempts.get(i);
            long count = outcome.count();
            if (attempt != null && (count == 0 || count == Statement.SUCCESS_NO_INFO)) {
                call.parameters(pending.get(i).parameters());
                Outcome completed =
                        finish(() -> attempt.remainder().complete(count, session.start(compiled, call, stock)));
                done.add(completed.count() == 0 ? outcome : completed);
            } else {
                done.add(
                        call.keys() == null || count == Statement.EXECUTE_FAILED
                                ? outcome
                                : new Finished(
                                        count,
                                        compiled.plan()
                                                .generatedKeys(pending.get(i).parameters(), outcome, call)));
            }
        }
        forgetPending();
    }

    /** Null if an entry has failed on its data, all are undone, and the database would have gone on with the others. */
    private @Nullable List<Outcome> sendChecked(GivenValues given) throws SQLException {
        try {
            return given.write(call, () -> session.executor().batch(pending, call));
        } catch (SQLException e) {
            if (isOfOneEntry(e)) {
                return null;
            }
            throw allFailed(pending.size(), e);
        }
    }

    /** The error of so many entries that have been undone together. */
    static BatchUpdateException allFailed(int entries, SQLException e) {
        long[] counts = new long[entries];
        Arrays.fill(counts, Statement.EXECUTE_FAILED);
        Throwable cause = e instanceof BatchUpdateException && e.getCause() != null ? e.getCause() : e;
        return new BatchUpdateException(e.getMessage(), e.getSQLState(), e.getErrorCode(), counts, cause);
    }

    private void sendSingly() throws SQLException {
        for (int i = 0; i < pending.size(); i++) {
            Prepared.Compiled compiled = pendingTexts.get(i);
            call.parameters(pending.get(i).parameters());
            done.add(finish(() -> session.run(compiled, call, stock)));
        }
        forgetPending();
    }

    private void forgetPending() {
        pending.clear();
        pendingTexts.clear();
        attempts.clear();
        attemptedRows.clear();
    }

    /** With the counts of the entries that were reached. */
    private BatchUpdateException report(SQLException thrown) throws SQLException {
        long[] counts = new long[done.size()];
        for (int i = 0; i < counts.length; i++) {
            counts[i] = done.get(i).count();
        }
        SQLException cause = thrown instanceof BatchUpdateException && thrown.getCause() instanceof SQLException inner
                ? inner
                : thrown;
        BatchUpdateException report = new BatchUpdateException(
                thrown.getMessage(), thrown.getSQLState(), thrown.getErrorCode(), counts, cause);
        report.setNextException(cause);
        return report;
    }

    private record Finished(long count, @Nullable Rows keys) implements Outcome {
        @Override
        public @Nullable Rows rows() {
            return null;
        }
    }
}
