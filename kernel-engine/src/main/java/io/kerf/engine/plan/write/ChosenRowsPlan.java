package io.kerf.engine.plan.write;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Limit;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Hazards;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.plan.restate.ValueQuery;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.write.Defaults;
import io.kerf.engine.write.Form;
import io.kerf.engine.write.GivenValues;
import io.kerf.engine.write.Patience;
import io.kerf.engine.write.RowKey;
import io.kerf.engine.write.Value;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * An UPDATE or DELETE that no shard can do by itself. A query on the logical tables chooses the rows, with the values
 * that need other tables. They are locked, and written by their key; if one has changed meanwhile, they are chosen anew.
 */
final class ChosenRowsPlan implements Plan {
    /** Each round is lost to another writer, who has made progress. */
    private static final int ROUNDS = 200;

    private final List<RowWriter> writers = new ArrayList<>();
    private final Dialect dialect;
    private final String subject;
    private final Template with;
    private final Template rest;
    private final ValueQuery choice;
    private final ValueQuery draws;
    private final Set<String> written;
    /** Whether it asks for one row by its key, and reads nothing else. */
    private final boolean point;
    /** For each column of the query its form, if it is a table's. */
    private final List<@Nullable Form> forms = new ArrayList<>();
    /** For each other one its expression. */
    private final Map<Integer, NewColumns.Carried> carried = new TreeMap<>();

    private final List<String> items = new ArrayList<>();

    ChosenRowsPlan(Draft draft, Dml dml, Defaults defaults) throws SQLException {
        Bound bound = draft.bound();
        dialect = bound.dialect();
        subject = draft.describe();
        refuseObstacles(draft, dml);
        List<Scan> targets = bound.scans().stream().filter(Scan::written).toList();
        for (Scan scan : targets) {
            RowWriter writer = new RowWriter(draft, dml, scan, defaults.uniqueColumns(bound, scan));
            writers.add(writer);
            writer.target().watched().forEach(column -> forms.add(Form.of(dialect, column)));
            items.addAll(writer.target().items());
            for (NewColumns.Carried value : writer.carried()) {
                carried.put(forms.size(), value);
                forms.add(null);
                items.add("NULL");
            }
        }
        written = actualNames(targets);
        point = bound.scans().size() == 1 && KeyChanges.pinnedKey(targets.get(0)) != null;
        with = draft.logicalEdits().compile(Clauses.with(dml));
        rest = draft.logicalEdits().compile(rest(dml));
        choice = new ValueQuery(dialect, subject, Clauses.strictness(bound, dml));
        draws = new ValueQuery(dialect, subject, Clauses.strictness(bound, dml), draft.writesElsewhere());
    }

    static void refuseObstacles(Draft draft, Dml dml) throws KerfException {
        Bound bound = draft.bound();
        String reason = null;
        if (Hazards.assignsVariables(bound)) {
            reason = ":= would assign on each shard by itself";
        } else if (bound.all(Dml.class).size() > 1) {
            reason = "it has a write within WITH";
        } else if (bound.scans().stream().noneMatch(Scan::written)) {
            reason = "it does not write to a table";
        } else if (Clauses.limit(dml) != null
                && (Clauses.tables(dml).size() > 1 || !(Clauses.tables(dml).get(0) instanceof From.Table))
                && bound.scans().stream()
                        .anyMatch(scan -> scan.written()
                                && scan.schema()
                                        .flatMap(schema -> RowKey.of(bound.dialect(), schema))
                                        .isEmpty())) {
            reason = "it has both a join and a LIMIT, and the table has no primary key";
        }
        if (reason != null) {
            throw KerfException.refused(draft.describe() + " across shards", reason);
        }
    }

    static Set<String> actualNames(List<Scan> tables) {
        return tables.stream()
                .flatMap(scan -> scan.placement().nodes().stream())
                .map(node -> node.table().toLowerCase(Locale.ROOT))
                .collect(Collectors.toUnmodifiableSet());
    }

    private SqlText rest(Dml dml) {
        SqlText rest = SqlText.of(" FROM ").append(Clauses.list(Clauses.tables(dml)));
        Expr where = Clauses.where(dml);
        rest = where == null ? rest : rest.text(" WHERE ").copy(where.span());
        rest = Clauses.orderBy(dml).isEmpty()
                ? rest
                : rest.text(" ORDER BY ").append(Clauses.list(Clauses.orderBy(dml)));
        Limit limit = Clauses.limit(dml);
        return limit == null
                ? rest.text(ValueQuery.cap(dialect))
                : rest.text(" ").copy(limit.span());
    }

