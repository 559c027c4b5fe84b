package io.kerf.engine.plan.write;

import io.kerf.api.run.Operand;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.Executor;
import io.kerf.engine.execute.MemoryRows;
import io.kerf.engine.execute.state.SessionUse;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.PlanWrapper;
import io.kerf.engine.plan.Run;
import io.kerf.engine.unit.BatchEntry;
import io.kerf.engine.unit.KeyRequest;
import io.kerf.engine.unit.Outcome;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A MySQL INSERT that may draw from an AUTO_INCREMENT column, after which the client has a new LAST_INSERT_ID(). The
 * server's answer carries an id at no cost, but also where the statement gave it, so Kerf works out which it was.
 *
 * @param given what each row gives for the column; null if only the server can tell whether it counted
 */
public record CountingInsert(Plan plan, @Nullable List<Operand> given, boolean upserts) implements PlanWrapper {
    private static final SessionUse ASK_THE_SERVER = new SessionUse(Set.of(SessionUse.Trait.LAST_INSERT_ID), Map.of());
    private static final Operand NOTHING = run -> null;

    /** The plan as it is, for any other statement. Where Kerf makes the key, {@link GeneratedKeys} reports it. */
    public static Plan around(Plan plan, Bound bound) throws SQLException {
        Scan table = bound.scans().stream().filter(Scan::written).findFirst().orElse(null);
        if (bound.dialect() != Dialect.MYSQL
                || !(bound.syntax() instanceof Dml.Insert insert)
                || table == null
                || table.placement().nodes().size() > 1) {
            return plan;
        }
        Optional<TableSchema> schema =
                table.schema().isPresent() || table.name().qualifier() != null
                        ? table.schema()
                        : bound.catalog().table(null, table.placement().nodes().get(0));
        if (schema.isEmpty()) {
            return new CountingInsert(plan, null, false);
        }
        ColumnSchema counter = schema.get().columns().stream()
                .filter(column -> column.defaultValue() == ColumnSchema.Default.COUNTER)
                .findFirst()
                .orElse(null);
        // A view's columns do not tell which of them counts.
        if (counter == null
                && bound.catalog()
                        .viewDefinition(
                                table.schemaName(), table.placement().nodes().get(0))
                        .isPresent()) {
            return new CountingInsert(plan, null, false);
        }
        if (counter == null || table.generates(counter.name())) {
            return plan;
        }
        return new CountingInsert(plan, given(bound, insert, table, schema.get(), counter), insert.upsert() != null);
    }

    private static @Nullable List<Operand> given(
            Bound bound, Dml.Insert insert, Scan table, TableSchema schema, ColumnSchema counter) {
        InsertedRows inserted = InsertedRows.of(insert, table);
        List<List<Expr>> rows = inserted.rows();
        int position = insert.columnList() == null && insert.set().isEmpty()
                ? schema.columns().stream()
                        .filter(ColumnSchema::visible)
                        .toList()
                        .indexOf(counter)
                : inserted.position(counter.name());
        boolean mixed = insert.upsert() != null || (insert.ignore() && position >= 0);
        if (!insert.returning().isEmpty() || (mixed && (rows == null || rows.size() > 1))) {
            return null;
        }
        if (position < 0) {
            return List.of(NOTHING);
        }
        if (rows == null) {
            return null;
        }
        List<Operand> given = new ArrayList<>();
        for (List<Expr> row : rows) {
            Expr value = InsertedRows.value(row, position);
            Operand operand = value == null ? NOTHING : bound.operand(value).orElse(null);
            if (operand == null) {
                return null;
            }
            given.add(operand);
        }
        return given;
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        Executor executor = run.executor();
        Call call = run.call();
        if (given == null) {
            return executor.using(ASK_THE_SERVER, call, () -> plan.run(run));
        }
        if (!counts(given, run)) {
            return plan.run(run);
        }
        KeyRequest asked = call.keys();
        call.keys(asked == null ? KeyRequest.DEFAULT : asked);
        try {
            Outcome outcome = plan.run(run);
            // An upsert that updates reports the id of the row that it met.
            if ((!upserts || outcome.count() == 1)
                    && outcome.keys() instanceof MemoryRows keys
                    && !keys.all().isEmpty()) {
                executor.lastInsertId(keys.all().get(0).get(0).value());
            }
            return outcome;
        } finally {
            call.keys(asked);
        }
    }

    private static boolean counts(List<Operand> given, Run run) throws SQLException {
        for (Operand operand : given) {
            if (InsertedRows.asksToCount(operand.value(run), Dialect.MYSQL)) {
                return true;
            }
        }
        return false;
    }

    @Override
    public @Nullable BatchEntry entry(Run run) throws SQLException {
        boolean counts = given == null || counts(given, run);
        // By itself the last entry tells its id.
        BatchEntry entry = counts && run.stock().isAtLastEntry() ? null : plan.entry(run);
        if (entry != null && counts) {
            run.executor().lastInsertId(null);
        }
        return entry;
    }
}
