package io.kerf.it.logical;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.proxy.RunningProxy;
import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Functions, procedures and materialized views over sharded tables. The shards of people all have that very name. */
class RoutinesTest {
    private static final Map<Backend, Twin> TWINS = new EnumMap<>(Backend.class);

    private static Twin twin(Backend backend) throws SQLException {
        if (!TWINS.containsKey(backend)) {
            Twin twin = Store.start(backend);
            TWINS.put(backend, twin);
            twin.execute(
                    "CREATE TABLE people (id INT NOT NULL PRIMARY KEY, name VARCHAR(20))",
                    "CREATE TABLE items (order_id INT NOT NULL, buyer INT, product INT, PRIMARY KEY (order_id, product))",
                    "CREATE TABLE near (id INT)",
                    "CREATE TABLE far (id INT)",
                    "INSERT INTO people VALUES (1, 'Ann'), (2, 'O''Neil'), (3, NULL), (4, 'Di')",
                    "INSERT INTO items VALUES (1, 1, 1), (1, 1, 2), (2, 1, 1), (3, 2, 2), (6, 3, 1), (7, NULL, 1)",
                    "INSERT INTO near VALUES (1), (2)",
                    "INSERT INTO far VALUES (2), (3), (4)");
            define(twin, "heads", "RETURN (SELECT COUNT(*) FROM people)");
            define(
                    twin,
                    "spent",
                    "RETURN (SELECT SUM(o.qty * p.price) FROM items i JOIN orders o ON o.id = i.order_id"
                            + " JOIN products p ON p.id = i.product WHERE i.buyer = x)");
        }
        return Objects.requireNonNull(TWINS.get(backend));
    }

    @AfterAll
    static void close() throws SQLException {
        for (Twin twin : TWINS.values()) {
            twin.close();
        }
    }

    private static String function(Twin twin, String name, String body) {
        return (twin.backend() == Backend.MARIADB
                        ? "CREATE OR REPLACE FUNCTION %s(x INT) RETURNS INT BEGIN %s; END"
                        : "CREATE OR REPLACE FUNCTION %s(x INT) RETURNS INT LANGUAGE plpgsql AS $$ BEGIN %s; END $$")
                .formatted(name, body);
    }

