package io.kerf.engine.plan.query;

import io.kerf.api.error.KerfException;
import io.kerf.api.merge.MergePlan;
import io.kerf.api.merge.ResultMerger;
import io.kerf.api.merge.Rows;
import io.kerf.api.merge.Sent;
import io.kerf.api.merge.ShardQuery;
import io.kerf.api.run.Execution;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.config.Configuration;
import io.kerf.engine.merge.StreamingMerger;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Hazards;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plugin.Returned;
import io.kerf.engine.route.Routing;
import io.kerf.engine.route.Selection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The plan of the first merger that accepts a query, or else why none does.
 *
 * @param later the mergers that were not asked
 */
record MergeChoice(@Nullable MergePlan accepted, List<ResultMerger> later, String construct, String reason) {
    /** For a kind of run that the query cannot have. */
    static final MergeChoice NEVER = new MergeChoice(null, "this query", "it has no merge plan");

    private static final String ADVICE = Configuration.advice("unmerged");

    MergeChoice(@Nullable MergePlan accepted, String construct, String reason) {
        this(accepted, List.of(), construct, reason);
    }

    static MergeChoice make(
            Draft draft, Bound.OfQuery query, Routing routing, @Nullable String obstacle, List<ResultMerger> mergers)
            throws SQLException {
        if (Hazards.limitsWork(query)) {
            return new MergeChoice(
                    null,
                    "ROWS EXAMINED across shards",
                    "it counts the steps of one server's plan. Use LIMIT, or a timeout");
        }
        CopiedCode copied = draft.calls() == null ? null : CopiedCode.of(draft, mergers);
        PlannedRoute route = new PlannedRoute(draft, routing, obstacle, copied);
        MergeChoice first = null;
        for (int i = 0; i < mergers.size(); i++) {
            ResultMerger merger = mergers.get(i);
            Optional<MergePlan> plan = Returned.by(merger, "plan", merger.plan(query, route));
            if (plan.isPresent()) {
                return new MergeChoice(
                        route.finishes() ? new Stepwise(plan.get(), copied) : plan.get(),
                        mergers.subList(i + 1, mergers.size()),
                        "",
                        "");
            }
            first = merger instanceof StreamingMerger ? route.refusal() : first;
        }
        MergeChoice refusal = route.refusal();
        Optional<MergePlan> risky = first == null ? Optional.empty() : StreamingMerger.lastResort(query, route);
        if (risky.isPresent()) {
            return new MergeChoice(risky.get(), "", "");
        }
        String tables = query.tables().stream()
                .map(table -> table.name().last().name())
                .distinct()
                .collect(Collectors.joining(", "));
        return new MergeChoice(
                null,
                refusal.construct() + " (on " + tables + ")",
                refusal.reason() + (refusal.equals(first) ? ". " + ADVICE : ""));
    }

    /** A cancel or a timeout also strikes between the steps. */
    private record Stepwise(MergePlan plan, @Nullable CopiedCode copied) implements MergePlan {
        @Override
        public Rows run(Execution execution) throws SQLException {
            Run run = (Run) execution;
            return run.executor().together(run.call(), () -> Returned.by(plan, "run", plan.run(run)));
        }

        @Override
        public List<ShardQuery> queries() {
            return plan.queries();
        }

        @Override
        public List<Sent> preview(Execution execution) throws SQLException {
            return plan.preview(execution);
        }

        @Override
        public String describe() {
            return plan.describe() + (copied == null ? "" : "; " + copied.describe());
        }
    }

    MergePlan plan(Selection selection) throws KerfException {
        if (accepted == null) {
            throw KerfException.refused(
                    construct, equals(NEVER) && selection instanceof Selection.Apart apart ? apart.reason() : reason);
        }
        return accepted;
    }
}
