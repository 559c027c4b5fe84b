package io.kerf.engine.jdbc;

import io.kerf.api.merge.Cell;
import io.kerf.api.schema.Catalog;
import io.kerf.api.schema.DataNode;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.execute.Executor;
import io.kerf.engine.execute.MemoryRows;
import io.kerf.engine.jdbc.CatalogRows.Row;
import io.kerf.engine.logical.LogicalNames;
import io.kerf.engine.session.Engine;
import io.kerf.engine.source.Source;
import io.kerf.engine.unit.MemoryMetaData;
import java.lang.reflect.Method;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One call of a {@code DatabaseMetaData} method that returns rows. A logical table is described by the first of its
 * actual tables that exists, under its logical names.
 */
final class CatalogQuery {
    /** Past this many tables on a source, one query for all of them is cheaper than one for each. */
    private static final int FEW_TABLES = 8;

    private static final Pattern CATALOG_COLUMN = Pattern.compile("(?i)(?!SCOPE).*_(CAT|CATALOG)");
    private static final Pattern SCHEMA_COLUMN = Pattern.compile("(?i).*_SCHEM");

    private final KerfConnection connection;
    private final Database database;
    private final Engine engine;
    private final Method method;
    private final @Nullable Object[] arguments;
    private final LogicalNames names;
    private final CatalogRows result = new CatalogRows();

    /** The actual table that speaks for each logical one. */
    private final Map<Table, DataNode> spokesmen = new HashMap<>();

    private record Table(@Nullable String schema, String name) {}

    CatalogQuery(KerfConnection connection, Method method, @Nullable Object[] arguments) throws SQLException {
        this.connection = connection;
        this.database = connection.database;
        this.method = method;
        this.arguments = arguments;
        this.engine = connection.session.engine();
        this.names = engine.names();
    }

    MemoryRows run() throws SQLException {
        switch (method.getName()) {
            case "getCatalogs" -> {
                String name = engine.databaseName();
                return new MemoryRows(
                        List.of(MemoryMetaData.Column.text("TABLE_CAT")), List.of(List.of(new Cell(name, name))));
            }
            case "getTables" -> {
                onEachSource(this::listTables);
                result.sortBy("TABLE_TYPE", "TABLE_SCHEM", "TABLE_NAME");
            }
            case "getColumns", "getPseudoColumns", "getTablePrivileges", "getSuperTables" -> {
                onEachSource(this::describeByPattern);
                result.sortBy("TABLE_SCHEM", "TABLE_NAME");
            }
            case "getPrimaryKeys", "getIndexInfo", "getColumnPrivileges", "getBestRowIdentifier", "getVersionColumns" ->
                onEachSource(this::describeByName);
            case "getImportedKeys", "getExportedKeys", "getCrossReference" -> onEachSource(this::listForeignKeys);
            case "getFunctions", "getFunctionColumns" -> listRoutines("FUNCTION");
            case "getProcedures", "getProcedureColumns" -> listRoutines("PROCEDURE");
            default -> visit(engine.defaultSource(), this::copy);
        }
        if (!result.hasColumns()) {
            visit(engine.defaultSource(), this::learnColumns);
        }
        return result.toRows();
    }

    /** A source, and the names under which its driver knows the logical database. */
    private record Shard(
            String name,
            DatabaseMetaData about,
            @Nullable String catalog,
            @Nullable String schema) {}

    private interface Visit {
        void accept(Shard shard) throws SQLException;
    }

    private void onEachSource(Visit visit) throws SQLException {
        for (Source source : engine.sources().logical()) {
            if (isThisDatabase(0)) {
                visit(source, visit);
            }
        }
    }

    private void visit(Source source, Visit visit) throws SQLException {
        boolean mysql = database.dialect() == Dialect.MYSQL;
        Catalog.Work<Boolean> work = actual -> {
            // MySQL's drivers can be set to call a database a schema.
            visit.accept(new Shard(
                    source.name(), actual.getMetaData(), actual.getCatalog(), mysql ? actual.getSchema() : null));
            return true;
        };
        Executor executor = connection.session.executor();
        if (executor.hasUncommittedDdl()) {
            executor.withConnection(source, work);
        } else {
            engine.sources().withAnyCopy(source, work);
        }
    }

    private @Nullable String argument(int index) {
        return (String) arguments[index];
    }

    private boolean isThisDatabase(int index) {
        String catalog = argument(index);
        return catalog == null
                || catalog.isEmpty()
                || catalog.equals("def")
                || catalog.equalsIgnoreCase(engine.databaseName());
    }

    private @Nullable String schema(Shard shard, @Nullable String asked) throws SQLException {
        return database.dialect() == Dialect.MYSQL ? shard.schema() : asked;
    }

