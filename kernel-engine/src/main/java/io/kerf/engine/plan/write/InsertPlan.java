package io.kerf.engine.plan.write;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.error.UnplacedKey;
import io.kerf.api.merge.Rows;
import io.kerf.api.place.Distribution;
import io.kerf.api.place.RowLocator;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.execute.Call;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Hazards;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.ShardSql;
import io.kerf.engine.plan.restate.PlanMaker;
import io.kerf.engine.plan.restate.RefusedPlan;
import io.kerf.engine.plugin.Returned;
import io.kerf.engine.route.Routing;
import io.kerf.engine.route.Selection;
import io.kerf.engine.unit.BatchEntry;
import io.kerf.engine.unit.KeyRequest;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.unit.Unit;
import io.kerf.engine.write.Defaults;
import io.kerf.engine.write.GivenValues;
import io.kerf.engine.write.UniqueColumn;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An INSERT of listed rows into a sharded table, or one with generated keys. Each row goes to its own shard. */
final class InsertPlan implements Plan {
    private final Routing routing;
    private final @Nullable RowLocator locator;
    private final String subject;
    private final GeneratedKeys generated;
    private final List<Guard> guards;
    private final List<String> keyColumns;
    /** For each row, the values of the key columns. */
    private final Operand[][] keys;

    private final ShardSql whole;
    private final @Nullable SplitInsert split;
    private final boolean upserts;
    private final @Nullable String hazard;
    private final @Nullable Conflicts conflicts;
    private final @Nullable InsertedKeys unique;

    /** Whether the table has a key that Kerf keeps unique. */
    private final boolean checked;

    private final @Nullable KeyTurns turns;
    /** For an upsert whose rows may change shards, or meet each other. */
    private final @Nullable Plan rowByRow;
    /** For a run with a key that Kerf cannot follow: the database computes it first. */
    private final @Nullable Plan staged;

    InsertPlan(Draft draft, Dml.Insert insert, Scan table, Defaults defaults, PlanMaker staging) throws SQLException {
        Bound bound = draft.bound();
        subject = draft.describe();
        InsertedRows inserted = InsertedRows.of(insert, table);
        List<List<Expr>> rows = Objects.requireNonNull(inserted.rows());
        Distribution.Keyed keyed = table.keyed();
        generated = new GeneratedKeys(draft, insert, table, defaults);
        guards = KeyChanges.guards(bound, insert);
        guards.addAll(KeyChanges.uniqueGuards(bound, insert, defaults));
        if (bound.scans().stream().anyMatch(scan -> scan != table && scan.keyed() != null)) {
            throw KerfException.refused(subject, "a subquery in its RETURNING or WITH reads a sharded table");
        }
        routing = draft.routing(List.of(table));
        locator = keyed == null ? null : Returned.locator(keyed);
        keyColumns = keyed == null ? List.of() : keyed.columns();
        keys = new Operand[rows.size()][keyColumns.size()];
        boolean computed = false;
        for (int column = 0; column < keyColumns.size(); column++) {
            int position = inserted.position(keyColumns.get(column));
            for (int row = 0; row < keys.length; row++) {
                Operand filled = generated.operand(keyColumns.get(column), row);
                Expr value = InsertedRows.value(rows.get(row), position);
                keys[row][column] = filled != null
                        ? filled
                        : ignoringNull(key(bound, value, table, keyColumns.get(column)), insert, table);
                computed |= value != null && !InsertedCells.isBare(value);
            }
        }
        whole = draft.whole();
        boolean several = keyed != null && rows.size() > 1;
        split = several ? new SplitInsert(draft, insert, table, generated, whole) : null;
        upserts = insert.upsert() != null;
        hazard = several ? Hazards.ofSpreading(bound) : null;
        conflicts = keyed == null ? null : Conflicts.of(draft, insert, table, defaults);
        List<UniqueColumn> uniqueColumns = defaults.uniqueColumns(bound, table);
        unique = InsertedKeys.of(bound, inserted, generated, uniqueColumns);
        checked = unique != null || uniqueColumns.stream().anyMatch(column -> column.counter() != null);
        turns = KeyTurns.of(locator, table, draft.sources());
        boolean meets = !guards.isEmpty() || conflicts != null;
        rowByRow = meets ? RefusedPlan.unless(() -> new UpsertByRow(draft, insert, table, defaults)) : null;
        // A long list of plain values is not worth planning twice.
        staged = keyed != null && (computed || rows.size() <= 8) ? RefusedPlan.unless(staging) : null;
    }

    private Operand key(Bound bound, @Nullable Expr value, Scan table, String column) throws KerfException {
        if (value == null) {
            throw new KerfException(
                    ErrorCode.NULL_KEY,
                    "Kerf cannot place the row of " + subject + ": it gives no value for sharding column " + column,
                    UnplacedKey.omitted(table.table(), column));
        }
        return bound.operand(value).orElseThrow(() -> unknownKey(subject, column));
    }

