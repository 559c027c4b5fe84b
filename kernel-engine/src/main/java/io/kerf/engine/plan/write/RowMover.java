package io.kerf.engine.plan.write;

import io.kerf.api.error.KerfException;
import io.kerf.api.place.RowLocator;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.plugin.Returned;
import io.kerf.engine.source.Sources;
import io.kerf.engine.unit.Unit;
import io.kerf.engine.write.ActualTable;
import io.kerf.engine.write.RowKey;
import io.kerf.engine.write.Value;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the rows that an UPDATE gives a key of another shard, and inserts them there as the update leaves them. */
final class RowMover {
    /** The rows by what becomes of them. {@code arriving} pairs with {@code leaving}: each whole, with its new node. */
    record Moves(List<Target.Row> staying, List<Target.Row> leaving, List<Target.Row> arriving) {}

    private final Target target;
    private final WrittenTable table;
    private final Dialect dialect;
    private final String subject;
    private final @Nullable String obstacle;
    private final RowLocator locator;
    private final @Nullable KeyTurns turns;
    private final Map<ColumnSchema, NewColumns.Change> changes = new HashMap<>();
    /** The key, and then the other columns that an INSERT gives. */
    private final List<ColumnSchema> stored;

    RowMover(Target target, NewColumns.Update update, String subject, @Nullable String obstacle, Sources sources)
            throws SQLException {
        this.target = target;
        this.table = target.table();
        this.dialect = table.key().dialect();
        this.subject = subject;
        this.obstacle = obstacle;
        this.locator = Returned.locator(Objects.requireNonNull(table.scan().keyed()));
        this.turns = KeyTurns.of(locator, table.scan(), sources);
        update.changes().forEach(change -> changes.put(change.column(), change));
        this.stored = Stream.concat(
                        table.key().columns().stream(),
                        table.schema().columns().stream()
                                .filter(column -> column.defaultValue() != ColumnSchema.Default.COMPUTED))
                .distinct()
                .toList();
    }

    Moves divide(List<Target.Row> rows, Run run) throws SQLException {
        List<Target.Row> staying = new ArrayList<>();
        List<Target.Row> leaving = new ArrayList<>();
        List<Integer> homes = new ArrayList<>();
        Map<Integer, List<List<Value>>> byNode = new TreeMap<>();
        Set<Integer> rekeyed = new TreeSet<>();
        for (Target.Row row : rows) {
            int home = newHome(row, run);
            if (home < 0 || home == row.node()) {
                staying.add(row);
                if (home >= 0) {
                    rekeyed.add(home);
                }
            } else {
                leaving.add(row);
                homes.add(home);
                byNode.computeIfAbsent(row.node(), absent -> new ArrayList<>()).add(row.columns());
            }
        }
        for (int node : rekeyed) {
            if (cascadesUpdates(table, node, run)) {
                throw refused("a foreign key would carry the new key into rows that may then belong on another shard");
            }
        }
        for (int node : Stream.concat(byNode.keySet().stream(), homes.stream())
                .distinct()
                .toList()) {
            String reason = obstacle != null
                    ? obstacle
                    : table.inspect(node, run, ActualTable::obstacleToMoving).orElse(null);
            if (reason != null) {
                throw refused(reason);
            }
        }
        Map<Integer, Map<List<@Nullable String>, List<Value>>> whole = table.lock(byNode, stored, " FOR UPDATE", run);
        List<Target.Row> arriving = new ArrayList<>();
        for (Target.Row row : leaving) {
            List<Value> old = Objects.requireNonNull(whole.get(row.node()))
                    .get(table.key().identity(row.columns()));
            arriving.add(new Target.Row(Objects.requireNonNull(old), row.values(), homes.get(arriving.size())));
        }
        return new Moves(staying, leaving, arriving);
    }

    static boolean cascadesUpdates(WrittenTable table, int node, Run run) throws SQLException {
        return table.inspect(node, run, ActualTable::actions).stream().anyMatch(ActualTable.Action::onUpdate);
    }