    /** Repeats the call on a shard, for another schema and table. */
    private List<Row> ask(Shard shard, @Nullable String schema, String table) throws SQLException {
        @Nullable Object[] actual = arguments.clone();
        actual[0] = shard.catalog();
        actual[1] = schema;
        actual[2] = table;
        return read(shard, actual);
    }

    private List<Row> read(Shard shard, @Nullable Object[] actual) throws SQLException {
        return result.read((ResultSet) Objects.requireNonNull(Proxies.invoke(shard.about(), method, actual)));
    }

    /** An empty result still has the driver's columns. Some drivers fail on a table that does not exist. */
    private void learnColumns(Shard shard) throws SQLException {
        String table = database.dialect() == Dialect.MYSQL ? "SCHEMATA" : "";
        String catalog = database.dialect() == Dialect.MYSQL ? "information_schema" : shard.catalog();
        @Nullable Object[] actual = arguments.clone();
        for (int at = 0; at < (method.getName().equals("getCrossReference") ? 6 : 3); at += 3) {
            actual[at] = catalog;
            actual[at + 1] = catalog;
            actual[at + 2] = table;
        }
        read(shard, actual);
    }

    /** A routine may lie on every source or on one. The first that has its name speaks for it. */
    private void listRoutines(String kind) throws SQLException {
        onEachSource(shard -> {
            for (Row row : ask(shard, schema(shard, argument(1)), Objects.requireNonNullElse(argument(2), "%"))) {
                Table routine = new Table(database.logicalSchema(row.get(kind + "_SCHEM")), row.text(kind + "_NAME"));
                DataNode here = new DataNode(shard.name(), routine.name());
                if (spokesmen.computeIfAbsent(routine, absent -> here).equals(here)) {
                    add(row);
                }
            }
        });
        result.sortBy(kind + "_SCHEM", kind + "_NAME");
    }

    /** Types and schemas are the default source's. */
    private void copy(Shard shard) throws SQLException {
        @Nullable Object[] actual = arguments.clone();
        if (actual.length > 0) {
            actual[0] = shard.catalog();
            actual[1] = schema(shard, argument(1));
        }
        boolean onlyOwn = method.getName().equals("getSchemas") && database.dialect() == Dialect.MYSQL;
        for (Row row : read(shard, actual)) {
            if ((actual.length == 0 || isThisDatabase(0))
                    && (!onlyOwn || row.text("TABLE_SCHEM").equals(shard.schema()))) {
                add(row);
            }
        }
    }

    private void listTables(Shard shard) throws SQLException {
        Predicate<String> wanted = like(shard, argument(2));
        for (Row row : ask(shard, schema(shard, argument(1)), "%")) {
            String actual = row.text("TABLE_NAME");
            String type = row.text("TABLE_TYPE");
            String logical =
                    type.endsWith("INDEX") || type.endsWith("SEQUENCE") ? names.part(actual) : names.table(actual);
            if (wanted.test(logical) && speaks(shard, row.get("TABLE_SCHEM"), actual, logical)) {
                row.set("TABLE_NAME", logical);
                add(row);
            }
        }
    }

    /** Whether this actual table is the first one met of its logical table. */
    private boolean speaks(Shard shard, @Nullable String schema, String actual, String logical) throws SQLException {
        if (names.isHidden(shard.name(), actual)) {
            return false;
        }
        DataNode node = new DataNode(shard.name(), actual);
        return spokesmen
                .computeIfAbsent(new Table(database.logicalSchema(schema), logical), table -> node)
                .equals(node);
    }

    /** The shard's actual tables whose logical names are wanted. */
    private List<Table> tables(Shard shard, @Nullable String schemaPattern, Predicate<String> wanted)
            throws SQLException {
        List<Table> tables = new ArrayList<>();
        try (ResultSet rows = shard.about().getTables(shard.catalog(), schema(shard, schemaPattern), "%", null)) {
            while (rows.next()) {
                String actual = rows.getString("TABLE_NAME");
                if (wanted.test(names.table(actual)) && !names.isHidden(shard.name(), actual)) {
                    tables.add(new Table(rows.getString("TABLE_SCHEM"), actual));
                }
            }
        }
        return tables;
    }

    private List<Table> speaking(Shard shard, List<Table> tables) throws SQLException {
        List<Table> speaking = new ArrayList<>();
        for (Table table : tables) {
            if (speaks(shard, table.schema(), table.name(), names.table(table.name()))) {
                speaking.add(table);
            }
        }
        return speaking;
    }

    private List<Table> named(Shard shard, int first) throws SQLException {
        return tables(shard, escape(shard, argument(first + 1)), like(shard, escape(shard, argument(first + 2))));
    }