    /** Under IGNORE, MySQL stores 0 or an empty text for a NULL that the column does not take. */
    private Operand ignoringNull(Operand key, Dml.Insert insert, Scan table) {
        ColumnSchema column = insert.ignore() && keyColumns.size() == 1
                ? table.schema()
                        .flatMap(schema -> schema.column(keyColumns.get(0)))
                        .orElse(null)
                : null;
        if (column == null
                || column.nullable()
                || !(column.family().isExactNumber() || column.family() == TypeFamily.TEXT)) {
            return key;
        }
        Object implicit = column.family() == TypeFamily.TEXT ? "" : (Object) 0L;
        return run -> Objects.requireNonNullElse(key.value(run), implicit);
    }

    static KerfException unknownKey(String subject, String column) {
        return new KerfException(
                ErrorCode.BAD_KEY,
                "Kerf cannot place the row of " + subject
                        + ": only the database could tell the value of sharding column " + column
                        + ". Give it as a literal or a parameter");
    }

    /** The hot path. */
    @Override
    public Outcome run(Run run) throws SQLException {
        if (!Guard.allHold(guards, run)) {
            return Objects.requireNonNull(rowByRow).run(run);
        }
        try {
            GivenValues given = checked ? new GivenValues() : null;
            generated.fill(run, GeneratedKeys.Use.RUN, given);
            if (unique != null) {
                unique.addTo(Objects.requireNonNull(given), run);
            }
            List<Object> awaited = turns(run);
            if (awaited.isEmpty()) {
                return place(given, run);
            }
            return run.executor().atomically(run.call(), () -> {
                Objects.requireNonNull(turns).await(awaited, run);
                return place(given, run);
            });
        } finally {
            generated.release(run);
        }
    }

    private List<Object> turns(Run run) throws SQLException {
        return turns == null ? List.of() : turns.of(keys, run);
    }

    private Outcome place(@Nullable GivenValues given, Run run) throws SQLException {
        GivenValues checks = given == null || given.isEmpty() ? null : given;
        boolean meets = mayMeetRows(run);
        if (split != null || meets || checks != null) {
            return runInSteps(checks, meets, run);
        }
        int node = locate(0, run);
        return node < 0
                ? Objects.requireNonNull(staged).run(run)
                : generated.report().addTo(send(whole.unit(shard(node, run), run), run), run);
    }

    private Outcome runInSteps(@Nullable GivenValues given, boolean meets, Run run) throws SQLException {
        int[] nodes = locateAll(run);
        if (nodes == null) {
            return Objects.requireNonNull(staged).run(run);
        }
        if (!meets && given == null) {
            return generated.report().addTo(send(nodes, run), run);
        }
        return Objects.requireNonNullElseGet(given, GivenValues::new)
                .write(
                        run.call(),
                        () -> meets
                                ? sendToConflicts(nodes, run)
                                : generated.report().addTo(send(nodes, run), run));
    }

    private boolean mayMeetRows(Run run) throws SQLException {
        return conflicts != null && conflicts.arePossible(run);
    }

    private Outcome send(Unit unit, Run run) throws SQLException {
        Call call = run.call();
        if (call.keys() != null || !generated.report().needsDriversKeys()) {
            return run.executor().one(unit, Effect.WRITE, call);
        }
        call.keys(KeyRequest.DEFAULT);
        try {
            return run.executor().one(unit, Effect.WRITE, call);
        } finally {
            call.keys(null);
        }
    }

    private Outcome send(int[] nodes, Run run) throws SQLException {
        SplitInsert.Parts parts = parts(nodes, run);
        if (parts.units().size() == 1) {
            return send(parts.units().get(0), run);
        }
        List<Outcome> done = run.call().amongRows(() -> run.executor().all(parts.units(), Effect.WRITE, run.call()));
        int[] order = parts.order();
        Outcome all = CombinedOutcome.ofWrite(done, order).ofOtherRows(run.call());
        // MySQL's protocol carries one key. Of those that the statement gives itself, that is the last row's.
        return run.wantsServerText() && all.keys() != null && order.length > 0
                ? new CombinedOutcome(
                                all.rows(), all.count(), lastKey(done.get(order[order.length - 1]), done, run), done)
                        .ofOtherRows(run.call())
                : all;
    }

    /**
     * A shard that has written none of its rows reports no key, but the whole statement does if it has written any. That of
     * an upsert is the stored row's, which the last unit's mark gives the protocol.
     */
    private @Nullable Rows lastKey(Outcome last, List<Outcome> all, Run run) throws SQLException {
        boolean any = false;
        for (Outcome part : all) {
            any |= !ReportedKeys.isEmpty(part.keys());
        }
        Rows given = any && !upserts && ReportedKeys.isEmpty(last.keys()) ? generated.lastGiven(run) : null;
        return given != null ? given : last.keys();
    }

