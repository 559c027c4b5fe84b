package io.kerf.engine.transaction;

import io.kerf.engine.source.Footprint;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.ServerSession;
import io.kerf.engine.source.Words;
import io.kerf.engine.source.driver.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;

/**
 * MySQL's waits for metadata locks and GET_LOCK, which InnoDB does not list. The process list shows any user that its own
 * sessions wait, and Kerf knows what they have asked for.
 */
final class MetadataWaits {
    private final Connection connection;
    private final Map<Long, Lease> leases = new HashMap<>();
    private final Set<Long> forTables = new HashSet<>();
    private final Set<Long> forNames = new HashSet<>();
    private final List<LockWaits.Edge> edges = new ArrayList<>();

    private MetadataWaits(Connection connection) {
        this.connection = connection;
    }

    /** @param states of the server's sessions */
    static List<LockWaits.Edge> read(Connection connection, List<Lease> leases, Map<Long, String> states)
            throws SQLException {
        MetadataWaits waits = new MetadataWaits(connection);
        for (Lease lease : leases) {
            ServerSession session = lease.session();
            if (session != null && lease.owner() != null) {
                waits.add(session.id(), lease, states.getOrDefault(session.id(), ""));
            }
        }
        waits.findHoldersOfNames();
        waits.findHoldersOfTables();
        return waits.edges;
    }

    private void add(long session, Lease lease, String state) {
        leases.put(session, lease);
        if (state.equals("User lock")) {
            forNames.add(session);
        } else if (isForTable(state)) {
            forTables.add(session);
        }
    }

    static boolean isForTable(String state) {
        return state.matches("Waiting for .*(metadata|table level) lock");
    }

    private void findHoldersOfNames() throws SQLException {
        for (long waiter : forNames) {
            List<String> names = footprint(waiter).wantedUserLocks();
            for (String name : names) {
                String holder = Sql.text(connection, "SELECT IS_USED_LOCK(?)", name);
                if (!holder.isEmpty() && Long.parseLong(holder) != waiter) {
                    edges.add(new LockWaits.Edge(waiter, Long.parseLong(holder), LockWaits.Kind.SESSION));
                }
            }
            if (names.isEmpty()) {
                presume(waiter, Lease::isPinned);
            }
        }
    }

    private void findHoldersOfTables() throws SQLException {
        if (forTables.isEmpty()) {
            return;
        }
        List<List<String>> all = Sql.rows(
                connection, "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()");
        for (long waiter : forTables) {
            Footprint.Claim wanted = footprint(waiter).wanted();
            List<Footprint.Claim> own = footprint(waiter).held(false);
            List<String> tables = all.stream()
                    .map(row -> row.get(0))
                    .filter(table -> Words.name(wanted.words(), table))
                    // It does not queue for what it has.
                    .filter(table -> own.stream()
                            .noneMatch(claim -> claim.mode() == wanted.mode() && Words.name(claim.words(), table)))
                    .toList();
            int before = edges.size();
            leases.forEach((holder, lease) -> {
                if (holder != waiter && isInTheWay(holder, lease, wanted.mode(), tables)) {
                    edges.add(new LockWaits.Edge(
                            waiter,
                            holder,
                            lease.inTransaction() ? LockWaits.Kind.TRANSACTION : LockWaits.Kind.SESSION));
                }
            });
            // A view, a trigger or a foreign key has led someone to the table.
            if (edges.size() == before && wanted.mode().isOfWholeTables()) {
                presume(waiter, Lease::inTransaction);
            }
        }
    }

    private boolean isInTheWay(long holder, Lease lease, Footprint.Mode wanted, List<String> tables) {
        Footprint footprint = footprint(holder);
        // Whoever waits for a whole table has all later statements queue behind it.
        boolean latest = forTables.contains(holder)
                ? !wanted.isOfWholeTables() && footprint.wanted().mode() == Footprint.Mode.EXCLUSIVE
                : lease.isRunning() || lease.isStreaming() || footprint.latestLasts();
        return footprint.held(latest).stream()
                .anyMatch(claim -> claim.mode().conflictsWith(wanted)
                        && tables.stream().anyMatch(table -> Words.name(claim.words(), table)));
    }

    private void presume(long waiter, Predicate<Lease> mayHold) {
        leases.forEach((holder, lease) -> {
            if (holder != waiter && mayHold.test(lease)) {
                edges.add(new LockWaits.Edge(waiter, holder, LockWaits.Kind.ONE_OF_SEVERAL));
            }
        });
    }

    private Footprint footprint(long session) {
        return Objects.requireNonNull(leases.get(session)).footprint();
    }
}
