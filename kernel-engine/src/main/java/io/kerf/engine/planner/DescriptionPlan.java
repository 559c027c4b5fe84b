package io.kerf.engine.planner;

import io.kerf.api.bind.Effect;
import io.kerf.api.merge.Cell;
import io.kerf.engine.execute.MemoryRows;
import io.kerf.engine.logical.Expansion;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** SHOW or DESCRIBE of one object, on the source that has it. */
record DescriptionPlan(Unit unit, Expansion.@Nullable Renaming renaming) implements Plan {
    @Override
    public Outcome run(Run run) throws SQLException {
        Unit routed = unit.on(run.call().route(unit.source()));
        Outcome outcome =
                run.executor().tableless(run.call(), () -> run.executor().one(routed, Effect.READ, run.call()));
        if (renaming == null) {
            return outcome;
        }
        MemoryRows actual;
        try (outcome) {
            actual = MemoryRows.copyOf(
                    Objects.requireNonNull(
                            Objects.requireNonNull(outcome.rows()).current()),
                    run.call());
        }
        for (List<Cell> row : actual.all()) {
            for (int i = 0; i < row.size(); i++) {
                if (row.get(i).value() instanceof String text) {
                    String logical = renaming.apply(i, text);
                    row.set(i, new Cell(logical, logical));
                }
            }
        }
        return new CombinedOutcome(actual, -1, null, List.of());
    }

    @Override
    public Preview preview(Run run) {
        return new Preview(List.of(unit), Preview.ONE_SHARD);
    }
}
