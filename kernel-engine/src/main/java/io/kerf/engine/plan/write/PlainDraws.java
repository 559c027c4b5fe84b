package io.kerf.engine.plan.write;

import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Statement;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.execute.SequenceUse;
import io.kerf.engine.execute.state.Drawing;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.PlanWrapper;
import io.kerf.engine.plan.Run;
import io.kerf.engine.source.Draws;
import io.kerf.engine.unit.BatchEntry;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.write.LastValues;
import io.kerf.engine.write.PlainSequences;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A statement that may draw from a database's own sequence. That is noted, in case the client asks for the value.
 *
 * @param seen whether Kerf has parsed it
 * @param lost the questions that have no known answer after it
 */
record PlainDraws(Plan plan, Drawing drawing, boolean seen, Set<String> lost) implements PlanWrapper {

    /** The plan as it is, for any other statement. */
    static Plan around(Plan plan, Bound bound, PlainSequences sequences) throws SQLException {
        Drawing drawing = find(bound, sequences);
        Set<String> lost = Set.of();
        if (bound.syntax() instanceof Statement.Unparsed unparsed) {
            List<String> words =
                    unparsed.words().stream().map(word -> word.name()).toList();
            lost = String.join(" ", words).matches("(?i).*DISCARD SEQUENCES.*") ? Set.of(Draws.ANY) : lost;
        } else if (bound.all(Expr.Call.class).stream()
                .anyMatch(call -> call.function().equals("SETVAL"))) {
            // PostgreSQL's lastval follows it, if it is about the same sequence.
            lost = bound.dialect() == Dialect.POSTGRESQL ? Set.of(Draws.LAST) : lost;
        }
        return drawing.possible().isEmpty()
                ? plan
                : new PlainDraws(plan, drawing, !(bound.syntax() instanceof Statement.Unparsed), lost);
    }

    static Drawing find(Bound bound, PlainSequences sequences) throws SQLException {
        Set<String> possible = new HashSet<>();
        Set<String> certain = new HashSet<>();
        Set<String> asked = new HashSet<>();
        if (bound.syntax() instanceof Statement.Unparsed) {
            possible.add(Draws.ANY);
        }
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            FunctionTraits traits = bound.function(call);
            if (traits.dependence() == FunctionTraits.Dependence.WRITES
                    && (traits.stored()
                            || (bound.dialect() == Dialect.H2
                                    && !call.function().matches("NEXTVAL|SET")))) {
                possible.add(Draws.ANY);
            }
        }
        for (SequenceMention mention : SequenceMention.all(bound)) {
            String question = mention.question(bound);
            if (mention.asks()) {
                asked.add(question);
            } else {
                possible.add(question);
                if (mention.function().equals("NEXTVAL") && isAlwaysEvaluated(bound, mention.expr())) {
                    certain.add(question);
                }
            }
        }
        for (Scan scan : bound.scans()) {
            if (scan.written() && scan.placement().nodes().size() == 1) {
                addDefaults(bound, scan, sequences, possible, certain);
            } else if (scan.mayBeView() && scan.writesWhenRead(bound.catalog())) {
                possible.add(Draws.ANY);
            }
        }
        certain.remove(Draws.ANY);
        if (bound.dialect() == Dialect.POSTGRESQL) {
            for (Set<String> some : List.of(possible, certain)) {
                if (!some.isEmpty()) {
                    some.add(Draws.LAST);
                }
            }
        }
        return new Drawing(Set.copyOf(possible), Set.copyOf(certain), Set.copyOf(asked));
    }

    private static boolean isAlwaysEvaluated(Bound bound, Expr call) {
        if (bound.syntax() instanceof Dml.Insert insert) {
            return bound.scans().stream()
                            .allMatch(scan -> scan.placement().nodes().size() == 1)
                    && bound.all(Expr.Row.class).stream()
                            .anyMatch(row -> row.values().contains(call)
                                    && insert.source() != null
                                    && insert.source().children().contains(row));
        }
        return bound.syntax() instanceof Query query
                && query.limit() == null
                && query.body() instanceof Select select
                && select.from().isEmpty()
                && select.where() == null
                && select.having() == null
                && select.items().stream().anyMatch(item -> item.expr().equals(call));
    }

    private static void addDefaults(
            Bound bound, Scan table, PlainSequences sequences, Set<String> possible, Set<String> certain)
            throws SQLException {
        boolean alone = bound.all(Dml.class).size() == 1;
        Dml.Insert insert = alone && bound.syntax() instanceof Dml.Insert own ? own : null;
        boolean assigns = bound.all(Dml.Assignment.class).stream()
                .flatMap(assignment -> assignment.descendants().stream())
                .anyMatch(node -> node instanceof Expr value && InsertedRows.isDefault(value));
        if (alone && !assigns && (bound.syntax() instanceof Dml.Update || bound.syntax() instanceof Dml.Delete)) {
            return;
        }
        // A temporary table's defaults cannot be read.
        if (table.schema().isEmpty()
                || (table.mayBeView()
                        && bound.catalog()
                                .viewDefinition(
                                        table.schemaName(),
                                        table.placement().nodes().get(0))
                                .isPresent())) {
            possible.add(Draws.ANY);
        }
        InsertedRows given = insert == null ? null : InsertedRows.of(insert, table);
        List<List<Expr>> rows = given == null ? null : given.rows();
        for (ColumnSchema column : table.schema().map(TableSchema::columns).orElse(List.of())) {
            int position = given == null ? -1 : given.position(column.name());
            boolean omitted = rows != null && rows.stream().anyMatch(row -> InsertedRows.value(row, position) == null);
            String question = omitted || rows == null || assigns ? sequences.ofDefault(bound, table, column) : "";
            if (!question.isEmpty()) {
                possible.add(question);
                if (omitted && insert != null && insert.verb() == Dml.Insert.Verb.INSERT) {
                    certain.add(question);
                }
            }
        }
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        SequenceUse use = run.executor().sequences();
        if (lost.isEmpty()) {
            return use.run(drawing, seen, () -> plan.run(run));
        }
        try {
            return use.run(drawing, seen, () -> plan.run(run));
        } finally {
            // A failure undoes neither.
            if (lost.contains(Draws.ANY)) {
                LastValues.forget(run.call());
            }
            use.draws().assume(lost, Draws.UNKNOWN);
        }
    }

    @Override
    public @Nullable BatchEntry entry(Run run) throws SQLException {
        if (!lost.isEmpty() || !drawing.asked().isEmpty()) {
            return null;
        }
        run.executor().sequences().queue(drawing);
        return plan.entry(run);
    }
}
