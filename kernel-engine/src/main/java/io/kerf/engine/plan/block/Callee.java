package io.kerf.engine.plan.block;

import io.kerf.api.sql.Expr;
import io.kerf.engine.plan.Run;
import io.kerf.engine.unit.Outcome;
import java.sql.SQLException;
import java.util.List;

/** A routine that Kerf follows, as its server would call it. */
interface Callee {
    Values values(Run run);

    /** How to select an argument, around {@code %s}. */
    String form(Expr argument, int position) throws Obstacle;

    /** The result for each row of arguments, which follow a first column that means nothing. */
    List<Value> call(Selected given, Run run, Notices notices) throws SQLException;

    /** The results as one column of the function's type. */
    Outcome answer(List<Value> results, String label, Run run, Notices notices) throws SQLException;
}
