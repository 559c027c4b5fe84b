package io.kerf.it.proxy.postgres;

import static io.kerf.it.proxy.postgres.Talks.assertSame;
import static io.kerf.it.proxy.postgres.Talks.assertSameForAnyUser;
import static io.kerf.it.proxy.postgres.Talks.binary;
import static io.kerf.it.proxy.postgres.Talks.heard;
import static io.kerf.it.proxy.postgres.Talks.pipeline;
import static io.kerf.it.proxy.postgres.Talks.query;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The proxy keeps cursors in a server's place, and that shows to no client. */
class PostgresCursorsTest {
    @Test
    void cursorsAndExecute() throws Exception {
        assertSame((c, heard) -> {
            query(
                    c,
                    heard,
                    "INSERT INTO note (id) VALUES (1), (2), (3)",
                    "DECLARE c CURSOR WITH HOLD FOR WITH d AS (DELETE FROM note RETURNING id) SELECT * FROM d",
                    "DECLARE c CURSOR WITH HOLD FOR SELECT 1 INTO made",
                    "SELECT to_regclass('made') IS NULL, count(*) FROM note",
                    "DECLARE \"\" CURSOR WITH HOLD FOR SELECT 1",
                    "BEGIN; DECLARE c CURSOR FOR SELECT 1; SAVEPOINT s; CLOSE c; DECLARE c CURSOR FOR SELECT 2",
                    "ROLLBACK TO s; FETCH c",
                    "ROLLBACK",
                    "PREPARE f (float8) AS SELECT $1 = 0.1::float8 + 0.2; SET extra_float_digits = 0",
                    "EXECUTE f (0.1::float8 + 0.2)",
                    "EXECUTE f (generate_series(1, 2))",
                    "EXECUTE f ((VALUES (1)))",
                    "DECLARE c SCROLL CURSOR WITH HOLD FOR SELECT id, 'into' FROM note ORDER BY id");
            heard.add(c.execute("c", 1).query("FETCH c").until('Z'));
            heard.add(c.execute("c", 0).execute("c", 0).sync());
            query(
                    c,
                    heard,
                    "FETCH FIRST c",
                    "DECLARE wide SCROLL CURSOR WITH HOLD FOR SELECT repeat(id::text, 70000) FROM note ORDER BY id");
            for (String way : List.of("NEXT", "RELATIVE 0", "ALL", "PRIOR")) {
                heard.add(List.of(
                        way + c.query("FETCH " + way + " wide").until('Z').hashCode()));
            }
        });
    }

    @Test
    void aWriteFindsTheRowOfACursor() throws Exception {
        assertSameForAnyUser((c, heard) -> {
            query(
                    c,
                    heard,
                    "BEGIN; INSERT INTO note (id, body) SELECT g, 'b' || g FROM generate_series(1, 9) g",
                    "DECLARE c CURSOR FOR SELECT body FROM note x ORDER BY id FOR UPDATE",
                    "FETCH 2 c",
                    "UPDATE note SET n = 2 WHERE CURRENT OF c",
                    "update public.note a set n = n + v.id from (values (4)) v (id) Where Current Of c returning a.*",
                    "MOVE c; DELETE FROM note WHERE CURRENT OF c; DELETE FROM note WHERE CURRENT OF c",
                    "FETCH RELATIVE 2 c; UPDATE note SET id = 22 WHERE CURRENT OF c; FETCH c");
            String raise = "UPDATE note SET n = n + $1 WHERE CURRENT OF c";
            heard.add(c.parse("p", raise + " RETURNING n").send('D', 'S', "p").sync());
            heard.add(pipeline(c, raise).sync());
            heard.add(c.run("DECLARE w CURSOR FOR SELECT weight FROM far WHERE id > $1 FOR SHARE", "1")
                    .sync());
            query(
                    c,
                    heard,
                    "FETCH w; DELETE FROM far WHERE CURRENT OF w RETURNING id",
                    "DECLARE s SCROLL CURSOR FOR SELECT name, * FROM colour",
                    "FETCH LAST s; FETCH PRIOR s; UPDATE colour SET name = 'pink' WHERE CURRENT OF s; FETCH s",
                    "SELECT * FROM note ORDER BY id; SELECT * FROM colour ORDER BY id");
        });
        assertSame((c, heard) -> {
            for (String steps : List.of("CLOSE c", "", "MOVE ALL c", "MOVE 9 c")) {
                query(c, heard, "BEGIN; DECLARE c CURSOR FOR SELECT * FROM item FOR UPDATE; " + steps);
                query(c, heard, "DELETE FROM item WHERE CURRENT OF c", "ROLLBACK");
            }
            query(
                    c,
                    heard,
                    "DECLARE h CURSOR WITH HOLD FOR SELECT * FROM near",
                    "MOVE h",
                    "DELETE FROM near WHERE CURRENT OF h",
                    "BEGIN; DECLARE c CURSOR FOR SELECT * FROM item; MOVE c",
                    "DELETE FROM note WHERE CURRENT OF c");
        });
    }

