package io.kerf.engine.lex;

import static io.kerf.api.sql.Dialect.H2;
import static io.kerf.api.sql.Dialect.MYSQL;
import static io.kerf.api.sql.Dialect.POSTGRESQL;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.run.Operand;
import io.kerf.api.sql.Dialect;
import io.kerf.engine.parse.Trees;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LexedTest {
    private static List<Object> values(Syntax syntax, String sql) {
        Lexed text = Trees.lex(syntax, sql);
        return IntStream.range(0, text.literalCount())
                .mapToObj(text::literalValue)
                .toList();
    }

    private static List<Object> values(Dialect dialect, String sql) {
        return values(Syntax.of(dialect), sql);
    }

    private static Shape shape(String sql) {
        return Trees.lex(Syntax.of(MYSQL), sql).shape();
    }

    @Test
    void numbersTakeTheFirstTypeThatHoldsThem() {
        assertThat(values(MYSQL, "007 2147483647 2147483648 9223372036854775807 9223372036854775808 1.50 .5, 1., 1e3"))
                .containsExactly(
                        7,
                        Integer.MAX_VALUE,
                        2147483648L,
                        Long.MAX_VALUE,
                        BigInteger.ONE.shiftLeft(63),
                        new BigDecimal("1.50"),
                        new BigDecimal("0.5"),
                        BigDecimal.ONE,
                        1000.0);
        assertThat(values(POSTGRESQL, "9007199254740993e0")).containsExactly(new BigDecimal("9007199254740993"));
        assertThat(values(H2, "1_000, 2L")).containsExactly(1000, 2L);
    }

    @Test
    void whatOnlyTheDatabaseCanReadIsUnknown() {
        assertThat(values(MYSQL, "x'41', b'1', 0x41, _binary 'a', _latin1'é', 1e999, " + "9".repeat(70)))
                .hasSize(7)
                .containsOnly(Operand.UNKNOWN);
        assertThat(values(POSTGRESQL, "N'a ', E'\\xc3\\xa9', U&'\\zzzz', 1e99999999999"))
                .hasSize(4)
                .containsOnly(Operand.UNKNOWN);
    }

    @Test
    void stringsFollowEachDialectsEscapes() {
        assertThat(values(MYSQL, "'a''b', 'V\\IP', '\\%\\n\\'', \"c\"\"'\", N'd', _utf8mb4 'é', 'e' \"f\"\n'g'"))
                .containsExactly("a'b", "VIP", "\\%\n'", "c\"'", "d", "é", "efg");
        assertThat(values(Syntax.of(MYSQL).withSqlMode("ANSI,NO_BACKSLASH_ESCAPES"), "'a\\', \"name\""))
                .containsExactly("a\\");
        assertThat(values(
                        POSTGRESQL,
                        "'a\\', E'\\x31\\060\\u00e9\\'', U&'\\0061\\+01F600', $a$ $$'$a$, E'b' -- c\n'\\n'"))
                .containsExactly("a\\", "10é'", "a😀", " $$'", "b\n");
        assertThat(values(POSTGRESQL, "'a' 'b'")).containsExactly("a", "b");
        assertThat(values(H2, "'a' 'b', $$c$$")).containsExactly("ab", "c");
    }

    @Test
    void commentsAndNamesHoldNoLiterals() {
        assertThat(values(MYSQL, "1 # 2\n, 3 -- 4\n, 5 --6\n, /* /* 7 */ 8, `9`, 1st, t.1e5, 0x1G, @1"))
                .containsExactly(1, 3, 5, 6, 8);
        assertThat(values(POSTGRESQL, "1 # 2 --3\r4 /* /* 5 */ 6 */ \"7\" a$8 $9 +/* 10 */11"))
                .containsExactly(1, 2, 4, 11);
        assertThat(values(H2, "1 // 2\n`3` /* /* 4 */ 5 */ 6")).containsExactly(1, 6);
    }

    @Test
    void executableCommentsAreCodeWhereTheServerRunsThem() {
        String sql = "/*! 1 */ /*!50600 2 */ /*!80000 3 */ /*M! 4 */ /*M!100500 5 */ /*!110000 6 /* c */ 7 */ 8";
        assertThat(values(Syntax.of(MYSQL).withServerVersion("5.5.5-10.11.6-MariaDB-0+deb12u1"), sql))
                .containsExactly(1, 2, 4, 5, 8);
        assertThat(values(Syntax.of(MYSQL).withServerVersion("8.0.36"), sql)).containsExactly(1, 2, 3, 8);
    }

    @Test
    void aQuestionMarkIsAParameterOnlyWhenPrepared() throws SQLException {
        String sql = "SELECT a=?, '?', b ?? c, ?||d /* ? */";
        Lexed text = Lexed.of(sql, Syntax.of(POSTGRESQL), true);
        assertThat(IntStream.range(0, text.parameterCount()).map(text::parameterOffset))
                .containsExactly(9, 25);
        assertThat(Lexed.of(sql, Syntax.of(POSTGRESQL), false).parameterCount()).isZero();
        assertThat(Lexed.of("SELECT ?2, ?1, ?2", Syntax.of(H2), true).parameterCount())
                .isEqualTo(2);
    }

    @Test
    void statementsShareAShapeOnlyIfJustTheirLiteralsDiffer() throws SQLException {
        String sql = "SELECT a FROM t1 WHERE b = 1 AND c = 'x'";
        assertThat(shape(sql))
                .isEqualTo(shape("SELECT a FROM t1 WHERE b = 12345 AND c = 'it''s'"))
                .hasSameHashCodeAs(shape("SELECT a FROM t1 WHERE b = 99 AND c = ''"))
                .hasToString("SELECT a FROM t1 WHERE b = <INTEGER> AND c = <STRING>")
                .isNotEqualTo(shape(sql.replace("t1", "t2")))
                .isNotEqualTo(shape(sql.replace("= 1", "= 1.0")))
                .isNotEqualTo(shape(sql.replace("= 1", "= '1'")))
                .isNotEqualTo(shape(sql + " "))
                .isNotEqualTo(Lexed.of(sql, Syntax.of(MYSQL), false).shape())
                .isNotEqualTo(Trees.lex(Syntax.of(H2), sql).shape());
        // These two names have one hash code.
        assertThat(shape("SELECT Aa, 1")).isNotEqualTo(shape("SELECT BB, 1"));
    }

    @Test
    void stringsThatAreNamesOrCodeStayInTheShape() {
        assertThat(shape("SELECT a COLLATE /* c */ 'x'")).isNotEqualTo(shape("SELECT a COLLATE /* c */ 'y'"));
        assertThat(shape("PREPARE s FROM 'a'")).isNotEqualTo(shape("PREPARE s FROM 'b'"));
        assertThat(shape("SELECT 1; DO 'a'")).isNotEqualTo(shape("SELECT 1; DO 'b'"));
        assertThat(shape("SELECT 1;")).isEqualTo(shape("SELECT 2;"));
    }

    @Test
    void textThatKerfWritesStaysText() {
        String hostile = "a\\' OR 1 -- \"é\\";
        for (Syntax syntax : List.of(
                Syntax.of(MYSQL),
                Syntax.of(MYSQL).withBackslashEscapes(false),
                Syntax.of(POSTGRESQL),
                Syntax.of(POSTGRESQL).withBackslashEscapes(true),
                Syntax.of(H2))) {
            assertThat(values(syntax, syntax.literal(hostile))).containsExactly(hostile);
            assertThat(values(syntax, "1-" + syntax.literal(-2))).containsExactly(1, 2);
        }
        assertThat(Stream.of("T_Order", "User", "a\"b c").map(Syntax.of(POSTGRESQL)::identifier))
                .containsExactly("T_Order", "\"user\"", "\"a\"\"b c\"");
        assertThat(Stream.of("user", "order", "1e5").map(Syntax.of(MYSQL)::identifier))
                .containsExactly("user", "`order`", "`1e5`");
    }
}
