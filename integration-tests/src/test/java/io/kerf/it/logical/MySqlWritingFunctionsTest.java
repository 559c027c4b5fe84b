package io.kerf.it.logical;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.engine.Kerf;
import io.kerf.engine.KerfDataSource;
import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** MariaDB's functions that write or lock sharded and broadcast tables, whose statements Kerf sends one by one. */
class MySqlWritingFunctionsTest {
    private static final String TOUCH = "UPDATE people SET cash = cash + 1 WHERE id < 3; ";

    private static Twin twin;

    @BeforeAll
    static void start() throws SQLException {
        twin = Store.start(Backend.MARIADB);
        twin.execute(
                "CREATE TABLE people (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(40), cash DECIMAL(9,2) CHECK (cash < 1000))",
                "CREATE TABLE share (id INT PRIMARY KEY, f FLOAT, e ENUM('7', '5'), b BIT(4), t TINYINT(1), y YEAR,"
                        + " d DATETIME(3), raw VARBINARY(4), stamp TIMESTAMP(6) DEFAULT NOW(6))",
                "INSERT INTO share VALUES (1, 1.1, '5', 5, 7, 2024, '2024-02-03 04:05:06.789', 0x00ff, '2020-01-01')");
        define("move(a INT, b INT UNSIGNED, n DECIMAL(9,2)) RETURNS DECIMAL(9,1)", """
                DECLARE had DECIMAL(9,1);
                SELECT cash INTO had FROM people WHERE id = a FOR UPDATE;
                IF had IS NULL THEN RETURN -1;
                ELSEIF had < n THEN SIGNAL SQLSTATE '45001' SET MESSAGE_TEXT = 'too little', MYSQL_ERRNO = 3001;
                END IF;
                UPDATE people SET cash = cash - n WHERE id = a;
                UPDATE products SET price = price + 1;
                UPDATE people SET cash = cash + n WHERE id = b;
                IF ROW_COUNT() = 0 THEN SIGNAL SQLSTATE '45000'; END IF;
                RETURN had - n;""");
    }

    @BeforeEach
    void fill() throws SQLException {
        twin.execute(
                "DELETE FROM people",
                "INSERT INTO people VALUES (1, 'a', 1.25), (2, 'B', 2.25), (3, 'c', 3.25), (4, 'D', 999)");
    }

    @AfterAll
    static void close() throws SQLException {
        twin.close();
    }

    private static void define(String head, String code) throws SQLException {
        twin.execute("CREATE OR REPLACE FUNCTION " + head + " BEGIN " + code + " END");
    }

    private static void assertAlike(String... statements) {
        Followed.assertAlike(twin, statements);
    }

    /** Each piece of code, after a write, as the body of a function that returns a text. */
    private static void assertBodies(String... bodies) throws SQLException {
        for (String body : bodies) {
            define("tried() RETURNS TEXT", TOUCH + "BEGIN " + body + " END;");
            assertAlike("SELECT tried() AS `"
                    + body.substring(0, Math.min(200, body.length())).strip() + "`");
        }
    }

    @Test
    void allOfACallTakesEffectOrNone() throws SQLException {
        String[] calls = {
            "SELECT move(3, 2, 1.5)",
            "SELECT MOVE(50, 2, 1) AS none",
            "SELECT move(1, 2, 15)",
            "SELECT move(1, 50, 0.1)",
            "SELECT move(1, 4, 1)",
            "SELECT move(1, -1, 1)",
            "SELECT move('x', 1, 1)",
            "SELECT move(id, 1, 1 / 3) FROM orders WHERE id IN (2, 3)",
            "SELECT move(1, id, 0.01) FROM orders",
            "SELECT move(1, id, 0.01) FROM orders WHERE id < 0",
            "SELECT * FROM products"
        };
        assertAlike(calls);
        twin.assertSame("SELECT move(?, ?, ?) AS moved", 4, "1", 2.5);
        twin.execute("BEGIN", "UPDATE people SET name = 'kept' WHERE id = 1");
        assertAlike(calls);
        twin.execute("COMMIT", "BEGIN", "SELECT move(4, 1, 1)", "ROLLBACK");
        assertAlike("SELECT * FROM products");
    }

    @Test
    void aKeyInAVariableReachesOneShard() throws SQLException {
        define("held(k BIGINT UNSIGNED) RETURNS INT", "RETURN (SELECT qty FROM orders WHERE id = k FOR UPDATE);");
        try (Connection other = twin.connect()) {
            Twin.execute(other, "BEGIN");
            Twin.execute(other, "SELECT held(1)");
            // On another shard, a lookup of the same key would have locked the gap before this row.
            twin.execute(
                    "SET innodb_lock_wait_timeout = 1",
                    "INSERT INTO orders (id) VALUES (0)",
                    "DELETE FROM orders WHERE id = 0");
            assertThat(Store.failure(twin.client(), "SELECT * FROM orders WHERE id = 1 FOR UPDATE NOWAIT")
                            .getErrorCode())
                    .isEqualTo(1205);
        }
    }