    private void describeByPattern(Shard shard) throws SQLException {
        List<Table> tables = speaking(shard, tables(shard, argument(1), like(shard, argument(2))));
        List<Row> rows = new ArrayList<>();
        if (tables.size() > FEW_TABLES) {
            rows.addAll(ask(shard, schema(shard, argument(1)), "%"));
        } else {
            for (Table table : tables) {
                rows.addAll(
                        ask(shard, escape(shard, table.schema()), Objects.requireNonNull(escape(shard, table.name()))));
            }
        }
        Set<Table> wanted = new HashSet<>(tables);
        for (Row row : rows) {
            String actual = row.text("TABLE_NAME");
            if (wanted.contains(new Table(row.get("TABLE_SCHEM"), actual))) {
                row.set("TABLE_NAME", names.table(actual));
                add(row);
            }
        }
    }

    private void describeByName(Shard shard) throws SQLException {
        for (Table table : speaking(shard, named(shard, 0))) {
            for (Row row : ask(shard, table.schema(), table.name())) {
                row.set("TABLE_NAME", names.table(table.name()));
                renamePart(row, "PK_NAME", table.name());
                renamePart(row, "INDEX_NAME", table.name());
                add(row);
            }
        }
    }

    /** A table's children may be on any source, so each is asked about its first part of the table. */
    private void listForeignKeys(Shard shard) throws SQLException {
        boolean exported = method.getName().equals("getExportedKeys");
        boolean cross = method.getName().equals("getCrossReference");
        if (cross && !isThisDatabase(3)) {
            return;
        }
        Predicate<String> parent = like(shard, cross ? escape(shard, argument(2)) : null);
        Set<Table> asked = new HashSet<>();
        for (Table table : named(shard, cross ? 3 : 0)) {
            if (!asked.add(new Table(table.schema(), names.table(table.name())))) {
                continue;
            }
            ResultSet keys = exported
                    ? shard.about().getExportedKeys(shard.catalog(), table.schema(), table.name())
                    : shard.about().getImportedKeys(shard.catalog(), table.schema(), table.name());
            for (Row row : result.read(keys)) {
                String referenced = row.text("PKTABLE_NAME");
                String child = row.text("FKTABLE_NAME");
                boolean inSchema = !cross
                        || argument(1) == null
                        || database.dialect() == Dialect.MYSQL
                        || row.text("PKTABLE_SCHEM").equals(argument(1));
                if (inSchema
                        && parent.test(names.table(referenced))
                        && speaks(shard, row.get("FKTABLE_SCHEM"), child, names.table(child))) {
                    row.set("PKTABLE_NAME", names.table(referenced));
                    row.set("FKTABLE_NAME", names.table(child));
                    renamePart(row, "PK_NAME", referenced);
                    renamePart(row, "FK_NAME", child);
                    add(row);
                }
            }
        }
        if (exported) {
            result.sortBy("FKTABLE_SCHEM", "FKTABLE_NAME");
        }
    }

    private void renamePart(Row row, String label, String actualTable) throws SQLException {
        String name = row.get(label);
        if (name != null) {
            row.set(label, names.part(name, actualTable));
        }
    }

    private void add(Row row) throws SQLException {
        for (String label : result.labels()) {
            if (CATALOG_COLUMN.matcher(label).matches() || label.equalsIgnoreCase("INDEX_QUALIFIER")) {
                row.set(label, database.logicalCatalog(row.get(label)));
            } else if (SCHEMA_COLUMN.matcher(label).matches()) {
                row.set(label, database.logicalSchema(row.get(label)));
            }
        }
        result.add(row);
    }

    private static @Nullable String escape(Shard shard, @Nullable String name) throws SQLException {
        String escape = shard.about().getSearchStringEscape();
        return name == null
                ? null
                : name.replace(escape, escape + escape)
                        .replace("_", escape + "_")
                        .replace("%", escape + "%");
    }

    private Predicate<String> like(Shard shard, @Nullable String pattern) throws SQLException {
        if (pattern == null) {
            return name -> true;
        }
        String escape = shard.about().getSearchStringEscape();
        StringBuilder regex = new StringBuilder();
        for (int i = 0; i < pattern.length(); i++) {
            boolean escaped = pattern.startsWith(escape, i) && i + 1 < pattern.length();
            int c = pattern.codePointAt(escaped ? ++i : i);
            i += Character.charCount(c) - 1;
            regex.append(
                    !escaped && c == '%' ? ".*" : !escaped && c == '_' ? "." : Pattern.quote(Character.toString(c)));
        }
        boolean anyCase = database.dialect() == Dialect.MYSQL && !shard.about().supportsMixedCaseIdentifiers();
        return Pattern.compile(regex.toString(), Pattern.DOTALL | (anyCase ? Pattern.CASE_INSENSITIVE : 0))
                .asMatchPredicate();
    }
}
