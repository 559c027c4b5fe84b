package io.kerf.engine.plan.write;

import io.kerf.api.bind.Effect;
import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.place.Condition;
import io.kerf.api.place.Distribution;
import io.kerf.api.place.ShardSelector;
import io.kerf.api.place.ShardSet;
import io.kerf.api.rewrite.SqlText;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.schema.ShardNames;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Identifier;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.CombinedOutcome;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Run;
import io.kerf.engine.plan.restate.Phrase;
import io.kerf.engine.plan.restate.ValueQuery;
import io.kerf.engine.plugin.Returned;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Unit;
import io.kerf.engine.write.Claims;
import io.kerf.engine.write.Claims.Reading;
import io.kerf.engine.write.Defaults;
import io.kerf.engine.write.Form;
import io.kerf.engine.write.RowKey;
import io.kerf.engine.write.UniqueColumn;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * For an upsert, REPLACE or INSERT IGNORE with a unique key that does not tell the shard. The row that a new one meets
 * may lie on any, so it is looked for first; the new row then goes there, or for REPLACE the old one is deleted.
 */
final class Conflicts {
    /** One row's values for one key. */
    private record Probe(int row, int key, Template condition, List<Operand> values) {}

    private final List<Probe> probes = new ArrayList<>();
    private final List<Condition> conditions = new ArrayList<>();
    private final Scan table;
    private final NodeSql sql;
    private final String subject;
    private final boolean replaces;
    private final Claims claims;
    private final List<List<String>> keys;

    private final boolean setsKey;
    private final ShardSelector selector;

    private Conflicts(Draft draft, Dml.Insert insert, Scan table, List<List<String>> keys, Defaults defaults)
            throws SQLException {
        Bound bound = draft.bound();
        Distribution.Keyed keyed = Objects.requireNonNull(table.keyed());
        this.table = table;
        this.sql = new NodeSql(draft, table);
        this.subject = draft.describe();
        this.replaces = insert.verb() == Dml.Insert.Verb.REPLACE;
        this.claims = defaults.claims(bound, table);
        this.keys = keys;
        this.setsKey = insert.verb() == Dml.Insert.Verb.MERGE
                || keyed.columns().stream()
                        .anyMatch(column -> Clauses.assignments(bound, insert, table, column).stream()
                                .anyMatch(one -> !KeyChanges.keeps(bound, one.value(), table, column)));
        InsertedRows inserted = InsertedRows.of(insert, table);
        List<List<Expr>> rows = Objects.requireNonNull(inserted.rows());
        for (int row = 0; row < rows.size(); row++) {
            for (int key = 0; key < keys.size(); key++) {
                add(draft, inserted, row, key, keys.get(key), defaults);
            }
        }
        this.selector = Returned.selector(keyed, new Condition.Any(conditions));
    }

    /** Null if each row can meet only rows of its own shard. */
    static @Nullable Conflicts of(Draft draft, Dml.Insert insert, Scan table, Defaults defaults) throws SQLException {
        List<List<String>> keys = keys(draft, insert, table);
        Conflicts conflicts = keys.isEmpty() ? null : new Conflicts(draft, insert, table, keys, defaults);
        return conflicts == null || conflicts.probes.isEmpty() ? null : conflicts;
    }

    /** The unique keys by which a row may meet one of another shard. */
    static List<List<String>> keys(Draft draft, Dml.Insert insert, Scan table) throws KerfException {
        if (table.keyed() == null || !InsertedRows.meetsRows(insert)) {
            return List.of();
        }
        List<List<String>> keys = new ArrayList<>();
        for (IndexSchema index : arbiters(insert, table)) {
            if (!UniqueColumn.tellsShard(index, table)) {
                keys.add(wholeColumns(draft, index, table));
            }
        }
        return keys;
    }

    static List<String> wholeColumns(Draft draft, IndexSchema index, Scan table) throws KerfException {
        if (index.partial()) {
            throw KerfException.refused(
                    draft.describe(),
                    "unique key "
                            + index.logicalName(table.schema().orElseThrow().name())
                            + " does not tell the shard, and covers an expression, a prefix or only some rows, so Kerf cannot look for the row that a new one meets");
        }
        return index.columns();
    }

    /** The unique keys by which a row meets another. */
    static List<IndexSchema> arbiters(Dml.Insert insert, Scan table) {
        Dml.Upsert upsert = insert.upsert();
        Set<String> target = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        for (Expr part : upsert == null ? List.<Expr>of() : upsert.target()) {
            if (part instanceof Expr.Column column) {
                target.add(column.name().name());
            }
        }
        TableSchema schema = table.schema().orElseThrow();
        boolean merges = insert.verb() == Dml.Insert.Verb.MERGE;
        return merges && upsert != null
                ? List.of(new IndexSchema("KEY", List.copyOf(target), false, true, false))
                : schema.indexes().stream()
                        .filter(index ->
                                merges ? index.primary() : index.unique() && isMeant(index, upsert, target, table))
                        .toList();
    }

