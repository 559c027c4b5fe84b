package io.kerf.engine.session;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.engine.execute.Activity;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.Executor;
import io.kerf.engine.execute.Step;
import io.kerf.engine.execute.watch.Tally;
import java.lang.ref.Reference;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The half of a session that other threads deal with: they list it, kill it, wait for its writes and move it to new rules. */
public abstract sealed class ListedSession implements Activity.Owner, AutoCloseable permits Session {
    private static final AtomicIntegerFieldUpdater<ListedSession> BUSY =
            AtomicIntegerFieldUpdater.newUpdater(ListedSession.class, "busy");

    /** Added to {@link #busy} by a thread that holds the monitor, and needs no statement to begin. */
    private static final int PAUSED = Integer.MIN_VALUE / 2;

    final Host host;
    final Executor executor;
    final Caller caller;

    /** It does not change during a statement. */
    volatile Engine engine;

    volatile @Nullable Reference<ListedSession> lasting;

    private final Activity activity;
    private int slot;
    private long id;

    /** How many statements are running. */
    private volatile int busy;

    private volatile boolean closed;
    private volatile boolean released;

    // Of the statement that runs or streams. Other threads may see them late.
    private @Nullable Call call;
    private @Nullable String sql;
    private long since;

    /** A table of the running statement that must not be written by this engine's rule. */
    private @Nullable String forbidden;

    private @Nullable Tally tally;
    private int weight;
    private long started;

    ListedSession(Host host, Engine engine, Caller caller) {
        this.host = host;
        this.engine = engine;
        this.executor = engine.executors().open();
        this.activity = executor.activity();
        this.caller = caller;
        this.id = caller.id();
        this.since = host.now;
        if (!caller.isEmbedded()) {
            executor.giveWayWhenQuiet();
        }
    }

    /** A RELOAD that has missed the session in the list is noticed afterwards. */
    final void enlist() {
        activity.owner(this);
        slot = host.processes.add(this);
        catchUp();
    }

    /** The rules that it goes by now. Do not keep them. */
    public final Engine engine() {
        catchUp();
        return engine;
    }

    /** Gives the newest rules of its database each time. It may be kept, and does not keep the session. */
    public final Supplier<Engine> rulesInForce() {
        return host::engine;
    }

    public final Executor executor() {
        catchUp();
        return executor;
    }

    /** What KILL takes. An embedded session gets one when it is first asked for. */
    @Override
    public final synchronized long id() {
        if (id == 0) {
            id = host.processes.nextId();
        }
        return id;
    }

    final synchronized boolean hasId(long wanted) {
        return id != 0 && id == wanted;
    }

    @Override
    public final boolean ownsThread() {
        return caller.isEmbedded();
    }

    // Statements

    /** Keeps the session on its engine until {@link #leave}. Returns whether nothing else does. */
    final boolean enter() {
        catchUp();
        int before = BUSY.getAndIncrement(this);
        if (before < 0) {
            synchronized (this) {
                return before == PAUSED;
            }
        }
        return before == 0;
    }

    final void leave() {
        BUSY.getAndDecrement(this);
    }

    /** Runs work that needs the engine to stay open and the same, as a statement does. */
    public final <T> T onOneEngine(Step<T> work) throws SQLException {
        enter();
        try {
            return work.run();
        } finally {
            leave();
        }
    }

    /** One of the application's statements begins. {@link #end} must follow. */
    final void begin(String text, Call running) throws SQLException {
        if (closed) {
            throw new KerfException(ErrorCode.CLOSED, "The connection is closed");
        }
        call = running;
        sql = text;
        since = host.now;
        boolean alone = enter();
        forbidden = null;
        if (engine.moved != MovedTables.NONE) {
            alone = awaitReload(text, alone);
        }
        if (alone) {
            activity.begin();
        }
    }

    /** While a RELOAD is about to change the rule of one of its tables, a statement waits to learn which rule holds. */
    private boolean awaitReload(String text, boolean entered) {
        boolean alone = entered;
        Engine waited = null;
        while (waited != engine && engine.moved.namedIn(text) != null) {
            waited = engine;
            leave();
            host.reloader.await();
            alone = enter();
        }
        forbidden = engine.moved.namedIn(text);
        return alone;
    }

    /** The statement has its plan. */
    final void count(@Nullable Tally kept) {
        if (kept != null) {
            Tally current = host.stats.current(kept);
            tally = current;
            activity.countIn(current);
            weight = current.sample();
            started = weight == 0 ? 0 : System.nanoTime();
        }
    }

    final void end(Call ended, boolean failed) {
        Tally counted = tally;
        if (counted != null) {
            tally = null;
            counted.ran(1, activity.sent(), failed);
            if (weight != 0) {
                counted.timed(System.nanoTime() - started, weight);
            }
        }
        // It holds the redirects of plugins, which an idle statement must not keep loaded.
        ended.detour(null);
        if (!activity.leftStream()) {
            call = null;
            sql = null;
        }
        since = host.now;
        leave();
    }

