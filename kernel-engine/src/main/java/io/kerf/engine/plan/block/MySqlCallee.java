package io.kerf.engine.plan.block;

import io.kerf.api.bind.Effect;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.engine.execute.Executor;
import io.kerf.engine.execute.Step;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Now;
import io.kerf.engine.plan.Run;
import io.kerf.engine.routine.Writer;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.math.BigInteger;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;

/** One of MariaDB's stored functions. */
final class MySqlCallee implements Callee {
    private static final int LONGEST_LABEL = 255;

    private final Writer function;
    private final Steps.Program program;
    private final Source holder;

    MySqlCallee(Draft draft, Writer function) throws SQLException, Obstacle {
        this.function = function;
        this.program = new MySqlSteps(function).read(function);
        this.holder = draft.sources().get(function.source());
    }

    @Override
    public MySqlValues values(Run run) {
        return new MySqlValues(run, function.source());
    }

    @Override
    public String form(Expr argument, int position) throws Obstacle {
        return new MySqlSteps(function)
                .exactly(argument, program.parameters().get(position).type());
    }

    @Override
    public List<Value> call(Selected given, Run run, Notices notices) throws SQLException {
        Executor executor = run.executor();
        List<String> session = session(run);
        Now.MySql now = Now.ofMySql(run, holder);
        if (!now.settable()) {
            throw MySqlValues.refused("secure_timestamp, so that its statements cannot share one time");
        }
        Step<List<Value>> all = () -> {
            List<Value> results = new ArrayList<>();
            for (List<Value> row : given.rows()) {
                results.add(call(row.subList(1, row.size()), run, session));
            }
            return results;
        };
        return executor.undoably(() ->
                executor.assuming("timestamp", now.epoch(), () -> executor.assuming("sql_select_limit", null, all)));
    }

    /** Gives the session's sql_mode and collation, once the server has said that the caller may run the function. */
    private List<String> session(Run run) throws SQLException {
        String nulls =
                String.join(", ", Collections.nCopies(program.parameters().size(), "NULL"));
        String sql = "SELECT @@sql_mode, @@collation_connection, @@collation_database, CURRENT_USER(), (SELECT "
                + Dialect.MYSQL.quote(function.name()) + "(" + nulls + ") FROM DUAL WHERE 0) LIMIT 1";
        List<String> session = run.withConnection(function.source(), connection -> Sql.rows(connection, sql))
                .get(0);
        Writer.Context context = function.context();
        if (!context.definer().isEmpty() && !context.definer().equals(session.get(3))) {
            throw MySqlValues.refused("SQL SECURITY DEFINER of " + context.definer()
                    + ", and Kerf would send its statements as " + session.get(3));
        }
        if (!context.databaseCollation().equals(session.get(2))) {
            throw MySqlValues.refused("a collation that its database had when the function was made");
        }
        return session;
    }

    private Value call(List<Value> arguments, Run run, List<String> session) throws SQLException {
        Executor executor = run.executor();
        Writer.Context context = function.context();
        MySqlValues values = values(run);
        MySqlWalk walk = new MySqlWalk(run, function, values);
        // The caller's sql_mode converts the arguments.
        for (int i = 0; i < arguments.size(); i++) {
            walk.variables.set(program.parameters().get(i), arguments.get(i));
        }
        values.warned = false;
        Step<Boolean> code = () -> walk.follow(program.block());
        Step<Boolean> collated = context.collation().equals(session.get(1))
                ? code
                : () -> executor.assuming("collation_connection", "'" + context.collation() + "'", code);
        BigInteger lastInsertId = executor.lastInsertId();
        try {
            if (!(context.sqlMode().equals(session.get(0))
                    ? collated.run()
                    : executor.underSqlMode(context.sqlMode(), collated))) {
                throw new SQLException("FUNCTION " + function.name() + " ended without RETURN", "2F005", 1321);
            }
        } finally {
            executor.lastInsertId(lastInsertId);
        }
        walk.requireWhole();
        return walk.variables.get(Objects.requireNonNull(program.result()));
    }

    /** A cast knows few types, and a column of JSON_TABLE all. */
    @Override
    public Outcome answer(List<Value> results, String label, Run run, Notices notices) throws SQLException {
        StringJoiner rows = new StringJoiner(", ", "JSON_ARRAY(", ")");
        for (Value result : results) {
            rows.add("JSON_OBJECT(" + (result.text() == null ? "" : "'v', " + MySqlValues.hex(result.text())) + ")");
        }
        boolean bytes = MySqlValues.isBytes(function.result());
        String sql = "SELECT %s AS %s FROM JSON_TABLE(%s, '$[*]' COLUMNS (v %s PATH '$.v')) AS t"
                .formatted(
                        bytes ? "UNHEX(v)" : "v",
                        Dialect.MYSQL.quote(label.substring(0, Math.min(label.length(), LONGEST_LABEL))),
                        rows,
                        bytes ? "LONGTEXT" : function.result());
        return run.executor().one(new Unit(run.call().route(holder), sql, null), Effect.READ, run.call());
    }
}
