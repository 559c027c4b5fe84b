package io.kerf.engine.catalog;

import io.kerf.api.schema.Collation;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.ColumnSchema.Default;
import io.kerf.api.schema.ConstraintSchema;
import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.schema.FunctionTraits.Dependence;
import io.kerf.api.schema.IndexSchema;
import io.kerf.api.schema.TypeFamily;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the information schema of MySQL and MariaDB. Each query names one schema and table, so that it opens no others. */
final class MySqlReader implements MetadataReader {
    private static final Set<String> SYSTEM = Set.of("information_schema", "performance_schema", "mysql", "sys");
    private static final Set<String> UNICODE =
            Set.of("utf8mb4", "utf8mb3", "utf8", "ucs2", "utf16", "utf16le", "utf32", "ascii");
    private static final Pattern LITERAL =
            Pattern.compile("(?is)-?[0-9.]+(e[+-]?[0-9]+)?|0x[0-9a-f]+|[bx]?'(?:[^'\\\\]++|''|\\\\.)*+'");
    private static final Pattern LABEL = Pattern.compile("(?s)'((?:[^'\\\\]++|''|\\\\.)*+)'");
    private static final Pattern ESCAPE = Pattern.compile("(?s)['\\\\](.)");

    @Override
    public boolean isSystem(String schema) {
        return SYSTEM.contains(schema.toLowerCase(Locale.ROOT));
    }

    @Override
    public Optional<Located> locate(Connection connection, @Nullable String schema, String name) throws SQLException {
        String sql = """
                SELECT table_schema, table_name, CONCAT_WS('/', @@hostname, @@port, HEX(@@datadir), HEX(table_schema)),
                  table_schema = DATABASE()
                FROM information_schema.tables
                WHERE table_schema = COALESCE(?, DATABASE()) AND table_name = ?
                  AND (@@lower_case_table_names <> 0 OR CAST(table_name AS BINARY) = CAST(? AS BINARY))""";
        return Queries.list(connection, sql, Located::of, schema, name, name).stream()
                .findFirst();
    }

    @Override
    public List<ColumnSchema> columns(Connection connection, Located table) throws SQLException {
        String sql = """
                SELECT column_name, data_type, column_type, COALESCE(character_maximum_length, numeric_precision, 0),
                  COALESCE(numeric_scale, datetime_precision, -1), collation_name, is_nullable, extra, column_default,
                  VERSION() LIKE '%MariaDB%'
                FROM information_schema.columns WHERE table_schema = ? AND table_name = ? ORDER BY ordinal_position""";
        List<ColumnSchema> columns = Queries.list(connection, sql, MySqlReader::column, table.schema(), table.name());
        boolean mayHoldJson = columns.stream().anyMatch(column -> column.type().equals("longtext"))
                && connection.getMetaData().getDatabaseProductVersion().contains("MariaDB");
        return mayHoldJson ? withJson(connection, table, columns) : columns;
    }

    private static ColumnSchema column(ResultSet row) throws SQLException {
        String base = row.getString(2).toLowerCase(Locale.ROOT);
        TypeFamily family = family(base);
        String type = row.getString(3);
        long precision = row.getLong(4);
        String collation = row.getString(6);
        String extra = Queries.text(row, 8).toLowerCase(Locale.ROOT);
        return new ColumnSchema(
                row.getString(1),
                family,
                type,
                precision > Integer.MAX_VALUE ? 0 : (int) precision,
                row.getInt(5),
                collation == null ? null : collation(collation, base.equals("char")),
                family == TypeFamily.ENUM ? labels(type) : List.of(),
                row.getString(7).equals("YES"),
                !extra.contains("invisible"),
                defaultOf(row.getString(9), extra, family, row.getBoolean(10)),
                extra.contains("on update"));
    }

