package io.kerf.it.proxy.postgres;

import static io.kerf.it.proxy.postgres.Talks.assertSame;
import static io.kerf.it.proxy.postgres.Talks.heard;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The same messages get the same answers from the proxy as from a server. */
class PostgresMessagesTest {
    private static final String NOTES = "SELECT id FROM note ORDER BY id";

    @Test
    void simpleQueries() throws Exception {
        assertSame((c, heard) -> {
            for (String sql : List.of(
                    "",
                    " ; -- nothing",
                    "SELECT 1;; SELECT ';' AS \"a;b\"",
                    "BEGIN; BEGIN",
                    "SAVEPOINT a; SELECT * FROM missing",
                    "SELECT 1",
                    "ROLLBACK TO a",
                    "SET LOCAL TimeZone = 'Europe/Paris'",
                    "END",
                    "COMMIT",
                    "SELECT 1; SAVEPOINT a",
                    "SET IntervalStyle = iso_8601; SELECT 1 / 0",
                    "SET standard_conforming_strings = off",
                    "RESET ALL; SET application_name = 'a'",
                    "START TRANSACTION; SET client_encoding = 'LATIN1'",
                    "ABORT",
                    "BEGIN; SAVEPOINT a; DECLARE c CURSOR FOR SELECT 1; LISTEN news; ROLLBACK TO a; DECLARE c CURSOR FOR SELECT 2",
                    "NOTIFY news; COMMIT",
                    "PREPARE p (int) AS SELECT 1 WHERE $1 > 0; EXPLAIN (COSTS off) EXECUTE p (-1)",
                    "DEALLOCATE nothing",
                    "DEALLOCATE ALL",
                    "SELECT * FROM item WHERE id = 3",
                    "SELECT m, count(*), avg(id), min(price) FROM item GROUP BY m ORDER BY m",
                    "SELECT id + 0, coalesce(m), rank() OVER (ORDER BY name) FROM item ORDER BY id",
                    "UPDATE colour SET name = name WHERE id = 1 RETURNING *",
                    "CREATE OR REPLACE FUNCTION f(int) RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN $1 END; END;"
                            + " DROP FUNCTION f",
                    "CREATE UNIQUE INDEX i ON note (id); DROP INDEX i")) {
                heard.add(c.query(sql).until('Z').stream()
                        .filter(answer -> !answer.startsWith("S application_name"))
                        .toList());
            }
        });
    }

    @Test
    void statementsAndPortals() throws Exception {
        assertSame((c, heard) -> {
            heard.add(c.parse("s", "SELECT name, m FROM item WHERE id > $2 AND m <> $1 ORDER BY id")
                    .send('D', 'S', "s")
                    .sync());
            heard.add(c.parse("s", "SELECT 1").sync());
            heard.add(c.parse("bad", "SELECT nope FROM item").sync());
            heard.add(c.parse("", "SELECT 1; SELECT 2").sync());
            heard.add(c.parse("", "SELECT $2::int").send('D', 'S', "").sync());
            heard.add(c.bind("", "s", false, "sad").sync());
            heard.add(c.bind("", "bad", false).sync());
            heard.add(c.bind("p", "s", true, "sad", "0")
                    .send('D', 'P', "p")
                    .send('H')
                    .until('T'));
            heard.add(c.execute("p", 2).send('H').until('s'));
            heard.add(c.execute("p", 1).execute("p", 5).execute("p", 0).sync());
            heard.add(c.execute("p", 0).sync());
            heard.add(c.query("BEGIN").until('Z'));
            heard.add(c.bind("a", "s", false, "sad", "0")
                    .bind("b", "s", false, "glad", "0")
                    .execute("a", 1)
                    .sync());
            heard.add(c.execute("b", 1)
                    .run("INSERT INTO note (id) VALUES ($1)", "1")
                    .execute("a", 0)
                    .sync());
            heard.add(c.send('C', 'P', "b")
                    .send('C', 'S', "s")
                    .send('C', 'S', "none")
                    .execute("b", 0)
                    .sync());
            heard.add(c.run("SELECT 1").sync());
            heard.add(c.run("COMMIT").run("").run("SHOW server_encoding").sync());
            heard.add(c.parse("", "SHOW DateStyle")
                    .send('D', 'S', "")
                    .parse("", "BEGIN")
                    .send('D', 'S', "")
                    .sync());
            heard.add(c.parse("", "SELECT name FROM item WHERE id = $1")
                    .bind("", "", false, new byte[] {0, 0, 0, 2})
                    .execute("", 0)
                    .sync());
            heard.add(c
                    .parse("", "SELECT id FROM item WHERE id = $1", 23)
                    .bind("", "", false, new byte[] {1})
                    .execute("", 0)
                    .sync()
                    .stream()
                    .filter(a -> !a.equals("2"))
                    .toList());
        });
    }

