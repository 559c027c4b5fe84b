package io.kerf.it.logical;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Conditions;
import io.kerf.it.support.Twin;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** PostgreSQL's functions that write or lock sharded and broadcast tables, whose statements Kerf sends one by one. */
class WritingFunctionsTest {
    private static Twin twin;

    @BeforeAll
    static void start() throws SQLException {
        twin = Store.start(Backend.POSTGRESQL);
        twin.execute(
                "CREATE TABLE people (id serial PRIMARY KEY, name text, cash numeric(9,2) CHECK (cash < 1000))",
                "INSERT INTO people (cash) VALUES (1.25), (2.25), (3.25), (4.25)");
        procedural("move(a int, b int, n numeric) RETURNS numeric", """
                DECLARE had numeric(9,1); changed int := 0; ok boolean DEFAULT true;
                BEGIN
                  SELECT cash INTO had FROM people WHERE id = a FOR UPDATE;
                  IF NOT FOUND THEN RETURN -1;
                  ELSIF had < n THEN RAISE EXCEPTION 'only % of %', had, n USING ERRCODE = '22003';
                  END IF;
                  UPDATE people SET cash = cash - n WHERE id = a;
                  UPDATE people SET cash = cash + n WHERE id = b;
                  GET DIAGNOSTICS changed = ROW_COUNT;
                  IF changed = 0 THEN RAISE 'nobody'; END IF;
                  RAISE NOTICE 'moved % %', n, ok;
                  had := had - n;
                  RETURN had;
                END""");
    }

    @AfterEach
    void theTablesAgree() {
        assertSame("SELECT * FROM people", "SELECT * FROM products");
    }

    @AfterAll
    static void close() throws SQLException {
        twin.close();
    }

    private static void procedural(String head, String code) throws SQLException {
        twin.execute("CREATE OR REPLACE FUNCTION " + head + " LANGUAGE plpgsql AS $$ " + code + " $$");
    }

    private static void assertSame(String... queries) {
        List.of(queries).forEach(twin::assertSame);
    }

    private static void assertFails(String sql, String state) {
        for (Connection connection : List.of(twin.oracle(), twin.client())) {
            assertThat(Answer.of(connection, sql)).isInstanceOfSatisfying(Answer.Failure.class, failure -> assertThat(
                            failure.error().getSQLState())
                    .isEqualTo(state));
        }
    }

    @Test
    void sqlFunctions() throws SQLException {
        twin.execute(
                "CREATE FUNCTION put(who text, amount numeric) RETURNS bigint LANGUAGE sql AS"
                        + " 'INSERT INTO people (name, cash) VALUES (who, $2) RETURNING id'",
                "CREATE FUNCTION wipe(x int) RETURNS void STRICT LANGUAGE sql AS"
                        + " 'DELETE FROM people WHERE id > x; UPDATE products SET price = price + 1;'");
        assertSame(
                "SELECT put('o''neil?', 3.456)",
                "SELECT put(NULL, 2) AS made",
                "SELECT * FROM put('a', '7') AS result",
                "SELECT put(max(name), sum(cash)) FROM people",
                "SELECT put(name, cash) FROM people WHERE id < 0");
        twin.assertSame("SELECT put(?, ?)", "why?", new BigDecimal("1.5"));
        assertFails("SELECT put(1, 2)", "42883");
        assertSame("SELECT * FROM people", "SELECT wipe(NULL)", "SELECT wipe(6)");
    }

    @Test
    void allOfACallTakesEffectOrNone() throws SQLException {
        assertSame(
                "SELECT move(4, 1, 1.5)",
                "SELECT move(50, 2, 1.5)",
                "SELECT move(id, 1, 1) FROM people WHERE id IN (2, 3)");
        assertFails("SELECT move(1, 2, 15)", "22003");
        assertFails("SELECT move(1, 50, 1)", "P0001");
        assertFails("SELECT move(1, id * 4, 0.5) FROM people", "P0001");
        twin.execute("BEGIN", "SELECT move(1, 2, 1)", "ROLLBACK");
        try (Statement statement = twin.client().createStatement()) {
            statement.execute("SELECT move(1, 1, 0.5)");
            assertThat(statement.getWarnings().getMessage()).isEqualTo("moved 0.5 t");
        }
    }

