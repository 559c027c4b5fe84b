package io.kerf.engine.transaction;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.Failures;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Ends the branches that a commit left prepared, whichever Kerf ran it, and deletes the decisions that nothing needs.
 * Each source has rounds of its own, so that a dead one holds up no other.
 */
final class Recovery {
    private static final Logger LOG = LoggerFactory.getLogger(Recovery.class);
    private static final long PAUSE_MILLIS = 1_500;
    /** A branch that is listed this long is probably not just passing through. */
    private static final long SUSPICION_MILLIS = 200;

    private static final long CLOSE_MILLIS = 2_000;
    private static final long WARNING_NANOS = TimeUnit.MINUTES.toNanos(1);

    /** What a source had prepared at some time after {@code started}. */
    private record Listing(long started, Set<BranchId> branches, Set<String> transactions) {}

    /**
     * @param ledger null if it has none, or is a replica
     * @param asked false for a replica in a group
     */
    private record Survey(
            @Nullable Ledger ledger,
            Listing latest,
            @Nullable Listing previous,
            boolean asked) {}

    private final Sources sources;
    private final Ledgers ledgers;
    private final AtomicReferenceArray<@Nullable Survey> surveys;
    private volatile long lastWarning = System.nanoTime() - WARNING_NANOS;
    private volatile boolean closed;

    Recovery(Sources sources, Ledgers ledgers) {
        this.sources = sources;
        this.ledgers = ledgers;
        this.surveys = new AtomicReferenceArray<>(sources.all().size());
    }

    void start() {
        for (Source source : sources.all()) {
            Map<String, Long> firstSeen = new HashMap<>();
            sources.threads().repeat(PAUSE_MILLIS, () -> round(source, firstSeen));
        }
    }

    private void round(Source source, Map<String, Long> firstSeen) {
        try {
            if (!closed) {
                Survey survey = survey(source);
                resolveStragglers(source, survey.latest.branches);
                if (survey.ledger != null && !closed && knowsEveryIdentity()) {
                    sweep(source, survey.ledger, firstSeen);
                }
            }
        } catch (SQLException e) {
            // Statements report a dead source, and a user without rights leaves this work to others.
            LOG.debug("Recovery skips a round on {}", source, e);
        }
    }

    private Survey survey(Source source) throws SQLException {
        Survey before = surveys.get(source.index());
        Survey survey = sources.isReplica(source)
                ? ofReplica()
                : sources.withTimedConnection(source, connection -> {
                    Dialect dialect = sources.dialect();
                    long started = System.nanoTime();
                    Optional<Ledger> ledger = Ledger.find(connection, dialect);
                    if (ledger.isPresent() && Ledgers.isReadOnly(connection, dialect)) {
                        ledger = Optional.empty();
                    }
                    ledgers.seen(source, ledger);
                    // Only a database with a ledger takes part in commits.
                    Set<BranchId> branches = ledger.isEmpty() ? Set.of() : PreparedBranches.list(connection, dialect);
                    Set<String> transactions =
                            branches.stream().map(BranchId::transaction).collect(Collectors.toSet());
                    boolean sameDatabase = before != null && Objects.equals(before.ledger, ledger.orElse(null));
                    return new Survey(
                            ledger.orElse(null),
                            new Listing(started, branches, transactions),
                            before != null && sameDatabase ? before.latest : null,
                            true);
                });
        surveys.set(source.index(), survey);
        return survey;
    }

    /** Its ledger and its prepared branches are copies, which only its primary may change. */
    private static Survey ofReplica() {
        return new Survey(null, new Listing(System.nanoTime(), Set.of(), Set.of()), null, false);
    }

    private void resolveStragglers(Source source, Set<BranchId> listed) throws SQLException {
        if (listed.isEmpty()) {
            return;
        }
        Dialect dialect = sources.dialect();
        pause(SUSPICION_MILLIS);
        Set<BranchId> stragglers =
                sources.withTimedConnection(source, connection -> PreparedBranches.list(connection, dialect));
        stragglers.retainAll(listed);
        Set<String> unreachable = new HashSet<>();
        for (BranchId id : stragglers) {
            if (closed || unreachable.contains(id.decider())) {
                continue;
            }
            try {
                resolve(source, dialect, id);
            } catch (SQLException e) {
                if (Failures.isConnectionLoss(e)) {
                    unreachable.add(id.decider());
                }
                warn(source, id, e);
            }
        }
    }

    private void resolve(Source source, Dialect dialect, BranchId id) throws SQLException {
        Ledger.Verdict verdict = verdict(id);
        if (verdict != Ledger.Verdict.UNDECIDED) {
            boolean commit = verdict == Ledger.Verdict.COMMITTED;
            if (sources.withTimedConnection(
                    source, connection -> PreparedBranches.resolve(connection, dialect, id, commit))) {
                LOG.info("Recovery {} the branch {} through {}", commit ? "committed" : "rolled back", id, source);
            }
        }
    }