    @Test
    void whatLiesBetweenSyncsIsOneTransaction() throws Exception {
        String insert = "INSERT INTO note (id) VALUES ($1)";
        assertSame(
                (c, heard) -> {
                    heard.add(c
                            .run(insert, "1")
                            .run(insert, "2")
                            .run(insert, "1")
                            .run(insert, "3")
                            .query("SELECT 1")
                            .sync()
                            .stream()
                            .filter(a -> !a.equals("n"))
                            .toList());
                    heard.add(c.run(NOTES).sync());
                    heard.add(c.run(insert, "1").send('H').until('C'));
                    heard.add(c.bind("", "none", false).sync());
                    heard.add(c.run(insert, "4").run(insert, "5").run(NOTES).sync());
                    heard.add(c.run(insert, "6").run("BEGIN").run(insert, "7").sync());
                    heard.add(c.run("ROLLBACK").run(NOTES).sync());
                    heard.add(c.run("VACUUM note").sync());
                });
    }

    @Test
    void aPipelineOfWritesKeepsItsCountsOrderAndFirstError() throws Exception {
        List<String> writes = List.of(
                "INSERT INTO note (id) VALUES ($1)",
                "UPDATE note SET n = n + 1 WHERE id <= $1",
                "INSERT INTO note (id) VALUES ($1) ON CONFLICT DO NOTHING",
                "DELETE FROM note WHERE id = $1");
        assertSame((c, heard) -> {
            Random random = new Random(3);
            for (int round = 0; round < 16; round++) {
                if (round % 3 == 0) {
                    c.query("BEGIN").until('Z');
                }
                for (int run = 0; run < 3; run++) {
                    String sql = writes.get(random.nextInt(writes.size()));
                    c.parse("", sql);
                    for (int i = random.nextInt(14); i > 0; i--) {
                        String key = String.valueOf(random.nextInt(60));
                        switch (random.nextInt(60)) {
                            case 0 -> c.bind("", "", false, key, key);
                            case 1 -> c.run(NOTES).parse("", sql);
                            case 2 -> c.bind("", "", false, key).execute("", 0).execute("", 0);
                            default -> {
                                if (round % 2 == 0) {
                                    c.run(sql, key);
                                } else {
                                    c.bind("", "", false, key).execute("", 1);
                                }
                            }
                        }
                    }
                }
                heard.add(
                        c.sync().stream().filter(answer -> !answer.equals("n")).toList());
                heard.add(c.query("COMMIT; SELECT id, n FROM note ORDER BY id").until('Z'));
            }
        });
    }

