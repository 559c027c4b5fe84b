package io.kerf.engine.plan.lock;

import io.kerf.api.bind.Effect;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.PlanWrapper;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.plan.restate.Spliced;
import io.kerf.engine.unit.Outcome;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * MySQL's FOR UPDATE where the rows have to be gathered. InnoDB locks all that a query reads, so here each read of a shard
 * locks, as those of a write do.
 *
 * @param unlocked the statement without its locking clause
 * @param tables the actual tables to lock, in lower case; none for a write, which does that itself
 */
public record LockedInputs(Plan plan, Spliced unlocked, Set<String> tables) implements PlanWrapper {
    public static Plan around(Plan plan, Draft draft) throws SQLException {
        Bound bound = draft.bound();
        List<Query> locking = bound.dialect() != Dialect.MYSQL
                ? List.of()
                : bound.all(Query.class).stream()
                        .filter(query -> !query.locks().isEmpty())
                        .toList();
        if (locking.size() != 1 || draft.routing(List.of()).alwaysOneShard()) {
            return plan;
        }
        Query query = locking.get(0);
        Span lock = query.locks().get(0).span();
        boolean reads = query.equals(bound.syntax()) && bound.effect() == Effect.LOCK;
        if (query.locks().size() != 1
                || !(query.body() instanceof Select)
                || !bound.text(lock).matches("(?i)FOR\\s+UPDATE")
                || !(reads || isLockedByWrite(bound, query))) {
            return plan;
        }
        return new LockedInputs(
                plan,
                Spliced.of(draft.logicalEdits(), draft.span(), List.of(lock)),
                reads ? actualNames(bound.scans().stream()) : Set.of());
    }

    /** The steps of an UPDATE or a DELETE lock for update whatever they read of its own tables. */
    private static boolean isLockedByWrite(Bound bound, Query query) {
        return (bound.syntax() instanceof Dml.Update || bound.syntax() instanceof Dml.Delete)
                && actualNames(bound.scans().stream().filter(Scan::written))
                        .containsAll(actualNames(bound.scans().stream().filter(scan -> query.span()
                                .contains(scan.name().span()))));
    }

    private static Set<String> actualNames(Stream<Scan> scans) {
        return scans.flatMap(scan -> scan.placement().nodes().stream())
                .map(node -> node.table().toLowerCase(Locale.ROOT))
                .collect(Collectors.toUnmodifiableSet());
    }

    private <T> T choose(Run run, Phrase.Use<T> use, Phrase.Use<T> gathering) throws SQLException {
        return Fallback.ifRefused(run, () -> use.apply(plan, run), () -> {
            Phrase query = new Phrase(run);
            unlocked.addTo(query, List.of("").iterator());
            return query.restated(gathering);
        });
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        if (tables.isEmpty()) {
            return choose(run, Plan::run, Plan::run);
        }
        return choose(run, Plan::run, (gathering, inner) -> run.executor()
                .atomically(run.call(), () -> run.locking(tables, () -> gathering.run(inner))));
    }

    @Override
    public Preview preview(Run run) throws SQLException {
        return choose(run, Plan::preview, Plan::preview);
    }
}
