package io.kerf.engine.plan.block;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.Collation;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.api.sql.Statement;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.parse.Token;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.ShardSql;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.plan.restate.Restatement;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.route.Routing;
import io.kerf.engine.routine.Writer;
import io.kerf.engine.source.Source;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A query that only calls a function which writes or locks rows on several sources. Kerf selects the arguments, and
 * follows the code for each of their rows, with each statement as a client's. All of it takes effect, or none.
 */
public final class SteppedCall implements Plan {
    private final Writer function;
    private final Steps steps;
    private final BlockPlan code;
    private final Source holder;
    private final Syntax syntax;
    private final String name;
    private final String label;
    private final Template arguments;

    /** Whether each argument may take its type from the parameter. */
    private final List<Boolean> untyped;

    private final ShardSql whole;
    private final Routing routing;

    private SteppedCall(Draft draft, Writer function, Steps steps, Site site) throws SQLException {
        Bound bound = draft.bound();
        this.function = function;
        this.steps = steps;
        this.code = new BlockPlan(steps.block(), draft.sources(), draft.defaultSource());
        this.holder = draft.sources().get(function.source());
        this.syntax = bound.lexed().syntax();
        this.name = bound.text(site.call().name().span());
        this.label = Dialect.POSTGRESQL.quote(site.label());
        SqlText select = SqlText.of("SELECT 1");
        for (Expr argument : site.arguments()) {
            select = select.text(", ").copy(argument.span());
        }
        this.arguments = draft.logicalEdits().compile(select.text(" ").copy(site.rest()));
        this.untyped = site.arguments().stream()
                .map(each ->
                        each instanceof Expr.Literal || each instanceof Expr.Parameter || each instanceof Expr.Keyword)
                .toList();
        this.whole = draft.whole();
        this.routing = draft.routing(List.of());
    }

    /** {@code rest} gives the rows for which it is called. */
    private record Site(Expr.Call call, List<Expr> arguments, String label, Span rest) {}

    public static Plan of(Statement statement, Draft draft, Writer function, String reason) throws SQLException {
        Site site = statement instanceof Query query ? site(query, function, draft.bound()) : null;
        Steps steps = new Steps(function, draft.bound().lexed().syntax());
        if (site == null || !steps.obstacle().isEmpty()) {
            throw KerfException.refused(
                    "this call of " + function.name() + "()",
                    reason
                            + (steps.obstacle().isEmpty()
                                    ? ", or select nothing but the call, with all its arguments in their order"
                                    : ": Kerf cannot, since the code has " + steps.obstacle()));
        }
        if (passesCollation(site, draft.bound())) {
            throw KerfException.refused(
                    "this call of " + function.name() + "()",
                    reason + ": Kerf cannot, since the code would compare texts by the collation of an argument");
        }
        return new SteppedCall(draft, function, steps, site);
    }

    /** A function's parameters and variables all take the collation of its arguments. */
    private static boolean passesCollation(Site site, Bound bound) {
        List<Token> collates = Token.all(bound.lexed()).stream()
                .filter(token -> token.is("COLLATE"))
                .toList();
        if (collates.stream().anyMatch(token -> site.call().span().contains(token.span()))) {
            return true;
        }
        // A computed column has the collation of whatever it is computed from.
        boolean computed = site.call().descendants().stream()
                .anyMatch(node -> node instanceof Expr.Column column
                        && bound.column(column).isEmpty());
        return (computed && !collates.isEmpty())
                || bound.all(Expr.Column.class).stream()
                        .filter(column -> computed || site.call().span().contains(column.span()))
                        .flatMap(column ->
                                bound.column(column).map(found -> found.column().collation()).stream())
                        .map(Collation::name)
                        .anyMatch(name -> !name.equals("default"));
    }

    private static @Nullable Site site(Query query, Writer function, Bound bound) throws SQLException {
        if (!(query.body() instanceof Select select)
                || !select.span().equals(query.span())
                || select.items().size() != 1
                || select.distinct()
                || !select.distinctOn().isEmpty()
                || select.groupBy() != null) {
            return null;
        }
        Select.Item item = select.items().get(0);
        Site site = null;
        if (item.expr() instanceof Expr.Call call) {
            site = new Site(
                    call,
                    call.arguments(),
                    item.alias() == null ? function.name() : item.alias().name(),
                    new Span(item.span().end(), select.span().end()));
        } else if (item.expr() instanceof Expr.Star
                && select.children().size() == 2
                && select.from().size() == 1
                && select.from().get(0) instanceof From.Function from
                && from.calls().size() == 1
                && from.calls().get(0) instanceof Expr.Call call
                && (from.alias() == null || from.alias().columns().isEmpty())
                && bound.text(new Span(call.span().end(), from.span().end())).matches("(?is)\\s*(AS\\s+)?\\S*")) {
            // For {? = call f(?)} PostgreSQL's driver passes the result's place, which the server leaves out.
            List<Expr> given = call.arguments();
            boolean place = given.size() == function.types().size() + 1 && given.get(0) instanceof Expr.Parameter;
            site = new Site(
                    call,
                    given.subList(place ? 1 : 0, given.size()),
                    from.alias() == null ? function.name() : from.alias().name().name(),
                    Span.at(select.span().end()));
        }
        return site != null && isPlain(site, function, bound) ? site : null;
    }