    @Test
    void handlersAndInnerCalls() throws SQLException {
        procedural("upsert(x int, v text) RETURNS boolean", """
                BEGIN INSERT INTO people (id, name) VALUES (x, v); RETURN true;
                EXCEPTION WHEN unique_violation THEN UPDATE people SET name = v WHERE id = x; RETURN false; END""");
        procedural("outermost(ids int[]) RETURNS int", """
                DECLARE one int;
                BEGIN
                  PERFORM upsert(ids[1], 'first');
                  SELECT id INTO STRICT one FROM people WHERE id = ANY (ids);
                  IF one > 0 THEN RETURN one + 0.6; END IF;
                END""");
        assertSame("SELECT upsert(1, 'a')", "SELECT upsert(0, 'b')", "SELECT outermost(ARRAY[2, 90])");
        procedural("lines() RETURNS text", """
                BEGIN UPDATE people SET name = 'lost'; RAISE E'one\\ntwo' USING HINT = 'three';
                EXCEPTION WHEN others THEN RETURN SQLERRM; END""");
        assertSame("SELECT lines()");
        assertFails("SELECT outermost('{3, 4}')", "P0003");
        assertFails("SELECT outermost('{0}')", "2F005");
    }

    @Test
    void valuesCrossExactlyOnceAStatementIsPrepared() throws SQLException {
        procedural("mark(b bytea, f float8) RETURNS text", """
                DECLARE tail bytea := '\\x00ff'; third float8;
                BEGIN
                  UPDATE people SET name = encode(b || tail, 'hex') WHERE id = 1 RETURNING decode(name, 'hex'), f / 3 INTO b, third;
                  RETURN b || ' ' || third::text::bytea;
                END""");
        for (int i = 0; i < 7; i++) {
            twin.assertSame("SELECT mark(?, ?)", new byte[] {(byte) i, '?'}, 1e-9);
        }
    }

    @Test
    void anAssignmentFailsWhereOnlyACastWouldDo() throws SQLException {
        for (String returned : List.of("int:true", "int:'1.5'::jsonb", "boolean:2")) {
            String[] parts = returned.split(":", 2);
            twin.execute("DROP FUNCTION IF EXISTS odd");
            procedural(
                    "odd() RETURNS " + parts[0], "BEGIN UPDATE people SET name = 'odd'; RETURN " + parts[1] + "; END");
            assertFails("SELECT odd()", "22P02");
        }
    }

    /** Each piece of code, after a write, as the body of a function that returns a text. */
    private static void assertBodies(String... bodies) throws SQLException {
        for (String body : bodies) {
            procedural("step(n int) RETURNS text", "BEGIN UPDATE people SET name = n WHERE id < 3; " + body + "; END");
            Followed.assertAlike(twin, "SELECT step(2) /* " + body + " */");
        }
    }

    @Test
    void callsAmongOtherColumns() throws SQLException {
        procedural(
                "tag(k int, v text) RETURNS text",
                "DECLARE s text; BEGIN UPDATE people SET name = left(v || name, 9) WHERE id = k RETURNING name INTO s; RETURN s; END");
        procedural("tag(k int) RETURNS int", "BEGIN UPDATE people SET name = '' WHERE id = k; RETURN k; END");
        Followed.assertAlike(
                twin,
                "SELECT tag(1), tag(1, 'a'), 'x' AS x, tag(1, 'b') || tag(1, 'c'), tag(2)::text, -tag(3) > 1",
                "SELECT tag(tag(2), 'b')",
                "SELECT tag(1, note), *, now() > '2020-01-01' FROM orders ORDER BY qty LIMIT 3",
                "WITH o AS (SELECT * FROM orders) SELECT id % 2 AS k, tag(id % 2 + 1, max(note)) FROM o GROUP BY id % 2 ORDER BY k",
                "SELECT tag(id, 'l') FROM (SELECT id FROM people WHERE id = 2 FOR UPDATE) s",
                "SELECT id, tag(id) FROM people WHERE id < 0",
                "SELECT 1 / (tag(1) - 1)");
        twin.assertSame("SELECT ?, tag(?, ?) AS t", 5, 1, "?");
    }

