package io.kerf.api.value;

import io.kerf.api.schema.ColumnSchema;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Catches a value that a cast to its column's type would cut or round, which happens if the metadata is out of date. */
final class Fit {
    private Fit() {}

    static @Nullable String checked(@Nullable String value, ColumnSchema column) throws SQLException {
        if (value != null && !fits(value, column)) {
            throw misfit(column);
        }
        return value;
    }

    /** With the state of an unknown column, upon which Kerf reads the metadata anew. */
    static SQLException misfit(ColumnSchema column) {
        return new SQLException(
                "Column " + column.name() + " holds a value that is no " + column.type()
                        + ": its definition has changed, or its shards differ",
                "42S22");
    }

    private static boolean fits(String value, ColumnSchema column) {
        int length = column.precision();
        return switch (column.family()) {
            case TEXT -> length == 0 || value.length() <= length || value.codePointCount(0, value.length()) <= length;
            case INTEGER -> value.indexOf('.') < 0;
            case DECIMAL -> column.scale() < 0 || length == 0 || fraction(value) <= column.scale();
            case TIME, DATETIME, INSTANT -> column.scale() < 0 || fraction(value) <= column.scale();
            case DATE -> value.indexOf(':') < 0;
            default -> true;
        };
    }

    private static int fraction(String value) {
        // A German date has points too.
        int start = value.indexOf('.', value.indexOf(':')) + 1;
        int end = start;
        while (start > 0 && end < value.length() && Character.isDigit(value.charAt(end))) {
            end++;
        }
        return end - start;
    }
}
