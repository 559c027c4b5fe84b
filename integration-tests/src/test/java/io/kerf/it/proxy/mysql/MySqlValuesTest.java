package io.kerf.it.proxy.mysql;

import static io.kerf.it.proxy.mysql.Pair.rows;
import static io.kerf.it.proxy.mysql.RawClient.*;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.proxy.RunningProxy;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Server;
import io.kerf.it.support.Twin;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Columns and rows are the packets of a direct connection. */
class MySqlValuesTest {
    /** All but the FLOAT and DOUBLE columns whose text is rounded, and for which the source prepares the statement. */
    private static final String UNROUNDED = columns("c%d", 8, 9, 11);

    private static String columns(String form, Integer... but) {
        return IntStream.range(0, Stage.COLUMNS)
                .filter(i -> !List.of(but).contains(i))
                .mapToObj(form::formatted)
                .collect(Collectors.joining(", "));
    }

    private static void both(Pair pair, String sql) throws IOException {
        assertThat(pair.same(sql, client -> client.query(sql))).as(sql).anyMatch(line -> line.startsWith("row"));
        pair.samePrepared(sql);
    }

    @ParameterizedTest
    @EnumSource
    void rowsOfOneShardOrOfSeveral(Stage stage) throws IOException {
        for (int collation : new int[] {UTF8MB4, UTF8MB3, LATIN1}) {
            try (Pair pair = stage.pair(collation == UTF8MB4 ? DEPRECATE_EOF | EXTENDED : 0, collation)) {
                assertThat(pair.proxied().isOfferedExtended).isTrue();
                for (String list : List.of("*", UNROUNDED)) {
                    both(pair, "SELECT " + list + " FROM kinds WHERE id = 1");
                    both(pair, "SELECT " + list + " FROM kinds k WHERE id = 2");
                    both(pair, "SELECT " + list + " FROM kinds ORDER BY id DESC");
                }
                both(pair, "SELECT JSON_ARRAY(id) j, COALESCE(c31) u, CAST('::1' AS INET6) i FROM kinds ORDER BY id");
                pair.same("prepare", client -> client.prepare("SELECT * FROM kinds WHERE id = ?"));
                pair.same("SELECT * FROM kinds WHERE id = 9", "SELECT 1, 'a', NULL, 1.50, 1e0, x'ff'");
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void computedAndFederatedRows(Stage stage) throws IOException {
        try (Pair pair = stage.pair(EXTENDED, UTF8MB4)) {
            pair.origins(false);
            both(pair, "SELECT COUNT(*), SUM(c6), AVG(c7), SUM(c10), SUM(c8), AVG(c2), SUM(c0 * 1e0) FROM kinds");
            both(pair, "SELECT SUM(c9), AVG(c9), SUM(c11), AVG(c11) FROM kinds");
            for (int i = 0; i < Stage.COLUMNS; i++) {
                both(pair, "SELECT id, c8 FROM kinds ORDER BY c" + i + ", id");
            }
            both(pair, "SELECT " + columns("MIN(c%1$d), MAX(c%1$d)", 12, 13, 28, 29, 30, 31, 32, 33) + " FROM kinds");
            both(pair, "SELECT " + UNROUNDED + ", COUNT(*) FROM kinds GROUP BY id ORDER BY id");
            both(pair, "SELECT " + columns("c%d") + ", COUNT(*) FROM kinds GROUP BY id ORDER BY id");
            pair.same(
                    "prepare",
                    client -> client.prepare("SELECT a.c1, b.c7 FROM kinds a JOIN kinds b ON a.id = b.id + ?"));
            pair.proxied().origins = true;
            assertThat(pair.proxied()
                            .query("SELECT b.c21 x FROM kinds a JOIN kinds b ON a.id = b.id + 1")
                            .get(0))
                    .startsWith("column [def, shop, b, kinds, x, c21, ]");
            pair.origins(true);
            both(
                    pair,
                    "SELECT a.id, b.id, a.c1, b.c4, a.c26 FROM kinds a JOIN kinds b ON a.id = b.id + 1 WHERE a.id = 2");
            pair.same("SELECT a.id, b.id FROM kinds a LEFT JOIN kinds b ON a.id = b.id + 1 WHERE a.id < 2");
            pair.origins(false);
            both(
                    pair,
                    "SELECT a.* FROM kinds a JOIN kinds b ON a.id = b.id + 1 OR a.id = 1 AND b.id = 1 ORDER BY a.id");
        }
    }

    /** In a transaction two shards share a connection, so the rows of one wait in a file. */
    @ParameterizedTest
    @EnumSource
    void spooledRows(Stage stage) throws IOException {
        try (Pair pair = stage.pair(0, UTF8MB4)) {
            pair.succeed("BEGIN");
            pair.succeed(IntStream.range(10, 4000)
                    .mapToObj(
                            id -> "(" + id + ", 1.2345678, 2155, '2020-02-00', '-838:00:00', '0000-00-00', x'ff', 'é')")
                    .collect(Collectors.joining(
                            ",", "INSERT INTO kinds (id, c8, c14, c15, c16, c18, c27, c21) VALUES ", "")));
            both(pair, "SELECT * FROM kinds ORDER BY c15, c18, c14, id");
            pair.succeed("ROLLBACK");
        }
    }

    @ParameterizedTest
    @EnumSource
    void rowsOfAWriteOrAProcedure(Stage stage) throws IOException {
        try (Pair pair = stage.pair(EXTENDED, UTF8MB4)) {
            pair.succeed(
                    "CREATE TABLE every AS SELECT * FROM kinds WHERE id = 1",
                    "CREATE PROCEDURE every() BEGIN SELECT * FROM every; SELECT 1 FROM every WHERE 0;"
                            + " SELECT REPEAT('x', 70000) x, c8 FROM every; DO CAST('1 ' AS SIGNED); END");
            both(pair, "CALL every()");
            pair.same("ROW_COUNT", client -> List.of(client.value("SELECT ROW_COUNT()")));
            pair.succeed("DROP PROCEDURE every", "DROP TABLE every");
            for (int id = 1; id <= 4; id++) {
                String sql = "DELETE FROM kinds WHERE id = " + id + " RETURNING *";
                pair.succeed("BEGIN");
                pair.same(sql);
                pair.succeed("ROLLBACK", "BEGIN");
                pair.samePrepared(sql);
                pair.succeed("ROLLBACK");
            }
        }
    }

    @Test
    void storedCodeNeverTakesTheSourcesCharacterSetForTheClients() throws IOException {
        Stage stage = Stage.MARIADB_DRIVER;
        try (Pair pair = stage.pair(0, UTF8MB4);
                RawClient other = stage.client(0, UTF8MB4)) {
            pair.origins(false);
            pair.succeed(
                    "CREATE TABLE seen (s text)",
                    "CREATE TRIGGER seen BEFORE INSERT ON seen FOR EACH ROW SET NEW.s = @@character_set_results",
                    "CREATE FUNCTION results() RETURNS text NO SQL RETURN @@session.character_set_results",
                    "CREATE FUNCTION spoken() RETURNS text NO SQL RETURN @@character_set_client",
                    "CREATE PROCEDURE results_of() SELECT results() r",
                    "CREATE VIEW inner_view AS SELECT results() r",
                    "CREATE VIEW outer_view AS SELECT r FROM inner_view",
                    "CREATE PROCEDURE same_names() SET NAMES utf8mb4",
                    "CREATE PROCEDURE other_names() SET NAMES latin1",
                    "CREATE PROCEDURE echo(v text) SELECT v",
                    "CREATE PROCEDURE noted() BEGIN DELETE FROM item WHERE n = -7; SET @r = @@character_set_results; END",
                    "CREATE PROCEDURE stepped() BEGIN DELETE FROM item WHERE n = -7;"
                            + " IF @@character_set_results = 'utf8mb4' THEN SELECT 1 a; END IF; END");
            List<String> readers = List.of(
                    "SELECT results() r",
                    "SELECT id, results() r FROM kinds ORDER BY id",
                    "SELECT results() r FROM kinds WHERE id = 1",
                    "SET @r = results()",
                    "CALL results_of()",
                    "CALL stepped()",
                    "CALL noted()",
                    "CALL same_names()",
                    "SELECT r FROM outer_view",
                    "SELECT r FROM outer_view, kinds",
                    "CREATE OR REPLACE TABLE kept AS SELECT r FROM outer_view",
                    "INSERT INTO seen VALUES ('')");
            other.query("SET NAMES latin1");
            for (String sql : readers) {
                pair.same(sql, client -> Pair.rows(client.query(sql)));
                assertThat(other.query(sql).toString()).as(sql).contains("reads @@character_set_results");
            }
            assertThat(other.query("CREATE FUNCTION mine() RETURNS text NO SQL RETURN @@character_set_client")
                            .toString())
                    .contains("@@character_set_client in this statement");
            assertThat(pair.proxied().query("CALL other_names()").toString()).contains("sets the character set");
            pair.succeed("SET NAMES latin1");
            pair.same("literal", client -> Pair.rows(client.query("CALL echo('SET NAMES latin2')")));
            pair.same("argument", client -> Pair.rows(client.query("CALL echo(@@character_set_results)")));
            pair.same("creator's", client -> Pair.rows(client.query("SELECT spoken(), @@character_set_results")));
            pair.succeed(
                    "DROP TABLE seen, kept",
                    "DROP VIEW outer_view, inner_view",
                    "DROP PROCEDURE same_names",
                    "DROP PROCEDURE other_names",
                    "DROP FUNCTION results",
                    "DROP FUNCTION spoken",
                    "DROP PROCEDURE results_of",
                    "DROP PROCEDURE echo",
                    "DROP PROCEDURE noted",
                    "DROP PROCEDURE stepped");
        }
    }

    @Test
    void everyListOfVariablesHasTheClients() throws IOException {
        String names = "variable_name IN ('character_set_results', 'character_set_client', 'autocommit',"
                + " 'in_transaction', 'sql_select_limit')";
        try (Pair pair = Stage.MARIADB_DRIVER.pair(0, LATIN1)) {
            pair.succeed(
                    "DO @seen := @@character_set_client",
                    "CREATE TEMPORARY TABLE noted AS SELECT @@character_set_results",
                    "SET sql_select_limit = 9",
                    "BEGIN");
            for (String sql : List.of(
                    "SELECT @seen, `@@character_set_results` FROM noted",
                    "SELECT * FROM information_schema.session_variables WHERE " + names + " ORDER BY 1",
                    "SELECT v.* FROM information_schema.SYSTEM_VARIABLES v WHERE " + names + " ORDER BY 1",
                    "SHOW VARIABLES WHERE " + names + " AND Value IN ('latin1', 'ON')")) {
                assertThat(pair.same(sql, client -> Pair.rows(client.query(sql))))
                        .isNotEmpty()
                        .allMatch(line -> line.startsWith("row"));
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aWideCollationOfTheConnection(Stage stage) throws IOException {
        try (Pair pair = stage.pair(0, UTF8MB4)) {
            for (String collation : List.of("utf16_general_ci", "utf16le_bin", "utf32_bin")) {
                pair.succeed("DELETE FROM item", "SET collation_connection = " + collation);
                pair.succeed("INSERT INTO item (id, s) VALUES (1, 'é'), (2, 'b')");
                for (String sql : List.of(
                        "SELECT id, s FROM item ORDER BY id",
                        "SHOW TABLES LIKE 'kinds'",
                        "SELECT column_name FROM information_schema.columns WHERE table_schema = DATABASE()"
                                + " AND table_name = 'item' ORDER BY ordinal_position")) {
                    assertThat(pair.same(sql, client -> Pair.rows(client.query(sql))))
                            .isNotEmpty()
                            .allMatch(line -> line.startsWith("row"));
                }
            }
        }
    }

    /** Each character of the first plane goes out, and each code that a set has for one comes back in. */
    @Test
    void everyCharacterOfASet() throws IOException {
        String all = IntStream.range(0x80, 0x10000)
                .filter(point -> !Character.isSurrogate((char) point))
                .mapToObj("%04x"::formatted)
                .collect(Collectors.joining("", "SELECT CONVERT(_ucs2 x'", "' USING utf8mb4) c"));
        try (Pair pair = Stage.MARIADB_DRIVER.pair(0, UTF8MB4)) {
            pair.origins(false);
            for (String set : List.of("latin1", "greek", "tis620", "dec8", "big5", "sjis", "ujis")) {
                pair.succeed("SET NAMES " + set);
                String row = rows(pair.same(set, client -> client.query(all))).get(0);
                // Past the length, which has three or four bytes.
                String codes = row.substring(row.charAt(4) == 0xFC ? 7 : 8).replace("?", "");
                pair.same(
                        set + " as a literal",
                        client -> rows(client.command(3, latin1("SELECT MD5('" + codes + "') m"))));
            }
        }
    }

    private static byte[] parameter(int type, byte[]... value) {
        return join(integer(type, 2), join(value));
    }

    private static byte[] sized(int type, String bytes) {
        return parameter(type, integer(bytes.length(), 1), latin1(bytes));
    }

    @ParameterizedTest
    @EnumSource
    void parametersOfEveryType(Stage stage) throws IOException {
        List<byte[]> values = List.of(
                parameter(1, integer(-5, 1)),
                parameter(0x8001, integer(200, 1)),
                parameter(2, integer(-300, 2)),
                parameter(0x8003, integer(4294967295L, 4)),
                parameter(8, integer(Long.MIN_VALUE, 8)),
                parameter(0x8008, integer(-1, 8)),
                parameter(4, integer(Float.floatToIntBits(0.1f), 4)),
                parameter(5, integer(Double.doubleToLongBits(1e22), 8)),
                parameter(5, integer(Double.doubleToLongBits(3), 8)),
                sized(246, "-0.00000000100"),
                sized(253, "it's \\ ? \0 \u00c3\u00a9"),
                sized(252, "\u00ff\0'\\"),
                sized(10, "\u00e4\7\2\35"),
                sized(10, "\u00e4\7\0\0"),
                sized(12, "\u00e5\7\3\16\2\36\0\1\0\0\0"),
                sized(11, "\1\2\0\0\0\3\4\5"));
        try (Pair pair = stage.pair(0, UTF8MB4)) {
            pair.origins(false);
            pair.succeed("DELETE FROM item");
            for (int id = 0; id < values.size(); id++) {
                pair.samePrepared(
                        "REPLACE INTO item (id, b) VALUES (?, ?)", parameter(3, integer(id, 4)), values.get(id));
            }
            pair.same("SELECT id, b FROM item ORDER BY id");
            pair.same("SET sql_mode = 'NO_BACKSLASH_ESCAPES'");
            pair.samePrepared("UPDATE item SET b = ? WHERE id = 1", values.get(10));
            pair.same("SELECT b FROM item WHERE id = 1");
            pair.samePrepared("SELECT ? / 3, ?", values.get(8), values.get(4));
            pair.samePrepared("SELECT id FROM kinds ORDER BY id LIMIT ?", parameter(8, integer(2, 8)));
            pair.samePrepared(
                    "SELECT id FROM kinds WHERE c8 = ?", parameter(4, integer(Float.floatToIntBits(1.2345678f), 4)));
        }
    }

    @ParameterizedTest
    @EnumSource
    void characterSets(Stage stage) throws IOException {
        String variables =
                "SELECT @@character_set_client, @@session.character_set_results AS r, @@collation_connection";
        try (Pair pair = stage.pair(MULTI_STATEMENTS, LATIN1)) {
            for (String set : List.of(
                    "DO 0",
                    "SET NAMES cp1251",
                    "SET NAMES 'utf8mb4' COLLATE 'utf8mb4_bin'",
                    "SET @saved = @@character_set_client, NAMES sjis, @x = 1",
                    "/*!40101 SET character_set_client = @saved, character_set_results = @saved */",
                    "SET CHARACTER SET koi8r",
                    "SET NAMES nothing",
                    "SET NAMES latin1 COLLATE utf8mb4_bin",
                    "SET NAMES latin1, no_such = 1",
                    "SET NAMES binary",
                    "SET NAMES utf8")) {
                pair.same(set);
                pair.same(
                        set + " then text",
                        client -> client.query("SELECT c21, c22, c23, c24 FROM kinds WHERE id = 1"));
                pair.same(set + " then variables", client -> rows(client.query(variables)));
                pair.same(
                        set + " then SHOW", client -> rows(client.query("SHOW VARIABLES LIKE 'character_set_client'")));
            }
            pair.same("SET character_set_results = NULL");
            pair.same("NULL", client -> rows(client.query(variables)));
            pair.same("SELECT c22, c24, c30 FROM kinds WHERE id = 1");
            pair.origins(false);
            pair.same(
                    "latin1",
                    client -> client.command(
                            3, latin1("SET NAMES latin1; SELECT '\u00e9\u0080\u0081' \u00e4, HEX('\u00e9') h")));
            pair.same("gbk", client -> client.command(3, latin1("SET NAMES gbk; SELECT HEX('\u0095\\') h, 'a;' a")));
            pair.same("greek", client -> client.command(3, latin1("SET NAMES greek; SELECT HEX('\u00a1\u00e1') h")));
            // Both codes are for the same Roman numeral.
            pair.same(
                    "cp932",
                    client -> client.command(
                            3, latin1("SET NAMES cp932; SELECT HEX('\u0087T\u00faJ') h, CHARSET('\u00faJ') c")));
            assertThat(stage.client(0, UTF8MB4).value("SELECT c21 FROM kinds WHERE id = 2"))
                    .isEqualTo("\u00c3\u00a9\u00e2\u0082\u00ac");
        }
    }

    @ParameterizedTest
    @EnumSource
    void unconvertedResultsAreInTheirOwnCharacterSets(Stage stage) throws IOException {
        try (Pair pair = stage.pair(0, UTF8MB4)) {
            pair.succeed(
                    "CREATE TABLE sets (a varchar(5) CHARSET ucs2, b text CHARSET utf16, c char(3) CHARSET utf32,"
                            + " d char(2) COLLATE utf8mb4_unicode_ci, e char(2) CHARSET utf8mb3, g text CHARSET sjis)",
                    "INSERT INTO sets VALUES ('aé', 'a😀', 'ab', 'é', 'é', 'あ?')",
                    "CREATE PROCEDURE sets(more bool) IF more THEN SELECT CONCAT(g) FROM sets; ELSE SELECT * FROM sets; END IF",
                    "CREATE PROCEDURE gathered() SELECT CONCAT(c23) a, 'é' b FROM kinds WHERE id < 3 ORDER BY id",
                    "CREATE PROCEDURE followed(OUT v varchar(5) CHARSET latin1) BEGIN SET v = 'é'; DELETE FROM item WHERE n = -7;"
                            + " SELECT CONCAT(c23) a FROM kinds WHERE id < 3 ORDER BY id; SELECT CONCAT(v) v; END",
                    "CREATE OR REPLACE PROCEDURE told(OUT v varchar(5) CHARSET latin1) SET v = 'é'");
            for (String results : List.of("NULL", "binary")) {
                pair.succeed("SET character_set_results = " + results);
                for (String sql : List.of(
                        "SELECT * FROM sets",
                        "SELECT * FROM kinds ORDER BY id",
                        "SELECT 'é', VERSION(), CONCAT(c23), @@sql_mode FROM kinds WHERE id = 1",
                        "SELECT MAX(c23) FROM kinds",
                        "/* a */ SELECT/**/c22, /*!40101 c23, */ /*!999999 id, */ c24 FROM kinds WHERE id = 1 -- b",
                        "SELECT a.c23, CONCAT(b.c23) FROM kinds a JOIN kinds b ON a.id = b.id + 1 WHERE a.id = 2",
                        "SELECT column_type FROM information_schema.columns"
                                + " WHERE table_schema = DATABASE() AND table_name = 'item' AND column_name = 's'",
                        "CALL sets(false)",
                        "CALL sets(true)",
                        "CALL gathered()",
                        "SHOW CREATE TABLE sets")) {
                    both(pair, sql);
                }
                pair.same("prepare", client -> client.prepare("SELECT CONCAT(c23) FROM kinds WHERE id = ?"));
                for (byte[] value : List.of(sized(253, "\u00c3\u00a9"), parameter(8, integer(7, 8)))) {
                    String sql = "SELECT CONCAT(c23), CONCAT(c23, ?), CONCAT(?) FROM kinds WHERE id = 1";
                    pair.samePrepared(sql, value, value);
                }
                pair.same("SET @a = CONVERT('é' USING latin1)", "SELECT @a", "SET @a = 'é'", "SELECT @a");
                pair.same("SET collation_connection = latin1_bin", "SELECT 'é'");
                pair.same("SET collation_connection = utf8mb4_general_ci", "SELECT 'é'");
                pair.same("BEGIN", "DELETE FROM kinds WHERE id = 1 RETURNING c23, CONCAT(c23)");
                pair.same("ROW_COUNT", client -> rows(client.query("SELECT ROW_COUNT(), CONVERT('é' USING latin1)")));
                pair.same("ROLLBACK", "LOCK TABLES kinds READ", "SELECT c23 FROM kinds ORDER BY id", "UNLOCK TABLES");
                pair.same("SELECT SQL_CALC_FOUND_ROWS c23 FROM kinds ORDER BY id LIMIT 1");
                pair.same("FOUND_ROWS", client -> rows(client.query("SELECT FOUND_ROWS(), CONVERT('é' USING latin1)")));
                pair.same("CALL followed(@v)");
                pair.samePrepared("CALL told(?)", sized(253, ""));
                for (String set : List.of("latin1", "utf8mb3")) {
                    pair.same("ALTER TABLE sets MODIFY e char(2) CHARSET " + set, "SELECT e FROM sets");
                    pair.succeed(
                            "CREATE TEMPORARY TABLE own (a char(1) CHARSET " + set + ")",
                            "INSERT INTO own VALUES ('é')");
                    pair.same("SELECT a FROM own", "DROP TEMPORARY TABLE own");
                }
            }
            pair.succeed(
                    "DROP PROCEDURE told",
                    "DROP PROCEDURE followed",
                    "DROP PROCEDURE gathered",
                    "DROP PROCEDURE sets",
                    "DROP TABLE sets");
        }
    }

    /** There the source itself is asked for FOUND_ROWS(), on the connection that also describes the query. */
    @Test
    void unconvertedResultsLeaveTheCountsOfALoneSource() throws Exception {
        try (RunningProxy proxy = RunningProxy.start(RunningProxy.sources(Backend.MARIADB, 1, 2) + RunningProxy.USERS);
                RawClient direct = Stage.MARIADB_DRIVER.direct(0, UTF8MB4);
                Pair pair = new Pair(new RawClient(proxy.port()), direct)) {
            pair.proxied().login("root", RunningProxy.PASSWORD, "shop", 0, UTF8MB4);
            String text = ", CONVERT('é' USING latin1)";
            for (String results : List.of("NULL", "binary")) {
                pair.succeed("SET character_set_results = " + results);
                for (String count : List.of("FOUND_ROWS()", "ROW_COUNT()")) {
                    pair.same(count, client -> client.prepare("SELECT " + count + text + " prepared"));
                }
                pair.same("SELECT 1 UNION SELECT 2 UNION SELECT 3", "SELECT FOUND_ROWS()" + text);
                pair.same("CREATE TABLE lone AS SELECT 1 a UNION SELECT 2", "SELECT ROW_COUNT()" + text);
                pair.same("CREATE PROCEDURE lone() SELECT a" + text + " FROM lone", "CALL lone()", "SELECT 'é'");
                pair.succeed("DROP TABLE lone", "DROP PROCEDURE lone");
            }
        }
    }

    private static String literal(byte[] bytes) {
        return "'"
                + new String(bytes, java.nio.charset.StandardCharsets.ISO_8859_1)
                        .replace("\\", "\\\\")
                        .replace("'", "\\'")
                + "'";
    }

    @ParameterizedTest
    @EnumSource
    void bytesInStringsArriveIntact(Stage stage) throws IOException {
        Random random = new Random(7);
        for (int collation : new int[] {UTF8MB4, UTF8MB3, LATIN1}) {
            try (Pair pair = stage.pair(0, collation)) {
                pair.succeed("DELETE FROM item");
                StringJoiner insert = new StringJoiner(",", "INSERT /* \u00ff */ INTO item (id, b) VALUES ", "");
                for (int id = 0; id < 60; id++) {
                    byte[] bytes = id < 2 ? utf8("😀é") : new byte[random.nextInt(id % 5 == 0 ? 600 : 6)];
                    if (id >= 2) {
                        random.nextBytes(bytes);
                    }
                    insert.add("(" + id + "," + (id % 2 == 0 ? "_binary " : "") + literal(bytes) + ")");
                }
                pair.same("insert", client -> client.command(3, latin1(insert.toString())));
                pair.same("SELECT id, b FROM item ORDER BY id");
            }
        }
    }

    @Test
    void messagesOfSeveralPackets() throws IOException {
        try (Pair pair = Stage.MARIADB_DRIVER.pair(DEPRECATE_EOF, UTF8MB4)) {
            pair.origins(false);
            // The first row fills its packet exactly, so an empty one follows.
            pair.same("SELECT REPEAT('a', 16777211) a", "SELECT REPEAT('a', 9000000) a, REPEAT('b', 9000000) b");
            byte[] bytes = new byte[9_000_000];
            new Random(1).nextBytes(bytes);
            pair.succeed("DELETE FROM item");
            pair.same(
                    "blob",
                    client -> client.command(3, latin1("INSERT INTO item (id, b) VALUES (1, " + literal(bytes) + ")")));
            pair.same("SELECT MD5(b) FROM item WHERE id = 1");
            pair.succeed("DELETE FROM item");
        }
    }

    @Test
    void aValueOfSeveralPacketsIsStoredAndReadBack() throws Exception {
        byte[] bytes = new byte[17 << 20];
        new Random(2).nextBytes(bytes);
        try (Server server = Backend.MARIADB.startPrivateServer("max_allowed_packet=64M");
                RunningProxy proxy = RunningProxy.start(
                        "databaseName: shop\ndataSources:\n  ds: {jdbcUrl: '%s', username: %s, password: %s}\n%s"
                                .formatted(
                                        server.createDatabase("large"),
                                        Backend.MARIADB.user(),
                                        Backend.MARIADB.password(),
                                        RunningProxy.USERS))) {
            for (String onServer : List.of("false", "true")) {
                try (Connection connection = DriverManager.getConnection(
                                proxy.url() + "?useServerPrepStmts=" + onServer, "app", RunningProxy.PASSWORD);
                        PreparedStatement insert = connection.prepareStatement("REPLACE INTO t VALUES (1, ?)");
                        PreparedStatement query = connection.prepareStatement("SELECT b FROM t")) {
                    Twin.execute(connection, "CREATE TABLE IF NOT EXISTS t (id int PRIMARY KEY, b longblob)");
                    Twin.execute(connection, "DELETE FROM t");
                    insert.setBytes(1, bytes);
                    assertThat(insert.executeUpdate()).isOne();
                    ResultSet rows = query.executeQuery();
                    assertThat(rows.next() && Arrays.equals(rows.getBytes(1), bytes))
                            .isTrue();
                }
            }
        }
    }

    @Test
    void aListOfVariablesKeepsItsLabelsAndOrigins() throws IOException {
        try (Pair pair = Stage.MARIADB_DRIVER.pair(0, UTF8MB4)) {
            String one = " WHERE variable_name = 'sql_select_limit'";
            pair.succeed("SET sql_select_limit = 5");
            pair.same(
                    "SELECT variable_name, v.Variable_Value FROM information_schema.session_variables v" + one,
                    "SELECT session_value, `read_only` FROM information_schema.system_variables" + one,
                    "SELECT information_schema.session_variables.variable_value FROM information_schema.session_variables"
                            + one);
        }
    }
}