    @Test
    void variablesConvertAsTheServersDo() throws SQLException {
        assertBodies(
                "DECLARE a, b INT DEFAULT 2.5; DECLARE c INT DEFAULT 2.5e0; SET a = a + 1, b = a * '2'; RETURN CONCAT(a, b, c);",
                "DECLARE v TINYINT; SET v = 128; RETURN v;",
                "DECLARE v VARCHAR(2) DEFAULT 'abc'; RETURN v;",
                "DECLARE v INT UNSIGNED DEFAULT 0; RETURN v - 1;",
                "DECLARE v BIGINT UNSIGNED DEFAULT '18446744073709551615'; RETURN v;",
                "DECLARE v DECIMAL(20,8); DECLARE w DOUBLE; SET v = 1 / 3, w = 2 / 3; RETURN CONCAT(v, w);",
                "DECLARE v DECIMAL(20,8); SELECT AVG(cash) INTO v FROM people WHERE id < 4; RETURN v;",
                "DECLARE v INT; SET v = 1 / 0; RETURN v;",
                "DECLARE v CHAR(4) DEFAULT 'é \\\\'''; DECLARE n TEXT; RETURN CONCAT(v, '|', v = 'E \\\\''', COLLATION(n));",
                "DECLARE v VARCHAR(4) CHARSET latin1 COLLATE latin1_bin DEFAULT 'é'; RETURN CONCAT(HEX(v), v = 'É');",
                "DECLARE v DATE DEFAULT '2024-1-31'; DECLARE n INT DEFAULT v; RETURN CONCAT(v + INTERVAL 1 MONTH, n);",
                "DECLARE v FLOAT DEFAULT 1.1; DECLARE w DOUBLE; SET w = v; RETURN CONCAT(v, ' ', w);",
                """
                DECLARE f1 DOUBLE; DECLARE e1, b1, t1, y1 INT; DECLARE d1 DATETIME(2); DECLARE r1 BLOB; DECLARE s TIMESTAMP;
                SELECT f, e, b, t, y, d, raw, stamp FROM share INTO f1, e1, b1, t1, y1, d1, r1, s;
                RETURN CONCAT_WS(' ', f1, e1, b1, t1, y1, d1, HEX(r1), s);""");
        for (String type :
                List.of("BOOLEAN", "DATE", "VARBINARY(9)", "DOUBLE", "BIGINT", "JSON", "TIME(2)", "CHAR(3)")) {
            define("same(v " + type + ") RETURNS " + type, TOUCH + "RETURN v;");
            assertAlike("SELECT same(101)", "SELECT same(NULL)");
        }
    }

    @Test
    void aTimeKeepsItsFractionWithConnectorJ() throws SQLException {
        define("later(d DATETIME(6), t TIME(6)) RETURNS TEXT", "DELETE FROM people WHERE id < 0; RETURN CONCAT(d, t);");
        String call = "SELECT later(d, TIME '-100:00:00.25') FROM share WHERE id = 1";
        try (KerfDataSource other = Kerf.builder()
                        .yaml(twin.yaml().replace("jdbc:mariadb", "jdbc:mysql"))
                        .build();
                Connection connection = other.getConnection()) {
            assertThat(Store.column(connection, call)).isEqualTo(Store.column(twin.oracle(), call));
        }
    }

    @Test
    void aVariableHidesAColumn() throws SQLException {
        assertBodies(
                "DECLARE id INT DEFAULT 3; DECLARE Name TEXT DEFAULT 'x'; UPDATE people SET name = NAME WHERE people.id = id;"
                        + " DELETE FROM people WHERE id = 4; RETURN ROW_COUNT();",
                "DECLARE day INT DEFAULT 2; RETURN EXTRACT(day FROM DATE '2024-01-01' + INTERVAL day day);",
                "DECLARE name TEXT DEFAULT 'b'; DECLARE n INT DEFAULT 1;"
                        + " INSERT INTO people (id, name) VALUES (n, 'new') ON DUPLICATE KEY UPDATE name = CONCAT(name, VALUES(name));"
                        + " RETURN (SELECT MAX(s.name) FROM (SELECT name FROM people p WHERE p.name = name LIMIT n) s);",
                "DECLARE v TEXT DEFAULT 'b'; RETURN (SELECT COUNT(*) FROM people WHERE name = v);",
                "DECLARE v INT DEFAULT 1; BEGIN DECLARE v INT DEFAULT 2; SET v = v + 1; END; RETURN v;");
    }

