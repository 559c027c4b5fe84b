package io.kerf.engine.plan.write;

import io.kerf.api.schema.Collation;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.lex.Syntax;
import io.kerf.engine.write.Form;
import java.util.Locale;

/** SQL for a value, in place of {@link Form#HOLE}, as a column would store it. */
final class StoredValue {
    private static final String VALUE = "(" + Form.HOLE + ")";

    private StoredValue() {}

    /** For comparing it with that column. */
    static String of(ColumnSchema column, Dialect dialect) {
        if (dialect == Dialect.MYSQL) {
            return inMySql(column);
        }
        return switch (column.family()) {
            case INTEGER, DECIMAL, DATE, DATETIME, INSTANT -> cast(VALUE, column.type());
            default -> dialect == Dialect.POSTGRESQL ? cast(VALUE, column.type()) : VALUE;
        };
    }

    /** For any use, and so with the column's collation. */
    static String collated(ColumnSchema column, Syntax syntax) {
        Dialect dialect = syntax.dialect();
        String value = of(column, dialect);
        Collation collation = column.family() == TypeFamily.TEXT ? column.collation() : null;
        if (collation == null || dialect == Dialect.H2 || collation.name().equals("default")) {
            return value;
        }
        if (dialect == Dialect.POSTGRESQL) {
            return "(" + value + " COLLATE " + dialect.quote(collation.name()) + ")";
        }
        return syntax.mariaDb() ? likeColumn(value, collation.name()) : value;
    }

    /** MariaDB's text that gives way to another collation just as a column does. */
    static String likeColumn(String value, String collation) {
        return cast(value, "CHAR CHARACTER SET " + Collation.charsetOf(collation) + " COLLATE " + collation);
    }

    /** MySQL's text that gives way to no other collation. */
    static String insisting(String value, String collation) {
        return "(CONVERT(%s USING %s) COLLATE %s)".formatted(value, Collation.charsetOf(collation), collation);
    }

    /** MySQL has no cast to an ENUM, a SET, a BIT and the like. */
    static boolean isExact(ColumnSchema column, Dialect dialect) {
        return dialect != Dialect.MYSQL || !inMySql(column).equals(VALUE);
    }

    private static String inMySql(ColumnSchema column) {
        String type = column.type().toLowerCase(Locale.ROOT);
        int scale = Math.max(0, column.scale());
        return switch (column.family()) {
            case INTEGER, DECIMAL -> cast(VALUE, "DECIMAL(65, " + scale + ")");
            case FLOAT -> {
                String wide = (type.contains(",") ? "ROUND(%s + 0e0, " + scale + ")" : "(%s + 0e0)").formatted(VALUE);
                yield type.startsWith("float") ? cast(wide, "FLOAT") : wide;
            }
            case DATE -> cast(VALUE, "DATE");
            case TIME -> cast(VALUE, "TIME(" + scale + ")");
            case DATETIME, INSTANT -> cast(VALUE, "DATETIME(" + scale + ")");
            case BINARY -> cast(VALUE, type.startsWith("binary") ? type : "BINARY");
            case TEXT -> text(column, type);
            default -> VALUE;
        };
    }

    /** A number becomes a text, which MySQL would else compare as a number; and bytes do before they are cut. */
    private static String text(ColumnSchema column, String type) {
        Collation collation = column.collation();
        if (collation == null) {
            return "CONCAT" + VALUE;
        }
        String text = "CONVERT(" + VALUE + " USING " + Collation.charsetOf(collation.name()) + ")";
        text = type.contains("char(") ? "LEFT(" + text + ", " + column.precision() + ")" : text;
        return "(" + (type.startsWith("char") ? "RTRIM(" + text + ")" : text) + " COLLATE " + collation.name() + ")";
    }

    private static String cast(String value, String type) {
        return "CAST(" + value + " AS " + type + ")";
    }
}
