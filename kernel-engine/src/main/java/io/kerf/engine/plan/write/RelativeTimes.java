package io.kerf.engine.plan.write;

import io.kerf.api.run.Operand;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.PlanWrapper;
import io.kerf.engine.plan.Run;
import io.kerf.engine.unit.BatchEntry;
import io.kerf.engine.unit.Outcome;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** PostgreSQL reads the string 'now' as a time, which each copy of a replicated table would take from its own clock. */
record RelativeTimes(Plan plan, List<Guard> guards) implements PlanWrapper {
    private static final Pattern RELATIVE = Pattern.compile("(?i)\\b(now|today|tomorrow|yesterday)\\b");
    private static final Pattern TEMPORAL = Pattern.compile("(?i)(date|time|tsrange|tstzrange).*");

    /** The plan as it is, unless the statement may read a string as a time. */
    static Plan around(Plan plan, Bound bound, Dml dml, Scan table) {
        if (bound.dialect() != Dialect.POSTGRESQL || !table.replicated()) {
            return plan;
        }
        List<Expr> times = new ArrayList<>();
        for (Expr.Cast cast : bound.all(Expr.Cast.class)) {
            if (TEMPORAL.matcher(cast.type().name()).matches()) {
                times.add(cast.value());
            }
        }
        for (ColumnSchema column : table.schema().orElseThrow().columns()) {
            if (TEMPORAL.matcher(column.type()).matches()) {
                times.addAll(given(bound, dml, table, column.name()));
            }
        }
        List<Guard> guards = new ArrayList<>();
        for (Expr time : times) {
            for (Node node : time.descendants()) {
                if (node instanceof Expr.Literal || node instanceof Expr.Parameter) {
                    bound.operand((Expr) node).ifPresent(value -> guards.add(guard(value, table)));
                }
            }
        }
        return guards.isEmpty() ? plan : new RelativeTimes(plan, guards);
    }

    private static List<Expr> given(Bound bound, Dml dml, Scan table, String column) {
        List<Expr> values = new ArrayList<>();
        Clauses.assignments(bound, dml, table, column).forEach(assignment -> values.add(assignment.value()));
        if (dml instanceof Dml.Insert insert) {
            InsertedRows inserted = InsertedRows.of(insert, table);
            for (List<Expr> row : Objects.requireNonNullElse(inserted.rows(), List.<List<Expr>>of())) {
                Optional.ofNullable(InsertedRows.value(row, inserted.position(column)))
                        .ifPresent(values::add);
            }
        }
        return values;
    }

    private static Guard guard(Operand value, Scan table) {
        return new Guard(
                run -> !(value.value(run) instanceof String text
                        && RELATIVE.matcher(text).find()),
                "a time such as 'now' or 'today' in a write to " + table.table(),
                "each copy would read its own clock. Use now() or CURRENT_DATE");
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        Guard.checkAll(guards, run);
        return plan.run(run);
    }

    @Override
    public @Nullable BatchEntry entry(Run run) throws SQLException {
        Guard.checkAll(guards, run);
        return plan.entry(run);
    }
}