    @Test
    void loopsAndCases() throws SQLException {
        assertBodies(
                """
                DECLARE i INT DEFAULT 10; DECLARE s TEXT DEFAULT '';
                outside: WHILE i < 20 DO
                  SET i = i + 1;
                  IF i = 12 THEN ITERATE outside; END IF;
                  INSERT INTO people (id, name) VALUES (i, s);
                  l: LOOP SET s = CONCAT(s, i); IF i > 13 THEN LEAVE outside; END IF; LEAVE l; END LOOP l;
                END WHILE outside;
                r: REPEAT SET i = i + 1; IF i < 17 THEN ITERATE r; END IF; UNTIL CASE WHEN i > 0 THEN 1 END END REPEAT;
                RETURN CONCAT(s, i);""",
                "CASE (SELECT name FROM people WHERE id = 2) WHEN 'a' THEN RETURN 1; WHEN 'b' THEN RETURN 2; END CASE;",
                "CASE WHEN NULL THEN RETURN 1; WHEN '0.1' THEN RETURN 2; ELSE RETURN 3; END CASE;",
                """
                DECLARE s TYPE OF people.name DEFAULT '';
                l: FOR i IN 1..7 DO IF i = 2 THEN ITERATE l; END IF; SET s = CONCAT(s, i), i = i + i DIV 3; END FOR;
                FOR i IN REVERSE 2 .. 4 DO SET s = CONCAT(s, i); END FOR;
                FOR r IN (SELECT id, p.name AS n FROM people p ORDER BY id) DO
                  UPDATE people SET name = CONCAT(r.N, r.n = 'b') WHERE id = r.id;
                END FOR;
                RETURN s;""",
                "FOR i IN 1..NULL DO RETURN 1; END FOR; RETURN 2;",
                "FOR i IN NULL..1 DO RETURN 1; END FOR; RETURN 2;",
                "CASE 1 WHEN 2 THEN RETURN 1; END CASE;",
                "IF 1 / 100000 THEN RETURN 1; END IF; RETURN 2;",
                "IF 0 THEN RETURN 1; END IF;");
        define("endless() RETURNS INT", TOUCH + "l: LOOP ITERATE l; END LOOP; RETURN 1;");
        twin.execute("BEGIN", "UPDATE people SET name = 'kept'");
        Followed.assertStops(twin, "SELECT endless()", "max_statement_time = 0.1", "70100");
        twin.execute("COMMIT");
    }

    @Test
    void handlersAndCursors() throws SQLException {
        String[] bodies = {
            """
            DECLARE done BOOL DEFAULT FALSE; DECLARE k INT; DECLARE s, n TEXT DEFAULT '';
            DECLARE c CURSOR FOR SELECT id, name FROM people ORDER BY id DESC;
            DECLARE CONTINUE HANDLER FOR NOT FOUND SET done = TRUE;
            OPEN c;
            l: LOOP FETCH c INTO k, n; IF done THEN LEAVE l; END IF;
              SET s = CONCAT(s, n); UPDATE people SET name = s WHERE id = k;
            END LOOP; CLOSE c;
            SET done = 0; SELECT id INTO k FROM people WHERE id < 0; RETURN CONCAT(s, k, done);""",
            "DECLARE twice CONDITION FOR 1062; DECLARE EXIT HANDLER FOR SQLEXCEPTION RETURN 'any';"
                    + " DECLARE EXIT HANDLER FOR twice BEGIN DELETE FROM people WHERE id = 3; RETURN 'twice'; END;"
                    + " INSERT INTO people (id) VALUES (2); RETURN 'new';",
            "DECLARE v, w, x INT DEFAULT 0; DECLARE CONTINUE HANDLER FOR SQLEXCEPTION SET v = v + 100;"
                    + " SELECT id INTO v FROM people ORDER BY id; SET w = 'x', x = 1 / 0; INSERT INTO products VALUES (1, 1);"
                    + " WHILE (SELECT id FROM people) DO SET v = 0; END WHILE; SIGNAL SQLSTATE '40001'; RETURN CONCAT_WS(' ', v, w, x);",
            "BEGIN DECLARE EXIT HANDLER FOR SQLSTATE '45000' BEGIN END; SIGNAL SQLSTATE '45000'; RETURN 1; END; RETURN 2;",
            "DECLARE EXIT HANDLER FOR SQLEXCEPTION RESIGNAL; UPDATE people SET cash = cash + 5; RETURN 1;",
            "DECLARE EXIT HANDLER FOR 1062 RESIGNAL SQLSTATE '45002'; INSERT INTO people (id) VALUES (2); RETURN 1;",
            "DECLARE v INT; DECLARE c CURSOR FOR SELECT 1; OPEN c; FETCH c INTO v; FETCH c INTO v; RETURN 1;"
        };
        assertBodies(bodies);
        define("tried() RETURNS TEXT", bodies[2]);
        twin.execute("BEGIN", "UPDATE people SET name = 'kept'");
        assertAlike("SELECT tried()");
        twin.execute("COMMIT");
        assertAlike("SELECT * FROM products");
    }

