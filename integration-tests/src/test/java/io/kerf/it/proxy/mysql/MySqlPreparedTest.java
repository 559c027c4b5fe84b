package io.kerf.it.proxy.mysql;

import static io.kerf.it.proxy.mysql.RawClient.MULTI_STATEMENTS;
import static io.kerf.it.proxy.mysql.RawClient.UTF8MB4;
import static io.kerf.it.proxy.mysql.RawClient.integer;
import static io.kerf.it.proxy.mysql.RawClient.join;
import static io.kerf.it.proxy.mysql.RawClient.utf8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Statements that are prepared, by the protocol or in SQL, mean what they do on a direct connection. */
class MySqlPreparedTest {
    private static final List<String> MODES =
            List.of("'ANSI_QUOTES,PIPES_AS_CONCAT,HIGH_NOT_PRECEDENCE'", "DEFAULT", "'NO_BACKSLASH_ESCAPES'");

    @ParameterizedTest
    @EnumSource
    void aTextIsReadInTheModeOfItsPreparation(Stage stage) throws IOException {
        String sql = "SELECT 1 || 0 a, \"id\" b, 'x\\\\y' c, NOT 1 BETWEEN -5 AND 5 d FROM kinds WHERE id = 1";
        try (Pair pair = stage.pair(0, UTF8MB4)) {
            pair.origins(false);
            pair.same(
                    "text",
                    client -> client.query("SET @q = X'" + HexFormat.of().formatHex(utf8(sql)) + "'"));
            for (String first : MODES) {
                pair.same("SET sql_mode = " + first, "PREPARE s FROM @q");
                pair.samePrepared(sql + " AND LENGTH(?) = 3", join(integer(253, 2), utf8("\3'\\\"")));
                for (String later : MODES) {
                    pair.same("SET sql_mode = " + later, "EXECUTE s", "SELECT @@sql_mode, 1 || 0");
                    pair.same(first + " in " + later, client -> client.execute(join(integer(253, 2), utf8("\3'\\\""))));
                }
            }
            pair.same("SET sql_mode = ''");
            pair.samePrepared("SET sql_mode = \"\"");
            pair.same("SET sql_mode = ANSI_QUOTES");
            pair.same("a mode of its own", RawClient::execute);
            pair.same("SELECT @@sql_mode", "DELETE FROM item WHERE id = 70");
            pair.samePrepared("REPLACE INTO item (id, s) VALUES (70, \'too long\' || '')");
            pair.same("SET sql_mode = 'PIPES_AS_CONCAT,STRICT_ALL_TABLES'");
            pair.same("strictness counts when it runs", RawClient::execute);
        }
    }

    @ParameterizedTest
    @EnumSource
    void sqlPreparesStatementsOverShards(Stage stage) throws IOException {
        try (Pair pair = stage.pair(MULTI_STATEMENTS, UTF8MB4)) {
            pair.succeed("DELETE FROM item");
            pair.same(
                    "SET @q = CONCAT('INSERT INTO ', 'item', ' (id, n, s, b) VALUES (?, ?, ?, ?);'), @id = 1",
                    "PREPARE Put FROM @q",
                    "EXECUTE put USING @id, -5, 'é''\\\\', X'FF00'",
                    "EXECUTE put USING @id + 1, @unset, LEFT('abc', 2), DATE '2020-01-02'; SELECT ROW_COUNT() + 0e0 n",
                    "EXECUTE put USING @id",
                    "EXECUTE put USING 1, 1, 1, 1",
                    "EXECUTE IMMEDIATE 'SELECT * FROM item ORDER BY id LIMIT ?' USING 5",
                    "DEALLOCATE PREPARE put",
                    "EXECUTE put",
                    "PREPARE wrong FROM 'SELECT nothing FROM plain'",
                    "PREPARE wrong FROM 'PREPARE s FROM @q'",
                    "PREPARE wrong FROM ''",
                    "SET @q = IF(1, 'ALTER TABLE item ADD extra int', 'DO 0')",
                    "PREPARE s FROM @q; EXECUTE s; DROP PREPARE s",
                    "SELECT extra FROM item",
                    "ALTER TABLE item DROP extra",
                    "CREATE PROCEDURE twice(x int, OUT y int) SET y = 2 * x",
                    "EXECUTE IMMEDIATE 'CALL twice(?, ?)' USING 4, @y",
                    "SELECT @y",
                    "DROP PROCEDURE twice",
                    "PREPARE s FROM 'SELECT ? / 3, id-?, ? x FROM item WHERE id = ?'");
            pair.same(
                    "EXECUTE s USING 1e0, -1, 1.50, 2",
                    "SET @s = 'abc', @i = 5, @d = 1.50, @f = 1e0, @b = x'ff', @n = NULL",
                    "EXECUTE IMMEDIATE 'SELECT ?, ?, ?, ?, ?, ?' USING @s, @i, @d, @f, @b, @n",
                    "EXECUTE IMMEDIATE 'SELECT ?, ?, ?, ?, ? + 0' USING CAST(1 AS UNSIGNED), @i + 1, TIME '-10:00:00.5',"
                            + " TIMESTAMP '2020-01-02 03:04:05.12', DATE '2020-01-02'",
                    "EXECUTE IMMEDIATE 'SELECT ? + 1, CONCAT(?, 1) FROM kinds WHERE id = ?' USING @i, @s, @i - 4",
                    "EXECUTE IMMEDIATE 'SELECT ? a UNION SELECT ?' USING @i, 3");
            pair.same("reset", client -> client.command(0x1F));
            pair.same("EXECUTE s");
            assertThat(pair.proxied()
                            .query("EXECUTE IMMEDIATE 'SELECT * FROM kerf_decision'")
                            .get(0))
                    .startsWith("error");
        }
    }
}
