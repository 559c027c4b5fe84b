package io.kerf.engine.write;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.place.Distribution;
import io.kerf.api.schema.Collation;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.execute.Call;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.unit.Unit;
import io.kerf.engine.write.Claims.Reading;
import java.sql.SQLException;
import java.sql.SQLIntegrityConstraintViolationException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A column of a unique key that no shard can enforce by itself: a counted or generated one, or a number that is the whole
 * key, as one that has lost its counter is. The values that Kerf makes differ; those that a statement gives are checked.
 */
public record UniqueColumn(
        Scan table,
        ColumnSchema column,
        Claims claims,
        @Nullable Counter counter) {
    /** Of one query: well within what H2 can nest. */
    private static final int MOST_TABLES = 32;

    /** Those with this column that Kerf has to enforce, the whole ones first. */
    public static List<IndexSchema> keys(Scan table, ColumnSchema column) {
        Distribution.Keyed keyed = table.keyed();
        boolean made = column.defaultValue() == ColumnSchema.Default.COUNTER || table.generates(column.name());
        if (keyed == null || table.placement().nodes().size() == 1 || !(made || isPlainNumber(column))) {
            return List.of();
        }
        return table.schema().orElseThrow().indexes().stream()
                .filter(index -> index.unique()
                        && index.columns().contains(column.name())
                        && (made || isOfOneColumn(index))
                        && !hasShardingColumns(index, keyed)
                        && !keyed.partitioner().isKeptUnique(index.columns()))
                .sorted(Comparator.comparing(IndexSchema::partial))
                .toList();
    }

    /** Whether its keys would still be checked if it did not count. */
    public static boolean staysChecked(Scan table, ColumnSchema column) {
        List<IndexSchema> keys = keys(table, column);
        return keys.isEmpty()
                || table.generates(column.name())
                || (isPlainNumber(column) && keys.stream().anyMatch(UniqueColumn::isOfOneColumn));
    }

    private static boolean isOfOneColumn(IndexSchema index) {
        return !index.partial() && index.columns().size() == 1;
    }

    private static boolean isPlainNumber(ColumnSchema column) {
        return (column.family() == TypeFamily.INTEGER || column.family() == TypeFamily.DECIMAL)
                && column.defaultValue() != ColumnSchema.Default.COMPUTED;
    }

    private static boolean hasShardingColumns(IndexSchema index, Distribution.Keyed keyed) {
        return keyed.keys().stream()
                .allMatch(key -> !key.columns().isEmpty() && index.columns().containsAll(key.columns()));
    }

    /** Whether two rows with one value of the key surely lie on one shard. */
    public static boolean tellsShard(IndexSchema index, Scan table) {
        TableSchema schema = table.schema().orElseThrow();
        return Objects.requireNonNull(table.keyed()).keys().stream()
                .allMatch(key -> !key.columns().isEmpty()
                        && key.columns().stream()
                                .allMatch(name -> index.columns().stream().anyMatch(name::equalsIgnoreCase)
                                        && (key.exact()
                                                || schema.column(name)
                                                                .orElseThrow()
                                                                .family()
                                                        == TypeFamily.INTEGER)));
    }

    /** The columns of all such keys. */
    public List<String> keyColumns() {
        return keys(table, column).stream()
                .flatMap(index -> index.columns().stream())
                .distinct()
                .toList();
    }

    /** Whether each such key has no other column, and covers every row. */
    public boolean isWholeKey() {
        return keys(table, column).stream().allMatch(UniqueColumn::isOfOneColumn);
    }

    /** The condition for the rows with a value. */
    public String equalTo(Object value, Call call) throws SQLException {
        return call.text().syntax().dialect().quote(column.name()) + " = "
                + call.text().syntax().literal(stored(value));
    }

    /** A value as the column stores it: a number or a text. */
    Object stored(Object given) throws SQLException {
        return new StoredValues(table, column, claims.nodes().get(0).dialect()).of(given);
    }

    /** Whether a NULL may be stored as 0, as MySQL does under IGNORE or a lax SQL mode. */
    boolean takesNullForZero() {
        return !column.nullable()
                && counter == null
                && !table.generates(column.name())
                && claims.nodes().get(0).dialect() == Dialect.MYSQL;
    }

    void claim(List<Object> values, Call call) throws SQLException {
        if (counter != null) {
            List<Long> numbers = numbers(values);
            // Those whom the counter serves make no claim, so they are waited for here.
            counter.pass(numbers.stream().max(Long::compare).orElse(0L), values.size() == 1, call);
            Patience patience = new Patience();
            while (counter.isUnseen(numbers, call)) {
                if (!patience.await()) {
                    throw contended();
                }
            }
            awaitArrival(numbers, counter.others(call), call);
        }
        take(values, call);
    }

    private void take(List<Object> values, Call call) throws SQLException {
        claims.take(
                values.stream()
                        .map(value -> List.of(column.name(), Claims.loosely(value)))
                        .toList(),
                call);
    }

    private static List<Long> numbers(List<Object> values) {
        return values.stream()
                .filter(Number.class::isInstance)
                .map(value -> ((Number) value).longValue())
                .toList();
    }

    private KerfException contended() {
        return new KerfException(
                ErrorCode.CONTENDED,
                "Another transaction has been given this value of " + table.table() + "." + column.name()
                        + ", and has not ended. Try again");
    }

    /** Gives the rows that another process has just counted the time to reach their shards. */
    private void awaitArrival(List<Long> numbers, OtherCounts others, Call call) throws SQLException {
        IndexSchema key = keys(table, column).get(0);
        int position = key.columns().indexOf(column.name());
        List<Long> awaited = numbers;
        Patience patience = new Patience();
        do {
            awaited = awaited.stream().filter(others::mayBeUnderWay).distinct().toList();
            Map<List<Object>, Set<Integer>> rows = new HashMap<>();
            if (!awaited.isEmpty()
                    && awaited.size() <= Claims.AT_ONCE
                    && !call.executor().hasUncommittedDdl()) {
                find(key, List.copyOf(awaited), Reading.COMMITTED, rows, call);
            }
            if (rows.keySet().stream().map(row -> row.get(position)).distinct().count() == awaited.size()) {
                return;
            }
        } while (patience.await());
    }

    /** Whether a transaction that makes no claim may have written a row with one of the values. */
    private boolean mayBeMade(List<Object> values, Call call) throws SQLException {
        return counter == null
                ? table.generates(column.name())
                : numbers(values).stream().anyMatch(counter.others(call)::mayHave);
    }

    /** Fails as the database would, if one of the values is now on two shards. */
    void check(List<Object> values, boolean snapshot, Call call) throws SQLException {
        check(values, snapshot, false, call);
    }

    /** The same for counted values, whose rows were written without a claim. Whoever has given one holds its claim. */
    void checkLate(List<Object> values, Call call) throws SQLException {
        if (call.text().syntax().dialect() == Dialect.POSTGRESQL && claims.areHeldByOthers(call)) {
            take(values, call);
        }
        check(values, claims.mayMissCommits(call), true, call);
    }

    private void check(List<Object> values, boolean snapshot, boolean late, Call call) throws SQLException {
        boolean postgres = call.text().syntax().dialect() == Dialect.POSTGRESQL;
        for (int from = 0; from < values.size(); from += Claims.AT_ONCE) {
            List<Object> part = values.subList(from, Math.min(values.size(), from + Claims.AT_ONCE));
            boolean made = late ? !postgres : mayBeMade(part, call);
            if (made && postgres) {
                new TrialRows(table, claims, call).awaitRivals(where(part, call));
            }
            for (IndexSchema key : keys(table, column)) {
                Patience patience = new Patience();
                while (!check(key, part, snapshot, made && !postgres, call)) {
                    if (!patience.await()) {
                        throw contended();
                    }
                }
            }
        }
    }

    private static boolean hasNoTwins(Map<List<Object>, Set<Integer>> rows) {
        return rows.values().stream().allMatch(nodes -> nodes.size() == 1);
    }

    /** False if it depends on a transaction that has not ended. */
    private boolean check(IndexSchema key, List<Object> values, boolean snapshot, boolean dirty, Call call)
            throws SQLException {
        Map<List<Object>, Set<Integer>> seen = new HashMap<>();
        if (dirty) {
            find(key, values, Reading.UNCOMMITTED, seen, call);
        }
        // H2's locking reads do not wait for a new row.
        boolean decided = hasNoTwins(seen) || claims.locksSeeCommits();
        if (!claims.locksSeeCommits()) {
            seen.clear();
        }
        Map<List<Object>, Set<Integer>> sure = new LinkedHashMap<>();
        if (snapshot) {
            find(key, values, Reading.COMMITTED, seen, call);
        }
        if (!claims.locksSeeCommits()) {
            seen.forEach((row, nodes) -> sure.put(row, new HashSet<>(nodes)));
        }
        find(key, values, Reading.PLAIN, seen, call);
        if (hasNoTwins(seen)) {
            return decided;
        }
        // Another transaction may be deleting the other row.
        find(key, values, Reading.LOCKING, sure, call);
        for (Map.Entry<List<Object>, Set<Integer>> row : sure.entrySet()) {
            if (row.getValue().size() > 1 && key.partial()) {
                throw KerfException.refused(
                        "a second row of " + table.table() + " with " + key.columns() + " = " + row.getKey(),
                        "the first lies on another shard, and a unique key on an expression, a prefix or some rows may forbid that");
            }
            if (row.getValue().size() > 1) {
                throw duplicate(key, row.getKey(), call.text().syntax().dialect());
            }
        }
        return decided;
    }

    private String where(List<Object> values, Call call) throws SQLException {
        Syntax syntax = call.text().syntax();
        StringJoiner list = new StringJoiner(", ", " WHERE " + syntax.dialect().quote(column.name()) + " IN (", ")");
        for (Object value : values) {
            list.add(syntax.literal(value));
        }
        return list.toString();
    }

    /** The values of a load mostly follow each other, and a range costs far less to parse and to look up. */
    private String rangeOrList(List<Object> values, Call call) throws SQLException {
        boolean dense = values.size() > 2 && column.family() == TypeFamily.INTEGER;
        for (int i = 1; dense && i < values.size(); i++) {
            dense = values.get(i - 1) instanceof Long before
                    && values.get(i) instanceof Long next
                    && next > before
                    && next - before == 1;
        }
        return dense
                ? " WHERE " + call.text().syntax().dialect().quote(column.name()) + " BETWEEN " + values.get(0)
                        + " AND " + values.get(values.size() - 1)
                : where(values, call);
    }

    /** Adds the nodes that have each value of the key. */
    private void find(
            IndexSchema key, List<Object> values, Reading reading, Map<List<Object>, Set<Integer>> into, Call call)
            throws SQLException {
        Dialect dialect = call.text().syntax().dialect();
        String list = reading == Reading.LOCKING ? where(values, call) : rangeOrList(values, call);
        String items = key.columns().stream().map(dialect::quote).collect(Collectors.joining(", "));
        String clause = claims.clause(reading);
        Map<String, List<String>> queries = new TreeMap<>();
        for (int node = 0; node < claims.nodes().size(); node++) {
            ActualTable actual = claims.nodes().get(node);
            queries.computeIfAbsent(actual.source(), absent -> new ArrayList<>())
                    .add("SELECT " + node + ", " + items + " FROM " + actual.sql() + list + clause);
        }
        List<Unit> units = new ArrayList<>();
        int together = clause.isEmpty() ? MOST_TABLES : 1;
        for (Map.Entry<String, List<String>> source : queries.entrySet()) {
            List<String> all = source.getValue();
            for (int from = 0; from < all.size(); from += together) {
                String union = String.join(" UNION ALL ", all.subList(from, Math.min(all.size(), from + together)));
                units.add(new Unit(claims.source(source.getKey(), call), union, null));
            }
        }
        claims.read(units, reading, call, (unit, row) -> {
            List<Object> identity = new ArrayList<>();
            for (String name : key.columns()) {
                String text = row.getString(identity.size() + 2);
                if (text == null) {
                    return;
                }
                Collation collation =
                        table.schema().orElseThrow().column(name).orElseThrow().collation();
                identity.add(
                        collation == null || collation.exact()
                                ? text
                                : text.stripTrailing().toLowerCase(Locale.ROOT));
            }
            into.computeIfAbsent(identity, absent -> new HashSet<>()).add(row.getInt(1));
        });
    }

    private SQLException duplicate(IndexSchema key, List<Object> row, Dialect dialect) {
        String actual = table.schema().orElseThrow().name();
        String name = key.logicalName(actual).replace(actual, table.table());
        List<String> texts = row.stream().map(String::valueOf).toList();
        String values = "(" + String.join(", ", key.columns()) + ")=(" + String.join(", ", texts) + ")";
        return switch (dialect) {
            case MYSQL ->
                new SQLIntegrityConstraintViolationException(
                        "Duplicate entry '" + String.join("-", texts) + "' for key '" + name + "'", "23000", 1062);
            case POSTGRESQL ->
                new SQLIntegrityConstraintViolationException(
                        "ERROR: duplicate key value violates unique constraint \"" + name + "\"\n  Detail: Key "
                                + values + " already exists.",
                        "23505");
            case H2 ->
                new SQLIntegrityConstraintViolationException(
                        "Unique index or primary key violation: \"" + name + " " + values + "\"", "23505", 23505);
        };
    }
}