    @Test
    void diagnostics() throws SQLException {
        String handler = """
                DECLARE s CHAR(5); DECLARE m TEXT; DECLARE n, e, r INT;
                DECLARE CONTINUE HANDLER FOR SQLEXCEPTION, NOT FOUND BEGIN
                  GET DIAGNOSTICS n = NUMBER;
                  GET CURRENT DIAGNOSTICS CONDITION n s = RETURNED_SQLSTATE, m = MESSAGE_TEXT, @e = MYSQL_ERRNO;
                END;
                """;
        for (String code : List.of(
                "INSERT INTO people (id) VALUES (2);",
                "INSERT INTO people VALUES (2, 'rounded first', 1.234);",
                "SIGNAL SQLSTATE '45001' SET MESSAGE_TEXT = 'é';",
                "SELECT id INTO e FROM people WHERE id < 0;",
                "UPDATE people SET cash = 1.234 WHERE id = 1; GET DIAGNOSTICS CONDITION 1 m = MESSAGE_TEXT;")) {
            assertBodies(handler + code
                    + " GET DIAGNOSTICS r = ROW_COUNT, e = NUMBER; RETURN CONCAT_WS(' ', n, s, m, @e, r, e);");
        }
    }

    @Test
    void theSessionIsAsInOneStatement() throws SQLException {
        twin.execute("ALTER TABLE people AUTO_INCREMENT = 100", "DO LAST_INSERT_ID(42)");
        assertBodies(
                "INSERT INTO people (name) VALUES ('new'); SET @made = LAST_INSERT_ID(); RETURN @made + 1;",
                "DECLARE t DATETIME(6) DEFAULT NOW(6); INSERT INTO share (id) VALUES (2), (3);"
                        + " RETURN (SELECT COUNT(*) FROM share WHERE stamp = t AND t = NOW(6));",
                "DECLARE a, b, c, d INT; SET a = ROW_COUNT(); SET b = ROW_COUNT(); SELECT 5 INTO d; SET c = ROW_COUNT();"
                        + " SELECT 5 INTO d FROM people WHERE 0; SET d = ROW_COUNT(); DO 1; RETURN CONCAT_WS(' ', a, b, c, d, ROW_COUNT());",
                "DECLARE v DECIMAL(5,1); SET v = move(3, 2, 1); IF move(3, 1, 1) THEN RETURN move(4, 1, v); END IF;");
        assertAlike("SELECT LAST_INSERT_ID(), @made", "SET @then = NOW(6)", "SELECT NOW(6) > @then");
        twin.execute("SET @mode = @@sql_mode", "SET sql_mode = 'PIPES_AS_CONCAT,ANSI_QUOTES'");
        define("lax(x TINYINT) RETURNS VARCHAR(3)", TOUCH + "SET x = x + 300; RETURN \"x\" || 'abc';");
        twin.execute("SET sql_mode = @mode", "SET collation_connection = utf8mb4_bin");
        String[] calls = {
            "SELECT lax(1)",
            "SELECT lax(300)",
            "SELECT 1 || 0, @@sql_mode = @mode",
            "SET @then = NOW(6)",
            "SELECT NOW(6) > @then"
        };
        assertAlike(calls);
        twin.execute("BEGIN");
        assertAlike(calls);
        twin.execute("COMMIT");
        define("exact() RETURNS INT", TOUCH + "RETURN 'a' = 'A';");
        twin.execute("SET collation_connection = utf8mb4_general_ci");
        assertAlike("SELECT exact()", "SELECT 'a' = 'A'");
    }

    @Test
    void callsAmongOtherColumns() throws SQLException {
        assertAlike(
                "SELECT move(3, 1, 1), 'x', move(3, 1, 0.5) + 1, IFNULL(move(4, 1, 1), 0) > 1 AS more",
                "SELECT move(4, 1, move(3, 2, 0.1))",
                "SELECT *, move(4, 1, qty), qty / 3 FROM orders ORDER BY note DESC LIMIT 3",
                "SELECT e, t, y, d, raw, stamp, move(4, 1, 1) FROM share WHERE id = 1");
        assertBodies("DECLARE v INT DEFAULT 1; IF move(4, 1, 1) > 0 THEN SET v = v + move(4, 1, 1); END IF; RETURN v;");
    }