    @Test
    void callsInBranchesAggregatesAndSubqueries() throws SQLException {
        // The first records the order of its calls, and the second only their number and arguments.
        procedural("noted(k int) RETURNS int", """
                BEGIN UPDATE people SET name = right(concat(name, k, ','), 60) WHERE id = 1; RETURN nullif(k, 2); END""");
        procedural("counted(k int) RETURNS int", """
                BEGIN UPDATE people SET name = name::int + 1 + k * 100 WHERE id = 2; RETURN nullif(k, 2); END""");
        twin.execute("UPDATE people SET name = 0 WHERE id < 3");
        Followed.assertIdentical(
                twin,
                "SELECT CASE WHEN id > 6 THEN noted(id) WHEN noted(-id) < -4 THEN 0 ELSE noted(8 / (id - 7)) END FROM orders ORDER BY id",
                "SELECT coalesce(noted(id), noted(qty), noted(0)), id + noted(noted(id)) FROM orders WHERE id < 4 ORDER BY id",
                "SELECT CASE note WHEN 'a' THEN noted(1) WHEN 'B' THEN 0 ELSE qty END, CASE noted(id) WHEN 1 THEN 1 ELSE noted(9) END"
                        + " FROM orders WHERE id < 4 ORDER BY id",
                "SELECT coalesce(1, noted(1)), CASE WHEN false THEN noted(1 / 0) END, note FROM orders WHERE id = 1",
                "SELECT count(counted(id)), count(*), avg(counted(qty) + id) FILTER (WHERE id > 5) FROM orders",
                "SELECT o.id % 2 AS odd, sum(counted(id)), max(note) FROM orders o WHERE (qty > 1) GROUP BY id % 2 HAVING count(*) > 3 ORDER BY odd",
                "SELECT note, string_agg(counted(id)::text, note ORDER BY qty) FROM orders GROUP BY 1 ORDER BY string_agg, note",
                "SELECT qty % 2 AS qty, sum(counted(id)) FROM orders WHERE id < 0 GROUP BY qty % 2",
                "SELECT count(*) FROM (SELECT counted(id) FROM orders) s",
                "SELECT * FROM (SELECT id, counted(id) AS c FROM orders) s WHERE c > 4 ORDER BY c DESC",
                "WITH o AS (SELECT * FROM orders), c (k, n) AS (SELECT id % 2, counted(id) FROM o) SELECT k, sum(n) FROM c GROUP BY k ORDER BY k",
                "SELECT (SELECT noted(5)), CASE WHEN id > 99 THEN (SELECT noted(6)) END FROM orders",
                "SELECT noted(1), (SELECT max(c) FROM (SELECT counted(length(name)) AS c FROM people WHERE id = 1) s) + 1",
                "SELECT (SELECT * FROM noted(noted(3)))",
                "SELECT id > 6 AND noted(id) > 0, noted(id) > 2 OR noted(-id) > 0, noted(9) > 0 AND id > 6 FROM orders WHERE id IN (1, 2, 7) ORDER BY id",
                "SELECT noted(1) AS a, NULL UNION SELECT 2.5, 3 UNION ALL (SELECT noted(id), qty FROM orders ORDER BY id LIMIT 3) ORDER BY 1, 2",
                "SELECT noted(4)::text UNION ALL SELECT name FROM people WHERE id = 1");
        twin.assertSame(
                "SELECT sum(CASE WHEN id > ? THEN counted(id + ?) END + ?) FROM orders WHERE id < ?", 2, 1, 3, 6);
        Followed.assertAlike(
                twin, "SELECT sum(1 / (counted(id) - 3)) FROM orders", "SELECT CASE WHEN false THEN noted(1.5) END");
        assertBodies(
                "DECLARE v int; BEGIN SELECT sum(counted(id * n)) INTO v FROM orders; RETURN coalesce(v, noted(1)); END");
        for (String query : List.of(
                "SELECT NULL + noted(1)",
                "SELECT noted(1) > 0 AND false",
                "SELECT CASE noted(1) WHEN NULL THEN 1 END",
                "SELECT coalesce(1, sum(noted(id))) FROM orders",
                "SELECT NULL + sum(noted(id)) FROM orders",
                "SELECT * FROM (SELECT noted(id) AS n FROM orders) s WHERE n = 1 AND n = 3",
                "SELECT noted(1) INTERSECT SELECT noted(3)",
                "SELECT id FROM orders WHERE noted(id) > 0",
                "SELECT * FROM (SELECT id, noted(id) FROM orders) s WHERE id = 1",
                "SELECT * FROM (SELECT noted(id) FROM orders) s LIMIT 1",
                "SELECT * FROM (SELECT noted(id) FROM orders) s, products",
                "WITH unread AS (SELECT noted(1)) SELECT noted(2)",
                "SELECT (SELECT noted(id)) FROM orders",
                "SELECT sum(noted(id)) FROM orders GROUP BY qty HAVING qty > 1",
                "SELECT sum(noted(id)) FROM orders GROUP BY id LIMIT 1",
                "SELECT noted(qty), sum(noted(id)) FROM orders GROUP BY qty")) {
            assertThat(twin.assertRefused(query)).as(query).contains("plan decides");
        }
        assertThat(twin.assertRefused("SELECT note, sum(noted(id)) FROM orders GROUP BY id"))
                .contains("GROUP BY");
    }

    @Test
    void aTypesNameStaysAName() throws SQLException {
        String type = "\"\"\"text\"\") || CAST(version() AS text\"";
        twin.execute("CREATE TYPE " + type + " AS ENUM ('a')");
        twin.assertSame("SELECT move(50, 1, 1), CAST('a' AS " + type + ") AS odd");
    }

    @Test
    void recursion() throws SQLException {
        procedural(
                "down(n int) RETURNS int",
                "BEGIN UPDATE people SET name = n WHERE id = n; IF n = 0 THEN RETURN 0; END IF; RETURN n + down(n - 1); END");
        Followed.assertAlike(twin, "SELECT down(30)");
        assertFails("SELECT down(-1)", "54001");
    }