    @Test
    void aScrollCursorMovesAsTheServersDoes() throws Exception {
        List<String> ways = List.of(
                "ABSOLUTE %d",
                "RELATIVE %d",
                "FORWARD %d",
                "BACKWARD %d",
                "%d",
                "NEXT",
                "PRIOR",
                "FIRST",
                "LAST",
                "ALL",
                "BACKWARD ALL");
        assertSame((c, heard) -> {
            Random random = new Random(5);
            for (int size : new int[] {0, 4, 30}) {
                heard.add(c.query(
                                "DECLARE c SCROLL CURSOR WITH HOLD FOR SELECT n, repeat('é', n * 500), NULL FROM generate_series(1, %d) n"
                                        .formatted(size))
                        .until('Z'));
                for (int i = 0; i < 100; i++) {
                    String sql = (random.nextInt(4) == 0 ? "MOVE " : "FETCH ")
                            + ways.get(random.nextInt(ways.size()))
                                    .replace("%d", String.valueOf(random.nextInt(13) - 6))
                            + " c";
                    List<String> answers = c.query(sql).until('Z');
                    heard.add(List.of(sql, answers.get(answers.size() - 2), String.valueOf(answers.hashCode())));
                }
                c.query("CLOSE c").until('Z');
            }
        });
    }

    @Test
    void storedCodeSeesTheClientsApplicationName() throws Exception {
        assertSame((c, heard) -> {
            for (String sql : List.of(
                    "SET application_name = 'till'",
                    "ALTER TABLE note ALTER body SET DEFAULT current_setting('application_name')",
                    "INSERT INTO note (id) VALUES (1), (2) RETURNING body",
                    "ALTER TABLE note ALTER body DROP DEFAULT")) {
                heard.add(c.query(sql).until('Z').stream()
                        .filter(answer -> !answer.startsWith("S "))
                        .toList());
            }
        });
    }

    @Test
    void copyTakesItsDataInAnyPieces() throws Exception {
        assertSame((c, heard) -> {
            for (String data : List.of(
                    "1,\"a\r\nb\"\r\n2,é\r\n\\.\r\nignored", "3,a\r4,b", "5,a\n6,b\r\n", "7,\"open", "8,a,b\n")) {
                heard.add(c.query("COPY note (id, body) FROM STDIN CSV; SELECT count(*) FROM note")
                        .until('G'));
                data.chars().forEach(letter -> c.copyData(Character.toString(letter)));
                heard.add(c.send('c').until('Z'));
            }
            heard.add(c.run("COPY note (id) FROM STDIN").send('S').until('G'));
            heard.add(c.copyData("10\n11\n").send('c').sync());
            heard.add(c.run("COPY note (id) FROM STDIN").send('S').until('G'));
            heard.add(c.copyData("12\n").send('f', "enough").sync());
            heard.add(c.run("COPY (SELECT *, (id, body) FROM note ORDER BY id) TO STDOUT BINARY")
                    .sync());
        });
    }

    @Test
    void copyReadsAndWritesRandomTextAsTheServerDoes() throws Exception {
        List<String> formats = List.of("(DELIMITER ',')", "CSV", "(FORMAT csv, ESCAPE '\\', NULL 'N')");
        List<String> pieces =
                List.of("\\", "\\", "\"", "\"", "\"\"", ",", "\n", "\r", "N", "x", "n", "4", "1", "é", " ");
        assertSame((c, heard) -> {
            Random random = new Random(11);
            for (int round = 0; round < 150; round++) {
                String format = formats.get(round % formats.size());
                String body = random.ints(random.nextInt(7), 0, pieces.size())
                        .mapToObj(pieces::get)
                        .collect(Collectors.joining());
                c.query(
                        "BEGIN; COPY note (id, body) FROM STDIN %1$s; COPY (SELECT id, body FROM note WHERE id = 1) TO STDOUT %1$s"
                                .formatted(format));
                heard.add(List.of(format, HexFormat.of().formatHex(body.getBytes(StandardCharsets.UTF_8))));
                // Which of two faults is met first does not matter.
                heard.add(c.copyData("1," + body + "\n").send('c').until('Z').stream()
                        .map(answer -> answer.startsWith("E ") ? "E" : answer)
                        .toList());
                c.query("ROLLBACK").until('Z');
            }
        });
    }

