package io.kerf.engine.plan.lock;

import io.kerf.api.bind.Effect;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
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
import io.kerf.engine.write.LockingReads;
import java.sql.SQLException;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * MySQL's locking read where the rows have to be gathered. InnoDB locks all that a query reads, so here each read of a shard
 * locks, as those of a write do.
 *
 * @param unlocked the statement without its locking clauses, which are all alike
 * @param reads how to lock; null for a write, which does that itself
 */
public record LockedInputs(
        Plan plan, Spliced unlocked, @Nullable LockingReads reads) implements PlanWrapper {
    private static final String CLAUSE =
            "(?i)(FOR\\s+(UPDATE|SHARE)|LOCK\\s+IN\\s+SHARE\\s+MODE)(\\s+(NOWAIT|WAIT\\s+\\d+|SKIP\\s+LOCKED))?";

    public static Plan around(Plan plan, Draft draft) throws SQLException {
        Bound bound = draft.bound();
        List<Query> locking = bound.dialect() != Dialect.MYSQL
                ? List.of()
                : bound.all(Query.class).stream()
                        .filter(query -> !query.locks().isEmpty())
                        .toList();
        if (locking.isEmpty()
                || draft.routing(List.of()).alwaysOneShard()
                || locking.stream().anyMatch(query -> query.locks().size() != 1 || !(query.body() instanceof Select))) {
            return plan;
        }
        List<Span> locks = locking.stream()
                .map(query -> query.locks().get(0).span())
                .sorted(Comparator.comparingInt(Span::start))
                .toList();
        String clause = bound.text(locks.get(0));
        if (!locks.stream().allMatch(lock -> bound.text(lock).equalsIgnoreCase(clause))) {
            return plan;
        }
        LockingReads reads =
                bound.syntax() instanceof Query && bound.effect() == Effect.LOCK ? reads(bound, locking, clause) : null;
        return reads != null
                        || (clause.matches("(?i)FOR\\s+UPDATE")
                                && locking.stream().allMatch(query -> isLockedByWrite(bound, query)))
                ? new LockedInputs(plan, Spliced.of(draft.logicalEdits(), draft.span(), locks), reads)
                : plan;
    }

    /** Null if the shards would skip or lock rows that they must not. */
    private static @Nullable LockingReads reads(Bound bound, List<Query> locking, String clause) {
        Query query = locking.get(0);
        Predicate<Scan> own = scan -> locking.stream().anyMatch(each -> reaches(each, scan));
        Set<String> locked = actualNames(bound.scans().stream().filter(own));
        boolean apart =
                Collections.disjoint(locked, actualNames(bound.scans().stream().filter(own.negate())));
        boolean exact = query.locks().get(0).skipLocked()
                ? apart
                        && locking.size() == 1
                        && query.limit() == null
                        && query.with() == null
                        && query.descendants().stream().noneMatch(From.Derived.class::isInstance)
                : apart || locking.contains(bound.syntax());
        return exact && clause.matches(CLAUSE) ? new LockingReads(bound.lexed().syntax(), locked, clause, false) : null;
    }

    /** A clause does not reach the tables of subqueries. */
    private static boolean reaches(Query query, Scan scan) {
        return query.span().contains(scan.name().span())
                && query.descendants().stream()
                        .noneMatch(node -> (node instanceof Expr.Subquery || node instanceof Expr.InQuery)
                                && node.span().contains(scan.name().span()));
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
        // The steps of a ClaimingRead lock their candidates in this way.
        return Fallback.ifRefused(
                !run.isDerived() || (reads != null && !run.locksReads()), () -> use.apply(plan, run), () -> {
                    Phrase query = new Phrase(run);
                    unlocked.addTo(query, Stream.generate(() -> "").iterator());
                    return query.restated(gathering);
                });
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        LockingReads locks = reads;
        if (locks == null) {
            return choose(run, Plan::run, Plan::run);
        }
        return choose(run, Plan::run, (gathering, inner) -> run.executor()
                .atomically(run.call(), () -> run.locking(locks, () -> gathering.run(inner))));
    }

    @Override
    public Preview preview(Run run) throws SQLException {
        return choose(run, Plan::preview, Plan::preview);
    }
}
