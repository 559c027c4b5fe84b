package io.kerf.engine.transaction;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.Failures;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Commits several writing branches, all or none. One of them decides: a row is inserted there, the others are prepared,
 * it commits, and then they do. Whatever is cut short, {@link Recovery} finishes by that row.
 */
final class AtomicCommit {
    private static final Logger LOG = LoggerFactory.getLogger(AtomicCommit.class);
    /** How long a client is kept while Kerf clears up after a lost connection. */
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(2);

    private static final long RETRY_MILLIS = 50;

    private final Coordinator coordinator;
    private final Branch decider;
    private final Ledger ledger;
    private final String transaction;
    private final List<Branch> others;

    AtomicCommit(Coordinator coordinator, Branch decider, Ledger ledger, String transaction, List<Branch> others) {
        this.coordinator = coordinator;
        this.decider = decider;
        this.ledger = ledger;
        this.transaction = transaction;
        this.others = others;
    }

    void run() throws SQLException {
        try {
            prepare();
        } catch (SQLException e) {
            decider.rollback();
            resolveOthers(false);
            throw Failures.isConnectionLoss(e) ? Rollbacks.after(e) : e;
        }
        try {
            decider.commit();
            PreparedBranches.flush(decider.lease.connection(), ledger.dialect());
        } catch (SQLException e) {
            requireCommittedAfter(e);
        }
        resolveOthers(true);
    }

    private void prepare() throws SQLException {
        StringJoiner participants = new StringJoiner(",");
        for (Branch branch : others) {
            participants.add(coordinator.ledgers.require(branch.source()).identity());
        }
        try {
            decider.decide(ledger, transaction, participants.toString());
        } catch (SQLException e) {
            // Its table may have been dropped.
            coordinator.ledgers.forget(decider.source());
            throw e;
        }
        coordinator.decidesOn(decider.source(), ledger);
        for (Optional<SQLException> failure : onOthers(this::prepare)) {
            if (failure.isPresent()) {
                throw failure.get();
            }
        }
    }

    private Optional<SQLException> prepare(Branch branch) {
        try {
            branch.prepare(
                    new BranchId(ledger.identity(), transaction, branch.source().index()));
            return Optional.empty();
        } catch (SQLException e) {
            return Optional.of(e);
        }
    }

    /** The deciding commit raised an error, which need not mean that it failed. */
    private void requireCommittedAfter(SQLException failure) throws SQLException {
        boolean lost = decider.lease.isBroken();
        decider.rollback();
        Ledger.Verdict verdict = askDecider();
        if (verdict == Ledger.Verdict.COMMITTED) {
            return;
        }
        if (verdict == Ledger.Verdict.UNDECIDED) {
            others.forEach(Branch::abandon);
        } else if (resolveOthers(false) || !lost) {
            // A branch was still there, so it was not recovery that had committed all and deleted the decision.
            throw lost ? Rollbacks.after(failure) : failure;
        }
        throw Failures.outcomeUnknown(
                "the transaction takes effect on all its data sources or on none, as " + decider.source()
                        + " has recorded",
                failure);
    }

    private Ledger.Verdict askDecider() {
        long start = System.nanoTime();
        do {
            try {
                Ledger.Verdict verdict = coordinator.recovery.ask(decider.source(), ledger, transaction);
                if (verdict != Ledger.Verdict.UNDECIDED) {
                    return verdict;
                }
            } catch (SQLException e) {
                LOG.debug("{} cannot say how {} ended", decider.source(), transaction, e);
            }
            Recovery.pause(RETRY_MILLIS);
        } while (System.nanoTime() - start < PATIENCE_NANOS);
        return Ledger.Verdict.UNDECIDED;
    }

    /** Returns whether any was found still prepared. */
    private boolean resolveOthers(boolean commit) {
        return onOthers(branch -> branch.isPrepared() && (branch.resolve(commit) || resolveAside(branch, commit)))
                .contains(true);
    }

    /** On another connection, so that the client finds its writes when the commit returns. */
    private boolean resolveAside(Branch branch, boolean commit) {
        Dialect dialect = ledger.dialect();
        long start = System.nanoTime();
        do {
            try {
                if (coordinator.sources.withTimedConnection(
                        branch.source(), c -> PreparedBranches.resolve(c, dialect, branch.id(), commit))) {
                    return true;
                }
                if (!coordinator
                        .sources
                        .withTimedConnection(branch.source(), c -> PreparedBranches.list(c, dialect))
                        .contains(branch.id())) {
                    return false;
                }
            } catch (SQLException e) {
                LOG.debug("The branch {} cannot be reached", branch.id(), e);
            }
            Recovery.pause(RETRY_MILLIS);
        } while (System.nanoTime() - start < PATIENCE_NANOS);
        LOG.warn(
                "The branch {} on {} is left for recovery to {}",
                branch.id(),
                branch.source(),
                commit ? "commit" : "roll back");
        return false;
    }

    /** All at once, since each waits for a disk. */
    private <T> List<T> onOthers(Function<Branch, T> step) {
        List<CompletableFuture<T>> started = new ArrayList<>();
        for (Branch branch : others.subList(1, others.size())) {
            started.add(CompletableFuture.supplyAsync(() -> step.apply(branch), coordinator.sources.threads()::run));
        }
        List<T> results = new ArrayList<>();
        try {
            results.add(step.apply(others.get(0)));
        } finally {
            CompletableFuture.allOf(started.toArray(CompletableFuture<?>[]::new))
                    .join();
        }
        started.forEach(future -> results.add(future.join()));
        return results;
    }
}
