package io.kerf.engine.write;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.schema.Catalog;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.OwnWork;
import io.kerf.engine.source.Failures;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Numbers the rows of a table on all of its shards, for every process. The last value is kept in a database, and moves
 * outside the clients' transactions. No process keeps values in stock, since another might meanwhile store one of them
 * explicitly; but statements that wait together are served by one update.
 */
public final class Counter {
    private static final long NOTHING = Long.MIN_VALUE;

    /** How long a process relies on the counter not having been restarted. A restart waits that long. */
    private static final long TRUST_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** After this many explicit values in a row, each above the counter, it is moved ahead of them. */
    private static final int EXACT_RAISES = 64;

    private static final int MOST_AHEAD = 4096;

    private final CountedColumn column;
    final CounterRow row;
    final Sources sources;
    final Source home;
    private final long limit;
    private final Map<Source, Counter> redirected = new ConcurrentHashMap<>();
    private final ReentrantLock lock = new ReentrantLock(true);
    private final AtomicLong wanted = new AtomicLong();

    /** What the row held last; it only grows, but for a restart. NOTHING until the shards have been read. */
    private volatile long known = NOTHING;

    private volatile long knownAt;
    /** How many values up to {@link #known} were taken for statements that still wait for the lock. */
    private long spare;

    private int raises;

    /** Whether the row is being moved within a client's transaction. */
    private boolean within;
    /** How far such moves have taken it, though they may be rolled back. */
    private volatile long uncommitted = NOTHING;
    /** Counts those whose transaction still has the row locked. */
    private final AtomicInteger holders = new AtomicInteger();

    /** Who has taken which values. It outlasts a change of the schema, as their transactions may. */
    record Takers(UnseenValues here, OtherCounts elsewhere) {
        Takers() {
            this(new UnseenValues(), new OtherCounts());
        }
    }

    /** Null where each shard by itself keeps the column's values from repeating. */
    private final @Nullable UnseenValues unseen;

    private final OtherCounts others;

    /** Values from {@code first} on. {@code since} is a {@link System#nanoTime} from before any process could know of them. */
    public record Taken(long first, long since) {}

    private enum Purpose {
        NEW_ROWS,
        ONE_ROW,
        OTHER
    }

    Counter(CountedColumn column, CounterRow row, Sources sources, Source home, Takers takers, boolean watched) {
        this.unseen = watched ? takers.here() : null;
        this.others = takers.elsewhere();
        this.column = column;
        this.row = row;
        this.sources = sources;
        this.home = home;
        this.limit = column.limit();
    }

    public CountedColumn column() {
        return column;
    }

    /** The first of this many values, each a step after the other. With none, it tells the next without using it. */
    public Taken take(int count, Call call) throws SQLException {
        return take(count, Purpose.NEW_ROWS, call);
    }

    /** As {@link #take}, for values that the client itself gets. */
    public long draw(int count, Call call) throws SQLException {
        if (count > 0 && call.client().readOnly()) {
            throw new SQLException("cannot execute nextval() in a read-only transaction", "25006");
        }
        return take(count, Purpose.OTHER, call).first();
    }

    private Taken take(int count, Purpose purpose, Call call) throws SQLException {
        if (column.step() < 0) {
            throw KerfException.refused(
                    "leaving " + name() + " to the database", "it counts downwards. Give the value");
        }
        return on(call).advance(NOTHING, count, purpose, call);
    }

    /**
     * Call this before a value that a statement gives is stored.
     *
     * @param alone whether it is the only one, so that many such statements may follow
     */
    public void pass(long value, boolean alone, Call call) throws SQLException {
        Counter own = on(call);
        if (column.step() > 0 && !own.isPast(value)) {
            own.advance(value, 0, alone ? Purpose.ONE_ROW : Purpose.OTHER, call);
        }
    }

    private boolean isPast(long value) {
        return value <= known && uncommitted == NOTHING && System.nanoTime() - knownAt <= TRUST_NANOS;
    }

