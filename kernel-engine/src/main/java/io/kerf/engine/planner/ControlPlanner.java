package io.kerf.engine.planner;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.KerfException;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Control;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.control.ControlPlan;
import io.kerf.engine.plan.control.SelectedVariables;
import io.kerf.engine.routine.Calls;
import io.kerf.engine.source.Source;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Plans the statements about the transaction and the session, such as COMMIT, SET and USE. */
final class ControlPlanner {
    private final Placer placer;
    private final Source defaultSource;

    ControlPlanner(Placer placer, Source defaultSource) {
        this.placer = placer;
        this.defaultSource = defaultSource;
    }

    Plan plan(Control control, Bound bound, @Nullable Calls calls) throws SQLException {
        if (bound.hints().dataSource() != null && reachesData(bound)) {
            throw KerfException.refused(
                    "this SET with a data-source hint", "Kerf itself chooses where a SET runs. Connect to that source");
        }
        if (control instanceof Control.Use use
                && (placer.isLogicalDatabase(use.database()) || isOnlyDatabase(use, bound))) {
            return new ControlPlan(null, null, false);
        }
        if (control instanceof Control.Use use && !placer.passThrough()) {
            throw KerfException.refused("USE " + use.database().name(), "a connection stays in its logical database");
        }
        for (Scan scan : bound.scans()) {
            if (scan.keyed() != null
                    || !scan.placement().nodes().stream()
                            .anyMatch(node -> node.source().equals(defaultSource.name())
                                    && node.table().equalsIgnoreCase(scan.table()))) {
                Plan selected = SelectedVariables.of(control, bound);
                if (selected != null) {
                    return selected;
                }
                throw KerfException.refused(
                        "SET from table " + scan.table(),
                        "SET runs on the default data source, which does not hold all of its rows. Select the value first");
            }
        }
        if (calls != null && !calls.homes().contains(defaultSource.name())) {
            Plan selected = SelectedVariables.of(control, bound);
            if (selected == null) {
                throw calls.refused(
                        calls.reason() + ", and SET runs on the default data source. Select the value first");
            }
            return selected;
        }
        return new ControlPlan(control, reachesData(bound) ? defaultSource : null, bound.effect() == Effect.WRITE);
    }

    /** Whether it reads or changes more than the session, so that it matters where it runs. */
    static boolean reachesData(Bound bound) throws SQLException {
        boolean reaches = !bound.scans().isEmpty()
                || bound.effect() != Effect.READ
                || bound.all(Control.Variable.class).stream()
                        .anyMatch(variable -> variable.scope() == Control.Scope.GLOBAL);
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            reaches |= bound.function(call).dependence() == FunctionTraits.Dependence.READS;
        }
        return reaches;
    }

    /** A script that was written for the one source names it as the server does. */
    private boolean isOnlyDatabase(Control.Use use, Bound bound) throws SQLException {
        return placer.passThrough()
                && bound.dialect() == Dialect.MYSQL
                && use.database()
                        .name()
                        .equals(bound.catalog().withConnection(defaultSource.name(), Connection::getCatalog));
    }
}