    private Phrase query(Map<Integer, Form> extra, Run run) throws SQLException {
        Map<Integer, Phrase> expressions = new HashMap<>();
        Phrase query = new Phrase(run).add(with);
        for (int i = 0; i < items.size(); i++) {
            NewColumns.Carried value = carried.get(i);
            query.add(i == 0 ? "SELECT " : ", ");
            if (value == null || value.draws()) {
                query.add(value == null ? items.get(i) : "0");
            } else {
                expressions.put(i, new Phrase(run).add(value.expression()));
                query.add("(").add(Objects.requireNonNull(expressions.get(i))).add(")");
            }
            query.add(" AS kerf_" + i);
        }
        ValueQuery.addItems(query, extra, expressions::get);
        return query.add(rest);
    }

    private List<List<Value>> choose(Run run) throws SQLException {
        run.warned().clear();
        return choice.read(
                run,
                (extra, width) -> query(extra, run),
                new ValueQuery.Columns(
                        forms::get,
                        position ->
                                Objects.requireNonNull(carried.get(position)).key(),
                        position ->
                                Objects.requireNonNull(carried.get(position)).destination()));
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        return runExceptOn(-1, run);
    }

    /** Leaves out the rows of one node, which have been written already. */
    Outcome runExceptOn(int node, Run run) throws SQLException {
        GivenValues given = new GivenValues();
        return run.withWarned(given.write(run.call(), () -> {
            List<List<Target.Row>> locked = chooseAndLock(run);
            List<Outcome> done = new ArrayList<>();
            try {
                for (int i = 0; i < writers.size(); i++) {
                    List<Target.Row> rows = locked.get(i).stream()
                            .filter(row -> row.node() != node)
                            .toList();
                    writers.get(i).write(draw(writers.get(i), rows, run), given, run, done);
                }
            } catch (SQLException | RuntimeException | Error e) {
                CombinedOutcome.closeAfter(e, done);
                throw e;
            }
            return done.isEmpty()
                    ? writers.get(0).writeNothing(run)
                    : CombinedOutcome.ofWrite(done).ofOtherRows(run.call());
        }));
    }

    private List<List<Target.Row>> chooseAndLock(Run run) throws SQLException {
        if (point && dialect == Dialect.MYSQL) {
            // A locking read would lock the gap for this key on each other shard, where other rows may be moving to.
            List<List<Value>> found = choose(run);
            List<List<Target.Row>> locked = found.isEmpty() ? null : lock(found, run);
            if (locked != null) {
                return locked;
            }
        }
        List<List<Value>> last = null;
        Patience patience = new Patience();
        for (int round = 0; round < ROUNDS; round++) {
            List<List<Value>> chosen = run.locking(written, () -> choose(run));
            List<List<Target.Row>> locked = lock(chosen, run);
            if (locked != null) {
                return locked;
            }
            // The same rows again: a commit has reached only some copies so far, or something is amiss.
            if (chosen.equals(last) && !patience.await()) {
                break;
            }
            last = chosen;
        }
        throw new KerfException(
                ErrorCode.CONTENDED,
                "The rows of " + subject + " could not be locked as they were read: other writers"
                        + " keep changing them, or they are missing from a shard or copy that should have them. Try again");
    }

    private @Nullable List<List<Target.Row>> lock(List<List<Value>> chosen, Run run) throws SQLException {
        List<List<Target.Row>> locked = new ArrayList<>();
        int from = 0;
        for (RowWriter writer : writers) {
            Target target = writer.target();
            List<Target.Row> rows =
                    target.lock(target.distinct(chosen, from, writer.carried().size()), run);
            if (rows == null) {
                return null;
            }
            locked.add(rows);
            from += target.watched().size() + writer.carried().size();
        }
        return locked;
    }

    /** Fills in the values that come from a sequence. */
    private List<Target.Row> draw(RowWriter writer, List<Target.Row> rows, Run run) throws SQLException {
        List<NewColumns.Carried> values = writer.carried();
        List<ValueQuery.Question> each = new ArrayList<>();
        for (NewColumns.Carried value : values) {
            if (value.draws()) {
                each.add(new ValueQuery.Question(new Phrase(run).add(value.expression()), value.key(), true, null));
            }
        }
        if (each.isEmpty()) {
            return rows;
        }
        Iterator<Value> drawn = draws.answer(
                        run,
                        new Phrase(run),
                        rows.stream().flatMap(row -> each.stream()).toList())
                .iterator();
        List<Target.Row> filled = new ArrayList<>();
        for (Target.Row row : rows) {
            List<Value> own = new ArrayList<>();
            values.forEach(
                    value -> own.add(value.draws() ? drawn.next() : row.values().get(own.size())));
            filled.add(new Target.Row(row.columns(), own, row.node()));
        }
        return filled;
    }

    @Override
    public Preview preview(Run run) throws SQLException {
        Preview query = query(Map.of(), run).planned(Plan::preview);
        return new Preview(query.units(), "choose the rows (" + query.merge() + "), lock them, and write them by key");
    }
}
