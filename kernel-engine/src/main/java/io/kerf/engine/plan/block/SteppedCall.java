package io.kerf.engine.plan.block;

import io.kerf.api.error.KerfException;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Statement;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.ShardSql;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.plan.restate.Restatement;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.route.Routing;
import io.kerf.engine.routine.Writer;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A query that only calls a function which writes or locks rows on several sources. Kerf selects the arguments, and
 * follows the code for each of their rows, with each statement as a client's. All of it takes effect, or none.
 */
public final class SteppedCall implements Plan {
    private final Callee callee;
    private final String name;
    private final Template arguments;
    private final Template call;
    private final @Nullable String label;
    private final ShardSql whole;
    private final Routing routing;

    private SteppedCall(Draft draft, Writer function, Callee callee, Site site) throws SQLException, Obstacle {
        this.callee = callee;
        this.name = function.name();
        this.label = site.label();
        SqlText select = SqlText.of("SELECT 1");
        for (int i = 0; i < site.arguments().size(); i++) {
            Expr argument = site.arguments().get(i);
            String[] around = callee.form(argument, i).split("%s", -1);
            select = select.text(", " + around[0]).copy(argument.span()).text(around[1]);
        }
        this.arguments = draft.logicalEdits().compile(select.text(" ").copy(site.rest()));
        this.call = draft.logicalEdits().compile(SqlText.of("").copy(site.call().span()));
        this.whole = draft.whole();
        this.routing = draft.routing(List.of());
    }

    public static Plan of(Statement statement, Draft draft, Writer function, String reason) throws SQLException {
        Bound bound = draft.bound();
        String construct = "this call of " + function.name() + "()";
        Site site = statement instanceof Query query ? Site.of(query, function, bound) : null;
        if (site == null) {
            throw KerfException.refused(
                    construct, reason + ", or select nothing but the call, with all its arguments in their order");
        }
        boolean mysql = bound.dialect() == Dialect.MYSQL;
        if (!mysql && site.passesCollation(bound)) {
            throw KerfException.refused(
                    construct,
                    reason + ": Kerf cannot, since the code would compare texts by the collation of an argument");
        }
        if (mysql && bound.scans().stream().anyMatch(scan -> function.written().contains(scan.table()))) {
            throw KerfException.refused(
                    construct, reason + ". MySQL lets no function write a table that its caller reads");
        }
        try {
            return new SteppedCall(
                    draft,
                    function,
                    mysql ? new MySqlCallee(draft, function) : new PostgresCallee(draft, function, site),
                    site);
        } catch (Obstacle e) {
            throw KerfException.refused(construct, reason + ": Kerf cannot, since the code has " + e.getMessage());
        }
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        run.freshness().confirm();
        String column = label != null ? label : new Phrase(run).add(call).text();
        Notices notices = new Notices();
        List<Value> results = Walk.atomically(run, () -> {
            Selected given = new Phrase(run)
                    .add(arguments)
                    .restated((plan, inner) -> inner.consulting(() -> {
                        try (Outcome outcome = plan.run(inner)) {
                            return Selected.of(outcome, callee.values(run));
                        }
                    }));
            Parameters parameters = run.call().parameters();
            run.call().parameters(new Parameters(0));
            try {
                return callee.call(given, run, notices);
            } finally {
                run.call().parameters(parameters);
            }
        });
        return callee.answer(results, column, run, notices);
    }

    @Override
    public Preview preview(Run run) throws SQLException {
        Preview first = new Phrase(run).add(arguments).restated(Plan::preview);
        return new Preview(first.units(), "select the arguments; then each statement of " + name + "()");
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
