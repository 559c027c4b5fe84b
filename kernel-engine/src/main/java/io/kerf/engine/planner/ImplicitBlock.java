package io.kerf.engine.planner;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Commands;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.plan.Run;
import io.kerf.engine.source.Failures;
import io.kerf.engine.unit.Outcome;
import java.sql.SQLException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The transaction that PostgreSQL puts around those statements of a call that stand outside its BEGIN and COMMIT. */
final class ImplicitBlock implements AutoCloseable {
    private static final Pattern CONTROL = Pattern.compile(
            "(?is)(?:\\s|/\\*.*?\\*/|--[^\\n]*+)*+(?:(BEGIN|START)|COMMIT|ROLLBACK|END|ABORT|SAVEPOINT|RELEASE)\\b");

    private final Run run;
    private boolean open;

    ImplicitBlock(Run run) {
        this.run = run;
    }

    static boolean isControl(Lexed statement) {
        return CONTROL.matcher(statement.sql()).lookingAt();
    }

    Outcome run(Lexed statement, boolean last) throws SQLException {
        Matcher control = CONTROL.matcher(statement.sql());
        if (control.lookingAt()) {
            Outcome outcome = send(statement);
            boolean takenOver = open && control.group(1) != null;
            open &= !takenOver && run.inTransaction();
            // Without the warning that a transaction is in progress.
            return takenOver ? new Outcome.Count(0) : outcome;
        }
        if (last
                || statement.syntax().dialect() != Dialect.POSTGRESQL
                || run.inTransaction()
                || Commands.isOne(statement)) {
            return send(statement);
        }
        run.executor().begin();
        open = true;
        try {
            return send(statement);
        } catch (SQLException e) {
            // One that cannot run in a transaction, or that ends it, may come first.
            if (!Failures.state(e).matches("25001|2D000")) {
                throw e;
            }
            close();
            return send(statement);
        }
    }

    private Outcome send(Lexed statement) throws SQLException {
        return run.statements().run(statement, run.call());
    }

    void commit() throws SQLException {
        if (open) {
            open = false;
            run.executor().commit();
        }
    }

    @Override
    public void close() throws SQLException {
        if (open) {
            open = false;
            run.executor().rollback();
        }
    }
}
