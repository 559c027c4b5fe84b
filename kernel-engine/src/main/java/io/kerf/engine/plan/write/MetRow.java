package io.kerf.engine.plan.write;

import io.kerf.api.merge.Rows;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Expr;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Run;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Finds the row that the last one of a MySQL upsert has met, as the server does: by the first unique key that is taken. */
final class MetRow {
    private record Key(List<String> columns, List<Operand> values) {}

    private final List<Key> keys = new ArrayList<>();
    private final ReportedKeys report;

    MetRow(Bound bound, InsertedRows inserted, Scan table, GeneratedKeys generated) {
        report = generated.report();
        List<List<Expr>> rows = Objects.requireNonNull(inserted.rows());
        int last = rows.size() - 1;
        for (IndexSchema index : table.schema().map(TableSchema::indexes).orElse(List.of())) {
            List<Operand> values = new ArrayList<>();
            for (String column : index.unique() ? index.columns() : List.<String>of()) {
                Operand filled = generated.operand(column, last);
                Expr value = InsertedRows.value(rows.get(last), inserted.position(column));
                if (filled != null) {
                    values.add(filled);
                } else if (value != null && InsertedCells.isBare(value)) {
                    bound.operand(value).ifPresent(values::add);
                }
            }
            if (!values.isEmpty() && values.size() == index.columns().size()) {
                keys.add(index.primary() ? 0 : keys.size(), new Key(index.columns(), values));
            }
        }
    }

    /** Its AUTO_INCREMENT value; null if no key whose values are known leads to it. */
    @Nullable
    Rows counted(Run run) throws SQLException {
        for (Key key : keys) {
            Rows found = report.stored(key.columns(), key.values().toArray(Operand[]::new), run);
            if (found != null) {
                return found;
            }
        }
        return null;
    }
}