    @Test
    void inAWideCharacterSet() throws SQLException {
        twin.execute(
                "SET @before = @@collation_connection",
                "CREATE PROCEDURE shown(t VARCHAR(5)) BEGIN " + TOUCH + " SELECT t, COUNT(*) n FROM people; END");
        try {
            for (String collation : List.of("utf16le_bin", "utf32_bin", "ucs2_general_ci")) {
                twin.execute("SET collation_connection = " + collation);
                assertAlike(
                        "SELECT id, e, move(4, 1, 1) FROM share WHERE id = 1",
                        "SELECT move(3, 1, 1), 5",
                        "CALL shown('é')");
            }
        } finally {
            twin.execute("SET collation_connection = @before");
        }
    }

    @Test
    void callsInBranchesAggregatesAndSubqueries() throws SQLException {
        // The first records the order of its calls, and the second only their number and arguments.
        define(
                "noted(k INT) RETURNS INT",
                "UPDATE people SET name = RIGHT(CONCAT_WS(',', name, k), 40) WHERE id = 1; RETURN NULLIF(k, 2);");
        define(
                "counted(k INT) RETURNS DECIMAL(4,1)",
                "UPDATE people SET cash = cash + k + 0.01 WHERE id = 2; RETURN NULLIF(k, 2);");
        twin.execute(
                "CREATE TABLE archive (id INT PRIMARY KEY, exact VARCHAR(3) CHARSET latin1 COLLATE latin1_bin, lax CHAR(3))",
                "INSERT INTO archive VALUES (1, 'é', 'a'), (2, 'É', 'a'), (3, 'é', 'b')");
        Followed.assertIdentical(
                twin,
                "SELECT CASE WHEN id > 6 THEN noted(id) WHEN noted(-id) < -4 THEN 0 ELSE noted(qty) END FROM orders ORDER BY id",
                "SELECT COALESCE(noted(id), noted(qty), noted(0)), id + noted(noted(id)) FROM orders WHERE id < 4 ORDER BY id",
                "SELECT IF(exact = 'É', noted(id), IFNULL(id, noted(0))), CASE lax WHEN 'A' THEN noted(7) END FROM archive ORDER BY id",
                "SELECT COUNT(counted(id)), COUNT(*), AVG(counted(qty) + id) FROM orders",
                "SELECT o.id % 2 AS odd, SUM(counted(id)) s, MAX(note) FROM orders o WHERE (qty > 1) GROUP BY odd HAVING s > 13 ORDER BY odd",
                "SELECT exact, GROUP_CONCAT(counted(id) ORDER BY id DESC) FROM archive GROUP BY exact",
                "SELECT noted(id), 1 / (id - id) FROM orders WHERE id IN (1, 2) ORDER BY id",
                "SELECT SUM(counted(id)), MAX(noted(id)) FROM orders WHERE id < 0",
                "SELECT COUNT(*) FROM (SELECT counted(id) FROM orders LIMIT 99) s",
                "SELECT exact, SUM(c) FROM (SELECT exact, counted(id) c FROM archive) s GROUP BY exact",
                "WITH c AS (SELECT id, noted(id) FROM orders WHERE id = 3) SELECT * FROM c",
                "SELECT (SELECT SUM(counted(id)) FROM orders), IF(id > 9, (SELECT noted(id) FROM orders LIMIT 1), 0) FROM archive",
                "SELECT noted(1), (SELECT noted(3)) + 1",
                "SELECT noted(2) + 1 + noted(1), noted(2) * noted(3), noted(2) < noted(4), noted(2) <=> noted(5), CONCAT(noted(2), noted(6))",
                "SELECT id > 6 AND noted(id), noted(id - 3) OR noted(-id), noted(9) AND 0 FROM orders WHERE id IN (3, 7) ORDER BY id",
                "SELECT noted(1) AS a, 'x' UNION SELECT 2.5, NULL UNION ALL (SELECT noted(id), note FROM orders ORDER BY id LIMIT 3) ORDER BY a, 2",
                "SELECT COUNT(IF(counted(id), 1, 0)), COUNT(DISTINCT id, counted(id)) FROM orders",
                "SELECT noted(1) / 0");
        define("steady(k INT) RETURNS INT DETERMINISTIC", TOUCH + "RETURN k;");
        twin.assertSame("SELECT SUM(IF(id > ?, counted(id + ?), 0) + ?) FROM orders WHERE id < ?", 2, 1, 3, 6);
        assertBodies("DECLARE v INT; SELECT SUM(counted(id)) INTO v FROM orders; RETURN COALESCE(v, noted(1));");
        for (String query : List.of(
                "SELECT counted(2) + counted(1)",
                "SELECT noted(2) AND noted(1)",
                "SELECT COALESCE(noted(1), 0) IS NULL",
                "SELECT COUNT(noted(id) IS NULL) FROM orders",
                "SELECT CONCAT(steady(1), note) FROM orders",
                "SELECT noted(1) UNION ALL SELECT noted(3) LIMIT 1",
                "SELECT COUNT(*) FROM (SELECT noted(id) FROM orders) s",
                "SELECT n, n FROM (SELECT noted(id) n FROM orders) s",
                "SELECT * FROM (SELECT noted(id) n FROM orders) s WHERE n > 1",
                "SELECT (SELECT noted(1)) FROM orders",
                "SELECT SUM(noted(id)) FROM orders GROUP BY qty WITH ROLLUP")) {
            assertThat(twin.assertRefused(query)).as(query).contains("plan decides");
        }
        assertThat(twin.assertRefused("SELECT SUM(noted(id)) FROM share GROUP BY e"))
                .contains("positions");

        twin.assertSame("SELECT * FROM people");
    }

