package io.kerf.engine.transaction;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.Failures;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.source.driver.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Asks a database which of its sessions wait for which. */
final class LockWaits {
    /** One session waits for a lock of another's. The holder is 0 if it is a prepared branch. */
    record Edge(long waiter, long holder, Kind kind) {}

    /** What is known of the lock. */
    enum Kind {
        /** A rollback of the holder frees it, unless it is one of PostgreSQL's advisory locks. */
        TRANSACTION,
        SESSION,
        /** One of the waiter's edges of this kind is the true one, or the holder is not Kerf's. */
        ONE_OF_SEVERAL
    }

    /**
     * What a database tells: its edges, or else only who may be waiting.
     *
     * @param forTables those that wait for one of MySQL's metadata locks, which by default they do for a day or more
     */
    record Answer(List<Edge> edges, Set<Long> mayWait, Set<Long> forTables) {}

    private static final String MARIADB = """
            SELECT w.trx_mysql_thread_id, h.trx_mysql_thread_id FROM information_schema.innodb_lock_waits l
            JOIN information_schema.innodb_trx w ON w.trx_id = l.requesting_trx_id
            JOIN information_schema.innodb_trx h ON h.trx_id = l.blocking_trx_id""";

    private static final String MYSQL = """
            SELECT w.trx_mysql_thread_id, h.trx_mysql_thread_id FROM performance_schema.data_lock_waits l
            JOIN information_schema.innodb_trx w ON w.trx_id = l.requesting_engine_transaction_id
            JOIN information_schema.innodb_trx h ON h.trx_id = l.blocking_engine_transaction_id""";

    private static final String H2 =
            "SELECT SESSION_ID, BLOCKER_ID FROM INFORMATION_SCHEMA.SESSIONS WHERE BLOCKER_ID IS NOT NULL";

    private LockWaits() {}

    /**
     * MySQL names no edges to a user without the PROCESS privilege.
     *
     * @param suspects the sessions that may be waiting
     */
    static Answer read(Connection connection, Sources sources, Source source, Collection<Long> suspects)
            throws SQLException {
        List<Edge> edges = new ArrayList<>();
        Map<Long, String> states = new HashMap<>();
        if (sources.dialect() == Dialect.MYSQL) {
            Sql.rows(connection, "SELECT id, state FROM information_schema.processlist")
                    .forEach(row -> states.put(Long.parseLong(row.get(0)), row.get(1)));
            edges.addAll(MetadataWaits.read(connection, sources.pool(source).leases(), states));
        }
        Set<Long> forTables = new HashSet<>(states.keySet());
        forTables.removeIf(session -> !MetadataWaits.isForTable(states.getOrDefault(session, "")));
        String sql =
                switch (sources.dialect()) {
                    case MYSQL -> sources.mariaDb() ? MARIADB : MYSQL;
                    case H2 -> H2;
                    case POSTGRESQL ->
                        "SELECT pid, unnest(pg_blocking_pids(pid)) FROM unnest(ARRAY" + List.copyOf(suspects)
                                + "::int[]) AS pid";
                };
        try {
            for (List<String> row : Sql.rows(connection, sql)) {
                edges.add(new Edge(Long.parseLong(row.get(0)), Long.parseLong(row.get(1)), Kind.TRANSACTION));
            }
            return new Answer(edges, Set.of(), forTables);
        } catch (SQLException e) {
            Failures.rethrowIfLost(e);
            return new Answer(
                    edges,
                    sources.dialect() == Dialect.MYSQL ? mayWait(connection, states) : Set.copyOf(suspects),
                    forTables);
        }
    }

    /**
     * Those of MySQL's sessions that may be waiting for a row, by what any user may see: the states of its own sessions,
     * and whether anyone at all waits for a row.
     */
    private static Set<Long> mayWait(Connection connection, Map<Long, String> states) throws SQLException {
        boolean rowWaits = Sql.rows(connection, "SHOW GLOBAL STATUS LIKE 'Innodb_row_lock_current_waits'").stream()
                .noneMatch(row -> row.get(1).equals("0"));
        Set<Long> sessions = new HashSet<>();
        states.forEach((session, state) -> {
            if (rowWaits && !state.equals("User sleep") && !state.endsWith(" lock")) {
                sessions.add(session);
            }
        });
        return sessions;
    }
}
