package io.kerf.engine.session;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.run.Hints;
import io.kerf.api.schema.Catalog;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.catalog.Lender;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.Executor;
import io.kerf.engine.lex.Commands;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.plan.Freshness;
import io.kerf.engine.plan.RenderedUnits;
import io.kerf.engine.planner.PlanCache;
import io.kerf.engine.planner.Planner;
import io.kerf.engine.source.OnlyConnection;
import java.sql.SQLException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Finds the plan of a session's statement: the one that it had last, a shared one, or a new one. */
final class Compiler {
    private final Session session;
    private final Executor executor;
    private final @Nullable Admission admission;
    private final Lender lender;

    Compiler(Session session, @Nullable Admission admission) {
        this.session = session;
        this.executor = session.executor;
        this.admission = admission;
        this.lender = new Lender() {
            @Override
            public <T> T withConnection(String source, Catalog.Work<T> work) throws SQLException {
                return executor.withConnection(session.engine.sources().outermost(source), work);
            }
        };
    }

    /** Administration has to work while no source has ever said how it reads SQL. */
    Syntax syntaxFor(String sql) throws SQLException {
        if (session.engine.sources().knownDialect() == null) {
            Syntax usual = Syntax.of(
                    Objects.requireNonNullElse(session.engine.sources().expectedDialect(), Dialect.H2));
            if (Commands.isOne(Lexed.of(sql, usual, true))) {
                return usual;
            }
        }
        return executor.syntax();
    }

    Lexed current(Prepared prepared) throws SQLException {
        return readAs(prepared, syntaxFor(prepared.sql()));
    }

    private static Lexed readAs(Prepared prepared, Syntax syntax) throws SQLException {
        return sameSyntax(prepared.text(), syntax) ? prepared.text() : Lexed.of(prepared.sql(), syntax, true);
    }

    /** What to plan for a text that has come from the client. The call is null if the text is only described. */
    Lexed admitted(Lexed text, @Nullable Call call) throws SQLException {
        return admission == null ? text : admission.admit(session.engine.gate(), text, call);
    }

    @SuppressWarnings("ReferenceEquality")
    Prepared.Compiled compile(Prepared prepared, @Nullable Call call) throws SQLException {
        if (admission != null) {
            Prepared current =
                    sameSyntax(prepared.text(), syntaxFor(prepared.sql())) ? prepared : session.prepare(prepared.sql());
            Lexed text = admission.admit(session.engine.gate(), current, call);
            if (text != current.text()) {
                return compile(text);
            }
        }
        Prepared.Compiled last = prepared.compiled();
        Syntax syntax = last == null ? syntaxFor(prepared.sql()) : executor.syntax();
        // The kept plan serves every thread, so it is the one without a thread's hints.
        boolean shared = !Hints.current().shapesPlan();
        if (shared
                && last != null
                && last.generation() == session.engine.plans().generation()
                && sameSyntax(last.text(), syntax)
                && Objects.equals(last.schema(), executor.schema())
                && Objects.equals(last.path(), executor.searchPath())
                && !executor.hasUncommittedDdl()
                && !last.freshness().isStale(session.host.now)) {
            return last;
        }
        Prepared.Compiled fresh = compile(readAs(prepared, syntax));
        if (shared && fresh.generation() >= 0) {
            session.engine.keep(prepared, fresh);
        }
        return fresh;
    }

    @SuppressWarnings("ReferenceEquality") // Nearly always the same instance.
    private static boolean sameSyntax(Lexed text, Syntax syntax) {
        return text.syntax() == syntax || text.syntax().equals(syntax);
    }

    Prepared.Compiled compile(Lexed typed) throws SQLException {
        return compile(typed, true);
    }

    Prepared.Compiled compile(Lexed typed, boolean keep) throws SQLException {
        Lexed text = typed.under(Hints.current());
        try {
            try {
                Prepared.Compiled compiled = plan(text, keep);
                if (!compiled.freshness().isStale(session.host.now)) {
                    return compiled;
                }
            } catch (Freshness.Stale refusedByOldMetadata) {
                // Planned anew below.
            }
            session.engine.foundStale();
            return plan(text, keep);
        } catch (RuntimeException | LinkageError | AssertionError | StackOverflowError e) {
            throw session.unexpected(e);
        }
    }

    /** A plan that must not be used again has a generation of -1. */
    private Prepared.Compiled plan(Lexed text, boolean keep) throws SQLException {
        String schema = executor.schema();
        long generation = session.engine.plans().generation();
        // Only this transaction's own connections see its tables.
        boolean own = executor.hasUncommittedDdl();
        PlanCache.Counted counted = own || !keep
                ? session.engine.plans().counted(session.engine.planner().plan(text, uncached()), text)
                : shared(text, schema);
        Planner.Planned planned = counted.planned();
        return new Prepared.Compiled(
                planned.text() == null ? text : text.rewritten(planned.text().sql()),
                planned.plan(),
                planned.yields(),
                text.prepared() && !own ? new RenderedUnits(session.engine.rendered) : null,
                planned.reusable() && !own ? generation : -1,
                schema,
                executor.searchPath(),
                planned.freshness(),
                counted.tally(),
                PlanCache.hiddenWeight(planned));
    }

    private PlanCache.Counted shared(Lexed text, @Nullable String schema) throws SQLException {
        String path = executor.searchPath();
        try {
            return session.engine.plans().plan(text, schema, path, session.engine.catalog(), lender);
        } catch (KerfException e) {
            if (e.code() != ErrorCode.CONTENDED || !executor.inTransaction()) {
                throw e;
            }
            // Transactions hold all of the application's pool, so the metadata is read on this one's connections.
            executor.ownWork()
                    .catchUpLater(
                            () -> session.engine.plans().plan(text, schema, path, session.engine.catalog(), lender));
            Planner.Context own = new Planner.Context(session.engine.catalog().through(schema, lender), null, lender);
            try {
                return session.engine.plans().counted(session.engine.planner().plan(text, own), text);
            } catch (KerfException again) {
                throw again.code() == ErrorCode.CONTENDED ? OnlyConnection.retryable(again) : again;
            }
        }
    }

    Planner.Context uncached() throws SQLException {
        String schema = executor.schema();
        return new Planner.Context(
                executor.hasUncommittedDdl()
                        ? session.engine.catalog().through(schema, lender)
                        : session.engine.catalog().view(schema),
                null,
                lender);
    }
}