    @Test
    void procedures() throws SQLException {
        twin.execute(
                "CREATE PROCEDURE rich(k INT) UPDATE people SET cash = cash + 1 WHERE id <= k",
                """
                CREATE PROCEDURE pay(INOUT k INT, OUT had VARCHAR(9)) BEGIN
                  SELECT name INTO had FROM people WHERE id = 1; UPDATE people SET name = CONCAT(had, k) WHERE id < 3;
                  SELECT COUNT(*) INTO @rows FROM people; CALL rich(k); SET k = k + 1;
                END""",
                """
                CREATE PROCEDURE whole(k INT) BEGIN
                  DECLARE EXIT HANDLER FOR SQLEXCEPTION BEGIN ROLLBACK; RESIGNAL; END;
                  DELETE FROM people WHERE id = 3;
                  START TRANSACTION; UPDATE people SET name = k; UPDATE people SET cash = cash + 1 WHERE id <= k; COMMIT;
                  SELECT k, k + 1, name FROM people ORDER BY id; SELECT 2;
                END""",
                "CREATE PROCEDURE unfinished() BEGIN START TRANSACTION; DELETE FROM people; END");
        String[] calls = {
            "CALL rich(1 + 1)",
            "CALL rich(4)",
            "SET @k = 3",
            "CALL pay(@k, @had)",
            "SELECT @k, @had, @rows",
            "CALL pay(@k, @had)",
            "SELECT @k, @had"
        };
        assertAlike(calls);
        twin.assertSame("CALL rich(?)", 1);
        twin.execute("BEGIN");
        assertAlike(calls);
        assertAlike("CALL whole(1)", "ROLLBACK");
        assertAlike("CALL whole(4)", "CALL whole(2)");
        try (Statement statement = twin.client().createStatement()) {
            statement.execute("CALL whole(0)");
            assertThat(statement.getMoreResults()).isTrue();
            assertThat(statement.getMoreResults()).isFalse();
        }
        Twin.execute(twin.oracle(), "CALL whole(0)");
        assertAlike("CALL unfinished", "ROLLBACK");
        Twin.execute(twin.oracle(), "CALL rich(move(4, 1, 1) * 0 + 1)");
        Twin.execute(twin.client(), "CALL shop.rich(shop.move(4, 1, 1) * 0 + 1)");
        twin.assertSame("SELECT * FROM people");
        twin.assertRefused("CALL other.rich(1)");
    }

    private static void procedure(String parameters, String code) throws SQLException {
        twin.execute("CREATE OR REPLACE PROCEDURE tried(" + parameters + ") BEGIN " + code + " END");
    }

