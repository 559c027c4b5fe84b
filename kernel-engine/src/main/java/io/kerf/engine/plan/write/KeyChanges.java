package io.kerf.engine.plan.write;

import io.kerf.api.error.KerfException;
import io.kerf.api.place.Condition;
import io.kerf.api.place.Distribution;
import io.kerf.api.place.ShardKey;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.write.Defaults;
import io.kerf.engine.write.UniqueColumn;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tells whether a write may change a row's sharding key, which could leave the row where no read looks for it. */
final class KeyChanges {
    private static final String REASON =
            "the row might belong on another shard afterwards. Change the key with an UPDATE of its own";

    private KeyChanges() {}

    /** The conditions under which every row surely stays on its shard. */
    static List<Guard> guards(Bound bound, Dml dml) throws KerfException {
        List<Guard> guards = new ArrayList<>();
        for (Scan scan : bound.scans()) {
            Distribution.Keyed keyed = scan.keyed();
            if (keyed != null && scan.written() && !Clauses.assignments(dml).isEmpty()) {
                for (ShardKey key : keyed.keys()) {
                    for (String column : key.columns()) {
                        check(bound, dml, scan, key, column, guards);
                    }
                }
            }
        }
        return guards;
    }

    /** The conditions under which no row gets a new value in a unique key that Kerf has to check. */
    static List<Guard> uniqueGuards(Bound bound, Dml dml, Defaults defaults) throws SQLException {
        List<Guard> guards = new ArrayList<>();
        for (Scan scan : Clauses.assignments(dml).isEmpty() ? List.<Scan>of() : bound.scans()) {
            for (UniqueColumn unique : scan.written() ? defaults.uniqueColumns(bound, scan) : List.<UniqueColumn>of()) {
                for (String column : unique.keyColumns()) {
                    for (Dml.Assignment assignment : Clauses.assignments(bound, dml, scan, column)) {
                        Expr value = assignment.value();
                        if (keeps(bound, value, scan, column)
                                || (dml instanceof Dml.Insert insert && isNewValue(value, column, insert))) {
                            continue;
                        }
                        Operand next = bound.operand(value).orElse(null);
                        Operand present = dml instanceof Dml.Insert ? null : required(scan.condition(), column);
                        guards.add(new Guard(
                                run -> next != null
                                        && present != null
                                        && sameValue(present.value(run), next.value(run)),
                                "a change of " + scan.table() + "." + column,
                                "another shard might have the new value"));
                    }
                }
            }
        }
        return guards;
    }

    private static void check(Bound bound, Dml dml, Scan scan, ShardKey key, String column, List<Guard> guards)
            throws KerfException {
        String construct = "a change of sharding column " + scan.table() + "." + column;
        ColumnSchema schema =
                scan.schema().flatMap(table -> table.column(column)).orElse(null);
        List<Dml.Assignment> assignments = Clauses.assignments(bound, dml, scan, column);
        for (Dml.Assignment assignment : assignments) {
            Expr value = assignment.columns().size() == 1 ? assignment.value() : null;
            if (value != null && keeps(bound, value, scan, column)) {
                continue;
            }
            // The new row was sent to this shard by that very value.
            boolean alone = key.columns().size() == 1;
            if (value != null && dml instanceof Dml.Insert insert && alone && isNewValue(value, column, insert)) {
                continue;
            }
            Operand next = value == null ? null : bound.operand(value).orElse(null);
            Operand present = dml instanceof Dml.Insert insert
                    ? alone ? inserted(bound, insert, scan, column) : null
                    : schema == null || !key.exact() ? null : required(scan.condition(), schema.name());
            guards.add(new Guard(
                    run -> next != null && present != null && sameValue(present.value(run), next.value(run)),
                    construct,
                    REASON));
        }
        if (assignments.isEmpty()
                && schema != null
                && (schema.changesOnUpdate() || schema.defaultValue() == ColumnSchema.Default.COMPUTED)) {
            throw KerfException.refused(
                    construct,
                    "the database sets it in each update, so the row might belong on another shard afterwards");
        }
    }

    /** Whether it is the column's present value, also as MySQL's upserts make it the last insert id. */
    static boolean keeps(Bound bound, Expr value, Scan scan, String column) {
        Expr inner = value instanceof Expr.Call call
                        && call.function().equals("LAST_INSERT_ID")
                        && call.arguments().size() == 1
                ? call.arguments().get(0)
                : value;
        return bound.rowColumn(inner)
                .filter(found -> found.table() == scan && found.column().name().equalsIgnoreCase(column))
                .isPresent();
    }

    private static @Nullable Operand inserted(Bound bound, Dml.Insert insert, Scan scan, String column) {
        InsertedRows inserted = InsertedRows.of(insert, scan);
        List<List<Expr>> rows = inserted.rows();
        Expr value =
                rows == null || rows.size() > 1 ? null : InsertedRows.value(rows.get(0), inserted.position(column));
        return value == null ? null : bound.operand(value).orElse(null);
    }

    static boolean isNewValue(Expr value, String column, Dml.Insert insert) {
        if (value instanceof Expr.Call call
                && call.function().matches("VALUES?")
                && call.arguments().size() == 1) {
            return call.arguments().get(0) instanceof Expr.Column argument
                    && argument.name().name().equalsIgnoreCase(column);
        }
        From.Alias alias = Objects.requireNonNull(insert.upsert()).rowAlias();
        return value instanceof Expr.Column named
                && named.table() != null
                && named.name().name().equalsIgnoreCase(column)
                && (alias == null || alias.columns().isEmpty())
                && named.table()
                        .last()
                        .name()
                        .equalsIgnoreCase(
                                alias == null ? "excluded" : alias.name().name());
    }

    /** The values that the statement asks for in the columns of a unique key; null if it does not for any. */
    static @Nullable Map<ColumnSchema, Operand> pinnedKey(Scan scan) {
        TableSchema schema = scan.schema().orElseThrow();
        Condition condition = scan.condition();
        for (IndexSchema index : schema.indexes()) {
            Map<ColumnSchema, Operand> values = new LinkedHashMap<>();
            for (String column : index.columns()) {
                Optional.ofNullable(required(condition, column))
                        .ifPresent(value -> values.put(schema.column(column).orElseThrow(), value));
            }
            if (index.unique()
                    && !index.partial()
                    && !values.isEmpty()
                    && values.size() == index.columns().size()) {
                return values;
            }
        }
        return null;
    }

    /** The one value that every row which meets the condition has in a column. */
    static @Nullable Operand required(Condition condition, String column) {
        if (condition instanceof Condition.All all) {
            return all.parts().stream()
                    .map(part -> required(part, column))
                    .filter(Objects::nonNull)
                    .findFirst()
                    .orElse(null);
        }
        return condition instanceof Condition.Equals equals
                        && equals.column().equals(column)
                        && equals.values().size() == 1
                ? equals.values().get(0)
                : null;
    }

    private static boolean sameValue(@Nullable Object one, @Nullable Object other) {
        if ((one instanceof Integer || one instanceof Long) && (other instanceof Integer || other instanceof Long)) {
            return ((Number) one).longValue() == ((Number) other).longValue();
        }
        return one != null && one != Operand.UNKNOWN && Objects.deepEquals(one, other);
    }
}
