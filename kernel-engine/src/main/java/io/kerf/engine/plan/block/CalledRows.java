package io.kerf.engine.plan.block;

import io.kerf.api.merge.Rows;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.routine.Writer;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One run of a {@link ListStage}. Its table has the items without calls, a constant, the inputs, and the results. */
final class CalledRows implements Stage.Started {
    private static final Value NULL = new Value(null, "");

    private final ListStage stage;
    private final Run run;
    private final Values values;
    private final Notices notices;
    private final Selected selected;
    private final int own;
    private final int firstResult;
    private final List<String> types = new ArrayList<>();
    private final Map<Integer, Stage.Started> subqueries = new HashMap<>();
    private final Map<Integer, Callee.Invocation> invocations = new HashMap<>();
    private final List<List<Value>> table = new ArrayList<>();
    private boolean called;

    CalledRows(ListStage stage, Run run, Values values, Notices notices) throws SQLException {
        this.stage = stage;
        this.run = run;
        this.values = values;
        this.notices = notices;
        ListStage.Layout layout = stage.layout();
        this.selected = Selected.of(new Phrase(run).add(stage.rows()), outcome -> {
            Rows result = Objects.requireNonNull(outcome.rows());
            for (int i = 1; i <= result.width() - layout.width() + 1 + layout.inputs(); i++) {
                types.add(values.declared(result.metaData(), i));
            }
            Selected all = Selected.of(outcome, values);
            // MySQL's drivers tell them only once.
            SQLWarning warnings = outcome.warnings();
            for (ListStage.Action action : stage.actions()) {
                if (action instanceof ListStage.Invoke invoke && invoke.late().isEmpty()) {
                    invoke.callee().checkArguments(warnings, false, run);
                }
            }
            notices.add(warnings);
            return all;
        });
        this.firstResult = types.size();
        this.own = firstResult - layout.inputs() - 1;
        for (int i = firstResult - layout.collations(); i < firstResult; i++) {
            String collation = selected.row(0).get(i + layout.collations()).text();
            types.set(i, MySqlRows.collated(types.get(i), collation));
        }
        for (ListStage.Action action : stage.actions()) {
            int at = types.size() - firstResult;
            if (action instanceof ListStage.Invoke invoke) {
                types.add(invoke.routine().columns().get(0).type());
                List<Value> given = invoke.late().isEmpty()
                        ? selected.nulls().subList(own + invoke.from(), own + invoke.to())
                        : compute(invoke.late(), "CASE WHEN false THEN %s END", List.of(), null)
                                .nulls();
                invocations.put(at, Callee.apart(run, () -> invoke.callee().prepare(given, run, notices)));
            } else {
                types.add("int");
                subqueries.put(at, ((ListStage.Subquery) action).stage().select(run, values, notices));
            }
        }
    }

    @Override
    public void call() throws SQLException {
        for (List<Value> given : called ? List.<List<Value>>of() : selected.rows()) {
            List<Value> row = new ArrayList<>(given.subList(0, firstResult));
            row.addAll(Collections.nCopies(stage.actions().size(), NULL));
            List<List<Value>> returned = List.of();
            for (int i = 0; i < stage.actions().size(); i++) {
                ListStage.Action action = stage.actions().get(i);
                if (!holds(action, row)) {
                    continue;
                }
                if (action instanceof ListStage.Invoke invoke) {
                    List<Value> arguments = invoke.late().isEmpty()
                            ? given.subList(own + invoke.from(), own + invoke.to())
                            : compute(invoke.late(), "%s", List.of(row), invoke.callee())
                                    .row(0);
                    Callee.Invocation invocation = Objects.requireNonNull(invocations.get(i));
                    returned = Callee.apart(run, () -> invocation.call(arguments));
                    row.set(
                            firstResult + i,
                            returned.isEmpty() ? NULL : returned.get(0).get(0));
                } else {
                    Objects.requireNonNull(subqueries.get(i)).call();
                }
            }
            table.addAll(stage.alias() == null ? List.of(row) : returned);
        }
        called = true;
    }