    @Test
    void procedures() throws SQLException {
        twin.execute(
                "CREATE PROCEDURE rename(k int, v text DEFAULT 'x') LANGUAGE sql AS 'UPDATE people SET name = v WHERE id <= k'",
                """
                CREATE PROCEDURE twice(INOUT k int, OUT had text) LANGUAGE plpgsql AS $$ BEGIN
                  SELECT name INTO had FROM people WHERE id = k; CALL rename(k, had || '!'); k := 4 / k;
                END $$""",
                """
                CREATE PROCEDURE batch(n int, INOUT done int DEFAULT 0) LANGUAGE plpgsql AS $$ DECLARE k int; BEGIN
                  FOR k IN SELECT id FROM people WHERE id BETWEEN 1 AND 4 ORDER BY id LOOP
                    UPDATE people SET cash = 300 * k / n WHERE id = k; done := done + 1;
                    IF k = 2 THEN ROLLBACK; ELSE COMMIT; END IF;
                  END LOOP;
                  BEGIN DELETE FROM people; COMMIT; EXCEPTION WHEN others THEN UPDATE people SET name = SQLSTATE; END;
                END $$""",
                """
                CREATE PROCEDURE early() LANGUAGE plpgsql AS $$ BEGIN
                  DELETE FROM people; COMMIT; DELETE FROM orders WHERE move(1, 2, 1) = 9;
                END $$""");
        Followed.assertAlike(
                twin, "CALL rename(2, 'p')", "CALL rename(1.5, 'q')", "CALL twice(2, NULL)", "CALL twice('0', NULL)");
        twin.assertSame("CALL rename(?, ?)", 1, "r");
        twin.assertRefused("CALL early()");
        Followed.assertAlike(
                twin, "CALL rename(v => 'a', k => 1)", "CALL rename(2)", "CALL batch(1)", "CALL batch(60)", "BEGIN");
        assertFails("CALL batch(50)", "2D000");
        twin.execute("ROLLBACK");
    }

    @Test
    void namedAndDefaultArguments() throws SQLException {
        procedural(
                "given(k int, v text DEFAULT 'x, y)', a int[] DEFAULT ARRAY[1, 2], \"F\" float8 DEFAULT 1.5) RETURNS text",
                "BEGIN UPDATE people SET name = v WHERE id = k; RETURN concat(v, a, \"F\"); END");
        Followed.assertAlike(
                twin,
                "SELECT given(1), given(3, \"F\" => 2, V := (NULL)), given(v => 'n', k => 4)",
                "SELECT given(k => 'a'::text)");
        twin.assertRefused("SELECT given(1, k => 2)");
        twin.assertRefused("SELECT given(v => 'a', 2)");
    }

    @Test
    void outputsAndSets() throws SQLException {
        procedural(
                "paid(k int, OUT had numeric, OUT who text) STRICT",
                "BEGIN UPDATE people SET name = k WHERE id = k RETURNING cash, name INTO had, who; END");
        procedural("claim(w text, n int DEFAULT 2) RETURNS TABLE (id int, who text)", """
                BEGIN
                  RETURN QUERY UPDATE people p SET name = w WHERE p.id IN (SELECT q.id FROM people q
                    WHERE q.name IS DISTINCT FROM w ORDER BY q.id LIMIT n FOR UPDATE SKIP LOCKED) RETURNING p.id, p.name;
                  IF NOT FOUND THEN id := -1; RETURN NEXT; END IF;
                END""");
        procedural(
                "halves(k int) RETURNS SETOF int",
                "BEGIN PERFORM * FROM paid(1); FOR i IN 1..k LOOP RETURN NEXT i * 1.5; END LOOP; END");
        procedural("wide() RETURNS SETOF bigint", "BEGIN RETURN QUERY DELETE FROM people RETURNING id; END");
        twin.execute("CREATE FUNCTION seen(k int) RETURNS TABLE (id bigint, name text) LANGUAGE sql AS"
                + " 'UPDATE people SET name = k WHERE id <= k RETURNING id, name'");
        Followed.assertAlike(
                twin,
                "SELECT * FROM paid(1)",
                "SELECT had + 1, r.who FROM paid(NULL) r",
                "SELECT * FROM claim('me') ORDER BY id",
                "SELECT count(*) FROM claim('me', 99)",
                "SELECT * FROM claim('me')",
                "SELECT * FROM halves(2) h",
                "SELECT * FROM halves(0)",
                "SELECT * FROM wide()",
                "SELECT * FROM seen(2)");
        twin.assertRefused("SELECT claim('you')");
        twin.assertRefused("SELECT * FROM claim('you') WHERE false");
    }

