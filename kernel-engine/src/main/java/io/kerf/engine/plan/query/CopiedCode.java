package io.kerf.engine.plan.query;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.FinalQuery;
import io.kerf.api.merge.ResultMerger;
import io.kerf.api.merge.TableCopier;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.config.Configuration;
import io.kerf.engine.execute.Step;
import io.kerf.engine.plan.Clock;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.ShardSql;
import io.kerf.engine.rewrite.EditSet;
import io.kerf.engine.route.Selection;
import io.kerf.engine.routine.Calls;
import io.kerf.engine.routine.Copies;
import io.kerf.engine.routine.Narrowing;
import io.kerf.engine.source.Source;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** Runs a statement whose routines use tables that its source lacks, on temporary copies of those. */
public record CopiedCode(Copies copies, TableCopier copier, Dialect dialect, boolean writes, Source clock) {
    /** Null if the statement needs no copies. Otherwise it renames the calls: make it before any SQL is compiled. */
    public static @Nullable CopiedCode of(Draft draft, List<ResultMerger> mergers) throws KerfException {
        Calls calls = draft.calls();
        Copies copies = calls == null ? null : calls.copies();
        if (calls == null || copies == null) {
            return null;
        }
        TableCopier copier = mergers.stream()
                .flatMap(merger -> merger.copier().stream())
                .findFirst()
                .orElseThrow(() ->
                        KerfException.refused("this call", calls.reason() + ". " + Configuration.advice("unmerged")));
        return new CopiedCode(copies, copier, draft.bound().dialect(), calls.writes(), draft.defaultSource());
    }

    /** Has the statement call the copies of its routines. */
    void rename(EditSet edits) {
        copies.renamed().forEach((span, name) -> edits.replace(span, SqlText.of(name)));
    }

    /** The plan of a CALL, or of a query with PROCEDURE ANALYSE. */
    public Plan call(Draft draft) throws SQLException {
        EditSet edits = draft.edits().fork();
        rename(edits);
        ShardSql sql = draft.sql(edits.compile(draft.span()));
        Selection.Shard shard = Objects.requireNonNull(
                draft.routing(List.of(), List.of()).on(draft.sources().get(copies.source())));
        boolean mysqlCall = dialect == Dialect.MYSQL && !Calls.isAnalysis(draft.bound());
        return new Plan() {
            @Override
            public Outcome run(Run run) throws SQLException {
                // Only the first result could be kept from a spare connection.
                if (mysqlCall && !run.executor().canStage()) {
                    throw KerfException.refused("this CALL in a read-only transaction", "it needs temporary tables");
                }
                Unit unit = sql.unit(shard, run);
                // Only of a write are all results kept.
                return run.executor()
                        .together(
                                run.call(),
                                () -> send(
                                        run,
                                        unit,
                                        null,
                                        column -> null,
                                        writes || mysqlCall ? Effect.WRITE : Effect.READ,
                                        null));
            }

            @Override
            public Preview preview(Run run) throws SQLException {
                return new Preview(List.of(sql.unit(shard, run)), describe());
            }

            @Override
            public boolean repeatable() {
                return false;
            }
        };
    }

    String describe() {
        return "copy "
                + copies.tables(false).stream().map(Copies.Table::name).collect(Collectors.joining(", "))
                + " for stored code";
    }

    /** @param streamed null for a result that is read whole */
    Outcome send(
            Run run,
            Unit unit,
            FinalQuery.@Nullable Staging rows,
            Narrowing.Gathered gathered,
            Effect effect,
            @Nullable Extent streamed)
            throws SQLException {
        boolean apart = !run.executor().canStage();
        if (apart && writes) {
            throw needsOwnConnection();
        }
        List<TableCopier.Table> tables = new ArrayList<>();
        for (Copies.Table table : copies.tables(apart)) {
            if (table.defined() && table.model() == null) {
                throw KerfException.refused(
                        "MATCH or DEFAULT() in code over copies of tables",
                        "no temporary table can have the definition of " + table.name()
                                + ". Send the code's queries themselves");
            }
            tables.add(new Reading(table, table.filter().sql(run, gathered), run));
        }
        Unit moved = unit.on(run.executor().primaryBehind(unit.source()));
        FinalQuery.Staging routines = copies.routines(apart, copies.readsClock() ? Clock.now(run, clock) : "");
        return copier.copy(dialect, tables, made -> {
            FinalQuery.Staging all = nest(made, routines);
            return run.executor()
                    .staged(
                            rows == null ? all : nest(all, rows),
                            moved,
                            streamed == null ? null : streamed.read(moved, run),
                            effect,
                            run.call());
        });
    }

    static KerfException needsOwnConnection() {
        return KerfException.refused(
                "this call within a transaction",
                "its code writes, and needs temporary tables, which this transaction cannot have");
    }

    private static FinalQuery.Staging nest(FinalQuery.Staging outer, FinalQuery.Staging inner) {
        return new FinalQuery.Staging(
                () -> Stream.of(outer, inner)
                        .flatMap(
                                staging -> StreamSupport.stream(staging.before().spliterator(), false))
                        .iterator(),
                Stream.concat(inner.after().stream(), outer.after().stream()).toList());
    }

    private record Reading(Copies.Table table, @Nullable String condition, Run run) implements TableCopier.Table {
        @Override
        public String name() {
            return table.name();
        }

        @Override
        public TableSchema schema() {
            return table.schema();
        }

        @Override
        public Optional<String> model() {
            return Optional.ofNullable(table.model());
        }

        @Override
        public void read(String items, long limit, TableCopier.Reader reader) throws SQLException {
            String where = condition == null ? "" : " WHERE " + condition;
            Step<Boolean> read =
                    () -> run.query("SELECT " + items + " FROM " + table.sql() + where + " LIMIT " + limit, rows -> {
                        while (rows.next()) {
                            reader.read(Objects.requireNonNull(rows.current()));
                        }
                        return true;
                    });
            if (run.roundsFloats()) {
                run.executor().assuming("extra_float_digits", "3", read);
            } else {
                read.run();
            }
        }
    }
}
