package io.kerf.engine.logical;

import io.kerf.api.sql.Dialect;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * A column of a catalog relation. Its name tells what it holds.
 *
 * @param type as SQL
 */
record CatalogColumn(String label, String type) {
    private static final Pattern NAME = Pattern.compile(
            "(referenced_)?table_name|view_name|event_object_table|object_name"
                    + "|(unique_)?constraint_name|index_name|trigger_name|sequence_name|stxname|(table|view|matview|sequence|index|indexrel|rel|con|typ)name");
    private static final Pattern DEFINITION =
            Pattern.compile("column_default|view_definition|check_clause|indexdef|definition");
    private static final Set<String> SIZES = Set.of(
            "table_rows", "data_length", "index_length", "data_free", "row_count_estimate", "reltuples", "relpages");

    /** Those of PostgreSQL's statistics. */
    private static final Pattern COUNTS = Pattern.compile("(n|seq|idx)_.*|.*_blks_.*");

    /** PostgreSQL's expression trees, and the column that gives their table. */
    private static final Map<String, String> TREES = Map.of(
            "adbin", "adrelid",
            "conbin", "conrelid",
            "indexprs", "indrelid",
            "indpred", "indrelid",
            "relpartbound", "oid",
            "polqual", "polrelid",
            "polwithcheck", "polrelid",
            "prqual", "prrelid",
            "partexprs", "partrelid",
            "stxexprs", "stxrelid");

    String name() {
        return LogicalNames.lower(label);
    }

    boolean isCatalog() {
        return name().endsWith("_catalog") || name().equals("catalog_name");
    }

    boolean isSchema() {
        return name().endsWith("_schema");
    }

    boolean isName() {
        return NAME.matcher(name()).matches();
    }

    boolean isDefinition() {
        return DEFINITION.matcher(name()).matches() || isTree(name());
    }

    /** Whether the shards' values add up. */
    boolean isSize() {
        return SIZES.contains(name())
                || (type.equals("bigint") && COUNTS.matcher(name()).matches());
    }

    boolean holdsOids() {
        return type.equals("oid") || type.equals("oid[]") || type.equals("oidvector");
    }

    /** Such a column is given as SQL text, since PostgreSQL takes no tree as input. */
    static boolean isTree(String name) {
        return TREES.containsKey(name) || name.equals("typdefaultbin");
    }

    /** The type in which its values can be sent. */
    String portableType() {
        return type.equals("pg_node_tree") || type.equals("anyarray") ? "text" : type;
    }

    /** Its value in that type, where the relation is called r. */
    String portable(Dialect dialect, Printing printing) {
        String value = "r." + dialect.quote(label);
        if (isTree(name())) {
            String table = TREES.containsKey(name()) ? "r." + TREES.get(name()) : "0";
            return printing.of(value, table);
        }
        return portableType().equals(type) ? value : value + "::text";
    }

    /** None if PostgreSQL has no such relation. */
    static List<CatalogColumn> of(Reading reading, String schema, String relation) throws SQLException {
        if (reading.dialect() == Dialect.POSTGRESQL) {
            String sql = """
                    SELECT attname, pg_catalog.format_type(atttypid, atttypmod) FROM pg_catalog.pg_attribute
                    WHERE attrelid = pg_catalog.to_regclass(%s) AND (attnum > 0 OR attname = 'tableoid')
                    ORDER BY attnum""";
            String name = schema + "." + Dialect.POSTGRESQL.quote(relation);
            return reading.rows(reading.home, sql.formatted(reading.syntax.literal(name))).stream()
                    .map(row -> new CatalogColumn(row.text(0), row.text(1)))
                    .toList();
        }
        String sql = "SELECT * FROM " + schema + "." + reading.dialect().quote(relation) + " LIMIT 0";
        return reading.on(reading.home, connection -> {
            try (Statement statement = connection.createStatement();
                    ResultSet none = statement.executeQuery(sql)) {
                ResultSetMetaData about = none.getMetaData();
                List<CatalogColumn> columns = new ArrayList<>();
                for (int i = 1; i <= about.getColumnCount(); i++) {
                    String type = reading.dialect() == Dialect.H2 ? about.getColumnTypeName(i) : mysqlType(about, i);
                    columns.add(new CatalogColumn(about.getColumnLabel(i), type));
                }
                return columns;
            }
        });
    }

    private static String mysqlType(ResultSetMetaData about, int column) throws SQLException {
        int length = about.getPrecision(column);
        return switch (about.getColumnType(column)) {
            case Types.BIGINT -> about.isSigned(column) ? "BIGINT" : "BIGINT UNSIGNED";
            case Types.INTEGER, Types.SMALLINT, Types.TINYINT -> about.isSigned(column) ? "INT" : "INT UNSIGNED";
            case Types.DOUBLE, Types.DECIMAL -> "DOUBLE";
            case Types.TIMESTAMP -> "DATETIME";
            default ->
                (length > 0 && length <= 2048 ? "VARCHAR(" + Math.max(length, 64) + ")" : "LONGTEXT")
                        + " CHARACTER SET utf8mb3";
        };
    }
}
