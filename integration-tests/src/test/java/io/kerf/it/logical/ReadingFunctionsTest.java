package io.kerf.it.logical;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Functions that write nothing, and that Kerf follows since no copies of their tables would do. */
class ReadingFunctionsTest {
    private static Twin twin;

    @BeforeAll
    static void start() throws SQLException {
        twin = Store.start(Backend.POSTGRESQL);
        twin.execute(
                "CREATE TABLE people (id int PRIMARY KEY)",
                "CREATE TABLE far (id int PRIMARY KEY)",
                "INSERT INTO far VALUES (1), (2)");
        define(
                "named(c refcursor) RETURNS refcursor STABLE",
                "BEGIN OPEN c SCROLL FOR SELECT * FROM orders ORDER BY qty; RETURN c; END");
        define(
                "above(low int) RETURNS refcursor",
                "DECLARE c refcursor; BEGIN OPEN c NO SCROLL FOR SELECT id, note, qty / 3.0, ARRAY[note], low FROM orders WHERE id > low ORDER BY id; RETURN c; END");
    }

    @AfterEach
    void end() throws SQLException {
        twin.execute("ROLLBACK");
    }

    @AfterAll
    static void close() throws SQLException {
        twin.close();
    }

    private static void define(String head, String code) throws SQLException {
        twin.execute("CREATE OR REPLACE FUNCTION " + head + " LANGUAGE plpgsql AS $$ " + code + " $$");
    }

    private static void assertIdentical(String... statements) throws SQLException {
        for (String sql : statements) {
            assertThat(Followed.transcript(twin.client(), sql))
                    .as(sql)
                    .isEqualTo(Followed.transcript(twin.oracle(), sql));
        }
    }

    private static void assertFails(String sql, String state) {
        for (Connection connection : List.of(twin.oracle(), twin.client())) {
            assertThat(Store.failure(connection, sql).getSQLState()).as(sql).isEqualTo(state);
        }
    }

    @Test
    void aClientFetchesFromAFunctionsCursor() throws SQLException {
        define("two(a refcursor, b refcursor) RETURNS SETOF refcursor", """
                BEGIN OPEN a FOR SELECT count(*) FROM orders; RETURN NEXT a;
                  OPEN b FOR EXECUTE 'SELECT note FROM orders WHERE id = $1' USING 3; RETURN NEXT b; END""");
        define(
                "bound() RETURNS refcursor",
                "DECLARE mine CURSOR FOR SELECT id FROM orders ORDER BY id; BEGIN OPEN mine; MOVE mine; RETURN mine; END");
        define(
                "left_open() RETURNS void",
                "DECLARE kept CURSOR FOR SELECT sum(qty) FROM orders; BEGIN OPEN kept; DELETE FROM people; END");
        define("distant(c refcursor) RETURNS void", "BEGIN OPEN c FOR SELECT id FROM far ORDER BY id; END");
        define(
                "priced(c refcursor) RETURNS refcursor",
                "BEGIN OPEN c FOR SELECT price FROM products ORDER BY id; RETURN c; END");
        twin.execute("CREATE PROCEDURE listed(INOUT c refcursor) LANGUAGE plpgsql AS"
                + " 'BEGIN c := ''list''; OPEN c FOR SELECT max(note) FROM orders; END'");
        assertIdentical("SELECT named('gone')");
        assertFails("FETCH ALL FROM gone", "34000");
        twin.execute("BEGIN", "INSERT INTO orders VALUES (9, 0, NULL)");
        assertIdentical(
                "SELECT named('orders')",
                "DELETE FROM orders WHERE id = 1",
                "FETCH 2 FROM orders",
                "FETCH LAST FROM orders",
                "FETCH BACKWARD ALL FROM orders",
                "CLOSE orders",
                "SELECT * FROM two('a', 'B \"')",
                "FETCH ALL FROM a",
                "FETCH ALL FROM \"B \"\"\"",
                "SELECT bound()",
                "FETCH ALL FROM mine",
                "SELECT left_open()",
                "FETCH kept",
                "SELECT distant('d')",
                "FETCH ALL FROM d",
                "SELECT priced(CAST(note AS refcursor)) FROM orders WHERE id = 3",
                "FETCH ALL FROM c",
                "CALL listed(NULL)",
                "FETCH ALL FROM list",
                "SAVEPOINT s",
                "SELECT named('later')");
        assertFails("SELECT named('later')", "42P03");
        twin.execute("ROLLBACK TO s");
        assertFails("FETCH later", "34000");
        twin.execute("ROLLBACK", "BEGIN READ ONLY");
        assertIdentical("SELECT named('c')", "FETCH ALL FROM c", "COMMIT");
    }

    @Test
    void codePassesCursorsOn() throws SQLException {
        define("total(c refcursor) RETURNS int", """
                DECLARE r record; n int := 0; BEGIN
                  LOOP FETCH c INTO r; EXIT WHEN NOT FOUND; n := n + (SELECT qty FROM orders WHERE id = r.id); END LOOP;
                  CLOSE c; RETURN n; END""");
        define(
                "both_ends() RETURNS int",
                "DECLARE c refcursor; k int; BEGIN c := above(4); FETCH c INTO k; RETURN k * 100 + total(c); END");
        assertIdentical("SELECT total(above(2))", "SELECT both_ends()");
        assertFails("SELECT total(NULL)", "22004");
        define("locked(c refcursor) RETURNS void", "BEGIN OPEN c FOR SELECT id FROM orders FOR UPDATE; END");
        assertThat(twin.assertRefused("SELECT locked('c')")).contains("a cursor that locks");
    }

