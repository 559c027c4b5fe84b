package io.kerf.engine.execute;

import io.kerf.engine.result.RowsResultSet;
import io.kerf.engine.result.WholeResult;
import io.kerf.engine.source.Lease;
import io.kerf.engine.source.Occupant;
import io.kerf.engine.source.driver.StatementCache;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** The rows of a query, as its driver holds or streams them. */
final class Result extends Held implements DriverRows, Occupant, WholeResult {
    private final ResultSet results;
    private boolean arriving;
    private @Nullable SQLException failure;

    Result(Client client, Lease lease, StatementCache.Entry entry, ResultSet results) {
        super(client, lease, entry);
        this.results = results;
    }

    @Override
    public ResultSet results() {
        return results;
    }

    /** Its rows may still be arriving from MySQL. */
    void streamFor(Call call) {
        arriving = true;
        lease.occupy(this, statement(), call);
    }

    @Override
    boolean isArriving() {
        return arriving;
    }

    @Override
    public boolean isAskedFor() {
        return true;
    }

    /** MariaDB's driver would do this within the next statement, and after an error be one answer behind for good. */
    @Override
    public void vacate() throws SQLException {
        try {
            results.setFetchSize(0);
        } catch (SQLException e) {
            failure = lease.failed(e);
            if (lease.inTransaction()) {
                throw failure;
            }
        } finally {
            leave();
        }
    }

    private void leave() {
        if (arriving) {
            arriving = false;
            lease.afterCursor(this);
        }
    }

    /** Not the driver's own, so that the rows which a merger reads are counted. */
    @Override
    public ResultSet resultSet() throws SQLException {
        return new RowsResultSet(this, results, lease.vendor());
    }

    @Override
    public boolean next() throws SQLException {
        if (failure != null) {
            throw failure;
        }
        try {
            return counted(results.next());
        } catch (SQLException e) {
            client.lock.lock();
            try {
                // Once it is closed, the lease may be someone else's.
                throw isClosed() ? e : client.failedLater(lease, e);
            } finally {
                client.lock.unlock();
            }
        }
    }

    @Override
    void closeRows() throws SQLException {
        try {
            results.close();
        } finally {
            leave();
        }
    }
}