    /** False if each row has NULL in each key. */
    boolean arePossible(Run run) throws SQLException {
        for (Probe probe : probes) {
            boolean whole = true;
            for (Operand operand : probe.values()) {
                whole &= operand.value(run) != null;
            }
            if (whole) {
                return true;
            }
        }
        return false;
    }

    private static boolean isMeant(IndexSchema index, Dml.@Nullable Upsert upsert, Set<String> target, Scan table) {
        Identifier constraint = upsert == null ? null : upsert.constraint();
        if (constraint != null) {
            return ShardNames.find(
                            List.of(index.name()),
                            constraint.name(),
                            table.table(),
                            table.schema().orElseThrow().name(),
                            Dialect.POSTGRESQL)
                    .isPresent();
        }
        return upsert == null
                || upsert.target().isEmpty()
                || (target.size() == index.columns().size()
                        && target.containsAll(index.columns())
                        && (!index.partial() || upsert.target().size() > target.size()));
    }

    /** A row meets none by a key in which it has NULL, or a value that is new. */
    private void add(Draft draft, InsertedRows inserted, int row, int key, List<String> names, Defaults defaults)
            throws SQLException {
        Bound bound = draft.bound();
        List<SqlText> tests = new ArrayList<>();
        List<Operand> values = new ArrayList<>();
        List<Condition> known = new ArrayList<>();
        for (String name : names) {
            ColumnSchema column = table.schema().orElseThrow().column(name).orElse(null);
            if (column == null) {
                return;
            }
            Expr value =
                    InsertedRows.value(Objects.requireNonNull(inserted.rows()).get(row), inserted.position(name));
            String fallback = value == null && column.defaultValue() != ColumnSchema.Default.COUNTER
                    ? defaults.sql(bound, table, column)
                    : null;
            if (column.defaultValue() == ColumnSchema.Default.COMPUTED
                    || (value != null && !Needs.of(bound, value).columns().isEmpty())) {
                throw KerfException.refused(
                        subject,
                        "a unique key that does not tell the shard has " + name
                                + ", whose value only the database can tell");
            }
            if (value == null && fallback == null) {
                return;
            }
            String[] around = StoredValue.of(column, bound.dialect()).split(Form.HOLE, -1);
            tests.add(SqlText.of(bound.dialect().quote(column.name()) + " = ")
                    .text(around[0])
                    .append(
                            value == null
                                    ? SqlText.of(Objects.requireNonNull(fallback))
                                    : SqlText.EMPTY.copy(value.span()))
                    .text(around[1]));
            Operand operand = value == null ? null : bound.operand(value).orElse(null);
            values.add(operand == null ? run -> Operand.UNKNOWN : run -> rounded(operand.value(run), column));
            if (operand != null) {
                known.add(new Condition.Equals(column.name(), List.of(operand)));
            }
        }
        conditions.add(new Condition.All(known));
        probes.add(new Probe(
                row,
                key,
                draft.logicalEdits()
                        .compile(SqlText.of("(")
                                .append(SqlText.join(" AND ", tests))
                                .text(")")),
                values));
    }

    private static @Nullable Object rounded(@Nullable Object value, ColumnSchema column) {
        boolean rounds =
                column.scale() >= 0 && (column.family() == TypeFamily.INTEGER || column.family() == TypeFamily.DECIMAL);
        return rounds && value != null && value.toString().matches("-?[0-9]{1,65}\\.[0-9]{1,65}")
                ? new BigDecimal(value.toString()).setScale(column.scale(), RoundingMode.HALF_UP)
                : value;
    }

