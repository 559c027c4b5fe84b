package io.kerf.engine.plan.block;

import io.kerf.api.error.KerfException;
import io.kerf.engine.execute.Executor;
import io.kerf.engine.execute.Step;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.unit.Outcome;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** What stays of the writes of a procedure when it fails. */
final class Commits {
    private static final String CALLED = "kerf_called";

    private Commits() {}

    /** MariaDB's keeps what it has written before an error. Only a refusal, and what stops it from outside, undoes all. */
    static Outcome inCallersTransaction(Step<Outcome> call, MySqlWalk walk) throws SQLException {
        Executor executor = walk.run.executor();
        List<SQLException> failure = new ArrayList<>(1);
        Outcome outcome = Walk.atomically(
                walk.run,
                () -> executor.undoably(() -> {
                    try {
                        return call.run();
                    } catch (SQLException e) {
                        if (!walk.isCatchable(e)) {
                            throw e;
                        }
                        executor.recovered();
                        failure.add(e);
                        return new Outcome.Count(-1);
                    }
                }));
        if (!failure.isEmpty()) {
            throw failure.get(0);
        }
        return outcome;
    }

    /** MariaDB's that commits, or runs under auto-commit. No handler sees a refusal, so Kerf undoes what is open. */
    static Outcome asClient(Step<Outcome> call, MySqlWalk walk) throws SQLException {
        Executor executor = walk.run.executor();
        boolean joins = executor.inTransaction();
        if (joins) {
            executor.savepoint(CALLED);
        }
        try {
            return call.run();
        } catch (KerfException e) {
            if (walk.ownsTransaction) {
                executor.rollback();
            } else if (joins && !executor.hasFailed()) {
                executor.rollbackTo(CALLED);
            }
            throw walk.affected() > 0 && (walk.ownsTransaction || !joins) ? afterCommit(e) : e;
        }
    }

    /** PostgreSQL's procedure that commits, outside any transaction. */
    static Outcome inOwnTransactions(Step<Outcome> call, PostgresWalk walk) throws SQLException {
        Executor executor = walk.run.executor();
        walk.ownsTransaction = true;
        Outcome outcome = null;
        try {
            walk.drain("BEGIN");
            outcome = call.run();
            executor.commit();
            return outcome;
        } catch (SQLException | RuntimeException | Error e) {
            CombinedOutcome.closeAfter(e, Stream.ofNullable(outcome).toList());
            executor.rollback();
            if (walk.committed && e instanceof KerfException own) {
                throw afterCommit(own);
            }
            throw e;
        }
    }

    /** For a refusal that has come too late. */
    private static KerfException afterCommit(KerfException e) {
        return new KerfException(e.code(), e.getMessage() + ". What the procedure has committed stays", e);
    }
}