    /**
     * Undecided for another deployment's branch. A shard that was made by copying another shares its identity and knows
     * nothing of its decisions, so a denial counts only from the source that the id is marked for, or else from all.
     */
    private Ledger.Verdict verdict(BranchId id) throws SQLException {
        Set<Ledger.Verdict> verdicts = EnumSet.noneOf(Ledger.Verdict.class);
        boolean everyAnswered = knowsEveryIdentity();
        boolean markedExists = false;
        boolean markedHasLedger = false;
        boolean markedAnswered = false;
        for (Source source : sources.all()) {
            Survey survey = surveys.get(source.index());
            Ledger ledger = survey == null ? null : survey.ledger;
            boolean marked = id.isMarkedFor(sources.outermost(source.name()).name());
            markedExists |= marked;
            markedHasLedger |= marked && ledger != null;
            if (ledger != null && ledger.identity().equals(id.decider())) {
                verdicts.add(ask(source, ledger, id.transaction()));
                markedAnswered |= marked;
            }
        }
        if (verdicts.contains(Ledger.Verdict.COMMITTED)) {
            return Ledger.Verdict.COMMITTED;
        }
        boolean renamed = !markedExists || markedHasLedger;
        return verdicts.equals(EnumSet.of(Ledger.Verdict.ABORTED)) && (markedAnswered || (renamed && everyAnswered))
                ? Ledger.Verdict.ABORTED
                : Ledger.Verdict.UNDECIDED;
    }

    /** A source that has not answered since start-up may be the original of one that has. */
    private boolean knowsEveryIdentity() throws SQLException {
        Set<Source> known = new HashSet<>();
        Set<Source> all = new HashSet<>();
        for (Source source : sources.all()) {
            Survey survey = surveys.get(source.index());
            Source logical = sources.outermost(source.name());
            all.add(logical);
            if (survey != null && survey.asked) {
                known.add(logical);
            }
        }
        return known.equals(all);
    }

    /** The answer counts only if the database is still the one that was named, and no replica. */
    Ledger.Verdict ask(Source source, Ledger ledger, String transaction) throws SQLException {
        return sources.withTimedConnection(source, connection -> {
            boolean same = Ledger.find(connection, ledger.dialect()).equals(Optional.of(ledger))
                    && !sources.isReplica(source)
                    && !Ledgers.isReadOnly(connection, ledger.dialect());
            return same ? ledger.probe(connection, transaction) : Ledger.Verdict.UNDECIDED;
        });
    }

    private void warn(Source source, BranchId id, SQLException e) {
        if (!closed && System.nanoTime() - lastWarning > WARNING_NANOS) {
            lastWarning = System.nanoTime();
            LOG.warn("The branch {} on {} stays in doubt for now: {}", id, source, e.getMessage());
        }
    }

    /**
     * A decision is committed only after all its branches are prepared. So it may go once every participant has listed
     * none of them since it was seen; twice, for the case of a server that writes its log late.
     */
    private void sweep(Source source, Ledger ledger, Map<String, Long> firstSeen) throws SQLException {
        Map<String, String> decisions = sources.withTimedConnection(source, ledger::decisions);
        long now = System.nanoTime();
        firstSeen.keySet().retainAll(decisions.keySet());
        List<String> spent = new ArrayList<>();
        decisions.forEach((transaction, participants) -> {
            long seen = firstSeen.computeIfAbsent(transaction, absent -> now);
            if (isSpent(transaction, participants, seen, true)) {
                spent.add(transaction);
            }
        });
        forget(source, ledger, spent);
    }

    private boolean isSpent(String transaction, String participants, long seen, boolean twice) {
        for (String participant : participants.split(",", -1)) {
            boolean cleared = false;
            for (int i = 0; i < surveys.length(); i++) {
                Survey survey = surveys.get(i);
                if (survey != null
                        && survey.ledger != null
                        && survey.ledger.identity().equals(participant)) {
                    if (!clears(survey.latest, transaction, seen)
                            || (twice && !clears(survey.previous, transaction, seen))) {
                        return false;
                    }
                    cleared = true;
                }
            }
            if (!cleared) {
                return false;
            }
        }
        return true;
    }

    private static boolean clears(@Nullable Listing listing, String transaction, long seen) {
        return listing != null && listing.started - seen > 0 && !listing.transactions.contains(transaction);
    }

    private void forget(Source source, Ledger ledger, List<String> transactions) throws SQLException {
        if (!transactions.isEmpty()) {
            sources.withTimedConnection(source, connection -> {
                ledger.forget(connection, transactions);
                return true;
            });
        }
    }

    /** Stops, after a short try at deleting this Kerf's own decisions: the next one may be too short-lived to. */
    void close(Map<Source, Ledger> deciders, String ownPrefix) {
        closed = true;
        if (deciders.isEmpty() || sources.isClosed()) {
            return;
        }
        CountDownLatch done = new CountDownLatch(1);
        sources.threads().run(() -> {
            try {
                sweepOwn(deciders, ownPrefix);
            } catch (SQLException e) {
                LOG.debug("Decisions are left for another Kerf to delete", e);
            } finally {
                done.countDown();
            }
        });
        try {
            if (!done.await(CLOSE_MILLIS, TimeUnit.MILLISECONDS)) {
                LOG.debug("Decisions are left for another Kerf to delete");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void sweepOwn(Map<Source, Ledger> deciders, String ownPrefix) throws SQLException {
        Map<Source, Map<String, String>> decisions = new HashMap<>();
        for (var decider : deciders.entrySet()) {
            decisions.put(
                    decider.getKey(), sources.withTimedConnection(decider.getKey(), decider.getValue()::decisions));
        }
        long seen = System.nanoTime();
        for (Source source : sources.all()) {
            survey(source);
        }
        if (!knowsEveryIdentity()) {
            return;
        }
        for (var decider : deciders.entrySet()) {
            List<String> spent = Objects.requireNonNull(decisions.get(decider.getKey())).entrySet().stream()
                    .filter(row -> row.getKey().startsWith(ownPrefix))
                    .filter(row -> isSpent(row.getKey(), row.getValue(), seen, false))
                    .map(Map.Entry::getKey)
                    .toList();
            forget(decider.getKey(), decider.getValue(), spent);
        }
    }

    static void pause(long millis) {
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(millis));
    }
}
