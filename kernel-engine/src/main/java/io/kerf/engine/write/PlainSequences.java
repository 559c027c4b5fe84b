package io.kerf.engine.write;

import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.ColumnSchema;
import io.kerf.api.schema.TableSchema;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.bind.Bound;
import io.kerf.engine.bind.Scan;
import io.kerf.engine.cache.Attachments;
import io.kerf.engine.source.CodeCatalog;
import io.kerf.engine.source.Draws;
import io.kerf.engine.source.driver.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the sequences that a database counts itself. Each is given as its one question: see {@link Draws}. */
public final class PlainSequences {
    private static final String POSTGRESQL = "SELECT " + CodeCatalog.POSTGRESQL_QUESTION
            + " FROM pg_class s JOIN pg_namespace n ON n.oid = s.relnamespace WHERE s.relkind = 'S' AND s.oid = ";
    private static final String OF_COLUMN = """
            ANY (ARRAY(SELECT CASE WHEN a.attidentity = '' THEN d.refobjid
                ELSE to_regclass(pg_get_serial_sequence(a.attrelid::regclass::text, a.attname)) END
            FROM pg_attribute a LEFT JOIN pg_attrdef f ON f.adrelid = a.attrelid AND f.adnum = a.attnum
                LEFT JOIN pg_depend d ON d.classid = f.tableoid AND d.objid = f.oid
            WHERE a.attrelid = to_regclass(?) AND a.attname = ?))""";
    private static final String MYSQL = "SELECT " + CodeCatalog.MYSQL_QUESTION
            + " FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = ? AND table_type = 'SEQUENCE'";
    private static final String H2 = "SELECT " + CodeCatalog.H2_QUESTION + " FROM INFORMATION_SCHEMA.SEQUENCES"
            + " WHERE COALESCE(NULLIF(?, ''), CURRENT_SCHEMA) = SEQUENCE_SCHEMA AND SEQUENCE_NAME = ?";

    /** A default of MariaDB or H2 that is one draw. */
    private static final Pattern DRAW =
            Pattern.compile("nextval\\(`([^`]+)`\\)|NEXT VALUE FOR \"([^\"]+)\"\\.\"([^\"]+)\"");

    private final Attachments<TableSchema, Map<String, String>> tables = new Attachments<>();

    /** Null if no source has it, and {@link Draws#ANY} if it is not clear which is meant. */
    public static @Nullable String named(Catalog catalog, @Nullable String schema, String name) throws SQLException {
        Dialect dialect = catalog.dialect();
        if (dialect == Dialect.MYSQL && schema != null) {
            return Draws.ANY;
        }
        String own = schema == null && dialect != Dialect.MYSQL ? catalog.currentSchema() : schema;
        Catalog.Work<Optional<String>> lookup = connection -> {
            String first = find(connection, dialect, own, name);
            return Optional.of(
                            first.isEmpty() && schema == null && own != null
                                    ? further(connection, dialect, name)
                                    : first)
                    .filter(found -> !found.isEmpty());
        };
        return AnySource.find(catalog, source -> catalog.withAnyCopy(source, lookup))
                .orElse(null);
    }

    /** Of the client's search path, only the first schema is known here. */
    private static String further(Connection connection, Dialect dialect, String name) throws SQLException {
        if (dialect != Dialect.POSTGRESQL) {
            return find(connection, dialect, null, name);
        }
        List<List<String>> all = Sql.rows(connection, POSTGRESQL + "s.oid AND s.relname = ?", name);
        return all.size() > 1 ? Draws.ANY : all.isEmpty() ? "" : all.get(0).get(0);
    }

    private static String find(Connection connection, Dialect dialect, @Nullable String schema, String name)
            throws SQLException {
        return switch (dialect) {
            case POSTGRESQL -> Sql.text(connection, POSTGRESQL + "to_regclass(?)", dialect.quote(schema, name));
            case MYSQL -> Sql.text(connection, MYSQL, name);
            case H2 -> Sql.text(connection, H2, Objects.requireNonNullElse(schema, ""), name);
        };
    }

    /** What the default of a single table's column draws from: {@link Draws#ANY} if that is not clear, or empty. */
    public String ofDefault(Bound bound, Scan table, ColumnSchema column) throws SQLException {
        Dialect dialect = bound.dialect();
        if (column.defaultValue() != ColumnSchema.Default.COUNTER) {
            // It may call a function that draws.
            return dialect == Dialect.POSTGRESQL
                            && column.defaultValue() == ColumnSchema.Default.VOLATILE
                            && !column.type().matches("(date|time|uuid).*")
                    ? Draws.ANY
                    : "";
        }
        TableSchema schema = table.schema().orElseThrow();
        Map<String, String> columns = tables.attach(schema, new ConcurrentHashMap<>());
        String known = columns.get(column.name());
        if (known == null) {
            ActualTable actual = new ActualTable(
                    dialect,
                    table.placement().nodes().get(0).source(),
                    table.schemaName() == null ? bound.catalog().currentSchema() : table.schemaName(),
                    schema.name());
            known = bound.catalog().withAnyCopy(actual.source(), connection -> read(connection, actual, column));
            columns.put(column.name(), known);
        }
        return known;
    }

    private static String read(Connection connection, ActualTable table, ColumnSchema column) throws SQLException {
        if (table.dialect() == Dialect.POSTGRESQL) {
            List<List<String>> found = Sql.rows(connection, POSTGRESQL + OF_COLUMN, table.sql(), column.name());
            return found.size() == 1 ? found.get(0).get(0) : Draws.ANY;
        }
        String sql = table.defaultOf(connection, column, true);
        if (sql == null) {
            return "";
        }
        Matcher draw = DRAW.matcher(sql);
        String found = draw.matches()
                ? find(connection, table.dialect(), draw.group(2), draw.group(draw.group(1) == null ? 3 : 1))
                : "";
        return found.isEmpty() ? Draws.ANY : found;
    }
}
