package io.kerf.engine.parse;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Statement;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Syntax;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class LimitsTest {
    private static String nest(String open, String middle, String close, int levels) {
        return open.repeat(levels) + middle + close.repeat(levels);
    }

    /** On a stack smaller than a thread's default, since an application has frames of its own below. */
    private static Statement parse(String sql) throws Exception {
        FutureTask<Statement> task =
                new FutureTask<>(() -> Parser.parse(Lexed.of(sql, Syntax.of(Dialect.MYSQL), true)));
        new Thread(null, task, "parse", 256 << 10).start();
        return task.get();
    }

    @Test
    void nestingUpToTheLimitsParses() throws Exception {
        for (String sql : List.of(
                "SELECT " + nest("f(1 + ", "1", ")", Parser.MAX_NESTING),
                "SELECT " + nest("CASE WHEN 1 THEN ", "1", " END", Parser.MAX_NESTING),
                "SELECT 1 FROM " + nest("(a JOIN ", "b", ")", Parser.MAX_NESTING),
                "SELECT " + nest("(SELECT ((1 + ", "1", ")))", Parser.MAX_NESTING / 3),
                nest("SELECT * FROM (", "SELECT 1", ") x", Parser.MAX_NESTING))) {
            assertThat(parse(sql)).isInstanceOf(Query.class);
        }
    }

    @Test
    void longChainsAreFlat() throws Exception {
        for (String sql : List.of(
                "SELECT 1" + " + 1".repeat(5000),
                "SELECT a = 1" + " OR a = 1".repeat(5000),
                "SELECT 1" + " UNION ALL SELECT 1".repeat(5000),
                "SELECT a IN (1" + ", ?".repeat(5000) + ")",
                "INSERT INTO t VALUES (1)" + ", (NOW())".repeat(5000))) {
            assertThat(parse(sql).descendants())
                    .anyMatch(node -> node.children().size() > 5000);
        }
    }

    @Test
    void whatIsPastALimitIsRefused() {
        for (String sql : List.of(
                "SELECT " + nest("(", "1", ")", Parser.MAX_NESTING + 1),
                nest("SELECT * FROM (", "SELECT 1", ") x", Parser.MAX_NESTING + 1),
                "SELECT " + nest("a OR b AND NOT c IN (SELECT 1 FROM t JOIN u ON ", "1", ")", 200),
                "SELECT " + nest("CASE ", "1", " END", 5000),
                "SELECT " + nest("INTERVAL ", "1", " DAY", 5000),
                "SELECT " + nest("{fn ", "1", "}", 5000),
                "SELECT " + nest("a[", "1", "]", 5000),
                "SELECT " + "NOT ".repeat(5000) + "1",
                "SELECT " + "- ".repeat(5000) + "1",
                "SELECT " + "@a := ".repeat(5000) + "1",
                "SELECT 1" + " + 1 - 1".repeat(5000),
                "SELECT 1" + " UNION SELECT 1 EXCEPT SELECT 1".repeat(1000),
                "SELECT 1 FROM a" + " JOIN b ON 1".repeat(5000),
                "SELECT 1 FROM a" + nest(" JOIN b", "", " ON 1", 5000),
                "CREATE TABLE t (a INT DEFAULT (1" + " + 1 - 1".repeat(5000) + "))",
                "PREVIEW ".repeat(5000) + "SELECT 1",
                "SELECT 1 FROM a" + ", b".repeat(Parser.MAX_TABLES),
                "WITH a AS (SELECT 1)" + ", b AS (SELECT 1)".repeat(Parser.MAX_TABLES) + " SELECT 1",
                " ".repeat(Lexed.MAX_LENGTH + 1))) {
            assertThatThrownBy(() -> parse(sql), "%.60s", sql)
                    .cause()
                    .isInstanceOfSatisfying(
                            KerfException.class, e -> assertThat(e.code()).isEqualTo(ErrorCode.TOO_LARGE));
        }
    }
}