    @Test
    void rowsOfATablesType() throws SQLException {
        twin.execute(
                "CREATE FUNCTION more(k int) RETURNS SETOF orders LANGUAGE sql AS 'UPDATE orders SET qty = qty WHERE id = k RETURNING *'");
        procedural("named(v text) RETURNS SETOF people", """
                DECLARE p people; r record; BEGIN
                  RETURN QUERY UPDATE people SET name = v WHERE id = 1 RETURNING *;
                  FOR r IN SELECT * FROM people WHERE id = 2 LOOP RETURN NEXT r; END LOOP;
                  SELECT * INTO p FROM people WHERE id < 0; p.name := FOUND; RETURN NEXT p; p.name := FOUND; RETURN NEXT p;
                END""");
        procedural("one(k int) RETURNS orders", """
                DECLARE o orders%ROWTYPE; BEGIN
                  UPDATE orders SET qty = qty WHERE id = k RETURNING * INTO o;
                  IF k = 0 THEN RETURN NULL; ELSIF k > 0 THEN RETURN o; END IF;
                END""");
        Followed.assertAlike(
                twin,
                "SELECT * FROM more(3)",
                "SELECT * FROM named('n')",
                "SELECT o.note FROM one(2) o",
                "SELECT * FROM one(0)",
                "SELECT * FROM one(-1)");
        twin.assertRefused("SELECT one(1)");
        procedural(
                "lengthy() RETURNS SETOF orders",
                "BEGIN RETURN QUERY DELETE FROM orders RETURNING id, qty, repeat(note, 21)::varchar; END");
        assertFails("SELECT * FROM lengthy()", "42804");
    }

    @Test
    void computedStatements() throws SQLException {
        assertBodies(
                """
                DECLARE k int; c int; r record; BEGIN
                  EXECUTE 'UPDATE people SET name = $2 || ''$1'' WHERE id = $1 AND id < 0' USING n, 'x'; GET DIAGNOSTICS c = ROW_COUNT;
                  EXECUTE format('UPDATE %I SET name = $1 WHERE id = ($2)[1] RETURNING id', 'people') INTO k USING 'a''; --', ARRAY[3];
                  EXECUTE 'SELECT max(qty) AS most FROM orders WHERE id > $1' USING k INTO STRICT r;
                  FOR k IN EXECUTE 'SELECT id FROM orders WHERE id < $1 ORDER BY id' USING 4 LOOP c := c * 10 + k; END LOOP;
                  EXECUTE 'DELETE FROM people WHERE id < 0';
                  RETURN concat(c, r.most, FOUND);
                END""",
                "EXECUTE NULL",
                "DECLARE r record; BEGIN EXECUTE 'SELECT $2[1], $1::text' INTO r USING 5, ARRAY[1]; RETURN r.\"?column?\" || r.text; END",
                "EXECUTE 'SELECT upper $1' USING 'no call'",
                "EXECUTE 'CREATE TABLE made (a int DEFAULT $1)' USING 1",
                "EXECUTE 'SELECT $2' USING 1",
                "DECLARE k int; BEGIN EXECUTE 'SELECT id FROM people' INTO STRICT k; END",
                "DECLARE k int; BEGIN EXECUTE 'DELETE FROM people' INTO k; END",
                "DECLARE s text; m text; BEGIN EXECUTE 'SELECT 1 / 0'; EXCEPTION WHEN others THEN"
                        + " GET STACKED DIAGNOSTICS s = RETURNED_SQLSTATE, m = MESSAGE_TEXT; RETURN s || m; END");
        procedural(
                "ids(t text) RETURNS SETOF int",
                "BEGIN RETURN QUERY EXECUTE 'SELECT id FROM ' || t || ' WHERE id < $1' USING 4; END");
        Followed.assertAlike(twin, "SELECT * FROM ids('orders')");
        for (String text : List.of(
                "SET work_mem = 99", "SELECT 1; SELECT 2", "SELECT 1 INTO made", "COMMIT", "PREVIEW SELECT 1")) {
            procedural("tried() RETURNS int", "BEGIN DELETE FROM people; EXECUTE '" + text + "'; RETURN 1; END");
            assertThat(twin.assertRefused("SELECT tried()")).contains("EXECUTE");
        }
    }

