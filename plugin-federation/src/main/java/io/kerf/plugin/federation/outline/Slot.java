package io.kerf.plugin.federation.outline;

import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.sql.Dialect;
import java.util.UUID;

/** A column of a FROM item. Only that of a table has a name and a schema. */
public record Slot(Leaf leaf, int position) {

    public String name() {
        return leaf.columnName(position);
    }

    public ColumnSchema schema() {
        return leaf.columns.get(position);
    }

    /** Whether values that the database calls equal cannot be told apart in any other way. */
    public boolean isExact(Dialect dialect) {
        ColumnSchema column = schema();
        return switch (column.family()) {
            case INTEGER, BOOLEAN, UUID, DATE, TIME, DATETIME, ENUM -> true;
            case DECIMAL -> column.scale() >= 0 && column.precision() > 0;
            // MySQL groups by only the start of a long text.
            case TEXT ->
                column.collation() != null
                        && column.collation().exact()
                        && (dialect != Dialect.MYSQL || (column.precision() > 0 && column.precision() <= 255));
            case INSTANT -> dialect == Dialect.POSTGRESQL;
            case FLOAT, BINARY, OTHER -> false;
        };
    }
}