    @Test
    void aCursorKnowsItsRowAfterItsOwnWrites() throws Exception {
        String raise = "UPDATE note SET n = n + 1 WHERE CURRENT OF c RETURNING id, n";
        String delete = "DELETE FROM note WHERE CURRENT OF c RETURNING id";
        assertSameForAnyUser((c, heard) -> {
            query(c, heard, "INSERT INTO note (id) VALUES (1), (2), (3)", "BEGIN");
            for (String cursor : List.of("ROW(n) FROM note ORDER BY id FOR UPDATE", "n FROM note WHERE id > 2")) {
                query(c, heard, "DECLARE c CURSOR FOR SELECT " + cursor, "FETCH c", raise, raise, "SAVEPOINT s");
                query(c, heard, delete, raise, "ROLLBACK TO s", raise, delete);
                query(c, heard, "FETCH c; CLOSE c; SELECT * FROM note ORDER BY id");
            }
        });
    }

    @Test
    void aRowThatMayBeAnotherIsRefused() throws Exception {
        String again = "DELETE FROM note WHERE id = 1; INSERT INTO note (id) VALUES (1)";
        try (RawClient c = RawClient.loggedIn(Pair.shared().kerf());
                RawClient other = RawClient.loggedIn(Pair.shared().kerf())) {
            for (String steps : List.of(
                    "SELECT lower(body) FROM note; MOVE c",
                    "SELECT * FROM note JOIN colour USING (id) FOR UPDATE; MOVE c",
                    "SELECT * FROM note FOR UPDATE; MOVE c; UPDATE note SET id = id + 12",
                    "SELECT * FROM note FOR UPDATE; MOVE c; " + again,
                    "SELECT * FROM note; MOVE c; " + again,
                    "SELECT * FROM note; " + again + "; MOVE c",
                    "SELECT * FROM note FOR UPDATE; MOVE c; UPDATE note SET n = 1 WHERE CURRENT OF c; " + again,
                    "SELECT * FROM note FOR UPDATE; MOVE c; UPDATE note SET id = 5 WHERE CURRENT OF c;"
                            + " INSERT INTO note (id) VALUES (1)",
                    "SELECT * FROM note FOR UPDATE; MOVE c; SAVEPOINT s; DELETE FROM note WHERE CURRENT OF c;"
                            + " ROLLBACK TO s; UPDATE note SET id = 5")) {
                assertThat(c.query("BEGIN; INSERT INTO note (id) VALUES (1); DECLARE c CURSOR FOR " + steps)
                                .until('Z'))
                        .as(steps)
                        .endsWith("Z T");
                assertRefused(c, steps);
            }
            other.query("INSERT INTO note (id) VALUES (1)").until('Z');
            c.query("BEGIN; DECLARE c CURSOR FOR SELECT * FROM note; MOVE c").until('Z');
            other.query(again).until('Z');
            assertRefused(c, "another client");
            assertThat(c.query("DELETE FROM note").until('Z')).contains("C DELETE 1");
        }
    }

