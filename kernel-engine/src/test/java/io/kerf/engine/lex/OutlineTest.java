package io.kerf.engine.lex;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.sql.Dialect;
import java.sql.SQLException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OutlineTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            SELECT a,b  FROM t /* c */ WHERE s = 'x' AND n >= -1.5; | SELECT a, b FROM t WHERE s = ? AND n >= ?
            SELECT a - 1, f( 2 ) FROM t WHERE n=-3                  | SELECT a - ?, f(?) FROM t WHERE n=?
            SELECT 1, 2 FROM t WHERE n IN (1,-2, 3)                 | SELECT ?, ? FROM t WHERE n IN (?, ...)
            INSERT INTO t (a, b) VALUES (1, NOW()),(2, NOW()), (3, NOW()) | INSERT INTO t (a, b) VALUES (?, NOW()), ...
            INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, NULL)      | INSERT INTO t VALUES (?, ...), ..., (?, NULL)
            CREATE USER u IDENTIFIED BY "secret                     | CREATE USER u IDENTIFIED BY ?
            """)
    void foldsValuesAndLists(String sql, String outline) throws SQLException {
        assertThat(Outline.of(Lexed.of(sql, Syntax.of(Dialect.MYSQL), false))).isEqualTo(outline);
    }
}
