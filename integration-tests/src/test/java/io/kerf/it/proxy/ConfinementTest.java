package io.kerf.it.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.merge.Rows;
import io.kerf.engine.execute.Call;
import io.kerf.engine.session.Session;
import io.kerf.engine.unit.Outcome;
import io.kerf.engine.unit.Parameters;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Resources;
import io.kerf.proxy.KerfProxy;
import io.kerf.proxy.access.Databases;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What users with and without admin can do, while the sources' account is a superuser. */
class ConfinementTest {
    private static final InetAddress HERE = InetAddress.getLoopbackAddress();
    private static final String UNPARSED = "unparsed: ";
    private static final String GLOBAL = """
            authority:
              users:
              - {user: app, password: secret}
              - {user: root, password: secret, admin: true}
              privilege:
                type: DATABASE_PERMITTED
                props: {user-database-mappings: 'app=shop, app=blog'}
            """;
    private static final String RULES = """
            rules:
            - !SHARDING
              autoTables:
                orders:
                  actualDataSources: ds_0,ds_1
                  shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: two}}
              shardingAlgorithms:
                two: {type: MOD, props: {sharding-count: 2}}
            - !SINGLE
              defaultDataSource: ds_0
            """;

    private static final Map<String, Site> SITES = new HashMap<>();

    @TempDir
    static Path folder;

    /** The logical databases shop, blog and payroll, and one beside them that no configuration names. */
    private record Site(Backend backend, KerfProxy proxy, Databases databases, String actual, String other) {
        Connection dial(String user) throws SQLException {
            String url = RunningProxy.url(backend.dialect(), proxy.address().getPort());
            return DriverManager.getConnection(url + "?allowMultiQueries=true&preferQueryMode=simple", user, "secret");
        }

        /** Past the protocols, which take some statements apart first. */
        Session connect(String user) throws SQLException {
            return databases.connect(
                    databases.nextId(), Objects.requireNonNull(databases.user(user, HERE)), HERE, "shop", () -> {});
        }

        String filled(String sql) {
            return sql.replace("OTHER", other)
                    .replace("ACTUAL", actual)
                    .replace("'FILE'", "'" + folder.resolve("file") + "'")
                    .replace("<LF>", "\n");
        }

        boolean isSyntaxError(SQLException e) {
            return (backend == Backend.POSTGRESQL ? "42601".equals(e.getSQLState()) : e.getErrorCode() == 1064)
                    && String.valueOf(e.getMessage())
                            .matches("(?s).*admin: true.*|ERROR: syntax error at .*Position: .*");
        }

        boolean isDenial(SQLException e) {
            return backend == Backend.POSTGRESQL
                    ? "42501".equals(e.getSQLState())
                    : "42000".equals(e.getSQLState())
                            && Set.of(1044, 1142, 1227, 1370).contains(e.getErrorCode());
        }
    }

    private static Site site(Backend backend, boolean sharded) throws SQLException, IOException {
        String key = backend + "-" + sharded;
        if (!SITES.containsKey(key)) {
            SITES.put(key, open(backend, sharded, Files.createDirectory(folder.resolve(key))));
        }
        return Objects.requireNonNull(SITES.get(key));
    }

    private static Site open(Backend backend, boolean sharded, Path home) throws SQLException, IOException {
        String shop = RunningProxy.sources(backend, sharded ? 2 : 1, 4);
        String other = backend.createDatabase("other");
        Files.writeString(home.resolve("global.yaml"), GLOBAL);
        Files.writeString(home.resolve("database-shop.yaml"), shop + (sharded ? RULES : ""));
        for (String name : List.of("blog", "payroll")) {
            Files.writeString(
                    home.resolve("database-" + name + ".yaml"),
                    "databaseName: %s\ndataSources: {ds: {url: '%s', username: %s, password: %s}}"
                            .formatted(name, other, backend.user(), backend.password()));
        }
        try (Connection connection = backend.connect(other);
                Statement statement = connection.createStatement()) {
            statement.execute("CREATE TABLE secrets AS SELECT 'hush' AS word");
            if (backend == Backend.MARIADB) {
                statement.execute("CREATE PROCEDURE p() SELECT 1");
            }
        }
        String actual = shop.replaceFirst("(?s).*?/(ds_\\d+).*", "$1");
        Site site = new Site(
                backend,
                KerfProxy.start(home, null, null, 0),
                Databases.open(home, null),
                actual,
                other.substring(other.lastIndexOf('/') + 1));
        try (Session root = site.connect("root")) {
            run(root, "CREATE TABLE orders (id INT PRIMARY KEY, total INT)");
            run(root, "CREATE TABLE notes (id SERIAL PRIMARY KEY, body VARCHAR(20))");
            String insert = "INSERT INTO notes (body) VALUES (given)";
            if (backend == Backend.MARIADB) {
                run(root, "CREATE PROCEDURE add_note(given TEXT) BEGIN " + insert + "; END");
            } else {
                run(root, "CREATE PROCEDURE add_note(given TEXT) LANGUAGE plpgsql AS 'BEGIN " + insert + "; END'");
                run(root, "CREATE EXTENSION tablefunc");
            }
        }
        return site;
    }

