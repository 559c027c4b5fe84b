package io.kerf.engine.plan.block;

import io.kerf.api.bind.Effect;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.plan.Run;
import io.kerf.engine.source.Source;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;

/**
 * The cursors that PL/pgSQL shares by their names. Each is a real one on the default source, over the rows that Kerf has selected
 * for it. So a client fetches from it as usual, and it ends with its transaction or savepoint.
 */
record NamedCursors(Walk walk, Source source) {
    private static final String FRESH_NAME = """
            SELECT '<unnamed portal ' || coalesce(max(CAST(substring(name FROM '^<unnamed portal ([0-9]{1,9})>$') AS int)), 0) + 1 || '>'
            FROM pg_catalog.pg_cursors""";

    void open(Block.Open step) throws SQLException {
        if (step.locking() != null) {
            throw Obstacle.met("a cursor that locks, and that others may fetch from");
        }
        String query = walk.send(walk.sql(step.query()), outcome -> replaying(outcome, walk.values));
        if (walk.variables.get(step.cursor()).text() == null) {
            walk.variables.set(step.cursor(), selected(FRESH_NAME).row(0).get(0));
        }
        send("DECLARE " + name(step.cursor()) + " " + step.scrolling() + " CURSOR FOR " + query, outcome -> true);
    }

    /** Tells whether it has come to a row. */
    boolean fetch(Block.Fetch step) throws SQLException {
        String name = name(step.cursor());
        Selected row = selected("FETCH " + (step.absolute() ? "ABSOLUTE " : "RELATIVE ") + Portals.offset(step, walk)
                + " FROM " + name);
        walk.variables.assign(step.targets(), row, 0);
        return !row.rows().isEmpty();
    }

    void requireClosed(Variable cursor) throws SQLException {
        send("DECLARE " + name(cursor) + " CURSOR FOR SELECT", outcome -> true);
        close(cursor);
    }

    void close(Variable cursor) throws SQLException {
        send("CLOSE " + name(cursor), outcome -> true);
    }

    /** A query without tables that gives the same rows, in their order. */
    private static String replaying(Outcome outcome, Values values) throws SQLException {
        List<String> types = new ArrayList<>();
        for (int i = 1; i <= Objects.requireNonNull(outcome.rows()).width(); i++) {
            types.add(values.declared(outcome.rows().metaData(), i));
        }
        Selected result = Selected.of(outcome, values);
        StringJoiner items = new StringJoiner(", ", "SELECT ", " FROM ");
        for (int i = 0; i < types.size(); i++) {
            items.add(values.column(i, types.get(i)) + " AS "
                    + Dialect.POSTGRESQL.quote(result.names().get(i)));
        }
        return items + values.table(types, result.rows());
    }

    private String name(Variable cursor) throws SQLException {
        String name = walk.variables.get(cursor).text();
        if (name == null) {
            throw new SQLException("cursor variable \"" + cursor.name() + "\" is null", "22004");
        }
        return Dialect.POSTGRESQL.quote(name);
    }

    private Selected selected(String sql) throws SQLException {
        return send(sql, outcome -> Selected.of(outcome, walk.values));
    }

    /** Only a write is sure of the transaction's own connection. */
    private <T> T send(String sql, Walk.Reader<T> reader) throws SQLException {
        Run run = walk.run;
        Unit unit = new Unit(run.call().route(source), sql, null);
        return run.consulting(() -> {
            try (Outcome outcome = run.executor().one(unit, Effect.WRITE, run.call())) {
                return reader.read(outcome);
            }
        });
    }
}