    /**
     * Changes the nodes of the rows that have to meet one elsewhere, and gives the number of rows that it has deleted.
     * That is -1, and nothing is changed, if the rows have to be written one by one.
     */
    long settle(int[] nodes, Run run) throws SQLException {
        List<Object> values = new ArrayList<>();
        boolean repeats = identify(nodes, values, run);
        claims.take(values, run.call());
        if (repeats) {
            return -1;
        }
        Map<Integer, List<Probe>> asked = new TreeMap<>();
        ShardSet selected = selector.select(run);
        for (int node = selected.first(); node >= 0; node = selected.next(node)) {
            asked.put(node, probes);
        }
        // A lock on a row that is not there would make MySQL's inserts wait for each other.
        Map<Integer, List<Probe>> seen = find(asked, Reading.PLAIN, run);
        Map<Integer, List<Probe>> committed =
                claims.mayMissCommits(run.call()) ? find(asked, Reading.COMMITTED, run) : Map.of();
        committed.forEach((node, more) ->
                seen.computeIfAbsent(node, absent -> new ArrayList<>()).addAll(more));
        Map<Integer, List<Probe>> found = find(seen, Reading.LOCKING, run);
        for (Map.Entry<Integer, List<Probe>> there :
                claims.locksSeeCommits() ? List.<Map.Entry<Integer, List<Probe>>>of() : committed.entrySet()) {
            if (!found.getOrDefault(there.getKey(), List.of()).containsAll(there.getValue())) {
                throw new KerfException(
                        ErrorCode.CONTENDED,
                        "A row of " + subject
                                + " meets one that was committed after the transaction's snapshot. Try again");
            }
        }
        Map<Integer, Integer> met = new HashMap<>();
        List<Unit> deletions = new ArrayList<>();
        for (Map.Entry<Integer, List<Probe>> there : found.entrySet()) {
            int node = there.getKey();
            for (Probe probe : there.getValue()) {
                if (replaces && node != nodes[probe.row()]) {
                    deletions.add(sql.unit(
                            new Phrase(run)
                                    .add("DELETE FROM " + sql.name(node) + " WHERE ")
                                    .add(probe.condition()),
                            node));
                } else if (!replaces && setsKey && node != nodes[probe.row()]) {
                    return -1;
                } else if (!replaces) {
                    // Of two rows that it meets, MySQL updates that of the first key.
                    if (probe.key() < met.getOrDefault(probe.row(), Integer.MAX_VALUE)) {
                        met.put(probe.row(), probe.key());
                        nodes[probe.row()] = node;
                    }
                }
            }
        }
        try (Outcome deleted =
                CombinedOutcome.ofWrite(run.reading(() -> run.executor().all(deletions, Effect.WRITE, run.call())))) {
            return deleted.count();
        }
    }

    /** Adds the rows' keys to {@code values}, and tells whether two rows for different shards may have the same. */
    private boolean identify(int[] nodes, List<Object> values, Run run) throws SQLException {
        Map<List<Object>, Integer> seen = new HashMap<>();
        boolean repeats = false;
        for (Probe probe : probes) {
            List<Object> identity = new ArrayList<>(keys.get(probe.key()));
            for (Operand operand : probe.values()) {
                Object value = operand.value(run);
                if (value != null) {
                    identity.add(
                            value == Operand.UNKNOWN
                                    ? new Phrase(run).add(probe.condition()).text()
                                    : Claims.loosely(value));
                }
            }
            if (identity.size() == 2 * probe.values().size()) {
                values.add(identity);
                repeats |= seen.computeIfAbsent(identity, absent -> nodes[probe.row()]) != nodes[probe.row()];
            }
        }
        return repeats;
    }

    /** For each node, those of its probes that find a row. */
    private Map<Integer, List<Probe>> find(Map<Integer, List<Probe>> asked, Reading reading, Run run)
            throws SQLException {
        List<Unit> units = new ArrayList<>();
        List<Map.Entry<Integer, List<Probe>>> parts = new ArrayList<>();
        for (Map.Entry<Integer, List<Probe>> node : asked.entrySet()) {
            for (List<Probe> part : ValueQuery.parts(node.getValue(), RowKey.ROWS_AT_ONCE)) {
                Phrase query = new Phrase(run);
                for (int i = 0; i < part.size(); i++) {
                    query.add(i == 0 ? "SELECT CASE WHEN " : ", CASE WHEN ")
                            .add(part.get(i).condition())
                            .add(" THEN 1 ELSE 0 END");
                }
                for (int i = 0; i < part.size(); i++) {
                    query.add(i == 0 ? " FROM " + sql.name(node.getKey()) + " WHERE " : " OR ")
                            .add(part.get(i).condition());
                }
                units.add(sql.unit(query.add(claims.clause(reading)), node.getKey()));
                parts.add(Map.entry(node.getKey(), part));
            }
        }
        Map<Integer, List<Probe>> found = new TreeMap<>();
        claims.read(units, reading, run.call(), (unit, row) -> {
            List<Probe> part = parts.get(unit).getValue();
            for (int probe = 0; probe < part.size(); probe++) {
                if (row.getInt(probe + 1) == 1) {
                    found.computeIfAbsent(parts.get(unit).getKey(), absent -> new ArrayList<>())
                            .add(part.get(probe));
                }
            }
        });
        return found;
    }
}
