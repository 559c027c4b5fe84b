package io.kerf.engine.routine;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.routine.SessionUses.Kind;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/** What the sequences, locks, variables and temporary tables in a statement's code ask of the one connection that is to run all of it. */
record SessionNeeds(List<SessionUses.Use> uses, String defaultSource) {

    static SessionNeeds of(Reach reach, String defaultSource) {
        return new SessionNeeds(
                reach.bodies.stream()
                        .flatMap(body -> body.session.all().stream())
                        .toList(),
                defaultSource);
    }

    private boolean has(Kind kind) {
        return uses.stream().anyMatch(use -> use.kind() == kind);
    }

    /** Those of the sources that will do. A sequence may have moved to the table of another, and else fails there. */
    List<String> among(List<String> sources) {
        return has(Kind.SIGNAL) || has(Kind.TEMPORARY_TABLE) || (has(Kind.SEQUENCE) && sources.contains(defaultSource))
                ? sources.stream().filter(defaultSource::equals).toList()
                : sources;
    }

    /** Whether no rows that Kerf reads beforehand could depend on what the code sets. */
    boolean allowReadingAhead(Bound bound, Collection<CallSites.Site> sites, boolean copies) {
        if (!has(Kind.STATE)) {
            return true;
        }
        // Row security may go by a setting.
        if (copies && bound.dialect() == Dialect.POSTGRESQL) {
            return false;
        }
        return !(bound.syntax() instanceof Query query)
                || Stream.of(
                                sites.stream().map(site -> site.name().span()),
                                bound.all(Expr.Variable.class).stream().map(Expr::span),
                                bound.all(Expr.Call.class).stream()
                                        .filter(call -> call.function().equals("CURRENT_SETTING"))
                                        .map(Expr::span))
                        .flatMap(spans -> spans)
                        .allMatch(span -> isEvaluatedLast(query, span));
    }

    /** In the outermost select list, and in none of its subqueries. */
    private static boolean isEvaluatedLast(Query query, Span span) {
        return query.body() instanceof Select select
                && select.items().stream()
                        .anyMatch(item -> item.span().contains(span)
                                && item.descendants().stream()
                                        .noneMatch(node -> node instanceof Query
                                                && node.span().contains(span)));
    }

    List<String> sequences() {
        return uses.stream()
                .filter(use -> use.kind() == Kind.SEQUENCE)
                .map(SessionUses.Use::name)
                .filter(name -> !name.isEmpty())
                .toList();
    }
}