    @Test
    void aCallCountsTheWritesOfItsFunctions() throws SQLException {
        twin.execute("CREATE TABLE far (id INT)", "INSERT INTO far VALUES (1), (2), (3)");
        define("drawn() RETURNS INT", "UPDATE far SET id = LAST_INSERT_ID(id + 1); RETURN LAST_INSERT_ID();");
        procedure("v INT", TOUCH + "SET v = drawn(); SELECT v, drawn();");
        Followed.assertIdentical(twin, "SELECT drawn()", "CALL tried(1)");
        twin.execute(
                "CREATE TABLE near (id INT AUTO_INCREMENT PRIMARY KEY, v DECIMAL(3,1))",
                "CREATE TABLE tally (n INT)",
                "INSERT INTO tally VALUES (1), (2)");
        define("tallied() RETURNS INT", "UPDATE tally SET n = n + 1; RETURN 7;");
        define("both_kinds() RETURNS INT", TOUCH + "RETURN drawn();");
        for (String code : List.of(
                "SET @v = drawn(), @w = @v + tallied(); SELECT @v, @w, ROW_COUNT();",
                "SELECT drawn() INTO @v; IF drawn() AND both_kinds() THEN SELECT @v, 1 / 0, drawn(); END IF;",
                "INSERT INTO near (v) VALUES (tallied()), (tallied() + 0.01); SELECT ROW_COUNT(), LAST_INSERT_ID();",
                "INSERT INTO near (v) VALUES (tallied()) RETURNING id; UPDATE near SET v = tallied() + 0.01;")) {
            procedure("", TOUCH + code);
            Followed.assertIdentical(twin, "CALL tried()", "SELECT * FROM far", "SELECT * FROM tally");
        }
    }

    @Test
    void whatAProcedureHasCommittedOutlivesItsTimeout() throws SQLException {
        procedure("", TOUCH + """
                START TRANSACTION; DELETE FROM people WHERE id = 3; SAVEPOINT a; DELETE FROM people; ROLLBACK TO a; COMMIT;
                START TRANSACTION; UPDATE people SET name = 'open'; l: LOOP ITERATE l; END LOOP;""");
        twin.execute("SET max_statement_time = 0.5");
        assertThat(Store.failure(twin.client(), "CALL tried()").getSQLState()).isEqualTo("70100");
        Twin.execute(twin.oracle(), TOUCH);
        Twin.execute(twin.oracle(), "DELETE FROM people WHERE id = 3");
        assertAlike("ROLLBACK", "SET max_statement_time = 0");
    }

    @Test
    void aProcedureRetriesAfterADeadlock() throws Exception {
        procedure("", """
                DECLARE tries INT DEFAULT 0;
                l: LOOP BEGIN
                  DECLARE EXIT HANDLER FOR 1213 ROLLBACK;
                  SET tries = tries + 1; START TRANSACTION;
                  UPDATE people SET name = 'first' WHERE id = 1; UPDATE people SET name = tries WHERE id = 3;
                  COMMIT; LEAVE l;
                END; END LOOP;""");
        try (Connection other = twin.connect();
                Connection peek = twin.connect()) {
            // The server undoes the transaction that has written less.
            Twin.execute(other, "BEGIN");
            Twin.execute(other, "INSERT INTO people (id) VALUES (11), (13), (15), (17)");
            Twin.execute(other, "UPDATE people SET cash = 0 WHERE id = 3");
            CompletableFuture<Answer> call =
                    CompletableFuture.supplyAsync(() -> Answer.of(twin.client(), "CALL tried()"));
            peek.setTransactionIsolation(Connection.TRANSACTION_READ_UNCOMMITTED);
            while (!call.isDone()
                    && Store.column(peek, "SELECT id FROM people WHERE name = 'first'")
                            .isEmpty()) {
                Thread.sleep(5);
            }
            Twin.execute(other, "UPDATE people SET cash = 0 WHERE id = 1");
            Twin.execute(other, "ROLLBACK");
            assertThat(call.get()).isInstanceOf(Answer.Count.class);
            assertThat(Store.column(peek, "SELECT name FROM people WHERE id = 3"))
                    .containsExactly("2");
        }
    }

    @Test
    void aRefusalLeavesNothingThatAProcedureHasNotCommitted() throws SQLException {
        String late = "SET @x = 1; SELECT 'x' + 1 INTO v;";
        for (String code : List.of(
                TOUCH + "DELETE FROM orders WHERE move(1, 2, 1) = 9;",
                "START TRANSACTION; " + TOUCH + late + "COMMIT;")) {
            procedure("v INT", code);
            twin.assertRefused("CALL tried(1)");
            assertAlike("COMMIT");
        }
        procedure("v INT", TOUCH + late + "COMMIT;");
        twin.execute("BEGIN", "UPDATE people SET name = 'kept'");
        twin.assertRefused("CALL tried(1)");
        assertAlike("COMMIT");
        assertThat(twin.assertRefused("CALL tried(1)")).endsWith("has committed stays");
    }

