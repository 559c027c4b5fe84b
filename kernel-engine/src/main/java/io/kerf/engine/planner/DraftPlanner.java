package io.kerf.engine.planner;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.ResultMerger;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Statement;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Hazards;
import io.kerf.engine.plan.OneShardPlan;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.block.SteppedCall;
import io.kerf.engine.plan.block.SteppedProcedure;
import io.kerf.engine.plan.control.ConnectionIds;
import io.kerf.engine.plan.control.SessionModes;
import io.kerf.engine.plan.control.SessionPlan;
import io.kerf.engine.plan.control.UnparsedStatements;
import io.kerf.engine.plan.query.CopiedCode;
import io.kerf.engine.plan.query.FoundRows;
import io.kerf.engine.plan.query.QueryPlan;
import io.kerf.engine.plan.restate.SampleArguments;
import io.kerf.engine.plan.write.CountingInsert;
import io.kerf.engine.plan.write.Writes;
import io.kerf.engine.routine.Calls;
import java.sql.SQLException;
import java.util.List;

/** Chooses the kind of plan for a query, a write or unparsed text, once it is bound and rewritten. */
final class DraftPlanner {
    private final Writes writes;
    private final List<ResultMerger> mergers;

    DraftPlanner(Writes writes, List<ResultMerger> mergers) {
        this.writes = writes;
        this.mergers = mergers;
    }

    Plan plan(Statement statement, Draft draft, Placer places) throws SQLException {
        Calls calls = draft.calls();
        if (calls != null && !calls.writers().isEmpty()) {
            try {
                return statement instanceof Statement.Unparsed
                        ? SteppedProcedure.of(draft, calls)
                        : SteppedCall.of(statement, draft, calls);
            } catch (KerfException refusal) {
                // The driver's getObject finds a cursor on any source.
                if (!calls.hidesCursors()) {
                    throw refusal;
                }
            }
        }
        return statement instanceof Statement.Explain
                ? whole(statement, draft, places)
                : writes.inParts(draft, () -> whole(statement, draft, places));
    }

    private Plan whole(Statement statement, Draft draft, Placer places) throws SQLException {
        Bound bound = draft.bound();
        CopiedCode copied = statement instanceof Query ? null : CopiedCode.of(draft, mergers);
        if (copied != null && statement instanceof Statement.Explain) {
            throw KerfException.refused(
                    "EXPLAIN across shards (PREVIEW shows that plan)", "it calls code that needs several");
        }
        return statement instanceof Statement.Unparsed unparsed
                ? AnalysisPlan.around(
                        UnparsedStatements.plan(draft, unparsed, places, copied == null ? null : copied.call(draft)),
                        draft.bound())
                : statement instanceof Statement.Explain explain
                        ? explain(draft, explain)
                        : SessionPlan.around(
                                CountingInsert.around(parsed(draft), bound), bound, SessionPlan.ofCalls(bound));
    }

    private Plan parsed(Draft draft) throws SQLException {
        Bound bound = draft.bound();
        if (!(bound.syntax() instanceof Dml)) {
            Hazards.refuseSequences(bound);
        }
        if (Hazards.limitsWork(bound)) {
            refuseSpreadWrites(bound, "ROWS EXAMINED in this write");
        }
        FoundRows.answer(draft);
        ConnectionIds.answer(draft);
        SessionModes.answer(draft);
        for (Dml nested : bound.all(Dml.class)) {
            if (nested != bound.syntax()) {
                refuseSpreadWrites(bound, "a write within WITH");
            }
        }
        Plan sampled = bound.isPlainQuery() ? null : SampleArguments.of(draft);
        if (sampled != null) {
            return sampled;
        }
        boolean creates = bound.all(Select.class).stream()
                .anyMatch(select -> select.into() != null && select.into().table() != null);
        if (creates) {
            refuseSpreadWrites(bound, "SELECT INTO");
            return new OneShardPlan(draft.routing(List.of()), draft.whole(), Effect.DDL, "SELECT INTO", true, true);
        }

        writes.findClockDefaults(draft);
        if (bound instanceof Bound.OfQuery query) {
            return new QueryPlan(draft, query, mergers);
        }
        return writes.plan(draft, (Dml) bound.syntax());
    }

    private static Plan explain(Draft draft, Statement.Explain explain) throws SQLException {
        if (explain.analyze()) {
            refuseSpreadWrites(draft.bound(), "EXPLAIN ANALYZE of a write");
        }
        Effect effect = explain.analyze() ? draft.bound().effect() : Effect.READ;
        return new OneShardPlan(
                draft.routing(draft.bound().spine()),
                draft.whole(),
                effect,
                "EXPLAIN across shards (PREVIEW shows that plan)",
                false,
                false);
    }

    private static void refuseSpreadWrites(Bound bound, String construct) throws KerfException {
        for (Scan scan : bound.scans()) {
            if (scan.written() && scan.placement().nodes().size() > 1) {
                throw KerfException.refused(construct, "table " + scan.table() + " lies on several shards");
            }
        }
    }
}
