package io.kerf.engine.plan.query;

import io.kerf.api.bind.Effect;
import io.kerf.api.merge.Rows;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Hazards;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.rewrite.EditSet;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.unit.Outcome;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** MySQL's SQL_CALC_FOUND_ROWS across shards, as two queries that each move few rows: a count, and the page. */
record CountedPage(Template count, Template page) {
    private static final Pattern MODIFIER = Pattern.compile("(?i)\\bSQL_CALC_FOUND_ROWS\\b");

    /** Null unless it has a limit, and gives one row for each that passes its WHERE, whenever that is evaluated. */
    static @Nullable CountedPage of(Draft draft, Bound.OfQuery bound) throws SQLException {
        Query query = bound.syntax();
        if (!(query.body() instanceof Select select)
                || !select.modifiers().contains("SQL_CALC_FOUND_ROWS")
                || query.limit() == null
                || select.from().isEmpty()
                || select.items().isEmpty()
                || select.distinct()
                || select.groupBy() != null
                || select.having() != null
                || !bound.isRowByRow(query)
                || bound.effect() != Effect.READ
                || Hazards.ofSpreading(bound) != null
                || picksAtRandom(bound, select)) {
            return null;
        }
        Span options =
                new Span(select.span().start(), select.items().get(0).span().start());
        EditSet edits = draft.logicalEdits().fork();
        MODIFIER.matcher(bound.text(options))
                .results()
                .forEach(word -> edits.replace(
                        new Span(options.start() + word.start(), options.start() + word.end()), SqlText.EMPTY));
        SqlText count = (query.with() == null
                        ? SqlText.EMPTY
                        : SqlText.EMPTY.copy(query.with().span()).text(" "))
                .text("SELECT COUNT(*) FROM ")
                .append(SqlText.join(
                        ", ",
                        select.from().stream()
                                .map(item -> SqlText.EMPTY.copy(item.span()))
                                .toList()));
        return new CountedPage(
                edits.compile(
                        select.where() == null
                                ? count
                                : count.text(" WHERE ").copy(select.where().span())),
                edits.compile(query.span()));
    }

    private static boolean picksAtRandom(Bound bound, Select select) throws SQLException {
        for (Node node : Stream.<Node>concat(select.from().stream(), Stream.ofNullable(select.where()))
                .flatMap(clause -> clause.descendants().stream())
                .toList()) {
            if (node instanceof Expr.Call call
                    && bound.function(call).dependence() == FunctionTraits.Dependence.RANDOM) {
                return true;
            }
        }
        return false;
    }

    Outcome run(Run run) throws SQLException {
        return run.executor()
                .finding(
                        () -> run.consulting(() -> new Phrase(run).add(count).planned(CountedPage::count)),
                        () -> new Phrase(run).add(page).planned(Plan::run));
    }

    private static long count(Plan plan, Run run) throws SQLException {
        try (Outcome outcome = plan.run(run)) {
            Rows rows = Objects.requireNonNull(outcome.rows());
            rows.next();
            ResultSet row = rows.current();
            return row == null ? Long.parseLong(rows.cell(1).text()) : row.getLong(1);
        }
    }

    Plan.Preview preview(Run run) throws SQLException {
        Plan.Preview counting = new Phrase(run).add(count).planned(Plan::preview);
        Plan.Preview paging = new Phrase(run).add(page).planned(Plan::preview);
        return new Plan.Preview(
                Stream.concat(counting.units().stream(), paging.units().stream())
                        .toList(),
                "count the rows, then " + paging.merge());
    }
}