    @Test
    void aWriteWhoseRowsCannotBeSentIsUndone() throws Exception {
        assertSame((c, heard) -> {
            c.query("SET client_encoding = LATIN1").until('Z');
            heard.add(c.run("INSERT INTO note (id) VALUES (1) RETURNING chr(8364)")
                    .sync());
            heard.add(c.run(NOTES).sync());
        });
    }

    @Test
    void aStatementKeepsTheColumnsThatItPromised() throws Exception {
        assertSame((c, heard) -> {
            heard.add(c.parse("s", "INSERT INTO note (id) VALUES ($1) RETURNING *")
                    .send('D', 'S', "s")
                    .sync());
            c.query("ALTER TABLE note ADD extra int").until('Z');
            heard.add(c.bind("", "s", true, "1").execute("", 0).sync().stream()
                    .filter(a -> !a.equals("2"))
                    .toList());
            c.query("ALTER TABLE note DROP extra").until('Z');
            heard.add(c.query(NOTES).until('Z'));
        });
    }

    @Test
    void everyValueHasTheServersBytesInBothFormats() throws Exception {
        List<String> lists = Pair.resource("values.txt").lines().toList();
        assertSame((c, heard) -> {
            for (String style : List.of("postgres", "postgres_verbose", "sql_standard", "iso_8601")) {
                boolean usual = style.equals("postgres");
                c.query("SET IntervalStyle = %s; SET TimeZone = '%s'; SET bytea_output = %s"
                                .formatted(
                                        style,
                                        usual ? "Europe/Amsterdam" : "America/St_Johns",
                                        usual ? "hex" : "escape"))
                        .until('Z');
                for (String list : lists) {
                    if (usual || list.matches(".*(interval|bytea|timestamptz).*")) {
                        c.parse("", "SELECT " + list + " FROM item WHERE id = 1");
                        heard.add(c.bind("", "", true)
                                .send('D', 'P', "")
                                .execute("", 0)
                                .bind("", "", false)
                                .execute("", 0)
                                .sync());
                        assertThat(heard.get(heard.size() - 1)).as(list).contains("C SELECT 1");
                    }
                }
            }
        });
    }

    @Test
    void aKeyLandsOnOneShardHoweverItIsSent() throws Exception {
        record Key(String type, int oid, String text, String hex) {}
        try (RawClient c = RawClient.loggedIn(Pair.shared().kerf())) {
            for (Key key : List.of(
                    new Key("bigint", 20, "4294967303", "0000000100000007"),
                    new Key("numeric", 1700, "10001.50", "0003000100000002000100011388"),
                    new Key("text", 25, "é", "c3a9"),
                    new Key("uuid", 2950, "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11", "a0eebc999c0b4ef8bb6d6bb9bd380a11"),
                    new Key("date", 1082, "2000-01-04", "00000003"),
                    new Key("timestamp", 1114, "2000-01-01 00:00:01", "00000000000f4240"))) {
                byte[] binary = HexFormat.of().parseHex(key.hex());
                String insert = "INSERT INTO keyed VALUES ($1)";
                c.query("BEGIN; CREATE TABLE keyed (k %s); INSERT INTO keyed VALUES ('%s')"
                                .formatted(key.type(), key.text()))
                        .until('Z');
                c.run(insert, key.text()).run(insert, binary).parse("", insert, key.oid());
                c.bind("", "", false, key.text())
                        .execute("", 0)
                        .bind("", "", false, binary)
                        .execute("", 0)
                        .sync();
                c.query("COPY keyed FROM STDIN").copyData(key.text()).send('c').until('Z');
                String shard = shard(c.run("PREVIEW INSERT INTO keyed VALUES ('" + key.text() + "')")
                        .sync());
                for (Object value : List.of(key.text(), binary)) {
                    assertThat(c.run("SELECT count(*) FROM keyed WHERE k = $1", value)
                                    .sync())
                            .as(key.type())
                            .contains("D x36");
                    // A hash code tells 1.5 from '1.5', so a read asks where either leads.
                    if (!key.type().equals("numeric")) {
                        assertThat(shard(c.run("PREVIEW " + insert, value).sync()))
                                .as(key.type())
                                .isEqualTo(shard);
                    }
                }
                c.query("ROLLBACK").until('Z');
            }
        }
    }