    /** Call this after each statement or batch that may have taken values. */
    public void release(Call call) throws SQLException {
        if (unseen != null) {
            Objects.requireNonNull(on(call).unseen).releaseAtEnd(call.executor());
        }
    }

    /** Whether another client of this process has taken the value for a row, and may yet commit it. */
    boolean isUnseen(List<Long> values, Call call) throws SQLException {
        Counter own = on(call);
        own.lock.lock();
        try {
            return own.unseen != null && own.unseen.hasAny(values, call.executor());
        } finally {
            own.lock.unlock();
        }
    }

    /** It knows of the values that have been {@link #pass passed}. */
    OtherCounts others(Call call) throws SQLException {
        return on(call).others;
    }

    /** Tells it apart from other counters, also after a change of the schema. */
    Object identity() {
        return row;
    }

    /** A run that is redirected, as to a shadow database, counts there. */
    Counter on(Call call) throws SQLException {
        Source target = call.route(home);
        return target == home
                ? this
                : redirected.computeIfAbsent(
                        target, absent -> new Counter(column, row, sources, target, new Takers(), unseen != null));
    }

    /** Call this after a statement has stored values that Kerf has not seen. */
    public void catchUp(Call call) throws SQLException {
        pass(column.stored(call::readingTables), false, call);
    }

    private Taken advance(long floor, int count, Purpose purpose, Call call) throws SQLException {
        if (count > 0 || floor != NOTHING) {
            call.executor().activity().admitWrite();
        }
        // The shards are read outside the lock: that may wait for a connection which a client in line holds.
        long highest = known == NOTHING ? column.highest(call) : NOTHING;
        while (true) {
            Taken taken = attempt(floor, highest, count, purpose, call);
            if (taken != null) {
                return taken;
            }
            highest = column.highest(call);
        }
    }

    /** Where a pool has one connection, the client takes that before the lock, and the counter moves on it. */
    private @Nullable Taken attempt(long floor, long highest, int count, Purpose purpose, Call call)
            throws SQLException {
        OwnWork own = call.executor().ownWork();
        if (!own.givesOne(home)) {
            try {
                return inTurn(floor, highest, count, purpose, call, null);
            } catch (KerfException e) {
                if (e.code() != ErrorCode.CONTENDED || !own.givesOne(home)) {
                    throw e;
                }
            }
        }
        return own.inOwnSchema(() -> own.writing(
                        home,
                        connection -> Optional.ofNullable(inTurn(floor, highest, count, purpose, call, connection))))
                .orElse(null);
    }

    private @Nullable Taken inTurn(
            long floor, long highest, int count, Purpose purpose, Call call, @Nullable Connection lent)
            throws SQLException {
        wanted.addAndGet(count);
        lock.lock();
        try {
            if (floor != NOTHING && isPast(floor)) {
                return new Taken(known, knownAt);
            }
            raises = purpose == Purpose.ONE_ROW ? raises : 0;
            within = lent != null && call.executor().ownWork().hasJoined(home);
            if (lent != null && within) {
                enter(lent, call);
            } else if (lent == null && holders.get() > 0) {
                throw new KerfException(
                        ErrorCode.CONTENDED, "A transaction holds the counter of " + name() + ". Try again");
            }
            long first = serve(floor, highest, count, lent);
            if (first == NOTHING) {
                return null;
            }
            if (unseen != null && purpose == Purpose.NEW_ROWS && count > 0) {
                unseen.add(first, first + (count - 1) * column.step(), call.executor());
            }
            if (within && purpose == Purpose.OTHER && count > 0) {
                // The client has the values even if it rolls back, so other processes must learn of them.
                long drawn = known;
                call.executor()
                        .ownWork()
                        .catchUpLater(() -> sources.withConnection(home, side -> row.raise(side, drawn)));
            }
            return new Taken(first, knownAt);
        } finally {
            if (wanted.addAndGet(-count) == 0) {
                spare = 0;
            }
            lock.unlock();
        }
    }

