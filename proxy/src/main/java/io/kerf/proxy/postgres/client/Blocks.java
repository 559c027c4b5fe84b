package io.kerf.proxy.postgres.client;

import io.kerf.proxy.postgres.sql.Request;
import io.kerf.proxy.postgres.wire.ServerError;
import java.sql.SQLException;

/** PostgreSQL's implicit transactions, which hold the statements of one Query, or those up to a Sync. */
public final class Blocks {
    private final Client client;
    private boolean implicit;

    Blocks(Client client) {
        this.client = client;
    }

    public boolean isImplicit() {
        return implicit;
    }

    public void checkUsable(Request request) throws ServerError {
        checkUsable(request.kind());
    }

    public void checkUsable(Request.Kind kind) throws ServerError {
        if (client.executor().hasFailed() && !kind.runsAfterFailure()) {
            throw new ServerError(
                    "25P02", "current transaction is aborted, commands ignored until end of transaction block");
        }
    }

    /** Call this before a statement that others will follow. */
    public void holdFor(Request request) throws SQLException {
        switch (request.kind()) {
            case EMPTY, BEGIN, COMMIT, ROLLBACK, DISCARD_ALL, ALONE -> {}
            default -> open();
        }
    }

    /** It costs no round trip: a source begins with its first statement. */
    public void open() throws SQLException {
        if (!client.executor().inTransaction()) {
            client.run("BEGIN");
            implicit = true;
        }
    }

    /** The client's own BEGIN, COMMIT or ROLLBACK takes the transaction over. Returns whether it was implicit. */
    public boolean handOver() {
        boolean was = implicit;
        implicit = false;
        return was;
    }

    /** At a Sync, or the end of a Query. */
    public void finish() throws SQLException {
        if (implicit || !client.executor().inTransaction()) {
            client.closePortals();
        }
        if (handOver()) {
            client.executor().commit();
            client.transactionEnded(true);
        }
    }

    /** Every error fails the transaction, also one that no source has seen. */
    public void failed(SQLException e) throws SQLException {
        if (client.executor().inTransaction() && !implicit) {
            client.executor().fail(e);
            return;
        }
        client.closePortals();
        if (handOver()) {
            client.executor().rollback();
        }
        client.transactionEnded(false);
    }
}
