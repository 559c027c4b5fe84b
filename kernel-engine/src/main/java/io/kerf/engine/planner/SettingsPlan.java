package io.kerf.engine.planner;

import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Statement;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.Yield;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.plan.OpaquePlan;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.source.Source;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** MariaDB's SET STATEMENT … FOR. The client has the settings while the statement runs, so that every shard gets them. */
record SettingsPlan(String settings, String statement, Source source) implements OpaquePlan {

    /** Null for any other text, and unless a query or a write follows. */
    static @Nullable Plan of(Lexed text, Source source) throws SQLException {
        Scanner token = new Scanner(text.sql(), text.syntax());
        if (text.syntax().dialect() != Dialect.MYSQL || !token.accept("SET") || !token.accept("STATEMENT")) {
            return null;
        }
        int start = token.start();
        while (!token.atEnd() && !token.is("FOR")) {
            token.next();
        }
        int end = token.start();
        boolean commented = token.isInComment();
        int rest = token.end();
        token.next();
        if (token.atEnd() || token.isInComment() || text.firstParameterFrom(end) > 0) {
            return null;
        }
        String statement = text.sql().substring(commented ? token.start() : rest);
        Statement parsed = Parser.parse(text.rewritten(statement));
        return parsed instanceof Query || parsed instanceof Dml
                ? new SettingsPlan(text.sql().substring(start, end), statement, source)
                : null;
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        Call call = run.call();
        Lexed text = call.text();
        Parameters parameters = call.parameters();
        Yield wanted = call.wanted();
        // The server knows which variables a statement may not set for itself.
        run.executor()
                .anywhere(new Unit(source, "SET STATEMENT " + settings + " FOR SELECT 1", null), call)
                .close();
        return run.executor().restoringSettings(() -> {
            try {
                call.parameters(parameters.select(new int[0]));
                call.wanted(Yield.UNKNOWN);
                run.statements().run(text.rewritten("SET " + settings), call).close();
                if (!run.executor().syntax().equals(text.syntax())) {
                    throw KerfException.refused(
                            "this sql_mode in SET STATEMENT",
                            "the shards would read the statement by it, which one database does not. Use SET");
                }
                call.parameters(parameters);
                call.wanted(wanted);
                return run.statements().run(text.rewritten(statement), call);
            } finally {
                call.text(text);
                call.parameters(parameters);
                call.wanted(wanted);
            }
        });
    }
}
