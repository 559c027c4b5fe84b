package io.kerf.engine.parse;

import static io.kerf.api.sql.Dialect.H2;
import static io.kerf.api.sql.Dialect.MYSQL;
import static io.kerf.api.sql.Dialect.POSTGRESQL;
import static io.kerf.engine.parse.Trees.dump;
import static io.kerf.engine.parse.Trees.parse;
import static io.kerf.engine.parse.Trees.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.sql.Ddl;
import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.From;
import io.kerf.api.sql.Identifier;
import io.kerf.api.sql.Limit;
import io.kerf.api.sql.Node;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.QueryBody;
import io.kerf.api.sql.Select;
import io.kerf.api.sql.Statement;
import io.kerf.engine.lex.Syntax;
import java.util.List;
import org.junit.jupiter.api.Test;

class ParserTest {
    private static List<String> spans(Dialect dialect, String sql, Class<? extends Node> kind) {
        return parse(dialect, sql).descendants().stream()
                .filter(kind::isInstance)
                .map(node -> text(sql, node.span()))
                .toList();
    }

    private static Statement.Unparsed unparsed(Dialect dialect, String sql) {
        return (Statement.Unparsed) parse(dialect, sql);
    }

    @Test
    void spansLeaveOutCommentsAndOwnParentheses() {
        String sql = "/* 😀 */ SELECT ((a + 1) * (b)) x, (SELECT 2) FROM t LIMIT 1 OFFSET 2; -- end";
        assertThat(text(sql, parse(MYSQL, sql).span())).startsWith("SELECT").endsWith("OFFSET 2");
        assertThat(spans(MYSQL, sql, Select.Item.class)).containsExactly("((a + 1) * (b)) x", "(SELECT 2)", "2");
        assertThat(spans(MYSQL, sql, Expr.Operation.class)).containsExactly("(a + 1) * (b)", "a + 1");
        assertThat(spans(MYSQL, sql, Expr.Subquery.class)).containsExactly("(SELECT 2)");
        assertThat(spans(MYSQL, sql, Limit.class)).containsExactly("LIMIT 1 OFFSET 2");
    }

    @Test
    void aStatementKeepsTheMarksOfItsExecutableComments() {
        String sql = "/*!40101 SELECT 1 */ FROM a /*!50000 , b */";
        assertThat(spans(MYSQL, sql + " ;", Query.class)).containsExactly(sql);
        assertThat(spans(MYSQL, sql, From.Table.class)).containsExactly("a", "b");
        assertThat(unparsed(MYSQL, "SELECT 1 FROM a /*!80000 , b */").problem()).contains("only some servers run");
    }

    @Test
    void qualifyIsAClauseOnlyWhereMySqlReservesIt() throws Exception {
        String sql = "SELECT a FROM t QUALIFY RANK() OVER () = 1";
        assertThat(Parser.parse(Trees.lex(Syntax.of(MYSQL).withServerVersion("8.4.3"), sql)))
                .isInstanceOf(Query.class);
        assertThat(Parser.parse(
                        Trees.lex(Syntax.of(MYSQL).withServerVersion("11.4.2-MariaDB"), "SELECT qualify FROM t")))
                .isInstanceOf(Query.class);
    }

    @Test
    void plainRowsAndOthersHaveTheSameTree() {
        String sql = "INSERT INTO t VALUES (1, -?, NULL), (?, f(2)), ( 'a' /* ) */ )";
        assertThat(spans(MYSQL, sql, Expr.Row.class)).containsExactly("(1, -?, NULL)", "(?, f(2))", "( 'a' /* ) */ )");
        assertThat(dump(MYSQL, "INSERT INTO t VALUES (1, -?, NULL)"))
                .isEqualTo(dump(MYSQL, "INSERT INTO t VALUES ((1), -?, NULL)"))
                .contains("source=Values(");
    }

    @Test
    void anAliasGoesAfterThePartitions() {
        String sql = "SELECT * FROM d.t PARTITION (p) USE INDEX (i)";
        From.Table table = (From.Table)
                ((Select) ((Query) parse(MYSQL, sql)).body()).from().get(0);
        assertThat(sql.substring(table.aliasOffset())).isEqualTo(" USE INDEX (i)");
        assertThat(text(sql, table.name().last().span())).isEqualTo("t");
    }

