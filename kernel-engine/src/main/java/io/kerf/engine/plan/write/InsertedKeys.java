package io.kerf.engine.plan.write;

import io.kerf.api.run.Operand;
import io.kerf.api.sql.Expr;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.plan.Run;
import io.kerf.engine.write.GivenValues;
import io.kerf.engine.write.UniqueColumn;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What the rows of an INSERT give to the columns that Kerf keeps unique. */
record InsertedKeys(List<Given> values, GeneratedKeys generated) {

    record Given(UniqueColumn column, int row, Operand value) {}

    /** Null if Kerf makes every such value itself. */
    static @Nullable InsertedKeys of(
            Bound bound, InsertedRows inserted, GeneratedKeys generated, List<UniqueColumn> columns) {
        List<Given> values = new ArrayList<>();
        List<List<Expr>> rows = Objects.requireNonNull(inserted.rows());
        for (UniqueColumn column : columns) {
            int position = inserted.position(column.column().name());
            for (int row = 0; row < rows.size(); row++) {
                Expr value = InsertedRows.value(rows.get(row), position);
                if (value != null) {
                    values.add(new Given(column, row, bound.operand(value).orElse(run -> Operand.UNKNOWN)));
                }
            }
        }
        return values.isEmpty() ? null : new InsertedKeys(values, generated);
    }

    /** Null if this run gives none. Ask after the other values have been generated. */
    @Nullable
    GivenValues given(Run run) throws SQLException {
        GivenValues given = new GivenValues();
        addTo(given, run);
        return given.isEmpty() ? null : given;
    }

    void addTo(GivenValues given, Run run) throws SQLException {
        for (Given one : values) {
            if (!generated.isMade(one.column().column().name(), one.row(), run)) {
                given.add(one.column(), one.value().value(run));
            }
        }
    }
}
