package io.kerf.engine.plan.write;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.SortKey;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.execute.Step;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.plan.restate.ValueQuery;
import io.kerf.engine.rewrite.EditSet;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.unit.KeyRequest;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Share;
import io.kerf.engine.unit.Unit;
import io.kerf.engine.write.ActualTable;
import io.kerf.engine.write.GivenValues;
import io.kerf.engine.write.RowKey;
import io.kerf.engine.write.UniqueColumn;
import io.kerf.engine.write.Value;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Updates or deletes the chosen rows of one table by their key, and moves those whose sharding key has changed. */
final class RowWriter {
    private static final int CHECK_FAILED = 4025;

    private final Target target;
    private final List<UniqueColumn> unique;
    private final WrittenTable table;
    private final NewColumns.@Nullable Update update;
    private final Dialect dialect;
    private final String subject;
    private final boolean ignore;
    private final Template mention;
    private final Template logicalName;
    private final boolean sorted;
    private final Template order;
    private final Returning returning;
    private final @Nullable RowMover mover;
    private final @Nullable Timestamps timestamps;

    RowWriter(Draft draft, Dml dml, Scan scan, List<UniqueColumn> unique) throws SQLException {
        Bound bound = draft.bound();
        dialect = bound.dialect();
        subject = draft.describe();
        target = new Target(
                draft, dml, scan, unique.stream().map(UniqueColumn::column).toList());
        this.unique = unique;
        table = target.table();
        update = dml instanceof Dml.Update assigning ? NewColumns.of(draft, assigning, target, unique) : null;
        ignore = Clauses.ignores(draft.bound(), dml);
        logicalName = draft.logicalEdits().compile(scan.name().span());
        sorted = !Clauses.orderBy(dml).isEmpty();
        EditSet edits = draft.spreadEdits();
        mention = edits.compile(Target.mention(bound, scan).span());
        // MySQL checks keys row by row, so that the order decides whether a write succeeds.
        List<SqlText> keys = new ArrayList<>();
        boolean ordered = dialect == Dialect.MYSQL
                && (update != null || Target.mention(bound, scan).alias() == null);
        for (SortKey key : Clauses.orderBy(dml)) {
            ordered &= NewColumns.isOwn(bound, Needs.of(bound, key), scan);
            keys.add(SqlText.EMPTY.copy(key.span()));
        }
        order = edits.compile(
                ordered && !keys.isEmpty() ? SqlText.of(" ORDER BY ").append(SqlText.join(", ", keys)) : SqlText.EMPTY);
        returning = Returning.of(draft, dml, scan);
        mover = update != null && update.changesKey()
                ? new RowMover(
                        target,
                        update,
                        subject,
                        ignore && !table.key().unique()
                                ? "it has IGNORE, and the table has no primary key"
                                : update.immovable(),
                        draft.sources())
                : null;
        timestamps = update == null
                ? null
                : Timestamps.of(
                        draft,
                        scan,
                        update.changes().stream().map(NewColumns.Change::column).toList());
    }

    Target target() {
        return target;
    }

    /** What has to be read with each row. */
    List<NewColumns.Carried> carried() {
        return Stream.concat(update == null ? Stream.empty() : update.carried().stream(), returning.carried().stream())
                .toList();
    }

    /** Adds the outcomes that count to {@code done}, also if it fails later. */
    void write(List<Target.Row> rows, GivenValues given, Run run, List<Outcome> done) throws SQLException {
        if (rows.isEmpty()) {
            return;
        }
        if (ignore && table.key().unique() && (mover != null || unique.stream().anyMatch(this::changes))) {
            for (Target.Row row : sorted ? rows : table.key().inOrder(rows, Target.Row::columns)) {
                writeOrSkip(row, given, run, done);
            }
            return;
        }
        claim(rows, given, run);
        List<Target.Row> staying = rows;
        RowMover.Moves moves = null;
        if (mover != null) {
            moves = mover.divide(rows, run);
            staying = moves.staying();
            // These go first, as the others may take their unique values.
            remove(moves, run, done);
        }
        send(staying, true, run, done);
        if (mover != null && moves != null) {
            List<Unit> insertions = mover.insertions(moves, returning, false, run);
            Step<List<Outcome>> insert = () -> run.executor().all(insertions, Effect.WRITE, run.call());
            // MySQL's UPDATE has no generated keys, and its INSERT would report the row's id.
            done.addAll(dialect == Dialect.MYSQL ? run.call().amongRows(() -> run.reading(insert)) : insert.run());
        }
    }