    private Outcome sendToConflicts(int[] nodes, Run run) throws SQLException {
        long replaced = Objects.requireNonNull(conflicts).settle(nodes, run);
        if (replaced < 0) {
            return Objects.requireNonNull(rowByRow).run(run);
        }
        Outcome outcome = send(nodes, run);
        return generated
                .report()
                .addTo(
                        replaced == 0 || outcome.rows() != null
                                ? outcome
                                : new CombinedOutcome(
                                        null, outcome.count() + replaced, outcome.keys(), List.of(outcome)),
                        run);
    }

    /** The row's node; -1 if the run has to be staged. */
    private int locate(int row, Run run) throws SQLException {
        if (locator == null) {
            return 0;
        }
        Operand[] operands = keys[row];
        @Nullable Object[] key = new Object[operands.length];
        try {
            for (int i = 0; i < key.length; i++) {
                key[i] = operands[i].value(run);
                if (key[i] == Operand.UNKNOWN) {
                    throw unknownKey(subject, keyColumns.get(i));
                }
            }
            return locator.locate(key, run);
        } catch (KerfException e) {
            if (e.code() == ErrorCode.BAD_KEY && staged instanceof StagedInsert && !run.isDerived()) {
                return -1;
            }
            throw e;
        }
    }

    private int @Nullable [] locateAll(Run run) throws SQLException {
        int[] nodes = new int[keys.length];
        for (int row = 0; row < nodes.length; row++) {
            nodes[row] = locate(row, run);
            if (nodes[row] < 0) {
                return null;
            }
        }
        return nodes;
    }

    private Selection.Shard shard(int node, Run run) throws SQLException {
        return Selection.oneShard(locator == null ? routing.select(run) : routing.at(node), subject);
    }

    private SplitInsert.Parts parts(int[] nodes, Run run) throws SQLException {
        if (split == null) {
            return new SplitInsert.Parts(List.of(whole.unit(shard(nodes[0], run), run)), nodes);
        }
        Selection.Shard[] shards = new Selection.Shard[nodes.length];
        for (int row = 0; row < shards.length; row++) {
            shards[row] = shard(nodes[row], run);
            if (hazard != null && !shards[row].equals(shards[0])) {
                throw KerfException.refused(subject + " across shards", hazard);
            }
        }
        return split.divide(shards, run);
    }

    /** Null if the run has to be staged, or needs a transaction of its own. */
    private @Nullable List<Unit> units(Run run, GeneratedKeys.Use use) throws SQLException {
        boolean real = use == GeneratedKeys.Use.BATCH;
        generated.fill(run, use, real && checked ? run.stock().given() : null);
        List<Object> awaited = real ? turns(run) : List.of();
        if (!awaited.isEmpty()) {
            if (!run.inTransaction()) {
                return null;
            }
            Objects.requireNonNull(turns).await(awaited, run);
        }
        if (split == null) {
            int node = locate(0, run);
            return node < 0 ? null : List.of(whole.unit(shard(node, run), run));
        }
        int[] nodes = locateAll(run);
        return nodes == null ? null : parts(nodes, run).units();
    }

    @Override
    public @Nullable BatchEntry entry(Run run) throws SQLException {
        // The keys of one entry have to come back in the order of its rows.
        List<Unit> units = !Guard.allHold(guards, run)
                        || mayMeetRows(run)
                        || (split != null && run.call().keys() != null)
                ? null
                : units(run, GeneratedKeys.Use.BATCH);
        if (units == null) {
            return null;
        }
        if (unique != null) {
            unique.addTo(run.stock().given(), run);
        }
        generated.report().batched(run);
        return new BatchEntry(units, run.call().parameters(), false);
    }

    @Override
    public @Nullable Rows generatedKeys(Parameters parameters, Outcome outcome, Call call) throws SQLException {
        return generated.report().keys(parameters, outcome, call.keys());
    }

    @Override
    public Preview preview(Run run) throws SQLException {
        if (!Guard.allHold(guards, run)) {
            return Objects.requireNonNull(rowByRow).preview(run);
        }
        List<Unit> units = units(run, GeneratedKeys.Use.PREVIEW);
        if (units == null) {
            return Objects.requireNonNull(staged).preview(run);
        }
        String merge = units.size() == 1 ? Preview.ONE_SHARD : "add the counts";
        merge +=
                unique == null || unique.given(run) == null ? "" : "; then look for the given keys on the other shards";
        return new Preview(
                units, conflicts == null ? merge : "look for conflicting rows on the other shards; then " + merge);
    }

    @Override
    public Unit representative(Run run) throws SQLException {
        generated.fill(run, GeneratedKeys.Use.DESCRIBE);
        return whole.representative(Selection.oneShard(routing.any(), subject), run);
    }
}
