package io.kerf.it.proxy.mysql;

import static io.kerf.it.proxy.mysql.Pair.rows;
import static io.kerf.it.proxy.mysql.RawClient.*;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Warnings, errors and what comes before an error are those of one database. */
class MySqlConditionsTest {
    private static Pair filled(Stage stage) throws IOException {
        Pair pair = stage.pair(0, UTF8MB4);
        pair.origins(false);
        for (String table : List.of("item", "plain")) {
            pair.succeed(
                    "DELETE FROM " + table,
                    "INSERT INTO " + table + " (id, n, s) VALUES (1, 1, '1x'), (2, 2, 'a'), (3, 3, 'a'), (4, 4, '4')");
        }
        return pair;
    }

    private static void warnAlike(Pair pair, String... statements) throws IOException {
        for (String sql : statements) {
            pair.same(sql);
            assertThat(pair.same("warnings of " + sql, client -> rows(client.query("SHOW WARNINGS"))))
                    .as(sql)
                    .isNotEmpty();
        }
    }

    @ParameterizedTest
    @EnumSource
    void whatKerfStopsFailsAsOnAServer(Stage stage) throws IOException {
        try (Pair pair = filled(stage)) {
            for (String sql : List.of(
                    "SELECT nofn(id) FROM item",
                    "DELETE FROM item WHERE nofn(id)",
                    "DROP VIEW item",
                    "INSERT INTO item (s, id) VALUES ('a')",
                    "INSERT INTO item (nope) VALUES (71)",
                    "INSERT INTO item (id) VALUES (nope)",
                    "INSERT INTO item (id) VALUES (71), (NULL)",
                    "INSERT INTO item (s) VALUES ('a')",
                    "INSERT INTO item (id) SELECT NULL FROM item",
                    "UPDATE item SET id = NULL WHERE id = 1",
                    "INSERT INTO item (id) VALUES ('x')",
                    "INSERT INTO item (id) VALUES (71), (99999999999)",
                    "UPDATE item SET id = 'x' WHERE id = 1")) {
                Pair.Exchange failing = client -> client.query(sql).stream()
                        .map(line -> line.replaceAll("oracle_\\d+", "shop").replaceAll(" at row \\d+", ""))
                        .toList();
                assertThat(pair.same(sql, failing)).singleElement().asString().startsWith("error");
            }
            pair.same(
                    "a query of another width",
                    client -> List.of(client.query("INSERT INTO item (id, n) SELECT id + 90 FROM item")
                            .get(0)
                            .substring(0, 16)));
            pair.same("SELECT id FROM item ORDER BY id");
            pair.succeed("SET sql_mode = ''");
            assertThat(pair.proxied().query("INSERT INTO item (s) VALUES ('a')").get(0))
                    .startsWith("error 30202");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aWarningCountsForEachRowOrOnceForTheStatement(Stage stage) throws IOException {
        try (Pair pair = filled(stage)) {
            warnAlike(
                    pair,
                    "SELECT s + 0 FROM item WHERE id IN (2, 3)",
                    "SELECT CAST('`a`.`b`.`c` kinds_1' AS SIGNED) x",
                    "SELECT 1 / (id - id) FROM kinds",
                    "SELECT 1 / (id - id) FROM kinds LIMIT 9",
                    "SELECT SUM(1 / (id - id)) FROM kinds",
                    "SELECT id FROM kinds WHERE 1 / (id - id)",
                    "SELECT CAST('x' AS SIGNED) FROM item WHERE id IN (2, 3)",
                    "SELECT COUNT(*), CAST('x' AS SIGNED) FROM item",
                    "SELECT id FROM item WHERE id IN (2, 3) AND n = '5x'",
                    "SELECT id FROM item WHERE n + '5x' > 0 ORDER BY id",
                    "SELECT id FROM kinds WHERE c18 > 'abc' ORDER BY id",
                    "SELECT AVG(s) FROM item WHERE id IN (2, 3)",
                    "SELECT SUM(s + 0), MAX(s * n) FROM item WHERE id IN (2, 3)",
                    "SELECT DISTINCT s + 0 FROM item WHERE id IN (2, 3)",
                    "UPDATE IGNORE plain SET n = (SELECT s + 0 FROM item WHERE item.id = plain.id) WHERE id IN (2, 3)",
                    "INSERT IGNORE INTO item (id, s) SELECT id + 90, CONCAT('too long', IFNULL(n DIV 0, '')) FROM item WHERE id = 2",
                    "DELETE a FROM item a JOIN item b ON b.id = a.id + 1 WHERE b.id IN (2, 3) AND b.s + 0 = 7",
                    "SELECT a.id FROM item a JOIN item b ON a.id = b.id + 1 WHERE a.n = '3x'",
                    "SELECT SUM(seq / 0) FROM seq_1_to_100",
                    "SET STATEMENT max_error_count = 64 FOR DELETE IGNORE FROM item WHERE id IN (2, 3) AND s + 0 = 7",
                    "UPDATE IGNORE item SET n = s + 0 WHERE id IN (2, 3)",
                    "UPDATE IGNORE item SET n = 1e12",
                    "UPDATE IGNORE item SET n = 1e12 ORDER BY id DESC LIMIT 3");
            pair.same("after SHOW WARNINGS", client -> List.of(client.value("SELECT ROW_COUNT()")));
            pair.samePrepared("SELECT id FROM item WHERE n = ?", join(integer(253, 2), latin1("\0025x")));
            for (int most : new int[] {3, 80}) {
                pair.succeed("SET max_error_count = " + most);
                warnAlike(pair, "SELECT SUM(id / 0) FROM item", "SELECT SUM(seq / 0) FROM seq_1_to_100");
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void theRowsOfAnInsertKeepTheirOrderAndNumbers(Stage stage) throws IOException {
        try (Pair pair = filled(stage)) {
            pair.succeed("CREATE TABLE sbtest1 (id int PRIMARY KEY, q int NOT NULL)", "BEGIN");
            warnAlike(
                    pair,
                    "INSERT IGNORE INTO item (id, n) VALUES (20, CAST('x' AS SIGNED)), (21, CAST('x' AS SIGNED))",
                    "INSERT IGNORE INTO item (id) VALUES (30), (1), (2), (3)",
                    "INSERT IGNORE INTO item (id) VALUES (32), (1), (2), (3) RETURNING id",
                    "INSERT IGNORE INTO item (id, s) VALUES (60, 'too long'), (1, ''), (62, 'too long')"
                            + " ON DUPLICATE KEY UPDATE id = id + 101, n = 1e12",
                    "INSERT INTO item (id, s) VALUES (3, 'too long') ON DUPLICATE KEY UPDATE id = id + 101",
                    "INSERT INTO item (id, s) VALUES (64, ''), (3, 'too long') ON DUPLICATE KEY UPDATE id = id + 101",
                    "INSERT IGNORE INTO item (id, n, s) VALUES (65, 1, 'too long'), (4, 1e12, 'too long')"
                            + " ON DUPLICATE KEY UPDATE id = id + 101, s = VALUES(s)",
                    "INSERT INTO item (id, s) VALUES (70, ''), (71, 'too long'), (72, 'too long')",
                    "INSERT INTO item (id) VALUES (70), (3), (2)",
                    "INSERT INTO item (id, s) VALUES (70, ''), (71, ''), (2, ''), (73, 'too long')",
                    "INSERT IGNORE INTO item (id, s) SELECT 1000 + seq, IF(seq % 367, '', 'too long') FROM seq_1_to_1200",
                    "INSERT INTO item (id, s) SELECT 5000 + seq, IF(seq = 1100, 'too long', '') FROM seq_1_to_1200",
                    "INSERT IGNORE INTO sbtest1 (id) VALUES (1), (2), (3), (4)",
                    "INSERT IGNORE INTO sbtest1 (id) VALUES (11), (12)",
                    "INSERT IGNORE INTO sbtest1 VALUES (21, DEFAULT), (22, DEFAULT)");
            pair.same("SELECT COUNT(*), SUM(id) FROM item", "ROLLBACK", "DROP TABLE sbtest1");
        }
    }

    @ParameterizedTest
    @EnumSource
    void theCopiesOfAWriteInStepsCountOnce(Stage stage) throws IOException {
        String counted = "n = (SELECT COUNT(*) FROM item WHERE item.id < copied.id)";
        try (Pair pair = filled(stage)) {
            pair.succeed("DELETE FROM copied", "INSERT INTO copied (id, n) VALUES (2, 1), (3, 0), (4, 0)");
            pair.same(
                    "INSERT INTO copied (id) VALUES (2), (7) ON DUPLICATE KEY UPDATE " + counted,
                    "INSERT IGNORE INTO copied (id, s) VALUES (3, 'too long'), (8, '') ON DUPLICATE KEY UPDATE "
                            + counted,
                    "UPDATE copied SET " + counted,
                    "DELETE FROM copied");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aProcedureGivesAllThatCameBeforeItsError(Stage stage) throws IOException {
        String none = "SELECT 1 a FROM dual WHERE 0; ";
        String signal = "SIGNAL SQLSTATE '45000';";
        try (Pair pair = filled(stage)) {
            for (String body : List.of(
                    none + none + signal,
                    "SELECT seq FROM seq_1_to_300; " + signal,
                    "SELECT 1 a; SELECT id, EXP(n * 200) x FROM plain;",
                    "SELECT 1 a; " + none + "SELECT EXP(n * 2000) x FROM plain;",
                    "SELECT EXP(n * 2000) x FROM plain;")) {
                pair.succeed("CREATE OR REPLACE PROCEDURE fails() BEGIN " + body + " END");
                for (String results : List.of("utf8mb4", "NULL")) {
                    pair.succeed("SET character_set_results = " + results);
                    assertThat(pair.same(body, client -> client.query("CALL fails()")))
                            .hasSizeGreaterThan(1)
                            .last()
                            .asString()
                            .startsWith("error");
                    pair.samePrepared("CALL fails()");
                }
            }
            pair.same("SELECT COUNT(*) FROM plain", "DROP PROCEDURE fails");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aQueryOfOneShardGivesAllThatCameBeforeItsError(Stage stage) throws IOException {
        try (Pair pair = filled(stage)) {
            pair.succeed("INSERT INTO plain (id, n, s) SELECT seq, seq, 'é' FROM seq_5_to_60");
            for (String results : List.of("utf8mb4", "latin1", "NULL")) {
                pair.succeed("SET character_set_results = " + results);
                for (String sql : List.of(
                        "SELECT EXP(n * 2000) x FROM plain",
                        "SELECT id, s, b, EXP(n * 70) x FROM plain ORDER BY id",
                        "SELECT id, s, b, EXP(n * 70) x FROM plain ORDER BY id LIMIT 20",
                        "SELECT id, s, b, EXP(n * 22) x FROM plain ORDER BY id",
                        "SELECT id, s, b, EXP(n * 15) x FROM plain ORDER BY id",
                        "SELECT EXP(n * 2000) x FROM item WHERE id = 1",
                        "SELECT lost FROM plain")) {
                    assertThat(pair.same(sql, client -> client.query(sql)))
                            .last()
                            .asString()
                            .startsWith("error");
                    if (!sql.contains("lost")) {
                        pair.samePrepared(sql);
                        pair.same("again " + sql, RawClient::execute);
                    }
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void anErrorKeepsWhatItsShardListsBesideIt(Stage stage) throws IOException {
        try (Pair pair = filled(stage)) {
            pair.succeed(
                    "INSERT INTO plain (id, n, s) SELECT seq, seq, 'x' FROM seq_5_to_60",
                    "CREATE OR REPLACE PROCEDURE fails() SIGNAL SQLSTATE '45000'");
            String oracle = stage.running().oracle();
            for (String sql : List.of(
                    "SELECT s + 0 a, EXP(n * 300) x FROM plain ORDER BY id",
                    "SELECT s + 0 a, EXP(n * 15) x FROM plain ORDER BY id",
                    "SELECT s + 0 a, EXP(n * 2000) x FROM item WHERE id = 1",
                    "INSERT INTO item (id, s) VALUES (1, 'abc    ')",
                    "INSERT INTO plain (id, s) VALUES (99, 'abc    '), (1, '')",
                    "UPDATE kinds SET c7 = 1e-20, c0 = 1000 WHERE id = 1",
                    "CALL fails()")) {
                pair.same(sql);
                // A message's length goes with the name of its database.
                assertThat(pair.same("warnings of " + sql, client -> rows(client.query("SHOW WARNINGS")).stream()
                                .map(row -> row.replace(oracle, "shop").replaceFirst("(?s)(1690|4094).", "$1"))
                                .toList()))
                        .as(sql)
                        .hasSizeGreaterThan(1);
            }
            pair.same("counts", client -> rows(client.query("SELECT @@warning_count, @@error_count")));
            pair.succeed("DROP PROCEDURE fails");
            String late =
                    "SET STATEMENT max_statement_time = 0.05 FOR SELECT COUNT(*) FROM plain WHERE SLEEP(0.015) = 0";
            assertThat(pair.same(late, client -> rows(client.query(late))))
                    .singleElement()
                    .asString()
                    .startsWith("error 1969");
        }
    }

    @Test
    void warningsOutlastAStatementWithoutTables() throws IOException {
        try (Pair pair = filled(Stage.MARIADB_DRIVER)) {
            pair.succeed(
                    "CREATE OR REPLACE FUNCTION same(n INT) RETURNS INT RETURN n",
                    "CREATE OR REPLACE FUNCTION counted() RETURNS INT RETURN (SELECT COUNT(*) FROM plain)");
            for (String sql : List.of(
                    "SELECT 1",
                    "SELECT ABS(2) FROM dual",
                    "DO 1",
                    "SET @a = 1",
                    "SELECT CONNECTION_ID() = @@pseudo_thread_id",
                    "SELECT (SELECT 1)",
                    "SELECT 1 UNION SELECT 2",
                    "SELECT same(1)",
                    "SELECT counted()",
                    "SET @a = (SELECT MAX(id) FROM plain)",
                    "SELECT id FROM item WHERE id = 1")) {
                for (String step : List.of("SELECT 1 / 0", sql, "SHOW WARNINGS")) {
                    pair.same(sql, client -> rows(client.query(step)));
                }
            }
            pair.succeed("DROP FUNCTION same", "DROP FUNCTION counted");
        }
    }

    @Test
    void aProcedureKnowsThatItIsInItsCallersTransaction() throws IOException {
        String body = "() BEGIN DECLARE was INT DEFAULT @@in_transaction; IF NOT was THEN START TRANSACTION; END IF;"
                + " UPDATE %s SET n = n + 1; IF NOT was THEN COMMIT; END IF; END";
        try (Pair pair = filled(Stage.MARIADB_DRIVER)) {
            pair.succeed(
                    "CREATE OR REPLACE PROCEDURE nests" + body.formatted("plain"),
                    "CREATE OR REPLACE PROCEDURE spreads" + body.formatted("item"),
                    "CREATE OR REPLACE PROCEDURE asks() SET @a = @@autocommit");
            for (String before : List.of(
                    "DO 0",
                    "BEGIN",
                    "SET autocommit = 0",
                    "SET autocommit = 0; BEGIN",
                    "SET autocommit = 0; UPDATE item SET n = 9 WHERE id = 1")) {
                pair.succeed(before.split("; "));
                pair.succeed("CALL nests()", "ROLLBACK", "SET autocommit = 1");
                pair.same(before, client -> rows(client.query("SELECT SUM(n), (SELECT SUM(n) FROM item) FROM plain")));
            }
            pair.succeed("CALL spreads()", "BEGIN", "SAVEPOINT a");
            for (String name : List.of("nests", "spreads", "asks")) {
                assertThat(pair.proxied().query("CALL " + name + "()").toString())
                        .contains("Kerf refuses");
            }
            pair.succeed("ROLLBACK", "DROP PROCEDURE nests", "DROP PROCEDURE spreads", "DROP PROCEDURE asks");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aQueryThatFailsGivesNoOtherRowsAndTheSameError(Stage stage) throws IOException {
        try (Pair pair = filled(stage)) {
            for (String table : List.of("item", "plain")) {
                String sql = "SELECT id, EXP(n * 200) x FROM " + table + " ORDER BY id";
                List<String> wanted = pair.direct().query(sql);
                List<String> found = pair.proxied().query(sql);
                assertThat(found).last().asString().startsWith("error 1690").isEqualTo(wanted.get(wanted.size() - 1));
                assertThat(wanted.subList(0, found.size() - 1)).isEqualTo(found.subList(0, found.size() - 1));
            }
        }
    }
}
