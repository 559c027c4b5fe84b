package io.kerf.engine.parse;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.sql.Dialect;
import io.kerf.api.sql.Expr;
import io.kerf.api.sql.Query;
import io.kerf.api.sql.Select;
import io.kerf.engine.lex.Lexed;
import io.kerf.engine.lex.Syntax;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PrecedenceTest {
    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            MYSQL;      a OR b XOR c AND NOT d = 1;          (a OR (b XOR (c AND (NOT (d = 1)))))
            MYSQL;      a = 1 || b = 2 && c OR d;            ((a = 1) || ((b = 2) && c) OR d)
            MYSQL;      !a = 1;                              ((!a) = 1)
            MYSQL;      a = 1 IS NULL;                       ((a = 1) IS NULL)
            MYSQL;      a = b BETWEEN 1 AND 2 AND c;         ((a = (b BETWEEN 1 AND 2)) AND c)
            MYSQL;      a = b IN (1) = 0;                    ((a = (b IN (1))) = 0)
            MYSQL;      a = 1 AND @v := 2 OR b;              ((a = 1) AND (@v := (2 OR b)))
            MYSQL;      a | b & c << d + e * f ^ -g;         (a | (b & (c << (d + (e * (f ^ (-g)))))))
            MYSQL;      a - b - c + d;                       ((a - b - c) + d)
            MYSQL;      a = 1 AND INTERVAL(b, 1) OR c;       (((a = 1) AND (INTERVAL(b, 1))) OR c)
            MYSQL;      a = 1--1;                            (a = (1-(-1)))
            MYSQL;      a = 1 /*! OR b */ AND c;             ((a = 1) /*! OR (b */ AND c))
            POSTGRESQL; a || b = c;                          ((a || b) = c)
            POSTGRESQL; a && b AND c;                        ((a && b) AND c)
            POSTGRESQL; a = b IS DISTINCT FROM c = d;        ((a = b) IS DISTINCT FROM (c = d))
            POSTGRESQL; a = b LIKE c || d ESCAPE e AND f;    ((a = (b LIKE (c || d) ESCAPE e)) AND f)
            POSTGRESQL; a | b & c + 1;                       ((a | b) & (c + 1))
            POSTGRESQL; -a::int ^ 2;                         ((-(a::int)) ^ 2)
            POSTGRESQL; a<-1 AND b<->c;                      ((a<(-1)) AND (b<->c))
            POSTGRESQL; a = NOT b AND c;                     ((a = (NOT b)) AND c)
            POSTGRESQL; a IN (1) BETWEEN b AND c;            ((a IN (1)) BETWEEN b AND c)
            POSTGRESQL; a = ANY (b) = c;                     ((a = ANY (b)) = c)
            H2;         a = b IN (1);                        ((a = b) IN (1))
            H2;         NOT a = b BETWEEN 1 AND 2 OR c;      ((NOT ((a = b) BETWEEN 1 AND 2)) OR c)
            H2;         a || b + 1;                          (a || (b + 1))
            """)
    void eachDialectGroupsInItsOwnWay(Dialect dialect, String condition, String grouped) {
        assertThat(Trees.grouped(Syntax.of(dialect), condition)).isEqualTo(grouped);
    }

    @Test
    void theSqlModeChangesTheGrouping() {
        Syntax syntax = Syntax.of(Dialect.MYSQL).withSqlMode("PIPES_AS_CONCAT,HIGH_NOT_PRECEDENCE");
        assertThat(Trees.grouped(syntax, "NOT a = 1 || 2")).isEqualTo("((NOT a) = (1 || 2))");
    }

    @Test
    void aGroupingOnWhichServersDifferIsOpaque() throws SQLException {
        Query query = (Query) Parser.parse(Lexed.of("SELECT 1 WHERE a LIKE b IN (1)", Syntax.of(Dialect.MYSQL), false));
        assertThat(((Select) query.body()).where())
                .isInstanceOfSatisfying(Expr.Operation.class, chain -> assertThat(chain.operator())
                        .isEqualTo("CHAIN"));
    }

    @Test
    void theParenthesesOfTheTreeChangeNoAnswerOfH2() throws SQLException {
        List<String> values = List.of("TRUE", "FALSE", "NULL", "NOT TRUE", "FALSE IS NULL", "TRUE IN (FALSE)");
        List<String> operators = List.of("AND", "OR", "=", "<", "IS DISTINCT FROM", "BETWEEN FALSE AND");
        Random random = new Random(1);
        try (Connection h2 = DriverManager.getConnection("jdbc:h2:mem:");
                java.sql.Statement statement = h2.createStatement()) {
            for (int round = 0; round < 300; round++) {
                StringBuilder condition = new StringBuilder(values.get(random.nextInt(values.size())));
                for (int i = 0; i < 4; i++) {
                    String operator = operators.get(random.nextInt(operators.size()));
                    String value = values.get(random.nextInt(values.size()));
                    boolean takesNot = operator.equals("AND") || operator.equals("OR");
                    condition.append(" " + operator + " " + (takesNot ? value : value.replace("NOT ", "")));
                }
                String grouped = Trees.grouped(Syntax.of(Dialect.H2), condition.toString());
                try (ResultSet row = statement.executeQuery("SELECT " + condition + ", " + grouped)) {
                    row.next();
                    assertThat(row.getObject(2)).as(grouped).isEqualTo(row.getObject(1));
                }
            }
        }
    }
}
