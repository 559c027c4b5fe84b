package io.kerf.engine.plan;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.ResultMerger;
import io.kerf.api.schema.Routine;
import io.kerf.engine.execute.Call;
import io.kerf.engine.lex.Command;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.unit.Outcome;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Function;

/** Plans and runs the statements that another consists of, as a client's session does. */
public interface Statements {
    /** A plan, with the text that its runs must have. */
    record Part(Lexed text, Plan plan, Freshness freshness) {}

    /** With {@code keep} false the plan does not enter the cache. */
    Part part(Lexed text, boolean keep) throws SQLException;

    /** A plan that only these mergers have a part in. It does not enter the cache. */
    Part part(Lexed text, List<ResultMerger> mergers) throws SQLException;

    /** Carries out a statement about Kerf itself, if the caller may. */
    Outcome administer(Command command, Call call) throws SQLException;

    /** Fails unless the client could have sent this statement itself. */
    void requireAllowed(Lexed text) throws SQLException;

    /** The functions and procedures that the sources have now. */
    List<Routine> routines() throws SQLException;

    /** Turns an unchecked exception into an error that names its plugin. It may be kept with a result. */
    Function<Throwable, KerfException> blame();

    /** Also takes care of a change of the schema. */
    Outcome run(Lexed text, Call call) throws SQLException;
}
