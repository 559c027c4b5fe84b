package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.api.merge.ShardQuery;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.fetch.Buffers;
import io.kerf.engine.execute.fetch.ResultSize;
import io.kerf.engine.execute.state.SessionUse;
import io.kerf.engine.result.Vendor;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.driver.StatementCache;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Runs a {@link Read}, as a stream unless it is known to be small. A stream that ends within its first fetch is an
 * ordinary result.
 */
final class Reads {
    private final Client client;
    private final Read read;
    private final Call call;
    private final Sender sender;
    private final boolean mysql;
    /** Null unless the query needs this very connection. */
    private @Nullable Lease given;

    Reads(Client client, Read read, Call call) throws SQLException {
        this.client = client;
        this.read = read;
        this.call = call;
        this.sender = client.executors.sender;
        this.mysql = client.dialect() == Dialect.MYSQL;
    }

    /** H2 keeps a large result on disk by itself, and the steps of a write are read whole. */
    static boolean canStream(Client client, Effect effect, Call call) throws SQLException {
        return client.use == null && canSpool(client, effect, call);
    }

    /** What functions leave on a connection can be followed once all rows are off it. */
    static boolean canSpool(Client client, Effect effect, Call call) throws SQLException {
        SessionUse use = client.use;
        return client.dialect() != Dialect.H2
                && (use == null
                        || (use.settings().isEmpty() && use.traits().equals(Set.of(SessionUse.Trait.CALLS_FUNCTIONS))))
                && !client.isAtomic()
                && effect != Effect.DDL
                && call.locking() == null;
    }

    /** Runs its one unit on a lease that is needed again at once, so that all rows are off it when this returns. */
    Outcome runOn(Lease lease) throws SQLException {
        given = lease;
        return run(call.maxRows()).get(0);
    }

    private List<Outcome> each(List<Unit> units, Units.Job job) throws SQLException {
        return given == null
                ? Units.each(client, units, read.effect(), job)
                : Units.alone(client, given, units.get(0), read.effect(), job);
    }

    /** @param maxRows zero for all */
    List<Outcome> run(long maxRows) throws SQLException {
        List<Unit> units = read.units();
        client.mostBytes = read.size().mostBytes(units.size());
        try {
            return run(units, maxRows);
        } finally {
            client.mostBytes = 0;
        }
    }

    static boolean isSmall(Read read, long maxRows) {
        long limit = read.limit() == ShardQuery.OPEN ? Long.MAX_VALUE : read.limit();
        return read.size().has(ResultSize.Trait.ONE_ROW)
                || Math.min(limit, maxRows == 0 ? limit : maxRows)
                        <= read.size().cap(read.units().size());
    }

    private List<Outcome> run(List<Unit> units, long maxRows) throws SQLException {
        ResultSize size = read.size();
        int cap = size.cap(units.size());
        if (isSmall(read, maxRows) && !isPaced()) {
            return given == null
                    ? Units.all(client, units, read.effect(), call, maxRows, 0)
                    : List.of(Units.on(client, given, units.get(0), read.effect(), call, maxRows, 0));
        }
        if (read.effect() == Effect.WRITE) {
            return spool(maxRows);
        }
        boolean asked = given == null && call.fetchSize() < 0;
        if (!asked && read.effect() == Effect.READ && !client.indirect.isFollowing() && isBetterCapped(units)) {
            List<Outcome> whole = capped(cap);
            if (whole != null) {
                return whole;
            }
        }
        return stream(asked || size.isLarge() ? read.streamed().run() : units, maxRows, asked);
    }

    /** Whether a cursor's client has asked for fewer rows than there may be. */
    private boolean isPaced() {
        return call.demanded(Integer.MAX_VALUE) < Integer.MAX_VALUE
                && read.effect() == Effect.READ
                && client.inTransaction()
                && !read.size().has(ResultSize.Trait.ONE_ROW);
    }

    /** Whether to ask with a cap on the rows first, and again as a stream if that is hit. */
    private boolean isBetterCapped(List<Unit> units) throws SQLException {
        ResultSize size = read.size();
        if (!mysql) {
            // Outside a transaction, PostgreSQL's cursor costs one more round trip.
            return size.mayBeCapped() && size.isSmall() && !client.inTransaction();
        }
        // Connector/J keeps no rows of a stream, so those of shards that share a connection would have to be copied.
        return size.mayBeCapped()
                && units.size() > 1
                && client.executors.sources.expectedVendor(units.get(0).source()) == Vendor.CONNECTOR_J;
    }