    /** -1 if the key stays as it is. */
    private int newHome(Target.Row row, Run run) throws SQLException {
        List<ColumnSchema> placing = table.placing();
        @Nullable Object[] key = new Object[placing.size()];
        boolean changed = false;
        for (int i = 0; i < key.length; i++) {
            ColumnSchema column = placing.get(i);
            Value old = row.columns().get(target.watched().indexOf(column));
            NewColumns.Change change = changes.get(column);
            Operand given = change == null ? null : change.given();
            key[i] = change == null
                    ? old.key(column)
                    : given != null
                            ? given.value(run)
                            : row.values().get(change.carried()).key(column);
            changed |= change != null
                    && (key[i] == Operand.UNKNOWN || !Objects.equals(old.text(), Objects.toString(key[i], null)));
        }
        if (changed && turns != null) {
            turns.await(turns.of(key, run), run);
        }
        return changed ? locator.locate(key, run) : -1;
    }

    List<Unit> insertions(Moves moves, Returning returning, boolean ignore, Run run) throws SQLException {
        List<ColumnSchema> columns = stored.stream()
                .filter(column -> column.defaultValue() != ColumnSchema.Default.COMPUTED)
                .toList();
        String head = (dialect == Dialect.POSTGRESQL ? " AS " + target.qualifier() : "")
                + columns.stream()
                        .map(column -> dialect.quote(column.name()))
                        .collect(Collectors.joining(", ", " (", ")"))
                + (dialect == Dialect.MYSQL ? "" : " OVERRIDING SYSTEM VALUE") + " VALUES ";
        Map<List<Object>, List<Target.Row>> groups = new LinkedHashMap<>();
        moves.arriving().forEach(row -> groups.computeIfAbsent(
                        List.of(row.node(), returning.values(row.values())), absent -> new ArrayList<>())
                .add(row));
        List<Unit> units = new ArrayList<>();
        for (List<Target.Row> group : groups.values()) {
            int node = group.get(0).node();
            for (int i = 0; i < group.size(); ) {
                Phrase sql = new Phrase(run)
                        .add((ignore ? "INSERT IGNORE INTO " : "INSERT INTO ") + table.name(node) + head);
                int first = i;
                for (;
                        i < group.size()
                                && (i == first
                                        || (i - first < RowKey.ROWS_AT_ONCE
                                                && sql.length() < StagedInsert.MOST_CHARACTERS));
                        i++) {
                    addRow(sql.add(i == first ? "(" : ", ("), columns, group.get(i), run);
                }
                returning.addTo(sql, table.nodes(node), group.get(0).values());
                units.add(table.unit(sql, node));
            }
        }
        return units;
    }

    private void addRow(Phrase sql, List<ColumnSchema> columns, Target.Row row, Run run) throws SQLException {
        for (int i = 0; i < columns.size(); i++) {
            ColumnSchema column = columns.get(i);
            NewColumns.Change change = changes.get(column);
            Value old = row.columns().get(stored.indexOf(column));
            sql.add(i == 0 ? "" : ", ");
            if (change != null && change.constant()) {
                sql.add(Objects.requireNonNull(change.own()), table.nodes(row.node()));
            } else if (change != null) {
                sql.add(RowWriter.valueOf(change, row.values(), table, run));
            } else if (column.changesOnUpdate()
                    && (column.family() == TypeFamily.DATETIME || column.family() == TypeFamily.INSTANT)) {
                sql.add("CURRENT_TIMESTAMP(" + Math.max(0, column.scale()) + ")");
            } else if (column.changesOnUpdate()
                    || (dialect == Dialect.MYSQL
                            && column.defaultValue() == ColumnSchema.Default.COUNTER
                            && "0".equals(old.text()))) {
                throw refused("an insert would not give " + column.name() + " the value that an update does");
            } else {
                sql.add(old.exactSql());
            }
        }
        sql.add(")");
    }

    private KerfException refused(String reason) {
        return KerfException.refused(subject + ", which changes the sharding key of a row", reason);
    }
}
