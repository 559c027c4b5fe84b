package io.kerf.engine.plan.block;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Span;
import io.kerf.engine.execute.Executor;
import io.kerf.engine.execute.Step;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Now;
import io.kerf.engine.plan.Run;
import io.kerf.engine.routine.Writer;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.unit.Outcome;
import java.math.BigInteger;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;

/** One of MariaDB's stored routines. */
final class MySqlCallee implements Callee {
    private static final int WRONG_ARGUMENT_COUNT = 1318;

    private final Writer routine;
    private final Steps.Program program;
    private final Source holder;
    private final List<String> forms = new ArrayList<>();
    private final boolean controls;

    MySqlCallee(Draft draft, Site site) throws SQLException, Obstacle {
        this.routine = site.routine();
        this.holder = draft.sources().get(routine.source());
        MySqlSteps steps = new MySqlSteps(routine);
        this.program = steps.read(routine);
        this.controls = steps.controlsTransaction;
        for (Expr argument : site.arguments()) {
            forms.add(steps.exactly(
                    argument, program.parameters().get(forms.size()).type()));
        }
    }

    @Override
    public MySqlValues values(Run run) {
        return new MySqlValues(run, routine.source());
    }

    @Override
    public SqlText argument(int position, Span span) {
        String[] around = forms.get(position).split("%s", -1);
        return SqlText.of(around[0]).copy(span).text(around[1]);
    }

    /** The clock stands still meanwhile. */
    @Override
    public <T> T asOneStatement(Run run, Step<T> steps) throws SQLException {
        Executor executor = run.executor();
        return Walk.atomically(run, () -> {
            Now.MySql now = Now.ofMySql(run, holder);
            if (!now.settable()) {
                throw MySqlValues.refused("secure_timestamp, so that its statements cannot share one time");
            }
            return executor.undoably(() -> executor.assuming("timestamp", now.epoch(), steps));
        });
    }

    @Override
    public Invocation prepare(List<Value> types, Run run, Notices notices) throws SQLException {
        // The server checks the caller's privilege, and calls nothing.
        List<String> session = session(run, "(SELECT " + callWith(types.size()) + " FROM DUAL WHERE 0)");
        return arguments -> {
            MySqlWalk walk = start(arguments, run);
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
            return walk.variables.get(Objects.requireNonNull(program.result()));
        };
    }

    private String callWith(int nulls) {
        return Dialect.MYSQL.quote(routine.name()) + "(" + String.join(", ", Collections.nCopies(nulls, "NULL")) + ")";
    }

    /** Gives the session's sql_mode and collation, if the routine's statements mean the same there. */
    private List<String> session(Run run, String also) throws SQLException {
        String sql =
                "SELECT @@sql_mode, @@collation_connection, @@collation_database, CURRENT_USER(), " + also + " LIMIT 1";
        List<String> session = run.withConnection(routine.source(), connection -> Sql.rows(connection, sql))
                .get(0);
        Writer.Context context = routine.context();
        if (!context.definer().isEmpty() && !context.definer().equals(session.get(3))) {
            throw MySqlValues.refused("SQL SECURITY DEFINER of " + context.definer()
                    + ", and Kerf would send its statements as " + session.get(3));
        }
        if (!context.databaseCollation().equals(session.get(2))) {
            throw MySqlValues.refused("a collation that its database had when the routine was made");
        }
        return session;
    }

    /** The caller's sql_mode converts the arguments. */
    private MySqlWalk start(List<Value> arguments, Run run) throws SQLException {
        MySqlValues values = values(run);
        MySqlWalk walk = new MySqlWalk(run, routine, values);
        for (int i = 0; i < arguments.size(); i++) {
            walk.variables.set(program.parameters().get(i), arguments.get(i));
        }
        walk.kept = values.warning;
        values.warning = null;
        return walk;
    }

    /** Runs the code under the settings that it was made with, and tells whether it has ended by RETURN. */
    private boolean follow(MySqlWalk walk, List<String> session) throws SQLException {
        Executor executor = walk.run.executor();
        Writer.Context context = routine.context();
        Step<Boolean> code = () -> executor.assuming("sql_select_limit", null, () -> walk.follow(program.block()));
        Step<Boolean> collated = context.collation().equals(session.get(1))
                ? code
                : () -> executor.assuming("collation_connection", "'" + context.collation() + "'", code);
        return context.sqlMode().equals(session.get(0))
                ? collated.run()
                : executor.underSqlMode(context.sqlMode(), collated);
    }

    /** A procedure keeps what it has written before an error. Only a refusal, and what stops it from outside, undoes all. */
    @Override
    public Outcome callProcedure(Step<List<Value>> arguments, List<String> outputs, Run run) throws SQLException {
        if (controls && run.inTransaction()) {
            throw MySqlValues.refused("START TRANSACTION, COMMIT or ROLLBACK, and its caller is in a transaction");
        }
        List<SQLException> failure = new ArrayList<>(1);
        Outcome outcome = Walk.atomically(run, () -> run.executor().undoably(() -> {
            requireAllowed(run);
            List<String> session = session(run, "1");
            MySqlWalk walk = start(arguments.run(), run);
            try {
                Callee.apart(run, () -> follow(walk, session) || assign(outputs, walk));
            } catch (SQLException e) {
                if (!walk.isCatchable(e)) {
                    throw e;
                }
                run.executor().recovered();
                failure.add(e);
            }
            return walk.results(failure.stream().findFirst().orElse(null));
        }));
        if (!failure.isEmpty()) {
            outcome.close();
            throw failure.get(0);
        }
        return outcome;
    }

    /** The server checks the privilege before it counts the arguments. */
    private void requireAllowed(Run run) throws SQLException {
        run.withConnection(routine.source(), connection -> {
            try {
                Sql.run(connection, "CALL " + callWith(forms.size() + 1));
            } catch (SQLException e) {
                if (e.getErrorCode() != WRONG_ARGUMENT_COUNT) {
                    throw e;
                }
            }
            return true;
        });
    }

    private boolean assign(List<String> outputs, MySqlWalk walk) throws SQLException {
        for (int i = 0; i < outputs.size(); i++) {
            if (!outputs.get(i).isEmpty()) {
                walk.drain(walk.variables.fill(Code.of(
                        "SET " + outputs.get(i) + " =", program.parameters().get(i), "")));
            }
        }
        return true;
    }
}
