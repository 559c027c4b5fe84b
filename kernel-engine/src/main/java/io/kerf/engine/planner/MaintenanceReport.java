package io.kerf.engine.planner;

import io.kerf.api.merge.Cell;
import io.kerf.api.merge.Rows;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.MemoryRows;
import io.kerf.engine.execute.Outcome;
import io.kerf.engine.plan.CombinedOutcome;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** MySQL's answer to ANALYZE, OPTIMIZE, CHECK and REPAIR, in which each message about a logical table comes once. */
final class MaintenanceReport {

    private MaintenanceReport() {}

    static Outcome of(List<Outcome> outcomes, Placer placer, Call call) throws SQLException {
        try (Outcome all = new CombinedOutcome(null, -1, null, outcomes)) {
            Map<String, List<Cell>> messages = new LinkedHashMap<>();
            MemoryRows report = null;
            for (Outcome outcome : outcomes) {
                Rows rows = outcome.rows();
                if (rows == null) {
                    return new Outcome.Count(0);
                }
                report = MemoryRows.copyOf(Objects.requireNonNull(rows.current()), call);
                for (List<Cell> row : report.all()) {
                    String actual = text(row.get(0));
                    String table = placer.databaseName() + "."
                            + placer.logicalTable(actual.substring(actual.indexOf('.') + 1));
                    row.set(0, new Cell(table, table));
                    messages.putIfAbsent(
                            row.stream().map(MaintenanceReport::text).toList().toString(), row);
                }
            }
            Objects.requireNonNull(report).all().clear();
            report.all().addAll(messages.values());
            return new CombinedOutcome(report, all.count(), null, List.of());
        }
    }

    private static String text(Cell cell) {
        return cell.value() instanceof byte[] bytes
                ? new String(bytes, java.nio.charset.StandardCharsets.UTF_8)
                : String.valueOf(cell.value());
    }
}
