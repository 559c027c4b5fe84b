package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.Characteristics;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Stop;
import io.kerf.engine.transaction.Transaction;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Gets a client leases that have its settings and modes. The caller drops each. */
final class Leases {
    private Leases() {}

    /** One that is ready for a statement, within the transaction if there is one. */
    static Lease take(Client client, Source wanted, Effect effect) throws SQLException {
        if (effect.writes()) {
            client.activity.admitWrite();
        }
        Source source = client.primary(wanted);
        if (effect == Effect.DDL) {
            client.results.vacate();
        }
        if (client.pins.needReview()) {
            client.borrower.tellLoss(source, !effect.writes());
            client.pins.beforeStatement();
        }
        if (client.triggered.hasUnknown()) {
            client.triggered.check(client.statement());
        }
        if (client.use != null) {
            client.wasInTransaction = client.begun() != null && !client.commitsAtOnce();
        }
        Lease lease = client.inTransaction() ? join(client, source, effect) : alone(client, source, effect);
        if (effect.writes()) {
            noteWrite(client, lease, effect);
        }
        return lease;
    }

    private static Lease alone(Client client, Source source, Effect effect) throws SQLException {
        Characteristics mode = client.statementCharacteristics(effect);
        checkWritable(client, mode, effect);
        return ready(client, client.borrower.take(source), mode);
    }

    private static Lease join(Client client, Source source, Effect effect) throws SQLException {
        Transaction current = client.transaction();
        checkWritable(client, current.characteristics(), effect);
        try {
            if (client.peeking && effect == Effect.READ) {
                current.checkUsable();
                return new SecondConnection(client).toPeek(source);
            }
            Lease lease = current.join(source, effect);
            return client.modesAtBegin == null && current.characteristics().equals(client.characteristics())
                    ? lease
                    : showingDefaults(client, lease, current);
        } catch (SQLException e) {
            throw notTaken(client, e);
        }
    }

    private static Lease showingDefaults(Client client, Lease lease, Transaction current) throws SQLException {
        try {
            new Controls(client).showDefaults(current);
            return lease;
        } catch (SQLException e) {
            client.borrower.drop(lease);
            throw e;
        }
    }

    /** The other dialects see to it themselves. */
    private static void checkWritable(Client client, Characteristics mode, Effect effect) throws SQLException {
        if (mode.readOnly() && effect.writes() && client.dialect() == Dialect.H2) {
            throw new SQLException("Cannot write in a read-only transaction", "25006");
        }
    }

    private static void noteWrite(Client client, Lease lease, Effect effect) throws SQLException {
        try {
            client.past.wrote(lease, effect);
        } catch (SQLException e) {
            client.borrower.drop(lease);
            throw e;
        }
        if (lease.source().isMember()) {
            client.membership.writesTo(lease.source());
        } else if (lease.source().isRemote()) {
            client.membership.writesAnywhere();
        }
    }

    /** The error to report for one that could not be had. */
    static SQLException notTaken(Client client, SQLException e) {
        Transaction begun = client.begun();
        Stop stop = client.borrower.stop();
        return begun != null && stop != null && stop.endsTransaction() ? begun.failed(e) : client.borrower.explain(e);
    }

    /** One that does not make its source join the transaction, unless it has. */
    static Lease aside(Client client, Source wanted) throws SQLException {
        Source source = client.primary(wanted);
        Transaction begun = client.begun();
        if (begun != null && begun.hasJoined(source)) {
            return begun.join(source, Effect.READ);
        }
        return ready(client, client.borrower.take(source), client.characteristics());
    }

    /** One more, for a statement outside a transaction. */
    static @Nullable Lease another(Client client, Source source) throws SQLException {
        Lease lease = client.indirect.isFollowing() ? null : client.borrower.tryTakeAnother(source);
        return lease == null
                ? null
                : ready(client, lease, client.peeking ? SecondConnection.UNCOMMITTED : client.nextCharacteristics());
    }

    /** Gives one the settings and the mode, or else drops it. */
    static Lease ready(Client client, Lease lease, Characteristics mode) throws SQLException {
        try {
            lease.prepare(client.settings.variables(), mode, false);
            return lease;
        } catch (SQLException e) {
            client.borrower.drop(lease);
            throw client.borrower.explain(e);
        }
    }
}
