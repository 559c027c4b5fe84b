package io.kerf.engine.plan.write;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Rows;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.MemoryRows;
import io.kerf.engine.execute.SpooledRows;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Hazards;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.ShardSql;
import io.kerf.engine.route.Selection;
import io.kerf.engine.unit.BatchEntry;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.unit.Tap;
import io.kerf.engine.unit.Unit;
import io.kerf.engine.write.Patience;
import io.kerf.engine.write.RowKey;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A write to a replicated table that computes the same on each copy. The first copy goes first, so that writers of one
 * row queue there, and the others must then report the same count.
 */
final class CopiesPlan implements Plan {
    private final Scan table;
    private final List<Selection.Shard> copies;
    private final ShardSql whole;
    private final ShardSql spread;
    private final @Nullable GeneratedKeys generated;
    private final @Nullable Plan byKey;
    private final @Nullable Timestamps timestamps;
    private final boolean mysql;
    private final boolean onlyInserts;
    private final boolean inserts;

    /** {@code byKey} is for a statement that may find other rows in a later copy, where reads take no range locks. */
    CopiesPlan(Draft draft, Dml dml, Scan table, @Nullable GeneratedKeys generated, @Nullable Plan byKey)
            throws SQLException {
        String obstacle = obstacle(draft, dml, table);
        if (obstacle != null) {
            throw KerfException.refused(draft.describe() + ", which each data source has a copy of", obstacle);
        }
        this.table = table;
        this.generated = generated;
        this.byKey = byKey;
        copies = Objects.requireNonNull(draft.routing(List.of()).copies(table));
        whole = draft.whole();
        spread = draft.sql(draft.wholeSpreadEdits().compile(draft.span()));
        mysql = draft.bound().dialect() == Dialect.MYSQL;
        inserts = dml instanceof Dml.Insert;
        onlyInserts = dml instanceof Dml.Insert insert && !InsertedRows.meetsRows(insert);
        timestamps = Timestamps.ofShards(draft, dml);
    }

    /** Why the copies could come to differ if each got the statement; null if they cannot. */
    static @Nullable String obstacle(Draft draft, Dml dml, Scan table) throws SQLException {
        Bound bound = draft.bound();
        if (draft.routing(List.of()).copies(table) == null) {
            return "not each of them has all the rows of the other tables that the statement reads";
        }
        if (!(dml instanceof Dml.Insert)
                && bound.scans().size() > 1
                && RowKey.of(bound.dialect(), table.schema().orElseThrow()).isPresent()) {
            return "the other tables may change between two copies";
        }
        boolean updates = !Clauses.assignments(dml).isEmpty()
                || (dml instanceof Dml.Insert insert && insert.verb() == Dml.Insert.Verb.MERGE);
        for (ColumnSchema column : table.schema().orElseThrow().columns()) {
            List<Dml.Assignment> assigned = Clauses.assignments(bound, dml, table, column.name());
            boolean varies = column.defaultValue() == ColumnSchema.Default.COUNTER
                    || column.defaultValue() == ColumnSchema.Default.VOLATILE;
            if ((column.changesOnUpdate() && updates && assigned.isEmpty() && bound.dialect() != Dialect.MYSQL)
                    || (varies
                            && assigned.stream()
                                    .flatMap(one -> one.value().descendants().stream())
                                    .anyMatch(node -> node instanceof Expr value && InsertedRows.isDefault(value)))) {
                return "each copy would compute " + column.name() + " by itself";
            }
        }
        return Hazards.ofCopying(bound);
    }

    private List<Unit> units(Run run, GeneratedKeys.Use use) throws SQLException {
        if (generated != null) {
            generated.fill(run, use);
        }
        return Timestamps.pinAll(timestamps, spread.units(copies, run), run);
    }

