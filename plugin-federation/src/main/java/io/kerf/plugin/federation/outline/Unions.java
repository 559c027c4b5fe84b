package io.kerf.plugin.federation.outline;

import io.kerf.api.bind.BoundQuery;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Tells what a set operation does to a column, whose values it converts to a type that all its operands share. */
public final class Unions {
    private Unions() {}

    /** The selects and VALUES, also of nested operations. */
    public static List<QueryBody> operands(QueryBody body) {
        if (body instanceof QueryBody.SetOperation operation) {
            return operation.operands().stream()
                    .flatMap(operand -> operands(operand).stream())
                    .toList();
        }
        return body instanceof Query query ? operands(query.body()) : List.of(body);
    }

    /** Whether they compare and sort as they did. */
    public static boolean keepsValues(Outline outline, QueryBody operation, int position) {
        List<ColumnSchema> columns = columns(outline, operation, position);
        return keepsType(outline, operation, position)
                || (!columns.isEmpty()
                        && columns.stream().allMatch(column -> Types.alike(columns.get(0), column, outline.dialect)));
    }

    /** Whether they also look as they did. MySQL makes a text of an ENUM, and a number of a BIT. */
    public static boolean keepsType(Outline outline, QueryBody operation, int position) {
        List<ColumnSchema> columns = columns(outline, operation, position);
        return !columns.isEmpty()
                && columns.stream()
                        .allMatch(column -> column.family() != TypeFamily.ENUM
                                && column.family() != TypeFamily.OTHER
                                && !column.type().contains("zerofill")
                                && column.type().equals(columns.get(0).type())
                                && Objects.equals(
                                        column.collation(), columns.get(0).collation()));
    }

    /** Empty unless each operand has a table's column there. */
    private static List<ColumnSchema> columns(Outline outline, QueryBody operation, int position) {
        List<ColumnSchema> columns = new ArrayList<>();
        for (QueryBody operand : operands(operation)) {
            BoundQuery.Output output = operand instanceof Select select ? outline.output(select, position) : null;
            if (output == null || output.column() == null) {
                return List.of();
            }
            columns.add(output.column().column());
        }
        return columns;
    }
}
