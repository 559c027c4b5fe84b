package io.kerf.engine.plan.query;

import io.kerf.api.bind.Effect;
import io.kerf.api.bind.TableScan;
import io.kerf.api.merge.FinalQuery;
import io.kerf.api.merge.Rows;
import io.kerf.api.merge.Sent;
import io.kerf.api.run.Execution;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.engine.execute.Executor;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.ShardSql;
import io.kerf.engine.route.Selection;
import io.kerf.engine.routine.Narrowing;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** The statement that one source answers from gathered rows. */
record PlannedFinal(
        Selection.Shard shard,
        ShardSql sql,
        Extent extent,
        Code code,
        @Nullable Description description) implements FinalQuery {
    /**
     * What the stored routines in it need.
     *
     * @param kept the tables that it reads in place
     */
    record Code(boolean writes, @Nullable CopiedCode copied, List<TableScan> kept, Narrowing.Gathered gathered) {}

    @Override
    public FinalQuery over(Function<ColumnSchema, Optional<List<String>>> values) {
        Narrowing.Gathered gathered = column -> code.kept().contains(column.table())
                ? null
                : values.apply(column.column()).orElse(null);
        return code.copied() == null
                ? this
                : new PlannedFinal(
                        shard, sql, extent, new Code(code.writes(), code.copied(), code.kept(), gathered), description);
    }

    @Override
    public boolean canStage(Execution execution) throws SQLException {
        return ((Run) execution).executor().canStage();
    }

    @Override
    public Rows run(Execution execution, IntFunction<String> blanks, @Nullable Staging staging) throws SQLException {
        Run run = (Run) execution;
        if (description != null) {
            description.prepare(run);
        }
        Outcome outcome = send(run, blanks, staging, true);
        run.opened().add(outcome);
        Rows rows = outcome.rows();
        if (rows == null) {
            return new Assigned(outcome.count());
        }
        return description == null ? rows : description.of(rows, run);
    }

    /** Stands for the result that SELECT INTO does not have. */
    record Assigned(long count) implements Rows {
        @Override
        public ResultSetMetaData metaData() {
            throw new IllegalStateException("SELECT INTO has no result");
        }

        @Override
        public int width() {
            return 0;
        }

        @Override
        public boolean next() {
            return false;
        }

        @Override
        public @Nullable ResultSet current() {
            return null;
        }
    }

    @Override
    public <T> T read(Execution execution, IntFunction<String> blanks, @Nullable Staging staging, Reader<T> reader)
            throws SQLException {
        Run run = (Run) execution;
        return run.consulting(() -> {
            try (Outcome outcome = send(run, blanks, staging, false)) {
                return reader.read(Objects.requireNonNull(outcome.rows()));
            }
        });
    }

    /** @param streams whether the result may be large */
    private Outcome send(Run run, IntFunction<String> blanks, @Nullable Staging staging, boolean streams)
            throws SQLException {
        Unit unit = sql.units(List.of(shard), run, blanks).get(0);
        Executor executor = run.executor();
        Effect effect = code.writes() ? Effect.WRITE : Effect.READ;
        CopiedCode copied = code.copied();
        if (copied != null && copied.copies().areNeededBy(unit.sql())) {
            return copied.send(
                    run,
                    unit,
                    staging,
                    code.gathered(),
                    effect,
                    streams && !code.writes() ? extent.with(effect) : null);
        }

        Extent read = code.writes() ? extent.with(effect) : extent;
        if (staging != null) {
            if (code.writes() && !executor.canStage()) {
                throw CopiedCode.needsOwnConnection();
            }

            Unit moved = onPrimary(unit, run);
            return executor.staged(staging, moved, streams ? read.read(moved, run) : null, effect, run.call());
        }
        return streams
                ? executor.read(read.read(unit, run), true, run.call()).get(0)
                : executor.one(unit, effect, run.call());
    }

    @Override
    public Sent preview(Execution execution, IntFunction<String> blanks) throws SQLException {
        Unit unit = sql.units(List.of(shard), (Run) execution, blanks).get(0);
        return new Sent(unit.source().name(), unit.sql());
    }

    /** A replica takes no temporary table. */
    private static Unit onPrimary(Unit unit, Run run) throws SQLException {
        return unit.on(run.executor().primaryBehind(unit.source()));
    }
}
