package io.kerf.engine.plan.write;

import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.restate.Restatement;
import io.kerf.engine.write.Counter;
import io.kerf.engine.write.Defaults;
import io.kerf.engine.write.RowKey;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Spells out {@code SET column = DEFAULT} where Kerf has to know the value: to place the row, to count, or for all copies. */
final class AssignedDefaults extends Restatement {
    private final List<String> values;

    private AssignedDefaults(Draft draft, Map<Span, String> values) throws SQLException {
        super(draft, List.copyOf(values.keySet()), "put the column's default in the place of DEFAULT");
        this.values = List.copyOf(values.values());
    }

    /** Null for any other statement. */
    static @Nullable Plan of(Draft draft, Defaults defaults) throws SQLException {
        Bound bound = draft.bound();
        if (!(bound.syntax() instanceof Dml dml)
                || Clauses.assignments(dml).stream()
                        .noneMatch(assignment -> InsertedRows.isDefault(assignment.value()))) {
            return null;
        }
        Map<Span, String> values = new TreeMap<>(Comparator.comparingInt(Span::start));
        for (Scan table : bound.scans()) {
            for (ColumnSchema column :
                    table.written() && table.placement().nodes().size() > 1
                            ? table.schema().map(TableSchema::columns).orElse(List.of())
                            : List.<ColumnSchema>of()) {
                for (Dml.Assignment assignment : Clauses.assignments(bound, dml, table, column.name())) {
                    String sql =
                            InsertedRows.isDefault(assignment.value()) ? sql(bound, table, column, defaults) : null;
                    if (sql != null) {
                        values.put(assignment.value().span(), sql);
                    }
                }
            }
        }
        return values.isEmpty() ? null : new AssignedDefaults(draft, values);
    }

    /** Null to leave it as it is. */
    private static @Nullable String sql(Bound bound, Scan table, ColumnSchema column, Defaults defaults)
            throws SQLException {
        Counter counter = defaults.counter(bound, table, column);
        if (counter != null && bound.dialect() == Dialect.MYSQL) {
            // It counts only in an INSERT.
            return "0";
        }
        if (counter != null) {
            return bound.dialect() == Dialect.H2 || counter.column().always()
                    ? null
                    : "nextval(pg_get_serial_sequence(%s, %s))"
                            .formatted(
                                    bound.lexed()
                                            .syntax()
                                            .literal(bound.text(table.name().span())),
                                    bound.lexed().syntax().literal(column.name()));
        }
        boolean needed =
                switch (column.defaultValue()) {
                    case COMPUTED, COUNTER -> false;
                    default ->
                        table.replicated()
                                ? column.defaultValue() == ColumnSchema.Default.VOLATILE
                                : RowKey.placing(table).contains(column);
                };
        return needed ? Objects.requireNonNullElse(defaults.sql(bound, table, column), "NULL") : null;
    }

    @Override
    protected List<String> fill(Run run, boolean real) {
        return values;
    }
}