    /** UPDATE IGNORE of a key. A row that moves is inserted first, and stays where it was if that is ignored. */
    private void writeOrSkip(Target.Row row, GivenValues given, Run run, List<Outcome> done) throws SQLException {
        claim(List.of(row), given, run);
        if (!isTaken(row, run)) {
            RowMover.Moves moves = mover == null ? null : mover.divide(List.of(row), run);
            if (mover == null || moves == null || moves.leaving().isEmpty()) {
                send(List.of(row), true, run, done);
                return;
            }
            Unit insertion =
                    mover.insertions(moves, returning, true, run).get(0).as(Share.MOVED_ROW);
            Step<Outcome> insert = () -> run.executor().one(insertion, Effect.WRITE, run.call());
            Outcome inserted = run.call().amongRows(() -> run.reading(insert));
            if (inserted.count() > 0) {
                done.add(inserted);
                remove(moves, run, done);
                return;
            }
            if (inserted.warnings() == null) {
                inserted.close();
            } else {
                done.add(inserted);
                if (failedCheck(inserted.warnings())) {
                    return;
                }
            }
        } else if (table.inspect(row.node(), run, ActualTable::obstacleToMoving).isPresent()) {
            throw KerfException.refused(
                    "UPDATE IGNORE to a key that is taken", "the table has a trigger or a cascading foreign key");
        }
        // The row counts as matched, but not as changed.
        String column = dialect.quote(table.key().columns().get(0).name());
        Phrase same = new Phrase(run)
                .add("UPDATE " + table.name(row.node()) + " SET " + column + " = " + column + " WHERE "
                        + table.key().matches(List.of(row.columns())));
        done.add(run.executor().one(table.unit(same, row.node()), Effect.WRITE, run.call()));
    }

    /** MariaDB does not count such a row as matched. */
    private static boolean failedCheck(@Nullable SQLWarning warning) {
        return warning != null && (warning.getErrorCode() == CHECK_FAILED || failedCheck(warning.getNextWarning()));
    }

    /** Whether another row, on any shard, has a value that this one is given. */
    private boolean isTaken(Target.Row row, Run run) throws SQLException {
        for (UniqueColumn column : unique) {
            Object value = changes(column) ? newValue(column, row, run) : null;
            if (value != null
                    && !new Phrase(run)
                            .add("SELECT 1 FROM ")
                            .add(logicalName)
                            .add(" WHERE " + column.equalTo(value, run.call()) + " AND NOT ("
                                    + table.key().matches(List.of(row.columns())) + ") FOR UPDATE")
                            .rows()
                            .isEmpty()) {
                return true;
            }
        }
        return false;
    }

    private void remove(RowMover.Moves moves, Run run, List<Outcome> done) throws SQLException {
        List<Outcome> deleted = new ArrayList<>();
        send(moves.leaving(), false, run, deleted);
        KeyRequest asked = run.call().keys();
        if (asked != null && asked.delta() != null) {
            // These are the rows of OLD TABLE. The insertions count them.
            done.add(new CombinedOutcome(
                    null, 0, CombinedOutcome.ofWrite(deleted).keys(), deleted));
        } else {
            CombinedOutcome.closing(deleted).close();
        }
    }

