package io.kerf.engine.planner;

import io.kerf.api.merge.Cell;
import io.kerf.engine.execute.MemoryRows;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.unit.MemoryMetaData;
import io.kerf.engine.unit.Outcome;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;

/** Answers PREVIEW: each source with its actual SQL, and the merge. */
record PreviewPlan(Plan plan) implements Plan {
    private static final List<MemoryMetaData.Column> COLUMNS = Stream.of("data_source_name", "actual_sql", "merge")
            .map(MemoryMetaData.Column::text)
            .toList();

    @Override
    public Outcome run(Run run) throws SQLException {
        Preview preview = plan.preview(run);
        List<List<Cell>> rows = preview.units().stream()
                .map(unit -> Stream.of(unit.source().name(), unit.sql().strip(), preview.merge())
                        .map(text -> new Cell(text, text))
                        .toList())
                .toList();
        return new CombinedOutcome(new MemoryRows(COLUMNS, rows), -1, null, List.of());
    }

    @Override
    public Preview preview(Run run) {
        return Preview.NOTHING;
    }
}
