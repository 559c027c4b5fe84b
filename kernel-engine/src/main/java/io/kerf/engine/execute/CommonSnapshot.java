package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.catalog.OwnTables;
import io.kerf.engine.source.Characteristics;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.source.driver.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * WITH CONSISTENT SNAPSHOT over several sources of MariaDB. While all their tables are locked for reading, no write of any
 * process is under way, so the snapshots that are taken then show one moment.
 *
 * <p>It never waits for a lock: the server would end a writer's transaction to break a deadlock with it.
 */
final class CommonSnapshot {
    private static final String CONSTRUCT = "WITH CONSISTENT SNAPSHOT";
    private static final long PATIENCE_SECONDS = 5;
    private static final long PAUSE_MILLIS = 10;
    private static final int LOCK_WAIT_TIMEOUT = 1205;
    private static final String TABLES =
            "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()"
                    + " AND engine = 'InnoDB' AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')";

    /** A source that has tables, and the transaction's connection to it. */
    private record Part(Lease lease, List<String> tables) {}

    private final Client client;
    private final Sources sources;
    private final List<Part> parts = new ArrayList<>();

    /** Refuses if the sources can have none. */
    CommonSnapshot(Client client) throws SQLException {
        this.client = client;
        this.sources = client.executors.sources;
        if (!client.syntax().mariaDb() || sources.hasGroups()) {
            throw KerfException.refused(
                    CONSTRUCT,
                    "these data sources have no common snapshot. For a dump, leave out --single-transaction");
        }
    }

    /** The client's transaction has begun, and has read nothing. InnoDB ignores the clause at other levels. */
    void take() throws SQLException {
        int chosen = client.transaction().characteristics().isolation();
        int level = chosen == Characteristics.SOURCE_DEFAULT ? client.executors.defaultIsolation() : chosen;
        if (level != Connection.TRANSACTION_REPEATABLE_READ) {
            return;
        }
        for (Source source : sources.logical()) {
            List<String> tables = sources.withConnection(source, side -> Sql.rows(side, TABLES)).stream()
                    .map(row -> row.get(0))
                    .sorted(Comparator.comparing(table -> !OwnTables.reserves(table)))
                    .toList();
            if (!tables.isEmpty()) {
                // The transaction keeps it.
                Lease lease = Leases.take(client, source, Effect.READ);
                client.borrower.drop(lease);
                parts.add(new Part(lease, tables));
            }
        }
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS);
        while (!takeUnderLocks(List.of())) {
            if (System.nanoTime() - deadline > 0) {
                throw KerfException.refused(
                        CONSTRUCT + " now",
                        "it needs a moment at which no data source has an open write, and there was none in "
                                + PATIENCE_SECONDS + " s. Try it again, or hold LOCK DATABASE while it starts");
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(PAUSE_MILLIS));
            client.borrower.checkStop();
        }
    }

    /**
     * Returns false, having read nothing, if a write is under way. It has a connection to each part before it locks any, so
     * that no writer waits for a pool of another source.
     */
    private boolean takeUnderLocks(List<Connection> sides) throws SQLException {
        if (sides.size() == parts.size()) {
            for (int i = 0; i < parts.size(); i++) {
                if (!lock(sides.get(i), parts.get(i).tables())) {
                    return false;
                }
            }
            for (Part part : parts) {
                read(part);
            }
            return true;
        }
        Part part = parts.get(sides.size());
        // A source that falls silent must not keep the earlier ones locked.
        return sources.withTimedConnection(part.lease().source(), side -> {
            // Only then does the lock also meet a prepared branch that has lost its connection.
            side.setAutoCommit(false);
            try {
                return takeUnderLocks(
                        Stream.concat(sides.stream(), Stream.of(side)).toList());
            } finally {
                Sql.run(side, "UNLOCK TABLES");
                side.setAutoCommit(true);
            }
        });
    }

    /** Kerf's own tables stay free, since their rows are no part of the snapshot. */
    private static boolean lock(Connection side, List<String> tables) throws SQLException {
        String list = tables.stream()
                .filter(table -> !OwnTables.reserves(table))
                .map(table -> Dialect.MYSQL.quote(table) + " READ")
                .collect(Collectors.joining(", "));
        try {
            if (!list.isEmpty()) {
                Sql.run(side, "SET STATEMENT innodb_table_locks = 1 FOR LOCK TABLES " + list + " NOWAIT");
            }
            return true;
        } catch (SQLException e) {
            if (e.getErrorCode() != LOCK_WAIT_TIMEOUT) {
                throw e;
            }
            return false;
        }
    }

    /**
     * An XA branch can begin its snapshot only by a read. That keeps DDL from the table, so it is one of Kerf's own if there
     * is any. It must not queue behind DDL that waits for the locks.
     */
    private void read(Part part) throws SQLException {
        try {
            Sql.rows(
                    part.lease().connection(),
                    "SET STATEMENT lock_wait_timeout = 1 FOR SELECT 1 FROM "
                            + Dialect.MYSQL.quote(part.tables().get(0)) + " LIMIT 1");
        } catch (SQLException e) {
            throw client.failedLater(part.lease(), e);
        }
    }
}
