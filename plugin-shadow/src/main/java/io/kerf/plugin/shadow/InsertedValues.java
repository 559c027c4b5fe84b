package io.kerf.plugin.shadow;

import io.kerf.api.bind.BoundStatement;
import io.kerf.api.run.Operand;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dml;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Finds the value that each row of an INSERT has for a marker. */
final class InsertedValues {
    private static final Operand LEFT_OUT = execution -> null;
    private static final Operand UNKNOWN = execution -> Operand.UNKNOWN;

    private InsertedValues() {}

    static Evidence evidence(Marker marker, Dml.Insert insert, BoundStatement statement) {
        Evidence inserted = ofRows(marker, insert, statement);
        if (insert.upsert() == null) {
            return inserted;
        }
        // The update of an upsert must not mark a real row either.
        Mentions mentions = new Mentions(marker, statement);
        return (execution, row) -> {
            Side side = inserted.of(execution, row);
            return side != Side.SHADOW && mentions.assignMarker(execution) ? Side.DOUBT : side;
        };
    }

    private static Evidence ofRows(Marker marker, Dml.Insert insert, BoundStatement statement) {
        List<Operand> values = values(marker, insert, statement);
        if (insert == statement.syntax() || values.size() == 1) {
            return (execution, row) ->
                    marker.of(values.get(values.size() == 1 ? 0 : row).value(execution));
        }
        // Within WITH it cannot be divided.
        return (execution, row) -> {
            Set<Boolean> sides = new HashSet<>();
            for (Operand value : values) {
                Side side = marker.of(value.value(execution));
                if (side == Side.DOUBT) {
                    return side;
                }
                sides.add(side == Side.SHADOW);
            }
            return sides.size() > 1 ? Side.DOUBT : sides.contains(true) ? Side.SHADOW : Side.REAL;
        };
    }

    /** One for each row, or one for all. */
    private static List<Operand> values(Marker marker, Dml.Insert insert, BoundStatement statement) {
        for (Dml.Assignment assignment : insert.set()) {
            if (assignment.columns().get(0).name().name().equalsIgnoreCase(marker.column())) {
                return List.of(operand(assignment.value(), statement));
            }
        }
        if (insert.source() == null) {
            return List.of(LEFT_OUT);
        }
        if (insert.columnList() == null && marker.table().schema().isEmpty()) {
            return List.of(UNKNOWN);
        }
        int position = position(marker, insert);
        if (position < 0) {
            return List.of(LEFT_OUT);
        }
        if (insert.source() instanceof QueryBody.Values values) {
            return values.rows().stream()
                    .map(row -> position < row.values().size()
                            ? operand(row.values().get(position), statement)
                            : LEFT_OUT)
                    .toList();
        }
        if (insert.source() instanceof Query query
                && query.body() instanceof Select select
                && position < select.items().size()
                && select.items().stream().noneMatch(item -> item.expr().expands())) {
            return List.of(operand(select.items().get(position).expr(), statement));
        }
        return List.of(UNKNOWN);
    }

    private static int position(Marker marker, Dml.Insert insert) {
        List<String> columns = insert.columnList() != null
                ? insert.columns().stream().map(column -> column.name().name()).toList()
                : marker.table().schema().orElseThrow().columns().stream()
                        .filter(ColumnSchema::visible)
                        .map(ColumnSchema::name)
                        .toList();
        return IntStream.range(0, columns.size())
                .filter(i -> columns.get(i).equalsIgnoreCase(marker.column()))
                .findFirst()
                .orElse(-1);
    }

    private static Operand operand(Expr value, BoundStatement statement) {
        return value instanceof Expr.Keyword keyword && keyword.word() == Expr.Keyword.Word.DEFAULT
                ? LEFT_OUT
                : statement.operand(value).orElse(UNKNOWN);
    }
}