    private boolean holds(ListStage.Action action, List<Value> row) throws SQLException {
        Formula guard = action.guard();
        String verdict = guard == null
                ? Guard.YES
                : compute(List.of(guard), "%s", List.of(row), null)
                        .row(0)
                        .get(0)
                        .text();
        if (Guard.UNKNOWN.equals(verdict)) {
            if (action instanceof ListStage.Invoke invoke && invoke.routine().harmless()) {
                return true;
            }
            throw Obstacle.met("a NULL or a constant beside it, where one database's plan decides if it is called");
        }
        return Guard.YES.equals(verdict);
    }

    /** Only the warnings of a callee's arguments count: all else is computed again in the end. */
    private Selected compute(List<Formula> formulas, String form, List<List<Value>> rows, @Nullable Callee callee)
            throws SQLException {
        String[] around = form.split("%s", -1);
        Phrase query = new Phrase(run);
        for (Formula formula : formulas) {
            formula.addTo(query.add((query.length() == 0 ? "SELECT " : ", ") + around[0]), this::fill)
                    .add(around[1]);
        }
        // A client's sql_select_limit must not hide the row.
        return Selected.of(query.add(" FROM " + values.table(types, rows) + " LIMIT 1"), outcome -> {
            Selected computed = Selected.of(outcome, values);
            if (callee != null) {
                SQLWarning warnings = outcome.warnings();
                callee.checkArguments(warnings, true, run);
                notices.add(warnings);
            }
            return computed;
        });
    }

    private void fill(int hole, Phrase into) throws SQLException {
        Stage.Started subquery = subqueries.get(~hole);
        int column = hole < 0 ? firstResult + ~hole : own + 1 + hole;
        if (subquery == null) {
            String value = values.column(column, types.get(column));
            into.add(
                    hole < 0 && ((ListStage.Invoke) stage.actions().get(~hole)).widened()
                            ? "COALESCE(" + value + ")"
                            : value);
        } else {
            subquery.answer(into.add("(")).add(")");
        }
    }

    @Override
    public Phrase answer(Phrase into) throws SQLException {
        if (stage.alias() != null) {
            return returned(stage.alias(), into);
        }
        Dialect dialect = run.call().text().syntax().dialect();
        long named = stage.items().stream()
                .filter(item -> item.formula() == null && !item.star())
                .count();
        String before = stage.distinct() ? "SELECT DISTINCT " : "SELECT ";
        int column = 0;
        for (ListStage.Item item : stage.items()) {
            for (long n = item.star() ? own - named : 1; n > 0; n--) {
                into.add(before);
                before = ", ";
                if (item.formula() != null) {
                    item.formula().addTo(into, this::fill);
                } else {
                    into.add(values.column(column, types.get(column)));
                    into.add(
                            item.label() == null
                                    ? " AS " + dialect.quote(selected.names().get(column))
                                    : "");
                    column++;
                }
                if (item.label() != null) {
                    into.add(item.label());
                }
            }
        }
        return stage.tail().addTo(into.add(" FROM " + values.table(types, table) + " "), this::fill);
    }

    /** The rows of a function in FROM. */
    private Phrase returned(String alias, Phrase into) throws SQLException {
        List<Writer.Parameter> columns = ((ListStage.Invoke)
                        stage.actions().get(stage.actions().size() - 1))
                .routine()
                .columns();
        List<String> declared = columns.stream().map(Writer.Parameter::type).toList();
        for (int i = 0; i < columns.size(); i++) {
            String name = columns.get(i).name();
            String label = !name.isEmpty() ? name : columns.size() == 1 ? alias : "column" + (i + 1);
            into.add((i == 0 ? "SELECT " : ", ") + values.column(i, declared.get(i)) + " AS "
                    + Dialect.POSTGRESQL.quote(label));
        }
        return into.add(" FROM " + values.table(declared, table));
    }
}