    private static boolean isPlain(Site site, Writer function, Bound bound) throws SQLException {
        Expr.Call call = site.call();
        boolean plain = call.name().last().name().equals(function.name())
                && site.arguments().size() == function.types().size()
                && call.over() == null
                && call.filter() == null
                && call.orderBy().isEmpty()
                && !call.distinct();
        int from = call.name().span().end();
        for (Expr argument : call.arguments()) {
            plain &=
                    bound.lexed().sql().substring(from, argument.span().start()).matches("[\\s(),]*");
            from = argument.span().end();
        }
        // What is selected first must not depend on the calls for earlier rows.
        for (Expr.Call other :
                site.rest().start() < site.rest().end() ? bound.all(Expr.Call.class) : List.<Expr.Call>of()) {
            plain &= other.equals(call)
                    || bound.function(other).dependence().compareTo(FunctionTraits.Dependence.READS) < 0;
        }
        return plain;
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        run.freshness().confirm();
        List<Outcome> notices = new ArrayList<>();
        List<@Nullable String> results = code.atomically(run, notices, () -> callForEachRow(run, notices));
        StringJoiner rows = new StringJoiner(", ", "ARRAY[", "]");
        results.forEach(result -> rows.add(syntax.literal(result)));
        Phrase answer = new Phrase(run)
                .add("SELECT CAST(v AS %s) AS %s FROM unnest(CAST(%s AS text[])) AS v"
                        .formatted(function.result(), label, rows));
        if (notices.isEmpty()) {
            return answer.restated(Plan::run);
        }
        try {
            Outcome outcome = run.consulting(() -> answer.restated(Plan::run));
            notices.add(outcome);
            return new CombinedOutcome(outcome.rows(), -1, null, notices);
        } catch (SQLException | RuntimeException e) {
            CombinedOutcome.closeAfter(e, notices);
            throw e;
        }
    }

    private List<@Nullable String> callForEachRow(Run run, List<Outcome> notices) throws SQLException {
        Selected given = new Phrase(run)
                .add(arguments)
                .restated((plan, inner) -> inner.consulting(() -> {
                    try (Outcome outcome = plan.run(inner)) {
                        return Selected.of(Objects.requireNonNull(outcome.rows()));
                    }
                }));
        Parameters parameters = run.call().parameters();
        run.call().parameters(new Parameters(0));
        try {
            check(given, run);
            List<@Nullable String> results = new ArrayList<>();
            for (int row = 0; row < given.rows().size(); row++) {
                results.add(call(given, row, run, notices));
            }
            return results;
        } finally {
            run.call().parameters(parameters);
        }
    }

    /** The server says whether the function takes these types, and whether the caller may run it. */
    private void check(Selected given, Run run) throws SQLException {
        // A CTE that nothing reads is checked, but not planned.
        StringJoiner sql = new StringJoiner(
                ", ",
                "WITH kerf_call AS (SELECT " + name + "(",
                ")) SELECT 1 WHERE has_function_privilege(" + syntax.literal(function.signature()) + ", 'EXECUTE')");
        for (int i = 0; i < untyped.size(); i++) {
            String type = given.types().get(i + 1);
            boolean text = untyped.get(i) && type.matches("\"(text|varchar)\"");
            sql.add("CAST(NULL AS " + (text ? function.types().get(i) : type) + ")");
        }
        Unit unit = new Unit(run.call().route(holder), sql.toString(), null);
        try (Outcome allowed = run.consulting(() -> run.executor().one(unit, Effect.READ, run.call()))) {
            if (!Objects.requireNonNull(allowed.rows()).next()) {
                throw new SQLException("permission denied for function " + function.name(), "42501");
            }
        }
    }

    private @Nullable String call(Selected given, int row, Run run, List<Outcome> notices) throws SQLException {
        Variables variables = steps.variables();
        for (int i = 0; i < untyped.size(); i++) {
            variables.set("$" + (i + 1), given.as(function.types().get(i), row, i + 1, run));
        }
        if (function.strict()
                && IntStream.rangeClosed(1, untyped.size()).anyMatch(i -> variables.get("$" + i) == null)) {
            return null;
        }
        boolean returned = code.follow(run, variables, notices);
        if (steps.isVoid()) {
            return function.procedural() ? "" : null;
        }
        if (!returned) {
            throw new SQLException("control reached end of function without RETURN", "2F005");
        }
        return variables.get(Variables.RESULT);
    }

    @Override
    public Preview preview(Run run) throws SQLException {
        Preview first = new Phrase(run).add(arguments).restated(Plan::preview);
        return new Preview(first.units(), "select the arguments; then each statement of " + function.name() + "()");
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
