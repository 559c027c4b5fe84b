package io.kerf.engine.transaction;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.Source;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The writing branches of a transaction: whether there may be another, which of them decides, and their commit. */
public final class Writers {
    private final Coordinator coordinator;
    private final Dialect dialect;
    private final List<Branch> branches;

    private boolean bestEffort;
    private List<Source> unpreparable = List.of();
    private @Nullable String id;
    /** In MySQL, the branch that the ids of the others name, and its ledger. */
    private @Nullable Branch named;

    private @Nullable Ledger namedLedger;

    Writers(Coordinator coordinator, Dialect dialect, List<Branch> branches) {
        this.coordinator = coordinator;
        this.dialect = dialect;
        this.branches = branches;
        this.bestEffort = coordinator.bestEffort;
    }

    /** Lets the sources commit one after the other. */
    public void acceptBestEffort() {
        bestEffort = true;
    }

    /** PostgreSQL cannot prepare a branch that has notified, so that one has to decide. */
    public void cannotPrepare(Source source) {
        if (!unpreparable.contains(source)) {
            unpreparable = new ArrayList<>(unpreparable);
            unpreparable.add(source);
        }
    }

    /** Whether a COMMIT on this source's connection would succeed, and leave the writes on others behind. */
    public boolean couldCommitAlone(Source source) throws SQLException {
        if (bestEffort || branches.stream().noneMatch(other -> other.writes && other.source() != source)) {
            return false;
        }
        Branch branch = Branch.on(source, branches);
        if (dialect == Dialect.MYSQL && branch == null) {
            nameDecider();
            return named == null;
        }
        return branch == null || !branch.isXa();
    }

    /** Refuses a statement that would write to these sources. */
    void admit(Collection<Source> sources) throws SQLException {
        if (sources.size() > 1 && !bestEffort) {
            for (Source source : sources) {
                coordinator.ledgers.require(source);
            }
        }
    }

    /** Refuses a source's first write, unless that can be committed with the others. */
    void admit(Source source, @Nullable Branch joined) throws SQLException {
        List<Branch> writers = all();
        if (bestEffort || writers.isEmpty()) {
            return;
        }
        for (Branch writer : writers) {
            coordinator.ledgers.require(writer.source());
        }
        coordinator.ledgers.require(source);
        if (dialect == Dialect.MYSQL) {
            nameDecider();
            if (joined != null) {
                writers.add(joined);
            }
            for (Branch writer : writers) {
                if (!writer.isXa() && !writer.equals(named)) {
                    throw Ledgers.refusal(
                            writer.source() + " could not prepare when it joined. Try the transaction again");
                }
            }
        }
    }

    List<Branch> all() {
        List<Branch> writers = new ArrayList<>(branches.size());
        for (Branch branch : branches) {
            if (branch.writes) {
                writers.add(branch);
            }
        }
        return writers;
    }

    /** The id with which MySQL has to begin a branch that joins now; null if it stays a plain transaction. */
    @Nullable
    BranchId xid(Source source, boolean readOnly) throws SQLException {
        if (dialect == Dialect.MYSQL && !bestEffort && !readOnly) {
            nameDecider();
        }
        return namedLedger == null
                ? null
                : new BranchId(namedLedger.identity(), id(Objects.requireNonNull(named)), source.index());
    }

    /** The first branch that can hold a decision stays a plain transaction, and every later one names it. */
    private void nameDecider() throws SQLException {
        for (int i = 0; named == null && i < branches.size(); i++) {
            namedLedger = coordinator.ledgers.usable(branches.get(i).source());
            if (namedLedger != null) {
                named = branches.get(i);
            }
        }
    }

    private String id(Branch decider) throws SQLException {
        if (id == null) {
            id = coordinator.nextTransactionId(decider.source());
        }
        return id;
    }

    /** The branches have all left, and others may join. */
    void restart() {
        unpreparable = List.of();
        id = null;
        named = null;
        namedLedger = null;
    }

    /** @param writers what {@link #all} gave */
    void commit(List<Branch> writers) throws SQLException {
        if (!writers.isEmpty()) {
            PlainCommit.requireLocks(branches);
        }
        if (writers.size() < 2 || bestEffort) {
            PlainCommit.writers(writers);
            return;
        }
        Branch decider = named != null ? named : chooseDecider(writers);
        Ledger ledger = namedLedger != null ? namedLedger : coordinator.ledgers.require(decider.source());
        writers.remove(decider);
        decider.writes = true;
        new AtomicCommit(coordinator, decider, ledger, id(decider), writers).run();
    }

    /** The one that PostgreSQL is least likely to prepare: for a notification, or a temporary table. */
    private Branch chooseDecider(List<Branch> writers) throws SQLException {
        Branch notifier = null;
        Branch kept = null;
        for (Branch writer : writers) {
            if (unpreparable.contains(writer.source())) {
                return writer;
            }
            kept = kept == null && writer.lease.isPinned() ? writer : kept;
            notifier = notifier == null && writer.lease.mayHaveNotified() ? writer : notifier;
        }
        if (kept == null) {
            return notifier == null ? writers.get(0) : notifier;
        }
        // It may be kept only for a session's lock, or for a table that this transaction has left alone.
        return notifier == null || kept.lease.mayHaveNotified() || kept.hasUsedTemporaryTable() ? kept : notifier;
    }
}
