package io.kerf.engine.plan.block;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.plan.Run;
import java.sql.SQLException;
import java.util.List;

/** Plans a procedure's statements once, so that one which has no plan is refused before another is committed. */
final class Rehearsal {
    private final Syntax syntax;
    private volatile List<Code> unplanned;

    Rehearsal(List<Code> statements, Syntax syntax) {
        this.unplanned = statements;
        this.syntax = syntax;
    }

    void run(Run run) throws SQLException {
        for (Code code : unplanned) {
            Lexed text = run.call().text().unprepared(code.sample(), syntax);
            text = syntax.dialect() == Dialect.MYSQL ? text.counted() : text;
            try {
                // Only PostgreSQL's procedures may call themselves.
                if (run.statements().part(text, false).plan() instanceof SteppedProcedure inner
                        && inner.callee() instanceof MySqlCallee called) {
                    called.rehearsal().run(run);
                }
            } catch (SQLException e) {
                // Any other error waits for its turn, as on one database.
                if (e instanceof KerfException own
                        && (own.code() == ErrorCode.REFUSED || own.code() == ErrorCode.UNENFORCEABLE_CONSTRAINT)) {
                    throw e;
                }
            }
        }
        unplanned = List.of();
    }
}
