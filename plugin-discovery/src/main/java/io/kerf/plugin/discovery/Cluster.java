package io.kerf.plugin.discovery;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.route.Roles;
import io.kerf.api.schema.Catalog;
import io.kerf.plugin.discovery.spi.Finding;
import java.lang.System.Logger.Level;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One group under watch. Each member is asked on its own, so that a silent one holds up no other. */
final class Cluster implements Roles, AutoCloseable {
    private static final System.Logger LOG = System.getLogger(Cluster.class.getName());
    private static final long LEAST_PATIENCE_MILLIS = 2_000;

    /** The first question also loads a driver and starts a pool. */
    private static final long FIRST_PATIENCE_MILLIS = 10_000;

    private final String name;
    private final List<String> members;
    private final DiscoveryType type;
    private final long heartbeatMillis;
    private final long patienceMillis;
    private final Catalog catalog;
    private final ExecutorService threads;
    private final CountDownLatch known = new CountDownLatch(1);
    private final CountDownLatch closed = new CountDownLatch(1);
    private volatile @Nullable View view;

    // Guarded by this.
    private final Map<String, Finding> findings = new HashMap<>();
    private final Map<String, Long> lags = new HashMap<>();
    private final Map<String, Long> askedAt = new HashMap<>();

    Cluster(String name, List<String> members, DiscoveryType type, long heartbeatMillis, Catalog catalog) {
        this.name = name;
        this.members = members;
        this.type = type;
        this.heartbeatMillis = heartbeatMillis;
        this.patienceMillis = Math.max(LEAST_PATIENCE_MILLIS, heartbeatMillis / 2);
        this.catalog = catalog;
        this.threads = Executors.newCachedThreadPool(task -> {
            Thread thread = new Thread(task, "kerf-discovery-" + name);
            thread.setDaemon(true);
            return thread;
        });
    }

    void start() {
        threads.execute(() -> {
            try {
                do {
                    members.forEach(this::ask);
                } while (awaitNextBeat());
            } catch (InterruptedException | RejectedExecutionException e) {
                LOG.log(Level.DEBUG, "Discovery of " + name + " ends", e);
            }
        });
    }

    /** Meanwhile it gives up on the members that do not answer. Returns false once closed. */
    private boolean awaitNextBeat() throws InterruptedException {
        for (long left = heartbeatMillis; left > 0; left -= LEAST_PATIENCE_MILLIS / 4) {
            if (closed.await(Math.min(left, LEAST_PATIENCE_MILLIS / 4), TimeUnit.MILLISECONDS)) {
                return false;
            }
            giveUpOnSilent();
        }
        return true;
    }

    private synchronized void ask(String member) {
        if (askedAt.putIfAbsent(member, System.nanoTime()) == null) {
            threads.execute(() -> answered(member, examine(member)));
        }
    }

    private synchronized void giveUpOnSilent() {
        askedAt.forEach((member, since) -> {
            long patience = findings.containsKey(member) ? patienceMillis : FIRST_PATIENCE_MILLIS;
            if (System.nanoTime() - since > TimeUnit.MILLISECONDS.toNanos(patience)) {
                note(member, new Finding.Unfit("does not answer"));
            }
        });
    }

    private Finding examine(String member) {
        try {
            return catalog.withMember(
                    member,
                    (int) patienceMillis,
                    connection -> Objects.requireNonNull(type.examination().of(member, connection)));
        } catch (SQLException | RuntimeException | LinkageError e) {
            return new Finding.Unfit("cannot be asked: "
                    + String.valueOf(e.getMessage()).lines().findFirst().orElse(""));
        }
    }

    private synchronized void answered(String member, Finding finding) {
        askedAt.remove(member);
        note(member, finding);
    }

    /** Nothing is concluded until every member is heard of: the last could be a second primary. */
    private void note(String member, Finding finding) {
        findings.put(member, finding);
        if (finding instanceof Finding.Following following) {
            lags.put(member, following.lagMillis());
        }
        if (findings.size() < members.size() || closed.getCount() == 0) {
            return;
        }
        Map<String, Finding> ordered = new LinkedHashMap<>();
        members.forEach(each -> ordered.put(each, Objects.requireNonNull(findings.get(each))));
        View before = view;
        View now = View.of(ordered, lags, type);
        view = now;
        known.countDown();
        if (before == null
                || !before.writable().equals(now.writable())
                || !before.replicas().equals(now.replicas())) {
            boolean sound = now.primary() != null;
            LOG.log(
                    sound ? before == null ? Level.DEBUG : Level.INFO : Level.WARNING,
                    "{0}",
                    sound ? name + ": " + now.members() : now.problem(name));
        }
    }

    /** Statements that come right after start-up wait for the first heartbeat. */
    private View view() {
        View current = view;
        if (current == null) {
            try {
                known.await();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
            current = view;
        }
        return current != null ? current : new View(null, List.of(), List.of(), "no member has answered yet");
    }

    @Override
    public String primary() throws KerfException {
        View current = view();
        String primary = current.primary();
        if (primary == null) {
            throw new KerfException(ErrorCode.NO_PRIMARY, current.problem(name));
        }
        return primary;
    }

    @Override
    public List<String> replicas() {
        return view().replicas();
    }

    List<String> inspect() {
        View current = view();
        if (current.primary() == null) {
            return List.of(current.problem(name) + ".");
        }
        return current.replicas().size() + 1 < members.size()
                ? List.of(name + " does not use all its members: " + current.members() + ".")
                : List.of();
    }

    /** No interrupt: a question that is under way ends with its source. */
    @Override
    public void close() {
        closed.countDown();
        known.countDown();
        threads.shutdown();
    }
}
