package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.api.merge.ShardQuery;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.result.Vendor;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.Link;
import io.kerf.engine.source.StatementCache;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs a {@link Read}. A cursor costs a commit in PostgreSQL and its whole connection in MySQL, so a query is first asked
 * with a cap on its rows. Only if that is hit, or was the last time, is it streamed.
 */
final class Reads {
    /** A page of this many rows is buffered, however wide they may be. */
    private static final int PAGE = 32;
    /** The first shows how wide the rows are, and may so earn a higher cap. */
    private static final int PROBES = 2;
    /** MariaDB's driver only takes them off the socket, so more would gain nothing. */
    private static final int MARIADB_FETCH_SIZE = 16;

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
        return client.dialect() != Dialect.H2
                && client.use == null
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
        ResultSize size = read.size();
        long limit = read.limit() == ShardQuery.OPEN ? Long.MAX_VALUE : read.limit();
        if (Math.min(limit, maxRows == 0 ? limit : maxRows) <= Math.max(PAGE, size.cap(units.size()))) {
            return given == null
                    ? Units.all(client, units, read.effect(), call, maxRows, 0)
                    : List.of(Units.on(client, given, units.get(0), read.effect(), call, maxRows, 0));
        }
        if (read.effect() == Effect.WRITE) {
            return spool(maxRows);
        }
        boolean asked = call.fetchSize() < 0;
        boolean free = mysql && call.streaming() && units.size() == 1 && read.effect() == Effect.READ;
        if (given == null && (asked || free)) {
            return stream(read.streamed().run(), maxRows, asked, rows -> {});
        }
        for (int probe = 0, tried = 0; probe < PROBES && !size.isLarge(); probe++) {
            int cap = size.cap(units.size());
            List<Outcome> whole = cap > tried ? probe(cap) : null;
            if (whole != null) {
                return whole;
            }
            tried = cap;
        }
        List<Unit> streamed = read.streamed().run();
        return stream(streamed, maxRows, false, size.streaming(streamed.size()));
    }

    /** A query that may write cannot be asked twice, and must be over, and committed, before its first row is shown. */
    private List<Outcome> spool(long maxRows) throws SQLException {
        Step<List<Outcome>> all = () -> stream(read.units(), maxRows, false, rows -> {});
        return read.units().size() > 1 || !(mysql || client.inTransaction()) ? client.atomically(all) : all.run();
    }

    /** Null if a result has more rows than the cap. */
    private @Nullable List<Outcome> probe(int cap) throws SQLException {
        AtomicBoolean hit = new AtomicBoolean();
        List<Outcome> outcomes = each(read.units(), (lease, unit, last) -> {
            if (hit.get()) {
                return Done.ZERO;
            }
            Unit limited = limited(unit, cap + 1);
            Unit sent = limited == null ? unit : limited;
            StatementCache.Entry entry =
                    sender.readyToScroll(lease, sent, call.parameters(), limited == null ? cap + 1 : 0);
            return sender.query(client, lease, entry, sent, read.effect(), results -> {
                if (read.size().count(results) > cap) {
                    hit.set(true);
                }
                return new Result(client, lease, entry, results);
            });
        });
        if (hit.get()) {
            Units.close(outcomes);
            client.activity.takeBack(read.units().size());
            return null;
        }
        return outcomes;
    }

    /**
     * The unit with a LIMIT, where that is cheaper than the driver's row limit: which costs Connector/J a round trip, and
     * PostgreSQL its parallel workers. Otherwise it is better that the planner does not know.
     */
    private @Nullable Unit limited(Unit unit, int rows) {
        if (read.limit() != ShardQuery.OPEN
                || read.effect() != Effect.READ
                || !(mysql || read.size().isGrouped())) {
            return null;
        }
        String sql = unit.sql().stripTrailing();
        sql = sql.endsWith(";") ? sql.substring(0, sql.length() - 1) : sql;
        return sql.contains(";") ? null : new Unit(unit.source(), sql + "\nLIMIT " + rows, unit.slots(), unit.shown());
    }

    /** @param asked whether the application has asked for a stream */
    private List<Outcome> stream(List<Unit> units, long maxRows, boolean asked, LongConsumer onEnd)
            throws SQLException {
        Streamed run = new Streamed(call, asked, onEnd);
        return each(units, (lease, unit, last) -> {
            Link link = lease.link();
            int fetchSize = link.vendor() == Vendor.CONNECTOR_J
                    ? Integer.MIN_VALUE
                    : call.fetchSize() > 0
                            ? call.fetchSize()
                            : Math.min(
                                    read.size().fetchSize(units.size()),
                                    mysql ? MARIADB_FETCH_SIZE : Integer.MAX_VALUE);
            // Connector/J takes no row limit for a stream; the application's side applies it in any case.
            StatementCache.Entry entry =
                    sender.ready(lease, unit, call.parameters(), null, fetchSize < 0 ? 0 : maxRows, fetchSize);
            lease.beforeCursor();
            Outcome outcome;
            try {
                outcome = sender.query(
                        client,
                        lease,
                        entry,
                        unit,
                        read.effect(),
                        results -> new Cursor(client, lease, entry, results, run));
            } catch (SQLException e) {
                run.failed(e);
                lease.afterCursor(null);
                throw e;
            }
            if (!(outcome instanceof Cursor cursor)) {
                // SELECT INTO has no rows.
                lease.afterCursor(null);
                return outcome;
            }
            cursor.occupy();
            if (given != null || (read.effect() != Effect.READ && !asked)) {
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
}
