package io.kerf.it.proxy.postgres;

import static io.kerf.it.proxy.postgres.Talks.assertSame;
import static io.kerf.it.proxy.postgres.Talks.query;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

/** Descriptions, rows, notices and errors come in a server's order. */
class PostgresOrderTest {
    /** Each as a simple query and as an extended one, alone and in a transaction. */
    private static void assertSameOrder(String... statements) throws Exception {
        for (String sql : statements) {
            assertSame((c, heard) -> {
                for (String start : List.of("", "BEGIN")) {
                    query(c, heard, start, sql, "ROLLBACK", start);
                    heard.add(c.run(sql).sync());
                    query(c, heard, "ROLLBACK; DELETE FROM note");
                }
            });
        }
    }

    @Test
    void anErrorFollowsWhatCameBeforeIt() throws Exception {
        assertSameOrder(
                "SELECT 1 / (id - 1) FROM item WHERE id = 1",
                "SELECT label, '', NULL, '\\x00'::bytea, 1 / (id - 2) FROM near",
                "SELECT m, 1 / (id - 3) FROM far",
                "SELECT g, 1 / (g - 4) FROM generate_series(1, 9) g",
                "SELECT g, 1 / (g - 300) FROM far, generate_series(1, 400) g WHERE id = 1 AND g::text <> repeat('x', g % 2)",
                "SELECT repeat('x', g % 3), 1 / (g - 300) FROM far, generate_series(1, 400) g WHERE id = 1",
                "SELECT 1 / 0 FROM item",
                "SELECT absent FROM item",
                "SELECT * FROM absent",
                "SELEC 1",
                "INSERT INTO note (id, n) VALUES (1, 0)",
                "INSERT INTO note (id, n) VALUES (1, 1 / 0), (2, 1)",
                "INSERT INTO note (id) VALUES (1), ('x')",
                "UPDATE item SET absent = 1",
                "CREATE TYPE mood AS ENUM ()");
    }

    @Test
    void aMergeAndAWriteAreDescribedBeforeTheyFail() throws Exception {
        assertSame((c, heard) -> {
            for (String sql : List.of(
                    "SELECT avg(1 / (id - 2)), count(*) FROM item",
                    "SELECT name FROM item ORDER BY 1 / (id - 2)",
                    "SELECT i.name FROM item i JOIN far f ON f.m = i.m WHERE 1 / (i.id - i.id) = 0",
                    "INSERT INTO note (id, n) VALUES (1, 0) RETURNING twice")) {
                query(c, heard, sql);
                heard.add(c.run(sql).sync());
            }
        });
    }

    @Test
    void aStatementThatFailsToParseIsNotKept() throws Exception {
        assertSame((c, heard) -> {
            for (String sql : List.of("SELECT absent FROM item", "SELECT 1 / 0 FROM item", "SELECT 1")) {
                heard.add(c.parse("s", sql).bind("", "s", false).execute("", 0).sync());
            }
            heard.add(c.run("INSERT INTO note (id) VALUES ($1)", "1")
                    .run("INSERT INTO note (id) VALUES ($1)", "x")
                    .run("SELECT 1")
                    .sync());
            heard.add(c.parse("", "SELECT absent FROM near")
                    .bind("", "", false)
                    .send('D', 'P', "")
                    .sync());
            // The Bind of another statement proves nothing of this one.
            heard.add(c.parse("t", "SELECT absent FROM item")
                    .bind("", "s", false)
                    .execute("", 0)
                    .sync());
            heard.add(c.parse("", "SELECT 1").bind("", "", false).send('H').until('2'));
            heard.add(c.sync());
            heard.add(Talks.binary(c, "SELECT m, 1 / (id - 3) FROM far"));
        });
    }

    @Test
    void aCopyFailsAsOnAServer() throws Exception {
        assertSame((c, heard) -> {
            for (int bad : List.of(1, 3, 300)) {
                query(
                        c,
                        heard,
                        "COPY (SELECT g::text, 1 / (g - %d) FROM far, generate_series(1, 400) g WHERE id = 1) TO STDOUT"
                                .formatted(bad));
            }
            heard.add(c.query("COPY note (id) FROM STDIN")
                    .copyData("1\nx\n")
                    .send('c')
                    .until('Z'));
        });
    }

    @Test
    void aPortalThatEndsWithItsSyncComputesNoMoreRowsThanAreAskedFor() throws Exception {
        assertSame((c, heard) -> {
            query(c, heard, "CREATE SEQUENCE drawn");
            for (String sql : List.of(
                    "SELECT 1 / (id - 3) FROM far",
                    "SELECT nextval('drawn') FROM near",
                    "SELECT id FROM item ORDER BY id DESC",
                    "SELECT m, count(*) FROM item GROUP BY m ORDER BY 2 DESC, 1",
                    "SELECT count(DISTINCT name) FROM item",
                    "SELECT i.id FROM item i JOIN far f ON f.m = i.m ORDER BY 1 DESC",
                    "WITH made AS (INSERT INTO note (id) VALUES (1), (2), (5) RETURNING id) SELECT id > 0 FROM made")) {
                heard.add(c.parse("", sql).bind("", "", false).execute("", 1).sync());
            }
            query(c, heard, "SELECT nextval('drawn')", "SELECT count(*) FROM note", "DROP SEQUENCE drawn");
        });
    }

    @Test
    void noticesAndErrorsHaveLogicalNames() throws Exception {
        String script = "CREATE TABLE IF NOT EXISTS item (id int); ALTER TABLE item DROP IF EXISTS absent;"
                + " TABLE absent.item;";
        assertThat(Pair.shared().kerf().run(script, "psql", "-X"))
                .contains("relation \"item\"")
                .isEqualTo(Pair.shared().direct().run(script, "psql", "-X"));
    }

    @Test
    void aNoticeKeepsItsPlaceAmongTheRows() throws Exception {
        String body = " LANGUAGE plpgsql AS $$ BEGIN IF n % 100 < 3 THEN RAISE NOTICE 'at'; END IF; RETURN n; END $$";
        assertSame((c, heard) -> query(
                c,
                heard,
                "CREATE FUNCTION said(n int) RETURNS int" + body,
                "CREATE FUNCTION told(n int) RETURNS int STABLE" + body));
        try {
            assertSameOrder(
                    "SELECT id AS " + "x".repeat(70) + " FROM near",
                    "SELECT said(id) FROM near",
                    "SELECT told(id) FROM far",
                    "SELECT said(id) FROM item WHERE id = 2",
                    "SELECT said(1)",
                    "SELECT told(g)::text FROM far, generate_series(1, 400) g WHERE id = 1",
                    "SELECT said(g)::text FROM far, generate_series(1, 400) g WHERE id = 1",
                    "SELECT told(g)::text, 1 / (g - 302) FROM far, generate_series(1, 400) g WHERE id = 1",
                    "SELECT said(id), 1 / (id - 2) FROM near",
                    "SELECT sum(told(id)) FROM item",
                    "INSERT INTO note (id) VALUES (1) RETURNING said(1)");
        } finally {
            assertSame((c, heard) -> query(c, heard, "DROP FUNCTION said, told"));
        }
    }
}
