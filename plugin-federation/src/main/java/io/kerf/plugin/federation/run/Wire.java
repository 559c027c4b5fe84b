package io.kerf.plugin.federation.run;

import io.kerf.api.rewrite.SqlText;
import io.kerf.api.schema.Collation;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TypeFamily;
import io.kerf.api.sql.Dialect;
import io.kerf.api.value.Carrier;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How an input's columns are selected, and how the type of a computed one is learnt from the result. */
public final class Wire {
    /** Stands for a computed column in a condition on it. */
    public static final String VALUE = "kerf_value";

    private static final String UNFIT = "unfit";
    /** Below 1 that setting rounds a float's text. */
    private static final String KEEPS_DIGITS = "(pg_typeof(" + VALUE
            + ") <> CAST('float8' AS regtype) OR CAST(current_setting('extra_float_digits') AS int) > 0)";
    /** Drivers report an INET6 or a UUID as a text. Its coercibility is that of a number. */
    private static final String IS_TEXT = "COERCIBILITY(" + VALUE + ") <> 5";

    private static final Map<String, TypeFamily> FAMILIES = families();
    private static final Map<String, TypeFamily> POSTGRES_ONLY =
            Map.of("interval", TypeFamily.OTHER, "uuid", TypeFamily.UUID);

    /** A computed column has a type that may not cross exactly, so the query has to do without. */
    static final class Uncarriable extends SQLException {
        private static final long serialVersionUID = 1L;

        Uncarriable(String type) {
            super("A computed column is of type " + type);
        }
    }

    private Wire() {}

    private static Map<String, TypeFamily> families() {
        Map<String, TypeFamily> all = new HashMap<>();
        Map.of(
                        TypeFamily.INTEGER, "int2,int4,int8,tinyint,smallint,mediumint,int,integer,bigint",
                        TypeFamily.DECIMAL, "numeric,decimal,decfloat",
                        TypeFamily.FLOAT, "float8,double,double precision",
                        TypeFamily.TEXT, "text,varchar,char,character varying,tinytext,mediumtext,longtext",
                        TypeFamily.BOOLEAN, "bool,boolean",
                        TypeFamily.DATE, "date",
                        TypeFamily.TIME, "time",
                        TypeFamily.DATETIME, "datetime,timestamp",
                        TypeFamily.INSTANT, "timestamptz")
                .forEach((family, names) -> Stream.of(names.split(",", -1)).forEach(name -> all.put(name, family)));
        return Map.copyOf(all);
    }

    /** The select items for a column: its value, and for a computed one what tells its type. */
    public static List<String> select(Dialect dialect, Input.Column column, String sql) {
        if (column.schema() != null) {
            return List.of(Carrier.of(dialect, column.schema()).selectInFull(sql));
        }
        return switch (dialect) {
            case POSTGRESQL ->
                List.of(
                        "CAST(" + sql + " AS text)",
                        "CASE WHEN false THEN " + sql + " END",
                        ifFit(KEEPS_DIGITS, column, sql, "''"));
            case MYSQL ->
                List.of("CAST(" + sql + " AS CHAR)", sql, ifFit(IS_TEXT, column, sql, "COLLATION(" + sql + ")"));
            case H2 -> List.of(sql);
        };
    }

    private static String ifFit(String always, Input.Column column, String sql, String answer) {
        String fits =
                Stream.concat(Stream.of(always), column.demands().stream()).collect(Collectors.joining(" AND "));
        return "CASE WHEN " + fits.replace(VALUE, sql) + " THEN " + answer + " ELSE '" + UNFIT + "' END";
    }

    /** Some of H2's modes have no LIMIT. */
    public static SqlText limit(Dialect dialect, SqlText rows) {
        return dialect == Dialect.H2
                ? SqlText.of(" FETCH FIRST ").append(rows).text(" ROWS ONLY")
                : SqlText.of(" LIMIT ").append(rows);
    }

    static int width(Dialect dialect, Input.Column column) {
        return column.schema() != null ? 1 : select(dialect, column, "").size();
    }

    /**
     * The type of a computed column whose first item is at this position.
     *
     * @param collated what its third item gives; null if there is no row to tell
     */
    static ColumnSchema describe(
            Dialect dialect, String name, ResultSetMetaData about, int position, @Nullable String collated)
            throws SQLException {
        int probe = dialect == Dialect.H2 ? position : position + 1;
        String reported = about.getColumnTypeName(probe).toLowerCase(Locale.ROOT);
        String base = reported.replace(" unsigned", "");
        TypeFamily family =
                (dialect == Dialect.POSTGRESQL && POSTGRES_ONLY.containsKey(base) ? POSTGRES_ONLY : FAMILIES).get(base);
        int precision = about.getPrecision(probe);
        int scale = about.getScale(probe);
        Collation collation = null;
        String type;
        if (family == null
                || (UNFIT.equals(collated) && (dialect == Dialect.POSTGRESQL || family == TypeFamily.TEXT))) {
            throw new Uncarriable(reported);
        } else if (dialect == Dialect.POSTGRESQL) {
            type = base.equals("char") ? "\"char\"" : base;
        } else if (family == TypeFamily.DECIMAL && !base.equals("decfloat")) {
            type = base + "(" + (dialect == Dialect.MYSQL ? Math.min(65, precision + 1) : precision) + "," + scale
                    + ")";
        } else if (family == TypeFamily.TIME || family == TypeFamily.DATETIME) {
            type = base + "(" + scale + ")";
        } else if (dialect == Dialect.MYSQL && family == TypeFamily.TEXT) {
            type = base.endsWith("char") ? "varchar(" + precision + ")" : base;
            collation = new Collation(Objects.requireNonNullElse(collated, "utf8mb4_general_ci"), false, false, true);
        } else {
            type = reported;
        }
        if (dialect == Dialect.MYSQL && !isExactInMySql(base, scale, collation)) {
            throw new Uncarriable(reported);
        }
        return column(name, family, type, collation);
    }

    /** A double with a fixed number of decimals is rounded on its way. */
    private static boolean isExactInMySql(String base, int scale, @Nullable Collation collation) {
        return !base.equals("timestamp")
                && !base.equals("boolean")
                && !(base.equals("double") && scale < 31)
                && (collation == null
                        || collation.name().startsWith("utf8")
                        || collation.name().startsWith("latin1"));
    }

    public static ColumnSchema column(String name, TypeFamily family, String type, @Nullable Collation collation) {
        return new ColumnSchema(
                name, family, type, 0, -1, collation, List.of(), true, true, ColumnSchema.Default.NONE, false);
    }
}
