package io.kerf.engine.plan.lock;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.execute.Outcome;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.PlanWrapper;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.plan.restate.Spliced;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * MySQL's FOR UPDATE where the rows have to be gathered. InnoDB locks all that a query reads, so here each read of a shard
 * locks, as those of a write do.
 *
 * @param unlocked the query without its locking clause
 * @param tables the actual tables, in lower case
 */
public record LockedInputs(Plan plan, Spliced unlocked, Set<String> tables) implements PlanWrapper {
    public static Plan around(Plan plan, Draft draft) throws SQLException {
        Bound bound = draft.bound();
        if (bound.dialect() != Dialect.MYSQL
                || !(bound.syntax() instanceof Query query)
                || query.locks().size() != 1
                || bound.effect() != Effect.LOCK
                || !(query.body() instanceof Select)
                || draft.routing(List.of()).alwaysOneShard()) {
            return plan;
        }
        Span lock = query.locks().get(0).span();
        return bound.text(lock).matches("(?i)FOR\\s+UPDATE")
                ? new LockedInputs(
                        plan,
                        Spliced.of(draft.logicalEdits(), draft.span(), List.of(lock)),
                        bound.scans().stream()
                                .flatMap(scan -> scan.placement().nodes().stream())
                                .map(node -> node.table().toLowerCase(Locale.ROOT))
                                .collect(Collectors.toUnmodifiableSet()))
                : plan;
    }

    private <T> T choose(Run run, Phrase.Use<T> use, Phrase.Use<T> gathering) throws SQLException {
        try {
            return use.apply(plan, run);
        } catch (KerfException e) {
            if (e.code() != ErrorCode.REFUSED || run.isDerived()) {
                throw e;
            }
            Phrase query = new Phrase(run);
            unlocked.addTo(query, List.of("").iterator());
            return query.restated(gathering);
        }
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        return choose(run, Plan::run, (gathering, inner) -> run.executor()
                .atomically(run.call(), () -> run.locking(tables, () -> gathering.run(inner))));
    }

    @Override
    public Preview preview(Run run) throws SQLException {
        return choose(run, Plan::preview, Plan::preview);
    }
}