    /** MariaDB's JSON is LONGTEXT with a check, and compares as text. */
    private static List<ColumnSchema> withJson(Connection connection, Located table, List<ColumnSchema> columns)
            throws SQLException {
        String sql = """
                SELECT constraint_name FROM information_schema.check_constraints
                WHERE constraint_schema = ? AND table_name = ? AND LOCATE('json_valid(', check_clause) = 1""";
        List<String> checked = Queries.texts(connection, sql, table.schema(), table.name());
        return columns.stream()
                .map(c -> c.type().equals("longtext") && checked.contains(c.name())
                        ? new ColumnSchema(
                                c.name(),
                                c.family(),
                                "json",
                                c.precision(),
                                c.scale(),
                                c.collation(),
                                c.labels(),
                                c.nullable(),
                                c.visible(),
                                c.defaultValue(),
                                c.changesOnUpdate())
                        : c)
                .toList();
    }

    private static TypeFamily family(String base) {
        return switch (base) {
            case "tinyint", "smallint", "mediumint", "int", "bigint" -> TypeFamily.INTEGER;
            case "decimal" -> TypeFamily.DECIMAL;
            case "float", "double" -> TypeFamily.FLOAT;
            case "char", "varchar", "tinytext", "text", "mediumtext", "longtext" -> TypeFamily.TEXT;
            case "enum" -> TypeFamily.ENUM;
            case "binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob" -> TypeFamily.BINARY;
            case "uuid" -> TypeFamily.UUID;
            case "date" -> TypeFamily.DATE;
            case "time" -> TypeFamily.TIME;
            case "datetime" -> TypeFamily.DATETIME;
            case "timestamp" -> TypeFamily.INSTANT;
            default -> TypeFamily.OTHER;
        };
    }

    /** MariaDB shows a default as SQL. MySQL shows a constant bare, and marks an expression. */
    static Default defaultOf(@Nullable String value, String extra, TypeFamily family, boolean mariaDb) {
        if (extra.contains("auto_increment")) {
            return Default.COUNTER;
        }
        if (extra.contains("virtual generated") || extra.contains("stored generated")) {
            return Default.COMPUTED;
        }
        if (value == null || (mariaDb && value.equals("NULL"))) {
            return Default.NONE;
        }
        if (!mariaDb) {
            boolean clock = (family == TypeFamily.DATETIME || family == TypeFamily.INSTANT)
                    && value.startsWith("CURRENT_TIMESTAMP");
            return clock || extra.contains("default_generated") ? Default.VOLATILE : Default.CONSTANT;
        }
        if (LITERAL.matcher(value).matches()) {
            return Default.CONSTANT;
        }
        return value.contains("nextval(") ? Default.COUNTER : Default.VOLATILE;
    }

    private static List<String> labels(String type) {
        return LABEL.matcher(type)
                .results()
                .map(label -> ESCAPE.matcher(label.group(1)).replaceAll(escape -> switch (escape.group(1)) {
                    case "n" -> "\n";
                    case "r" -> "\r";
                    case "0" -> "\0";
                    default -> Matcher.quoteReplacement(escape.group(1));
                }))
                .toList();
    }

    /** A CHAR column drops trailing spaces as it stores a text, whatever its collation. */
    static Collation collation(String name, boolean fixedLength) {
        String lower = name.toLowerCase(Locale.ROOT);
        boolean bytes = lower.equals("binary");
        boolean binary = bytes || lower.endsWith("_bin");
        boolean padded = !(bytes || lower.contains("_nopad_") || lower.contains("_0900_"));
        boolean unicode = UNICODE.contains(Collation.charsetOf(lower));
        return new Collation(lower, binary && !padded && !fixedLength, binary && unicode, padded);
    }

    @Override
    public List<IndexSchema> indexes(Connection connection, Located table) throws SQLException {
        String sql = """
                SELECT index_name, CASE WHEN sub_part IS NULL THEN column_name END, non_unique
                FROM information_schema.statistics WHERE table_schema = ? AND table_name = ? ORDER BY seq_in_index""";
        Queries.Mapper<IndexPart> part = row -> new IndexPart(
                row.getString(1), row.getString(2), row.getString(1).equals("PRIMARY"), row.getInt(3) == 0, false);
        return IndexPart.assemble(Queries.list(connection, sql, part, table.schema(), table.name()));
    }

