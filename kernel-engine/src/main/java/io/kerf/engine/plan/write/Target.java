package io.kerf.engine.plan.write;

import io.kerf.api.place.Condition;
import io.kerf.api.place.Distribution;
import io.kerf.api.place.ShardSelector;
import io.kerf.api.place.ShardSet;
import io.kerf.api.run.DateStyle;
import io.kerf.api.run.Execution;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Node;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plugin.Returned;
import io.kerf.engine.write.Form;
import io.kerf.engine.write.RowKey;
import io.kerf.engine.write.Value;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * One table that an UPDATE or a DELETE writes, and its part of each row that the statement chooses: first the columns
 * that the statement looks at, and then the values that its shards could not compute.
 */
final class Target {
    /** A row that is to be written, and where it lies. It is {@code partial} if equal rows there are not. */
    record Row(List<Value> columns, List<Value> values, int node, boolean partial) {
        Row(List<Value> columns, List<Value> values, int node) {
            this(columns, values, node, false);
        }
    }

    private final WrittenTable table;
    private final List<ColumnSchema> watched;
    private final String qualifier;
    private final Dialect dialect;
    private final String lock;
    private final boolean limited;
    private final @Nullable ShardSelector homes;

    Target(Draft draft, Dml dml, Scan scan, List<ColumnSchema> unique) throws SQLException {
        Bound bound = draft.bound();
        dialect = bound.dialect();
        qualifier = qualifier(bound, scan);
        lock = dialect == Dialect.POSTGRESQL && dml instanceof Dml.Update ? " FOR NO KEY UPDATE" : " FOR UPDATE";
        table = new WrittenTable(draft, scan, scan.schema().isEmpty() ? List.of() : read(bound, dml, scan, unique));
        watched = table.key().with(read(bound, dml, scan, unique)).columns();
        limited = Clauses.limit(dml) != null;
        if (!table.key().unique()) {
            EqualRows.refuseObstacles(draft, dml, scan);
        }
        Distribution.Keyed keyed = scan.keyed();
        List<Condition> conditions = new ArrayList<>();
        for (ColumnSchema column : table.placing()) {
            int position = watched.indexOf(column);
            conditions.add(new Condition.Equals(column.name(), List.of(row -> row.parameter(position))));
        }
        homes = keyed == null ? null : Returned.selector(keyed, new Condition.All(conditions));
    }

    static From.Table mention(Bound bound, Scan scan) {
        return bound.all(From.Table.class).stream()
                .filter(table -> table.name().span().equals(scan.name().span()))
                .findFirst()
                .orElseThrow();
    }

    /** How the statement refers to the table. */
    static String qualifier(Bound bound, Scan scan) {
        From.Alias alias = mention(bound, scan).alias();
        return bound.text(
                alias == null ? scan.name().last().span() : alias.name().span());
    }

    /** The columns that decide what becomes of a row. One that has no key and may move is read whole. */
    private static List<ColumnSchema> read(Bound bound, Dml dml, Scan scan, List<ColumnSchema> unique) {
        TableSchema schema = scan.schema().orElseThrow();
        Set<ColumnSchema> columns = new LinkedHashSet<>(RowKey.placing(scan));
        boolean moves = columns.stream().anyMatch(column -> !Clauses.assignments(bound, dml, scan, column.name())
                .isEmpty());
        columns.addAll(unique);
        columns.addAll(mentioned(bound, dml, scan));
        if (RowKey.of(bound.dialect(), schema).isEmpty() && (moves || columns.isEmpty())) {
            columns.addAll(schema.columns());
        }
        return List.copyOf(columns);
    }

    /** By name, so that none is missed. A column that is only assigned to decides nothing. */
    private static List<ColumnSchema> mentioned(Bound bound, Dml dml, Scan scan) {
        Set<Node> assigned = Collections.newSetFromMap(new IdentityHashMap<>());
        bound.all(Dml.Assignment.class).forEach(assignment -> assigned.addAll(assignment.columns()));
        dml.returning().forEach(item -> assigned.addAll(item.descendants()));
        Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        bound.all(Expr.Column.class).stream()
                .filter(column -> !assigned.contains(column))
                .forEach(column -> names.add(column.name().name()));
        bound.all(From.Join.class).forEach(join -> join.using().forEach(name -> names.add(name.name())));
        boolean all = names.contains(qualifier(bound, scan))
                || bound.all(From.Join.class).stream().anyMatch(From.Join::natural);
        return scan.schema().orElseThrow().columns().stream()
                .filter(column -> all || names.contains(column.name()))
                .toList();
    }

