package io.kerf.engine.session;

import io.kerf.engine.execute.Call;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.write.Stock;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** A batch whose entries are redirected to different sides. It takes effect on all of them, or on none. */
final class MixedBatch {
    private MixedBatch() {}

    static boolean isMixed(Session session, Call call, int size, Batch.Entries entries) {
        Parameters own = call.parameters();
        Set<List<Integer>> sides = new HashSet<>();
        for (int i = 0; i < size && sides.size() < 2; i++) {
            try {
                Prepared.Compiled compiled = entries.select(i);
                sides.addAll(compiled.plan().sides(session.start(compiled, call, Stock.NONE)));
            } catch (SQLException | RuntimeException | LinkageError | AssertionError | StackOverflowError e) {
                // It fails in its turn, unless an earlier entry makes what it needs.
            }
        }
        call.parameters(own);
        return sides.size() > 1;
    }

    static List<Outcome> run(Batch batch, Call call, int size) throws SQLException {
        try {
            return call.executor().atomically(call, () -> batch.run(() -> false));
        } catch (SQLException e) {
            throw Batch.allFailed(size, e);
        }
    }
}
