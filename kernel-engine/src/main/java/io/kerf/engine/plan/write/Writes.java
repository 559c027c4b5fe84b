package io.kerf.engine.plan.write;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Query;
import io.kerf.engine.bind.Binder;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.execute.Call;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.lock.ClaimingRead;
import io.kerf.engine.plan.lock.LockedInputs;
import io.kerf.engine.plan.restate.PlanMaker;
import io.kerf.engine.plan.restate.RefusedPlan;
import io.kerf.engine.routine.Calls;
import io.kerf.engine.source.Sources;
import io.kerf.engine.write.Defaults;
import io.kerf.engine.write.PlainSequences;
import io.kerf.engine.write.Rewind;
import io.kerf.engine.write.RowKey;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Chooses the plan for an INSERT, an UPDATE or a DELETE. */
public final class Writes {
    private final Defaults defaults;
    /** Two threads may each make one, which costs a reading of the catalog. */
    private volatile @Nullable PlainSequences sequences;

    public Writes(Defaults defaults) {
        this.defaults = defaults;
    }

    public Plan plan(Draft draft, Dml dml) throws SQLException {
        Bound bound = draft.bound();
        Scan written = bound.scans().stream()
                .filter(Scan::written)
                .min(Comparator.comparing(scan -> !scan.replicated()))
                .orElse(null);
        if (written == null) {
            return new WritePlan(draft, dml, defaults, () -> new ChosenRowsPlan(draft, dml, defaults));
        }
        if (written.schema().isEmpty() && written.placement().nodes().size() > 1) {
            throw new KerfException(
                    ErrorCode.UNKNOWN_TABLE,
                    "Table " + written.table() + " does not exist: it has a rule, but "
                            + written.placement().nodes().get(0) + " is missing");
        }
        refuseVaryingDefaults(draft, written);
        Calls calls = draft.calls();
        if (calls != null) {
            calls.checkWrite();
        }
        Plan plan = dml instanceof Dml.Insert insert ? insert(draft, insert, written) : change(draft, dml, written);
        return AssignedCounter.around(RelativeTimes.around(plan, bound, dml, written), bound, dml, defaults);
    }

    /** MySQL's DEFAULT(column) hides a volatile default from the checks on functions. */
    private static void refuseVaryingDefaults(Draft draft, Scan written) throws KerfException {
        Bound bound = draft.bound();
        for (Expr.Call call : written.replicated() ? bound.all(Expr.Call.class) : List.<Expr.Call>of()) {
            if (call.function().equals("DEFAULT")
                    && !call.arguments().isEmpty()
                    && call.arguments().get(0) instanceof Expr.Column named
                    && bound.scans().stream()
                            .flatMap(scan ->
                                    scan
                                            .schema()
                                            .flatMap(schema ->
                                                    schema.column(named.name().name()))
                                            .stream())
                            .anyMatch(column -> column.defaultValue() == ColumnSchema.Default.VOLATILE)) {
                throw KerfException.refused(
                        bound.text(call.span()) + " in " + draft.describe(),
                        "each copy would compute it by itself. Write the default's expression");
            }
        }
    }

    /** Call this before a statement that may write is planned. */
    public void findClockDefaults(Draft draft) throws SQLException {
        if (!draft.sources().isDirect() && !draft.bound().isPlainQuery()) {
            draft.clockDefaults(ClockDefaults.of(draft.bound(), defaults));
        }
    }

    /** Whether {@link #inParts} will take a statement apart, whatever else is in it. */
    public boolean computesSequenceName(Bound bound) {
        return !bound.isPlainQuery() && SequenceNames.areComputed(bound);
    }

