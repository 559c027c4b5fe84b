package io.kerf.engine.plan.block;

import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.engine.logical.RowVersions;
import io.kerf.engine.routine.Writer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The query of a PL/pgSQL cursor that locks each row as it is fetched. OPEN reads the rows without a lock, each with its key and
 * its version after the cursor's own columns.
 *
 * @param rows that query without its order; it ends in its WHERE clause
 * @param sorted the same with its order
 * @param from the table, with its alias
 * @param key the columns that find a row
 */
record LockingQuery(String table, Code rows, Code sorted, String from, List<String> key, String lock) {
    /** Whether this transaction has made the version. A row has only the lower half of a transaction's number. */
    private static final String IS_OWN =
            "txid_status(%1$s - 2147483648 + ((xmin::text::int8 - %1$s + 2147483648) & 4294967295)) = 'in progress'"
                    .formatted("txid_snapshot_xmax(txid_current_snapshot())");

    static LockingQuery of(String sql, Names names, Writer routine) throws Obstacle {
        if (!(names.outline(sql) instanceof Query query)
                || !(query.body() instanceof Select select)
                || query.with() != null
                || query.limit() != null
                || query.locks().size() != 1
                || query.descendants().stream().filter(Select.class::isInstance).count() > 1
                || query.descendants().stream().anyMatch(node -> node instanceof Expr.Call call && call.over() != null)
                || select.distinct()
                || select.groupBy() != null
                || select.having() != null
                || select.items().isEmpty()
                || select.from().size() != 1
                || !(select.from().get(0) instanceof From.Table table)
                || table.sampled()
                || (table.alias() != null && !table.alias().columns().isEmpty())
                || !routine.keys().containsKey(table.name().last().name())
                || query.locks().get(0).span().textIn(sql).matches("(?is)FOR\\s+KEY.*")) {
            throw new Obstacle(
                    "a cursor that writes, or that locks other than by a plain query of one table with a key."
                            + " Loop over its query with FOR");
        }
        String name = table.name().last().name();
        List<String> key = key(name, routine);
        String from = table.span().textIn(sql);
        String prefix = table.knownAs().span().textIn(sql) + ".";
        String rows = sql.substring(
                        0, select.items().get(select.items().size() - 1).span().end()) + ", "
                + key.stream()
                        .map(column -> prefix + Dialect.POSTGRESQL.quote(column) + " AS kerf_key, ")
                        .collect(Collectors.joining())
                + RowVersions.of(prefix) + " FROM " + from + " WHERE ("
                + (select.where() == null ? "true" : select.where().span().textIn(sql)) + ")";
        int lock = query.locks().get(0).span().start();
        return new LockingQuery(
                name,
                names.labelled(rows),
                names.labelled(rows + sql.substring(select.span().end(), lock)),
                from,
                key,
                sql.substring(lock));
    }

    /** The columns that find a row of a table. */
    static List<String> key(String table, Writer routine) {
        return routine.keys().getOrDefault(table, List.of()).stream()
                .map(ColumnSchema::name)
                .toList();
    }

    /** The columns that the cursor has of a row. */
    <T> List<T> shown(List<T> row) {
        return row.subList(0, row.size() - key.size() - 1);
    }

    /** The key's values, and then the version. */
    List<Value> hidden(List<Value> row) {
        return row.subList(row.size() - key.size() - 1, row.size());
    }

    /**
     * Locks a row that OPEN has read. Null if the server would pass it: it is gone, locked under SKIP LOCKED, written by this
     * transaction since, or no longer matches.
     *
     * @param opened {@link #rows} with the values that its variables had at OPEN
     */
    @Nullable
    List<Value> lock(List<Value> row, String opened, Walk walk) throws SQLException {
        String condition = condition(row, walk);
        List<List<Value>> locked = select(RowVersions.ITEM, condition + " " + lock, walk);
        if (locked.isEmpty() || isVersion(locked, row)) {
            return locked.isEmpty() ? null : row;
        }
        return walk.values.isTrue(
                        select(IS_OWN, condition + " " + lock, walk).get(0).get(0))
                ? null
                : walk.select(Code.of(opened + " AND " + condition)).rows().stream()
                        .findFirst()
                        .orElse(null);
    }

    /** Whether nothing has written a fetched row. */
    boolean isUnchanged(List<Value> row, Walk walk) throws SQLException {
        return isVersion(select(RowVersions.ITEM, condition(row, walk) + " " + lock, walk), row);
    }

    private static boolean isVersion(List<List<Value>> found, List<Value> row) {
        return found.equals(List.of(List.of(row.get(row.size() - 1))));
    }

    private List<List<Value>> select(String item, String condition, Walk walk) throws SQLException {
        return walk.select(Code.of("SELECT " + item + " FROM " + from + " WHERE " + condition))
                .rows();
    }

    private String condition(List<Value> row, Walk walk) {
        List<String> equalities = new ArrayList<>();
        for (int i = 0; i < key.size(); i++) {
            equalities.add(Dialect.POSTGRESQL.quote(key.get(i)) + " = "
                    + walk.values.sql(hidden(row).get(i), null));
        }
        return String.join(" AND ", equalities);
    }
}
