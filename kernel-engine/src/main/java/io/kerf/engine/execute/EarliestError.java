package io.kerf.engine.execute;

import io.kerf.api.bind.Effect;
import io.kerf.engine.source.Failures;
import io.kerf.engine.source.Lease;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Share;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Runs the shares of a MySQL INSERT. One database stops at the first bad row, so after an error those with earlier rows go on. */
final class EarliestError {
    /** Bad data, a broken constraint or a trigger's SIGNAL. None of these harms the transaction. */
    private static final Pattern OF_A_ROW = Pattern.compile("(01|22|23|45)...");

    private final Units.Job job;
    private volatile int row = Integer.MAX_VALUE;
    private @Nullable SQLException error;

    EarliestError(Units.Job job) {
        this.job = job;
    }

    List<Outcome> run(Client client, List<Unit> units) throws SQLException {
        List<Outcome> done = Units.each(client, units, Effect.WRITE, this::send);
        if (error == null) {
            return done;
        }
        Units.close(done);
        throw client.failed(error);
    }

    private Outcome send(Lease lease, Unit unit, boolean last) throws SQLException {
        Share share = unit.share();
        if (share == null || share.rows().length == 0) {
            return job.send(lease, unit, last);
        }
        try {
            return share.rows()[0] < row ? job.send(lease, unit, last) : Done.ZERO;
        } catch (SQLException e) {
            if (lease.isBroken() || !OF_A_ROW.matcher(Failures.state(e)).matches()) {
                throw e;
            }
            try {
                note(e, share.rowOf(e, lease.connection()));
            } catch (SQLException unanswered) {
                throw lease.failed(unanswered);
            }
            return Done.ZERO;
        }
    }

    private synchronized void note(SQLException e, int at) {
        if (at < row) {
            row = at;
            error = e;
        }
    }
}
