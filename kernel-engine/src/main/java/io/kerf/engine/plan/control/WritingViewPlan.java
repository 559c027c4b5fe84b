package io.kerf.engine.plan.control;

import io.kerf.api.bind.Effect;
import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.execute.Outcome;
import io.kerf.engine.logical.ViewQueries;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.PlanWrapper;
import io.kerf.engine.plan.Run;
import java.sql.SQLException;

/** A query of a view that calls a function which may write. To LOCK DATABASE it is a write. */
public record WritingViewPlan(Plan plan) implements PlanWrapper {

    /** With {@code anyTable} it also asks about tables whose metadata has not been read. */
    public static Plan around(Plan plan, Bound bound, boolean anyTable) throws SQLException {
        if (bound.effect() == Effect.WRITE || bound.effect() == Effect.DDL) {
            return plan;
        }
        for (Scan scan : bound.scans()) {
            if (!scan.isSystem() && (anyTable || ViewQueries.mayBeView(scan)) && writes(scan, bound.catalog())) {
                return new WritingViewPlan(plan);
            }
        }
        return plan;
    }

    private static boolean writes(Scan view, Catalog catalog) throws SQLException {
        for (Node node :
                catalog.viewNodes(view.schemaName(), view.placement().nodes().get(0))) {
            if (node instanceof Expr.Call call
                    && catalog.function(call.name()).dependence() == FunctionTraits.Dependence.WRITES) {
                return true;
            }
        }
        return false;
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        run.executor().activity().admitWrite();
        return plan.run(run);
    }

    @Override
    public boolean repeatable() {
        return plan.repeatable();
    }

    @Override
    public boolean changesSchema() {
        return plan.changesSchema();
    }
}
