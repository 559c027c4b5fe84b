package io.kerf.it.proxy.mysql;

import static io.kerf.it.proxy.mysql.RawClient.*;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.it.proxy.RunningProxy;
import io.kerf.it.support.Answer;
import io.kerf.it.support.Backend;
import io.kerf.it.support.Twin;
import io.kerf.proxy.KerfProxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Counts, flags, warnings and errors are those of a direct connection. */
class MySqlCommandsTest {
    private static final Stage STAGE = Stage.MARIADB_DRIVER;

    @ParameterizedTest
    @EnumSource
    void affectedRowsAreFoundOrChanged(Stage stage) throws IOException {
        for (int capabilities : new int[] {0, FOUND_ROWS}) {
            try (Pair pair = stage.pair(capabilities, UTF8MB4)) {
                pair.origins(false);
                for (String table : List.of("item", "copied", "plain")) {
                    pair.succeed("DELETE FROM " + table);
                    for (String sql : List.of(
                            "INSERT INTO %s (id, n) VALUES (1, 1), (2, 2), (3, 3), (4, 3)",
                            "UPDATE %s SET n = 1 WHERE id = 1",
                            "UPDATE %s SET n = 1 WHERE id = 99",
                            "UPDATE %s SET n = 3",
                            "UPDATE IGNORE %s SET id = 2 WHERE id = 1",
                            "UPDATE IGNORE %s SET id = 3 WHERE id = 1",
                            "UPDATE %s SET n = id ORDER BY id DESC LIMIT 3",
                            "INSERT INTO %s (id, n) VALUES (4, 4) ON DUPLICATE KEY UPDATE n = 4",
                            "INSERT INTO %s (id, n) VALUES (4, 4) ON DUPLICATE KEY UPDATE n = 5",
                            "INSERT INTO %s (id, n) VALUES (5, 5) ON DUPLICATE KEY UPDATE n = 5",
                            "INSERT INTO %s (id) VALUES (2), (4), (5), (6), (7), (3) ON DUPLICATE KEY UPDATE n = 5",
                            "INSERT INTO %s (id) VALUES (2), (4), (5) ON DUPLICATE KEY UPDATE n = 5",
                            "INSERT INTO %s (id) SELECT id FROM kinds ON DUPLICATE KEY UPDATE n = 5",
                            "INSERT IGNORE INTO %s (id) VALUES (1), (2), (22) ON DUPLICATE KEY UPDATE n = 5",
                            "INSERT IGNORE INTO %s (id) VALUES (1), (2), (24) ON DUPLICATE KEY UPDATE n = 6",
                            "INSERT INTO %s (id) SELECT 20",
                            "INSERT INTO %s (id) SeLeCt 25",
                            "INSERT INTO %s (id) SELECT 21 FROM dual WHERE 0",
                            "INSERT IGNORE INTO %s (id) VALUES (1)",
                            "INSERT IGNORE INTO %s (id) VALUES (1), (8), (2)",
                            "REPLACE INTO %s (id, n) VALUES (1, 9), (10, 9)",
                            "DELETE FROM %s WHERE id > 2")) {
                        pair.same(sql.formatted(table));
                        pair.same("ROW_COUNT after " + sql, client -> List.of(client.value("SELECT ROW_COUNT()")));
                    }
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void duplicatesOfAnUpsertThatMovesRows(Stage stage) throws IOException {
        for (int capabilities : new int[] {0, FOUND_ROWS}) {
            try (Pair pair = stage.pair(capabilities, UTF8MB4)) {
                for (String rest : List.of(
                        "(1), (2) ON DUPLICATE KEY UPDATE id = id + 11",
                        "(1), (2), (7) ON DUPLICATE KEY UPDATE id = IF(id = 1, 12, id)",
                        "(1), (2), (7), (3) ON DUPLICATE KEY UPDATE id = id + 10",
                        "(1), (12), (7) ON DUPLICATE KEY UPDATE id = id + 11")) {
                    for (String verb : List.of("INSERT", "INSERT IGNORE")) {
                        pair.succeed("DELETE FROM item", "INSERT INTO item (id) VALUES (1), (2), (3)");
                        pair.same(verb + " INTO item (id) VALUES " + rest);
                    }
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void insertIds(Stage stage) throws IOException {
        try (Pair pair = stage.pair(0, UTF8MB4)) {
            for (String table : List.of("sbtest1", "counted")) {
                pair.succeed("CREATE TABLE " + table + " (id bigint AUTO_INCREMENT PRIMARY KEY, n int)");
                pair.same(
                        "INSERT INTO " + table + " (n) VALUES (1)",
                        "INSERT INTO " + table + " (n) VALUES (1), (2), (3)",
                        "INSERT INTO " + table + " VALUES (500, 1)",
                        "INSERT INTO " + table + " VALUES (602, 1), (601, 1), (604, 1), (603, 1)",
                        "INSERT INTO " + table + " VALUES (703, 1), (702, 1), (700, 1)",
                        "INSERT IGNORE INTO " + table + " VALUES (711, 1), (713, 1), (500, 1)",
                        "INSERT IGNORE INTO " + table + " VALUES (713, 1), (500, 1)",
                        "INSERT INTO " + table + " VALUES (801, 1), (NULL, 1), (900, 1)",
                        "INSERT INTO " + table + " (id) SELECT 911 UNION ALL SELECT 914 UNION ALL SELECT 912",
                        "UPDATE " + table + " SET n = LAST_INSERT_ID(77) WHERE id = 500");
                pair.same(
                        "INSERT INTO " + table + " VALUES (602, 2), (601, 1) ON DUPLICATE KEY UPDATE n = VALUES(n)",
                        "INSERT INTO " + table + " (id) SELECT 601 UNION ALL SELECT 602 ON DUPLICATE KEY UPDATE n = 3",
                        "UPDATE " + table + " SET id = 505 WHERE id = 500");
                pair.same("ALTER TABLE " + table + " MODIFY n bigint", "DROP TABLE " + table);
            }
            pair.succeed("REPLACE INTO copied (id) VALUES (1), (2)");
            pair.same("ALTER TABLE copied FORCE, ALGORITHM = COPY");
        }
    }

    @ParameterizedTest
    @EnumSource
    void anUpsertThatInsertsNothingReportsItsLastRow(Stage stage) throws IOException {
        for (int capabilities : new int[] {0, FOUND_ROWS}) {
            try (Pair pair = stage.pair(capabilities, UTF8MB4)) {
                pair.succeed(
                        "CREATE TABLE sbtest1 (serial bigint AUTO_INCREMENT, id int PRIMARY KEY, n int, KEY (serial))",
                        "INSERT INTO sbtest1 (id) VALUES (4), (3), (2), (1)");
                for (String rows : List.of(
                        "(1, 5), (2, 5), (3, 5)",
                        "(2, 6), (1, 6), (4, 6)",
                        "(2, 7), (1, 7), (4, 6)",
                        "(2, 7), (1, 7), (4, 6)",
                        "(2, 8), (3, 5)",
                        "(1, 8), (2, 8), (4, 6)")) {
                    pair.same("INSERT INTO sbtest1 (id, n) VALUES " + rows + " ON DUPLICATE KEY UPDATE n = VALUES(n)");
                }
                pair.succeed(
                        "DROP TABLE sbtest1",
                        "CREATE TABLE sbtest1 (serial bigint AUTO_INCREMENT, id int, tag char(1), n int, UNIQUE (id, tag), KEY (serial))",
                        "INSERT INTO sbtest1 (id, tag, n) VALUES (2, 'a', 0), (1, 'a', 0), (2, 'b', 0), (1, 'b', 0)");
                for (String rows : List.of(
                        "(id, tag, n) VALUES (1, 'a', 1), (2, 'b', 0)",
                        "(id, tag, n) VALUES (2, 'b', 0), (1, 'b', 1), (2, 'A', 0)",
                        "VALUES (90, 1, 'a', 2), (91, 2, 'b', 0)")) {
                    pair.same("INSERT INTO sbtest1 " + rows + " ON DUPLICATE KEY UPDATE n = VALUES(n)");
                }
                pair.succeed("ALTER TABLE sbtest1 ALTER tag SET DEFAULT 'b'");
                for (String rows : List.of(
                        "(id, n) VALUES (1, 3), (2, 0)",
                        "(id, tag, n) VALUES (1, 'a', 4), (2, CHAR(96 + 1), 0)",
                        "(id, tag, n) VALUES (1, 'a', 5), (2, 'a', 0), (2, DEFAULT, 0)",
                        "(id, tag, n) VALUES (1, 'a', 5), (2, DEFAULT, 0)")) {
                    pair.same("INSERT INTO sbtest1 " + rows + " ON DUPLICATE KEY UPDATE n = VALUES(n) -- no more");
                }
                pair.succeed("SET sql_mode = SIMULTANEOUS_ASSIGNMENT");
                pair.same("INSERT INTO sbtest1 (id, n) VALUES (1, 6), (2, 0)"
                        + " /*! ON DUPLICATE KEY UPDATE serial = serial, n = VALUES(n) */;");
                pair.samePrepared(
                        "INSERT INTO sbtest1 (id, n) VALUES (1, ?), (2, 0) ON DUPLICATE KEY UPDATE n = VALUES(n)",
                        join(integer(3, 2), integer(7, 4)));
                pair.succeed("DROP TABLE sbtest1");
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void storedCodeCountsAsItsClientDoes(Stage stage) throws IOException {
        try (Pair found = stage.pair(FOUND_ROWS, UTF8MB4);
                Pair changed = stage.pair(0, UTF8MB4)) {
            found.succeed("DELETE FROM plain", "DELETE FROM item", "INSERT INTO plain (id) VALUES (1), (2)");
            changed.succeed(
                    "CREATE PROCEDURE touch() UPDATE plain SET n = 5",
                    "CREATE FUNCTION touched() RETURNS int BEGIN UPDATE plain SET n = 5; RETURN ROW_COUNT(); END");
            for (Pair pair : List.of(found, changed, found)) {
                pair.same("CALL touch()", "SELECT touched()", "BEGIN", "UPDATE plain SET n = 5", "CALL touch()");
                pair.same(
                        "INSERT INTO item (id) VALUES (1), (2), (3), (4)",
                        "UPDATE item SET n = 4 + id",
                        "INSERT INTO item (id) VALUES (1), (2), (3), (6) ON DUPLICATE KEY UPDATE n = 5",
                        "INSERT INTO item (id) SELECT id FROM kinds ON DUPLICATE KEY UPDATE n = 5",
                        "INSERT INTO item (id) VALUES (1) ON DUPLICATE KEY UPDATE n = 5",
                        "INSERT INTO item (id) VALUES (1), (8) ON DUPLICATE KEY UPDATE n = 5",
                        "INSERT INTO item (id) VALUES (9), (8) ON DUPLICATE KEY UPDATE n = 5",
                        "INSERT IGNORE INTO item (id) VALUES (9), (10) ON DUPLICATE KEY UPDATE n = 5",
                        "ROLLBACK");
            }
            changed.succeed("DROP PROCEDURE touch", "DROP FUNCTION touched");
        }
    }

    @ParameterizedTest
    @EnumSource
    void theInsertIdIsThatOfARowWhichWasInserted(Stage stage) throws IOException {
        try (Pair pair = stage.pair(FOUND_ROWS, UTF8MB4)) {
            pair.succeed(
                    "CREATE TABLE sbtest1 (serial bigint AUTO_INCREMENT, id int PRIMARY KEY, n int, KEY (serial))",
                    "INSERT INTO sbtest1 (id) VALUES (1), (2)");
            for (String sql : List.of(
                    "INSERT IGNORE INTO sbtest1 (id) VALUES (1), (4), (3)",
                    "INSERT IGNORE INTO sbtest1 (id) VALUES (1), (5)",
                    "INSERT INTO sbtest1 (id) VALUES (2), (7), (6) ON DUPLICATE KEY UPDATE n = n")) {
                // The keys themselves differ, since Kerf uses one up for a row that is skipped.
                pair.same(sql, client -> {
                    String key = client.query(sql).get(0).replaceFirst(".* id[ =](\\d+).*", "$1");
                    return List.of(
                            client.value("SELECT id FROM sbtest1 WHERE serial = LAST_INSERT_ID() AND serial = " + key));
                });
            }
            for (String sql : List.of("CREATE TABLE sbtest1 (id int)", "SELECT id FROM sbtest1 ORDER BY nothing")) {
                pair.same(sql, client -> List.of(client.query(sql).get(0).substring(0, 16)));
            }
            pair.succeed("DROP TABLE sbtest1");
            for (String sql :
                    List.of("DESCRIBE sbtest1", "INSERT INTO sbtest1 VALUES (1)", "SELECT n FROM sbtest1 ORDER BY n")) {
                pair.same(sql, client -> List.of(client.query(sql).get(0).substring(0, 16)));
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void warningsAndErrors(Stage stage) throws IOException {
        try (Pair pair = stage.pair(0, UTF8MB4)) {
            pair.succeed("DELETE FROM item", "INSERT INTO item (id) VALUES (1), (5), (6)");
            for (String sql : List.of(
                    "INSERT IGNORE INTO item (id, s) VALUES (2, 'too long')",
                    "INSERT INTO item (id, s) VALUES (3, 'too long')",
                    "INSERT INTO item (id) VALUES (1)",
                    "INSERT INTO item (id, n) VALUES (3, 1e12)",
                    "INSERT INTO item (id, n) VALUES (3, 1 / 0)",
                    "SELECT CAST('2020-01-01 10:00:00' AS TIME) + 0, CAST('1 ' AS SIGNED), 1 / 0",
                    "SELECT CAST('1 ' AS SIGNED) FROM item WHERE id = 1",
                    "SELECT 1 / 0, CAST('x' AS SIGNED)",
                    "SELECT CAST(CONCAT(id, 'x') AS SIGNED) FROM item WHERE id IN (2, 5) ORDER BY id",
                    "SELECT SUM(id / 0) FROM item",
                    "SELECT id FROM item WHERE n = '5x' ORDER BY id",
                    "SELECT id FROM item WHERE id = 1",
                    "SELECT id / 0 FROM item WHERE id IN (2, 5)",
                    "INSERT INTO item (id, s) VALUES (10, ''), (11, ''), (13, 'too long')",
                    "INSERT INTO item (id, n) VALUES (10, 1), (11, 1e12)",
                    "INSERT IGNORE INTO item (id, n, s) VALUES (10, 1, 'too long'), (11, 1e12, 'a       '), (12, 1e12, '')",
                    "INSERT IGNORE INTO item (id, s) VALUES (14, ''), (15, 'too long'), (16, 'too long') RETURNING id",
                    "UPDATE IGNORE item SET n = id / 0 WHERE id IN (10, 11)",
                    "UPDATE item SET n = 1 WHERE s = '' AND n = '5x'",
                    "SELECT nothing FROM plain",
                    "CREATE TABLE IF NOT EXISTS plain (id int)",
                    "SELEC 1")) {
                pair.same(sql);
                for (String question : List.of(
                        "SHOW COUNT(*) WARNINGS", "SELECT @@warning_count", "SHOW WARNINGS", "SHOW ERRORS LIMIT 1")) {
                    pair.same(question + " after " + sql, client -> client.query(question));
                }
            }
            pair.same("DROP TABLE IF EXISTS nothing");
            assertThat(pair.proxied().value("SHOW WARNINGS")).endsWith("'shop.nothing'");
            pair.same("", "-- nothing", "/*!999999 no */");
            pair.same("INSERT INTO item (id, n) VALUES (3, 'x')", "SET sql_mode = ONLY_FULL_GROUP_BY");
            for (String sql :
                    List.of("SELEC 1", "SELECT * FROM nothing", "SELECT c1 FROM kinds WHERE id = 1 GROUP BY c2")) {
                pair.same("prepared " + sql, client -> client.prepare(sql));
                pair.same(sql);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void statusFlags(Stage stage) throws IOException {
        try (Pair pair = stage.pair(DEPRECATE_EOF, UTF8MB4)) {
            pair.same("BEGIN", "SELECT id FROM kinds WHERE id = 1", "COMMIT", "SET autocommit = 0");
            pair.same("SELECT 1", "SET @a = 1", "DO 1", "DESCRIBE item", "SELECT @@in_transaction");
            pair.same(
                    "SELECT COUNT(*) FROM information_schema.session_variables WHERE variable_name = 'autocommit'",
                    "SELECT COUNT(*) FROM information_schema.tables WHERE table_name = 'item' AND table_schema = DATABASE()",
                    "SELECT COUNT(*) > 0 FROM information_schema.engines",
                    "SHOW TABLES LIKE 'absent'");
            pair.same("START TRANSACTION READ ONLY", "SELECT 1", "SHOW VARIABLES LIKE 'in_transaction'", "COMMIT");
            pair.same("SAVEPOINT a", "SAVEPOINT b", "SAVEPOINT c", "SELECT @@in_transaction", "RELEASE SAVEPOINT C");
            pair.same("ROLLBACK TO c", "ROLLBACK TO b", "SET TRANSACTION READ WRITE");
            pair.same("INSERT INTO item (id) VALUES (901), (902)", "ROLLBACK TO a", "ROLLBACK TO b");
            pair.same("SELECT COUNT(*) FROM item WHERE id IN (901, 902)", "COMMIT", "ROLLBACK TO a");
            for (String end : List.of("COMMIT", "ROLLBACK", "BEGIN", "DROP TABLE IF EXISTS absent")) {
                pair.succeed("SAVEPOINT a", end);
                assertThat(pair.same(end, client -> client.query("ROLLBACK TO a"))
                                .get(0))
                        .startsWith("error 1305");
                pair.succeed("ROLLBACK");
            }
            pair.same("SELECT id FROM kinds WHERE id = 1", "ROLLBACK", "SET autocommit = 1");
            pair.same("SELECT @@character_set_client, @@character_set_results");
            pair.same("SELECT DATABASE(), USER(), CURRENT_USER LIMIT 0");
            assertThat(pair.proxied().value("SELECT DATABASE() FROM kinds a JOIN kinds b ON a.id = b.id + 1 LIMIT 1"))
                    .isEqualTo("shop");
            assertThat(pair.proxied().value("SELECT DISTINCT DATABASE() FROM kinds"))
                    .isEqualTo("shop");
            pair.same("mode", client -> List.of(client.value("SELECT @@sql_mode")));
            pair.same("SET sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI_QUOTES'", "SELECT '\\' a");
            pair.same("ping", client -> client.command(0x0E));
        }
    }

    @ParameterizedTest
    @EnumSource
    void followedCodeSeesItsOwnCountsAndWarnings(Stage stage) throws IOException {
        for (int flags : new int[] {0, FOUND_ROWS}) {
            try (Pair pair = stage.pair(MULTI_STATEMENTS | flags, UTF8MB4)) {
                pair.origins(false);
                pair.same("""
                        SET STATEMENT max_statement_time = 60 FOR CREATE OR REPLACE PROCEDURE followed() BEGIN
                          DECLARE CONTINUE HANDLER FOR SQLWARNING SET @warned = 1;
                          INSERT INTO item (id) VALUES (901), (902); INSERT IGNORE INTO item (id) VALUES (901);
                          UPDATE item SET id = id WHERE id > 900; SET @same = ROW_COUNT();
                          DELETE FROM item WHERE id > 900;
                        END""");
                pair.same("CALL followed()", "SELECT @warned + 0 w, @same + 0 s", "DROP PROCEDURE followed");
                pair.same("""
                        SET STATEMENT max_statement_time = 60 FOR CREATE FUNCTION told(k INT) RETURNS INT BEGIN
                          DECLARE m TEXT;
                          DECLARE CONTINUE HANDLER FOR 1062 GET DIAGNOSTICS CONDITION 1 m = MESSAGE_TEXT;
                          INSERT INTO item (id) VALUES (901); INSERT INTO item (id) VALUES (901);
                          DELETE FROM item WHERE id > 900; RETURN CRC32(m) % 999 + k;
                        END""");
                pair.same(
                        "SELECT SUM(IF(id = 2, told(id), 0)) FROM kinds",
                        "SELECT told(1) + 1 / 0 n",
                        "DROP FUNCTION told");
                pair.same(
                        "CREATE TABLE tally (n INT)",
                        "INSERT INTO tally VALUES (1), (2)",
                        "CREATE FUNCTION tallied() RETURNS INT BEGIN UPDATE tally SET n = n + 1; RETURN 7; END",
                        "CREATE PROCEDURE counts() BEGIN DELETE FROM item WHERE id > 900; SET @v = tallied(); SELECT tallied(); END",
                        "CALL counts()",
                        "DROP PROCEDURE counts",
                        "DROP FUNCTION tallied",
                        "DROP TABLE tally");
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void severalStatementsAndResults(Stage stage) throws IOException {
        try (Pair pair = stage.pair(MULTI_STATEMENTS, UTF8MB4)) {
            pair.same("SELECT ';' a; DO 1; SELECT id FROM kinds WHERE id = 2;", "SELECT 1; SELECT nothing; SELECT 3");
            pair.same("""
                    CREATE PROCEDURE two(x int, OUT y int) BEGIN
                      DECLARE CONTINUE HANDLER FOR 1062 BEGIN END;
                      IF x > 0 THEN SELECT CASE x WHEN 1 THEN IF(x, 1, 2) END a; END IF;
                      l: LOOP LEAVE l; END LOOP l;
                      CASE x WHEN 1 THEN SELECT 2 b; ELSE DO 0; END CASE;
                      SET y = 7;
                    END; CALL two(1, @y); SELECT @y + 0 y""");
            pair.same("""
                    CREATE TRIGGER IF NOT EXISTS t BEFORE INSERT ON plain FOR EACH ROW
                    IF NEW.n = 0 THEN SET NEW.n = 1; ELSEIF NEW.n = 1 THEN SET NEW.n = 2; END IF; DROP TRIGGER t""");
            pair.origins(false);
            pair.samePrepared("CALL two(?, ?)", join(integer(3, 2), integer(1, 4)), join(integer(3, 2), integer(0, 4)));
            pair.same(
                    "CREATE OR REPLACE PROCEDURE two() BEGIN SELECT 1 a; SELECT 2 b; SIGNAL SQLSTATE '45000'; END",
                    "BEGIN");
            pair.same("CALL two(); SELECT 3");
            pair.samePrepared("CALL two()");
            pair.same("SELECT COUNT(*) FROM plain", "COMMIT");
            pair.same("""
                    CREATE OR REPLACE PROCEDURE two() BEGIN
                      SELECT 1 a FROM dual WHERE 0; SELECT 2 b; SELECT 3 c FROM dual WHERE 0; SELECT 4 d FROM dual WHERE 0;
                      SIGNAL SQLSTATE '45000';
                    END""", "CALL two()");
            pair.samePrepared("CALL two()");
            pair.same("DROP PROCEDURE two");
            pair.same("off", client -> client.command(0x1B, integer(1, 2)));
            pair.succeed("DELETE FROM plain");
            assertThat(pair.proxied().query("INSERT INTO plain (id) VALUES (1); DO 1"))
                    .singleElement()
                    .asString()
                    .startsWith("error 1064 #42000");
            pair.same("SELECT id FROM plain;");
        }
    }

    @Test
    void rowLimitsAndTimeoutsHoldForTheWholeStatement() throws IOException {
        try (Pair pair = STAGE.pair(0, UTF8MB4)) {
            pair.origins(false);
            for (String limit : List.of("1", "0", "DEFAULT")) {
                pair.same("SET @a = 1, SQL_SELECT_LIMIT = " + limit, "SELECT @@sql_select_limit LIMIT 1");
                pair.same(
                        "SELECT id FROM kinds ORDER BY id DESC",
                        "SELECT id FROM kinds ORDER BY id LIMIT 3",
                        "SELECT COUNT(*) FROM (SELECT id FROM kinds ORDER BY id LIMIT 3) t",
                        "SET STATEMENT max_statement_time=50, sql_select_limit=2 FOR SELECT id FROM kinds ORDER BY id");
            }
            assertThat(pair.proxied().query("SET STATEMENT max_statement_time=1 FOR SELECT SLEEP(100)"))
                    .last()
                    .asString()
                    .startsWith("error 1969 #70100");
        }
    }

    @Test
    void aPointSelectIsOneStatementForTheSourceWhateverClientsHaveSet() throws Exception {
        String yaml = RunningProxy.sources(Backend.MARIADB, 2, 1) + Stage.RULES + RunningProxy.USERS;
        try (RunningProxy proxy = RunningProxy.start(yaml);
                Connection one = proxy.connect("root");
                Connection other = proxy.connect("root")) {
            Twin.execute(one, "CREATE TABLE item (id int PRIMARY KEY)");
            long[] questions = new long[2];
            for (int round = 0; round < 2; round++) {
                for (int i = 0; i < 10; i++) {
                    Twin.execute(i % 2 == 0 ? one : other, "SELECT * FROM item WHERE id = " + 2 * i);
                }
                Answer.Table status = (Answer.Table) Answer.of(one, "SHOW SESSION STATUS LIKE 'Questions'");
                questions[round] =
                        Long.parseLong(String.valueOf(status.rows().get(0).get(1)));
            }
            assertThat(questions[1] - questions[0]).isEqualTo(11);
        }
    }

    /** MySQL's driver asks for unconverted results, whose character sets a source has to describe once. */
    @Test
    void aPointSelectOfConnectorJIsOneStatementWhateverItsLiterals() throws Exception {
        String yaml = RunningProxy.sources(Backend.MARIADB, 2, 1) + Stage.RULES + RunningProxy.USERS;
        try (RunningProxy proxy = RunningProxy.start(yaml)) {
            for (String onServer : List.of("false", "true")) {
                String url = proxy.url().replace("jdbc:mariadb", "jdbc:mysql") + "?useServerPrepStmts=" + onServer;
                try (Connection connection = DriverManager.getConnection(url, "root", RunningProxy.PASSWORD);
                        PreparedStatement select =
                                connection.prepareStatement("SELECT * FROM item WHERE id = ? AND s <> ?")) {
                    Twin.execute(
                            connection, "CREATE TABLE IF NOT EXISTS item (id int PRIMARY KEY, s text CHARSET latin1)");
                    long[] questions = new long[2];
                    for (int round = 0; round < 2; round++) {
                        for (int i = 0; i < 10; i++) {
                            select.setInt(1, 100 * round + 2 * i);
                            select.setString(2, "@set " + round + i + " set");
                            select.executeQuery().close();
                            Twin.execute(connection, "SELECT s FROM item WHERE id = 2 /* trace " + round + i + " */");
                        }
                        Answer.Table status = (Answer.Table) Answer.of(
                                connection,
                                "SHOW SESSION STATUS WHERE Variable_name IN ('Questions', 'Com_stmt_prepare')");
                        questions[round] = status.rows().stream()
                                .mapToLong(row -> Long.parseLong(String.valueOf(row.get(1))))
                                .sum();
                    }
                    assertThat(questions[1] - questions[0]).as(url).isEqualTo(21);
                }
            }
        }
    }

    @Test
    void aClientTakesItsSettingsToAnotherDatabase(@TempDir Path folder) throws Exception {
        Files.writeString(folder.resolve("global.yaml"), RunningProxy.USERS);
        for (String name : List.of("shop", "other")) {
            Files.writeString(
                    folder.resolve("database-" + name + ".yaml"),
                    RunningProxy.sources(Backend.MARIADB, 1, 2).replace("databaseName: shop", "databaseName: " + name));
        }
        try (KerfProxy proxy = KerfProxy.start(folder, null, null, 0);
                RawClient client = new RawClient(proxy.address().getPort())) {
            client.login("app", RunningProxy.PASSWORD, "", 0, LATIN1);
            for (String name : List.of("shop", "other")) {
                try (RawClient dump = new RawClient(proxy.address().getPort())) {
                    dump.login("app", RunningProxy.PASSWORD, "", 0, LATIN1);
                    dump.query("START TRANSACTION /*!40100 WITH CONSISTENT SNAPSHOT */");
                    assertThat(dump.command(2, utf8(name))).containsExactly("ok rows 0 id 0 warnings 0 status 3 ");
                }
            }
            assertThat(client.query("CREATE TABLE shop.t (id int)").get(0)).startsWith("ok");
            client.query("USE shop");
            client.query("SET @a = 'kept', autocommit = 0");
            client.prepare("INSERT INTO t VALUES (1)");
            assertThat(client.execute().get(0)).startsWith("ok rows 1");
            assertThat(client.query("USE other").get(0)).contains("refuses a change of database");
            client.query("COMMIT");
            assertThat(client.command(2, utf8("other")).get(0)).startsWith("ok");
            assertThat(client.value("SELECT CONCAT_WS(' ', DATABASE(), @a, @@autocommit, COLLATION(''))"))
                    .isEqualTo("other kept 0 latin1_swedish_ci");
            assertThat(client.execute().get(0)).contains("refuses a statement that was prepared in shop");
        }
    }

    @ParameterizedTest
    @EnumSource
    void listsHaveTheServersColumns(Stage stage) throws IOException {
        try (Pair pair = stage.pair(0, LATIN1)) {
            for (String list : List.of(
                    "FULL TABLES",
                    "TABLES LIKE 'it%'",
                    "DATABASES",
                    "TABLE STATUS",
                    "INDEX FROM kinds",
                    "TRIGGERS",
                    "EVENTS",
                    "FUNCTION STATUS")) {
                pair.same(list, client -> columns(client.query("SHOW " + list)));
                pair.same("prepared " + list, client -> client.prepare("SHOW " + list));
            }
            pair.samePrepared("SHOW TABLES LIKE 'it%'");
        }
    }

    @ParameterizedTest
    @EnumSource
    void queriesThatKerfAnswersHaveTheServersColumns(Stage stage) throws IOException {
        try (Pair pair = stage.pair(0, LATIN1)) {
            for (String sql : List.of(
                    "SELECT CONNECTION_ID()",
                    "SELECT @@autocommit, 1, @@session.autocommit a",
                    "SELECT table_name, table_rows, t.engine e, create_time FROM information_schema.tables t",
                    "SELECT * FROM information_schema.COLUMNS WHERE table_name = 'item' ORDER BY ordinal_position",
                    "SELECT * FROM (SELECT table_name, table_rows FROM information_schema.tables) x",
                    "SELECT table_name FROM information_schema.tables UNION SELECT column_name FROM information_schema.columns",
                    "SELECT t.table_name, c.column_type, k.c21, table_rows + 1 FROM information_schema.tables t"
                            + " LEFT JOIN information_schema.columns c ON 0 LEFT JOIN kinds k ON k.id = t.version",
                    "SELECT table_schema, SUM(data_length) FROM information_schema.tables GROUP BY 1",
                    "SELECT DISTINCT column_type, column_default, column_name FROM information_schema.columns",
                    "SELECT column_default, data_type, COUNT(*) FROM information_schema.columns GROUP BY 1, 2",
                    "SELECT DISTINCT table_name, table_type, engine, table_comment FROM information_schema.tables",
                    "SELECT DISTINCT LOWER(column_type), LOWER(data_type) FROM information_schema.columns",
                    "SELECT table_name, GROUP_CONCAT(column_type), MIN(column_type) FROM information_schema.columns GROUP BY 1",
                    "SELECT MAX(column_default), MAX(column_name) FROM information_schema.columns",
                    "SELECT table_name, MIN(column_type), MAX(column_default), MAX(column_name) FROM information_schema.columns GROUP BY 1",
                    "SELECT MIN(column_type) FROM information_schema.columns GROUP BY table_name WITH ROLLUP",
                    "SELECT MAX(table_comment), MAX(table_rows), MAX(create_time) FROM information_schema.tables GROUP BY engine",
                    "SELECT MAX(routine_definition), MAX(sql_mode) FROM information_schema.routines GROUP BY routine_name",
                    "SELECT LOWER(column_type), CONCAT(column_default, 'a') FROM information_schema.columns ORDER BY column_name",
                    "SELECT * FROM information_schema.schemata")) {
                pair.same(sql, client -> columns(client.query(sql)));
                pair.same("prepared " + sql, client -> client.prepare(sql));
                pair.same("executed " + sql, client -> columns(client.execute()));
            }
            for (int i = 0; i < 3; i++) {
                pair.same("SELECT version / 0 v FROM information_schema.tables"
                        + " WHERE table_schema = DATABASE() AND table_name = 'item'");
            }
            for (String list : List.of("SHOW PROCESSLIST", "SHOW FULL PROCESSLIST")) {
                pair.same(list, client -> client.query(list).subList(0, 8));
            }
            pair.succeed("CREATE TRIGGER `wide` BEFORE INSERT ON kinds FOR EACH ROW SET NEW.c24 = '" + "x".repeat(1100)
                    + "'");
            for (String sql : List.of("SHOW CREATE TRIGGER wide", "SHOW CREATE TABLE kinds")) {
                pair.same(sql, client -> columns(client.query(sql)));
                pair.same("prepared " + sql, client -> client.prepare(sql));
            }
            pair.succeed("DROP TRIGGER wide");
            pair.same("SHOW CREATE TABLE kinds");
            pair.samePrepared("SHOW CREATE TABLE kinds");
            pair.samePrepared("SELECT @@autocommit");
            pair.samePrepared("SELECT ordinal_position, column_type FROM information_schema.columns"
                    + " WHERE table_schema = DATABASE() AND table_name = 'item' AND column_name = 's'");
            pair.proxied().prepare("SELECT CONNECTION_ID()");
            List<String> alone = Pair.rows(pair.proxied().execute());
            pair.proxied().prepare("SELECT CONNECTION_ID() FROM kinds WHERE id = 1");
            assertThat(alone).isEqualTo(Pair.rows(pair.proxied().execute()));
        }
    }

    private static List<String> columns(List<String> answer) {
        return answer.stream().filter(line -> line.startsWith("column")).toList();
    }

    @Test
    void oneSourceKeepsNothingForAnIdleClient() throws Exception {
        String yaml = RunningProxy.sources(Backend.MARIADB, 1, 1) + "rules:\n- !BROADCAST {tables: [copied]}\n";
        try (RunningProxy proxy = RunningProxy.start(yaml + RunningProxy.USERS);
                RawClient one = new RawClient(proxy.port());
                RawClient other = new RawClient(proxy.port())) {
            one.login("root", RunningProxy.PASSWORD, "shop", 0, UTF8MB4);
            other.login("root", RunningProxy.PASSWORD, "shop", 0, UTF8MB4);
            List<String> unset = other.query("SELECT @v");
            one.query("SET autocommit = 0, @v = 1");
            for (int round = 0; round < 2; round++) {
                assertThat(one.query("SELECT @v")).endsWith("row \0011", "eof warnings 0 status 0");
                assertThat(other.query("SELECT @v")).isEqualTo(unset);
            }
        }
    }

    @Test
    void fieldListGivesColumnsAndDefaults() throws IOException {
        try (RawClient client = STAGE.client(0, UTF8MB4)) {
            assertThat(client.fieldList("item", "")).hasSize(4);
            assertThat(client.fieldList("item", "n%"))
                    .singleElement()
                    .asString()
                    .contains("shop, item, item, n, n")
                    .endsWith("default \u00015");
            assertThat(client.fieldList("nothing", ""))
                    .singleElement()
                    .asString()
                    .contains("#42S02");
        }
    }

    @Test
    void longDataWaitsForOneExecution() throws IOException {
        try (Pair pair = STAGE.pair(0, UTF8MB4)) {
            pair.succeed("DELETE FROM item");
            pair.same("long data", client -> {
                List<String> lines = new ArrayList<>(client.prepare("REPLACE INTO item (id, b) VALUES (1, ?)"));
                client.send(0x18, client.statement(), integer(0, 2), utf8("dropped"));
                lines.addAll(client.command(0x1A, client.statement()));
                client.send(0x18, client.statement(), integer(0, 2), latin1("\u00ff'"));
                client.send(0x18, client.statement(), integer(0, 2), latin1("\0b"));
                lines.addAll(client.execute(integer(252, 2)));
                lines.addAll(client.query("SELECT b FROM item WHERE id = 1"));
                client.send(0x18, client.statement(), integer(1, 2), utf8("no such parameter"));
                lines.add(client.execute(join(integer(252, 2), latin1("\1x")))
                        .get(0)
                        .substring(0, 10));
                client.send(0x19, client.statement());
                lines.add(client.execute().get(0).substring(0, 10));
                return lines;
            });
            pair.same("unknown column", client -> client.prepare("SELECT nothing FROM plain"));
        }
    }

    @ParameterizedTest
    @EnumSource
    void aCursorsRowsWaitWhileOtherStatementsRun(Stage stage) throws IOException {
        for (int capabilities : new int[] {0, DEPRECATE_EOF}) {
            try (Pair pair = stage.pair(capabilities, LATIN1)) {
                pair.origins(false);
                for (String sql : List.of(
                        "SELECT id, c7, c21, c27 FROM kinds ORDER BY id DESC",
                        "SELECT id FROM kinds WHERE id = 9",
                        "SELECT seq FROM seq_1_to_2000")) {
                    pair.same(sql, client -> {
                        client.prepare(sql);
                        byte[] id = client.statement();
                        client.query("BEGIN");
                        List<String> lines = new ArrayList<>(client.open(id));
                        for (int most : new int[] {1, 0, 3, 3000, 1}) {
                            lines.addAll(client.fetch(id, most));
                            lines.add(client.value("SELECT COUNT(*) FROM kinds"));
                            client.query("COMMIT");
                        }
                        for (int i = 0; i < 2; i++) {
                            client.open(id);
                            lines.addAll(client.fetch(id, 2));
                        }
                        client.command(0x1A, id);
                        lines.addAll(client.fetch(id, 1));
                        return lines;
                    });
                }
            }
        }
    }

    @Test
    void releaseEndsTheConnectionAfterItsTransaction() throws IOException {
        for (String end : List.of("COMMIT RELEASE", "rollback work and no chain release")) {
            try (Pair pair = STAGE.pair(0, UTF8MB4)) {
                pair.succeed("DELETE FROM item", "COMMIT NO RELEASE", "BEGIN", "INSERT INTO item (id) VALUES (1), (2)");
                pair.same(end);
                pair.same("after " + end, client -> List.of(client.rest()));
            }
            try (Pair pair = STAGE.pair(0, UTF8MB4)) {
                pair.same(end, client -> List.of(client.value("SELECT COUNT(*) FROM item")));
            }
        }
    }

    @Test
    void preparedStatementsAreBounded() throws IOException {
        try (RawClient client = STAGE.client(DEPRECATE_EOF, UTF8MB4)) {
            for (int i = 0; i < 16382; i++) {
                assertThat(client.prepare("COMMIT")).isEmpty();
            }
            assertThat(client.prepare("COMMIT").get(0)).startsWith("error 1461");
            client.send(0x19, client.statement());
            assertThat(client.prepare("COMMIT")).isEmpty();
        }
    }

    @Test
    void resetForgetsTheSession() throws IOException {
        try (Pair pair = STAGE.pair(0, LATIN1)) {
            pair.succeed(
                    "DELETE FROM item",
                    "SET @a = 1, NAMES utf8mb4, autocommit = 0",
                    "INSERT INTO item (id) VALUES (1)");
            pair.same("reset", client -> {
                client.prepare("SELECT 1");
                return List.of(
                        client.command(0x1F).get(0),
                        client.execute().get(0).substring(0, 10),
                        client.value(
                                "SELECT CONCAT(@a IS NULL, @@character_set_client, COUNT(*)) FROM item WHERE id = 1"));
            });
        }
    }

    @Test
    void aClientMayChooseItsDatabaseLater() throws IOException {
        try (RawClient client = new RawClient(STAGE.proxy().port())) {
            assertThat(client.login("app", RunningProxy.PASSWORD, "", 0, UTF8MB4))
                    .startsWith("ok");
            assertThat(client.value("SELECT DATABASE() IS NULL")).isEqualTo("1");
            assertThat(client.value("SELECT COUNT(*) FROM shop.kinds")).isEqualTo("4");
            assertThat(client.value("SHOW DATABASES LIKE 'sh%'")).isEqualTo("shop");
            for (String sql : List.of(
                    "SELECT * FROM kinds", "SHOW TABLES", "DROP TABLE kinds", "DELETE FROM kinds", "DESC kinds")) {
                assertThat(client.query(sql).get(0)).as(sql).startsWith("error 1046");
            }
            assertThat(client.command(2, utf8("nothing")).get(0)).startsWith("error 1049");
            assertThat(client.query("USE `shop`;").get(0)).startsWith("ok");
            assertThat(client.value("SELECT DATABASE()")).isEqualTo("shop");
        }
    }

    @Test
    void whatIsNotSupportedGetsAnErrorAndNoMore() throws IOException {
        try (RawClient client = STAGE.client(0, UTF8MB4)) {
            for (int command : new int[] {0, 5, 8, 9, 0x12, 0xFA}) {
                assertThat(client.command(command).get(0)).startsWith("error 1047");
            }
            assertThat(client.query("LOAD DATA LOCAL INFILE 'x' INTO TABLE plain")
                            .get(0))
                    .contains("refuses LOAD DATA LOCAL");
            assertThat(client.query("SET NAMES swe7").get(0)).contains("refuses the character set swe7");
            assertThat(client.prepare("SHOW PROCESSLIST")).isNotEmpty();
            assertThat(client.command(0x1C, client.statement(), integer(1, 4)).get(0))
                    .startsWith("error 1421");
            assertThat(client.value("SELECT 1")).isEqualTo("1");
        }
        try (RawClient compressing = new RawClient(STAGE.proxy().port())) {
            assertThat(compressing.login("root", RunningProxy.PASSWORD, "shop", COMPRESS, UTF8MB4))
                    .contains("does not compress");
        }
    }
}