    WrittenTable table() {
        return table;
    }

    List<ColumnSchema> watched() {
        return watched;
    }

    String qualifier() {
        return qualifier;
    }

    /** The select list for the watched columns. */
    List<String> items() {
        return watched.stream()
                .map(column -> Form.of(dialect, column)
                        .select()
                        .replace(Form.HOLE, qualifier + "." + dialect.quote(column.name())))
                .toList();
    }

    /** Each row of the table once: a join may find one several times, and an outer join none. */
    List<Row> distinct(List<List<Value>> chosen, int from, int values) {
        Set<List<@Nullable String>> seen = new HashSet<>();
        List<Row> rows = new ArrayList<>();
        for (List<Value> row : chosen) {
            List<Value> own = row.subList(from, from + watched.size());
            boolean absent = table.key().unique() && own.get(0).text() == null;
            if (!absent && (seen.add(texts(own)) || (limited && !table.key().unique()))) {
                rows.add(new Row(own, row.subList(from + watched.size(), from + watched.size() + values), 0));
            }
        }
        return rows;
    }

    private static List<@Nullable String> texts(List<Value> row) {
        return row.stream().<@Nullable String>map(Value::text).toList();
    }

    /** Locks the rows, and gives each its node. Null if one is gone or has changed, or has not reached every copy yet. */
    @Nullable
    List<Row> lock(List<Row> rows, Run run) throws SQLException {
        Map<Integer, List<List<Value>>> candidates = new TreeMap<>();
        List<ShardSet> places = new ArrayList<>(rows.size());
        ShardSet all = ShardSet.all(table.scan().placement().nodes().size());
        for (Row row : rows) {
            ShardSet nodes = homes == null ? all : homes.select(new Stored(row.columns(), watched, run));
            places.add(nodes);
            for (int node = nodes.first(); node >= 0; node = nodes.next(node)) {
                candidates.computeIfAbsent(node, absent -> new ArrayList<>()).add(row.columns());
            }
        }
        if (!table.key().unique()) {
            return EqualRows.allot(rows, limited, table.lockAll(candidates, watched, lock, run), table);
        }
        Map<Integer, Map<List<@Nullable String>, List<Value>>> found = table.lock(candidates, watched, lock, run);
        List<Row> locked = new ArrayList<>(rows.size());
        for (int i = 0; i < rows.size(); i++) {
            Row row = rows.get(i);
            int home = -1;
            for (int node = places.get(i).first();
                    node >= 0;
                    node = places.get(i).next(node)) {
                List<Value> present =
                        found.getOrDefault(node, Map.of()).get(table.key().identity(row.columns()));
                if (present == null && homes == null) {
                    return null;
                }
                home = home < 0 && present != null && texts(present).equals(texts(row.columns())) ? node : home;
            }
            if (home < 0) {
                return null;
            }
            locked.add(new Row(row.columns(), row.values(), home));
        }
        return locked;
    }

    /** Offers a row's columns to a selector, as if they were parameters. */
    private record Stored(List<Value> row, List<ColumnSchema> columns, Run run) implements Execution {
        @Override
        public Object parameter(int index) {
            return Objects.requireNonNullElse(row.get(index).key(columns.get(index)), Operand.UNKNOWN);
        }

        @Override
        public Object literal(int slot) {
            return Operand.UNKNOWN;
        }

        @Override
        public boolean inTransaction() {
            return true;
        }

        @Override
        public boolean keepsZero() {
            return run.keepsZero();
        }

        @Override
        public @Nullable DateStyle dateStyle() {
            return run.dateStyle();
        }

        @Override
        public boolean hasOwnTimeSettings() {
            return run.hasOwnTimeSettings();
        }
    }
}
