package io.kerf.engine.plan.block;

import io.kerf.api.merge.Rows;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Statement;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.ShardSql;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.plan.restate.Restatement;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.route.Routing;
import io.kerf.engine.routine.Calls;
import io.kerf.engine.routine.Writer;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A query that calls functions which write or lock rows on several sources. Kerf selects their arguments, and follows
 * the code for each of the rows, with each statement as a client's. All of it takes effect, or none.
 */
public final class SteppedCall implements Plan {

    /**
     * One item of the select list.
     *
     * @param around the text around its calls; none for an item that is selected first
     * @param typed its text, where MySQL makes that its label
     */
    private record Item(List<Template> around, @Nullable Template typed, boolean star) {}

    /** A query of a function in FROM: its text before and after that. */
    private record Table(Template before, String alias, Template after) {}

    /** The rows that the calls are for. {@code declared} has the types of the columns that the answer has too. */
    private record Given(Selected selected, List<String> declared) {}

    private final List<Site> sites;
    private final List<Callee> callees = new ArrayList<>();
    private final List<Item> items = new ArrayList<>();
    private final @Nullable Table table;
    private final Template rows;
    private final int arguments;
    private final ShardSql whole;
    private final Routing routing;

    private SteppedCall(Draft draft, CallingQuery query) throws SQLException, Obstacle {
        this.sites = query.sites;
        boolean mysql = draft.bound().dialect() == Dialect.MYSQL;
        SqlText select = SqlText.EMPTY.copy(query.before).text("SELECT ");
        for (CallingQuery.Item each : query.items) {
            Span span = each.item().span();
            List<Template> around = new ArrayList<>();
            int from = span.start();
            for (Span call : each.calls()) {
                around.add(draft.logicalEdits().compile(new Span(from, call.start())));
                from = call.end();
            }
            if (around.isEmpty()) {
                select = select.copy(span).text(", ");
            } else {
                around.add(draft.logicalEdits().compile(new Span(from, span.end())));
            }
            Template typed = mysql
                            && each.item().alias() == null
                            && each.item().descendants().stream().anyMatch(Expr.Call.class::isInstance)
                    ? draft.logicalEdits().compile(draft.logicalEdits().label(each.item()))
                    : null;
            items.add(new Item(around, typed, each.item().expr() instanceof Expr.Star));
        }
        From.Function from = query.table;
        this.table = from == null
                ? null
                : new Table(
                        draft.logicalEdits()
                                .compile(
                                        new Span(query.before.end(), from.span().start())),
                        from.alias() == null
                                ? sites.get(0).routine().name()
                                : from.alias().name().name(),
                        draft.logicalEdits().compile(new Span(from.span().end(), query.rest.end())));
        int count = 0;
        for (Site site : sites) {
            Callee callee = Callee.of(draft, site);
            callees.add(callee);
            for (int i = 0; i < site.arguments().size(); i++) {
                Span span = site.arguments().get(i).span();
                select = select.append(callee.argument(i, span)).text(" AS kerf_" + ++count + ", ");
            }
        }
        this.arguments = count;
        this.rows = draft.logicalEdits().compile(select.text("1 AS kerf_0 ").copy(query.rest));
        this.whole = draft.whole();
        this.routing = draft.routing(List.of());
    }

    public static Plan of(Statement statement, Draft draft, Calls calls) throws SQLException {
        CallingQuery query;
        try {
            query = new CallingQuery(statement, draft.bound(), calls.writers());
        } catch (Obstacle e) {
            throw calls.refused(calls.reason() + ", or " + e.getMessage());
        }
        try {
            return new SteppedCall(draft, query);
        } catch (Obstacle e) {
            throw e.refusal(calls);
        }
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        run.freshness().confirm();
        Notices notices = new Notices();
        Values values = callees.get(0).values(run);
        return callees.get(0).asOneStatement(run, () -> {
            Given given = select(run, values, notices);
            List<List<Value>> results = Callee.apart(run, () -> call(given, run, notices));
            Phrase answer = table == null ? answer(given, results, run, values) : answer(table, results, run, values);
            return notices.warnings() == null
                    ? answer.restated(Plan::run)
                    : notices.before(run.consulting(() -> answer.restated(Plan::run)));
        });
    }

    private Given select(Run run, Values values, Notices notices) throws SQLException {
        return new Phrase(run)
                .add(rows)
                .restated((plan, inner) -> inner.consulting(() -> {
                    try (Outcome outcome = plan.run(inner)) {
                        Rows result = Objects.requireNonNull(outcome.rows());
                        List<String> declared = new ArrayList<>();
                        for (int i = 1; i < result.width() - arguments; i++) {
                            declared.add(values.declared(result.metaData(), i));
                        }
                        Selected selected = Selected.of(outcome, values);
                        notices.add(outcome.warnings());
                        for (Callee callee : callees) {
                            callee.checkArguments(notices.warnings(), false, run);
                        }
                        return new Given(selected, declared);
                    }
                }));
    }