    /** Shares the time and the shards of a batch among its entries; those that had no plan are null. */
    final void countBatch(@Nullable Tally[] entries, long nanos, boolean failed) {
        int shards = Math.max(activity.sent(), failed ? 0 : entries.length);
        for (int from = 0, to = 0; from < entries.length; from = to) {
            Tally kept = entries[from];
            long reached = 0;
            for (; to < entries.length && entries[to] == kept; to++) {
                reached += (shards + to) / entries.length;
            }
            if (kept != null) {
                Tally alike = host.stats.current(kept);
                alike.ran(to - from, reached, failed);
                alike.timed(nanos / entries.length, to - from);
            }
        }
    }

    // RELOAD

    /** Moves to the rules in force, unless a statement or a transaction is running. Any thread. */
    final void catchUp() {
        if (engine.isRetired() && busy <= 0) {
            whileIdle(() -> {
                // Others may have been retired meanwhile, and one is closed as soon as no session is seen to use it.
                while (engine.isRetired()) {
                    Engine next = host.engine();
                    if (!executor.moveTo(next.executors())) {
                        return;
                    }
                    engine = next;
                }
            });
        }
    }

    private synchronized void whileIdle(Runnable work) {
        if (BUSY.compareAndSet(this, 0, PAUSED)) {
            try {
                work.run();
            } finally {
                BUSY.getAndAdd(this, -PAUSED);
            }
        }
    }

    @Override
    public final void checkUnmoved() throws SQLException {
        if (forbidden != null) {
            throw new KerfException(
                    ErrorCode.CONTENDED,
                    "A RELOAD has changed the rule of " + forbidden + " since this transaction began. Try it again");
        }
    }

    /** One of these that its running statement names. */
    final @Nullable String uses(MovedTables tables) {
        String running = busy > 0 ? sql : null;
        return running == null ? null : tables.namedIn(running);
    }

    // LOCK DATABASE

    @Override
    public final void checkUnlocked() throws SQLException {
        host.lock.check();
    }

    /** Whether it may still commit something that it has written. Any thread. */
    final boolean mayCommitWrites() {
        if (activity.isWriting()) {
            whileIdle(activity::settle);
        }
        return activity.isWriting();
    }

    // The process list and KILL

    /** @param sql null if it runs nothing */
    record Status(String state, long millis, @Nullable String sql, int done, int sent) {}

    final Status status() {
        boolean running = busy > 0 && call != null;
        boolean streaming = !running && activity.isStreaming();
        String state = running
                ? activity.isWaitingForConnection() ? "waiting for a connection" : "executing"
                : streaming ? "sending rows" : activity.hasBegunTransaction() ? "in transaction" : "";
        return new Status(
                state,
                TimeUnit.NANOSECONDS.toMillis(Math.max(0, host.now - since)),
                running || streaming ? sql : null,
                activity.done(),
                activity.sent());
    }

    @Override
    public final boolean runs(Call own) {
        return busy > 0 && call == own;
    }

    /** As {@link #cancel()}, but it never reaches another call. */
    public final void cancel(Call own) {
        if (runs(own)) {
            activity.cancelOnly(own);
        } else {
            own.cancel();
        }
    }

    /** Stops the running statement, if there is one, on every shard. Any thread; it returns at once. */
    public final void cancel() {
        // The count is read first, since that makes the call visible.
        boolean running = busy > 0;
        Call latest = call;
        if (latest != null && running) {
            activity.cancel(latest);
        } else if (latest != null && activity.isStreaming()) {
            latest.cancel();
        }
    }

    /** Ends the session from another. The result is ready when its transaction has been rolled back. */
    final Future<?> kill() {
        closed = true;
        caller.disconnect().run();
        return CompletableFuture.runAsync(this::abort, host.engine().sources().threads()::run);
    }

    /** Closed from now on, while one of these threads ends what it was doing. */
    public final void abort(java.util.concurrent.Executor threads) {
        closed = true;
        threads.execute(this::abort);
    }

    /** Also true after a KILL. */
    public final boolean isClosed() {
        return closed;
    }

    final boolean isReleased() {
        return released;
    }

    /** Like {@link #close}, but cuts the connections of a running statement. Any thread. */
    public final void abort() {
        closed = true;
        try {
            executor.abort();
        } finally {
            delist();
        }
    }

    @Override
    public final void close() throws SQLException {
        closed = true;
        try {
            executor.close();
        } finally {
            delist();
        }
    }

    private void delist() {
        host.processes.remove(this, slot);
        released = true;
    }
}