    private static void define(Twin twin, String name, String body) throws SQLException {
        twin.execute(function(twin, name, body));
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void aFunctionReadsAllOfItsTables(Backend backend) throws SQLException {
        Twin twin = twin(backend);
        define(twin, "far_ones", "RETURN (SELECT COUNT(*) FROM far WHERE id > x)");
        define(twin, "both_ones", "RETURN (SELECT COUNT(*) FROM near, far WHERE near.id = far.id) + far_ones(x)");
        define(twin, "quoted", "IF 'it''s' = 'x' THEN RETURN 0; END IF; RETURN heads(x) + spent(x)");
        twin.execute(
                "CREATE VIEW spending AS SELECT id, spent(id) AS total FROM people",
                "CREATE VIEW crowd AS SELECT heads(0) AS n");
        define(twin, "of_view", "RETURN (SELECT MAX(total) FROM spending)");
        for (String sql : List.of(
                "SELECT heads(0)",
                "SELECT spent(1), spent(2), spent(NULL), spent(9)",
                "SELECT id, heads(id) FROM people WHERE id = 1",
                "SELECT id, spent(id) FROM people",
                "SELECT name FROM people p WHERE spent(p.id) > 50 ORDER BY spent(id) DESC LIMIT 2",
                "SELECT id, spent(id + 1), spent(id) FROM near",
                "SELECT spent(buyer) AS s, COUNT(*) AS n FROM items GROUP BY spent(buyer)",
                "SELECT p.id, spent(i.buyer) FROM people p LEFT JOIN items i ON i.order_id = p.id",
                "SELECT id FROM orders WHERE id IN (SELECT heads(id) FROM people)",
                "SELECT far_ones(2)",
                "SELECT far_ones(id) FROM near",
                "SELECT far_ones(id) FROM orders WHERE id = 2",
                "SELECT far_ones(id) FROM orders WHERE id = 3",
                "SELECT both_ones(id), quoted(id) FROM people",
                "SELECT * FROM spending",
                "SELECT * FROM crowd",
                "SELECT of_view(0)")) {
            twin.assertSame(sql);
        }
        for (int id = 0; id < 8; id++) {
            twin.assertSame("SELECT spent(?) AS s", id);
            twin.assertSame("SELECT spent(id) AS s FROM people WHERE id <= ?", id);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void onlyRowsThatCannotMatterAreLeftOut(Backend backend) throws SQLException {
        Twin twin = twin(backend);
        boolean mysql = backend == Backend.MARIADB;
        for (String body : List.of(
                "RETURN (SELECT COUNT(*) FROM items WHERE buyer = x OR product = 2)",
                "RETURN (SELECT COUNT(*) FROM people p LEFT JOIN items i ON i.buyer = p.id AND p.id = x)",
                "RETURN (SELECT COUNT(i.buyer) FROM people p LEFT JOIN items i ON i.buyer = p.id WHERE p.id = x)",
                "RETURN (SELECT COUNT(*) FROM people p RIGHT JOIN items i ON i.buyer = p.id AND i.buyer = x)",
                "RETURN (SELECT COUNT(*) FROM items WHERE buyer = x) + (SELECT COUNT(*) FROM products, items)",
                "RETURN (SELECT COUNT(*) FROM items a, items b WHERE a.buyer = x AND b.product = a.product)",
                "RETURN (WITH items AS (SELECT id AS buyer FROM orders) SELECT COUNT(*) FROM items WHERE buyer = x)",
                (mysql ? "SET x = x + 1" : "x := x + 1") + "; RETURN (SELECT COUNT(*) FROM items WHERE buyer = x)",
                "SELECT 3 INTO x; RETURN spent(x)",
                "RETURN spent(x) + spent(x + 1)",
                mysql
                        ? "DECLARE buyer INT DEFAULT 1; RETURN (SELECT COUNT(*) FROM items WHERE buyer = x)"
                        : "DECLARE x int := 2; BEGIN RETURN (SELECT COUNT(*) FROM items WHERE buyer = x); END")) {
            define(twin, "tried", body);
            twin.assertSame("SELECT tried(1)");
        }
        try (KerfDataSource capped = Kerf.builder()
                        .yaml(twin.yaml() + "sqlFederation: {maxGatheredRows: 5}")
                        .build();
                Connection connection = capped.getConnection()) {
            for (String sql : List.of("SELECT spent(2)", "SELECT spent(id) FROM people WHERE name LIKE 'O%'")) {
                Twin.assertAgrees(sql, Answer.of(connection, sql), Answer.of(twin.oracle(), sql), false);
            }
            assertThat(Store.failure(connection, "SELECT spent(1 + 1)").getMessage())
                    .contains("items", "maxGatheredRows");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void aCallSeesItsTransactionAndLeavesNothing(Backend backend) throws SQLException {
        Twin twin = twin(backend);
        twin.execute("BEGIN", "INSERT INTO people VALUES (5, 'e'), (6, 'f')", "UPDATE products SET price = price + 1");
        twin.assertSame("SELECT heads(0), spent(id), price FROM products");
        twin.execute("DELETE FROM people WHERE id > 4", "UPDATE products SET price = price - 1", "COMMIT");
        twin.execute("START TRANSACTION READ ONLY");
        twin.assertSame("SELECT heads(0), spent(id), price FROM products");
        twin.execute("COMMIT");
        define(twin, "failing", "RETURN (SELECT id FROM people)");
        assertThat(Store.failure(twin.client(), "SELECT failing(1)").getSQLState())
                .isEqualTo("21000");
        twin.assertSame("SELECT * FROM people");
        twin.assertSame("SELECT heads(0)");
    }

    @Test
    void postgresBindsASignatureAndABodyToTheTablesThatTheyMean() throws SQLException {
        Twin twin = twin(Backend.POSTGRESQL);
        twin.execute(
                "CREATE FUNCTION twice(one far) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT one.id * 2'",
                "CREATE FUNCTION aliased() RETURNS bigint LANGUAGE sql STABLE"
                        + " BEGIN ATOMIC SELECT count(items.id) FROM people items; END");
        twin.assertSame("SELECT twice(f), p.name FROM far f JOIN people p USING (id)");
        twin.assertSame("SELECT aliased()");
        twin.execute("DROP FUNCTION twice(far)", "DROP FUNCTION aliased()");
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void aFunctionWritesOnlyTablesOfOneSource(Backend backend) throws SQLException {
        Twin twin = twin(backend);
        twin.execute("CREATE TABLE seen (id INT)");
        define(twin, "noted", "INSERT INTO seen VALUES (x); RETURN x");
        define(twin, "counted", "INSERT INTO seen SELECT COUNT(*) FROM people; RETURN x");
        twin.assertSame("SELECT noted(id) FROM orders");
        twin.assertSame("SELECT counted(id) FROM orders WHERE id < 3");
        twin.execute("BEGIN", "SELECT noted(id) FROM people", "ROLLBACK");
        twin.execute("BEGIN", "SELECT noted(id) FROM people", "UPDATE people SET name = name", "COMMIT");
        twin.assertSame("SELECT * FROM seen");
        for (String body : List.of(
                "DELETE FROM people WHERE id = x",
                "UPDATE people SET name = 'x'",
                "INSERT INTO products VALUES (x, x)",
                "SELECT id INTO x FROM people WHERE id = 1 FOR UPDATE")) {
            define(twin, "harmful", body + "; RETURN 1");
            assertThat(twin.assertRefused("SELECT 1 FROM orders WHERE harmful(9) = 1"))
                    .contains("harmful()", "writes or locks");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void noCallMeetsAPartOfATable(Backend backend) throws SQLException {
        Twin twin = twin(backend);
        boolean mysql = backend == Backend.MARIADB;
        twin.execute(
                mysql
                        ? "CREATE FUNCTION lying() RETURNS INT DETERMINISTIC NO SQL RETURN (SELECT COUNT(*) FROM people)"
                        : "CREATE FUNCTION lying() RETURNS bigint IMMUTABLE LANGUAGE sql AS 'SELECT count(*) FROM people'");
        twin.assertSame("SELECT lying() FROM orders");
        List<String> refused = new ArrayList<>(List.of(
                "UPDATE people SET name = lying() WHERE id = 1",
                "INSERT INTO near VALUES (0) RETURNING heads(0)",
                "SELECT heads(id) FROM people WHERE id = 1 FOR UPDATE"));
        refused.addAll(
                mysql
                        ? List.of(
                                "SET @n = heads(0)",
                                "DO heads(0)",
                                "EXECUTE IMMEDIATE 'SELECT heads(0)'",
                                "CREATE TRIGGER t BEFORE INSERT ON near FOR EACH ROW SET NEW.id = heads(0)")
                        : List.of(
                                "DO $$ BEGIN PERFORM heads(0); END $$",
                                "ALTER TABLE near ALTER id SET DEFAULT heads(0)",
                                "CREATE TABLE checked (id int CHECK (id < heads(0)))",
                                "CREATE INDEX ON near ((id + lying()))",
                                "CREATE OPERATOR ## (RIGHTARG = int, FUNCTION = heads)",
                                "EXPLAIN ANALYZE SELECT heads(0)"));
        refused.forEach(twin::assertRefused);

        define(twin, "plain", "RETURN 1");
        define(twin, "around", "RETURN plain(x)");
        twin.execute(
                mysql
                        ? "CREATE TRIGGER t BEFORE INSERT ON near FOR EACH ROW SET NEW.id = around(0)"
                        : "ALTER TABLE near ALTER id SET DEFAULT around(0)");
        assertThat(twin.assertRefused(function(twin, "plain", "RETURN heads(x)")))
                .contains("calls it", "people");
        twin.execute(mysql ? "DROP TRIGGER t" : "ALTER TABLE near ALTER id DROP DEFAULT");
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void aCallFollowsAReplacementByAnotherProcess(Backend backend) throws SQLException {
        Twin twin = twin(backend);
        define(twin, "moving", "RETURN (SELECT MAX(id) FROM people)");
        twin.assertSame("SELECT moving(0)");
        String replaced = function(twin, "moving", "RETURN (SELECT SUM(qty) FROM orders)");
        try (KerfDataSource other = Kerf.builder().yaml(twin.yaml()).build();
                Connection connection = other.getConnection()) {
            Twin.execute(connection, replaced);
        }
        Twin.execute(twin.oracle(), replaced);
        twin.assertSame("SELECT moving(0)");
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void aTriggerUsesTheTablesBesideAllOfItsShards(Backend backend) throws SQLException {
        Twin twin = twin(backend);
        boolean mysql = backend == Backend.MARIADB;
        String code = mysql
                ? "CREATE OR REPLACE TRIGGER logged BEFORE INSERT ON events FOR EACH ROW BEGIN %s; END"
                : "CREATE OR REPLACE FUNCTION logged() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN %s; RETURN NEW; END $$";
        twin.execute(
                "CREATE TABLE events (seen DATE NOT NULL, n INT)",
                code.formatted("INSERT INTO far (id) VALUES (NEW.n + (SELECT MAX(price) FROM products))"));
        if (!mysql) {
            twin.execute("CREATE TRIGGER logged BEFORE INSERT ON events FOR EACH ROW EXECUTE FUNCTION logged()");
        }
        twin.execute("INSERT INTO events VALUES ('2024-01-05', 100), ('2024-03-05', 200)");
        twin.assertSame("SELECT * FROM far");
        twin.execute("DELETE FROM far WHERE id > 100");
        for (String body : List.of(
                "INSERT INTO near VALUES (1)",
                "INSERT INTO far VALUES (heads(0))",
                "DELETE FROM products",
                "INSERT INTO far SELECT COUNT(*) FROM events")) {
            twin.assertRefused(code.formatted(body));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void aWriteSelectsItsValuesFirst(Backend backend) throws SQLException {
        Twin twin = twin(backend);
        define(twin, "far_count", "RETURN (SELECT COUNT(*) FROM far)");
        for (String table : List.of("notes", "goods", "totals")) {
            twin.execute("CREATE TABLE " + table + " (id INT NOT NULL PRIMARY KEY, n INT)");
            for (String sql : List.of(
                    "INSERT INTO %s VALUES (1, heads(0))",
                    "INSERT INTO %s VALUES (2, spent(2)), (heads(0), 1 + (SELECT heads(0)))",
                    "INSERT INTO %s VALUES (6, (SELECT heads(0))), (7, far_count(0))",
                    "INSERT INTO %s SELECT id + 10, spent(id) FROM people",
                    "INSERT INTO %s SELECT 20, heads(0)",
                    "UPDATE %s SET n = heads(id) + n WHERE id = 1",
                    "UPDATE %s SET n = far_count(id) + n WHERE id = 2",
                    "UPDATE %s SET n = n + heads(0) WHERE spent(id) > 0",
                    "DELETE FROM %s WHERE id = heads(0)",
                    "DELETE FROM %s WHERE id = 20 AND n = heads(0)")) {
                twin.assertSame(sql.formatted(table));
                twin.assertSame("SELECT * FROM " + table);
            }
        }
        twin.execute("CREATE TABLE copied AS SELECT id, heads(0) AS n FROM near");
        twin.assertSame("SELECT * FROM copied");
    }

    @Test
    void postgresGoesByTheSearchPathOfTheCaller() throws SQLException {
        Twin twin = twin(Backend.POSTGRESQL);
        twin.execute(
                "CREATE SCHEMA other",
                "CREATE TABLE other.people (id INT NOT NULL PRIMARY KEY)",
                "INSERT INTO other.people VALUES (1), (2)",
                "CREATE FUNCTION others() RETURNS int LANGUAGE sql SET search_path = other AS 'SELECT public.heads(0)'");
        twin.assertSame("SELECT others()");
        assertThat(twin.assertRefused("SELECT others(), heads(0)")).contains("several schemas");
        twin.execute("SET search_path = other, public");
        twin.assertSame("SELECT heads(0)");
        twin.execute("RESET search_path");
        define(twin, "circling", "RETURN 1 + heads(0)");
        twin.execute("CREATE VIEW circle AS SELECT circling(0) AS n");
        define(twin, "circling", "RETURN (SELECT n FROM circle)");
        assertThat(Store.failure(twin.client(), "SELECT * FROM circle").getMessage())
                .contains("contains itself");
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void aNameIsNotMistakenForAnother(Backend backend) throws SQLException {
        Twin twin = twin(backend);
        boolean mysql = backend == Backend.MARIADB;
        String cursor =
                "c CURSOR (x INT) FOR SELECT COUNT(*) FROM items WHERE buyer = x; BEGIN OPEN c(2); FETCH c INTO r; RETURN r; END";
        twin.execute(
                "CREATE TABLE share (id INT NOT NULL PRIMARY KEY)",
                "INSERT INTO share VALUES (1), (2), (3)",
                mysql
                        ? "CREATE FUNCTION bump(INOUT a INT) RETURNS INT BEGIN SET a = a + 1; RETURN a; END"
                        : "CREATE FUNCTION second(a int DEFAULT 0, b int DEFAULT 2) RETURNS bigint LANGUAGE sql"
                                + " AS 'SELECT count(*) FROM items WHERE buyer = b'");
        for (String body : List.of(
                "RETURN (SELECT COUNT(*) FROM share)",
                "DECLARE r INT; " + (mysql ? "DECLARE " : "") + cursor,
                mysql
                        ? "DECLARE r INT DEFAULT (0); SET r = bump(x); RETURN spent(x)"
                        : "RETURN coalesce(second(), x)")) {
            define(twin, "tried", body);
            twin.assertSame("SELECT tried(1)");
        }
        twin.execute("CREATE TABLE wanted (id INT)");
        define(
                twin,
                "tried",
                "INSERT INTO wanted VALUES (x); RETURN (SELECT COUNT(*) FROM wanted w JOIN items i ON i.buyer = w.id WHERE w.id = x)");
        twin.assertSame("SELECT tried(1)");
        if (mysql) {
            twin.execute(
                    "CREATE TABLE archive (id INT NOT NULL PRIMARY KEY, d DATE NOT NULL)",
                    "INSERT INTO archive VALUES (1, '0000-00-00')");
            define(twin, "tried", "RETURN (SELECT COUNT(*) FROM archive WHERE d IS NULL)");
            twin.assertSame("SELECT tried(1)");
            twin.assertSame("SELECT id + 1 AS id FROM people WHERE id < 3 HAVING spent(id) > 0");
            return;
        }
        twin.execute(
                "CREATE FUNCTION numbered(OUT r bigint, a int, b int) LANGUAGE plpgsql"
                        + " AS 'BEGIN r := (SELECT count(*) FROM items WHERE buyer = $2); END'",
                "CREATE FUNCTION outside(x int) RETURNS numeric LANGUAGE sql"
                        + " AS 'SELECT sum((SELECT count(*) FROM items WHERE buyer = x)) FROM generate_series(1, 3) g (x)'",
                "CREATE FUNCTION whole(int) RETURNS orders LANGUAGE sql AS 'SELECT o FROM orders o WHERE id = $1'");
        twin.assertSame("SELECT numbered(1, 2)");
        twin.assertSame("SELECT outside(1)");
        twin.assertSame("SELECT second(b => 1, a => 2), second(b := 3, a := 2)");
        String joined = " FROM people p JOIN orders o ON p.id = o.qty WHERE o.id > coalesce((NULL::orders).id, 5)";
        twin.assertSame("SELECT p.id, NULL::orders IS NULL, pg_typeof(o)::text" + joined);
        twin.assertSame("SELECT concat(pg_typeof(o), '!')" + joined);
        twin.assertSame("SELECT * FROM whole(3)");
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void whatCopiesCannotAnswerIsRefused(Backend backend) throws SQLException {
        Twin twin = twin(backend);
        String spaced = backend.dialect().quote("all heads");
        define(twin, spaced, "RETURN heads(x)");
        for (String call : List.of(spaced + "(0)", "heads /* of all */ (0)", "heads -- of all\n(0)")) {
            twin.assertRefused(backend == Backend.MARIADB ? "DO " + call : "DO $$ BEGIN PERFORM " + call + "; END $$");
        }
        if (backend == Backend.MARIADB) {
            twin.execute("CREATE PROCEDURE counts(t TEXT) EXECUTE IMMEDIATE CONCAT('SELECT COUNT(*) FROM ', t)");
            assertThat(twin.assertRefused("CALL counts('people')")).contains("computes its SQL");
            twin.execute("CREATE PROCEDURE begins() BEGIN START TRANSACTION; SELECT * FROM people; END");
            twin.assertRefused("CALL begins()");
            return;
        }
        twin.execute(
                "CREATE FUNCTION given(a int DEFAULT heads(0)) RETURNS int LANGUAGE sql AS 'SELECT a'",
                "CREATE FUNCTION field(products) RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM people'");
        twin.execute(
                "CREATE SCHEMA lib",
                "CREATE FUNCTION lib.split(int) RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM people'",
                "CREATE FUNCTION split(text) RETURNS int LANGUAGE sql AS 'SELECT 1'",
                "SET search_path = public, lib");
        assertThat(twin.assertRefused("SELECT split(1)")).contains("several schemas");
        twin.execute("RESET search_path");
        String computed = "EXECUTE 'SELECT count(*) FROM peo' || 'ple'";
        define(twin, "tried", "SET LOCAL search_path = public, pg_temp; RETURN (SELECT count(*) FROM people)");
        twin.assertRefused("SELECT tried(1)");
        define(twin, "tried", "RETURN (SELECT max((p).field) FROM products p)");
        twin.assertSame("SELECT tried(1)");
        define(twin, "tried", computed + " INTO x; RETURN x");
        twin.assertSame("SELECT tried(1)");
        twin.assertRefused("SELECT id FROM orders WHERE tried(1) > 0");
        twin.assertSame("SELECT given(), p.field FROM products p");
        twin.assertSame("SELECT (1).heads");
        twin.assertRefused("DO $$ BEGIN " + computed + "; END $$");
    }

    @Test
    void postgresGivesACopyNoMoreRightsThanItsOriginal() throws SQLException {
        Twin twin = twin(Backend.POSTGRESQL);
        define(twin, "guarded", "RETURN (SELECT count(*) FROM people)");
        twin.execute(
                "GRANT SELECT ON people TO pg_monitor",
                "REVOKE EXECUTE ON FUNCTION guarded FROM PUBLIC",
                "SET ROLE pg_monitor");
        try {
            twin.assertSame("SELECT heads(0)");
            assertThat(Store.failure(twin.client(), "SELECT guarded(0)").getSQLState())
                    .isEqualTo("42501");
        } finally {
            twin.execute("RESET ROLE");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void aLargeResultOfCodeIsWholeOrUndone(Backend backend) throws SQLException {
        Twin twin = twin(backend);
        twin.execute("CREATE TABLE logged_ids (id INT)");
        define(twin, "logs", "INSERT INTO logged_ids VALUES (x); RETURN x");
        String many = " FROM orders a, orders b, orders c, people p";
        twin.assertSame("SELECT heads(a.id)" + many);
        twin.assertSame("SELECT logs(a.id)" + many);
        twin.execute("BEGIN", "SELECT logs(a.id)" + many, "ROLLBACK");
        twin.assertSame("SELECT COUNT(*) FROM logged_ids");
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "POSTGRESQL"})
    void whatAFunctionSetsOutlastsItsSpooledResult(Backend backend) throws Exception {
        Twin twin = twin(backend);
        boolean mysql = backend == Backend.MARIADB;
        define(
                twin,
                "marks",
                mysql
                        ? "SET @mark = x; RETURN x"
                        : "PERFORM set_config('app.mark', x::text, false), set_config('app.brief', 'x', true); RETURN x");
        try (RunningProxy proxy = RunningProxy.start(twin.yaml() + RunningProxy.USERS);
                Connection connection = DriverManager.getConnection(proxy.url(), "root", RunningProxy.PASSWORD)) {
            assertThat(Store.column(connection, "SELECT marks(7), REPEAT('x', id) FROM near"))
                    .containsExactly("7", "7");
            String mark = mysql ? "@mark" : "concat(current_setting('app.mark'), current_setting('app.brief', true))";
            assertThat(Store.column(connection, "SELECT " + mark + " FROM people"))
                    .containsOnly("7");
        }
    }

    @Test
    void mariaDbCallsAProcedureThatReads() throws SQLException {
        Twin twin = twin(Backend.MARIADB);
        twin.execute(
                "CREATE PROCEDURE bought(who INT, OUT n INT) BEGIN DECLARE r ROW TYPE OF people;"
                        + " SELECT COUNT(*) INTO n FROM people; SELECT * FROM items WHERE buyer = who; END",
                "CREATE PROCEDURE listed() BEGIN SELECT 1; SELECT COUNT(*) FROM people FORCE INDEX (PRIMARY); END",
                "CREATE PROCEDURE purged() TRUNCATE people");
        twin.assertSame("CALL bought(1, @n)");
        twin.assertSame("SELECT @n");
        twin.assertSame("CALL bought(?, @n)", 2);
        try (java.sql.Statement statement = twin.client().createStatement()) {
            statement.execute("CALL listed");
            assertThat(statement.getMoreResults()).isTrue();
            ResultSet second = statement.getResultSet();
            assertThat(second.next()).isTrue();
            assertThat(second.getInt(1)).isEqualTo(4);
        }
        assertThat(twin.assertRefused("CALL purged")).contains("writes or locks table people");
    }

    @Test
    void postgresTakesEveryFormOfBody() throws SQLException {
        Twin twin = twin(Backend.POSTGRESQL);
        twin.execute(
                "CREATE FUNCTION big(least_qty orders.qty%TYPE) RETURNS SETOF orders STABLE LANGUAGE sql"
                        + " AS 'SELECT * FROM public.orders WHERE public.orders.qty > least_qty'",
                "CREATE FUNCTION big(a text) RETURNS SETOF people LANGUAGE plpgsql SET search_path = public, pg_temp AS $$"
                        + " DECLARE r public.people%ROWTYPE; BEGIN FOR r IN SELECT * FROM people WHERE name = a LOOP RETURN NEXT r; END LOOP; END $$",
                "CREATE FUNCTION atomic(a int) RETURNS bigint BEGIN ATOMIC SELECT count(*) FROM orders, items"
                        + " WHERE items.order_id = orders.id AND buyer = a; END",
                "CREATE FUNCTION short() RETURNS bigint RETURN (SELECT count(*) FROM people) + atomic(1)",
                "CREATE FUNCTION hiding(buyer int) RETURNS bigint STRICT LANGUAGE sql AS 'SELECT count(*) FROM items WHERE product = buyer'",
                "CREATE FUNCTION lines(int, n int DEFAULT 1) RETURNS TABLE (orders int, note text) LANGUAGE sql"
                        + " AS 'SELECT o.id, o.note FROM orders o WHERE id = $1 OR id = n GROUP BY o.id'",
                "CREATE FUNCTION large(o orders) RETURNS boolean IMMUTABLE LANGUAGE sql AS 'SELECT o.qty > 4'",
                "CREATE FUNCTION larges() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM orders o WHERE large(o)'",
                "CREATE FUNCTION stamp() RETURNS timestamptz LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT max(now()) FROM people WHERE current_date > ''2000-01-01''); END'",
                "CREATE PROCEDURE tally(INOUT n int) LANGUAGE plpgsql AS $$ BEGIN SELECT count(*) + n INTO n FROM people; END $$");
        for (String sql : List.of(
                "SELECT * FROM big(4)",
                "SELECT * FROM public.big('O''Neil'::text)",
                "SELECT big(6)",
                "SELECT p.name, b.id FROM people p, LATERAL big(p.id + 3) b",
                "SELECT atomic(id), short(), hiding(id) FROM people",
                "SELECT atomic(a => 2), hiding(2), hiding(NULL)",
                "SELECT * FROM lines(3)",
                "CALL tally(1)",
                "SELECT id, large(o) FROM orders o",
                "SELECT large(o) FROM orders o WHERE id = 3",
                "SELECT large(b) FROM big(2) b",
                "SELECT larges()",
                "SELECT stamp() = now()",
                "SELECT pg_get_functiondef(oid) FROM pg_proc WHERE proname IN ('big', 'atomic', 'short', 'lines')",
                "SHOW check_function_bodies")) {
            twin.assertSame(sql);
        }
        twin.execute("BEGIN", function(twin, "fresh", "RETURN heads(x) + 1"));
        twin.assertSame("SELECT fresh(0), stamp() = now()");
        twin.execute("ROLLBACK", "DROP FUNCTION big(int), big(text), large(orders)");
        assertThat(Store.failure(twin.client(), function(twin, "misspelt", "RETRN heads(0)"))
                        .getSQLState())
                .isEqualTo("42601");
    }

    @Test
    void postgresMaterializesAViewOverShards() throws SQLException {
        Twin twin = twin(Backend.POSTGRESQL);
        twin.execute(
                "CREATE MATERIALIZED VIEW buyers (who, name, lines, list) AS SELECT p.id, p.name, count(i.buyer), array_agg(product ORDER BY product)"
                        + " FROM people p LEFT JOIN items i ON i.buyer = p.id GROUP BY p.id",
                "CREATE UNIQUE INDEX by_who ON buyers (who)",
                "CREATE MATERIALIZED VIEW later AS SELECT *, heads(0) FROM orders WITH NO DATA",
                "CREATE MATERIALIZED VIEW IF NOT EXISTS later AS SELECT * FROM people",
                "CREATE MATERIALIZED VIEW of_far AS SELECT * FROM far",
                "BEGIN",
                "INSERT INTO people VALUES (7, 'new')");
        twin.assertSame("SELECT * FROM buyers");
        twin.execute("REFRESH MATERIALIZED VIEW buyers", "DELETE FROM people WHERE id = 7", "COMMIT");
        twin.assertSame("SELECT * FROM buyers b LEFT JOIN people p ON p.id = b.who");
        assertThat(Store.failure(twin.client(), "SELECT * FROM later").getSQLState())
                .isEqualTo("55000");
        twin.execute(
                "REFRESH MATERIALIZED VIEW CONCURRENTLY buyers",
                "REFRESH MATERIALIZED VIEW later WITH DATA",
                "REFRESH MATERIALIZED VIEW of_far");
        twin.assertSame("SELECT * FROM buyers");
        twin.assertSame("SELECT * FROM later");
        twin.assertSame("SELECT matviewname, hasindexes, ispopulated FROM pg_matviews");
        twin.assertSame(
                "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'buyers'::regclass");
        assertThat(Store.column(twin.client(), "SELECT pg_get_viewdef('later'::regclass, true)"))
                .containsExactly(" SELECT \"id\", \"qty\", \"note\", heads(0) FROM \"public\".orders;");
        twin.execute("SET extra_float_digits = -3");
        assertThat(Store.failure(twin.client(), "REFRESH MATERIALIZED VIEW buyers")
                        .getMessage())
                .contains("extra_float_digits");
        twin.execute("RESET extra_float_digits");
        // On its source it has no rows to take.
        Store.failure(twin.source(0), "REFRESH MATERIALIZED VIEW buyers");
        twin.execute(
                "DROP MATERIALIZED VIEW of_far",
                "CREATE MATERIALIZED VIEW mixed AS SELECT id FROM near JOIN far USING (id)");
        assertThat(Store.failure(twin.client(), "DROP TABLE far").getMessage()).contains("depend");
        twin.execute("DROP MATERIALIZED VIEW mixed");
        twin.execute("REFRESH MATERIALIZED VIEW later WITH NO DATA", "DROP MATERIALIZED VIEW buyers, later");
    }
}
