package io.kerf.engine.lex;

import static io.kerf.api.sql.Dialect.MYSQL;
import static io.kerf.api.sql.Dialect.POSTGRESQL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.sql.Dialect;
import java.io.FilterReader;
import java.io.IOException;
import java.io.Reader;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ScriptsTest {
    /** Also checks that the answer is the same wherever the reads end. */
    private static List<String> split(Dialect dialect, String script) throws Exception {
        List<String> whole = split(dialect, new StringReader(script));
        Reader trickle = new FilterReader(new StringReader(script)) {
            @Override
            public int read(char[] buffer, int offset, int length) throws IOException {
                return super.read(buffer, offset, 1);
            }
        };
        assertThat(split(dialect, trickle)).isEqualTo(whole);
        return whole;
    }

    private static List<String> split(Dialect dialect, Reader reader) throws Exception {
        Scripts script = new Scripts(reader, Syntax.of(dialect));
        List<String> found = new ArrayList<>();
        for (Scripts.Entry entry = script.next(); entry != null; entry = script.next()) {
            found.add(entry.line() + " " + entry.sql());
        }
        return found;
    }

    @Test
    void aFileAsAnEditorSavesIt() throws Exception {
        assertThat(split(
                        MYSQL,
                        "\uFEFF-- a;\r\n\r\nSELECT 'é;\\';', `;`;;\r\n/* b;\r\n*/\r\nSELECT 2 # c;\r\n; SELECT 3\r\n"))
                .containsExactly("3 SELECT 'é;\\';', `;`", "6 SELECT 2 # c;", "7 SELECT 3");
        assertThat(split(MYSQL, "-- only a comment")).isEmpty();
    }

    @Test
    void delimiterChangesWhatEndsAStatement() throws Exception {
        assertThat(split(MYSQL, "delimiter $$\r\nBEGIN a; '$$'; END$$\nDELIMITER ;;\nb; c;;\nDELIMITER ;\nd;"))
                .containsExactly("2 BEGIN a; '$$'; END", "4 b; c", "6 d");
        assertThatThrownBy(() -> split(MYSQL, "a;\nDELIMITER\nb;")).hasMessageStartingWith("Line 2: DELIMITER needs");
    }

    @Test
    void executableCommentsAndHintsAreKept() throws Exception {
        assertThat(split(MYSQL, "/*M!999999\\- sandbox */\n-- x\n/*!40101 SET a=1 */;\n/* hint */\nb; /* hint */ c;"))
                .containsExactly("3 /*!40101 SET a=1 */", "4 /* hint */\nb", "5 /* hint */ c");
    }

    @Test
    void postgresBodiesHoldSemicolons() throws Exception {
        String atomic = "CREATE FUNCTION f() BEGIN ATOMIC SELECT CASE WHEN a THEN 1 END; b; END";
        assertThat(split(
                        POSTGRESQL,
                        "\\c db\nDO $x$ a; $$ $x$;\nSELECT '\\';\n" + atomic + ";\nCREATE RULE r DO (a; b);"))
                .containsExactly(
                        "1 \\c db", "2 DO $x$ a; $$ $x$", "3 SELECT '\\'", "4 " + atomic, "5 CREATE RULE r DO (a; b)");
    }

    @Test
    void nothingIsLostAfterAnOpenQuoteOrComment() throws Exception {
        assertThat(split(MYSQL, "a; 'b; c")).containsExactly("1 a", "1 'b; c");
        assertThat(split(MYSQL, "a; /* b; c")).containsExactly("1 a", "1 /* b; c");
    }

    @Test
    void aScriptMayBeLargerThanAStatement() throws Exception {
        String statement = "SELECT '" + "x".repeat(1 << 20) + "'";
        assertThat(split(MYSQL, new StringReader((statement + ";\n").repeat(33))))
                .hasSize(33);
        assertThatThrownBy(() -> split(MYSQL, new StringReader("a;\n'" + "x".repeat(Lexed.MAX_LENGTH + 1))))
                .hasMessageStartingWith("Line 2:")
                .hasMessageContaining("32 MB");
    }

    @Test
    void aShellCanTellWhetherInputIsComplete() {
        assertThat(List.of("a;", "a; -- b", "", "-- a", "DELIMITER //", "DELIMITER //\na; b//"))
                .allMatch(typed -> Scripts.isComplete(typed, Syntax.of(MYSQL), ";"));
        assertThat(List.of("a", "a; b", "'a;", "a -- ;", "/* a;", "DELIMITER //\na;"))
                .noneMatch(typed -> Scripts.isComplete(typed, Syntax.of(MYSQL), ";"));
    }
}
