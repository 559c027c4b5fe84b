package io.kerf.plugin.sharding.keygen;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.schema.Catalog;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Grants leases from a table that holds, for each worker id, the time up to which keys may have been made. That time only
 * grows, and a process uses only the span by which it moved it. So no crash, pause or wrong clock makes two spans overlap.
 */
final class LeaseTable implements Lease.Grantor {
    static final String TABLE = "kerf_key_leases";
    static final long MILLIS = 30_000;

    /** The lower half is left to explicit ids, and to ShardingSphere, which counts from 0. */
    static final int FIRST_WORKER = 512;

    private static final int ATTEMPTS = 20;
    private static final long PATIENCE_NANOS = 10_000_000_000L;

    private final Catalog catalog;
    private final String source;
    private final AtomicReference<@Nullable Lease> ahead = new AtomicReference<>();
    private final AtomicBoolean granting = new AtomicBoolean();

    LeaseTable(Catalog catalog, String source) {
        this.catalog = catalog;
        this.source = source;
    }

    @Override
    public Lease after(@Nullable Lease last, long time) throws SQLException {
        Lease spare = ahead.getAndSet(null);
        if (spare != null && time < spare.until() && (last == null || spare.until() > last.until())) {
            return spare;
        }
        try {
            return catalog.withConnection(source, connection -> grant(connection, last, time));
        } catch (SQLException failure) {
            if (isContended(failure)) {
                if (granting.compareAndSet(false, true)) {
                    Thread later = new Thread(() -> grantAhead(last, time), "kerf-key-lease");
                    later.setDaemon(true);
                    later.start();
                }
                // The kernel would take its own error for one that no retry helps.
                throw new KerfException(ErrorCode.CONTENDED, String.valueOf(failure.getMessage()), failure);
            }
            throw new KerfException(
                    ErrorCode.KEY_GENERATION_FAILED,
                    "Cannot lease a worker id for SNOWFLAKE keys in " + source + "." + TABLE + ": "
                            + failure.getMessage()
                            + ". Let the account create and write that table, or give each process its own worker-id",
                    failure);
        }
    }

    /** The transaction that asked holds the pool's last connection. It will let go, and its next try must not fail too. */
    private void grantAhead(@Nullable Lease last, long time) {
        long start = System.nanoTime();
        try {
            while (System.nanoTime() - start < PATIENCE_NANOS) {
                try {
                    // It is there before the next client gets the connection.
                    catalog.withConnection(source, connection -> {
                        ahead.set(grant(connection, last, time));
                        return true;
                    });
                    return;
                } catch (SQLException e) {
                    // The next try may have taken the connection first. Any other failure, a client will meet and
                    // report.
                    if (!isContended(e)) {
                        return;
                    }
                }
            }
        } finally {
            granting.set(false);
        }
    }

    private static boolean isContended(SQLException e) {
        return e instanceof KerfException own && own.code() == ErrorCode.CONTENDED;
    }

    private static Lease grant(Connection connection, @Nullable Lease last, long time) throws SQLException {
        Lease lease = last == null ? null : extend(connection, last.worker(), last.until(), time);
        SQLException failure = null;
        for (int attempt = 0; lease == null && attempt < ATTEMPTS; attempt++) {
            Map<Integer, Long> taken = attempt == 0 ? readOrCreate(connection) : read(connection);
            int worker = choose(taken, time);
            Long until = taken.get(worker);
            try {
                lease = until == null ? insert(connection, worker, time) : extend(connection, worker, until, time);
            } catch (SQLException lost) {
                // Another process came first, if this is a duplicate key or a conflict.
                String state = String.valueOf(lost.getSQLState());
                if (!state.startsWith("23") && !state.startsWith("40")) {
                    throw lost;
                }
                failure = lost;
            }
        }
        if (lease == null) {
            throw new SQLException("other processes took " + ATTEMPTS + " ids in a row", failure);
        }
        return lease;
    }

    /** Any id that is free now, else the one that is free first. */
    private static int choose(Map<Integer, Long> taken, long time) {
        int count = Snowflake.WORKERS - FIRST_WORKER;
        int start = ThreadLocalRandom.current().nextInt(count);
        return IntStream.range(0, count)
                .mapToObj(i -> FIRST_WORKER + (start + i) % count)
                .min(Comparator.comparingLong(worker -> Math.max(time, taken.getOrDefault(worker, time))))
                .orElseThrow();
    }

    private static @Nullable Lease extend(Connection connection, int worker, long until, long time)
            throws SQLException {
        long from = Math.max(until, time);
        String sql = "UPDATE " + TABLE + " SET leased_until = ? WHERE worker_id = ? AND leased_until = ?";
        try (PreparedStatement update = connection.prepareStatement(sql)) {
            update.setLong(1, from + MILLIS);
            update.setInt(2, worker);
            update.setLong(3, until);
            return update.executeUpdate() == 1 ? new Lease(worker, from, from + MILLIS) : null;
        }
    }

    private static Lease insert(Connection connection, int worker, long time) throws SQLException {
        try (PreparedStatement insert =
                connection.prepareStatement("INSERT INTO " + TABLE + " (worker_id, leased_until) VALUES (?, ?)")) {
            insert.setInt(1, worker);
            insert.setLong(2, time + MILLIS);
            insert.executeUpdate();
            return new Lease(worker, time, time + MILLIS);
        }
    }

    /** Reads first, so that an account without the right to create tables can use one that is there. */
    private static Map<Integer, Long> readOrCreate(Connection connection) throws SQLException {
        try {
            return read(connection);
        } catch (SQLException missing) {
            try (Statement create = connection.createStatement()) {
                create.execute("CREATE TABLE IF NOT EXISTS " + TABLE
                        + " (worker_id INT PRIMARY KEY, leased_until BIGINT NOT NULL)");
            } catch (SQLException failure) {
                // PostgreSQL fails the second of two that create it at once.
                if (!Set.of("23505", "42P07", "42710").contains(String.valueOf(failure.getSQLState()))) {
                    throw failure;
                }
            }
            return read(connection);
        }
    }

    private static Map<Integer, Long> read(Connection connection) throws SQLException {
        Map<Integer, Long> taken = new HashMap<>();
        try (Statement select = connection.createStatement();
                ResultSet rows = select.executeQuery("SELECT worker_id, leased_until FROM " + TABLE)) {
            while (rows.next()) {
                taken.put(rows.getInt(1), rows.getLong(2));
            }
        }
        return taken;
    }
}
