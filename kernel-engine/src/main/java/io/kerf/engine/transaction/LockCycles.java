package io.kerf.engine.transaction;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.Borrower;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.LeasePool;
import io.kerf.engine.source.ServerSession;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.source.Stop;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the deadlocks that no single database can see: cycles of this Kerf's clients through the locks of several
 * sources, and through their pools. It asks the databases only while a client that holds locks elsewhere is kept waiting.
 */
final class LockCycles {
    private static final Logger LOG = LoggerFactory.getLogger(LockCycles.class);
    /** Above 100 ms: InnoDB renews its list of waits only when nobody has read it for that long. */
    private static final long PAUSE_MILLIS = 150;

    private static final long ANSWER_MILLIS = 500;
    /** Where a database will not name its waits, a statement that may be waiting throughout is believed to after this. */
    private static final long GUESS_NANOS = TimeUnit.MILLISECONDS.toNanos(1_200);
    /** Ends the cycles that pass through other processes, where the database itself would wait forever. */
    private static final long LIMIT_NANOS = TimeUnit.SECONDS.toNanos(30);

    /** One run of one client, since it was first seen. */
    private static final class Sighting {
        final long run;
        final long since = System.nanoTime();
        final List<Lease> running = new ArrayList<>();
        final List<Lease> held = new ArrayList<>();
        final Map<Source, Long> suspectedSince = new HashMap<>();
        /** Zero unless it waits for a lock with no time limit. */
        long blockedSince;
        /** Whether someone waits for a lock that goes with its transaction. */
        boolean freesByRollback;

        @Nullable
        LeasePool awaited;

        Sighting(long run) {
            this.run = run;
        }

        /** Whether it keeps something on one source while it waits on another. */
        boolean isSpread() {
            return held.stream()
                    .anyMatch(kept -> awaited != null
                            || ((kept.inTransaction() || kept.isPinned() || kept.isStreaming())
                                    && running.stream().anyMatch(l -> l.source() != kept.source())));
        }

        /** Whether it waits on one connection for the sake of its transaction on another. */
        boolean readsApart() {
            return held.stream().anyMatch(Lease::inTransaction)
                    && !running.stream().allMatch(Lease::inTransaction);
        }

        /** MySQL sees no cycle that has both a row lock and a GET_LOCK in it, even on one source. */
        boolean isHidden(@Nullable Dialect dialect) {
            return isSpread()
                    || readsApart()
                    || (dialect == Dialect.MYSQL && running.stream().anyMatch(l -> l.isPinned() && l.inTransaction()));
        }
    }

    private final Sources sources;

    private final Set<Source> asking = ConcurrentHashMap.newKeySet();
    private Map<Borrower, Sighting> seen = Map.of();

    LockCycles(Sources sources) {
        this.sources = sources;
    }

    void start() {
        sources.threads().repeat(PAUSE_MILLIS, this::round);
    }

    private void round() {
        Map<Borrower, Sighting> slow = sight();
        if (slow.values().stream().noneMatch(sighting -> sighting.isHidden(sources.knownDialect()))) {
            return;
        }
        WaitGraph<Borrower> graph = new WaitGraph<>();
        Set<Borrower> waitingForever = new HashSet<>();
        askSources(slow).forEach((source, answer) -> {
            addLockWaits(source, answer.edges(), slow, graph, waitingForever);
            guessLockWaits(source, answer.mayWait(), slow, graph);
            slow.forEach((client, sighting) -> {
                if (sighting.running.stream()
                        .anyMatch(
                                l -> l.source() == source && answer.forTables().contains(sessionOf(l)))) {
                    waitingForever.add(client);
                }
            });
        });
        slow.forEach((client, sighting) -> {
            if (sighting.awaited != null) {
                addPoolWait(client, sighting.awaited, graph);
            }
        });
        // The picture is true only of those who have not moved while it was taken.
        slow.forEach((client, sighting) -> {
            if (hasMoved(client, sighting)) {
                graph.remove(client);
            }
        });
        breakCycles(graph, slow);
        slow.forEach((client, sighting) -> limitWait(client, sighting, waitingForever.contains(client)));
    }

