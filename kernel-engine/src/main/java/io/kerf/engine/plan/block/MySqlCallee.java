package io.kerf.engine.plan.block;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Span;
import io.kerf.engine.execute.Executor;
import io.kerf.engine.execute.Step;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Now;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.SuccessiveOutcomes;
import io.kerf.engine.routine.Writer;
import io.kerf.engine.source.Setters;
import io.kerf.engine.source.Source;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Tap;
import java.math.BigInteger;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One of MariaDB's stored routines. */
final class MySqlCallee implements Callee {

    private final Writer routine;
    private final Steps.Program program;
    private final Source holder;
    private final List<String> forms = new ArrayList<>();

    /** Whether the server computes an argument, and so may warn of it. */
    private final boolean computes;

    MySqlCallee(Draft draft, Site site) throws SQLException, Obstacle {
        this.routine = site.routine();
        this.holder = draft.sources().get(routine.source());
        MySqlSteps steps = new MySqlSteps(routine);
        this.program = steps.read(routine);
        this.computes = site.arguments().stream()
                .anyMatch(each -> each instanceof Expr.Column column
                        ? routine.procedure() || draft.bound().column(column).isEmpty()
                        : !each.children().isEmpty());
        for (Expr argument : site.arguments()) {
            forms.add(steps.exactly(
                    argument, program.parameters().get(forms.size()).type()));
        }
    }

    @Override
    public MySqlValues values(Run run) {
        return new MySqlValues(run, routine.source());
    }

    Rehearsal rehearsal() {
        return program.rehearsal();
    }

    @Override
    public SqlText argument(int position, Span span) {
        String[] around = forms.get(position).split("%s", -1);
        return SqlText.of(around[0]).copy(span).text(around[1]);
    }

    @Override
    public void checkArguments(@Nullable SQLWarning warnings, boolean alone, Run run) throws SQLException {
        if (warnings != null && computes && session(run, "").get(0).contains("STRICT_")) {
            MySqlValues.requireNone(warnings, alone);
        }
    }

    /** The clock stands still meanwhile. */
    @Override
    public <T> T asOneStatement(Run run, Step<T> steps) throws SQLException {
        Executor executor = run.executor();
        return Walk.atomically(run, () -> {
            Now.MySql now = Now.ofMySql(run, holder);
            if (!now.settable()) {
                throw Obstacle.met("secure_timestamp, so that its statements cannot share one time");
            }
            return executor.undoably(() -> executor.assuming("timestamp", now.epoch(), steps));
        });
    }

    @Override
    public Invocation prepare(List<Value> types, Run run, Notices notices) throws SQLException {
        // The server checks the caller's privilege, and calls nothing.
        List<String> session = session(run, "DO (SELECT " + callWith(types.size()) + " FROM DUAL WHERE 0);");
        return arguments -> {
            MySqlWalk walk = new MySqlWalk(run, routine, values(run));
            pass(arguments, walk, notices);
            BigInteger lastInsertId = run.executor().lastInsertId();
            try {
                if (!follow(walk, session)) {
                    throw new SQLException("FUNCTION " + routine.name() + " ended without RETURN", "2F005", 1321);
                }
            } finally {
                run.executor().lastInsertId(lastInsertId);
            }
            walk.requireWhole();
            notices.add(walk.kept);
            return List.of(List.of(walk.variables.get(Objects.requireNonNull(program.result()))));
        };
    }

    private String callWith(int nulls) {
        return Dialect.MYSQL.quote(routine.name()) + "(" + String.join(", ", Collections.nCopies(nulls, "NULL")) + ")";
    }

