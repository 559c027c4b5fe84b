package io.kerf.engine.plan.lock;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.engine.execute.Step;
import io.kerf.engine.plan.Run;
import java.sql.SQLException;

/** Takes a dearer way of locking where the plain one is refused, which only the values of a run can tell. */
final class Fallback {
    private Fallback() {}

    /** A query that is itself a step of such a way has none to fall back on. */
    static <T> T ifRefused(Run run, Step<T> plain, Step<T> dearer) throws SQLException {
        return ifRefused(!run.isDerived(), plain, dearer);
    }

    static <T> T ifRefused(boolean allowed, Step<T> plain, Step<T> dearer) throws SQLException {
        try {
            return plain.run();
        } catch (KerfException e) {
            if (e.code() != ErrorCode.REFUSED || !allowed) {
                throw e;
            }
            return dearer.run();
        }
    }
}
