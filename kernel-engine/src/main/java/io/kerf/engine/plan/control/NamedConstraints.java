package io.kerf.engine.plan.control;

import io.kerf.api.bind.Effect;
import io.kerf.api.schema.ShardNames;
import io.kerf.api.sql.Control;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Placer;
import io.kerf.engine.execute.Outcome;
import io.kerf.engine.execute.Unit;
import io.kerf.engine.parse.Token;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.plan.Plan;
import io.kerf.engine.plan.Run;
import io.kerf.engine.source.Source;
import io.kerf.engine.source.Sources;
import io.kerf.engine.source.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL's SET CONSTRAINTS with names, which Django's migrations send. Each source gets those of its own constraints
 * that bear one of the logical names.
 *
 * @param mode DEFERRED or IMMEDIATE
 */
public record NamedConstraints(List<Wanted> names, String mode, Placer placer, Sources sources) implements Plan {
    private static final String CONSTRAINTS = """
            SELECT n.nspname, k.conname, c.relname FROM pg_catalog.pg_constraint k
            JOIN pg_catalog.pg_namespace n ON n.oid = k.connamespace JOIN pg_catalog.pg_class c ON c.oid = k.conrelid
            WHERE n.nspname = ? OR (? = '' AND n.nspname = ANY (pg_catalog.current_schemas(true)))""";

    /** The schema is empty for those of the search path. */
    record Wanted(String schema, String name) {}

    /** Null for any other statement, and for ALL. */
    public static @Nullable Plan of(Control control, Bound bound, Sources sources) {
        if (bound.dialect() != Dialect.POSTGRESQL || bound.placer().passThrough()) {
            return null;
        }
        List<Token> tokens = Token.all(bound.text(control.span()), bound.lexed().syntax());
        int last = tokens.size() - 1;
        if (last < 3
                || !tokens.get(1).is("CONSTRAINTS")
                || tokens.get(2).is("ALL")
                || !tokens.get(last).is("DEFERRED", "IMMEDIATE")) {
            return null;
        }
        List<Wanted> names = new ArrayList<>();
        for (int at = 2; at < last; at += 2) {
            if (!tokens.get(at + 1).is(".")) {
                names.add(new Wanted(
                        tokens.get(at - 1).is(".") ? tokens.get(at - 2).value() : "",
                        tokens.get(at).value()));
            }
        }
        return new NamedConstraints(names, tokens.get(last).word(), bound.placer(), sources);
    }

    private List<Unit> units(Run run) throws SQLException {
        List<Unit> units = new ArrayList<>();
        Set<Wanted> found = new HashSet<>();
        for (Source logical : sources.logical()) {
            Source source = run.call().route(logical);
            StringJoiner actual = new StringJoiner(", ");
            for (Wanted wanted : names) {
                for (List<String> row : run.executor()
                        .withConnection(
                                source,
                                connection -> Sql.rows(connection, CONSTRAINTS, wanted.schema, wanted.schema))) {
                    String table = row.get(2);
                    if (ShardNames.find(
                                    List.of(row.get(1)),
                                    wanted.name,
                                    placer.logicalTable(table),
                                    table,
                                    Dialect.POSTGRESQL)
                            .isPresent()) {
                        actual.add(Dialect.POSTGRESQL.quote(row.get(0), row.get(1)));
                        found.add(wanted);
                    }
                }
            }
            if (actual.length() > 0) {
                units.add(new Unit(source, "SET CONSTRAINTS " + actual + " " + mode, null));
            }
        }
        for (Wanted wanted : names) {
            if (!found.contains(wanted)) {
                throw new SQLException("constraint \"" + wanted.name + "\" does not exist", "42704");
            }
        }
        return units;
    }

    @Override
    public Outcome run(Run run) throws SQLException {
        return CombinedOutcome.ofWrite(run.executor().all(units(run), Effect.WRITE, run.call()), new int[0]);
    }

    @Override
    public Preview preview(Run run) throws SQLException {
        return new Preview(units(run), "none");
    }
}
