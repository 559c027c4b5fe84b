package io.kerf.engine.execute;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.LoosePin;
import io.kerf.engine.source.ServerSession;
import io.kerf.engine.source.Sources;
import io.kerf.engine.source.Stop;
import io.kerf.engine.source.driver.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The MySQL connections on which a client has run code that Kerf may not read. That has hardly ever left a lock, but the
 * only way to tell is to release them all. So the client keeps such a connection until others would have to wait for it.
 */
final class LoosePins implements LoosePin.Holder {
    private static final Logger LOG = LoggerFactory.getLogger(LoosePins.class);
    /** The client can do nothing while its connection is examined. */
    private static final int PATIENCE_MILLIS = 2_000;

    private final Client client;
    private final List<Lease> leases = new CopyOnWriteArrayList<>();

    /** Those of them that were taken on a replica. */
    private final List<Lease> onReplicas = new CopyOnWriteArrayList<>();

    LoosePins(Client client) {
        this.client = client;
    }

    /** The units of a statement may call this side by side, each for its own lease. */
    void keep(Lease lease) {
        if (!leases.contains(lease)) {
            client.borrower.retain(lease);
            leases.add(lease);
            if (client.executors.sources.isReplica(lease.source())) {
                onReplicas.add(lease);
            }
        }
        lease.pinLoosely(new LoosePin(this));
    }

    /** Between statements. */
    void review() {
        for (Lease lease : leases) {
            if (lease.isBroken()) {
                // A read that has failed on a replica runs again elsewhere, without a word.
                if (!client.borrower.reportsLossOf(lease) || (onReplicas.contains(lease) && !lease.inTransaction())) {
                    tellLater(lease);
                }
                drop(lease);
            } else if (!lease.inTransaction()) {
                lease.park();
                if (lease.mustGiveWay()) {
                    giveWay(lease);
                }
            }
        }
    }

    void giveUpRecalled() {
        leases.stream().filter(Lease::isRecalled).forEach(this::giveWay);
    }

    private void giveWay(Lease lease) {
        giveWay(lease, false);
    }

    @Override
    public boolean giveWay(Lease lease, boolean urgent) {
        return whileUnused(lease, urgent, this::examine);
    }

    @Override
    public void ping(Lease lease) {
        whileUnused(lease, true, unused -> {
            if (!onReplicas.contains(unused) && client.executors.sources.isReplica(unused.source())) {
                // A lock on the former primary excludes nobody.
                return examine(unused);
            }
            try {
                if (!unused.connection().isValid(PATIENCE_MILLIS / 1000)) {
                    throw new SQLException("the connection does not answer", "08006");
                }
            } catch (SQLException e) {
                lose(unused, e);
            }
            return true;
        });
    }

    private void lose(Lease lease, SQLException cause) {
        LOG.debug("What is left on {} is lost", lease.source(), lease.failed(cause));
        lease.abort();
        client.borrower.takeLost();
        tellLater(lease);
        drop(lease);
    }

    private void tellLater(Lease lease) {
        client.borrower.lose(lease, onReplicas.contains(lease));
    }

    /** @param intrudes whether also while the client runs a statement elsewhere */
    private boolean whileUnused(Lease lease, boolean intrudes, Predicate<Lease> work) {
        return client.visits.run(
                lease, intrudes, () -> leases.contains(lease) && lease.hasOneUse() && work.test(lease));
    }

    /** Returns whether it has gone back to its pool. */
    private boolean examine(Lease lease) {
        try {
            ServerSession session = lease.link().session();
            Syntax syntax = client.syntax();
            boolean tables = Sql.timed(
                    lease.connection(), PATIENCE_MILLIS, timed -> session.mayHaveTemporaryTables(timed, syntax));
            if (tables && !lease.isSpare()) {
                client.executors.sources.pool(lease.source()).admitPin();
                client.pins.keepBriefly(lease).addUnknown();
                drop(lease);
                return false;
            }
            if (releaseLocks(lease) || tables) {
                client.executors.sources.pool(lease.source()).foundLocks();
                forfeit(lease);
            }
        } catch (SQLException e) {
            if (!(e instanceof KerfException own && own.code() == ErrorCode.TOO_MANY_KEPT)) {
                lose(lease, e);
                return true;
            }
            // Its locks must go with it.
            lease.abort();
            forfeit(lease);
        }
        lease.forgetUser();
        drop(lease);
        return true;
    }

    private static boolean releaseLocks(Lease lease) throws SQLException {
        return !Sql.timed(lease.connection(), PATIENCE_MILLIS, timed -> Sql.text(timed, "SELECT RELEASE_ALL_LOCKS()"))
                .equals("0");
    }

    private void forfeit(Lease lease) {
        client.pins.forfeit("The connection to " + lease.source() + " had to be given up, and with it the locks or"
                + " temporary tables of stored code that the account may not read. Open a new connection."
                + " To prevent this, let the account read that code, or raise maximumPoolSize");
        if (!client.lock.isHeldByCurrentThread()) {
            // The statement that it runs elsewhere may count on the lock.
            client.borrower.interrupt(client.borrower.run(), Stop.CLOSE);
        }
    }

    private void drop(Lease lease) {
        leases.remove(lease);
        onReplicas.remove(lease);
        lease.pinLoosely(null);
        client.borrower.drop(lease);
    }

    /** Finds out now what they are kept for. */
    void decide() {
        leases.forEach(this::giveWay);
    }

    /** Takes those that are not pinned anyway along to the sources of another configuration, and returns them. */
    List<Lease> moveTo(Sources next) {
        List<Lease> moved = new ArrayList<>();
        for (Lease lease : leases) {
            if (lease.isPinned()) {
                continue;
            }
            if (next.adopt(lease)) {
                moved.add(lease);
            } else {
                examine(lease);
            }
        }
        return moved;
    }

    /** The next reset could be too late for a client that waits for one of the locks. */
    void end() {
        for (Lease lease : leases) {
            try {
                if (!lease.isBroken() && !lease.isPinned()) {
                    releaseLocks(lease);
                }
            } catch (SQLException e) {
                LOG.debug("The locks on {} could not be released", lease.source(), lease.failed(e));
            }
            drop(lease);
        }
    }
}
