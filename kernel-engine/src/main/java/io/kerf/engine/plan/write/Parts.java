package io.kerf.engine.plan.write;

import io.kerf.engine.execute.Step;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.plan.Run;
import io.kerf.engine.unit.Outcome;
import java.math.BigInteger;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The outcomes of the writes that one statement has become. Its LAST_INSERT_ID() is the first that they make. */
final class Parts {
    private final Run run;
    private final List<Outcome> done = new ArrayList<>();
    private final @Nullable BigInteger idBefore;
    private @Nullable BigInteger firstId;

    Parts(Run run) {
        this.run = run;
        this.idBefore = run.executor().lastInsertId();
        this.firstId = idBefore;
    }

    /** If it fails, the earlier ones are closed. */
    void add(Step<Outcome> write) throws SQLException {
        try {
            done.add(write.run());
        } catch (SQLException | RuntimeException | Error e) {
            CombinedOutcome.closeAfter(e, done);
            throw e;
        }
        firstId = Objects.equals(firstId, idBefore) ? run.executor().lastInsertId() : firstId;
    }

    Outcome outcome() throws SQLException {
        run.executor().lastInsertId(firstId);
        return done.size() == 1 ? done.get(0) : CombinedOutcome.ofWrite(done).ofOtherRows(run.call());
    }
}