    @Test
    void namesAreReadAsTheDatabaseReadsThem() {
        assertThat(dump(POSTGRESQL, "SELECT AbÉ, \"A\"\"b\", " + "é".repeat(40)))
                .contains("[abÉ, A\"b, " + "é".repeat(31) + "]");
        assertThat(dump(H2, "SELECT abé, \"ab\", `ab`")).contains("[ABÉ, ab, AB]");
        assertThat(dump(MYSQL, "SELECT Ab, `a``b`, c 'd e', lımıt")).contains("[Ab, a`b, c as d e, lımıt]");
        assertThat(dump(POSTGRESQL, "SELECT user, desc_")).contains("[Call(name=user), desc_]");
        assertThat(dump(H2, "SELECT desc FROM t ORDER BY desc DESC")).contains("expr=DESC direction=DESCENDING");
    }

    @Test
    void dualIsNoTable() {
        assertThat(spans(MYSQL, "SELECT 1 FROM dual", From.class)).isEmpty();
        assertThat(spans(MYSQL, "SELECT 1 FROM `dual`", From.class)).hasSize(1);
        assertThat(spans(POSTGRESQL, "SELECT 1 FROM dual", From.class)).hasSize(1);
    }

    @Test
    void aConditionBelongsToTheNearestJoin() {
        assertThat(spans(MYSQL, "SELECT * FROM a LEFT JOIN b JOIN c ON x ON y", From.Join.class))
                .containsExactly("a LEFT JOIN b JOIN c ON x ON y", "b JOIN c ON x");
        assertThat(spans(MYSQL, "SELECT * FROM a JOIN b RIGHT JOIN c ON x", From.Join.class))
                .containsExactly("a JOIN b RIGHT JOIN c ON x", "a JOIN b");
        assertThat(spans(POSTGRESQL, "SELECT * FROM a LEFT JOIN b CROSS JOIN c ON x", From.Join.class))
                .containsExactly("a LEFT JOIN b CROSS JOIN c ON x", "b CROSS JOIN c");
        assertThat(dump(MYSQL, "SELECT * FROM a FULL JOIN b ON x")).contains("kind=INNER", "Alias(name=FULL)");
    }

    @Test
    void intersectBindsTighterThanUnion() {
        String sql = "TABLE a UNION TABLE b UNION TABLE c INTERSECT (TABLE d) UNION ALL TABLE e";
        assertThat(spans(POSTGRESQL, sql, QueryBody.SetOperation.class))
                .containsExactly(sql, sql.replace(" UNION ALL TABLE e", ""), "TABLE c INTERSECT (TABLE d)");
    }

    @Test
    void limitsInEverySpelling() {
        assertThat(dump(MYSQL, "SELECT 1 LIMIT 2, 3")).contains("Limit(count=3 offset=2)");
        assertThat(dump(POSTGRESQL, "SELECT 1 OFFSET 2 LIMIT ALL")).contains("Limit(offset=2)");
        assertThat(dump(POSTGRESQL, "SELECT 1 FETCH FIRST ROW WITH TIES")).contains("Limit(oneRow withTies)");
        assertThat(dump(H2, "SELECT TOP 5 PERCENT a FROM t")).contains("items=[A]", "Limit(count=5 percent)");
        assertThat(unparsed(MYSQL, "SELECT 1 LIMIT 1 LIMIT 2").problem()).startsWith("line 1, column 18");
    }

    @Test
    void wordsAmongArgumentsAreNoColumns() {
        assertThat(spans(
                        MYSQL,
                        "SELECT EXTRACT(YEAR FROM a), TIMESTAMPDIFF(DAY, b, c), DATEDIFF(day, d)",
                        Expr.Column.class))
                .containsExactly("a", "b", "c", "day", "d");
        assertThat(spans(POSTGRESQL, "SELECT f(x => a), date_trunc(day, b)", Expr.Column.class))
                .containsExactly("a", "day", "b");
    }

    @Test
    void groupingSetsListAllTheirKeys() {
        assertThat(dump(POSTGRESQL, "SELECT 1 GROUP BY a, ROLLUP ((b, c), d)")).contains("GroupBy(keys=[a, b, c, d])");
        assertThat(dump(POSTGRESQL, "SELECT 1 GROUP BY ()")).contains("GroupBy()");
        assertThat(dump(MYSQL, "SELECT 1 GROUP BY a DESC")).contains("GroupBy(keys=[a])");
        assertThat(dump(MYSQL, "SELECT 1 GROUP BY a")).contains("GroupBy(keys=[a] plain)");
    }

