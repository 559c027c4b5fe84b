package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.schema.Catalog;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.OnlyConnection;
import io.kerf.engine.source.Source;
import io.kerf.engine.transaction.Transaction;
import java.sql.SQLException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gets Kerf's own work for a client done where an application's DataSource has no connection to spare for it. */
public final class OwnWork {
    private static final Logger LOG = LoggerFactory.getLogger(OwnWork.class);

    private final Executor executor;
    private final Client client;

    OwnWork(Executor executor) {
        this.executor = executor;
        this.client = executor.client;
    }

    /** Whether a source has one connection for its clients and for Kerf. */
    public boolean givesOne(Source source) throws SQLException {
        return executor.executors
                .sources
                .pool(executor.executors.sources.primary(source))
                .givesOne();
    }

    /** Whether this client holds that, so that it would wait for itself. */
    private boolean holdsOnlyConnection() {
        for (Source source : executor.executors.sources.all()) {
            if (executor.executors.sources.pool(source).givesOne() && new SecondConnection(client).holdsFirst(source)) {
                return true;
            }
        }
        return false;
    }

    /** Runs a step that needs a connection of Kerf's own; or the other one, if this client stands in its way. */
    public <T> T asideOr(Step<T> aside, Step<T> within) throws SQLException {
        if (!holdsOnlyConnection()) {
            try {
                return aside.run();
            } catch (KerfException e) {
                if (e.code() != ErrorCode.CONTENDED || !holdsOnlyConnection()) {
                    throw e;
                }
            }
        }
        return within.run();
    }

    /** Runs a step that nothing but a second connection can do. Where this client has the only one, no retry would help. */
    public <T> T aside(String purpose, Step<T> step) throws SQLException {
        try {
            return step.run();
        } catch (KerfException e) {
            throw OnlyConnection.judge(e, client.borrower, purpose);
        }
    }

    /** Runs a step with the sources' own search path, under which Kerf's tables are found. */
    public <T> T inOwnSchema(Step<T> step) throws SQLException {
        return executor.schema() == null
                ? step.run()
                : executor.assuming(new Adoption(client).schemaVariable(), null, step);
    }

    /** Whether its transaction has begun on a source. */
    public boolean hasJoined(Source source) throws SQLException {
        Transaction begun = client.begun();
        return begun != null && begun.hasJoined(client.primary(source));
    }

    /** Lends this client's connection for a write of Kerf's own, which is part of the transaction if that {@link #hasJoined}. */
    public <T> T writing(Source source, Catalog.Work<T> work) throws SQLException {
        return executor.locked(() -> {
            Lease lease = hasJoined(source) ? Leases.take(client, source, Effect.WRITE) : Leases.aside(client, source);
            try {
                return work.apply(lease.connection());
            } catch (SQLException e) {
                throw client.failedLater(lease, e);
            } finally {
                client.borrower.drop(lease);
            }
        });
    }

    /** Runs work for which Kerf has found no connection once the transaction has let go, so that its next try succeeds. */
    public void catchUpLater(Step<?> work) {
        client.onTransactionEnd(() -> {
            try {
                work.run();
            } catch (SQLException e) {
                LOG.debug("Work that had to wait for a transaction has failed", e);
            }
        });
    }
}