    @Test
    void aLockingCursorSkipsWhatItsTransactionHasChanged() throws Exception {
        String rows = "BEGIN; INSERT INTO note (id) SELECT generate_series(1, 9)";
        String change =
                "UPDATE note SET n = n WHERE id = 2; DELETE FROM note WHERE id = 3; UPDATE note SET id = 14 WHERE id = 4; SAVEPOINT s; DELETE FROM note WHERE id = 5; ROLLBACK TO s";
        assertSameForAnyUser((c, heard) -> {
            for (String sql : List.of(
                    "SELECT * FROM note ORDER BY id FOR UPDATE",
                    "SELECT n FROM note WHERE id = 2 FOR SHARE",
                    "SELECT x.id, c.name FROM note x JOIN colour c ON c.id = x.id % 2 + 1 ORDER BY 1 FOR UPDATE OF x",
                    "SELECT x.id FROM colour, note x WHERE colour.id = 1 ORDER BY 1 FOR NO KEY UPDATE")) {
                query(c, heard, rows, "DECLARE c CURSOR FOR " + sql, change, "FETCH 2 c");
                query(c, heard, "DELETE FROM note WHERE id = 7", "MOVE c", "FETCH ALL c", "ROLLBACK", rows);
                heard.add(c.parse("", sql).bind("p", "", true).execute("p", 1).sync());
                query(c, heard, change);
                heard.add(c.execute("p", 2).execute("p", 0).sync());
                query(c, heard, "ROLLBACK");
            }
            query(c, heard, rows, "DECLARE c CURSOR FOR SELECT * FROM (SELECT id FROM note WHERE id = 1) x FOR UPDATE");
            query(c, heard, "UPDATE far SET m = m; INSERT INTO note (id) VALUES (13)", "FETCH c", change, "FETCH c");
        });
        try (RawClient c = RawClient.loggedIn(Pair.shared().kerf())) {
            for (String sql :
                    List.of("* FROM note ORDER BY id LIMIT 3", "* FROM (SELECT id FROM note WHERE id = 2) x")) {
                assertThat(c.query(rows + "; DECLARE c CURSOR FOR SELECT " + sql + " FOR UPDATE; " + change)
                                .until('Z'))
                        .endsWith("Z T");
                assertThat(c.query("MOVE ALL c").until('Z')).containsExactly("E ERROR 0A000", "Z E");
                c.query("ROLLBACK").until('Z');
            }
        }
    }

    @Test
    void aQueuesWorkerChangesTheRowsThatItHasFetched() throws Exception {
        assertSameForAnyUser((c, heard) -> {
            for (String sql : List.of(
                    "SELECT id FROM note ORDER BY id LIMIT 3 FOR UPDATE SKIP LOCKED",
                    "SELECT id FROM note ORDER BY id FOR UPDATE SKIP LOCKED LIMIT 50",
                    "WITH w AS (SELECT 7 AS n) SELECT id FROM note JOIN w USING (n) ORDER BY id FOR UPDATE",
                    "SELECT id FROM note JOIN (SELECT 7 AS n) w USING (n) ORDER BY id FOR UPDATE OF note")) {
                query(c, heard, "BEGIN; INSERT INTO note (id) SELECT generate_series(1, 9)");
                heard.add(c.parse("", sql).bind("p", "", false).execute("p", 2).sync());
                query(c, heard, "UPDATE note SET body = 'done' WHERE id IN (1, 2, 5)");
                heard.add(c.execute("p", 0).sync());
                query(c, heard, "ROLLBACK");
            }
            // The first rows of two shards have the same version.
            query(c, heard, "CREATE TABLE visit (id int, body text)", "BEGIN");
            query(c, heard, "INSERT INTO visit SELECT g % 7 FROM generate_series(1, 9) g");
            query(c, heard, "DECLARE c CURSOR FOR SELECT id FROM visit ORDER BY id FOR UPDATE; FETCH c");
            query(c, heard, "UPDATE visit SET body = body WHERE id IN (0, 3); DELETE FROM visit WHERE id = 6");
            query(c, heard, "FETCH ALL c", "ROLLBACK", "DROP TABLE visit");
            // The server takes the IST that it prints for Israel's.
            query(
                    c,
                    heard,
                    "BEGIN; SET LOCAL TIME ZONE 'Asia/Kolkata'; SET LOCAL DateStyle = SQL",
                    "CREATE TEMP TABLE due (at timestamptz NOT NULL UNIQUE, n int)",
                    "INSERT INTO due VALUES ('2024-01-02', 1), ('2024-01-03', 2), ('2024-01-04', 3)",
                    "DECLARE c CURSOR FOR SELECT n FROM due ORDER BY n FOR UPDATE; FETCH c",
                    "DELETE FROM due WHERE CURRENT OF c; DELETE FROM due WHERE n = 2; FETCH ALL c");
        });
    }