    @Test
    void theDriverReadsACursorAsAResult() throws SQLException {
        assertThat(cursors(twin.client())).isEqualTo(cursors(twin.oracle())).hasSize(9);
    }

    private static List<String> cursors(Connection connection) throws SQLException {
        List<String> seen = new ArrayList<>();
        connection.setAutoCommit(false);
        try (PreparedStatement query = connection.prepareStatement("SELECT above(?), above(7)");
                PreparedStatement call = connection.prepareStatement("SELECT * FROM above(?) AS result")) {
            for (int fetchSize : new int[] {0, 1}) {
                query.setFetchSize(fetchSize);
                query.setInt(1, 6);
                ResultSet row = query.executeQuery();
                row.next();
                read(row.getObject(1), seen);
                read(row.getObject(2), seen);
            }
            call.setInt(1, 5);
            ResultSet row = call.executeQuery();
            row.next();
            read(row.getObject("result"), seen);
        } finally {
            connection.setAutoCommit(true);
        }
        return seen;
    }

    private static void read(Object cursor, List<String> seen) throws SQLException {
        try (ResultSet rows = (ResultSet) cursor) {
            while (rows.next()) {
                seen.add(rows.getObject("id")
                        + rows.getString("note")
                        + rows.getObject(3)
                        + rows.getString(4)
                        + rows.getInt("low"));
            }
        }
    }

    @Test
    void stableCodeMayComputeItsQueries() throws SQLException {
        define("stock(t text, k int) RETURNS int STABLE", """
                DECLARE n int; BEGIN EXECUTE 'SELECT qty FROM ' || t || ' WHERE id = $1' INTO n USING k; RETURN n; END""");
        define("ids(t text) RETURNS SETOF int STABLE", "BEGIN RETURN QUERY EXECUTE 'SELECT id FROM ' || t; END");
        assertCalledAnywhere(twin, "stock('orders', %s)");
        twin.assertSame("SELECT o.note, i FROM ids('orders') i JOIN orders o ON o.qty = i WHERE i > 2");
        twin.assertSame("SELECT stock('orders', i) FROM ids('orders') i WHERE stock('orders', i) > 2");
        define("sly(t text) RETURNS int STABLE", "BEGIN EXECUTE 'DELETE FROM ' || t; RETURN 1; END");
        assertThat(twin.assertRefused("SELECT sly('orders')")).contains("non-volatile");
    }

    @Test
    void codeMayReadAPartition() throws SQLException {
        try (Twin mysql = Store.start(Backend.MARIADB)) {
            mysql.execute(
                    "CREATE TABLE archive (id INT PRIMARY KEY, qty INT) PARTITION BY RANGE (id)"
                            + " (PARTITION old VALUES LESS THAN (6), PARTITION fresh VALUES LESS THAN MAXVALUE)",
                    "INSERT INTO archive SELECT id, qty FROM orders",
                    "CREATE FUNCTION stock(k INT) RETURNS INT READS SQL DATA RETURN (SELECT qty FROM archive PARTITION (old) WHERE id = k)");
            assertCalledAnywhere(mysql, "stock(%s)");
            mysql.assertSame("SELECT qty % 2 AS odd, SUM(stock(id)) AS n FROM orders GROUP BY odd HAVING n > 10");
        }
    }

    private static void assertCalledAnywhere(Twin twin, String form) {
        String call = form.formatted("o.id");
        for (String sql : List.of(
                "SELECT id, # FROM orders o",
                "SELECT * FROM orders o WHERE # > 5",
                "SELECT note, id + 1 FROM orders o WHERE (id > 1 AND (# BETWEEN 3 AND 7)) AND qty <> 5",
                "SELECT id FROM orders o WHERE id = 8 OR # IN (7, 8)",
                "SELECT o.id, p.price FROM orders o LEFT JOIN products p ON p.id = o.id WHERE # IS NOT NULL",
                "SELECT count(*), max(note) FROM orders o WHERE # < 7",
                "SELECT count(*) FROM orders o WHERE id < 0 AND # < 7",
                "SELECT DISTINCT # % 2 AS odd FROM orders o",
                "SELECT # > 5 AS many, count(*) FROM orders o GROUP BY 1 HAVING count(*) > 1",
                "SELECT id, rank() OVER (ORDER BY qty) FROM orders o WHERE # > 4",
                "SELECT id FROM orders WHERE qty IN (SELECT id FROM orders o WHERE # > 5)",
                "SELECT (SELECT max(id) FROM orders o WHERE # > 5), id FROM orders WHERE id < 3",
                "SELECT d.n, p.price FROM (SELECT id, # AS n FROM orders o) d JOIN products p ON p.id = d.id",
                "WITH c AS (SELECT id FROM orders o WHERE # > 4), d AS (SELECT id FROM c o WHERE # < 8) SELECT * FROM c JOIN d USING (id)",
                "SELECT id FROM orders EXCEPT SELECT id FROM orders o WHERE # > 5")) {
            twin.assertSame(sql.replace("#", call));
        }
        twin.assertSameInOrder("SELECT * FROM orders o WHERE id < 6 ORDER BY " + call + " LIMIT 2 OFFSET 1");
        twin.assertSameInOrder(
                "SELECT note AS n FROM orders o WHERE " + call + " > ? AND id > ? ORDER BY n DESC LIMIT ?", 3, 1, 3);
        assertThat(twin.assertRefused(
                        "SELECT id FROM orders o WHERE EXISTS (SELECT 1 FROM products WHERE id = " + call + ")"))
                .contains("correlated");
    }
}