    @Test
    void resultsHaveTheServersTypesAndLabels() throws SQLException {
        twin.execute(
                "CREATE TABLE notes (id INT PRIMARY KEY, j JSON, b BLOB, t TEXT, c CHAR(3), d DOUBLE(8,2), u UUID,"
                        + " z INT(4) ZEROFILL)",
                "INSERT INTO notes VALUES (1, '{\"a\":  1}', 0x00ff225c, 'é\"\\\\\\n', 'c', 1.5, NULL, 7)");
        define("bytes() RETURNS BLOB", TOUCH + "RETURN 0x00ff;");
        procedure("x INT, b BLOB, v VARCHAR(9), s TIMESTAMP, t TEXT, ok BOOL", TOUCH + """
                SELECT x * 2, b, v, s, t, ok, IFNULL(x, 0), move(4, 1, 1); SELECT ROUND(cash, x), x + 1, t, ok FROM people ORDER BY id;
                SELECT *, t, ok FROM products ORDER BY id; SELECT t, ok UNION SELECT t, ok;
                DELETE FROM people WHERE id = x RETURNING id, x;""");
        Followed.assertIdentical(
                twin,
                "SELECT bytes(), j, b, t, c, d, NULL, YEAR(NOW()) FROM notes",
                "SELECT e, raw, stamp, bytes() FROM share WHERE id = 1",
                "CALL tried(1, 0xff, 'é''); -- ', '2020-01-01', 't', 1)");
        twin.assertSame("SELECT move(?, 2, ?) + ?", 4, "1", 2);
        twin.assertRefused("SELECT bytes(), u FROM notes");
        twin.assertRefused("SELECT bytes(), z FROM notes");
    }

    @Test
    void warningsAndTheirHandlers() throws SQLException {
        String round = "UPDATE people SET cash = 1.234 WHERE id < 3; ";
        for (String code : List.of(
                round + "SELECT id INTO v FROM people WHERE id = 1;",
                round + "SELECT id INTO v FROM people WHERE id = 0;",
                round + "SET @a = 1; DO 1; COMMIT;",
                round + "SELECT 1 / 0, 'x' + 1;",
                "DECLARE CONTINUE HANDLER FOR SQLEXCEPTION BEGIN END; " + round + "SIGNAL SQLSTATE '45000';",
                "DECLARE EXIT HANDLER FOR 1062 DELETE FROM people; " + round,
                "DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING BEGIN ROLLBACK; RESIGNAL; END; START TRANSACTION; "
                        + round + "COMMIT;")) {
            procedure("v DECIMAL(3,1)", code);
            Followed.assertIdentical(twin, "CALL tried(1.26)");
        }
        assertAlike("CALL tried(1 / 0)");
        define("rounded(v DECIMAL(3,1)) RETURNS DECIMAL(2,0)", round + "RETURN v;");
        Followed.assertIdentical(twin, "SELECT rounded(1.26) FROM orders WHERE id < 3");
        twin.assertRefused("SELECT rounded(1 / 0)");
        List<List<String>> transcripts = new ArrayList<>();
        for (Connection connection : List.of(twin.client(), twin.oracle())) {
            transcripts.add(
                    Followed.transcript(connection, "SELECT rounded(1.26), note + 0 FROM orders WHERE id IN (1, 5)"));
        }
        assertThat(transcripts.get(0))
                .contains("warning 1265", "warning 1292")
                .containsExactlyInAnyOrderElementsOf(transcripts.get(1));
        assertBodies(
                "DECLARE CONTINUE HANDLER FOR SQLWARNING RETURN 2; INSERT IGNORE INTO people (id) VALUES (1); RETURN 1;");
    }

    @Test
    void whatKerfCannotFollowIsRefused() throws SQLException {
        for (String body : List.of(
                "DECLARE v ENUM('a'); RETURN 1;",
                "DECLARE v INT; GET DIAGNOSTICS CONDITION 1 v = MYSQL_ERRNO; RETURN v;",
                "SET time_zone = '+01:00'; RETURN 1;",
                "DECLARE CONTINUE HANDLER FOR SQLEXCEPTION BEGIN END; UPDATE people SET cash = cash + 5; RETURN 1;",
                "DECLARE CONTINUE HANDLER FOR SQLWARNING RETURN 2; DO 'x' + 1; RETURN 1;",
                "DECLARE v INT; SET v = 'x' + 1; RETURN v;")) {
            define("tried() RETURNS TEXT", TOUCH + "BEGIN " + body + " END;");
            twin.assertRefused("SELECT tried()");
            twin.assertSame("SELECT * FROM people");
        }
        assertThat(twin.assertRefused("SELECT move(id, 1, 1) FROM people")).contains("its caller reads");
        twin.execute(
                "CREATE DEFINER = nobody@localhost FUNCTION theirs() RETURNS INT BEGIN " + TOUCH + "RETURN 1; END");
        twin.assertRefused("SELECT theirs()");
    }
}
