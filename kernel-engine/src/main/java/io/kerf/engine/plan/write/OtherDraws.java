package io.kerf.engine.plan.write;

import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Statement;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.PlanWrapper;
import io.kerf.engine.plan.Run;
import io.kerf.engine.unit.BatchEntry;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.write.LastValues;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A PostgreSQL statement that may draw from a database's own sequence, after which Kerf does not know lastval(). */
record OtherDraws(Plan plan) implements PlanWrapper {

    /** The plan as it is, for any other statement. */
    static Plan around(Plan plan, Bound bound) throws SQLException {
        if (bound.dialect() != Dialect.POSTGRESQL || !bound.placer().spreadsAny()) {
            return plan;
        }
        boolean draws = bound.syntax() instanceof Statement.Unparsed;
        for (Scan scan : bound.all(Dml.Insert.class).isEmpty() ? List.<Scan>of() : bound.scans()) {
            draws |= scan.written() && scan.placement().nodes().size() == 1;
        }
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            draws |= bound.function(call).dependence() == FunctionTraits.Dependence.WRITES;
        }
        return draws ? new OtherDraws(plan) : plan;
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        LastValues.drewElsewhere(run.call());
        return plan.run(run);
    }

    @Override
    public @Nullable BatchEntry entry(Run run) throws SQLException {
        LastValues.drewElsewhere(run.call());
        return plan.entry(run);
    }
}