    /** The clients that are in the same run as in the last round. */
    private Map<Borrower, Sighting> sight() {
        Map<Borrower, Sighting> now = new HashMap<>();
        Map<Borrower, Sighting> slow = new HashMap<>();
        for (Source source : sources.all()) {
            for (Lease lease : sources.pool(source).leases()) {
                Borrower client = lease.owner();
                long run = client == null ? 0 : client.run();
                if (client == null || run % 2 == 0) {
                    continue;
                }
                Sighting sighting = now.get(client);
                if (sighting == null) {
                    sighting = seen.get(client);
                    if (sighting != null && sighting.run == run) {
                        sighting.running.clear();
                        sighting.held.clear();
                        sighting.freesByRollback = false;
                        slow.put(client, sighting);
                    } else {
                        sighting = new Sighting(run);
                    }
                    sighting.awaited = client.awaited();
                    now.put(client, sighting);
                }
                sighting.held.add(lease);
                if (lease.isRunning()) {
                    sighting.running.add(lease);
                }
            }
        }
        seen = now;
        return slow;
    }

    private static boolean hasMoved(Borrower client, Sighting sighting) {
        return client.run() != sighting.run
                || client.stop() != null
                || client.awaited() != sighting.awaited
                || !sighting.running.stream().allMatch(Lease::isRunning);
    }

    /** In parallel, and without those that are slow to answer. */
    private Map<Source, LockWaits.Answer> askSources(Map<Borrower, Sighting> slow) {
        Map<Source, Set<Long>> suspects = new HashMap<>();
        for (Sighting sighting : slow.values()) {
            for (Lease lease : sighting.running) {
                suspects.computeIfAbsent(lease.source(), absent -> new HashSet<>())
                        .add(sessionOf(lease));
            }
        }
        Map<Source, LockWaits.Answer> answers = new ConcurrentHashMap<>();
        List<CompletableFuture<Void>> questions = new ArrayList<>();
        suspects.forEach((source, sessions) -> {
            if (asking.add(source)) {
                questions.add(CompletableFuture.runAsync(() -> ask(source, sessions, answers), sources.threads()::run));
            }
        });
        CompletableFuture<Boolean> patience = new CompletableFuture<>();
        boolean shared = suspects.keySet().stream()
                .anyMatch(source -> sources.pool(source).isUnsized());
        var timer = sources.threads().after(shared ? PAUSE_MILLIS : ANSWER_MILLIS, () -> patience.complete(false));
        if (!sources.isClosed()) {
            CompletableFuture.anyOf(patience, CompletableFuture.allOf(questions.toArray(CompletableFuture<?>[]::new)))
                    .join();
        }
        timer.cancel(false);
        // The clients may hold the very connections that it would take to ask.
        suspects.forEach((source, sessions) -> {
            if (sources.pool(source).isAwaitedOutside()) {
                answers.putIfAbsent(source, new LockWaits.Answer(List.of(), sessions, Set.of()));
            }
        });
        return Map.copyOf(answers);
    }

    private void ask(Source source, Set<Long> sessions, Map<Source, LockWaits.Answer> answers) {
        try {
            answers.put(
                    source,
                    sources.withTimedConnection(
                            source, connection -> LockWaits.read(connection, sources, source, sessions)));
        } catch (SQLException e) {
            LOG.debug("{} does not name its lock waits", source, e);
        } finally {
            asking.remove(source);
        }
    }

    private static long sessionOf(Lease lease) {
        ServerSession session = lease.session();
        return session == null ? -1 : session.id();
    }

    private static void addLockWaits(
            Source source,
            List<LockWaits.Edge> edges,
            Map<Borrower, Sighting> slow,
            WaitGraph<Borrower> graph,
            Set<Borrower> waitingForever) {
        Map<Long, Borrower> clients = new HashMap<>();
        Map<Long, Lease> leases = new HashMap<>();
        slow.forEach((client, sighting) -> {
            for (Lease lease : sighting.held) {
                if (lease.source() == source) {
                    clients.put(sessionOf(lease), client);
                    leases.put(sessionOf(lease), lease);
                }
            }
        });
        Map<Borrower, Set<Borrower>> presumed = new HashMap<>();
        Set<Borrower> hopeful = new HashSet<>();
        for (LockWaits.Edge edge : edges) {
            Lease lease = leases.get(edge.waiter());
            Lease held = leases.get(edge.holder());
            Borrower waiter = clients.get(edge.waiter());
            Borrower holder = clients.get(edge.holder());
            Sighting sighting = slow.get(waiter);
            if (lease == null || waiter == null || sighting == null || !sighting.running.contains(lease)) {
                continue;
            }
            if (lease.waitsForever()) {
                waitingForever.add(waiter);
            }
            if (edge.kind() == LockWaits.Kind.ONE_OF_SEVERAL) {
                if (holder == null) {
                    hopeful.add(waiter);
                } else {
                    presumed.computeIfAbsent(waiter, absent -> new HashSet<>()).add(holder);
                }
            } else if (holder != null && held != null) {
                graph.waitsForLock(waiter, holder);
                Objects.requireNonNull(slow.get(holder)).freesByRollback |=
                        edge.kind() == LockWaits.Kind.TRANSACTION && !(held.isPinned() && lease.isPinned());
            }
        }
        presumed.forEach((waiter, holders) -> {
            if (!hopeful.contains(waiter)
                    && System.nanoTime() - Objects.requireNonNull(slow.get(waiter)).since > GUESS_NANOS) {
                graph.waitsForAnyOf(waiter, holders);
            }
        });
    }

