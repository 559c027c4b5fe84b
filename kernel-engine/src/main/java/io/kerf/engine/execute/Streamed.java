package io.kerf.engine.execute;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.source.Stop;
import java.sql.SQLException;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** What the cursors of one run share. */
final class Streamed {
    final Call call;
    /** Whether the application has asked for a stream. */
    final boolean asked;
    /** Is told how many rows a cursor had. */
    final LongConsumer onEnd;

    private final int cancels;
    private volatile @Nullable SQLException failure;

    Streamed(Call call, boolean asked, LongConsumer onEnd) {
        this.call = call;
        this.asked = asked;
        this.onEnd = onEnd;
        this.cancels = call.cancels();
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
