package io.kerf.engine.planner;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.KerfException;
import io.kerf.api.schema.Catalog;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Name;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Binder;
import io.kerf.engine.catalog.RedirectedCatalog;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.Detour;
import io.kerf.engine.logical.LongNames;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.ddl.Completion;
import io.kerf.engine.plan.ddl.DdlPlanner;
import io.kerf.engine.plan.write.Writes;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import io.kerf.engine.write.Rewind;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** DDL. Its units are worked out for each run, since they depend on what exists at that moment. */
record SchemaPlan(Ddl statement, Span span, Binder binder, DdlPlanner planner, Sources sources, Writes writes)
        implements Plan {

    private DdlPlanner.Steps steps(Run run) throws SQLException {
        return Parser.walk(statement, tree -> planner.plan(statement, span, context(run.call()), run.call()));
    }

    private Binder context(Call call) throws SQLException {
        Catalog catalog = RedirectedCatalog.of(sources, binder.catalog(), targets(call.detour()));
        return new Binder(call.text(), statement, binder.placer(), catalog);
    }

    private Map<String, String> targets(@Nullable Detour detour) throws SQLException {
        Map<String, String> targets = new HashMap<>();
        for (Source source : sources.logical()) {
            try {
                if (detour != null && detour.target(source) != source) {
                    targets.put(source.name(), detour.target(source).name());
                }
            } catch (KerfException refusal) {
                // It comes again if the statement needs this source.
            }
        }
        return targets;
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        List<Rewind.Restart> restarts = writes.restarts(statement, binder, run.call());
        Outcome outcome = send(run);
        for (Rewind.Restart restart : restarts) {
            restart.run();
        }
        return outcome;
    }

    private Outcome send(Run run) throws SQLException {
        Outcome stepped = planner.runInSteps(statement, span, context(run.call()), run);
        if (stepped != null) {
            return stepped;
        }
        DdlPlanner.Steps steps = steps(run);
        planner.checkRows(statement, span, context(run.call()), run);
        LongNames.keep(run.call().text(), steps.units(), sources);
        if (steps.units().isEmpty() || new Completion(steps, binder, run.call()).run(statement)) {
            return new Outcome.Count(0);
        }
        if (steps.temporary()) {
            for (Unit unit : steps.units()) {
                run.executor().pin(unit);
            }
        }
        if (statement instanceof Ddl.Maintain maintain
                && run.call().text().syntax().dialect() == Dialect.MYSQL
                && !binder.placer().passThrough()
                && maintain.tables().stream()
                        .map(Name::qualifier)
                        .allMatch(
                                database -> database == null || binder.placer().isLogicalDatabase(database))) {
            return MaintenanceReport.of(
                    run.executor().all(steps.units(), Effect.DDL, run.call()),
                    binder.placer(),
                    binder.catalog(),
                    run.call());
        }
        if (steps.units().size() == 1) {
            return run.executor().one(steps.units().get(0), Effect.DDL, run.call());
        }
        List<Outcome> done = run.executor().all(steps.units(), Effect.DDL, run.call());
        return steps.copies() && done.get(0).rows() == null
                ? CombinedOutcome.ofCopies(done)
                : CombinedOutcome.ofWrite(done);
    }

    @Override
    public Preview preview(Run run) throws SQLException {
        return new Preview(steps(run).units(), "none: DDL");
    }

    @Override
    public boolean changesSchema() {
        return !(statement instanceof Ddl.LockTables);
    }
}