    private boolean changes(UniqueColumn column) {
        return update != null
                && update.changes().stream().anyMatch(change -> column.keyColumns()
                        .contains(change.column().name()));
    }

    private @Nullable Object newValue(UniqueColumn column, Target.Row row, Run run) throws SQLException {
        NewColumns.Change own = Objects.requireNonNull(update).changes().stream()
                .filter(change -> change.column().equals(column.column()))
                .reduce((first, later) -> later)
                .orElse(null);
        if (own == null) {
            return row.columns().get(target.watched().indexOf(column.column())).key(column.column());
        }
        Operand value = own.given();
        return value != null
                ? value.value(run)
                : row.values().get(own.carried()).key(column.column());
    }

    /** Also the value of a row that may move, which another writer could else miss on both shards. */
    private void claim(List<Target.Row> rows, GivenValues given, Run run) throws SQLException {
        for (UniqueColumn column : update == null ? List.<UniqueColumn>of() : unique) {
            boolean changed = changes(column);
            if (changed && ignore && !(table.key().unique() && column.isWholeKey())) {
                throw KerfException.refused(
                        "UPDATE IGNORE of " + column.column().name(), "no shard knows which values the others have");
            }
            for (Target.Row row : changed || mover != null ? rows : List.<Target.Row>of()) {
                given.add(column, newValue(column, row, run));
            }
        }
        given.claim(run.call());
    }

    /** A statement that finds no row still gives the columns of its result. */
    Outcome writeNothing(Run run) throws SQLException {
        List<Value> nulls = Collections.nCopies(carried().size(), Value.NULL);
        if (dialect == Dialect.MYSQL && !returning.items().isEmpty()) {
            // But for MariaDB's DELETE, where it sees at once that there is none.
            Phrase query = new Phrase(run);
            returning.addTo(query, "SELECT ", table.nodes(table.someNode()), nulls);
            Unit unit =
                    table.unit(query.add(" FROM " + table.name(table.someNode()) + " WHERE 1 = 0"), table.someNode());
            return run.reading(() -> run.executor().one(unit, Effect.READ, run.call()));
        }
        return run.executor()
                .one(
                        statement(new Group(0, nulls, List.of(), false), table.someNode(), true, run),
                        Effect.WRITE,
                        run.call());
    }

    /** Rows of one node that get the same values. */
    private record Group(int node, List<Value> values, List<List<Value>> rows, boolean partial) {}

    private List<Group> groups(List<Target.Row> rows, boolean asWritten) throws KerfException {
        List<Group> groups = new ArrayList<>();
        Map<List<Object>, Group> open = new HashMap<>();
        for (Target.Row row : rows) {
            int node = table.scan().replicated() ? 0 : row.node();
            List<Object> same = new ArrayList<>(List.of(node));
            if (asWritten && update != null) {
                update.changes().stream()
                        .filter(change -> change.own() == null)
                        .forEach(change -> same.add(row.values().get(change.carried())));
            }
            if (asWritten) {
                same.addAll(returning.values(row.values()));
            }
            if (row.partial()) {
                same.add(row.columns());
            }
            Group group = open.get(same);
            // Equal rows are found together.
            if (group == null
                    || (group.rows().size() >= RowKey.ROWS_AT_ONCE
                            && !group.rows().get(group.rows().size() - 1).equals(row.columns()))) {
                group = new Group(node, row.values(), new ArrayList<>(), row.partial());
                open.put(same, group);
                groups.add(group);
            }
            group.rows().add(row.columns());
        }
        // These cannot tell from their count that they have met a row which an earlier statement has changed.
        groups.sort(Comparator.comparing(group -> !group.partial()));
        List<Integer> partial =
                groups.stream().filter(Group::partial).map(Group::node).toList();
        boolean changesKey = update != null
                && asWritten
                && update.changes().stream()
                        .anyMatch(change -> table.key().columns().contains(change.column()));
        if ((changesKey && Set.copyOf(partial).size() < partial.size())
                || (!partial.isEmpty() && table.scan().replicated())) {
            throw inexact();
        }
        return groups;
    }