    @Test
    void anErrorInTheFirstRowWaitsForTheFetch() throws Exception {
        assertSame((c, heard) -> {
            for (String sql : List.of(
                    "1 / (id - 1) FROM item ORDER BY id", "id, label::int FROM near", "1 / 0", "id + 'a' FROM item")) {
                query(c, heard, "BEGIN; INSERT INTO note (id) VALUES (1)", "DECLARE c CURSOR FOR SELECT " + sql);
                query(c, heard, "SELECT count(*) FROM note", "MOVE c", "ROLLBACK");
            }
        });
    }

    @Test
    void aCursorMeetsNoErrorBeyondTheRowsThatAreAskedFor() throws Exception {
        assertSame((c, heard) -> {
            for (String sql : List.of(
                    "SELECT 10 / (700 - g) FROM generate_series(1, 900) g",
                    "SELECT 10 / (700 - g) FROM generate_series(1, 900) g, far WHERE id = 1 LIMIT 800",
                    "SELECT 10 / (700 - g) FROM generate_series(1, 900) g, item WHERE id = 3")) {
                query(c, heard, "BEGIN; DECLARE c CURSOR FOR " + sql, "FETCH 2 c", "MOVE 690 c", "SELECT * FROM near");
                query(c, heard, "FETCH RELATIVE 3 c", "FETCH 4 c");
                heard.add(c.parse("", sql)
                        .bind("p", "", false)
                        .execute("p", 9)
                        .execute("p", 690)
                        .sync());
                query(c, heard, "CLOSE c", "COMMIT", "BEGIN; DECLARE c CURSOR FOR " + sql, "MOVE 700 c", "ROLLBACK");
            }
        });
    }

    @Test
    void recordsAndRoundedFloatsAreFetchedInEitherFormat() throws Exception {
        assertSameForAnyUser((c, heard) -> {
            for (String rest : List.of(
                    "ROW(id, upper(name), $1::int), * FROM item WHERE id > $1 ORDER BY id",
                    "*, ROW(id + $1) FROM item ORDER BY id FOR UPDATE",
                    "ROW(id, (SELECT max(id) FROM colour), random() < 2) FROM item ORDER BY id * $1 DESC",
                    "ROW(1, 'a'), i.id, a.*, b.* FROM item i, (VALUES (1)) a, (VALUES (2)) b ORDER BY i.id * $1",
                    "c.name, array_agg(ROW(i.id) ORDER BY i.id) FROM item i JOIN colour c USING (m) WHERE i.id >= $1 GROUP BY 1 ORDER BY 1",
                    "*, sqrt(weight + $1) FROM far ORDER BY id")) {
                String sql = "SELECT " + rest;
                query(c, heard, "BEGIN; SET LOCAL extra_float_digits = " + (sql.contains("far") ? -2 : 1));
                heard.add(c.run("DECLARE c CURSOR FOR " + sql, "1").sync());
                query(c, heard, "FETCH c");
                heard.add(Talks.binary(c, "FETCH ALL c"));
                query(c, heard, "RESET extra_float_digits");
                heard.add(
                        c.parse("", sql).bind("", "", true, "1").execute("", 0).sync());
                query(c, heard, "ROLLBACK");
            }
        });
    }

