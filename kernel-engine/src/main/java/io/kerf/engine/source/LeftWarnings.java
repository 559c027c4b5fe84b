package io.kerf.engine.source;

import io.kerf.engine.lex.Scanner;
import io.kerf.engine.source.driver.Sql;
import java.sql.SQLException;
import java.util.Set;

/**
 * The warnings of a MySQL client whose reads were guarded, so that no reset has followed. Only a statement with a table
 * clears them. Until then a routine could show them to the next client.
 */
final class LeftWarnings {
    private static final Set<String> WRITES = Set.of("INSERT", "UPDATE", "DELETE", "REPLACE");

    private boolean possible;

    void clientLeft(boolean wasReset) {
        possible = !wasReset;
    }

    /** Call this before a client's statement is sent. */
    void sending(Link link, String sql, boolean guarded) throws SQLException {
        if (!possible) {
            return;
        }
        if (hasTable(new Scanner(sql, link.syntax()))) {
            possible = false;
        } else if (!guarded) {
            clear(link);
        }
    }

    void clear(Link link) throws SQLException {
        Sql.run(link.connection(), "SELECT 1 FROM (SELECT 1) AS t LIMIT 0");
        possible = false;
    }

    /** False if in doubt. */
    private static boolean hasTable(Scanner text) {
        if (!text.is("SELECT")) {
            return WRITES.contains(text.word());
        }
        for (int depth = 0; !text.atEnd() && !text.is(";"); text.next()) {
            depth += text.nesting();
            if (depth == 0 && text.accept("FROM")) {
                return !text.is("DUAL");
            }
        }
        return false;
    }
}
