package io.kerf.engine.plan.block;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.Rows;
import io.kerf.api.run.Hints;
import io.kerf.engine.execute.Call;
import io.kerf.engine.execute.Detour;
import io.kerf.engine.execute.Step;
import io.kerf.engine.execute.Yield;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.plan.Freshness;
import io.kerf.engine.plan.Run;
import io.kerf.engine.source.Stop;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Tap;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One run of stored code: its branches and loops, which are the same on both servers. */
abstract sealed class Walk permits PostgresWalk, MySqlWalk {
    /** Code that ends sooner does not ask for its client's time limit. */
    private static final long UNWATCHED_MILLIS = 20;

    /** Each call takes some of the thread's stack, and two of the executor's levels. */
    private static final int MAX_DEPTH = 64;

    final Run run;
    final Values values;
    final Variables variables;

    /** Where the code is going, while it leaves blocks and loops. */
    Block.@Nullable Jump jump;

    Syntax syntax;

    private final long start = System.nanoTime();
    private long limitMillis = -1;

    Walk(Run run, Syntax syntax, Values values) {
        this.run = run;
        this.syntax = syntax;
        this.values = values;
        this.variables = new Variables(values);
    }

    /** Runs a step that each language has its own way with. */
    abstract void own(Block step) throws SQLException;

    /** Gets the warnings of each statement. */
    abstract void warned(@Nullable SQLWarning warnings) throws SQLException;

    /** The time that the client's settings give a statement; 0 for any. */
    abstract long limitMillis() throws SQLException;

    /** Runs all of it as one statement. */
    static <T> T atomically(Run run, Step<T> steps) throws SQLException {
        return run.executor().atomically(run.call(), () -> inTurn(run, steps));
    }

    /** Runs statements that each stand by themselves, under one timeout. */
    static <T> T inTurn(Run run, Step<T> steps) throws SQLException {
        if (run.executor().depth() > MAX_DEPTH) {
            throw new KerfException(
                    ErrorCode.TOO_LARGE,
                    "Stored code that writes shards calls itself more than " + MAX_DEPTH / 2 + " deep");
        }
        // A replica may lack what the code has just written.
        try (Hints primary = run.executor().hasGroups() ? Hints.open().writeRouteOnly(true) : null) {
            return run.executor().together(run.call(), steps);
        } catch (Freshness.Stale e) {
            // As it is, it would have the first statements run again.
            throw new KerfException(ErrorCode.CONTENDED, String.valueOf(e.getMessage()), e);
        }
    }

    /** Tells whether it has ended by RETURN. */
    final boolean follow(Block code) throws SQLException {
        run(code);
        return jump != null;
    }

    final void run(List<Block> statements) throws SQLException {
        for (int i = 0; i < statements.size() && jump == null; i++) {
            statement(statements.get(i));
        }
    }

    /** Runs one of a list. */
    void statement(Block statement) throws SQLException {
        run(statement);
    }

    final void run(Block step) throws SQLException {
        if (step instanceof Block.Body body) {
            run(body.statements());
            arrive(body.label());
        } else if (step instanceof Block.Together together) {
            for (int i = 0; i < together.parts().size() && jump == null; i++) {
                run(together.parts().get(i));
            }
        } else if (step instanceof Block.If choice) {
            for (Block.Branch branch : choice.branches()) {
                if (branch.condition() == null || holds(branch.condition())) {
                    run(branch.statements());
                    return;
                }
            }
        } else if (step instanceof Block.Loop loop) {
            loop(loop);
        } else if (step instanceof Block.Jump to) {
            jump = to;
        } else if (step instanceof Block.Fail fail) {
            throw new SQLException(fail.message(), fail.state(), fail.number());
        } else {
            own(step);
        }
    }

    private void loop(Block.Loop loop) throws SQLException {
        while (loop.condition() == null || holds(loop.condition())) {
            watchTime();
            run(loop.statements());
            // ITERATE skips the UNTIL.
            if (jump == null ? loop.until() != null && holds(loop.until()) : !arrive(loop.label())) {
                return;
            }
        }
    }

