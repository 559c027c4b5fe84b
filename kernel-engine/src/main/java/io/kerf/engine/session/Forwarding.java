package io.kerf.engine.session;

import io.kerf.api.error.KerfException;
import io.kerf.api.route.Forwarder;
import io.kerf.api.route.Remote;
import io.kerf.api.run.HintSet;
import io.kerf.api.run.Hints;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.Executor;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Scanner;
import io.kerf.engine.plan.Freshness;
import io.kerf.engine.planner.Forwardable;
import io.kerf.engine.source.Failures;
import io.kerf.engine.source.RemoteSource;
import io.kerf.engine.source.Source;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import io.kerf.engine.write.Stock;
import java.sql.SQLException;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides whether one statement or batch goes to a remote, and to which. A batch goes where its first entry does. */
final class Forwarding {
    private static final HintSet ON_PRIMARY = new HintSet(null, true, null, null, null, Set.of(), Map.of(), Map.of());

    private final Session session;
    private final Engine engine;
    private final Executor executor;
    private final Forwards forwards;
    private final Call call;
    private boolean decided;
    private @Nullable Source remote;

    Forwarding(Session session, Forwards forwards, Call call) {
        this.session = session;
        this.engine = session.engine;
        this.executor = session.executor;
        this.forwards = forwards;
        this.call = call;
    }

    /** Null if it is to run locally. What has lost nothing with its remote is given to another. */
    @Nullable
    Outcome run(Lexed text) throws SQLException {
        for (int left = engine.sources().remotes().size(); ; left--) {
            Prepared.Compiled compiled = compile(text);
            if (compiled == null) {
                return null;
            }
            session.count(compiled.tally());
            boolean first = executor.beginAttempt();
            int sent = executor.activity().sent();
            try {
                return session.run(compiled, call, Stock.NONE);
            } catch (SQLException e) {
                boolean harmless =
                        compiled.plan().repeatable() || executor.activity().sent() == sent;
                if (!executor.recoverFromRemote(e, harmless && left > 0, first)) {
                    throw e;
                }
                executor.retrying();
                decided = false;
                remote = null;
            }
        }
    }

    /** Null if it is to run locally. Otherwise the call has what is to be sent. */
    Prepared.@Nullable Compiled compile(Lexed text) throws SQLException {
        try {
            return decide(text);
        } catch (RuntimeException | LinkageError | AssertionError | StackOverflowError e) {
            throw engine.blame().failure(e);
        } finally {
            decided = true;
        }
    }

    private Prepared.@Nullable Compiled decide(Lexed typed) throws SQLException {
        Source bound = executor.remote();
        if (bound == null && executor.mustStayLocal()) {
            return null;
        }
        bound = bound == null ? remote : bound;
        if (bound == null && decided) {
            return null;
        }
        Scanner start = new Scanner(typed.sql(), typed.syntax());
        boolean preview = start.is("PREVIEW");
        Lexed text =
                preview ? typed.rewritten(typed.sql().substring(start.end()).strip()) : typed;
        call.start(text);
        Forwarder.Choice choice = bound == null ? choice(text) : null;
        Forwardable what = bound == null && choice == null
                ? null
                : forwards.describe(text, engine, executor.schema(), executor.hasUncommittedDdl());
        if (what == null) {
            return null;
        }
        String sql = sql(text, preview);
        boolean losesKeys = what.hidesKeys() && call.keys() != null;
        if (choice != null) {
            remote = what.prefersLocal() || sql == null || losesKeys ? null : reach(choice);
            bound = remote;
        }
        if (bound == null) {
            return null;
        }
        if (sql == null || losesKeys) {
            throw KerfException.refused(
                    (losesKeys ? "the generated keys of several rows" : "these hints")
                            + " in a transaction or batch that runs on " + bound,
                    losesKeys
                            ? "MySQL's protocol carries only the first. Insert the rows one by one, or use RETURNING"
                            : "only a BigInteger, or a String without blanks, commas and quotes, arrives there as it is");
        }
        call.forwarded(Unit.withParametersOf(text, bound, sql));
        Forwardable shown = preview ? what.previewed() : what;
        return new Prepared.Compiled(
                text,
                shown.plan(),
                shown.yields(),
                null,
                -1,
                executor.schema(),
                null,
                Freshness.NONE,
                session.host.stats.of(typed),
                0);
    }

    private Forwarder.@Nullable Choice choice(Lexed text) throws SQLException {
        for (Forwarder.Choice choice : forwards.choices(text)) {
            if (choice.wants(call)) {
                return choice;
            }
        }
        return null;
    }

    /** The remote knows neither this thread's hints nor what this client has written, so a comment tells it. */
    private @Nullable String sql(Lexed text, boolean preview) {
        boolean behind = executor.awaitsReplicas();
        if (!behind && !preview && Hints.current().equals(HintSet.NONE)) {
            return text.typed();
        }
        String comment = HintText.of(behind ? ON_PRIMARY.over(call.hints()) : call.hints());
        return comment == null ? null : comment + text.sql();
    }

    private @Nullable Source reach(Forwarder.Choice choice) throws SQLException {
        for (int left = engine.sources().remotes().size(); ; left--) {
            Remote wanted = choice.remote(call);
            if (wanted == null) {
                return null;
            }
            if (!(wanted instanceof RemoteSource declared)) {
                throw new IllegalStateException(
                        choice.getClass().getName() + " chose a remote that did not come from addRemote");
            }
            try {
                executor.reach(declared.source(), call);
                return declared.source();
            } catch (SQLException e) {
                if (left == 0 || !Failures.isUnreachable(e)) {
                    throw e;
                }
                declared.lost(e);
            }
        }
    }
}