    @Test
    void aTableShowsItsKeysWhereverTheyAreWritten() {
        Ddl.CreateTable table = (Ddl.CreateTable) parse(MYSQL, """
                CREATE TABLE t (a SERIAL, b INT UNSIGNED KEY, c CHAR(3) CHARSET latin1 DEFAULT 'x' COLLATE latin1_bin,
                  d INT REFERENCES u, UNIQUE k (b, c(2))) DEFAULT CHARACTER SET = 'utf8mb4'
                """);
        assertThat(table.columns())
                .extracting(column -> column.type().name() + " " + column.collation() + " " + column.autoIncrement())
                .containsExactly(
                        "SERIAL null true", "INT UNSIGNED null false", "CHAR latin1_bin false", "INT null false");
        assertThat(table.constraints())
                .extracting(key -> key.kind() + " " + key.columns().get(0).name() + " " + key.partial())
                .containsExactly("UNIQUE a false", "PRIMARY_KEY b false", "FOREIGN_KEY d false", "UNIQUE b true");
        assertThat(table.charset()).isEqualTo("utf8mb4");
    }

    @Test
    void ddlSkipsNoTableQueryOrKey() {
        assertThat(List.of(
                        "CREATE TABLE t (a INT) ENGINE=MERGE UNION=(u, v)",
                        "CREATE TABLE t (a INT CHECK (a IN (SELECT b FROM u)))",
                        "ALTER TABLE t ADD CONSTRAINT c NEWFANGLED UNIQUE (a)",
                        "ALTER TABLE t DROP COLUMN (a, b)",
                        "CREATE SCHEMA s; DROP TABLE t"))
                .allMatch(sql -> parse(MYSQL, sql) instanceof Statement.Unparsed);
    }

    @Test
    void settingsKnowTheirScope() {
        assertThat(dump(MYSQL, "SET GLOBAL a = 1, b = 2, @@c = 3, @D = 4"))
                .contains("GLOBAL name=a", "GLOBAL name=b", "SESSION name=c", "USER name=d");
        assertThat(dump(POSTGRESQL, "SET LOCAL search_path TO a, b"))
                .contains("scope=TRANSACTION name=search_path values=[a, b]");
        assertThat(dump(POSTGRESQL, "SET SESSION TRANSACTION READ ONLY"))
                .isEqualTo("SetTransaction(mode=Mode(readOnly))");
        assertThat(dump(MYSQL, "SET SESSION TRANSACTION READ ONLY")).endsWith(" session)");
    }

    @Test
    void aProblemHasItsPlaceAndCause() {
        assertThat(unparsed(MYSQL, "SELECT 1\r\nFROM t\r\nWHERE 😀 = = 2").problem())
                .isEqualTo("line 3, column 11: unexpected \"=\"");
        assertThat(unparsed(MYSQL, "SELECT 1; SELECT 2").problem()).isEqualTo("line 1, column 11: a second statement");
        assertThat(unparsed(MYSQL, "SELECT 'a").problem()).isEqualTo("line 1, column 8: a quote that is not closed");
        assertThat(unparsed(H2, "SELECT ?1").problem()).contains("a numbered parameter");
        assertThat(unparsed(H2, " -- nothing").problem()).endsWith("unexpected end of the statement");
        assertThat(unparsed(MYSQL, "SELECT 1 FROM t 'secret'").problem()).doesNotContain("secret");
    }

    @Test
    void unparsedTextListsItsWordsAndThoseOfItsCode() {
        assertThat(unparsed(POSTGRESQL, "DO $$ BEGIN EXECUTE 'DELETE FROM T_A, \"T b\"'; END $$")
                        .words())
                .extracting(Identifier::name)
                .contains("do", "t_a", "T b");
        assertThat(unparsed(MYSQL, "SHOW TABLES FROM `d` LIKE 't_a'").words())
                .extracting(Identifier::name)
                .containsExactly("SHOW", "TABLES", "FROM", "d", "LIKE");
    }
}
