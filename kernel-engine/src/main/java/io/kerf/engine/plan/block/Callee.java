package io.kerf.engine.plan.block;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Span;
import io.kerf.engine.execute.Step;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Run;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A routine that Kerf follows, as its server would call it. */
interface Callee {
    /** A function that is ready for the rows of one statement. */
    @FunctionalInterface
    interface Invocation {
        /** One row, unless it returns a set. */
        List<List<Value>> call(List<Value> arguments) throws SQLException;
    }

    static Callee of(Draft draft, Site site) throws SQLException, Obstacle {
        return draft.bound().dialect() == Dialect.MYSQL
                ? new MySqlCallee(draft, site)
                : new PostgresCallee(draft, site);
    }

    /** Runs code, whose statements have none of their caller's parameters. */
    static <T> T apart(Run run, Step<T> code) throws SQLException {
        Parameters parameters = run.call().parameters();
        run.call().parameters(new Parameters(0));
        try {
            return code.run();
        } finally {
            run.call().parameters(parameters);
        }
    }

    Values values(Run run);

    /** How to select an argument. */
    SqlText argument(int position, Span span) throws Obstacle;

    /** Gets the warnings of the query for the arguments. {@code alone} says that it has selected nothing else. */
    default void checkArguments(@Nullable SQLWarning warnings, boolean alone, Run run) throws SQLException {}

    /** Runs all that a query of functions does. */
    <T> T asOneStatement(Run run, Step<T> steps) throws SQLException;

    /** Fails unless the caller may run the function with arguments of these types. */
    Invocation prepare(List<Value> types, Run run, Notices notices) throws SQLException;

    /** {@code outputs} has a user variable for each parameter, or is empty there. */
    Outcome callProcedure(Step<List<Value>> arguments, List<String> outputs, Run run, Notices notices)
            throws SQLException;
}
