package io.kerf.engine.execute;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.fetch.ResultSize;
import io.kerf.engine.source.Stop;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** What the cursors of one run share. */
final class Streamed {
    /** MariaDB's driver only takes them off the socket, so more would gain nothing. */
    private static final int MARIADB_FETCH_SIZE = 16;

    final Call call;
    /** Whether the application has asked for a stream. */
    final boolean asked;
    /** Is told how many rows a cursor had. */
    final LongConsumer onEnd;

    private final ResultSize size;
    private final int results;
    private final int cancels;
    private volatile @Nullable SQLException failure;

    Streamed(Call call, boolean asked, ResultSize size, int results) {
        this.call = call;
        this.asked = asked;
        this.size = size;
        this.results = results;
        this.onEnd = size.streaming(results);
        this.cancels = call.cancels();
    }

    /** @param relayed whether nothing is gained by the end of a result from MySQL, so that its first rows should not wait */
    int firstFetch(boolean relayed) {
        return relayed ? Math.min(MARIADB_FETCH_SIZE, size.cap(results)) : size.firstFetch(results);
    }

    /** How many rows to fetch after a batch of so many, which the result now holds. */
    int nextFetch(ResultSet result, int batch, Dialect dialect) {
        if (dialect == Dialect.MYSQL) {
            return firstFetch(true);
        }
        size.measure(result);
        return Math.min(2 * batch, size.fetchSize(results));
    }

    long mostBytes() {
        return size.mostBytes(results);
    }

    boolean isCancelled() {
        return call.cancels() != cancels;
    }

    /** One has failed, so the rows of the others are of no use. */
    void failed(SQLException e) {
        if (failure == null) {
            failure = e;
        }
    }

    void check(Dialect dialect) throws SQLException {
        SQLException failed = failure;
        if (failed != null) {
            throw failed;
        }
        if (isCancelled()) {
            throw Stop.CANCEL.error(dialect, null);
        }
    }
}
