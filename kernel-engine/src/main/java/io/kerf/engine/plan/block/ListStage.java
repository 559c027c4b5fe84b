package io.kerf.engine.plan.block;

import io.kerf.engine.plan.Run;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.routine.Writer;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A select whose list has calls, or a function in FROM. Kerf selects its rows, makes the calls for each, and has a
 * source compute the list over a table of the rows and the results.
 *
 * @param rows selects the items without calls, and then the columns of the layout
 * @param tail the clauses that group the results
 * @param alias that of the function in FROM, which is then the last action
 */
record ListStage(
        Template rows,
        Layout layout,
        List<Action> actions,
        List<Item> items,
        boolean distinct,
        Formula tail,
        @Nullable String alias)
        implements Stage {
    /** A constant, the inputs, MariaDB's collations of as many of the columns before, and the arguments. */
    record Layout(int width, int inputs, int collations) {}

    /** One without a formula is selected first. Without a label it keeps its own. */
    record Item(@Nullable Formula formula, @Nullable Template label, boolean star) {}

    /** What is done for each row that its {@link Guard} accepts. */
    sealed interface Action {
        @Nullable
        Formula guard();
    }

    record Subquery(@Nullable Formula guard, Stage stage) implements Action {}

    /** Its arguments are either {@code late}, or lie in the layout between two positions. MariaDB's MIN and MAX of a result that is {@code widened} have another type than those of a column. */
    record Invoke(
            @Nullable Formula guard,
            Writer routine,
            Callee callee,
            List<Formula> late,
            int from,
            int to,
            boolean widened)
            implements Action {}

    @Override
    public Started select(Run run, Values values, Notices notices) throws SQLException {
        return new CalledRows(this, run, values, notices);
    }
}
