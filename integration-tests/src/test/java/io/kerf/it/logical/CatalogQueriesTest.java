package io.kerf.it.logical;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Queries;
import io.kerf.it.support.Resources;
import io.kerf.it.support.Twin;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class CatalogQueriesTest {
    private static Twin start(Backend backend) throws SQLException {
        Twin twin = Store.start(backend);
        boolean postgres = backend == Backend.POSTGRESQL;
        if (postgres) {
            twin.execute(
                    "CREATE TYPE mood AS ENUM ('low', 'high')",
                    "CREATE SCHEMA sales",
                    "CREATE TABLE sales.leads (id INT PRIMARY KEY)");
        }
        twin.execute(
                "CREATE TABLE items (order_id INT NOT NULL, line INT NOT NULL, label VARCHAR(9), PRIMARY KEY (order_id, line),"
                        + " CONSTRAINT of_order FOREIGN KEY (order_id) REFERENCES orders (id),"
                        + " CONSTRAINT one_label UNIQUE (order_id, label), CONSTRAINT counted CHECK (line > 0))",
                "CREATE INDEX by_label ON items (label)",
                "CREATE INDEX by_price_products ON products (price)",
                "CREATE TABLE people (id INT NOT NULL PRIMARY KEY, id_people INT, CONSTRAINT grown CHECK (id_people > 0))",
                "CREATE TABLE events (seen DATE NOT NULL)",
                "CREATE TABLE near (id INT NOT NULL PRIMARY KEY)",
                "CREATE TABLE far (id " + (postgres ? "SERIAL" : "INT") + " NOT NULL PRIMARY KEY, product INT,"
                        + " name VARCHAR(9) DEFAULT 'é\"''x', CONSTRAINT of_product FOREIGN KEY (product) REFERENCES products (id))",
                "CREATE VIEW big_orders AS SELECT DISTINCT id, qty FROM orders WHERE qty > 3");
        if (backend == Backend.MARIADB) {
            twin.execute(
                    "ALTER TABLE far COMMENT 'a\\\\b'",
                    "CREATE FUNCTION far_count() RETURNS INT READS SQL DATA RETURN (SELECT COUNT(*) FROM far)",
                    "CREATE TRIGGER naming BEFORE INSERT ON far FOR EACH ROW SET NEW.name = 'n'");
        } else {
            twin.execute(
                    "COMMENT ON TABLE far IS 'a\\b'",
                    "COMMENT ON TABLE orders IS 'sold'",
                    "COMMENT ON COLUMN far.name IS 'called'");
        }
        if (postgres) {
            twin.execute(
                    "ALTER TABLE far ADD COLUMN mood mood",
                    "CREATE INDEX by_name ON far (lower(name), id) WHERE product > 1",
                    "CREATE FUNCTION far_count(bound int) RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM far'",
                    "CREATE FUNCTION twice(a int) RETURNS int LANGUAGE sql AS 'SELECT a * 2'",
                    "CREATE TRIGGER quiet BEFORE UPDATE ON far FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()");
        }
        return twin;
    }

    @Test
    void anH2ThatFoldsToLowerCaseListsItsTables() throws SQLException {
        String yaml = """
                dataSources:
                  ds_0: {url: 'jdbc:h2:mem:lower_0;DATABASE_TO_LOWER=TRUE'}
                  ds_1: {url: 'jdbc:h2:mem:lower_1;DATABASE_TO_LOWER=TRUE'}
                rules:
                - !SINGLE
                  tables: [ds_0.near, ds_1.far]
                """;
        try (KerfDataSource kerf = Kerf.builder().yaml(yaml).build();
                Connection connection = kerf.getConnection()) {
            Twin.execute(connection, "CREATE TABLE near (id INT)");
            Twin.execute(connection, "CREATE TABLE far (id INT)");
            assertThat(((Answer.Table) Answer.of(connection, "SHOW TABLES")).rows())
                    .containsExactly(List.of("far", "public"), List.of("near", "public"));
        }
    }

    @ParameterizedTest
    @EnumSource(Backend.class)
    void theCatalogIsThatOfOneDatabase(Backend backend) throws SQLException {
        try (Twin twin = start(backend)) {
            String database = twin.oracle().getCatalog();
            SoftAssertions all = new SoftAssertions();
            for (String line : Resources.text("logical/" + backend.name().toLowerCase(Locale.ROOT) + ".sql")
                    .lines()
                    .toList()) {
                for (String table :
                        line.contains("{oid}") ? List.of("orders", "items", "far", "products") : List.of("")) {
                    String sql = line.substring(0, line.length() - 1);
                    List<String> wanted = answer(twin.oracle(), sql, database, table);
                    assertThat(wanted.get(0)).as(sql).doesNotStartWith("failed");
                    all.assertThat(answer(twin.client(), sql, "shop", table))
                            .as("%s %s", sql, table)
                            .isEqualTo(wanted);
                }
            }
            all.assertAll();
            assertThat(functions(twin.client())).isEqualTo(functions(twin.oracle()));
        }
    }

    private static List<String> functions(Connection connection) throws SQLException {
        List<String> names = new ArrayList<>();
        try (ResultSet rows = connection.getMetaData().getFunctions(connection.getCatalog(), "public", "%")) {
            while (rows.next()) {
                names.add(rows.getString("FUNCTION_NAME"));
            }
        }
        return names;
    }

    /** The labels and the rows, with the name that the database has in Kerf. */
    private static List<String> answer(Connection connection, String template, String database, String table)
            throws SQLException {
        String oid = table.isEmpty()
                ? ""
                : Store.column(connection, "SELECT oid FROM pg_class WHERE relname = ?", table)
                        .get(0);
        String sql = template.replace("{database}", database)
                .replace("{oid}", oid.isEmpty() ? "" : new BigDecimal(oid).toPlainString());
        Answer answer = Answer.of(connection, sql);
        if (!(answer instanceof Answer.Table result)) {
            return List.of("failed: " + answer);
        }
        Stream<String> rows = result.rows().stream().map(row -> row.toString().replace(database, "shop"));
        return Stream.concat(
                        Stream.of(result.labels().toString().replace(database, "shop")),
                        sql.matches("(?s)(SHOW|DESC).*|.*ORDER BY [\\w., ]*") ? rows : rows.sorted())
                .toList();
    }

    @Test
    void mysqlAddsUpTheShardsAndListsOneDatabase() throws SQLException {
        try (Twin twin = Store.start(Backend.MARIADB)) {
            Twin.execute(twin.client(), "ANALYZE TABLE orders, products");
            assertThat(Queries.rows(twin.client(), "SHOW TABLE STATUS"))
                    .map(row -> row.get(0) + " " + row.get(4))
                    .containsExactly("orders 8", "products 2");
            assertThat(((Answer.Table) Answer.of(twin.client(), "SHOW TABLE STATUS LIKE 'x'")).labels())
                    .isEqualTo(((Answer.Table) Answer.of(twin.oracle(), "SHOW TABLE STATUS")).labels());
            assertThat(Store.column(twin.client(), "SHOW DATABASES")).containsExactly("information_schema", "shop");
            for (String sql : List.of("SHOW TRIGGERS", "SHOW EVENTS", "SHOW FUNCTION STATUS WHERE Db = DATABASE()")) {
                twin.assertSame(sql);
            }
            Twin.execute(
                    twin.client(),
                    "SET @n = (SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = DATABASE())");
            assertThat(Store.column(twin.client(), "SELECT @n")).containsExactly("2");
            twin.assertRefused("SELECT * FROM information_schema.innodb_sys_tables");
            twin.assertRefused("SHOW OPEN TABLES");
            assertThat(Store.failure(twin.client(), "DESCRIBE orders_0").getMessage())
                    .contains("shard of orders");
            assertThat(Store.failure(twin.client(), "SHOW CREATE TABLE items").getSQLState())
                    .isEqualTo("42S02");
        }
    }

    @ParameterizedTest
    @EnumSource(Backend.class)
    void aPreparedQueryTakesParametersAndSeesEachChange(Backend backend) throws SQLException {
        try (Twin twin = Store.start(backend)) {
            String sql =
                    "SELECT COUNT(*) FROM information_schema.tables WHERE LOWER(table_name) = ? AND table_type = ?";
            assertThat(Store.column(twin.client(), sql, "later", "BASE TABLE")).containsExactly("0");
            Twin.execute(twin.source(1), "CREATE TABLE later (id INT)");
            assertThat(Store.column(twin.client(), sql, "later", "BASE TABLE")).containsExactly("1");
            twin.assertRefused("CREATE VIEW names AS SELECT table_name FROM information_schema.tables");
        }
    }

    @Test
    void postgresShowsATransactionItsOwnTablesAndRefusesTheRest() throws SQLException {
        try (Twin twin = Store.start(Backend.POSTGRESQL)) {
            twin.execute("BEGIN", "CREATE TABLE far (id INT)", "CREATE TABLE notes (id INT)");
            twin.assertSame("SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
            twin.assertSame("SELECT attname FROM pg_attribute WHERE attrelid = ?::regclass AND attnum > 0", "far");
            twin.execute("ROLLBACK", "ANALYZE orders");
            twin.assertSame("SELECT relname, reltuples FROM pg_class WHERE relname IN ('far', 'orders')");
            twin.assertSame("SELECT relname, indexrelname FROM pg_stat_user_indexes");
            twin.assertSame(
                    "SELECT pg_database_size(datname) > 0, has_database_privilege(datname, 'CREATE') FROM pg_database WHERE datname = current_database()");
            twin.assertRefused("SELECT * FROM pg_stats");
            twin.assertRefused("SELECT * FROM (SELECT oid::regclass FROM pg_class) c");
            twin.assertRefused("DO $$ DECLARE n int; BEGIN SELECT 1 INTO n FROM pg_tables; END $$");
        }
    }
}