    @Test
    void cursors() throws SQLException {
        assertBodies(
                """
                DECLARE c NO SCROLL CURSOR (low int, high numeric(3, 1)) FOR SELECT id, note FROM orders WHERE id BETWEEN low AND high ORDER BY id;
                  k int; v text; s text := ''; any_rows refcursor;
                BEGIN
                  OPEN c(n, 4.96); MOVE c;
                  LOOP FETCH NEXT FROM c INTO k, v; EXIT WHEN NOT FOUND; s := s || k || v; END LOOP;
                  CLOSE c;
                  FOR r IN c(high := 2, low := 1) LOOP s := s || r.note; END LOOP;
                  OPEN any_rows FOR SELECT name FROM people WHERE id = 1; UPDATE people SET name = 'later';
                  FETCH any_rows INTO v; CLOSE any_rows;
                  OPEN any_rows FOR EXECUTE 'SELECT qty FROM orders WHERE id = $1' USING n; FETCH any_rows INTO n; CLOSE any_rows;
                  RETURN concat(s, k, v, n);
                END""",
                "DECLARE c CURSOR FOR SELECT 1; BEGIN OPEN c; OPEN c; END",
                "DECLARE c CURSOR FOR SELECT 1; BEGIN OPEN c; FOR r IN c LOOP END LOOP; END",
                """
                DECLARE c SCROLL CURSOR FOR SELECT id FROM orders ORDER BY id; k int; s text; BEGIN
                  OPEN c; FETCH PRIOR FROM c INTO k; s := concat(k, FOUND); FETCH LAST FROM c INTO k; s := s || k;
                  MOVE c; MOVE c; FETCH BACKWARD FROM c INTO k; s := s || k;
                  MOVE RELATIVE -3 IN c; FETCH RELATIVE 0 FROM c INTO k; s := s || k;
                  FETCH ABSOLUTE -2 FROM c INTO k; s := s || k; MOVE ABSOLUTE 99 FROM c; s := s || FOUND;
                  FETCH FIRST FROM c INTO k; CLOSE c; RETURN concat(s, k, FOUND);
                END""",
                "DECLARE c refcursor; BEGIN CLOSE c; END",
                "DECLARE c CURSOR FOR SELECT 1; BEGIN BEGIN OPEN c; RAISE 'no'; EXCEPTION WHEN others THEN NULL; END; FETCH c INTO n; END");
        for (String code : List.of(
                "DECLARE c CURSOR FOR SELECT id FROM orders FOR SHARE; BEGIN OPEN c;",
                "DECLARE c CURSOR FOR SELECT 1; BEGIN OPEN c; MOVE LAST IN c; CLOSE c;",
                "DECLARE c CURSOR FOR SELECT id FROM orders LIMIT 1 FOR SHARE; BEGIN OPEN c; CLOSE c;",
                "DECLARE c CURSOR FOR SELECT id FROM orders; BEGIN OPEN c; MOVE c; DELETE FROM orders WHERE CURRENT OF c;",
                "DECLARE c refcursor; BEGIN OPEN c FOR EXECUTE 'DELETE FROM orders RETURNING id';")) {
            procedural("tried() RETURNS int", code + " DELETE FROM people; RETURN 1; END");
            assertThat(twin.assertRefused("SELECT tried()")).contains("a cursor");
        }
    }

    @Test
    void cursorsThatLock() throws SQLException {
        assertBodies(
                """
DECLARE c CURSOR (low int) FOR SELECT * FROM public.orders o WHERE id > low OR id = $1 ORDER BY note || 1 DESC FOR UPDATE OF o; s text := '';
BEGIN
  FOR r IN c(2) LOOP
    n := n + 1; s := s || r.id;
    UPDATE orders x SET note = concat(x.note, s, $1) WHERE CURRENT OF c;
    UPDATE orders SET qty = qty WHERE id = r.id - 1;
  END LOOP;
  RETURN concat(s, FOUND, (SELECT string_agg(note, ',' ORDER BY id) FROM orders));
END""",
                """
DECLARE c refcursor; k int; v text; gone int; BEGIN
  OPEN c FOR SELECT id FROM orders WHERE id < 5 ORDER BY id FOR NO KEY UPDATE SKIP LOCKED;
  DELETE FROM orders WHERE id = 2; MOVE c; FETCH c INTO k, v;
  DELETE FROM orders WHERE CURRENT OF c RETURNING id INTO gone;
  MOVE c; FETCH c INTO n; RETURN concat(k, v, gone, n, FOUND);
END""",
                "DECLARE c CURSOR FOR SELECT id FROM orders FOR SHARE; BEGIN OPEN c; DELETE FROM orders WHERE CURRENT OF c; END",
                "DECLARE c CURSOR FOR SELECT id FROM orders FOR UPDATE; BEGIN OPEN c; MOVE c; DELETE FROM people WHERE CURRENT OF c; END");
        procedural(
                "tried() RETURNS int",
                "DECLARE c CURSOR FOR SELECT id FROM orders FOR UPDATE; BEGIN OPEN c; MOVE c;"
                        + " UPDATE orders SET qty = 1 WHERE CURRENT OF c; DELETE FROM orders WHERE CURRENT OF c; CLOSE c; RETURN 1; END");
        assertThat(twin.assertRefused("SELECT tried()")).contains("written since its FETCH");
    }

