package io.kerf.engine.plan.write;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.KerfException;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Now;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.source.Source;
import io.kerf.engine.unit.Unit;
import io.kerf.engine.write.RowKey;
import io.kerf.engine.write.Value;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gives the columns with ON UPDATE CURRENT_TIMESTAMP one value in all copies of a table, and on MySQL in all its shards. */
record Timestamps(Dialect dialect, boolean mariaDb, List<ColumnSchema> columns, Source first, boolean copies) {
    private static final Pattern VERB =
            Pattern.compile("(?is)(?:\\s|/\\*.*?\\*/|(?:--|#)[^\\n]*+)*+(?:INSERT|UPDATE)\\b");

    /** Null if an update that assigns to these columns leaves none to the database. */
    static @Nullable Timestamps of(Draft draft, Scan table, List<ColumnSchema> assigned) throws SQLException {
        TableSchema schema = table.schema().orElseThrow();
        List<ColumnSchema> columns = schema.columns().stream()
                .filter(column -> column.changesOnUpdate() && !assigned.contains(column))
                .toList();
        Dialect dialect = draft.bound().dialect();
        boolean sharded = dialect == Dialect.MYSQL && table.placement().nodes().size() > 1;
        if (!(table.replicated() || sharded) || columns.isEmpty()) {
            return null;
        }
        if (dialect == Dialect.H2
                && RowKey.of(dialect, schema)
                        .map(key -> !Collections.disjoint(key.columns(), assigned)
                                || !Collections.disjoint(key.columns(), columns))
                        .orElse(true)) {
            throw refused(table, columns.get(0));
        }
        return new Timestamps(
                dialect,
                draft.sources().mariaDb(),
                columns,
                draft.sources().get(table.placement().nodes().get(0).source()),
                table.replicated());
    }

    static KerfException refused(Scan table, ColumnSchema column) {
        return KerfException.refused(
                "leaving " + table.table() + "." + column.name() + " to the database",
                "each copy of the table could get another value. Give the value in the statement");
    }

    /** For a statement that goes to several shards as it is; null if it updates no table with such a column. */
    static @Nullable Timestamps ofShards(Draft draft, Dml dml) throws SQLException {
        boolean updates = draft.bound().dialect() == Dialect.MYSQL
                && !Clauses.assignments(dml).isEmpty();
        for (Scan table : updates ? draft.bound().scans() : List.<Scan>of()) {
            Timestamps found = table.written() && table.schema().isPresent() ? of(draft, table, List.of()) : null;
            if (found != null) {
                return found;
            }
        }
        return null;
    }

    static List<Unit> pinAll(@Nullable Timestamps timestamps, List<Unit> units, Run run) throws SQLException {
        for (int i = 0; timestamps != null && i < units.size(); i++) {
            units.set(i, timestamps.pin(units.get(i), run));
        }
        return units;
    }

    /** MySQL can be told the time of one statement. */
    Unit pin(Unit unit, Run run) throws SQLException {
        if (dialect != Dialect.MYSQL) {
            return unit;
        }
        Now.MySql time = Now.ofMySql(run, first);
        Matcher verb = VERB.matcher(unit.sql());
        if (!copies && !(mariaDb ? time.settable() : verb.lookingAt())) {
            return unit;
        }
        // The server takes it as a double and cuts that off, which the further digit keeps from losing a microsecond.
        String now = time.epoch() + "3";
        if (mariaDb) {
            return new Unit(unit.source(), "SET STATEMENT timestamp = " + now + " FOR " + unit.sql(), unit.slots());
        }
        if (!verb.lookingAt()) {
            throw KerfException.refused(
                    "WITH before this write",
                    "the copies of the table must be told one time for "
                            + columns.get(0).name());
        }
        return new Unit(
                unit.source(),
                verb.group() + " /*+ SET_VAR(timestamp = " + now + ") */"
                        + unit.sql().substring(verb.end()),
                unit.slots());
    }

    /** H2 cannot, so afterwards the other copies get the values of the first. */
    void copy(WrittenTable table, List<List<Value>> rows, Run run) throws SQLException {
        if (dialect != Dialect.H2) {
            return;
        }
        int from = table.key().columns().size();
        List<ColumnSchema> read =
                Stream.concat(table.key().columns().stream(), columns.stream()).toList();
        List<Unit> units = new ArrayList<>();
        for (List<Value> row : table.lock(Map.of(0, rows), read, "", run)
                .getOrDefault(0, Map.of())
                .values()) {
            String set = IntStream.range(from, read.size())
                    .mapToObj(i -> dialect.quote(read.get(i).name()) + " = "
                            + row.get(i).sql())
                    .collect(Collectors.joining(", "));
            for (int node = 1; node < table.scan().placement().nodes().size(); node++) {
                String sql = "UPDATE " + table.name(node) + " SET " + set + " WHERE "
                        + table.key().matches(List.of(row));
                units.add(table.unit(new Phrase(run).add(sql), node));
            }
        }
        CombinedOutcome.closing(run.executor().all(units, Effect.WRITE, run.call()))
                .close();
    }
}