    /** Whether no other writer can add to the rows that a statement has found. */
    private boolean locksRanges(Run run) throws SQLException {
        return mysql && run.executor().isolation() >= Connection.TRANSACTION_REPEATABLE_READ;
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        if (byKey != null && !locksRanges(run)) {
            return byKey.run(run);
        }
        List<Unit> units = units(run, GeneratedKeys.Use.RUN);
        Outcome outcome = onlyInserts
                ? CombinedOutcome.ofCopies(run.executor().all(units, Effect.WRITE, run.call()))
                : run.executor().atomically(run.call(), () -> compared(units, run));
        countOnce(units, 1, run);
        return generated == null ? outcome : generated.report().addTo(outcome, run);
    }

    /** Of these units, which have run, so many were for the first copy. */
    static void countOnce(List<Unit> units, int first, Run run) {
        Tap tap = run.executor().tap();
        if (tap != null && units.size() > first) {
            tap.repeated(units.subList(first, units.size()));
        }
    }

    private Outcome compared(List<Unit> units, Run run) throws SQLException {
        Outcome first = detached(
                run.executor()
                        .all(units.subList(0, 1), Effect.WRITE, run.call())
                        .get(0),
                run);
        long wanted = count(first);
        if (wanted == 0) {
            return first;
        }
        List<Unit> others = units.subList(1, units.size());
        List<Outcome> outcomes = run.executor().all(others, Effect.WRITE, run.call());
        Patience patience = new Patience();
        for (int i = 0; i < others.size(); i++) {
            long count = countAndClose(outcomes.get(i), run);
            // The commit that brought the row may not have reached this copy yet.
            while (count == 0 && !inserts && patience.await()) {
                count = countAndClose(
                        run.executor()
                                .all(others.subList(i, i + 1), Effect.WRITE, run.call())
                                .get(0),
                        run);
            }
            requireAlike(count, wanted, table);
        }
        return first;
    }

    /** With its rows in memory, so that they can be counted. */
    private static Outcome detached(Outcome outcome, Run run) throws SQLException {
        Rows rows = outcome.rows();
        if (rows == null || rows instanceof SpooledRows) {
            return outcome;
        }
        try (outcome) {
            return new CombinedOutcome(
                    MemoryRows.copyOf(Objects.requireNonNull(rows.current()), run.call()), -1, null, List.of());
        }
    }

    private static long count(Outcome detached) throws SQLException {
        Rows rows = detached.rows();
        return rows instanceof SpooledRows copy
                ? copy.size()
                : rows instanceof MemoryRows copy ? copy.all().size() : detached.count();
    }

    private static long countAndClose(Outcome outcome, Run run) throws SQLException {
        try (Outcome copy = detached(outcome, run)) {
            return count(copy);
        }
    }

    static void requireAlike(long count, long first, Scan table) throws KerfException {
        if (count != first) {
            throw new KerfException(
                    ErrorCode.CONTENDED,
                    "The statement wrote " + first + " rows in the first copy of " + table.table() + " and " + count
                            + " in another, and was undone. Try again; if it fails again, the copies differ");
        }
    }

    @Override
    public @Nullable BatchEntry entry(Run run) throws SQLException {
        if (!onlyInserts && !locksRanges(run)) {
            return null;
        }
        BatchEntry entry =
                new BatchEntry(units(run, GeneratedKeys.Use.BATCH), run.call().parameters(), true);
        if (generated != null) {
            generated.report().batched(run);
        }
        return entry;
    }

    @Override
    public @Nullable Rows generatedKeys(Parameters parameters, Outcome outcome, Call call) throws SQLException {
        return generated == null ? outcome.keys() : generated.report().keys(parameters, outcome, call.keys());
    }

    @Override
    public Preview preview(Run run) throws SQLException {
        return byKey != null && !locksRanges(run)
                ? byKey.preview(run)
                : new Preview(units(run, GeneratedKeys.Use.PREVIEW), "the result of one copy");
    }

    @Override
    public Unit representative(Run run) throws SQLException {
        if (generated != null) {
            generated.fill(run, GeneratedKeys.Use.DESCRIBE);
        }
        return whole.representative(copies.get(0), run);
    }
}