    private static void guessLockWaits(
            Source source, Set<Long> mayWait, Map<Borrower, Sighting> slow, WaitGraph<Borrower> graph) {
        slow.forEach((waiter, sighting) -> {
            long now = System.nanoTime();
            if (sighting.running.stream()
                    .noneMatch(l -> l.source() == source && l.isLocking() && mayWait.contains(sessionOf(l)))) {
                sighting.suspectedSince.remove(source);
            } else if (now - sighting.suspectedSince.computeIfAbsent(source, absent -> now) > GUESS_NANOS) {
                slow.forEach((holder, other) -> {
                    if (other.held.stream().anyMatch(l -> l.source() == source && l.isLocking() && !l.isRunning())) {
                        graph.waitsForLock(waiter, holder);
                        other.freesByRollback = true;
                    }
                });
            }
        });
    }

    private static void addPoolWait(Borrower waiter, LeasePool pool, WaitGraph<Borrower> graph) {
        Set<Borrower> holders = new HashSet<>();
        for (Lease lease : pool.places()) {
            Borrower owner = lease.owner();
            if (owner != null && (!lease.isParked() || owner.run() % 2 == 1 || lease.isRecalled())) {
                holders.add(owner);
            }
        }
        if (pool.isExhausted() && (pool.isFullOutside() || !holders.contains(waiter))) {
            graph.waitsForAnyOf(waiter, holders);
        }
    }

    private void breakCycles(WaitGraph<Borrower> graph, Map<Borrower, Sighting> slow) {
        while (true) {
            // Each database ends a cycle within itself.
            // Of those whose rollback helps, the last to start waiting goes first.
            Set<Borrower> deadlocked = graph.deadlocked();
            List<Map.Entry<Borrower, Sighting>> candidates = slow.entrySet().stream()
                    .filter(entry -> deadlocked.contains(entry.getKey())
                            && entry.getValue().isHidden(sources.knownDialect()))
                    .sorted(Comparator.<Map.Entry<Borrower, Sighting>, Boolean>comparing(
                                    entry -> !entry.getValue().freesByRollback)
                            .thenComparingLong(entry -> -entry.getValue().since))
                    .toList();
            if (candidates.isEmpty()) {
                return;
            }
            graph.remove(relieveOne(candidates));
        }
    }

    private Borrower relieveOne(List<Map.Entry<Borrower, Sighting>> candidates) {
        for (var candidate : candidates) {
            LeasePool pool = candidate.getValue().awaited;
            if (pool != null && pool.grantSpare(candidate.getKey())) {
                return candidate.getKey();
            }
        }
        Borrower victim = candidates.get(0).getKey();
        Sighting sighting = candidates.get(0).getValue();
        victim.interrupt(sighting.run, sighting.awaited != null ? Stop.POOL_DEADLOCK : Stop.LOCK_CYCLE);
        if (sources.knownDialect() == Dialect.H2 && !sighting.running.isEmpty()) {
            // H2 lets no cancel end a wait for a lock, so the victim loses its other branches instead.
            sighting.running.get(0).whileRunning(victim, sighting.run, statement -> sighting.held.stream()
                    .filter(lease -> lease.inTransaction() && !lease.isRunning() && lease.owner() == victim)
                    .forEach(Lease::abort));
        }
        return victim;
    }

    private static void limitWait(Borrower client, Sighting sighting, boolean waitsForever) {
        if (!waitsForever || !sighting.isSpread()) {
            sighting.blockedSince = 0;
        } else if (sighting.blockedSince == 0) {
            sighting.blockedSince = System.nanoTime();
        } else if (System.nanoTime() - sighting.blockedSince > LIMIT_NANOS) {
            client.interrupt(sighting.run, Stop.LOCK_WAIT);
        }
    }
}
