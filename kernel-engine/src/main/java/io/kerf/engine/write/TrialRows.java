package io.kerf.engine.write;

import io.kerf.api.bind.Effect;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.execute.Call;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.unit.Unit;
import io.kerf.engine.write.Claims.Reading;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * In PostgreSQL only a unique index knows of a row that is not committed. So a client's rows are inserted, and taken back
 * at once, on each other shard that somebody is writing: that waits for a rival as one table would.
 */
record TrialRows(Scan table, Claims claims, Call call) {
    private static final String BUSY = """
            SELECT node FROM (VALUES %s) shards (node, name) WHERE CAST(to_regclass(name) AS oid) IN (
            SELECT relation FROM pg_catalog.pg_locks WHERE mode = 'RowExclusiveLock' AND pid IS DISTINCT FROM pg_backend_pid()
            AND database = (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database()))""";

    /** Foreign keys are checked after the index has waited. */
    private static final String TRIAL = """
            BEGIN INSERT INTO %1$s (%2$s) OVERRIDING SYSTEM VALUE
            SELECT %2$s FROM json_populate_recordset(CAST(NULL AS %1$s), %3$s);
            RAISE integrity_constraint_violation;
            EXCEPTION WHEN integrity_constraint_violation THEN NULL; END""";

    private record Row(int node, String json) {}

    /** Waits for the transactions that have written a row with a key of those that the condition finds. */
    void awaitRivals(String where) throws SQLException {
        Set<Integer> busy = busyNodes();
        List<Row> rows = busy.isEmpty() ? List.of() : rows(where);
        Syntax syntax = call.text().syntax();
        String columns = table.schema().orElseThrow().columns().stream()
                .filter(column -> column.defaultValue() != ColumnSchema.Default.COMPUTED)
                .map(column -> Dialect.POSTGRESQL.quote(column.name()))
                .collect(Collectors.joining(", "));
        for (int node : busy) {
            List<String> others = rows.stream()
                    .filter(row -> row.node() != node)
                    .map(Row::json)
                    .toList();
            if (!others.isEmpty()) {
                ActualTable actual = claims.nodes().get(node);
                String block =
                        TRIAL.formatted(actual.sql(), columns, syntax.literal("[" + String.join(",", others) + "]"));
                Unit unit = new Unit(claims.source(actual.source(), call), "DO " + syntax.literal(block), null);
                call.reading(() -> call.executor().one(unit, Effect.LOCK, call)).close();
            }
        }
    }

    private Set<Integer> busyNodes() throws SQLException {
        Map<String, StringJoiner> bySource = new TreeMap<>();
        for (int node = 0; node < claims.nodes().size(); node++) {
            ActualTable actual = claims.nodes().get(node);
            bySource.computeIfAbsent(actual.source(), absent -> new StringJoiner(", "))
                    .add("(" + node + ", " + call.text().syntax().literal(actual.sql()) + ")");
        }
        List<Unit> units = new ArrayList<>();
        for (Map.Entry<String, StringJoiner> source : bySource.entrySet()) {
            units.add(new Unit(claims.source(source.getKey(), call), BUSY.formatted(source.getValue()), null));
        }
        Set<Integer> busy = new TreeSet<>();
        claims.read(units, Reading.PLAIN, call, (unit, row) -> busy.add(row.getInt(1)));
        return busy;
    }

    private List<Row> rows(String where) throws SQLException {
        List<Unit> units = new ArrayList<>();
        for (ActualTable actual : claims.nodes()) {
            units.add(new Unit(
                    claims.source(actual.source(), call),
                    "SELECT CAST(row_to_json(kerf_row.*) AS text) FROM " + actual.sql() + " kerf_row" + where,
                    null));
        }
        List<Row> rows = new ArrayList<>();
        claims.read(units, Reading.PLAIN, call, (node, row) -> rows.add(new Row(node, row.getString(1))));
        return rows;
    }
}
