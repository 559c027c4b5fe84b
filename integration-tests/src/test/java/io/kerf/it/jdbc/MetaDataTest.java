package io.kerf.it.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.it.support.Queries;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ParameterMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class MetaDataTest {
    /** Statistics are one shard's. */
    private static final Set<String> NOT_COMPARED = Set.of("CARDINALITY", "PAGES");

    private static Twins twins(Drivers driver) throws SQLException {
        Twins twins = new Twins(driver);
        twins.execute(
                "CREATE TABLE colour (code INT PRIMARY KEY, label VARCHAR(9) DEFAULT 'red')",
                "CREATE TABLE item (id INT PRIMARY KEY, name VARCHAR(40) NOT NULL, price DECIMAL(9, 2), code INT,"
                        + " CONSTRAINT item_colour FOREIGN KEY (code) REFERENCES colour (code))",
                "CREATE INDEX by_name ON item (name, price)",
                "CREATE TABLE part (id INT, piece INT, PRIMARY KEY (id, piece),"
                        + " CONSTRAINT part_item FOREIGN KEY (id) REFERENCES item (id))",
                "CREATE TABLE near (a INT PRIMARY KEY)",
                "CREATE VIEW view_of_near AS SELECT a FROM near");
        // Enough for the tables to be described by one query.
        for (int i = 0; i < 7; i++) {
            twins.execute("CREATE TABLE spare_" + i + " (a INT)");
        }
        String far =
                "CREATE TABLE far_away (b INT PRIMARY KEY, code INT, CONSTRAINT far_colour FOREIGN KEY (code) REFERENCES colour (code))";
        Queries.run(twins.direct, far);
        twins.onShard(1, far, "CREATE TABLE kerf_private (x INT PRIMARY KEY)", "CREATE TABLE item (out_of_reach INT)");
        return twins;
    }

    /** The rows, with what differs between any two databases taken out. */
    private static List<String> rows(Connection connection, ResultSet rows) throws SQLException {
        try (rows) {
            ResultSetMetaData about = rows.getMetaData();
            List<String> labels = new ArrayList<>();
            for (int column = 1; column <= about.getColumnCount(); column++) {
                labels.add(about.getColumnLabel(column));
            }
            List<String> lines = new ArrayList<>(List.of(labels.toString()));
            labels.removeIf(label -> NOT_COMPARED.contains(label.toUpperCase(Locale.ROOT)));
            while (rows.next()) {
                StringJoiner line = new StringJoiner("|", "\n", "");
                for (String label : labels) {
                    line.add(rows.getString(label));
                }
                lines.add(neutral(connection, line.toString()));
            }
            return lines;
        }
    }

    private static String neutral(Connection connection, String text) throws SQLException {
        return text.replace(connection.getCatalog(), "<catalog>")
                .replaceAll("(CONSTRAINT|PRIMARY_KEY|INDEX)_[0-9A-F]+\\b", "$1");
    }

    @ParameterizedTest
    @EnumSource
    void theCatalogShowsOneDatabase(Drivers driver) throws Exception {
        try (Twins twins = twins(driver)) {
            List<String> lines = twins.compare((connection, seen) -> {
                DatabaseMetaData about = connection.getMetaData();
                String catalog = connection.getCatalog();
                String schema = connection.getSchema();
                String item = driver.stored("item");
                Map<String, Callable<ResultSet>> calls = new LinkedHashMap<>();
                calls.put("everything", () -> about.getTables(catalog, schema, null, null));
                for (String text : List.of("%", "item", "item_0", "%ar%", "far\\_away", "kerf%", "absent")) {
                    String pattern = driver.stored(text);
                    calls.put(
                            "tables " + text, () -> about.getTables(catalog, schema, pattern, new String[] {"TABLE"}));
                    calls.put("columns " + text, () -> about.getColumns(catalog, schema, pattern, "%"));
                }
                for (String text : List.of("item", "part", "colour", "far_away", "item_0")) {
                    String table = driver.stored(text);
                    if (!text.equals("item_0") || driver == Drivers.H2 || driver == Drivers.POSTGRESQL) {
                        calls.put("primary key " + text, () -> about.getPrimaryKeys(catalog, schema, table));
                        calls.put("indexes " + text, () -> about.getIndexInfo(catalog, schema, table, false, true));
                        calls.put("imported " + text, () -> about.getImportedKeys(catalog, schema, table));
                        calls.put("exported " + text, () -> about.getExportedKeys(catalog, schema, table));
                        calls.put(
                                "best row " + text, () -> about.getBestRowIdentifier(catalog, schema, table, 0, true));
                    }
                }
                calls.put("one column", () -> about.getColumns(catalog, schema, item, driver.stored("pr%")));
                calls.put(
                        "cross",
                        () -> about.getCrossReference(catalog, schema, item, catalog, schema, driver.stored("part")));
                calls.put(
                        "no cross",
                        () -> about.getCrossReference(catalog, schema, driver.stored("near"), catalog, schema, item));
                calls.put("other catalog", () -> about.getTables("elsewhere", schema, "%", null));
                calls.put("schemas", about::getSchemas);
                calls.put("table types", about::getTableTypes);
                calls.put("procedures", () -> about.getProcedures(catalog, schema, "%"));
                for (Map.Entry<String, Callable<ResultSet>> call : calls.entrySet()) {
                    seen.note(
                            call.getKey(),
                            () -> rows(connection, call.getValue().call()));
                }
            });
            assertThat(String.join("", lines)).containsIgnoringCase("|by_name|").containsIgnoringCase("|far_colour|");
            DatabaseMetaData about = twins.kerf.getMetaData();
            assertThat(Transcript.rows(about.getCatalogs())).containsExactly(Twins.NAME);
            assertThat(Transcript.rows(about.getPrimaryKeys(null, null, driver.stored("item_0"))))
                    .isEmpty();
            assertThat(Transcript.rows(about.getImportedKeys(null, null, "absent")))
                    .isEmpty();
            assertThat(Transcript.rows(about.getTypeInfo())).isNotEmpty();
        }
    }

    private static Object invoke(Method method, Object target, Object... arguments) throws Exception {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            throw (Exception) e.getCause();
        }
    }

    private static List<Method> methods(Class<?> type, int parameters) {
        return Arrays.stream(type.getDeclaredMethods())
                .filter(method -> method.getParameterCount() == parameters)
                .sorted(Comparator.comparing(Method::getName))
                .toList();
    }

    private static void describe(Connection connection, Transcript seen, Class<?> type, Object about, int count)
            throws Exception {
        for (Method method : methods(type, 1)) {
            for (int i = 1; i <= count; i++) {
                int index = i;
                seen.note(
                        method.getName() + " " + i,
                        () -> neutral(connection, String.valueOf(invoke(method, about, index))));
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void resultsAndParametersAreDescribedWithLogicalNames(Drivers driver) throws Exception {
        try (Twins twins = twins(driver)) {
            List<String> lines = twins.compare((connection, seen) -> {
                for (String where : List.of("id = ? AND name <> ?", "id > ? AND name <> ? ORDER BY code")) {
                    try (PreparedStatement select =
                            connection.prepareStatement("SELECT id, name AS title, price FROM item WHERE " + where)) {
                        ResultSetMetaData before = select.getMetaData();
                        describe(connection, seen, ResultSetMetaData.class, before, before.getColumnCount());
                        ParameterMetaData parameters = select.getParameterMetaData();
                        describe(connection, seen, ParameterMetaData.class, parameters, parameters.getParameterCount());
                        select.setInt(1, 3);
                        select.setString(2, "a");
                        ResultSetMetaData after = select.executeQuery().getMetaData();
                        describe(connection, seen, ResultSetMetaData.class, after, after.getColumnCount());
                    }
                }
            });
            assertThat(lines).contains("getTableName 3: " + driver.stored("item"));
        }
    }

    @ParameterizedTest
    @EnumSource
    void theProductIsTheDatabasesAndTheDriverIsKerfs(Drivers driver) throws Exception {
        Pattern kerfs = Pattern.compile("get(Driver.*|JDBC.*|URL|Connection|ResultSetHoldability|UserName)"
                + "|supports(Positioned.*|MultipleOpenResults|NamedParameters|OpenStatements.*|StatementPooling)");
        try (Twins twins = new Twins(driver)) {
            twins.compare((connection, seen) -> {
                for (Method method : methods(DatabaseMetaData.class, 0)) {
                    if (method.getReturnType() != ResultSet.class
                            && !kerfs.matcher(method.getName()).matches()) {
                        seen.note(method.getName(), () -> invoke(method, connection.getMetaData()));
                    }
                }
            });
            DatabaseMetaData about = twins.kerf.getMetaData();
            assertThat(about.getConnection()).isSameAs(twins.kerf);
            assertThat(about.getURL()).isEqualTo("jdbc:kerf:");
            assertThat(about.getDriverName()).contains("Kerf");
            assertThat(about.getDriverVersion())
                    .startsWith(about.getDriverMajorVersion() + "." + about.getDriverMinorVersion());
            assertThat(about.supportsResultSetConcurrency(ResultSet.TYPE_FORWARD_ONLY, ResultSet.CONCUR_UPDATABLE))
                    .isFalse();
            assertThat(about.supportsResultSetType(ResultSet.TYPE_SCROLL_INSENSITIVE))
                    .isTrue();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"H2", "POSTGRESQL"})
    void eachSchemaHasItsOwnTables(Drivers driver) throws Exception {
        try (Twins twins = new Twins(driver)) {
            twins.execute(
                    "CREATE TABLE item (id INT)", "CREATE SCHEMA other", "CREATE TABLE other.item (id INT, extra INT)");
            List<String> lines = twins.compare((connection, seen) -> {
                DatabaseMetaData about = connection.getMetaData();
                seen.note("both", () -> rows(connection, about.getColumns(null, null, driver.stored("item"), null)));
                String initial = connection.getSchema();
                for (String schema : List.of(driver.stored("other"), initial)) {
                    connection.setSchema(schema);
                    seen.note("schema", connection::getSchema);
                    try (PreparedStatement select = connection.prepareStatement("SELECT * FROM item")) {
                        seen.note(
                                "width",
                                () -> select.executeQuery().getMetaData().getColumnCount());
                    }
                }
            });
            assertThat(lines).containsSubsequence("width: 2", "width: 1");
        }
    }

    @Test
    void aClosedResultNeverQueriesTheConnectionThatItGaveBack() throws Exception {
        try (Twins twins = Twins.withItems(Drivers.POSTGRESQL, 1);
                PreparedStatement select = twins.kerf.prepareStatement("SELECT name FROM item WHERE id = 1")) {
            ResultSetMetaData about;
            try (ResultSet rows = select.executeQuery()) {
                about = rows.getMetaData();
            }
            assertThat(about.getColumnLabel(1)).isEqualTo("name");
            assertThatThrownBy(() -> about.getTableName(1)).hasMessageContaining("closed");
        }
    }

    @Test
    void aTransactionSeesTheTablesThatItHasNotCommitted() throws Exception {
        try (Twins twins = new Twins(Drivers.POSTGRESQL)) {
            List<String> lines = twins.compare((connection, seen) -> {
                connection.setAutoCommit(false);
                Queries.run(connection, "CREATE TABLE item (id INT)");
                seen.note("created", () -> connection
                        .getMetaData()
                        .getColumns(null, null, "item", null)
                        .next());
                connection.rollback();
                seen.note("undone", () -> connection
                        .getMetaData()
                        .getColumns(null, null, "item", null)
                        .next());
            });
            assertThat(lines).containsExactly("created: true", "undone: false");
        }
    }
}