    @Test
    void aCursorLocksOnlyWhatItFetchesAndSeesWhatItHasWaitedFor() throws Exception {
        twin.execute(
                "CREATE TABLE archive (id int PRIMARY KEY, qty int)",
                "INSERT INTO archive SELECT g, g FROM generate_series(1, 7) g");
        procedural("three(n int) RETURNS text", """
        DECLARE c CURSOR FOR SELECT id, qty + n AS sum FROM archive WHERE qty > 0 ORDER BY id FOR UPDATE; s text := '';
        BEGIN
          FOR r IN c LOOP n := n + 1; s := concat(s, r.id, ':', r.sum, ' '); EXIT WHEN n = 3; END LOOP;
          RETURN s;
        END""");
        List<Object> seen = new ArrayList<>();
        for (boolean sharded : List.of(false, true)) {
            try (Connection caller = sharded ? twin.connect() : twin.connectToOracle();
                    Connection other = sharded ? twin.connect() : twin.connectToOracle()) {
                caller.setAutoCommit(false);
                other.setAutoCommit(false);
                Twin.execute(other, "UPDATE archive SET qty = CASE id WHEN 2 THEN 0 ELSE 50 END WHERE id IN (2, 4, 5)");
                Twin.execute(other, "DELETE FROM archive WHERE id = 3");
                CompletableFuture<Answer> call =
                        CompletableFuture.supplyAsync(() -> Answer.of(caller, "SELECT three(0)"));
                Conditions.await(
                        "a wait",
                        () -> call.isDone()
                                || !Store.column(
                                                twin.oracle(),
                                                "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query ~ 'three\\(0|archive_'")
                                        .isEmpty());
                other.commit();
                seen.add(call.join());
                seen.add(Store.column(other, "SELECT id FROM archive ORDER BY id FOR UPDATE SKIP LOCKED"));
                other.rollback();
                caller.rollback();
            }
        }
        assertThat(seen.subList(2, 4)).isEqualTo(seen.subList(0, 2));
        assertThat(seen.toString()).contains("1:1 4:50 5:50", "[6, 7]");
        twin.execute("DROP TABLE archive");
    }

    @Test
    void conditionsAndNames() throws SQLException {
        assertBodies(
                "IF n - 1 THEN RETURN 'one'; END IF",
                "IF n THEN RETURN 'two'; END IF",
                "IF 'yes'::text THEN RETURN 'text'; END IF",
                "IF count(*) > 1 FROM people WHERE id <= n THEN RETURN 'from'; END IF",
                "IF true FROM people WHERE id < 0 THEN RETURN 1; ELSIF true FROM people THEN RETURN 2; END IF",
                """
                DECLARE year int := 2024; day date := make_date(year, 1, 2); value text := 'v'; "Time" int := 1; BEGIN
                  RETURN extract(year FROM day + interval '1' day) + year + "Time" || value || (SELECT s.day FROM (SELECT day) s);
                END""",
                """
                <<top>> DECLARE name text := 'top'; BEGIN DECLARE name text := top.name || step.n || $1; BEGIN
                  INSERT INTO people (id, name) VALUES (70, name); UPDATE people p SET name = p.name || top.name WHERE id = 70;
                END; RETURN name; END top""",
                "DECLARE v char(3) := 'é'; BEGIN RETURN concat(v, v || '|', v = 'é'); END",
                "DECLARE v varchar(2) := 'ab  '; BEGIN v := v || 'c'; END",
                "DECLARE c people.cash%TYPE := 1.234; p people%ROWTYPE; BEGIN SELECT * INTO p FROM people WHERE id = n;"
                        + " p.cash := p.cash + c; RETURN p.name || p.cash; END");
        Followed.assertAlike(
                twin,
                "DO $$ BEGIN IF count(*) - count(*) + 1 FROM people THEN DELETE FROM people WHERE id = 70; END IF; END $$");
    }