    private static void assertRefused(RawClient c, String after) throws IOException {
        assertThat(c.query("DELETE FROM note WHERE CURRENT OF c").until('Z'))
                .as(after)
                .containsExactly("E ERROR 0A000", "Z E");
        c.query("ROLLBACK").until('Z');
    }

    @Test
    void aRoundedKeyIsRefused() throws Exception {
        try (RawClient c = RawClient.loggedIn(Pair.shared().kerf())) {
            c.query(
                            "BEGIN; CREATE TEMP TABLE f (k float8 PRIMARY KEY); INSERT INTO f VALUES (0.3), (0.1::float8 + 0.2)")
                    .until('Z');
            assertThat(c.query("SET LOCAL extra_float_digits = 0; DECLARE c CURSOR FOR SELECT * FROM f ORDER BY k"
                                    + " FOR UPDATE; MOVE 2 c; DELETE FROM f WHERE CURRENT OF c")
                            .until('Z'))
                    .endsWith("C MOVE 2", "E ERROR 0A000", "Z E");
        }
    }

    @Test
    void theKeyOfACursorChangesNoQuery() throws Exception {
        assertSame((c, heard) -> {
            query(c, heard, "CREATE VIEW named AS SELECT name FROM item", "BEGIN");
            for (String sql : List.of(
                    "* FROM named ORDER BY 1",
                    "id, rank() OVER (ORDER BY name) FROM item ORDER BY 1",
                    "count(*) FROM item",
                    "id, 1 + 1 FROM item ORDER BY m, 1 LIMIT 3 OFFSET 1",
                    "relname FROM pg_class WHERE relname = 'item'",
                    "id FROM item ORDER BY 2")) {
                query(c, heard, "DECLARE c CURSOR FOR SELECT " + sql + "; FETCH ALL c; CLOSE c");
            }
            query(c, heard, "ROLLBACK", "DROP VIEW named");
        });
    }

    @Test
    void binaryRecordsAreSortedAndFetched() throws Exception {
        assertSameForAnyUser((c, heard) -> {
            heard.add(binary(c, "SELECT DISTINCT ROW(id % 2, name) FROM item ORDER BY 1 DESC"));
            heard.add(binary(
                    c, "SELECT ROW(id, name) r FROM item UNION SELECT ROW(id, name) FROM colour ORDER BY r LIMIT 4"));
            heard.add(binary(c, "SELECT ROW(1, 'a'), i.*, c.* FROM item i, colour c ORDER BY -i.id, c.id + 0 LIMIT 7"));
            query(c, heard, "BEGIN; DECLARE f CURSOR FOR SELECT (id, name) FROM item ORDER BY id");
            query(c, heard, "DECLARE g BINARY CURSOR FOR SELECT ROW(lower(name)) FROM item ORDER BY price, id");
            query(c, heard, "DECLARE d BINARY CURSOR FOR SELECT ROW(id, 'x'), id FROM item ORDER BY price, id");
            heard.add(binary(c, "DECLARE e SCROLL CURSOR FOR SELECT ROW(lower(name)), id FROM item ORDER BY id DESC"));
            for (String fetch : List.of("FETCH d", "FETCH 2 e", "FETCH f", "FETCH g")) {
                query(c, heard, fetch);
                heard.add(binary(c, fetch));
                heard.add(c.run(fetch).sync());
            }
            query(c, heard, "SET LOCAL extra_float_digits = 0");
            heard.add(binary(c, "SELECT sqrt(id), lower(name) FROM item ORDER BY id"));
            query(c, heard, "DECLARE h CURSOR FOR SELECT id / 3::float8 FROM item ORDER BY id", "FETCH h");
            heard.add(binary(c, "FETCH h"));
        });
    }

