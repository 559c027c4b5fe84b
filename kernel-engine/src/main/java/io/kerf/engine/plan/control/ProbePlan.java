package io.kerf.engine.plan.control;

import io.kerf.api.bind.Effect;
import io.kerf.api.bind.TableScan;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Statement;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.execute.state.SessionUse.Trait;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.PlanWrapper;
import io.kerf.engine.plan.Run;
import io.kerf.engine.source.Failures;
import io.kerf.engine.unit.Outcome;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** A question that reads no table, as drivers and pools ask. While the default source is down, another answers it. */
public record ProbePlan(Plan plan) implements PlanWrapper {
    private static final Set<String> SETTINGS = Set.of("VARIABLES", "COLLATION", "CHARSET", "CHARACTER", "ENGINES");
    private static final Set<String> CONFIGURING = Set.of("SET_CONFIG", "CURRENT_SETTING");

    /** As {@link #around}, where there is no other source. */
    public static Plan onOneSource(Plan plan, Bound bound) throws SQLException {
        return bound.dialect() == Dialect.MYSQL
                        && (around(plan, bound) instanceof ProbePlan || readsOnlyTheCatalog(plan, bound))
                ? new TablelessPlan(plan)
                : plan;
    }

    /** The plan as it is, for any other statement. */
    public static Plan around(Plan plan, Bound bound) throws SQLException {
        if (plan instanceof SessionPlan session) {
            return Set.of(Trait.WRITES_NO_DATA).containsAll(session.traits()) && onlyConfigures(bound)
                    ? session.with(new ProbePlan(session.plan()))
                    : plan;
        }
        boolean settings = bound.scans().stream()
                .allMatch(scan ->
                        bound.dialect() == Dialect.POSTGRESQL && scan.table().equals("pg_settings"));
        if (plan.repeatable() && settings && isProbe(bound)) {
            return new ProbePlan(plan);
        }
        return readsOnlyTheCatalog(plan, bound) ? new TablelessPlan(plan) : plan;
    }

    private static boolean readsOnlyTheCatalog(Plan plan, Bound bound) throws SQLException {
        return bound.dialect() == Dialect.MYSQL
                && plan.repeatable()
                && bound.scans().stream().allMatch(TableScan::isSystem)
                && isProbe(bound);
    }

    /** PostgreSQL's drivers use set_config for SET. */
    private static boolean onlyConfigures(Bound bound) {
        return bound.syntax() instanceof Query
                && bound.scans().isEmpty()
                && bound.all(Expr.Call.class).stream().allMatch(call -> CONFIGURING.contains(call.function()));
    }

    private static boolean isProbe(Bound bound) throws SQLException {
        if (bound.syntax() instanceof Statement.Unparsed unparsed) {
            List<String> words = UnparsedStatements.words(unparsed);
            return showsSettings(words, bound.dialect());
        }
        // Another source has other OIDs for the user's types.
        if (!(bound.syntax() instanceof Query)
                || bound.effect() != Effect.READ
                || bound.lexed().sql().toLowerCase(Locale.ROOT).contains("regtype")) {
            return false;
        }
        for (Expr.Call call : bound.all(Expr.Call.class)) {
            if (bound.function(call).dependence() == FunctionTraits.Dependence.READS) {
                return false;
            }
        }
        return true;
    }

    private static boolean showsSettings(List<String> words, Dialect dialect) {
        return words.indexOf("SHOW") == 0
                && (dialect == Dialect.POSTGRESQL || words.stream().limit(3).anyMatch(SETTINGS::contains));
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        try {
            return run.executor().tableless(run.call(), () -> plan.run(run));
        } catch (SQLException e) {
            if (!Failures.isConnectionLoss(e) || run.executor().hasFailed()) {
                throw e;
            }
            return run.executor().anywhere(plan.representative(run), run.call());
        }
    }
}
