package io.kerf.engine.plan.control;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.PlanWrapper;
import io.kerf.engine.plan.Run;
import io.kerf.engine.unit.Outcome;
import java.sql.SQLException;
import java.util.Set;

/**
 * A query that is sent as a write is, but only changes settings or reads large objects. It runs while the database is locked,
 * as pg_dump and the start of drivers need.
 */
public record HarmlessPlan(Plan plan) implements PlanWrapper {
    private static final Set<String> FUNCTIONS = Set.of(
            "SET_CONFIG",
            "CURRENT_SETTING",
            "LO_OPEN",
            "LOREAD",
            "LO_GET",
            "LO_LSEEK",
            "LO_LSEEK64",
            "LO_TELL",
            "LO_TELL64",
            "LO_CLOSE");

    /** The plan as it is, for any other statement. */
    public static Plan around(Plan plan, Bound bound) throws SQLException {
        if (bound.dialect() != Dialect.POSTGRESQL
                || !bound.effect().writes()
                || !(bound.syntax() instanceof Query)
                || !bound.scans().stream().allMatch(HarmlessPlan::isSettings)
                || !bound.all(Dml.class).isEmpty()
                || bound.all(Select.class).stream().anyMatch(select -> select.into() != null)) {
            return plan;
        }
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            if (!FUNCTIONS.contains(call.function()) || bound.function(call).stored()) {
                return plan;
            }
        }
        return new HarmlessPlan(plan);
    }

    private static boolean isSettings(Scan scan) {
        return scan.table().equals("pg_settings")
                && (scan.schemaName() == null || "pg_catalog".equals(scan.schemaName()));
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        return run.executor().activity().writingNothing(() -> plan.run(run));
    }
}