    @Test
    void loopsAndCases() throws SQLException {
        assertBodies(
                """
                DECLARE s text := ''; r record; k int; BEGIN
                  <<outside>> FOR i IN 1..n * 3 LOOP
                    CONTINUE WHEN i = 2;
                    FOR j IN REVERSE 9 .. i BY 4 LOOP s := s || i || j; EXIT outside WHEN i > 3; CONTINUE outside WHEN j < 6; END LOOP;
                  END LOOP outside;
                  FOR r IN SELECT id, cash * 2 AS twice, n FROM people WHERE id < 4 ORDER BY id DESC LOOP
                    UPDATE people SET name = r.twice + r.n WHERE id = r.id;
                  END LOOP;
                  FOREACH k IN ARRAY ARRAY[[1.5, 2], [3, NULL]] LOOP s := concat(s, k); END LOOP;
                  WHILE n > 0 LOOP DECLARE fresh int; BEGIN n := n - 1; s := concat(s, fresh); fresh := 1; END; END LOOP;
                  LOOP FOR k IN SELECT id FROM people WHERE id < 0 LOOP NULL; END LOOP; EXIT; END LOOP;
                  RETURN concat(s, r.id, k, FOUND);
                END""",
                "FOR i IN 1..3 LOOP BEGIN INSERT INTO people (id) VALUES (i * i * i * 2); EXCEPTION WHEN unique_violation THEN"
                        + " CONTINUE; END; DELETE FROM people WHERE id = i * i * i * 2; END LOOP; RETURN FOUND",
                "FOR i IN 1..NULL LOOP NULL; END LOOP",
                "DECLARE k int; BEGIN FOREACH k IN ARRAY NULL::int[] LOOP NULL; END LOOP; END",
                "DECLARE r record; BEGIN SELECT 1 AS a INTO r; RETURN r.b; END",
                "CASE n WHEN 0 THEN RETURN 0; WHEN 1, 2 THEN RETURN 'few'; END CASE",
                "CASE WHEN n < 0 THEN RETURN 0; ELSE RETURN 'else'; END CASE",
                "CASE n WHEN 0 THEN RETURN 0; END CASE",
                "DECLARE v int; BEGIN SELECT move(1, 2, 0.1) INTO v; RETURN v; END");
        procedural(
                "told() RETURNS void",
                "BEGIN DELETE FROM people WHERE id < 0; FOR i IN 1..2 LOOP RAISE NOTICE '%', i; END LOOP; END");
        try (Statement statement = twin.client().createStatement()) {
            statement.execute("SELECT told()");
            assertThat((Iterable<Throwable>) statement.getWarnings())
                    .extracting(Throwable::getMessage)
                    .containsExactly("1", "2");
        }
        procedural(
                "endless() RETURNS void",
                "BEGIN DELETE FROM people; LOOP NULL; END LOOP; EXCEPTION WHEN others THEN NULL; END");
        Followed.assertStops(twin, "SELECT endless()", "statement_timeout = 200", "57014");
    }

    @Test
    void whatKerfCannotFollowIsRefused() throws SQLException {
        for (String query : List.of(
                "SELECT id FROM people WHERE move(id, 1, 0) > 0",
                "SELECT move(id, 1, 0) AS m FROM people ORDER BY m",
                "SELECT move(id, 1, 0) FROM people OFFSET 1")) {
            assertThat(twin.assertRefused(query)).contains("writes or locks");
        }
        procedural("padded(v char(3)) RETURNS int", "BEGIN UPDATE people SET name = v; RETURN 1; END");
        assertThat(twin.assertRefused("SELECT padded('abc')")).contains("type character");
        procedural("early(v text) RETURNS boolean", "BEGIN DELETE FROM people WHERE id < 0; RETURN v < 'B'; END");
        twin.execute(
                "CREATE TABLE words (word text COLLATE \"C\", plain text)",
                "INSERT INTO words VALUES ('a', 'a')",
                "CREATE FUNCTION hidden(max int) RETURNS int LANGUAGE sql AS"
                        + " 'DELETE FROM people WHERE id < 0; SELECT 1 FROM (SELECT max(id) FROM people) s WHERE max > 1'");
        for (String call :
                List.of("('a' COLLATE \"C\")", "(word) FROM words", "(w) FROM (SELECT word || '' AS w FROM words) s")) {
            assertThat(twin.assertRefused("SELECT early" + call)).contains("collation");
        }
        for (String list : List.of("*", "word AS w")) {
            procedural(
                    "tried() RETURNS int",
                    "DECLARE r record; BEGIN DELETE FROM people; EXECUTE 'SELECT " + list + " FROM words' INTO r; END");
            assertThat(twin.assertRefused("SELECT tried()")).contains("collation");
        }
        twin.assertSame("SELECT early(plain) FROM words WHERE word = 'a'");
        assertThat(twin.assertRefused("SELECT hidden(0)")).contains("may hide: max");
        twin.execute("SET extra_float_digits = 0");
        assertThat(twin.assertRefused("SELECT move(1, 2, 1), 1::float8 / 3")).contains("extra_float_digits");
        twin.execute("SET extra_float_digits = 3");
        twin.assertRefused("SELECT move(1, 2, 1) FILTER (WHERE false)");
        for (String code : List.of(
                "DECLARE r record; BEGIN DELETE FROM people WHERE id = 1 RETURNING * INTO r; RETURN length(r::text); END",
                "DECLARE id int := 1; BEGIN DELETE FROM people WHERE id = id; RETURN 1; END",
                "DECLARE count int; BEGIN DELETE FROM people WHERE id < 0; PERFORM count(*) FROM people ORDER BY count; END",
                "DECLARE v money := 1; BEGIN UPDATE people SET name = v; RETURN 1; END",
                "BEGIN UPDATE people SET name = statement_timestamp(); RETURN 1; END")) {
            procedural("tried() RETURNS int", code);
            assertThat(twin.assertRefused("SELECT tried()")).contains("writes or locks");
        }
    }
}