    @Override
    public List<ConstraintSchema> constraints(Connection connection, Located table) throws SQLException {
        String sql = """
                SELECT c.constraint_name, c.constraint_type, k.column_name, k.referenced_table_name, k.referenced_column_name
                FROM information_schema.table_constraints c LEFT JOIN (
                    SELECT DISTINCT constraint_name, column_name, referenced_table_name, referenced_column_name, ordinal_position
                    FROM information_schema.key_column_usage WHERE table_schema = ? AND table_name = ?) k
                  ON k.constraint_name = c.constraint_name AND c.constraint_type <> 'CHECK'
                    AND (c.constraint_type = 'FOREIGN KEY') = (k.referenced_table_name IS NOT NULL)
                WHERE c.table_schema = ? AND c.table_name = ? ORDER BY k.ordinal_position""";
        return ConstraintPart.assemble(Queries.list(
                connection, sql, ConstraintPart::of, table.schema(), table.name(), table.schema(), table.name()));
    }

    @Override
    public List<TableIndex> indexesStartingWith(Connection connection, @Nullable String schema, String prefix)
            throws SQLException {
        String sql = """
                SELECT table_name, index_name FROM information_schema.statistics
                WHERE table_schema = COALESCE(?, DATABASE()) AND seq_in_index = 1 AND LOCATE(?, LOWER(index_name)) = 1""";
        return Queries.list(connection, sql, TableIndex::of, schema, prefix.toLowerCase(Locale.ROOT));
    }

    @Override
    public List<String> tables(Connection connection, @Nullable String schema) throws SQLException {
        String sql = """
                SELECT table_name FROM information_schema.tables
                WHERE table_schema = COALESCE(?, DATABASE()) AND table_type <> 'SEQUENCE'""";
        return Queries.texts(connection, sql, schema);
    }

    @Override
    public Optional<FunctionTraits> builtIn(String name) {
        return MySqlFunctions.ALL.get(name);
    }

    /** Nothing enforces a routine's declarations, and DETERMINISTIC is often said only to satisfy the binary log. */
    @Override
    public List<FunctionTraits> overloads(Connection connection, @Nullable String schema, String name)
            throws SQLException {
        String sql = """
                SELECT routine_definition, sql_data_access, is_deterministic FROM information_schema.routines
                WHERE routine_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND routine_name = ? AND routine_type = 'FUNCTION'""";
        List<FunctionTraits> found = new ArrayList<>(Queries.list(connection, sql, MySqlReader::routine, schema, name));
        MySqlFunctions.besidesStored(schema, name).ifPresent(found::add);
        return found;
    }

    private static FunctionTraits routine(ResultSet row) throws SQLException {
        // Only its body shows that a stored function of MariaDB is an aggregate, and not everyone may see that.
        String body = Queries.text(row, 1);
        boolean aggregate = Pattern.compile("(?is)\\bFETCH\\b.*\\bGROUP\\b.*\\bNEXT\\b")
                .matcher(body)
                .find();
        boolean assigns = Pattern.compile("(?i)\\b(?:SET|INTO)\\s++@|@[\\w$.]++\\s*+:=")
                .matcher(body)
                .find();
        Dependence dependence =
                switch (body.isEmpty() || assigns ? "" : row.getString(2)) {
                    case "NO SQL" -> row.getString(3).equals("YES") ? Dependence.NONE : Dependence.READS;
                    case "READS SQL DATA" -> Dependence.READS;
                    default -> Dependence.WRITES;
                };
        return new FunctionTraits(aggregate, false, dependence, true);
    }

    @Override
    public Collation collation(
            Connection connection, @Nullable String schema, @Nullable String charset, @Nullable String name)
            throws SQLException {
        if (name != null) {
            return collation(name, false);
        }
        String ofCharset =
                "SELECT default_collate_name FROM information_schema.character_sets WHERE character_set_name = ?";
        String ofSchema =
                "SELECT default_collation_name FROM information_schema.schemata WHERE schema_name = COALESCE(?, DATABASE())";
        List<String> found = charset == null
                ? Queries.texts(connection, ofSchema, schema)
                : Queries.texts(connection, ofCharset, charset);
        return collation(found.isEmpty() ? "default" : found.get(0), false);
    }
}
