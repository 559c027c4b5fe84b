package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.api.merge.FinalQuery;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.transaction.Transaction;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a query over temporary tables, which are gone again before the application sees its first row. */
final class StagedQuery {
    private static final Logger LOG = LoggerFactory.getLogger(StagedQuery.class);

    private final Client client;
    private final Call call;

    StagedQuery(Client client, Call call) {
        this.client = client;
        this.call = call;
    }

    /** MySQL refuses DDL in a read-only transaction, H2 commits on it, and PostgreSQL could no longer prepare. */
    static boolean fitsOwnConnection(Client client) throws SQLException {
        if (client.dialect() == Dialect.H2) {
            return !client.inTransaction();
        }
        Transaction begun = client.begun();
        boolean readOnly = (begun != null ? begun.characteristics() : client.nextCharacteristics()).readOnly();
        return !readOnly && (client.dialect() == Dialect.MYSQL || !client.inTransaction());
    }

    Outcome run(FinalQuery.Staging staging, Unit query, @Nullable Read read, Effect effect) throws SQLException {
        SessionWork session = client.use == null ? null : new SessionWork(client, client.use);
        if (session != null) {
            session.admit(query.source(), query.sql());
        }
        boolean own = fitsOwnConnection(client);
        Lease lease = own
                ? Leases.take(client, query.source(), effect)
                : new SecondConnection(client).toWrite(query.source());
        try {
            for (String sql : staging.before()) {
                send(lease, new Unit(query.source(), sql, null), Effect.READ, 0).close();
                if (sql.startsWith("CREATE TEMPORARY")) {
                    lease.link().session().madeKnownTable();
                }
            }
            Step<Outcome> step = () -> read != null && Reads.canSpool(client, read.effect(), call)
                    ? new Reads(client, read, call).runOn(lease)
                    : send(lease, query, effect, call.maxRows());
            Outcome outcome = session == null ? step.run() : session.around(lease, query.sql(), step);
            if (client.dialect() == Dialect.MYSQL && outcome instanceof Held held) {
                // Dropping the tables clears them.
                Units.noteWarnings(held, query);
            }
            return own || !lease.isSpare() || outcome instanceof SpooledRows ? outcome : copy(outcome);
        } finally {
            clean(lease, staging.after());
            client.borrower.drop(lease);
        }
    }

    private Outcome send(Lease lease, Unit unit, Effect effect, long maxRows) throws SQLException {
        return Units.on(client, lease, unit, effect, call, maxRows, 0);
    }

    /** A side connection must not wait for the application: Kerf needs it to plan, and sees no deadlock there. */
    private Outcome copy(Outcome outcome) throws SQLException {
        try (outcome) {
            return SpooledRows.copyOf((DriverRows) outcome, call);
        }
    }

    /** Past the sender, which would obey a cancel. A connection that cannot be cleaned is never used again. */
    private static void clean(Lease lease, List<String> statements) {
        try {
            for (String sql : statements) {
                Sql.run(lease.connection(), sql);
            }
        } catch (SQLException e) {
            LOG.debug("Temporary tables on {} could not be dropped", lease.source(), lease.failed(e));
            lease.abort();
        }
    }
}
