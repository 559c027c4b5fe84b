package io.kerf.engine.planner;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.KerfException;
import io.kerf.api.schema.Catalog;
import io.kerf.api.sql.Control;
import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Statement;
import io.kerf.engine.bind.Binder;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.execute.Yield;
import io.kerf.engine.execute.fetch.ResultSize;
import io.kerf.engine.execute.state.SessionUse.Trait;
import io.kerf.engine.lex.Commands;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.parse.Parser;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.PlanWrapper;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.control.SessionPlan;
import io.kerf.engine.plan.control.WritingViewPlan;
import io.kerf.engine.plan.ddl.DdlPlanner;
import io.kerf.engine.unit.BatchEntry;
import io.kerf.engine.unit.Outcome;
import java.sql.SQLException;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What Kerf has to know of a statement that another Kerf will plan.
 *
 * @param prefersLocal whether it is forwarded only as a part of a transaction that has been
 * @param hidesKeys whether the keys of its rows cannot be told from the one number that MySQL's protocol carries
 */
public record Forwardable(Plan plan, Yield yields, boolean prefersLocal, boolean hidesKeys) {
    private static final Pattern DESCRIBES = Pattern.compile("(?i)SHOW|DESC|DESCRIBE");
    /** A remote would answer for its own session, in which Kerf runs statements too. */
    private static final Set<String> OF_THIS_SESSION =
            Set.of("ROW_COUNT", "FOUND_ROWS", "CONNECTION_ID", "PG_BACKEND_PID");

    private static final Pattern SECOND_STATEMENT = Pattern.compile(";\\s*+\\S");

    /**
     * Empty for a statement about Kerf or the session, and for one that could leave something on a pooled connection.
     *
     * @param readsTables false while the tables' metadata may be locked by the client's own DDL
     */
    static Optional<Forwardable> of(Lexed text, Placer placer, Catalog catalog, boolean readsTables)
            throws SQLException {
        if (Commands.read(text) != null) {
            return Optional.empty();
        }
        Statement statement = Parser.parse(text);
        boolean describes = statement instanceof Statement.Unparsed
                && DESCRIBES
                        .matcher(new Scanner(text.sql(), text.syntax()).text())
                        .matches()
                && !SECOND_STATEMENT.matcher(text.sql()).find();
        if (statement instanceof Control
                || statement instanceof Statement.Preview
                || (statement instanceof Statement.Unparsed && !describes)
                || (statement instanceof Ddl change && DdlPlanner.isTemporary(change))
                || statement.descendants().stream().anyMatch(Forwardable::isTiedToSession)) {
            return Optional.empty();
        }
        Statement inner = statement instanceof Statement.Explain explain ? explain.statement() : statement;
        Bound bound = bind(new Binder(text, inner, placer, catalog), readsTables && !(inner instanceof Ddl));
        Effect effect = describes || (statement instanceof Statement.Explain explain && !explain.analyze())
                ? Effect.READ
                : inner instanceof Ddl ? Effect.DDL : bound.effect();
        Yield yields = Yield.of(statement);
        boolean batches = statement instanceof Dml && yields == Yield.COUNT;
        Plan plan = new ForwardPlan(effect, batches, ResultSize.unknown());
        if (effect == Effect.DDL) {
            return Optional.of(new Forwardable(plan, yields, false, false));
        }
        Plan inSession = SessionPlan.around(plan, bound, Set.of());
        if (inSession instanceof SessionPlan session && session.traits().contains(Trait.TAKES_LOCKS)) {
            return Optional.empty();
        }
        boolean usesSession = inSession instanceof SessionPlan;
        if (statement instanceof Dml.Insert insert && bound.dialect() == Dialect.MYSQL) {
            Plan single = SessionPlan.around(plan, bound, Set.of(Trait.LAST_INSERT_ID));
            boolean oneRow = insert.source() == null
                    || (insert.source() instanceof QueryBody.Values values
                            && values.rows().size() == 1);
            return Optional.of(
                    new Forwardable(usesSession ? single : new Insert(single, plan), yields, usesSession, !oneRow));
        }
        return Optional.of(new Forwardable(
                WritingViewPlan.around(inSession, bound, false), yields, usesSession || describes, false));
    }

    private static boolean isTiedToSession(Node node) {
        return (node instanceof Select select
                        && select.into() != null
                        && select.into().table() != null)
                || (node instanceof Expr.Call call && OF_THIS_SESSION.contains(call.function()));
    }

    private static Bound bind(Binder binder, boolean withTables) throws SQLException {
        try {
            return withTables ? binder.bind() : binder.unresolved();
        } catch (KerfException forTheRemoteToJudge) {
            return binder.blank().unresolved();
        }
    }

    /** The same, behind PREVIEW. */
    public Forwardable previewed() {
        return new Forwardable(new PreviewPlan(plan), Yield.ROWS, prefersLocal, false);
    }

    /** MySQL's INSERT. By itself it brings LAST_INSERT_ID() back; after a batch that is not known. */
    private record Insert(Plan plan, Plan bare) implements PlanWrapper {
        @Override
        public Outcome run(Run run) throws SQLException {
            return plan.run(run);
        }

        @Override
        public @Nullable BatchEntry entry(Run run) throws SQLException {
            run.executor().lastInsertId(null);
            return bare.entry(run);
        }
    }
}