    /** For each row its own columns, and then the result of each call; or the rows of the function in FROM. */
    private List<List<Value>> call(Given given, Run run, Notices notices) throws SQLException {
        int own = given.declared().size();
        List<Callee.Invocation> invocations = new ArrayList<>();
        for (int i = 0; i < callees.size(); i++) {
            invocations.add(callees.get(i).prepare(arguments(given.selected().nulls(), own, i), run, notices));
        }
        List<List<Value>> all = new ArrayList<>();
        for (List<Value> row : given.selected().rows()) {
            List<Value> results = new ArrayList<>(row.subList(0, own));
            for (int i = 0; i < callees.size(); i++) {
                List<List<Value>> returned = invocations.get(i).call(arguments(row, own, i));
                if (table != null) {
                    return returned;
                }
                results.addAll(returned.get(0));
            }
            all.add(results);
        }
        return all;
    }

    private List<Value> arguments(List<Value> row, int own, int site) {
        int first = own
                + sites.subList(0, site).stream()
                        .mapToInt(each -> each.arguments().size())
                        .sum();
        return row.subList(first, first + sites.get(site).arguments().size());
    }

    /** The query itself, with a subquery in the place of its function. */
    private Phrase answer(Table from, List<List<Value>> results, Run run, Values values) throws SQLException {
        List<Writer.Parameter> columns = sites.get(0).routine().columns();
        List<String> types = columns.stream().map(Writer.Parameter::type).toList();
        Phrase answer = new Phrase(run).add(from.before());
        for (int i = 0; i < columns.size(); i++) {
            String name = columns.get(i).name();
            String label = !name.isEmpty() ? name : columns.size() == 1 ? from.alias() : "column" + (i + 1);
            answer.add((i == 0 ? " (SELECT " : ", ") + values.column(i, types.get(i)) + " AS "
                    + Dialect.POSTGRESQL.quote(label));
        }
        return answer.add(" FROM " + values.table(types, results) + ") AS " + Dialect.POSTGRESQL.quote(from.alias()))
                .add(from.after());
    }

    /** The select list, over a table of those rows. */
    private Phrase answer(Given given, List<List<Value>> results, Run run, Values values) throws SQLException {
        Dialect dialect = run.call().text().syntax().dialect();
        List<String> types = new ArrayList<>(given.declared());
        long named = items.stream()
                .filter(item -> item.around().isEmpty() && !item.star())
                .count();
        Phrase answer = new Phrase(run);
        int own = 0;
        int site = 0;
        for (Item item : items) {
            for (long n = !item.around().isEmpty()
                            ? 0
                            : item.star() ? given.declared().size() - named : 1;
                    n > 0;
                    n--) {
                answer.add(answer.length() == 0 ? "SELECT " : ", ").add(values.column(own, types.get(own)));
                String name = given.selected().names().get(own++);
                answer.add(item.typed() == null ? " AS " + dialect.quote(name) : "");
            }
            for (int i = 0; i < item.around().size(); i++) {
                if (i == 0) {
                    answer.add(answer.length() == 0 ? "SELECT " : ", ");
                } else {
                    Writer function = sites.get(site++).routine();
                    String type = function.columns().get(0).type();
                    String value = values.column(types.size(), type);
                    String label = dialect.quote(function.name());
                    // PostgreSQL labels a column after its function, or after the column of a subquery.
                    answer.add(
                            dialect == Dialect.MYSQL ? " " + value + " " : "(SELECT " + value + " AS " + label + ")");
                    types.add(type);
                }
                answer.add(item.around().get(i));
            }
            if (item.typed() != null) {
                answer.add(" AS ").add(item.typed());
            }
        }
        return answer.add(" FROM " + values.table(types, results));
    }

    @Override
    public Preview preview(Run run) throws SQLException {
        Preview first = new Phrase(run).add(rows).restated(Plan::preview);
        return new Preview(
                first.units(),
                sites.stream()
                        .map(site -> site.routine().name() + "()")
                        .collect(Collectors.joining(", ", "select the arguments; then each statement of ", "")));
    }

    @Override
    public Unit representative(Run run) throws SQLException {
        return Restatement.describe(whole, routing, run);
    }

    @Override
    public boolean repeatable() {
        return false;
    }
}
