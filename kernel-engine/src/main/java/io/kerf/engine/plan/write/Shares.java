package io.kerf.engine.plan.write;

import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Dml;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.plan.Draft;
import io.kerf.engine.plan.Run;
import io.kerf.engine.rewrite.Template;
import io.kerf.engine.route.Selection;
import io.kerf.engine.unit.Mark;
import io.kerf.engine.unit.Share;
import io.kerf.engine.unit.Unit;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Tells the units of a MySQL INSERT that is split which {@link Share} of it they are. */
final class Shares {
    private final Template table;

    /** The AUTO_INCREMENT column of an upsert. */
    private final @Nullable String counted;

    /** A column that an upsert can assign to itself, with no effect. */
    private final @Nullable String idle;

    Shares(Draft draft, Dml.Insert insert, Scan scan, GeneratedKeys generated) throws SQLException {
        table = draft.wholeSpreadEdits().compile(scan.name().span());
        List<ColumnSchema> columns =
                insert.upsert() != null && insert.returning().isEmpty()
                        ? scan.schema().map(TableSchema::columns).orElse(List.of())
                        : List.of();
        counted = first(columns, column -> generated.columns().stream()
                .anyMatch(key -> key.countsFromZero() && key.name().equalsIgnoreCase(column.name())));
        Predicate<ColumnSchema> plain = column -> column.defaultValue() != ColumnSchema.Default.COMPUTED
                && (column.family().isExactNumber() || column.family() == TypeFamily.TEXT);
        Bound bound = draft.bound();
        // Where all assignments happen at once, a column may have only one.
        idle = first(
                columns,
                plain.and(column -> !bound.lexed().syntax().assignsAtOnce()
                        || Clauses.assignments(bound, insert, scan, column.name())
                                .isEmpty()));
    }

    private static @Nullable String first(List<ColumnSchema> columns, Predicate<ColumnSchema> test) {
        return columns.stream()
                .filter(test)
                .findFirst()
                .map(column -> Dialect.MYSQL.quote(column.name()))
                .orElse(null);
    }

    /** {@code order} gives each row's unit, and {@code shards} each unit's shard. */
    void assign(List<Unit> units, int[] order, List<Selection.Shard> shards, Run run) throws SQLException {
        List<IntStream.Builder> numbers =
                units.stream().map(unit -> IntStream.builder()).toList();
        for (int row = 0; row < order.length; row++) {
            numbers.get(order[row]).add(row + 1);
        }
        for (int i = 0; i < units.size(); i++) {
            int[] rows = numbers.get(i).build().toArray();
            Selection.Shard shard = shards.get(i);
            boolean last = counted != null && i == order[order.length - 1];
            // Only MySQL's protocol carries what a mark tells.
            Mark mark = run.wantsServerText() && idle != null && (last || rows.length == 1)
                    ? Mark.of(qualified(idle, shard, run), counted == null ? "0" : qualified(counted, shard, run))
                    : null;
            Unit unit = units.get(i).as(new Share(rows, mark, last));
            units.set(i, last ? unit.marked(mark) : unit);
        }
    }

    /** The alias of the new row has the same columns. */
    private String qualified(String column, Selection.Shard shard, Run run) throws SQLException {
        StringBuilder sql = new StringBuilder();
        table.render(shard.nodes(), run.call(), sql);
        return sql.append('.').append(column).toString();
    }
}
