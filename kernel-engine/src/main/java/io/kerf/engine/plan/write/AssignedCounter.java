package io.kerf.engine.plan.write;

import io.kerf.api.error.KerfException;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.PlanWrapper;
import io.kerf.engine.plan.Run;
import io.kerf.engine.unit.BatchEntry;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.write.CountedColumn;
import io.kerf.engine.write.Counter;
import io.kerf.engine.write.Defaults;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An UPDATE or an upsert that assigns to a column which Kerf counts for. The counter has to pass the new values.
 *
 * @param value null if only the database can tell
 */
record AssignedCounter(Plan plan, Counter counter, @Nullable Operand value) implements PlanWrapper {
    /** The plan as it is, for any other statement. */
    static Plan around(Plan plan, Bound bound, Dml dml, Defaults defaults) throws SQLException {
        Plan outer = plan;
        for (Scan table : bound.scans()) {
            for (ColumnSchema column : table.written()
                    ? table.schema().map(TableSchema::columns).orElse(List.of())
                    : List.<ColumnSchema>of()) {
                for (Dml.Assignment assignment : Clauses.assignments(bound, dml, table, column.name())) {
                    Expr value = assignment.value();
                    boolean seen = KeyChanges.keeps(bound, value, table, column.name())
                            || (dml instanceof Dml.Insert insert
                                    && KeyChanges.isNewValue(value, column.name(), insert));
                    Counter counter = seen ? null : defaults.counter(bound, table, column);
                    if (counter != null
                            && value.descendants().stream()
                                    .anyMatch(node -> node instanceof Expr part && InsertedRows.isDefault(part))) {
                        throw KerfException.refused(
                                "setting " + table.table() + "." + column.name() + " to DEFAULT",
                                "each shard would count by itself. Give the value");
                    }
                    outer = counter == null
                            ? outer
                            : new AssignedCounter(
                                    outer, counter, bound.operand(value).orElse(null));
                }
            }
        }
        return outer;
    }

    /** The number that a counted column makes of a value. */
    static long whole(Object value, Counter counter) throws KerfException {
        if (value instanceof Long || value instanceof Integer) {
            return ((Number) value).longValue();
        }
        String text = value.toString().strip();
        if (!text.matches("[-+]?[0-9]{1,40}(\\.[0-9]{0,40})?([eE][-+]?[0-9]{1,2})?")) {
            throw unreadable(counter);
        }
        return CountedColumn.whole(new BigDecimal(text));
    }

    static KerfException unreadable(Counter counter) {
        return KerfException.refused(
                "this value for " + counter.column().column().name(),
                "Kerf counts for that column on all shards, and must be able to read it. Give a whole number, or leave it out");
    }

    private void pass(Operand operand, Run run) throws SQLException {
        Object given = operand.value(run);
        if (given != null) {
            counter.pass(whole(given, counter), true, run.call());
        }
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        if (value != null) {
            pass(value, run);
            return plan.run(run);
        }
        return run.executor().atomically(run.call(), () -> {
            Outcome outcome = plan.run(run);
            counter.catchUp(run.call());
            return outcome;
        });
    }

    @Override
    public @Nullable BatchEntry entry(Run run) throws SQLException {
        if (value == null) {
            return null;
        }
        pass(value, run);
        return plan.entry(run);
    }

    /** It comes after {@link #entry}. */
    @Override
    public @Nullable Attempt attempt(Run run) throws SQLException {
        return value == null ? null : plan.attempt(run);
    }
}