    private void send(List<Target.Row> rows, boolean asWritten, Run run, List<Outcome> done) throws SQLException {
        List<Group> groups = groups(rows, asWritten);
        int copies =
                table.scan().replicated() ? table.scan().placement().nodes().size() : 1;
        List<Unit> units = new ArrayList<>();
        for (int copy = 0; copy < copies; copy++) {
            for (Group group : groups) {
                Unit unit = statement(group, group.node() + copy, asWritten, run);
                units.add(timestamps == null ? unit : timestamps.pin(unit, run));
            }
        }
        List<Outcome> outcomes = run.executor().all(units, Effect.WRITE, run.call());
        done.addAll(outcomes.subList(0, groups.size()));
        CopiesPlan.countOnce(units, groups.size(), run);
        try (Outcome others = CombinedOutcome.closing(outcomes.subList(groups.size(), outcomes.size()))) {
            for (int i = 0; i < outcomes.size(); i++) {
                long count = outcomes.get(i).count();
                if (count > groups.get(i % groups.size()).rows().size()
                        || (!asWritten && count != groups.get(i).rows().size())) {
                    throw inexact();
                }
                CopiesPlan.requireAlike(count, outcomes.get(i % groups.size()).count(), table.scan());
            }
        }
        if (timestamps != null) {
            timestamps.copy(table, rows.stream().map(Target.Row::columns).toList(), run);
        }
    }

    private KerfException inexact() {
        String name = table.scan().table();
        return KerfException.refused(
                subject + " across shards",
                table.key().unique()
                        ? "the key of " + name + " does not find exactly the chosen rows"
                        : "the chosen rows cannot be told from others by their values. Give " + name
                                + " a primary key");
    }

    /** Unless {@code asWritten}, it only removes rows that move. */
    private Unit statement(Group group, int node, boolean asWritten, Run run) throws SQLException {
        List<Value> values = group.values();
        int[] nodes = table.nodes(node);
        Phrase sql = new Phrase(run);
        String ignoring = ignore && asWritten ? " IGNORE " : " ";
        if (update != null && asWritten) {
            sql.add("UPDATE" + ignoring).add(mention, nodes);
            String separator = " SET ";
            for (NewColumns.Change change : update.changes()) {
                sql.add(separator).add(change.target(), nodes).add(" = ");
                Template own = change.own();
                if (own != null) {
                    sql.add(own, nodes);
                } else {
                    sql.add(valueOf(change, values, table, run));
                }
                separator = ", ";
            }
            for (Template assignment : update.verbatim()) {
                sql.add(separator).add(assignment, nodes);
                separator = ", ";
            }
        } else if (dialect == Dialect.MYSQL) {
            // MariaDB allows no alias here.
            sql.add("DELETE" + ignoring + "FROM " + table.name(node));
        } else {
            sql.add("DELETE FROM ").add(mention, nodes);
        }
        sql.add(" WHERE " + table.key().matches(group.rows()));
        if (asWritten) {
            sql.add(order, nodes);
        }
        sql.add(group.partial() ? ValueQuery.limit(dialect, group.rows().size()) : "");
        if (asWritten) {
            returning.addTo(sql, nodes, values);
        }
        return table.unit(sql, node);
    }

    /** A key is written as the very value that has placed its row. */
    static String valueOf(NewColumns.Change change, List<Value> values, WrittenTable table, Run run)
            throws KerfException {
        Value value = values.get(change.carried());
        return table.placing().contains(change.column()) ? keySql(value, change.column(), run) : value.exactSql();
    }

    static String keySql(Value value, ColumnSchema column, Run run) throws KerfException {
        Object key = value.key(column);
        return key == Operand.UNKNOWN
                ? value.exactSql()
                : run.call().text().syntax().literal(key);
    }
}