    /** The row is about to move within a client's transaction, where no table can be made. */
    private void enter(Connection connection, Call call) throws SQLException {
        if (known == NOTHING && !CounterRow.exists(connection, sources.dialect(), CounterRow.TABLE)) {
            call.executor().ownWork().catchUpLater(() -> sources.withConnection(home, CounterRow::createTable));
            throw new KerfException(
                    ErrorCode.CONTENDED,
                    "Kerf has to make its table of counters in " + home + ", whose only connection is in this"
                            + " transaction. Try the transaction again");
        }
        holders.incrementAndGet();
        call.executor().onTransactionEnd(holders::decrementAndGet);
    }

    /** Makes up for what a rollback has taken from the row. */
    private boolean restoreAndMove(Connection connection, long floor, long highest, long count) throws SQLException {
        if (within || uncommitted != NOTHING) {
            Long current = read(connection);
            while (current != null && current < uncommitted && !row.swap(connection, current, uncommitted, true)) {
                current = read(connection);
            }
        }
        boolean moved = move(connection, floor, highest, count);
        uncommitted = within && moved ? known : within ? uncommitted : NOTHING;
        return moved;
    }

    /** NOTHING if the counter has been restarted, and the shards must be read first. */
    private long serve(long floor, long highest, int count, @Nullable Connection lent) throws SQLException {
        if (count == 0 || spare < count || highest != NOTHING) {
            spare = 0;
            long total = count == 0 || within ? count : wanted.get();
            try {
                Catalog.Work<Boolean> move = connection -> restoreAndMove(connection, floor, highest, total);
                if (!(lent == null ? sources.withConnection(home, move) : move.apply(lent))) {
                    return NOTHING;
                }
            } catch (SQLException e) {
                throw e instanceof KerfException || (within && Failures.state(e).startsWith("40"))
                        ? e
                        : new KerfException(
                                ErrorCode.KEY_GENERATION_FAILED,
                                "Cannot count for " + name() + " in " + home + ".kerf_counters: " + e.getMessage()
                                        + ". The account must be able to create and write that table",
                                e);
            }
            spare = total;
        }
        long first = known - (spare - 1) * column.step();
        spare -= count;
        return first;
    }

    private boolean move(Connection connection, long floor, long highest, long count) throws SQLException {
        Long current = known != NOTHING && (count > 0 || floor > known) ? Long.valueOf(known) : null;
        while (true) {
            long asked = System.nanoTime();
            boolean read = current == null;
            current = read ? read(connection) : current;
            if (highest == NOTHING && (current == null || current < known)) {
                return false;
            }
            if (current == null) {
                row.create(connection, highest);
                continue;
            }
            long from = Math.max(current, highest);
            long base = floor > from ? column.floor(ahead(floor, from), from) : from;
            if (count > 0 && base > limit - count * column.step()) {
                throw new KerfException(ErrorCode.OUT_OF_RANGE, name() + " has no value left: it ends at " + limit);
            }
            long next = Math.max(current, base + count * column.step());
            if (next == current ? read : row.swap(connection, current, next, count > 0)) {
                others.moved(next, count > 0);
                raises += floor > current && raises < Integer.MAX_VALUE ? 1 : 0;
                known = next;
                knownAt = asked;
                return true;
            }
            current = null;
        }
    }

    private @Nullable Long read(Connection connection) throws SQLException {
        CounterRow.State state = row.state(connection, within);
        if (state == null) {
            return null;
        }
        others.read(state);
        return state.used();
    }

    /** A load of rising keys would else pay for an update with each row. It may skip a thousandth of what is left. */
    private long ahead(long value, long current) {
        if (raises < EXACT_RAISES || current < 0 || value > limit) {
            // The database rejects a value beyond the limit, which must not use up the counter.
            return value > limit ? current : value;
        }
        long rows = Math.min(MOST_AHEAD, (long) raises * raises / EXACT_RAISES);
        long room = (limit - value) / 1000;
        return value + Math.min(Math.max(value - current, 1), room / rows) * rows;
    }

    /** The row has gone back. Returns when no process relies on what it held. */
    void outwaitTrust() {
        uncommitted = NOTHING;
        LockSupport.parkNanos(TRUST_NANOS);
    }

    String name() {
        return row.table() + "." + row.column();
    }
}
