package io.kerf.engine.plan.block;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Span;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.execute.Step;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.parse.Token;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.OpaquePlan;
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
import java.util.Map;

/** A CALL of a procedure that writes or locks rows on several sources. Kerf selects the arguments, and follows the code. */
public final class SteppedProcedure implements OpaquePlan {
    private final ShardSql whole;
    private final Routing routing;
    private final Callee callee;
    private final Template arguments;

    /** For each argument, the user variable that gets its value on MySQL; or empty. */
    private final List<String> outputs = new ArrayList<>();

    private SteppedProcedure(Draft draft, Span name, Writer procedure) throws SQLException, Obstacle {
        Bound bound = draft.bound();
        boolean mysql = bound.dialect() == Dialect.MYSQL;
        List<Span> spans = spans(bound, name);
        List<Expr> values = new ArrayList<>();
        for (Span span : spans) {
            String sql = bound.lexed().sql().substring(span.start(), span.end());
            if (Parser.parse(bound.lexed().rewritten("SELECT " + sql)) instanceof Query query
                    && query.body() instanceof Select select
                    && select.items().get(0).alias() == null) {
                values.add(select.items().get(0).expr());
            }
        }
        Site site = values.size() == spans.size() ? Site.of(procedure, name, values, spans, i -> false, bound) : null;
        if (site == null) {
            throw new Obstacle("other parameters than this CALL gives, or another database");
        }
        this.callee = Callee.of(draft, site);
        SqlText select = SqlText.of("SELECT ");
        for (int i = 0; i < spans.size(); i++) {
            Writer.Parameter parameter =
                    procedure.parameters().get(site.positions().get(i));
            boolean assigned = mysql && parameter.output();
            if (assigned && !(values.get(i) instanceof Expr.Variable variable && !variable.system())) {
                throw new Obstacle("an output, " + parameter.name() + ", whose argument is no user variable");
            }
            outputs.add(assigned ? bound.text(spans.get(i)) : "");
            select = select.append(parameter.input() ? callee.argument(i, spans.get(i)) : SqlText.of("NULL"))
                    .text(", ");
        }
        this.whole = draft.whole();
        this.routing = draft.routing(List.of());
        this.arguments = draft.logicalEdits().compile(select.text("1"));
    }

    public static Plan of(Draft draft, Calls calls) throws SQLException {
        Map.Entry<Span, Writer> called = calls.writers().entrySet().iterator().next();
        try {
            return new SteppedProcedure(draft, called.getKey(), called.getValue());
        } catch (Obstacle e) {
            throw e.refusal(calls);
        }
    }

    /** Those of the arguments: the grammar does not cover a CALL. */
    private static List<Span> spans(Bound bound, Span name) throws Obstacle {
        List<Token> tokens = Token.all(bound.lexed()).stream()
                .filter(token -> token.span().start() >= name.end())
                .toList();
        List<Span> spans = new ArrayList<>();
        int at = 0;
        while (at < tokens.size() && tokens.get(at).is(at == 0 ? "(" : ",")) {
            int end = Steps.find(tokens, at + 1, ",", ")");
            int first = at + (end > at + 3 && tokens.get(at + 2).is("=>", ":=") ? 3 : 1);
            if (end > first) {
                spans.add(new Span(
                        tokens.get(first).span().start(),
                        tokens.get(end - 1).span().end()));
            }
            at = end;
        }
        if ((at > 0 && (at == tokens.size() || !tokens.get(at++).is(")")))
                || tokens.stream().skip(at).anyMatch(token -> !token.is(";"))
                || (bound.dialect() != Dialect.MYSQL
                        && tokens.stream().anyMatch(token -> token.is("COLLATE", "SELECT")))) {
            throw new Obstacle("a CALL with more than plain arguments");
        }
        return spans;
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        run.freshness().confirm();
        Notices notices = new Notices();
        Step<List<Value>> given = () -> Selected.of(new Phrase(run).add(arguments), outcome -> {
                    Selected selected = Selected.of(outcome, callee.values(run));
                    notices.add(outcome.warnings());
                    callee.checkArguments(notices.warnings(), true, run);
                    return selected;
                })
                .row(0)
                .subList(0, outputs.size());
        return callee.callProcedure(given, outputs, run, notices);
    }

    Callee callee() {
        return callee;
    }

    @Override
    public Unit representative(Run run) throws SQLException {
        return Restatement.describe(whole, routing, run);
    }
}