    /** A query that may write must be over, and committed, before its first row is shown. */
    private List<Outcome> spool(long maxRows) throws SQLException {
        Step<List<Outcome>> all = () -> stream(read.units(), maxRows, false);
        return read.units().size() > 1 || !(mysql || client.inTransaction()) ? client.atomically(all) : all.run();
    }

    /** Null if a result has more rows than the cap. */
    private @Nullable List<Outcome> capped(int cap) throws SQLException {
        AtomicBoolean hit = new AtomicBoolean();
        List<Outcome> outcomes = each(read.units(), (lease, unit, last) -> {
            if (hit.get()) {
                return Done.ZERO;
            }
            Unit limited = limited(unit, cap + 1);
            Unit sent = limited == null ? unit : limited;
            StatementCache.Entry entry =
                    sender.ready(lease, sent, read.effect(), call.parameters(), null, limited == null ? cap + 1 : 0, 0);
            return sender.query(client, lease, entry, sent, read.effect(), (ran, results) -> {
                int rows = Buffers.count(results);
                read.size().buffered(results, rows);
                if (rows < 0 || rows > cap) {
                    hit.set(true);
                }
                return new Result(client, lease, ran, results);
            });
        });
        if (hit.get()) {
            read.size().outgrow();
            Units.close(outcomes);
            client.activity.takeBack(read.units().size());
            return null;
        }
        return outcomes;
    }

    /**
     * The driver's row limit would cost Connector/J a round trip, and a grouped query PostgreSQL's parallel workers. Any
     * other is better planned without a LIMIT.
     */
    private @Nullable Unit limited(Unit unit, int rows) {
        if (read.limit() != ShardQuery.OPEN || !(mysql || read.size().has(ResultSize.Trait.GROUPED))) {
            return null;
        }
        String sql = unit.sql().stripTrailing();
        sql = sql.endsWith(";") ? sql.substring(0, sql.length() - 1) : sql;
        return sql.contains(";") ? null : new Unit(unit.source(), sql + "\nLIMIT " + rows, unit.slots(), unit.shown());
    }

    /** @param asked whether the application has asked for a stream */
    private List<Outcome> stream(List<Unit> units, long maxRows, boolean asked) throws SQLException {
        Streamed run = new Streamed(call, asked, read.size(), units.size());
        return each(units, (lease, unit, last) -> {
            Outcome outcome;
            try {
                outcome = open(lease, unit, maxRows, run);
            } catch (SQLException e) {
                run.failed(e);
                lease.afterCursor(null);
                throw e;
            }
            if (!(outcome instanceof Cursor cursor)) {
                if (last) {
                    lease.afterCursor(null);
                }
                return outcome;
            }
            cursor.occupy();
            if (given != null || client.indirect.isFollowing() || (read.effect() != Effect.READ && !asked)) {
                // Rows are locked, and functions called, as they are fetched.
                try {
                    cursor.spoolAll(read.effect());
                } catch (SQLException e) {
                    cursor.discard();
                    throw e;
                }
            }
            return cursor;
        });
    }

    private Outcome open(Lease lease, Unit unit, long maxRows, Streamed run) throws SQLException {
        int fetchSize = lease.link().vendor() == Vendor.CONNECTOR_J
                ? Integer.MIN_VALUE
                : call.demanded(run.firstFetch(
                        mysql && (run.asked || (call.streaming() && read.units().size() == 1))));
        // Connector/J takes no row limit for a stream; the application's side applies it in any case.
        StatementCache.Entry entry = sender.ready(
                lease, unit, read.effect(), call.parameters(), null, fetchSize < 0 ? 0 : maxRows, fetchSize);
        lease.beforeCursor();
        return sender.query(client, lease, entry, unit, read.effect(), (ran, results) -> {
            int rows = Buffers.count(results);
            if (rows < 0) {
                return new Cursor(client, lease, ran, results, run, fetchSize);
            }
            read.size().buffered(results, rows);
            run.onEnd.accept(rows);
            return new Result(client, lease, ran, results);
        });
    }
}
