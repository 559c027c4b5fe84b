package io.kerf.engine.planner;

import io.kerf.api.route.Redirect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Statement;
import io.kerf.engine.execute.Call;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Divides an INSERT whose rows the redirects send different ways. Each part is a statement, with a plan of its own. */
final class Sides {
    /** Plans a part. */
    @FunctionalInterface
    interface Planning {
        Plan plan(Lexed text) throws SQLException;
    }

    @FunctionalInterface
    private interface Action<T> {
        T apply(Plan plan, Run run) throws SQLException;
    }

    private final List<Redirect.ByValue> deciders;
    private final int rowCount;
    private final Planning planning;

    Sides(List<Redirect> redirects, Statement statement, Planning planning) {
        this.deciders = redirects.stream()
                .filter(Redirect.ByValue.class::isInstance)
                .map(Redirect.ByValue.class::cast)
                .toList();
        this.rowCount = Math.max(1, rows(statement).size());
        this.planning = planning;
    }

    private static List<Expr.Row> rows(Statement statement) {
        return statement instanceof Dml.Insert insert && insert.source() instanceof QueryBody.Values values
                ? values.rows()
                : List.of();
    }

    boolean areMixed(Run run) throws SQLException {
        for (int i = 0; rowCount > 1 && i < deciders.size(); i++) {
            int first = deciders.get(i).side(run, 0);
            for (int row = 1; row < rowCount; row++) {
                if (deciders.get(i).side(run, row) != first) {
                    return true;
                }
            }
        }
        return false;
    }

    /** For each row, its side under each redirect, leaving out those at the end that say 0. */
    List<List<Integer>> ofRows(Run run) throws SQLException {
        List<List<Integer>> all = new ArrayList<>(rowCount);
        for (int row = 0; row < rowCount; row++) {
            List<Integer> side = new ArrayList<>(deciders.size());
            for (Redirect.ByValue decider : deciders) {
                side.add(decider.side(run, row));
            }
            while (!side.isEmpty() && side.get(side.size() - 1) == 0) {
                side.remove(side.size() - 1);
            }
            all.add(side);
        }
        return all;
    }

    /** For each row its part, numbered in the order of their first rows. */
    private int[] parts(Run run) throws SQLException {
        Map<List<Integer>, Integer> numbers = new HashMap<>();
        return ofRows(run).stream()
                .mapToInt(side -> numbers.computeIfAbsent(side, absent -> numbers.size()))
                .toArray();
    }

    Outcome run(Run run) throws SQLException {
        int[] parts = parts(run);
        List<Outcome> outcomes = new ArrayList<>();
        try {
            run.executor().atomically(run.call(), () -> eachPart(run, parts, Plan::run, outcomes));
        } catch (SQLException | RuntimeException | Error e) {
            CombinedOutcome.closeAfter(e, outcomes);
            throw e;
        }
        return CombinedOutcome.ofWrite(outcomes, parts);
    }

    Plan.Preview preview(Run run) throws SQLException {
        List<Plan.Preview> previews = eachPart(run, parts(run), Plan::preview, new ArrayList<>());
        return new Plan.Preview(
                previews.stream().flatMap(part -> part.units().stream()).toList(), "add the counts");
    }

    /** The part of the first row goes last, so that LAST_INSERT_ID() is that row's. The results are in the parts' order. */
    private <T> List<T> eachPart(Run run, int[] parts, Action<T> action, List<T> results) throws SQLException {
        Call call = run.call();
        Lexed text = call.text();
        Parameters parameters = call.parameters();
        // The plan may have been made from a text with other literals, and so with other offsets.
        Statement parsed = Parser.parse(text);
        Statement insert = parsed instanceof Statement.Preview preview ? preview.statement() : parsed;
        try {
            for (int part = IntStream.of(parts).max().orElseThrow(); part >= 0; part--) {
                List<Span> kept = kept(insert, parts, part);
                call.text(text.excerpt(kept));
                call.parameters(parameters.select(IntStream.range(0, text.parameterCount())
                        .filter(index -> covers(kept, text.parameterOffset(index)))
                        .toArray()));
                call.detour(null);
                results.add(
                        0,
                        action.apply(planning.plan(call.text()), run.fresh(null).watching(run.freshness())));
            }
            return results;
        } finally {
            call.text(text);
            call.parameters(parameters);
        }
    }

    /** The pieces of the text that make up a part, in order. A row after the part's first comes with the comma before it. */
    private static List<Span> kept(Statement insert, int[] parts, int part) {
        List<Expr.Row> rows = rows(insert);
        List<Span> kept = new ArrayList<>(
                List.of(new Span(insert.span().start(), rows.get(0).span().start())));
        for (int row = 0; row < parts.length; row++) {
            if (parts[row] == part) {
                Span own = rows.get(row).span();
                kept.add(
                        kept.size() == 1
                                ? own
                                : new Span(rows.get(row - 1).span().end(), own.end()));
            }
        }
        kept.add(new Span(rows.get(rows.size() - 1).span().end(), insert.span().end()));
        return kept;
    }

    private static boolean covers(List<Span> spans, int offset) {
        Comparator<Span> byPlace =
                (span, point) -> span.end() <= point.start() ? -1 : span.start() > point.start() ? 1 : 0;
        return Collections.binarySearch(spans, Span.at(offset), byPlace) >= 0;
    }
}
