package io.kerf.engine.plan.block;

import io.kerf.api.bind.Effect;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Span;
import io.kerf.engine.execute.Step;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.routine.Writer;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.source.driver.Sql;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;

/** A routine in SQL or PL/pgSQL. */
final class PostgresCallee implements Callee {
    private final Writer function;
    private final Steps.Program program;
    private final Sources sources;
    private final Source source;
    private final String name;

    /** Whether each argument may take its type from the parameter. */
    private final List<Boolean> untyped;

    PostgresCallee(Draft draft, Site site) throws Obstacle {
        this.function = site.routine();
        this.program = new PostgresSteps(function).read(function);
        this.sources = draft.sources();
        this.source = draft.defaultSource();
        this.name = draft.bound().text(site.name());
        this.untyped = site.arguments().stream()
                .map(each ->
                        each instanceof Expr.Literal || each instanceof Expr.Parameter || each instanceof Expr.Keyword)
                .toList();
    }

    @Override
    public Values values(Run run) {
        return new PostgresValues(run);
    }

    @Override
    public SqlText argument(int position, Span span) {
        return SqlText.EMPTY.copy(span);
    }

    @Override
    public <T> T asOneStatement(Run run, Step<T> steps) throws SQLException {
        return Walk.atomically(run, steps);
    }

    @Override
    public Invocation prepare(List<Value> types, Run run, Notices notices) throws SQLException {
        // A CTE that nothing reads is checked, but not planned.
        requireAllowed("WITH kerf_call AS (" + trial(types) + ") ", run);
        return arguments -> call(arguments, new PostgresWalk(run, sources, source, notices));
    }

    /** A query that has the server say whether the routine takes these types. */
    private String trial(List<Value> types) {
        StringJoiner sql = new StringJoiner(", ", "SELECT " + name + "(", ")");
        for (int i = 0; i < types.size(); i++) {
            Writer.Parameter parameter = function.parameters().get(i);
            String type = types.get(i).type();
            if (parameter.input()) {
                sql.add("CAST(NULL AS " + (untyped.get(i) && type.matches("text|varchar") ? parameter.type() : type)
                        + ")");
            }
        }
        return sql.toString();
    }

    private void requireAllowed(String with, Run run) throws SQLException {
        String signature = run.call().text().syntax().literal(function.signature());
        String sql = with + "SELECT 1 WHERE has_function_privilege(" + signature + ", 'EXECUTE')";
        Unit unit = new Unit(run.call().route(sources.get(function.source())), sql, null);
        try (Outcome allowed = run.consulting(() -> run.executor().one(unit, Effect.READ, run.call()))) {
            if (!Objects.requireNonNull(allowed.rows()).next()) {
                String kind = function.procedure() ? "procedure " : "function ";
                throw new SQLException("permission denied for " + kind + function.name(), "42501");
            }
        }
    }

    private Value call(List<Value> arguments, Walk walk) throws SQLException {
        for (int i = 0; i < arguments.size(); i++) {
            walk.variables.set(program.parameters().get(i), arguments.get(i));
        }
        if (function.strict() && arguments.stream().anyMatch(value -> value.text() == null)) {
            return new Value(null, "");
        }
        boolean returned = walk.follow(program.block());
        if (program.result() == null) {
            return new Value(function.procedural() ? "" : null, "");
        }
        if (!returned) {
            throw new SQLException("control reached end of function without RETURN", "2F005");
        }
        return walk.variables.get(program.result());
    }

    @Override
    public Outcome callProcedure(Step<List<Value>> arguments, List<String> outputs, Run run, Notices notices)
            throws SQLException {
        return Walk.atomically(run, () -> {
            List<Value> given = arguments.run();
            return Callee.apart(run, () -> callProcedure(given, run, notices));
        });
    }

    /** Its outputs are a row. */
    private Outcome callProcedure(List<Value> arguments, Run run, Notices notices) throws SQLException {
        run.withConnection(
                function.source(),
                connection -> Sql.undone(connection, own -> {
                    try {
                        Sql.run(own, trial(arguments) + " WHERE false");
                    } catch (SQLException e) {
                        // That says that it is a procedure, and so has been found.
                        if (!"42809".equals(e.getSQLState())) {
                            throw e;
                        }
                    }
                    return true;
                }));
        requireAllowed("", run);
        Walk walk = new PostgresWalk(run, sources, source, notices);
        call(arguments, walk);
        StringJoiner row = new StringJoiner(", ", "SELECT ", "").setEmptyValue("");
        for (int i = 0; i < arguments.size(); i++) {
            Writer.Parameter parameter = function.parameters().get(i);
            if (parameter.output()) {
                String label = parameter.name().isEmpty() ? "column" + (i + 1) : parameter.name();
                row.add(walk.values.sql(walk.variables.get(program.parameters().get(i)), null) + " AS "
                        + Dialect.POSTGRESQL.quote(label));
            }
        }
        return notices.before(
                row.length() == 0
                        ? new Outcome.Count(-1)
                        : run.consulting(
                                () -> new Phrase(run).add(row.toString()).restated(Plan::run)));
    }
}
