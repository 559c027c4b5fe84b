package io.kerf.engine.plan.write;

import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.execute.Step;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.plan.restate.Spliced;
import io.kerf.engine.plan.write.NewRows.Clause;
import io.kerf.engine.plan.write.NewRows.NewValue;
import io.kerf.engine.rewrite.EditSet;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.write.ActualTable;
import io.kerf.engine.write.Defaults;
import io.kerf.engine.write.Form;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An upsert that no shard can do by itself: it may move a row, its rows may meet each other across shards, or it reads
 * other shards for each. Each row looks for the one that it meets, and then becomes an UPDATE or an INSERT.
 */
final class UpsertByRow implements Plan {
    private final Dialect dialect;
    private final boolean updates;
    private final Dml.Insert.Verb verb;
    private final Template with;
    private final Template table;
    private final Template head;
    private final Template tail;
    private final String ignore;
    /** A missing value stands for DEFAULT. */
    private final List<List<@Nullable Template>> rows = new ArrayList<>();

    private final List<List<NewValue>> keys = new ArrayList<>();
    private final List<Clause> assignments = new ArrayList<>();
    private final @Nullable Clause filter;

    /** MariaDB's RETURNING list, which its UPDATE does not take. */
    private final @Nullable Template returned;

    UpsertByRow(Draft draft, Dml.Insert insert, Scan scan, Defaults defaults) throws SQLException {
        Bound bound = draft.bound();
        dialect = bound.dialect();
        EditSet edits = draft.logicalEdits();
        NewRows values = new NewRows(draft, insert, scan, InsertedRows.of(insert, scan), defaults);
        Dml.Upsert upsert = insert.upsert();
        verb = insert.verb();
        boolean merges = verb == Dml.Insert.Verb.MERGE;
        updates = merges || !Clauses.assignments(insert).isEmpty();
        ChosenRowsPlan.refuseObstacles(draft, insert);
        returned = dialect == Dialect.MYSQL && !insert.returning().isEmpty()
                ? edits.compile(Clauses.list(insert.returning()))
                : null;
        for (ActualTable node : updates
                ? Defaults.existing(bound.catalog(), scan).stream().limit(1).toList()
                : List.<ActualTable>of()) {
            if (bound.catalog().withConnection(node.source(), node::triggersBeforeInsert)) {
                throw values.refused("a row that becomes an update would pass by the table's BEFORE INSERT trigger");
            }
        }
        for (List<Expr> row : values.rows()) {
            rows.add(row.stream()
                    .<@Nullable Template>map(
                            value -> InsertedRows.isDefault(value) ? null : edits.compile(value.span()))
                    .toList());
        }
        ignore = insert.ignore() ? "IGNORE " : "";
        with = edits.compile(Clauses.with(insert));
        table = edits.compile(insert.table().span());
        List<String> columns = values.columns();
        head = edits.compile(SqlText.of("INTO ")
                .copy(insert.table().span())
                .text(columns.stream().map(dialect::quote).collect(Collectors.joining(", ", " (", ") "))
                        + GeneratedKeys.overriding(bound, insert) + " VALUES "));
        tail = edits.compile((updates || upsert == null ? SqlText.EMPTY : SqlText.EMPTY.copy(upsert.span()))
                .append(
                        insert.returning().isEmpty()
                                ? SqlText.EMPTY
                                : SqlText.of(" RETURNING ").append(Clauses.list(insert.returning()))));
        for (IndexSchema index : updates ? Conflicts.arbiters(insert, scan) : List.<IndexSchema>of()) {
            values.key(index).ifPresent(keys::add);
        }
        for (String column : merges ? columns : List.<String>of()) {
            Spliced text = new Spliced(
                    List.of(edits.compile(SqlText.of(dialect.quote(column) + " =")), edits.compile(SqlText.EMPTY)));
            assignments.add(new Clause(text, List.of(values.required(column))));
        }
        for (Dml.Assignment assignment : Clauses.assignments(insert)) {
            assignments.add(values.clause(assignment));
        }
        Expr where = upsert == null ? null : upsert.where();
        filter = where == null ? null : values.clause(where);
        values.refuseRepeats(gaps());
    }

    private List<NewValue> gaps() {
        return Stream.concat(assignments.stream(), Stream.ofNullable(filter))
                .flatMap(clause -> clause.gaps().stream())
                .toList();
    }

    private Phrase value(NewValue value, int row, Run run) throws SQLException {
        List<@Nullable Template> given = rows.get(row);
        Template own = value.position() < 0 || value.position() >= given.size() ? null : given.get(value.position());
        String[] around = value.form().split(Form.HOLE, -1);
        Phrase sql = new Phrase(run).add(around[0]);
        return (own == null ? sql.add(value.fallback()) : sql.add(own)).add(around[1]);
    }

    private void add(Clause clause, int row, Phrase sql, Run run) throws SQLException {
        for (int i = 0; i < clause.text().pieces().size(); i++) {
            if (i > 0) {
                sql.add(" ").add(value(clause.gaps().get(i - 1), row, run)).add(" ");
            }
            sql.add(clause.text().pieces().get(i));
        }
    }

    private Phrase condition(List<NewValue> key, int row, Run run) throws SQLException {
        Phrase condition = new Phrase(run);
        for (NewValue value : key) {
            condition
                    .add((condition.length() == 0 ? " WHERE " : " AND ")
                            + dialect.quote(value.column().name()) + " = ")
                    .add(value(value, row, run));
        }
        return condition;
    }

