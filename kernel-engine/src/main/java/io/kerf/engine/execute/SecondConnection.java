package io.kerf.engine.execute;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.engine.source.Borrower;
import io.kerf.engine.source.Characteristics;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.OnlyConnection;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.source.Stop;
import java.sql.Connection;
import java.sql.SQLException;

/** Gets a client a connection beside that of its transaction, or the error that says why there is none. */
final class SecondConnection {
    static final Characteristics UNCOMMITTED = new Characteristics(Connection.TRANSACTION_READ_UNCOMMITTED, false);

    private final Client client;
    private final Borrower borrower;

    SecondConnection(Client client) {
        this.client = client;
        this.borrower = client.borrower;
    }

    /** Whether the client has one already. */
    boolean holdsFirst(Source database) {
        return borrower.leases().stream().anyMatch(lease -> lease.source() == database);
    }

    /** Where transactions hold all of the application's DataSource, the error says how to do without a second connection. */
    Lease toPeek(Source source) throws SQLException {
        try {
            return take(source, UNCOMMITTED, "this SKIP LOCKED after other statements, above READ COMMITTED");
        } catch (SQLException e) {
            if (borrower.stop() != Stop.POOL_DEADLOCK) {
                throw e;
            }
            throw new KerfException(
                    ErrorCode.CONTENDED,
                    "This SKIP LOCKED needs a second connection to " + source + ", and the DataSource gives no more."
                            + " Make it the first statement of the transaction, use READ COMMITTED, or make that pool larger",
                    e);
        }
    }

    /** A writable lease outside the transaction. It never waits for clients, who may be waiting for this one. */
    Lease toWrite(Source source) throws SQLException {
        return take(source, Characteristics.DEFAULT, "this query within a transaction");
    }

    private Lease take(Source source, Characteristics mode, String construct) throws SQLException {
        Lease free = borrower.tryTakeAnother(source);
        if (free == null) {
            require(source, construct);
        }
        return Leases.ready(client, free != null ? free : borrower.takeBeside(source), mode);
    }

    /** Call this before a wait for a connection that would never end, if the client keeps the only one. */
    void require(Source source, String construct) throws SQLException {
        Source database = client.primary(source);
        Sources sources = client.executors.sources;
        if (sources.pool(database).isUnsized() && holdsFirst(database)) {
            try {
                sources.withConnection(database, connection -> true);
            } catch (KerfException e) {
                throw OnlyConnection.judge(e, borrower, construct);
            }
        }
    }
}