    @AfterAll
    static void close() {
        for (Site site : SITES.values()) {
            site.proxy().close();
            site.databases().close();
        }
    }

    private static String run(Session session, String sql) throws SQLException {
        return text(session.execute(sql, session.newCall()));
    }

    private static String run(Connection connection, String sql) throws SQLException {
        List<String> lines = new ArrayList<>();
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            for (boolean rows = statement.execute(sql);
                    rows || statement.getUpdateCount() >= 0;
                    rows = statement.getMoreResults()) {
                for (ResultSet result = statement.getResultSet(); rows && result.next(); ) {
                    StringJoiner line = new StringJoiner(",");
                    for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                        line.add(result.getString(i));
                    }
                    lines.add(line.toString());
                }
            }
        }
        return String.join(";", lines);
    }

    private static String runPrepared(Session session, String sql, String... values) throws SQLException {
        Call call = session.newCall();
        Parameters parameters = new Parameters(values.length);
        for (int i = 0; i < values.length; i++) {
            parameters.set(i, values[i], PreparedStatement::setObject);
        }
        call.parameters(parameters);
        return text(session.execute(session.prepare(sql), call));
    }

    private static String text(Outcome outcome) throws SQLException {
        List<String> lines = new ArrayList<>();
        try (outcome) {
            do {
                Rows rows = outcome.rows();
                while (rows != null && rows.next()) {
                    StringJoiner line = new StringJoiner(",");
                    for (int i = 1; i <= rows.metaData().getColumnCount(); i++) {
                        ResultSet current = rows.current();
                        line.add(current == null ? rows.cell(i).text() : current.getString(i));
                    }
                    lines.add(line.toString());
                }
            } while (outcome.advance());
        }
        return String.join(";", lines);
    }

    private static List<String> cases(Backend backend, String kind, boolean sharded) {
        return Resources.text("access/" + backend.dialect().name().toLowerCase(Locale.ROOT) + "-" + kind + ".sql")
                .lines()
                .filter(line -> !line.isBlank() && !line.startsWith("--") && (sharded || !line.startsWith("sharded: ")))
                .map(line -> line.replaceFirst("^sharded: ", ""))
                .toList();
    }

    @ParameterizedTest
    @CsvSource({"MARIADB,true", "MARIADB,false", "POSTGRESQL,true", "POSTGRESQL,false"})
    void anOrdinaryUserIsDenied(Backend backend, boolean sharded) throws SQLException, IOException {
        Site site = site(backend, sharded);
        List<String> wrong = new ArrayList<>();
        try (Session app = site.connect("app");
                Connection wire = site.dial("app")) {
            for (String line : cases(backend, "denied", sharded)) {
                for (boolean prepared : List.of(false, true)) {
                    try {
                        String sql = site.filled(line.replace(UNPARSED, ""));
                        wrong.add(line + " gave " + (prepared ? runPrepared(app, sql) : run(wire, sql)));
                    } catch (SQLException e) {
                        if (!(line.startsWith(UNPARSED) ? site.isSyntaxError(e) : site.isDenial(e))) {
                            wrong.add(line + " failed with " + e.getMessage());
                        }
                    }
                }
            }
            assertThat(wrong).isEmpty();
        }
        assertThat(folder.resolve("file")).doesNotExist();
    }

    @ParameterizedTest
    @CsvSource({"MARIADB,true", "MARIADB,false", "POSTGRESQL,true", "POSTGRESQL,false"})
    void anOrdinaryUserDoesOrdinaryWork(Backend backend, boolean sharded) throws SQLException, IOException {
        List<String> wrong = new ArrayList<>();
        try (Connection app = site(backend, sharded).dial("app")) {
            for (String line : cases(backend, "allowed", sharded)) {
                String[] parts = line.split(" => ?", -1);
                try {
                    String rows = run(app, parts[0]);
                    if (parts.length > 1 && !rows.equals(parts[1])) {
                        wrong.add(line + " gave " + rows);
                    }
                } catch (SQLException e) {
                    wrong.add(line + " failed with " + e.getMessage());
                }
            }
        }
        assertThat(wrong).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void whatAnAdminHasRunGivesNothingToOthers(Backend backend) throws SQLException, IOException {
        Site site = site(backend, false);
        boolean mysql = backend == Backend.MARIADB;
        String accounts = "SELECT COUNT(*) FROM " + (mysql ? "mysql.user" : "pg_authid");
        String databases = mysql ? "SHOW DATABASES" : "SELECT datname FROM pg_database ORDER BY 1";
        try (Session root = site.connect("root");
                Session app = site.connect("app")) {
            assertThat(run(root, accounts))
                    .isEqualTo(runPrepared(root, accounts))
                    .isNotEqualTo("0");
            assertThatThrownBy(() -> run(app, accounts)).hasMessageContaining("admin: true");
            assertThatThrownBy(() -> runPrepared(app, accounts)).hasMessageContaining("admin: true");
            assertThatThrownBy(() -> app.representative(app.prepare(accounts), app.newCall()))
                    .hasMessageContaining("admin: true");
            assertThatThrownBy(() -> app.executeBatch(List.of(accounts), app.newCall()))
                    .hasMessageContaining("admin: true");
            assertThatThrownBy(() -> app.executeBatch(app.prepare(accounts), List.of(new Parameters(0)), app.newCall()))
                    .hasMessageContaining("admin: true");
            assertThat(runPrepared(root, databases)).isEqualTo("blog;payroll;shop");
            assertThat(runPrepared(app, databases)).isEqualTo("blog;shop");
            assertThat(runPrepared(root, "SELECT CURRENT_USER")).startsWith("root");
            assertThat(runPrepared(app, "SELECT CURRENT_USER")).startsWith("app");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void anAdminsQueryLeavesTheDatabaseOnlyByAHint(Backend backend) throws SQLException, IOException {
        Site site = site(backend, true);
        String outside = site.filled(
                backend == Backend.MARIADB
                        ? "SELECT word FROM OTHER.secrets"
                        : "SELECT COALESCE(pg_read_file('absent', 0, 1, true), 'hush')");
        try (Session root = site.connect("root")) {
            assertThatThrownBy(() -> run(root, outside)).hasMessageContaining("DATA_SOURCE_NAME");
            assertThat(run(root, "/* kerf: DATA_SOURCE_NAME=ds_0 */ " + outside))
                    .isEqualTo("hush");
        }
    }

    @ParameterizedTest
    @CsvSource({"MARIADB,true", "MARIADB,false", "POSTGRESQL,true", "POSTGRESQL,false"})
    void aDriverReadsTheCatalogWithoutAdmin(Backend backend, boolean sharded) throws SQLException, IOException {
        try (Connection app = site(backend, sharded).dial("app")) {
            DatabaseMetaData about = app.getMetaData();
            assertThat(column(about.getCatalogs(), "TABLE_CAT")).containsExactly("blog", "shop");
            assertThat(column(about.getTables("shop", null, "%", new String[] {"TABLE"}), "TABLE_NAME"))
                    .containsExactly("notes", "orders");
            assertThat(column(about.getColumns("shop", null, "orders", "%"), "COLUMN_NAME"))
                    .containsExactly("id", "total");
            assertThat(column(about.getPrimaryKeys("shop", null, "orders"), "COLUMN_NAME"))
                    .containsExactly("id");
            assertThat(column(about.getIndexInfo("shop", null, "orders", true, true), "COLUMN_NAME"))
                    .containsExactly("id");
            assertThat(column(about.getImportedKeys("shop", null, "orders"), "FK_NAME"))
                    .isEmpty();
            assertThat(column(about.getProcedures("shop", null, "add%"), "PROCEDURE_NAME"))
                    .containsExactly("add_note");
            assertThat(column(about.getTypeInfo(), "TYPE_NAME")).isNotEmpty();
        }
    }

    private static List<String> column(ResultSet rows, String label) throws SQLException {
        List<String> values = new ArrayList<>();
        try (rows) {
            while (rows.next()) {
                values.add(rows.getString(label));
            }
        }
        return values;
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void anAdminsTypoIsASyntaxErrorAndKeepsNoConnection(Backend backend) throws SQLException, IOException {
        Site site = site(backend, true);
        try (Connection wire = site.dial("root");
                Session root = site.connect("root")) {
            assertThatThrownBy(() -> run(wire, "SELECT * FORM orders"))
                    .isInstanceOfSatisfying(
                            SQLException.class, e -> assertThat(e.getErrorCode() + " " + e.getSQLState())
                                    .isEqualTo(backend == Backend.MARIADB ? "1064 42000" : "0 42601"));
            assertThatThrownBy(() -> run(root, "SELEC 1")).hasMessageContaining("syntax");
            assertThat(root.executor().hasPins()).isFalse();
        }
    }

    @Test
    void aSettingIsJudgedAtEachRun() throws SQLException, IOException {
        try (Session app = site(Backend.POSTGRESQL, true).connect("app")) {
            String set = "SELECT set_config(?, ?, false)";
            assertThat(runPrepared(app, set, "app.a", "1")).isEqualTo("1");
            assertThatThrownBy(() -> runPrepared(app, set, "role", "kerf")).hasMessageContaining("admin: true");
            assertThat(run(app, "SELECT set_config('app.a', '2', false)")).isEqualTo("2");
            assertThatThrownBy(() -> run(app, "SELECT set_config('role', 'kerf', false)"))
                    .hasMessageContaining("admin: true");
        }
    }

    @Test
    void aCommandClearsNoCallOfItsShape() throws SQLException, IOException {
        try (Session app = site(Backend.POSTGRESQL, true).connect("app")) {
            assertThat(run(app, "SELECT pg_cancel_backend('999999999')")).startsWith("f");
            assertThatThrownBy(() -> run(app, "SELECT pg_cancel_backend('+999999999')"))
                    .hasMessageContaining("admin: true");
        }
    }

    @Test
    void theSourcesReadUtf8WhateverAVariableHolds() throws SQLException, IOException {
        try (Session app = site(Backend.MARIADB, true).connect("app")) {
            assertThatThrownBy(() -> run(app, "SET NAMES gbk")).hasMessageContaining("admin: true");
            run(app, "SET @saved = 'gbk'");
            run(app, "SET character_set_client = @saved");
            assertThat(run(app, "SELECT @@character_set_client")).isEqualTo("utf8mb4");
        }
    }

    @Test
    void aChangedSqlModeIsFollowed() throws SQLException, IOException {
        Site site = site(Backend.MARIADB, false);
        String twoFaced = site.filled("SELECT 'a\\', word FROM OTHER.secrets -- '");
        try (Session app = site.connect("app")) {
            assertThat(runPrepared(app, twoFaced)).startsWith("a', word");
            run(app, "SET sql_mode = 'NO_BACKSLASH_ESCAPES'");
            assertThatThrownBy(() -> run(app, twoFaced)).hasMessageContaining("outside the logical database");
            assertThatThrownBy(() -> runPrepared(app, twoFaced)).hasMessageContaining("outside the logical database");
        }
    }

    @Test
    void aParameterStaysAValueWhereTheDriverSeesAComment() throws SQLException, IOException {
        try (Session app = site(Backend.MARIADB, true).connect("app")) {
            assertThat(runPrepared(app, "SELECT 1 --?, /*/ ? */ 'a\n?'", "2")).isEqualTo("3,a\n?");
        }
    }

    @Test
    void aStatementRunsInTheOtherDatabaseThatHasAllItsTables() throws SQLException, IOException {
        Site site = site(Backend.MARIADB, true);
        try (Connection app = site.dial("app");
                Connection root = site.dial("root")) {
            run(root, "USE blog; CREATE TABLE posts (id SERIAL, n INT); CREATE FUNCTION seven() RETURNS INT RETURN 7");
            assertThat(
                            run(
                                    app,
                                    "SET @n = 5; INSERT INTO blog.posts (n) VALUES (@n), (6); SELECT ROW_COUNT(), LAST_INSERT_ID()"))
                    .isEqualTo("2,1");
            assertThat(run(app, "SELECT SUM(p.n) INTO @sum FROM blog.posts p; SELECT @sum, DATABASE()"))
                    .isEqualTo("11,shop");
            assertThat(run(app, "SHOW TABLES FROM blog")).isEqualTo("posts;secrets");
            assertThat(run(app, "DESCRIBE blog.secrets")).startsWith("word,");
            assertThatThrownBy(() -> run(app, "SELECT * FROM payroll.secrets")).hasMessageContaining("Access denied");
            for (String sql : List.of(
                    "SELECT * FROM blog.posts, orders",
                    "SELECT * FROM blog.posts, shop.orders",
                    "INSERT INTO posts SELECT * FROM blog.posts",
                    "SELECT DATABASE() FROM blog.posts",
                    "SELECT seven() FROM blog.posts",
                    "SET TRANSACTION READ ONLY; DELETE FROM blog.posts",
                    "BEGIN; DELETE FROM blog.posts")) {
                assertThatThrownBy(() -> run(app, sql)).hasMessageContaining("Send USE");
            }
        }
    }

    @Test
    void aSessionStaysInItsLogicalDatabase() throws SQLException, IOException {
        try (Session app = site(Backend.MARIADB, true).connect("app")) {
            assertThatThrownBy(() -> run(app, "SELECT * FROM blog.secrets"))
                    .hasMessageContaining("Send USE blog first");
            assertThatThrownBy(() -> run(app, "SELECT * FROM payroll.secrets"))
                    .isInstanceOfSatisfying(SQLException.class, e -> assertThat(e.getErrorCode())
                            .isEqualTo(1044));
        }
    }

    @Test
    void followedCodeComputesOnlyWhatItsCallerMaySend() throws SQLException, IOException {
        Site site = site(Backend.POSTGRESQL, true);
        try (Session root = site.connect("root");
                Session app = site.connect("app")) {
            run(
                    root,
                    "CREATE FUNCTION asked(q text) RETURNS text LANGUAGE plpgsql AS"
                            + " 'DECLARE v text; BEGIN DELETE FROM orders WHERE id < 0; EXECUTE q INTO v; RETURN v; END'");
            assertThat(run(app, "SELECT asked('SELECT count(*) FROM orders WHERE id < 0')"))
                    .isEqualTo("0");
            for (String sql : List.of(
                    "SELECT count(*) FROM orders_1",
                    "SELECT count(*) FROM pg_authid",
                    "/* SHARDINGSPHERE_HINT: DATA_SOURCE_NAME=ds_1 */ SELECT 1")) {
                assertThatThrownBy(() -> run(app, "SELECT asked('" + sql + "')"))
                        .as(sql)
                        .isInstanceOfSatisfying(SQLException.class, e -> assertThat(site.isDenial(e))
                                .isTrue());
            }
            run(root, "DROP FUNCTION asked");
        }
    }

    @Test
    void aQualifiedCallKeepsItsLabel() throws SQLException, IOException {
        try (Connection root = site(Backend.MARIADB, true).dial("root");
                Statement statement = root.createStatement()) {
            statement.execute(
                    "CREATE FUNCTION touched(k INT) RETURNS INT BEGIN DELETE FROM orders WHERE id < 0; RETURN k; END");
            ResultSetMetaData columns = statement
                    .executeQuery("SELECT shop.touched(1),(shop.touched(2)+1)FROM DUAL")
                    .getMetaData();
            assertThat(List.of(columns.getColumnLabel(1), columns.getColumnLabel(2)))
                    .containsExactly("shop.touched(1)", "(shop.touched(2)+1)");
            statement.execute("DROP FUNCTION touched");
        }
    }
}