    private Phrase lookUp(Phrase condition, Run run) throws SQLException {
        return new Phrase(run)
                .add(with)
                .add("SELECT * FROM ")
                .add(table)
                .add(condition)
                .add(" FOR UPDATE");
    }

    /** The values of the row that meets the condition; empty if there is none. */
    private List<String> find(Phrase condition, Run run) throws SQLException {
        return lookUp(condition, run).rows().stream()
                .flatMap(List::stream)
                .map(cell -> cell.value() instanceof byte[] bytes
                        ? Arrays.toString(bytes)
                        : cell.value() == null ? "" : "'" + Objects.requireNonNullElse(cell.text(), cell.value()))
                .toList();
    }

    private Phrase insertion(int row, Run run) throws SQLException {
        return new Phrase(run)
                .add(with)
                .add(verb == Dml.Insert.Verb.REPLACE ? "REPLACE " : "INSERT " + ignore)
                .add(into(row, run))
                .add(tail);
    }

    private Phrase into(int row, Run run) throws SQLException {
        Phrase sql = new Phrase(run).add(head).add("(");
        for (int i = 0; i < rows.get(row).size(); i++) {
            Template value = rows.get(row).get(i);
            sql.add(i == 0 ? "" : ", ")
                    .add(value == null ? new Phrase(run).add("DEFAULT") : new Phrase(run).add(value));
        }
        return sql.add(") ");
    }

    /** {@code written} has the rows that the statement has left so far, where it may not meet them again. */
    private Outcome write(int row, Set<List<String>> written, Run run) throws SQLException {
        Outcome outcome = null;
        Phrase condition = null;
        for (int key = 0; key < keys.size() && outcome == null; key++) {
            condition = condition(keys.get(key), row, run);
            List<String> met = find(condition, run);
            if (met.isEmpty()) {
                continue;
            }
            // H2's MERGE tries the update first.
            RowTrial.Verdict verdict =
                    verb == Dml.Insert.Verb.MERGE ? RowTrial.Verdict.GOOD : check(row, keys.get(key), run);
            if (written.contains(met)) {
                throw new SQLException("ON CONFLICT DO UPDATE command cannot affect row a second time", "21000");
            }
            outcome = verdict.skipped() ? inserted(row, run) : verdict.before(update(row, condition, met, run), run);
        }
        if (outcome == null) {
            outcome = inserted(row, run);
        }
        if (dialect == Dialect.POSTGRESQL && condition != null && row < rows.size() - 1 && outcome.count() != 0) {
            Optional.of(find(condition, run)).filter(left -> !left.isEmpty()).ifPresent(written::add);
        }
        return outcome;
    }

    private Outcome inserted(int row, Run run) throws SQLException {
        return asListed(() -> insertion(row, run).restated(Plan::run), run);
    }

    /** MySQL is stricter with a row that is alone. */
    private <T> T asListed(Step<T> insertion, Run run) throws SQLException {
        return rows.size() == 1 ? insertion.run() : run.call().amongRows(insertion);
    }

    private RowTrial.Verdict check(int row, List<NewValue> key, Run run) throws SQLException {
        Map<NewValue, Phrase> uses = new LinkedHashMap<>();
        for (NewValue gap : gaps()) {
            uses.put(gap, value(gap, row, run));
        }
        RowTrial trial = new RowTrial(new Phrase(run).add(with), into(row, run), uses, run);
        return asListed(() -> trial.check(key, !ignore.isEmpty()), run);
    }

    private Outcome update(int row, Phrase condition, List<String> before, Run run) throws SQLException {
        Phrase sql = new Phrase(run).add(with).add("UPDATE " + ignore).add(table);
        for (int i = 0; i < assignments.size(); i++) {
            add(assignments.get(i), row, sql.add(i == 0 ? " SET " : ", "), run);
        }
        sql.add(condition);
        if (filter != null) {
            add(filter, row, sql.add(" AND ("), run);
            sql.add(")");
        }
        if (returned != null) {
            sql.restated(Plan::run).close();
            if (find(condition, run).isEmpty()) {
                throw KerfException.refused(
                        "RETURNING in this upsert across shards", "it changes the key by which the row was met");
            }
            Phrase query = new Phrase(run)
                    .add("SELECT ")
                    .add(returned)
                    .add(" FROM ")
                    .add(table)
                    .add(condition);
            return run.reading(() -> query.add(" FOR UPDATE").restated(Plan::run));
        }
        Outcome outcome = sql.add(tail).restated(Plan::run);
        // MySQL counts a row that has changed twice.
        return dialect == Dialect.MYSQL && !find(condition, run).equals(before)
                ? new CombinedOutcome(null, 2, null, List.of(outcome))
                : outcome;
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        return run.executor().atomically(run.call(), () -> {
            Set<List<String>> written = new HashSet<>();
            Parts parts = new Parts(run);
            for (int i = 0; i < rows.size(); i++) {
                int row = i;
                parts.add(() -> run.call().afterRows(row, 1, () -> write(row, written, run)));
            }
            return parts.outcome();
        });
    }

    @Override
    public Preview preview(Run run) throws SQLException {
        Phrase first = keys.isEmpty() ? insertion(0, run) : lookUp(condition(keys.get(0), 0, run), run);
        return new Preview(
                first.restated(Plan::preview).units(), "row by row: find the row that it meets, and update or insert");
    }
}