    /** Tells whether the query had a row. */
    final boolean each(Block.Each loop) throws SQLException {
        Selected result = select(loop.query());
        boolean more = true;
        for (int i = 0; more && i < result.rows().size(); i++) {
            variables.assign(loop.targets(), result, i);
            more = turn(loop.label(), loop.statements());
        }
        if (result.rows().isEmpty() && loop.clears()) {
            variables.assign(loop.targets(), result, 0);
        }
        return !result.rows().isEmpty();
    }

    /** Runs one turn of a loop, and tells whether another may follow. */
    final boolean turn(int label, List<Block> statements) throws SQLException {
        watchTime();
        run(statements);
        return jump == null || arrive(label);
    }

    /** Ends a jump to this label, and tells whether that was one to its next turn. */
    private boolean arrive(int label) {
        Block.Jump arrived = jump;
        if (arrived == null || arrived.label() != label) {
            return false;
        }
        jump = null;
        return arrived.again();
    }

    /** A loop may send nothing, and the server's own limit counts each of its statements apart. */
    private void watchTime() throws SQLException {
        run.executor().checkStop();
        long spent = (System.nanoTime() - start) / 1_000_000;
        if (limitMillis < 0 && spent > UNWATCHED_MILLIS) {
            limitMillis = limitMillis();
        }
        if (limitMillis > 0 && spent > limitMillis) {
            throw Stop.TIMEOUT.error(syntax.dialect(), null);
        }
    }

    private boolean holds(Code condition) throws SQLException {
        Selected result = select(condition);
        requireValue(result);
        return values.isTrue(result.row(0).get(0));
    }

    /** Only PL/pgSQL lets an expression have a FROM. */
    static void requireValue(Selected result) throws SQLException {
        if (result.nulls().size() != 1) {
            throw new SQLException("query returned " + result.nulls().size() + " columns", "42601");
        }
        if (result.rows().size() > 1) {
            throw new SQLException("query returned more than one row", "21000");
        }
    }

    final Selected select(Code query) throws SQLException {
        if (query.isVariable()) {
            Code.Use use = query.uses().get(0);
            return use.field().isEmpty() ? variables.whole(use.variable()) : Selected.of(variables.get(use));
        }
        return send(sql(query), outcome -> {
            if (outcome.rows() == null) {
                throw new SQLException("the statement gives no rows", "42601");
            }
            return Selected.of(outcome, values);
        });
    }

    String sql(Code code) throws SQLException {
        return variables.fill(code);
    }

    /** Tells how many rows a statement has given or changed. */
    final long drain(String sql) throws SQLException {
        return send(sql, outcome -> {
            Rows rows = outcome.rows();
            if (rows != null && sql.startsWith("CALL")) {
                throw KerfException.refused("this CALL within stored code", "it gives rows");
            }
            long count = rows == null ? outcome.count() : 0;
            // Each row may call a function.
            while (rows != null && rows.next()) {
                count++;
            }
            return count;
        });
    }

    final <T> T send(String sql, Reader<T> reader) throws SQLException {
        Tap tap = run.executor().tap();
        return run.consulting(() -> {
            try (Outcome sent = open(sql)) {
                Outcome outcome =
                        tap == null || sent.rows() != null ? sent : Objects.requireNonNull(tap.within(sql, sent));
                T read = reader.read(outcome);
                warned(outcome.warnings());
                return read;
            } finally {
                if (tap != null) {
                    tap.within(sql, null);
                }
            }
        });
    }

    /** Whether its caller is told how many rows it has written. */
    boolean counts() {
        return false;
    }

    /** Sends a statement as a client's. */
    final Outcome open(String sql) throws SQLException {
        Call call = run.call();
        Lexed text = call.text();
        Yield wanted = call.wanted();
        Detour detour = call.detour();
        run.executor().checkStop();
        call.wanted(Yield.UNKNOWN);
        try {
            Lexed own = text.unprepared(sql, syntax);
            return run.statements().run(counts() ? own.counted() : own, call);
        } finally {
            call.text(text);
            call.wanted(wanted);
            call.detour(detour);
        }
    }

    @FunctionalInterface
    interface Reader<T> {
        T read(Outcome outcome) throws SQLException;
    }
}
