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
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;

/** A routine in SQL or PL/pgSQL. */
final class PostgresCallee implements Callee {
    private static final Value NULL = new Value(null, "");

    private final Writer function;
    private final Steps.Program program;
    private final Set<Variable> unshared;
    private final Sources sources;
    private final Source source;
    private final String name;
    private final List<Integer> positions;
    private final int unnamed;

    /** Whether each argument may take its type from the parameter. */
    private final List<Boolean> untyped;

    PostgresCallee(Draft draft, Site site) throws Obstacle {
        this.function = site.routine();
        PostgresSteps steps = new PostgresSteps(function);
        this.program = steps.read(function);
        this.unshared = steps.cursors.unshared();
        this.sources = draft.sources();
        this.source = draft.defaultSource();
        this.name = draft.bound().text(site.name());
        this.positions = site.positions();
        this.unnamed = site.unnamed();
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
            Writer.Parameter parameter = function.parameters().get(positions.get(i));
            String type = types.get(i).type();
            boolean named = i >= unnamed;
            if (parameter.input()) {
                sql.add((named ? Dialect.POSTGRESQL.quote(parameter.name()) + " => " : "") + "CAST(NULL AS "
                        + (untyped.get(i) && type.matches("text|varchar") ? parameter.type() : type) + ")");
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

    private List<List<Value>> call(List<Value> arguments, PostgresWalk walk) throws SQLException {
        walk.isShared = cursor -> !unshared.contains(cursor);
        walk.readOnly = !function.mayWrite();
        boolean anyNull = false;
        for (int i = 0; i < program.parameters().size(); i++) {
            Writer.Parameter parameter = function.parameters().get(i);
            Value value = positions.contains(i)
                    ? arguments.get(positions.indexOf(i))
                    : parameter.fallback().isEmpty()
                            ? NULL
                            : walk.select(Code.of("SELECT " + parameter.fallback()))
                                    .row(0)
                                    .get(0);
            walk.variables.set(program.parameters().get(i), value);
            anyNull |= parameter.input() && value.text() == null;
        }
        if (function.strict() && anyNull) {
            return function.set()
                    ? List.of()
                    : List.of(Collections.nCopies(function.columns().size(), NULL));
        }
        boolean returned = walk.follow(program.block());
        walk.cursors.requireNoneLeft();
        if (function.set()) {
            return walk.returned;
        }
        if (program.result() != null && !returned) {
            throw new SQLException("control reached end of function without RETURN", "2F005");
        }
        List<Value> row = walk.variables.row(program.result() == null ? program.outputs() : List.of(program.result()));
        return List.of(row.isEmpty() ? List.of(new Value(function.procedural() ? "" : null, "")) : row);
    }

    @Override
    public Outcome callProcedure(Step<List<Value>> arguments, List<String> outputs, Run run, Notices notices)
            throws SQLException {
        PostgresWalk walk = new PostgresWalk(run, sources, source, notices);
        Step<Outcome> call = () -> {
            List<Value> given = arguments.run();
            return Callee.apart(run, () -> callProcedure(given, walk, notices));
        };
        if (!program.controls() || run.inTransaction()) {
            return Walk.atomically(run, call);
        }
        program.rehearsal().run(run);
        return Walk.inTurn(run, () -> Commits.inOwnTransactions(call, walk));
    }

    /** Its outputs are a row. */
    private Outcome callProcedure(List<Value> arguments, PostgresWalk walk, Notices notices) throws SQLException {
        Run run = walk.run;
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
        call(arguments, walk);
        StringJoiner row = new StringJoiner(", ", "SELECT ", "").setEmptyValue("");
        for (int i = 0; i < program.outputs().size(); i++) {
            String label = function.columns().get(i).name();
            row.add(walk.values.sql(walk.variables.get(program.outputs().get(i)), null) + " AS "
                    + Dialect.POSTGRESQL.quote(label.isEmpty() ? "column" + (i + 1) : label));
        }
        return notices.before(
                row.length() == 0
                        ? new Outcome.Count(-1)
                        : run.consulting(
                                () -> new Phrase(run).add(row.toString()).restated(Plan::run)));
    }
}
