package io.kerf.engine.planner;

import io.kerf.api.merge.Cell;
import io.kerf.api.merge.Rows;
import io.kerf.api.schema.Catalog;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.MemoryRows;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.unit.Outcome;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** MySQL's answer to ANALYZE, OPTIMIZE, CHECK, CHECKSUM and REPAIR, in which each message about a logical table comes once. */
final class MaintenanceReport {

    private static final int CHECKSUM_COLUMNS = 2;

    private MaintenanceReport() {}

    static Outcome of(List<Outcome> outcomes, Placer placer, Catalog catalog, Call call) throws SQLException {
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
                    String logical = placer.logicalTable(actual.substring(actual.indexOf('.') + 1));
                    String table = placer.databaseName() + "." + logical;
                    row.set(0, new Cell(table, table));
                    if (row.size() == CHECKSUM_COLUMNS) {
                        boolean copy = placer.isReplicated(logical, catalog);
                        messages.merge(table, row, (sum, next) -> copy ? sum : add(sum, next));
                        continue;
                    }
                    messages.putIfAbsent(
                            row.stream().map(MaintenanceReport::text).toList().toString(), row);
                }
            }
            MemoryRows merged = Objects.requireNonNull(report).with(List.copyOf(messages.values()));
            return new CombinedOutcome(merged, all.count(), null, List.of());
        }
    }

    /** A table's checksum is the sum of those of its rows, in 32 bits. */
    private static List<Cell> add(List<Cell> sum, List<Cell> next) {
        if (sum.get(1).value() == null || next.get(1).value() == null) {
            return sum.get(1).value() == null ? sum : next;
        }
        long total = (Long.parseLong(text(sum.get(1))) + Long.parseLong(text(next.get(1)))) & 0xFFFF_FFFFL;
        String digits = Long.toString(total);
        // A protocol's tap keeps a cell as the server sent it.
        Object like = sum.get(1).value();
        sum.set(
                1,
                new Cell(
                        like instanceof Number
                                ? total
                                : like instanceof byte[] ? digits.getBytes(StandardCharsets.UTF_8) : digits,
                        digits));
        return sum;
    }

    static String text(Cell cell) {
        return cell.value() instanceof byte[] bytes
                ? new String(bytes, StandardCharsets.UTF_8)
                : String.valueOf(cell.value());
    }
}