    /** The source and the table in a PREVIEW of an INSERT INTO keyed_n. */
    private static String shard(List<String> preview) {
        return preview.get(3).substring(0, "D x".length() + 2 * "ds_0 INSERT INTO keyed_0".length());
    }

    @Test
    void aLongResultSurvivesOtherStatementsOfItsTransaction() throws Exception {
        assertSame((c, heard) -> {
            c.query("BEGIN; COPY sample (id, m, b, t, x, ns) FROM STDIN");
            IntStream.range(0, 6000).forEach(id -> c.copyData(id + "\tsad\t\\\\x00ff\tinfinity\tNaN\t{1,NULL}\n"));
            c.send('c').until('Z');
            for (String sql : List.of(
                    "SELECT * FROM sample ORDER BY id",
                    "SELECT id, max(t), min(x) FROM sample GROUP BY id ORDER BY id")) {
                c.parse("", sql)
                        .bind("t", "", false)
                        .bind("b", "", true)
                        .execute("t", 2)
                        .execute("b", 2)
                        .run(NOTES)
                        .sync();
                c.query("SAVEPOINT s; UPDATE sample SET a = 1 WHERE id < 0").until('Z');
                List<String> rest = c.execute("t", 0)
                        .execute("b", 0)
                        .send('C', 'P', "t")
                        .send('C', 'P', "b")
                        .sync();
                heard.add(List.of(rest.size() + " " + rest.hashCode(), rest.get(0), rest.get(rest.size() - 5)));
            }
        });
    }

    @Test
    void newWaysInHaveTheRightsOfAQuery() throws Exception {
        int loImport = 764;
        try (RawClient c = RawClient.loggedIn(Pair.shared().kerf())) {
            assertThat(c.send('F', loImport, (short) 0, (short) 1, 4, "none".getBytes(StandardCharsets.UTF_8), (short)
                                    0)
                            .until('Z'))
                    .containsExactly("E ERROR 42501", "Z I");
            assertThat(c.query("PREPARE p (text) AS SELECT $1; EXECUTE p (pg_read_file('none'))")
                            .until('Z'))
                    .endsWith("E ERROR 42501", "Z I");
            assertThat(c.query("COPY note (id) FROM STDIN WHERE pg_read_file('none') = ''")
                            .copyData("1\n")
                            .send('c')
                            .until('Z'))
                    .endsWith("E ERROR 42501", "Z I");
            assertThat(c.query("DECLARE c CURSOR WITH HOLD FOR SELECT datname FROM pg_database; FETCH ALL c")
                            .until('Z'))
                    .endsWith("D x73686f70", "C FETCH 1", "Z I");
        }
    }

    @Test
    void whatCannotBeGivenRightIsAnError() throws Exception {
        try (RawClient c = RawClient.loggedIn(Pair.shared().kerf())) {
            c.query("BEGIN; DECLARE c CURSOR FOR SELECT ROW(random()) FROM item FOR UPDATE")
                    .until('Z');
            assertThat(Talks.binary(c, "FETCH c")).endsWith("E ERROR 0A000", "Z E");
            c.query("ROLLBACK").until('Z');

            assertThat(c.run("SELECT set_config($1, $2, false)", "client_encoding", "GBK")
                            .sync())
                    .endsWith("E ERROR 42501", "Z I");

            assertThat(c.query("BEGIN; SELECT currval(NULL)").until('Z')).endsWith("E ERROR 0A000", "Z E");
            assertThat(c.query("COMMIT").until('Z')).containsExactly("E ERROR 40000", "Z I");
            IntStream.rangeClosed(0, 1000).forEach(i -> c.parse("", "SELECT 1").bind("p" + i, "", false));
            assertThat(c.sync()).endsWith("E ERROR 54000", "Z I");
        }
    }
}
