package io.kerf.engine.plan.block;

import io.kerf.api.bind.Effect;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.routine.Writer;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;

/** A function in SQL or PL/pgSQL. */
final class PostgresCallee implements Callee {
    private final Writer function;
    private final Steps.Program program;
    private final Sources sources;
    private final Source source;
    private final String name;

    /** Whether each argument may take its type from the parameter. */
    private final List<Boolean> untyped;

    PostgresCallee(Draft draft, Writer function, Site site) throws Obstacle {
        this.function = function;
        this.program = new PostgresSteps(function).read(function);
        this.sources = draft.sources();
        this.source = draft.defaultSource();
        this.name = draft.bound().text(site.call().name().span());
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
    public String form(Expr argument, int position) {
        return "%s";
    }

    @Override
    public List<Value> call(Selected given, Run run, Notices notices) throws SQLException {
        check(given, run);
        List<Value> results = new ArrayList<>();
        for (List<Value> row : given.rows()) {
            results.add(call(row.subList(1, row.size()), new PostgresWalk(run, sources, source, notices)));
        }
        return results;
    }

    /** The server says whether the function takes these types, and whether the caller may run it. */
    private void check(Selected given, Run run) throws SQLException {
        String signature = run.call().text().syntax().literal(function.signature());
        // A CTE that nothing reads is checked, but not planned.
        StringJoiner sql = new StringJoiner(
                ", ",
                "WITH kerf_call AS (SELECT " + name + "(",
                ")) SELECT 1 WHERE has_function_privilege(" + signature + ", 'EXECUTE')");
        for (int i = 0; i < untyped.size(); i++) {
            String type = given.nulls().get(i + 1).type();
            boolean text = untyped.get(i) && type.matches("text|varchar");
            sql.add("CAST(NULL AS " + (text ? function.parameters().get(i).type() : type) + ")");
        }
        Unit unit = new Unit(run.call().route(sources.get(function.source())), sql.toString(), null);
        try (Outcome allowed = run.consulting(() -> run.executor().one(unit, Effect.READ, run.call()))) {
            if (!Objects.requireNonNull(allowed.rows()).next()) {
                throw new SQLException("permission denied for function " + function.name(), "42501");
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
    public Outcome answer(List<Value> results, String label, Run run, Notices notices) throws SQLException {
        StringJoiner rows = new StringJoiner(", ", "ARRAY[", "]");
        results.forEach(result -> rows.add(run.call().text().syntax().literal(result.text())));
        Phrase answer = new Phrase(run)
                .add("SELECT CAST(v AS %s) AS %s FROM unnest(CAST(%s AS text[])) AS v"
                        .formatted(function.result(), Dialect.POSTGRESQL.quote(label), rows));
        return notices.warnings() == null
                ? answer.restated(Plan::run)
                : notices.before(run.consulting(() -> answer.restated(Plan::run)));
    }
}
