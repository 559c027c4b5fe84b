package io.kerf.engine;

import io.kerf.api.sql.Dialect;
import io.kerf.engine.jdbc.Database;
import io.kerf.engine.lex.Scripts;
import io.kerf.engine.lex.Syntax;
import java.io.IOException;
import java.io.Reader;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Splits a script of any size into statements as it reads, by the dialect's own quotes and comments. It follows MySQL's
 * DELIMITER, and skips a byte order mark. The caller closes the reader.
 */
public final class SqlScript {
    /**
     * One statement, without its delimiter and the comments before it, but for a hint.
     *
     * @param line where it starts, from 1
     */
    public record Entry(String sql, int line) {}

    private final Scripts scripts;
    private final Connection connection;

    /** For the Kerf connection that runs the statements: it follows {@code sql_mode}, also as the script changes it. */
    public SqlScript(Reader reader, Connection connection) throws SQLException {
        this.scripts = new Scripts(reader, Database.syntaxOf(connection));
        this.connection = connection;
    }

    /** Whether what a user has typed leaves no statement, quote or comment open. */
    public static boolean isComplete(String typed, Dialect dialect, String delimiter) {
        return Scripts.isComplete(typed, Syntax.of(dialect), delimiter);
    }

    /** The next statement, or null at the end. The last one needs no delimiter. */
    public @Nullable Entry next() throws IOException, SQLException {
        scripts.syntax(Database.syntaxOf(connection));
        Scripts.Entry entry = scripts.next();
        return entry == null ? null : new Entry(entry.sql(), entry.line());
    }

    /** What ends a statement now: a semicolon, until a DELIMITER line changes it. */
    public String delimiter() {
        return scripts.delimiter();
    }

    /** Carries the delimiter over from an earlier script. */
    public void delimiter(String delimiter) {
        scripts.delimiter(delimiter);
    }
}
