package io.kerf.engine.planner;

import io.kerf.api.merge.Cell;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.execute.MemoryRows;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.PlanWrapper;
import io.kerf.engine.plan.Run;
import io.kerf.engine.routine.Calls;
import io.kerf.engine.unit.Outcome;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * PROCEDURE ANALYSE, whose answer names each column with its database.
 *
 * @param actual the names of the sources' databases
 */
record AnalysisPlan(Plan plan, List<String> actual, String logical) implements PlanWrapper {

    static Plan around(Plan plan, Bound bound) throws SQLException {
        if (!Calls.isAnalysis(bound)) {
            return plan;
        }
        List<String> actual = new ArrayList<>();
        for (String source : bound.catalog().sources()) {
            actual.add(bound.catalog().withAnyCopy(source, Connection::getCatalog));
        }
        return new AnalysisPlan(plan, actual, bound.placer().databaseName());
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        Outcome outcome = plan.run(run);
        try {
            MemoryRows report = MemoryRows.copyOf(outcome.resultSet(), run.call());
            for (List<Cell> row : report.all()) {
                String name = MaintenanceReport.text(row.get(0));
                int dot = name.indexOf('.');
                if (dot > 0 && actual.contains(name.substring(0, dot))) {
                    String shown = logical + name.substring(dot);
                    row.set(
                            0,
                            new Cell(
                                    row.get(0).value() instanceof byte[]
                                            ? shown.getBytes(StandardCharsets.UTF_8)
                                            : shown,
                                    shown));
                }
            }
            return new CombinedOutcome(report, -1, null, List.of(outcome));
        } catch (SQLException | RuntimeException e) {
            CombinedOutcome.closeAfter(e, List.of(outcome));
            throw e;
        }
    }
}