    @Test
    void cursorsStatementsChannelsAndTheEncodingAreListed() throws Exception {
        // The origin of a system view's column is not kept.
        String cursors = "SELECT concat_ws(' ', pg_cursors.name, statement, is_holdable, is_binary, is_scrollable,"
                + " creation_time <= clock_timestamp()) FROM pg_cursors ORDER BY name";
        assertSameForAnyUser((c, heard) -> {
            heard.add(c.parse("m", "SELECT name FROM item WHERE id = $1")
                    .bind("", "m", false, "1")
                    .sync());
            query(
                    c,
                    heard,
                    "PREPARE a (int, mood) AS SELECT $1, $2; PREPARE b AS SELECT 'it''s';",
                    "EXECUTE b; EXECUTE a (1, 'sad')",
                    "SELECT (name, statement, parameter_types, from_sql, generic_plans, custom_plans)::text"
                            + " FROM pg_catalog.pg_prepared_statements p ORDER BY name",
                    "BEGIN; DECLARE c SCROLL CURSOR WITH HOLD FOR SELECT 1; DECLARE d BINARY NO SCROLL CURSOR FOR TABLE item",
                    "SELECT count(*) FROM PG_CURSORS",
                    "SELECT count(*) FROM ONLY pg_prepared_statements",
                    "SELECT count(p.name) FROM ONLY (pg_prepared_statements) p, pg_cursors *",
                    "WITH pg_cursors AS (SELECT name || '!' AS n FROM pg_cursors) SELECT min(pg_cursors.n),"
                            + " (SELECT count(*) FROM pg_catalog.pg_cursors) FROM pg_cursors",
                    cursors);
            heard.add(c.run(cursors).sync());
            query(
                    c,
                    heard,
                    "ROLLBACK; LISTEN z; LISTEN \"A'b\"",
                    cursors,
                    "SELECT pg_listening_channels()",
                    "SELECT * FROM pg_listening_channels() WITH ORDINALITY",
                    "SET client_encoding = LATIN1",
                    "SELECT current_setting('client_encoding'), pg_client_encoding(),"
                            + " (SELECT setting FROM pg_settings WHERE name = 'client_encoding')",
                    "RESET client_encoding");
        });
    }

    @Test
    void aFunctionsCursorMayReadEveryShard() throws Exception {
        assertSame((c, heard) -> query(
                c,
                heard,
                "CREATE FUNCTION notes(r refcursor) RETURNS refcursor LANGUAGE plpgsql AS $$"
                        + " BEGIN OPEN r FOR SELECT id + 1, upper(body) FROM note ORDER BY id; RETURN r; END $$",
                "BEGIN; INSERT INTO note (id, body) VALUES (1, 'a'), (2, 'b'), (3, NULL)",
                "SELECT notes('note'); FETCH 1 FROM note",
                "FETCH ALL FROM note; CLOSE note",
                "ROLLBACK",
                "SELECT notes('c'); FETCH ALL FROM c",
                "DROP FUNCTION notes"));
    }

    @Test
    void aFunctionsCursorIsListed() throws Exception {
        assertSame((c, heard) -> query(
                c,
                heard,
                "CREATE FUNCTION opened() RETURNS refcursor LANGUAGE plpgsql AS $$ DECLARE r refcursor := 'mine';"
                        + " BEGIN OPEN r FOR SELECT 1; RETURN r; END $$",
                "BEGIN; SELECT opened()",
                "SELECT name || statement FROM pg_cursors",
                "ROLLBACK",
                "DROP FUNCTION opened"));
    }
}
