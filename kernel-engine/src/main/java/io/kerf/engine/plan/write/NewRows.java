package io.kerf.engine.plan.write;

import io.kerf.api.error.KerfException;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.restate.Spliced;
import io.kerf.engine.write.Defaults;
import io.kerf.engine.write.Form;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** The new rows of an upsert that runs row by row, and where its clauses use their values. */
record NewRows(Draft draft, Dml.Insert insert, Scan table, InsertedRows inserted, Defaults defaults) {
    /**
     * A column's value in each new row. Without a position, they all have its default.
     *
     * @param form what converts it, around {@link Form#HOLE}
     */
    record NewValue(ColumnSchema column, int position, String fallback, String form) {
        NewValue as(String other) {
            return new NewValue(column, position, fallback, other);
        }

        /** Whether it is only assigned to its own column, which converts it. */
        boolean isBare() {
            return form.equals(Form.HOLE);
        }
    }

    /** A part of the statement, with the new values that go into its gaps. */
    record Clause(Spliced text, List<NewValue> gaps) {}

    List<List<Expr>> rows() {
        return Objects.requireNonNull(inserted.rows());
    }

    /** As the table spells them. */
    List<String> columns() {
        return inserted.columns().stream()
                .limit(insert.columnList() == null ? rows().get(0).size() : Integer.MAX_VALUE)
                .map(name -> table.schema()
                        .orElseThrow()
                        .column(name)
                        .map(ColumnSchema::name)
                        .orElse(name))
                .toList();
    }

    /** Empty if only an insertion tells it. */
    Optional<NewValue> of(String name) throws SQLException {
        ColumnSchema column = table.schema().orElseThrow().column(name).orElse(null);
        if (column == null || column.defaultValue() == ColumnSchema.Default.COMPUTED) {
            throw refused("only the database can tell the new value of " + name);
        }
        int position = inserted.position(name);
        boolean made = column.defaultValue() == ColumnSchema.Default.COUNTER || table.generates(name);
        String fallback = made ? null : defaults.sql(draft.bound(), table, column);
        return made && position < 0
                ? Optional.empty()
                : Optional.of(new NewValue(
                        column,
                        position,
                        Objects.requireNonNullElse(fallback, "NULL"),
                        StoredValue.of(column, draft.bound().dialect())));
    }

    NewValue required(String name) throws SQLException {
        return of(name).orElseThrow(() -> refused("it assigns the value that " + name + " would be given"));
    }

    /** Empty if a row cannot meet another by it. */
    Optional<List<NewValue>> key(IndexSchema index) throws SQLException {
        List<NewValue> key = new ArrayList<>();
        for (String name : Conflicts.wholeColumns(draft, index, table)) {
            of(name).ifPresent(key::add);
            for (List<Expr> row : rows()) {
                Expr value = InsertedRows.value(row, inserted.position(name));
                if (value != null
                        && !InsertedCells.isBare(value)
                        && Needs.of(draft.bound(), value).random()) {
                    throw refused("the value of " + name + " would be computed twice");
                }
            }
        }
        return key.size() == index.columns().size() ? Optional.of(key) : Optional.empty();
    }

    Clause clause(Node part) throws SQLException {
        Map<Span, NewValue> gaps = new TreeMap<>(Comparator.comparingInt(Span::start));
        for (Node node : part.descendants()) {
            Node named = node instanceof Expr.Call call && call.arguments().size() == 1
                    ? call.arguments().get(0)
                    : node;
            if (named instanceof Expr.Column column
                    && KeyChanges.isNewValue((Expr) node, column.name().name(), insert)) {
                gaps.put(node.span(), gap(column.name().name(), node, part));
            }
        }
        return new Clause(
                Spliced.of(draft.logicalEdits(), part.span(), List.copyOf(gaps.keySet())), List.copyOf(gaps.values()));
    }

    private NewValue gap(String name, Node use, Node part) throws SQLException {
        NewValue value = required(name);
        Dialect dialect = draft.bound().dialect();
        Expr assigned = part instanceof Dml.Assignment assignment
                        && assignment.columns().size() == 1
                        && assignment.columns().get(0).name().name().equalsIgnoreCase(name)
                ? assignment.value()
                : null;
        if (dialect == Dialect.MYSQL && assigned != null && assigned.span().equals(use.span())) {
            return value.as(Form.HOLE);
        }
        if (!StoredValue.isExact(value.column(), dialect) && (assigned == null || !passesOn(assigned, use))) {
            throw refused("it computes with the new value of " + name + ", which only an insertion converts");
        }
        return value.as(
                StoredValue.collated(value.column(), draft.bound().lexed().syntax()));
    }

    /** Whether the expression only chooses between this part and others. */
    private static boolean passesOn(Expr whole, Node part) {
        return whole.span().equals(part.span())
                || (whole instanceof Expr.Call call
                        && call.function().matches("IF|IFNULL|COALESCE")
                        && call.arguments().stream()
                                .skip(call.function().equals("IF") ? 1 : 0)
                                .anyMatch(argument -> passesOn(argument, part)));
    }

    /** A value is computed for its row's trial, and again for each use in the UPDATE, which has the old row's columns. */
    void refuseRepeats(List<NewValue> gaps) throws SQLException {
        Set<Integer> used = new HashSet<>();
        for (NewValue gap : gaps) {
            boolean again = !used.add(gap.position());
            for (List<Expr> row : rows()) {
                Expr value = InsertedRows.value(row, gap.position());
                if (value == null || InsertedCells.isBare(value)) {
                    continue;
                }
                Needs needs = Needs.of(draft.bound(), value);
                if (!needs.columns().isEmpty()) {
                    throw refused("the value of " + gap.column().name() + " refers to a column");
                }
                if ((again && needs.random()) || (needs.oneDatabase() && callsStoredCode(value))) {
                    throw refused("the value of " + gap.column().name() + " would be computed twice");
                }
            }
        }
    }

    private boolean callsStoredCode(Expr value) throws SQLException {
        for (Node node : value.descendants()) {
            if (node instanceof Expr.Call call && draft.bound().function(call).stored()) {
                return true;
            }
        }
        return false;
    }

    KerfException refused(String reason) {
        return KerfException.refused(draft.describe() + " across shards", reason);
    }
}