    /** The plan of a statement that runs as several others; else the usual one. */
    public Plan inParts(Draft draft, PlanMaker usual) throws SQLException {
        if (draft.bound().isPlainQuery()) {
            return usual.make();
        }
        Plan plan = SequenceNames.of(draft);
        plan = plan != null ? plan : NestedWrites.of(draft);
        plan = plan != null ? plan : AssignedDefaults.of(draft, defaults);
        plan = plan != null ? plan : SequenceCalls.of(draft, defaults);
        plan = plan != null || !mayUseSequences(draft.bound()) ? plan : RecalledValues.of(draft, sequences());
        plan = plan != null ? plan : RowAddresses.of(draft);
        plan = plan != null ? plan : ClaimingRead.of(draft, usual);
        plan = plan != null ? plan : MergeByKey.of(draft);
        return plan != null ? plan : LockedInputs.around(drawing(usual.make(), draft.bound(), draft.sources()), draft);
    }

    /** Has the draws from a database's own sequences followed, if the statement may make any. */
    public Plan drawing(Plan plan, Bound bound, Sources sources) throws SQLException {
        return (sources.isDirect() && bound.placer().passThrough()) || !mayUseSequences(bound)
                ? plan
                : PlainDraws.around(plan, bound, sequences());
    }

    /** Spares a plain query the search, and its classes. */
    private static boolean mayUseSequences(Bound bound) {
        boolean may = bound.effect().writes() || !(bound.syntax() instanceof Query);
        for (Scan scan : bound.scans()) {
            may |= scan.mayBeView();
        }
        return may || bound.lexed().sql().toUpperCase(Locale.ROOT).contains("VAL");
    }

    private PlainSequences sequences() {
        PlainSequences known = sequences;
        if (known == null) {
            known = new PlainSequences();
            sequences = known;
        }
        return known;
    }

    private Plan insert(Draft draft, Dml.Insert insert, Scan table) throws SQLException {
        if (table.placement().nodes().size() > 1
                && ReturningApart.suits(draft.bound(), insert, scan -> !scan.replicated())) {
            return new ReturningApart(draft, insert, table);
        }
        PlanMaker staged =
                () -> new StagedInsert(draft, insert, table, new InsertedCells(draft, insert, table, defaults, true));
        if (table.placement().nodes().size() == 1
                && table.placement().generated().isEmpty()) {
            return new WritePlan(draft, insert, defaults, staged);
        }
        InsertedCells cells = new InsertedCells(draft, insert, table, defaults, false);
        if (cells.needsStaging()) {
            return new WritePlan(
                    draft,
                    insert,
                    cells.computesKeys() ? staged.make() : new StagedInsert(draft, insert, table, cells));
        }
        if (cells.dependsOnRow()) {
            return new WritePlan(draft, insert, new UpsertByRow(draft, insert, table, defaults));
        }
        return table.replicated()
                ? new CopiesPlan(draft, insert, table, new GeneratedKeys(draft, insert, table, defaults), null)
                : new InsertPlan(draft, insert, table, defaults, staged);
    }

    private Plan change(Draft draft, Dml dml, Scan table) throws SQLException {
        PlanMaker byKey = () -> ReturningApart.suits(draft.bound(), dml, scan -> true)
                ? new ReturningApart(draft, dml, table)
                : new ChosenRowsPlan(draft, dml, defaults);
        if (!table.replicated()) {
            return new WritePlan(
                    draft,
                    dml,
                    defaults,
                    LimitedDelete.suits(draft.bound(), dml)
                            ? () -> new LimitedDelete(draft, (Dml.Delete) dml, table)
                            : byKey);
        }
        boolean keyed =
                RowKey.of(draft.bound().dialect(), table.schema().orElseThrow()).isPresent();
        if (CopiesPlan.obstacle(draft, dml, table) != null) {
            return new WritePlan(draft, dml, byKey.make());
        }
        return new CopiesPlan(
                draft,
                dml,
                table,
                null,
                keyed && KeyChanges.pinnedKey(table) == null ? RefusedPlan.unless(byKey) : null);
    }

    /** What restarts the counters that DDL is about to affect. */
    public List<Rewind.Restart> restarts(Ddl statement, Binder context, Call call) throws SQLException {
        return Restarts.of(statement, context, defaults, call);
    }
}
