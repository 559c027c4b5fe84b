package io.kerf.engine.plan.block;

import io.kerf.api.merge.Rows;
import io.kerf.engine.plan.restate.HeldRows;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.unit.Outcome;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** The rows that a statement has given. {@code nulls} has a NULL of each column's type. */
record Selected(List<String> names, List<Value> nulls, List<List<Value>> rows) {
    static Selected of(Value value) {
        return new Selected(List.of(""), List.of(new Value(null, value.type())), List.of(List.of(value)));
    }

    static Selected of(Outcome outcome, Values values) throws SQLException {
        Rows result = Objects.requireNonNull(outcome.rows());
        List<String> names = new ArrayList<>();
        List<Value> nulls = new ArrayList<>();
        for (int i = 1; i <= result.width(); i++) {
            names.add(result.metaData().getColumnLabel(i));
            nulls.add(new Value(null, values.type(result.metaData(), i)));
        }
        HeldRows held = new HeldRows("a query in stored code");
        List<List<Value>> rows = new ArrayList<>();
        while (result.next()) {
            List<Value> row = new ArrayList<>();
            for (Value column : nulls) {
                String text = values.text(result, row.size() + 1, column.type());
                held.value(String.valueOf(text));
                row.add(new Value(text, column.type()));
            }
            held.row();
            rows.add(row);
        }
        return new Selected(names, nulls, rows);
    }

    /** Runs a query that is a part of the client's, with its parameters. */
    static Selected of(Phrase query, Walk.Reader<Selected> reader) throws SQLException {
        return query.restated((plan, inner) -> inner.consulting(() -> {
            try (Outcome outcome = plan.run(inner)) {
                return reader.read(outcome);
            }
        }));
    }

    /** NULLs where it has no such row. */
    List<Value> row(int index) {
        return index < rows.size() ? rows.get(index) : nulls;
    }
}