    /** Gives the session's sql_mode and collation, if the routine's statements mean the same there. One round trip also runs the {@code check}, since a privilege may be revoked at any time. */
    private List<String> session(Run run, String check) throws SQLException {
        run.executor().checkCharset(routine.code());
        if (run.executor().hasBegun()
                && (Setters.reads(routine.code(), "in_transaction")
                        || (run.executor().autoCommit() && Setters.reads(routine.code(), "autocommit")))) {
            throw Obstacle.met("a variable that tells of the transaction, which no one source knows");
        }
        List<String> session = values(run)
                .compound(check + " SELECT @@sql_mode, @@collation_connection, @@collation_database, CURRENT_USER()")
                .stream()
                .map(String::valueOf)
                .toList();
        Writer.Context context = routine.context();
        if (!context.definer().isEmpty() && !context.definer().equals(session.get(3))) {
            throw Obstacle.met("SQL SECURITY DEFINER of " + context.definer()
                    + ", and Kerf would send its statements as " + session.get(3));
        }
        if (!context.databaseCollation().equals(session.get(2))) {
            throw Obstacle.met("a collation that its database had when the routine was made");
        }
        return session;
    }

    /** The caller's sql_mode converts the arguments. */
    private void pass(List<Value> arguments, MySqlWalk walk, Notices notices) throws SQLException {
        for (int i = 0; i < arguments.size(); i++) {
            walk.variables.set(program.parameters().get(i), arguments.get(i));
        }
        notices.add(walk.fresh.take());
    }

    /** Runs the code under the settings that it was made with, and tells whether it has ended by RETURN. */
    private boolean follow(MySqlWalk walk, List<String> session) throws SQLException {
        Executor executor = walk.run.executor();
        Writer.Context context = routine.context();
        Step<Boolean> code = () -> executor.assuming(
                "sql_select_limit", null, () -> executor.procedures().follow(() -> walk.follow(program.block())));
        Step<Boolean> collated = context.collation().equals(session.get(1))
                ? code
                : () -> executor.assuming("collation_connection", "'" + context.collation() + "'", code);
        return context.sqlMode().equals(session.get(0))
                ? collated.run()
                : executor.underSqlMode(context.sqlMode(), collated);
    }

    /** Its statements take effect as they would on one database, each by itself or with its transaction. */
    @Override
    public Outcome callProcedure(Step<List<Value>> arguments, List<String> outputs, Run run, Notices notices)
            throws SQLException {
        Executor executor = run.executor();
        if (program.controls() && executor.isAtomic()) {
            throw Obstacle.met("a statement about its transaction, within a batch or other code");
        }
        MySqlWalk walk = new MySqlWalk(run, routine, values(run));
        Step<Outcome> call = () -> {
            // The server checks the privilege before it counts the arguments.
            List<String> session = session(
                    run, "DECLARE CONTINUE HANDLER FOR 1318 BEGIN END; CALL " + callWith(forms.size() + 1) + ";");
            program.rehearsal().run(run);
            pass(arguments.run(), walk, notices);
            Callee.apart(run, () -> follow(walk, session) || assign(outputs, walk));
            notices.add(walk.kept);
            walk.results.add(new Outcome.Count(walk.affected()));
            return new SuccessiveOutcomes(walk.results, walk.results.size(), notices.warnings());
        };
        try {
            return run.inTransaction() && !program.controls()
                    ? Commits.inCallersTransaction(call, walk)
                    : Walk.inTurn(run, () -> Commits.asClient(call, walk));
        } catch (SQLException | RuntimeException | Error e) {
            // A client of the proxy gets the results that came before the error.
            Outcome before = new SuccessiveOutcomes(walk.results, walk.results.size(), null);
            Tap tap = run.call().tap();
            if (tap == null
                    || walk.results.isEmpty()
                    || !(e instanceof SQLException error && walk.isCatchable(error))
                    || !tap.failedAfter(before)) {
                CombinedOutcome.closeAfter(e, walk.results);
            }
            throw e;
        }
    }

    private boolean assign(List<String> outputs, MySqlWalk walk) throws SQLException {
        for (int i = 0; i < outputs.size(); i++) {
            if (!outputs.get(i).isEmpty()) {
                // The name is the caller's text, and so is read in the caller's sql_mode.
                walk.syntax = walk.run.call().text().syntax();
                walk.drain(walk.variables.fill(Code.of(
                        "SET " + outputs.get(i) + " =", program.parameters().get(i), "")));
            }
        }
        return true;
    }
}
